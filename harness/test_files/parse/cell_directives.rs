//! What the keywords of a MATRIX test say in one cell, with their limits applied and the test's own axes filled in.

use std::path::Path;

use super::keywords::Keyword;
use super::matrix::KeywordLine;
use crate::engines::device;
use crate::engines::emulator;
use crate::engines::inspect;
use crate::ground::diagnostic::{Diagnostic, Span, Text};

/// Each span is the text of a directive.
#[derive(Default)]
pub struct CellDirectives {
    pub flags: Vec<(String, Span)>,
    pub any_names: bool,
    pub exports: Vec<String>,
    pub waivers: Vec<(inspect::Waiver, Span)>,
    pub budgets: Vec<(inspect::Budget, Span)>,
    pub script: device::Script,
}

impl CellDirectives {
    /// `fill` puts in the values of the test's own axes.
    pub(super) fn parse(
        file: Text,
        folder: &Path,
        lines: &[&KeywordLine],
        fill: &dyn Fn(&str) -> String,
    ) -> Result<Self, Diagnostic> {
        let mut directives = Self::default();
        let mut script = Vec::new();
        for line in lines {
            let span = &line.text;
            match line.keyword {
                Keyword::Buffer => script.push((device::ScriptKeyword::Buffer, span.clone())),
                Keyword::Launch => script.push((device::ScriptKeyword::Launch, span.clone())),
                Keyword::Expect => script.push((device::ScriptKeyword::Expect, span.clone())),
                Keyword::Agree => script.push((device::ScriptKeyword::Agree, span.clone())),
                keyword => {
                    let text = fill(&String::from_utf8_lossy(&file.bytes[span.clone()]));
                    let added = directives.add(keyword, &text, span);
                    added.map_err(|error| error.at(file, span.clone(), ""))?;
                }
            }
        }
        directives.script = device::Script::parse_filled(file, folder, &script, fill)?;
        Ok(directives)
    }

    fn add(&mut self, keyword: Keyword, text: &str, span: &Span) -> Result<(), Diagnostic> {
        match keyword {
            Keyword::Flags => {
                let words = shlex::split(text).ok_or_else(|| Diagnostic::new("FLAGS has an unclosed quote"))?;
                self.flags.extend(words.into_iter().map(|word| (word, span.clone())));
            }
            Keyword::Names if text != "any" => {
                return Err(Diagnostic::new("NAMES takes only `any`").help("did you mean `NAMES: any`?"));
            }
            Keyword::Names => self.any_names = true,
            Keyword::Exports if text.ends_with(',') => {
                let error = Diagnostic::new("EXPORTS ends in a comma");
                return Err(error.help("start each line of names with `EXPORTS:`"));
            }
            Keyword::Exports => self.exports.extend(exported_names(text)),
            Keyword::Waive => self.waivers.push((waiver(text)?, span.clone())),
            Keyword::Budget => {
                let budget = inspect::Budget::parse(text).map_err(|cause| Diagnostic::new(cause.to_string()))?;
                self.budgets.push((budget, span.clone()));
            }
            _ => {}
        }
        Ok(())
    }
}

fn exported_names(text: &str) -> impl Iterator<Item = String> {
    let names = text.split([',', ' ', '\t']).filter(|name| !name.is_empty());
    names.map(str::to_owned)
}

pub fn waivable_rules() -> impl Iterator<Item = &'static str> {
    inspect::RULE_NAMES.iter().copied().chain(emulator::RULE_NAMES)
}

fn waiver(text: &str) -> Result<inspect::Waiver, Diagnostic> {
    let words: Vec<_> = text.split_ascii_whitespace().collect();
    let rule = words.first().copied().unwrap_or_default();
    if !waivable_rules().any(|known| known == rule) {
        return Err(Diagnostic::new(format!("unknown rule `{rule}`")).suggest(rule, waivable_rules()));
    }
    let subject = match words.iter().position(|word| *word == "because") {
        Some(1) if words.len() > 2 => None,
        Some(2) if words.len() > 3 => Some(words[1].to_owned()),
        _ => {
            let error = Diagnostic::new("a waiver needs a reason");
            return Err(error.help(format!("write `WAIVE: {rule} [NAME] because REASON`")));
        }
    };
    let names_one = subject
        .as_ref()
        .is_some_and(|name| name.contains(|c| c != '*' && c != '?'));
    if rule == "exports" && !names_one {
        let error = Diagnostic::new("this waiver cancels every EXPORTS line");
        return Err(error.help("name the export that may be missing: `WAIVE: exports NAME because REASON`"));
    }
    Ok(inspect::Waiver {
        rule: rule.to_owned(),
        subject,
    })
}
