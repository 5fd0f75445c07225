//! The calls of FileCheck that a script can make, on any machine, read off its text.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;

use crate::engines::filecheck::Invocation;
use crate::engines::matcher;
use crate::engines::shell::Call as Command;
use crate::engines::shell::syntax::{self, Connector, Simple};
use crate::ground::condition::Features;
use crate::ground::diagnostic::Text;
use crate::ground::llvm_names;
use crate::ground::memo::Memo;
use crate::ground::process::Environment;
use crate::ground::streams::Streams;
use crate::test_files::Subject;
use crate::test_files::discover::TestFile;
use crate::test_files::parse::{self, Test};

/// Every combination of this many `%if` features is tried. With more, any prefix may be on.
const COMBINED_FEATURES: usize = 8;

/// Programs that run a script, which may call FileCheck out of sight.
const INTERPRETERS: [&str; 9] = [
    "python", "sh", "bash", "perl", "ruby", "lit", "llvm-lit", "make", "cmake",
];

#[derive(Clone)]
pub struct MatcherCall {
    pub check_file: PathBuf,
    pub options: matcher::Options,
    /// The script expects the call to fail, or goes on if it does.
    pub may_fail: bool,
    /// The script reads FileCheck's messages, so the file may hold malformed directives on purpose.
    pub is_under_test: bool,
}

#[derive(Default)]
pub struct ScriptCalls {
    pub calls: Vec<MatcherCall>,
    /// There may be more calls than these.
    pub is_open: bool,
}

/// Gives the n-th feature that is asked about the n-th bit of `answers`.
struct Assumed<'a> {
    asked: &'a RefCell<Vec<String>>,
    answers: u64,
}

impl Features for Assumed<'_> {
    fn has(&self, name: &str) -> bool {
        let mut asked = self.asked.borrow_mut();
        let index = asked.iter().position(|known| known == name).unwrap_or(asked.len());
        if index == asked.len() && index <= COMBINED_FEATURES {
            asked.push(name.to_owned());
        }
        self.answers >> index & 1 == 1
    }

    fn has_match(&self, pattern: &regex::Regex) -> bool {
        self.has(pattern.as_str())
    }
}

impl ScriptCalls {
    /// Those made with no feature and with every feature.
    pub fn likely(subject: &Subject) -> Self {
        let mut calls = Self::default();
        let asked = RefCell::default();
        let assumed = |answers| Assumed { asked: &asked, answers };
        calls.add_script(subject, &assumed(0));
        if !asked.borrow().is_empty() {
            calls.add_script(subject, &assumed(u64::MAX));
        }
        calls
    }

    /// Also those of other features, and those by which a test in the same folder reads this file.
    pub fn all(subject: &Subject) -> Self {
        let mut calls = Self::default();
        let asked = RefCell::<Vec<_>>::default();
        let mut answers = 0;
        while answers < 1 << asked.borrow().len().min(COMBINED_FEATURES) {
            calls.add_script(subject, &Assumed { asked: &asked, answers });
            answers += 1;
        }
        calls.is_open |= asked.borrow().len() > COMBINED_FEATURES;
        calls.calls.extend(from_neighbours(subject));
        let mut seen = HashSet::new();
        calls
            .calls
            .retain(|call| seen.insert((call.check_file.clone(), call.options.clone(), call.is_under_test)));
        calls
    }

    fn add_script(&mut self, subject: &Subject, features: &dyn Features) {
        let Ok(commands) = subject.expand_without_probing(features) else {
            self.is_open = true;
            return;
        };
        let first_new = self.calls.len();
        for (_, command) in commands {
            let Ok(line) = syntax::parse(&command) else {
                self.is_open |= command.contains("FileCheck");
                continue;
            };
            for (index, (_, pipeline)) in line.iter().enumerate() {
                let has_fallback = line
                    .get(index + 1)
                    .is_some_and(|(connector, _)| *connector == Connector::Or);
                for (index, command) in pipeline.iter().enumerate() {
                    self.add_command(subject, command, index + 1 < pipeline.len(), has_fallback);
                }
            }
        }
        // Asked once, as it reads the whole script.
        let has_never_suffix = subject.has_never_suffix();
        for call in &mut self.calls[first_new..] {
            call.options.never &= has_never_suffix;
        }
    }

    fn add_command(&mut self, subject: &Subject, simple: &Simple, is_piped_on: bool, has_fallback: bool) {
        let command = Command::new(&simple.words);
        let program = command.program().trim_start_matches('$');
        if llvm_names::is_llvm_tool(program) && !program.starts_with("FileCheck") {
            return;
        }
        let Some(at) = matcher_position(&command) else {
            self.is_open |= may_hide_a_call(subject, &command, is_piped_on);
            return;
        };
        let args: Vec<OsString> = command.words[at + 1..].iter().map(|word| word.text.clone()).collect();
        let configured = subject
            .settings()
            .environment
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        let env = command.environment(&Arc::new(configured.collect::<Environment>()));
        let streams = Streams {
            folder: Path::new("/scratch"),
            env: Some(&env),
            stdin: &mut std::io::empty(),
            stdout: &mut std::io::sink(),
            stderr: &mut std::io::sink(),
            deadline: None,
        };
        let Ok(Invocation {
            mut options,
            check_file,
            input_file,
            ..
        }) = Invocation::parse(&args, &streams)
        else {
            self.is_open = true;
            return;
        };
        let is_computed = options.prefixes.iter().any(|prefix| prefix.contains(['$', '%', '`']));
        // In a file that is its own input, a line with another prefix may be there to be passed over.
        self.is_open |= is_computed || input_file.as_ref() == Some(&subject.file.path);
        // A path, a version, a wrapper or a replaced tool leads to a program that knows no -NEVER.
        let is_replaced = subject.tool("FileCheck").is_some();
        let is_built_in = command.word(0) == "FileCheck" && !is_replaced || command.word(0) == "warpcheck";
        options.never = is_built_in;
        let is_under_test = is_piped_on || command.is_negated() && check_file != subject.file.path;
        let is_wrapped = at > 0 && file_name_at(&command, 0) != "warpcheck";
        let may_fail = command.is_negated() || is_piped_on || has_fallback || is_computed || is_wrapped;
        self.calls.push(MatcherCall {
            check_file,
            options,
            may_fail,
            is_under_test,
        });
    }
}

/// The word that names FileCheck, or the `check` of `warpcheck check`. A wrapper such as `timeout 5`, or bash's `do`,
/// may come first.
fn matcher_position(command: &Command) -> Option<usize> {
    (0..command.words.len()).find(|&index| {
        let name = file_name_at(command, index);
        let is_filecheck = name.starts_with("FileCheck") && !name.contains(' ');
        let follows_warpcheck = index > 0 && file_name_at(command, index - 1) == "warpcheck";
        is_filecheck || follows_warpcheck && name == "check"
    })
}

fn file_name_at<'a>(command: &'a Command, index: usize) -> &'a str {
    command.word(index).rsplit('/').next().unwrap_or_default()
}

/// Whether a command that is not FileCheck may call it.
fn may_hide_a_call(subject: &Subject, command: &Command, is_piped_on: bool) -> bool {
    let program = command.program().trim_start_matches('$');
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_script = INTERPRETERS.contains(&unversioned)
        || program.ends_with(".py")
        || program.ends_with(".sh")
        || program.starts_with('%');
    let has = |text: &[u8]| {
        command
            .words
            .iter()
            .any(|word| word.text.as_encoded_bytes().contains_str(text))
    };
    let reads_test = has(subject.file.path.as_os_str().as_encoded_bytes());
    has(b"FileCheck ") || has(b"check-prefix") || is_script && reads_test && !is_piped_on
}

type ByCheckFile = HashMap<PathBuf, Vec<MatcherCall>>;

/// The calls in the other tests of the folder that take their checks from this file.
fn from_neighbours(subject: &Subject) -> Vec<MatcherCall> {
    static BY_FOLDER: LazyLock<Memo<PathBuf, Arc<ByCheckFile>>> = LazyLock::new(Memo::default);
    let folder = subject.file.path.parent().unwrap_or(Path::new("/"));
    let index = BY_FOLDER.get(folder.to_owned(), || Arc::new(index_folder(subject, folder)));
    index.get(&subject.file.path).cloned().unwrap_or_default()
}

fn index_folder(subject: &Subject, folder: &Path) -> ByCheckFile {
    let mut index = ByCheckFile::new();
    let Ok(entries) = std::fs::read_dir(folder) else {
        return index;
    };
    for path in entries.flatten().map(|entry| entry.path()) {
        let name = path.to_string_lossy();
        let has_suffix = subject.settings().suffixes.iter().any(|suffix| name.ends_with(suffix));
        if !has_suffix || !path.is_file() {
            continue;
        }
        for call in calls_on_other_files(subject, path).unwrap_or_default() {
            let calls = index.entry(call.check_file.clone()).or_default();
            calls.push(MatcherCall { may_fail: true, ..call });
        }
    }
    index
}

fn calls_on_other_files(subject: &Subject, path: PathBuf) -> Option<Vec<MatcherCall>> {
    let file = TestFile::new(String::new(), path, Arc::clone(&subject.file.settings));
    let bytes = parse::read(&file).ok()?;
    if !bytes.contains_str("%S/") && !bytes.contains_str("%p/") {
        return None;
    }
    let text = Text {
        name: "",
        bytes: &bytes,
    };
    let test = Test::parse(text, &file).ok()?;
    let mut calls = ScriptCalls::likely(&Subject::new(&file, &test, subject.overrides)).calls;
    calls.retain(|call| call.check_file != file.path);
    Some(calls)
}
