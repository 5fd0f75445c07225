//! Expands a test's script: `%if`, `DEFINE`, the configured substitutions, then `%s`, `%t` and their kin.
//!
//! May depend on `config`, `parse` and the shell's quoting. Starts no process.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::engines::shell::protect::protect;
use crate::ground::condition::{Condition, Features};
use crate::test_files::config::{Pattern, Settings, Substitution, with_variables};
use crate::test_files::parse::lit::{LineKind, ScriptLine};

const LINE_LIMIT: usize = 4 << 20;
const NESTING_LIMIT: usize = 100;

pub struct Expander<'a> {
    pub source: &'a Path,
    /// The test's folder. `source` is elsewhere if it is a copy.
    pub folder: &'a Path,
    pub scratch: &'a Path,
    pub settings: &'a Settings,
    pub features: &'a dyn Features,
    /// The text for `${name}` in a configured substitution.
    pub variable: &'a dyn Fn(&str) -> Result<String, String>,
    /// Substitutions that come before the configured ones.
    pub overrides: &'a [Substitution],
    /// Programs that a substitution names by their paths, and that are to be found by their names.
    pub found_by_name: &'a [(PathBuf, String)],
}

/// What is wrong, and on which line.
pub type ExpandError<'s> = (String, &'s ScriptLine);

impl Expander<'_> {
    /// Each RUN line with its command. Paths in the commands are [protected](crate::engines::shell::protect).
    pub fn expand<'s>(&self, script: &'s [ScriptLine]) -> Result<Vec<(&'s ScriptLine, String)>, ExpandError<'s>> {
        let mut substitutions: Vec<_> = self
            .overrides
            .iter()
            .chain(&self.settings.substitutions)
            .map(Cow::Borrowed)
            .collect();
        let mut commands = Vec::new();
        for line in script {
            let in_line = |cause| (cause, line);
            if line.kind == LineKind::Run {
                let command = self.command(&line.text, &substitutions).map_err(in_line)?;
                commands.push((line, self.with_bare_names(command)));
            } else {
                self.define(line, &mut substitutions).map_err(in_line)?;
            }
        }
        Ok(commands)
    }

    fn command(&self, text: &str, substitutions: &[Cow<Substitution>]) -> Result<String, String> {
        let mut line = self.pass(text, substitutions)?;
        let Some(limit) = self.settings.recursion_limit else {
            return Ok(line);
        };
        for _ in 0..=limit.min(NESTING_LIMIT) {
            let again = self.pass(&line, substitutions)?;
            if again == line {
                return Ok(line);
            }
            line = again;
        }
        Err(format!("the substitutions still change this line after {limit} passes"))
    }

    fn with_bare_names(&self, mut command: String) -> String {
        let is_boundary = |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || "|&;<>()'\"`".contains(c));
        for (program, name) in self.found_by_name {
            let path = program.to_string_lossy();
            let starts: Vec<_> = command.rmatch_indices(&*path).map(|(start, _)| start).collect();
            for start in starts {
                let before = command[..start].chars().next_back();
                let after = command[start + path.len()..].chars().next();
                if is_boundary(before) && is_boundary(after) {
                    command.replace_range(start..start + path.len(), name);
                }
            }
        }
        command
    }

    fn pass(&self, text: &str, substitutions: &[Cow<Substitution>]) -> Result<String, String> {
        let percent = protect("%");
        let mut line = String::new();
        self.choose_branches(&text.replace("%%", &percent), 0, &mut line)?;
        for substitution in substitutions {
            if substitution.pattern.is_match(&line) {
                let replacement = self.replacement(substitution)?.replace("%%", &percent);
                line = substitution.pattern.replace_all(&line, &replacement, LINE_LIMIT)?;
            }
        }
        Ok(self.with_paths(line.trim()))
    }

    fn replacement(&self, substitution: &Substitution) -> Result<String, String> {
        // A DEFINE and a lit config have no folder, and know no `${name}`.
        let Some(folder) = &substitution.folder else {
            return Ok(substitution.replacement.clone());
        };
        with_variables(&substitution.replacement, |name| match name {
            "folder" => Ok(protect(folder)),
            _ if name.parse::<u8>().is_ok() => Ok(format!("${{{name}}}")),
            _ => (self.variable)(name),
        })
    }

    /// Copies `text` to `chosen` up to the `%}` that closes this level, and returns what follows it.
    fn choose_branches<'t>(&self, mut text: &'t str, depth: usize, chosen: &mut String) -> Result<&'t str, String> {
        if depth > NESTING_LIMIT {
            return Err(format!("%if is nested more than {NESTING_LIMIT} deep"));
        }
        loop {
            let is_marker =
                |&(at, _): &(usize, _)| text[at..].starts_with("%if ") || depth > 0 && text[at..].starts_with("%}");
            let Some((at, _)) = text.match_indices('%').find(is_marker) else {
                chosen.push_str(text);
                return if depth == 0 {
                    Ok("")
                } else {
                    Err("a `%}` is missing".into())
                };
            };
            chosen.push_str(&text[..at]);
            let Some(rest) = text[at..].strip_prefix("%if ") else {
                return Ok(&text[at + 2..]);
            };
            let (condition, rest) = rest.split_once("%{").ok_or("a `%{` is missing after %if")?;
            let holds = Condition::parse(condition)
                .map_err(|error| format!("in %if: {error}"))?
                .holds(self.features);
            let mut dropped = String::new();
            let (then, otherwise) = if holds {
                (&mut *chosen, &mut dropped)
            } else {
                (&mut dropped, &mut *chosen)
            };
            text = self.choose_branches(rest, depth + 1, then)?;
            if let Some(rest) = text.trim_start().strip_prefix("%else") {
                let rest = rest
                    .trim_start()
                    .strip_prefix("%{")
                    .ok_or("a `%{` is missing after %else")?;
                text = self.choose_branches(rest, depth + 1, otherwise)?;
            }
        }
    }

    fn with_paths(&self, line: &str) -> String {
        let mut parts = line.split('%');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match self.standard(part) {
                Some((value, rest)) => expanded.extend([&value, rest]),
                None => expanded.extend(["%", part]),
            }
        }
        expanded
    }

    /// The value of the standard substitution that `text` starts with, and the rest of `text`.
    fn standard<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let name = self.source.file_name()?;
        // `%S/NAME` may be the test itself.
        if let Some(rest) = text
            .strip_prefix("S/")
            .and_then(|rest| rest.strip_prefix(name.to_str()?))
            && rest.chars().next().is_none_or(char::is_whitespace)
        {
            return Some((protect(self.source), rest));
        }
        // `%s.expected` is a neighbour of the test.
        if let Some(rest) = text.strip_prefix('s')
            && rest.starts_with(['.', '-', '_'])
        {
            return Some((protect(self.folder.join(name)), rest));
        }
        if let Some(rest) = text.strip_prefix("basename_t") {
            return Some((protect(name), rest));
        }
        match text.strip_prefix('{').and_then(|open| open.split_once('}')) {
            Some((inside, rest)) => Some((self.braced(inside)?, rest)),
            None => self.lettered(text),
        }
    }

    /// `%s`, `%/s`, `%:s` and the same for the other letters.
    fn lettered<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let (letter, rest) = match text.strip_prefix(['/', ':']) {
            Some(marked) if marked.starts_with("et") => ("t", &marked[2..]),
            Some(marked) => marked.split_at_checked(1)?,
            None => text.split_at_checked(1)?,
        };
        let mut value = protect(self.path(letter)?);
        if text.starts_with(':') {
            value = value.replacen('/', "", 1);
        }
        Some((value, rest))
    }

    /// `%{pathsep}`, `%{s:real}` and their kin.
    fn braced(&self, inside: &str) -> Option<String> {
        let value = match inside.trim_start_matches('/').split_once(':').unwrap_or(("", inside)) {
            ("", "pathsep") => ":".into(),
            ("", "fs-sep" | "fs-src-root" | "fs-tmp-root") => "/".into(),
            ("s", "basename") | ("t", "stem") => protect(self.source.file_name()?),
            ("s", "stem") => protect(self.source.file_stem()?),
            (letter, "real") => {
                let path = self.path(letter)?;
                protect(path.canonicalize().unwrap_or(path))
            }
            (letter, "regex_replacement") => {
                let path = self.path(letter)?;
                protect(path.to_string_lossy().replace('@', r"\@").replace('&', r"\&"))
            }
            _ => return None,
        };
        Some(value)
    }

    fn path(&self, letter: &str) -> Option<PathBuf> {
        match letter {
            "s" => Some(self.source.to_owned()),
            "S" | "p" => Some(self.folder.to_owned()),
            "t" => {
                let mut name = self.source.file_name()?.to_owned();
                name.push(".tmp");
                Some(self.scratch.join(name))
            }
            "T" => Some(self.scratch.to_owned()),
            _ => None,
        }
    }

    fn define(&self, line: &ScriptLine, substitutions: &mut Vec<Cow<Substitution>>) -> Result<(), String> {
        let (name, value) = line.text.split_once('=').ok_or("a definition reads `%{name} = text`")?;
        let name = name.trim();
        let inner = name
            .strip_prefix("%{")
            .and_then(|name| name.strip_suffix('}'))
            .unwrap_or_default();
        if !inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            || !inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        {
            return Err(format!("`{name}` is not a name like `%{{my-name}}`"));
        }
        let new = Substitution {
            pattern: Pattern::literal(name),
            replacement: value.trim().to_owned(),
            folder: None,
        };
        let existing: Vec<_> = (0..substitutions.len())
            .filter(|&index| substitutions[index].pattern.text.contains(name))
            .collect();
        let is_standard = self.braced(inner).is_some();
        match (line.kind, existing.as_slice()) {
            (LineKind::Define, []) if !is_standard => substitutions.insert(0, Cow::Owned(new)),
            (LineKind::Define, _) => return Err(format!("{name} is already defined; use REDEFINE")),
            (_, &[index]) if substitutions[index].pattern.text == name => substitutions[index] = Cow::Owned(new),
            (_, []) if is_standard => substitutions.push(Cow::Owned(new)),
            (_, []) => return Err(format!("{name} is not defined yet; use DEFINE")),
            _ => return Err(format!("{name} is part of another substitution's pattern")),
        }
        Ok(())
    }
}
