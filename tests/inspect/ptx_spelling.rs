//! PTX is read as ptxas reads it.

use crate::common::Project;
use crate::support::*;

#[test]
fn blanks_and_comments_around_modifiers_hide_nothing() {
    for instruction in [
        "suq .array_size .b32 %r",
        "suq/* a */.array_size // b\r\n\t.b32 %r",
        "suq.array_size.b32%r",
        "suq\n.array_size .b32%r",
    ] {
        let module = ptx(&format!(
            ".entry k() {{ .reg .b64 %a; .reg .b32 %r; {instruction}, [%a]; }}"
        ));
        let found = findings(module, "--validate --budget 'count(suq.b32) = 1'");
        assert_eq!(found, ["known-bad suq.array_size in k"], "{instruction}");
    }
    assert_eq!(findings(ptx(".entry k() { call .uni f; }"), ""), ["undefined f in k"]);
}

#[test]
fn the_driver_supplies_the_functions_that_ptxas_leaves_to_it() {
    for (name, is_supplied) in [
        ("cudaGraphSetConditional", true),
        ("cudaGraphKernelNodeSetParam", true),
        ("cnpLaunchDeviceV2", true),
        ("__cuda_syscall_any", true),
        ("cnpFoo", false),
        ("cudaGraphFoo", false),
        ("cudaLaunchDevice", false),
    ] {
        let module = ptx(&format!(".extern .func {name}(); .entry k() {{ call {name}, (); }}"));
        let expected = [format!("undefined {name} in k"), "validate ptxas".to_owned()];
        let expected = if is_supplied { &[][..] } else { &expected };
        assert_eq!(findings(module, "--validate"), expected);
    }
}

#[test]
fn a_name_in_a_debug_section_must_be_an_identifier() {
    let section = |data: &str| ptx(&format!(".func f() {{ }} .section .debug_info {{ {data} }}"));
    assert!(findings(section("$L: .b32 .debug_loc+4 .b64 f .b8 1,2"), "").is_empty());
    assert_eq!(findings(section(".b64 .L.str"), ""), ["invalid-identifier .L.str"]);
    Project::new(&[("dot.cu", include_str!("inputs/dot-in-a-debug-section.cu"))])
        .warpcheck("run --llvm 19 --llvm 22 --device none")
        .gives("dot.cu::llvm19-new-sm_80-O0", "FAIL")
        .gives("dot.cu::llvm22-new-sm_80-O0", "PASS")
        .says("`__func__.k` is not a valid PTX identifier")
        .says("--> <module>:");
}
