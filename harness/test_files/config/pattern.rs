//! A regular expression from a config file, in the dialect of lit's configs, which look behind and ahead.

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
        // As in Python, a brace that opens no count is text: lit's names look like `%{name}`.
        let is_count = |(at, _)| text[at + 1..].starts_with(|c: char| c.is_ascii_digit() || c == ',');
        if !text.contains(['\\', '.', '+', '*', '?', '(', '|', '[', '^', '$']) && !text.match_indices('{').any(is_count)
        {
            return Ok(Self::literal(text));
        }
        // Python reads `\<` as the character, and this engine as the start of a word.
        match Regex::new(
            &text
                .replace(r"\\", r"\x5c")
                .replace(r"\<", "<")
                .replace(r"\>", ">")
                .replace("%{", r"%\{"),
        ) {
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
        let (mut replaced, mut copied) = (String::new(), 0);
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
            None => haystack
                .match_indices(&self.text)
                .try_for_each(|(at, text)| put(at..at + text.len(), replacement))?,
            Some(regex) => {
                for found in regex.captures_iter(haystack) {
                    let found = found.map_err(|error| error.to_string())?;
                    let text = with_groups(replacement, &found);
                    found.get(0).map_or(Ok(()), |whole| put(whole.range(), &text))?;
                }
            }
        }
        Ok(replaced + &haystack[copied..])
    }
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
