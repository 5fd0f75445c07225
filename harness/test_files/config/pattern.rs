//! A regular expression from a config file, in the dialect of lit's configs, which look behind and ahead.
//!
//! Depends on nothing of ours.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fancy_regex::{Captures, Expr, Regex};

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub text: String,
    /// `None` for plain text, which most substitutions are.
    regex: Option<Arc<LazyRegex>>,
}

/// LLVM's configs have a pattern for each of a hundred tools, of which a run uses a few.
#[derive(Debug)]
struct LazyRegex {
    source: String,
    /// Text that is in every match.
    required: String,
    compiled: OnceLock<Result<Regex, String>>,
}

impl LazyRegex {
    fn compiled(&self) -> Result<&Regex, String> {
        let compile = || Regex::new(&self.source).map_err(|error| invalid(&error));
        self.compiled.get_or_init(compile).as_ref().map_err(String::clone)
    }
}

fn invalid(error: &fancy_regex::Error) -> String {
    format!("invalid regular expression: {error}")
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let pattern = Self::compiled_on_use(text)?;
        if let Some(regex) = &pattern.regex {
            regex.compiled()?;
        }
        Ok(pattern)
    }
}

impl Pattern {
    /// A fault that only compiling finds is then reported by [`Self::replace_all`].
    pub fn compiled_on_use(text: String) -> Result<Self, String> {
        if is_plain_text(&text) {
            return Ok(Self::literal(text));
        }
        // Python reads `\<` as the character, and this engine as the start of a word.
        let source = text
            .replace(r"\\", r"\x5c")
            .replace(r"\<", "<")
            .replace(r"\>", ">")
            .replace("%{", r"%\{");
        let tree = Expr::parse_tree(&source).map_err(|error| invalid(&error))?;
        let regex = LazyRegex {
            required: longest_literal(&tree.expr),
            source,
            compiled: OnceLock::new(),
        };
        Ok(Self {
            text,
            regex: Some(Arc::new(regex)),
        })
    }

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
            Some(regex) if !haystack.contains(&regex.required) => false,
            Some(regex) => match regex.compiled() {
                Ok(regex) => regex.is_match(haystack).unwrap_or(false),
                Err(_) => true,
            },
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
        let Ok(regex) = regex.compiled() else {
            return Vec::new();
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
                for found in regex.compiled()?.captures_iter(haystack) {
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

/// The longest run of plain characters at the top level of a pattern.
fn longest_literal(pattern: &Expr) -> String {
    let Expr::Concat(parts) = pattern else {
        return String::new();
    };
    let mut runs = vec![String::new()];
    for part in parts {
        match (part, runs.last_mut()) {
            (Expr::Literal { val, casei: false }, Some(run)) => run.push_str(val),
            _ => runs.push(String::new()),
        }
    }
    runs.into_iter().max_by_key(String::len).unwrap_or_default()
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
