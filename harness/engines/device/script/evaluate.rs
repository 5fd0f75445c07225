//! Computes expressions and the contents of buffers, within a budget.

use std::collections::HashMap;
use std::ops::Range;

use super::cursor::Mistake;
use super::element::{Element, Number};
use super::expression::{Expression, Moment, Term};
use super::operators::{self, Undefined};
use super::{Buffer, BufferValues, Expect, is_float_poison, npy, random};
use crate::ground::diagnostic::Span;

/// The terms that one script may evaluate.
const BUDGET: u64 = if cfg!(fuzzing) { 100_000 } else { 500_000_000 };

#[derive(Default)]
pub struct Evaluator {
    /// The initial contents of each buffer declared so far. Empty for one that has none.
    initial: Vec<(Element, Vec<u8>)>,
    /// What the launches left in the buffers that the EXPECT in hand reads with `new`.
    pub current: HashMap<usize, Vec<u8>>,
    /// Of the buffer in hand, for `random`.
    seed: u64,
    is_real: bool,
    variables: Vec<i128>,
    /// Of the budget.
    spent: u64,
}

impl Evaluator {
    /// Computes and keeps the contents of the next buffer.
    pub fn declare(&mut self, buffer: &Buffer) -> Result<(), Mistake> {
        self.seed = buffer.name.bytes().map(u64::from).fold(0, random::mix);
        self.is_real = buffer.element.is_float();
        let bytes = match &buffer.initial {
            Some(values) => self.fill(buffer.element, 0..buffer.length, values)?,
            None => Vec::new(),
        };
        self.initial.push((buffer.element, bytes));
        Ok(())
    }

    pub fn initial(&self, buffer: usize) -> &[u8] {
        &self.initial[buffer].1
    }

    /// The bytes that `expect` wants to see.
    pub fn expected(&mut self, element: Element, expect: &Expect) -> Result<Vec<u8>, Mistake> {
        let bytes = self.fill(element, expect.indices.clone(), &expect.values)?;
        let is_unchecked = |at| expect.tolerance.accepts_everything(element, element.read(&bytes, at));
        if (0..expect.indices.len()).all(is_unchecked) {
            let message = format!("every {element} is within this bound, so this checks nothing");
            return Err(Mistake::new(expect.span.clone(), message));
        }
        Ok(bytes)
    }

    /// The bytes of the elements `indices` of a buffer.
    fn fill(&mut self, element: Element, indices: Range<usize>, values: &BufferValues) -> Result<Vec<u8>, Mistake> {
        match values {
            BufferValues::Expressions(expressions) => self.compute(element, indices, expressions),
            BufferValues::File(file, span) => from_file(element, indices.len(), file, span),
        }
    }

    fn compute(&mut self, element: Element, indices: Range<usize>, values: &[Expression]) -> Result<Vec<u8>, Mistake> {
        let first = indices.start;
        let count = indices.len();
        if let [only] = values {
            // An expression that does not read `i` is computed once.
            if count > 1 && !only.any(&mut |term| matches!(term, Term::Variable(0) | Term::Random(..))) {
                return Ok(self.compute(element, first..first + 1, values)?.repeat(count));
            }
            self.afford(count as u128, only)?;
        }
        let mut bytes = Vec::with_capacity(count * element.size());
        for (index, expression) in indices.zip(values.iter().cycle()) {
            self.variables.clear();
            self.variables.push(index as i128);
            let bits = self
                .value(expression)
                .and_then(|number| encode(element, number, &expression.span));
            let at_index = |mistake: Mistake| Mistake {
                message: format!("{}, at i = {index}", mistake.message),
                ..mistake
            };
            element.append(&mut bytes, bits.map_err(at_index)?);
        }
        Ok(bytes)
    }

    /// The value of an expression that has no index.
    pub fn constant(&mut self, expression: &Expression) -> Result<Number, Mistake> {
        self.variables.clear();
        self.value(expression)
    }

    /// Refuses, before the work is done, to evaluate `expression` more often than the budget allows.
    fn afford(&self, times: u128, expression: &Expression) -> Result<(), Mistake> {
        let mut terms = 0;
        expression.visit(&mut |_| terms += 1);
        if times.saturating_mul(terms) <= BUDGET.saturating_sub(self.spent).into() {
            return Ok(());
        }
        let message = format!(
            "a test's expressions may take at most {} million steps",
            BUDGET / 1_000_000
        );
        Err(Mistake::new(expression.span.clone(), message).help("use a smaller buffer, or a formula without `sum`"))
    }

    fn value(&mut self, expression: &Expression) -> Result<Number, Mistake> {
        self.spent += 1;
        let computed = match &expression.term {
            Term::Number(number) => Ok(*number),
            Term::Variable(variable) => Ok(Number::Integer(self.variables[*variable])),
            Term::Element(buffer, moment, index) => Ok(self.element(*buffer, *moment, index)?),
            Term::Random(number, bounds) => Ok(self.random(*number, bounds, &expression.span)?),
            Term::Cast(element, operand) => Ok(self.cast(*element, operand)?),
            Term::Unary(operator, operand) => operator(self.value(operand)?),
            Term::Binary(operator, operands) => operator(self.value(&operands[0])?, self.value(&operands[1])?),
            Term::And(both) => Ok(Number::Integer((self.holds(&both[0])? && self.holds(&both[1])?).into())),
            Term::Or(either) => Ok(Number::Integer(
                (self.holds(&either[0])? || self.holds(&either[1])?).into(),
            )),
            Term::Choice(parts) => {
                let chosen = if self.holds(&parts[0])? { &parts[1] } else { &parts[2] };
                return self.value(chosen);
            }
            Term::Sum(parts) => Ok(self.sum(parts)?),
        };
        computed.map_err(|why| undefined(expression, why))
    }

    fn holds(&mut self, condition: &Expression) -> Result<bool, Mistake> {
        Ok(self.value(condition)?.is_true())
    }

    fn integer(&mut self, expression: &Expression) -> Result<i128, Mistake> {
        operators::integer(self.value(expression)?).map_err(|why| undefined(expression, why))
    }

    fn cast(&mut self, element: Element, operand: &Expression) -> Result<Number, Mistake> {
        let number = self.value(operand)?;
        if !element.is_float() && !number.real().is_finite() {
            return Err(Mistake::new(
                operand.span.clone(),
                format!("{number} has no value as {element}"),
            ));
        }
        Ok(element.decode(element.wrap(number)))
    }

    fn element(&mut self, buffer: usize, moment: Moment, index: &Expression) -> Result<Number, Mistake> {
        let at = self.integer(index)?;
        let (element, initial) = &self.initial[buffer];
        let is_new = moment == Moment::New;
        let bytes = if is_new { &self.current[&buffer] } else { initial };
        let length = bytes.len() / element.size();
        let refuse = |message| Err(Mistake::new(index.span.clone(), message));
        let Some(at) = usize::try_from(at).ok().filter(|&at| at < length) else {
            return refuse(format!("index {at} is outside a buffer of {length} elements"));
        };
        let bits = element.read(bytes, at);
        if is_new && is_float_poison(*element, bits) {
            return refuse(format!("`new` reads element {at}, which no kernel wrote"));
        }
        Ok(element.decode(bits))
    }

    fn random(&mut self, number: u64, [least, most]: &[Expression; 2], span: &Span) -> Result<Number, Mistake> {
        let least = self.value(least)?;
        let most = self.value(most)?;
        let variables = self.variables.iter().map(|&variable| variable as u64);
        let bits = variables.fold(random::mix(self.seed, number), random::mix);
        random::between(least, most, self.is_real, bits).ok_or_else(|| {
            Mistake::new(
                span.clone(),
                format!("no random value can be drawn from {least} to {most}"),
            )
        })
    }

    fn sum(&mut self, [start, end, summand]: &[Expression; 3]) -> Result<Number, Mistake> {
        let start = self.integer(start)?;
        let end = self.integer(end)?;
        self.afford(end.max(start).abs_diff(start), summand)?;
        let mut total = Number::Integer(0);
        for variable in start..end {
            self.variables.push(variable);
            let addend = self.value(summand)?;
            self.variables.pop();
            total = operators::add(total, addend).map_err(|why| undefined(summand, why))?;
        }
        Ok(total)
    }
}

fn from_file(element: Element, length: usize, file: &[u8], span: &Span) -> Result<Vec<u8>, Mistake> {
    let unusable = |cause| Mistake::new(span.clone(), format!("this is no `.npy` file for the buffer: {cause}"));
    let (stored, bytes) = npy::read(file, length).map_err(unusable)?;
    if stored == element {
        return Ok(bytes);
    }
    let mut converted = Vec::with_capacity(length * element.size());
    for at in 0..length {
        let number = stored.decode(stored.read(&bytes, at));
        let misfit = || Mistake::new(span.clone(), format!("{number} does not fit in {element}, at i = {at}"));
        element.append(&mut converted, element.encode(number).ok_or_else(misfit)?);
    }
    Ok(converted)
}

fn undefined(expression: &Expression, why: Undefined) -> Mistake {
    Mistake::new(expression.span.clone(), why.to_string())
}

pub fn encode(element: Element, number: Number, span: &Span) -> Result<u64, Mistake> {
    element.encode(number).ok_or_else(|| {
        Mistake::new(span.clone(), format!("{number} does not fit in {element}"))
            .help(format!("`{element}(...)` converts a value as a cast would"))
    })
}
