//! The checks that no single module can settle, and the flags that could check nothing in a file.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::placed::place_all;
use super::{FileFormat, FileSurvey, SurveyedModule, Surveyor};
use crate::engines::inspect::architectures::{CodeKind, DeviceArchitecture, WantedArchitecture};
use crate::engines::inspect::embedded::{Container, LinkState};
use crate::engines::inspect::module::{Symbol, SymbolBinding};
use crate::engines::inspect::{Finding, Format, Module, Validator, rules};
use crate::ground::diagnostic::{Diagnostic, Text};

pub const NOT_LINKED_NEED: &str = "--not-linked needs a host library or program that is linked";
const VALIDATE_NEED: &str = "--validate needs PTX, SPIR-V or AMDGPU assembly";

/// The modules that are linked or loaded together: those of one architecture, or with `None` the host's.
type ModuleGroups<'a> = BTreeMap<Option<&'a DeviceArchitecture>, Vec<&'a SurveyedModule>>;

impl Surveyor<'_> {
    /// Why a flag could check nothing in a file of this format. That is an error, since it would look like a pass.
    pub(super) fn misfit(self, format: FileFormat) -> Option<&'static str> {
        let arguments = self.arguments;
        if !arguments.not_linked.is_empty() && format != FileFormat::Module(Format::HostElf) {
            return Some(NOT_LINKED_NEED);
        }
        let is_host = matches!(
            format,
            FileFormat::Module(Format::HostElf) | FileFormat::Container(Container::Archive)
        );
        if arguments.host_only && !is_host {
            return Some("--host-only needs a host file or an archive");
        }
        let FileFormat::Module(own) = format else { return None };
        let needs_report = arguments.budget.iter().any(|(_, budget)| budget.needs_report());
        let has_figures = match own {
            Format::LlvmIr | Format::Bitcode => false,
            Format::Spirv | Format::SpirvAssembly => !needs_report,
            _ => true,
        };
        if arguments.validate && !is_host && Validator::for_format(own).is_none() {
            Some(VALIDATE_NEED)
        } else if !arguments.budget.is_empty() && !has_figures {
            Some("--budget needs PTX, a cubin or AMDGPU code, or SPIR-V if it only counts instructions")
        } else {
            None
        }
    }

    pub(super) fn misfit_error(self, need: &str, format: FileFormat) -> Diagnostic {
        Diagnostic::new(format!(
            "{}: {need}, and this file's format is {format}",
            self.file_name
        ))
    }

    pub(super) fn check_whole_file(self, survey: &mut FileSurvey, text: Text) {
        forgive_what_the_link_defines(survey);
        let mut findings = self.missing_architectures(survey);
        if survey.has_error() && survey.format.holds_modules() {
            // The part that was not read may have what the others lack.
            return;
        }
        if let Some(lack) = self.nothing_to_check(survey) {
            survey
                .errors
                .push(Diagnostic::new(format!("{}: {lack}", self.file_name)));
            return;
        }
        let groups = groups(survey);
        for name in &self.arguments.exports {
            findings.extend(missing_export(survey, &groups, name, self.arguments.is_final));
        }
        findings.extend(self.unused_budgets(survey));
        let placed = place_all(findings, text, None, |finding| !self.is_waived(finding));
        survey.findings.extend(placed);
    }

    fn nothing_to_check(self, survey: &FileSurvey) -> Option<String> {
        let has_validator = |module: &SurveyedModule| Validator::for_format(module.contents.format).is_some();
        let is_device_code = |module: &SurveyedModule| module.contents.format != Format::HostElf;
        if survey.modules().next().is_none() && survey.unread.is_empty() {
            Some(format!("this {} holds no module", survey.format))
        } else if self.arguments.validate && !survey.current_modules().any(has_validator) {
            Some(format!("{VALIDATE_NEED}, and this {} holds none", survey.format))
        } else if !self.arguments.budget.is_empty() && !survey.current_modules().any(is_device_code) {
            Some(format!(
                "--budget needs device code, and this {} holds none",
                survey.format
            ))
        } else {
            None
        }
    }

    fn unused_budgets(self, survey: &FileSurvey) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (index, (text, _)) in self.arguments.budget.iter().enumerate() {
            if !survey.modules().any(|module| module.held_budgets.contains(&index)) {
                let message = format!("no module has a kernel to hold to the budget `{text}`");
                findings.push(Finding::new(rules::BUDGET, text, message));
            }
        }
        findings
    }

    fn missing_architectures(self, survey: &mut FileSurvey) -> Vec<Finding> {
        // nvcc's link step adds an empty cubin for its default architecture, whatever the code was compiled for.
        let with_code = survey.current_modules().filter(|module| module.contents.has_code());
        let with_code = with_code.filter_map(|module| module.architecture.clone());
        let present: BTreeSet<_> = with_code.chain(survey.lto_architectures()).collect();
        let mut spellings: Vec<_> = present.iter().map(DeviceArchitecture::flag_spelling).collect();
        if !survey.format.holds_modules() {
            // A lone module is what its target says, whichever kind of code it is.
            spellings.extend(present.iter().map(|own| own.name.clone()));
        }
        let mut findings = Vec::new();
        for wanted in &self.arguments.architectures {
            if !spellings.iter().any(|spelling| wanted.is_met_by(spelling)) {
                findings.push(missing_architecture(wanted, &present, survey));
            }
        }
        if !findings.is_empty() && survey.unread.iter().any(|part| part.lto_architecture.is_none()) {
            survey.flag_that_needs_all.get_or_insert("--architectures");
        }
        findings
    }
}

fn missing_architecture(
    wanted: &WantedArchitecture,
    present: &BTreeSet<DeviceArchitecture>,
    survey: &FileSurvey,
) -> Finding {
    let name = wanted.name();
    let finding = Finding::new(
        rules::ARCHITECTURES,
        name,
        format!("there is no device code for {name}"),
    );
    let is_wanted = |own: &DeviceArchitecture| wanted.is_met_by(&own.flag_spelling());
    if survey.architectures.iter().any(is_wanted) {
        return finding.note("its modules for that architecture define no function");
    }
    if present.is_empty() {
        return finding.note("the file has no code for any architecture");
    }
    let spellings: Vec<_> = present.iter().map(DeviceArchitecture::flag_spelling).collect();
    let finding = finding.note(format!("the file has {}", spellings.join(", ")));
    match present
        .iter()
        .find(|own| own.kind != CodeKind::MachineCode && own.name == name)
    {
        Some(own) => finding.help(format!(
            "`{name}` asks for machine code; to accept the {own}, ask for `{}`",
            own.flag_spelling()
        )),
        None => finding,
    }
}

fn groups(survey: &FileSurvey) -> ModuleGroups<'_> {
    let mut groups = ModuleGroups::new();
    for module in survey.current_modules() {
        groups.entry(module.architecture.as_ref()).or_default().push(module);
    }
    groups
}

/// With `--final`, one member of an archive may still define what another uses.
fn forgive_what_the_link_defines(survey: &mut FileSurvey) {
    let is_undefined = |finding: &Finding| finding.rule == rules::UNDEFINED;
    if survey.embedded.is_empty() || !survey.findings.iter().any(|placed| is_undefined(&placed.finding)) {
        return;
    }
    let mut defined = FxHashSet::default();
    let mut linked_for = BTreeMap::new();
    for module in &survey.embedded {
        if module.link_state == LinkState::Final && module.contents.format.is_final_device_code() {
            continue;
        }
        let architecture = module.architecture.as_ref().map(|own| own.name.as_str());
        linked_for.insert(module.name.as_str(), architecture);
        let exported = module.contents.symbols_bound(SymbolBinding::Exported);
        defined.extend(exported.map(|symbol| (architecture, symbol.name.as_str())));
    }
    survey.findings.retain(|placed| {
        let Some(&architecture) = placed.module.as_deref().and_then(|module| linked_for.get(module)) else {
            return true;
        };
        !is_undefined(&placed.finding) || !defined.contains(&(architecture, placed.finding.subject.as_str()))
    });
}

/// A name that any device code exports must be exported for every architecture. Any other is the host's to export.
fn missing_export(survey: &FileSurvey, groups: &ModuleGroups, name: &str, is_final: bool) -> Option<Finding> {
    if let Some(own) = &survey.own
        && survey.embedded.is_empty()
    {
        let mut finding = rules::missing_export(&own.contents, name, is_final)?;
        if !own.contents.format.is_text() {
            finding.span = None;
        }
        return Some(finding);
    }
    let exports = |module: &&SurveyedModule| rules::is_exported(&module.contents, name, is_final);
    let mut is_on_host = false;
    let mut is_on_device = false;
    let mut lacking = Vec::new();
    for (architecture, modules) in groups {
        match (architecture, modules.iter().any(exports)) {
            (None, is_exported) => is_on_host = is_exported,
            (Some(_), true) => is_on_device = true,
            (Some(architecture), false) if modules.iter().any(|module| module.contents.has_code()) => {
                lacking.push(architecture.to_string());
            }
            (Some(_), false) => {}
        }
    }
    if !is_on_device && !is_on_host {
        return rules::missing_export(&all_symbols(survey), name, is_final);
    }
    if !is_on_device || lacking.is_empty() {
        return None;
    }
    let message = format!("`{name}` is not exported by the {}", lacking.join(", or the "));
    Some(Finding::new(rules::EXPORTS, name, message).note("the device code for other architectures exports it"))
}

/// One module with every symbol of the file, in which to look for a name like the missing one.
fn all_symbols(survey: &FileSurvey) -> Module<'static> {
    let first = survey.modules().next();
    let mut merged = Module::new(first.map_or(Format::HostElf, |module| module.contents.format));
    for module in survey.current_modules() {
        merged.hidden.extend(module.contents.hidden.iter().cloned());
    }
    let mut seen = FxHashSet::default();
    for symbol in survey.current_modules().flat_map(|module| &module.contents.symbols) {
        if seen.insert((&symbol.name, symbol.binding == SymbolBinding::Exported)) {
            merged
                .symbols
                .push(Symbol::new(&symbol.name, symbol.kind, symbol.binding, None));
        }
    }
    merged
}
