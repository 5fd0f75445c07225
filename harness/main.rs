//! The `warpcheck` binary.

// LLVM's CMake files start lit as `python3 PROGRAM`, and Python runs any file with a zip archive in its last 64 KiB.
// A section that is not loaded comes after all others, except for the symbols, which the profiles strip.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".pushsection .warpcheck.python, \"\", %progbits",
    concat!(".incbin \"", env!("PYTHON_ARCHIVE"), "\""),
    ".popsection",
);

// Dependencies call just these two functions of the C maths library. Loading that is a tenth of a `warpcheck check`.
// SAFETY: each has the signature and the meaning of the function that it stands in for.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}

// SAFETY: as above.
#[unsafe(no_mangle)]
extern "C" fn log2(value: f64) -> f64 {
    libm::log2(value)
}

fn main() -> std::process::ExitCode {
    warpcheck::command_line()
}
