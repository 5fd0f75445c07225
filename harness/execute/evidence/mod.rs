//! Finds the checks that passed and proved nothing. Each rule needs the output, so none is known to `lint`.

mod input;
pub mod no_code;
mod opcodes;
mod own_name;
mod rereading;
mod spellings;
pub mod wrong_output;

use super::Matched;
use crate::engines::matcher::{self, Checks, Directive, Options};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::Subject;

/// A call of the matcher that passed, with the directives that it evaluated.
struct PassedCall<'a> {
    call: &'a Matched,
    input: &'a [u8],
    checks: Text<'a>,
    directives: Vec<Directive>,
}

/// `checks` is the check file of `call`, which passed on `input`.
pub fn flaws_of(call: &Matched, input: &[u8], checks: Text, subject: &Subject) -> Vec<Diagnostic> {
    let directives = matcher::scan(checks.bytes, &call.options).flatten().collect();
    let passed = PassedCall {
        call,
        input,
        checks,
        directives,
    };
    if let Some(error) = input::is_the_check_file(&passed).or_else(|| input::is_binary(&passed)) {
        return vec![error];
    }
    let mut errors = rereading::find(&passed);
    // A cell has other outputs with checks of their own, so its step judges them together.
    if subject.test.matrix.is_none() {
        errors.extend(no_code::in_input(&passed));
    }
    errors.extend(own_name::find(&passed, &subject.file.path));
    errors
}

impl PassedCall<'_> {
    fn input(&self) -> Text<'_> {
        Text {
            name: "<input>",
            bytes: self.input,
        }
    }

    /// The call's checks, for a run that tells where each one matched.
    fn recording_checks(&self) -> Option<Checks> {
        let options = Options {
            record_matches: true,
            ..self.call.options.clone()
        };
        Checks::parse(self.checks.bytes, &options).ok()
    }

    fn pattern_of(&self, directive: &Directive) -> &[u8] {
        &self.checks.bytes[directive.pattern.clone()]
    }
}
