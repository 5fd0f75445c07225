//! The names that the LLVM project gives to its tools, its backends and lit's keywords.

pub const LIT_KEYWORDS: [&str; 8] = [
    "RUN:",
    "DEFINE:",
    "REDEFINE:",
    "REQUIRES:",
    "UNSUPPORTED:",
    "XFAIL:",
    "ALLOW_RETRIES:",
    "END.",
];

/// As in the feature `nvptx-registered-target`.
pub const BACKENDS: [&str; 25] = [
    "aarch64",
    "amdgpu",
    "arc",
    "arm",
    "avr",
    "bpf",
    "csky",
    "directx",
    "hexagon",
    "lanai",
    "loongarch",
    "m68k",
    "mips",
    "msp430",
    "nvptx",
    "powerpc",
    "riscv",
    "sparc",
    "spirv",
    "systemz",
    "ve",
    "webassembly",
    "x86",
    "xcore",
    "xtensa",
];

pub const COMPILERS: [&str; 5] = ["clang", "clang++", "llc", "opt", "lli"];

const TOOL_FAMILIES: [&str; 3] = ["llvm-", "clang-", "mlir-"];
const OTHER_TOOLS: [&str; 11] = [
    "lld",
    "ld.lld",
    "bugpoint",
    "dsymutil",
    "obj2yaml",
    "yaml2obj",
    "verify-uselistorder",
    "amdgpu-arch",
    "nvptx-arch",
    "offload-arch",
    "flang",
];

/// Whether a command of this name must come from the toolchain under test.
pub fn is_llvm_tool(name: &str) -> bool {
    COMPILERS.contains(&name) || (name.starts_with("llvm-") && name != "llvm-spirv")
}

/// Whether a build of the LLVM project may have a program of this name. A name with a version does not count,
/// because a test that calls `clang-19` asks for that very version.
pub fn is_project_tool(name: &str) -> bool {
    let has_version = without_version(name) != name;
    let is_of_family = TOOL_FAMILIES.iter().any(|start| name.starts_with(start));
    COMPILERS.contains(&name) || OTHER_TOOLS.contains(&name) || (is_of_family && !has_version)
}

/// `clang++` for `clang++-19`.
pub fn without_version(name: &str) -> &str {
    match name.rsplit_once('-') {
        Some((start, last)) if last.starts_with(|c: char| c.is_ascii_digit()) => start,
        _ => name,
    }
}
