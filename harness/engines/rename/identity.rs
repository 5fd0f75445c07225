//! Decides whether a name that differs still stands for the same value. Where nothing shows that, it does not.
//!
//! There are three kinds of evidence: a check that matched the value's definition, the output of a cell in which the
//! checks pass, and the names themselves.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::values::{Fingerprint, Values};
use crate::engines::matcher::{Binding, Checks, Directive, Language, Listing, Options, Verdict};
use crate::ground::edit::apply;

/// For a name in the checks, by its offset, what it stands for in the outputs that pass.
pub type Witnesses = HashMap<usize, HashSet<Fingerprint>>;

/// The checks, matched against one output with their names free.
pub struct Reading<'a> {
    source: &'a [u8],
    options: &'a Options,
    directives: &'a [Directive],
    verdict: &'a Verdict,
    output: Listing<'a>,
    functions: HashMap<usize, Values<'a>>,
}

/// The places where one written name matched in one function.
type Places<'a> = Vec<&'a Binding>;

impl<'a> Reading<'a> {
    pub fn new(
        source: &'a [u8],
        options: &'a Options,
        directives: &'a [Directive],
        verdict: &'a Verdict,
        output: &'a [u8],
    ) -> Self {
        let output = Listing::new(output);
        let mut functions = HashMap::new();
        let matched = verdict.matches.iter().map(|found| found.input.start);
        for offset in matched.chain(verdict.bindings.iter().map(|binding| binding.input.start)) {
            let function = output.function_at(offset);
            let start = function
                .checked_sub(1)
                .map_or(0, |previous| output.function_end(previous));
            functions
                .entry(function)
                .or_insert_with(|| Values::read(output.text, start..output.function_end(function)));
        }
        Self {
            source,
            options,
            directives,
            verdict,
            output,
            functions,
        }
    }

    /// Call it for an output in which the checks pass.
    pub fn testify(&self, witnesses: &mut Witnesses) {
        for binding in &self.verdict.bindings {
            if let Some(fingerprint) = self.values_at(binding).fingerprint(bare(&binding.actual)) {
                witnesses.entry(binding.span.start).or_default().insert(fingerprint);
            }
        }
    }

    /// Call it for an output in which the checks fail.
    pub fn is_only_renamed(&self, witnesses: &Witnesses) -> bool {
        let mut by_function = BTreeMap::<usize, BTreeMap<&[u8], Places>>::new();
        for binding in &self.verdict.bindings {
            let names = by_function
                .entry(self.output.function_at(binding.input.start))
                .or_default();
            names.entry(bare(&binding.written)).or_default().push(binding);
        }
        by_function
            .values()
            .all(|names| self.function_is_only_renamed(names, witnesses))
    }

    fn function_is_only_renamed(&self, names: &BTreeMap<&[u8], Places>, witnesses: &Witnesses) -> bool {
        // For each defined value that was renamed, by its new name, its written one.
        let mut written_as = HashMap::new();
        let mut contested = HashSet::new();
        let mut guessed = Vec::new();
        for (&written, places) in names {
            let first = places[0];
            let actual = bare(&first.actual);
            if written == actual {
                continue;
            }
            let values = self.values_at(first);
            let own = values.fingerprint(actual);
            let seen: HashSet<_> = places
                .iter()
                .filter_map(|it| witnesses.get(&it.span.start))
                .flatten()
                .collect();
            let is_witnessed = own.is_some_and(|own| seen.contains(&own));
            if !seen.is_empty() && !is_witnessed {
                return false;
            }
            let is_proved = is_witnessed && own.is_some_and(|own| values.count_with(own) == 1);
            match places.iter().find(|place| values.is_definition(place.input.start)) {
                Some(definition) => {
                    written_as.insert(actual, written);
                    if !is_proved && (self.keeps_its_meaning(definition) || self.still_fits_as_written(definition)) {
                        contested.insert(written);
                    }
                }
                None if is_proved => {}
                None => guessed.push(first),
            }
        }
        have_all_moved(contested, &written_as) && self.names_alone_suffice(&guessed)
    }

    /// A name from the source, unlike a number, says which value it is. So it must not give way to another such name.
    fn keeps_its_meaning(&self, definition: &Binding) -> bool {
        let written_stem = stem(&definition.written);
        let is_from_source = self.output.language() != Language::Assembly && !written_stem.is_empty();
        let is_there = self.values_at(definition).mentions(bare(&definition.written));
        is_from_source && is_there && written_stem != stem(&definition.actual)
    }

    /// Whether the value that still has the written name is defined by a line that this check would match too.
    fn still_fits_as_written(&self, definition: &Binding) -> bool {
        let lines = self.values_at(definition).defining_lines(bare(&definition.written));
        if lines.is_empty() {
            return false;
        }
        let directive = &self.directives[directive_at(self.directives, definition.span.start)];
        let start = directive.pattern.start;
        let bindings = &self.verdict.bindings;
        let from = bindings.partition_point(|binding| binding.span.start < start);
        let mut renames = BTreeMap::new();
        for other in bindings[from..]
            .iter()
            .take_while(|binding| binding.span.end <= directive.pattern.end)
        {
            if other.written != definition.written {
                let span = other.span.start - start..other.span.end - start;
                renames.insert(span.start, (span, other.actual.clone()));
            }
        }
        let written = &self.source[directive.pattern.clone()];
        let with_others_renamed = apply(written, renames.into_values().collect());
        let fits = |pattern: &[u8]| {
            lines
                .iter()
                .any(|line| self.matches(pattern, &self.output.text[line.clone()]))
        };
        fits(written) || fits(&with_others_renamed)
    }

    /// Variables match anything here. A pattern that cannot be read counts as matching, which refuses the repair.
    fn matches(&self, pattern: &[u8], line: &[u8]) -> bool {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\[[^\[].*?\]\]").expect("a valid pattern"));
        let text = [b"CHECK: ", &*VARIABLE.replace_all(pattern, b"{{.*}}")].concat();
        let options = Options {
            ignore_case: self.options.ignore_case,
            ..Options::default()
        };
        Checks::parse(&text, &options).map_or(true, |checks| checks.run(line).passed())
    }

    /// A name that the checks never define shows only this much: its value is gone, and one like it has come.
    fn names_alone_suffice(&self, guessed: &[&Binding]) -> bool {
        // A register's name is only a number.
        if self.output.language() == Language::Assembly {
            return guessed.is_empty();
        }
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for binding in guessed {
            let written_stem = stem(&binding.written);
            if written_stem.is_empty() || written_stem != stem(&binding.actual) || self.is_still_there(binding) {
                return false;
            }
            // The number of an inlined value is arbitrary. Any other counts values in the source, and tells them apart.
            let is_inlined = binding
                .written
                .split('.')
                .skip(1)
                .any(|part| part.trim_end_matches(char::is_numeric) == "i");
            let mut names = self
                .values_at(binding)
                .names()
                .map(|name| String::from_utf8_lossy(name));
            if !is_inlined && names.any(|name| stem(&name) == written_stem && name.as_bytes() != bare(&binding.actual))
            {
                return false;
            }
            by_stem
                .entry(written_stem)
                .or_default()
                .push((numbers(&binding.written), numbers(&binding.actual)));
        }
        // Suffixes count up through a function, so values that change their order have changed places.
        by_stem.into_values().all(|mut suffixes| {
            suffixes.sort();
            suffixes.is_sorted_by_key(|(_, actual)| actual)
        })
    }

    /// With its names free, a check may have run on from the function that it was written for.
    fn is_still_there(&self, binding: &Binding) -> bool {
        let directive = directive_at(self.directives, binding.span.start);
        let earlier = self.verdict.matches.iter().filter(|found| found.directive < directive);
        let previous = earlier
            .max_by_key(|found| found.directive)
            .map(|found| found.input.start);
        let offsets = previous.into_iter().chain([binding.input.start]);
        offsets
            .map(|offset| self.output.function_at(offset))
            .any(|it| self.functions[&it].mentions(bare(&binding.written)))
    }

    fn values_at(&self, binding: &Binding) -> &Values<'a> {
        &self.functions[&self.output.function_at(binding.input.start)]
    }
}

/// The index of the directive that holds `offset`.
pub fn directive_at(directives: &[Directive], offset: usize) -> usize {
    directives
        .partition_point(|directive| directive.span.start <= offset)
        .saturating_sub(1)
}

/// A contested name is on a value that fits its check. That is harmless only if another check has claimed that value,
/// as when all numbers shift by one. Names that claim each other in a circle have changed places.
fn have_all_moved<'n>(mut contested: HashSet<&'n [u8]>, written_as: &HashMap<&'n [u8], &'n [u8]>) -> bool {
    while let Some(&first) = contested.iter().next() {
        let mut name = first;
        while contested.remove(name) {
            match written_as.get(name) {
                Some(&claimant) if claimant != first => name = claimant,
                _ => return false,
            }
        }
    }
    true
}

fn bare(name: &str) -> &[u8] {
    name.trim_start_matches('%').as_bytes()
}

/// `add.ptr` for `%add.ptr.i.i15`: without the numbers, and without the marks of inlining.
fn stem(name: &str) -> String {
    let parts = name
        .trim_matches(['%', '"'])
        .split('.')
        .map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()));
    let kept = parts
        .enumerate()
        .filter(|&(index, part)| index == 0 || !["", "i"].contains(&part));
    kept.map(|(_, part)| part).collect::<Vec<_>>().join(".")
}

fn numbers(name: &str) -> Vec<u64> {
    name.split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}
