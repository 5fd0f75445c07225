//! Names the variables of new checks after those of other checks, so that a name keeps following the same value.
//!
//! A value is known by the line that defines it, and never by the lines that use it. Otherwise operands that changed
//! places would trade names, and their line would look unchanged.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};

use crate::engines::rename::variables::{Namer, names_in};

/// How many definitions on each side of its place are tried for a definition that has changed.
const NEARBY: usize = 32;

/// Stands for a variable that its line defines.
const DEFINED: &str = "[[]]";

#[derive(Clone, Copy)]
enum Token<'a> {
    Word(&'a str),
    Variable(&'a str),
}

/// A line that defines variables.
struct Definition<'a> {
    defined: Vec<&'a str>,
    tokens: Vec<Token<'a>>,
}

/// The words of a definition, with its operands under the names that they have in the model.
type Key<'a> = Vec<&'a str>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Likeness {
    Exact,
    /// Without types, flags and modifiers, which change between versions of LLVM.
    Loose,
}

type Names<'a> = HashMap<&'a str, String>;

/// Renames the variables of `patterns` so that they read like `models`, of which the first counts most.
pub fn adopt(patterns: &[&str], models: &[Vec<&str>], reserved: &[String]) -> Vec<String> {
    let own = definitions(patterns);
    let mut names = Names::new();
    let mut namer = Namer::new(reserved);
    for model in models.iter().filter(|model| !model.is_empty()) {
        Pairing::new(&own, &definitions(model), &mut names, &mut namer).run();
    }
    let all = || {
        patterns
            .iter()
            .flat_map(|pattern| names_in(pattern).map(|span| &pattern[span]))
    };
    for name in all() {
        if !names.contains_key(name) && namer.take(name) {
            names.insert(name, name.to_owned());
        }
    }
    for name in all() {
        names.entry(name).or_insert_with(|| namer.fresh(name));
    }
    patterns.iter().map(|pattern| renamed(pattern, &names)).collect()
}

/// Pairs the definitions of the new checks with those of one model.
struct Pairing<'p, 'a, 'r> {
    own: &'p [Definition<'a>],
    model: &'p [Definition<'a>],
    names: &'p mut Names<'a>,
    namer: &'p mut Namer<'r>,
    model_by_key: HashMap<(Likeness, Vec<String>), VecDeque<usize>>,
    /// For each new variable, the new definitions that use it.
    users: HashMap<&'a str, Vec<usize>>,
    /// For each new definition, its partner in the model.
    partners: Vec<Option<usize>>,
}

impl<'p, 'a, 'r> Pairing<'p, 'a, 'r> {
    fn new(
        own: &'p [Definition<'a>],
        model: &'p [Definition<'a>],
        names: &'p mut Names<'a>,
        namer: &'p mut Namer<'r>,
    ) -> Self {
        let mut model_by_key = HashMap::<_, VecDeque<_>>::new();
        for (index, definition) in model.iter().enumerate() {
            for likeness in [Likeness::Exact, Likeness::Loose] {
                let key = owned(definition.key(likeness, |name| name));
                model_by_key.entry((likeness, key)).or_default().push_back(index);
            }
        }
        let mut users = HashMap::<_, Vec<_>>::new();
        for (index, definition) in own.iter().enumerate() {
            for operand in definition.operands() {
                users.entry(operand).or_default().push(index);
            }
        }
        Self {
            own,
            model,
            names,
            namer,
            model_by_key,
            users,
            partners: vec![None; own.len()],
        }
    }

    fn run(mut self) {
        for likeness in [Likeness::Exact, Likeness::Loose] {
            self.pair_equal((0..self.own.len()).collect(), likeness);
        }
        // What is left has changed, and shows in the diff under any name. A near one keeps its users' lines as they are.
        let mut place = 0;
        for index in 0..self.own.len() {
            if !self.is_named(index)
                && let Some(partner) = self.most_alike(index, place)
            {
                let users = self.pair(index, partner);
                self.pair_equal(users.into(), Likeness::Loose);
            }
            place = self.partners[index].map_or(place, |partner| partner + 1);
        }
    }

    /// Pairs these definitions with equal ones, and then the definitions that use them.
    fn pair_equal(&mut self, mut waiting: VecDeque<usize>, loosest: Likeness) {
        while let Some(index) = waiting.pop_front() {
            let definition = &self.own[index];
            if self.is_named(index) || !definition.operands().all(|operand| self.names.contains_key(operand)) {
                continue;
            }
            let partner = self
                .equal(index, Likeness::Exact)
                .or_else(|| self.equal(index, loosest));
            if let Some(partner) = partner {
                waiting.extend(self.pair(index, partner));
            }
        }
    }

    fn equal(&mut self, index: usize, likeness: Likeness) -> Option<usize> {
        let own = &self.own[index];
        let key = owned(own.key(likeness, |name| &self.names[name]));
        let candidates = self.model_by_key.get_mut(&(likeness, key))?;
        let is_free = |candidate: &usize| !self.namer.is_taken(self.model[*candidate].defined[0]);
        while candidates.front().is_some_and(|first| !is_free(first)) {
            candidates.pop_front();
        }
        // Equal definitions, such as two allocas, are told apart by a name from the source, or else by their order.
        let is_from_source = !own.defined[0].ends_with(|c: char| c.is_ascii_digit());
        let has_same_name = |candidate: &&usize| is_from_source && self.model[**candidate].defined == own.defined;
        let namesake = candidates
            .iter()
            .take(NEARBY)
            .find(has_same_name)
            .filter(|candidate| is_free(candidate));
        namesake.or(candidates.front()).copied()
    }

    /// A definition near `place` with the same opcode or the same name, and the most words in common.
    fn most_alike(&self, index: usize, place: usize) -> Option<usize> {
        let own = &self.own[index];
        let words = own.key(Likeness::Exact, |name| self.names.get(name).map_or("", String::as_str));
        let nearby = place.saturating_sub(NEARBY)..self.model.len().min(place + NEARBY);
        let candidates = nearby.filter(|&candidate| {
            let other = &self.model[candidate];
            let is_related = other.opcode() == own.opcode() || other.defined == own.defined;
            is_related && other.defined.len() == own.defined.len() && !self.namer.is_taken(other.defined[0])
        });
        candidates.max_by_key(|&candidate| {
            let other = &self.model[candidate];
            let other_words = other.key(Likeness::Exact, |name| name);
            let in_common = words.iter().filter(|word| other_words.contains(word)).count();
            (
                other.opcode() == own.opcode(),
                in_common,
                Reverse(candidate.abs_diff(place)),
            )
        })
    }

    /// Returns the definitions that may now be paired too.
    fn pair(&mut self, index: usize, partner: usize) -> Vec<usize> {
        self.partners[index] = Some(partner);
        let mut users = Vec::new();
        for (&name, &adopted) in self.own[index].defined.iter().zip(&self.model[partner].defined) {
            if !self.names.contains_key(name) && self.namer.take(adopted) {
                self.names.insert(name, adopted.to_owned());
                users.extend(self.users.get(name).into_iter().flatten());
            }
        }
        users
    }

    fn is_named(&self, index: usize) -> bool {
        self.own[index].defined.iter().all(|name| self.names.contains_key(name))
    }
}

impl<'a> Definition<'a> {
    fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter_map(|token| match *token {
            Token::Variable(name) if !self.defined.contains(&name) => Some(name),
            _ => None,
        })
    }

    /// Without PTX's modifiers.
    fn opcode(&self) -> Option<&'a str> {
        self.tokens.iter().find_map(|token| match *token {
            Token::Word(word) if word != "tail" && word.starts_with(char::is_alphabetic) => word.split('.').next(),
            _ => None,
        })
    }

    fn key<'k>(&self, likeness: Likeness, name_in_model: impl Fn(&'a str) -> &'k str) -> Key<'k>
    where
        'a: 'k,
    {
        let mut key: Key = self.opcode().into_iter().collect();
        for token in &self.tokens {
            match *token {
                Token::Variable(name) if self.defined.contains(&name) => key.push(DEFINED),
                Token::Variable(name) => key.push(name_in_model(name)),
                Token::Word(word) if likeness == Likeness::Exact || is_operand(word) => key.push(word),
                Token::Word(_) => {}
            }
        }
        key
    }
}

/// A constant, a symbol or a special register.
fn is_operand(word: &str) -> bool {
    !word.starts_with(char::is_alphabetic) || word.contains('_')
}

fn owned(key: Key) -> Vec<String> {
    key.into_iter().map(str::to_owned).collect()
}

fn definitions<'a>(patterns: &[&'a str]) -> Vec<Definition<'a>> {
    // A block or a value of a loop is captured where it is first used, and defined further down.
    let assigned_later: HashSet<_> = patterns.iter().filter_map(|pattern| assigned(pattern)).collect();
    let mut found = Vec::new();
    for (index, pattern) in patterns.iter().enumerate() {
        let captured = names_in(pattern).filter(|span| pattern[span.end..].starts_with([':', '=']));
        let captured = captured
            .map(|span| &pattern[span])
            .filter(|name| !assigned_later.contains(name));
        let defined: Vec<_> = assigned(pattern).into_iter().chain(captured).collect();
        if defined.is_empty() {
            continue;
        }
        let mut tokens = tokens(pattern);
        // A label says nothing by itself, so a block is known by the words of its first line.
        if let ([Token::Variable(_)], Some(next)) = (&tokens[..], patterns.get(index + 1)) {
            tokens.push(Token::Word("label"));
            tokens.extend(
                self::tokens(next)
                    .into_iter()
                    .filter(|token| matches!(token, Token::Word(_))),
            );
        }
        found.push(Definition { defined, tokens });
    }
    found
}

/// The variable of a line that reads `[[NAME]] = ...` or `[[NAME]]:`.
fn assigned(pattern: &str) -> Option<&str> {
    let name = names_in(pattern).next().filter(|name| name.start == 2)?;
    let (_, rest) = pattern[name.end..].split_once("]]")?;
    (rest.starts_with(" =") || rest.starts_with(':')).then_some(&pattern[name])
}

fn tokens(pattern: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut done = 0;
    for name in names_in(pattern) {
        if name.start < done {
            continue;
        }
        tokens.extend(words(&pattern[done..name.start]));
        done = pattern[name.end..]
            .find("]]")
            .map_or(pattern.len(), |at| name.end + at + 2);
        tokens.push(Token::Variable(&pattern[name]));
    }
    tokens.extend(words(&pattern[done..]));
    tokens
}

/// The words of literal text, without its regular expressions and its punctuation.
fn words(text: &str) -> impl Iterator<Item = Token<'_>> {
    let literal = text
        .split("{{")
        .map(|part| part.split_once("}}").map_or(part, |(_, after)| after));
    let words = literal.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && !"_.$@%-".contains(c)));
    words.filter(|word| !word.is_empty() && *word != "%").map(Token::Word)
}

fn renamed(pattern: &str, names: &Names) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for span in names_in(pattern) {
        if span.start >= copied {
            result.extend([&pattern[copied..span.start], &names[&pattern[span.clone()]]]);
            copied = span.end;
        }
    }
    result + &pattern[copied..]
}
