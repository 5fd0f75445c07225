//! Text of a directive that nothing reads: after `//`, on a second line, behind punctuation, or after code.

use crate::common::Project;
use crate::{ECHO, lint};

const START: &str = "// MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n// CHECK: store\n\
    // BUFFER: x i32[64] = i\n// BUFFER: y i32[64]\n// LAUNCH: k<<<1, 64>>>(x, y)\n\n";
const KERNEL: &str = "extern \"C\" __global__ void k(int *x, int *y) { *y = *x; }\n";

fn test(lines: &str) -> Project {
    // A buffer that no launch takes is an error of its own.
    let launch = if lines.contains("BUFFER: z") {
        "// LAUNCH: k<<<1, 1>>>(x, z)"
    } else {
        ""
    };
    Project::new(&[("t.cu", &format!("{START}{lines}\n{KERNEL}{launch}"))])
}

#[track_caller]
fn assert_dead(cases: &[(&str, &str)]) {
    for (lines, message) in cases {
        test(lines).warpcheck("lint").exits(1).says(message).says("1 fault in");
    }
}

#[test]
fn after_a_remark_starts() {
    assert_dead(&[
        ("// EXPECT: x = i // 2", "write `// EXPECT: x = i / 2`"),
        ("// EXPECT: x = 7//2", "write `// EXPECT: x = 7/2`"),
        ("// BUFFER: z i32[4] = (i + 1) // (1 + 1)", "`BUFFER` ends at the `//`"),
        ("// EXPECT: x = i // + 1", "write `// EXPECT: x = i + 1`"),
        (
            "// EXPECT: x = i // within 1 abs",
            "write `// EXPECT: x = i within 1 abs`",
        ),
        ("// EXPECT: x = i // y = 7", "put `EXPECT: y = 7` on a line of its own"),
        ("// BUFFER: z i32[4] // = 3", "write `// BUFFER: z i32[4] = 3`"),
        ("// EXPORTS: k // nosuch", "put `EXPORTS: nosuch` on a line of its own"),
        ("// FLAGS: -DA # -DB", "`FLAGS` ends at the `#`"),
    ]);
}

#[test]
fn on_a_second_line() {
    assert_dead(&[
        ("// EXPECT: x = i\n//         y = 7", "start this line with `EXPECT:`"),
        ("// EXPECT: x = i\n//   + 1", "join it to the line above"),
        ("/* EXPECT: x = i\n   y = 7 */", "start this line with `EXPECT:`"),
        ("// EXPORTS: k\n//          nosuch", "start this line with `EXPORTS:`"),
        (
            "// MATRIX: amdgpu\n//         spirv opt=O2",
            "start this line with `MATRIX:`",
        ),
        ("// MATRIX: amdgpu\n//         opt=O2", "join it to the line above"),
        ("// FLAGS: -DA\n// -ffast-math -DB", "start this line with `FLAGS:`"),
        (
            "// BUDGET: registers <= 32\n//   spills = 0",
            "start this line with `BUDGET:`",
        ),
        (
            "// BUFFER: z i32[4]\n//   w f32[4] = 0",
            "start this line with `BUFFER:`",
        ),
        (
            "// LAUNCH: k<<<1, 1>>>(x, y)\n//   k<<<1, 2>>>(x, y)",
            "start this line with `LAUNCH:`",
        ),
        (
            "// WAIVE: undefined a because b\n//   undefined c because d",
            "start this line with `WAIVE:`",
        ),
        ("// XFAIL: sm_80\n//   || O0", "join it to the line above"),
        ("// REQUIRES: nvptx,\n//   asserts", "start this line with `REQUIRES:`"),
        (
            "// CHECK-PTX-NOT: trap\n//                ld.local",
            "start this line with `CHECK-PTX-NOT:`",
        ),
    ]);
}

#[test]
fn behind_punctuation_code_or_a_directive() {
    let fix = "put `// EXPECT: x = 7` on a line of its own";
    assert_dead(&[
        ("// - EXPECT: x = 7", fix),
        ("//-EXPECT: x = 7", fix),
        ("// 1. EXPECT: x = 7", fix),
        ("// => EXPCT: x = 7", fix),
        ("// then EXPECT: x = 7", fix),
        ("// and after the launch, EXPECT: x = 7", fix),
        ("const char *a = \"b // c\"; // EXPECT: x = 7", fix),
        ("/*\n - EXPECT: x = 7\n*/", fix),
        ("int a = CHECKSUM; // EXPECT: x = 7", fix),
        ("// LAUNCH: k<<<1, 1>>>(x, y) // EXPECT: x = 7", fix),
        ("// WAIVE: undefined a because it is b; EXPECT: x = 7", fix),
        ("// CHECK-NOT: trap // EXPECT: x = 7", fix),
        ("// @EXPORTS: nosuch", "put `// EXPORTS: nosuch`"),
        ("//-CHECK-NOT: store", "write `//CHECK-NOT: store`"),
    ]);
}

#[test]
fn remarks_are_no_fault() {
    for lines in [
        "// EXPECT: x = i // unchanged",
        "// EXPECT: x = i * i // 3 to the 20th, squared",
        "// EXPECT: x = 2 * i // 0, 2, 4",
        "// EXPECT: x = 6 // 1 + 2 + 3",
        "// EXPECT: x = 0x3f800000 // 1.0",
        "// EXPECT: y = i // y[i] = x[i]",
        "// BUFFER: z i32[1024] = i // 32 x 32",
        "// BUFFER: z i32[1024] // 32 * 32",
        "// LAUNCH: k<<<4, 256>>>(x, y) // 4 * 256",
        "// EXPORTS: k // the only kernel",
        "// EXPORTS: k\n// Helpers",
        "// FLAGS: -DA # see the header",
        "// FLAGS: -DA\n// -DA turns tracing on",
        "// EXPECT: x = i\n// x is left alone\n// ------",
        "// XFAIL: *\n//   pr1234",
        "// COM: EXPECT: x = 7",
        "// It used to be written as EXPECT: x = 7",
        "#define ON case EXPECT: x = 7;",
        "// TODO: EXPECT: x = 7",
        "// A line such as EXPECT: x = 7 would fail.",
        "// `EXPECT: x = 7`",
        "const char *text = \"so EXPECT: x = 7\";",
        "int a = 1; // EXPECT: x = i",
    ] {
        test(lines).warpcheck("lint").exits(0);
    }
}

#[test]
fn a_run_fails_on_them_unless_allowed() {
    test("// EXPECT: x = i // 2")
        .warpcheck("run --llvm 19 --device none")
        .exits(1)
        .says("t.cu:7:");
    let script = |below: &str| {
        Project::new(&[(
            "t.ll",
            &format!("; RUN: echo a b | FileCheck %s\n{below}\n; CHECK: a\n"),
        )])
    };
    for below in [";   --implicit-check-not=b", "; | count 1", ";   echo c | FileCheck %s"] {
        script(below)
            .warpcheck("run")
            .exits(1)
            .says("`RUN` ends with the line above");
        script(below).warpcheck("run --allow-dead-checks").exits(0);
    }
    for below in [
        "; -O2 is not needed",
        "; -----",
        "; | a | b |",
        "; echo c | FileCheck %s",
    ] {
        script(below).warpcheck("run").exits(0);
    }
}

#[test]
fn a_prefix_needs_a_version_that_could_exist() {
    assert_dead(&[
        ("// CHECK-LLVM91: a", "write `// CHECK-LLVM19: a`"),
        ("// CHECK-PTX-FROM_LLVM190-NOT: a", "there is no LLVM 190"),
        ("// CHECK-BEFORE_LLVM2: a", "there is no LLVM 2"),
    ]);
    for lines in [
        "// CHECK-LLVM30: a",
        "// CHECK-BEFORE_LLVM99: a",
        "// MATRIX: amdgpu llvm=45\n// CHECK-LLVM45: a",
    ] {
        test(lines).warpcheck("lint").exits(0);
    }
}

#[test]
fn a_waiver_of_exports_names_one() {
    let message = "cancels every EXPORTS line";
    assert_dead(&[
        ("// WAIVE: exports because a", message),
        ("// WAIVE: exports * because a", message),
    ]);
    test("// EXPORTS: k, l\n// WAIVE: exports l because a")
        .warpcheck("lint")
        .exits(0);
}

#[test]
fn a_correction_keeps_every_part_of_the_check() {
    let start = "; RUN: echo a | FileCheck %s --check-prefixes=CHECK,CHECK-SPIRV\n; CHECK: a\n; CHECK-SPIRV: a\n";
    crate::assert_corrected(
        start,
        &[
            ("; CHECK-NEXT-SPIRV: b", "; CHECK-SPIRV-NEXT: b"),
            ("; CHECK-3: c", "; CHECK-COUNT-3: c"),
            ("; CHECK-LITERAL: [[1]]", "; CHECK{LITERAL}: [[1]]"),
            ("; CHECK-LITERAL-NEXT: [[1]]", "; CHECK-NEXT{LITERAL}: [[1]]"),
        ],
    );
    assert_dead(&[
        ("// CHECK-NOT-PTX: a", "did you mean `CHECK-PTX-NOT`?"),
        ("// CHECK-PTX-3: a", "did you mean `CHECK-PTX-COUNT-3`?"),
        ("// CHECK-PTX-02: a", "did you mean `CHECK-PTX-O2`?"),
        ("// CHECK-LITERAL: a", "did you mean `CHECK{LITERAL}`?"),
    ]);
}

#[test]
fn many_findings_of_a_kind_print_as_one() {
    let same = "; CHECK-NXT: a\n".repeat(3);
    lint("t.ll", &format!("{ECHO}{same}"))
        .says("2 more lines have the same fault: 4, 5")
        .says("1 fault in");
    let different: String = (1..=20).map(|number| format!("; GFX{number}-NEXT: a\n")).collect();
    lint("t.ll", &format!("{ECHO}{different}"))
        .says("19 more lines have a fault of this kind")
        .says("1 fault in");
}
