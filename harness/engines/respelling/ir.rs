//! LLVM IR, in the spelling of its later versions. May depend on `line`.
//!
//! Flags, attributes and metadata all count: a lost `nsw` or `!tbaa` changes what later passes may do.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::line::{FreeName, PlainLine, SourceLine, is_number, source_lines};

pub fn plain_lines(text: &str) -> Vec<PlainLine> {
    let sources = source_lines(text, &[";"]);
    let mut types = HashSet::new();
    let mut producers = HashSet::<&str>::new();
    for source in &sources {
        match source.words.as_slice() {
            [name, "=", "type", ..] => types.extend([*name]),
            ["!llvm.ident", "=", nodes @ ..] => {
                producers.extend(nodes.iter().copied().filter(|word| is_numbered(word)))
            }
            _ => {}
        }
    }
    let mut lines = Vec::new();
    for function in sources.split_inclusive(|source| source.words == ["}"]) {
        let spelt: Vec<_> = function.iter().map(|source| respelt(&source.words)).collect();
        let casts: HashMap<_, _> = spelt.iter().filter_map(|words| idle_cast(words)).collect();
        for (source, words) in function.iter().zip(&spelt) {
            let names_producer = source.words[0] == "!llvm.ident" || producers.contains(&source.words[0]);
            if !names_producer && idle_cast(words).is_none() {
                lines.push(plain_line(source, words, &types, &casts));
            }
        }
    }
    lines
}

fn plain_line(source: &SourceLine, words: &[&str], types: &HashSet<&str>, casts: &HashMap<&str, &str>) -> PlainLine {
    let mut line = PlainLine::new(source.offset, source.text);
    if let [label, ":"] = words {
        line.push_name("value", FreeName::OfFunction(format!("%{label}")));
        return line;
    }
    for &word in words {
        if word.starts_with('%') && !types.contains(word) {
            line.push_name("value", FreeName::OfFunction(uncast(word, casts).into()));
        } else if is_numbered(word) {
            line.push_name(&word[..1], FreeName::OfModule(word.into()));
        } else if word.starts_with("@llvm.") {
            line.push_word(&without_pointees(word));
        } else {
            line.push_word(word);
        }
    }
    line
}

/// A group of attributes, or a node of metadata.
fn is_numbered(word: &str) -> bool {
    word.strip_prefix(['#', '!']).is_some_and(is_number)
}

/// The result and the operand of a cast between pointers, which only typed pointers need.
fn idle_cast<'a>(words: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let [result, "=", "bitcast", rest @ ..] = words else {
        return None;
    };
    let to = rest.iter().position(|word| *word == "to")?;
    let (operand, from) = rest[..to].split_last()?;
    let is_idle = from.first() == Some(&"ptr") && from == &rest[to + 1..] && operand.starts_with('%');
    is_idle.then_some((*result, *operand))
}

fn uncast<'a>(mut name: &'a str, casts: &HashMap<&'a str, &'a str>) -> &'a str {
    // In a block that nothing reaches, casts may form a ring.
    for _ in 0..casts.len() {
        let Some(operand) = casts.get(name) else {
            break;
        };
        name = operand;
    }
    name
}

/// `@llvm.memcpy.p0.p1.i64` for `@llvm.memcpy.p0i8.p1i8.i64`.
fn without_pointees(intrinsic: &str) -> String {
    static POINTEE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\.p[0-9]+)(?:v[0-9]+)?[if][0-9]+\b").expect("a fixed pattern"));
    POINTEE.replace_all(intrinsic, "$1").into_owned()
}

fn respelt<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut spelt = Vec::new();
    let mut rest = words;
    let mut owes_nocapture = false;
    while let [word, after @ ..] = rest {
        let whole = std::mem::replace(&mut rest, after);
        match whole {
            ["*", ..] => make_pointer_opaque(&mut spelt, &words[..words.len() - whole.len()]),
            // The two have different places among a parameter's attributes, so both go to its end.
            ["nocapture", after @ ..] | ["captures", "(", "none", ")", after @ ..] => {
                owes_nocapture = true;
                rest = after;
            }
            _ => {
                let ends_parameter = matches!(*word, "," | ")") && !is_in_attribute(&spelt);
                if owes_nocapture && ends_parameter {
                    spelt.push("nocapture");
                    owes_nocapture = false;
                }
                spelt.push(word);
            }
        }
    }
    if owes_nocapture {
        spelt.push("nocapture");
    }
    spelt
}

/// Whether `words` end as `dereferenceable(4` does.
fn is_in_attribute(words: &[&str]) -> bool {
    matches!(words, [.., "(", _])
}

/// `words` end with the type that a `*` follows, and `written` is how they were spelt.
fn make_pointer_opaque(words: &mut Vec<&str>, written: &[&str]) {
    let mut space = Vec::new();
    if matches!(written, [.., "addrspace", "(", _, ")"]) {
        space = words.split_off(words.len().saturating_sub(4));
    }
    // A function's type, and a pointer with an address space, have a list after their first part.
    while let Some(last) = pop_group(words) {
        let goes_on = last == ")" || last == "addrspace";
        if !goes_on {
            break;
        }
    }
    words.push("ptr");
    words.extend(space);
}

/// Removes the last word or, if that is a closing bracket, all back to its partner. Returns that last word.
fn pop_group<'a>(words: &mut Vec<&'a str>) -> Option<&'a str> {
    let last = *words.last()?;
    let mut depth = 0;
    while let Some(word) = words.pop() {
        match word {
            ")" | "]" | "}" | ">" => depth += 1,
            "(" | "[" | "{" | "<" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            break;
        }
    }
    Some(last)
}
