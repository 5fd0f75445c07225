//! The operands of an instruction, and the initialiser of a variable. Constant expressions are folded as they are read.

use super::lexer::PtxLexer;
use crate::engines::inspect::read::Damage;

/// Real operands nest fewer than ten deep.
const NESTING_LIMIT: usize = 64;

/// From the loosest binding to the tightest.
const OPERATORS: [&[u8]; 6] = [b"|", b"^", b"&", b"<>", b"+-", b"*/%"];

#[derive(Clone, Debug, PartialEq)]
pub enum PtxOperand<'a> {
    /// A register, variable, function or label, and the constant that is added to it.
    Name(&'a str, i64),
    Integer(i64),
    /// The bits of a literal such as `0f3F800000`.
    Single(u32),
    Double(f64),
    /// `!p`
    Not(&'a str),
    /// `-r`, in `vmad`.
    Negated(&'a str),
    /// `p|q`
    Pair(Box<Self>, Box<Self>),
    /// `[r+4]`
    Address(Box<Self>),
    /// `{a, b}`
    Vector(Vec<Self>),
    /// `(a, b)`
    List(Vec<Self>),
    /// `generic(v)+4`
    Generic(&'a str, i64),
    /// `0xff00(v)`: those bits of an address.
    Masked(u64, Box<Self>),
}

pub struct OperandReader<'a> {
    text: &'a str,
    pub lexer: PtxLexer<'a>,
    depth: usize,
}

impl PtxOperand<'_> {
    pub fn constant(&self) -> Option<i64> {
        match self {
            Self::Integer(value) => Some(*value),
            Self::List(items) if items.len() == 1 => items[0].constant(),
            _ => None,
        }
    }
}

impl<'a> OperandReader<'a> {
    pub fn at(text: &'a str, start: usize) -> Result<Self, Damage> {
        Ok(Self {
            text,
            lexer: PtxLexer::at(text.as_bytes(), start)?,
            depth: 0,
        })
    }

    pub fn word(&mut self) -> Result<&'a str, Damage> {
        let token = self.lexer.advance()?;
        Ok(&self.text[token.span()])
    }

    fn damage(&self) -> Damage {
        Damage::at(self.lexer.consumed, "this operand cannot be read")
    }

    /// Reads operands with commas between them, through `end`.
    pub fn list(&mut self, end: &[u8]) -> Result<Vec<PtxOperand<'a>>, Damage> {
        let mut items = Vec::new();
        while !self.lexer.eat(end)? {
            if !items.is_empty() && !self.lexer.eat(b",")? {
                return Err(self.damage());
            }
            items.push(self.operand()?);
        }
        Ok(items)
    }

    pub fn operand(&mut self) -> Result<PtxOperand<'a>, Damage> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<PtxOperand<'a>, Damage> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.nested();
        };
        let mut left = self.binary(level + 1)?;
        while let &[operator] = self.lexer.next.text
            && operators.contains(&operator)
        {
            self.lexer.advance()?;
            let is_shift = matches!(operator, b'<' | b'>');
            if is_shift && !self.lexer.eat(&[operator])? {
                return Err(self.damage());
            }
            let right = self.binary(level + 1)?;
            left = combine(left, operator, right).ok_or_else(|| self.damage())?;
        }
        Ok(left)
    }

    fn nested(&mut self) -> Result<PtxOperand<'a>, Damage> {
        if self.depth >= NESTING_LIMIT {
            let cause = format!("an operand nests more than {NESTING_LIMIT} deep");
            return Err(Damage::at(self.lexer.consumed, cause));
        }
        self.depth += 1;
        let operand = self.primary();
        self.depth -= 1;
        operand
    }

    fn primary(&mut self) -> Result<PtxOperand<'a>, Damage> {
        let token = self.lexer.next;
        let word = self.word()?;
        let operand = match word {
            "{" => Some(PtxOperand::Vector(self.list(b"}")?)),
            "(" => Some(PtxOperand::List(self.list(b")")?)),
            "[" => match <[_; 1]>::try_from(self.list(b"]")?) {
                Ok([address]) => Some(PtxOperand::Address(Box::new(address))),
                Err(parts) => Some(PtxOperand::List(parts)),
            },
            "-" | "+" | "~" | "!" => unary(word, self.nested()?),
            "WARP_SZ" => Some(PtxOperand::Integer(32)),
            "generic" if self.lexer.next.text == b"(" => match self.bracketed()? {
                PtxOperand::Name(name, offset) => Some(PtxOperand::Generic(name, offset)),
                _ => None,
            },
            _ if token.is_number() => self.number(word, token.start)?,
            _ if token.is_word() => Some(PtxOperand::Name(word, 0)),
            _ => None,
        };
        operand.ok_or_else(|| self.damage())
    }

    fn bracketed(&mut self) -> Result<PtxOperand<'a>, Damage> {
        match self.nested()? {
            PtxOperand::List(mut items) if items.len() == 1 => Ok(items.remove(0)),
            _ => Err(self.damage()),
        }
    }

    fn number(&mut self, word: &str, start: usize) -> Result<Option<PtxOperand<'a>>, Damage> {
        if let Some(digits) = word.strip_prefix("0f").or(word.strip_prefix("0F")) {
            return Ok(u32::from_str_radix(digits, 16).ok().map(PtxOperand::Single));
        }
        if let Some(digits) = word.strip_prefix("0d").or(word.strip_prefix("0D")) {
            let bits = u64::from_str_radix(digits, 16).ok();
            return Ok(bits.map(f64::from_bits).map(PtxOperand::Double));
        }
        if let Some(value) = integer(word.as_bytes()) {
            if self.lexer.next.text == b"(" {
                return Ok(Some(PtxOperand::Masked(value, Box::new(self.bracketed()?))));
            }
            return Ok(Some(PtxOperand::Integer(value.cast_signed())));
        }
        // The sign of an exponent is a token of its own.
        if word.ends_with(['e', 'E']) {
            self.lexer.advance()?;
            self.lexer.advance()?;
        }
        Ok(self.text[start..self.lexer.consumed]
            .parse()
            .ok()
            .map(PtxOperand::Double))
    }
}

fn unary<'a>(operator: &str, operand: PtxOperand<'a>) -> Option<PtxOperand<'a>> {
    Some(match (operator, operand) {
        ("+", operand) => operand,
        ("!", PtxOperand::Name(name, 0)) => PtxOperand::Not(name),
        ("-", PtxOperand::Name(name, 0)) => PtxOperand::Negated(name),
        ("-", PtxOperand::Single(bits)) => PtxOperand::Single(bits ^ 1 << 31),
        ("-", PtxOperand::Double(value)) => PtxOperand::Double(-value),
        ("-", operand) => PtxOperand::Integer(operand.constant()?.wrapping_neg()),
        ("~", operand) => PtxOperand::Integer(!operand.constant()?),
        (_, operand) => PtxOperand::Integer(i64::from(operand.constant()? == 0)),
    })
}

fn combine<'a>(left: PtxOperand<'a>, operator: u8, right: PtxOperand<'a>) -> Option<PtxOperand<'a>> {
    let Some(constant) = right.constant() else {
        let is_pair = operator == b'|' && !matches!(left, PtxOperand::Pair(..));
        return is_pair.then(|| PtxOperand::Pair(Box::new(left), Box::new(right)));
    };
    let is_offset = matches!(operator, b'+' | b'-');
    match left {
        PtxOperand::Name(name, offset) if is_offset => Some(PtxOperand::Name(name, fold(offset, operator, constant)?)),
        PtxOperand::Generic(name, offset) if is_offset => {
            Some(PtxOperand::Generic(name, fold(offset, operator, constant)?))
        }
        _ => fold(left.constant()?, operator, constant).map(PtxOperand::Integer),
    }
}

/// Signedness is not tracked, so the operators that depend on it take no negative value.
fn fold(left: i64, operator: u8, right: i64) -> Option<i64> {
    match operator {
        b'+' => Some(left.wrapping_add(right)),
        b'-' => Some(left.wrapping_sub(right)),
        b'*' => Some(left.wrapping_mul(right)),
        b'|' => Some(left | right),
        b'^' => Some(left ^ right),
        b'&' => Some(left & right),
        b'<' => left.checked_shl(right.try_into().ok()?),
        _ if left < 0 || right < 0 => None,
        b'>' => left.checked_shr(right.try_into().ok()?),
        b'/' => left.checked_div(right),
        _ => left.checked_rem(right),
    }
}

pub fn integer(word: &[u8]) -> Option<u64> {
    let word = str::from_utf8(word).ok()?.trim_end_matches('U');
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::PtxOperand::*;
    use super::*;

    fn read(text: &str) -> Option<PtxOperand<'_>> {
        OperandReader::at(text, 0).ok()?.operand().ok()
    }

    #[test]
    fn reads_each_kind_of_operand() {
        for (text, expected) in [
            ("[%rd1+-8]", Address(Box::new(Name("%rd1", -8)))),
            ("(1 << 4) + 010 * 0b11 - 0xfU", Integer(25)),
            ("-0f3F800000", Single(0xbf80_0000)),
            ("1.5e-3", Double(0.0015)),
            ("p|q", Pair(Box::new(Name("p", 0)), Box::new(Name("q", 0)))),
            ("0xFF00(generic(v)+4)", Masked(0xff00, Box::new(Generic("v", 4)))),
        ] {
            assert_eq!(read(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn refuses_what_it_cannot_fold() {
        for text in ["1 / 0", "a * 2", "{1, 2", &"(".repeat(100_000)] {
            assert_eq!(read(text), None);
        }
    }
}
