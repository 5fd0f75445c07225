//! Failures that are quick to read.

use crate::common::Project;

const KERNEL: &str = "extern \"C\" __global__ void k(int *p) { *p = 7; }\n";

#[test]
fn a_missing_semicolon_is_shown_once_and_blames_no_axis() {
    let source = format!("// MATRIX: nvptx\n// CHECK-PTX: st\n{}", KERNEL.replace(';', ""));
    let ran = Project::new(&[("t.cu", &source)]).warpcheck("run --llvm 14 --llvm 19 --llvm 22");
    assert_eq!(ran.text.matches("expected ';'").count(), 1, "{}", ran.text);
    assert_eq!(ran.text.matches("\n  FAIL: ").count(), 1, "{}", ran.text);
    ran.exits(1)
        .says("fails in every cell that ran\n")
        .says("and 19 more cells")
        .says("20  the cell did not compile")
        .never_says("only where")
        .never_says("  opt=O2");
}

#[test]
fn a_refusal_is_shown_once_whichever_line_of_the_module_it_is_on() {
    let kernel = KERNEL.replace("7;", "7; asm volatile(\"no_such;\");");
    let source = format!("// MATRIX: nvptx arch=sm_70\n// CHECK-PTX: st\n{kernel}");
    let ran = Project::new(&[("t.cu", &source)]).warpcheck("run --llvm 19 --llvm 22");
    assert_eq!(ran.text.matches("ptxas refuses").count(), 1, "{}", ran.text);
    ran.exits(1).says("::validate and 3 more cells");
}

#[test]
fn different_errors_stay_apart_and_blame_no_axis_if_every_cell_fails() {
    let source =
        "// MATRIX: nvptx arch=sm_70\n// CHECK-PTX: st\n#ifdef __OPTIMIZE__\n#error one\n#else\n#error two\n#endif\n";
    let ran = Project::new(&[("t.cu", source)]).warpcheck("run --llvm 19");
    ran.exits(1)
        .says("error: one")
        .says("error: two")
        .says("though not always in this way")
        .never_says("only where");
}

#[test]
fn a_wrong_result_in_many_cells_has_one_closing_line_unless_all_are_asked_for() {
    let launch = "// MATRIX: nvptx arch=sm_70\n// BUFFER: x i32[1]\n// LAUNCH: k<<<1, 1>>>(x)\n// EXPECT: x = 8\n";
    let project = Project::new(&[("t.cu", &format!("{launch}{KERNEL}"))]);
    let last = "FAIL: t.cu::llvm22-new-sm_70-O2::emulate";
    let run = "run --llvm 19 --llvm 22 --filter emulate";
    let ran = project.warpcheck(run).exits(1).says("::emulate and 3 more cells");
    assert_eq!(ran.text.matches(last).count(), 1, "{}", ran.text);
    project.warpcheck(&format!("{run} -v")).says(&format!("\n  {last}\n"));
}

#[test]
fn a_pattern_with_no_near_match_shows_the_output_and_a_command_that_works() {
    let checks = "// MATRIX: nvptx arch=sm_70 opt=O2\n// CHECK-PTX: .entry k\n// CHECK-PTX: zzzqqq\n";
    let project = Project::new(&[
        ("my suite/warpcheck.toml", ""),
        ("my suite/t.cu", &format!("{checks}{KERNEL}")),
    ]);
    let ran = project.warpcheck("run --llvm 19").exits(1);
    let ran = ran
        .says("--> my suite/t.cu:3:")
        .says("nothing comes near")
        .says("st.global.u32");
    let mut lines = ran.text.lines();
    let (_, command) = lines
        .find_map(|line| line.split_once("whole output: warpcheck "))
        .unwrap();
    project.warpcheck(command).exits(0).says(".visible .entry k(");
}

#[test]
fn a_run_test_has_paths_that_open_and_no_empty_heading() {
    let project = Project::new(&[
        ("suite/warpcheck.toml", ""),
        ("suite/t.test", "RUN: echo one | FileCheck %s\nCHECK: two\n"),
        ("suite/empty.test", "RUN: %if never-defined %{ true %}\nXFAIL: *\n"),
    ]);
    let ran = project.warpcheck("run --allow-dead-checks").exits(1);
    ran.says("--> suite/t.test:2:")
        .says("in the RUN line at suite/t.test:1")
        .says("warpcheck show t.test --in suite --allow-dead-checks --output 1")
        .gives("empty.test", "XPASS")
        .never_says("commands:\n    \n");
}

#[test]
fn bless_counts_changes_of_opcode_apart_from_respellings() {
    let source = "// MATRIX: nvptx pm=new arch=sm_70 opt=O2\nextern \"C\" __global__ void k(int *p) { *p *= 7; }\n";
    for (output, changed) in [
        ("PTX", "(mul.lo.s32), 1 added (shl.b32)"),
        ("IR", "(mul), 1 added (shl)"),
    ] {
        let project = Project::new(&[("t.cu", source)]);
        let bless = |llvm| {
            project
                .warpcheck(&format!("bless t.cu --output {output} {llvm}"))
                .exits(0)
        };
        bless("--llvm 14").never_says("opcode");
        bless("--llvm 14 --llvm 22")
            .says("no opcode changed")
            .says(" only respelled");
        project.write("t.cu", project.read("t.cu").replace("*= 7", "*= 8"));
        bless("--llvm 22").says(changed).never_says("respelled");
        project.write("t.cu", project.read("t.cu").replace("*= 8", "*= 16"));
        bless("--llvm 22").says("no opcode changed; 1 with other operands");
    }
}

#[test]
fn bless_counts_swapped_operands_and_moved_lines() {
    let function = |body: &str| {
        format!("define void @f(i32 %a, i32 %b, ptr %p) {{\n{body}\n  store volatile i32 %d, ptr %p\n  ret void\n}}\n")
    };
    let difference = "  %d = sub i32 %a, %b";
    let stores = ["  store volatile i8 1, ptr %p", "  store volatile i16 2, ptr %p"];
    let body = [difference, stores[0], stores[1]].join("\n");
    for (matrix, output) in [
        ("nvptx arch=sm_70", "IR"),
        ("nvptx arch=sm_70", "PTX"),
        ("amdgpu arch=gfx90a", "ISA"),
    ] {
        let project = Project::new(&[("t.ll", &format!("; MATRIX: {matrix} opt=O2\n{}", function(&body)))]);
        let bless = || {
            project
                .warpcheck(&format!("bless t.ll --output {output} --llvm 19"))
                .exits(0)
        };
        let edit = |old: &str, new: &str| project.write("t.ll", project.read("t.ll").replace(old, new));
        bless();
        edit(difference, "  %d = sub i32 %b, %a");
        bless().says("no opcode changed; 1 with other operands");
        edit(&stores.join("\n"), &[stores[1], stores[0]].join("\n"));
        bless().says("no opcode changed; ").says(" moved");
    }
}
