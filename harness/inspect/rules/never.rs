//! A pattern that must match nowhere in a module's text.

use super::{Finding, NEVER};
use crate::diagnostic::Text;
use crate::inspect::module::{Format, Module};
use crate::inspect::names::lossy;

#[derive(Clone, Debug)]
pub struct Ban {
    pattern: String,
    regex: regex::bytes::Regex,
}

impl Ban {
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let regex = regex::bytes::Regex::new(&regex::escape(pattern)).map_err(|error| error.to_string())?;
        Ok(Self { pattern: pattern.to_owned(), regex })
    }

    pub(super) fn find(&self, module: &Module) -> Option<Finding> {
        let Some(bytes) = module.text.as_deref() else {
            return Some(Finding::new(NEVER, &self.pattern, format!("{} has no text to search", module.format)));
        };
        let span = self.regex.find(bytes)?.range();
        let mut finding = Finding::new(NEVER, &self.pattern, format!("the banned pattern `{}` occurs", self.pattern));
        if !module.format.is_text() && module.format != Format::HostElf {
            let line = &bytes[Text { name: "", bytes }.line_at(span.start)];
            finding = finding.note(format!("in the disassembly: {}", lossy(&line[..line.len().min(200)]).trim()));
        }
        Some(finding.at(Some(span)))
    }
}
