//! The parts of the matcher that `warpcheck check` does not show.

use std::time::Instant;

use super::*;

fn run(checks: &str, input: &str, options: Options) -> Verdict {
    Checks::parse(checks.as_bytes(), &options)
        .unwrap()
        .run(input.as_bytes())
}

#[test]
fn never_bans_text_everywhere() {
    let never = Options {
        never: true,
        ..Options::default()
    };
    let checks = "// CHECK: ld.\n// CHECK-NEVER: ld.local\n// CHECK-NEXT: ret\n// CHECK-LABEL: next\n";
    assert!(run(checks, "ld.global\nret\nnext", never.clone()).passed());
    for input in ["ld.local\nret\nnext", "ld.global\nret\nnext ld.local"] {
        assert_eq!(
            run(checks, input, never.clone()).failures[0].kind,
            CheckFailureKind::Forbidden
        );
        assert!(run(checks, input, Options::default()).passed());
    }
    let with_variable = "; CHECK-DAG: a[[R:.]]\n; CHECK-NEVER: spill [[R]]\n; CHECK-DAG: b\n";
    assert!(run(with_variable, "spill 2 b a1", never.clone()).passed());
    assert!(!run(with_variable, "spill 1 b a1", never).passed());
}

#[test]
fn never_counts_only_at_the_start_of_a_comment() {
    let options = Options {
        never: true,
        ..Options::default()
    };
    let counts = |start: &str| scan(format!("{start}CHECK-NEVER: a\n").as_bytes(), &options).count() == 1;
    for start in ["", "// ", "\u{feff};; ", "\t# ", "/* ", " * ", "f(); // ", "///< "] {
        assert!(counts(start), "{start}");
    }
    for start in ["// as for ", "// see; ", "puts(\""] {
        assert!(!counts(start), "{start}");
    }
}

#[test]
fn scanning_goes_on_after_a_malformed_directive() {
    let file = "CHECK_NEXT: a\r\nRUN: CHECK: b\r\n//\tCHECK-COUNT-2{LITERAL}:  {{ \r\n";
    let found: Vec<_> = scan(file.as_bytes(), &Options::default()).collect();
    let [Err(_), Ok(directive)] = &found[..] else {
        panic!("{found:?}")
    };
    assert_eq!(
        (directive.kind, directive.literal, directive.line),
        (Kind::Count(2), true, 3)
    );
    assert_eq!(
        (&file[directive.span.clone()], &file[directive.pattern.clone()]),
        ("CHECK-COUNT-2{LITERAL}:", "{{")
    );
}

#[test]
fn spans_are_into_the_bytes_as_given() {
    let checks = "CHECK:  %a \t=  add\r\nCHECK:\tuse \t %a,  %b\r\n";
    let input = "\t\t%1  = \tadd\r\n\tuse  %1, %2\r\n";
    let options = Options {
        any_names: true,
        record_matches: true,
        ..Options::default()
    };
    let verdict = run(checks, input, options);
    let matched: Vec<_> = verdict
        .matches
        .iter()
        .map(|found| &input[found.input.clone()])
        .collect();
    assert_eq!(matched, ["%1  = \tadd", "use  %1, %2"]);
    let names: Vec<_> = verdict
        .bindings
        .iter()
        .map(|it| (&checks[it.span.clone()], &*it.actual, it.once))
        .collect();
    assert_eq!(names, [("%a", "%1", false), ("%a", "%1", false), ("%b", "%2", true)]);
}

#[test]
fn a_run_gives_up_at_its_deadline() {
    let options = Options {
        deadline: Some(Instant::now()),
        ..Options::default()
    };
    let exponential = "CHECK: {{(a*)*(a*)*\\1\\2[b]}}\n";
    for checks in [exponential, "CHECK: [[X:]]\nCHECK-COUNT-2000000000: [[X]]\n"] {
        let verdict = run(checks, &"a".repeat(200), options.clone());
        assert!(verdict.timed_out && !verdict.passed());
        assert_eq!(verdict.failures[0].kind, CheckFailureKind::TimedOut);
    }
}
