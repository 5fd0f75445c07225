//! The probes of a matrix file. Each says yes or no, or is broken and fails the cell that asked.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::templates::{TemplateError, Templates};
use crate::engines::toolchain::probe::{self, Answer};
use crate::ground::memo::Memo;
use crate::test_files::config::{Pattern, Probe};

/// How compilers refuse what they do not have, for a probe that gives no `says_no`.
const USUAL_REFUSALS: [&str; 7] = [
    "unknown",
    "unsupported",
    "not supported",
    "unrecognized",
    "unrecognised",
    "invalid",
    "undeclared",
];

/// `Some` where the probe holds, with the file that it found if it looks for one.
pub(super) fn ask<'a>(templates: Templates<'a>, probe: &'a Probe) -> Option<PathBuf> {
    let answer = answer_of(templates, probe);
    let answer = answer.map_err(|cause| format!("the probe `{}` is broken: {cause}", probe.feature));
    templates.features.cell.note(answer)
}

fn answer_of<'a>(outer: Templates<'a>, probe: &'a Probe) -> Result<Option<PathBuf>, String> {
    let templates = outer.inside(&probe.feature).map_err(|error| error.to_string())?;
    if let Some(pattern) = &probe.source
        && !pattern.is_match(&String::from_utf8_lossy(templates.source()))
    {
        return Ok(None);
    }
    let flags = &templates.features.cell.directives.flags;
    if let Some(pattern) = &probe.flag
        && !flags.iter().any(|(flag, _)| pattern.is_match(flag))
    {
        return Ok(None);
    }
    if let Some(pattern) = &probe.emits {
        return Ok(emits(templates, probe, pattern)?.then(PathBuf::new));
    }
    if probe.files.is_empty() {
        return Ok(passes(templates, probe)?.then(PathBuf::new));
    }
    for template in &probe.files {
        // A pattern that names an unset variable is left out.
        for pattern in unless_missing(templates.globs(template))?.unwrap_or_default() {
            for file in files_matching(pattern)?.iter() {
                if passes(
                    Templates {
                        file: Some(file),
                        ..templates
                    },
                    probe,
                )? {
                    return Ok(Some(file.clone()));
                }
            }
        }
    }
    Ok(None)
}

/// Whether the test compiles to text that matches. If it does not compile, its own step says why.
fn emits<'a>(templates: Templates<'a>, probe: &'a Probe, pattern: &Pattern) -> Result<bool, String> {
    let templates = Templates::new(templates.features.asking(&probe.feature), templates.backend);
    if let Some(sign) = &probe.if_mentioned
        && !sign.is_match(&String::from_utf8_lossy(templates.source()))
    {
        let words = templates.all_words(&probe.run).unwrap_or_default();
        if !words.iter().any(|word| sign.is_match(&word.to_string_lossy())) {
            return Ok(false);
        }
    }
    let Some(command) = unless_missing(templates.command(&probe.run))? else {
        return Ok(false);
    };
    Ok(probe::prints(&command, &pattern.text, |text| pattern.is_match(text)))
}

fn passes(templates: Templates, probe: &Probe) -> Result<bool, String> {
    if probe.run.is_empty() {
        return Ok(true);
    }
    let Some(command) = unless_missing(templates.command(&probe.run))? else {
        return Ok(false);
    };
    let answer = probe::ask(&command)?;
    let is_yes = match &probe.prints {
        None => answer.succeeded(),
        Some(template) => {
            let words = unless_missing(templates.words(template))?.unwrap_or_default();
            answer
                .text
                .split_whitespace()
                .any(|printed| words.iter().any(|word| word == printed))
        }
    };
    if !is_yes && !is_no(probe, &answer) {
        return Err(answer.unrecognised());
    }
    Ok(is_yes)
}

/// What this machine lacks is a no. Any other fault of a template breaks the probe.
fn unless_missing<T>(filled: Result<T, TemplateError>) -> Result<Option<T>, String> {
    match filled {
        Ok(filled) => Ok(Some(filled)),
        Err(TemplateError::Missing(..)) => Ok(None),
        Err(TemplateError::Invalid(cause)) => Err(cause),
    }
}

fn is_no(probe: &Probe, answer: &Answer) -> bool {
    // A list that breaks off may have been about to name the word.
    if probe.prints.is_some() && answer.status != 0 && probe.says_no.is_some() {
        return false;
    }
    if let Some(patterns) = &probe.says_no {
        return patterns.iter().any(|pattern| pattern.is_match(&answer.text));
    }
    // This is how `test`, `grep -q` and `false` say no.
    let is_silent_no = answer.status == 1 && answer.text.trim().is_empty();
    let said = answer.text.to_lowercase();
    answer.succeeded() || is_silent_no || USUAL_REFUSALS.iter().any(|words| said.contains(words))
}

fn files_matching(pattern: OsString) -> Result<Arc<[PathBuf]>, String> {
    type Matches = Memo<OsString, Result<Arc<[PathBuf]>, String>>;
    static MATCHES: LazyLock<Matches> = LazyLock::new(Memo::default);
    MATCHES.get(pattern.clone(), || {
        let pattern = pattern.to_string_lossy();
        let matches = glob::glob(&pattern).map_err(|error| format!("`{pattern}` is no glob: {}", error.msg))?;
        let mut files = Vec::new();
        for found in matches {
            match found {
                Ok(file) => files.push(std::path::absolute(file).map_err(|error| error.to_string())?),
                // A wildcard may lead through folders that are none of ours.
                Err(error) if error.error().kind() == ErrorKind::PermissionDenied => {}
                Err(error) => return Err(error.to_string()),
            }
        }
        Ok(files.into())
    })
}
