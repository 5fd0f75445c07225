//! `warpcheck compare`, and the figures in a run's reports.

use serde_json::{Value, json};

use crate::STORE_IR;
use crate::common::Project;

/// At O0 the array stays on the stack.
const SUM: &str = "// MATRIX: nvptx arch=sm_80 pm=new
// BUDGET: count(st.global) <= 9
extern \"C\" __global__ void sum(float *x) {
  __shared__ float tile[32];
  float a[4] = {x[0], x[1], x[2], x[3]};
  tile[threadIdx.x] = a[0] + a[1] + a[2] + a[3];
  __syncthreads();
  x[threadIdx.x] = tile[31 - threadIdx.x];
}
extern \"C\" __global__ void idle() {}
";

fn compare(project: &Project, args: &str, status: i32) -> Value {
    let ran = project.warpcheck(&format!("compare {args} --json")).exits(status);
    serde_json::from_str(&ran.text).unwrap()
}

/// PTX for a RUN test to print.
fn ptx(body: &str) -> String {
    format!(
        ".version 7.3\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 p)\n{{\n\
        .reg .b32 %r<9>;\n.reg .b64 %rd<9>;\n{body}\nret;\n}}\n"
    )
}

/// A RUN test that prints `old` under LLVM 19 and `new` under 22.
fn printing(old: &str, new: &str) -> Project {
    let test =
        "RUN: %if llvm19 %{ cat %S/Inputs/old %} %else %{ cat %S/Inputs/new %} | FileCheck %s\nCHECK: .target sm_80\n";
    Project::new(&[("a.test", test), ("Inputs/old", old), ("Inputs/new", new)])
}

const STORE: &str = "ld.param.u64 %rd1, [p+0];\nld.global.u32 %r1, [%rd1];\nst.global.u32 [%rd1+4], %r1;";

#[test]
fn figures_are_those_of_ptxas_and_the_worst_kernel_is_first() {
    let project = Project::new(&[("sum.cu", SUM)]);
    let comparison = compare(&project, "--llvm 19 --axis opt=O2,O0", 0);
    assert_eq!(comparison["sides"], json!({"before": "opt=O2", "after": "opt=O0"}));
    let [worst, idle] = &comparison["kernels"].as_array().unwrap()[..] else {
        panic!("{comparison}");
    };
    assert_eq!((&worst["kernel"], &idle["kernel"]), (&json!("sum"), &json!("idle")));
    assert_eq!(worst["figures"]["stack"]["before"], 0);
    for side in ["before", "after"] {
        let name = worst["tests"][side].as_str().unwrap();
        let run = project.warpcheck(&format!("run -a --llvm 19 --filter '{name}::validate'"));
        let command = run.text.lines().find(|line| line.contains("ptxas")).unwrap();
        let figure = |name: &str| worst["figures"][name][side].as_u64().unwrap();
        project
            .finish(
                project
                    .command("sh")
                    .args(["-c", command])
                    .env("PROJECT", &project.folder)
                    .env("OUTER", project.path("..")),
            )
            .says(&format!("Used {} registers", figure("registers")))
            .says(&format!("for sum\n    {} bytes stack frame", figure("stack")))
            .says(&format!("{} bytes smem", figure("shared")));
    }
}

#[test]
fn a_verdict_that_gets_worse_fails_the_comparison() {
    let project = Project::new(&[
        (
            "typed.ll",
            &format!("; RUN: opt -S %s | FileCheck %s\n; CHECK: store i32 7, i32*\n{STORE_IR}"),
        ),
        ("never.test", "RUN: false"),
    ]);
    project
        .warpcheck("compare --llvm 14 --llvm 19")
        .exits(1)
        .says("verdicts: 1 changed, of 2 compared; 1 failing on both sides")
        .says("PASS -> FAIL  typed.ll::llvm19: ")
        .says("FAIL -> FAIL  never.test")
        .says("code: 0 of 1 outputs differ");
    project
        .warpcheck("compare --llvm 19 --llvm 14")
        .exits(0)
        .says("FAIL -> PASS");
    project.warpcheck("compare never.test --llvm 19,22").exits(1);
    project.write("lost.test", "UNSUPPORTED: llvm14\nRUN: true");
    project
        .warpcheck("compare --llvm 19 --llvm 14")
        .exits(1)
        .says("PASS -> UNSUPPORTED");
}

#[test]
fn respelling_is_no_change_and_another_operand_is() {
    let respelt = "ld.param.b64 %rd3, [p];\nld.global.b32 %r5, [%rd3];\nst.global.b32 [%rd3+4], %r5;";
    let project = printing(&ptx(STORE), &ptx(respelt));
    let same = compare(&project, "--llvm 19,22", 0);
    assert_eq!((&same["counts"]["outputs"], &same["code"]), (&json!(1), &json!([])));
    project.write("Inputs/new", ptx(&respelt.replace("], %r5", "], %r6")));
    project
        .warpcheck("compare --llvm 19,22 --diff")
        .says("- st.global.u32 [%rd1+4], %r1;\n+ st.global.b32 [%rd3+4], %r6;\n");
}

#[test]
fn an_unknown_figure_is_not_zero() {
    let allocating = format!("{STORE}\ncvt.u64.u32 %rd2, %r1;\nalloca.u64 %rd3, %rd2;\nst.global.u64 [%rd1], %rd3;");
    let project = printing(&ptx(STORE), &ptx(&allocating));
    let stack = &compare(&project, "--llvm 19,22", 0)["kernels"][0]["figures"]["stack"];
    assert_eq!(stack, &json!({"before": 0, "after": null}));
    project
        .warpcheck("compare --llvm 19,22")
        .says("0 -> ?")
        .says("unknown on one side");

    project.write("Inputs/new", ptx("add.s32 %r1, %rd1;"));
    let refused = compare(&project, "--llvm 19,22", 0);
    assert_eq!(refused["kernels"][0]["figures"]["registers"]["after"], Value::Null);
    assert!(refused["gaps"][0]["reason"].as_str().unwrap().contains("ptxas refuses"));
}

#[test]
fn what_is_broken_or_malformed_fails_the_comparison() {
    let project = printing(&ptx(STORE), &ptx(STORE));
    project.write("ptxas", "#!/bin/sh\nexit 3\n");
    project
        .warpcheck("compare --llvm 19,22 --tool ptxas=./ptxas")
        .exits(1)
        .says("ptxas gave no verdict");
    project.write("bad.cu", "// MATRIX: nvtpx\n");
    project
        .warpcheck("compare --llvm 19,22")
        .exits(1)
        .says("UNRESOLVED  bad.cu: unknown backend");
}

#[test]
fn there_must_be_two_sides_and_something_on_both() {
    let project = Project::new(&[("a.test", "RUN: true")]);
    for (args, message) in [
        ("--llvm 19", "exactly two"),
        ("--llvm 14,19,22", "exactly two"),
        ("--llvm 19 --llvm 19", "both sides are llvm19"),
        ("--llvm 19 --axis opt=O1,O3 --axis arch=sm_70,sm_80", "--by arch"),
        ("--llvm 19,22 --by opt", "`--by opt` needs"),
        ("--llvm 19 --axis opt=O1,O3", "nothing was compared"),
        ("--llvm 19,22 --output PTX", "no test has the output"),
        ("--llvm 19,22 --html a.test", "was not replaced"),
    ] {
        project.warpcheck(&format!("compare {args}")).exits(2).says(message);
    }
}

#[test]
fn a_named_cell_is_compared_with_its_partner() {
    let project = Project::new(&[("sum.cu", SUM)]);
    let comparison = compare(&project, "sum.cu::llvm19-new-sm_80-O2 --llvm 19,22", 0);
    let tests = json!({"before": "sum.cu::llvm19-new-sm_80-O2", "after": "sum.cu::llvm22-new-sm_80-O2"});
    let kernels = comparison["kernels"].as_array().unwrap();
    assert_eq!(kernels.len(), 2);
    assert!(kernels.iter().all(|kernel| kernel["tests"] == tests));
}

#[test]
fn amdgpu_and_spirv_have_the_figures_that_they_can() {
    let kernel = "// MATRIX: amdgpu arch=gfx90a\n// MATRIX: spirv\n// BUDGET: instructions > 0\n\
        kernel void k(global int *p) { int a[2] = {p[1], p[2]}; p[0] = a[0] * a[1]; }\n";
    let project = Project::new(&[("k.cl", kernel)]);
    let comparison = compare(&project, "--llvm 22 --axis opt=O0,O2 --device none", 0);
    let of = |list: &str, backend: &str| {
        let mut items = comparison[list].as_array().unwrap().iter();
        items.find(|item| item["cell"]["backend"] == backend).unwrap().clone()
    };
    assert!(of("kernels", "amdgpu")["figures"]["registers"]["after"].is_u64());
    let spirv = of("kernels", "spirv");
    assert!(spirv["figures"]["registers"]["after"].is_null());
    assert!(spirv["figures"]["instructions"]["after"].is_u64());
    assert_eq!(of("code", "spirv")["function"], "k");
}

#[test]
fn the_page_links_a_kernel_to_its_diff_and_keeps_text_as_text() {
    let hostile = format!("{STORE}\n.pragma \"</pre><img src=x>\";");
    let project = printing(&ptx(STORE), &ptx(&hostile));
    for _ in 0..2 {
        project.warpcheck("compare --llvm 19,22 --html page.html").exits(0);
    }
    let page = project.read("page.html");
    assert!(page.contains("<a href=#d0>-0 +1</a>") && page.contains("<h3 id=d0>"));
    assert!(page.contains("&lt;img src=x&gt;") && !page.contains("<img"));
}

#[test]
fn a_run_reports_the_figures_of_its_budgets() {
    let project = Project::new(&[("sum.cu", SUM)]);
    for _ in 0..2 {
        let args = "run --llvm 19 --axis opt=O2 -o run.json --html run.html";
        project.warpcheck(args).exits(0);
    }
    let run: Value = serde_json::from_str(&project.read("run.json")).unwrap();
    let mut tests = run["tests"].as_array().unwrap().iter();
    let validated = tests.find(|test| test["name"].as_str().unwrap().ends_with("::validate"));
    let sum = &validated.unwrap()["usage"][1];
    assert_eq!(sum["function"], "sum");
    assert_eq!(sum["figures"]["shared"], 128);
    assert_eq!(sum["figures"]["count(st.global)"], 1);
    assert!(project.read("run.html").contains("count(st.global) = 1"));
}

#[test]
fn many_kernels_fit_a_screen_with_the_worst_and_the_best() {
    let module = |stores_of: fn(usize) -> usize| {
        let mut text = ptx("");
        for number in 0..30 {
            let stores = "st.volatile.global.u32 [0], 1;\n".repeat(stores_of(number));
            text += &format!(".visible .entry k{number}()\n{{\n{stores}ret;\n}}\n");
        }
        text
    };
    let project = printing(&module(|_| 28), &module(|number| number));
    let ran = project.warpcheck("compare --llvm 19,22").says("(19 more; see --all)");
    let kernels: Vec<_> = ran
        .text
        .split(' ')
        .filter(|word| word.starts_with("k2") || *word == "k0")
        .collect();
    assert_eq!(kernels, ["k29", "k27", "k26", "k25", "k24", "k23", "k2", "k0"]);
    assert!(ran.text.lines().count() <= 24, "{}", ran.text);
    project.warpcheck("compare --llvm 19,22 --all").says(" k15 ");
}
