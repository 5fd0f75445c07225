//! Rules of the CHECK language that are easy to get wrong.

use crate::{FILECHECK, Folder, WARPCHECK, status};

#[test]
fn recorded_cases_have_filechecks_status() {
    #[derive(serde::Deserialize)]
    struct Case {
        rule: String,
        checks: String,
        input: String,
        exit: i32,
    }
    // Each character stands for one byte.
    let bytes = |text: &str| {
        text.chars()
            .map(|character| u8::try_from(character).unwrap())
            .collect::<Vec<_>>()
    };
    for line in include_str!("check-dialect.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let folder = Folder::new(bytes(&case.checks), bytes(&case.input));
        assert_eq!(folder.status(&WARPCHECK, &[]), Some(case.exit), "{}", case.rule);
    }
}

#[test]
fn corners_agree_with_filecheck() {
    let nine = "{{a}}".repeat(9);
    let cases: &[(&str, &str, &[&str], i32)] = &[
        ("CHECK: [[X:(a|ab)]]{{b?}}c\nCHECK: <[[X]]>\n", "abc <ab>", &[], 0),
        ("CHECK: [[X:(a|ab)]]{{b?}}c\nCHECK: <[[X]]>\n", "abc <a>", &[], 1),
        (&format!("CHECK: {nine}[[X:b]][[X]]\n"), "aaaaaaaaabb", &[], 0),
        (&format!("CHECK: {nine}[[X:b]][[X]]|\n"), "aaaaaaaaabb|", &[], 2),
        ("CHECK: {{(a*)*(b)\\2}}\n", "aabb", &[], 0),
        ("CHECK: [[X:a]][[X]]\n", "aA", &["--ignore-case"], 1),
        ("CHECK: x{{{}}1\n", "x{1", &[], 1),
        (
            "CHECK: {{[[.tilde.][.space.][.nine.]]+}}x\n",
            "~ 9x",
            &["--match-full-lines"],
            0,
        ),
        ("CHECK: [[X:a]b]]\n", "a", &[], 1),
        ("CHECK: a\nCHECK-EMPTY:", "a\n\n", &[], 2),
        (
            "CHECK: [[#mul(4294967296, 4294967296)]]\n",
            "18446744073709551616",
            &[],
            0,
        ),
        ("CHECK: [[#%d,div(-7, 2)]]\n", "-3", &[], 0),
        ("CHECK: a\nCHECK-NOT: [[#div(1, 0)]]\n", "a", &[], 1),
        (
            "CHECK: [[X]] [[#N]]\n",
            "a 2",
            &["-DX=a", "-DX=b", "-D#N=1", "-D#N=N+1"],
            0,
        ),
        (
            "CHECK-LABEL: a\nCHECK: [[#N:]]\nCHECK-LABEL: b\nCHECK: [[#N]]\n",
            "a 1 b 1",
            &["--enable-var-scope"],
            1,
        ),
        ("CHECK: a\n", "a b", &["--implicit-check-not=b{{("], 1),
        ("CHECK: a\n", "a b", &["--implicit-check-not="], 0),
        ("CHECK: a\nCHECK-NEVER: a\n", "a", &[], 0),
        ("CHECK: [[@LINEE]]\n", "1", &[], 2),
        ("CHECK: [[@LINE*2]]\n", "2", &[], 2),
    ];
    for (checks, input, flags, expected) in cases {
        let folder = Folder::new(checks, input);
        let statuses = [folder.status(&FILECHECK, flags), folder.status(&WARPCHECK, flags)];
        assert_eq!(statuses, [Some(*expected); 2], "{checks:?} on {input:?}");
    }
}

#[test]
fn limits_are_refused_cleanly() {
    let nested = |inside: &str| format!("{}{inside}{}", "(".repeat(100_000), ")".repeat(100_000));
    assert_eq!(status(&format!("CHECK: {{{{{}}}}}\n", nested("a")), "a", &[]), 2);
    assert_eq!(status(&format!("CHECK: [[#{}]]\n", nested("1")), "1", &[]), 2);
    assert_eq!(status("CHECK: {{(((a{255}){255}){255})}}\n", "a", &[]), 2);
    assert_eq!(status("CHECK: [[#%.4000000000u,1]]\n", "1", &[]), 2);
    assert_eq!(
        status(&format!("CHECK: [[#{}1]]\n", "1+".repeat(99_999)), "100000", &[]),
        0
    );
}

/// A matcher that is not linear here does not finish.
#[test]
fn long_lines_and_huge_counts_finish() {
    let line = "ab".repeat(100_000);
    for pattern in [
        "a{{.*}}b{{.*}}a{{.*}}[[X:[c]]]",
        "{{(a|b|ab)*[c]}}",
        "{{((a*)*b*)*[c]}}",
        "[[X:a]]b[[X]]{{.*[c]}}",
    ] {
        assert_eq!(status(&format!("CHECK: {pattern}\n"), &line, &[]), 1, "{pattern}");
        assert_eq!(
            status(&format!("CHECK: {pattern}\n"), &format!("{line}c"), &[]),
            0,
            "{pattern}"
        );
    }
    assert_eq!(status("CHECK-COUNT-2147483647: {{x*}}\n", "a", &[]), 0);
}
