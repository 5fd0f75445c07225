//! Finds the directives of a check file, without looking into their patterns.

use std::cmp::Reverse;
use std::sync::Arc;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::error::{ParseError, ParseErrorKind};
use super::{Options, lossy, whitespace};
use crate::ground::comment::starts_comment;
use crate::ground::diagnostic::Span;

/// Up to this many prefixes are each sought by itself, which is quicker than looking up every word.
const FEW_PREFIXES: usize = 32;

/// The kinds that are written as a suffix.
const SUFFIXED: [Kind; 8] = [
    Kind::Next,
    Kind::Same,
    Kind::Empty,
    Kind::Not,
    Kind::Dag,
    Kind::Label,
    Kind::Count(1),
    Kind::Never,
];

/// What may follow a prefix. `-COUNT-` takes a number, and `-NEVER` counts only with [`Options::never`].
pub const SUFFIXES: [&str; SUFFIXED.len()] = {
    let mut suffixes = [""; SUFFIXED.len()];
    let mut index = 0;
    while index < suffixes.len() {
        suffixes[index] = SUFFIXED[index].suffix();
        index += 1;
    }
    suffixes
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    Count(u32),
    Never,
}

impl Kind {
    pub const fn suffix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Next => "-NEXT",
            Self::Same => "-SAME",
            Self::Empty => "-EMPTY",
            Self::Not => "-NOT",
            Self::Dag => "-DAG",
            Self::Label => "-LABEL",
            Self::Count(_) => "-COUNT-",
            Self::Never => "-NEVER",
        }
    }

    /// `written` without its suffix, if it has one.
    pub fn strip_suffix(written: &str) -> &str {
        let uncounted = written.trim_end_matches(|c: char| c.is_ascii_digit());
        let strip = |kind: Self| match kind {
            Self::Count(_) => uncounted.strip_suffix(kind.suffix()),
            _ => written.strip_suffix(kind.suffix()),
        };
        SUFFIXED.into_iter().find_map(strip).unwrap_or(written)
    }

    /// Whether the pattern must not match.
    pub fn is_negative(self) -> bool {
        matches!(self, Self::Not | Self::Never)
    }

    /// Whether the match must be on a line that the previous match decides.
    pub fn follows(self) -> bool {
        matches!(self, Self::Next | Self::Same | Self::Empty)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub prefix: Arc<str>,
    pub kind: Kind,
    /// Whether it has the modifier `{LITERAL}`.
    pub literal: bool,
    /// From the prefix to the colon.
    pub span: Span,
    pub pattern: Span,
    /// Counted from 1.
    pub line: usize,
}

impl Directive {
    /// The prefix and the suffix, as in `CHECK-COUNT-2`.
    pub fn name(&self) -> String {
        let count = if let Kind::Count(count) = self.kind {
            count.to_string()
        } else {
            String::new()
        };
        format!("{}{}{count}", self.prefix, self.kind.suffix())
    }
}

/// The directives in file order, without comments. It goes on after a malformed one.
pub fn scan<'a>(
    check_file: &'a [u8],
    options: &'a Options,
) -> impl Iterator<Item = Result<Directive, ParseError>> + 'a {
    Scanner::new(check_file, options, false)
}

impl Options {
    /// As [`scan`], where each prefix also stands for all that extend it with a `-`, as `CHECK-PTX` extends `CHECK`.
    /// A `-NEVER` is found anywhere on its line. A malformed directive yields its span.
    pub fn scan_families<'a>(
        &'a self,
        check_file: &'a [u8],
    ) -> impl Iterator<Item = Result<Directive, Option<Span>>> + 'a {
        Scanner::new(check_file, self, true).map(|found| found.map_err(|error| error.span))
    }
}

/// Whether a prefix may have this byte.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

struct SoughtPrefix<'a> {
    name: Arc<str>,
    is_comment: bool,
    finder: Finder<'a>,
    /// Its first occurrence at or after some earlier position of the scanner.
    next: Option<usize>,
}

/// Finds any of many prefixes, at a cost that does not grow with their number.
struct PrefixIndex {
    by_name: FxHashMap<Vec<u8>, usize>,
    longest: usize,
}

impl PrefixIndex {
    fn if_many(prefixes: &[SoughtPrefix]) -> Option<Self> {
        let is_word = |prefix: &SoughtPrefix| prefix.name.bytes().all(is_word_byte);
        if prefixes.len() <= FEW_PREFIXES || !prefixes.iter().all(is_word) {
            return None;
        }
        let mut by_name = FxHashMap::default();
        for (index, prefix) in prefixes.iter().enumerate() {
            by_name.entry(prefix.name.as_bytes().to_vec()).or_insert(index);
        }
        let longest = by_name.keys().map(Vec::len).max()?;
        Some(Self { by_name, longest })
    }

    /// The first word from `start` on that opens with a prefix, and the index of the longest such prefix.
    fn find(&self, file: &[u8], mut start: usize) -> Option<(usize, usize)> {
        for word in file[start..].split(|&byte| !is_word_byte(byte)) {
            let mut lengths = (1..=word.len().min(self.longest)).rev();
            if let Some(&index) = lengths.find_map(|length| self.by_name.get(&word[..length])) {
                return Some((start, index));
            }
            start += word.len() + 1;
        }
        None
    }
}

struct Scanner<'a> {
    file: &'a [u8],
    options: &'a Options,
    prefixes: Vec<SoughtPrefix<'a>>,
    index: Option<PrefixIndex>,
    /// See [`Options::scan_families`].
    finds_families: bool,
    at: usize,
    /// The line that holds the offset `counted`.
    line: usize,
    counted: usize,
}

impl Iterator for Scanner<'_> {
    type Item = Result<Directive, ParseError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, index) = self.next_prefix()?;
            let prefix = &self.prefixes[index];
            let mut cursor = Cursor::new(self.file, start + prefix.name.len());
            let mut word = cursor;
            word.take_while(is_word_byte);
            self.at = word.at;
            if self.file[..start].last().copied().is_some_and(is_word_byte) {
                continue;
            }
            if prefix.is_comment {
                if cursor.eat(":") {
                    self.at = self.line_end(cursor.at);
                }
                continue;
            }
            let mut name = Arc::clone(&prefix.name);
            if self.finds_families && cursor.sees("-") {
                name = Kind::strip_suffix(&lossy(&self.file[start..word.at])).into();
                cursor = Cursor::new(self.file, start + name.len());
            }
            let (after_prefix, underscore) = (cursor.at, cursor.sees("_"));
            let Some(found) = self.suffix(&mut cursor, start) else {
                continue;
            };
            let span = start..cursor.at.max(word.at);
            if underscore {
                let corrected = format!("{name}-{}", lossy(&self.file[after_prefix + 1..span.end]));
                return Some(Err(ParseErrorKind::Underscore { corrected }.at(span)));
            }
            let (kind, literal) = match found {
                Ok(found) => found,
                Err(kind) => return Some(Err(kind.at(span))),
            };
            self.line += memchr::memchr_iter(b'\n', &self.file[self.counted..start]).count();
            self.counted = start;
            // When the colon is the last byte of the file, FileCheck takes the suffix for the pattern.
            let pattern = self.pattern(if cursor.is_done() { after_prefix } else { cursor.at });
            return Some(Ok(Directive {
                prefix: name,
                kind,
                literal,
                span,
                pattern,
                line: self.line,
            }));
        }
    }
}

impl<'a> Scanner<'a> {
    fn new(file: &'a [u8], options: &'a Options, finds_families: bool) -> Self {
        let checks = options.check_prefixes().into_iter().map(|name| (name, false));
        let comments = options.comments().into_iter().map(|name| (name, true));
        let mut prefixes = Vec::new();
        for (name, is_comment) in checks.chain(comments) {
            if name.is_empty() {
                continue;
            }
            prefixes.push(SoughtPrefix {
                name: name.into(),
                is_comment,
                finder: Finder::new(name),
                next: None,
            });
        }
        let index = PrefixIndex::if_many(&prefixes);
        if index.is_none() {
            for prefix in &mut prefixes {
                prefix.next = prefix.finder.find(file);
            }
        }
        Self {
            file,
            options,
            prefixes,
            index,
            finds_families,
            at: 0,
            line: 1,
            counted: 0,
        }
    }

    /// The position and index of the longest of the prefixes that come first.
    fn next_prefix(&mut self) -> Option<(usize, usize)> {
        if let Some(index) = &self.index {
            return index.find(self.file, self.at);
        }
        for prefix in self
            .prefixes
            .iter_mut()
            .filter(|prefix| prefix.next.is_some_and(|next| next < self.at))
        {
            prefix.next = prefix.finder.find(&self.file[self.at..]).map(|offset| self.at + offset);
        }
        let found = self
            .prefixes
            .iter()
            .enumerate()
            .filter_map(|(index, prefix)| Some((prefix.next?, index)));
        found.min_by_key(|&(start, index)| (start, Reverse(self.prefixes[index].name.len())))
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.file[from..]).map_or(self.file.len(), |length| from + length)
    }

    fn pattern(&mut self, start: usize) -> Span {
        self.at = self.line_end(start);
        if self.options.keeps_margins() {
            return start..self.at;
        }
        let text = whitespace::trim_start(&self.file[start..self.at]);
        let start = self.at - text.len();
        start..start + whitespace::trim_end(text).len()
    }

    /// Reads from the end of a prefix to the colon. `None` when this is no directive.
    fn suffix(&self, cursor: &mut Cursor, start: usize) -> Option<Result<(Kind, bool), ParseErrorKind>> {
        let kind = if !cursor.eat("-") && !cursor.eat("_") {
            Kind::Plain
        } else if cursor.eat("COUNT-") {
            match cursor.number::<i32>() {
                Some(count @ 1..) if cursor.sees(":") || cursor.sees("{") => Kind::Count(count.cast_unsigned()),
                _ => return Some(Err(ParseErrorKind::Count)),
            }
        } else {
            let kind = SUFFIXED.into_iter().find(|kind| cursor.eat(&kind.suffix()[1..]))?;
            let mut refused = SUFFIXED.into_iter().filter(|&second| is_refused_pair(kind, second));
            if refused.any(|second| cursor.eat(second.suffix())) {
                return cursor.eat(":").then_some(Err(ParseErrorKind::NotCombination));
            }
            kind
        };
        let literal = modifiers(cursor)?;
        if kind == Kind::Never && !self.honours_never(start) {
            return None;
        }
        Some(Ok((kind, literal)))
    }

    fn honours_never(&self, start: usize) -> bool {
        self.options.never && (self.finds_families || starts_comment(self.file, start))
    }
}

/// FileCheck has an error for these pairs of suffixes, and passes over any other.
fn is_refused_pair(first: Kind, second: Kind) -> bool {
    let is_ordering = |kind: Kind| kind.follows() || kind == Kind::Dag;
    first == Kind::Not && is_ordering(second) || is_ordering(first) && second == Kind::Not
}

/// Reads to the end of the colon, and says whether `{LITERAL}` came before it.
fn modifiers(cursor: &mut Cursor) -> Option<bool> {
    if !cursor.eat("{") {
        return cursor.eat(":").then_some(false);
    }
    let is_space = |byte| matches!(byte, b' ' | b'\t'..=b'\r');
    loop {
        cursor.take_while(is_space);
        if !cursor.eat("LITERAL") {
            return None;
        }
        cursor.take_while(is_space);
        if !cursor.eat(",") {
            return cursor.eat("}:").then_some(true);
        }
    }
}
