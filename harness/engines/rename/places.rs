//! Finds the values whose names differ in an output, and every place where the checks name each. May depend on
//! `identity` and the matcher.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bstr::ByteSlice;

use super::identity::{Reading, Witnesses, directive_at};
use super::{MatcherTrial, passes};
use crate::engines::functions::names::is_name_byte;
use crate::engines::matcher::{self, Checks, Directive, Kind, NameBinding, Options};
use crate::ground::diagnostic::Span;

/// One value, with every place where the checks name it.
#[derive(Default)]
pub struct NamedValue {
    /// By their starts.
    pub places: BTreeMap<usize, (Span, Directive)>,
    pub written: String,
    pub actual: BTreeSet<String>,
    /// Its name in a trial that fails.
    pub misnamed: Option<String>,
}

/// `None` if a trial fails on more than names.
pub fn misnamed_values(source: &[u8], trials: &[MatcherTrial]) -> Option<Vec<NamedValue>> {
    let mut table = ValueTable::default();
    let mut witnesses = Witnesses::new();
    let mut judged: Vec<_> = trials.iter().map(|&trial| (!passes(source, trial), trial)).collect();
    // Those that pass go first, as they show what each name stands for.
    judged.sort_by_key(|(fails, _)| *fails);
    for (fails, (options, output)) in judged {
        let with_free_names = Options {
            any_names: true,
            record_matches: true,
            ..options.clone()
        };
        let checks = Checks::parse(source, &with_free_names).ok()?;
        let verdict = checks.run(output);
        let reading = Reading::new(source, options, checks.directives(), &verdict, output);
        if !fails {
            reading.testify(&mut witnesses);
        } else if !verdict.passed() || !reading.is_only_renamed(&witnesses) {
            return None;
        }
        if verdict.passed() {
            table.add_trial(source, checks.directives(), &verdict.bindings, fails);
        }
    }
    let mut values = table.values;
    values.retain(|value| value.misnamed.is_some());
    add_negative_places(source, &mut values, trials);
    Some(values)
}

#[derive(Default)]
struct ValueTable {
    values: Vec<NamedValue>,
    /// For the start of each place, the index of its value.
    value_at: HashMap<usize, usize>,
}

/// The value that a name stands for so far in one trial.
#[derive(Clone, Copy)]
struct CurrentValue {
    index: usize,
    is_defined: bool,
}

impl ValueTable {
    fn add_trial(&mut self, source: &[u8], directives: &[Directive], bindings: &[NameBinding], fails: bool) {
        let labels = LabelStarts::new(directives);
        let mut current = HashMap::<_, CurrentValue>::new();
        for binding in bindings {
            let span = &binding.span;
            let written = binding.written.trim_start_matches('%');
            let actual = binding.actual.trim_start_matches('%');
            let key = (labels.block_at(span.start), written, actual);
            let is_definition = source[span.end..].starts_with(b" =");
            let now = match current.get(&key) {
                // A name that is defined again belongs to the next function, even with no label between.
                Some(earlier) if !(earlier.is_defined && is_definition) => CurrentValue {
                    index: earlier.index,
                    is_defined: earlier.is_defined || is_definition,
                },
                _ => CurrentValue {
                    index: self.known_or_new(span.start),
                    is_defined: is_definition,
                },
            };
            current.insert(key, now);
            self.claim(span.start, now.index);

            let directive = directives[directive_at(directives, span.start)].clone();
            let value = &mut self.values[now.index];
            value.places.insert(span.start, (span.clone(), directive));
            value.written = written.to_owned();
            value.actual.insert(actual.to_owned());
            if fails && binding.written != binding.actual {
                value.misnamed.get_or_insert_with(|| actual.to_owned());
            }
        }
    }

    fn known_or_new(&mut self, place: usize) -> usize {
        if let Some(&index) = self.value_at.get(&place) {
            return index;
        }
        self.values.push(NamedValue::default());
        self.values.len() - 1
    }

    /// Gives `place` to the value `index`. If it belonged to another value, the two become one.
    fn claim(&mut self, place: usize, index: usize) {
        let previous = self.value_at.insert(place, index).unwrap_or(index);
        if previous == index {
            return;
        }
        let other = std::mem::take(&mut self.values[previous]);
        for &start in other.places.keys() {
            self.value_at.insert(start, index);
        }
        let value = &mut self.values[index];
        value.places.extend(other.places);
        value.actual.extend(other.actual);
        if value.misnamed.is_none() {
            value.misnamed = other.misnamed;
        }
    }
}

/// The -LABEL directives, which split the checks into blocks.
struct LabelStarts(Vec<usize>);

impl LabelStarts {
    fn new(directives: &[Directive]) -> Self {
        let labels = directives.iter().filter(|directive| directive.kind == Kind::Label);
        Self(labels.map(|label| label.span.start).collect())
    }

    fn block_at(&self, offset: usize) -> usize {
        self.0.partition_point(|&label| label < offset)
    }
}

/// A -NOT that kept the old name would forbid nothing.
fn add_negative_places(source: &[u8], values: &mut [NamedValue], trials: &[MatcherTrial]) {
    let mut prefixes = BTreeSet::new();
    for (options, _) in trials {
        prefixes.extend(options.check_prefixes());
    }
    let options = Options {
        prefixes: prefixes.into_iter().map(str::to_owned).collect(),
        never: true,
        ..Options::default()
    };
    let directives: Vec<_> = matcher::scan(source, &options).flatten().collect();
    let labels = LabelStarts::new(&directives);
    let mut by_name = HashMap::new();
    for (index, value) in values.iter().enumerate() {
        for &start in value.places.keys() {
            by_name.insert((labels.block_at(start), value.written.clone()), index);
        }
    }
    for directive in &directives {
        if !directive.kind.is_negative() || directive.literal {
            continue;
        }
        for span in whole_names(source, &directive.pattern) {
            let name = source[span.start + 1..span.end].to_str_lossy().into_owned();
            if let Some(&index) = by_name.get(&(labels.block_at(span.start), name)) {
                values[index].places.insert(span.start, (span, directive.clone()));
            }
        }
    }
}

/// Each `%name` in `pattern` that neither runs into a regex nor is a wildcard.
fn whole_names(source: &[u8], pattern: &Span) -> Vec<Span> {
    let mut names = Vec::new();
    for column in source[pattern.clone()].find_iter("%") {
        let start = pattern.start + column;
        let rest = &source[start + 1..pattern.end];
        let length = rest.iter().take_while(|&&byte| is_name_byte(byte)).count();
        if !rest[length..].starts_with(b"{{") && !source[..start].ends_with(b"[[") {
            names.push(start..start + 1 + length);
        }
    }
    names
}
