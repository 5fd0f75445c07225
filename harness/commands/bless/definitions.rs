//! Reads the patterns that define variables, so that `adopt` can compare them. May depend on `rename`'s variables.

use std::collections::HashSet;

use crate::engines::rename::variables::names_in;

/// Stands for a variable that its line defines.
const DEFINED: &str = "[[]]";

#[derive(Clone, Copy)]
enum DefinitionToken<'a> {
    Word(&'a str),
    Variable(&'a str),
}

/// A line that defines variables.
pub struct DefiningLine<'a> {
    pub defined: Vec<&'a str>,
    tokens: Vec<DefinitionToken<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Likeness {
    Exact,
    /// Without types, flags and modifiers, which change between versions of LLVM.
    Loose,
}

impl<'a> DefiningLine<'a> {
    pub fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter_map(|token| match *token {
            DefinitionToken::Variable(name) if !self.defined.contains(&name) => Some(name),
            _ => None,
        })
    }

    /// Without PTX's modifiers.
    pub fn opcode(&self) -> Option<&'a str> {
        self.tokens.iter().find_map(|token| match *token {
            DefinitionToken::Word(word) if word != "tail" && word.starts_with(char::is_alphabetic) => {
                word.split('.').next()
            }
            _ => None,
        })
    }

    /// Its words, with its operands under the names that they have in the model.
    pub fn key<'k>(&self, likeness: Likeness, name_in_model: impl Fn(&'a str) -> &'k str) -> Vec<&'k str>
    where
        'a: 'k,
    {
        let mut key: Vec<&str> = self.opcode().into_iter().collect();
        for token in &self.tokens {
            match *token {
                DefinitionToken::Variable(name) if self.defined.contains(&name) => key.push(DEFINED),
                DefinitionToken::Variable(name) => key.push(name_in_model(name)),
                DefinitionToken::Word(word) if likeness == Likeness::Exact || is_operand(word) => key.push(word),
                DefinitionToken::Word(_) => {}
            }
        }
        key
    }
}

/// A constant, a symbol or a special register.
fn is_operand(word: &str) -> bool {
    !word.starts_with(char::is_alphabetic) || word.contains('_')
}

pub fn definitions<'a>(patterns: &[&'a str]) -> Vec<DefiningLine<'a>> {
    // A block or a value of a loop is captured where it is first used, and defined further down.
    let assigned_later: HashSet<_> = patterns.iter().filter_map(|pattern| assigned(pattern)).collect();
    let mut found = Vec::new();
    for (index, pattern) in patterns.iter().enumerate() {
        let mut defined = Vec::from_iter(assigned(pattern));
        for span in names_in(pattern) {
            let is_captured = pattern[span.end..].starts_with([':', '=']);
            let name = &pattern[span];
            if is_captured && !assigned_later.contains(name) {
                defined.push(name);
            }
        }
        if defined.is_empty() {
            continue;
        }
        let mut tokens = tokens(pattern);
        // A label says nothing by itself, so a block is known by the words of its first line.
        if let [DefinitionToken::Variable(_)] = tokens[..]
            && let Some(next) = patterns.get(index + 1)
        {
            tokens.push(DefinitionToken::Word("label"));
            let mut next_words = self::tokens(next);
            next_words.retain(|token| matches!(token, DefinitionToken::Word(_)));
            tokens.extend(next_words);
        }
        found.push(DefiningLine { defined, tokens });
    }
    found
}

/// The variable of a line that reads `[[NAME]] = ...` or `[[NAME]]:`.
fn assigned(pattern: &str) -> Option<&str> {
    let name = names_in(pattern).next()?;
    if name.start != "[[".len() {
        return None;
    }
    let (_, rest) = pattern[name.end..].split_once("]]")?;
    (rest.starts_with(" =") || rest.starts_with(':')).then_some(&pattern[name])
}

fn tokens(pattern: &str) -> Vec<DefinitionToken<'_>> {
    let mut tokens = Vec::new();
    let mut done = 0;
    for name in names_in(pattern) {
        if name.start < done {
            continue;
        }
        tokens.extend(words(&pattern[done..name.start]));
        done = match pattern[name.end..].find("]]") {
            Some(at) => name.end + at + "]]".len(),
            None => pattern.len(),
        };
        tokens.push(DefinitionToken::Variable(&pattern[name]));
    }
    tokens.extend(words(&pattern[done..]));
    tokens
}

/// The words of literal text, without its regular expressions and its punctuation.
fn words(text: &str) -> Vec<DefinitionToken<'_>> {
    let is_boundary = |c: char| !c.is_alphanumeric() && !"_.$@%-".contains(c);
    let mut words = Vec::new();
    for part in text.split("{{") {
        let literal = part.split_once("}}").map_or(part, |(_, after)| after);
        for word in literal.split(is_boundary) {
            if !word.is_empty() && word != "%" {
                words.push(DefinitionToken::Word(word));
            }
        }
    }
    words
}
