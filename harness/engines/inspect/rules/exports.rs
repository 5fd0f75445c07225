//! A module must define a symbol under the very name that a host will look up.

use super::{EXPORTS, Finding};
use crate::engines::inspect::module::{Binding, Format, Module, Symbol};
use crate::engines::inspect::names::{self, Language};
use crate::ground::spelling;

/// How many mangled forms of a name are shown.
const SHOWN_FORMS: usize = 5;

pub fn missing(module: &Module, name: &str) -> Option<Finding> {
    if module
        .symbols_bound(Binding::Exported)
        .any(|symbol| symbol.name == name)
    {
        return None;
    }
    let finding = |detail: &str| Finding::new(EXPORTS, name, format!("`{name}` is not exported{detail}"));
    let defined = || {
        module
            .symbols_bound(Binding::Exported)
            .chain(module.symbols_bound(Binding::Internal))
    };
    if let Some(internal) = defined().find(|symbol| is_renamed(&symbol.name, name)) {
        let renamed = if internal.name == name {
            String::new()
        } else {
            format!(", as `{}`", internal.name)
        };
        let finding = finding(&format!(": it is defined, but internal{renamed}")).at(internal.span.clone());
        return Some(finding.help(make_visible(module.format)));
    }
    let mangled: Vec<_> = defined()
        .filter_map(|symbol| Some((symbol, names::mangles(&symbol.name, name)?)))
        .collect();
    if let [(first, language), others @ ..] = &mangled[..] {
        let mut finding = finding(&format!(
            ": the module has only the mangled {}",
            names::describe(&first.name)
        ));
        for (other, _) in others.iter().take(SHOWN_FORMS - 1) {
            finding = finding.note(format!("it also has {}", names::describe(&other.name)));
        }
        if first.binding == Binding::Internal {
            finding = finding.note(format!("it is internal too: {}", make_visible(module.format)));
        }
        return Some(finding.at(first.span.clone()).help(match language {
            Language::Cpp => "declare it `extern \"C\"`, or look it up by its mangled name",
            Language::Rust => "mark it `#[unsafe(no_mangle)] pub extern \"C\"`",
        }));
    }
    if let Some(declared) = module
        .symbols
        .iter()
        .find(|symbol| names::answers_to(&symbol.name, name))
    {
        let finding = finding(&format!(
            ": the module only declares {}",
            names::describe(&declared.name)
        ));
        return Some(
            finding
                .at(declared.span.clone())
                .help("define it, or link in the code that does"),
        );
    }
    let is_near = |symbol: &&Symbol| symbol.name.len().abs_diff(name.len()) <= name.len() / 3 + 1;
    let exported = module
        .symbols_bound(Binding::Exported)
        .filter(is_near)
        .map(|symbol| &symbol.name);
    Some(
        match spelling::nearest(name, exported).filter(|near| spelling::distance(name, near) <= name.len() / 3 + 1) {
            Some(nearest) => finding("").help(format!("did you mean `{nearest}`?")),
            None => finding("").note(
                "no symbol has a name like it; the compiler drops an internal or inline function that nothing calls",
            ),
        },
    )
}

/// LLVM adds a number to an internal name that clashes, and the NVPTX backend rewrites the dot before it.
fn is_renamed(symbol: &str, name: &str) -> bool {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    symbol.strip_prefix(name).is_some_and(|suffix| {
        suffix.is_empty()
            || [".llvm.", ".", "_$_"]
                .iter()
                .any(|mark| suffix.strip_prefix(mark).is_some_and(is_number))
    })
}

fn make_visible(format: Format) -> &'static str {
    match format {
        Format::HostElf | Format::AmdgpuCodeObject => {
            "drop `static`, and give it `__attribute__((visibility(\"default\")))` and a place in any version script"
        }
        _ => "give it external linkage: drop `static` or the unnamed namespace, and keep it from being internalized",
    }
}
