//! Writes the block of one function for all samples, with each line that they share written once. May depend on the
//! rest of `bless`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use regex::Regex;

use super::adopt::adopt;
use super::align::{MergedItem, grouped, merge, merged, owned_by};
use super::blocks::{BlockDirective, BlockIndex, CheckBlock};
use super::chunks::OutputChunk;
use super::cover::{Cover, CoverFinder};
use super::draft::{DraftCheck, LABEL_NUMBER, draft};
use super::functions::{OutputFunction, SplitOutput};
use super::lines::OutputLine;
use super::patterns::PatternStyle;
use super::sample::Sample;
use crate::engines::matcher::Kind;

/// How often the lines that no prefix can hold are taken out, before the whole body of the function is.
const ROUNDS: usize = 12;

/// Variables are named after those of this many different outputs. With all of them, the time would be quadratic.
const MODELS: usize = 24;

/// Each line of an output that goes unchecked: the index of its sample, and its number.
type UncheckedLines = HashSet<(usize, usize)>;

/// For each sample that has one merged line, its check.
type LineOwners<'a> = BTreeMap<usize, &'a DraftCheck>;

/// The functions of one sample, and the checks that an earlier bless gave them.
pub struct SampleCode<'a> {
    /// The names of its functions, from its output if it has one, and else from its earlier checks.
    pub order: Vec<&'a str>,
    output: Option<&'a SplitOutput<'a>>,
    functions: HashMap<&'a str, &'a OutputFunction<'a>>,
    earlier: HashMap<&'a str, Vec<DraftCheck>>,
}

impl<'a> SampleCode<'a> {
    pub fn new(sample: &Sample, output: Option<&'a SplitOutput<'a>>, old: &BlockIndex<'a>) -> Self {
        let mut code = Self {
            order: Vec::new(),
            output,
            functions: HashMap::new(),
            earlier: HashMap::new(),
        };
        for (block, directives) in old.under(&sample.prefixes()) {
            code.order.push(&block.function);
            code.earlier
                .insert(&block.function, directives.into_iter().map(as_draft).collect());
        }
        if let Some(output) = output {
            code.order.clear();
            for function in &output.functions {
                code.order.push(&function.name);
                code.functions.insert(&function.name, function);
            }
        }
        code
    }

    fn chunk_of(&self, function: &str) -> Option<OutputChunk> {
        Some(self.output?.chunk_of(self.functions.get(function)?))
    }
}

fn as_draft(directive: &BlockDirective) -> DraftCheck {
    DraftCheck {
        kind: directive.kind,
        pattern: directive.pattern.clone(),
        number: 0,
    }
}

/// Whether `--only` lets this line have a check.
pub fn is_selected(only: Option<&Regex>, line: &OutputLine) -> bool {
    only.is_none_or(|only| !line.is_header && only.is_match(line.text))
}

#[derive(Clone, Copy, PartialEq)]
enum VariableNaming {
    /// After the values in the output.
    Fresh,
    /// After the variables of the earlier checks.
    AsEarlier,
}

#[derive(Default)]
struct BlockAttempt {
    directives: Vec<BlockDirective>,
    /// The lines that no prefix could hold.
    missed: UncheckedLines,
}

pub struct BlockWriter<'a> {
    samples: &'a [Sample],
    codes: &'a [SampleCode<'a>],
    only: Option<&'a Regex>,
    reserved: &'a [String],
    covers: CoverFinder<'a>,
    /// The lines dropped from the blocks so far. One of them may define an alias that a later block uses.
    unchecked: UncheckedLines,
    /// Their number, with each label counted.
    pub unchecked_count: usize,
}

impl<'a> BlockWriter<'a> {
    pub fn new(
        samples: &'a [Sample],
        codes: &'a [SampleCode<'a>],
        only: Option<&'a Regex>,
        reserved: &'a [String],
    ) -> Self {
        Self {
            samples,
            codes,
            only,
            reserved,
            covers: CoverFinder::new(samples),
            unchecked: UncheckedLines::new(),
            unchecked_count: 0,
        }
    }

    pub fn block(&mut self, function: &MergedItem<&str>) -> CheckBlock {
        let mut owners: Vec<_> = function.owners.iter().map(|&(owner, _)| owner).collect();
        owners.sort_unstable();
        let chunk = owners
            .iter()
            .find_map(|&owner| self.codes[owner].chunk_of(function.item));
        let by_output = grouped(owners.into_iter().map(|owner| (owner, self.samples[owner].output())));
        let mut directives = Vec::new();
        for (_, peers) in by_output {
            directives.extend(self.directives(function.item, &peers));
        }
        CheckBlock {
            function: function.item.to_owned(),
            directives,
            chunk: chunk.unwrap_or_default(),
        }
    }

    /// Drops the lines that no prefix can hold until none is left. Only the attempts with fresh names decide which, so
    /// that a second bless drops the same lines as the first.
    fn directives(&mut self, name: &str, peers: &[usize]) -> Vec<BlockDirective> {
        let mut dropped = UncheckedLines::new();
        let mut round = 0;
        let mut chosen = loop {
            let attempt = self.attempt(name, peers, &dropped, VariableNaming::Fresh);
            if attempt.missed.is_subset(&dropped) {
                break attempt;
            }
            dropped.extend(attempt.missed);
            if round == ROUNDS {
                self.drop_bodies(name, peers, &mut dropped);
            }
            round += 1;
        };
        if peers.iter().any(|&peer| self.codes[peer].earlier.contains_key(name)) {
            let as_earlier = self.attempt(name, peers, &dropped, VariableNaming::AsEarlier);
            if as_earlier.missed.is_subset(&dropped) {
                chosen = as_earlier;
            }
        }
        self.unchecked.extend(&dropped);
        self.unchecked_count += dropped.len();
        chosen.directives
    }

    fn drop_bodies(&self, name: &str, peers: &[usize], dropped: &mut UncheckedLines) {
        for &peer in peers {
            if let Some(function) = self.codes[peer].functions.get(name) {
                dropped.extend(function.lines.iter().map(|line| (peer, line.number)));
            }
        }
    }

    fn checks(&self, name: &str, peer: usize, dropped: &UncheckedLines) -> Vec<DraftCheck> {
        let code = &self.codes[peer];
        let (Some(output), Some(function)) = (code.output, code.functions.get(name)) else {
            return code.earlier.get(name).cloned().unwrap_or_default();
        };
        if dropped.contains(&(peer, LABEL_NUMBER)) {
            return Vec::new();
        }
        let sample = &self.samples[peer];
        let style = PatternStyle {
            has_wildcards: sample.product.is_some(),
            keeps_blanks: sample.options.strict_whitespace,
            full_lines: sample.options.match_full_lines,
            reserved: self.reserved,
            constants: &sample.options.constants,
        };
        let is_dropped = |number| dropped.contains(&(peer, number)) || self.unchecked.contains(&(peer, number));
        let keeps = |line: &OutputLine| is_selected(self.only, line) && !is_dropped(line.number);
        draft(output, function, &style, keeps)
    }

    fn attempt(
        &mut self,
        name: &str,
        peers: &[usize],
        dropped: &UncheckedLines,
        naming: VariableNaming,
    ) -> BlockAttempt {
        let mut checks = BTreeMap::new();
        for &peer in peers {
            checks.insert(peer, self.checks(name, peer, dropped));
        }
        let named = self.named_patterns(name, &checks, naming);
        let mut attempt = BlockAttempt::default();
        // Merged from the final patterns alone, so that the same patterns always give the same block.
        for line in merged(named.into_iter()) {
            let mut owners = LineOwners::new();
            for &(owner, place) in &line.owners {
                owners.insert(owner, &checks[&owner][place]);
            }
            let mut unreached: BTreeSet<_> = owners.keys().copied().collect();
            for (prefix, reached) in self.cover_by_kind(&owners) {
                attempt.directives.push(BlockDirective {
                    prefix,
                    kind: common_kind(&owners, &reached).unwrap_or(Kind::Plain),
                    pattern: line.item.clone(),
                });
                for owner in &reached {
                    unreached.remove(owner);
                }
            }
            for owner in unreached {
                attempt.missed.insert((owner, owners[&owner].number));
            }
        }
        attempt
    }

    /// The patterns of each sample, with their variables named after its earlier checks and the samples before it.
    fn named_patterns(
        &self,
        name: &str,
        checks: &BTreeMap<usize, Vec<DraftCheck>>,
        naming: VariableNaming,
    ) -> BTreeMap<usize, Vec<String>> {
        let mut drafts = Vec::new();
        for (&peer, own) in checks {
            let keeps_names = naming == VariableNaming::AsEarlier || self.samples[peer].input.is_none();
            let earlier = match self.codes[peer].earlier.get(name) {
                Some(earlier) if keeps_names => patterns(earlier),
                _ => Vec::new(),
            };
            drafts.push((peer, (patterns(own), earlier)));
        }
        let mut so_far = Vec::<MergedItem<String>>::new();
        let mut named = BTreeMap::new();
        for (index, ((draft, earlier), owners)) in grouped(drafts.into_iter()).into_iter().enumerate() {
            let others = so_far.iter().map(|line| line.item.as_str()).collect();
            let lines = adopt(&draft, &[earlier, others], self.reserved);
            if index < MODELS {
                so_far = merge(so_far, owned_by(lines.clone(), &[]));
            }
            for owner in owners {
                named.insert(owner, lines.clone());
            }
        }
        named
    }

    /// A line that is -NEXT for only some samples is shared as a plain check. But a sample that did not run must keep
    /// its checks as they are, and then each kind gets its own prefixes.
    fn cover_by_kind(&mut self, owners: &LineOwners) -> Cover {
        let whole = self.covers.cover(owners.keys().copied().collect());
        let must_keep_kind = |owner: &usize| self.samples[*owner].input.is_none() && owners[owner].kind != Kind::Plain;
        let loosens = |reached: &[usize]| common_kind(owners, reached).is_none() && reached.iter().any(must_keep_kind);
        if !whole.iter().any(|(_, reached)| loosens(reached)) {
            return whole;
        }
        let mut separate = Cover::new();
        for (_, of_one_kind) in grouped(owners.iter().map(|(&owner, check)| (owner, check.kind))) {
            separate.extend(self.covers.cover(of_one_kind));
        }
        separate
    }
}

fn patterns(checks: &[DraftCheck]) -> Vec<&str> {
    checks.iter().map(|check| check.pattern.as_str()).collect()
}

/// The kind of the line, if it is the same for all of `reached`.
fn common_kind(owners: &LineOwners, reached: &[usize]) -> Option<Kind> {
    let first = owners[reached.first()?].kind;
    reached.iter().all(|owner| owners[owner].kind == first).then_some(first)
}
