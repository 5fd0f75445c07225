//! A survey as one JSON object.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::needed;
use crate::engines::inspect::architectures::CodeKind;
use crate::engines::inspect::budget::Usage;
use crate::engines::inspect::embedded::LinkState;
use crate::engines::inspect::module::{Format, Module, Symbol, SymbolBinding, SymbolKind};
use crate::engines::inspect::names;
use crate::engines::inspect::survey::{FileFormat, FileSurvey, PlacedFinding, SurveyedModule};
use crate::ground::kernel::Parameter;

#[derive(Serialize)]
struct JsonSurvey<'a> {
    file: &'a str,
    format: FileFormat,
    #[serde(flatten)]
    contents: JsonContents<'a>,
    architectures: BTreeMap<CodeKind, Vec<&'a str>>,
    modules: JsonModules<'a>,
    unread: Vec<JsonUnread<'a>>,
    findings: &'a [PlacedFinding],
    waived: &'a [PlacedFinding],
}

/// Written one at a time, since the demangled names of a large library take much room.
struct JsonModules<'a>(&'a [SurveyedModule]);

#[derive(Serialize)]
struct JsonModule<'a> {
    name: &'a str,
    format: Format,
    link_state: LinkState,
    #[serde(flatten)]
    contents: JsonContents<'a>,
}

#[derive(Default, Serialize)]
struct JsonContents<'a> {
    target: Option<&'a str>,
    architecture: Option<&'a str>,
    version: Option<&'a str>,
    kernels: Vec<JsonKernel<'a>>,
    exported: Vec<JsonSymbol<'a>>,
    undefined: Vec<JsonSymbol<'a>>,
    supplied: Vec<JsonSymbol<'a>>,
    optional: Vec<JsonSymbol<'a>>,
    needed: Vec<String>,
    usage: &'a [Usage],
}

#[derive(Serialize)]
struct JsonUnread<'a> {
    name: &'a str,
    reason: &'a str,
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

pub fn write_json(survey: &FileSurvey, out: &mut dyn Write) -> io::Result<()> {
    let unread = survey.unread.iter().map(|part| JsonUnread {
        name: &part.name,
        reason: part.obstacle.reason(),
    });
    let json = JsonSurvey {
        file: &survey.file_name,
        format: survey.format,
        contents: survey
            .own
            .as_ref()
            .map(|own| contents(&own.contents))
            .unwrap_or_default(),
        architectures: CodeKind::ALL.map(|kind| (kind, survey.architecture_names(kind))).into(),
        modules: JsonModules(&survey.embedded),
        unread: unread.collect(),
        findings: &survey.findings,
        waived: &survey.waived,
    };
    serde_json::to_writer_pretty(&mut *out, &json)?;
    writeln!(out)
}

impl Serialize for JsonModules<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|module| JsonModule {
            name: &module.name,
            format: module.contents.format,
            link_state: module.link_state,
            contents: contents(&module.contents),
        }))
    }
}

fn contents<'a>(module: &'a Module) -> JsonContents<'a> {
    let symbols = |binding| module.symbols_bound(binding).map(json_symbol).collect();
    let kernels = module.kernels.iter().map(|kernel| JsonKernel {
        name: &kernel.name,
        demangled: names::demangle(&kernel.name),
        parameters: &kernel.parameters,
    });
    JsonContents {
        target: module.target.as_deref(),
        architecture: module.architecture.as_deref(),
        version: module.version.as_deref(),
        kernels: kernels.collect(),
        exported: symbols(SymbolBinding::Exported),
        undefined: symbols(SymbolBinding::Undefined),
        supplied: symbols(SymbolBinding::Supplied),
        optional: symbols(SymbolBinding::Optional),
        needed: needed(module).collect(),
        usage: &module.usage,
    }
}

fn json_symbol(symbol: &Symbol) -> JsonSymbol<'_> {
    JsonSymbol {
        name: &symbol.name,
        demangled: names::demangle(&symbol.name),
        kind: symbol.kind,
    }
}
