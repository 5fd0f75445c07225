//! What a test's checks are matched against: one output of a cell, or the input of one call in a script. May depend
//! on the layers from `execute` down.

use std::sync::Arc;

use crate::engines::matcher::{self, Checks};
use crate::execute::compile::Bytes;
use crate::ground::coordinates::{Values, value_of};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::Subject;
use crate::test_files::config::Backend;
use crate::test_files::parse::Test;

#[derive(Clone)]
pub struct Sample {
    /// For messages.
    pub name: String,
    /// The cell's backend, LLVM version and axis values.
    pub point: Values,
    /// The backend and its output, in a MATRIX test.
    pub product: Option<(Arc<Backend>, String)>,
    pub options: matcher::Options,
    /// `None` where the cell or the call did not run here.
    pub input: Option<Bytes>,
    /// The script expects the checks to fail.
    pub is_negated: bool,
}

impl Sample {
    /// One for each output of a cell, with nothing compiled yet.
    pub fn of_cell(subject: &Subject, backend: &Arc<Backend>, llvm: Option<u32>, values: &Values) -> Vec<Self> {
        let mut point: Values = vec![("backend".into(), backend.name.clone())];
        if let Some(major) = llvm
            && backend.uses_llvm()
        {
            point.push(("llvm".into(), major.to_string()));
        }
        point.extend(values.iter().cloned());
        let sample = |output: &String| Self {
            name: String::new(),
            point: point.clone(),
            product: Some((Arc::clone(backend), output.clone())),
            options: matcher::Options {
                any_names: subject.any_names(),
                ..Default::default()
            },
            input: None,
            is_negated: false,
        };
        backend
            .outputs
            .iter()
            .map(|output| sample(output).under(subject.test))
            .collect()
    }

    pub fn output(&self) -> Option<&str> {
        self.product.as_ref().map(|(_, output)| output.as_str())
    }

    /// Whether bless leaves its output alone unless it is asked for.
    pub fn is_on_request(&self) -> bool {
        let product = self.product.as_ref();
        product.is_some_and(|(backend, output)| backend.on_request.contains(output))
    }

    pub fn llvm(&self) -> Option<u32> {
        value_of(&self.point, "llvm")?.parse().ok()
    }

    /// With the prefixes that this version of the test gives it.
    pub fn under(mut self, test: &Test) -> Self {
        if let Some((backend, output)) = &self.product
            && let Some(matrix) = &test.matrix
        {
            let any_names = self.options.any_names;
            self.options = matrix.matcher_options(output, backend, &self.point, self.llvm());
            self.options.any_names |= any_names;
        }
        self
    }

    pub fn prefixes(&self) -> Vec<&str> {
        if self.product.is_some() && self.options.prefixes.is_empty() {
            Vec::new()
        } else {
            self.options.check_prefixes()
        }
    }

    /// Why the checks of `source` do not hold here.
    pub fn failure(&self, source: Text) -> Option<Diagnostic> {
        let bytes = self.input.as_ref()?;
        if self.prefixes().is_empty() {
            return None;
        }
        let failure = match self.mismatch(source, bytes) {
            Some(_) if self.is_negated => return None,
            None if self.is_negated => Diagnostic::new("the checks hold, and the test expects them to fail"),
            mismatch => mismatch?,
        };
        Some(failure.note(format!("in {}", self.name)))
    }

    fn mismatch(&self, source: Text, bytes: &[u8]) -> Option<Diagnostic> {
        let checks = match Checks::parse(source.bytes, &self.options) {
            Ok(checks) => checks,
            Err(error) => return Some(error.diagnostic(source)),
        };
        let input = Text {
            name: &format!("<{}>", self.output().unwrap_or("stdin")),
            bytes,
        };
        let verdict = checks.run(bytes);
        Some(verdict.failures.first()?.diagnostic(source, input))
    }
}
