//! Snapshots of each kind of message.

use crate::{Folder, WARPCHECK};

fn assert_transcript(name: &str, cases: &[(&str, &str, &str)]) {
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(name, transcript(cases)) });
}

/// What each case of checks, input and flags prints.
fn transcript(cases: &[(&str, &str, &str)]) -> String {
    let one = |(checks, input, flags): &(&str, &str, &str)| {
        let args: Vec<_> = ["checks"].into_iter().chain(flags.split_whitespace()).collect();
        let output = Folder::new(checks, input).run(&WARPCHECK, &args);
        format!(
            "$ warpcheck check {}\n{}[{}]\n\n",
            args.join(" "),
            String::from_utf8_lossy(&output.stderr),
            output.status
        )
    };
    cases.iter().map(one).collect()
}

const PTX: &str = "\tld.param.u64 \t%rd1, [p];\r\n\tld.global.u32 \t%r1, [%rd1];\r\n\tbar.sync 0;\r\n\tst.global.u32 \t[%rd2], %r1;\r\n";

#[test]
fn failures() {
    let cases = [
        ("CHECK: u64 [[P:%rd[0-9]+]],\nCHECK: st.global.u32 [[[P]]],\n", ""),
        ("CHECK: wgmma\n", ""),
        ("CHECK: ld.param\nCHECK-NEXT: bar.sync\n", ""),
        ("CHECK: ld.param\nCHECK-NEXT: membar\n", ""),
        ("CHECK: ld.param\nCHECK-NEXT: [p]\n", ""),
        ("CHECK: ld.param\nCHECK-SAME: %r1\n", ""),
        ("CHECK: ld.param\nCHECK-EMPTY:\n", ""),
        ("CHECK-NOT: {{bar|membar}}\nCHECK: st.\n", ""),
        ("CHECK: st.\n", "--implicit-check-not=bar."),
        ("CHECK-COUNT-3: .global\n", ""),
        ("CHECK-DAG: bar.sync\nCHECK-DAG: sync\n", ""),
        ("CHECK: [[REG:%r1]]\nCHECK: [[RGE]]\n", ""),
        ("CHECK: sync [[#N:]]\nCHECK: [[#N-1]]\n", ""),
        ("CHECK: u64 %rd5\nCHECK: st.global.u32 [%rd5]\n", "--any-names"),
    ];
    let flags = cases.map(|(_, flags)| format!("--dump-input=never {flags}"));
    let cases: Vec<_> = cases
        .iter()
        .zip(&flags)
        .map(|((checks, _), flags)| (*checks, PTX, flags.as_str()))
        .collect();
    assert_transcript("failures", &cases);
}

#[test]
fn malformed_checks() {
    let cases = [
        "CHEKC: a\n",
        "CHECK: a\nCHECK_NEXT: b\n",
        "CHECK-DAG-NOT: a\n",
        "CHECK-COUNT-0: a\n",
        "CHECK:\n",
        "CHECK: a\nCHECK-EMPTY: b\n",
        "CHECK-NEXT: a\n",
        "CHECK-LABEL: [[X]]\n",
        "CHECK:\ta \t {{b\n",
        "CHECK: {{a{2}}}\n",
        "CHECK: {{[[:digt:]]}}\n",
        "CHECK: [[a b]]\n",
        "CHECK: [[@LIEN]]\n",
        "CHECK: [[#X:]] [[X:a]]\n",
        "CHECK: [[#X:]] [[#X]]\n",
        "CHECK: [[#%x,X:]]\nCHECK: [[#X+@LINE]]\n",
        "CHECK: [[#%f,]]\n",
        "CHECK: [[#1 * 2]]\n",
        "CHECK: [[#mull(1, 2)]]\n",
        "CHECK: [[%a+]]\n",
    ];
    assert_transcript("malformed_checks", &cases.map(|checks| (checks, "a\n", "")));
}

#[test]
fn bad_command_lines() {
    let flags = [
        "--check-prefx=A",
        "--dump-input=alwys",
        "other",
        "-D",
        "-DX",
        "-D#X=Y",
        "--check-prefix=a.b",
        "--input-file=missing",
        "--implicit-check-not={{",
        "",
    ];
    assert_transcript("bad_command_lines", &flags.map(|flags| ("CHECK: a\n", "", flags)));
}

#[test]
fn annotated_input() {
    let numbers: String = (1..30).map(|number| format!("line {number}.\n")).collect();
    let failing = "CHECK: line 2.\nCHECK-NOT: line 20.\nCHECK: line 25.\n";
    assert_transcript(
        "annotated_input",
        &[
            (failing, &numbers, ""),
            (
                failing,
                &numbers,
                "-v --dump-input-filter=annotation --dump-input-context=1",
            ),
            (
                "CHECK-DAG: ld\nCHECK-DAG: ld\nCHECK-NOT: membar\nCHECK: st.\n",
                PTX,
                "-vv",
            ),
            (
                "CHECK: u32 %r5, [%rd9]\nCHECK: ], %r5\n",
                PTX,
                "-v --any-names --dump-input=never",
            ),
        ],
    );
}

#[test]
fn thousands_of_failures_are_summed_up() {
    let checks: String = (0..5000)
        .map(|n| format!("CHECK-LABEL: f{n}:\nCHECK: missing\n"))
        .collect();
    let input: String = (0..5000).map(|n| format!("f{n}:\nret\n")).collect();
    let text = transcript(&[(&checks, &input, "")]);
    assert_eq!(text.matches("error:").count(), 20);
    assert!(text.contains("and 4980 more") && text.len() < 20_000, "{text}");
}
