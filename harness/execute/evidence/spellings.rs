//! The ways in which a negative pattern is misspelt so that it can never match, each with its plain reading.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::opcodes;

pub struct Rereading {
    /// What the matcher made of the pattern.
    pub fault: &'static str,
    /// The patterns that it was meant as. If any of them matches, the check should have failed.
    pub patterns: Vec<String>,
    pub place: MatchPlace,
}

/// Where a match shows that the reading was meant. Elsewhere the pattern may well mean what it says.
#[derive(Clone, Copy)]
pub enum MatchPlace {
    Anywhere,
    /// A word by itself, on a line that has no quotes.
    BareWord,
    /// An opcode or a symbol, and not an operand or a type.
    Operation,
}

type Respelling = fn(&str) -> Option<Vec<String>>;

const RULES: [(&str, Respelling, MatchPlace); 10] = [
    (
        "it has a blank or a dash that is not ASCII",
        with_plain_characters,
        MatchPlace::Anywhere,
    ),
    ("it starts with a second colon", without_colon, MatchPlace::Anywhere),
    (
        "it has a second directive in it",
        without_directive,
        MatchPlace::Anywhere,
    ),
    ("its quotes are a part of it", without_quotes, MatchPlace::BareWord),
    ("it is one pattern, and not a list", as_list, MatchPlace::Operation),
    ("its remark is a part of it", without_remark, MatchPlace::Operation),
    ("it is in capitals", in_lower_case, MatchPlace::Operation),
    (
        "a regular expression counts only inside `{{` and `}}`",
        with_braces,
        MatchPlace::Anywhere,
    ),
    (
        r"FileCheck's regular expressions are POSIX extended ones, with no `\d` and its kin",
        with_posix_classes,
        MatchPlace::Anywhere,
    ),
    ("`[[` opens a variable", with_literal_brackets, MatchPlace::Anywhere),
];

/// Regular expressions and variables. Nothing inside them is plain text.
static BLOCK: LazyLock<Regex> = LazyLock::new(|| regex(r"\{\{.*?\}\}+|\[\[.*?\]\]+"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// `follows_blank` is whether a blank parts the pattern from its directive's colon.
pub fn rereadings(pattern: &str, follows_blank: bool) -> Vec<Rereading> {
    // `CHECK-NOT: : i32` is about a colon of the output.
    if follows_blank && pattern.starts_with(':') {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (fault, rule, place) in RULES {
        let Some(patterns) = rule(pattern) else { continue };
        if !patterns.is_empty() && patterns.iter().all(|reread| reread != pattern && !reread.is_empty()) {
            found.push(Rereading { fault, patterns, place });
        }
    }
    found
}

/// A pattern that was pasted from a page, with a no-break space in it.
fn with_plain_characters(pattern: &str) -> Option<Vec<String>> {
    if pattern.is_ascii() {
        return None;
    }
    let mut plain = String::new();
    for character in pattern.chars() {
        match character {
            '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => {}
            '\u{2010}'..='\u{2015}' | '\u{2212}' => plain.push('-'),
            '\u{201c}' | '\u{201d}' => plain.push('"'),
            _ if character.is_whitespace() => plain.push(' '),
            _ => plain.push(character),
        }
    }
    Some(vec![plain.trim().to_owned()])
}

/// `CHECK-NOT:: shl.b32`.
fn without_colon(pattern: &str) -> Option<Vec<String>> {
    Some(vec![pattern.strip_prefix(':')?.trim().to_owned()])
}

/// `CHECK-NOT: CHECK-NOT: shl.b32` and `CHECK-NOT: div.f32 CHECK-NOT: mul.f32`.
fn without_directive(pattern: &str) -> Option<Vec<String>> {
    static DIRECTIVE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?:[;#]|//)? *(?:^CHECK[A-Z0-9_-]*|[A-Z][A-Z0-9_-]*-(?:NOT|NEVER)): *"));
    if !pattern.contains(':') || !pattern.contains("CHECK") && !pattern.contains("-N") {
        return None;
    }
    let parts = DIRECTIVE.split(pattern).map(str::trim);
    Some(parts.filter(|part| !part.is_empty()).map(str::to_owned).collect())
}

/// `CHECK-NOT: "mul.f32"`.
fn without_quotes(pattern: &str) -> Option<Vec<String>> {
    for (open, close) in [('"', '"'), ('\'', '\''), ('`', '`'), ('\u{201c}', '\u{201d}')] {
        if let Some(inner) = pattern.strip_prefix(open).and_then(|rest| rest.strip_suffix(close))
            && !inner.contains([open, close])
        {
            return Some(vec![inner.to_owned()]);
        }
    }
    None
}

/// `CHECK-NOT: mul.f32, div.f32` and `CHECK-NOT: "fmul"|"fdiv"`.
fn as_list(pattern: &str) -> Option<Vec<String>> {
    let separator = [",", "|", ";", "/", " or ", " "]
        .into_iter()
        .find(|separator| pattern.contains(separator))?;
    let items = pattern.split(separator).map(|item| item.trim_matches([' ', '"', '`']));
    let items: Vec<_> = items.map(str::to_owned).collect();
    // `s_mov_b32 exec_lo` is an opcode and its operand.
    let has_operands = separator == " " && !items.iter().all(|item| item.contains('.'));
    // So are `f16, f32` and `lhs, rhs`, and `A_B|A_C` is a set of flags.
    let is_member = |item: &String| {
        let is_operation = item.contains(['.', '_', '@']) || opcodes::is_surely_an_instruction(item.as_bytes());
        is_word(item)
            && item.contains(char::is_lowercase)
            && (is_operation || item.starts_with("Op") || separator == "|")
    };
    let repeats = items.windows(2).any(|pair| pair[0] == pair[1]);
    if has_operands || repeats || !items.iter().all(is_member) {
        return None;
    }
    Some(items)
}

fn is_word(text: &str) -> bool {
    let name = text.strip_prefix('@').unwrap_or(text);
    name.len() >= 2 && name.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c))
}

/// `CHECK-NOT: mul.f32 (no multiply)` and `CHECK-NOT: v_mul # none`.
fn without_remark(pattern: &str) -> Option<Vec<String>> {
    let (opcode, rest) = pattern.split_once(' ')?;
    let remark = match rest.strip_prefix('(') {
        // One word in brackets is an operand.
        Some(inside) if inside.contains(' ') => inside.strip_suffix(')')?,
        _ => ["# ", "-- ", "- ", "<- "]
            .into_iter()
            .find_map(|mark| rest.strip_prefix(mark))?,
    };
    let is_plain = remark.chars().all(|c| c.is_ascii_alphabetic() || c == ' ');
    if !is_plain || !is_word(opcode) || !opcode.contains(['.', '_']) {
        return None;
    }
    Some(vec![opcode.to_owned()])
}

/// `CHECK-NOT: MUL.F32`.
fn in_lower_case(pattern: &str) -> Option<Vec<String>> {
    if !is_word(pattern) || !pattern.contains('.') || pattern.contains(char::is_lowercase) {
        return None;
    }
    Some(vec![pattern.to_lowercase()])
}

/// `CHECK-NOT: mul.*f32` and `CHECK-NOT: v_div_*`. A `^` is left alone, as it opens a block's name in MLIR.
fn with_braces(pattern: &str) -> Option<Vec<String>> {
    static BARE_REGEX: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"\{(?<single>\.[*+])\}|(?<offset>\.\+[0-9])|\.[*+]|(?<glob>_\*)|(?<escape>\\[.(){}])|\\[dws][*+]?",
            r"|\[(?:[0-9a-zA-Z]-[0-9a-zA-Z]|[_.])+\][*+]?|\([[:word:].]+(?:\|[[:word:].]+)+\)\??"
        ))
    });
    if !pattern.contains(['*', '+', '\\', '|', '[']) {
        return None;
    }
    let braced = |found: &Captures| {
        let text = &found[0];
        if let Some(inside) = found.name("single") {
            format!("{{{{{}}}}}", inside.as_str())
        } else if found.name("glob").is_some() {
            "_".to_owned()
        } else if found.name("escape").is_some() {
            text[1..].to_owned()
        } else if found.name("offset").is_some() {
            // `.+4` is an address in assembly.
            text.to_owned()
        } else {
            format!("{{{{{}}}}}", posix(text))
        }
    };
    let mut reread = String::new();
    let mut copied = 0;
    for block in BLOCK.find_iter(pattern) {
        reread += &BARE_REGEX.replace_all(&pattern[copied..block.start()], braced);
        reread += block.as_str();
        copied = block.end();
    }
    reread += &BARE_REGEX.replace_all(&pattern[copied..], braced);
    Some(vec![reread])
}

/// `CHECK-NOT: mul.f{{\d+}}`, where `\d` is the letter d.
fn with_posix_classes(pattern: &str) -> Option<Vec<String>> {
    static BAR: LazyLock<Regex> = LazyLock::new(|| regex(r"([a-z0-9]{2})\\\|([a-z]{2})"));
    static BARE_CLASS: LazyLock<Regex> = LazyLock::new(|| regex(r"([^\[\]])(\[:[a-z]+:\])([*+}])"));
    if !pattern.contains('\\') && !pattern.contains("[:") {
        return None;
    }
    let extended = |block: &Captures| {
        // grep's `a\|b` and `[0-9]\+`, and `[:digit:]` with one pair of brackets.
        let text = posix(&block[0]).replace(r"]\+}}", "]+}}");
        let text = BAR.replace_all(&text, "$1|$2");
        BARE_CLASS.replace_all(&text, "$1[$2]$3").into_owned()
    };
    Some(vec![BLOCK.replace_all(pattern, extended).into_owned()])
}

fn posix(expression: &str) -> String {
    let mut translated = String::new();
    let mut characters = expression.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            translated.push(character);
            continue;
        }
        match characters.next() {
            Some('d') => translated += "[0-9]",
            Some('w') => translated += "[A-Za-z0-9_]",
            Some('s') => translated += "[ ]",
            Some('S') => translated += "[^ ]",
            Some('b') => translated += "()",
            other => translated.extend(['\\'].into_iter().chain(other)),
        }
    }
    translated
}

/// `CHECK-NOT: [[clang::noinline]]`, which defines the variable `clang`.
fn with_literal_brackets(pattern: &str) -> Option<Vec<String>> {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| regex(r"\[\[([a-z_]+::)"));
    if !pattern.contains("::") {
        return None;
    }
    Some(vec![ATTRIBUTE.replace_all(pattern, r"{{\[\[}}$1").into_owned()])
}
