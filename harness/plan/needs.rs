//! What a cell of a MATRIX test needs: the prefixes that are on, the products to compile, and a validator and a device.

use std::sync::LazyLock;

use super::{Scope, Stage};
use crate::inspect::{Tools, Validator};
use crate::memo::Memo;
use crate::parse::matrix::MatrixTest;
use crate::parse::prefix::{DEFAULT_OUTPUT, Prefix};
use crate::toolchain;

impl<'a> Scope<'a> {
    /// The prefixes that are on in this cell.
    pub fn prefixes(&self, matrix: &'a MatrixTest) -> impl Iterator<Item = &'a Prefix> {
        matrix
            .prefixes
            .iter()
            .filter(|prefix| prefix.applies(self.backend(), &self.cell.values, self.cell.toolchain.facts().major))
    }

    /// What the cell must compile, in order: outputs that are matched, the IR for a launch's types, and the module.
    pub fn products(&self, matrix: &'a MatrixTest) -> Vec<&'a str> {
        let backend = self.backend();
        let is_needed = |output: &&String| {
            self.prefixes(matrix).any(|prefix| prefix.output == **output)
                || *output == DEFAULT_OUTPUT && matrix.script.launches()
        };
        let mut products: Vec<_> = backend.outputs.iter().filter(is_needed).map(String::as_str).collect();
        products.extend(Some(self.module()).filter(|module| !products.contains(module)));
        products
    }

    /// The product that is inspected, validated and run.
    pub fn module(&self) -> &'a str {
        let backend = self.backend();
        backend.module.as_ref().or(backend.outputs.last()).map_or(DEFAULT_OUTPUT, String::as_str)
    }

    pub fn tools(&self) -> Tools {
        let mut search_path = self.cell.toolchain.before(toolchain::system_path());
        if !self.request.tools.is_empty() || !self.settings().tools.is_empty() {
            search_path = self.with_stand_ins(search_path);
        }
        Tools { search_path, ptxas: self.ptxas(), deadline: None }
    }

    /// Why this machine cannot take the step. It may start a program, so it is asked only of cases that are kept.
    pub(super) fn obstacle(&self, stage: Stage) -> Option<String> {
        type Question = (Validator, Option<String>, std::ffi::OsString, Option<std::path::PathBuf>);
        static ANSWERS: LazyLock<Memo<Question, Option<String>>> = LazyLock::new(Memo::default);
        let (backend, architecture) = (self.backend(), self.cell.value("arch"));
        match (stage, backend.validator, backend.device) {
            (Stage::Main, ..) => None,
            (Stage::Validate, None, _) => Some(format!("{} has no validator", backend.name)),
            (Stage::Device, _, None) => Some(format!("{} has no device to run on", backend.name)),
            (Stage::Device, _, Some(api)) => self.request.device_obstacle(api, architecture),
            (Stage::Validate, Some(validator), _) => {
                let tools = self.tools();
                let ask = || match (validator.locate(&tools), architecture) {
                    (None, _) => Some(format!("{} is not installed", validator.name())),
                    (_, Some(arch)) if !validator.knows(arch, &tools) => {
                        Some(format!("{} does not know {arch}", validator.name()))
                    }
                    _ => None,
                };
                let question =
                    (validator, architecture.map(str::to_owned), tools.search_path.clone(), tools.ptxas.clone());
                ANSWERS.get(question.clone(), || toolchain::probe::once_per_run(question, ask))
            }
        }
    }
}
