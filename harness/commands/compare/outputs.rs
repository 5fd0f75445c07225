//! The code and the figures of one cell. For a RUN test, the code is whatever its FileCheck calls read.

use std::sync::Arc;
use std::time::Instant;

use super::CaseWithRecord;
use crate::engines::inspect::{self, AssemblyOptions, FunctionFigures, Module, Tools, Usage, Validation, Validator};
use crate::execute::Retained;
use crate::execute::compile::Bytes;
use crate::ground::obstacle::Obstacle;
use crate::plan::{Stage, Work};
use crate::report::comparison::ComparisonGap;

pub struct CellOutput {
    pub name: String,
    /// `None` for a binary that could not be disassembled.
    pub text: Option<Bytes>,
    pub figures: Vec<FunctionFigures>,
}

pub struct CellOutputs {
    test: String,
    tools: Tools,
    pub outputs: Vec<CellOutput>,
    pub gaps: Vec<ComparisonGap>,
}

impl CellOutputs {
    /// `all` are the cases of the file.
    pub(super) fn gather(main: CaseWithRecord, all: &[CaseWithRecord], deadline: Option<Instant>) -> Self {
        let mut gathered = Self {
            test: main.case.name.to_string(),
            tools: Tools {
                deadline,
                ..main.case.cell.programs.tools()
            },
            outputs: Vec::new(),
            gaps: Vec::new(),
        };
        let outcome = &main.record.outcome;
        let Some(Work::Check(work)) = main.case.job().map(|job| &job.work) else {
            for call in &outcome.matched {
                let Some(input) = gathered.load(&call.input) else {
                    continue;
                };
                let figures = gathered.validate_and_measure(&input);
                gathered.add(&call.label, &input, figures);
            }
            return gathered;
        };
        let is_validation =
            |ran: &&CaseWithRecord| ran.case.stage == Stage::Validate && ran.case.name.cell() == main.case.name.cell();
        for (name, product) in &outcome.products {
            let Some(bytes) = &gathered.load(product) else { continue };
            let mut figures = Vec::new();
            if *name == work.build.module().name {
                figures = gathered.figures_of_step(all.iter().find(is_validation), bytes);
            }
            gathered.add(name, bytes, figures);
        }
        gathered
    }

    /// A gap for each output that only `other` has.
    pub fn lacking(&self, other: &Self) -> Vec<ComparisonGap> {
        let is_missing = |wanted: &&CellOutput| self.outputs.iter().all(|own| own.name != wanted.name);
        let gap = |output: &CellOutput| ComparisonGap {
            test: self.test.clone(),
            reason: format!("not compared: one side has no output `{}`", output.name),
            is_broken: false,
        };
        other.outputs.iter().filter(is_missing).map(gap).collect()
    }

    fn load(&mut self, output: &Retained) -> Option<Bytes> {
        match output.load() {
            Ok(bytes) => Some(bytes),
            Err(failure) => {
                self.add_gap(format!("not compared: {}", failure.diagnostic.title), true);
                None
            }
        }
    }

    fn add(&mut self, name: &str, bytes: &Bytes, figures: Vec<FunctionFigures>) {
        let text = self.text_of(bytes);
        let name = name.to_owned();
        self.outputs.push(CellOutput { name, text, figures });
    }

    fn add_gap(&mut self, reason: String, is_broken: bool) {
        let test = self.test.clone();
        self.gaps.push(ComparisonGap {
            test,
            reason,
            is_broken,
        });
    }

    fn text_of(&mut self, bytes: &Bytes) -> Option<Bytes> {
        let is_binary_module = inspect::detect(bytes).is_ok_and(|format| !format.is_text());
        if !is_binary_module {
            return Some(Arc::clone(bytes));
        }
        let disassembled = Module::read(bytes, &self.tools).and_then(|mut module| {
            module.disassemble(bytes, &self.tools)?;
            Ok(module.text().map(<[u8]>::to_vec))
        });
        match disassembled {
            Ok(Some(text)) => return Some(Arc::new(text)),
            Ok(None) => self.add_gap("not compared: the output is a binary with no disassembly".into(), false),
            Err(error) => {
                let is_broken = !matches!(error, inspect::ReadError::NoDisassembler { .. });
                self.add_gap(format!("not compared: {error}"), is_broken);
            }
        }
        None
    }

    /// A validation that gave no figures has its own verdict. The module still tells a part of them.
    fn figures_of_step(&mut self, validation: Option<&CaseWithRecord>, bytes: &[u8]) -> Vec<FunctionFigures> {
        if let Some(CaseWithRecord { record, .. }) = validation {
            let outcome = &record.outcome;
            let has_failed_early = outcome.figures.is_empty() && !outcome.failures.is_empty();
            if outcome.skip_reason.is_some() || has_failed_early {
                self.add_gap(format!("figures are missing: {}", record.headline()), false);
            }
            if !outcome.figures.is_empty() {
                return outcome.figures.clone();
            }
        }
        match Module::read(bytes, &self.tools) {
            Ok(module) => inspect::measure(&module, []),
            Err(_) => Vec::new(),
        }
    }

    /// Empty for anything but final device code.
    fn validate_and_measure(&mut self, bytes: &[u8]) -> Vec<FunctionFigures> {
        let Some(validator) = inspect::detect(bytes).ok().and_then(Validator::for_format) else {
            return Vec::new();
        };
        let mut module = match Module::read(bytes, &self.tools) {
            Ok(module) => module,
            Err(error) => {
                self.add_gap(format!("figures are missing: {error}"), false);
                return Vec::new();
            }
        };
        // The others add nothing to what the module says of itself.
        if validator == Validator::Ptxas {
            match self.ask_ptxas(bytes) {
                Ok(usage) => module.usage = usage,
                Err(Obstacle::Unsupported(reason)) => self.add_gap(format!("figures are missing: {reason}"), false),
                Err(Obstacle::Broken(cause)) => self.add_gap(format!("figures are missing: {cause}"), true),
            }
        }
        inspect::measure(&module, [])
    }

    fn ask_ptxas(&self, bytes: &[u8]) -> Result<Vec<Usage>, Obstacle> {
        match Validator::Ptxas.run(bytes, &AssemblyOptions::default(), &self.tools) {
            Ok(Validation::Accepted(acceptance)) => Ok(acceptance.usage),
            Ok(Validation::Refused(refusal)) => {
                let said = refusal.said.lines().next().unwrap_or_default();
                Err(Obstacle::Unsupported(format!("ptxas refuses the module: {said}")))
            }
            Ok(Validation::Unavailable(obstacle)) => Err(obstacle),
            Err(error) => Err(Obstacle::Broken(format!("ptxas gave no answer: {error}"))),
        }
    }
}
