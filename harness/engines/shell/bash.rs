//! For tests that need a real shell: when to use bash, what to hand it, and the utilities that it must find.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::syntax::{self, Connector, Line, Redirect, Stream, Word};
use crate::ground::files;
use crate::ground::folders;
use crate::ground::memo::Memo;
use crate::ground::process;

type StandIns = std::collections::BTreeMap<String, Option<PathBuf>>;

/// LLVM's `not` and `count`, for scripts.
pub const SCRIPTS: [(&str, &str); 2] = [
    ("not", include_str!("../../../config/not.sh")),
    ("count", include_str!("../../../config/count.sh")),
];

/// Names under which this very binary acts as another program.
pub const ALIASES: [&str; 3] = ["FileCheck", "split-file", "warpcheck"];

const BASH_WORDS: [&str; 14] = [
    "if", "for", "while", "until", "case", "{", "[[", "set", "unset", "source", ".", "eval", "exec", "exit",
];

/// Whether bash would read `line` in another way than lit's shell does.
pub fn is_needed_for(line: &str) -> bool {
    let (mut quote, mut previous) = (None, ' ');
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None | Some('"'), '$' | '`') | (None, '(' | ')' | '\\') => return true,
            (None, '#' | '~') if previous.is_whitespace() => return true,
            (None, '{')
                if line[at..]
                    .split(['}', ' '])
                    .next()
                    .is_some_and(|inside| inside.contains(',')) =>
            {
                return true;
            }
            _ => {}
        }
        previous = c;
    }
    let is_special = |word: &Word| {
        word.text
            .to_str()
            .is_some_and(|word| BASH_WORDS.contains(&word) || word.contains('='))
    };
    let starts_special = |line: Line| {
        line.iter()
            .flat_map(|(_, pipeline)| pipeline)
            .any(|it| is_special(&it.words[0]))
    };
    syntax::parse(line).map_or(true, starts_special)
}

/// A parsed line as bash source. `program` may put something else in the place of a word.
pub fn source(line: &Line, program: impl Fn(&Word) -> Option<PathBuf>) -> String {
    let spell = |word: &Word| match &word.glob {
        Some(_) => process::quote(&word.text).replace('*', "'*'").replace('?', "'?'"),
        None if word.text == "!" => "not".into(),
        None => process::quote(&word.text),
    };
    let mut parts = Vec::new();
    for (index, (connector, pipeline)) in line.iter().enumerate() {
        for (position, command) in pipeline.iter().enumerate() {
            match (position, connector) {
                (1.., _) => parts.push("|".into()),
                (_, Connector::And) => parts.push("&&".into()),
                (_, Connector::Or) => parts.push("||".into()),
                (_, Connector::Always) => parts.extend((index > 0).then(|| ";".into())),
            }
            let called = command.words.len() - super::Call::new(&command.words).words.len();
            for (index, word) in command.words.iter().enumerate() {
                parts.push(
                    (index == called)
                        .then(|| program(word))
                        .flatten()
                        .map_or_else(|| spell(word), process::quote),
                );
            }
            for (redirect, target) in &command.redirects {
                let number = |stream| if stream == Stream::Stderr { "2" } else { "" };
                let operator = match *redirect {
                    Redirect::Read => "< ".into(),
                    Redirect::Write { stream, append } => {
                        format!("{}{} ", number(stream), if append { ">>" } else { ">" })
                    }
                    Redirect::WriteBoth => "&> ".into(),
                    Redirect::Join(stream) => format!("{}>&", number(stream)),
                };
                parts.push(operator + &spell(target));
            }
        }
    }
    parts.join(" ")
}

fn write_script(path: &Path, text: &str) -> io::Result<()> {
    files::write_own(path, text.as_bytes())?;
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755))
}

/// A folder for `PATH` with every utility that lit's shell has in process, and these programs under these names.
/// A name with no program fails, so that no other program of that name is found further on.
pub fn utility_folder(stand_ins: StandIns) -> Result<PathBuf, String> {
    static FOLDERS: LazyLock<Memo<StandIns, Result<PathBuf, String>>> = LazyLock::new(Memo::default);
    let create = || -> io::Result<PathBuf> {
        let binary = std::env::current_exe()?;
        let all = folders::kept("utilities")?;
        let folder = all.join(folders::name_for((&binary, SCRIPTS, &stand_ins)));
        if !folder.exists() {
            // Filled elsewhere and then moved, so that another run never sees it half full.
            let new = tempfile::tempdir_in(all)?;
            SCRIPTS
                .iter()
                .try_for_each(|(name, text)| write_script(&new.path().join(name), text))?;
            ALIASES
                .iter()
                .try_for_each(|name| std::os::unix::fs::symlink(&binary, new.path().join(name)))?;
            for (name, program) in stand_ins.iter().filter(|(name, _)| !name.contains('/')) {
                let missing = || "echo \"${0##*/} is not part of the toolchain under test\" >&2; exit 127".to_owned();
                let line = program
                    .as_ref()
                    .map_or_else(missing, |program| format!("exec {} \"$@\"", process::quote(program)));
                write_script(&new.path().join(name), &format!("#!/bin/sh\n{line}\n"))?;
            }
            if let Err(cause) = std::fs::rename(new.path(), &folder)
                && !folder.exists()
            {
                return Err(cause);
            }
        }
        Ok(folder)
    };
    FOLDERS.get(stand_ins.clone(), || {
        create().map_err(|cause| format!("cannot write the utilities for scripts: {cause}"))
    })
}
