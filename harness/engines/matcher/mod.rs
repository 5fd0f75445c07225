//! Matches CHECK patterns against bytes, with FileCheck 22's verdicts. Knows nothing of files, processes or GPUs.
//!
//! `scan` finds the directives, `pattern` parses each one, `run` takes them in order, `search` finds one in the input,
//! and `verdict` holds the outcome. May depend on `functions` and `ground`.

mod checks;
mod clock;
mod cursor;
mod error;
#[cfg(any(fuzzing, test))]
mod fuzzing;
mod listing;
mod names;
mod numeric;
mod pattern;
mod regex;
mod run;
mod scan;
mod search;
mod surroundings;
#[cfg(test)]
mod tests;
mod variables;
mod verdict;
mod whitespace;
mod wildcard;

use std::time::Instant;

pub use checks::{Checks, first_match};
pub use error::ParseErrorKind;
#[cfg(fuzzing)]
pub use fuzzing::fuzz;
pub use listing::{Language, Listing};
pub use numeric::parse_integer;
pub use scan::{Directive, Kind, SUFFIXES, is_word_byte, scan};
pub use verdict::{CheckFailure, CheckFailureKind, Match, NameBinding, Verdict};
pub use whitespace::compact;
pub use wildcard::may_have_wildcard;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `CHECK` when empty.
    pub prefixes: Vec<String>,
    /// `COM` and `RUN` when empty.
    pub comment_prefixes: Vec<String>,
    /// Some prefixes may have no directive. One of them still must.
    pub allow_unused_prefixes: bool,
    /// Reads the value names and registers in patterns as variables.
    pub any_names: bool,
    /// Honours the suffix `-NEVER`, which FileCheck does not have.
    pub never: bool,
    /// As after `-D`: `NAME=text` or `#NAME=expression`.
    pub defines: Vec<Vec<u8>>,
    /// `[[NAME]]` is this text wherever it stands: in a label, a regex or a wildcard too.
    pub constants: Vec<(String, String)>,
    /// SASS may mark a register with `.reuse`, which a wildcard and its variable then pass over.
    pub skips_reuse_flags: bool,
    pub implicit_check_not: Vec<Vec<u8>>,
    pub strict_whitespace: bool,
    pub match_full_lines: bool,
    pub ignore_case: bool,
    pub enable_var_scope: bool,
    pub allow_dag_overlap: bool,
    /// Fills in `matches`, `discarded` and `cleared` of the verdict.
    pub record_matches: bool,
    /// A run that is still going at this time gives up.
    pub deadline: Option<Instant>,
}

impl Options {
    /// The prefixes in force.
    pub fn check_prefixes(&self) -> Vec<&str> {
        or_default(&self.prefixes, &["CHECK"])
    }

    fn comments(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    /// Whether the blanks at the ends of a pattern are part of it.
    fn keeps_margins(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() {
        default.to_vec()
    } else {
        given.iter().map(String::as_str).collect()
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
