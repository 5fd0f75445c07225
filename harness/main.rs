//! The `warpcheck` binary.

// LLVM's CMake files start lit as `python3 PROGRAM`, and Python runs any file with a zip archive in its last 64 KiB.
// A section that is not loaded comes after all others, except for the symbols, which the profiles strip.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".pushsection .warpcheck.python, \"\", %progbits",
    concat!(".incbin \"", env!("PYTHON_ARCHIVE"), "\""),
    ".popsection",
);

fn main() -> std::process::ExitCode {
    warpcheck::command_line()
}
