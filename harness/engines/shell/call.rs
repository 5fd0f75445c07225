//! Peels `env` and `not` off a command, to find the program that it really calls.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::Dialect;
use super::negation::{self, NO_BACKTRACE, Negation};
use super::syntax::Word;
use crate::ground::process::{Environment, Status};

pub struct Call<'a> {
    /// The program and its arguments. Empty for a bare `env`.
    pub words: &'a [Word],
    has_env: bool,
    edits: Vec<Edit>,
    /// Outermost first.
    negations: Vec<Negation>,
}

enum Edit {
    Clear,
    Unset(OsString),
    Set(OsString, OsString),
}

impl<'a> Call<'a> {
    pub fn new(words: &'a [Word]) -> Self {
        let mut call = Self::unpeeled(words);
        loop {
            match call.word(0) {
                "env" => {
                    call.has_env = true;
                    call.words = &call.words[1..];
                    call.take_assignments();
                }
                "not" if call.word(1) == "--crash" => {
                    call.negate(Negation::NotCrash, 2);
                    call.edits.push(Edit::Set(NO_BACKTRACE.into(), "1".into()));
                }
                "not" => call.negate(Negation::Not, 1),
                "!" => call.negate(Negation::Bang, 1),
                _ => return call,
            }
        }
    }

    fn unpeeled(words: &'a [Word]) -> Self {
        Self {
            words,
            has_env: false,
            edits: Vec::new(),
            negations: Vec::new(),
        }
    }

    /// For `export`, whose arguments are those of `env`.
    pub fn assignments(words: &'a [Word]) -> Self {
        let mut call = Self::unpeeled(words);
        call.take_assignments();
        call
    }

    /// The word at `index`, or nothing.
    pub fn word(&self, index: usize) -> &'a str {
        let Some(word) = self.words.get(index) else { return "" };
        word.text.to_str().unwrap_or_default()
    }

    /// The program, without its folder.
    pub fn program(&self) -> &'a str {
        let Some(word) = self.words.first() else { return "" };
        let name = Path::new(&word.text).file_name().unwrap_or_default();
        name.to_str().unwrap_or_default()
    }

    pub fn is_negated(&self) -> bool {
        !self.negations.is_empty()
    }

    pub fn negations(&self) -> usize {
        self.negations.len()
    }

    /// Whether `env` or `not --crash` comes before the program.
    pub fn edits_environment(&self) -> bool {
        self.has_env || !self.edits.is_empty()
    }

    fn negate(&mut self, negation: Negation, words: usize) {
        self.negations.push(negation);
        self.words = &self.words[words..];
    }

    fn take_assignments(&mut self) {
        while let [first, rest @ ..] = self.words {
            let bytes = first.text.as_bytes();
            let text = |bytes| std::ffi::OsStr::from_bytes(bytes).to_owned();
            let (edit, rest) = match (bytes, rest, memchr::memchr(b'=', bytes)) {
                (b"-i", ..) => (Edit::Clear, rest),
                (b"-u", [name, rest @ ..], _) => (Edit::Unset(name.text.clone()), rest),
                (_, _, Some(at)) => (Edit::Set(text(&bytes[..at]), text(&bytes[at + 1..])), rest),
                _ => return,
            };
            self.edits.push(edit);
            self.words = rest;
        }
    }

    pub fn environment(&self, outer: &Arc<Environment>) -> Arc<Environment> {
        let mut env = Arc::clone(outer);
        for edit in &self.edits {
            match edit {
                Edit::Clear => env = Arc::default(),
                Edit::Unset(name) => {
                    if env.contains_key(name) {
                        Arc::make_mut(&mut env).remove(name);
                    }
                }
                Edit::Set(name, value) => {
                    Arc::make_mut(&mut env).insert(name.clone(), value.clone());
                }
            }
        }
        env
    }

    /// Whether the command counts as a success when its program ends with `status`.
    pub fn accepts(&self, status: Status, dialect: Dialect) -> bool {
        negation::accepts(&self.negations, status, dialect)
    }
}
