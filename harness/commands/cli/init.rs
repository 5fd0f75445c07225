//! `warpcheck init`.

use std::path::PathBuf;

use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::{self, unwritable};
use crate::ground::process::quote;
use crate::report::terminal;
use crate::test_files::config;

const CONFIG: &str = "# Settings for the tests in and under this folder. Their names start here.\n";
const ENTRY: &str = "fn main() -> std::process::ExitCode {\n    warpcheck::Suite::new(\"tests/gpu\").run()\n}\n";
const TARGET: &str = "\n[[test]]\nname = \"gpu\"\nharness = false\n";

#[derive(clap::Args)]
pub struct Init {
    /// Where to write; in a crate's folder, the test goes to tests/gpu
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let manifest_path = self.folder.join("Cargo.toml");
        let manifest = manifest_path
            .exists()
            .then(|| std::fs::read_to_string(&manifest_path))
            .transpose();
        let manifest =
            manifest.map_err(|cause| Diagnostic::new(format!("cannot read {}: {cause}", manifest_path.display())))?;
        let parsed = manifest.as_deref().map(str::parse::<toml::Table>).transpose();
        let parsed = parsed.map_err(|cause| Diagnostic::new(format!("{}: {cause}", manifest_path.display())))?;
        let package = manifest
            .zip(parsed)
            .filter(|(_, parsed)| parsed.contains_key("package"));
        let suite = self.folder.join(if package.is_some() { "tests/gpu" } else { "" });
        let mut files = vec![(suite.join("saxpy.cu"), include_str!("../../../config/first-test.cu"))];
        files.extend(package.iter().map(|_| (self.folder.join("tests/gpu.rs"), ENTRY)));
        if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(Diagnostic::new(format!(
                "{} exists already, so nothing was written",
                taken.display()
            )));
        }
        files
            .extend(Some((suite.join(config::FILE_NAME), CONFIG)).filter(|(path, _)| path.symlink_metadata().is_err()));
        let mut next = format!(
            "next: warpcheck run {}\n",
            quote(suite.components().collect::<PathBuf>())
        );
        if let Some((text, parsed)) = package {
            let extended = text.clone()
                + &if text.contains("\r\n") {
                    TARGET.replace('\n', "\r\n")
                } else {
                    TARGET.to_owned()
                };
            let mut targets = parsed.get("test").and_then(toml::Value::as_array).into_iter().flatten();
            if targets.any(|target| target.get("name").and_then(toml::Value::as_str) == Some("gpu"))
                || extended.parse::<toml::Table>().is_err()
            {
                return Err(Diagnostic::new(
                    "Cargo.toml has no room for a [[test]] named gpu, so nothing was written",
                ));
            }
            files::edit(&manifest_path, text.as_bytes(), extended.as_bytes())
                .map_err(|cause| unwritable(&manifest_path, &cause))?;
            terminal::print(&format!("added the test target `gpu` to {}\n", manifest_path.display()));
            if parsed
                .get("dev-dependencies")
                .and_then(|list| list.get("warpcheck"))
                .is_none()
            {
                next += "for cargo: cargo add --dev warpcheck --git URL (or --path FOLDER), with the source that you installed from\n";
            }
            next += "then: cargo test --test gpu\n";
        }
        for (path, text) in files {
            std::fs::create_dir_all(&suite)
                .and_then(|()| files::create(&path, text.as_bytes(), files::PLAIN))
                .map_err(|cause| unwritable(&path, &cause))?;
            terminal::print(&format!("wrote {}\n", path.display()));
        }
        terminal::print(&next);
        Ok(0)
    }
}
