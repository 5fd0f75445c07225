//! Whether a pattern starts with an instruction, and of which kind of output.

use bstr::ByteSlice;

/// Instructions of LLVM IR whose names no machine's has.
const ONLY_IN_IR: [&str; 12] = [
    "fadd",
    "fsub",
    "fmul",
    "fdiv",
    "frem",
    "sdiv",
    "udiv",
    "alloca",
    "getelementptr",
    "addrspacecast",
    "atomicrmw",
    "cmpxchg",
];
/// Instructions of LLVM IR whose names a machine's may have too.
const ALSO_IN_IR: [&str; 9] = ["add", "sub", "mul", "shl", "load", "store", "select", "phi", "fence"];

fn first_word(pattern: &[u8]) -> &[u8] {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
    &pattern[..pattern.iter().take_while(is_in_word).count()]
}

fn is_among(word: &[u8], names: &[&str]) -> bool {
    names.iter().any(|name| name.as_bytes() == word)
}

/// An intrinsic is not, since one that the backend failed to lower does show in the machine's code.
pub fn is_only_of_ir(pattern: &[u8]) -> bool {
    is_among(first_word(pattern), &ONLY_IN_IR)
}

/// As in `mul.f32`, `v_div` and `OpFDiv`. A plain word such as `call` may be the IR's own.
pub fn may_be_of_machine(pattern: &[u8]) -> bool {
    match first_word(pattern) {
        [b'O', b'p', b'A'..=b'Z', ..] => true,
        word @ [b'a'..=b'z', ..] => word.find_byteset(b"._").is_some(),
        _ => false,
    }
}

/// Narrower than the others, as a function's name may have an underscore, and an intrinsic is also declared.
pub fn is_surely_an_instruction(pattern: &[u8]) -> bool {
    let word = first_word(pattern);
    let is_of_ptx = [".f32", ".f64", ".global", ".local", ".shared"]
        .iter()
        .any(|part| word.contains_str(part));
    let is_of_amdgpu = word.starts_with(b"v_") || word.starts_with(b"ds_");
    let is_of_machine = (is_of_ptx || is_of_amdgpu) && may_be_of_machine(word) && !word.starts_with(b"llvm.");
    is_of_machine || is_among(word, &ONLY_IN_IR) || is_among(word, &ALSO_IN_IR)
}
