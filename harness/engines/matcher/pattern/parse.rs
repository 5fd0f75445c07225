//! Splits the text of a pattern into literal text, `{{regexes}}` and `[[blocks]]`. Spans are offsets into that text.

use std::borrow::Cow;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{CheckPattern, NumberUse, Piece};
use crate::engines::matcher::cursor::Cursor;
use crate::engines::matcher::error::{ParseError, ParseErrorKind};
use crate::engines::matcher::names::WrittenName;
use crate::engines::matcher::numeric::NumericBlock;
use crate::engines::matcher::regex::{Look, Regex};
use crate::engines::matcher::variables::{self, Symbols, Variable};
use crate::engines::matcher::wildcard::Wildcard;
use crate::engines::matcher::{Kind, Options, listing};
use crate::ground::diagnostic::Span;

/// Parses the patterns of one check file, which share their variables and their regexes.
pub struct PatternParser<'a> {
    pub symbols: Symbols,
    options: &'a Options,
    regexes: FxHashMap<Box<[u8]>, Arc<Regex>>,
    pieces: Vec<Piece>,
    /// Counted as FileCheck counts them, since `\1` and the limit on back-references depend on that.
    groups: usize,
    /// The group of each string variable that this pattern has defined so far.
    defined: FxHashMap<Variable, usize>,
    /// Whether the text so far has an unclosed `"`.
    in_string: bool,
}

impl<'a> PatternParser<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            symbols: Symbols::new(),
            options,
            regexes: FxHashMap::default(),
            pieces: Vec::new(),
            groups: 0,
            defined: FxHashMap::default(),
            in_string: false,
        }
    }

    /// Reads a pattern for `finish` to return. After an error, that returns what came before the fault.
    pub fn read(&mut self, text: &[u8], kind: Kind, literal: bool, line: Option<usize>) -> Result<(), ParseError> {
        if kind == Kind::Empty {
            if !text.is_empty() {
                return Err(ParseErrorKind::PatternAfterEmpty.at(0..text.len()));
            }
            self.pieces.push(Piece::Text(Box::new(*b"\n")));
            self.pieces.push(Piece::Look(Look::LineEnd));
            return Ok(());
        }
        if text.is_empty() {
            return Err(ParseErrorKind::EmptyPattern.at(0..0));
        }
        if literal {
            self.text(text, 0..text.len(), kind);
            return Ok(());
        }
        if self.options.match_full_lines && !kind.is_negative() {
            return self.full_line(text, kind, line);
        }
        self.body(text, kind, line)
    }

    pub fn finish(&mut self) -> CheckPattern {
        for piece in &mut self.pieces {
            if let Piece::Name(name) = piece {
                self.groups += 1;
                name.group = self.groups;
            }
        }
        self.defined.clear();
        self.groups = 0;
        self.in_string = false;
        CheckPattern {
            pieces: self.pieces.drain(..).collect(),
        }
    }

    fn full_line(&mut self, text: &[u8], kind: Kind, line: Option<usize>) -> Result<(), ParseError> {
        let [start, end] = if self.options.strict_whitespace {
            ["^", "$"]
        } else {
            ["^ *", " *$"]
        };
        self.regex(start.as_bytes(), 0..0)?;
        self.body(text, kind, line)?;
        self.regex(end.as_bytes(), 0..0)
    }

    fn body(&mut self, text: &[u8], kind: Kind, line: Option<usize>) -> Result<(), ParseError> {
        let mut cursor = Cursor::new(text, 0);
        let last_bar = memchr::memrchr(b'|', text);
        while !cursor.is_done() {
            let start = cursor.at;
            if cursor.eat("{{") {
                let Some(source) = cursor.take_until("}}") else {
                    return Err(ParseErrorKind::Unclosed("{{").at(start..text.len()));
                };
                // FileCheck wraps the regex in a group if a `|` occurs anywhere in the rest of the pattern.
                let grouped = last_bar.is_some_and(|bar| bar > start);
                if grouped {
                    self.groups += 1;
                }
                self.regex(source, start..cursor.at)?;
                // FileCheck joins the pieces as text, so a digit after this brace would begin a broken repeat count.
                let ends_in_brace = source.ends_with(b"{") && !source.ends_with(b"\\{");
                if !grouped && ends_in_brace && may_start_count(cursor.rest()) {
                    self.pieces.push(Piece::Look(Look::NoDigitNext));
                }
            } else if !cursor.sees("[[[") && cursor.eat("[[") {
                let length = block_length(cursor)?;
                let inside = cursor.limited(length);
                cursor.at += length + 2;
                let extended = cursor.rest().first().is_some_and(|&byte| listing::is_name_byte(byte));
                self.block(inside, extended, line)?;
                if self.options.skips_reuse_flags && self.ends_in_name() && !cursor.sees(listing::REUSE_FLAG) {
                    self.pieces.push(Piece::ReuseFlag);
                }
            } else {
                cursor.at = next_opener(text, start + 1);
                self.text(text, start..cursor.at, kind);
            }
        }
        Ok(())
    }

    fn text(&mut self, pattern: &[u8], mut span: Span, kind: Kind) {
        if self.options.any_names {
            for name in WrittenName::find_all(pattern, span.clone(), kind, &mut self.in_string) {
                self.plain_text(&pattern[span.start..name.span.start]);
                span.start = name.span.end;
                self.pieces.push(Piece::Name(Box::new(name)));
            }
        }
        self.plain_text(&pattern[span]);
    }

    fn plain_text(&mut self, text: &[u8]) {
        if text.is_empty() {
            return;
        }
        let mut text = Box::<[u8]>::from(text);
        if self.options.ignore_case {
            text.make_ascii_lowercase();
        }
        self.pieces.push(Piece::Text(text));
    }

    /// Whether the last block was a wildcard, or the variable of one.
    fn ends_in_name(&self) -> bool {
        matches!(
            self.pieces[..],
            [.., Piece::Wildcard(_) | Piece::NameEnd] | [.., Piece::Wildcard(_), Piece::Close { .. }]
        ) || matches!(self.pieces.last(), Some(&Piece::Use { variable, .. }) if self.symbols.all[variable].holds_name)
    }

    fn constant(&self, name: &[u8]) -> Option<&'a str> {
        let (_, value) = self
            .options
            .constants
            .iter()
            .find(|(known, _)| known.as_bytes() == name)?;
        Some(value)
    }

    fn with_constants<'t>(&self, source: &'t [u8]) -> Cow<'t, [u8]> {
        let mut source = Cow::Borrowed(source);
        for (name, value) in &self.options.constants {
            source = Cow::Owned(source.replace(format!("[[{name}]]"), value));
        }
        source
    }

    fn regex(&mut self, source: &[u8], span: Span) -> Result<(), ParseError> {
        let source = &*self.with_constants(source);
        let regex = match self.regexes.get(source) {
            Some(regex) => Arc::clone(regex),
            None => {
                let regex = Regex::parse(source, self.options.ignore_case)
                    .map_err(|error| ParseErrorKind::Regex(error).at(span))?;
                Arc::clone(self.regexes.entry(source.into()).or_insert(Arc::new(regex)))
            }
        };
        let first_group = self.groups + 1;
        self.groups += regex.groups;
        self.pieces.push(Piece::Regex { regex, first_group });
        Ok(())
    }

    /// Adds what `body` adds, as the definition of `variable` if there is one.
    fn capture(
        &mut self,
        variable: Option<Variable>,
        numeric: bool,
        body: impl FnOnce(&mut Self) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        let Some(variable) = variable else { return body(self) };
        self.groups += 1;
        let group = self.groups;
        self.pieces.push(Piece::Open(group));
        body(self)?;
        self.pieces.push(Piece::Close {
            group,
            variable,
            numeric,
        });
        self.defined.insert(variable, group);
        Ok(())
    }

    /// Reads what stands between `[[` and `]]`. `extended` when the next byte continues a name, as in `[[X]].addr`.
    fn block(&mut self, mut cursor: Cursor, extended: bool, line: Option<usize>) -> Result<(), ParseError> {
        let source = cursor.rest();
        let span = cursor.rest_span();
        if cursor.eat("#") {
            let block = NumericBlock::parse(cursor, &mut self.symbols, line)?;
            return self.number(block, cursor.rest(), span);
        }
        if Wildcard::is_meant(source) {
            return self.wildcard(None, cursor);
        }
        if cursor.sees("@") {
            return self.number(NumericBlock::parse_line_offset(cursor)?, source, span);
        }
        let name = variables::name(&mut cursor)?;
        if let Some(value) = self.constant(name) {
            if !cursor.is_done() {
                return Err(ParseErrorKind::Constant.at(span));
            }
            self.plain_text(value.as_bytes());
            return Ok(());
        }
        let is_wildcard = cursor.sees("=%") || cursor.sees("=@");
        if cursor.is_done() {
            return self.use_string(name, extended).map_err(|kind| kind.at(span));
        }
        let separator = if is_wildcard { "=" } else { ":" };
        if !cursor.eat(separator) {
            return Err(ParseErrorKind::VariableName.at(span));
        }
        let variable = self.symbols.define_string(name, is_wildcard);
        let variable = variable.map_err(|kind| kind.at(span))?;
        if is_wildcard {
            return self.wildcard(Some(variable), cursor);
        }
        self.capture(Some(variable), false, |this| {
            if cursor.is_done() {
                Ok(())
            } else {
                this.regex(cursor.rest(), cursor.rest_span())
            }
        })
    }

    fn use_string(&mut self, name: &[u8], extended: bool) -> Result<(), ParseErrorKind> {
        let variable = self.symbols.string(name);
        let whole = self.symbols.all[variable].holds_name && !extended;
        match self.defined.get(&variable) {
            None => self.pieces.push(Piece::Use { variable, whole }),
            Some(&group @ ..=9) => {
                self.pieces.push(Piece::Again(group));
                if whole {
                    self.pieces.push(Piece::NameEnd);
                }
            }
            Some(_) => return Err(ParseErrorKind::LateBackReference),
        }
        Ok(())
    }

    fn wildcard(&mut self, variable: Option<Variable>, cursor: Cursor) -> Result<(), ParseError> {
        let wildcard = Wildcard::parse(&self.with_constants(cursor.rest()), self.options.ignore_case);
        let wildcard = wildcard.ok_or_else(|| ParseErrorKind::Wildcard.at(cursor.rest_span()))?;
        self.capture(variable, false, |this| {
            this.pieces.push(Piece::Wildcard(Box::new(wildcard)));
            Ok(())
        })
    }

    fn number(&mut self, block: NumericBlock, source: &[u8], span: Span) -> Result<(), ParseError> {
        let NumericBlock {
            format,
            defines,
            expression,
        } = block;
        self.capture(defines, true, |this| {
            let Some(expression) = expression else {
                return this.regex(format.regex().as_bytes(), span);
            };
            this.pieces.push(Piece::Number(Box::new(NumberUse {
                expression,
                format,
                source: source.into(),
            })));
            Ok(())
        })
    }
}

/// The offset of the first `{{` or `[[` from `from` on, or else the end. In `[[[`, the first bracket is text.
fn next_opener(text: &[u8], from: usize) -> usize {
    for offset in memchr::memchr2_iter(b'{', b'[', &text[from..]) {
        let rest = &text[from + offset..];
        if rest.starts_with(b"{{") || (rest.starts_with(b"[[") && !rest.starts_with(b"[[[")) {
            return from + offset;
        }
    }
    text.len()
}

/// Whether the next piece may put a digit right after the brace in FileCheck's regex, and not a parenthesis.
fn may_start_count(rest: &[u8]) -> bool {
    match rest {
        [b'0'..=b'9', ..] | [b'{', b'{', b'0'..=b'9', ..] => true,
        [b'[', b'[', b'#', inside @ ..] if inside.trim_ascii_start().starts_with(b"]") => false,
        [b'[', b'[', inside @ ..] => {
            let block = inside.split(|&byte| byte == b']').next().unwrap_or_default();
            !block.contains(&b':') && !block.trim_ascii_end().ends_with(b",")
        }
        _ => false,
    }
}

/// The distance from just after a `[[` to its `]]`.
fn block_length(mut cursor: Cursor) -> Result<usize, ParseError> {
    let start = cursor.at;
    let mut depth = 0_usize;
    while depth > 0 || !cursor.sees("]]") {
        match cursor.next_byte() {
            None => return Err(ParseErrorKind::Unclosed("[[").at(start - 2..cursor.at)),
            Some(b'\\') => {
                cursor.next_byte();
            }
            Some(b'[') => depth += 1,
            Some(b']') if depth == 0 => return Err(ParseErrorKind::StrayBracket.at(cursor.at - 1..cursor.at)),
            Some(b']') => depth -= 1,
            Some(_) => {}
        }
    }
    Ok(cursor.at - start)
}
