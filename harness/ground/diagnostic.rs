//! A message that points into files. Every layer renders its typed errors through it.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// Byte offsets into a file as it is on disk.
pub type Span = Range<usize>;

/// Bytes shown on each side of a span, and of the span itself, so that a huge line stays readable.
const SHOWN_BYTES: usize = 200;

/// A file or an output, under the name that messages call it.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

impl Text<'_> {
    /// The line, counted from 1, that holds `offset`.
    pub fn line_number(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.bytes[..offset.min(self.bytes.len())]).count() + 1
    }

    /// The line that holds `offset`, without its line feed.
    pub fn line_at(&self, offset: usize) -> Span {
        let (before, after) = self.bytes.split_at(offset.min(self.bytes.len()));
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        start..before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub title: String,
    pub excerpts: Vec<Excerpt>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
}

/// One line of a file, copied out so that the file need not be kept.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Excerpt {
    pub file: String,
    pub line: usize,
    before: String,
    marked: String,
    after: String,
    label: String,
}

impl Excerpt {
    /// Marks the part of `span` that is on its first line. Takes time in proportion to `span.start`.
    pub fn new(text: Text, span: Span, label: impl Into<String>) -> Self {
        let line = text.line_at(span.start);
        let start = span.start.min(line.end);
        let end = span.end.clamp(start, line.end.min(start + SHOWN_BYTES));
        let shown = line.start.max(start.saturating_sub(SHOWN_BYTES))..line.end.min(end + SHOWN_BYTES);
        let piece = |span: Span| String::from_utf8_lossy(&text.bytes[span]).replace(['\r', '\u{feff}'], "");
        let ellipsis = |cut: bool| if cut { "..." } else { "" };
        Self {
            file: text.name.to_owned(),
            line: text.line_number(start),
            before: ellipsis(shown.start > line.start).to_owned() + &piece(shown.start..start),
            marked: piece(start..end),
            after: piece(end..shown.end) + ellipsis(shown.end < line.end),
            label: label.into(),
        }
    }

    /// The line, or of a long one the part around the mark.
    pub fn shown_text(&self) -> String {
        format!("{}{}{}", self.before, self.marked, self.after)
    }

    fn snippet(&self) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        let marked = self.before.len()..self.before.len() + self.marked.len();
        let label = if self.label.is_empty() {
            None
        } else {
            Some(self.label.as_str())
        };
        Snippet::source(self.shown_text() + "\n")
            .path(self.file.as_str())
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(marked).label(label))
    }
}

impl Diagnostic {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            excerpts: Vec::new(),
            notes: Vec::new(),
            helps: Vec::new(),
        }
    }

    pub fn at(self, text: Text, span: Span, label: impl Into<String>) -> Self {
        self.showing(Excerpt::new(text, span, label))
    }

    pub fn showing(mut self, excerpt: Excerpt) -> Self {
        self.excerpts.push(excerpt);
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.helps.push(help.into());
        self
    }

    /// Offers the candidate nearest to `word`, if there is any.
    pub fn suggest<S: AsRef<str>>(self, word: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match crate::ground::spelling::nearest(word, candidates) {
            Some(nearest) => self.help(format!("did you mean `{}`?", nearest.as_ref())),
            None => self,
        }
    }

    /// The message, with no line feed at its end.
    pub fn render(&self, coloured: bool) -> String {
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note.as_str()));
        let helps = self.helps.iter().map(|help| Level::HELP.message(help.as_str()));
        let group = Group::with_title(Level::ERROR.primary_title(self.title.as_str()))
            .elements(self.excerpts.iter().map(Excerpt::snippet))
            .elements(notes.chain(helps));
        let renderer = if coloured {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.term_width(SHOWN_BYTES).render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_span_renders_with_its_file_and_line() {
        let text = Text {
            name: "a.cu",
            bytes: b"\xef\xbb\xbfone\r\n\ttw\xc3\xa9\xff",
        };
        for start in 0..20 {
            for end in 0..20 {
                let message = Diagnostic::new("bad").at(text, start..end, "here").to_string();
                let line = if start < 8 { 1 } else { 2 };
                assert!(message.contains(&format!("a.cu:{line}:")), "{message}");
            }
        }
    }
}
