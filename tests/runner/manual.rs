//! Runs the manual's examples.
//!
//! In each page, a code block after `<!-- file: NAME -->` is written to that file, and the lines that start with `$ `
//! in one after `<!-- exit: STATUS -->` are run. The rest of such a block must be in what they print.

use std::path::{Path, PathBuf};

use crate::common::{BINARY, Project};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = root.join("docs").read_dir().unwrap();
    let mut pages: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|path| path.extension().is_some_and(|suffix| suffix == "md"));
    pages.push(root.join("README.md"));
    pages
}

#[test]
fn examples_work_as_shown() {
    let block = regex::Regex::new(r"(?s)<!-- (file|exit): (\S+) -->\n```\w*\n(.*?)```").unwrap();
    let mut commands = 0;
    for page in pages() {
        let project = Project::new(&[]);
        let search_path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        for (_, [kind, value, text]) in block
            .captures_iter(&std::fs::read_to_string(&page).unwrap())
            .map(|found| found.extract())
        {
            if kind == "file" {
                project.write(value, text);
                continue;
            }
            let (typed, printed): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with("$ "));
            let script: Vec<_> = typed.iter().map(|line| &line[2..]).collect();
            println!("{}: {script:?}", page.display());
            let mut shell = project.command("bash");
            shell
                .args(["-eo", "pipefail", "-c", &script.join("\n")])
                .env("PATH", &search_path)
                .env("WARPCHECK_LLVM", "14,19,22");
            let ran = project.finish(&mut shell).exits(value.parse().unwrap());
            printed
                .iter()
                .flat_map(|line| line.split("..."))
                .fold(ran, |ran, part| ran.says(part.trim()));
            commands += typed.len();
        }
    }
    assert!(commands >= 10, "only {commands} commands of the manual were run");
}

#[test]
fn links_lead_to_files() {
    let link = regex::Regex::new(r"\]\(([\w./-]+\.\w+|[\w./-]+/)(?:#[\w-]+)?\)").unwrap();
    for page in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(
                page.parent().unwrap().join(&found[1]).exists(),
                "{} links to {}",
                page.display(),
                &found[1]
            );
        }
    }
}
