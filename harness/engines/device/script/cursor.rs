//! Reads the words, numbers and symbols of one directive.

use super::element::Number;
use crate::ground::diagnostic::Span;

/// Longest first, so that `>>>` is never read as a shift.
const LONG_SYMBOLS: [&str; 11] = ["<<<", ">>>", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", ".."];

/// Something wrong with a part of a directive.
#[derive(Debug)]
pub struct Mistake {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    /// The grammar wanted another token here, so an example of the directive would help.
    pub is_syntax: bool,
}

impl Mistake {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            help: None,
            is_syntax: false,
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn suggest<S: AsRef<str>>(self, word: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match crate::ground::spelling::nearest(word, candidates) {
            Some(nearest) => self.help(format!("did you mean `{}`?", nearest.as_ref())),
            None => self,
        }
    }
}

#[derive(Clone)]
pub struct ScriptCursor<'a> {
    text: &'a str,
    /// The end of the last token taken.
    end: usize,
}

impl<'a> ScriptCursor<'a> {
    /// A `//` ends the directive.
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.split_once("//").map_or(text, |(directive, _)| directive),
            end: 0,
        }
    }

    /// Where the next token starts.
    pub fn position(&self) -> usize {
        self.text.len() - self.text[self.end..].trim_start().len()
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: usize) -> Span {
        start..self.end.max(start)
    }

    /// The next token, which is empty at the end.
    pub fn peek(&self) -> &'a str {
        let rest = &self.text[self.position()..];
        let length = match rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_length(rest.as_bytes()),
            [first, ..] if is_word_byte(*first) => rest.bytes().take_while(|&byte| is_word_byte(byte)).count(),
            _ => match LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                Some(symbol) => symbol.len(),
                None => rest.chars().next().map_or(0, char::len_utf8),
            },
        };
        &rest[..length]
    }

    pub fn take(&mut self) -> (&'a str, Span) {
        let (start, token) = (self.position(), self.peek());
        self.end = start + token.len();
        (token, start..self.end)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Mistake> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    pub fn expected(&self, what: &str) -> Mistake {
        let mistake = match self.clone().take() {
            ("", _) => Mistake::new(self.end..self.end, format!("expected {what}, but the line ends")),
            (token, span) => Mistake::new(span, format!("expected {what}, found `{token:.40}`")),
        };
        Mistake {
            is_syntax: true,
            ..mistake
        }
    }

    pub fn word(&mut self, what: &str) -> Result<(&'a str, Span), Mistake> {
        let is_word = self
            .peek()
            .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        if is_word {
            Ok(self.take())
        } else {
            Err(self.expected(what))
        }
    }

    /// Everything up to `symbol`, which is left as the next token.
    pub fn take_until(&mut self, symbol: &str) -> Option<(&'a str, Span)> {
        let start = self.position();
        let taken = self.text[start..].split_once(symbol)?.0.trim_end();
        self.end = start + taken.len();
        Some((taken, start..self.end))
    }

    /// Takes a literal, if one is next.
    pub fn number(&mut self) -> Result<Option<Number>, Mistake> {
        if !matches!(self.peek().as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
            return Ok(None);
        }
        let (token, span) = self.take();
        let mistake = || Mistake::new(span.clone(), format!("`{token:.40}` is not a number"));
        if matches!(token.as_bytes(), [b'0', b'0'..=b'9', ..]) {
            return Err(mistake().help("leave out the leading zero, which C would read as octal"));
        }
        literal(&token.to_ascii_lowercase()).map(Some).ok_or_else(mistake)
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn number_length(text: &[u8]) -> usize {
    let is_hex = matches!(text, [b'0', b'x' | b'X', ..]);
    let continues = |at: usize| match text[at] {
        b'.' => text.get(at + 1) != Some(&b'.'),
        b'+' | b'-' => !is_hex && matches!(text[at - 1], b'e' | b'E'),
        byte => is_word_byte(byte),
    };
    (1..text.len()).find(|&at| !continues(at)).unwrap_or(text.len())
}

fn literal(token: &str) -> Option<Number> {
    let (radix, digits) = match token.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, token),
    };
    if radix != 10 || !token.contains(['.', 'e']) {
        return i128::from_str_radix(digits, radix).ok().map(Number::Integer);
    }
    let value = match token.strip_suffix('f') {
        Some(single) => single.parse::<f32>().ok()?.into(),
        None => token.parse::<f64>().ok()?,
    };
    value.is_finite().then_some(Number::Real(value))
}
