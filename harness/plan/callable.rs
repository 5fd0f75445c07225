//! Which tools a test could call, in any of its cells. A `--tool` that replaces none of them tests nothing.

use std::collections::BTreeSet;
use std::io::Read;

use super::{Plan, PlannedFile, Programs, Request, environment};
use crate::engines::inspect::Tools;
use crate::engines::shell::protect;
use crate::engines::toolchain;
use crate::engines::toolchain::Facts;
use crate::ground::condition::Features;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::llvm_names;
use crate::ground::process;
use crate::test_files::Subject;
use crate::test_files::config::Backend;

/// The programs that the clang driver looks for on `PATH`.
const CALLED_BY_CLANG: [&str; 9] = [
    "as",
    "ld",
    "ld.lld",
    "lld",
    "ptxas",
    "fatbinary",
    "nvlink",
    "llvm-spirv",
    "clang-offload-bundler",
];

/// The word after one of these, and after its flags, is a script even with no `#!`.
const INTERPRETERS: [&str; 8] = ["sh", "bash", "python", "python3", "perl", "make", "source", "."];

/// The shell takes these off a command before it looks for a program.
const PART_OF_THE_SHELL: [&str; 3] = ["not", "env", "cd"];

/// How much of a script is searched.
const SCRIPT_LIMIT: u64 = 1 << 20;

/// Decides every `%if` one way.
struct Always(bool);

impl Features for Always {
    fn has(&self, _: &str) -> bool {
        self.0
    }

    fn has_match(&self, _: &regex::Regex) -> bool {
        self.0
    }
}

/// Refuses a name that no test of the plan's files could call, whichever of their cases were selected.
pub fn check_tools<'a>(request: &Request, plan: &Plan, names: impl Iterator<Item = &'a str>) -> Result<(), Diagnostic> {
    for name in names {
        if PART_OF_THE_SHELL.contains(&name) {
            return Err(Diagnostic::new(format!(
                "`{name}` is part of the shell, and no tool can replace it"
            )));
        }
        // A malformed file may be the one that calls it, and fails the run by itself.
        if plan.files.is_empty() || plan.files.iter().any(|file| could_call(request, file, name)) {
            continue;
        }
        let words: BTreeSet<_> = plan.files.iter().flat_map(|file| words_of(request, file)).collect();
        let near = words
            .iter()
            .filter(|word| crate::ground::spelling::distance(word, name) <= 2 && word.len() > 2);
        return Err(Diagnostic::new(format!(
            "no test calls the tool `{name}`, so replacing it would test nothing"
        ))
        .suggest(name, near)
        .help("if another program calls it, name it under [tools] in warpcheck.toml"));
    }
    Ok(())
}

pub fn could_call(request: &Request, file: &PlannedFile, name: &str) -> bool {
    let is_malformed = file.test.is_none() && !file.cases.is_empty();
    is_malformed || !name.contains('/') && words_of(request, file).contains(name)
}

/// Every word of the file's commands, and of the scripts that those start.
fn words_of(request: &Request, planned: &PlannedFile) -> BTreeSet<String> {
    let Some(subject) = planned.subject(request) else {
        return BTreeSet::new();
    };
    let programs = Programs::for_script(&subject, &request.toolchains.on_path);
    let mut found = Words {
        request,
        subject,
        programs,
        words: BTreeSet::new(),
    };
    match &subject.test.matrix {
        Some(matrix) => {
            for target in &matrix.targets {
                found.add_backend(&target.backend);
            }
        }
        None => found.add_run_lines(),
    }
    found.words
}

struct Words<'a> {
    request: &'a Request,
    subject: Subject<'a>,
    programs: Programs,
    words: BTreeSet<String>,
}

impl Words<'_> {
    fn add_run_lines(&mut self) {
        for line in &self.subject.test.lit.script {
            self.add_text(&line.text);
            if line.text.contains("ptxas") {
                self.words.insert("ptxas".into());
            }
        }
        let subject = self.subject;
        for features in [Always(true), Always(false)] {
            for (_, command) in subject.expand_without_probing(&features).unwrap_or_default() {
                self.add_text(&command);
            }
        }
        for (tool, command) in &subject.overrides.params {
            if llvm_names::is_llvm_tool(tool) && self.words.contains(tool) {
                self.add_text(command);
            }
        }
        if self.words.iter().any(|word| process::base_name(word) == "clang") {
            self.words.extend(CALLED_BY_CLANG.map(String::from));
        }
        if self.words.contains("inspect") {
            self.words.extend(Tools::NAMES.map(String::from));
        }
    }

    fn add_backend(&mut self, backend: &Backend) {
        let toolchains = self
            .request
            .toolchains
            .for_matrix_tests(self.subject.settings())
            .unwrap_or_default();
        if toolchains.is_empty() {
            self.add_steps(backend, None);
        }
        for toolchain in toolchains.iter() {
            self.add_steps(backend, Some(toolchain.facts()));
        }
        for probe in &backend.probes {
            // Replacing a compiler that is only probed compiles nothing with it.
            if probe.run.first().is_some_and(|program| !program.starts_with("{llvm}/")) {
                self.add_command(backend, &probe.run);
            }
        }
        self.words.extend(
            backend
                .validator
                .iter()
                .flat_map(|it| it.programs())
                .map(|name| name.to_string()),
        );
    }

    /// The steps that may make an output or the module, for this file's language and this toolchain.
    fn add_steps(&mut self, backend: &Backend, facts: Option<&Facts>) {
        let language = self.subject.language;
        let known = |name: &str| {
            if backend.languages.iter().any(|known| known == name) {
                return Some(name == language);
            }
            if !name.ends_with("-registered-target") {
                return None;
            }
            Some(facts?.features.contains(name))
        };
        let mut wanted: Vec<_> = backend.outputs.iter().chain(&backend.module).collect();
        let mut seen = BTreeSet::new();
        while let Some(product) = wanted.pop() {
            if !seen.insert(product) {
                continue;
            }
            for step in backend.steps.iter().filter(|step| step.makes == *product) {
                let applies = step.when.decide(&known);
                if applies != Some(false) {
                    self.add_command(backend, &step.run);
                    wanted.extend(&step.input);
                }
                if applies == Some(true) {
                    break;
                }
            }
        }
    }

    fn add_command(&mut self, backend: &Backend, run: &[String]) {
        let Some(tool) = run[0].strip_prefix("{llvm}/") else {
            // Flags may hold the program too, as after `env`.
            let is_used = |name: &str| run.iter().any(|word| word.contains(&format!("{{{name}}}")));
            let flags = backend
                .flags
                .iter()
                .filter(|flags| is_used(&flags.name))
                .flat_map(|flags| &flags.add);
            let words: Vec<_> = run.iter().chain(flags).map(|word| protect_path(word)).collect();
            return self.add_text(&words.join(" "));
        };
        self.add_text(self.subject.overrides.params.get(tool).map_or(tool, String::as_str));
    }

    fn add_text(&mut self, text: &str) {
        let mut is_script_next = false;
        for word in text.split(|c: char| c.is_whitespace() || "|&;()<>`'\"=,[]{}".contains(c)) {
            if word.is_empty() || word.starts_with('-') {
                continue;
            }
            let word = protect::restore(word).to_string_lossy().into_owned();
            let is_script = std::mem::replace(&mut is_script_next, INTERPRETERS.contains(&word.as_str()));
            let is_new = self.words.insert(word.clone());
            // The test's own file is mostly a compiler's input, and only sometimes its script.
            let is_new_script = is_script && self.words.insert(format!("script {word}"));
            if is_new || is_new_script {
                self.add_script(&word, is_script);
            }
        }
    }

    fn add_script(&mut self, word: &str, is_script: bool) {
        let Some(file) = self.open(word) else { return };
        let mut bytes = Vec::new();
        let _ = (&file).take(2).read_to_end(&mut bytes);
        // A system's own scripts would lead from word to word through all of `PATH`.
        let is_the_suites = word.starts_with('/') || self.is_added(word);
        if is_script || bytes == b"#!" && is_the_suites {
            let _ = file.take(SCRIPT_LIMIT).read_to_end(&mut bytes);
            self.add_text(&String::from_utf8_lossy(&bytes));
        }
    }

    /// The file that `word` names, by its path or as a program.
    fn open(&self, word: &str) -> Option<std::fs::File> {
        let path = if word.starts_with('/') {
            word.into()
        } else {
            self.programs.find(word.as_ref(), &self.search_path())?
        };
        if !path.is_file() {
            return None;
        }
        std::fs::File::open(path).ok()
    }

    fn search_path(&self) -> std::ffi::OsString {
        let mut env = environment(&self.subject, &self.programs.toolchain).unwrap_or_default();
        env.remove(std::ffi::OsStr::new("PATH")).unwrap_or_default()
    }

    /// Whether the suite or the user supplies the program `name`.
    fn is_added(&self, name: &str) -> bool {
        self.programs.is_replaced(name) || process::which(name, &toolchain::system_path()).is_none()
    }
}

/// Keeps a path with blanks in it as one word.
fn protect_path(word: &str) -> String {
    if word.starts_with('/') {
        protect::protect(word)
    } else {
        word.to_owned()
    }
}
