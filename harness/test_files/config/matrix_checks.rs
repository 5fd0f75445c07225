//! Refuses a matrix file that is incomplete, names what does not exist, or has a part that can never apply.
//!
//! May depend on the rest of `config`.

use super::backend::{BUILT_IN, Backend, Backends, Step};
use super::doubts::{Mention, Unasked};
use super::matrix_file::{BackendFile, fits_in_prefix};
use super::settings_checks::{malformed_feature, malformed_suffix};
use super::template::pieces;
use super::toml_file::word_in;
use super::{Settings, satisfiable};
use crate::engines::matcher::SUFFIXES;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::ground::spelling::distance;

/// Placeholders that every command may use, beside the backend's axes, flags and probes.
const PLACEHOLDERS: [&str; 19] = [
    "llvm",
    "version",
    "source",
    "source-without-bom",
    "flags",
    "prelude",
    "folder",
    "input",
    "output",
    "file",
    "ptxas:flags",
    "cuda:folder",
    "cuda:version",
    "cuda:includes",
    "cuda:bitcode",
    "rocm:folder",
    "rocm:version",
    "rocm:includes",
    "rocm:bitcode",
];

pub struct MatrixChecker<'a> {
    pub written: &'a BackendFile,
    pub file: Text<'a>,
    /// What `written` gave, over its base.
    pub backend: &'a Backend,
}

/// A step whose product its own backend does not need.
pub struct SpareStep {
    step: Step,
    error: Diagnostic,
}

impl SpareStep {
    pub fn check(self, backends: &Backends) -> Result<(), Diagnostic> {
        let is_same = |other: &Step| other.makes == self.step.makes && other.run == self.step.run;
        for backend in backends.values() {
            if backend.steps.iter().any(is_same) && backend.needed_products().contains(&self.step.makes.as_str()) {
                return Ok(());
            }
        }
        Err(self.error)
    }
}

impl MatrixChecker<'_> {
    pub fn check(&self, settings: &Settings) -> Result<(), Diagnostic> {
        self.check_complete()?;
        self.check_products()?;
        self.check_names()?;
        self.check_axes()?;
        self.check_flags()?;
        self.check_probes()?;
        self.check_conditions(settings)?;
        self.check_steps()?;
        self.check_placeholders()
    }

    pub fn spare_steps(&self) -> Vec<SpareStep> {
        let needed = self.backend.needed_products();
        let mut spare = Vec::new();
        // The file's own steps are the backend's first.
        for (written, step) in self.written.step.iter().zip(&self.backend.steps) {
            let product = step.makes.as_str();
            if needed.contains(&product) {
                continue;
            }
            let error = self
                .error(
                    written.span(),
                    product,
                    format!("nothing uses `{product}`, so this step never runs"),
                )
                .note("a product must be in `outputs`, be the `module`, or be the `input` of a step that runs")
                .suggest(product, &needed);
            spare.push(SpareStep {
                step: step.clone(),
                error,
            });
        }
        spare
    }

    pub fn mentions(&self) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for (condition, table) in self.conditions() {
            mentions.extend(Mention::all_in(condition, self.file, table));
        }
        mentions
    }

    /// A test may ask a probe too, so only the whole suite shows that nothing does.
    pub fn probes(&self) -> Vec<Unasked> {
        let mut probes = Vec::new();
        for probe in &self.written.probe {
            let name = &probe.get_ref().feature;
            let mut asked = self.backend.probes.iter().map(|probe| &probe.feature);
            let mut warning = self.error(probe.span(), name, format!("nothing asks the probe `{name}`"));
            if let Some(meant) = asked.find(|other| *other != name && distance(other, name) <= 2) {
                warning = warning.help(format!("did you mean `{meant}`?"));
            }
            probes.push(Unasked {
                name: name.clone(),
                warning,
            });
        }
        probes
    }

    fn error(&self, table: Span, word: &str, title: impl Into<String>) -> Diagnostic {
        Diagnostic::new(title).at(self.file, word_in(self.file, table, word), "")
    }

    /// Each with the place of its table.
    fn conditions(&self) -> Vec<(&Condition, Span)> {
        let mut conditions = Vec::new();
        conditions.extend(self.written.step.iter().map(|step| (&step.get_ref().when, step.span())));
        conditions.extend(
            self.written
                .flags
                .iter()
                .map(|flags| (&flags.get_ref().when, flags.span())),
        );
        conditions.extend(self.written.skip.iter().map(|skip| (&skip.get_ref().when, skip.span())));
        conditions.extend(self.written.advice.iter().map(|it| (&it.get_ref().when, it.span())));
        conditions
    }

    fn check_complete(&self) -> Result<(), Diagnostic> {
        let backend = self.backend;
        if backend.steps.is_empty() || backend.outputs.is_empty() || backend.languages.is_empty() {
            let name = &backend.name;
            let title = format!("the new backend `{name}` needs `languages`, `outputs` and a step");
            return Err(self.error(0..0, name, title).suggest(name, BUILT_IN.keys()));
        }
        Ok(())
    }

    fn check_products(&self) -> Result<(), Diagnostic> {
        let mut wanted = Vec::new();
        if let Some(outputs) = &self.written.outputs {
            wanted.extend(outputs.get_ref().iter().map(|output| (output, outputs.span())));
        }
        for step in &self.written.step {
            if let Some(input) = &step.get_ref().input {
                wanted.push((input, step.span()));
            }
        }
        if let Some(module) = &self.written.module {
            wanted.push((module.get_ref(), module.span()));
        }
        wanted.extend(self.written.on_request.iter().map(|it| (it.get_ref(), it.span())));
        for skip in &self.written.skip {
            if let Some(output) = &skip.get_ref().making {
                wanted.push((output, skip.span()));
            }
        }
        let made: Vec<_> = self.backend.steps.iter().map(|step| &step.makes).collect();
        match wanted.into_iter().find(|(name, _)| !made.contains(name)) {
            Some((name, span)) => Err(self
                .error(span, name, format!("no step makes `{name}`"))
                .suggest(name, made)),
            None => Ok(()),
        }
    }

    fn check_names(&self) -> Result<(), Diagnostic> {
        for language in &self.written.languages {
            if let Some(error) = malformed_suffix(language.get_ref()) {
                return Err(error.at(self.file, language.span(), ""));
            }
        }
        let Some(outputs) = &self.written.outputs else {
            return Ok(());
        };
        for output in outputs.get_ref() {
            let is_suffix = SUFFIXES.iter().any(|suffix| suffix.trim_matches('-') == output);
            if !fits_in_prefix(output) || is_suffix {
                let error = self.error(
                    outputs.span(),
                    output,
                    format!("no prefix can name the output `{output}`"),
                );
                return Err(error.note("an output has only capitals, digits and `_`, and is no suffix such as `NOT`"));
            }
        }
        Ok(())
    }

    fn check_axes(&self) -> Result<(), Diagnostic> {
        for written in &self.written.axis {
            let name = &written.get_ref().name;
            if name == "llvm" || name == "backend" {
                let error = self.error(written.span(), name, format!("the axis `{name}` is warpcheck's own"));
                return Err(error.note("the key `llvm` chooses toolchains, and a MATRIX line chooses backends"));
            }
            let filled = self.backend.axes.iter().filter(|axis| !axis.values.is_empty());
            let names: Vec<_> = filled.map(|axis| &axis.name).collect();
            // A base may leave `arch` for the backends that extend it to fill.
            if name != "arch" && !names.contains(&name) {
                let error = self.error(written.span(), name, format!("the axis `{name}` has no values"));
                return Err(error.suggest(name, names));
            }
        }
        Ok(())
    }

    fn check_flags(&self) -> Result<(), Diagnostic> {
        let backend = self.backend;
        let is_taken = |name: &str| {
            PLACEHOLDERS.contains(&name)
                || backend
                    .axes
                    .iter()
                    .any(|axis| axis.name == name && !axis.values.is_empty())
                || backend.probes.iter().any(|probe| probe.feature == name)
        };
        for flags in &self.written.flags {
            let name = &flags.get_ref().name;
            if backend.uses(name) && !is_taken(name) {
                continue;
            }
            // The heading of the table has the word `flags` too.
            let place = self.after_heading(flags.span());
            let mut error = self.error(place, name, format!("no command takes the flags `{name}`"));
            if is_taken(name) {
                error = error.note(format!("`{{{name}}}` stands for something else"));
            }
            let names = backend.flags.iter().map(|flags| &flags.name);
            return Err(error.suggest(name, names.filter(|name| backend.uses(name) && !is_taken(name))));
        }
        Ok(())
    }

    fn after_heading(&self, table: Span) -> Span {
        if !self.file.bytes[table.start..].starts_with(b"[[") {
            return table;
        }
        let end = self.file.line_at(table.start).end;
        end..end
    }

    fn check_probes(&self) -> Result<(), Diagnostic> {
        for (index, written) in self.written.probe.iter().enumerate() {
            let probe = written.get_ref();
            let name = &probe.feature;
            if let Some(error) = malformed_feature(name) {
                return Err(error.at(self.file, word_in(self.file, written.span(), name), ""));
            }
            if self.written.probe[..index]
                .iter()
                .any(|earlier| earlier.get_ref().feature == *name)
            {
                let title = format!("an earlier probe answers for `{name}`, so this one is never asked");
                return Err(self.error(written.span(), name, title));
            }
            let has_refusals = probe.says_no.as_ref().is_some_and(|patterns| !patterns.is_empty());
            if probe.run.is_empty() && (probe.prints.is_some() || has_refusals) {
                let key = if probe.prints.is_some() { "prints" } else { "says_no" };
                let title = format!("`{key}` reads the output of `run`, which this probe lacks");
                return Err(self.error(written.span(), key, title));
            }
            if probe.run.is_empty() && probe.emits.is_some() {
                let title = "`emits` reads the output of `run`, which this probe lacks";
                return Err(self.error(written.span(), "emits", title));
            }
            if probe.emits.is_none() && probe.if_mentioned.is_some() {
                let title = "`if_mentioned` spares the compile of `emits`, which this probe lacks";
                return Err(self.error(written.span(), "if_mentioned", title));
            }
        }
        Ok(())
    }

    /// A feature may come from anywhere, so only one that is a slip away from the backend's own is refused.
    fn check_conditions(&self, settings: &Settings) -> Result<(), Diagnostic> {
        let mut own = self.backend.own_features();
        own.retain(|feature| *feature != self.backend.name);
        for (condition, table) in self.conditions() {
            for name in condition.names() {
                let listed = settings.features.iter().chain(&settings.known_features);
                let is_known = name == self.backend.name || listed.chain(&own).any(|known| known == name);
                if !is_known && name.len() > 3 && own.iter().any(|known| distance(known, name) <= 1) {
                    return Err(self
                        .error(table, name, format!("unknown feature `{name}`"))
                        .suggest(name, own));
                }
            }
            if !satisfiable::can_hold(condition, Some(self.backend)) {
                return Err(satisfiable::contradiction().at(self.file, word_in(self.file, table, "when"), ""));
            }
        }
        Ok(())
    }

    fn check_steps(&self) -> Result<(), Diagnostic> {
        for (index, written) in self.written.step.iter().enumerate() {
            let step = written.get_ref();
            if step.run.is_empty() {
                return Err(Diagnostic::new("this step's `run` is empty").at(self.file, written.span(), ""));
            }
            let mut its_turn = vec![step.when.clone()];
            for earlier in &self.written.step[..index] {
                if earlier.get_ref().makes == step.makes {
                    its_turn.push(Condition::Not(Box::new(earlier.get_ref().when.clone())));
                }
            }
            if !satisfiable::can_hold(&Condition::All(its_turn), Some(self.backend)) {
                let title = format!("an earlier step always makes `{}`, so this one never runs", step.makes);
                let error = self.error(written.span(), &step.makes, title);
                return Err(error.help("the first step that applies is taken, so put the narrower one first"));
            }
        }
        Ok(())
    }

    fn check_placeholders(&self) -> Result<(), Diagnostic> {
        let mut valid = PLACEHOLDERS.to_vec();
        valid.extend(self.backend.axes.iter().map(|axis| axis.name.as_str()));
        valid.extend(self.backend.flags.iter().map(|flags| flags.name.as_str()));
        valid.extend(self.backend.probes.iter().map(|probe| probe.feature.as_str()));
        for probe in &self.written.probe {
            self.check_words(&probe.get_ref().run, probe.span(), &valid)?;
            self.check_words(&probe.get_ref().files, probe.span(), &valid)?;
            self.check_words(probe.get_ref().prints.as_slice(), probe.span(), &valid)?;
        }
        // Outside a probe it has no value, and every cell would be a skip.
        valid.retain(|name| *name != "file");
        for step in &self.written.step {
            self.check_words(&step.get_ref().run, step.span(), &valid)?;
        }
        for flags in &self.written.flags {
            self.check_words(&flags.get_ref().add, flags.span(), &valid)?;
        }
        Ok(())
    }

    fn check_words(&self, words: &[String], table: Span, valid: &[&str]) -> Result<(), Diagnostic> {
        for (_, placeholder) in words.iter().flat_map(|word| pieces(word)) {
            let Some(name) = placeholder else { continue };
            if !valid.contains(&name) && !name.starts_with("env:") {
                return Err(self
                    .error(table, name, format!("unknown placeholder `{name}`"))
                    .suggest(name, valid));
            }
        }
        Ok(())
    }
}
