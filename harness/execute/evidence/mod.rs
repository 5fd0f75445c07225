//! Finds the checks that passed and proved nothing. Each rule needs the output, so none is known to `lint`.

mod input;
pub mod no_code;
mod opcodes;
mod own_name;
mod rereading;
mod spellings;
pub mod wrong_output;

use std::path::Path;

use super::Matched;
use crate::engines::matcher::{self, Directive};
use crate::ground::diagnostic::{Diagnostic, Text};

/// A call of the matcher that passed, with the directives that it evaluated.
struct PassedCall<'a> {
    call: &'a Matched,
    checks: Text<'a>,
    directives: Vec<Directive>,
}

/// `checks` is the check file of `call`, which passed. `test` is the path of the test.
pub fn flaws_of(call: &Matched, checks: Text, test: &Path) -> Vec<Diagnostic> {
    let directives = matcher::scan(checks.bytes, &call.options).flatten().collect();
    let passed = PassedCall {
        call,
        checks,
        directives,
    };
    if let Some(error) = input::is_the_check_file(&passed).or_else(|| input::is_binary(&passed)) {
        return vec![error];
    }
    let mut errors = rereading::find(&passed);
    errors.extend(no_code::in_input(&passed));
    errors.extend(own_name::find(&passed, test));
    errors
}

impl PassedCall<'_> {
    fn input(&self) -> Text<'_> {
        Text {
            name: "<input>",
            bytes: &self.call.input,
        }
    }

    fn pattern_of(&self, directive: &Directive) -> &[u8] {
        &self.checks.bytes[directive.pattern.clone()]
    }
}
