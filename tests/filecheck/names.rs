//! Wildcard names and any-names mode, which FileCheck does not have.

use crate::status;

#[track_caller]
fn assert_verdicts(checks: &str, flags: &[&str], passing: &[&str], failing: &[&str]) {
    for (inputs, expected) in [(passing, 0), (failing, 1)] {
        for input in inputs {
            assert_eq!(status(checks, input, flags), expected, "{checks}on\n{input}");
        }
    }
}

#[track_caller]
fn wildcard(pattern: &str, passing: &[&str], failing: &[&str]) {
    assert_verdicts(&format!("CHECK: {pattern}\n"), &[], passing, failing);
}

#[track_caller]
fn any_names(checks: &str, passing: &[&str], failing: &[&str]) {
    assert_verdicts(&format!("{checks}\n"), &["--any-names"], passing, failing);
}

fn function(body: &str) -> String {
    format!("define void @f() {{\n{body}\n}}\n")
}

#[test]
fn a_wildcard_matches_one_whole_name() {
    wildcard(
        "add [[%*]], 1",
        &["add %x.y, 1", "add %7, 1", "add %\"a b\", 1", "add %rd3, 1"],
        &["add %a, %b, 1", "add 2, 1", "add %, 1"],
    );
    wildcard(
        "[[%add.ptr*]]",
        &["%add.ptr", "%add.ptr.i.i12", "%\"add.ptr x\""],
        &["%addxptr", "%my.add.ptr", "@add.ptr"],
    );
    wildcard("[[%a*b]]", &["%ab", "%a.b.b"], &["%abc", "%a b"]);
    wildcard("[[%*]]1", &[], &["%r11"]);
    wildcard("ld [[[%rd*]]+4]", &["ld [%rd1+4]"], &["ld [%r1+4]"]);
}

#[test]
fn a_captured_name_stays_whole() {
    assert_verdicts(
        "CHECK: [[P=%p*]] =\nCHECK: use [[P]]\n",
        &[],
        &["%p1 =\nuse %p1, 0"],
        &["%p1 =\nuse %p10", "%p1 =\nuse %p2"],
    );
    wildcard("mul [[P=%*]], [[P]]", &["mul %a, %a"], &["mul %a, %ab", "mul %ab, %a"]);
    wildcard("[[P=%*]] [[P]].addr", &["%a %a.addr"], &["%a %b.addr"]);
}

#[test]
fn a_global_matches_by_glob_or_demangled_name() {
    wildcard(
        "call [[@*scale*]](",
        &["call @_Z5scalePf(", "call @scale(", "call @\"a scale\"("],
        &["call %scale(", "call scale(", "call @f(scale("],
    );
    let (right, two_stars, two_arguments) = ("@_ZN2ns5scaleEPf", "@_ZN2ns5scaleEPPf", "@_ZN2ns5scaleEPfi");
    wildcard(
        "[[@ns::scale(float*)]]",
        &[right],
        &[two_stars, two_arguments, "@_Z5scalePf"],
    );
    wildcard("[[@ns::scale(float *, int)]]", &[two_arguments], &[right]);
    wildcard("[[@ns::scale(*)]]", &[right, two_arguments], &["@_ZN2ns6scale2EPf"]);
    wildcard(
        "[[@ns::scale]]",
        &[right, two_stars, "@_ZN2ns5scale17h0123456789abcdefE"],
        &["@_ZN2ms5scaleEPf"],
    );
    wildcard(
        "[[@scale<float>(float*)]]",
        &["@_Z5scaleIfEvPT_"],
        &["@_Z5scaleIiEvPT_"],
    );
    wildcard(
        ".entry [[@ns::scale(float*)]](",
        &[".visible .entry _ZN2ns5scaleEPf("],
        &[".visible .entry _ZN2ns5scaleEPi("],
    );
    wildcard("[[@ns::scale]]", &[], &[&function("!1 = !{!\"_ZN2ns5scaleEPf\"}")]);
}

#[test]
fn a_malformed_wildcard_is_an_error() {
    for pattern in [
        "[[%]]",
        "[[%a b]]",
        "[[@scale]]",
        "[[P=@scale]]",
        "[[P=scale*]]",
        "[[1=%*]]",
    ] {
        assert_eq!(status(&format!("CHECK: {pattern}\n"), "%a @scale", &[]), 2, "{pattern}");
    }
    assert_eq!(status("CHECK-LABEL: [[@f*]]([[%*]])\n", "@f(%a)", &[]), 0);
    assert_eq!(status("CHECK-LABEL: [[F=@f*]]\n", "@f", &[]), 2);
}

const SUBTRACT: &str = "CHECK: %a = load\nCHECK: %b = load\nCHECK: sub %a, %b";

#[test]
fn renaming_passes_and_swapping_fails() {
    let with = |a, b, operands| function(&format!("{a} = load\n{b} = load\nsub {operands}"));
    let passing = [
        with("%x", "%y", "%x, %y"),
        with("%0", "%1", "%0, %1"),
        with("%b", "%a", "%b, %a"),
    ];
    let failing = [
        with("%x", "%y", "%y, %x"),
        with("%a", "%b", "%b, %a"),
        with("%x", "%y", "%x, %x"),
        with("%x", "%y", "%x, %y2"),
    ];
    any_names(
        SUBTRACT,
        &passing.each_ref().map(String::as_str),
        &failing.each_ref().map(String::as_str),
    );
    any_names(
        "CHECK: %0 = add %1, %1",
        &["%sum = add %x, %x"],
        &["%sum = add %x, %y", "%x = add %x, %x"],
    );
}

#[test]
fn each_function_has_its_own_names() {
    let two = function("%x = load\nret %x") + &function("%y = load\nret %y");
    any_names(
        "CHECK: %a = load\nCHECK: ret %a\nCHECK: %a = load\nCHECK: ret %a",
        &[&two],
        &[&two.replace("ret %y", "ret %x")],
    );
    any_names(
        "CHECK: i32 %arg\nCHECK: i64 %arg",
        &["define void @f(i32 %0)\ndefine void @g(i8 %0, i64 %1)"],
        &[],
    );
    let header = "CHECK-LABEL: define void @f(i32 %a, i32 %b)\nCHECK: sub %a, %b";
    any_names(
        header,
        &["define void @f(i32 %0, i32 %1)\nsub %0, %1"],
        &["define void @f(i32 %0, i32 %1)\nsub %1, %0"],
    );
}

#[test]
fn a_later_function_cannot_hide_a_swap() {
    let swapped = function("%x = load\n%y = load\nsub %y, %x");
    any_names(
        SUBTRACT,
        &[],
        &[&(swapped + &function("%p = load\n%q = load\nsub %p, %q"))],
    );
}

#[test]
fn only_checks_without_a_label_run_on_into_the_next_function() {
    let (checks, two) = (
        "CHECK: load %p\nCHECK: store %p",
        function("load %x") + &function("store %y"),
    );
    any_names(checks, &[&two], &[]);
    any_names(&format!("CHECK-LABEL: @f\n{checks}"), &[], &[&two]);
}

#[test]
fn a_pattern_may_pass_over_a_line_that_only_looks_like_its_own() {
    let body = function("%0 = load\n%1 = load\n%2 = load\n%3 = load\nsub %1, %3");
    any_names(SUBTRACT, &[&body], &[&body.replace("sub %1, %3", "sub %3, %1")]);
    any_names(
        "CHECK-DAG: %b = load\nCHECK-DAG: %a = load\nCHECK: sub %a, %b",
        &[&body],
        &[],
    );
    any_names("CHECK: %a = load\nCHECK-NEXT: sub", &[&body], &[]);
    any_names(
        "CHECK: %a = load\nCHECK-NOT: store\nCHECK: ret",
        &[],
        &[&function("%0 = load\nstore\n%1 = load\nret")],
    );
}

#[test]
fn an_unbound_name_in_a_not_line_matches_any_value() {
    any_names(
        "CHECK: %a = load\nCHECK-NOT: store %other",
        &["%x = load\nstore 1"],
        &["%x = load\nstore %y", "%x = load\nstore %x"],
    );
    any_names(
        "CHECK: %a = load\nCHECK-NOT: store %a",
        &["%x = load\nstore %y"],
        &["%x = load\nstore %x"],
    );
}

#[test]
fn blocks_are_renamed_with_their_labels() {
    let body = function("br label %3\n2:\nret\n3:\nunreachable");
    any_names(
        "CHECK: br label %exit\nCHECK: exit:\nCHECK-NEXT: unreachable",
        &[&body],
        &[&body.replace("%3", "%2")],
    );
}

#[test]
fn some_names_stay_as_written() {
    any_names(
        "CHECK: alloca %struct.A",
        &["alloca %struct.A"],
        &["alloca %struct.B", "alloca %x"],
    );
    let types = "%A = type {}\n%B = type {}\n";
    any_names(
        "CHECK: alloca %A",
        &[&format!("{types}alloca %A")],
        &[&format!("{types}alloca %B"), "%B = type {}\nalloca %B"],
    );
    any_names("CHECK: use %add{{[0-9]*}}", &["use %add1"], &["use %sub1"]);
    any_names("CHECK: c\"%d\" %x", &["c\"%d\" %y"], &["c\"%s\" %y"]);
    any_names("CHECK: add %tid, 1", &[&function("add %0, 1")], &[]);
}

#[test]
fn registers_keep_their_width_and_special_ones_their_name() {
    let moved = "CHECK: mov.u32 %r1, %tid.x;\nCHECK: add %r2, %r1;";
    let failing = [
        "mov.u32 %r7, %tid.y;\nadd %r8, %r7;",
        "mov.u32 %r7, %r1;\nadd %r8, %r7;",
        "mov.u32 %r7, %tid.x;\nadd %rd8, %r7;",
    ];
    any_names(moved, &["mov.u32 %r7, %tid.x;\nadd %r8, %r7;"], &failing);
    any_names(
        "CHECK: neg.f32 %f1, %f2;",
        &["neg.f32 %r4, %r3;"],
        &["neg.f32 %r4, %envreg3;"],
    );
    let two = ".entry f(\nmov %r1;\nst %r1;\n.entry g(\nmov %r2;\nst %r2;";
    any_names(
        "CHECK: mov %r5\nCHECK: st %r5\nCHECK: g(\nCHECK: mov %r5\nCHECK: st %r5",
        &[two],
        &[],
    );
}

#[test]
fn spirv_ids_from_the_module_hold_in_its_functions() {
    let module = "%1 = OpTypeInt 32 0\n%2 = OpTypeFloat 32\n%3 = OpFunction %1\n%4 = OpLoad %1\n";
    any_names(
        "CHECK: %int = OpTypeInt\nCHECK: %v = OpLoad %int",
        &[module],
        &[&module.replace("OpLoad %1", "OpLoad %2")],
    );
    let named = "%uint = OpTypeInt 32 0\n%float = OpTypeFloat 32\n%4 = OpLoad %uint\n";
    any_names(
        "CHECK: %9 = OpLoad %uint",
        &[named],
        &[&named.replace("OpLoad %uint", "OpLoad %float")],
    );
}
