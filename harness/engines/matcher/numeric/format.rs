//! How a number is written: `%u`, `%d`, `%x` or `%X`, with a precision and `0x` if wanted.

use num_bigint::{BigInt, Sign};

use super::NoValue;
use crate::engines::matcher::cursor::Cursor;
use crate::engines::matcher::{ParseErrorKind, whitespace};

const MAX_PRECISION: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Digits {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NumberFormat {
    digits: Digits,
    /// The fewest digits.
    precision: usize,
    /// Whether `0x` comes first.
    prefixed: bool,
}

impl NumberFormat {
    pub fn unsigned(precision: usize) -> Self {
        Self {
            precision,
            ..Self::default()
        }
    }

    fn radix(self) -> u32 {
        if matches!(self.digits, Digits::LowerHex | Digits::UpperHex) {
            16
        } else {
            10
        }
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    /// The regex for any number in this format.
    pub fn regex(self) -> String {
        let (sign, letters) = match self.digits {
            Digits::Unsigned => ("", ""),
            Digits::Signed => ("-?", ""),
            Digits::LowerHex => ("", "a-f"),
            Digits::UpperHex => ("", "A-F"),
        };
        let start = [sign, self.prefix()].concat();
        match self.precision {
            0 => format!("{start}[0-9{letters}]+"),
            count => format!("{start}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{count}}}"),
        }
    }

    /// The value of a text that `regex` matched.
    pub fn read(self, text: &[u8]) -> BigInt {
        let digits = text.strip_prefix(self.prefix().as_bytes()).unwrap_or(text);
        // Only `0X`, matched when case is ignored, does not parse. FileCheck reads such a number as zero.
        BigInt::parse_bytes(digits, self.radix()).unwrap_or_default()
    }

    pub fn write(self, value: &BigInt) -> Result<String, NoValue> {
        let sign = if value.sign() == Sign::Minus { "-" } else { "" };
        if value.sign() == Sign::Minus && self.digits != Digits::Signed {
            return Err(NoValue::Negative);
        }
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.digits == Digits::UpperHex {
            digits.make_ascii_uppercase();
        }
        Ok(format!(
            "{sign}{}{digits:0>width$}",
            self.prefix(),
            width = self.precision
        ))
    }
}

/// The format, if it names its digits, and the precision.
pub fn parse(mut cursor: Cursor) -> Result<(Option<NumberFormat>, usize), ParseErrorKind> {
    cursor.skip_blanks();
    if !cursor.eat("%") {
        return Err(ParseErrorKind::Format);
    }
    let prefixed = cursor.eat("#");
    let precision = if cursor.eat(".") {
        cursor.number().ok_or(ParseErrorKind::Format)?
    } else {
        0
    };
    if precision > MAX_PRECISION {
        return Err(ParseErrorKind::Precision(MAX_PRECISION));
    }
    let digits = match whitespace::trim_end(cursor.rest()) {
        b"" if !prefixed => return Ok((None, precision)),
        b"u" if !prefixed => Digits::Unsigned,
        b"d" if !prefixed => Digits::Signed,
        b"x" => Digits::LowerHex,
        b"X" => Digits::UpperHex,
        _ => return Err(ParseErrorKind::Format),
    };
    let format = NumberFormat {
        digits,
        precision,
        prefixed,
    };
    Ok((Some(format), precision))
}
