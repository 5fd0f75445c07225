//! Decides whether a name that differs still stands for the same value. Without evidence, the answer is no.
//!
//! There are three kinds of evidence: a check that matched the value's definition, the output of a cell in which the
//! checks pass, and the names themselves. May depend on `values` and the matcher.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::values::{Fingerprint, FunctionValues};
use crate::engines::matcher::{Checks, Directive, Language, Listing, NameBinding, Options, Verdict};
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
    functions: HashMap<usize, FunctionValues<'a>>,
}

/// The places where one written name matched in one function.
type Places<'a> = Vec<&'a NameBinding>;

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
            let read = || FunctionValues::read(&output, function);
            functions.entry(function).or_insert_with(read);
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
            let function = self.output.function_at(binding.input.start);
            let names = by_function.entry(function).or_default();
            names.entry(bare(&binding.written)).or_default().push(binding);
        }
        by_function
            .values()
            .all(|names| self.function_is_only_renamed(names, witnesses))
    }

    fn function_is_only_renamed(&self, names: &BTreeMap<&[u8], Places>, witnesses: &Witnesses) -> bool {
        // Maps the new name of each renamed definition to its written name.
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
            let mut seen = HashSet::<Fingerprint>::new();
            for place in places {
                if let Some(fingerprints) = witnesses.get(&place.span.start) {
                    seen.extend(fingerprints);
                }
            }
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
    fn keeps_its_meaning(&self, definition: &NameBinding) -> bool {
        let written_stem = stem(&definition.written);
        let is_from_source = self.output.language() != Language::Assembly && !written_stem.is_empty();
        let is_there = self.values_at(definition).mentions(bare(&definition.written));
        is_from_source && is_there && written_stem != stem(&definition.actual)
    }

    /// Whether the value that still has the written name is defined by a line that this check would match too.
    fn still_fits_as_written(&self, definition: &NameBinding) -> bool {
        let lines = self.values_at(definition).defining_lines(bare(&definition.written));
        if lines.is_empty() {
            return false;
        }
        let directive = &self.directives[directive_at(self.directives, definition.span.start)];
        let written = &self.source[directive.pattern.clone()];
        let with_others_renamed = self.with_others_renamed(directive, definition);
        let fits = |pattern: &[u8]| {
            lines
                .iter()
                .any(|line| self.matches(pattern, &self.output.text[line.clone()]))
        };
        fits(written) || fits(&with_others_renamed)
    }

    /// The pattern of `directive`, with the actual name in place of each written name but that of `kept`.
    fn with_others_renamed(&self, directive: &Directive, kept: &NameBinding) -> Vec<u8> {
        let start = directive.pattern.start;
        let bindings = &self.verdict.bindings;
        let first = bindings.partition_point(|binding| binding.span.start < start);
        let mut renames = BTreeMap::new();
        for other in &bindings[first..] {
            if other.span.end > directive.pattern.end {
                break;
            }
            if other.written != kept.written {
                let span = other.span.start - start..other.span.end - start;
                renames.insert(span.start, (span, other.actual.clone()));
            }
        }
        apply(&self.source[directive.pattern.clone()], renames.into_values().collect())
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

    /// For names whose definitions no check matched. Each must be gone from the output, with a name of the same stem
    /// in its place, as `%add5` for `%add3`.
    fn names_alone_suffice(&self, guessed: &[&NameBinding]) -> bool {
        // A register's name is only a number. In MLIR a number in a name is a position or a constant, as in `%arg1`.
        if matches!(self.output.language(), Language::Assembly | Language::Mlir) {
            return guessed.is_empty();
        }
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for binding in guessed {
            let written_stem = stem(&binding.written);
            if written_stem.is_empty() || written_stem != stem(&binding.actual) || self.is_still_there(binding) {
                return false;
            }
            // The number of an inlined value is arbitrary. Any other number tells values of the same stem apart.
            if !is_inlined(&binding.written) && self.has_another_of_stem(binding, &written_stem) {
                return false;
            }
            let suffixes = (numbers(&binding.written), numbers(&binding.actual));
            by_stem.entry(written_stem).or_default().push(suffixes);
        }
        // Suffixes count up through a function, so values that change their order have changed places.
        by_stem.into_values().all(|mut suffixes| {
            suffixes.sort();
            suffixes.is_sorted_by_key(|(_, actual)| actual)
        })
    }

    fn has_another_of_stem(&self, binding: &NameBinding, wanted: &str) -> bool {
        let mut names = self.values_at(binding).names().map(String::from_utf8_lossy);
        names.any(|name| stem(&name) == wanted && name.as_bytes() != bare(&binding.actual))
    }

    /// Whether the output still has the written name. With its names free, a check may match in a later function than
    /// it was written for, so the function of the previous match counts too.
    fn is_still_there(&self, binding: &NameBinding) -> bool {
        let directive = directive_at(self.directives, binding.span.start);
        let earlier = self.verdict.matches.iter().filter(|found| found.directive < directive);
        let previous = earlier.max_by_key(|found| found.directive);
        let is_mentioned_near = |offset: usize| {
            let function = self.output.function_at(offset);
            self.functions[&function].mentions(bare(&binding.written))
        };
        is_mentioned_near(binding.input.start) || previous.is_some_and(|found| is_mentioned_near(found.input.start))
    }

    fn values_at(&self, binding: &NameBinding) -> &FunctionValues<'a> {
        &self.functions[&self.output.function_at(binding.input.start)]
    }
}

/// The index of the directive that holds `offset`.
pub fn directive_at(directives: &[Directive], offset: usize) -> usize {
    directives
        .partition_point(|directive| directive.span.start <= offset)
        .saturating_sub(1)
}

/// A name is contested when the value that still has it would fit its check too. That is harmless only if another
/// check matched that value, as when all numbers shift by one. A cycle of such names means that values were swapped.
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
    let mut kept = Vec::new();
    for (index, part) in name.trim_matches(['%', '"']).split('.').enumerate() {
        let part = part.trim_end_matches(|c: char| c.is_ascii_digit());
        if index == 0 || !["", "i"].contains(&part) {
            kept.push(part);
        }
    }
    kept.join(".")
}

/// The inliner adds `.i` to a name, perhaps with a number.
fn is_inlined(name: &str) -> bool {
    let mut suffixes = name.split('.').skip(1);
    suffixes.any(|part| part.trim_end_matches(char::is_numeric) == "i")
}

fn numbers(name: &str) -> Vec<u64> {
    name.split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}
