//! The options that say how tests are planned and run, shared by several subcommands and by the library entry.
//!
//! May depend on `plan` and the layers below it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Args, FromArgMatches};
use serde::{Deserialize, Serialize};

use crate::engines::device::Devices;
use crate::engines::toolchain;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::obstacle::Obstacle;
use crate::ground::process;
use crate::plan::{self, Case, DeviceChoice, Plan, PlannedFile, Request, Stage, Toolchains};
use crate::test_files::Overrides;
use crate::test_files::discover::{self, TestFile};

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Matrix")]
#[serde(default)]
pub struct SharedOptions {
    /// A toolchain; repeatable [default: every LLVM found for MATRIX tests, PATH for RUN tests]
    #[arg(
        long,
        value_name = "VERSION|[LABEL=]BINDIR",
        env = "WARPCHECK_LLVM",
        value_delimiter = ','
    )]
    pub llvm: Vec<String>,
    /// Keep the cells with these values; repeatable. `pm` also sweeps RUN tests
    #[arg(long, value_name = "NAME=V1,V2", env = "WARPCHECK_AXIS")]
    pub axis: Vec<String>,
    /// Where kernels run
    #[arg(long, value_enum, default_value_t, env = "WARPCHECK_DEVICE")]
    pub device: DeviceChoice,
    /// How many device steps may run at once on this machine
    #[arg(long, value_name = "N", env = "WARPCHECK_DEVICE_JOBS")]
    pub device_jobs: Option<std::num::NonZeroUsize>,
    /// Do not run PTX kernels in the built-in emulator
    #[arg(long, env = "WARPCHECK_NO_EMULATE", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_emulate: bool,
    /// Skip an emulated launch after this many instructions of warps; 0 for no limit [default: 10000000]
    #[arg(long, value_name = "N", env = "WARPCHECK_EMULATE_LIMIT")]
    pub emulate_limit: Option<u64>,
    /// The time limit of each test; 0 for none [default: 300]
    #[arg(long, value_name = "SECONDS", env = "WARPCHECK_TIMEOUT")]
    pub timeout: Option<u64>,
    /// Read every value name in a pattern as a variable
    #[arg(long)]
    pub any_names: bool,
    /// Let a test pass with checks that check nothing, as lit does
    #[arg(long)]
    pub allow_dead_checks: bool,
    /// A value for `${NAME}` in warpcheck.toml or for a lit config, and the feature NAME=VALUE; repeatable
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    pub param: Vec<String>,
    /// The program that the command NAME stands for; repeatable
    #[arg(long, value_name = "NAME=PATH")]
    pub tool: Vec<String>,
    /// Start a fresh process for every command, and precompile no headers
    #[arg(long, env = "WARPCHECK_NO_FORK", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_fork: bool,
}

impl SharedOptions {
    /// Where there is no command line of ours.
    pub fn from_variables() -> Result<Self, Diagnostic> {
        let matches = Self::augment_args(clap::Command::new("warpcheck")).try_get_matches_from(["warpcheck"]);
        let parsed = matches.and_then(|matches| Self::from_arg_matches(&matches));
        parsed.map_err(|error| bad_variable(&error))
    }

    pub fn resolve(&self) -> Result<Request, Diagnostic> {
        let axes = self.axes()?;
        let toolchains = Toolchains::new(toolchain::named(&self.toolchain_specs())?);
        let tools = self.tool.iter().map(|tool| resolve_tool(tool));
        let request = Request {
            toolchains,
            overrides: Overrides {
                axes,
                params: self.params(),
                tools: tools.collect::<Result<_, _>>()?,
                any_names: self.any_names,
                allow_dead_checks: self.allow_dead_checks,
                counts_dead_checks: false,
            },
            device: self.device,
            devices: Devices::new(self.device_jobs.map_or(1, usize::from)),
            emulates: !self.no_emulate,
            emulate_limit: self.emulate_limit,
            timeout: self.timeout,
            may_fork: !self.no_fork,
            saves_bundle: false,
        };
        self.check_device(&request)?;
        Ok(request)
    }

    pub fn params(&self) -> BTreeMap<String, String> {
        self.param.iter().map(|param| split_param(param)).collect()
    }

    /// In a variable, blanks may separate versions too.
    pub fn toolchains_as_given(&self) -> Vec<String> {
        let mut specs = Vec::new();
        for spec in &self.llvm {
            if spec.chars().all(|c| c.is_ascii_digit() || c.is_whitespace()) {
                specs.extend(spec.split_whitespace().map(str::to_owned));
            } else {
                specs.push(spec.clone());
            }
        }
        specs
    }

    /// Versions first.
    fn toolchain_specs(&self) -> Vec<String> {
        let mut specs = self.toolchains_as_given();
        specs.sort_by_key(|spec| !spec.chars().all(|c| c.is_ascii_digit()));
        specs
    }

    fn axes(&self) -> Result<BTreeMap<String, Vec<String>>, Diagnostic> {
        let mut axes = BTreeMap::<String, Vec<String>>::new();
        let given = self.axis.iter().flat_map(|axes| axes.split([' ', ';']));
        for axis in given.filter(|axis| !axis.is_empty()) {
            let (name, values) = pair("--axis", "NAME=V1,V2", axis)?;
            let wanted = axes.entry(name.to_owned()).or_default();
            wanted.extend(values.split(',').map(str::to_owned));
        }
        Ok(axes)
    }

    fn check_device(&self, request: &Request) -> Result<(), Diagnostic> {
        let Some(api) = self.device.demanded() else {
            return Ok(());
        };
        let (state, cause) = match request.check_device(api, None) {
            Ok(()) => return Ok(()),
            Err(Obstacle::Unsupported(reason)) => ("there is none", reason),
            Err(Obstacle::Broken(cause)) => ("it is broken", cause),
        };
        Err(Diagnostic::new(format!("the {api} device was asked for, and {state}")).note(cause))
    }

    /// Refuses a `--tool` that no test could call. Those that `earlier` had were checked in that run.
    pub fn check_tools(&self, earlier: &[String], request: &Request, plan: &Plan) -> Result<(), Diagnostic> {
        let new = self.tool.iter().filter(|tool| !earlier.contains(tool));
        plan::check_tools(request, plan, new.map(|tool| tool_name(tool)))
    }

    /// These options, with those of an `earlier` run for whatever they leave open.
    pub fn or(self, earlier: &Self) -> Self {
        let list = |own: Vec<String>, earlier: &[String]| if own.is_empty() { earlier.to_vec() } else { own };
        Self {
            llvm: list(self.llvm, &earlier.llvm),
            axis: list(self.axis, &earlier.axis),
            param: list(self.param, &earlier.param),
            tool: list(self.tool, &earlier.tool),
            timeout: self.timeout.or(earlier.timeout),
            emulate_limit: self.emulate_limit.or(earlier.emulate_limit),
            any_names: self.any_names || earlier.any_names,
            allow_dead_checks: self.allow_dead_checks || earlier.allow_dead_checks,
            ..self
        }
    }

    /// A subcommand that takes a test's name, with the options that lead to this case from the working folder.
    pub fn command_for(&self, subcommand: &str, request: &Request, planned: &PlannedFile, case: &Case) -> String {
        let cell = &case.cell;
        let mut words = vec!["warpcheck".to_owned(), subcommand.into(), case.name.to_string()];
        let mut add = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
        if let Some(root) = root_elsewhere(&planned.file) {
            add("--in", root.to_string_lossy().into_owned());
        }
        let is_in_name = |value: &str| cell.name.split('-').any(|part| part == value);
        if case.stage == Stage::Agree {
            self.llvm.iter().for_each(|spec| add("--llvm", spec.clone()));
            self.axis.iter().for_each(|values| add("--axis", values.clone()));
        } else if let Some(spec) = &cell.toolchain().spec
            && !is_in_name(&format!("llvm{spec}"))
        {
            add("--llvm", spec.clone());
        }
        for (axis, value) in &cell.values {
            if !is_in_name(value) {
                add("--axis", format!("{axis}={value}"));
            }
        }
        if let Some(seconds) = self.timeout {
            add("--timeout", seconds.to_string());
        }
        if let Some(limit) = self.emulate_limit {
            add("--emulate-limit", limit.to_string());
        }
        for param in &self.param {
            add("-D", param.clone());
        }
        for tool in &self.tool {
            if plan::could_call(request, planned, tool_name(tool)) {
                add("--tool", tool.clone());
            }
        }
        if self.any_names {
            words.push("--any-names".into());
        }
        if self.allow_dead_checks {
            words.push("--allow-dead-checks".into());
        }
        process::quote_all(words)
    }
}

/// The way to the folder that the test's name starts from, unless that is the working folder.
fn root_elsewhere(file: &TestFile) -> Option<PathBuf> {
    let root = file.settings.root.as_ref()?;
    let here = discover::working_folder().ok()?;
    if root.join(&file.name) != file.path || *root == here {
        return None;
    }
    Some(discover::relative(root, &here))
}

/// The rest of clap's message is about flags, which a test binary does not have.
fn bad_variable(error: &clap::Error) -> Diagnostic {
    let message = error.to_string();
    let first_line = message.lines().next().unwrap_or_default();
    Diagnostic::new(first_line.trim_start_matches("error: ")).note("in a WARPCHECK_ variable")
}

/// Reads the pattern of a filter, as lit does.
pub fn ignoring_case(pattern: &str) -> Result<regex::Regex, regex::Error> {
    regex::RegexBuilder::new(pattern).case_insensitive(true).build()
}

/// A name alone has an empty value.
fn split_param(param: &str) -> (String, String) {
    let (name, value) = param.split_once('=').unwrap_or((param, ""));
    (name.to_owned(), value.to_owned())
}

fn pair<'a>(flag: &str, form: &str, text: &'a str) -> Result<(&'a str, &'a str), Diagnostic> {
    text.split_once('=')
        .ok_or_else(|| Diagnostic::new(format!("`{flag} {text}` is not of the form {form}")))
}

fn tool_name(tool: &str) -> &str {
    tool.split('=').next().unwrap_or_default()
}

fn resolve_tool(tool: &str) -> Result<(String, PathBuf), Diagnostic> {
    let (name, path) = pair("--tool", "NAME=PATH", tool)?;
    let found = if path.contains('/') {
        std::path::absolute(path).ok()
    } else {
        process::which(path, &toolchain::system_path())
    };
    match found {
        Some(program) if process::is_executable(&program) => Ok((name.to_owned(), program)),
        _ => Err(Diagnostic::new(format!("the tool {name} is not at {path}"))),
    }
}
