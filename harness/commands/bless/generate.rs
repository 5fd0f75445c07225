//! Writes the checks of every sample, function by function, with each line that they share written once.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use regex::Regex;

use super::Refusal;
use super::adopt::adopt;
use super::align::{Shared, grouped, merge, merged};
use super::blocks::{Block, Directive};
use super::cover::{Cover, cover};
use super::draft::{DraftCheck, LABEL_NUMBER, draft};
use super::functions::{OutputFunction, SplitOutput};
use super::lines::OutputLine;
use super::patterns::PatternStyle;
use super::sample::Sample;
use crate::engines::matcher::Kind;
use crate::test_files::parse::lit;

/// FileCheck refuses a prefix that has no directive, so each that no line needs gets one in this block.
pub const UNUSED: &str = "(unused prefixes)";
/// How often the lines that no prefix can hold are taken out, before the whole body of the function is.
const ROUNDS: usize = 12;

pub struct Generated {
    pub blocks: Vec<Block>,
    /// Lines that differ between samples which no prefix tells apart.
    pub unchecked: usize,
}

/// The checks that a sample had, by function, in their order.
type Earlier<'a> = (Vec<&'a str>, HashMap<&'a str, Vec<DraftCheck>>);

struct Generator<'a> {
    samples: &'a [Sample],
    only: Option<&'a Regex>,
    listings: Vec<Option<&'a SplitOutput<'a>>>,
    functions: Vec<HashMap<&'a str, &'a OutputFunction<'a>>>,
    earlier: Vec<Earlier<'a>>,
    reserved: Vec<String>,
    covers: HashMap<Vec<usize>, Cover>,
    unchecked: usize,
}

/// Writes for the samples that are `wanted`. One that has no input keeps the checks that `old` gave it.
pub fn generate(
    samples: &[Sample],
    wanted: &[bool],
    old: &[&Block],
    only: Option<&Regex>,
) -> Result<Generated, Refusal> {
    let inputs = || {
        samples
            .iter()
            .zip(wanted)
            .map(|(sample, wanted)| sample.input.as_ref().filter(|_| *wanted))
    };
    // Many cells have one output.
    let texts: HashMap<_, _> = inputs().flatten().map(|input| (input, input.to_str_lossy())).collect();
    let listings: HashMap<_, _> = texts
        .iter()
        .map(|(input, text)| (*input, SplitOutput::new(text)))
        .collect();
    let listings: Vec<_> = inputs().map(|input| listings.get(input?)).collect();

    if let Some(index) = listings
        .iter()
        .position(|listing| listing.is_some_and(|it| it.functions.is_empty()))
    {
        return Err(Refusal::NoFunctions(samples[index].name.clone()));
    }
    if !listings
        .iter()
        .flatten()
        .flat_map(|it| &it.functions)
        .flat_map(|it| &it.lines)
        .any(|line| matters(only, line))
        && only.is_some()
    {
        return Err(Refusal::NothingKept);
    }
    let keywords = lit::KEYWORDS
        .iter()
        .map(|word| word.trim_end_matches(':'))
        .chain(["CHECK", "COM"]);
    let of_run_lines = samples
        .iter()
        .filter(|sample| sample.product.is_none())
        .flat_map(Sample::prefixes);
    let mut generator = Generator {
        samples,
        only,
        functions: listings
            .iter()
            .map(|it| {
                it.iter()
                    .flat_map(|it| &it.functions)
                    .map(|it| (it.name.as_str(), it))
                    .collect()
            })
            .collect(),
        earlier: samples.iter().map(|sample| earlier(sample, old)).collect(),
        listings,
        reserved: keywords
            .chain(of_run_lines)
            .map(str::to_owned)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        covers: HashMap::new(),
        unchecked: 0,
    };
    let order_in = |index: usize| match generator.listings[index] {
        Some(listing) => listing
            .functions
            .iter()
            .map(|function| function.name.as_str())
            .collect(),
        None => generator.earlier[index].0.clone(),
    };
    let order = merged((0..samples.len()).map(|index| (index, order_in(index))));
    let mut blocks: Vec<_> = order.into_iter().map(|function| generator.block(function)).collect();
    blocks.push(Block {
        function: UNUSED.into(),
        directives: fillers(samples, wanted, &blocks)?,
    });
    blocks.retain(|block| !block.directives.is_empty());
    Ok(Generated {
        blocks,
        unchecked: generator.unchecked,
    })
}

/// A directive for each prefix of a RUN line that has none.
fn fillers(samples: &[Sample], wanted: &[bool], blocks: &[Block]) -> Result<Vec<Directive>, Refusal> {
    let used: HashSet<_> = blocks
        .iter()
        .flat_map(|block| &block.directives)
        .map(|it| it.prefix.as_str())
        .collect();
    let calls = samples
        .iter()
        .zip(wanted)
        .filter(|(sample, wanted)| **wanted && sample.product.is_none());
    let mut unused = BTreeSet::new();
    for (call, _) in calls {
        if !call.prefixes().iter().any(|prefix| used.contains(prefix)) {
            return Err(Refusal::NoOwnPrefix(call.name.clone()));
        }
        unused.extend(
            call.prefixes()
                .into_iter()
                .filter(|it| !used.contains(it) && !call.options.allow_unused_prefixes),
        );
    }
    let filler = |prefix: &str| Directive {
        prefix: prefix.into(),
        kind: Kind::Plain,
        pattern: "{{.*}}".into(),
    };
    Ok(unused.into_iter().map(filler).collect())
}

fn matters(only: Option<&Regex>, line: &OutputLine) -> bool {
    only.is_none_or(|only| !line.is_header && only.is_match(line.text))
}

fn earlier<'a>(sample: &Sample, old: &[&'a Block]) -> Earlier<'a> {
    let (prefixes, mut found): (HashSet<_>, _) = (sample.prefixes().into_iter().collect(), Earlier::default());
    for block in old {
        let own = block
            .directives
            .iter()
            .filter(|it| prefixes.contains(it.prefix.as_str()));
        let checks: Vec<_> = own
            .map(|it| DraftCheck {
                kind: it.kind,
                pattern: it.pattern.clone(),
                number: 0,
            })
            .collect();
        if !checks.is_empty() {
            found.0.push(&block.function);
            found.1.insert(&block.function, checks);
        }
    }
    found
}

/// Each line of an output that goes unchecked, with its sample.
type Dropped = HashSet<(usize, usize)>;

impl Generator<'_> {
    fn block(&mut self, function: Shared<&str>) -> Block {
        let mut directives = Vec::new();
        let mut owners: Vec<_> = function.owners.iter().map(|&(owner, _)| owner).collect();
        owners.sort_unstable();
        for (_, peers) in grouped(owners.into_iter().map(|owner| (owner, self.samples[owner].output()))) {
            directives.extend(self.directives(function.item, &peers));
        }
        Block {
            function: function.item.to_owned(),
            directives,
        }
    }

    /// Lines are dropped by the outputs alone, and not by the earlier names, so that a second bless drops the same.
    fn directives(&mut self, name: &str, peers: &[usize]) -> Vec<Directive> {
        let mut dropped = Dropped::new();
        let has_earlier = peers.iter().any(|&peer| self.earlier[peer].1.contains_key(name));
        for round in 0.. {
            let (named_anew, missed) = self.attempt(name, peers, &dropped, false);
            let named_alike = has_earlier.then(|| self.attempt(name, peers, &dropped, true));
            let known = dropped.len();
            dropped.extend(missed);
            if dropped.len() == known {
                self.unchecked += dropped.len();
                return named_alike
                    .filter(|(_, missed)| missed.iter().all(|it| dropped.contains(it)))
                    .map_or(named_anew, |it| it.0);
            }
            for &peer in peers.iter().filter(|_| round == ROUNDS) {
                let lines = self.functions[peer]
                    .get(name)
                    .into_iter()
                    .flat_map(|function| &function.lines);
                dropped.extend(lines.map(|line| (peer, line.number)));
            }
        }
        Vec::new()
    }

    fn checks(&self, name: &str, peer: usize, dropped: &Dropped) -> Vec<DraftCheck> {
        let Some((listing, function)) = self.listings[peer].zip(self.functions[peer].get(name)) else {
            return self.earlier[peer].1.get(name).cloned().unwrap_or_default();
        };
        let (sample, options) = (&self.samples[peer], &self.samples[peer].options);
        let style = PatternStyle {
            has_wildcards: sample.product.is_some(),
            keeps_blanks: options.strict_whitespace,
            full_lines: options.match_full_lines,
            reserved: &self.reserved,
        };

        let is_labelled = !dropped.contains(&(peer, LABEL_NUMBER));
        let keeps = |line: &OutputLine| matters(self.only, line) && !dropped.contains(&(peer, line.number));
        if is_labelled {
            draft(listing, function, &style, keeps)
        } else {
            Vec::new()
        }
    }

    /// The directives, and the lines that no prefix could hold.
    fn attempt(
        &mut self,
        name: &str,
        peers: &[usize],
        dropped: &Dropped,
        keeps_names: bool,
    ) -> (Vec<Directive>, Dropped) {
        let checks: HashMap<_, _> = peers
            .iter()
            .map(|&peer| (peer, self.checks(name, peer, dropped)))
            .collect();
        let patterns = |checks: &'_ [DraftCheck]| checks.iter().map(|it| it.pattern.clone()).collect::<Vec<_>>();
        let drafts = peers.iter().map(|&peer| {
            let is_absent = self.samples[peer].input.is_none();
            let earlier = self.earlier[peer].1.get(name).filter(|_| keeps_names || is_absent);
            (
                peer,
                (
                    patterns(&checks[&peer]),
                    earlier.map(|it| patterns(it)).unwrap_or_default(),
                ),
            )
        });
        let (mut so_far, mut named) = (Vec::<Shared<String>>::new(), Vec::new());
        for ((draft, earlier), owners) in grouped(drafts) {
            let others = so_far.iter().map(|line| line.item.as_str()).collect();
            let models = [earlier.iter().map(String::as_str).collect(), others];
            let lines = adopt(
                &draft.iter().map(String::as_str).collect::<Vec<_>>(),
                &models,
                &self.reserved,
            );
            so_far = merge(so_far, lines.clone(), &[]);
            named.extend(owners.into_iter().map(|owner| (owner, lines.clone())));
        }
        // Merged anew from the patterns alone, so that the same patterns always give the same block.
        named.sort_by_key(|(owner, _)| *owner);
        let (mut directives, mut missed) = (Vec::new(), Dropped::new());
        for line in merged(named.into_iter()) {
            let own: HashMap<_, _> = line
                .owners
                .iter()
                .map(|&(owner, place)| (owner, &checks[&owner][place]))
                .collect();
            let mut left: BTreeSet<_> = own.keys().copied().collect();
            for (prefix, reached) in self.cover_by_kind(&own) {
                let kinds: HashSet<_> = reached.iter().map(|owner| own[owner].kind).collect();
                let kind = if kinds.len() == 1 {
                    own[&reached[0]].kind
                } else {
                    Kind::Plain
                };
                directives.push(Directive {
                    prefix,
                    kind,
                    pattern: line.item.clone(),
                });
                left.retain(|owner| !reached.contains(owner));
            }
            missed.extend(left.into_iter().map(|owner| (owner, own[&owner].number)));
        }
        (directives, missed)
    }

    /// A shared line gives up its -NEXT, but never that of a sample which did not run.
    fn cover_by_kind(&mut self, own: &HashMap<usize, &DraftCheck>) -> Cover {
        let mut owners: Vec<_> = own.keys().copied().collect();
        owners.sort_unstable();
        let samples = self.samples;
        let mut cover = |owners: Vec<usize>| {
            self.covers
                .entry(owners)
                .or_insert_with_key(|it| cover(samples, it))
                .clone()
        };
        let whole = cover(owners.clone());
        let loosens = |(_, reached): &(String, Vec<usize>)| {
            reached
                .iter()
                .any(|it| samples[*it].input.is_none() && own[it].kind != Kind::Plain)
                && reached.iter().any(|it| own[it].kind != own[&reached[0]].kind)
        };
        if !whole.iter().any(loosens) {
            return whole;
        }
        grouped(owners.into_iter().map(|owner| (owner, own[&owner].kind)))
            .into_iter()
            .flat_map(|(_, it)| cover(it))
            .collect()
    }
}
