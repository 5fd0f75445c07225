//! Says, before any test runs, what was found and will have no effect. Writes to standard error.
//!
//! May depend on `test_files` and `options`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::last_failures::LastFailures;
use super::options::SharedOptions;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::llvm_names;
use crate::ground::streams::print_to_stderr;
use crate::plan::Plan;
use crate::test_files::config;
use crate::test_files::discover::{self, Discovery, Scrutiny};

/// Tests that were passed over, and settings that seem never to apply.
pub fn of_discovery(discovery: &Discovery, options: &SharedOptions, scrutiny: Scrutiny) {
    let labelled = options.llvm.iter().filter_map(|spec| spec.split_once('='));
    let labels: Vec<_> = labelled.map(|(label, _)| label).collect();
    for warning in discovery.warnings(scrutiny, &labels) {
        print_to_stderr(&spell(&warning));
    }
}

pub fn spell(warning: &Diagnostic) -> String {
    let mut text = String::from("warning: ");
    if let Some(place) = warning.excerpts.first() {
        let _ = write!(text, "{}:{}: ", from_here(place.file.as_ref()).display(), place.line);
    }
    let _ = writeln!(text, "{}", warning.title);
    for line in warning.notes.iter().chain(&warning.helps) {
        let _ = writeln!(text, "    {line}");
    }
    text
}

pub fn of_unread_lit_config(discovery: &Discovery) {
    let Some(path) = &discovery.unread_lit_config else {
        return;
    };
    print_to_stderr(&format!(
        "note: lit configs such as {} are not read; name one as `lit_config` in a {}, or use `warpcheck lit`\n",
        from_here(path).display(),
        config::FILE_NAME
    ));
}

pub fn of_unlisted_params(discovery: &Discovery, options: &SharedOptions) {
    for name in options.param.iter().filter_map(|param| param.split('=').next()) {
        let is_listed = discovery
            .files
            .iter()
            .any(|file| file.settings.params.contains_key(name) || file.settings.lit.is_some());
        if !is_listed && !llvm_names::is_llvm_tool(name) {
            let file = config::FILE_NAME;
            print_to_stderr(&format!(
                "note: no {file} lists `{name}` under [params], so `-D {name}` may change nothing\n"
            ));
        }
    }
}

pub fn from_here(path: &Path) -> PathBuf {
    match discover::working_folder() {
        Ok(here) => discover::relative(path, &here),
        Err(_) => path.to_owned(),
    }
}

/// With other toolchains or axes, `--failed` runs whole files, and those may lack the cell that failed.
pub fn of_failures_with_no_cell(last: &LastFailures, plan: &Plan) {
    let names = plan.cases().flat_map(|case| [case.name.as_str(), case.name.file()]);
    let planned: std::collections::HashSet<_> = names.collect();
    for name in last.tests.keys().filter(|name| !planned.contains(name.as_str())) {
        print_to_stderr(&format!(
            "warning: {name} failed in the last run, and this run has no such cell\n"
        ));
    }
}
