//! The vendors' validators, and budgets held against their reports.

use crate::support::*;

#[test]
fn ptxas_runs_in_full_for_the_modules_own_target() {
    let module = ptx(".entry k() { .reg .pred p; elect.sync _|p, -1; }").replace("7.8", "8.0");
    inspect(&module, "--validate")
        .exits(1)
        .says("ptxas refuses the module")
        .says("<module>, line 4");
    inspect(
        module.replace(".target sm_70", "// .target sm_70\n.target sm_90a"),
        "--validate",
    )
    .exits(0);
    let unresolved = tool("llc-19 -mcpu=sm_70", UNRESOLVED_EXTERN);
    insta::assert_snapshot!(inspect(unresolved, "--validate --waive undefined").exits(1).stderr);
}

#[test]
fn the_warning_about_an_unresolved_variable_is_a_refusal() {
    inspect(ptx(".extern .global .u32 v;"), "--validate --waive undefined")
        .exits(1)
        .says("Unresolved extern variable 'v'");
}

#[test]
fn a_validator_that_cannot_judge_is_neither_a_pass_nor_a_refusal() {
    inspect(ptx("").replace("sm_70", "sm_990"), "--validate")
        .exits(2)
        .says("this ptxas does not know sm_990");
    inspect(ptx("").replace("7.8", "99.9"), "--validate")
        .exits(2)
        .says("does not know PTX 99.9");
    Outcome::of(
        command("--validate")
            .stdin_bytes(ptx(""))
            .env("PATH", "")
            .env_remove("CUDA_PATH"),
    )
    .exits(2)
    .says("ptxas is not installed");
    inspect(replaced(&amdgpu(19, ""), "gfx90a", "gfx9999"), "--validate")
        .exits(2)
        .says("does not know gfx9999");
}

#[test]
fn a_version_or_target_that_never_existed_is_a_refusal() {
    inspect(ptx("").replace("7.8", "6.9"), "--validate").exits(1);
    inspect(ptx("").replace("sm_70", "sm_seventy"), "--validate").exits(1);
}

#[test]
fn spirv_val_takes_binary_and_text() {
    let text = tool("spirv-dis -", spirv("-c"));
    let invalid = replaced(&text, "OpCapability Int64", "");
    for module in [spirv("-c"), spirv("-S"), text] {
        inspect(module, "--validate --waive undefined").exits(0);
    }
    for module in [
        tool("spirv-as - -o -", &invalid),
        replaced(&invalid, "OpFAdd", "OpFAddd"),
        invalid,
    ] {
        inspect(module, "--validate --waive undefined")
            .exits(1)
            .says("spirv-val refuses the module");
    }
}

#[test]
fn amdgpu_output_is_assembled_for_its_own_target() {
    for flags in ["", "-mattr=+xnack,-sramecc"] {
        inspect(amdgpu(22, flags), "--validate --waive undefined").exits(0);
    }
    let compares = "define i32 @f(i32 %a) { %c = icmp eq i32 %a, 0\n %r = zext i1 %c to i32\n ret i32 %r }\n";
    for source in [
        compares.to_owned(),
        format!("{compares}define amdgpu_kernel void @k() {{ ret void }}"),
    ] {
        for wave in ["+wavefrontsize32", "+wavefrontsize64"] {
            let module = tool(
                &format!("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr={wave}"),
                &source,
            );
            inspect(module, "--validate").exits(0);
        }
    }
    inspect(
        replaced(&amdgpu(22, ""), "s_sleep", "s_doze"),
        "--validate --waive undefined",
    )
    .exits(1)
    .says("invalid instruction");
}

/// Holds 64 loaded values at once, in a kernel that may have 24 registers.
fn spilling_ptx() -> String {
    let each = |line: &str| {
        (0..64)
            .map(|index| line.replace('#', &index.to_string()))
            .collect::<String>()
    };
    let (loads, stores) = (
        each("ld.volatile.u32 %r#, [%a+4*#];\n"),
        each("st.volatile.u32 [%a], %r#;\n"),
    );
    ptx(&format!(
        ".visible .entry tight(.param .u64 p) .maxnreg 24 {{ .reg .b32 %r<64>; .reg .b64 %a; ld.param.u64 %a, [p];\n\
         {loads}{stores} }}\n.visible .entry _Z5roomyv() {{ .shared .b8 s[128]; st.volatile.shared.u32 [s], 1; }}"
    ))
}

#[test]
fn budgets_are_held_against_the_report_of_ptxas() {
    let module = spilling_ptx();
    inspect(
        &module,
        "--budget 'registers <= 24' --budget 'roomy: spills = 0, shared = 128, stack = 0'",
    )
    .exits(0);
    inspect(&module, "--budget 'tight: spill-stores > 0, stack > 0, shared = 0'").exits(0);
    inspect(&module, "--budget 'spills = 0'")
        .exits(1)
        .says("`tight` has spills = ");
    let budgets = "--budget 'roomy: shared < 128' --budget 'tigth: spills = 0' --budget 'tight: sgprs <= 9'";
    insta::assert_snapshot!(inspect(&module, budgets).exits(1).stderr);
    inspect(&module, "--budget 'spils = 0'")
        .exits(2)
        .says("did you mean `spills`?");
}

#[test]
fn a_kernel_answers_for_the_functions_that_it_calls() {
    let source = "target triple = \"nvptx64\"\ndefine void @f(ptr %p) { call void @f(ptr %p)\n\
        store volatile i32 1, ptr %p\n ret void }\n\
        define ptx_kernel void @k(ptr %p) { call void @f(ptr %p)\n ret void }";
    let module = tool("llc-19 -mcpu=sm_70", source);
    inspect(&module, "--budget 'k: spills = 0'")
        .exits(1)
        .says("`k` has spills = ");
    inspect(&module, "--budget 'k: stack <= 100000'")
        .exits(1)
        .says("no figure `stack` for `k`");
}

#[test]
fn budgets_are_held_against_amdgpu_metadata() {
    for module in [amdgpu(19, ""), amdgpu(19, "-filetype=obj")] {
        inspect(
            &module,
            "--waive undefined --budget 'nap: registers <= 8, spills = 0, shared = 256'",
        )
        .exits(0);
        inspect(&module, "--waive undefined --budget 'sgprs <= 1'")
            .exits(1)
            .says("`nap` has sgprs = ");
    }
}
