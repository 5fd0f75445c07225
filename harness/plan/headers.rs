//! Says which of a vendor's headers a compile may take precompiled.
//!
//! clang does not promise the same result with a precompiled header, so this lists the flags and headers for which the
//! bytes were compared. Any other compile is plain. `execute/precompile` makes the headers and uses them.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::ground::byte_order;
use crate::ground::process::Command;

/// Each has an include guard, so the test's own `#include` does nothing once it is precompiled.
const KNOWN_HEADERS: &str = r"(?x:
    (?:cuda|cuda_runtime|cuda_runtime_api|cuda_fp16|cuda_bf16|cuda_pipeline|mma)\.h
    | hip/(?:hip_runtime|hip_fp16)\.h
    | (?:math|stdint|stdio|stdlib|string)\.h
    | c(?:math|stdint|stdio|stdlib|string)
)";

/// Not among them: debug information, other headers or folders of them, `-Werror`, and flags that write files.
const KNOWN_FLAGS: &str = r"(?x:
    -x | cuda | hip | --cuda-device-only | --(?:cuda|rocm)-path=.* | -idirafter/.* | --(?:cuda-gpu|offload)-arch=\w+
    | -O[0-3] | -[DU]\w.* | -std=(?:c|gnu)\+\+\d\d | -Wno-[\w-]+
    | -f(?:no-)?(?:discard-value-names|legacy-pass-manager|fast-math|unroll-loops|gpu-flush-denormals-to-zero)
    | -ffp-contract=\w+ | -cuid=\w+ | -mcode-object-version=\d | -m(?:no-)?wavefrontsize64
    | -Xclang | -mlink-builtin-bitcode | /.*\.bc
)";

/// The headers that several compiles start with, and all that decides how they are parsed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct HeaderSet {
    /// The compile, without its source and its output.
    pub clang: Command,
    /// What the test includes before anything else. clang's own wrapper of the toolkit comes before these.
    pub includes: Vec<String>,
}

impl HeaderSet {
    /// No bytes were compared for an older one.
    pub(super) const OLDEST_CLANG: u32 = 19;

    /// For a command that compiles `source`, the text of the file `path`.
    pub(super) fn of(command: &Command, path: &Path, source: &[u8]) -> Option<Self> {
        let ending = [path.as_os_str(), "-o".as_ref(), "-".as_ref()].map(OsString::from);
        let mut flags = command.args.strip_suffix(&ending)?.to_vec();
        flags.retain(|flag| flag != "-S" && flag != "-emit-llvm");
        if !flags.iter().all(|flag| is_known_flag(flag.as_bytes())) || is_doubtful(source) {
            return None;
        }
        Some(Self {
            clang: Command {
                args: flags,
                ..command.clone()
            },
            includes: leading_includes(source),
        })
    }

    /// The set that more tests may share.
    pub fn without_last_include(mut self) -> Option<Self> {
        self.includes.pop()?;
        Some(self)
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is fixed")
}

fn is_known_flag(flag: &[u8]) -> bool {
    static KNOWN: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{KNOWN_FLAGS}$")));
    let defines_doubtful_macro = flag.starts_with(b"-D") && is_doubtful(flag);
    KNOWN.is_match(flag) && !defines_doubtful_macro
}

/// clang holds back the errors of a function for both host and device until a kernel uses it, and a precompiled header
/// loses them. The C++ library has such functions: a kernel that calls `std::char_traits<wchar_t>::length` would
/// compile. So a test must not name that library, or include text that is not seen here. Nor is all the state of
/// pragmas kept.
fn is_doubtful(text: &[u8]) -> bool {
    static DOUBTFUL: LazyLock<Regex> =
        LazyLock::new(|| regex(r"#\s*(?:include|import|embed|pragma)|_Pragma|\bstd\b|__gnu_"));
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"\bstd::(?:u?int\d+_t|size_t|printf|puts)\b";
        regex(&format!(r"#\s*include\s*<{KNOWN_HEADERS}>|#\s*pragma\s+unroll|{names}"))
    });
    DOUBTFUL.is_match(&HARMLESS.replace_all(text, b" "))
}

/// The headers before which the source has only comments, so that no macro of its own can change them.
fn leading_includes(source: &[u8]) -> Vec<String> {
    static PIECE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\A(?:\s+|//[^\r\n]*|/\*[^\\]*?\*/|#[ \t]*include[ \t]*<([^>]+)>)"));
    let mut rest = byte_order::without_mark(source);
    let mut includes = Vec::new();
    while let Some(piece) = PIECE.captures(rest) {
        let text = piece[0].trim_ascii_end();
        let takes_next_line = text.ends_with(b"\\") || text.ends_with(b"??/");
        if takes_next_line {
            break;
        }
        if let Some(header) = piece.get(1) {
            includes.push(String::from_utf8_lossy(header.as_bytes()).into_owned());
        }
        rest = &rest[piece[0].len()..];
    }
    includes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn includes(flags: &[&str], source: &str) -> Option<String> {
        let command = Command::new("clang").args(flags).args(["-S", "/t.cu", "-o", "-"]);
        let set = HeaderSet::of(&command, "/t.cu".as_ref(), source.as_bytes())?;
        Some(set.includes.join(" "))
    }

    #[test]
    fn only_includes_that_nothing_precedes_are_precompiled() {
        for (source, expected) in [
            (
                "\u{feff}// a\r\n/* b\n*/ #include <mma.h>\r\n#include <cstdio>",
                "mma.h cstdio",
            ),
            ("#include <cstdio>\n#define N 1\n#include <mma.h>\n", "cstdio"),
            ("// a \\\n#include <mma.h>\n", ""),
            ("/* #include <mma.h> */ std::uint32_t x;", ""),
        ] {
            assert_eq!(includes(&["-O2", "-DN=1"], source).as_deref(), Some(expected));
        }
    }

    #[test]
    fn unknown_flags_and_text_are_compiled_plainly() {
        for flag in [
            "-g",
            "-include",
            "-Ifolder",
            "-Werror",
            "-fgpu-rdc",
            "@file",
            "-DF=std::abs",
        ] {
            assert_eq!(includes(&[flag], ""), None, "{flag}");
        }
        for source in [
            "#include \"mma.h\"",
            "#include <string>",
            "using namespace std;",
            "#pragma pack(1)",
        ] {
            assert_eq!(includes(&[], source), None, "{source}");
        }
    }
}
