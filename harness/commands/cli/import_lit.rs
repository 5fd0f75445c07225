//! `warpcheck import-lit`. A lit config is a Python program, so lit itself is asked what it says.
//!
//! `import_lit.py` does the asking. May depend on `config` and the layers below it.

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
use crate::test_files::config::{self, IMPORTED, Settings};

#[derive(clap::Args)]
pub struct ImportLitCommand {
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

impl ImportLitCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let imported = self.ask_lit()?;
        for warning in &imported.warnings {
            eprintln!("warning: {warning}");
        }
        let mut configs = Vec::new();
        for (folder, table) in &imported.files {
            configs.push((folder.join(config::FILE_NAME), format!("{IMPORTED}\n{}", spell(table))));
        }
        if self.dry_run {
            for (path, text) in configs {
                terminal::print(&format!("# {}\n{text}\n", path.display()));
            }
            return Ok(0);
        }
        self.write(configs)?;
        // A pattern that only Python can read is better found now than in the first run.
        for folder in imported.files.keys() {
            Settings::for_folder(folder)?;
        }
        Ok(0)
    }

    /// Writes none of the files unless it may write them all.
    fn write(&self, configs: Vec<(PathBuf, String)>) -> Result<(), Diagnostic> {
        if !self.force
            && let Some((taken, _)) = configs.iter().find(|(path, _)| path.exists())
        {
            let error = Diagnostic::new(format!("{} exists already, so nothing was written", taken.display()));
            return Err(error.help("--force replaces it, if an import wrote it"));
        }
        let mut checked = Vec::new();
        for (path, text) in configs {
            let file = Destination::new(&path, |file| destination::starts_with(file, IMPORTED.as_bytes()))?;
            checked.push((file, text));
        }
        for (file, text) in checked {
            file.write(text.as_bytes())?;
            terminal::print(&format!("wrote {}\n", file.path.display()));
        }
        Ok(())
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
        let json = std::fs::read(result).map_err(|cause| failed(&cause))?;
        serde_json::from_slice(&json).map_err(|cause| failed(&cause))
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
    let mut text = String::new();
    let mut tables = toml::Table::new();
    for (key, value) in table {
        match value {
            toml::Value::Table(_) => {
                tables.insert(key.clone(), value.clone());
            }
            toml::Value::Array(pairs) if pairs.first().is_some_and(toml::Value::is_array) => {
                text += &format!("{key} = [\n");
                for pair in pairs {
                    text += &format!("    {pair},\n");
                }
                text += "]\n";
            }
            _ => text += &format!("{key} = {value}\n"),
        }
    }
    if !tables.is_empty() {
        text += &format!("\n{tables}");
    }
    text
}
