//! A regular expression from a config file, in the dialect of lit's configs, which look behind and ahead.
//!
//! Depends on nothing of ours.

use std::ops::Range;
use std::sync::Arc;

use fancy_regex::{Captures, Regex};

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub text: String,
    /// `None` for plain text, which most substitutions are.
    regex: Option<Arc<Regex>>,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if is_plain_text(&text) {
            return Ok(Self::literal(text));
        }
        // Python reads `\<` as the character, and this engine as the start of a word.
        let translated = text
            .replace(r"\\", r"\x5c")
            .replace(r"\<", "<")
            .replace(r"\>", ">")
            .replace("%{", r"%\{");
        match Regex::new(&translated) {
            Ok(regex) => Ok(Self {
                text,
                regex: Some(Arc::new(regex)),
            }),
            Err(error) => Err(format!("invalid regular expression: {error}")),
        }
    }
}

impl Pattern {
    pub fn literal(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            regex: None,
        }
    }

    pub fn is_literal(&self) -> bool {
        self.regex.is_none()
    }

    pub fn is_match(&self, haystack: &str) -> bool {
        match &self.regex {
            Some(regex) => regex.is_match(haystack).unwrap_or(false),
            None => haystack.contains(&self.text),
        }
    }

    /// Each match, with `template` filled in from its groups.
    pub fn find_all(&self, haystack: &str, template: &str) -> Vec<(Range<usize>, String)> {
        let Some(regex) = &self.regex else {
            return haystack
                .match_indices(&self.text)
                .map(|(at, it)| (at..at + it.len(), template.into()))
                .collect();
        };
        let matches = regex.captures_iter(haystack).map_while(Result::ok);
        matches
            .filter_map(|found| Some((found.get(0)?.range(), with_groups(template, &found))))
            .collect()
    }

    /// Replaces every match, unless that makes more than `limit` bytes. `${1}` and so on stand for the groups.
    pub fn replace_all(&self, haystack: &str, replacement: &str, limit: usize) -> Result<String, String> {
        let mut replaced = String::new();
        let mut copied = 0;
        let mut put = |found: Range<usize>, text: &str| {
            replaced.extend([&haystack[copied..found.start], text]);
            copied = found.end;
            if replaced.len() > limit {
                Err(format!("the line grows past {} MiB", limit >> 20))
            } else {
                Ok(())
            }
        };
        match &self.regex {
            None => {
                for (at, text) in haystack.match_indices(&self.text) {
                    put(at..at + text.len(), replacement)?;
                }
            }
            Some(regex) => {
                for found in regex.captures_iter(haystack) {
                    let found = found.map_err(|error| error.to_string())?;
                    if let Some(whole) = found.get(0) {
                        put(whole.range(), &with_groups(replacement, &found))?;
                    }
                }
            }
        }
        Ok(replaced + &haystack[copied..])
    }
}

fn is_plain_text(text: &str) -> bool {
    // As in Python, a brace that opens no count is text: lit's names look like `%{name}`.
    let opens_count = |after_brace: &str| after_brace.starts_with(|c: char| c.is_ascii_digit() || c == ',');
    let has_operator = text.contains(['\\', '.', '+', '*', '?', '(', '|', '[', '^', '$']);
    !has_operator && !text.split('{').skip(1).any(opens_count)
}

fn with_groups(template: &str, found: &Captures<str>) -> String {
    let mut text = template.to_owned();
    for group in 1..found.len() {
        text = text.replace(
            &format!("${{{group}}}"),
            found.get(group).map_or("", |part| part.as_str()),
        );
    }
    text
}
