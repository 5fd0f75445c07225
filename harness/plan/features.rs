//! Answers a test's conditions in one cell, on this machine.

use std::ops::Range;

use super::templates::Templates;
use super::{Cell, probes, toolkits};
use crate::engines::toolchain::{Facts, ptxas};
use crate::ground::condition::Features;
use crate::ground::feature_names::version_in;
use crate::ground::vendor::Vendor;
use crate::test_files::config::{self, LLVM_BASE};
use crate::test_files::{Subject, features};

/// The major versions that a regex such as `cuda{{1[23]}}` is tried on.
const TOOLKIT_VERSIONS: Range<u32> = 1..100;

#[derive(Clone, Copy)]
pub struct CellFeatures<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) cell: &'a Cell,
    /// A step after matching, whose name is then a feature.
    step: Option<&'static str>,
    /// How many flags and probes are being expanded, to catch one that names itself.
    pub(super) depth: usize,
    /// The probe that is compiling the test. It does so as if the answer were no.
    asking: Option<&'a str>,
}

impl<'a> CellFeatures<'a> {
    pub fn new(subject: Subject<'a>, cell: &'a Cell) -> Self {
        Self {
            subject,
            cell,
            step: None,
            depth: 0,
            asking: None,
        }
    }

    pub(super) fn in_step(self, step: &'static str) -> Self {
        Self {
            step: Some(step),
            ..self
        }
    }

    pub(super) fn asking(self, probe: &'a str) -> Self {
        Self {
            asking: Some(probe),
            ..self
        }
    }

    pub(super) fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }

    /// The flags and probes of the cell. A RUN test has none, unless it is swept over the pass managers.
    pub(super) fn templates(self) -> Option<Templates<'a>> {
        match &self.cell.backend {
            Some(backend) => Some(Templates::new(self, backend)),
            None if self.cell.value("pm").is_some() => Some(Templates::new(self, &LLVM_BASE)),
            None => None,
        }
    }

    /// Why the test's own conditions, or its folder's, rule it out.
    pub(super) fn unsupported(&self) -> Option<String> {
        if let Some(reason) = self.ruled_out_by_lit_config() {
            return Some(reason);
        }
        let lit = &self.subject.test.lit;
        let mut missing = Vec::new();
        for clause in &lit.requires {
            if !clause.condition.holds(self) {
                missing.push(clause.text.as_str());
            }
        }
        if self
            .subject
            .settings()
            .unsupported
            .iter()
            .any(|condition| condition.holds(self))
        {
            return Some(format!("{} marks this folder unsupported", config::FILE_NAME));
        }
        if !missing.is_empty() {
            return Some(format!("requires {}", missing.join(", ")));
        }
        let clause = lit.unsupported.iter().find(|clause| clause.condition.holds(self))?;
        Some(format!("unsupported where {}", clause.text))
    }

    fn ruled_out_by_lit_config(&self) -> Option<String> {
        let folder = self.subject.lit_folder()?;
        if let Some(reason) = &folder.only_for_lit {
            return Some(format!(
                "only lit can run it, as {reason}; `warpcheck lit` hands it over"
            ));
        }
        if folder.is_unsupported {
            return Some("the lit config marks this folder unsupported".into());
        }
        let limits = &folder.limit_to_features;
        if limits.is_empty() {
            return None;
        }
        let mut others = self.subject.settings().features.clone();
        others.retain(|feature| !limits.contains(feature));
        let mut required = self.subject.test.lit.requires.iter();
        if required.any(|clause| !clause.condition.holds(&ListedFeatures(&others))) {
            return None;
        }
        Some(format!(
            "the lit config runs only tests that require {}",
            limits.join(" or ")
        ))
    }

    /// A RUN test under a lit config has that config's features, and none that we probe for, unless a sweep over
    /// the pass managers needs them.
    fn of_lit_config(&self) -> Option<ListedFeatures<'a>> {
        if self.subject.lit_folder().is_none() || self.templates().is_some() {
            return None;
        }
        Some(ListedFeatures(&self.subject.settings().features))
    }

    /// Whether XFAIL covers this step. A step after matching is covered only by a condition that names it.
    pub fn expects_failure(&self) -> bool {
        let without_step = Self { step: None, ..*self };
        self.subject.test.lit.xfail.iter().any(|clause| {
            let names_the_step = self
                .step
                .is_none_or(|step| clause.condition.mentions(step, &without_step));
            names_the_step && clause.condition.holds(self)
        })
    }

    /// The version of the LLVM that happens to be on `PATH` says nothing of a cell that nvcc compiles.
    fn is_of_unused_llvm(&self, name: &str) -> bool {
        version_in(name).is_some() && self.cell.backend.as_ref().is_some_and(|backend| !backend.uses_llvm())
    }

    /// The features that may hold, and take a question to the machine.
    fn probed(&self) -> Vec<String> {
        let mut names = vec!["ptxas".to_owned()];
        if let Some(templates) = self.templates() {
            names.extend(templates.backend.probes.iter().map(|probe| probe.feature.clone()));
        }
        for vendor in Vendor::ALL {
            names.extend(TOOLKIT_VERSIONS.map(|major| format!("{}{major}", vendor.key())));
        }
        names
    }

    /// The features that cost nothing to list.
    fn listed(&self) -> Vec<String> {
        let mut listed = features::of_cell(&self.subject, self.cell.backend.as_deref(), &self.cell.values);
        for (name, value) in &self.subject.overrides.params {
            listed.push(format!("{name}={value}"));
        }
        if self.cell.toolchain().bindir.is_some() {
            listed.push(self.cell.toolchain().label().to_owned());
        }
        listed.extend(self.step.map(str::to_owned));
        listed
    }
}

impl Features for CellFeatures<'_> {
    fn has(&self, name: &str) -> bool {
        let mut values = self.cell.values.iter().filter(|(_, value)| value == name);
        let is_axis_value = values.any(|(axis, value)| features::is_bare_feature(&self.subject, axis, value));
        if is_axis_value || features::is_configured(&self.subject, name) {
            return true;
        }
        if self.of_lit_config().is_some() {
            return false;
        }
        if self.asking == Some(name) || self.is_of_unused_llvm(name) {
            return false;
        }
        if name.starts_with("ptxas") {
            let Some(program) = &self.cell.programs.ptxas else {
                return false;
            };
            return self.cell.note(ptxas::has_feature(program, name));
        }
        if let Some(templates) = self.templates()
            && let Some(probe) = templates.probe_named(name)
        {
            return probes::ask(templates, probe).is_some();
        }
        if self.cell.toolchain().facts().features.contains(name) {
            return true;
        }
        if self.listed().iter().any(|feature| feature == name) {
            return true;
        }
        if let Some(holds) = toolkits::has_feature(self.cell, name) {
            return holds;
        }
        if Facts::could_give(name) {
            self.cell.note_broken_toolchain();
        }
        false
    }

    fn has_match(&self, pattern: &regex::Regex) -> bool {
        if let Some(features) = self.of_lit_config() {
            return features.has_match(pattern);
        }
        let listed = self.listed();
        let configured = &self.subject.settings().features;
        let of_toolchain = &self.cell.toolchain().facts().features;
        if listed
            .iter()
            .chain(configured)
            .chain(of_toolchain)
            .any(|feature| pattern.is_match(feature) && !self.is_of_unused_llvm(feature))
        {
            return true;
        }
        if self
            .probed()
            .iter()
            .any(|name| pattern.is_match(name) && self.has(name))
        {
            return true;
        }
        self.cell.note_broken_toolchain();
        false
    }
}

struct ListedFeatures<'a>(&'a [String]);

impl Features for ListedFeatures<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|feature| feature == name)
    }

    fn has_match(&self, pattern: &regex::Regex) -> bool {
        self.0.iter().any(|feature| pattern.is_match(feature))
    }
}
