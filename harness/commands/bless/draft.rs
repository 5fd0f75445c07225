//! Turns the lines of one function into patterns, with its values, registers and labels captured.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::functions::{Function, Label, Language, Line, Listing, assigned};
use crate::engines::matcher::Kind;
use crate::engines::rename::variables::Namer;

/// FileCheck can refer back to this many of the variables that one line defines.
const BACK_REFERENCES: usize = 9;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Check {
    pub kind: Kind,
    pub pattern: String,
    /// The line of the output that it stands for.
    pub number: usize,
}

pub struct Style<'a> {
    /// The checks are for warpcheck alone, so they may use its wildcards.
    pub has_wildcards: bool,
    pub keeps_blanks: bool,
    pub full_lines: bool,
    /// Words that make a directive when a colon follows.
    pub reserved: &'a [String],
}

enum Token<'a> {
    Text(&'a str),
    Regex(&'static str),
    /// `key` tells it from the others in its function, and `definition` follows the name where it first appears.
    Variable {
        key: String,
        definition: &'static str,
    },
}

const NUMBER: &str = ":[0-9]+";
const BLOCK: &str = ":[^ ,]+";

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"%?"[^"]*""#,
        "[!#][0-9]+",
        r"[vsa]\[[0-9]+:[0-9]+\]",
        "%?[0-9A-Za-z_.$][-0-9A-Za-z_.$]*",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// The checks for `function`, of its label and of the lines that `keeps` accepts.
pub fn draft(listing: &Listing, function: &Function, style: &Style, keeps: impl Fn(&Line) -> bool) -> Vec<Check> {
    let blocks = function
        .lines
        .iter()
        .filter_map(|line| line.text.strip_suffix(':'))
        .collect();
    let mut reader = Reader {
        listing,
        style,
        blocks,
        is_captured: HashMap::new(),
        is_defined: HashSet::new(),
    };
    let mut writer = Writer {
        style,
        namer: Namer::new(style.reserved),
        names: HashMap::new(),
    };
    reader
        .is_defined
        .extend(function.lines.iter().filter_map(|line| assigned(line.text)));
    let any = || style.full_lines.then_some(Token::Regex(".*"));
    let mut checks = Vec::new();
    if let Some(Label(before, regex, after)) = function.label {
        let gap = if regex == " " {
            Token::Text(" ")
        } else {
            Token::Regex(regex)
        };
        let tokens = any()
            .into_iter()
            .chain([Token::Text(before), gap, Token::Text(after)])
            .chain(any());
        checks.push(Check {
            kind: Kind::Label,
            pattern: writer.pattern(tokens.collect()),
            number: usize::MAX,
        });
    }
    let has_rest = matches!(listing.language, Language::Ir | Language::Spirv) && function.label.is_some();
    let mut previous = None;
    for (index, line) in function.lines.iter().enumerate() {
        let mut tokens = reader.tokens(line);
        let is_rest = has_rest && index == 0;
        if is_rest {
            previous = Some(line.number);
        }
        if !keeps(line) || is_rest && style.full_lines {
            continue;
        }
        let kind = match previous.replace(line.number) {
            _ if is_rest => Kind::Same,
            Some(previous) if previous + 1 == line.number => Kind::Next,
            _ => Kind::Plain,
        };
        // Without an anchor, `ret i32 1` would match `ret i32 10`.
        let is_open = !line.is_cut && !style.full_lines && !line.text.ends_with([';', ':', '{', '}', ',']);
        let end = Token::Regex(if line.margins.1 { "[[:blank:]]*$" } else { "$" });
        tokens.extend(if is_open {
            Some(end)
        } else {
            any().filter(|_| line.is_cut)
        });
        // Likewise `call` would match `tail call`, and `ret;` would match `@%p1 ret;`.
        if line.margins.0 && !line.is_header && !style.full_lines && !line.text.starts_with('%') {
            let start = if style.keeps_blanks {
                [Token::Regex("^[[:blank:]]*"), Token::Text("")]
            } else {
                [Token::Regex("^"), Token::Text(" ")]
            };
            tokens.splice(..0, start);
        }
        checks.push(Check {
            kind,
            pattern: writer.pattern(tokens),
            number: line.number,
        });
    }
    checks
}

struct Reader<'a> {
    listing: &'a Listing<'a>,
    style: &'a Style<'a>,
    blocks: HashSet<&'a str>,
    is_defined: HashSet<&'a str>,
    /// For each physical register so far. One that is read before it is written is fixed by the ABI, and stays.
    is_captured: HashMap<String, bool>,
}

impl<'a> Reader<'a> {
    fn tokens(&mut self, line: &Line<'a>) -> Vec<Token<'a>> {
        let text = line.text;
        if self.listing.language == Language::Native {
            let sources = text.split_once(',').map_or("", |(_, sources)| sources);
            for (words, is_written) in [(sources, false), (text, true)] {
                for (bank, number) in NAME.find_iter(words).flat_map(|word| physical(word.as_str())) {
                    self.is_captured.entry(format!("{bank}{number}")).or_insert(is_written);
                }
            }
        }
        let (mut tokens, mut copied) = (Vec::new(), 0);
        for word in NAME.find_iter(text) {
            let is_block = word.start() == 0 && &text[word.end()..] == ":";
            if let Some(replacement) = self.name(word.as_str(), is_block) {
                tokens.push(Token::Text(&text[copied..word.start()]));
                tokens.extend(replacement);
                copied = word.end();
            }
        }
        tokens.push(Token::Text(&text[copied..]));
        tokens
    }

    /// What stands for `word`, if it may change while the code stays the same.
    fn name(&self, word: &'a str, is_block: bool) -> Option<Vec<Token<'a>>> {
        let variable = |key: &str, definition| Token::Variable {
            key: key.to_owned(),
            definition,
        };
        let value = |regex| variable(word, if self.style.has_wildcards { "=%*" } else { regex });
        let bare = word.strip_prefix('%');
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_local = bare.is_some() && (self.is_defined.contains(word) || !self.listing.fixed_names.contains(word));
        Some(match self.listing.language {
            Language::Ir | Language::MachineIr if stem == "!" || stem == "#" => {
                vec![Token::Text(stem), Token::Regex(&NUMBER[1..])]
            }
            Language::Ir if is_block && !word.contains(' ') => vec![variable(&format!("%{word}"), BLOCK)],
            Language::Ir if word.contains(' ') => vec![Some(value(r#":%"[^"]+""#)).filter(|_| is_local)?],
            Language::Ir if self.blocks.contains(bare?) => vec![Token::Text("%"), variable(word, BLOCK)],
            Language::Ir if is_local => vec![value(":%[^ ,]+")],
            Language::Spirv if stem == "%" || self.is_defined.contains(word) => vec![value(":%[^ ]+")],
            Language::MachineIr if stem == "%" => vec![variable(word, ":%[0-9]+")],
            Language::Ptx
                if stem != word && ["%p", "%rs", "%r", "%rd", "%rq", "%f", "%fd", "%h", "%hh"].contains(&stem) =>
            {
                vec![variable(word, ":%[a-z]+[0-9]+")]
            }
            Language::Ptx | Language::Native if is_assembly_block(word) => {
                vec![variable(
                    word.trim_start_matches(['.', '$', 'L', '_']),
                    ":[$.A-Z_]+[0-9_]+",
                )]
            }
            Language::Native => {
                let number = |&(bank, number): &(&str, &'a str)| match format!("{bank}{number}") {
                    key if self.is_captured.get(&key) == Some(&true) => variable(&key, NUMBER),
                    _ => Token::Text(number),
                };
                match &physical(word)[..] {
                    [one] => vec![Token::Text(&word[..1]), number(one)],
                    [low, high] => {
                        vec![
                            Token::Text(&word[..2]),
                            number(low),
                            Token::Text(":"),
                            number(high),
                            Token::Text("]"),
                        ]
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

/// The bank and the number of an AMDGPU register, or of each end of a range.
fn physical(word: &str) -> Vec<(&str, &str)> {
    let Some((bank @ ("v" | "s" | "a"), rest)) = word.split_at_checked(1) else {
        return Vec::new();
    };
    let numbers = rest.trim_matches(['[', ']']).split(':');
    numbers
        .filter(|number| number.parse::<u16>().is_ok())
        .map(|number| (bank, number))
        .collect()
}

fn is_assembly_block(word: &str) -> bool {
    let numbers = word
        .trim_start_matches(['.', '$', 'L', '_'])
        .strip_prefix("BB")
        .and_then(|it| it.split_once('_'));
    numbers.is_some_and(|(function, block)| function.parse::<u32>().is_ok() && block.parse::<u32>().is_ok())
}

struct Writer<'a> {
    style: &'a Style<'a>,
    namer: Namer<'a>,
    names: HashMap<String, String>,
}

impl Writer<'_> {
    fn pattern(&mut self, tokens: Vec<Token>) -> String {
        let (mut pattern, mut defined) = (String::new(), HashMap::new());
        for token in tokens {
            match token {
                Token::Text(text) => self.literal(text, &mut pattern),
                Token::Regex(regex) => push_regex(regex, &mut pattern),
                Token::Variable { key, definition } => match self.names.get(&key) {
                    Some(_) if defined.get(&key).is_some_and(|&place| place >= BACK_REFERENCES) => {
                        push_regex(definition.strip_prefix(':').unwrap_or("%[^ ,]+"), &mut pattern);
                    }
                    Some(name) => pattern.extend(["[[", name, "]]"]),
                    None => {
                        let name = self.namer.fresh(&key);
                        pattern.extend(["[[", &name, definition, "]]"]);
                        defined.insert(key.clone(), defined.len());
                        self.names.insert(key, name);
                    }
                },
            }
        }
        pattern.trim().to_owned()
    }

    fn literal(&self, text: &str, pattern: &mut String) {
        for (at, c) in text.char_indices() {
            let ends_directive = || {
                let word = text[..at]
                    .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))
                    .next();
                word.is_some_and(|word| {
                    self.style
                        .reserved
                        .iter()
                        .any(|it| word.starts_with(it) || word.ends_with(it))
                })
            };
            match c {
                '[' if pattern.ends_with('[') => push_regex(r"\[", pattern),
                '{' if pattern.ends_with('{') => push_regex("[{]", pattern),
                ':' if ends_directive() => push_regex(":", pattern),
                ' ' | '\t' if !self.style.keeps_blanks => pattern.extend((!pattern.ends_with(' ')).then_some(' ')),
                _ => pattern.push(c),
            }
        }
    }
}

fn push_regex(regex: &str, pattern: &mut String) {
    // A brace of the text would be taken for the first of the two that open the expression.
    let brace = if pattern.ends_with('{') {
        pattern.pop().map_or("", |_| "[{]")
    } else {
        ""
    };
    pattern.extend(["{{", brace, regex, "}}"]);
}
