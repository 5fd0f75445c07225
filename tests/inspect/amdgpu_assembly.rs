//! AMDGPU assembly that people write, and old versions of the code object.

use crate::common::Project;
use crate::support::*;

const NO_TARGET: &str = include_str!("inputs/no-target.s");
const KERNEL_IN_A_MACRO: &str = include_str!("inputs/kernel-in-a-macro.s");
const MACRO_PARAMETER: &str = include_str!("inputs/macro-parameter.s");
const FLOW_YAML: &str = include_str!("inputs/flow-yaml.s");
const SMALL_KERNEL: &str = include_str!("inputs/code-object-2.cl");

/// The function `f`, whose `body` starts on line 5.
fn function(processor: &str, body: &str) -> String {
    format!(".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\n.globl f\n.type f,@function\nf:\n{body}\ns_endpgm\n")
}

fn banning(instruction: &str, module: impl AsRef<[u8]>) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let config = format!("[[known_bad]]\ninstruction = '{instruction}'\nreason = 'slow'\n");
    std::fs::write(folder.path().join("warpcheck.toml"), config).unwrap();
    std::fs::write(folder.path().join("in.s"), module).unwrap();
    inspect_in(folder.path(), "--json in.s")
}

fn without_tools(module: impl AsRef<[u8]>) -> Outcome {
    Outcome::of(command("").env("PATH", "").stdin_bytes(module.as_ref()))
}

#[test]
fn metadata_may_be_any_yaml() {
    let windows = format!("\u{feff}{}", FLOW_YAML.trim_end().replace('\n', "\r\n"));
    let in_a_compilers_file = format!("{FLOW_YAML}\t.section\t\".note.GNU-stack\",\"\",@progbits\n");
    for module in [FLOW_YAML, NO_TARGET, &windows, &in_a_compilers_file] {
        let report = inspect(module, "--json --exports fill --budget 'stack = 0, vgprs = 1'")
            .exits(0)
            .json();
        assert_eq!(report["kernels"][0]["parameters"][0]["kind"], "pointer");
    }
    inspect(in_a_compilers_file.replace("global }", "global"), "")
        .exits(2)
        .says("its metadata cannot be read");
}

#[test]
fn a_kernel_may_have_a_name_that_yaml_gives_a_meaning() {
    for name in ["null", "n", "true", "yes"] {
        for kind in ["asm", "obj"] {
            let llc = format!("llc-19 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype={kind}");
            let module = tool(&llc, format!("define amdgpu_kernel void @\"{name}\"() {{ ret void }}"));
            assert_eq!(names(&inspect(module, "--json").exits(0).json()["kernels"]), [name]);
        }
    }
}

#[test]
fn kernels_and_symbols_are_those_that_llvm_mc_makes() {
    let report = inspect(KERNEL_IN_A_MACRO, "--json --validate --exports fill_one,fill_two")
        .exits(0)
        .json();
    assert_eq!(names(&report["kernels"]), ["fill_one", "fill_two"]);
    inspect(KERNEL_IN_A_MACRO, "--budget 'shared = 0, stack = 0, instructions = 2'").exits(0);
    inspect(KERNEL_IN_A_MACRO, "--budget 'vgprs <= 9'").exits(1);
    inspect(MACRO_PARAMETER, "--exports f").exits(0);
    inspect(function("gfx90a", ".globl a, b, unused\na: b:"), "--exports a,b").exits(0);
    inspect(function("gfx90a", ".if 0\n.globl g\ng:\n.endif"), "--exports g").exits(1);
    assert_eq!(
        findings(function("gfx90a", "s_mov_b32 s0, missing"), ""),
        ["undefined missing in f"]
    );
}

#[test]
fn a_ban_sees_what_the_assembler_makes() {
    for (body, line) in [
        (".macro op name\ns_nop 0\ns_\\name 1\n.endm\nop sleep", Some(9)),
        (".irp name, nop, sleep\ns_\\name 1\n.endr", Some(5)),
        ("s_nop 0\n.long 0xbf8e0001", None),
        ("s_nop 0\nS_SLEEP 1", Some(6)),
        ("/* first */ here : s_sleep /* then */ 1", Some(5)),
    ] {
        let module = function("gfx90a", body);
        let report = inspect(&module, "--json --never 's_sleep 1'").exits(1).json();
        assert_eq!(report["findings"][0]["line"].as_u64(), line, "{body}");
        let outcome = banning("s_sleep", &module).exits(1);
        assert_eq!(outcome.findings(), ["known-bad s_sleep in f"], "{body}");
        assert_eq!(outcome.json()["findings"][0]["line"].as_u64(), line, "{body}");
    }
    inspect(KERNEL_IN_A_MACRO, "--never 'v_mov_b32 v0, 2'").exits(1);
    inspect(KERNEL_IN_A_MACRO, "--never 'v_mov_b32 v0, 3'").exits(0);
    banning("s_sleep", function("gfx90a", ".if 0\ns_sleep 1\n.endif")).exits(0);
    for name in ["s_load_dword", "s_load_b32"] {
        banning(name, function("gfx1100", "s_load_dword s0, s[0:1], 0")).exits(1);
    }
}

#[test]
fn a_ban_sees_raw_words_in_inline_assembly() {
    let ir = "define void @f() {\n call void asm sideeffect \".long 0xbf8e0001\", \"\"()\n ret void\n}";
    for version in [14, 22] {
        let module = tool(&format!("llc-{version} -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a"), ir);
        assert_eq!(banning("s_sleep", module).findings(), ["known-bad s_sleep in f"]);
    }
}

#[test]
fn a_ban_sees_inline_assembly_under_the_name_that_it_is_encoded_as() {
    let source = "void f(void) { __asm__ volatile(\"s_load_dword s0, s[0:1], 0\"); }";
    for flags in ["", "-g"] {
        let clang = format!("clang-22 -x c --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib {flags} -S - -o -");
        let module = tool(&clang, source);
        without_tools(&module).exits(0);
        assert_eq!(banning("s_load_b32", &module).findings(), ["known-bad s_load_b32 in f"]);
        assert_eq!(
            banning("s_load_dword", &module).findings(),
            ["known-bad s_load_dword in f"]
        );
    }
}

#[test]
fn a_count_sees_inline_assembly_as_it_is_written_and_as_it_is_encoded() {
    for opcode in ["s_load_dword", "s_load_b32"] {
        let test = |budget: &str| {
            format!(
                "; MATRIX: amdgpu arch=gfx1100 opt=O2\n; BUDGET: count({opcode}) {budget}\n\
                 define amdgpu_kernel void @k() {{\n\
                   call void asm sideeffect \"s_load_dword s0, s[0:1], 0\", \"\"()\n  ret void\n}}\n"
            )
        };
        let project = Project::new(&[("none.ll", &test("= 0")), ("one.ll", &test("= 1"))]);
        let ran = project.warpcheck("run --llvm 22").exits(1);
        ran.gives("none.ll::llvm22-new-gfx1100-O2::validate", "FAIL")
            .gives("one.ll::llvm22-new-gfx1100-O2::validate", "PASS");
    }
}

#[test]
fn a_count_follows_a_call_in_the_disassembly_of_every_llvm() {
    let test = "; MATRIX: amdgpu arch=gfx900 opt=O2\n; BUDGET: count(s_sleep) = 1\n\
        define internal void @f() noinline {\n  call void asm sideeffect \"s_sleep 1\", \"\"()\n  ret void\n}\n\
        define amdgpu_kernel void @k() {\n  call void @f()\n  ret void\n}\n";
    let ran = Project::new(&[("t.ll", test)]).warpcheck("run --llvm 14,19,22");
    ran.exits(0).gives("t.ll::llvm14-new-gfx900-O2::validate", "PASS");
}

#[test]
fn a_count_covers_the_code_that_a_function_runs_on_into() {
    let counting = |before_label: &str, budget: &str| {
        let module = function("gfx900", &format!("s_nop 0\n{before_label}\nmark:\ns_sleep 1"));
        let project = Project::new(&[("in.s", &module)]);
        project.warpcheck(&format!("inspect in.s --budget f:count(s_sleep){budget}"))
    };
    counting(".type mark,@function", "=1").exits(0);
    counting(".type mark,@function", "=0").exits(1);
    counting(
        "s_cbranch_scc0 .L1\ns_endpgm\n.L1:\ns_nop 0\n.type mark,@function",
        "=1",
    )
    .exits(0);
    counting(".type mark,@object", "=0").exits(1);
    counting("s_endpgm\n.type mark,@function", "=0").exits(0);
    counting(".size f, .-f\n.type mark,@function", "=0").exits(0);
}

#[test]
fn a_ban_that_cannot_be_checked_is_an_error() {
    let with_old_tools =
        |module: &[u8], args| Outcome::of(command(args).env("PATH", "/usr/lib/llvm-14/bin").stdin_bytes(module));
    let renamed = "s_load_dword s0, s[0:1], 0";
    let ir = format!("define void @f() {{\n call void asm sideeffect \"{renamed}\", \"\"()\n ret void\n}}");
    let inline = tool("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100", ir);
    for module in [function("gfx1100", renamed).as_bytes(), &inline] {
        with_old_tools(module, "--exports f").exits(0);
        with_old_tools(module, "--never s_load_b32")
            .exits(2)
            .says("bans and counts cannot be checked")
            .says("'gfx1100' is not a recognized processor");
    }
    with_old_tools(function("gfx1100", ".long 0xbf830001").as_bytes(), "--never s_sleep").exits(2);
    banning("s_load_b32", function("gfx1100", &format!("{renamed}\ns_doze 1"))).exits(2);
    banning("s_sleep", function("gfx700", "s_nop 0")).exits(2);
}

#[test]
fn an_included_file_is_found_from_the_folder_of_the_command() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("inner");
    std::fs::create_dir(&inner).unwrap();
    std::fs::write(inner.join("nap.inc"), "s_sleep 1\n").unwrap();
    std::fs::write(inner.join("in.s"), function("gfx90a", ".include \"nap.inc\"")).unwrap();
    inspect_in(&inner, "in.s --never s_sleep").exits(1);
    let test = "# RUN: cd %S/inner && warpcheck inspect in.s --validate --budget 'count(s_sleep) = 1'\n";
    std::fs::write(folder.path().join("a.test"), test).unwrap();
    Outcome::of(duct::cmd!(env!("CARGO_BIN_EXE_warpcheck"), "run", "a.test").dir(folder.path())).exits(0);
}

#[test]
fn only_a_compilers_output_is_read_with_no_tool() {
    for version in [14, 19, 22] {
        for flags in [
            "gfx90a -O0 -g",
            "gfx1100 -O2",
            "gfx1200 -O2 -ffunction-sections",
            "gfx803 -fno-verbose-asm",
        ] {
            let clang = format!("clang-{version} -x hip --cuda-device-only -nogpuinc -nogpulib -S");
            let flags = if version == 14 {
                flags.replace("gfx1100", "gfx1030").replace("gfx1200", "gfx900")
            } else {
                flags.into()
            };
            without_tools(tool(&format!("{clang} --offload-arch={flags} - -o -"), SIGNATURE_CU)).exits(0);
        }
    }
    without_tools(FLOW_YAML).exits(2).says("needs llvm-mc");
    without_tools(KERNEL_IN_A_MACRO)
        .exits(2)
        .says("needs llvm-mc")
        .says("<stdin>:2:");
}

#[test]
fn what_llvm_mc_refuses_is_shown_with_its_line() {
    let module = function("gfx90a", ".macro op\ns_doze 1\n.endm\nop");
    inspect(module, "")
        .exits(2)
        .says("invalid instruction")
        .says("<stdin>:8:");
    inspect(function("gfx90a", ".include \"absent.s\""), "")
        .exits(2)
        .says("absent.s");
    inspect(function("gfx90a", "s_doze 1"), "--validate")
        .exits(1)
        .says("llvm-mc refuses");
}

#[test]
fn no_target_is_guessed_where_it_would_matter() {
    let without_target = |module: &'static str| module.split_once('\n').unwrap().1;
    let report = inspect(without_target(KERNEL_IN_A_MACRO), "--json --exports fill_two")
        .exits(0)
        .json();
    assert!(report["architecture"].is_null());
    inspect(without_target(MACRO_PARAMETER), "")
        .exits(2)
        .says("depends on the processor");
    inspect(NO_TARGET, "--validate").exits(2).says("names no target");
}

#[test]
fn an_old_code_object_has_todays_name_for_its_architecture() {
    for (version, kind) in [(2, "-S"), (2, "-c"), (3, "-S")] {
        let clang = "clang-14 -x cl --target=amdgcn-amd-amdhsa -mcpu=gfx900:xnack+ -nogpulib -O2";
        let module = tool(
            &format!("{clang} -mcode-object-version={version} {kind} - -o -"),
            SMALL_KERNEL,
        );
        inspect(&module, "--architectures gfx900,gfx900:xnack+").exits(0);
        inspect(&module, "--architectures gfx900:xnack-").exits(1);
    }
}

#[test]
fn old_code_objects_are_read_and_validated() {
    let folder = std::path::Path::new("/usr/lib/llvm-14/bin");
    for (version, processor) in [(2, "gfx900"), (3, "gfx90a"), (3, "gfx90a:xnack-"), (3, "gfx1030")] {
        let clang = format!("clang-14 -x cl --target=amdgcn-amd-amdhsa -mcpu={processor} -nogpulib -O2");
        let compile = |kind| {
            tool(
                &format!("{clang} -mcode-object-version={version} {kind} - -o -"),
                SMALL_KERNEL,
            )
        };
        for kind in ["-S", "-c"] {
            let report = inspect(compile(kind), "--json --exports k --budget 'stack = 0, vgprs = 2'")
                .exits(0)
                .json();
            assert_eq!(report["kernels"][0]["parameters"][0]["kind"], "pointer");
        }
        Outcome::of(command("--validate").env("PATH", folder).stdin_bytes(compile("-S"))).exits(0);
        if processor != "gfx1030" {
            let newer = command("--validate").env("PATH", "/usr/lib/llvm-22/bin");
            Outcome::of(newer.stdin_bytes(compile("-S")))
                .exits(2)
                .says(&format!("does not know version {version}"));
        }
    }
}

#[test]
fn a_ban_sees_module_assembly_in_ir() {
    let amdgpu = "target triple = \"amdgcn-amd-amdhsa\"\nmodule asm \"f:\"\nmodule asm \"\\09s_sleep 1\"\n";
    assert_eq!(banning("s_sleep", amdgpu).findings(), ["known-bad s_sleep"]);
    let ptx =
        "target triple = \"nvptx64\"\nmodule asm \".visible .func f() { suq.depth.b32 %r1, [s];\"\nmodule asm \"}\"\n";
    assert_eq!(findings(ptx, ""), ["known-bad suq.depth"]);
}
