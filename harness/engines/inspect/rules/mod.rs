//! The rules, one file for each that is more than a few lines. They look at a module and start no process.

mod exports;
mod finding;
mod known_bad;
mod never;
mod not_linked;

use rustc_hash::FxHashSet;

pub use self::exports::{is_exported, missing as missing_export};
pub use self::finding::{Finding, Waiver, Waivers};
pub use self::known_bad::{CountedOpcode, KnownBad};
pub use self::never::Ban;
use super::elf::dependencies::LibrarySearch;
use super::module::{Format, Module, SymbolBinding, SymbolKind};
use super::{amdgpu, names};

const KNOWN_BAD: &str = "known-bad";
pub(super) const UNDEFINED: &str = "undefined";
const INVALID_IDENTIFIER: &str = "invalid-identifier";
pub(super) const EXPORTS: &str = "exports";
pub(super) const NEVER: &str = "never";
const NOT_LINKED: &str = "not-linked";
const MISSING_LIBRARY: &str = "missing-library";
pub(super) const VALIDATE: &str = "validate";
pub(super) const BUDGET: &str = "budget";
pub(super) const ARCHITECTURES: &str = "architectures";

/// The rules that `examine` applies, which are those that can be waived.
pub const RULE_NAMES: &[&str] = &[
    KNOWN_BAD,
    UNDEFINED,
    INVALID_IDENTIFIER,
    EXPORTS,
    NEVER,
    NOT_LINKED,
    MISSING_LIBRARY,
];

/// What to ask of a module beyond the rules that always apply.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// In addition to the built-in list.
    pub known_bad: Vec<KnownBad>,
    pub never: Vec<Ban>,
    pub exports: Vec<String>,
    /// Symbols, demangled names or globs.
    pub allow_undefined: Vec<String>,
    pub not_linked: Vec<String>,
    /// Where `not_linked` looks for libraries.
    pub libraries: LibrarySearch,
    /// Nothing more will be linked in, even if the module is LLVM IR.
    pub is_final: bool,
    /// A search for one of `never` gives up at this time.
    pub deadline: Option<std::time::Instant>,
}

impl Rules {
    /// Whether a rule needs [`Module::disassemble`] to have been called.
    pub fn need_disassembly(&self, module: &Module) -> bool {
        if !self.never.is_empty() {
            return true;
        }
        known_bad::any_apply(module, &self.known_bad)
            && (module.format == Format::AmdgpuCodeObject || amdgpu::has_unassembled_code(module))
    }
}

pub fn examine(module: &Module, rules: &Rules) -> Vec<Finding> {
    let mut findings = known_bad::find(module, &rules.known_bad);
    findings.extend(undefined(module, rules));
    findings.extend(invalid_identifiers(module));
    findings.extend(exports::find(module, &rules.exports, rules.is_final));
    findings.extend(rules.never.iter().filter_map(|ban| ban.find(module, rules.deadline)));
    findings.extend(not_linked::find(module, &rules.not_linked, &rules.libraries));
    if !module.format.is_text() {
        // The user has no file that these would point into.
        for finding in &mut findings {
            finding.span = None;
        }
    }
    findings
}

fn undefined(module: &Module, rules: &Rules) -> Vec<Finding> {
    if !module.format.is_final_device_code() && !rules.is_final {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for symbol in module.symbols_bound(SymbolBinding::Undefined) {
        if rules
            .allow_undefined
            .iter()
            .any(|allowed| names::fits(&symbol.name, allowed))
        {
            continue;
        }
        let title = format!("undefined {} {}", symbol.kind, names::describe(&symbol.name));
        let help = match symbol.kind {
            SymbolKind::Variable => "define it in this module, or link in the code that does",
            _ => "define it in this module, or link in the library that does, before the code is generated",
        };
        let finding = Finding::new(UNDEFINED, &symbol.name, title)
            .within(symbol.user.as_deref())
            .at(symbol.span.clone())
            .help(help);
        findings.push(finding);
    }
    findings
}

fn invalid_identifiers(module: &Module) -> Vec<Finding> {
    let text = module.text.as_deref().unwrap_or_default();
    let mut seen = FxHashSet::default();
    let mut findings = Vec::new();
    for span in &module.invalid_identifiers {
        let identifier = &text[span.clone()];
        if !seen.insert(identifier) {
            continue;
        }
        let name = names::lossy(identifier);
        let title = format!("`{name}` is not a valid PTX identifier");
        let finding = Finding::new(INVALID_IDENTIFIER, &name, title)
            .at(Some(span.clone()))
            .note("an identifier is a letter, `_`, `$` or `%`, followed by letters, digits, `_` and `$`")
            .help("rename it; LLVM renames only symbols with internal linkage");
        findings.push(finding);
    }
    findings
}
