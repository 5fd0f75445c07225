//! The `inspect` command. It also runs inside RUN lines, so it sees its process only through `Streams`.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Parser;

use super::elf::dependencies::LibrarySearch;
use super::read::SIZE_LIMIT;
use super::report::Report;
use super::{
    AssemblyOptions, Ban, Budget, Finding, Format, KnownBad, Module, RULE_NAMES, Rules, Tools, Validation, Validator,
    Waiver, examine, rules,
};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::spelling;
use crate::ground::streams::{Streams, is_stdin};

/// List the kernels, symbols and libraries of device code or a host library, and find what would keep it from loading.
///
/// Reads LLVM IR, bitcode, PTX, AMDGPU assembly, SPIR-V (binary or text) and ELF (cubin, AMDGPU code object, host).
#[derive(Parser)]
#[command(
    name = "warpcheck inspect",
    after_help = "Exit status: 0 nothing found, 1 a finding, 2 could not inspect."
)]
struct Arguments {
    /// The files to inspect; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,
    /// The module must define this symbol, under this very name
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = non_empty())]
    exports: Vec<String>,
    /// This CHECK pattern must match nowhere in the module
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true, value_parser = Ban::parse)]
    never: Vec<Ban>,
    /// A host library must not need this one, directly or through others
    #[arg(long, value_name = "LIBRARY", value_delimiter = ',', value_parser = non_empty())]
    not_linked: Vec<String>,
    /// Look for needed libraries here too, before LD_LIBRARY_PATH
    #[arg(long, short = 'L', value_name = "FOLDER")]
    library_path: Vec<PathBuf>,
    /// This symbol may be undefined; takes a demangled name or a glob too
    #[arg(long, value_name = "NAME", value_parser = non_empty())]
    allow_undefined: Vec<String>,
    /// Nothing more will be linked in, so undefined symbols are findings even in LLVM IR
    #[arg(long = "final")]
    is_final: bool,
    /// Set aside a rule's findings, or those about one instruction, symbol or library
    #[arg(long, value_name = "RULE[=SUBJECT]", value_parser = waiver)]
    waive: Vec<Waiver>,
    /// Also run the vendor's validator: ptxas, spirv-val or llvm-mc
    #[arg(long)]
    validate: bool,
    /// Limits such as 'registers <= 32, spills = 0', for every kernel or after 'KERNEL:'
    #[arg(long, value_name = "LIMITS", value_parser = budget)]
    budget: Vec<(String, Budget)>,
    /// Print one JSON object for each file, with the findings in it
    #[arg(long)]
    json: bool,
    /// Print only the findings
    #[arg(long, short, conflicts_with = "json")]
    quiet: bool,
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

/// What the command takes from a `warpcheck.toml`.
#[derive(Clone, Copy)]
pub struct Configured<'a> {
    pub known_bad: &'a [KnownBad],
    pub ptxas: Option<&'a Path>,
}

fn fail(error: &Diagnostic, streams: &mut Streams) -> u8 {
    let _ = writeln!(streams.stderr, "{error}");
    2
}

/// Runs the command on `args`, which follow its name, and returns its exit status.
pub fn main(settings: Configured, args: &[OsString], streams: &mut Streams) -> u8 {
    let name = OsString::from("warpcheck inspect");
    let status = match Arguments::try_parse_from(std::iter::once(&name).chain(args)) {
        Ok(arguments) => inspect_all(&arguments, settings, streams),
        Err(error) if error.use_stderr() => {
            let _ = write!(streams.stderr, "{error}");
            2
        }
        Err(help) => {
            let _ = write!(streams.stdout, "{help}");
            0
        }
    };
    let _ = streams.stdout.flush();
    let _ = streams.stderr.flush();
    status
}

/// Returns the worst status of any file.
fn inspect_all(arguments: &Arguments, settings: Configured, streams: &mut Streams) -> u8 {
    let mut worst = None;
    for file in &arguments.files {
        let status = match inspect(file, arguments, settings, streams) {
            Ok(status) => status,
            Err(error) => fail(&error, streams),
        };
        worst = worst.max(Some(status));
    }
    worst.unwrap_or(2)
}

fn tools(settings: Configured, streams: &Streams) -> Tools {
    let ptxas = match settings.ptxas {
        Some(path) => Some(path.to_owned()),
        None => {
            let named = streams.variable("LLVM_PTXAS_EXECUTABLE");
            named.filter(|path| !path.is_empty()).map(PathBuf::from)
        }
    };
    Tools {
        search_path: streams.variable("PATH").unwrap_or_default(),
        ptxas,
        working_folder: Some(streams.folder.to_owned()),
        deadline: streams.deadline,
        ..Tools::default()
    }
}

fn inspect(file: &Path, arguments: &Arguments, settings: Configured, streams: &mut Streams) -> Result<u8, Diagnostic> {
    let path = (!is_stdin(file)).then(|| streams.folder.join(file));
    let name = if path.is_some() {
        file.to_string_lossy()
    } else {
        "<stdin>".into()
    };
    let failure = |cause: &dyn std::fmt::Display| Diagnostic::new(format!("{name}: {cause}"));
    let bytes = load(path.as_deref(), streams).map_err(|error| failure(&error))?;
    let text = Text {
        name: &name,
        bytes: &bytes,
    };
    let tools = tools(settings, streams);
    let rules = arguments.rules(path, settings, streams);

    let mut module = Module::read(&bytes, &tools).map_err(|error| error.diagnostic(text))?;
    if let Some(cause) = arguments.misfit(&module) {
        return Err(failure(&cause));
    }
    let mut budgets = arguments.budget.iter();
    if rules.need_disassembly(&module) || budgets.any(|(_, budget)| budget.needs_disassembly(&module)) {
        module
            .disassemble(&bytes, &tools)
            .map_err(|error| error.diagnostic(text))?;
    }
    let (waived, mut findings) = examine(&module, &rules)
        .into_iter()
        .partition(|finding| arguments.waive.iter().any(|waiver| waiver.covers(finding)));
    let validated = arguments.ask_vendor(&mut module, &bytes, &tools, &mut findings);
    for advisory in validated.iter().flatten() {
        let _ = writeln!(streams.stderr, "warning: {name}: {advisory}");
    }

    let report = Report {
        text,
        module: &module,
        findings,
        waived,
    };
    let printed = arguments.print(&report, streams.stdout);
    if !arguments.json && report.write_findings(streams.stderr).is_ok() {
        let _ = streams.stderr.flush();
    }
    validated.map_err(|cause| failure(&cause))?;
    match printed {
        // A reader such as `head` may leave early, which changes no verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(failure(&format!("cannot write the report: {error}")))
        }
        _ => Ok(u8::from(!report.findings.is_empty())),
    }
}

/// Reads just past the limit at most, which `Module::read` then refuses.
fn load(path: Option<&Path>, streams: &mut Streams) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let most = SIZE_LIMIT as u64 + 1;
    let Some(path) = path else {
        streams.stdin.take(most).read_to_end(&mut bytes)?;
        return Ok(bytes);
    };
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > SIZE_LIMIT as u64 {
        return Err(io::Error::other(super::ReadError::TooLarge));
    }
    bytes.reserve_exact(size as usize + 1);
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Arguments {
    fn print(&self, report: &Report, out: &mut dyn io::Write) -> io::Result<()> {
        if self.json {
            report.write_json(out)?;
        } else if !self.quiet {
            report.write_listing(out)?;
        }
        out.flush()
    }

    fn rules(&self, file: Option<PathBuf>, settings: Configured, streams: &Streams) -> Rules {
        let mut library_path = self.library_path.clone();
        if let Some(inherited) = streams.variable("LD_LIBRARY_PATH")
            && !inherited.is_empty()
        {
            library_path.extend(std::env::split_paths(&inherited));
        }
        Rules {
            known_bad: settings.known_bad.to_vec(),
            never: self.never.clone(),
            exports: self.exports.clone(),
            allow_undefined: self.allow_undefined.clone(),
            not_linked: self.not_linked.clone(),
            libraries: LibrarySearch {
                file,
                library_path,
                folder: streams.folder.to_owned(),
            },
            is_final: self.is_final,
            deadline: streams.deadline,
        }
    }

    /// Why a flag could check nothing in this module. That is an error, since it would otherwise look like a pass.
    fn misfit(&self, module: &Module) -> Option<String> {
        let format = module.format;
        let has_usage = matches!(format, Format::Ptx | Format::AmdgpuAssembly | Format::AmdgpuCodeObject);
        let is_spirv = matches!(format, Format::Spirv | Format::SpirvAssembly);
        let needs_report = self.budget.iter().any(|(_, budget)| budget.needs_report());
        let need = if !self.not_linked.is_empty() && module.linkage.is_none() {
            "--not-linked needs a host library or program that is linked"
        } else if !self.never.is_empty() && format == Format::Cubin {
            "--never needs code that can be read as text"
        } else if self.validate && Validator::for_format(format).is_none() {
            "--validate needs PTX, SPIR-V or AMDGPU assembly"
        } else if !self.budget.is_empty() && !has_usage && (needs_report || !is_spirv) {
            "--budget needs PTX or AMDGPU code, or SPIR-V if it only counts instructions"
        } else {
            return None;
        };
        Some(format!("{need}, and this file's format is {format}"))
    }

    /// Runs the validator if it was asked for or a budget needs its report, and then checks the budgets. Returns
    /// the validator's advisories.
    fn ask_vendor(
        &self,
        module: &mut Module,
        bytes: &[u8],
        tools: &Tools,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<String>, String> {
        let needs_report = self.budget.iter().any(|(_, budget)| budget.needs_report());
        let is_wanted = self.validate || (module.format == Format::Ptx && needs_report);
        let mut advisories = Vec::new();
        if is_wanted && let Some(validator) = Validator::for_format(module.format) {
            let name = validator.name();
            let mut options = AssemblyOptions::for_given(module, &self.waive, &self.allow_undefined);
            options.is_relocatable &= !self.is_final;
            let validation = validator.run(bytes, &options, tools);
            match validation.map_err(|error| format!("cannot validate with {name}: {error}"))? {
                Validation::Accepted(acceptance) => {
                    module.usage = acceptance.usage;
                    advisories = acceptance.advisories;
                }
                Validation::Unavailable(obstacle) => return Err(format!("cannot validate: {}", obstacle.reason())),
                Validation::Refused(refusal) => {
                    let finding = Finding::new(rules::VALIDATE, name, format!("{name} refuses the module"));
                    findings.push(finding.at(refusal.cited).note(refusal.said));
                    return Ok(advisories);
                }
            }
        }
        for (text, budget) in &self.budget {
            for breach in budget.check(module) {
                findings.push(Finding::new(rules::BUDGET, text, breach.message));
            }
        }
        Ok(advisories)
    }
}
