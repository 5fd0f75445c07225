//! What a file holds, as text.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::{needed, printable};
use crate::engines::inspect::architectures::CodeKind;
use crate::engines::inspect::budget::Usage;
use crate::engines::inspect::embedded::LinkState;
use crate::engines::inspect::module::{Module, Symbol, SymbolBinding};
use crate::engines::inspect::names;
use crate::engines::inspect::survey::{FileSurvey, PlacedFinding, SurveyedModule};
use crate::ground::kernel::Kernel;

pub fn write_listing(survey: &FileSurvey, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}", survey.file_name, survey.format)?;
    if let Some(own) = &survey.own {
        write_module(&own.contents, out)?;
    }
    if !survey.embedded.is_empty() {
        write_embedded(survey, out)?;
    }
    let unread = survey.unread.iter().map(|part| survey.place(&part.name));
    write_section(out, "not read", unread)?;
    write_section(out, "waived", survey.waived.iter().map(waived_line))
}

fn write_module(module: &Module, out: &mut dyn Write) -> io::Result<()> {
    for (label, value) in [("target", &module.target), ("version", &module.version)] {
        if let Some(value) = value {
            writeln!(out, "{label}: {}", printable(value))?;
        }
    }
    write_section(out, "kernels", module.kernels.iter().map(kernel_line))?;
    for (label, binding) in [
        ("exported", SymbolBinding::Exported),
        ("undefined", SymbolBinding::Undefined),
        ("supplied by the driver", SymbolBinding::Supplied),
        ("weak or unused", SymbolBinding::Optional),
    ] {
        write_section(out, label, module.symbols_bound(binding).map(symbol_line))?;
    }
    write_section(out, "needed libraries", needed(module))?;
    write_section(out, "usage", module.usage.iter().map(usage_line))
}

fn write_embedded(survey: &FileSurvey, out: &mut dyn Write) -> io::Result<()> {
    let mut architectures = Vec::new();
    for kind in CodeKind::ALL {
        let names = survey.architecture_names(kind);
        if !names.is_empty() {
            architectures.push(format!("{kind}: {}", names.join(", ")));
        }
    }
    write_section(out, "architectures", architectures.into_iter())?;
    write_section(out, "modules", survey.embedded.iter().map(module_line))?;
    let kernels = survey.embedded.iter().flat_map(|module| &module.contents.kernels);
    let kernel_names: BTreeSet<_> = kernels.map(|kernel| &kernel.name).collect();
    let kernel_lines = kernel_names
        .into_iter()
        .map(|name| format!("{name}{}", demangled(name)));
    write_section(out, "kernels in the modules", kernel_lines)?;
    let usage = survey.embedded.iter().flat_map(|module| {
        let in_module = |usage| format!("{}: {}", module.name, usage_line(usage));
        module.contents.usage.iter().map(in_module)
    });
    write_section(out, "usage", usage)
}

fn module_line(module: &SurveyedModule) -> String {
    let mut line = format!("{}: {}", module.name, module.contents.format);
    if let Some(architecture) = &module.architecture {
        line += &format!(" for {}", architecture.name);
    }
    match module.contents.kernels.len() {
        0 => {}
        1 => line += ", 1 kernel",
        count => line += &format!(", {count} kernels"),
    }
    match module.link_state {
        LinkState::Final => line,
        LinkState::Relocatable => line + ", relocatable",
        LinkState::Superseded => line + ", superseded by the device link",
    }
}

fn waived_line(placed: &PlacedFinding) -> String {
    let line = format!("{} [{}]", placed.finding.message, placed.finding.rule);
    match &placed.module {
        Some(module) => format!("{module}: {line}"),
        None => line,
    }
}

fn kernel_line(kernel: &Kernel) -> String {
    let types: Vec<_> = kernel
        .parameters
        .iter()
        .map(|parameter| parameter.spelling.as_str())
        .collect();
    format!("{}({}){}", kernel.name, types.join(", "), demangled(&kernel.name))
}

fn symbol_line(symbol: &Symbol) -> String {
    format!("{} {}{}", symbol.kind, symbol.name, demangled(&symbol.name))
}

fn usage_line(usage: &Usage) -> String {
    let figures: Vec<_> = usage
        .figures
        .iter()
        .map(|(figure, value)| format!("{figure} = {value}"))
        .collect();
    format!("{}: {}", usage.function, figures.join(", "))
}

fn demangled(symbol: &str) -> String {
    names::demangle(symbol).map_or_else(String::new, |name| format!("  // {name}"))
}

fn write_section(out: &mut dyn Write, label: &str, items: impl Iterator<Item = String>) -> io::Result<()> {
    for (index, item) in items.enumerate() {
        if index == 0 {
            writeln!(out, "{label}:")?;
        }
        writeln!(out, "  {}", printable(&item))?;
    }
    Ok(())
}
