//! Spells RUN lines for bash: to run them there, and for a user to paste.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;

use super::expand::replace_readfile;
use super::protect;
use super::syntax::{Connector, Line, Redirect, Simple, Stream, Word};
use crate::ground::process;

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
