//! The flags of the `inspect` command.

use std::path::PathBuf;

use clap::Parser;

use super::architectures::WantedArchitecture;
use super::{Ban, Budget, RULE_NAMES, Waiver};
use crate::ground::spelling;

/// List the kernels, symbols and libraries of device code or a host library, and find what would keep it from loading.
///
/// Reads LLVM IR, bitcode, PTX, AMDGPU assembly, SPIR-V (binary or text) and ELF (cubin, AMDGPU code object, host),
/// and the modules inside host files, fat binaries, offload bundles and archives.
#[derive(Parser)]
#[command(
    name = "warpcheck inspect",
    after_help = "Exit status: 0 nothing found, 1 a finding, 2 could not inspect."
)]
pub struct InspectArguments {
    /// The files to inspect; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub files: Vec<PathBuf>,
    /// The module must define this symbol, under this very name
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = non_empty())]
    pub exports: Vec<String>,
    /// This CHECK pattern must match nowhere in the module
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true, value_parser = Ban::parse)]
    pub never: Vec<Ban>,
    /// The file must hold device code for each, such as sm_80, compute_90 (PTX) or gfx90a
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = WantedArchitecture::parse)]
    pub architectures: Vec<WantedArchitecture>,
    /// Leave out the device code that is embedded in a host file
    #[arg(long, conflicts_with_all = ["architectures", "validate", "budget"])]
    pub host_only: bool,
    /// A host library must not need this one, directly or through others
    #[arg(long, value_name = "LIBRARY", value_delimiter = ',', value_parser = non_empty())]
    pub not_linked: Vec<String>,
    /// Look for needed libraries here too, before LD_LIBRARY_PATH
    #[arg(long, short = 'L', value_name = "FOLDER")]
    pub library_path: Vec<PathBuf>,
    /// This symbol may be undefined; takes a demangled name or a glob too
    #[arg(long, value_name = "NAME", value_parser = non_empty())]
    pub allow_undefined: Vec<String>,
    /// Nothing more will be linked in, so undefined symbols are findings even in LLVM IR
    #[arg(long = "final")]
    pub is_final: bool,
    /// Set aside a rule's findings, or those about one instruction, symbol or library
    #[arg(long, value_name = "RULE[=SUBJECT]", value_parser = waiver)]
    pub waive: Vec<Waiver>,
    /// Also run the vendor's validator: ptxas, spirv-val or llvm-mc
    #[arg(long)]
    pub validate: bool,
    /// Limits such as 'registers <= 32, spills = 0', for every kernel or after 'KERNEL:'
    #[arg(long, value_name = "LIMITS", value_parser = budget)]
    pub budget: Vec<(String, Budget)>,
    /// Print one JSON object for each file, with the findings in it
    #[arg(long)]
    pub json: bool,
    /// Print only the findings
    #[arg(long, short, conflicts_with = "json")]
    pub quiet: bool,
}

fn non_empty() -> clap::builder::NonEmptyStringValueParser {
    clap::builder::NonEmptyStringValueParser::new()
}

fn waiver(text: &str) -> Result<Waiver, String> {
    let (rule, subject) = match text.split_once('=') {
        Some((rule, subject)) => (rule, Some(subject.to_owned())),
        None => (text, None),
    };
    match spelling::nearest(rule, RULE_NAMES) {
        Some(nearest) if *nearest != rule => Err(format!("unknown rule; did you mean `{nearest}`?")),
        _ => Ok(Waiver {
            rule: rule.to_owned(),
            subject,
        }),
    }
}

fn budget(text: &str) -> Result<(String, Budget), super::BudgetError> {
    Ok((text.to_owned(), Budget::parse(text)?))
}
