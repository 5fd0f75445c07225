//! Finds the keys of a `warpcheck.toml` that can never apply. What is certain is an error, and the rest a warning.
//!
//! May depend on the rest of `config`.

use toml::Spanned;

use super::doubts::{Mention, Unasked};
use super::settings_file::SettingsFile;
use super::toml_file::word_in;
use super::{IMPORTED, Settings, satisfiable};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::llvm_names;
use crate::ground::spelling::distance;

/// The programs that warpcheck's own steps call.
const USUAL_TOOLS: [&str; 11] = [
    "clang",
    "clang++",
    "llc",
    "opt",
    "ptxas",
    "llvm-as",
    "llvm-mc",
    "llvm-spirv",
    "spirv-val",
    "spirv-dis",
    "FileCheck",
];

/// `settings` already holds what `new` says, and gets its warnings.
pub fn check(new: &SettingsFile, file: Text, settings: &mut Settings) -> Result<(), Diagnostic> {
    let mistakes = malformed_words(new, file);
    if file.bytes.starts_with(IMPORTED.trim_end().as_bytes()) {
        // lit ignores these, and its own configs repeat substitutions, so an imported suite must run with them.
        settings.warnings.extend(mistakes);
    } else if let Some(mistake) = mistakes.into_iter().next() {
        return Err(mistake);
    } else {
        check_substitutions(new, file)?;
    }
    check_unsupported(new, file, settings)?;
    check_known_bad(new, file, settings)?;
    settings.warnings.extend(misplaced_keys(new, file));
    settings.unasked.extend(misspelt_tools(new, file));
    Ok(())
}

fn malformed_words(new: &SettingsFile, file: Text) -> Vec<Diagnostic> {
    type WordRule = fn(&str) -> Option<Diagnostic>;
    let lists: [(&[Spanned<String>], WordRule); 7] = [
        (new.suffixes.as_deref().unwrap_or_default(), malformed_suffix),
        (new.script_suffixes.as_deref().unwrap_or_default(), malformed_suffix),
        (new.excludes.as_deref().unwrap_or_default(), malformed_exclude),
        (&new.features, malformed_feature),
        (&new.known_features, malformed_feature),
        (&new.pass_environment, malformed_variable),
        (&new.never_fork, malformed_program),
    ];
    let mut mistakes = Vec::new();
    for (words, rule) in lists {
        for word in words {
            if let Some(mistake) = rule(word.get_ref()) {
                mistakes.push(mistake.at(file, word.span(), ""));
            }
        }
    }
    mistakes
}

pub fn malformed_suffix(suffix: &str) -> Option<Diagnostic> {
    let is_odd = |c: char| "*?[]{}()|\\$^/,;".contains(c) || c.is_whitespace();
    if !suffix.contains(is_odd) {
        return None;
    }
    let error = Diagnostic::new(format!("no file's name ends in `{suffix}`"))
        .note("a suffix is plain text, and not a pattern, a path or a list");
    let ending = suffix
        .trim_start_matches(['*', '/', '\\', ' '])
        .trim_end_matches(['$', ' ']);
    if ending.is_empty() || ending.contains(is_odd) {
        return Some(error);
    }
    Some(error.help(format!("did you mean `{ending}`?")))
}

fn malformed_program(name: &str) -> Option<Diagnostic> {
    if !name.is_empty() && !name.contains(['*', '?', '/']) {
        return None;
    }
    let error = Diagnostic::new(format!("no program's file is named `{name}`"));
    Some(error.note("`never_fork` takes whole file names, and not patterns or paths"))
}

fn malformed_exclude(name: &str) -> Option<Diagnostic> {
    if !name.contains(['*', '?', '/']) {
        return None;
    }
    let error = Diagnostic::new(format!("no file or folder is named `{name}`"))
        .note("`excludes` takes whole names, and not patterns or paths");
    let last = name.rsplit('/').find(|part| !part.trim_matches('*').is_empty());
    match last {
        Some(last) if !last.contains(['*', '?']) => Some(error.help(format!("did you mean `{last}`?"))),
        _ => Some(error),
    }
}

pub fn malformed_feature(name: &str) -> Option<Diagnostic> {
    if !name.contains(|c: char| "*,!&|".contains(c) || c.is_whitespace()) {
        return None;
    }
    let error = Diagnostic::new(format!("no condition can name the feature `{name}`"));
    Some(error.note("a feature is one word of letters, digits and `-+=._`"))
}

fn malformed_variable(name: &str) -> Option<Diagnostic> {
    if !name.contains(|c: char| "*?=$,".contains(c) || c.is_whitespace()) {
        return None;
    }
    let error = Diagnostic::new(format!("no variable is named `{name}`"));
    Some(error.note("`pass_environment` takes whole names, and `[environment]` sets values"))
}

/// `%gpu` before `%gpu-flags` leaves nothing for the second to match.
fn check_substitutions(new: &SettingsFile, file: Text) -> Result<(), Diagnostic> {
    for (index, (later, _)) in new.substitutions.iter().enumerate() {
        if !later.get_ref().is_literal() {
            continue;
        }
        let text = &later.get_ref().text;
        // The nearest first, since a replacement on the way may bring the text back.
        for (earlier, replacement) in new.substitutions[..index].iter().rev() {
            let eater = &earlier.get_ref().text;
            let is_eaten = earlier.get_ref().is_literal() && text.contains(eater);
            if replacement.contains(text) || is_eaten && replacement.contains(eater) {
                break;
            }
            if is_eaten {
                let advice = if eater == text {
                    "remove one of them"
                } else {
                    "put the longer one first"
                };
                return Err(Diagnostic::new(format!("the substitution `{text}` never applies"))
                    .at(file, later.span(), "")
                    .at(file, earlier.span(), "this one is replaced first")
                    .help(advice));
            }
        }
    }
    Ok(())
}

fn check_unsupported(new: &SettingsFile, file: Text, settings: &mut Settings) -> Result<(), Diagnostic> {
    let Some(written) = &new.unsupported else {
        return Ok(());
    };
    if !satisfiable::can_hold(written.get_ref(), None) {
        return Err(satisfiable::contradiction().at(file, written.span(), ""));
    }
    settings
        .mentions
        .extend(Mention::all_in(written.get_ref(), file, written.span()));
    Ok(())
}

fn check_known_bad(new: &SettingsFile, file: Text, settings: &mut Settings) -> Result<(), Diagnostic> {
    for entry in &new.known_bad {
        for slip in entry.get_ref().slips() {
            let message = slip.message.at(file, word_in(file, entry.span(), &slip.name), "");
            if slip.is_certain {
                return Err(message);
            }
            settings.warnings.push(message);
        }
    }
    Ok(())
}

/// In TOML, a key that is added at the end of a file lands in its last table.
fn misplaced_keys(new: &SettingsFile, file: Text) -> Vec<Diagnostic> {
    let mut keys = Vec::new();
    keys.extend(
        new.environment
            .keys()
            .filter(|key| ["shell", "ptxas"].contains(&key.get_ref().as_str())),
    );
    let all = new.environment.keys().chain(new.params.keys()).chain(new.tools.keys());
    keys.extend(all.filter(|key| key.get_ref() == "unsupported"));
    let warning = |key: &Spanned<String>| {
        Diagnostic::new(format!(
            "`{}` is inside a table here, so it is not the setting",
            key.get_ref()
        ))
        .at(file, key.span(), "")
        .help("move it above the first table")
    };
    keys.into_iter().map(warning).collect()
}

/// Only another program may call a tool, so one that no test names is doubted only beside a usual name.
fn misspelt_tools(new: &SettingsFile, file: Text) -> Vec<Unasked> {
    let mut doubted = Vec::new();
    for key in new.tools.keys() {
        let name = key.get_ref();
        if USUAL_TOOLS.contains(&name.as_str()) || llvm_names::is_project_tool(name) || name == "clangd" {
            continue;
        }
        if let Some(meant) = USUAL_TOOLS.iter().find(|tool| distance(name, tool) <= 1) {
            let warning = Diagnostic::new(format!("no test calls the tool `{name}`"))
                .at(file, key.span(), "")
                .help(format!("did you mean `{meant}`?"));
            doubted.push(Unasked {
                name: name.clone(),
                warning,
            });
        }
    }
    doubted
}
