//! For each language, spellings that are the same code and edits that are not.

use super::{LineChange, diff, plain_opcode};

fn changed_lines(before: &str, after: &str) -> Vec<String> {
    let lines = diff(before.as_bytes(), after.as_bytes())
        .into_iter()
        .flat_map(|part| part.lines);
    lines
        .filter(|line| line.change != LineChange::Same)
        .map(|line| line.text)
        .collect()
}

/// `before` and `after` are the same code, and each edit of `after` makes them differ.
fn check(before: &str, after: &str, edits: &[(&str, &str)]) {
    assert_eq!(changed_lines(before, after), [""; 0]);
    for (old, new) in edits {
        assert!(after.contains(old), "{old}");
        let edited = after.replacen(old, new, 1);
        assert!(!changed_lines(before, &edited).is_empty(), "{old} -> {new}");
    }
}

const OLD_PTX: &str = ".visible .entry k(\n.param .u64 p\n)\n{
    .reg .pred %p<2>; .reg .b32 %r<9>; .reg .f32 %f<9>; .reg .b64 %rd<9>;
    ld.param.u64 %rd1, [p+0];
    mov.u32 %r1, %tid.x;
LBB0_1:
    ld.global.f32 %f1, [%rd1];
    ld.global.s32 %rd2, [%rd1+4];
    ld.global.s8 %r2, [%rd1+8];
    sub.s32 %r3, %r1, %r2;
    setp.eq.s32 %p1, %r3, 0;
    setp.lt.s32 %p0, %r3, 0;
LBB0_2:
    @%p1 bra LBB0_1;
    call.uni\nf,\n(\n);
    st.global.f32 [%rd2], %f1;\n}";

const NEW_PTX: &str = "// A comment\n.visible .entry k(\n.param .u64 .ptr .align 1 p\n)\n{
    .reg .pred %p<4>; .reg .b32 %r<9>; .reg .b64 %rd<7>;
    ld.param.b64 %rd5, [p];
    mov.b32 %r4, %tid.x;
$L__BB3_7: // a loop
    ld.global.b32 %r1, [%rd5];
    ld.global.s32 %rd1, [%rd5+4];
    ld.global.s8 %r2, [%rd5+8];
    sub.s32 %r5, %r4, %r2;
    setp.eq.b32 %p2, %r5, 0;
    setp.lt.s32 %p3, %r5, 0;
$L__BB3_8:
    @%p2 bra $L__BB3_7;
    call.uni f, ();
    st.global.b32 [%rd1], %r1;\n}";

#[test]
fn ptx_differs_only_by_what_it_does() {
    let edits = [
        ("%r4, %r2;", "%r2, %r4;"),
        ("%tid.x", "%tid.y"),
        ("ld.global.s32", "ld.global.b32"),
        ("ld.global.s8", "ld.global.u8"),
        ("ld.global.b32", "ld.volatile.global.b32"),
        ("ld.global.b32", "ld.b32"),
        ("setp.lt.s32", "setp.lt.u32"),
        ("setp.eq.b32", "setp.eq.f32"),
        ("sub.s32", "sub.f32"),
        ("bra $L__BB3_7", "bra $L__BB3_8"),
        ("@%p2", "@!%p2"),
        ("@%p2", "@%p3"),
        ("+4]", "+40]"),
        (".align 1", ".align 16"),
        ("[%rd1], %r1", "[%rd1], %r2"),
    ];
    check(OLD_PTX, NEW_PTX, &edits);
}

#[test]
fn one_more_instruction_is_one_line() {
    let after = NEW_PTX.replace("    sub.s32", "    bar.sync 0;\n    sub.s32");
    assert_eq!(changed_lines(OLD_PTX, &after), ["bar.sync 0;"]);
}

#[test]
fn ir_differs_only_by_what_it_does() {
    let before = r#"%A = type { i32 }
%B = type { i64 }
define void @k(float* nocapture readonly %p, [2 x i8]* addrspace(1)* %q, void (i32)* %f, i32 %a, i32 %b) #0 {
  %c = bitcast float* %p to %A*
  %g = getelementptr %A, %A* %c, i32 %a
  %d = sub nsw i32 %a, %b
  br label %next
next: ; preds = %0
  call void @llvm.memset.p0i8.i32(%A* %g, i32 %d), !x !3
  ret void
}
attributes #0 = { convergent }
!llvm.ident = !{!1}
!1 = !{!"clang 14"}
!3 = !{i32 1}
"#;
    let after = r#"%A = type { i32 }
%B = type { i64 }
define void @k(ptr readonly captures(none) %0, ptr addrspace(1) %1, ptr %2, i32 %3, i32 %4) #2 {
  %6 = getelementptr %A, ptr %0, i32 %3
  %7 = sub nsw i32 %3, %4
  br label %8
8:
  call void @llvm.memset.p0.i32(ptr %6, i32 %7), !x !1
  ret void
}
attributes #2 = { convergent }
!llvm.ident = !{!0}
!0 = !{!"clang 22"}
!1 = !{i32 1}
"#;
    let edits = [
        ("i32 %3, %4", "i32 %4, %3"),
        (" nsw", ""),
        ("addrspace(1)", "addrspace(3)"),
        (" captures(none)", ""),
        ("getelementptr %A", "getelementptr %B"),
        ("%A, ptr %0", "%A, ptr %2"),
        ("memset.p0", "memset.p1"),
        ("convergent", "nounwind"),
        ("!{i32 1}", "!{i32 2}"),
    ];
    check(before, after, &edits);
}

#[test]
fn assembly_differs_by_more_than_labels_and_comments() {
    let before = ".amdgcn_target\n.type k,@function\nk:\n.LBB0_1: ; loop\n v_sub_f32 v0, v1, v2\n s_branch .LBB0_1\n.Lfunc_end0:\n";
    let after =
        ".amdgcn_target\n.type k,@function\nk:\n.LBB4_2:\n v_sub_f32 v0, v1, v2\n s_branch .LBB4_2\n.Lfunc_end4:\n";
    check(
        before,
        after,
        &[("v1, v2", "v2, v1"), ("s_branch .LBB4_2", "s_branch .LBB4_3")],
    );
}

#[test]
fn a_function_of_spirv_is_known_by_its_name() {
    let before = "OpName %3 \"k\"\n%1 = OpConstant %9 1\n%3 = OpFunction %2\nOpReturnValue %1\nOpFunctionEnd\n";
    let after = "OpName %7 \"k\"\n%4 = OpConstant %9 1\n%7 = OpFunction %1\nOpReturnValue %4\nOpFunctionEnd\n";
    check(before, after, &[("%9 1", "%9 2"), ("Value %4", "Value %7")]);
    let other_constant = changed_lines(before, &after.replace("%9 1", "%9 2"));
    assert_eq!(other_constant[..2], ["OpReturnValue %1", "OpReturnValue %4"]);
}

#[test]
fn an_opcode_alone_keeps_a_sign_that_may_count() {
    assert_eq!(plain_opcode("ld.global.v2.f32"), plain_opcode("ld.global.v2.u32"));
    assert_ne!(plain_opcode("ld.global.s32"), plain_opcode("ld.global.u32"));
    assert_ne!(plain_opcode("mul.wide.s32"), plain_opcode("mul.wide.u32"));
}

#[test]
fn text_that_is_cut_short_differs() {
    let code_start = NEW_PTX.find('{').unwrap();
    for length in code_start..NEW_PTX.len() {
        assert!(!changed_lines(NEW_PTX, &NEW_PTX[..length]).is_empty());
    }
}

#[test]
fn a_semicolon_hides_nothing_in_other_text() {
    assert_eq!(changed_lines("error; see a", "error; see b").len(), 2);
    let host = ".type f,@function\nf:\n lock; incl (%rdi)\n.Lfunc_end0:\n";
    check(host, host, &[("incl", "decl")]);
}
