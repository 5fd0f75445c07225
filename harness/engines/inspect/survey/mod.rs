//! Inspects one file of the command line: its own module, and each that it embeds.
//!
//! `one_module` applies the rules to a module, `inner` spreads that over the embedded ones, and `whole_file` has the
//! checks that no single module can settle.

mod inner;
mod one_module;
mod placed;
mod whole_file;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde::Serialize;

pub use self::placed::{PlacedFinding, SHOWN_FINDINGS};
use super::architectures::{CodeKind, DeviceArchitecture};
use super::arguments::InspectArguments;
use super::embedded::{Container, Extraction, LinkState, UnreadPart};
use super::{Finding, Format, Module, Rules, Tools};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::obstacle::Obstacle;

#[derive(Clone, Copy)]
pub struct Surveyor<'a> {
    pub file_name: &'a str,
    pub arguments: &'a InspectArguments,
    pub rules: &'a Rules,
    pub tools: &'a Tools,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum FileFormat {
    Module(Format),
    Container(Container),
}

pub struct FileSurvey {
    pub file_name: String,
    pub format: FileFormat,
    /// The file as a module, unless it is a container.
    pub own: Option<SurveyedModule>,
    pub embedded: Vec<SurveyedModule>,
    /// Of the code that a driver could load or a linker could take.
    architectures: BTreeSet<DeviceArchitecture>,
    pub unread: Vec<UnreadPart>,
    /// A flag that makes any unread part an error.
    pub flag_that_needs_all: Option<&'static str>,
    /// How many cubins were not searched for bans that had all been found.
    pub unsearched: usize,
    pub findings: Vec<PlacedFinding>,
    pub waived: Vec<PlacedFinding>,
    pub errors: Vec<Diagnostic>,
}

pub struct SurveyedModule {
    /// Empty for the file itself.
    pub name: String,
    /// Without its text or its instructions.
    pub contents: Module<'static>,
    pub architecture: Option<DeviceArchitecture>,
    pub link_state: LinkState,
    /// The validator's warnings.
    pub advisories: Vec<String>,
    /// The indices of the budgets that it was held to.
    held_budgets: Vec<usize>,
}

impl Surveyor<'_> {
    /// `path` is `None` for standard input.
    pub fn survey(self, bytes: &[u8], path: Option<&Path>) -> Result<FileSurvey, Diagnostic> {
        let text = Text {
            name: self.file_name,
            bytes,
        };
        let mut survey = match Container::detect(bytes) {
            Some(container) => self.begin(FileFormat::Container(container))?,
            None => {
                let module = Module::read(bytes, self.tools).map_err(|error| error.diagnostic(text))?;
                self.survey_module(module, text)?
            }
        };
        if survey.format.holds_modules() {
            let mut extraction = Extraction::of(bytes, path, self.arguments.host_only, self.tools);
            survey.unread.append(&mut extraction.unread);
            self.survey_embedded(&extraction.modules, &mut survey);
        }
        survey.architectures = survey.loadable_architectures();
        self.check_whole_file(&mut survey, text);
        let is_waived = |placed: &PlacedFinding| self.is_waived(&placed.finding);
        (survey.waived, survey.findings) = survey.findings.into_iter().partition(is_waived);
        Ok(survey)
    }

    fn begin(self, format: FileFormat) -> Result<FileSurvey, Diagnostic> {
        if let Some(need) = self.misfit(format) {
            return Err(self.misfit_error(need, format));
        }
        Ok(FileSurvey {
            file_name: self.file_name.to_owned(),
            format,
            own: None,
            embedded: Vec::new(),
            architectures: BTreeSet::new(),
            unread: Vec::new(),
            flag_that_needs_all: self.flag_that_needs_all(),
            unsearched: 0,
            findings: Vec::new(),
            waived: Vec::new(),
            errors: Vec::new(),
        })
    }

    /// The file as one module, without what it embeds.
    pub fn survey_module(self, module: Module, text: Text) -> Result<FileSurvey, Diagnostic> {
        let format = FileFormat::Module(module.format);
        let mut survey = self.begin(format)?;
        if !self.arguments.not_linked.is_empty() && module.linkage.is_none() {
            return Err(self.misfit_error(whole_file::NOT_LINKED_NEED, format));
        }
        let examined = self.examine(module, text, None, true);
        survey.take(examined);
        Ok(survey)
    }

    fn flag_that_needs_all(self) -> Option<&'static str> {
        if !self.arguments.never.is_empty() {
            Some("--never")
        } else if self.arguments.validate {
            Some("--validate")
        } else if !self.arguments.budget.is_empty() {
            Some("--budget")
        } else {
            None
        }
    }

    fn is_waived(self, finding: &Finding) -> bool {
        self.arguments.waive.iter().any(|waiver| waiver.covers(finding))
    }
}

impl FileFormat {
    fn holds_modules(self) -> bool {
        matches!(self, Self::Container(_) | Self::Module(Format::HostElf))
    }
}

impl fmt::Display for FileFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Module(format) => format.fmt(formatter),
            Self::Container(container) => container.fmt(formatter),
        }
    }
}

impl FileSurvey {
    pub fn modules(&self) -> impl Iterator<Item = &SurveyedModule> {
        self.own.iter().chain(&self.embedded)
    }

    pub fn architecture_names(&self, kind: CodeKind) -> Vec<&str> {
        let of_kind = self.architectures.iter().filter(|own| own.kind == kind);
        of_kind.map(|own| own.name.as_str()).collect()
    }

    /// What messages call the part of the file that has this name.
    pub fn place(&self, part: &str) -> String {
        place(&self.file_name, part)
    }

    /// A missing tool is only a warning, as long as something was read and no flag needs the rest.
    pub fn is_error(&self, part: &UnreadPart) -> bool {
        let is_whole_file = part.name.is_empty() && self.own.is_none();
        matches!(part.obstacle, Obstacle::Broken(_)) || self.flag_that_needs_all.is_some() || is_whole_file
    }

    pub fn has_error(&self) -> bool {
        !self.errors.is_empty() || self.unread.iter().any(|part| self.is_error(part))
    }

    fn take(&mut self, examined: one_module::ExaminedModule) {
        self.findings.extend(examined.findings);
        let name = examined.module.name.clone();
        match examined.obstacle {
            Some(obstacle) if name.is_empty() => {
                let title = format!("{}: {}", self.file_name, obstacle.reason());
                self.errors.push(Diagnostic::new(title));
            }
            Some(obstacle) => self.unread.push(UnreadPart {
                name: name.clone(),
                obstacle,
                lto_architecture: None,
            }),
            None => {}
        }
        if name.is_empty() {
            self.own = Some(examined.module);
        } else {
            self.embedded.push(examined.module);
        }
    }

    fn current_modules(&self) -> impl Iterator<Item = &SurveyedModule> {
        self.modules()
            .filter(|module| module.link_state != LinkState::Superseded)
    }

    fn lto_architectures(&self) -> impl Iterator<Item = DeviceArchitecture> {
        let names = self.unread.iter().filter_map(|part| part.lto_architecture.as_ref());
        names.filter_map(|name| DeviceArchitecture::new(CodeKind::Ir, name))
    }

    fn loadable_architectures(&self) -> BTreeSet<DeviceArchitecture> {
        let of_modules = self.current_modules().filter_map(|module| module.architecture.clone());
        of_modules.chain(self.lto_architectures()).collect()
    }
}

/// As a linker names the member of an archive.
fn place(file_name: &str, part: &str) -> String {
    if part.is_empty() {
        return file_name.to_owned();
    }
    format!("{file_name}({part})")
}
