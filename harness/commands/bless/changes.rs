//! Compares the checks that a cell had with its new ones, and counts changes of opcode apart from respellings.
//!
//! May depend on `blocks`, `rewiring`, `sample` and the engines.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{Blessed, BlockDirective, BlockIndex};
use super::rewiring::{Rewiring, WiredLine};
use super::sample::Sample;
use crate::engines::functions::mlir::MlirOperation;
use crate::engines::matcher::Kind;
use crate::engines::rename::instruction::LineInstruction;
use crate::engines::respelling::{self, LineChange};

const LISTED_OPCODES: usize = 8;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\[([\w$]+).*?\]\]").expect("a fixed pattern"));

/// In lines of checks. A change that several cells share counts once.
#[derive(Default)]
pub struct CheckChanges {
    /// How often each opcode went, and how often each came.
    removed: BTreeMap<String, usize>,
    added: BTreeMap<String, usize>,
    other_operands: usize,
    moved: usize,
    respelt: usize,
}

/// The instructions of a function that only one side has.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Leftovers<'a> {
    function: &'a str,
    is_ir: bool,
    old: Vec<String>,
    new: Vec<String>,
}

impl CheckChanges {
    /// `before` and `after` are the same samples, with the prefixes that each version of the test gives them.
    ///
    /// `None` if no function has checks in both versions that can be compared.
    pub fn between(old: &Blessed, new: &Blessed, before: &[Sample], after: &[Sample]) -> Option<Self> {
        if old.settings.only != new.settings.only {
            return None;
        }
        let old = BlockIndex::new(old.blocks.iter().map(|(block, _)| block));
        let new = BlockIndex::new(new.blocks.iter().map(|(block, _)| block));
        let mut prefixes = BTreeSet::new();
        for (before, after) in before.iter().zip(after) {
            if before.input.is_some() {
                prefixes.insert((before.prefixes(), after.prefixes()));
            }
        }
        let mut all_leftovers = BTreeSet::new();
        let mut rewirings = BTreeSet::new();
        for (old_prefixes, new_prefixes) in &prefixes {
            let old_blocks = old.under(old_prefixes).into_iter();
            let earlier: HashMap<_, _> = old_blocks.map(|(block, checks)| (&block.function, checks)).collect();
            for (block, new_checks) in new.under(new_prefixes) {
                if let Some(old_checks) = earlier.get(&block.function)
                    && let Some(leftovers) = Leftovers::of(&block.function, old_checks, &new_checks)
                {
                    let old_lines = wired_lines(old_checks, leftovers.is_ir);
                    let new_lines = wired_lines(&new_checks, leftovers.is_ir);
                    rewirings.insert((&block.function, Rewiring::between(&old_lines, &new_lines)));
                    all_leftovers.insert(leftovers);
                }
            }
        }
        if all_leftovers.is_empty() {
            return None;
        }
        let mut changes = Self::default();
        for leftovers in &all_leftovers {
            changes.add(leftovers);
        }
        for (_, rewiring) in &rewirings {
            changes.other_operands += rewiring.with_other_values.len();
            changes.moved += rewiring.moved.len();
        }
        Some(changes)
    }

    fn add(&mut self, leftovers: &Leftovers) {
        let (old, new) = leftovers.without_respellings();
        self.respelt += leftovers.old.len().saturating_sub(old.len());
        let old: Vec<_> = old.iter().filter_map(|line| opcode_of(line)).collect();
        let new: Vec<_> = new.iter().filter_map(|line| opcode_of(line)).collect();
        let removed = unpaired(&old, &new, respelling::plain_opcode);
        self.other_operands += old.len() - removed.len();
        for opcode in removed {
            *self.removed.entry(opcode).or_default() += 1;
        }
        for opcode in unpaired(&new, &old, respelling::plain_opcode) {
            *self.added.entry(opcode).or_default() += 1;
        }
    }

    /// Such as `opcodes: 1 removed (mul.lo.s32), 1 added (shl.b32); 4 only respelled`.
    pub fn describe(&self) -> String {
        let mut parts = Vec::new();
        if self.removed.is_empty() && self.added.is_empty() {
            parts.push("no opcode changed".to_owned());
        } else {
            let removed = tally(&self.removed, "removed");
            let added = tally(&self.added, "added");
            parts.push(format!("opcodes: {removed}, {added}"));
        }
        if self.other_operands > 0 {
            parts.push(format!("{} with other operands or flags", self.other_operands));
        }
        if self.moved > 0 {
            parts.push(format!("{} moved", self.moved));
        }
        if self.respelt > 0 {
            parts.push(format!("{} only respelled", self.respelt));
        }
        parts.join("; ")
    }
}

impl<'a> Leftovers<'a> {
    /// `None` if one side checks no instruction.
    fn of(function: &'a str, old: &[&BlockDirective], new: &[&BlockDirective]) -> Option<Self> {
        let old_lines = instructions(old);
        let new_lines = instructions(new);
        if old_lines.is_empty() || new_lines.is_empty() {
            return None;
        }
        Some(Self {
            function,
            is_ir: new
                .iter()
                .any(|it| it.kind == Kind::Label && it.pattern.contains("define ")),
            old: unpaired(&old_lines, &new_lines, str::to_owned),
            new: unpaired(&new_lines, &old_lines, str::to_owned),
        })
    }

    /// The old and the new lines that differ by more than their spelling.
    fn without_respellings(&self) -> (Vec<String>, Vec<String>) {
        let is_ptx = has_ptx(&self.old) || has_ptx(&self.new);
        let old = as_function(&self.old, self.is_ir, is_ptx);
        let new = as_function(&self.new, self.is_ir, is_ptx);
        let diffs = respelling::diff(old.as_bytes(), new.as_bytes());
        let lines_with = |change| {
            let lines = diffs.iter().flat_map(|diff| &diff.lines);
            lines
                .filter(|line| line.change == change)
                .map(|line| line.text.clone())
                .collect()
        };
        (lines_with(LineChange::Removed), lines_with(LineChange::Added))
    }
}

fn has_ptx(lines: &[String]) -> bool {
    lines.iter().any(|line| line.ends_with(';'))
}

/// The lines in a function of their language, which is how `respelling` tells what they are. One line follows them.
fn as_function(lines: &[String], is_ir: bool, is_ptx: bool) -> String {
    if is_ir {
        format!("define void @f() {{\n{}\n}}\n", lines.join("\n"))
    } else if is_ptx {
        let statements: String = lines
            .iter()
            .flat_map(|line| [line.trim_end_matches(';'), ";\n"])
            .collect();
        format!(".version 8.0\n.target sm_70\n.entry f()\n{{\n{statements}}}\n")
    } else {
        format!("{}\n\n", lines.join("\n"))
    }
}

fn wired_lines<'a>(directives: &[&'a BlockDirective], is_ir: bool) -> Vec<WiredLine<'a>> {
    let texts = instructions(directives);
    let mut shapes = respelling::line_shapes(&as_function(&texts, is_ir, has_ptx(&texts)));
    // Drop the function's own lines.
    shapes.pop();
    let mut shapes = shapes.split_off(shapes.len() - texts.len()).into_iter();
    let mut lines = Vec::new();
    for directive in directives {
        let names = VARIABLE
            .captures_iter(&directive.pattern)
            .filter_map(|found| found.get(1));
        let variables: Vec<_> = names.map(|name| name.as_str()).collect();
        let is_instruction = instruction(directive).is_some();
        let shape = if is_instruction {
            shapes.next().unwrap_or_default()
        } else {
            format!("{} variables", variables.len())
        };
        lines.push(WiredLine {
            shape,
            variables,
            is_instruction,
        });
    }
    lines
}

fn instructions(directives: &[&BlockDirective]) -> Vec<String> {
    directives
        .iter()
        .filter_map(|directive| instruction(directive))
        .collect()
}

/// What the pattern matches, with one name for every variable. `None` for a label or the signature.
fn instruction(directive: &BlockDirective) -> Option<String> {
    static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{.*?\}\}").expect("a fixed pattern"));
    if matches!(directive.kind, Kind::Label | Kind::Same) {
        return None;
    }
    let line = VARIABLE.replace_all(&directive.pattern, "%v");
    let line = line.replace(r"{{\[}}", "[").replace("{{[{]}}", "{");
    let line = EXPRESSION.replace_all(&line, "").trim().to_owned();
    opcode_of(&line)?;
    Some(line)
}

/// With its modifiers, as it is written.
fn opcode_of(line: &str) -> Option<String> {
    if let Some(operation) = MlirOperation::read(line.as_bytes())
        && operation.has_dialect()
        && !line.ends_with([';', ':'])
    {
        return Some(String::from_utf8_lossy(operation.name).into_owned());
    }
    let name = LineInstruction::read(line.as_bytes())?.opcode;
    let word = line
        .split_whitespace()
        .find(|word| word.split('.').next() == Some(name))?;
    let is_label_or_argument = word.ends_with([':', ',']);
    if is_label_or_argument {
        return None;
    }
    Some(word.trim_end_matches(';').to_owned())
}

/// Those of `own` that are left when each of `others` has taken one with the same key.
fn unpaired(own: &[String], others: &[String], key: fn(&str) -> String) -> Vec<String> {
    let mut partners = HashMap::<String, usize>::new();
    for other in others {
        *partners.entry(key(other)).or_default() += 1;
    }
    let mut left = Vec::new();
    for item in own {
        match partners.get_mut(&key(item)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(item.clone()),
        }
    }
    left
}

fn tally(opcodes: &BTreeMap<String, usize>, verb: &str) -> String {
    let total: usize = opcodes.values().sum();
    if total == 0 {
        return format!("0 {verb}");
    }
    let mut names: Vec<_> = opcodes.keys().take(LISTED_OPCODES).map(String::as_str).collect();
    if opcodes.len() > LISTED_OPCODES {
        names.push("...");
    }
    format!("{total} {verb} ({})", names.join(", "))
}
