//! A CHECK pattern that must match nowhere in a module's text.

use std::time::Instant;

use super::{Finding, NEVER};
use crate::engines::inspect::module::{Format, Module};
use crate::engines::inspect::names::lossy;
use crate::engines::matcher::{CheckFailure, CheckFailureKind, Checks, Options};
use crate::ground::diagnostic::{Span, Text};

/// The most that is quoted of a line of disassembly, in bytes.
const QUOTED_BYTES: usize = 200;

#[derive(Clone, Debug)]
pub struct Ban {
    pattern: String,
}

impl Ban {
    pub fn parse(pattern: &str) -> Result<Self, String> {
        if pattern.contains(['\n', '\r']) {
            return Err("a pattern is one line".to_owned());
        }
        let ban = Self {
            pattern: pattern.to_owned(),
        };
        // An undefined variable shows only in a run.
        let Some(failure) = ban.search(b"", None)? else {
            return Ok(ban);
        };
        if failure.kind == CheckFailureKind::Forbidden {
            return Err("the pattern matches any text".to_owned());
        }
        Err(format!("the pattern {}", failure.kind.summary()))
    }

    fn search(&self, text: &[u8], deadline: Option<Instant>) -> Result<Option<CheckFailure>, String> {
        let check = format!("CHECK-NOT: {}", self.pattern);
        let options = Options {
            deadline,
            ..Options::default()
        };
        let checks = Checks::parse(check.as_bytes(), &options).map_err(|error| error.to_string())?;
        let verdict = checks.run(text);
        Ok(verdict.failures.into_iter().next())
    }

    /// A search that cannot be made is a finding too.
    pub(super) fn find(&self, module: &Module, deadline: Option<Instant>) -> Option<Finding> {
        let Some(bytes) = module.text.as_deref() else {
            return Some(self.finding(&format!("cannot be looked for in {}", module.format)));
        };
        let is_the_file = module.format.is_text() || module.format == Format::HostElf;
        let in_text = self.find_in(bytes, deadline, |span| {
            if is_the_file {
                self.finding("occurs").at(Some(span))
            } else {
                self.in_disassembly(bytes, span.start)
            }
        });
        if in_text.is_some() {
            return in_text;
        }
        let expansion = module.expansion.as_ref()?;
        self.find_in(&expansion.text, deadline, |span| {
            let finding = self.in_disassembly(&expansion.text, span.start);
            finding.at(expansion.origin_at(span.start))
        })
    }

    /// `report` makes the finding for a match.
    fn find_in(
        &self,
        bytes: &[u8],
        deadline: Option<Instant>,
        report: impl FnOnce(Span) -> Finding,
    ) -> Option<Finding> {
        match self.search(bytes, deadline) {
            Ok(None) => None,
            Ok(Some(failure)) if failure.kind == CheckFailureKind::Forbidden => Some(report(failure.input)),
            Ok(Some(failure)) => Some(self.finding(&failure.kind.summary())),
            Err(error) => Some(self.finding("is malformed").note(error)),
        }
    }

    fn in_disassembly(&self, bytes: &[u8], offset: usize) -> Finding {
        let line = &bytes[Text { name: "", bytes }.line_at(offset)];
        let quoted = lossy(&line[..line.len().min(QUOTED_BYTES)]);
        self.finding("occurs")
            .note(format!("in the disassembly: {}", quoted.trim()))
    }

    fn finding(&self, what: &str) -> Finding {
        let title = format!("the banned pattern `{}` {what}", self.pattern);
        Finding::new(NEVER, &self.pattern, title)
    }
}
