//! Walks the statements of a PTX module and reports each as an event. It keeps nothing, and leaves types and
//! operands to ptxas. May depend on `lexer` and `event`.

use std::borrow::Cow;

use super::event::{Extent, PtxDeclaration, PtxEvent};
use super::lexer::PtxLexer;
use super::operand::integer;
use crate::engines::functions::ptx_tokens::PtxToken;
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;

const STATE_SPACES: [&[u8]; 7] = [b"global", b"const", b"shared", b"local", b"tex", b"reg", b"param"];

/// Real declarations have fewer than ten.
const QUALIFIER_LIMIT: usize = 64;

struct PtxParser<'a, F> {
    lexer: PtxLexer<'a>,
    emit: F,
    /// Where the statement in hand starts.
    statement: usize,
    /// Those of the function whose header is being read. `None` inside their own list.
    results: Option<Vec<PtxDeclaration<'a>>>,
}

pub fn parse<'a>(text: &'a [u8], emit: impl FnMut(PtxEvent<'a>)) -> Result<(), Damage> {
    let mut parser = PtxParser::new(text, emit)?;
    while !parser.lexer.is_done() {
        parser.statement = parser.lexer.next.start;
        if parser.lexer.next.is_directive() {
            parser.directive(false)?;
        } else if !parser.lexer.eat(b";")? {
            return Err(parser.expected("a directive"));
        }
    }
    Ok(())
}

/// Walks statements that are in no function, as those of inline assembly are.
pub fn parse_statements<'a>(text: &'a [u8], emit: impl FnMut(PtxEvent<'a>)) -> Result<(), Damage> {
    let mut parser = PtxParser::new(text, emit)?;
    while !parser.lexer.is_done() {
        parser.local_statement()?;
    }
    Ok(())
}

impl<'a, F: FnMut(PtxEvent<'a>)> PtxParser<'a, F> {
    fn new(text: &'a [u8], emit: F) -> Result<Self, Damage> {
        Ok(Self {
            lexer: PtxLexer::new(text)?,
            emit,
            statement: 0,
            results: Some(Vec::new()),
        })
    }

    fn expected(&self, what: &str) -> Damage {
        let PtxToken { text, start } = self.lexer.next;
        if text.is_empty() {
            return Damage::at(self.statement, "the file ends inside this statement");
        }
        let found = lossy(&text[..text.len().min(40)]);
        Damage::at(start, format!("expected {what}, found `{found}`"))
    }

    /// The next token of a statement that cannot end here.
    #[inline]
    fn take(&mut self) -> Result<PtxToken<'a>, Damage> {
        if self.lexer.is_done() {
            Err(self.expected("more"))
        } else {
            self.lexer.advance()
        }
    }

    fn skip_past(&mut self, end: &[u8]) -> Result<(), Damage> {
        while self.take()?.text != end {}
        Ok(())
    }

    fn directive(&mut self, is_local: bool) -> Result<(), Damage> {
        match self.lexer.next.text {
            b".version" | b".target" | b".address_size" => self.setting(),
            b".file" | b".loc" => {
                self.source_position()?;
                self.annotation();
                Ok(())
            }
            b".section" => self.section(),
            b".alias" => {
                self.take()?;
                let alias = self.name()?;
                self.lexer.eat(b",")?;
                let function = self.name()?;
                (self.emit)(PtxEvent::Alias { alias, function });
                self.operands(b";")?;
                Ok(())
            }
            b".pragma" | b".callprototype" | b".calltargets" | b".branchtargets" => {
                self.skip_past(b";")?;
                self.annotation();
                Ok(())
            }
            _ => self.declaration(is_local),
        }
    }

    fn annotation(&mut self) {
        (self.emit)(PtxEvent::Annotation(self.statement..self.lexer.consumed));
    }

    fn setting(&mut self) -> Result<(), Damage> {
        let directive = self.take()?.text;
        loop {
            let value = self.take()?.text;
            (self.emit)(PtxEvent::Setting { directive, value });
            if !self.lexer.eat(b",")? {
                return Ok(());
            }
        }
    }

    /// Debug data, in which a word that is no size, section or number must be an identifier.
    fn section(&mut self) -> Result<(), Damage> {
        while !matches!(self.lexer.next.text, b"{" | b"}") {
            self.take()?;
        }
        loop {
            let token = self.take()?;
            if token.text == b"}" {
                return Ok(());
            }
            let is_sized = matches!(token.text, [b'.', b'b', b'0'..=b'9', ..]);
            let is_section = token.is_directive() && !token.text[1..].contains(&b'.');
            if token.is_word() && !token.is_number() && !is_sized && !is_section {
                (self.emit)(PtxEvent::DebugName(token.span()));
            }
        }
    }

    /// These directives have no semicolon, so they end where their operands do.
    fn source_position(&mut self) -> Result<(), Damage> {
        self.take()?;
        loop {
            match self.lexer.next.text {
                b"function_name" => {
                    self.take()?;
                    self.take()?
                }
                b"," | b"+" | b"inlined_at" | [b'"' | b'0'..=b'9', ..] => self.take()?,
                _ => return Ok(()),
            };
        }
    }

    fn declaration(&mut self, is_local: bool) -> Result<(), Damage> {
        let mut declared = self.declarator()?;
        if declared.has(b"func") || declared.has(b"entry") {
            return self.function(declared, is_local);
        }
        if !is_local && !STATE_SPACES.iter().any(|space| declared.has(space)) {
            return Err(Damage::at(self.statement, "this directive is unknown"));
        }
        loop {
            let qualifiers = declared.qualifiers.clone();
            if is_local {
                (self.emit)(PtxEvent::LocalVariable(declared));
            } else {
                (self.emit)(PtxEvent::Variable(declared));
            }
            if self.operands(b",")? != b"," {
                return Ok(());
            }
            declared = PtxDeclaration {
                qualifiers,
                name: self.name()?,
                extent: self.extent()?,
            };
        }
    }

    fn declarator(&mut self) -> Result<PtxDeclaration<'a>, Damage> {
        let mut qualifiers = Vec::new();
        while self.lexer.next.is_directive() {
            let word = self.take()?;
            if matches!(self.lexer.next.text, b"[" | b"=" | b";" | b",") {
                // No name follows, so this is the name, though it starts with a dot.
                return Ok(PtxDeclaration {
                    qualifiers,
                    name: word.span(),
                    extent: self.extent()?,
                });
            }
            if qualifiers.len() >= QUALIFIER_LIMIT {
                return Err(Damage::at(
                    word.start,
                    format!("a declaration has more than {QUALIFIER_LIMIT} directives"),
                ));
            }
            qualifiers.push(word.text);
            if word.text.ends_with(b".align") && self.lexer.next.is_number() {
                qualifiers.push(self.take()?.text);
            } else if word.text.ends_with(b".attribute") {
                self.attribute()?;
            } else if word.text.ends_with(b".func") || word.text.ends_with(b".entry") {
                if self.lexer.eat(b".attribute")? {
                    self.attribute()?;
                }
                if self.results.take().is_none() {
                    return Err(Damage::at(word.start, "a function cannot be a result"));
                }
                self.results = Some(self.declarator_list()?);
                break;
            }
        }
        Ok(PtxDeclaration {
            qualifiers,
            name: self.name()?,
            extent: self.extent()?,
        })
    }

    fn attribute(&mut self) -> Result<(), Damage> {
        let mut depth = 0usize;
        loop {
            match self.take()?.text {
                b"(" => depth += 1,
                b")" if depth <= 1 => return Ok(()),
                b")" => depth -= 1,
                _ => {}
            }
        }
    }

    /// Empty if no bracket follows.
    fn declarator_list(&mut self) -> Result<Vec<PtxDeclaration<'a>>, Damage> {
        let mut list = Vec::new();
        if self.lexer.eat(b"(")? {
            while !self.lexer.eat(b")")? {
                list.push(self.declarator()?);
                self.lexer.eat(b",")?;
            }
        }
        Ok(list)
    }

    fn skip_results(&mut self) -> Result<(), Damage> {
        if self.lexer.eat(b"(")? {
            self.skip_past(b")")
        } else {
            Ok(())
        }
    }

    /// Takes all that touches the first word, so that `a-b` is one name, which is not valid.
    fn name(&mut self) -> Result<Span, Damage> {
        let start = self.lexer.next.start;
        let continues = |token: PtxToken| !token.text.is_empty() && !b"[]()<{},;=".contains(&token.text[0]);
        if !continues(self.lexer.next) {
            return Err(self.expected("a name"));
        }
        self.take()?;
        while self.lexer.next.start == self.lexer.consumed && continues(self.lexer.next) {
            self.take()?;
        }
        Ok(start..self.lexer.consumed)
    }

    fn extent(&mut self) -> Result<Extent, Damage> {
        let mut extent = Extent::Scalar;
        while self.lexer.eat(b"[")? {
            extent = match (extent, integer(self.lexer.next.text)) {
                (Extent::Scalar, Some(length)) => Extent::Array(length),
                (Extent::Array(outer), Some(length)) => Extent::Array(outer.saturating_mul(length)),
                _ => Extent::Unsized,
            };
            self.skip_past(b"]")?;
        }
        Ok(extent)
    }

    fn function(&mut self, declared: PtxDeclaration<'a>, is_local: bool) -> Result<(), Damage> {
        let results = self.results.replace(Vec::new()).unwrap_or_default();
        let parameters = self.declarator_list()?;
        let tuning_start = self.lexer.consumed;
        while !matches!(self.lexer.next.text, b"{" | b";") {
            if self.take()?.text == b".pragma" {
                self.skip_past(b";")?;
            }
        }
        let name = declared.name.start;
        let tuning = tuning_start..self.lexer.consumed;
        let has_body = self.take()?.text == b"{";
        if has_body && is_local {
            return Err(Damage::at(name, "this function starts before the one above it ends"));
        }
        (self.emit)(PtxEvent::Function {
            declared,
            results,
            parameters,
            tuning,
            has_body,
        });
        if has_body {
            self.body(name)?;
        }
        Ok(())
    }

    /// Reads through the closing brace of the function whose name is at `name`.
    fn body(&mut self, name: usize) -> Result<(), Damage> {
        let mut depth = 1usize;
        while depth > 0 {
            match self.lexer.next.text {
                b"" => return Err(Damage::at(name, "the file ends inside this function")),
                b"{" => {
                    depth += 1;
                    (self.emit)(PtxEvent::ScopeStart);
                }
                b"}" => {
                    depth -= 1;
                    if depth > 0 {
                        (self.emit)(PtxEvent::ScopeEnd);
                    }
                }
                _ => {}
            }
            self.local_statement()?;
        }
        (self.emit)(PtxEvent::FunctionEnd);
        Ok(())
    }

    fn local_statement(&mut self) -> Result<(), Damage> {
        self.statement = self.lexer.next.start;
        if self.lexer.next.is_directive() && !self.lexer.next.text.starts_with(b".L") {
            return self.directive(true);
        }
        let mut word = self.take()?;
        if word.text == b"@" {
            self.lexer.eat(b"!")?;
            self.take()?;
            word = self.take()?;
        }
        if !word.is_word() {
            return Ok(());
        }
        if self.lexer.eat(b":")? {
            (self.emit)(PtxEvent::Label(word.span()));
            return Ok(());
        }
        let spelling = self.with_modifiers(word)?;
        let opcode = word.start..self.lexer.consumed;
        if *spelling == *b"call" || spelling.starts_with(b"call.") {
            self.callee()?;
        }
        self.operands(b";")?;
        (self.emit)(PtxEvent::Instruction {
            span: self.statement..self.lexer.consumed,
            opcode,
            spelling,
        });
        Ok(())
    }

    /// Blanks, comments and line ends may come before any modifier, as in `ld .global .u32`.
    #[inline]
    fn with_modifiers(&mut self, opcode: PtxToken<'a>) -> Result<Cow<'a, [u8]>, Damage> {
        let mut spelling = Cow::Borrowed(self.lexer.without_register(opcode)?);
        while self.lexer.next.is_directive() {
            // In `bra .L1`, it is a name that is not valid.
            let takes_a_name = matches!(&*spelling, b"bra" | b"bra.uni" | b"call" | b"call.uni");
            if takes_a_name && !self.lexer.next.text.starts_with(b".uni") {
                break;
            }
            let modifiers = self.take()?;
            spelling.to_mut().extend(self.lexer.without_register(modifiers)?);
        }
        Ok(spelling)
    }

    /// An indirect call differs by the prototype or list of targets after its arguments.
    fn callee(&mut self) -> Result<(), Damage> {
        self.skip_results()?;
        self.lexer.eat(b",")?;
        if !self.lexer.next.is_word() {
            return Ok(());
        }
        let target = self.name()?;
        if self.lexer.eat(b",")? {
            self.skip_results()?;
        }
        if self.lexer.next.text == b";" {
            (self.emit)(PtxEvent::Callee(target));
        } else {
            (self.emit)(PtxEvent::IndirectCall);
        }
        Ok(())
    }

    /// Reads through the next `;`, or `separator` outside brackets, and returns it.
    fn operands(&mut self, separator: &[u8; 1]) -> Result<&'a [u8], Damage> {
        let mut depth = 0usize;
        loop {
            if depth == 0 && self.lexer.next.text == b"}" {
                return Ok(b"}");
            }
            let token = self.take()?;
            match token.text[0] {
                b';' => return Ok(token.text),
                b'{' | b'(' => depth += 1,
                b'}' | b')' => depth = depth.saturating_sub(1),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => (self.emit)(PtxEvent::Reference(token.span())),
                byte if depth == 0 && byte == separator[0] => return Ok(token.text),
                _ => {}
            }
        }
    }
}
