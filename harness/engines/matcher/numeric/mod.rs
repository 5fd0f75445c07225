//! What stands between `[[#` and `]]`: a format, a definition and an expression over integers of any size.

mod format;

pub use format::NumberFormat;
use num_bigint::BigInt;

use super::cursor::Cursor;
use super::error::{ParseError, ParseErrorKind};
use super::lossy;
use super::variables::{self, Symbols, Variable};

const MAX_DEPTH: usize = 100;

pub const FUNCTIONS: [(&str, Operator); 6] = [
    ("add", Operator::Add),
    ("sub", Operator::Subtract),
    ("mul", Operator::Multiply),
    ("div", Operator::Divide),
    ("min", Operator::Min),
    ("max", Operator::Max),
];

/// Why a variable or an expression cannot be put into a pattern.
#[derive(Clone, Copy, Debug)]
pub enum NoValue {
    Undefined(Variable),
    DivisionByZero,
    Negative,
}

impl NoValue {
    pub fn describe(self, symbols: &Symbols) -> String {
        match self {
            Self::Undefined(variable) => format!("`{}` is not defined", symbols.all[variable].name),
            Self::DivisionByZero => "it divides by zero".into(),
            Self::Negative => "it is negative, and only the format %d can be".into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

#[derive(Debug)]
enum PostfixTerm {
    Literal(BigInt),
    Variable(Variable),
    Apply(Operator),
}

/// Terms in postfix order, so that no length of expression can exhaust the stack.
#[derive(Debug)]
pub struct NumericExpression(Vec<PostfixTerm>);

impl NumericExpression {
    pub fn evaluate(&self, value_of: impl Fn(Variable) -> Option<BigInt>) -> Result<BigInt, NoValue> {
        let mut stack = Vec::new();
        for term in &self.0 {
            let value = match term {
                PostfixTerm::Literal(value) => value.clone(),
                PostfixTerm::Variable(variable) => value_of(*variable).ok_or(NoValue::Undefined(*variable))?,
                PostfixTerm::Apply(operator) => {
                    let right: BigInt = stack.pop().expect("two operands were parsed");
                    let left: BigInt = stack.pop().expect("two operands were parsed");
                    match operator {
                        Operator::Add => left + right,
                        Operator::Subtract => left - right,
                        Operator::Multiply => left * right,
                        Operator::Divide => left.checked_div(&right).ok_or(NoValue::DivisionByZero)?,
                        Operator::Min => left.min(right),
                        Operator::Max => left.max(right),
                    }
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().expect("an operand was parsed"))
    }
}

pub struct NumericBlock {
    pub format: NumberFormat,
    pub defines: Option<Variable>,
    /// `None` for any number.
    pub expression: Option<NumericExpression>,
}

impl NumericBlock {
    /// Parses all that `cursor` has left. `line` is the directive's.
    pub fn parse(mut cursor: Cursor, symbols: &mut Symbols, line: Option<usize>) -> Result<Self, ParseError> {
        let whole = cursor.rest_span();
        let (explicit, precision) = leading_format(&mut cursor)?;
        let mut definition = None;
        if let Some(colon) = cursor.position(b':') {
            definition = Some(cursor.limited(colon));
            cursor.at += colon + 1;
        }
        cursor.skip_blanks();
        let mut parser = NumericParser {
            cursor,
            symbols,
            line,
            terms: Vec::new(),
            formats: Vec::new(),
        };
        if parser.cursor.eat("==") || !parser.cursor.is_done() {
            parser.sum(0)?;
            if !parser.cursor.is_done() {
                return Err(parser.expected("`+` or `-`"));
            }
        }
        let NumericParser { terms, formats, .. } = parser;
        if explicit.is_none() && formats.iter().any(|format| *format != formats[0]) {
            return Err(ParseErrorKind::FormatConflict.at(whole));
        }
        let implied = formats.first().copied().unwrap_or(NumberFormat::unsigned(precision));
        let format = explicit.unwrap_or(implied);
        let defines = match definition {
            Some(cursor) => Some(define(cursor, symbols, format, line)?),
            None => None,
        };
        Ok(Self {
            format,
            defines,
            expression: (!terms.is_empty()).then_some(NumericExpression(terms)),
        })
    }

    /// Parses the older form `@LINE`, `@LINE+n` or `@LINE-n`, which has no `#`.
    pub fn parse_line_offset(mut cursor: Cursor) -> Result<Self, ParseError> {
        let whole = cursor.rest_span();
        let name = variables::name(&mut cursor)?;
        if name != b"@LINE" {
            return Err(ParseErrorKind::PseudoVariable(lossy(name)).at(whole));
        }
        let mut terms = vec![PostfixTerm::Variable(variables::LINE)];
        let malformed = || ParseErrorKind::Expected("`@LINE`, `@LINE+n` or `@LINE-n`").at(whole.clone());
        if let Some(operator) = sign(&mut cursor) {
            let offset = literal(&mut cursor, false).ok_or_else(malformed)?;
            terms.push(PostfixTerm::Literal(offset));
            terms.push(PostfixTerm::Apply(operator));
        }
        if !cursor.is_done() {
            return Err(malformed());
        }
        Ok(Self {
            format: NumberFormat::default(),
            defines: None,
            expression: Some(NumericExpression(terms)),
        })
    }
}

/// Reads a format and its comma, if the block opens with them. Returns what [`format::parse`] does.
fn leading_format(cursor: &mut Cursor) -> Result<(Option<NumberFormat>, usize), ParseError> {
    let Some(comma) = cursor.position(b',') else {
        return Ok((None, 0));
    };
    // After a `(`, the comma separates the arguments of a call.
    if cursor.rest()[..comma].contains(&b'(') {
        return Ok((None, 0));
    }
    let written = cursor.limited(comma);
    cursor.at += comma + 1;
    format::parse(written).map_err(|kind| kind.at(written.rest_span()))
}

/// Defines the variable whose name is all that `cursor` has left.
fn define(
    mut cursor: Cursor,
    symbols: &mut Symbols,
    format: NumberFormat,
    line: Option<usize>,
) -> Result<Variable, ParseError> {
    let span = cursor.rest_span();
    cursor.skip_blanks();
    let name = variables::name(&mut cursor)?;
    cursor.skip_blanks();
    if !cursor.is_done() {
        return Err(ParseErrorKind::VariableName.at(span));
    }
    symbols.define_number(name, format, line).map_err(|kind| kind.at(span))
}

fn sign(cursor: &mut Cursor) -> Option<Operator> {
    if cursor.eat("+") {
        Some(Operator::Add)
    } else if cursor.eat("-") {
        Some(Operator::Subtract)
    } else {
        None
    }
}

/// A whole text as an unsigned number, in any of the radixes that LLVM's tools take.
pub fn parse_integer(text: &[u8]) -> Option<u32> {
    let mut cursor = Cursor::new(text, 0);
    let value = literal(&mut cursor, true)?;
    if !cursor.is_done() || text.starts_with(b"-") {
        return None;
    }
    value.try_into().ok()
}

/// A literal in decimal or, with `any_radix`, after `0x`, `0b`, `0o` or a leading zero.
fn literal(cursor: &mut Cursor, any_radix: bool) -> Option<BigInt> {
    let negative = cursor.eat("-");
    let (radix, marker) = match cursor.rest() {
        [b'0', b'x' | b'X', ..] if any_radix => (16, 2),
        [b'0', b'b' | b'B', ..] if any_radix => (2, 2),
        [b'0', b'o', ..] if any_radix => (8, 2),
        [b'0', b'0'..=b'9', ..] if any_radix => (8, 1),
        _ => (10, 0),
    };
    cursor.at += marker;
    let value = match cursor.take_while(|byte| char::from(byte).is_digit(radix)) {
        // FileCheck reads a bare `0x` as zero, unless it ends the expression.
        [] if marker > 0 && !cursor.rest().trim_ascii().is_empty() => BigInt::ZERO,
        digits => BigInt::parse_bytes(digits, radix)?,
    };
    Some(if negative { -value } else { value })
}

struct NumericParser<'a> {
    cursor: Cursor<'a>,
    symbols: &'a mut Symbols,
    line: Option<usize>,
    terms: Vec<PostfixTerm>,
    /// Of the variables used.
    formats: Vec<NumberFormat>,
}

impl NumericParser<'_> {
    fn expected(&self, what: &'static str) -> ParseError {
        ParseErrorKind::Expected(what).at(self.cursor.rest_span())
    }

    fn sum(&mut self, depth: usize) -> Result<(), ParseError> {
        if depth > MAX_DEPTH {
            return Err(ParseErrorKind::TooDeep(MAX_DEPTH).at(self.cursor.rest_span()));
        }
        self.operand(depth)?;
        while let Some(operator) = sign(&mut self.cursor) {
            self.operand(depth)?;
            self.terms.push(PostfixTerm::Apply(operator));
        }
        Ok(())
    }

    fn sum_before(&mut self, end: &'static str, depth: usize) -> Result<(), ParseError> {
        self.sum(depth + 1)?;
        if self.cursor.eat(end.trim_matches('`')) {
            Ok(())
        } else {
            Err(self.expected(end))
        }
    }

    fn operand(&mut self, depth: usize) -> Result<(), ParseError> {
        self.cursor.skip_blanks();
        if self.cursor.eat("(") {
            self.sum_before("`)`", depth)?;
        } else if let Ok(name) = variables::name(&mut self.cursor) {
            self.named(name, depth)?;
        } else {
            let missing = self.expected("a number, a variable or `(`");
            let value = literal(&mut self.cursor, true).ok_or(missing)?;
            self.terms.push(PostfixTerm::Literal(value));
        }
        self.cursor.skip_blanks();
        Ok(())
    }

    /// A call or a variable, whose name has just been read.
    fn named(&mut self, name: &[u8], depth: usize) -> Result<(), ParseError> {
        let span = self.cursor.at - name.len()..self.cursor.at;
        self.cursor.skip_blanks();
        if self.cursor.eat("(") {
            let function = FUNCTIONS.iter().find(|function| function.0.as_bytes() == name);
            let (_, operator) = function.ok_or_else(|| ParseErrorKind::Function(lossy(name)).at(span))?;
            self.sum_before("`,`", depth)?;
            self.sum_before("`)`", depth)?;
            self.terms.push(PostfixTerm::Apply(*operator));
            return Ok(());
        }
        if name.starts_with(b"@") && name != b"@LINE" {
            return Err(ParseErrorKind::PseudoVariable(lossy(name)).at(span));
        }
        let variable = self.symbols.number(name);
        let symbol = &self.symbols.all[variable];
        if self.line.is_some() && symbol.line == self.line {
            return Err(ParseErrorKind::UsedWhereDefined(lossy(name)).at(span));
        }
        self.formats.push(symbol.format);
        self.terms.push(PostfixTerm::Variable(variable));
        Ok(())
    }
}
