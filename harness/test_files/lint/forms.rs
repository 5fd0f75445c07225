//! What the text of each keyword looks like, which tells it from prose.

use std::sync::LazyLock;

use regex::Regex;

use super::evidence::{has_english, is_prose};
use crate::engines::inspect::Budget;
use crate::ground::condition::Condition;
use crate::ground::spelling::distance;
use crate::test_files::parse::cell_directives::waivable_rules;
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::{Subject, features};

/// Whether `text` is what would follow `keyword`. A word that `is_likely` the keyword needs less to show for it.
pub fn fits(subject: &Subject, keyword: Keyword, text: &str, is_likely: bool) -> bool {
    let mut words = text.split_whitespace();
    let first = words.next().unwrap_or_default();
    let is_prose = || is_prose(text.as_bytes());
    match keyword {
        Keyword::Run => {
            let has_command = ["%s", "%t", "%clang", "| FileCheck"]
                .iter()
                .any(|sign| text.contains(sign));
            let is_continued = is_likely && (first.starts_with('-') || first == "FileCheck");
            (has_command || is_continued) && (!is_prose() || is_likely && text.contains("| FileCheck"))
        }
        Keyword::Define | Keyword::Redefine => text.starts_with("%{"),
        Keyword::Requires | Keyword::Unsupported | Keyword::Xfail => {
            text.split(',').all(|part| is_condition(subject, part, is_likely))
        }
        Keyword::AllowRetries => text.parse::<u32>().is_ok(),
        Keyword::Matrix => subject.settings().backends().contains_key(first),
        Keyword::Axis => subject.test.matrix.is_some() && is_likely && text.contains(',') && is_axes(text),
        Keyword::Flags => is_likely && text.starts_with('-'),
        Keyword::Names => distance(text, "any") <= 1 || is_likely && text == "all",
        Keyword::Exports => is_likely && !is_prose(),
        Keyword::Waive => waivable_rules().any(|rule| rule == first),
        Keyword::Budget => Budget::parse(text).is_ok(),
        Keyword::Buffer => words.next().is_some_and(|second| second.contains('[')),
        Keyword::Launch => text.contains("<<<") && (is_likely || !is_prose()),
        Keyword::Agree => {
            let names_buffer = words.next().is_none_or(|second| second == "within");
            names_buffer
                && subject
                    .test
                    .matrix
                    .as_ref()
                    .is_some_and(|matrix| matrix.has_buffer(first))
        }
        Keyword::Expect => {
            let target = text.split_once('=').map_or("", |(target, _)| target);
            target.split_whitespace().count() == 1 && (is_likely || subject.test.matrix.is_some())
        }
    }
}

fn is_condition(subject: &Subject, text: &str, takes_any_feature: bool) -> bool {
    if text.trim() == "*" {
        return true;
    }
    let Ok(condition) = Condition::parse(text) else {
        return false;
    };
    takes_any_feature || condition.names().iter().all(|name| features::is_defined(subject, name))
}

/// Options whose value is the next word, which may then be a plain one.
const TAKES_A_WORD: [&str; 14] = [
    "o",
    "x",
    "D",
    "I",
    "U",
    "include",
    "triple",
    "mtriple",
    "target",
    "march",
    "passes",
    "check-prefix",
    "check-prefixes",
    "implicit-check-not",
];

/// `-O2 --verify`, but not `-O0 crashed`, `-x + y`, `-----` or `- a list`.
pub fn is_options(text: &str) -> bool {
    let is_option = |word: &str| {
        let name = word.strip_prefix("--").or(word.strip_prefix('-'));
        name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.ends_with(':'))
    };
    let options = text.split(" | ").next().unwrap_or(text);
    let words: Vec<_> = options.split_whitespace().collect();
    let is_formula = words
        .iter()
        .any(|word| ["+", "*", "/", "->", "-->", "==", "=", "=>"].contains(word));
    let is_remark = |pair: &[&str]| {
        let is_plain = pair[1].chars().all(|c| c.is_ascii_alphabetic() || ".,".contains(c));
        is_plain && !TAKES_A_WORD.contains(&pair[0].trim_start_matches('-'))
    };
    let opens_with_option = words.first().is_some_and(|first| is_option(first));
    opens_with_option && !is_formula && !words.windows(2).any(is_remark) && !has_english(text)
}

/// `| FileCheck %s` or `2>&1`, but not the row of a table or `|x| * y`.
pub fn is_rest_of_command(text: &str) -> bool {
    let program = text.strip_prefix('|').and_then(|rest| rest.split_whitespace().next());
    let is_program = |word: &str| word.contains(char::is_alphabetic) && !word.contains('|');
    let is_pipe = program.is_some_and(is_program) && !text.ends_with('|');
    let is_redirection = text.starts_with("2>") || text.starts_with(['<', '>']) && text.contains('%');
    let starts = ["&& ", "%s", "%t", "FileCheck %s", "FileCheck -"];
    let is_argument = starts.iter().any(|start| text.starts_with(start));
    is_options(text) || (is_pipe || is_redirection || is_argument) && !has_english(text)
}

/// `arch=sm_80 opt=O2`, or nothing.
pub fn is_axes(text: &str) -> bool {
    let is_axis = |word: &str| word.split_once('=').is_some_and(|(axis, _)| is_name(axis));
    text.split_whitespace().all(is_axis)
}

pub fn is_name(word: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_$:".contains(c);
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && word.chars().all(is_part) && !word.ends_with(':')
}

/// `2 * i + w[i] within 1 ulp`, but not `3 to the 20th`, `pi` or `32 x 32`.
pub fn is_expression(text: &str) -> bool {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x-u) (?<number> \.?[0-9](?:[eE][-+]|[\w.])* ) | (?<call> \w+[(\[] ) | (?<word> \w+ ) | [!-~]";
        Regex::new(pattern).expect("a valid pattern")
    });
    let (value, tolerance) = text.split_once("within ").unwrap_or((text, ""));
    let mut has_operand = tolerance.starts_with(|c: char| c.is_ascii_digit());
    let mut follows_operand = false;
    for token in TOKEN.captures_iter(value) {
        let is_operand = token.name("number").is_some() || &token[0] == "i";
        let is_other_word = token.name("word").is_some() && !is_operand;
        // A unit, as in `4KB`, makes a remark of a number.
        let has_unit = is_operand && !token[0].starts_with("0x") && token[0].ends_with(['B', 'K', 'M', 's', 'x', 'D']);
        if is_other_word || has_unit || is_operand && follows_operand {
            return false;
        }
        has_operand |= is_operand;
        follows_operand = is_operand;
    }
    has_operand && !text.contains("..")
}

/// `+ 1` or `within 2 ulp`: the rest of an expression that is whole without it.
pub fn is_rest_of_expression(text: &str) -> bool {
    let has_operator = text.starts_with(['+', '-', '*', '/', '%', '&', '|', '^', '?', ',', '<', '>']);
    // `-1` is more often a value than a subtraction, and `->` is an arrow.
    let is_other_sign = text.starts_with('-') && !text.starts_with("- ");
    (has_operator && !is_other_sign || text.starts_with("within ")) && is_expression(text)
}
