//! `expected-error` and its kin.

use crate::common::Project;

const MLIR: &str = "mlir-opt %s -verify-diagnostics";
const CLANG: &str = "%clang_cc1 -fsyntax-only -verify=expected,device,cxx14 %s";

fn lint(command: &str, line: &str) -> crate::common::Ran {
    Project::new(&[("t.test", &format!("// RUN: {command}\n// {line}\n"))]).warpcheck("lint")
}

#[test]
fn corrects_a_misspelt_one() {
    for (command, dead, corrected) in [
        (MLIR, "expected-eror @+1", "expected-error @+1"),
        (MLIR, "expected_error", "expected-error"),
        (MLIR, "expected error@below", "expected-error@below"),
        (MLIR, "expect-error", "expected-error"),
        (MLIR, "Expected-note", "expected-note"),
        (CLANG, "expected-warnign 2", "expected-warning 2"),
        (CLANG, "expected-warn-re", "expected-warning-re"),
        (CLANG, "devcie-error@-1", "device-error@-1"),
        (
            CLANG,
            "expected-error {{a}} expected-noet",
            "expected-error {{a}} expected-note",
        ),
    ] {
        let fix = format!("write `// {corrected} {{{{b}}}}`");
        lint(command, &format!("{dead} {{{{b}}}}")).exits(1).says(&fix);
        lint(command, &format!("{corrected} {{{{b}}}}")).exits(0);
    }
}

#[test]
fn mlir_passes_over_a_malformed_one() {
    for line in ["expected-error: {{a}}", "expected-error @1 {{a}}", "expected-error {a}"] {
        lint(MLIR, line).exits(1).says("is not in the form");
    }
}

#[test]
fn others_are_left_alone() {
    for line in [
        "cxx11-error {{a}}",
        "host-error {{a}}",
        "FIXME: expected_error {{a}}",
        "xexpected-error {{a}}",
        "the expected-eror",
    ] {
        lint(CLANG, line).exits(0);
    }
    lint("opt -verify %s", "expected-eror {{a}}").exits(0);
}
