//! What a cell of a MATRIX test needs: the prefixes that are on, the products to compile, and a validator and a device.

use std::sync::LazyLock;

use super::{Scope, Stage};
use crate::inspect::{Tools, Validator};
use crate::memo::Memo;
use crate::obstacle::Obstacle;
use crate::parse::matrix::MatrixTest;
use crate::parse::prefix::{DEFAULT_OUTPUT, Prefix};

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

    pub fn checks_nothing(&self, matrix: &'a MatrixTest) -> bool {
        let can_launch = matrix.script.launches() && self.backend().device.is_some();
        self.prefixes(matrix).next().is_none() && matrix.exports.is_empty() && !can_launch
    }

    /// Whether this machine can take the step. It may start a program, so it is asked only of cases that are kept.
    pub(super) fn check_step(&self, stage: Stage) -> Result<(), Obstacle> {
        let backend = self.backend();
        let architecture = self.cell.value("arch");
        match (stage, backend.validator, backend.device) {
            (Stage::Main, ..) => Ok(()),
            (Stage::Validate, None, _) => Err(Obstacle::Unsupported(format!("{} has no validator", backend.name))),
            (Stage::Device, _, None) => Err(Obstacle::Unsupported(format!("{} has no device to run on", backend.name))),
            (Stage::Validate, Some(validator), _) => self.check_validator(validator, architecture),
            (Stage::Device, _, Some(api)) => self.request.check_device(api, architecture),
        }
    }

    fn check_validator(&self, validator: Validator, architecture: Option<&str>) -> Result<(), Obstacle> {
        type Answers = Memo<(Validator, Option<String>, Tools), Result<(), Obstacle>>;
        static ANSWERS: LazyLock<Answers> = LazyLock::new(Memo::default);
        let tools = self.tools();
        if let Some(named) = self.request.tool(self.settings(), validator.name())
            && validator.locate(&tools).is_none()
        {
            return Err(Obstacle::Broken(format!("{} is not a program that can be run", named.display())));
        }
        if self.cell.toolchain.is_folder && tools.fixed.get(validator.name()) == Some(&None) {
            return Err(Obstacle::Unsupported(self.cell.toolchain.lacks(validator.name())));
        }
        let question = (validator, architecture.map(str::to_owned), tools.clone());
        ANSWERS.get(question, || validator.check(architecture, &tools))
    }
}
