//! The code before and after one pass, from LLVM's own dumps.

use bstr::ByteSlice;

use super::limiter::CompilerCall;
use super::passes::{PassLine, PassRun, PassUnit};

pub struct PassChange {
    pub before: String,
    pub after: String,
    /// What the two texts are, and the suffix of a file that holds one.
    pub language: (&'static str, &'static str),
}

const IR: (&str, &str) = ("IR", "ll");
const MACHINE_IR: (&str, &str) = ("machine IR", "mir");
const OUTPUT: (&str, &str) = ("compiler's output", "txt");

/// The dumps that follow LLVM's line on one pass.
#[derive(Default)]
struct Dumps {
    before: Option<String>,
    after: Option<String>,
}

/// LLVM's options for dumps that cover all that `pass` may change, and as little else as can be.
pub fn dump_options(pass: &PassRun) -> Vec<String> {
    let mut options = vec!["-print-before-all".to_owned(), "-print-after-all".to_owned()];
    // The filter is a list, split at commas.
    if let PassUnit::Function(name) | PassUnit::PartOf(name) = &pass.unit
        && !name.contains(',')
    {
        options.push(format!("-filter-print-funcs={name}"));
    }
    // A loop pass changes code around its loop, and may delete the loop.
    if let PassUnit::PartOf(_) = pass.unit {
        options.push("-print-module-scope".to_owned());
    }
    options
}

impl PassChange {
    /// From two calls with [`dump_options`], of which one stopped before `pass` and one after it.
    pub fn of_dumps(without: &CompilerCall, with: &CompilerCall, pass: &PassRun) -> Option<Self> {
        let dumps = Dumps::of(&with.messages, pass.number);
        // The legacy manager dumps its "before" ahead of the line, and dumps after a pass that it skipped too.
        let before = dumps
            .before
            .or_else(|| Dumps::of(&without.messages, pass.number).after)?;
        let after = dumps.after?;
        let is_machine_code = after.contains("# Machine code for function");
        let language = if is_machine_code { MACHINE_IR } else { IR };
        Self::new(before, after, language)
    }

    /// From two calls with no options for dumps, which would also filter the output.
    pub fn of_outputs(without: &CompilerCall, with: &CompilerCall) -> Option<Self> {
        let before = without.stdout.to_str().ok()?;
        let after = with.stdout.to_str().ok()?;
        Self::new(before.to_owned(), after.to_owned(), OUTPUT)
    }

    fn new(before: String, after: String, language: (&'static str, &'static str)) -> Option<Self> {
        if before == after || after.trim().is_empty() {
            return None;
        }
        Some(Self {
            before,
            after,
            language,
        })
    }
}

impl Dumps {
    fn of(messages: &[u8], number: usize) -> Self {
        let is_own_line = |line: &[u8]| PassLine::parse(line).is_some_and(|line| line.number == number);
        let from_own_line = messages.lines_with_terminator().skip_while(|line| !is_own_line(line));
        let until_next_pass = from_own_line.skip(1).take_while(|line| PassLine::parse(line).is_none());

        let mut dumps = Self::default();
        for line in until_next_pass {
            let heading = heading_of(line);
            if heading.is_some() && dumps.after.is_some() {
                break;
            }
            match heading {
                Some(heading) if heading.starts_with(b"Before") => dumps.before = Some(String::new()),
                Some(_) => dumps.after = Some(String::new()),
                None => {
                    if let Some(dump) = dumps.after.as_mut().or(dumps.before.as_mut()) {
                        dump.push_str(&line.to_str_lossy());
                    }
                }
            }
        }
        dumps
    }
}

fn heading_of(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_start_with(|c| "#; ".contains(c));
    line.strip_prefix(b"*** IR Dump ")
}
