//! The part of a test that bless owns: one line of settings, and a marked block of checks for each function.

use bstr::ByteSlice;

use super::Refusal;
use super::cover::Region;
use crate::engines::matcher::Kind;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::parse::prefix::without_suffix;

const MARK: &str = "warpcheck bless:";

#[derive(Default)]
pub struct Blessed {
    pub settings: Settings,
    pub settings_line: Option<Span>,
    pub blocks: Vec<(Block, Span)>,
}

#[derive(Default)]
pub struct Settings {
    /// The cells that the checks were written for.
    pub cells: Vec<Region>,
    pub only: Option<String>,
}

pub struct Block {
    pub function: String,
    pub directives: Vec<Directive>,
}

pub struct Directive {
    pub prefix: String,
    pub kind: Kind,
    pub pattern: String,
}

impl Blessed {
    pub fn read(source: Text, marker: &str) -> Result<Self, Refusal> {
        let (mut found, mut open) = (Self::default(), None::<(Block, Span)>);
        let damaged = |title: &str, span: Span, help: &str| {
            Refusal::Malformed(Box::new(Diagnostic::new(title).at(source, span, "").help(help)))
        };
        let mut end = if source.bytes.starts_with("\u{feff}".as_bytes()) {
            3
        } else {
            0
        };
        for line in source.bytes[end..].lines_with_terminator() {
            let span = end..end + line.len();
            end = span.end;
            let comment = line
                .trim_ascii()
                .strip_prefix(marker.as_bytes())
                .map(|it| it.trim_ascii().to_str_lossy());
            let comment = comment.unwrap_or_default();
            match (comment.strip_prefix(MARK).map(str::trim), open.take()) {
                (Some("end"), Some((block, first))) => found.blocks.push((block, first.start..end)),
                (Some(text), None) if text.starts_with("begin ") => {
                    open = Some((
                        Block {
                            function: text["begin ".len()..].into(),
                            directives: Vec::new(),
                        },
                        span,
                    ));
                }
                (Some(text), None) if text.starts_with("written for ") && found.settings_line.is_none() => {
                    (found.settings, found.settings_line) =
                        (Settings::parse(&text["written for ".len()..]), Some(span));
                }
                (Some(_), _) => {
                    return Err(damaged(
                        "this mark is out of place",
                        span,
                        "restore it, or delete the whole block",
                    ));
                }
                (None, Some((mut block, first))) => {
                    let help = "move it out of the block, where bless leaves it alone";
                    let directive = Directive::parse(&comment);
                    block
                        .directives
                        .push(directive.ok_or_else(|| damaged("bless did not write this line", span, help))?);
                    open = Some((block, first));
                }
                (None, None) => {}
            }
        }
        match open {
            Some((_, span)) => Err(damaged(
                "this block has no end",
                span,
                &format!("add `{marker} {MARK} end`"),
            )),
            None => Ok(found),
        }
    }
}

impl Directive {
    fn parse(comment: &str) -> Option<Self> {
        let (name, pattern) = comment.split_once(':').filter(|(name, _)| !name.contains([' ', '{']))?;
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

impl Block {
    /// Without their comment marks.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let directives = self
            .directives
            .iter()
            .map(|it| format!("{}{}: {}", it.prefix, it.kind.suffix(), it.pattern));
        [format!("{MARK} begin {}", self.function)]
            .into_iter()
            .chain(directives)
            .chain([format!("{MARK} end")])
    }
}

impl Settings {
    fn parse(text: &str) -> Self {
        let (cells, only) = text
            .split_once(" with --only ")
            .map_or((text, None), |(cells, only)| (cells, Some(only)));
        let limit = |word: &str| {
            let (axis, values) = word.split_once('=')?;
            Some((axis.to_owned(), values.split(',').map(str::to_owned).collect()))
        };
        let cells = cells
            .split(" and ")
            .map(|region| region.split(' ').filter_map(limit).collect());
        Self {
            cells: cells.collect(),
            only: only.and_then(|only| shlex::split(only)?.pop()),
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
        let spell = |region: &Region| {
            let limits = region
                .iter()
                .map(|(axis, it)| format!("{axis}={}", Vec::from_iter(it.clone()).join(",")));
            Some(limits.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
        };
        let cells: Vec<_> = self.cells.iter().filter_map(spell).collect();
        let only = self
            .only
            .as_ref()
            .map(|only| format!(" with --only {}", crate::ground::process::quote(only)));
        let written = if cells.is_empty() {
            "every cell".into()
        } else {
            cells.join(" and ")
        };
        (!self.cells.is_empty() || only.is_some())
            .then(|| format!("{MARK} written for {written}{}", only.unwrap_or_default()))
    }
}
