//! Tells a tool that was called wrongly from one that failed on its input.

use bstr::ByteSlice;

use crate::test_files::Subject;

/// How LLVM's tools and ptxas refuse an option that they do not have.
const UNKNOWN_OPTION: [&str; 5] = [
    "Unknown command line argument",
    "error: unknown argument",
    "error: unsupported option",
    "unknown pass name",
    "Unknown option",
];

/// How they say that an input is not there.
const NO_INPUT: [&str; 3] = [
    "No such file or directory",
    "error: no such file or directory: '",
    "error: error reading '",
];

pub fn refuses_an_option(messages: &[u8]) -> bool {
    UNKNOWN_OPTION.iter().any(|sign| messages.contains_str(sign))
}

pub fn lacks_an_input(messages: &[u8]) -> bool {
    // clang reports the file of an `-include` flag as one that its built-in source includes.
    let lacks_forced_header = messages.contains_str("<built-in>:") && messages.contains_str("' file not found");
    lacks_forced_header || NO_INPUT.iter().any(|sign| messages.contains_str(sign))
}

/// Whether a refused option is the test's own mistake. `XFAIL: llvm14` may well be there for one that LLVM 14 lacks.
pub fn counts_under_xfail(subject: &Subject) -> bool {
    subject.looks_for_dead_checks() && subject.test.lit.xfail.iter().any(|clause| clause.text == "*")
}
