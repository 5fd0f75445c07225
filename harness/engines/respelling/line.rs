//! A line of code in the form in which it is compared. Depends on nothing else in the harness.

use std::sync::LazyLock;

use regex::Regex;

/// A name that the compiler is free to choose.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum FreeName {
    OfFunction(String),
    OfModule(String),
}

pub struct PlainLine {
    /// Where it starts in the text.
    pub offset: usize,
    /// As the compiler spelt it, without comments.
    pub written: String,
    /// Its words in one spelling, with a hole for each of `names`.
    pub shape: String,
    pub names: Vec<FreeName>,
}

impl PlainLine {
    pub fn new(offset: usize, written: &str) -> Self {
        Self {
            offset,
            written: written.split_whitespace().collect::<Vec<_>>().join(" "),
            shape: String::new(),
            names: Vec::new(),
        }
    }

    pub fn push_word(&mut self, word: &str) {
        self.shape.push_str(word);
        self.shape.push(' ');
    }

    /// Only names of one `class` can stand for each other.
    pub fn push_name(&mut self, class: &str, name: FreeName) {
        self.shape.push('\n');
        self.push_word(class);
        self.names.push(name);
    }
}

/// A line of a language that is laid out in lines.
pub struct SourceLine<'a> {
    pub offset: usize,
    /// Without its comment.
    pub text: &'a str,
    pub words: Vec<&'a str>,
}

/// The lines that have more than a comment. Each of `comment_marks` starts one, and is `;` or `//`.
pub fn source_lines<'a>(text: &'a str, comment_marks: &[&str]) -> Vec<SourceLine<'a>> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"[%@!]?"[^"]*"|[%@!#]?[-A-Za-z0-9_.$]+|//|\S"#).expect("a fixed pattern"));
    let mut lines = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let mut words = Vec::new();
        let mut end = 0;
        for word in WORD.find_iter(line) {
            if comment_marks.contains(&word.as_str()) {
                break;
            }
            words.push(word.as_str());
            end = word.end();
        }
        if !words.is_empty() {
            let text = &line[..end];
            lines.push(SourceLine { offset, text, words });
        }
        offset += line.len();
    }
    lines
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
