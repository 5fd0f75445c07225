//! Warns of what one config cannot settle: a feature that nothing defines, and a probe or tool that nothing asks for.
//!
//! An inner config or a test may do either, so these are judged over all the tests of a run. May depend on the rest of
//! `config`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::toml_file::word_in;
use super::{Backend, Settings};
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Diagnostic, Excerpt, Span, Text};
use crate::ground::spelling::{distance, nearest};
use crate::ground::{feature_names, llvm_names};

/// A feature that a condition names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    name: String,
    place: Excerpt,
}

/// A name that does nothing unless a test or a backend has it.
#[derive(Clone)]
pub struct Unasked {
    pub name: String,
    pub warning: Diagnostic,
}

impl Mention {
    pub fn all_in(condition: &Condition, file: Text, table: Span) -> Vec<Self> {
        let mention = |name: &str| Self {
            name: name.to_owned(),
            place: Excerpt::new(file, word_in(file, table.clone(), name), ""),
        };
        condition.names().into_iter().map(mention).collect()
    }
}

/// The warnings for a run of `tests`, which were found under `searched`. `labels` are those of the run's toolchains.
pub fn doubts(tests: &[(&Path, &Settings)], searched: &[PathBuf], labels: &[&str]) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    let mut configs: Vec<_> = tests.iter().map(|(_, settings)| *settings).collect();
    configs.retain(|settings| seen.insert(std::ptr::from_ref(*settings)));

    let mut warnings = Vec::new();
    for settings in &configs {
        warnings.extend_from_slice(&settings.warnings);
    }
    warnings.extend(undefined_features(&configs, labels));
    let mut judged = HashSet::new();
    for settings in &configs {
        let is_searched = |root: &PathBuf| searched.iter().any(|folder| root.starts_with(folder));
        // A part of a suite need not ask for everything.
        if !settings.root.as_ref().is_some_and(is_searched) {
            continue;
        }
        for unasked in &settings.unasked {
            if judged.insert(&unasked.warning) && !is_asked(&unasked.name, &configs, tests) {
                warnings.push(unasked.warning.clone());
            }
        }
    }
    let mut shown = HashSet::new();
    warnings.retain(|warning| shown.insert(warning.clone()));
    warnings
}

fn undefined_features(configs: &[&Settings], labels: &[&str]) -> Vec<Diagnostic> {
    let mut defined = HashSet::new();
    let mut doubted = Vec::new();
    for settings in configs {
        for (mentions, known) in scopes(settings) {
            for mention in mentions {
                if labels.contains(&mention.name.as_str()) || could_hold(&mention.name, &known) {
                    defined.insert(mention);
                } else {
                    doubted.push((mention, undefined(mention, &known)));
                }
            }
        }
    }
    doubted.retain(|(mention, _)| defined.insert(mention));
    doubted.into_iter().map(|(_, warning)| warning).collect()
}

/// The mentions of the folder and of each backend, with the features that are known there.
fn scopes(settings: &Settings) -> Vec<(&[Mention], Vec<String>)> {
    let mut scopes = Vec::new();
    if !settings.mentions.is_empty() {
        let mut known = general_features(settings);
        // A folder's `unsupported` sees the names of the steps, and a backend's `when` does not.
        known.extend(feature_names::STEPS.map(String::from));
        known.extend(settings.backends().values().flat_map(|backend| backend.own_features()));
        scopes.push((settings.mentions.as_slice(), known));
    }
    for backend in changed_backends(settings) {
        let mut known = general_features(settings);
        known.extend(backend.own_features());
        scopes.push((backend.mentions.as_slice(), known));
    }
    scopes
}

/// None until a config changes one, so that RUN tests do not pay to parse the built-in files.
fn changed_backends(settings: &Settings) -> impl Iterator<Item = &Backend> {
    let backends = settings.backends.iter().flat_map(|backends| backends.values());
    backends.map(|backend| &**backend)
}

fn general_features(settings: &Settings) -> Vec<String> {
    let mut known = [settings.features.as_slice(), &settings.known_features].concat();
    known.extend(feature_names::OF_MACHINE.map(String::from));
    known.extend(llvm_names::BACKENDS.map(|target| format!("{target}-registered-target")));
    for spec in &settings.llvm {
        if let Some((label, _)) = spec.split_once('=') {
            known.push(label.to_owned());
        }
    }
    known
}

fn could_hold(name: &str, known: &[String]) -> bool {
    if known.iter().any(|feature| feature == name) || feature_names::is_of_machine(name) {
        return true;
    }
    // `-D` can give any pair, but is not meant to give an axis a value.
    let Some((key, _)) = name.split_once('=') else {
        return false;
    };
    let is_axis = |feature: &String| feature.split_once('=').is_some_and(|(axis, _)| axis == key);
    !known.iter().any(is_axis)
}

fn undefined(mention: &Mention, known: &[String]) -> Diagnostic {
    let name = &mention.name;
    let title = format!("nothing defines the feature `{name}` here, so it never holds");
    let mut warning = Diagnostic::new(title).showing(mention.place.clone());
    if let Some(meant) = nearest(name, known)
        && distance(name, meant) <= 2
    {
        warning = warning.help(format!("did you mean `{meant}`?"));
    }
    warning.help("if it holds elsewhere, list it under `known_features`")
}

fn is_asked(name: &str, configs: &[&Settings], tests: &[(&Path, &Settings)]) -> bool {
    for settings in configs {
        if settings.mentions.iter().any(|mention| mention.name == name) {
            return true;
        }
        if changed_backends(settings).any(|backend| asks(backend, name)) {
            return true;
        }
    }
    let names_it = |path: &Path| path.is_file() && std::fs::read(path).is_ok_and(|text| text.contains_str(name));
    tests.iter().any(|(path, _)| names_it(path))
}

fn asks(backend: &Backend, name: &str) -> bool {
    let steps = backend.steps.iter().map(|step| &step.when);
    let flags = backend.flags.iter().map(|flags| &flags.when);
    let skips = backend.skips.iter().map(|skip| &skip.when);
    let mut words = backend.steps.iter().flat_map(|step| &step.run);
    backend.uses(name)
        || steps.chain(flags).chain(skips).any(|when| when.names().contains(&name))
        || words.any(|word| word.rsplit('/').next() == Some(name))
}
