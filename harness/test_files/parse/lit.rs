//! Reads the text of lit's keywords: `RUN`, `DEFINE`, `REQUIRES` and their kin.

use std::sync::LazyLock;

use super::keywords::Keyword;
use super::limits;
use super::matrix::KeywordLine;
use super::table::DirectiveTable;
use super::trimmed;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Diagnostic, Span, Text};

pub use crate::ground::llvm_names::LIT_KEYWORDS as KEYWORDS;

#[derive(Clone, Debug, Default)]
pub struct LitDirectives {
    pub script: Vec<ScriptLine>,
    pub requires: Vec<Clause>,
    pub unsupported: Vec<Clause>,
    pub xfail: Vec<Clause>,
    pub retries: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Run,
    Define,
    Redefine,
}

/// A directive with its continuation lines joined.
#[derive(Clone, Debug)]
pub struct ScriptLine {
    pub kind: LineKind,
    pub text: String,
    /// The text on its first line.
    pub span: Span,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub text: String,
    pub condition: Condition,
    /// It covers several lines if the clause is continued.
    pub span: Span,
}

impl LitDirectives {
    pub(super) fn parse(file: Text, table: &DirectiveTable) -> Result<Self, Diagnostic> {
        let mut found = Self::default();
        let mut requires = Vec::new();
        let mut unsupported = Vec::new();
        let mut xfail = Vec::new();
        let (mut counted, mut line) = (0, 1);
        for (keyword, entry) in table.keywords() {
            if keyword.is_ours() || entry.has_limits() {
                continue;
            }
            line += memchr::memchr_iter(b'\n', &file.bytes[counted..entry.name.start]).count();
            counted = entry.name.start;
            let span = &entry.text;
            let error = |title: &str| Diagnostic::new(title).at(file, span.clone(), "");
            // The blanks after the colon separate a RUN line from the one that it continues.
            let Ok(text) = str::from_utf8(&file.bytes[entry.name.end + 1..span.end]) else {
                return Err(error("this directive is not UTF-8"));
            };
            let mut add = |kind| found.add_line(kind, &with_line_numbers(text.trim_end(), line), span.clone(), line);
            match keyword {
                Keyword::Define | Keyword::Redefine if text.trim().is_empty() => {
                    return Err(error("this line is empty"));
                }
                Keyword::Run => add(LineKind::Run),
                Keyword::Define => add(LineKind::Define),
                Keyword::Redefine => add(LineKind::Redefine),
                Keyword::Requires => add_conditions(&mut requires, file, span),
                Keyword::Unsupported => add_conditions(&mut unsupported, file, span),
                Keyword::Xfail => add_conditions(&mut xfail, file, span),
                Keyword::AllowRetries if found.retries.is_some() => return Err(error("a second ALLOW_RETRIES line")),
                Keyword::AllowRetries => match text.trim().parse() {
                    Ok(retries) => found.retries = Some(retries),
                    Err(_) => return Err(error("ALLOW_RETRIES takes a whole number")),
                },
                _ => {}
            }
        }
        if let Some(open) = found.script.iter().find(|line| line.text.ends_with('\\')) {
            let title = "this directive ends in `\\`, and no line continues it";
            return Err(Diagnostic::new(title).at(file, open.span.clone(), ""));
        }
        found.requires = clauses(file, requires, false)?;
        found.unsupported = clauses(file, unsupported, false)?;
        found.xfail = clauses(file, xfail, true)?;
        Ok(found)
    }

    /// Adds a line such as `XFAIL-NVCC: sm_80`, which says nothing of the cells outside its limits.
    pub(super) fn add_limited(&mut self, file: Text, line: &KeywordLine) -> Result<(), Diagnostic> {
        let list = match line.keyword {
            Keyword::Requires => &mut self.requires,
            Keyword::Unsupported => &mut self.unsupported,
            Keyword::Xfail => &mut self.xfail,
            _ => return Ok(()),
        };
        let mut conditions = Vec::new();
        add_conditions(&mut conditions, file, &line.text);
        if conditions.is_empty() {
            let error = Diagnostic::new("this line has no condition").at(file, line.name.clone(), "");
            return Err(error.help("write `true` for every cell within the limits"));
        }
        for mut clause in clauses(file, conditions, line.keyword == Keyword::Xfail)? {
            let within = limits::as_condition(&line.limits);
            clause.condition = match line.keyword {
                Keyword::Requires => Condition::Any(vec![Condition::Not(Box::new(within)), clause.condition]),
                _ => Condition::All(vec![within, clause.condition]),
            };
            list.push(clause);
        }
        Ok(())
    }

    /// Commands that a lit config puts before the script. They point at the start of the file.
    pub(super) fn add_preamble(&mut self, commands: &[String]) {
        let lines = commands.iter().map(|command| ScriptLine {
            kind: LineKind::Run,
            text: command.clone(),
            span: 0..0,
            line: 1,
        });
        self.script.splice(..0, lines);
    }

    pub fn first_run_line(&self) -> Option<&ScriptLine> {
        self.script.iter().find(|line| line.kind == LineKind::Run)
    }

    /// The conditions of the script's `%if`s.
    pub fn branch_conditions(&self) -> impl Iterator<Item = Condition> {
        let branches = self.script.iter().flat_map(|line| line.text.split("%if ").skip(1));
        branches.filter_map(|branch| Condition::parse(branch.split_once("%{")?.0).ok())
    }

    /// Every word of the script that could be a check prefix.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.script.iter().flat_map(|line| possible_prefixes(&line.text))
    }

    fn add_line(&mut self, kind: LineKind, text: &str, span: Span, line: usize) {
        match self.script.last_mut() {
            Some(open) if open.kind == kind && open.text.ends_with('\\') => {
                open.text.pop();
                if kind == LineKind::Run {
                    open.text += text;
                } else {
                    open.text.truncate(open.text.trim_end().len());
                    open.text.extend([" ", text.trim_start()]);
                }
            }
            _ => self.script.push(ScriptLine {
                kind,
                text: text.to_owned(),
                span,
                line,
            }),
        }
    }
}

/// Every word of `command` that could be a check prefix.
pub fn possible_prefixes(command: &str) -> impl Iterator<Item = &str> {
    command.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')
}

/// Adds the comma-separated conditions in `list`. The first may continue the last of the line before.
fn add_conditions(conditions: &mut Vec<(String, Span)>, file: Text, list: &Span) {
    let mut start = list.start;
    let mut is_first = true;
    for part in file.bytes[list.clone()].split(|&byte| byte == b',') {
        let span = trimmed(file.bytes, start..start + part.len());
        start += part.len() + 1;
        let text = String::from_utf8_lossy(part);
        let text = text.trim();
        if text.is_empty() {
            continue;
        }
        match conditions.last_mut() {
            Some((open, open_span)) if is_first && open.ends_with('\\') => {
                open.pop();
                *open += text;
                open_span.end = span.end;
            }
            _ => conditions.push((text.to_owned(), span)),
        }
        is_first = false;
    }
}

fn clauses(file: Text, conditions: Vec<(String, Span)>, star_allowed: bool) -> Result<Vec<Clause>, Diagnostic> {
    let parse = |(text, span): (String, Span)| {
        let condition = if star_allowed && text == "*" {
            Ok(Condition::Always)
        } else {
            Condition::parse(&text)
        };
        match condition {
            Ok(condition) => Ok(Clause { text, condition, span }),
            Err(error) => Err(Diagnostic::new("malformed condition").at(file, span, error.to_string())),
        }
    };
    conditions.into_iter().map(parse).collect()
}

/// Replaces `%(line)`, `%(line+2)` and `%(line-1)`.
fn with_line_numbers(text: &str, line: usize) -> String {
    static REFERENCE: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r"%\(line(?: *([-+]) *([0-9]{1,9}))?\)").expect("a valid pattern"));
    if !text.contains("%(line") {
        return text.to_owned();
    }
    let number = |found: &regex::Captures| {
        let offset = found
            .get(1)
            .and_then(|sign| format!("{}{}", sign.as_str(), &found[2]).parse().ok());
        (line.cast_signed() + offset.unwrap_or(0)).to_string()
    };
    REFERENCE.replace_all(text, number).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<LitDirectives, Diagnostic> {
        let file = Text {
            name: "t.ll",
            bytes: text.as_bytes(),
        };
        LitDirectives::parse(file, &DirectiveTable::scan(file))
    }

    #[test]
    fn joins_continuations_and_stops_at_end() {
        let text = "; RUN: a \\\r\n; RUN: b %(line+1)\n; DEFINE: %{x} = \\\n; DEFINE:   y\n; END.\n; RUN: c";
        let texts: Vec<_> = parse(text).unwrap().script.into_iter().map(|line| line.text).collect();
        assert_eq!(texts, [" a  b 3", " %{x} = y"]);
    }

    #[test]
    fn reads_lists_of_conditions() {
        let found = parse("; REQUIRES: a, b && \\\n; REQUIRES: c\n; XFAIL: *\n; ALLOW_RETRIES: 2").unwrap();
        assert_eq!(
            found.requires.iter().map(|clause| &clause.text).collect::<Vec<_>>(),
            ["a", "b && c"]
        );
        assert_eq!((found.xfail.len(), found.retries), (1, Some(2)));
    }

    #[test]
    fn names_the_line_of_a_malformed_directive() {
        for text in [
            "\n; RUN: a \\",
            "\n; REQUIRES: a b",
            "\n; UNSUPPORTED: *",
            "\n; ALLOW_RETRIES: x",
            "\n; XFAIL: a \\",
        ] {
            assert_eq!(parse(text).unwrap_err().excerpts[0].line, 2, "{text}");
        }
    }
}
