//! Fuzzes the parser that `WARPCHECK_FUZZ` names. One binary serves them all, since each would link the whole library.

#![no_main]

use std::sync::LazyLock;

use warpcheck::fuzzing;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("WARPCHECK_FUZZ").as_deref() {
    Ok("matcher") => fuzzing::matcher,
    Ok("filecheck") => fuzzing::filecheck,
    Ok("inspect") => fuzzing::inspect,
    Ok("device") => fuzzing::device,
    Ok("test_file") => fuzzing::test_file,
    Ok("shell") => fuzzing::shell,
    _ => panic!("set WARPCHECK_FUZZ to matcher, filecheck, inspect, device, test_file or shell"),
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| PARSER(data));
