//! `warpcheck init`: writes a first test and, in a crate, its cargo target.
//!
//! It replaces no file. May depend on `dev_profile`, `ground` and the terminal.

use std::path::{Path, PathBuf};

use super::dev_profile;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::{self, unwritable};
use crate::ground::process::quote;
use crate::report::terminal;
use crate::test_files::config;

const CONFIG: &str = "# Settings for the tests in and under this folder. Their names start here.\n";
const ENTRY: &str = "fn main() -> std::process::ExitCode {\n    warpcheck::Suite::new(\"tests/gpu\").run()\n}\n";
const TARGET: &str = "\n[[test]]\nname = \"gpu\"\nharness = false\n";

#[derive(clap::Args)]
pub struct InitCommand {
    /// Where to write; in a crate's folder, the test goes to tests/gpu
    #[arg(default_value = ".")]
    folder: PathBuf,
}

/// The `Cargo.toml` of a package.
struct Manifest {
    path: PathBuf,
    text: String,
    parsed: toml::Table,
}

impl InitCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let manifest = Manifest::read(self.folder.join("Cargo.toml"))?;
        let suite = self.folder.join(if manifest.is_some() { "tests/gpu" } else { "" });
        let files = self.new_files(&suite, manifest.is_some())?;
        let mut next = format!(
            "next: warpcheck run {}\n",
            quote(suite.components().collect::<PathBuf>())
        );
        if let Some(manifest) = &manifest {
            manifest.add_target_and_profile(&self.folder)?;
            if !manifest.has_warpcheck() {
                next += "for cargo: cargo add --dev warpcheck --git URL (or --path FOLDER), with the source that you installed from\n";
            }
            next += "then: cargo test --test gpu\n";
        }
        for (path, text) in files {
            let failed = |cause| unwritable(&path, &cause);
            std::fs::create_dir_all(&suite).map_err(failed)?;
            files::create(&path, text.as_bytes(), files::PLAIN).map_err(failed)?;
            terminal::print(&format!("wrote {}\n", path.display()));
        }
        terminal::print(&next);
        Ok(0)
    }

    /// Each with its text. A config that is there already stays.
    fn new_files(&self, suite: &Path, is_package: bool) -> Result<Vec<(PathBuf, &'static str)>, Diagnostic> {
        let mut files = vec![(suite.join("saxpy.cu"), include_str!("../../../config/first-test.cu"))];
        if is_package {
            files.push((self.folder.join("tests/gpu.rs"), ENTRY));
        }
        if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(Diagnostic::new(format!(
                "{} exists already, so nothing was written",
                taken.display()
            )));
        }
        let config = suite.join(config::FILE_NAME);
        if config.symlink_metadata().is_err() {
            files.push((config, CONFIG));
        }
        Ok(files)
    }
}

impl Manifest {
    /// `None` if there is none, or only a workspace's.
    fn read(path: PathBuf) -> Result<Option<Self>, Diagnostic> {
        if !path.exists() {
            return Ok(None);
        }
        let unreadable = |cause| Diagnostic::new(format!("cannot read {}: {cause}", path.display()));
        let text = std::fs::read_to_string(&path).map_err(unreadable)?;
        let invalid = |cause| Diagnostic::new(format!("{}: {cause}", path.display()));
        let parsed = text.parse::<toml::Table>().map_err(invalid)?;
        if !parsed.contains_key("package") {
            return Ok(None);
        }
        Ok(Some(Self { path, text, parsed }))
    }

    /// A profile that does not fit in, or belongs in another file, is printed.
    fn add_target_and_profile(&self, folder: &Path) -> Result<(), Diagnostic> {
        let no_room = || Diagnostic::new("Cargo.toml has no room for a [[test]] named gpu, so nothing was written");
        if self.has_target() {
            return Err(no_room());
        }
        let mut extended = self.with(TARGET).ok_or_else(no_room)?;
        let mut said = format!("added the test target `gpu` to {}\n", self.path.display());
        let workspace = dev_profile::workspace_above(folder, &self.parsed);
        let (root_path, root) = match &workspace {
            Some((path, parsed)) => (path, parsed),
            None => (&self.path, &self.parsed),
        };
        if let Some(profile) = dev_profile::missing_from(root) {
            match self.with(&format!("{TARGET}{profile}")) {
                Some(with_both) if workspace.is_none() => {
                    extended = with_both;
                    said += "added a profile that optimises warpcheck under `cargo test`\n";
                }
                _ => {
                    said += &format!(
                        "for faster tests, merge this into {}:\n{profile}\n",
                        root_path.display()
                    )
                }
            }
        }
        files::edit(&self.path, self.text.as_bytes(), extended.as_bytes())
            .map_err(|cause| unwritable(&self.path, &cause))?;
        terminal::print(&said);
        Ok(())
    }

    /// The text with `lines` at its end. `None` if they clash with what it has.
    fn with(&self, lines: &str) -> Option<String> {
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let extended = self.text.clone() + &lines.replace('\n', line_end);
        extended.parse::<toml::Table>().ok()?;
        Some(extended)
    }

    fn has_target(&self) -> bool {
        let Some(targets) = self.parsed.get("test").and_then(toml::Value::as_array) else {
            return false;
        };
        targets
            .iter()
            .any(|target| target.get("name").and_then(toml::Value::as_str) == Some("gpu"))
    }

    fn has_warpcheck(&self) -> bool {
        let dependencies = self.parsed.get("dev-dependencies");
        dependencies.is_some_and(|list| list.get("warpcheck").is_some())
    }
}
