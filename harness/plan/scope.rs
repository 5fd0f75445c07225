//! What a test sees in one cell: its features and its environment.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Cell, Request, Stage};
use crate::config::{self, Backend, Settings};
use crate::discover::TestFile;
use crate::parse::Test;
use crate::parse::condition::Features;
use crate::process::Environment;
use crate::toolchain::{self, Facts, ptxas};

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub request: &'a Request,
    pub file: &'a TestFile,
    pub test: &'a Test,
    pub cell: &'a Cell,
    /// The suffix that decides how the source is compiled.
    pub language: &'a str,
    /// A step after matching, whose name is then a feature.
    pub(super) step: Option<&'a str>,
    /// How many flags and probes are being expanded, to catch one that names itself.
    pub(super) depth: usize,
}

impl<'a> Scope<'a> {
    pub fn new(request: &'a Request, file: &'a TestFile, test: &'a Test, cell: &'a Cell) -> Self {
        let language = file.path.extension().and_then(OsStr::to_str).unwrap_or_default();
        Self { request, file, test, cell, language, step: None, depth: 0 }
    }

    pub fn at(self, stage: Stage) -> Self {
        Self { step: stage.name(), ..self }
    }

    pub fn in_step(self, step: &'a str) -> Self {
        Self { step: Some(step), ..self }
    }

    pub fn settings(&self) -> &'a Settings {
        &self.file.settings
    }

    /// A RUN test has no backend, but its sweep over pass managers uses what the LLVM backends share.
    pub fn backend(&self) -> &'a Backend {
        self.cell.backend.as_ref().unwrap_or_else(|| &config::LLVM_BASE)
    }

    pub fn any_names(&self) -> bool {
        self.request.any_names || self.settings().any_names || self.test.any_names
    }

    pub fn allows_dead_checks(&self) -> bool {
        self.request.allow_dead_checks || self.settings().allow_dead_checks
    }

    /// Why the test's own conditions, or its folder's, rule it out.
    pub fn unsupported(&self) -> Option<String> {
        let lit = &self.test.lit;
        let missing: Vec<_> =
            lit.requires.iter().filter(|it| !it.condition.holds(self)).map(|it| it.text.as_str()).collect();
        if self.settings().unsupported.iter().any(|condition| condition.holds(self)) {
            Some(format!("{} marks this folder unsupported", config::FILE_NAME))
        } else if !missing.is_empty() {
            Some(format!("requires {}", missing.join(", ")))
        } else {
            lit.unsupported
                .iter()
                .find(|it| it.condition.holds(self))
                .map(|it| format!("unsupported where {}", it.text))
        }
    }

    /// Whether XFAIL covers this step. A step after matching is covered only by a condition that names it.
    pub fn expects_failure(&self) -> bool {
        let covers = |names: Vec<&str>| self.step.is_none_or(|step| names.contains(&step));
        self.test.lit.xfail.iter().any(|it| covers(it.condition.names()) && it.condition.holds(self))
    }

    pub fn ptxas(&self) -> Option<PathBuf> {
        self.request.ptxas(self.settings())
    }

    pub fn param(&self, name: &str) -> Option<&'a String> {
        self.request.params.get(name).or_else(|| self.settings().params.get(name))
    }

    pub fn environment(&self) -> Result<Environment, String> {
        let settings = self.settings();
        let passed = settings.pass_environment.iter().map(String::as_str).chain(["PATH"]);
        let mut env: Environment = passed.filter_map(|name| Some((name.into(), std::env::var_os(name)?))).collect();
        for (name, value) in &settings.environment {
            let value = config::with_variables(value, |variable| match variable.strip_prefix("env:") {
                Some(outer) => Ok(std::env::var(outer).unwrap_or_default()),
                None => self.param(variable).cloned().ok_or_else(|| missing_param(variable)),
            })?;
            env.insert(name.into(), value.into());
        }
        let path = self.cell.toolchain.before(env.remove(OsStr::new("PATH")).unwrap_or_default());
        env.insert("PATH".into(), path);
        Ok(env)
    }

    /// Whether another cell, toolchain or machine could have this feature, so that it is no typo.
    pub fn could_have(&self, name: &str) -> bool {
        let of_backend = |backend: &Arc<Backend>| {
            let values = backend.axes.iter().flat_map(|axis| &axis.values);
            let probes = backend.probes.iter().map(|probe| &probe.feature);
            values
                .chain(probes)
                .chain(&backend.languages)
                .chain([&backend.name])
                .any(|known| name.rsplit('=').next() == Some(known))
        };
        let is_version =
            name.strip_prefix("llvm").is_some_and(|rest| rest.trim_matches(['=', '+']).parse::<u32>().is_ok());
        let is_target =
            name.strip_suffix("-registered-target").is_some_and(|target| toolchain::BACKENDS.contains(&target));
        is_version
            || is_target
            || ["inspect", "validate", "device", "false"].contains(&name)
            || ["ptxas", "system-", "target=", "target-", "host="].iter().any(|start| name.starts_with(start))
            || self.settings().known_features.iter().any(|known| known == name)
            || self.settings().backends().values().any(of_backend)
    }

    /// For an answer that rests on what the toolchain says of itself. Only the one on `PATH` gets this far broken.
    pub(super) fn note_broken_toolchain(&self) {
        let broken = self.cell.toolchain.facts().broken.clone();
        self.cell.note(broken.map_or(Ok(()), Err));
    }

    /// The features that cost nothing to list.
    fn plain_features(&self) -> impl Iterator<Item = String> {
        let pairs = self.cell.values.iter().map(|(axis, value)| (axis.as_str(), value));
        let pairs = pairs.chain(self.cell.backend.iter().map(|backend| ("backend", &backend.name)));
        let params = self.request.params.iter().map(|(name, value)| format!("{name}={value}"));
        let label = self.cell.toolchain.bindir.iter().map(|_| self.cell.toolchain.label());
        let language = self.cell.backend.iter().map(|_| self.language);
        let names = label.chain(language).chain(self.step).map(str::to_owned);
        pairs.flat_map(|(axis, value)| [value.clone(), format!("{axis}={value}")]).chain(params).chain(names)
    }
}

pub fn missing_param(name: &str) -> String {
    format!("`${{{name}}}` has no value; give one with `-D {name}=VALUE` or under [params]")
}

impl Features for Scope<'_> {
    fn has(&self, name: &str) -> bool {
        let is_axis_value = self.cell.values.iter().any(|(_, value)| value == name);
        if is_axis_value || self.settings().features.iter().any(|feature| feature == name) {
            return true;
        }
        if name.starts_with("ptxas") {
            return self.ptxas().is_some_and(|ptxas| self.cell.note(ptxas::has_feature(&ptxas, name)));
        }
        let may_probe = self.cell.backend.is_some() || !self.cell.values.is_empty();
        if may_probe && let Some(probe) = self.probe_named(name) {
            return self.probe(probe).is_some();
        }
        let facts = self.cell.toolchain.facts();
        if facts.features.contains(name) || self.plain_features().any(|feature| feature == name) {
            return true;
        }
        if Facts::could_give(name) {
            self.note_broken_toolchain();
        }
        false
    }

    fn has_match(&self, pattern: &regex::Regex) -> bool {
        let mut listed = self.settings().features.iter().chain(&self.cell.toolchain.facts().features);
        if self.plain_features().any(|it| pattern.is_match(&it)) || listed.any(|it| pattern.is_match(it)) {
            return true;
        }
        self.note_broken_toolchain();
        false
    }
}
