//! Decodes one function: its parameters, its variables, and each statement in turn.

use rustc_hash::FxHashSet;

use super::globals::{size_of, space_of, type_of};
use super::scopes::{ScopeSymbol, Scopes};
use super::{DecodeRefusal, Decoded, ModuleDecoder, deciding, known, ranks};
use crate::engines::emulator::memory::Space;
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::program::{Function, Guard, Instruction, KernelTerms, Op, ResultRegister, Site, Source};
use crate::engines::emulator::types::Type;
use crate::engines::inspect::ptx::{PtxDefinition, PtxOperand, PtxOperation, PtxStatement, PtxVariable};
use crate::ground::diagnostic::Span;

/// Arguments are held in registers, so their size needs a bound. CUDA's own is 32 KiB, for a kernel.
const MOST_PASSED_BYTES: usize = 64 << 10;

pub struct FunctionDecoder<'m, 'a> {
    pub module: &'m mut ModuleDecoder<'a>,
    pub definition: &'m PtxDefinition<'a>,
    pub scopes: Scopes<'a>,
    /// The ops of the statement in hand.
    pub ops: Vec<Op>,
    pub carry: u32,
    /// Registers that hold a value within one statement, and how many of them it has taken.
    temporaries: Vec<u32>,
    used_temporaries: usize,
    function: Function,
    source_line: Option<(u64, u64)>,
}

impl<'m, 'a> FunctionDecoder<'m, 'a> {
    pub fn decode(module: &'m mut ModuleDecoder<'a>, definition: &'m PtxDefinition<'a>) -> Function {
        let entry = module.program.instructions.len();
        let mut scopes = Scopes::new(&definition.body);
        let mut decoder = Self {
            module,
            definition,
            carry: scopes.fresh(1),
            scopes,
            ops: Vec::new(),
            temporaries: Vec::new(),
            used_temporaries: 0,
            function: Function::default(),
            source_line: None,
        };
        let outcome = decoder.header();
        let locals = decoder.allocate_locals();
        decoder.emit(outcome, None, &definition.span, "this function's header");
        let sites = decoder.body(locals);
        decoder.ops.push(Op::Return);
        decoder.emit(Ok(()), None, &definition.span, "");
        decoder.link(entry, &sites);
        Function {
            name: definition.name.to_owned(),
            entry: Some(entry as Site),
            registers: decoder.scopes.registers as usize,
            ..decoder.function
        }
    }

    fn header(&mut self) -> Decoded {
        let definition = self.definition;
        if definition.is_kernel {
            return self.kernel_header();
        }
        let addressed = addressed_names(&definition.body);
        for parameter in &definition.parameters {
            let registers = self.declare_passed(parameter)?;
            self.function.parameters.extend(registers.clone());
            if parameter.has("param") && addressed.contains(parameter.name) {
                let size = registers.len() * 8;
                let address = self.allocate(parameter.name, size);
                self.spill(address, registers);
                self.scopes.define(parameter.name, ScopeSymbol::Local(address));
            }
        }
        for result in &definition.results {
            let registers = self.declare_passed(result)?;
            self.function.results.extend(registers);
        }
        Ok(())
    }

    fn kernel_header(&mut self) -> Decoded {
        let terms = self.function.kernel.insert(KernelTerms::default());
        for (directive, numbers) in &self.definition.tuning {
            let dimension = |index: usize| numbers.get(index).copied().unwrap_or(1);
            match *directive {
                ".maxntid" => terms.most_threads = Some(numbers.iter().fold(1, |all, one| one.saturating_mul(all))),
                ".reqntid" => terms.required_block = Some([0, 1, 2].map(dimension)),
                ".reqnctapercluster" => terms.has_clusters |= numbers.iter().any(|&blocks| blocks > 1),
                _ => {}
            }
        }
        for parameter in &self.definition.parameters {
            if space_of(parameter) != Some(Space::Parameter) {
                let cause = format!("the kernel's parameter `{}` is not in `.param`", parameter.name);
                return Err(DecodeRefusal::Malformed(cause));
            }
            let address = self.module.globals.place(parameter, &mut self.module.program)?;
            terms.parameter_addresses.push(address);
            self.scopes.define(parameter.name, ScopeSymbol::Fixed(address));
        }
        Ok(())
    }

    fn declare_passed(&mut self, variable: &PtxVariable<'a>) -> Decoded<std::ops::Range<u32>> {
        let size = size_of(variable)?;
        if size > MOST_PASSED_BYTES {
            return Err(DecodeRefusal::Needs(format!(
                "arguments of over {MOST_PASSED_BYTES} bytes"
            )));
        }
        let first = self.scopes.fresh(size.div_ceil(8));
        let symbol = if variable.has("reg") {
            let ty = known(type_of(variable))?;
            let is_scalar = size == ty.bytes();
            if !is_scalar {
                return Err(DecodeRefusal::NotImplemented);
            }
            ScopeSymbol::Register {
                number: first,
                width: ty.width(),
            }
        } else {
            ScopeSymbol::Passed { first, size }
        };
        self.scopes.define(variable.name, symbol);
        Ok(first..self.scopes.registers)
    }

    /// Every local variable is made at the function's start, so that one in a loop is made once.
    fn allocate_locals(&mut self) -> Vec<ScopeSymbol> {
        let mut locals = Vec::new();
        for statement in &self.definition.body {
            match statement {
                PtxStatement::Variable(variable) if variable.has("local") => locals.push(match size_of(variable) {
                    Ok(size) => ScopeSymbol::Local(self.allocate(variable.name, size)),
                    Err(_) => ScopeSymbol::Opaque,
                }),
                PtxStatement::Operation(operation) if operation.spelling.starts_with("alloca") => self.mark_stack(),
                _ => {}
            }
        }
        locals
    }

    fn mark_stack(&mut self) {
        if self.function.stack_mark.is_none() {
            let mark = self.scopes.fresh(1);
            self.ops.push(Op::SaveStack(ResultRegister::whole(mark)));
            self.function.stack_mark = Some(mark);
        }
    }

    /// Returns the register that holds the address.
    fn allocate(&mut self, name: &str, size: usize) -> u32 {
        self.mark_stack();
        let register = self.scopes.fresh(1);
        self.ops.push(Op::Allocate {
            name: name.to_owned(),
            size: self.module.constant(size as u64),
            target: ResultRegister::whole(register),
        });
        register
    }

    /// Returns the site of each statement.
    fn body(&mut self, locals: Vec<ScopeSymbol>) -> Vec<Site> {
        let mut locals = locals.into_iter();
        let mut sites = Vec::new();
        for statement in &self.definition.body {
            sites.push(self.module.program.instructions.len() as Site);
            match statement {
                PtxStatement::ScopeStart => self.scopes.enter(),
                PtxStatement::ScopeEnd => self.scopes.leave(),
                PtxStatement::Variable(variable) if variable.has("local") => {
                    self.scopes
                        .define(variable.name, locals.next().unwrap_or(ScopeSymbol::Opaque));
                }
                PtxStatement::Variable(variable) => {
                    if self.declare(variable).is_err() {
                        self.scopes.define(variable.name, ScopeSymbol::Opaque);
                    }
                }
                PtxStatement::SourceLine { line: 0, .. } => self.source_line = None,
                &PtxStatement::SourceLine { file, line } => self.source_line = Some((file, line)),
                PtxStatement::Operation(operation) => self.operation(operation),
                PtxStatement::Label(_) | PtxStatement::BranchTargets(_) => {}
            }
        }
        sites
    }

    fn declare(&mut self, variable: &PtxVariable<'a>) -> Decoded {
        if let Some(count) = variable.count {
            // No instruction that takes a wider register is implemented.
            let width = type_of(variable).unwrap_or(Type::U64).width();
            self.scopes.define_family(variable.name, count, width);
            return Ok(());
        }
        if matches!(space_of(variable), None | Some(Space::Parameter)) {
            return self.declare_passed(variable).map(drop);
        }
        let module = &mut *self.module;
        let address = module.globals.place(variable, &mut module.program)?;
        if variable.initialiser.is_some() {
            known(module.program.variables.last_mut())?.initial = module.globals.initial_bytes(variable)?;
        }
        self.scopes.define(variable.name, ScopeSymbol::Fixed(address));
        Ok(())
    }

    fn operation(&mut self, operation: &PtxOperation<'a>) {
        let what = format!("`{}`", operation.spelling);
        match operation.guard.as_ref().map(|guard| self.guard(guard)).transpose() {
            Ok(guard) => {
                let outcome = self.dispatch(operation);
                self.emit(outcome, guard, &operation.span, &what);
            }
            Err(refusal) => self.emit(Err(refusal), None, &operation.span, &what),
        }
    }

    fn guard(&mut self, operand: &PtxOperand<'a>) -> Decoded<Guard> {
        let (PtxOperand::Name(name, 0) | PtxOperand::Not(name)) = operand else {
            return Err(DecodeRefusal::NotImplemented);
        };
        Ok(Guard {
            predicate: self.source(&PtxOperand::Name(name, 0), Type::PREDICATE)?,
            is_negated: matches!(operand, PtxOperand::Not(_)),
        })
    }

    fn dispatch(&mut self, operation: &PtxOperation<'a>) -> Decoded {
        let unreadable = || DecodeRefusal::Malformed("its operands cannot be read".into());
        let operands = operation.operands.as_deref().ok_or_else(unreadable)?;
        let (opcode, mut modifiers) = Modifiers::of(&operation.spelling);
        let words = &mut modifiers;
        let outcome = match opcode {
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "nanosleep" | "alloca" | "stacksave"
            | "stackrestore" | "pmevent" => self.control(opcode, words, operands),
            "ld" | "ldu" | "st" | "atom" | "red" | "fence" | "membar" | "cp" | "mbarrier" | "prefetch"
            | "prefetchu" | "createpolicy" | "applypriority" => self.memory(opcode, words, operands),
            "bar" | "barrier" | "shfl" | "vote" | "match" | "redux" | "activemask" => {
                self.collective(opcode, words, operands)
            }
            "mma" | "wmma" | "ldmatrix" | "stmatrix" | "movmatrix" => self.matrix(opcode, words, operands),
            _ => self.computation(opcode, words, operands),
        };
        match outcome {
            Ok(()) | Err(DecodeRefusal::WrongOperands) if !modifiers.is_empty() => Err(DecodeRefusal::NotImplemented),
            // A matrix of a shape that is not known may well have other operands.
            Err(DecodeRefusal::WrongOperands) if !opcode.ends_with("mma") => Err(DecodeRefusal::Malformed(format!(
                "`{}` does not take these operands",
                operation.spelling
            ))),
            outcome => outcome,
        }
    }

    pub fn temporary(&mut self) -> u32 {
        if self.used_temporaries == self.temporaries.len() {
            self.temporaries.push(self.scopes.fresh(1));
        }
        self.used_temporaries += 1;
        self.temporaries[self.used_temporaries - 1]
    }

    /// Moves the statement's ops into the program, or else one that says why it cannot run.
    fn emit(&mut self, outcome: Decoded, mut guard: Option<Guard>, span: &Span, what: &str) {
        match outcome {
            Ok(()) => {}
            Err(DecodeRefusal::Malformed(cause)) => self.ops = vec![Op::Malformed(cause)],
            Err(refusal) => self.ops = vec![Op::Unsupported(refusal.reason(what))],
        }
        let ops = std::mem::take(&mut self.ops);
        // One of several ops may overwrite the guard of the others.
        if ops.len() > 1
            && let Some(guard) = &mut guard
        {
            let copy = self.temporary();
            self.copy(guard.predicate, ResultRegister::whole(copy));
            guard.predicate = Source::Register(copy);
        }
        let unguarded = self.ops.drain(..).map(|op| (op, None));
        for (op, guard) in unguarded.chain(ops.into_iter().map(|op| (op, guard))) {
            self.module.program.instructions.push(Instruction {
                op,
                guard,
                rank: 0,
                is_deciding: false,
                span: span.clone(),
                source_line: self.source_line,
            });
        }
        self.used_temporaries = 0;
    }

    /// Until now a branch has named a statement.
    fn link(&mut self, entry: usize, sites: &[Site]) {
        let instructions = &mut self.module.program.instructions[entry..];
        for instruction in instructions.iter_mut() {
            match &mut instruction.op {
                Op::Branch(target) => *target = sites[*target as usize],
                Op::IndexedBranch(_, targets) => {
                    targets.iter_mut().for_each(|target| *target = sites[*target as usize])
                }
                _ => {}
            }
        }
        deciding::mark(instructions, &self.function.results);
        ranks::assign(instructions, entry);
    }
}

/// The names whose address an instruction takes.
fn addressed_names<'a>(body: &[PtxStatement<'a>]) -> FxHashSet<&'a str> {
    let mut names = FxHashSet::default();
    for statement in body {
        if let PtxStatement::Operation(operation) = statement
            && let Some([_, PtxOperand::Name(name, _)]) = operation.operands.as_deref()
        {
            names.insert(*name);
        }
    }
    names
}
