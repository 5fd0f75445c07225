//! Examines the embedded modules, a few at a time.

use std::io::Read;

use super::one_module::{ExaminedModule, obstacle};
use super::{FileSurvey, Surveyor, place};
use crate::engines::inspect::embedded::{ExtractedModule, UnreadPart};
use crate::engines::inspect::{Format, Module, ReadError, detect, load, rules};
use crate::ground::diagnostic::Text;
use crate::ground::obstacle::Obstacle;
use crate::ground::workers;

/// Each thread holds one module and its disassembly, so this bounds the memory.
const MOST_THREADS: usize = 8;

/// A file with no more cubins than this has all of them searched. A larger one is searched in batches of this size.
const CUBIN_BATCH: usize = 32;

impl Surveyor<'_> {
    pub(super) fn survey_embedded(self, modules: &[ExtractedModule], survey: &mut FileSurvey) {
        // Disassembling a library's cubins can take minutes, and changes no verdict once every ban has been found.
        let (cubins, others): (Vec<_>, Vec<_>) = modules.iter().partition(|module| is_cubin(module));
        self.survey_batch(&others, true, survey);
        for batch in cubins.chunks(CUBIN_BATCH) {
            let is_settled = cubins.len() > CUBIN_BATCH && self.has_found_every_ban(survey);
            if is_settled {
                survey.unsearched += batch.len();
            }
            self.survey_batch(batch, !is_settled, survey);
        }
    }

    fn survey_batch(self, batch: &[&ExtractedModule], may_disassemble: bool, survey: &mut FileSurvey) {
        let threads = workers::count(None).min(MOST_THREADS);
        let attempts = workers::map(batch.to_vec(), threads, |source| self.attempt(source, may_disassemble));
        for (source, attempt) in batch.iter().zip(attempts) {
            match attempt {
                Ok(examined) => survey.take(examined),
                Err(obstacle) => survey.unread.push(UnreadPart {
                    name: source.name.clone(),
                    obstacle,
                    lto_architecture: None,
                }),
            }
        }
    }

    fn attempt(self, source: &ExtractedModule, may_disassemble: bool) -> Result<ExaminedModule, Obstacle> {
        let bytes = load::file(&source.file).map_err(|error| Obstacle::Broken(format!("cannot read it: {error}")))?;
        let text = Text {
            name: &place(self.file_name, &source.name),
            bytes: &bytes,
        };
        let module = Module::read(&bytes, self.tools).map_err(|error| match &error {
            ReadError::Damaged { format, damage } if format.is_text() => {
                let line = damage
                    .offset
                    .map(|offset| format!(", on line {}", text.line_number(offset)));
                Obstacle::Broken(format!("{error}{}", line.unwrap_or_default()))
            }
            // An archive may hold any file. What a device container holds is meant for a driver.
            ReadError::Unknown if source.architecture.is_some() => Obstacle::Broken(error.to_string()),
            _ => obstacle(error),
        })?;
        Ok(self.examine(module, text, Some(source), may_disassemble))
    }

    fn has_found_every_ban(self, survey: &FileSurvey) -> bool {
        let findings = survey.findings.iter().map(|placed| &placed.finding);
        let found = findings.filter(|finding| finding.rule == rules::NEVER && !self.is_waived(finding));
        let patterns: rustc_hash::FxHashSet<_> = found.map(|finding| &finding.subject).collect();
        !patterns.is_empty() && patterns.len() == self.rules.never.len()
    }
}

fn is_cubin(module: &ExtractedModule) -> bool {
    let mut header = [0; 20];
    let read = std::fs::File::open(&module.file).and_then(|mut file| file.read_exact(&mut header));
    read.is_ok() && matches!(detect(&header), Ok(Format::Cubin))
}
