//! SPIR-V text. May depend on `line`.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::line::{FreeName, PlainLine, source_lines};

/// Their ids stand for what they define, so another constant is a change where it is used too.
const DEFINING: [&str; 3] = ["OpType", "OpConstant", "OpSpecConstant"];

pub fn plain_lines(text: &str) -> Vec<PlainLine> {
    let mut meanings = HashMap::<&str, String>::new();
    let mut lines = Vec::new();
    for source in source_lines(text, &[";"]) {
        // A linker goes by decorations and entry points, and never by these names.
        if source.words[0] == "OpName" {
            continue;
        }
        let mut line = PlainLine::new(source.offset, source.text);
        for &word in &source.words {
            if word.starts_with('%') {
                let class = meanings.get(word).map_or("id", String::as_str);
                line.push_name(class, FreeName::OfModule(word.into()));
            } else {
                line.push_word(word);
            }
        }
        if let [id, "=", opcode, ..] = source.words[..]
            && DEFINING.iter().any(|start| opcode.starts_with(start))
        {
            // The shape itself could double in length with each type that is made of the one before.
            let mut hasher = DefaultHasher::new();
            line.shape.hash(&mut hasher);
            meanings.insert(id, hasher.finish().to_string());
        }
        lines.push(line);
    }
    lines
}

/// The name that the module gives each id, without its `%`.
pub fn given_names(text: &str) -> HashMap<&[u8], &[u8]> {
    let mut names = HashMap::new();
    for line in source_lines(text, &[";"]) {
        if let ["OpName", id, name] | ["OpEntryPoint", _, id, name, ..] = line.words[..] {
            names.insert(id.trim_start_matches('%').as_bytes(), name.as_bytes());
        }
    }
    names
}
