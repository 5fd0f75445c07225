//! Writes a block of checks for each function of the samples, and one for the prefixes that are left over. May depend
//! on the rest of `bless`.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use regex::Regex;

use super::Refusal;
use super::align::merged;
use super::blocks::{BlockDirective, BlockIndex, CheckBlock};
use super::chunks::OutputChunk;
use super::functions::SplitOutput;
use super::sample::Sample;
use super::share::{BlockWriter, SampleCode, is_selected};
use crate::engines::matcher::Kind;
use crate::test_files::parse::lit;

/// FileCheck refuses a prefix that has no directive, so each that no line needs gets one in this block.
pub const UNUSED: &str = "(unused prefixes)";

pub struct Generated {
    pub blocks: Vec<CheckBlock>,
    /// Lines that differ between samples which no prefix tells apart.
    pub unchecked: usize,
}

/// Writes for the samples that are `wanted`. One that has no input keeps the checks that `old` gave it.
pub fn generate(
    samples: &[Sample],
    wanted: &[bool],
    old: &[&CheckBlock],
    only: Option<&Regex>,
) -> Result<Generated, Refusal> {
    let mut inputs = Vec::new();
    for (sample, &is_wanted) in samples.iter().zip(wanted) {
        inputs.push(if is_wanted { sample.input.as_ref() } else { None });
    }
    // Many cells have the same output, which is split only once.
    let texts: HashMap<_, _> = inputs.iter().flatten().map(|&it| (it, it.to_str_lossy())).collect();
    let outputs: HashMap<_, _> = texts.iter().map(|(&it, text)| (it, SplitOutput::new(text))).collect();

    let old = BlockIndex::new(old.iter().copied());
    let mut codes = Vec::new();
    for (sample, input) in samples.iter().zip(inputs) {
        let output = input.map(|input| &outputs[input]);
        if output.is_some_and(|output| output.functions.is_empty()) {
            return Err(Refusal::NoFunctions(sample.name.clone()));
        }
        codes.push(SampleCode::new(sample, output, &old));
    }
    if only.is_some() {
        let functions = outputs.values().flat_map(|output| &output.functions);
        let mut lines = functions.flat_map(|function| &function.lines);
        if !lines.any(|line| is_selected(only, line)) {
            return Err(Refusal::NothingKept);
        }
    }

    let reserved = reserved_words(samples);
    let mut writer = BlockWriter::new(samples, &codes, only, &reserved);
    let order = merged(codes.iter().map(|code| code.order.clone()).enumerate());
    let mut blocks: Vec<_> = order.iter().map(|function| writer.block(function)).collect();
    blocks.push(CheckBlock {
        function: UNUSED.into(),
        directives: fillers(samples, wanted, &blocks)?,
        chunk: OutputChunk::default(),
    });
    blocks.retain(|block| !block.directives.is_empty());
    Ok(Generated {
        blocks,
        unchecked: writer.unchecked_count,
    })
}

/// The words that make a directive in this test when a colon follows.
fn reserved_words(samples: &[Sample]) -> Vec<String> {
    let mut words = BTreeSet::from(["CHECK", "COM"]);
    words.extend(lit::KEYWORDS.iter().map(|word| word.trim_end_matches(':')));
    for sample in samples {
        if sample.product.is_none() {
            words.extend(sample.prefixes());
        }
    }
    words.into_iter().map(str::to_owned).collect()
}

/// A directive for each prefix of a RUN line that has none.
fn fillers(samples: &[Sample], wanted: &[bool], blocks: &[CheckBlock]) -> Result<Vec<BlockDirective>, Refusal> {
    let directives = blocks.iter().flat_map(|block| &block.directives);
    let used: HashSet<_> = directives.map(|it| it.prefix.as_str()).collect();
    let mut unused = BTreeSet::new();
    for (call, &is_wanted) in samples.iter().zip(wanted) {
        if !is_wanted || call.product.is_some() {
            continue;
        }
        let prefixes = call.prefixes();
        if !prefixes.iter().any(|prefix| used.contains(prefix)) {
            return Err(Refusal::NoOwnPrefix(call.name.clone()));
        }
        if !call.options.allow_unused_prefixes {
            unused.extend(prefixes.into_iter().filter(|prefix| !used.contains(prefix)));
        }
    }
    let filler = |prefix: &str| BlockDirective {
        prefix: prefix.into(),
        kind: Kind::Plain,
        pattern: "{{.*}}".into(),
    };
    Ok(unused.into_iter().map(filler).collect())
}
