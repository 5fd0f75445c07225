//! Parses expressions such as `2.5 * x[i] + sum(k in 0..i, k)`.

use super::Buffer;
use super::cursor::{Mistake, ScriptCursor};
use super::element::{Element, Number};
use super::operators::{BINARY_FUNCTIONS, BinaryOperator, INFIX, PREFIX, UNARY_FUNCTIONS, UnaryOperator};
use crate::ground::diagnostic::Span;

/// Together these bound the recursion of parsing, evaluating and dropping.
const MAX_NESTING: usize = 64;
const MAX_TERMS: usize = 500;

const CONSTANTS: [(&str, Number); 5] = [
    ("inf", Number::Real(f64::INFINITY)),
    ("nan", Number::Real(f64::NAN)),
    ("pi", Number::Real(std::f64::consts::PI)),
    ("true", Number::Integer(1)),
    ("false", Number::Integer(0)),
];

const MOMENTS: [(&str, Moment); 2] = [("old", Moment::Old), ("new", Moment::New)];

#[derive(Debug)]
pub struct Expression {
    pub span: Span,
    pub term: Term,
}

#[derive(Debug)]
pub enum Term {
    Number(Number),
    /// Counted from the outermost, which is `i` where there is an index.
    Variable(usize),
    /// An element of a buffer.
    Element(usize, Moment, Box<Expression>),
    /// Its number within the expression, and its bounds.
    Random(u64, Box<[Expression; 2]>),
    Cast(Element, Box<Expression>),
    Unary(UnaryOperator, Box<Expression>),
    Binary(BinaryOperator, Box<[Expression; 2]>),
    And(Box<[Expression; 2]>),
    Or(Box<[Expression; 2]>),
    Choice(Box<[Expression; 3]>),
    /// The start, the end and the summand, which sees one more variable.
    Sum(Box<[Expression; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// As the BUFFER line sets it.
    Old,
    /// As the launches above left it.
    New,
    /// The old value, and an error where another could be meant.
    Unsaid,
}

impl Expression {
    /// Parses an expression that may read `buffers`, and the index `i` if `indexed`.
    pub fn parse(cursor: &mut ScriptCursor, buffers: &[Buffer], indexed: bool) -> Result<Self, Mistake> {
        let variables = if indexed { vec!["i"] } else { Vec::new() };
        let mut parser = ExpressionParser {
            cursor,
            buffers,
            variables,
            nesting: 0,
            terms: 0,
            randoms: 0,
        };
        parser.choice()
    }

    /// Whether `wanted` holds for any term, at any depth.
    pub fn any(&self, wanted: &mut impl FnMut(&Term) -> bool) -> bool {
        wanted(&self.term) || self.operands().iter().any(|operand| operand.any(wanted))
    }

    /// Calls `visitor` on it and on every part, at any depth.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        for operand in self.operands() {
            operand.visit(visitor);
        }
    }

    fn operands(&self) -> &[Self] {
        match &self.term {
            Term::Number(_) | Term::Variable(_) => &[],
            Term::Element(_, _, one) | Term::Cast(_, one) | Term::Unary(_, one) => std::slice::from_ref(one),
            Term::Binary(_, two) | Term::Random(_, two) | Term::And(two) | Term::Or(two) => &two[..],
            Term::Choice(three) | Term::Sum(three) => &three[..],
        }
    }
}

/// Whether `name` already means something in an expression or an argument list.
pub fn is_reserved(name: &str) -> bool {
    ["i", "null"].contains(&name) || find(&CONSTANTS, name).is_some()
}

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

fn names<'a, T>(table: &'a [(&'a str, T)]) -> impl Iterator<Item = &'a str> {
    table.iter().map(|&(name, _)| name)
}

struct ExpressionParser<'p, 't> {
    cursor: &'p mut ScriptCursor<'t>,
    buffers: &'p [Buffer],
    variables: Vec<&'t str>,
    nesting: usize,
    terms: usize,
    randoms: u64,
}

impl ExpressionParser<'_, '_> {
    fn finish(&mut self, start: usize, term: Term) -> Result<Expression, Mistake> {
        self.terms += 1;
        let span = self.cursor.since(start);
        if self.terms > MAX_TERMS {
            return Err(Mistake::new(
                span,
                format!("an expression may have at most {MAX_TERMS} terms"),
            ));
        }
        Ok(Expression { span, term })
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Expression, Mistake>) -> Result<Expression, Mistake> {
        if self.nesting == MAX_NESTING {
            let message = format!("an expression may nest at most {MAX_NESTING} deep");
            return Err(Mistake::new(self.cursor.take().1, message));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// A whole expression, then `closer`.
    fn until(&mut self, closer: &str) -> Result<Expression, Mistake> {
        let inner = self.nested(Self::choice)?;
        self.cursor.expect(closer)?;
        Ok(inner)
    }

    fn choice(&mut self) -> Result<Expression, Mistake> {
        let start = self.cursor.position();
        let condition = self.infix(1)?;
        if !self.cursor.eat("?") {
            return Ok(condition);
        }
        let parts = [condition, self.until(":")?, self.nested(Self::choice)?];
        self.finish(start, Term::Choice(Box::new(parts)))
    }

    fn infix(&mut self, loosest: u8) -> Result<Expression, Mistake> {
        let start = self.cursor.position();
        let mut left = self.operand()?;
        loop {
            let symbol = self.cursor.peek();
            let (precedence, operator) = match INFIX.iter().find(|(known, ..)| *known == symbol) {
                Some(&(_, precedence, operator)) => (precedence, Some(operator)),
                None if symbol == "&&" => (2, None),
                None if symbol == "||" => (1, None),
                None => return Ok(left),
            };
            if precedence < loosest {
                return Ok(left);
            }
            self.cursor.take();
            let operands = Box::new([left, self.infix(precedence + 1)?]);
            let term = match operator {
                Some(operator) => Term::Binary(operator, operands),
                None if symbol == "&&" => Term::And(operands),
                None => Term::Or(operands),
            };
            left = self.finish(start, term)?;
        }
    }

    fn operand(&mut self) -> Result<Expression, Mistake> {
        let start = self.cursor.position();
        if self.cursor.eat("(") {
            return self.until(")");
        }
        let term = if let Some(number) = self.cursor.number()? {
            Term::Number(number)
        } else if let Some(operator) = find(&PREFIX, self.cursor.peek()) {
            self.cursor.take();
            Term::Unary(operator, Box::new(self.nested(Self::operand)?))
        } else {
            let (name, span) = self.cursor.word("a value")?;
            if self.cursor.eat("(") {
                self.call(name, span)?
            } else if self.cursor.eat("[") {
                self.element(name, span, Moment::Unsaid)?
            } else {
                self.name(name, span)?
            }
        };
        self.finish(start, term)
    }

    fn call(&mut self, name: &str, span: Span) -> Result<Term, Mistake> {
        if let Some(element) = Element::named(name) {
            Ok(Term::Cast(element, Box::new(self.until(")")?)))
        } else if let Some(function) = find(&UNARY_FUNCTIONS, name) {
            Ok(Term::Unary(function, Box::new(self.until(")")?)))
        } else if let Some(function) = find(&BINARY_FUNCTIONS, name) {
            Ok(Term::Binary(function, Box::new([self.until(",")?, self.until(")")?])))
        } else if name == "sum" {
            self.sum()
        } else if name == "random" {
            self.randoms += 1;
            Ok(Term::Random(
                self.randoms,
                Box::new([self.until(",")?, self.until(")")?]),
            ))
        } else if let Some(moment) = find(&MOMENTS, name) {
            let (buffer, span) = self.cursor.word("a buffer's name")?;
            self.cursor.expect("[")?;
            let element = self.element(buffer, span, moment)?;
            self.cursor.expect(")").map(|()| element)
        } else if name == "file" {
            Err(Mistake::new(span, "`file(...)` must be all that stands after `=`"))
        } else {
            let known = names(&UNARY_FUNCTIONS)
                .chain(names(&BINARY_FUNCTIONS))
                .chain(names(&Element::NAMED));
            Err(Mistake::new(span, format!("there is no function `{name}`"))
                .suggest(name, known.chain(["sum", "random", "old", "new", "file"])))
        }
    }

    fn sum(&mut self) -> Result<Term, Mistake> {
        let usage = |mistake: Mistake| mistake.help("a sum reads `sum(k in 0..16, k * k)`");
        let (variable, span) = self.cursor.word("a variable").map_err(usage)?;
        self.cursor.expect("in").map_err(usage)?;
        if is_reserved(variable) || self.variables.contains(&variable) {
            return Err(Mistake::new(span, format!("the name `{variable}` is taken")));
        }
        let start = self.until("..")?;
        let end = self.until(",")?;
        self.variables.push(variable);
        let summand = self.until(")")?;
        self.variables.pop();
        Ok(Term::Sum(Box::new([start, end, summand])))
    }

    fn element(&mut self, name: &str, span: Span, moment: Moment) -> Result<Term, Mistake> {
        let buffer = Buffer::find(self.buffers, name, span.clone())?;
        if self.buffers[buffer].initial.is_none() && moment != Moment::New {
            let help = format!("in an EXPECT, `new({name}[...])` is what the launches left there");
            return Err(Mistake::new(span, format!("`{name}` has no initial value to read")).help(help));
        }
        Ok(Term::Element(buffer, moment, Box::new(self.until("]")?)))
    }

    fn name(&self, name: &str, span: Span) -> Result<Term, Mistake> {
        if let Some(variable) = self.variables.iter().position(|known| *known == name) {
            return Ok(Term::Variable(variable));
        }
        if let Some(constant) = find(&CONSTANTS, name) {
            return Ok(Term::Number(constant));
        }
        let buffers = self.buffers.iter().map(|buffer| buffer.name.as_str());
        if name == "i" {
            return Err(Mistake::new(span, "there is no index `i` here"));
        }
        if buffers.clone().any(|buffer| buffer == name) {
            let mistake = Mistake::new(span, format!("`{name}` is a whole buffer, and a number is needed here"));
            return Err(mistake.help(format!("`{name}[...]` gives one of its initial values")));
        }
        let known = self.variables.iter().copied().chain(buffers).chain(names(&CONSTANTS));
        Err(Mistake::new(span, format!("nothing above is called `{name}`")).suggest(name, known))
    }
}
