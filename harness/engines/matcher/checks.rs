//! A parsed check file, with the definitions and implicit patterns that came with it.

use std::collections::BTreeSet;

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::error::{ParseError, ParseErrorKind};
use super::numeric::NumericBlock;
use super::pattern::{CheckPattern, PatternParser};
use super::scan::{Directive, Kind, SUFFIXES, is_word_byte, scan};
use super::variables::{self, Symbols, Variable};
use super::whitespace::{self, Canonical};
use super::{CheckFailureKind, Options, Verdict, lossy};
use crate::ground::diagnostic::Span;
use crate::ground::spelling;

#[derive(Debug)]
pub struct Checks {
    pub(super) options: Options,
    pub(super) directives: Vec<Directive>,
    /// One for each directive, then one for each of `implicit`.
    pub(super) patterns: Vec<CheckPattern>,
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

/// The patterns of `--implicit-check-not`.
#[derive(Default)]
struct ImplicitNots {
    texts: Vec<Vec<u8>>,
    patterns: Vec<CheckPattern>,
    warnings: Vec<ParseError>,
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
        let mut implicit = parse_implicit(&mut parser, options)?;
        let mut directives = Vec::new();
        let mut patterns = Vec::new();
        let mut can_follow = false;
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
        patterns.append(&mut implicit.patterns);
        Ok(Self {
            options: options.clone(),
            directives,
            patterns,
            implicit: implicit.texts,
            symbols: parser.symbols,
            defines,
            warnings: implicit.warnings,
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

/// Where one pattern first matches. `None` too if it is malformed.
pub fn first_match(pattern: &[u8], input: &[u8]) -> Option<Span> {
    let check = [b"CHECK-NOT: ", pattern].concat();
    let verdict = Checks::parse(&check, &Options::default()).ok()?.run(input);
    let mut failures = verdict.failures.into_iter();
    let found = failures.find(|failure| failure.kind == CheckFailureKind::Forbidden)?;
    Some(found.input)
}

fn parse_implicit(parser: &mut PatternParser, options: &Options) -> Result<ImplicitNots, ParseError> {
    let mut implicit = ImplicitNots::default();
    for argument in &options.implicit_check_not {
        let text = if options.keeps_margins() {
            argument
        } else {
            whitespace::trim_end(argument)
        };
        if let Err(error) = parser.read(text, Kind::Not, false, None) {
            let error = error.in_argument(text);
            if error.kind == ParseErrorKind::StrayBracket {
                return Err(error);
            }
            implicit.warnings.push(error);
        }
        let pattern = parser.finish();
        if !pattern.pieces.is_empty() {
            implicit.texts.push(text.to_vec());
            implicit.patterns.push(pattern);
        }
    }
    Ok(implicit)
}

fn parse_pattern(
    parser: &mut PatternParser,
    file: &[u8],
    directive: &Directive,
    options: &Options,
) -> Result<CheckPattern, ParseError> {
    let text = Canonical::new(&file[directive.pattern.clone()], !options.strict_whitespace);
    let locate = |span: &Span| {
        let span = text.original_span(span);
        directive.pattern.start + span.start..directive.pattern.start + span.end
    };
    if let Err(mut error) = parser.read(&text.bytes, directive.kind, directive.literal, Some(directive.line)) {
        if error.kind == ParseErrorKind::EmptyPattern {
            return Err(error.kind.at(directive.span.clone()));
        }
        error.span = error.span.as_ref().map(locate);
        return Err(error);
    }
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
    let used: FxHashSet<&str> = directives.iter().map(|directive| &*directive.prefix).collect();
    let mut unused = options.check_prefixes();
    unused.retain(|prefix| !used.contains(prefix));
    let may_be_unused = options.allow_unused_prefixes && !directives.is_empty();
    let implicit_is_enough = options.prefixes.is_empty() && !options.implicit_check_not.is_empty();
    if unused.is_empty() || may_be_unused || implicit_is_enough {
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
    let mut stems = BTreeSet::new();
    for colon in memchr::memchr_iter(b':', file) {
        let mut words = file[..colon].rsplit(|&byte| !is_word_byte(byte));
        let stem = without_suffix(words.next().unwrap_or_default());
        if !stem.is_empty() && stem.len().abs_diff(prefix.len()) <= 2 {
            stems.insert(stem);
        }
    }
    let taken: FxHashSet<_> = options.check_prefixes().into_iter().chain(options.comments()).collect();
    let is_close = |stem: &String| !taken.contains(&stem.as_str()) && spelling::distance(prefix, stem) <= 2;
    stems.into_iter().map(lossy).filter(is_close).collect()
}

fn without_suffix(word: &[u8]) -> &[u8] {
    let stem = SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix.as_bytes()));
    stem.unwrap_or(word)
}

impl Defines {
    fn add(&mut self, definition: &[u8], symbols: &mut Symbols) -> Result<(), ParseError> {
        match memchr::memchr(b'=', definition) {
            None | Some(0) => Err(ParseErrorKind::Definition.at(0..definition.len())),
            Some(equals) if definition.starts_with(b"#") => self.add_number(definition, equals, symbols),
            Some(equals) => self.add_string(definition, equals, symbols),
        }
    }

    /// As in FileCheck, a number keeps its last definition.
    fn add_number(&mut self, definition: &[u8], equals: usize, symbols: &mut Symbols) -> Result<(), ParseError> {
        let whole = 0..definition.len();
        let mut as_block = definition.to_vec();
        as_block[equals] = b':';
        let block = NumericBlock::parse(Cursor::new(&as_block, 1), symbols, None)?;
        let (Some(variable), Some(expression)) = (block.defines, block.expression) else {
            return Err(ParseErrorKind::Definition.at(whole));
        };
        let value = expression.evaluate(|variable| self.numbers.get(&variable).cloned());
        let value = value.map_err(|why| ParseErrorKind::DefinitionValue(why.describe(symbols)).at(whole))?;
        self.numbers.insert(variable, value);
        Ok(())
    }

    /// As in FileCheck, a string keeps its first definition.
    fn add_string(&mut self, definition: &[u8], equals: usize, symbols: &mut Symbols) -> Result<(), ParseError> {
        let mut cursor = Cursor::new(&definition[..equals], 0);
        let name = variables::name(&mut cursor)?;
        if !cursor.is_done() {
            return Err(ParseErrorKind::VariableName.at(0..equals));
        }
        let variable = symbols.define_string(name, false).map_err(|kind| kind.at(0..equals))?;
        let value = &definition[equals + 1..];
        self.strings.entry(variable).or_insert_with(|| value.to_vec());
        Ok(())
    }
}
