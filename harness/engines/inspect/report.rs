//! Prints what a module holds and what was found in it, as text or as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::budget::Usage;
use super::module::{Binding, Format, Module, Symbol, SymbolKind};
use super::names;
use super::rules::Finding;
use crate::ground::diagnostic::Text;
use crate::ground::kernel::{Kernel, Parameter};

/// How many findings of each rule are shown as text.
const SHOWN_FINDINGS: usize = 20;

pub struct Report<'a> {
    pub text: Text<'a>,
    pub module: &'a Module<'a>,
    pub findings: Vec<Finding>,
    pub waived: Vec<Finding>,
}

#[derive(Serialize)]
struct Json<'a> {
    file: &'a str,
    format: Format,
    target: &'a Option<String>,
    architecture: &'a Option<String>,
    version: &'a Option<String>,
    kernels: Vec<JsonKernel<'a>>,
    exported: Vec<JsonSymbol<'a>>,
    undefined: Vec<JsonSymbol<'a>>,
    supplied: Vec<JsonSymbol<'a>>,
    optional: Vec<JsonSymbol<'a>>,
    needed: Vec<String>,
    usage: &'a [Usage],
    findings: Vec<JsonFinding<'a>>,
    waived: Vec<JsonFinding<'a>>,
}

#[derive(Serialize)]
struct JsonKernel<'a> {
    name: &'a str,
    demangled: Option<String>,
    parameters: &'a [Parameter],
}

#[derive(Serialize)]
struct JsonSymbol<'a> {
    name: &'a str,
    demangled: Option<String>,
    kind: SymbolKind,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    line: Option<usize>,
}

impl Report<'_> {
    pub fn write_listing(&self, out: &mut dyn Write) -> io::Result<()> {
        let module = self.module;
        writeln!(out, "{}: {}", self.text.name, module.format)?;
        for (label, value) in [("target", &module.target), ("version", &module.version)] {
            if let Some(value) = value {
                writeln!(out, "{label}: {}", printable(value))?;
            }
        }
        write_section(out, "kernels", module.kernels.iter().map(kernel_line))?;
        for (label, binding) in [
            ("exported", Binding::Exported),
            ("undefined", Binding::Undefined),
            ("supplied by the driver", Binding::Supplied),
            ("weak or unused", Binding::Optional),
        ] {
            write_section(out, label, module.symbols_bound(binding).map(symbol_line))?;
        }
        write_section(out, "needed libraries", self.needed())?;
        write_section(out, "usage", module.usage.iter().map(usage_line))?;
        let waived_line = |finding: &Finding| format!("{} [{}]", finding.message, finding.rule);
        write_section(out, "waived", self.waived.iter().map(waived_line))
    }

    pub fn write_findings(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut counts = BTreeMap::<_, usize>::new();
        for finding in &self.findings {
            let count = counts.entry(finding.rule).or_default();
            *count += 1;
            if *count <= SHOWN_FINDINGS {
                writeln!(out, "{}", finding.diagnostic(self.text))?;
            }
        }
        for (rule, count) in counts.into_iter().filter(|(_, count)| *count > SHOWN_FINDINGS) {
            writeln!(
                out,
                "... and {} more [{rule}]; --json lists them all",
                count - SHOWN_FINDINGS
            )?;
        }
        Ok(())
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let module = self.module;
        let symbols = |binding| module.symbols_bound(binding).map(json_symbol).collect();
        let kernels = module.kernels.iter().map(|kernel| JsonKernel {
            name: &kernel.name,
            demangled: names::demangle(&kernel.name),
            parameters: &kernel.parameters,
        });
        let json = Json {
            file: self.text.name,
            format: module.format,
            target: &module.target,
            architecture: &module.architecture,
            version: &module.version,
            kernels: kernels.collect(),
            exported: symbols(Binding::Exported),
            undefined: symbols(Binding::Undefined),
            supplied: symbols(Binding::Supplied),
            optional: symbols(Binding::Optional),
            needed: self.needed().collect(),
            usage: &module.usage,
            findings: with_lines(&self.findings, self.text.bytes),
            waived: with_lines(&self.waived, self.text.bytes),
        };
        serde_json::to_writer_pretty(&mut *out, &json)?;
        writeln!(out)
    }

    fn needed(&self) -> impl Iterator<Item = String> {
        self.module
            .linkage
            .iter()
            .flat_map(|linkage| &linkage.needed)
            .map(|name| name.to_string_lossy().into_owned())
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

fn json_symbol(symbol: &Symbol) -> JsonSymbol<'_> {
    JsonSymbol {
        name: &symbol.name,
        demangled: names::demangle(&symbol.name),
        kind: symbol.kind,
    }
}

/// Counts the lines once, however many findings there are.
fn with_lines<'a>(findings: &'a [Finding], bytes: &[u8]) -> Vec<JsonFinding<'a>> {
    let start = |finding: &Finding| Some(finding.span.as_ref()?.start);
    let mut lines: BTreeMap<_, _> = findings.iter().filter_map(start).map(|offset| (offset, 0)).collect();
    let mut counted = 0;
    let mut number = 1;
    for (&offset, line) in &mut lines {
        number += memchr::memchr_iter(b'\n', &bytes[counted..offset]).count();
        counted = offset;
        *line = number;
    }
    findings
        .iter()
        .map(|finding| JsonFinding {
            finding,
            line: start(finding).map(|offset| lines[&offset]),
        })
        .collect()
}

fn demangled(symbol: &str) -> String {
    names::demangle(symbol).map_or_else(String::new, |name| format!("  // {name}"))
}

/// A name in a module may hold anything, a terminal's escape codes included.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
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
