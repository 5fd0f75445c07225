//! Parses a regex into a tree. Accepts and refuses what LLVM does.

use super::bracket;
use super::set::ByteSet;
use crate::engines::matcher::cursor::Cursor;

const MAX_REPEAT: usize = 255;
const MAX_DEPTH: usize = 100;
/// The most steps that a regex may have once its counted repeats are written out.
const MAX_SIZE: usize = 200_000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegexError {
    #[error("it or one of its alternatives is empty")]
    Empty,
    #[error("its parentheses do not pair up")]
    Parentheses,
    #[error("a `[` has no `]`")]
    UnclosedBracket,
    #[error("a `*`, `+`, `?` or `{{n}}` has nothing that it can repeat")]
    NothingToRepeat,
    #[error("a repeat count has no `}}`")]
    UnclosedCount,
    #[error("a repeat count must be `{{n}}`, `{{n,}}` or `{{n,m}}`, with n <= m <= {MAX_REPEAT}")]
    Count,
    #[error("it ends in a backslash")]
    TrailingBackslash,
    #[error("`\\{0}` comes before the end of group {0}")]
    BackReference(usize),
    #[error("a range in brackets is reversed or has a stray `-`")]
    Range,
    #[error("`[:{0}:]` is not a character class")]
    Class(String),
    #[error("`[.x.]` and `[=x=]` take one character or its POSIX name")]
    ByteName,
    #[error("its groups nest more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("its repeats come to more than {MAX_SIZE} steps")]
    TooLarge,
}

impl RegexError {
    pub fn class_names() -> impl Iterator<Item = &'static str> {
        bracket::CLASSES.iter().map(|class| class.0)
    }
}

/// A condition on a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
    NoDigitNext,
}

#[derive(Debug)]
pub(super) enum Node {
    Byte(u8),
    Set(ByteSet),
    Look(Look),
    /// Numbered from 0 within this regex.
    Group(usize, Vec<Node>),
    Either(Vec<Vec<Node>>),
    Repeat {
        node: Box<Node>,
        min: usize,
        max: Option<usize>,
    },
    /// Numbered from 1 within the whole pattern.
    Again(usize),
}

#[derive(Debug)]
pub struct Regex {
    /// The tree is far larger than this, so it is parsed again when a program is built.
    source: Box<[u8]>,
    ignore_case: bool,
    pub crosses_lines: bool,
    pub groups: usize,
    /// Bit n is set when `\n` occurs.
    pub back_references: u16,
    /// The longest text found in every match.
    pub required: Box<[u8]>,
}

impl Regex {
    /// With `ignore_case`, the regex is for a text in lower case.
    pub fn parse(text: &[u8], ignore_case: bool) -> Result<Self, RegexError> {
        let mut parser = RegexParser::new(text, ignore_case);
        let nodes = parser.alternatives(0)?;
        if size(&nodes) > MAX_SIZE {
            return Err(RegexError::TooLarge);
        }
        Ok(Self {
            source: text.into(),
            ignore_case,
            crosses_lines: parser.crosses_lines,
            groups: parser.groups,
            back_references: parser.back_references,
            required: longest_literal(&nodes),
        })
    }

    pub(super) fn nodes(&self) -> Vec<Node> {
        RegexParser::new(&self.source, self.ignore_case)
            .alternatives(0)
            .expect("it parsed before")
    }
}

impl Node {
    fn byte(&self) -> Option<u8> {
        match self {
            Self::Byte(byte) => Some(*byte),
            _ => None,
        }
    }

    fn takes_line_feed(&self) -> bool {
        match self {
            Self::Byte(byte) => *byte == b'\n',
            Self::Set(set) => set.contains(b'\n'),
            _ => false,
        }
    }
}

fn longest_literal(nodes: &[Node]) -> Box<[u8]> {
    let runs = nodes.split(|node| node.byte().is_none());
    let longest = runs.max_by_key(|run| run.len()).unwrap_or_default();
    longest.iter().filter_map(Node::byte).collect()
}

/// The number of steps once repeats are written out. Stops just past `MAX_SIZE`, so that it cannot overflow.
fn size(nodes: &[Node]) -> usize {
    let mut total = 0;
    for node in nodes {
        let inside = match node {
            Node::Group(_, nodes) => size(nodes),
            Node::Either(branches) => branches.iter().map(|branch| size(branch)).sum(),
            Node::Repeat { node, min, max } => {
                let copies = max.unwrap_or(*min).max(1);
                copies * size(std::slice::from_ref(node))
            }
            _ => 0,
        };
        total = usize::min(total + 1 + inside, MAX_SIZE + 1);
    }
    total
}

struct RegexParser<'a> {
    cursor: Cursor<'a>,
    ignore_case: bool,
    groups: usize,
    /// Bit n is set once group n has ended.
    closed: u16,
    back_references: u16,
    crosses_lines: bool,
}

impl<'a> RegexParser<'a> {
    fn new(text: &'a [u8], ignore_case: bool) -> Self {
        Self {
            cursor: Cursor::new(text, 0),
            ignore_case,
            groups: 0,
            closed: 0,
            back_references: 0,
            crosses_lines: false,
        }
    }

    fn alternatives(&mut self, depth: usize) -> Result<Vec<Node>, RegexError> {
        let mut branches = Vec::new();
        loop {
            let branch = self.branch(depth)?;
            let is_last = !self.cursor.eat("|");
            if is_last && branches.is_empty() {
                return Ok(branch);
            }
            branches.push(branch);
            if is_last {
                return Ok(vec![Node::Either(branches)]);
            }
        }
    }

    fn branch(&mut self, depth: usize) -> Result<Vec<Node>, RegexError> {
        let mut branch = Vec::with_capacity(self.cursor.rest().len().min(16));
        while !self.sees_branch_end(depth) {
            let atom = self.atom(depth)?;
            self.crosses_lines |= atom.takes_line_feed();
            if let Some(node) = self.repeated(atom)? {
                branch.push(node);
            }
        }
        if !branch.is_empty() {
            Ok(branch)
        } else if depth > 0 && self.cursor.is_done() {
            Err(RegexError::Parentheses)
        } else {
            Err(RegexError::Empty)
        }
    }

    fn sees_branch_end(&self, depth: usize) -> bool {
        self.cursor.is_done() || self.cursor.sees("|") || (depth > 0 && self.cursor.sees(")"))
    }

    fn sees_repeat(&self) -> bool {
        matches!(self.cursor.rest(), [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn atom(&mut self, depth: usize) -> Result<Node, RegexError> {
        if self.sees_repeat() {
            return Err(RegexError::NothingToRepeat);
        }
        let byte = match self.cursor.next_byte().ok_or(RegexError::Empty)? {
            b'(' => return self.group(depth + 1),
            b')' => return Err(RegexError::Parentheses),
            b'^' if self.sees_repeat() => return Err(RegexError::NothingToRepeat),
            b'^' => return Ok(Node::Look(Look::LineStart)),
            b'$' => return Ok(Node::Look(Look::LineEnd)),
            b'.' => return Ok(Node::Set(ByteSet::default().negated())),
            b'[' if self.cursor.eat("[:<:]]") => return Ok(Node::Look(Look::WordStart)),
            b'[' if self.cursor.eat("[:>:]]") => return Ok(Node::Look(Look::WordEnd)),
            b'[' => return bracket::parse(&mut self.cursor, self.ignore_case).map(Node::Set),
            b'\\' => match self.cursor.next_byte().ok_or(RegexError::TrailingBackslash)? {
                digit @ b'1'..=b'9' => return self.back_reference(usize::from(digit - b'0')),
                byte => byte,
            },
            byte => byte,
        };
        if self.ignore_case {
            return Ok(Node::Byte(byte.to_ascii_lowercase()));
        }
        Ok(Node::Byte(byte))
    }

    fn back_reference(&mut self, group: usize) -> Result<Node, RegexError> {
        self.back_references |= 1 << group;
        if self.closed >> group & 1 == 1 {
            Ok(Node::Again(group))
        } else {
            Err(RegexError::BackReference(group))
        }
    }

    fn group(&mut self, depth: usize) -> Result<Node, RegexError> {
        if depth > MAX_DEPTH {
            return Err(RegexError::TooDeep);
        }
        let index = self.groups;
        self.groups += 1;
        let nodes = if self.cursor.sees(")") {
            Vec::new()
        } else {
            self.alternatives(depth)?
        };
        self.closed |= 2 << index.min(9);
        if self.cursor.eat(")") {
            Ok(Node::Group(index, nodes))
        } else {
            Err(RegexError::Parentheses)
        }
    }

    /// `None` for an atom repeated zero times.
    fn repeated(&mut self, atom: Node) -> Result<Option<Node>, RegexError> {
        if !self.sees_repeat() {
            return Ok(Some(atom));
        }
        let (min, max) = match self.cursor.next_byte() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.counts()?,
        };
        if max == Some(0) {
            return Ok(None);
        }
        let node = Box::new(atom);
        Ok(Some(Node::Repeat { node, min, max }))
    }

    fn count(&mut self) -> Result<usize, RegexError> {
        match self.cursor.number() {
            Some(count) if count <= MAX_REPEAT => Ok(count),
            _ => Err(RegexError::Count),
        }
    }

    fn counts(&mut self) -> Result<(usize, Option<usize>), RegexError> {
        let min = self.count()?;
        let max = if !self.cursor.eat(",") {
            Some(min)
        } else if self.cursor.rest().first().is_some_and(u8::is_ascii_digit) {
            Some(self.count()?)
        } else {
            None
        };
        if self.cursor.is_done() {
            return Err(RegexError::UnclosedCount);
        }
        if self.cursor.eat("}") && min <= max.unwrap_or(min) {
            Ok((min, max))
        } else {
            Err(RegexError::Count)
        }
    }
}
