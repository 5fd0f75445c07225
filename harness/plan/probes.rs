//! The probes of a matrix file. Each says yes or no, or is broken and fails the cell that asked.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::{RecipeError, Scope};
use crate::config::Probe;
use crate::memo::Memo;
use crate::toolchain::probe::{self, Answer};

/// How compilers refuse what they do not have, for a probe that gives no `says_no`.
const USUAL_REFUSALS: [&str; 7] =
    ["unknown", "unsupported", "not supported", "unrecognized", "unrecognised", "invalid", "undeclared"];

impl<'a> Scope<'a> {
    pub(super) fn probe_named(&self, name: &str) -> Option<&'a Probe> {
        self.backend().probes.iter().find(|probe| probe.feature == name)
    }

    /// `Some` where the probe holds, with the file that it found if it looks for one.
    pub(super) fn probe(&self, probe: &Probe) -> Option<PathBuf> {
        let answer = self.try_probe(probe);
        self.cell.note(answer.map_err(|cause| format!("the probe `{}` is broken: {cause}", probe.feature)))
    }

    fn try_probe(&self, probe: &Probe) -> Result<Option<PathBuf>, String> {
        let inner = self.deeper(&probe.feature).map_err(|error| error.to_string())?;
        let source = || String::from_utf8_lossy(self.test.matrix.as_ref().map_or(&[], |matrix| &matrix.source));
        if probe.source.as_ref().is_some_and(|pattern| !pattern.is_match(&source())) {
            return Ok(None);
        }
        if probe.files.is_empty() {
            return Ok(inner.passes(probe, None)?.then(PathBuf::new));
        }
        // A pattern that names an unset variable is left out.
        for pattern in probe.files.iter().flat_map(|pattern| inner.words(pattern, None).unwrap_or_default()) {
            for file in files_matching(pattern)?.iter() {
                if inner.passes(probe, Some(file))? {
                    return Ok(Some(file.clone()));
                }
            }
        }
        Ok(None)
    }

    fn passes(&self, probe: &Probe, file: Option<&Path>) -> Result<bool, String> {
        if probe.run.is_empty() {
            return Ok(true);
        }
        let command = match self.command(&probe.run, file, &Arc::new(self.environment()?)) {
            Ok(command) => command,
            Err(RecipeError::Missing(_)) => return Ok(false),
            Err(RecipeError::Invalid(cause)) => return Err(cause),
        };
        let answer = probe::ask(&command)?;
        let is_yes = match &probe.prints {
            None => answer.succeeded(),
            Some(word) => {
                let words = self.words(word, file).unwrap_or_default();
                answer.text.split_whitespace().any(|printed| words.iter().any(|word| word == printed))
            }
        };
        if is_yes || is_no(probe, &answer) { Ok(is_yes) } else { Err(answer.unrecognised()) }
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
        let mut files = Vec::new();
        for found in glob::glob(&pattern.to_string_lossy()).into_iter().flatten() {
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
