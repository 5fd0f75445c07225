//! Runs the manual as it is written, each page in an empty folder of its own, and follows its links.
//!
//! A comment on the line before a code block says what the reader does with it:
//!
//! | comment | the block is |
//! | --- | --- |
//! | `<!-- file: NAME -->` | saved as that file |
//! | `<!-- edit: NAME -->` | a diff to that file |
//! | `<!-- exit: STATUS -->` | commands, after `$ `, and lines that they print; the last command has that status |
//! | `<!-- start -->` | the same for a watcher, which keeps running |
//! | `<!-- then -->` | lines that the watcher prints next |
//!
//! Printed lines may come in any order, as tests finish in any. In one, `...` stands for any text.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::SystemTime;

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process_group};
use walkdir::WalkDir;

use crate::common::{BINARY, Project, eventually};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const CARGO_RECIPE: &str = "docs/recipes/cargo.md";

/// Beside the reader's folder, where no watcher sees it.
const WATCHER_LOG: &str = "../watcher.log";

/// The path of every page, from the root of the repository.
fn pages() -> Vec<String> {
    let mut pages = vec!["README.md".to_owned()];
    for entry in WalkDir::new(Path::new(ROOT).join("docs")).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|suffix| suffix == "md") {
            pages.push(path.strip_prefix(ROOT).unwrap().display().to_string());
        }
    }
    pages
}

fn read(page: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

/// A guide is followed from top to bottom, so it must work with nothing set that it does not mention.
fn is_guide(page: &str) -> bool {
    page == "docs/tutorial.md" || page.starts_with("docs/recipes/")
}

struct Reader<'a> {
    page: &'a str,
    project: Project,
    watcher: Option<Child>,
    /// How much of the watcher's log earlier blocks have shown.
    log_seen: usize,
}

impl<'a> Reader<'a> {
    fn new(page: &'a str) -> Self {
        Self {
            page,
            project: Project::new(&[]),
            watcher: None,
            log_seen: 0,
        }
    }

    fn follow_page(&mut self) {
        let page = self.page;
        let blocks = Regex::new(r"(?ms)^(?:<!-- (\w+)(?:: (\S+))? -->\n)?```(\w*)\n(.*?)^```").unwrap();
        for block in blocks.captures_iter(&read(page)) {
            let [action, value, language, text] = [1, 2, 3, 4].map(|n| block.get(n).map_or("", |part| part.as_str()));
            match action {
                "file" => self.project.write(value, text),
                "edit" => self.edit(value, text),
                "exit" => self.run(text, value.parse().unwrap()),
                "start" => self.start_watcher(text),
                "then" => self.wait_for_watcher(text),
                // A guide's `sh` blocks install things, which `scripts/test.sh` does here.
                "" => assert!(!is_guide(page) || language == "sh", "{page} does not test:\n{text}"),
                _ => panic!("{page} has the unknown comment `{action}`"),
            }
        }
    }

    fn edit(&self, name: &str, diff: &str) {
        let without = |sign: char| -> String {
            let lines = diff.split_inclusive('\n').filter(|line| !line.starts_with(sign));
            lines.map(|line| &line[1..]).collect()
        };
        let (before, after) = (without('+'), without('-'));
        let text = self.project.read(name);
        let places = text.matches(&before).count();
        assert_eq!(places, 1, "{}: this diff must fit {name} once:\n{diff}", self.page);
        self.project.write(name, text.replace(&before, &after));
    }

    fn shell(&self, block: &str) -> Command {
        let commands: Vec<_> = block.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
        let (last, earlier) = commands.split_last().expect("a block to run has a command");
        // An earlier command's failure must not pass for the status that the page expects of the last.
        let script = format!("trap 'exit 125' ERR\n{}\ntrap - ERR\n{last}", earlier.join("\n"));
        let binary_folder = Path::new(BINARY).parent().unwrap();
        let search_path = format!("{}:{}", binary_folder.display(), std::env::var("PATH").unwrap());
        let mut shell = self.project.command("bash");
        shell.args(["-o", "pipefail", "-c", &script]);
        shell.env("PATH", search_path).env("CLONE", ROOT);
        if !is_guide(self.page) {
            shell.env("WARPCHECK_LLVM", "14,19,22");
        }
        shell
    }

    fn run(&self, block: &str, status: i32) {
        let ran = self.project.finish(&mut self.shell(block));
        assert_eq!(ran.status, status, "{}:\n{block}\nprinted:\n{}", self.page, ran.text);
        self.assert_printed(block, &ran.text);
    }

    fn start_watcher(&mut self, block: &str) {
        let before = self.modification_times();
        let log = File::create(self.project.path(WATCHER_LOG)).unwrap();
        let mut shell = self.shell(block);
        shell.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        self.watcher = Some(shell.process_group(0).spawn().unwrap());
        self.wait_for_watcher(block);
        assert_eq!(self.modification_times(), before, "a run would trigger another");
    }

    fn wait_for_watcher(&mut self, block: &str) {
        let mut news = String::new();
        eventually(|| {
            news = self.project.read(WATCHER_LOG).split_off(self.log_seen);
            missing_line(block, &news).is_none()
        });
        self.assert_printed(block, &news);
        self.log_seen += news.len();
    }

    fn modification_times(&self) -> Vec<(PathBuf, SystemTime)> {
        let mut times = Vec::new();
        for entry in WalkDir::new(&self.project.folder).sort_by_file_name() {
            let entry = entry.unwrap();
            let time = entry.metadata().unwrap().modified().unwrap();
            times.push((entry.into_path(), time));
        }
        times
    }

    fn assert_printed(&self, block: &str, printed: &str) {
        if let Some(line) = missing_line(block, printed) {
            panic!("{} shows `{line}`, which is not in:\n{printed}", self.page);
        }
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if let Some(watcher) = &mut self.watcher {
            // It is gone already if it could not start.
            let _ = kill_process_group(Pid::from_child(watcher), Signal::KILL);
            let _ = watcher.wait();
        }
    }
}

/// The first line of output that `block` shows and `printed` lacks.
fn missing_line<'a>(block: &'a str, printed: &str) -> Option<&'a str> {
    let mut shown = block.lines().filter(|line| !line.starts_with("$ "));
    shown.find(|line| {
        let parts: Vec<_> = line.trim().split("...").map(regex::escape).collect();
        !Regex::new(&parts.join(".*")).unwrap().is_match(printed)
    })
}

/// Follows the pages side by side, one for each core. A page that fails does not hide the others.
fn follow_pages(is_wanted: impl Fn(&str) -> bool) {
    let mut pages = pages();
    pages.retain(|page| is_wanted(page));
    assert!(!pages.is_empty());
    let waiting = Mutex::new(pages.iter());
    let next_page = || waiting.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(page) = next_page() {
                    if std::panic::catch_unwind(|| Reader::new(page).follow_page()).is_err() {
                        failed.lock().unwrap().push(page);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these pages do not work as shown: {failed:?}");
}

#[test]
fn the_tutorial_and_the_recipes_work_as_shown() {
    follow_pages(|page| is_guide(page) && page != CARGO_RECIPE);
}

#[test]
#[ignore = "builds a crate; scripts/test-delivery.sh runs it"]
fn the_cargo_recipe_works_as_shown() {
    let mut reader = Reader::new(CARGO_RECIPE);
    // With our versions of the dependencies, a shared target folder has them built already.
    reader.project.write("Cargo.lock", read("Cargo.lock"));
    reader.follow_page();
}

#[test]
fn the_other_pages_work_as_shown() {
    follow_pages(|page| !is_guide(page));
}

#[test]
fn a_line_that_is_not_printed_is_noticed() {
    let printed = "PASS: a.cu::emulate (1 of 2)\nFAIL: a.cu (2 of 2)\n";
    assert_eq!(
        missing_line("$ run\nFAIL: a.cu ...\n...\nPASS: ... (1\n", printed),
        None
    );
    assert_eq!(missing_line("PASS: a.cu ...\n", printed), Some("PASS: a.cu ..."));
    assert_eq!(missing_line("PASS: ... (2\n", printed), Some("PASS: ... (2"));
}

/// A page without its code blocks, in which `#` starts no heading and `[x](y)` is no link.
fn prose(page: &Path) -> String {
    let code = Regex::new(r"(?ms)^```.*?^```").unwrap();
    code.replace_all(&read(page), "").into_owned()
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &Path) -> Vec<String> {
    let heading = Regex::new(r"(?m)^#+ (.*)").unwrap();
    let punctuation = Regex::new(r"[^\w -]").unwrap();
    let anchor = |title: &str| punctuation.replace_all(title, "").to_lowercase().replace(' ', "-");
    let text = prose(page);
    heading.captures_iter(&text).map(|found| anchor(&found[1])).collect()
}

#[test]
fn links_lead_to_files_and_headings() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([^)]*))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages().into_iter().chain(["CHANGELOG.md".to_owned()]) {
        let path = Path::new(ROOT).join(&page);
        for found in link.captures_iter(&prose(&path)) {
            let target = match &found[1] {
                "" => path.clone(),
                file => path.parent().unwrap().join(file),
            };
            let has_heading = |anchor: regex::Match| anchors(&target).contains(&anchor.as_str().to_owned());
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{page}: {}", &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = read("README.md");
    for page in pages().iter().filter(|page| *page != "README.md") {
        assert!(
            readme.contains(&format!("]({page})")),
            "the README has no link to {page}"
        );
    }
}
