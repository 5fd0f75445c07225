//! The `//@` directives of rustc's tests, which a MATRIX test does not read.

use crate::common::Project;
use crate::lint;

const TEST: &str = "// MATRIX: nvptx\n// CHECK: define\n";

#[test]
fn a_directive_is_an_error() {
    for line in [
        "//@ compile-flags: -O",
        "//@compile-flags:-O",
        "//@[rev] only-nvptx64",
        "\t//@ [a,b] needs-llvm-components: nvptx\r",
        "//@ revisions: a b",
        "//@ edition: 2021",
        "//@ build-pass",
    ] {
        let project = Project::new(&[("t.cu", &format!("{TEST}{line}"))]);
        for command in ["lint", "run --llvm 19"] {
            project.warpcheck(command).exits(1).says("rustc").says("t.cu:3:");
        }
    }
}

#[test]
fn doxygen_and_run_tests_are_left_alone() {
    let doxygen =
        "//@{\n//@}\n//@brief A well-known sum\n//@ brief\n//@param[in] x-axis\n///@ a-b\n// see //@ only-x\n";
    lint("t.cu", &format!("{TEST}{doxygen}")).exits(0);
    lint("t.cu", "// RUN: true\n//@ compile-flags: -O\n").exits(0);
}
