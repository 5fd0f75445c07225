//! For tests that need a real shell: when to use bash, what to hand it, and the utilities that it must find.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::expand::{READFILE, replace_readfile};
use super::protect;
use super::syntax::{self, Connector, Line, Redirect, Simple, Stream, Word};
use crate::ground::files;
use crate::ground::folders;
use crate::ground::memo::Memo;
use crate::ground::process;

type StandIns = std::collections::BTreeMap<String, Option<PathBuf>>;

/// LLVM's `not` and `count`, for scripts that run where warpcheck is not.
pub const SCRIPTS: [(&str, &str); 2] = [
    ("not", include_str!("../../../config/not.sh")),
    ("count", include_str!("../../../config/count.sh")),
];

/// Names under which this very binary acts as another program.
pub const ALIASES: [&str; 4] = ["FileCheck", "not", "split-file", "warpcheck"];

const BASH_WORDS: [&str; 14] = [
    "if", "for", "while", "until", "case", "{", "[[", "set", "unset", "source", ".", "eval", "exec", "exit",
];

/// Whether `line` has syntax that bash has and lit's shell lacks.
pub fn is_needed_for(line: &str) -> bool {
    if has_bash_characters(line) {
        return true;
    }
    let Ok(parsed) = syntax::parse(line) else { return true };
    let mut commands = parsed.iter().flat_map(|(_, pipeline)| pipeline);
    commands.any(|command| is_keyword_or_assignment(&command.words[0]))
}

/// Whether both shells read `line`, and give it different meanings.
pub fn means_something_else(line: &str) -> bool {
    if line.contains(READFILE) || has_unquoted_bracket(line) {
        return true;
    }
    let parsed = syntax::parse(line).unwrap_or_default();
    parsed.iter().any(|(_, pipeline)| {
        // In bash, `!` negates the whole pipeline.
        let negates_pipeline = pipeline.len() > 1 && pipeline.iter().any(|command| command.words[0].text == "!");
        let changes_a_subshell = pipeline.len() > 1 && pipeline.iter().any(super::changes_state);
        negates_pipeline || changes_a_subshell || pipeline.iter().any(runs_otherwise)
    })
}

/// To bash, `[ab]` is a glob.
fn has_unquoted_bracket(line: &str) -> bool {
    let mut quote = None;
    line.chars().any(|c| {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            _ => {}
        }
        quote.is_none() && c == '['
    })
}

fn runs_otherwise(command: &Simple) -> bool {
    let call = super::Call::new(&command.words);
    // lit's shell makes the matches absolute.
    let has_relative_glob = |word: &Word| word.glob.as_ref().is_some_and(|glob| !glob.starts_with('/'));
    let is_other_builtin = match call.word(0) {
        "ulimit" => true,
        // bash takes `..` back over a link.
        "cd" | "pushd" => call.words.len() != 2 || call.word(1).contains("..") || call.word(1) == "-",
        "rm" => call.words[1..]
            .iter()
            .all(|word| word.text.as_encoded_bytes().starts_with(b"-")),
        "mkdir" => call.word(1) != "-p",
        "echo" => call.word(1).starts_with('-') && (call.word(1) != "-n" || call.word(2).starts_with('-')),
        _ => false,
    };
    is_other_builtin || call.negations() > 1 || command.words.iter().any(has_relative_glob)
}

/// A line of a script, with its paths still protected, as bash is to read it.
pub fn restore(line: &str) -> OsString {
    let mut files = OsString::new();
    let Ok(mut restored) = replace_readfile(&protect::restore_for_bash(line), |name| {
        // A command substitution that fails does not fail its command.
        files.extend([" && test -e ".as_ref(), name]);
        Ok::<_, Infallible>([b"$(cat ", name.as_encoded_bytes(), b")"].concat())
    });
    restored.push(files);
    restored
}

/// Whether `line` has an expansion, a subshell, an escape or a comment.
fn has_bash_characters(line: &str) -> bool {
    let mut quote = None;
    let mut previous = ' ';
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None | Some('"'), '$' | '`') | (None, '(' | ')' | '\\') => return true,
            (None, '#' | '~') if previous.is_whitespace() => return true,
            (None, '{') if starts_brace_expansion(&line[at..]) => return true,
            _ => {}
        }
        previous = c;
    }
    false
}

/// As in `{a,b}`.
fn starts_brace_expansion(text: &str) -> bool {
    let end = text.find(['}', ' ']).unwrap_or(text.len());
    text[..end].contains(',')
}

fn is_keyword_or_assignment(word: &Word) -> bool {
    let Some(text) = word.text.to_str() else { return false };
    BASH_WORDS.contains(&text) || text.contains('=')
}

/// A parsed line as bash source. `program` may give a path to put in the place of the word that a command calls.
pub fn source(line: &Line, program: impl Fn(&Word) -> Option<PathBuf>) -> String {
    let mut parts = Vec::new();
    for (index, (connector, pipeline)) in line.iter().enumerate() {
        for (position, command) in pipeline.iter().enumerate() {
            match connector {
                _ if position > 0 => parts.push("|".into()),
                Connector::And => parts.push("&&".into()),
                Connector::Or => parts.push("||".into()),
                Connector::Always if index > 0 => parts.push(";".into()),
                Connector::Always => {}
            }
            parts.extend(spell_command(command, &program));
        }
    }
    parts.join(" ")
}

fn spell_command(command: &Simple, program: impl Fn(&Word) -> Option<PathBuf>) -> Vec<String> {
    let called = command.words.len() - super::Call::new(&command.words).words.len();
    let mut parts = Vec::new();
    for (index, word) in command.words.iter().enumerate() {
        if index == called
            && let Some(path) = program(word)
        {
            parts.push(process::quote(path));
        } else {
            parts.push(spell_word(word));
        }
    }
    for (redirect, target) in &command.redirects {
        parts.push(spell_redirect(*redirect) + &spell_word(target));
    }
    parts
}

fn spell_word(word: &Word) -> String {
    if word.glob.is_some() {
        // The quotes close around each wildcard, so that bash expands it.
        return process::quote(&word.text).replace('*', "'*'").replace('?', "'?'");
    }
    if word.text == "!" {
        return "not".into();
    }
    process::quote(&word.text)
}

fn spell_redirect(redirect: Redirect) -> String {
    let number = |stream| if stream == Stream::Stderr { "2" } else { "" };
    match redirect {
        Redirect::Read => "< ".into(),
        Redirect::Write { stream, append } => {
            let operator = if append { ">>" } else { ">" };
            format!("{}{operator} ", number(stream))
        }
        Redirect::WriteBoth => "&> ".into(),
        Redirect::Join(stream) => format!("{}>&", number(stream)),
    }
}

fn write_script(path: &Path, text: &str) -> io::Result<()> {
    files::write_own(path, text.as_bytes())?;
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755))
}

/// A folder for `PATH` with every utility that lit's shell has in process, and these programs under these names.
/// A name with no program fails, so that no other program of that name is found further on.
pub fn utility_folder(stand_ins: StandIns) -> Result<PathBuf, String> {
    static FOLDERS: LazyLock<Memo<StandIns, Result<PathBuf, String>>> = LazyLock::new(Memo::default);
    FOLDERS.get(stand_ins.clone(), || {
        create_utility_folder(&stand_ins).map_err(|cause| format!("cannot write the utilities for scripts: {cause}"))
    })
}

fn create_utility_folder(stand_ins: &StandIns) -> io::Result<PathBuf> {
    let binary = std::env::current_exe()?;
    let all = folders::kept("utilities")?;
    let folder = all.join(folders::name_for((&binary, SCRIPTS, ALIASES, stand_ins)));
    if folder.exists() {
        return Ok(folder);
    }
    // Filled elsewhere and then moved, so that another run never sees it half full.
    let new = tempfile::tempdir_in(all)?;
    for (name, text) in SCRIPTS.into_iter().filter(|(name, _)| !ALIASES.contains(name)) {
        write_script(&new.path().join(name), text)?;
    }
    for name in ALIASES {
        std::os::unix::fs::symlink(&binary, new.path().join(name))?;
    }
    for (name, program) in stand_ins.iter().filter(|(name, _)| !name.contains('/')) {
        let line = match program {
            Some(program) => format!("exec {} \"$@\"", process::quote(program)),
            None => "echo \"${0##*/} is not part of the toolchain under test\" >&2; exit 127".to_owned(),
        };
        write_script(&new.path().join(name), &format!("#!/bin/sh\n{line}\n"))?;
    }
    match std::fs::rename(new.path(), &folder) {
        // If the folder is there, another run has just made it.
        Err(cause) if !folder.exists() => Err(cause),
        _ => Ok(folder),
    }
}
