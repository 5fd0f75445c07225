//! What a word stands for when its command runs: the contents of a file, or the matches of a glob.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use super::ShellError;
use super::syntax::{Simple, Word};

pub const READFILE: &str = "%{readfile:";

/// The arguments that `word` stands for: one, or the sorted matches of its glob.
pub fn expand_word(word: &Word, folder: &Path) -> Vec<OsString> {
    let matches = word.glob.as_ref().map(|pattern| glob_matches(pattern, folder));
    match matches {
        Some(matches) if !matches.is_empty() => matches,
        _ => vec![word.text.clone()],
    }
}

fn glob_matches(pattern: &str, folder: &Path) -> Vec<OsString> {
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let Ok(paths) = glob::glob(&pattern.to_string_lossy().replace("**", "*")) else {
        return Vec::new();
    };
    let wanted = paths.flatten().filter(|path| !has_unasked_hidden_part(path, &pattern));
    let mut matches: Vec<_> = wanted.map(PathBuf::into_os_string).collect();
    matches.sort();
    matches
}

/// The glob crate's own way to leave out hidden files also leaves out those that the pattern asks for.
fn has_unasked_hidden_part(path: &Path, pattern: &Path) -> bool {
    let is_hidden = |part: Component| part.as_os_str().as_bytes().starts_with(b".");
    let mut pairs = path.components().rev().zip(pattern.components().rev());
    pairs.any(|(found, asked)| is_hidden(found) && !is_hidden(asked))
}

/// Replaces each `%{readfile:NAME}` by the contents of that file, before `env` and `export` read their words.
pub fn with_files_read<'a>(commands: &'a [Simple], folder: &Path) -> Result<Cow<'a, [Simple]>, ShellError> {
    let mut words = commands.iter().flat_map(|command| &command.words);
    if !words.any(|word| word.text.as_bytes().contains_str(READFILE)) {
        return Ok(Cow::Borrowed(commands));
    }
    let mut commands = commands.to_vec();
    for word in commands.iter_mut().flat_map(|command| &mut command.words) {
        word.text = replace_readfile(&word.text, |name| {
            let path = folder.join(name);
            std::fs::read(&path).map_err(|cause| ShellError::Open(path, cause))
        })?;
    }
    Ok(Cow::Owned(commands))
}

/// `contents` gives the text for a file's name.
pub fn replace_readfile<E>(
    text: &OsStr,
    mut contents: impl FnMut(&OsStr) -> Result<Vec<u8>, E>,
) -> Result<OsString, E> {
    let mut replaced = Vec::new();
    let mut rest = text.as_bytes();
    while let Some((before, opened)) = rest.split_once_str(READFILE) {
        let Some((name, after)) = opened.split_once_str("}") else {
            break;
        };
        replaced.extend(before);
        replaced.extend(contents(OsStr::from_bytes(name))?);
        rest = after;
    }
    replaced.extend(rest);
    Ok(OsString::from_vec(replaced))
}
