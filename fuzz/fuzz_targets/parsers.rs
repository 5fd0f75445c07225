//! Fuzzes the parser that `WARPCHECK_FUZZ` names. One binary serves them all, since each would link the whole library.

#![no_main]

use std::sync::LazyLock;

use warpcheck::fuzzing;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("WARPCHECK_FUZZ").as_deref() {
    Ok("matcher") => fuzzing::matcher,
    Ok("filecheck") => fuzzing::filecheck,
    Ok("ptx") => inspect::<0>,
    Ok("ir") => inspect::<1>,
    Ok("amdgpu") => inspect::<2>,
    Ok("spirv") => inspect::<3>,
    Ok("spirv_text") => inspect::<4>,
    Ok("elf") => inspect::<5>,
    Ok("budget") => inspect::<6>,
    Ok("device") => fuzzing::device,
    Ok("test_file") => fuzzing::test_file,
    Ok("shell") => fuzzing::shell,
    _ => panic!("set WARPCHECK_FUZZ to one of the names in {}", file!()),
});

/// The first byte picks one of the inspector's readers.
fn inspect<const READER: u8>(data: &[u8]) {
    fuzzing::inspect(&[&[READER], data].concat());
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| PARSER(data));
