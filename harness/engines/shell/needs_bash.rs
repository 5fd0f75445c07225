//! Tells the RUN lines that only bash can run as they are meant. `parsed` is always lit's reading of `text`.

use super::expand::READFILE;
use super::syntax::{Connector, Line, Simple, Word};
use super::{Call, changes_state};

/// Keywords, and builtins for which there is no program.
const BASH_WORDS: &str = "if for while until case select function time { [[ set shopt unset declare typeset readonly \
    let read alias source . eval exec exit trap wait command builtin type hash";

/// Whether the line has syntax that bash has and lit's shell lacks.
pub fn has_its_syntax(text: &str, parsed: &Line) -> bool {
    let mut commands = parsed.iter().flat_map(|(_, pipeline)| pipeline);
    has_bash_characters(text) || commands.any(|command| is_keyword_or_assignment(&command.words[0]))
}

/// Whether both shells read the line, and give it different meanings.
pub fn means_something_else(text: &str, parsed: &Line) -> bool {
    // To bash, `[ab]` is a glob.
    let has_bracket = with_quotes(text).any(|(_, c, quote)| c == '[' && quote.is_none());
    if has_bracket || text.contains(READFILE) {
        return true;
    }
    // In lit's shell, a `cd` that fails ends the test.
    let mut commands = parsed.iter().flat_map(|(_, pipeline)| pipeline);
    if parsed.iter().any(|(connector, _)| *connector == Connector::Or) && commands.any(changes_state) {
        return true;
    }
    parsed.iter().any(|(_, pipeline)| {
        // In bash, `!` negates the whole pipeline.
        let negates_pipeline = pipeline.len() > 1 && pipeline.iter().any(|command| command.words[0].text == "!");
        let changes_a_subshell = pipeline.len() > 1 && pipeline.iter().any(changes_state);
        negates_pipeline || changes_a_subshell || pipeline.iter().any(runs_otherwise)
    })
}

/// Each character with its offset, and the quote that is open after it.
fn with_quotes(text: &str) -> impl Iterator<Item = (usize, char, Option<char>)> {
    let mut quote = None;
    text.char_indices().map(move |(at, c)| {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            _ => {}
        }
        (at, c, quote)
    })
}

/// Whether `text` has an expansion, a subshell, an escape or a comment.
fn has_bash_characters(text: &str) -> bool {
    with_quotes(text).any(|(at, c, quote)| match (quote, c) {
        (None | Some('"'), '$' | '`') | (None, '(' | ')' | '\\') => true,
        (None, '#' | '~') => at == 0 || text[..at].ends_with(char::is_whitespace),
        (None, '{') => starts_brace_expansion(&text[at..]),
        _ => false,
    })
}

/// As in `{a,b}` and `{1..3}`.
fn starts_brace_expansion(text: &str) -> bool {
    let end = text.find(['}', ' ']).unwrap_or(text.len());
    text[..end].contains(',') || text[..end].contains("..")
}

fn is_keyword_or_assignment(word: &Word) -> bool {
    let Some(text) = word.text.to_str() else { return false };
    BASH_WORDS.split(' ').any(|known| known == text) || text.contains('=')
}

fn runs_otherwise(command: &Simple) -> bool {
    let call = Call::new(&command.words);
    // lit's shell makes the matches absolute.
    let has_relative_glob = |word: &Word| word.glob.as_ref().is_some_and(|glob| !glob.starts_with('/'));
    let is_other_builtin = match call.word(0) {
        "ulimit" => true,
        // bash takes `..` back over a link.
        "cd" | "pushd" => call.words.len() != 2 || call.word(1).contains("..") || call.word(1) == "-",
        "rm" => call.words[1..]
            .iter()
            .all(|word| word.text.as_encoded_bytes().starts_with(b"-")),
        "mkdir" => call.word(1) != "-p",
        "echo" => call.word(1).starts_with('-') && (call.word(1) != "-n" || call.word(2).starts_with('-')),
        _ => false,
    };
    is_other_builtin || call.negations() > 1 || command.words.iter().any(has_relative_glob)
}
