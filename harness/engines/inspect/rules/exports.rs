//! A module must define a symbol under the very name that a host will look up.

use rustc_hash::FxHashSet;

use super::{EXPORTS, Finding};
use crate::engines::inspect::module::{Format, Module, Symbol, SymbolBinding};
use crate::engines::inspect::names::{self, SourceLanguage};
use crate::ground::spelling;

/// How many mangled forms of a name are shown.
const SHOWN_FORMS: usize = 5;

pub fn find(module: &Module, names: &[String], is_final: bool) -> Vec<Finding> {
    if names.is_empty() {
        return Vec::new();
    }
    let exported = module.symbols_bound(SymbolBinding::Exported);
    let exported: FxHashSet<_> = exported.map(|symbol| symbol.name.as_str()).collect();
    let is_doubtful = |name: &&String| !exported.contains(name.as_str()) || module.hidden.contains(name.as_str());
    let doubtful = names.iter().filter(is_doubtful);
    doubtful.filter_map(|name| missing(module, name, is_final)).collect()
}

pub fn is_exported(module: &Module, name: &str, is_final: bool) -> bool {
    // Until the last link, other modules can still use a hidden function.
    if is_final && module.hidden.contains(name) {
        return false;
    }
    module
        .symbols_bound(SymbolBinding::Exported)
        .any(|symbol| symbol.name == name)
}

pub fn missing(module: &Module, name: &str, is_final: bool) -> Option<Finding> {
    if is_exported(module, name, is_final) {
        return None;
    }
    if module.hidden.contains(name) {
        return Some(hidden(module, name));
    }
    let finding = only_internal(module, name)
        .or_else(|| only_mangled(module, name))
        .or_else(|| only_declared(module, name))
        .unwrap_or_else(|| absent(module, name));
    Some(finding)
}

fn not_exported(name: &str, detail: &str) -> Finding {
    Finding::new(EXPORTS, name, format!("`{name}` is not exported{detail}"))
}

fn defined<'a>(module: &'a Module) -> impl Iterator<Item = &'a Symbol> {
    let exported = module.symbols_bound(SymbolBinding::Exported);
    exported.chain(module.symbols_bound(SymbolBinding::Internal))
}

fn hidden(module: &Module, name: &str) -> Finding {
    let symbol = defined(module).find(|symbol| symbol.name == name);
    not_exported(name, ": it is defined, but hidden")
        .at(symbol.and_then(|symbol| symbol.span.clone()))
        .note("the linker leaves a hidden symbol out of the table in which the loader looks")
        .help("give it `protected` or default visibility")
}

fn only_internal(module: &Module, name: &str) -> Option<Finding> {
    let internal = defined(module).find(|symbol| is_renamed(&symbol.name, name))?;
    let mut detail = ": it is defined, but internal".to_owned();
    if internal.name != name {
        detail += &format!(", as `{}`", internal.name);
    }
    let finding = not_exported(name, &detail).at(internal.span.clone());
    Some(finding.help(make_visible(module.format)))
}

fn only_mangled(module: &Module, name: &str) -> Option<Finding> {
    let mut mangled = defined(module).filter_map(|symbol| Some((symbol, names::mangles(&symbol.name, name)?)));
    let (first, language) = mangled.next()?;
    let detail = format!(": the module has only the mangled {}", names::describe(&first.name));
    let mut finding = not_exported(name, &detail).at(first.span.clone());
    for (other, _) in mangled.take(SHOWN_FORMS - 1) {
        finding = finding.note(format!("it also has {}", names::describe(&other.name)));
    }
    if first.binding == SymbolBinding::Internal {
        finding = finding.note(format!("it is internal too: {}", make_visible(module.format)));
    }
    let help = match language {
        SourceLanguage::Cpp => "declare it `extern \"C\"`, or look it up by its mangled name",
        SourceLanguage::Rust => "mark it `#[unsafe(no_mangle)] pub extern \"C\"`",
    };
    Some(finding.help(help))
}

fn only_declared(module: &Module, name: &str) -> Option<Finding> {
    let declared = module
        .symbols
        .iter()
        .find(|symbol| names::answers_to(&symbol.name, name))?;
    let detail = format!(": the module only declares {}", names::describe(&declared.name));
    let finding = not_exported(name, &detail).at(declared.span.clone());
    Some(finding.help("define it, or link in the code that does"))
}

fn absent(module: &Module, name: &str) -> Finding {
    let most_edits = name.len() / 3 + 1;
    let exported = module.symbols_bound(SymbolBinding::Exported).map(|symbol| &symbol.name);
    let candidates = exported.filter(|other| other.len().abs_diff(name.len()) <= most_edits);
    let finding = not_exported(name, "");
    if let Some(nearest) = spelling::nearest(name, candidates)
        && spelling::distance(name, nearest) <= most_edits
    {
        return finding.help(format!("did you mean `{nearest}`?"));
    }
    finding.note("no symbol has a name like it; the compiler drops an internal or inline function that nothing calls")
}

/// LLVM adds a number to an internal name that clashes, and the NVPTX backend rewrites the dot before it.
fn is_renamed(symbol: &str, name: &str) -> bool {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let Some(suffix) = symbol.strip_prefix(name) else {
        return false;
    };
    let is_numbered_after = |mark: &str| suffix.strip_prefix(mark).is_some_and(is_number);
    suffix.is_empty() || [".llvm.", ".", "_$_"].into_iter().any(is_numbered_after)
}

fn make_visible(format: Format) -> &'static str {
    match format {
        Format::HostElf | Format::AmdgpuCodeObject => {
            "drop `static`, and give it `__attribute__((visibility(\"default\")))` and a place in any version script"
        }
        _ => "give it external linkage: drop `static` or the unnamed namespace, and keep it from being internalized",
    }
}
