//! Applies the rules, the validator and the budgets to one module.

use std::borrow::Cow;

use super::placed::{PlacedFinding, place_all};
use super::{SurveyedModule, Surveyor};
use crate::engines::inspect::amdgpu::TargetId;
use crate::engines::inspect::architectures::{CodeKind, DeviceArchitecture};
use crate::engines::inspect::elf::cubin;
use crate::engines::inspect::embedded::{self, ExtractedModule, LinkState};
use crate::engines::inspect::{
    AssemblyOptions, Budget, Finding, Format, Module, ReadError, Rules, Usage, Validation, Validator, check_budgets,
    rules, sass,
};
use crate::ground::diagnostic::Text;
use crate::ground::obstacle::Obstacle;

pub struct ExaminedModule {
    pub module: SurveyedModule,
    pub findings: Vec<PlacedFinding>,
    /// What kept some check from being made.
    pub obstacle: Option<Obstacle>,
}

/// The checks of one module, and what they have found so far.
struct ModuleChecks<'a> {
    surveyor: Surveyor<'a>,
    bytes: &'a [u8],
    module: Module<'a>,
    link_state: LinkState,
    findings: Vec<Finding>,
    advisories: Vec<String>,
}

impl<'a> Surveyor<'a> {
    /// `source` is `None` for the file itself. Without `may_disassemble`, a cubin is not searched for bans.
    pub(super) fn examine(
        self,
        module: Module<'a>,
        text: Text<'a>,
        source: Option<&ExtractedModule>,
        may_disassemble: bool,
    ) -> ExaminedModule {
        let mut checks = ModuleChecks {
            surveyor: self,
            bytes: text.bytes,
            link_state: source.map_or(LinkState::Final, |source| link_state(&module, text.bytes, source)),
            module,
            findings: Vec::new(),
            advisories: Vec::new(),
        };
        let held_budgets = checks.applicable_budgets(source.is_some());
        let mut outcome = checks.apply_rules(may_disassemble);
        if checks.link_state != LinkState::Superseded {
            outcome = outcome.and_then(|()| checks.ask_vendor(&held_budgets));
        }
        if source.is_some() {
            outcome = outcome.and_then(|()| checks.refuse_hidden_code());
        }
        let name = source.map(|source| source.name.as_str());
        ExaminedModule {
            findings: place_all(checks.findings, text, name, |finding| !self.is_waived(finding)),
            module: SurveyedModule {
                name: name.unwrap_or_default().to_owned(),
                architecture: architecture(&checks.module, source),
                contents: without_code(checks.module),
                link_state: checks.link_state,
                advisories: checks.advisories,
                held_budgets,
            },
            obstacle: outcome.err(),
        }
    }
}

impl ModuleChecks<'_> {
    /// A budget is for some modules of many, and for the whole of a file that is one module.
    fn applicable_budgets(&self, is_embedded: bool) -> Vec<usize> {
        if self.module.format == Format::HostElf || self.link_state == LinkState::Superseded {
            return Vec::new();
        }
        let budgets = self.surveyor.arguments.budget.iter().enumerate();
        let applicable = budgets.filter(|(_, (_, budget))| !is_embedded || budget.applies_to(&self.module));
        applicable.map(|(index, _)| index).collect()
    }

    fn apply_rules(&mut self, may_disassemble: bool) -> Result<(), Obstacle> {
        let mut rules = self.surveyor.rules.clone();
        let awaits_link = self.link_state != LinkState::Final;
        if awaits_link && (!rules.is_final || self.link_state == LinkState::Superseded) {
            rules.allow_undefined = vec!["*".to_owned()];
        }
        if self.module.linkage.is_none() {
            rules.not_linked.clear();
        }
        if self.module.format == Format::Cubin && !may_disassemble {
            rules.never.clear();
        }
        let disassembled = self.disassemble(&rules);
        if disassembled.is_err() {
            rules.never.clear();
        }
        self.findings = rules::examine(&self.module, &rules);
        disassembled
    }

    fn disassemble(&mut self, rules: &Rules) -> Result<(), Obstacle> {
        let tools = self.surveyor.tools;
        if self.module.format != Format::Cubin {
            let budgets = self.surveyor.arguments.budget.iter().map(|(_, budget)| budget);
            if rules.need_disassembly(&self.module) || Budget::any_needs_disassembly(budgets, &self.module) {
                self.module.disassemble(self.bytes, tools).map_err(obstacle)?;
            }
        } else if !rules.never.is_empty() {
            // nvdisasm is slow to start, and libraries have many cubins that hold only data.
            let mut text = Vec::new();
            if self.module.has_code() {
                text = sass::disassemble(self.bytes, tools).map_err(Obstacle::Broken)?;
            }
            self.module.text = Some(Cow::Owned(text));
        }
        Ok(())
    }

    /// Runs the validator if it was asked for or a budget needs its report, and then checks the budgets.
    fn ask_vendor(&mut self, held_budgets: &[usize]) -> Result<(), Obstacle> {
        let arguments = self.surveyor.arguments;
        let budgets: Vec<&(String, Budget)> = held_budgets.iter().map(|&index| &arguments.budget[index]).collect();
        let needs_report = budgets.iter().any(|(_, budget)| budget.needs_report());
        let format = self.module.format;
        let is_wanted = arguments.validate || (format == Format::Ptx && needs_report);
        if is_wanted
            && let Some(validator) = Validator::for_format(format)
            && !self.validate(validator).map_err(Obstacle::Broken)?
        {
            return Ok(());
        }
        if format == Format::Cubin && needs_report {
            self.module.usage = self.cubin_usage().map_err(Obstacle::Broken)?;
        }
        let parsed: Vec<_> = budgets.iter().map(|(_, budget)| budget).collect();
        for ((text, _), breaches) in budgets.into_iter().zip(check_budgets(&parsed, &self.module, true)) {
            for breach in breaches {
                let mut finding = Finding::new(rules::BUDGET, text, breach.message);
                if format == Format::Cubin {
                    finding = finding.note("a cubin has the figures `registers` and `shared`, once it is linked");
                }
                self.findings.push(finding);
            }
        }
        Ok(())
    }

    fn cubin_usage(&self) -> Result<Vec<Usage>, String> {
        let mut usage = sass::usage(&self.module, self.bytes, self.surveyor.tools)?;
        if cubin::is_relocatable(self.bytes) {
            // The linker adds what the callees use.
            usage.iter_mut().for_each(|kernel| kernel.figures.clear());
        }
        Ok(usage)
    }

    /// Whether the validator accepts the module.
    fn validate(&mut self, validator: Validator) -> Result<bool, String> {
        let Surveyor { arguments, tools, .. } = self.surveyor;
        let name = validator.name();
        let mut options = AssemblyOptions::for_given(&self.module, &arguments.waive, &arguments.allow_undefined);
        options.is_relocatable &= !arguments.is_final;
        options.is_relocatable |= self.link_state == LinkState::Relocatable;
        let validation = validator.run(self.bytes, &options, tools);
        match validation.map_err(|error| format!("cannot validate with {name}: {error}"))? {
            Validation::Accepted(acceptance) => {
                self.module.usage = acceptance.usage;
                self.advisories = acceptance.advisories;
                Ok(true)
            }
            Validation::Unavailable(obstacle) => Err(format!("cannot validate: {}", obstacle.reason())),
            Validation::Refused(refusal) => {
                let finding = Finding::new(rules::VALIDATE, name, format!("{name} refuses the module"));
                self.findings.push(finding.at(refusal.cited).note(refusal.said));
                Ok(false)
            }
        }
    }

    fn refuse_hidden_code(&self) -> Result<(), Obstacle> {
        let is_ir = matches!(self.module.format, Format::LlvmIr | Format::Bitcode);
        let text = self.module.text.as_deref().unwrap_or_default();
        if is_ir && !self.surveyor.arguments.host_only && embedded::is_embedded_in_ir(text) {
            let cause = "device code inside host IR is not taken out; inspect the linked file";
            return Err(Obstacle::Unsupported(cause.to_owned()));
        }
        Ok(())
    }
}

pub fn obstacle(error: ReadError) -> Obstacle {
    match error {
        ReadError::Unknown | ReadError::Container(_) | ReadError::NoDisassembler { .. } => {
            Obstacle::Unsupported(error.to_string())
        }
        _ => Obstacle::Broken(error.to_string()),
    }
}

fn link_state(module: &Module, bytes: &[u8], source: &ExtractedModule) -> LinkState {
    let awaits_link = match module.format {
        Format::Cubin => cubin::is_relocatable(bytes),
        // HIP's runtime links its device libraries into SPIR-V.
        Format::Spirv => source.architecture.is_some(),
        _ => false,
    };
    match source.link_state {
        LinkState::Final if awaits_link => LinkState::Relocatable,
        state => state,
    }
}

/// Machine code and PTX speak for themselves. Only the container has the whole name of what IR is for.
fn architecture(module: &Module, source: Option<&ExtractedModule>) -> Option<DeviceArchitecture> {
    let kind = CodeKind::of(module.format)?;
    let with_features = match (module.format, &module.target) {
        (Format::AmdgpuAssembly | Format::AmdgpuCodeObject, Some(id)) => Some(TargetId::parse(id).architecture()),
        _ => None,
    };
    let processor = module.architecture.as_deref();
    let stated = source.and_then(|source| source.architecture.as_deref());
    let names = match kind {
        CodeKind::Ir => [stated, processor, None],
        _ => [with_features.as_deref(), processor, stated],
    };
    let mut names = names.into_iter().flatten();
    names.find_map(|name| DeviceArchitecture::new(kind, name))
}

fn without_code(module: Module) -> Module<'static> {
    Module {
        target: module.target,
        architecture: module.architecture,
        version: module.version,
        kernels: module.kernels,
        symbols: module.symbols,
        hidden: module.hidden,
        usage: module.usage,
        linkage: module.linkage,
        ..Module::new(module.format)
    }
}
