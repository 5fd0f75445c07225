//! Hands the parser the tokens of PTX, with one token of look-ahead. May depend on `functions`, which splits them.

use crate::engines::functions::ptx_tokens::{BadToken, PtxToken, token_from};
use crate::engines::inspect::read::{Damage, text_start};

pub struct PtxLexer<'a> {
    text: &'a [u8],
    /// The token that `advance` returns next.
    pub next: PtxToken<'a>,
    /// The end of the token that `advance` last returned.
    pub consumed: usize,
}

impl<'a> PtxLexer<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self, Damage> {
        Self::at(text, text_start(text))
    }

    pub fn at(text: &'a [u8], start: usize) -> Result<Self, Damage> {
        Ok(Self {
            text,
            next: token_from(text, start).map_err(damage)?,
            consumed: start,
        })
    }

    #[inline]
    pub fn advance(&mut self) -> Result<PtxToken<'a>, Damage> {
        let token = self.next;
        self.consumed = token.span().end;
        self.next = token_from(self.text, self.consumed).map_err(damage)?;
        Ok(token)
    }

    /// Of `word`, which was just taken, puts back any register that touches its end, as in `bar.sync%r1`.
    #[inline]
    pub fn without_register(&mut self, word: PtxToken<'a>) -> Result<&'a [u8], Damage> {
        let Some(length) = memchr::memchr(b'%', &word.text[1..]).map(|at| at + 1) else {
            return Ok(word.text);
        };
        self.consumed = word.start + length;
        self.next = token_from(self.text, self.consumed).map_err(damage)?;
        Ok(&word.text[..length])
    }

    pub fn eat(&mut self, text: &[u8]) -> Result<bool, Damage> {
        let found = self.next.text == text;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn is_done(&self) -> bool {
        self.next.text.is_empty()
    }
}

fn damage(bad: BadToken) -> Damage {
    match bad {
        BadToken::OpenComment(at) => Damage::at(at, "the file ends inside a comment"),
        BadToken::OpenString(at) => Damage::at(at, "a string does not end"),
        BadToken::Binary(at) => Damage::at(at, "there is binary data in the text"),
    }
}
