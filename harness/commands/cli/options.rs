//! The options that say how tests are planned and run, shared by several subcommands and by the library entry.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::engines::device::Devices;
use crate::engines::toolchain;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::obstacle::Obstacle;
use crate::ground::process;
use crate::plan::{self, Case, DeviceChoice, Plan, PlannedFile, Request, Toolchains};
use crate::test_files::Overrides;
use crate::test_files::discover;

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Matrix")]
#[serde(default)]
pub struct Options {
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
    /// The time limit of each test; 0 for none [default: 300]
    #[arg(long, value_name = "SECONDS", env = "WARPCHECK_TIMEOUT")]
    pub timeout: Option<u64>,
    /// Read every value name in a pattern as a variable
    #[arg(long)]
    pub any_names: bool,
    /// Let a test pass with checks that check nothing, as lit does
    #[arg(long)]
    pub allow_dead_checks: bool,
    /// A value for `${NAME}` in warpcheck.toml, and the feature NAME=VALUE; repeatable
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    pub param: Vec<String>,
    /// The program that the command NAME stands for; repeatable
    #[arg(long, value_name = "NAME=PATH")]
    pub tool: Vec<String>,
    /// Start a fresh process for every command
    #[arg(long, env = "WARPCHECK_NO_FORK", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_fork: bool,
}

impl Options {
    pub fn resolve(&self) -> Result<Request, Diagnostic> {
        // In a variable, blanks may separate versions too.
        let is_list = |spec: &&String| spec.chars().all(|c| c.is_ascii_digit() || c.is_whitespace());
        let (lists, folders): (Vec<_>, Vec<_>) = self.llvm.iter().partition(is_list);
        let versions = lists
            .into_iter()
            .flat_map(|list| list.split_whitespace().map(str::to_owned));
        let specs: Vec<_> = versions.chain(folders.into_iter().cloned()).collect();
        let mut axes = BTreeMap::<String, Vec<String>>::new();
        for axis in self
            .axis
            .iter()
            .flat_map(|axes| axes.split([' ', ';']))
            .filter(|axis| !axis.is_empty())
        {
            let (name, values) = pair("--axis", "NAME=V1,V2", axis)?;
            axes.entry(name.to_owned())
                .or_default()
                .extend(values.split(',').map(str::to_owned));
        }
        let param = |param: &String| {
            param
                .split_once('=')
                .map_or((param.clone(), String::new()), |(name, value)| {
                    (name.into(), value.into())
                })
        };
        let request = Request {
            toolchains: Toolchains::new(toolchain::named(&specs)?),
            overrides: Overrides {
                axes,
                params: self.param.iter().map(param).collect(),
                tools: self
                    .tool
                    .iter()
                    .map(|tool| resolve_tool(tool))
                    .collect::<Result<_, _>>()?,
                any_names: self.any_names,
                allow_dead_checks: self.allow_dead_checks,
            },
            device: self.device,
            devices: Devices::new(self.device_jobs.map_or(1, usize::from)),
            timeout: self.timeout,
            may_fork: !self.no_fork,
            saves_bundle: false,
        };
        let Some(api) = self.device.demanded() else {
            return Ok(request);
        };
        let (state, cause) = match request.check_device(api, None) {
            Ok(()) => return Ok(request),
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
            any_names: self.any_names || earlier.any_names,
            allow_dead_checks: self.allow_dead_checks || earlier.allow_dead_checks,
            ..self
        }
    }

    /// The command that runs one case again by itself, from the working folder.
    pub fn repro_command(&self, request: &Request, planned: &PlannedFile, case: &Case) -> String {
        let (name, file, cell) = (&case.name, &planned.file, &case.cell);
        let mut words = vec!["warpcheck".to_owned(), "repro".into(), name.to_string()];
        let mut add = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
        let root = file
            .settings
            .root
            .as_ref()
            .filter(|root| root.join(&file.name) == file.path);
        if let Some((root, here)) = root
            .zip(discover::working_folder().ok())
            .filter(|(root, here)| *root != here)
        {
            add("--in", discover::relative(root, &here).to_string_lossy().into_owned());
        }
        let is_in_name = |value: &str| cell.name.split('-').any(|part| part == value);
        cell.toolchain()
            .spec
            .iter()
            .filter(|spec| !is_in_name(&format!("llvm{spec}")))
            .for_each(|spec| add("--llvm", spec.clone()));
        cell.values
            .iter()
            .filter(|(_, value)| !is_in_name(value))
            .for_each(|(axis, value)| add("--axis", format!("{axis}={value}")));
        self.timeout
            .iter()
            .for_each(|seconds| add("--timeout", seconds.to_string()));
        self.param.iter().for_each(|param| add("-D", param.clone()));
        for tool in self
            .tool
            .iter()
            .filter(|tool| plan::could_call(request, planned, tool_name(tool)))
        {
            add("--tool", tool.clone());
        }
        let switches = [
            ("--any-names", self.any_names),
            ("--allow-dead-checks", self.allow_dead_checks),
        ];
        words.extend(
            switches
                .into_iter()
                .filter(|(_, is_on)| *is_on)
                .map(|(flag, _)| flag.to_owned()),
        );
        process::quote_all(words)
    }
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
    let found = found.filter(|path| process::is_executable(path));
    Ok((
        name.to_owned(),
        found.ok_or_else(|| Diagnostic::new(format!("the tool {name} is not at {path}")))?,
    ))
}
