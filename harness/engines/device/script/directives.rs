//! The grammar of BUFFER, LAUNCH, EXPECT and AGREE.

use std::ops::{Range, RangeInclusive};

use super::compare::Tolerance;
use super::cursor::{Mistake, ScriptCursor};
use super::element::{Element, Number};
use super::evaluate::Evaluator;
use super::expression::{Expression, Moment, Term, is_reserved};
use super::{
    Action, Agree, Argument, Buffer, BufferValues, Expect, Given, Launch, ParsedScript, Placement, ScriptDirective,
    ScriptKeyword, input_file,
};

const MAX_BUFFERS: usize = 256;
const MAX_BYTES: usize = if cfg!(fuzzing) { 1 << 16 } else { 256 << 20 };
const MAX_EXPECTED_BYTES: usize = 4 * MAX_BYTES;
const MAX_STRUCT_NESTING: usize = 16;

const PLACEMENTS: [(&str, Placement); 3] = [
    ("device", Placement::Device),
    ("mapped", Placement::Mapped),
    ("variable", Placement::Variable),
];

const ONLY_IN_BUFFER: &str = "only a BUFFER's values may use `random`";
pub const IF_VARIABLE: &str = "if it is a variable of the module, write `variable` after its length";

/// Builds a program a directive at a time.
#[derive(Default)]
pub struct ScriptReader {
    pub program: ParsedScript,
    /// For each buffer, whether a launch so far was given it.
    pub launched: Vec<bool>,
    constants: Evaluator,
    bytes: usize,
    expected_bytes: usize,
}

impl ScriptReader {
    pub fn read(&mut self, directive: &ScriptDirective) -> Result<(), Mistake> {
        let cursor = &mut ScriptCursor::new(&directive.text);
        let (action, example) = match directive.keyword {
            ScriptKeyword::Buffer => (self.buffer(cursor, directive), "BUFFER: x f32[1000] mapped = 2 * i"),
            ScriptKeyword::Launch => (self.launch(cursor), "LAUNCH: scale<<<4, 256>>>(2.5, x)"),
            ScriptKeyword::Expect => (self.expect(cursor, directive), "EXPECT: x = 5 * i within 1 ulp"),
            ScriptKeyword::Agree => (self.agree(cursor), "AGREE: x within 1 ulp"),
        };
        let with_example = |mistake: Mistake| {
            if mistake.is_syntax && mistake.help.is_none() {
                return mistake.help(format!("for example, `{example}`"));
            }
            mistake
        };
        let action = action.map_err(with_example)?;
        if !cursor.peek().is_empty() {
            return Err(with_example(cursor.expected("the end of the line")));
        }
        self.program.actions.push(action);
        Ok(())
    }

    fn buffer(&mut self, cursor: &mut ScriptCursor, directive: &ScriptDirective) -> Result<Action, Mistake> {
        let (name, span) = cursor.word("the buffer's name")?;
        if is_reserved(name) || self.program.buffers.iter().any(|buffer| buffer.name == name) {
            return Err(Mistake::new(span, format!("the name `{name}` is taken")));
        }
        let (spelt, type_span) = cursor.word("a type")?;
        let element = Element::named(spelt).ok_or_else(|| {
            let types = Element::NAMED.map(|(name, _)| name).join(", ");
            Mistake::new(type_span.clone(), format!("there is no type `{spelt}`"))
                .help(format!("the types are {types}"))
        })?;
        cursor.expect("[")?;
        let length = self.count(cursor, "a buffer's length", 1..=u32::MAX)? as usize;
        cursor.expect("]")?;
        self.bytes += length * element.size();
        if self.bytes > MAX_BYTES || self.program.buffers.len() == MAX_BUFFERS {
            let message = format!(
                "a test may have at most {MAX_BUFFERS} buffers, of {} MiB in all",
                MAX_BYTES >> 20
            );
            return Err(Mistake::new(cursor.since(type_span.start), message));
        }
        let placement = PLACEMENTS.into_iter().find(|(word, _)| cursor.eat(word));
        let initial = match cursor.peek() {
            "" => None,
            "=" => Some(self.values(cursor, directive, length)?),
            _ if placement.is_some() => return Err(cursor.expected("`=`")),
            _ => return Err(cursor.expected("`mapped`, `variable` or `=`")),
        };
        for (_, moment, span) in initial.iter().flat_map(BufferValues::reads) {
            if moment == Moment::New {
                return Err(Mistake::new(span, "only an EXPECT may use `new`"));
            }
        }
        self.program.buffers.push(Buffer {
            name: name.to_owned(),
            span,
            element,
            length,
            placement: placement.map_or(Placement::Device, |(_, placement)| placement),
            initial,
        });
        self.launched.push(false);
        Ok(Action::Allocate(self.launched.len() - 1))
    }

    /// Reads `=` and then a file, one expression, or a list of exactly `length`.
    fn values(
        &self,
        cursor: &mut ScriptCursor,
        directive: &ScriptDirective,
        length: usize,
    ) -> Result<BufferValues, Mistake> {
        cursor.expect("=")?;
        if let Some(file) = &directive.file
            && let Some((_, span)) = input_file::take_path(cursor)?
        {
            return Ok(BufferValues::File(file.clone(), span));
        }
        let start = cursor.position();
        let closer = if cursor.eat("[") {
            Some("]")
        } else if cursor.eat("{") {
            Some("}")
        } else {
            None
        };
        let mut values = vec![Expression::parse(cursor, &self.program.buffers, true)?];
        while cursor.eat(",") && closer != Some(cursor.peek()) {
            values.push(Expression::parse(cursor, &self.program.buffers, true)?);
        }
        if let Some(closer) = closer {
            cursor.expect(closer)?;
        }
        if values.len() != length && (closer.is_some() || values.len() > 1) {
            let message = format!("the list's length is {}, and it must be {length}", values.len());
            return Err(Mistake::new(cursor.since(start), message));
        }
        Ok(BufferValues::Expressions(values))
    }

    fn launch(&mut self, cursor: &mut ScriptCursor) -> Result<Action, Mistake> {
        let Some((kernel, span)) = cursor.take_until("<<<").filter(|(kernel, _)| !kernel.is_empty()) else {
            return Err(cursor.expected("a kernel's name and `<<<`"));
        };
        cursor.expect("<<<")?;
        let (grid, of_grid) = self.dimensions(cursor)?;
        cursor.expect(",")?;
        let (block, of_block) = self.dimensions(cursor)?;
        let shared = if cursor.eat(",") {
            self.count(cursor, "a size in bytes", 0..=u32::MAX)?
        } else {
            0
        };
        cursor.expect(">>>")?;
        let start = cursor.position();
        cursor.expect("(")?;
        let arguments = if cursor.eat(")") {
            Vec::new()
        } else {
            self.arguments(cursor, ")", 0)?
        };
        let arguments_span = cursor.since(start);
        for (launched, buffer) in self.launched.iter_mut().zip(&self.program.buffers) {
            *launched |= buffer.placement == Placement::Variable;
        }
        Ok(Action::Launch(Launch {
            kernel: kernel.to_owned(),
            span,
            grid,
            block,
            dimensions: of_grid.max(of_block),
            shared,
            arguments,
            arguments_span,
        }))
    }

    /// Also returns how many are written.
    fn dimensions(&mut self, cursor: &mut ScriptCursor) -> Result<([u32; 3], u32), Mistake> {
        // `(n + 255) / 256` starts as `(4, 2)` does.
        let is_one = Expression::parse(&mut cursor.clone(), &[], false).is_ok();
        let is_tuple = cursor.eat("dim3") || (!is_one && cursor.peek() == "(");
        let mut sizes = [1; 3];
        let mut written = 0;
        if is_tuple {
            cursor.expect("(")?;
        }
        for (axis, size) in sizes.iter_mut().enumerate() {
            if axis > 0 && !(is_tuple && cursor.eat(",")) {
                break;
            }
            *size = self.count(cursor, "a dimension", 1..=u32::MAX)?;
            written += 1;
        }
        if is_tuple {
            cursor.expect(")")?;
        }
        Ok((sizes, written))
    }

    fn arguments(&mut self, cursor: &mut ScriptCursor, closer: &str, nesting: usize) -> Result<Vec<Argument>, Mistake> {
        let mut arguments = Vec::new();
        loop {
            let start = cursor.position();
            let given = self.argument(cursor, nesting)?;
            arguments.push(Argument {
                span: cursor.since(start),
                given,
            });
            if !cursor.eat(",") {
                return cursor.expect(closer).map(|()| arguments);
            }
        }
    }

    fn argument(&mut self, cursor: &mut ScriptCursor, nesting: usize) -> Result<Given, Mistake> {
        let mut ahead = cursor.clone();
        let (first, span) = ahead.take();
        let buffer = self.program.buffers.iter().position(|buffer| buffer.name == first);
        if let Some(buffer) = buffer
            && ahead.peek() != "("
        {
            if self.program.buffers[buffer].placement == Placement::Variable {
                return Err(Mistake::new(span, "a variable of the module is not passed to a kernel"));
            }
            cursor.take();
            self.launched[buffer] = true;
            Ok(Given::Buffer(buffer))
        } else if cursor.eat("null") {
            Ok(Given::Null)
        } else if first == "shared" && ahead.eat("(") {
            *cursor = ahead;
            let bytes = self.count(cursor, "a size in bytes", 1..=u32::MAX)?;
            cursor.expect(")").map(|()| Given::Shared(bytes))
        } else if cursor.eat("{") {
            if nesting == MAX_STRUCT_NESTING {
                return Err(Mistake::new(
                    span,
                    format!("a struct may nest at most {MAX_STRUCT_NESTING} deep"),
                ));
            }
            self.arguments(cursor, "}", nesting + 1).map(Given::Struct)
        } else {
            let (expression, number) = self.constant(cursor)?;
            let cast = match expression.term {
                Term::Cast(element, _) => Some(element),
                _ => None,
            };
            Ok(Given::Number(number, cast))
        }
    }

    fn expect(&mut self, cursor: &mut ScriptCursor, directive: &ScriptDirective) -> Result<Action, Mistake> {
        let start = cursor.position();
        let (buffer, indices) = self.checked_elements(cursor)?;
        let values = self.values(cursor, directive, indices.len())?;
        for part in values.parts() {
            let refuse = |message| Err(Mistake::new(part.span.clone(), message));
            match &part.term {
                Term::Random(..) => return refuse(ONLY_IN_BUFFER),
                Term::Element(read, Moment::New, _) if !self.launched[*read] => {
                    return refuse("no LAUNCH above is given this buffer, so it has no new values");
                }
                _ => {}
            }
        }
        if let BufferValues::Expressions(expressions) = &values
            && let [Expression { span, term }] = &expressions[..]
            && let Term::Element(read, Moment::New, index) = term
            && matches!(index.term, Term::Variable(0))
            && *read == buffer
        {
            return Err(Mistake::new(
                span.clone(),
                "a buffer equals itself, so this checks nothing",
            ));
        }
        let tolerance = self.tolerance(cursor, self.program.buffers[buffer].element)?;
        Ok(Action::Expect(Expect {
            buffer,
            span: cursor.since(start),
            indices,
            values,
            tolerance,
        }))
    }

    fn agree(&mut self, cursor: &mut ScriptCursor) -> Result<Action, Mistake> {
        let start = cursor.position();
        let (buffer, indices) = self.checked_elements(cursor)?;
        let element = self.program.buffers[buffer].element;
        let tolerance = self.tolerance(cursor, element)?;
        let span = cursor.since(start);
        if tolerance.accepts_any_pair(element) {
            let message = format!("every {element} is within this bound, so this checks nothing");
            return Err(Mistake::new(span, message));
        }
        Ok(Action::Agree(Agree {
            buffer,
            span,
            indices,
            tolerance,
        }))
    }

    /// Reads `NAME`, `NAME[3]` or `NAME[8..16]`.
    fn checked_elements(&mut self, cursor: &mut ScriptCursor) -> Result<(usize, Range<usize>), Mistake> {
        let (name, span) = cursor.word("a buffer's name")?;
        let buffer = Buffer::find(&self.program.buffers, name, span.clone())?;
        if !self.launched[buffer] {
            return Err(Mistake::new(
                span,
                format!("no LAUNCH above is given `{name}`, so this checks nothing"),
            )
            .help(format!(
                "this checks what the launches above it leave behind; {IF_VARIABLE}"
            )));
        }
        let Buffer { element, length, .. } = self.program.buffers[buffer];
        let (mut first, mut end) = (0, length as u32);
        if cursor.eat("[") {
            first = self.count(cursor, "the index", 0..=end - 1)?;
            end = if cursor.eat("..") {
                self.count(cursor, "the range's end", first + 1..=end)?
            } else {
                first + 1
            };
            cursor.expect("]")?;
        }
        let indices = first as usize..end as usize;
        self.expected_bytes += indices.len() * element.size();
        if self.expected_bytes > MAX_EXPECTED_BYTES {
            let message = format!(
                "a test's EXPECT and AGREE lines may cover at most {} MiB in all",
                MAX_EXPECTED_BYTES >> 20
            );
            return Err(Mistake::new(cursor.since(span.start), message));
        }
        Ok((buffer, indices))
    }

    fn tolerance(&mut self, cursor: &mut ScriptCursor, element: Element) -> Result<Tolerance, Mistake> {
        if !cursor.eat("within") {
            return Ok(Tolerance::Exact);
        }
        let (expression, number) = self.constant(cursor)?;
        let refuse = |message: &str| Err(Mistake::new(expression.span.clone(), message));
        let bound = number.real();
        if !(0.0..f64::INFINITY).contains(&bound) {
            return refuse("a bound must be finite and not negative");
        }
        let tolerance = match cursor.peek() {
            "ulp" | "ulps" if !element.is_float() => return refuse("integers have no ulp; use `abs`"),
            "ulp" | "ulps" if bound.fract() != 0.0 => return refuse("a bound in ulp must be a whole number"),
            "ulp" | "ulps" => Tolerance::Ulps(bound as u64),
            "abs" | "absolute" => Tolerance::Absolute(bound),
            "rel" | "relative" if bound >= 1.0 => return refuse("a relative bound is a fraction below 1"),
            "rel" | "relative" => Tolerance::Relative(bound),
            _ => return Err(cursor.expected("`ulp`, `abs` or `rel`")),
        };
        cursor.take();
        Ok(tolerance)
    }

    fn constant(&mut self, cursor: &mut ScriptCursor) -> Result<(Expression, Number), Mistake> {
        let expression = Expression::parse(cursor, &self.program.buffers, false)?;
        if expression.any(&mut |term| matches!(term, Term::Random(..))) {
            return Err(Mistake::new(expression.span, ONLY_IN_BUFFER));
        }
        if expression.any(&mut |term| matches!(term, Term::Element(..))) {
            return Err(Mistake::new(
                expression.span,
                "only the values after `=` may read a buffer",
            ));
        }
        let number = self.constants.constant(&expression)?;
        Ok((expression, number))
    }

    fn count(&mut self, cursor: &mut ScriptCursor, what: &str, allowed: RangeInclusive<u32>) -> Result<u32, Mistake> {
        let (expression, number) = self.constant(cursor)?;
        match Element::Unsigned(4).encode(number).map(|bits| bits as u32) {
            Some(count) if allowed.contains(&count) => Ok(count),
            _ => {
                let (least, most) = allowed.into_inner();
                let message = format!("{what} must be a whole number from {least} to {most}, not {number}");
                Err(Mistake::new(expression.span, message))
            }
        }
    }
}
