//! A position in a text that is being parsed. Depends on nothing of ours.

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at }
    }

    /// A cursor at the same place that sees only the next `length` bytes.
    pub fn limited(&self, length: usize) -> Self {
        Self {
            text: &self.text[..self.at + length],
            at: self.at,
        }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn rest_span(&self) -> std::ops::Range<usize> {
        self.at..self.text.len()
    }

    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.at]
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn position(&self, byte: u8) -> Option<usize> {
        self.rest().iter().position(|&other| other == byte)
    }

    #[inline]
    pub fn sees(&self, word: &str) -> bool {
        self.rest().starts_with(word.as_bytes())
    }

    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let seen = self.sees(word);
        if seen {
            self.at += word.len();
        }
        seen
    }

    pub fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.text.get(self.at).copied().filter(|&byte| wanted(byte))?;
        self.at += 1;
        Some(byte)
    }

    pub fn next_byte(&mut self) -> Option<u8> {
        self.next_if(|_| true)
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        while self.next_if(&wanted).is_some() {}
        self.since(start)
    }

    /// The text before the next `end`, which is passed over too.
    pub fn take_until(&mut self, end: &str) -> Option<&'a [u8]> {
        let rest = self.rest();
        let length = rest.windows(end.len()).position(|window| window == end.as_bytes())?;
        self.at += length + end.len();
        Some(&rest[..length])
    }

    pub fn skip_blanks(&mut self) {
        self.take_while(|byte| byte == b' ' || byte == b'\t');
    }

    /// A decimal number, or `None` when there is none or it is too large.
    pub fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        std::str::from_utf8(digits).ok()?.parse().ok()
    }
}
