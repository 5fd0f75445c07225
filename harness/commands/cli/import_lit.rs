//! `warpcheck import-lit`. A lit config is a Python program, so lit itself is asked what it says.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::engines::toolchain;
use crate::execute::quoting;
use crate::ground::destination::{self, Destination};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::folders;
use crate::ground::process::{self, Command};
use crate::report::terminal;
use crate::test_files::config::{self, Settings};

const HEADING: &str = "# Written by `warpcheck import-lit` from this folder's lit config.\n\n";

#[derive(clap::Args)]
pub struct ImportLit {
    /// A folder in a lit suite, or the build folder that holds its lit.site.cfg.py
    folder: PathBuf,
    /// A parameter for lit; repeatable
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    param: Vec<String>,
    /// Replace the warpcheck.toml files of an earlier import
    #[arg(long)]
    force: bool,
    /// Print the files, and write none
    #[arg(long)]
    dry_run: bool,
}

#[derive(serde::Deserialize)]
struct Imported {
    files: BTreeMap<PathBuf, toml::Table>,
    warnings: Vec<String>,
}

impl ImportLit {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let imported = self.ask_lit()?;
        imported
            .warnings
            .iter()
            .for_each(|warning| eprintln!("warning: {warning}"));
        let mut paths = imported.files.keys().map(|folder| folder.join(config::FILE_NAME));
        if let Some(taken) = paths.find(|path| path.exists() && !self.force && !self.dry_run) {
            return Err(
                Diagnostic::new(format!("{} exists already, so nothing was written", taken.display()))
                    .help("--force replaces it, if an import wrote it"),
            );
        }
        let mut checked = Vec::new();
        for (folder, table) in &imported.files {
            let (path, text) = (folder.join(config::FILE_NAME), format!("{HEADING}{}", spell(table)));
            if self.dry_run {
                terminal::print(&format!("# {}\n{text}\n", path.display()));
                continue;
            }
            let file = Destination::new(&path, |file| destination::starts_with(file, HEADING.as_bytes()))?;
            checked.push((file, text));
        }
        for (file, text) in checked {
            file.write(text.as_bytes())?;
            terminal::print(&format!("wrote {}\n", file.path.display()));
        }
        // A pattern that only Python can read is better found now than in the first run.
        imported
            .files
            .keys()
            .filter(|_| !self.dry_run)
            .try_for_each(|folder| Settings::for_folder(folder).map(drop))?;
        Ok(0)
    }

    fn ask_lit(&self) -> Result<Imported, Diagnostic> {
        let failed = |cause: &dyn std::fmt::Display| {
            Diagnostic::new(format!("cannot import {}: {cause}", self.folder.display()))
        };
        self.folder.read_dir().map_err(|cause| failed(&cause))?;
        let scratch = folders::scratch().map_err(|cause| failed(&cause))?;
        let result = scratch.path().join("imported.json");
        let command = Command::new(python())
            .args(["-B", "-"])
            .args([&self.folder, &result])
            .args(&self.param);
        let finished = command
            .output(include_bytes!("import_lit.py"), None)
            .map_err(|cause| failed(&cause))?;
        if finished.stderr.contains_str("No module named 'lit'") {
            return Err(
                failed(&"lit is not installed").help("run `pip install lit`, or put LLVM's utils/lit on PYTHONPATH")
            );
        } else if !finished.status.success() {
            let error = quoting(failed(&"lit could not load its config"), "it said", &finished.stderr);
            return Err(
                error.help("give the parameters that the config reads with -D, or name the folder in the build tree")
            );
        }
        serde_json::from_slice(&std::fs::read(result).map_err(|cause| failed(&cause))?).map_err(|cause| failed(&cause))
    }
}

/// The Python that the `lit` on `PATH` was installed for, which may be in an environment of its own.
fn python() -> PathBuf {
    let script = process::which("lit", &toolchain::system_path()).and_then(|lit| std::fs::read_to_string(lit).ok());
    let named = script.and_then(|script| Some(PathBuf::from(script.lines().next()?.strip_prefix("#!")?)));
    named
        .filter(|path| path.to_string_lossy().contains("python") && path.exists())
        .unwrap_or_else(|| "python3".into())
}

/// TOML with one substitution on each line, and the tables last.
fn spell(table: &toml::Table) -> String {
    let (tables, values): (toml::Table, toml::Table) =
        table.clone().into_iter().partition(|(_, value)| value.is_table());
    let line = |(key, value): (String, toml::Value)| match value
        .as_array()
        .filter(|list| list.first().is_some_and(toml::Value::is_array))
    {
        Some(pairs) => {
            pairs
                .iter()
                .fold(format!("{key} = [\n"), |text, pair| format!("{text}    {pair},\n"))
                + "]\n"
        }
        None => format!("{key} = {value}\n"),
    };
    values.into_iter().map(line).collect::<String>() + if tables.is_empty() { "" } else { "\n" } + &tables.to_string()
}
