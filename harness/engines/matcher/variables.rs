//! Variables: their names while a check file is parsed, and their values while it runs.

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::error::{ParseError, ParseErrorKind};
use super::lossy;
use super::numeric::NumberFormat;

/// An index into [`Symbols::all`].
pub type Variable = usize;

/// The numeric variable `@LINE`.
pub const LINE: Variable = 0;

#[derive(Debug)]
pub struct VariableInfo {
    pub name: String,
    /// Of a numeric variable.
    pub format: NumberFormat,
    /// The line of a numeric variable's definition, if that is where it first appears.
    pub line: Option<usize>,
    /// Whether a definition of this string variable has been read.
    pub defined: bool,
    /// Whether a wildcard made its latest definition, so that it stands for a whole name.
    pub holds_name: bool,
}

/// String and numeric variables are separate, though no name may be defined as both.
#[derive(Debug)]
pub struct Symbols {
    pub all: Vec<VariableInfo>,
    strings: FxHashMap<Box<[u8]>, Variable>,
    numbers: FxHashMap<Box<[u8]>, Variable>,
}

impl Symbols {
    pub fn new() -> Self {
        let mut symbols = Self {
            all: Vec::new(),
            strings: FxHashMap::default(),
            numbers: FxHashMap::default(),
        };
        symbols.number(b"@LINE");
        symbols
    }

    fn intern(all: &mut Vec<VariableInfo>, table: &mut FxHashMap<Box<[u8]>, Variable>, name: &[u8]) -> Variable {
        if let Some(&variable) = table.get(name) {
            return variable;
        }
        let variable = all.len();
        table.insert(name.into(), variable);
        all.push(VariableInfo {
            name: lossy(name),
            format: NumberFormat::default(),
            line: None,
            defined: false,
            holds_name: false,
        });
        variable
    }

    pub fn string(&mut self, name: &[u8]) -> Variable {
        Self::intern(&mut self.all, &mut self.strings, name)
    }

    pub fn number(&mut self, name: &[u8]) -> Variable {
        Self::intern(&mut self.all, &mut self.numbers, name)
    }

    pub fn define_string(&mut self, name: &[u8], holds_name: bool) -> Result<Variable, ParseErrorKind> {
        if name.starts_with(b"@") {
            return Err(ParseErrorKind::VariableName);
        }
        if self.numbers.contains_key(name) {
            return Err(ParseErrorKind::MixedVariable(lossy(name)));
        }
        let variable = self.string(name);
        self.all[variable].defined = true;
        self.all[variable].holds_name = holds_name;
        Ok(variable)
    }

    pub fn define_number(
        &mut self,
        name: &[u8],
        format: NumberFormat,
        line: Option<usize>,
    ) -> Result<Variable, ParseErrorKind> {
        if name.starts_with(b"@") {
            return Err(ParseErrorKind::VariableName);
        }
        if let Some(&string) = self.strings.get(name)
            && self.all[string].defined
        {
            return Err(ParseErrorKind::MixedVariable(lossy(name)));
        }
        let is_new = !self.numbers.contains_key(name);
        let variable = self.number(name);
        let symbol = &mut self.all[variable];
        if is_new {
            symbol.format = format;
            symbol.line = line;
        }
        if symbol.format == format {
            Ok(variable)
        } else {
            Err(ParseErrorKind::FormatChanged(lossy(name)))
        }
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Reads a variable's name, with its `$` or `@`. Leaves the cursor alone if there is none.
pub fn name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8], ParseError> {
    let mut after = *cursor;
    after.next_if(|byte| byte == b'$' || byte == b'@');
    if after.take_while(is_name_byte).first().is_none_or(u8::is_ascii_digit) {
        return Err(ParseErrorKind::VariableName.at(cursor.rest_span()));
    }
    let name = after.since(cursor.at);
    *cursor = after;
    Ok(name)
}

#[derive(Clone, Debug)]
pub enum VariableValue<'a> {
    Text(&'a [u8]),
    Number(BigInt),
}

pub struct VariableValues<'a> {
    values: Vec<Option<VariableValue<'a>>>,
    /// Each assignment since the last `settle`, with the value that it replaced.
    changes: Vec<(Variable, Option<VariableValue<'a>>)>,
    /// The value of `@LINE`.
    pub line: Option<usize>,
}

impl<'a> VariableValues<'a> {
    pub fn new(symbols: &Symbols) -> Self {
        Self {
            values: vec![None; symbols.all.len()],
            changes: Vec::new(),
            line: None,
        }
    }

    pub fn text(&self, variable: Variable) -> Option<&'a [u8]> {
        if let Some(VariableValue::Text(text)) = self.values[variable] {
            Some(text)
        } else {
            None
        }
    }

    pub fn number(&self, variable: Variable) -> Option<BigInt> {
        match &self.values[variable] {
            Some(VariableValue::Number(number)) => Some(number.clone()),
            _ if variable == LINE => self.line.map(BigInt::from),
            _ => None,
        }
    }

    pub fn set(&mut self, variable: Variable, value: VariableValue<'a>) {
        let old = self.values[variable].replace(value);
        self.changes.push((variable, old));
    }

    /// The variables set in this block, the latest first.
    pub fn recent(&self) -> impl Iterator<Item = Variable> {
        self.changes.iter().rev().map(|(variable, _)| *variable)
    }

    /// A point that `undo` can return to, until the next `settle`.
    pub fn mark(&self) -> usize {
        self.changes.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for (variable, old) in self.changes.drain(mark..).rev() {
            self.values[variable] = old;
        }
    }

    /// Ends a block. With `scoped`, the variables whose names do not start with `$` lose their values.
    pub fn settle(&mut self, symbols: &Symbols, scoped: bool) {
        for (variable, _) in self.changes.drain(..) {
            if scoped && !symbols.all[variable].name.starts_with('$') {
                self.values[variable] = None;
            }
        }
    }
}
