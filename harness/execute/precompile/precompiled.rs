//! One precompiled header, and the checks that keep its results equal to those of a plain compile.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use regex::bytes::Regex;
use tempfile::TempDir;

use crate::engines::inspect::{self, Module, Rules, SymbolBinding, SymbolKind, Tools};
use crate::ground::folders;
use crate::ground::process::{Command, Finished};
use crate::plan::HeaderSet;

const TIME_LIMIT: Duration = Duration::from_secs(60);

const HEADER_FILE: &str = "headers";
const PRECOMPILED_FILE: &str = "headers.pch";
const TRIAL_FILE: &str = "trial";

/// Its names are reserved ones, which no macro of a test replaces.
const TRIAL_KERNEL: &str = "
template <int _Count> __attribute__((device)) float __trial_root(float __x) { return sqrtf(__x) + _Count; }
__attribute__((global)) void __trial(float *__x) { *__x = __trial_root<1>(fabsf(*__x)) * fminf(__x[1], 2) + 1; }
";

pub struct Precompiled {
    folder: TempDir,
    /// The functions that the headers emit even if nothing calls them, such as ROCm's `__assert_fail`. Precompiling
    /// changes their order, and in IR also that of the declarations which they use.
    reordered: Vec<String>,
}

impl Precompiled {
    /// The compiler under test may be any clang, so a trial must give the same IR both ways.
    pub fn make(set: &HeaderSet) -> Option<Self> {
        if is_script(&set.clang.program).ok()? {
            return None;
        }
        let deadline = Some(Instant::now() + TIME_LIMIT);
        let folder = folders::scratch().ok()?;
        let includes: String = set.includes.iter().map(|name| format!("#include <{name}>\n")).collect();
        std::fs::write(folder.path().join(HEADER_FILE), &includes).ok()?;
        std::fs::write(folder.path().join(TRIAL_FILE), includes + TRIAL_KERNEL).ok()?;
        let clang = Command {
            folder: Some(folder.path().to_owned()),
            ..set.clang.clone()
        };
        let ir_of = |file| clang.clone().args(["-S", "-emit-llvm", file, "-o", "-"]);

        let precompile = ["-S", "-Xclang", "-emit-pch", HEADER_FILE, "-o", PRECOMPILED_FILE];
        succeed_in_silence(&clang.clone().args(precompile), deadline)?;
        let shortcut = compile_with(&folder, ir_of(TRIAL_FILE), deadline)?;
        let plain = succeed_in_silence(&ir_of(TRIAL_FILE), deadline)?;
        if shortcut.stdout != plain.stdout {
            return None;
        }

        let unoptimised = ir_of("/dev/null").args(["-Xclang", "-disable-llvm-passes"]);
        let reordered = exported_functions(&compile_with(&folder, unoptimised, deadline)?.stdout)?;
        Some(Self { folder, reordered })
    }

    /// What `command` would give, unless something casts doubt on the result.
    pub fn output(&self, command: &Command, deadline: Option<Instant>) -> Option<Finished> {
        let makes_ir = command.args.iter().any(|arg| arg == "-emit-llvm");
        if makes_ir && !self.reordered.is_empty() {
            return None;
        }
        let finished = compile_with(&self.folder, command.clone(), deadline)?;
        let product = &finished.stdout;
        let has_reordered = self.reordered.iter().any(|name| product.contains_str(name));
        if has_reordered || has_running_numbers(product) || may_hide_an_error(product) {
            return None;
        }
        Some(finished)
    }
}

/// A script in clang's place may add flags that the plan never saw.
fn is_script(program: &Path) -> io::Result<bool> {
    let mut start = [0; 2];
    File::open(program)?.read_exact(&mut start)?;
    Ok(&start == b"#!")
}

fn compile_with(folder: &TempDir, command: Command, deadline: Option<Instant>) -> Option<Finished> {
    let command = command.args(["-Xclang", "-include-pch", "-Xclang"]);
    succeed_in_silence(&command.args([folder.path().join(PRECOMPILED_FILE)]), deadline)
}

/// Messages are left to the plain command, whose include stacks are the true ones.
fn succeed_in_silence(command: &Command, deadline: Option<Instant>) -> Option<Finished> {
    let finished = command.output(b"", deadline).ok()?;
    let is_clean = finished.status.success() && finished.stderr.is_empty();
    is_clean.then_some(finished)
}

fn exported_functions(ir: &[u8]) -> Option<Vec<String>> {
    let mut symbols = Module::read(ir, &Tools::default()).ok()?.symbols;
    symbols.retain(|symbol| symbol.kind == SymbolKind::Function && symbol.binding == SymbolBinding::Exported);
    Some(symbols.into_iter().map(|symbol| symbol.name).collect())
}

/// `!srcloc` is an offset into all that was parsed, and a mangled `3$_0` counts the unnamed types so far.
fn has_running_numbers(product: &[u8]) -> bool {
    static NUMBERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"!srcloc|[0-9]\$_[0-9]").expect("the pattern is fixed"));
    NUMBERS.is_match(product)
}

/// A header's call of a host function is an error that precompiling loses. It leaves that function undefined.
fn may_hide_an_error(product: &[u8]) -> bool {
    let Ok(module) = Module::read(product, &Tools::default()) else {
        return true;
    };
    let rules = Rules {
        is_final: true,
        ..Rules::default()
    };
    !inspect::examine(&module, &rules).is_empty()
}
