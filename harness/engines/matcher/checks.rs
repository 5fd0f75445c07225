//! A parsed check file, with the definitions and implicit patterns that came with it.

use std::collections::BTreeSet;

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::error::{ParseError, ParseErrorKind};
use super::numeric::Block;
use super::pattern::{Pattern, PatternParser};
use super::scan::{Directive, Kind, SUFFIXES, is_word_byte, scan};
use super::variables::{self, Symbols, Variable};
use super::whitespace::{self, Canonical};
use super::{Options, Verdict, lossy};
use crate::ground::diagnostic::Span;

#[derive(Debug)]
pub struct Checks {
    pub(super) options: Options,
    pub(super) directives: Vec<Directive>,
    /// One for each directive, then one for each of `implicit`.
    pub(super) patterns: Vec<Pattern>,
    pub(super) implicit: Vec<Vec<u8>>,
    pub(super) symbols: Symbols,
    pub(super) defines: Defines,
    warnings: Vec<ParseError>,
}

#[derive(Debug, Default)]
pub(super) struct Defines {
    pub strings: FxHashMap<Variable, Vec<u8>>,
    pub numbers: FxHashMap<Variable, BigInt>,
}

impl Checks {
    pub fn parse(check_file: &[u8], options: &Options) -> Result<Self, ParseError> {
        validate_prefixes(options)?;
        let mut parser = PatternParser::new(options);
        let mut defines = Defines::default();
        for definition in &options.defines {
            defines
                .add(definition, &mut parser.symbols)
                .map_err(|error| error.in_argument(definition))?;
        }
        let (mut implicit, mut implicit_patterns, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for argument in &options.implicit_check_not {
            let text = if options.keeps_margins() {
                argument
            } else {
                whitespace::trim_end(argument)
            };
            match parser.read(text, Kind::Not, false, None) {
                Err(error) if error.kind == ParseErrorKind::StrayBracket => return Err(error.in_argument(text)),
                result => warnings.extend(result.err().map(|error| error.in_argument(text))),
            }
            let pattern = parser.finish();
            if !pattern.pieces.is_empty() {
                implicit.push(text.to_vec());
                implicit_patterns.push(pattern);
            }
        }
        let (mut directives, mut patterns, mut can_follow) = (Vec::new(), Vec::new(), false);
        for directive in scan(check_file, options) {
            let directive = directive?;
            patterns.push(parse_pattern(&mut parser, check_file, &directive, options)?);
            if directive.kind.follows() && !can_follow {
                return Err(ParseErrorKind::NothingToFollow(directive.name()).at(directive.span));
            }
            can_follow |= directive.kind != Kind::Dag && !directive.kind.is_negative();
            directives.push(directive);
        }
        require_prefixes(check_file, &directives, options)?;
        patterns.append(&mut implicit_patterns);
        Ok(Self {
            options: options.clone(),
            directives,
            patterns,
            implicit,
            symbols: parser.symbols,
            defines,
            warnings,
        })
    }

    pub fn directives(&self) -> &[Directive] {
        &self.directives
    }

    /// Faults in implicit patterns. FileCheck reports these and goes on with the part before the fault.
    pub fn warnings(&self) -> &[ParseError] {
        &self.warnings
    }

    pub fn run(&self, input: &[u8]) -> Verdict {
        super::run::run(self, input)
    }

    /// The kind of the pattern at this index.
    pub(super) fn kind(&self, index: usize) -> Kind {
        self.directives.get(index).map_or(Kind::Not, |directive| directive.kind)
    }
}

fn parse_pattern(
    parser: &mut PatternParser,
    file: &[u8],
    directive: &Directive,
    options: &Options,
) -> Result<Pattern, ParseError> {
    let text = Canonical::new(&file[directive.pattern.clone()], !options.strict_whitespace);
    let locate = |span: &Span| {
        let span = text.original_span(span);
        directive.pattern.start + span.start..directive.pattern.start + span.end
    };
    parser
        .read(&text.bytes, directive.kind, directive.literal, Some(directive.line))
        .map_err(|error| match error.kind {
            ParseErrorKind::EmptyPattern => error.kind.at(directive.span.clone()),
            _ => ParseError {
                span: error.span.as_ref().map(locate),
                ..error
            },
        })?;
    let mut pattern = parser.finish();
    pattern.locate_names(locate);
    if directive.kind == Kind::Label && (pattern.substitutes() || pattern.defines_string()) {
        return Err(ParseErrorKind::VariableInLabel.at(directive.pattern.clone()));
    }
    Ok(pattern)
}

fn validate_prefixes(options: &Options) -> Result<(), ParseErrorKind> {
    let mut seen = FxHashSet::default();
    for prefix in options.check_prefixes().into_iter().chain(options.comments()) {
        if prefix.is_empty() || !prefix.bytes().all(is_word_byte) {
            return Err(ParseErrorKind::BadPrefix(prefix.into()));
        }
        if !seen.insert(prefix) {
            return Err(ParseErrorKind::RepeatedPrefix(prefix.into()));
        }
    }
    Ok(())
}

fn require_prefixes(file: &[u8], directives: &[Directive], options: &Options) -> Result<(), ParseErrorKind> {
    let mut unused = options.check_prefixes();
    for directive in directives {
        unused.retain(|prefix| **prefix != *directive.prefix);
    }
    let excused = options.allow_unused_prefixes && !directives.is_empty()
        || options.prefixes.is_empty() && !options.implicit_check_not.is_empty();
    if unused.is_empty() || excused {
        return Ok(());
    }
    let lookalikes = lookalikes(file, unused[0], options);
    Err(ParseErrorKind::UnusedPrefixes {
        prefixes: unused.into_iter().map(str::to_owned).collect(),
        lookalikes,
    })
}

/// Words before a colon that are within two edits of `prefix`, and are not in use.
fn lookalikes(file: &[u8], prefix: &str, options: &Options) -> Vec<String> {
    let word_before = |colon| file[..colon].rsplit(|&byte| !is_word_byte(byte)).next();
    let words = memchr::memchr_iter(b':', file).filter_map(word_before);
    let stems = words.map(|word| {
        SUFFIXES
            .iter()
            .find_map(|suffix| word.strip_suffix(suffix.as_bytes()))
            .unwrap_or(word)
    });
    let stems: BTreeSet<_> = stems
        .filter(|stem| !stem.is_empty() && stem.len().abs_diff(prefix.len()) <= 2)
        .collect();
    let taken = [options.check_prefixes(), options.comments()].concat();
    let is_close =
        |stem: &String| !taken.contains(&stem.as_str()) && crate::ground::spelling::distance(prefix, stem) <= 2;
    stems.into_iter().map(lossy).filter(is_close).collect()
}

impl Defines {
    fn add(&mut self, definition: &[u8], symbols: &mut Symbols) -> Result<(), ParseError> {
        let whole = 0..definition.len();
        let malformed = || ParseErrorKind::Definition.at(whole.clone());
        let equals = memchr::memchr(b'=', definition)
            .filter(|&at| at > 0)
            .ok_or_else(malformed)?;
        if definition.starts_with(b"#") {
            let mut as_block = definition.to_vec();
            as_block[equals] = b':';
            let block = Block::parse(Cursor::new(&as_block, 1), symbols, None)?;
            let (variable, expression) = block.defines.zip(block.expression).ok_or_else(malformed)?;
            let value = expression.evaluate(|variable| self.numbers.get(&variable).cloned());
            let value = value.map_err(|why| ParseErrorKind::DefinitionValue(why.describe(symbols)).at(whole))?;
            self.numbers.insert(variable, value);
            return Ok(());
        }
        let mut cursor = Cursor::new(&definition[..equals], 0);
        let name = variables::name(&mut cursor)?;
        let variable = if cursor.is_done() {
            symbols.define_string(name, false)
        } else {
            Err(ParseErrorKind::VariableName)
        };
        // As in FileCheck, a string keeps its first definition and a number its last.
        self.strings
            .entry(variable.map_err(|kind| kind.at(0..equals))?)
            .or_insert_with(|| definition[equals + 1..].to_vec());
        Ok(())
    }
}
