//! The part of a test that bless owns: one line of settings, and a marked block of checks for each function.
//!
//! May depend on `regions`, and on the layers from `test_files` down.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::Refusal;
use super::chunks::OutputChunk;
use super::regions::Region;
use crate::engines::matcher::Kind;
use crate::ground::byte_order;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::ground::process::quote;
use crate::test_files::parse::prefix::without_suffix;

const MARK: &str = "warpcheck bless:";

#[derive(Default)]
pub struct Blessed {
    pub settings: BlessSettings,
    pub settings_line: Option<Span>,
    pub blocks: Vec<(CheckBlock, Span)>,
}

#[derive(Default)]
pub struct BlessSettings {
    /// The cells that the checks were written for.
    pub cells: Vec<Region>,
    pub only: Option<String>,
}

pub struct CheckBlock {
    pub function: String,
    pub directives: Vec<BlockDirective>,
    /// Not written in the file, and so known only for a block that was just made.
    pub chunk: OutputChunk,
}

pub struct BlockDirective {
    pub prefix: String,
    pub kind: Kind,
    pub pattern: String,
}

impl Blessed {
    pub fn read(source: Text, marker: &str) -> Result<Self, Refusal> {
        let damaged = |title: &str, span: Span, help: &str| {
            let error = Diagnostic::new(title).at(source, span, "").help(help);
            Refusal::Malformed(Box::new(error))
        };
        let mut found = Self::default();
        // The block that has begun and not ended, with its first line.
        let mut open: Option<(CheckBlock, Span)> = None;
        let mut end = first_line_start(source.bytes);
        for line in source.bytes[end..].lines_with_terminator() {
            let span = end..end + line.len();
            end = span.end;
            let comment = line.trim_ascii().strip_prefix(marker.as_bytes()).unwrap_or_default();
            let comment = comment.trim_ascii().to_str_lossy();
            let Some(mark) = comment.strip_prefix(MARK).map(str::trim) else {
                if let Some((block, _)) = &mut open {
                    let Some(directive) = BlockDirective::parse(&comment) else {
                        let help = "move it out of the block, where bless leaves it alone";
                        return Err(damaged("bless did not write this line", span, help));
                    };
                    block.directives.push(directive);
                }
                continue;
            };
            if mark == "end"
                && let Some((block, first)) = open.take()
            {
                found.blocks.push((block, first.start..end));
            } else if open.is_none()
                && let Some(function) = mark.strip_prefix("begin ")
            {
                let block = CheckBlock {
                    function: function.into(),
                    directives: Vec::new(),
                    chunk: OutputChunk::default(),
                };
                open = Some((block, span));
            } else if open.is_none()
                && found.settings_line.is_none()
                && let Some(settings) = mark.strip_prefix("written for ")
            {
                found.settings = BlessSettings::parse(settings);
                found.settings_line = Some(span);
            } else {
                let help = "restore it, or delete the whole block";
                return Err(damaged("this mark is out of place", span, help));
            }
        }
        if let Some((_, span)) = open {
            let help = format!("add `{marker} {MARK} end`");
            return Err(damaged("this block has no end", span, &help));
        }
        Ok(found)
    }
}

/// Finds the directives of a few prefixes, in a test that may have one for each of its cells.
pub struct BlockIndex<'a> {
    blocks: Vec<&'a CheckBlock>,
    /// The index of each directive's block, and its own there.
    by_prefix: HashMap<&'a str, Vec<(usize, usize)>>,
}

impl<'a> BlockIndex<'a> {
    pub fn new(blocks: impl Iterator<Item = &'a CheckBlock>) -> Self {
        let blocks: Vec<_> = blocks.collect();
        let mut by_prefix = HashMap::<_, Vec<_>>::new();
        for (block_index, block) in blocks.iter().enumerate() {
            for (index, directive) in block.directives.iter().enumerate() {
                by_prefix
                    .entry(directive.prefix.as_str())
                    .or_default()
                    .push((block_index, index));
            }
        }
        Self { blocks, by_prefix }
    }

    /// Each block that has directives of these prefixes, with those directives, all in order.
    pub fn under(&self, prefixes: &[&str]) -> Vec<(&'a CheckBlock, Vec<&'a BlockDirective>)> {
        let lists = prefixes.iter().filter_map(|prefix| self.by_prefix.get(prefix));
        let mut places: Vec<_> = lists.flatten().copied().collect();
        places.sort_unstable();
        places.dedup();
        let mut found = Vec::new();
        for in_block in places.chunk_by(|left, right| left.0 == right.0) {
            let block = self.blocks[in_block[0].0];
            found.push((
                block,
                in_block.iter().map(|&(_, index)| &block.directives[index]).collect(),
            ));
        }
        found
    }
}

/// The offset after any byte order mark.
pub fn first_line_start(source: &[u8]) -> usize {
    let mark = byte_order::MARK;
    if source.starts_with(mark) { mark.len() } else { 0 }
}

impl BlockDirective {
    fn parse(comment: &str) -> Option<Self> {
        let (name, pattern) = comment.split_once(':')?;
        if name.contains([' ', '{']) {
            return None;
        }
        let prefix = without_suffix(name);
        let kinds = [Kind::Plain, Kind::Next, Kind::Same, Kind::Label];
        let kind = kinds.into_iter().find(|kind| kind.suffix() == &name[prefix.len()..])?;
        Some(Self {
            prefix: prefix.to_owned(),
            kind,
            pattern: pattern.trim().to_owned(),
        })
    }
}

impl CheckBlock {
    /// Without their comment marks.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("{MARK} begin {}", self.function)];
        for BlockDirective { prefix, kind, pattern } in &self.directives {
            lines.push(format!("{prefix}{}: {pattern}", kind.suffix()));
        }
        lines.push(format!("{MARK} end"));
        lines
    }
}

impl BlessSettings {
    fn parse(text: &str) -> Self {
        let (cells, only) = match text.split_once(" with --only ") {
            Some((cells, quoted)) => (cells, shlex::split(quoted).and_then(|mut words| words.pop())),
            None => (text, None),
        };
        Self {
            cells: cells.split(" and ").map(parse_region).collect(),
            only,
        }
    }

    pub fn versions(&self) -> impl Iterator<Item = u32> {
        let lists = self.cells.iter().flatten().filter(|(axis, _)| axis == "llvm");
        lists
            .flat_map(|(_, values)| values)
            .filter_map(|version| version.parse().ok())
    }

    /// `None` if there is nothing to remember.
    pub fn line(&self) -> Option<String> {
        if self.cells.is_empty() && self.only.is_none() {
            return None;
        }
        let limited = self.cells.iter().filter(|region| !region.is_empty());
        let mut cells = limited.map(spell_region).collect::<Vec<_>>().join(" and ");
        if cells.is_empty() {
            cells = "every cell".into();
        }
        let mut line = format!("{MARK} written for {cells}");
        if let Some(only) = &self.only {
            line += &format!(" with --only {}", quote(only));
        }
        Some(line)
    }
}

/// Reads `llvm=19,22 opt=O2`.
fn parse_region(text: &str) -> Region {
    let mut region = Region::new();
    for word in text.split(' ') {
        if let Some((axis, values)) = word.split_once('=') {
            region.push((axis.to_owned(), values.split(',').map(str::to_owned).collect()));
        }
    }
    region
}

fn spell_region(region: &Region) -> String {
    let mut limits = Vec::new();
    for (axis, values) in region {
        let values: Vec<_> = values.iter().map(String::as_str).collect();
        limits.push(format!("{axis}={}", values.join(",")));
    }
    limits.join(" ")
}
