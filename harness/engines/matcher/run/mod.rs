//! Runs the directives. Labels split them, and the input, into blocks that pass or fail on their own.

mod explain;
mod nearest;
mod order;
mod prefilter;
mod retry;
mod taken;

use std::ops::Range;

use explain::Miss;
use prefilter::Prefilter;
use retry::Retries;

use super::clock::{Clock, TimedOut};
use super::names::{NameRules, Names};
use super::pattern::{CheckPattern, Piece, ProgramCache};
use super::regex::Machine;
use super::search::{Search, Texts};
use super::variables::{VariableValue, VariableValues};
use super::whitespace::Canonical;
use super::{CheckFailureKind, Checks, Kind, Match, Verdict};
use crate::ground::diagnostic::Span;

/// Why a block did not get to its end.
enum BlockStop {
    Failed(Vec<Miss>),
    TimedOut,
}

impl From<TimedOut> for BlockStop {
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

/// The state of one run. Offsets are into the canonical input, and `index` is always that of a pattern.
struct MatchRun<'a> {
    checks: &'a Checks,
    /// In lower case when case is ignored.
    input: &'a [u8],
    values: VariableValues<'a>,
    names: Names<'a>,
    texts: Texts,
    programs: ProgramCache,
    machine: Machine,
    clock: Clock,
    verdict: Verdict,
    /// The pattern last looked for.
    current: usize,
    /// Whether a label opens the current block.
    has_label: bool,
    retries: Retries,
    /// For the long run of -DAG or -NOT that is being matched.
    prefilter: Option<Prefilter<'a>>,
}

pub fn run(checks: &Checks, input: &[u8]) -> Verdict {
    let canonical = Canonical::new(input, !checks.options.strict_whitespace);
    let lowered = checks.options.ignore_case.then(|| canonical.bytes.to_ascii_lowercase());
    let mut run = MatchRun {
        checks,
        input: lowered.as_deref().unwrap_or(&canonical.bytes),
        values: VariableValues::new(&checks.symbols),
        names: Names::new(&canonical.bytes),
        texts: Texts::default(),
        programs: ProgramCache::default(),
        machine: Machine::default(),
        clock: Clock::new(checks.options.deadline),
        verdict: Verdict::default(),
        current: 0,
        has_label: false,
        prefilter: None,
        retries: Retries::default(),
    };
    for (&variable, text) in &checks.defines.strings {
        run.values.set(variable, VariableValue::Text(text));
    }
    for (&variable, number) in &checks.defines.numbers {
        run.values.set(variable, VariableValue::Number(number.clone()));
    }
    if run.blocks().is_err() {
        run.verdict.timed_out = true;
        run.report(vec![run.miss(run.current, CheckFailureKind::TimedOut, 0..0)]);
    }
    let mut verdict = Verdict {
        bindings: run.names.bindings(),
        ..run.verdict
    };
    verdict.relocate(|span| canonical.original_span(span));
    verdict
}

impl<'a> MatchRun<'a> {
    fn blocks(&mut self) -> Result<(), TimedOut> {
        let directives = &self.checks.directives;
        let length = self.input.len();
        let mut first = 0;
        let mut start = 0;
        while let Some(label) = (first..directives.len()).find(|&index| directives[index].kind == Kind::Label) {
            let end = match self.require(label, start..length) {
                Ok(found) => found.end,
                // Without this label, the blocks on both sides of it have no bounds.
                Err(stop) => return self.stopped(stop),
            };
            // Bound now, so that the next block has the label's names even if this one fails.
            self.names
                .bind(&self.checks.patterns[label], &self.machine.captures, None);
            self.block(first..label + 1, start..end, false)?;
            first = label + 1;
            start = end;
        }
        self.block(first..directives.len(), start..length, true)
    }

    fn block(&mut self, directives: Range<usize>, region: Span, is_last: bool) -> Result<(), TimedOut> {
        self.has_label = directives.start > 0;
        if self.has_label {
            self.values
                .settle(&self.checks.symbols, self.checks.options.enable_var_scope);
        }
        let patterns = &self.checks.patterns[directives.clone()];
        let has_names = patterns.iter().any(|pattern| pattern.names().next().is_some());
        let outcome = if has_names {
            self.with_any_names(&directives, &region, is_last)
        } else {
            self.attempt(&directives, &region, is_last)
        };
        let failed = outcome.is_err();
        if let Err(stop) = outcome {
            self.stopped(stop)?;
        }
        self.check_nevers(directives, failed)
    }

    /// Looks for each -NEVER of a block in the whole input.
    fn check_nevers(&mut self, directives: Range<usize>, block_failed: bool) -> Result<(), TimedOut> {
        let is_never = |&index: &usize| self.checks.kind(index) == Kind::Never;
        let nevers: Vec<_> = directives.filter(is_never).collect();
        let Err(mut stop) = self.forbid(&nevers, 0..self.input.len()) else {
            return Ok(());
        };
        if block_failed && let BlockStop::Failed(misses) = &mut stop {
            // After a failure, the variables that later directives would have defined are missing.
            misses.retain(|miss| miss.failure.kind == CheckFailureKind::Forbidden);
        }
        self.stopped(stop)
    }

    fn stopped(&mut self, stop: BlockStop) -> Result<(), TimedOut> {
        let BlockStop::Failed(misses) = stop else {
            return Err(TimedOut);
        };
        self.report(misses);
        Ok(())
    }

    fn report(&mut self, misses: Vec<Miss>) {
        for miss in misses {
            self.verdict.failures.push(miss.locate(self.input));
        }
    }

    fn require(&mut self, index: usize, range: Span) -> Result<Span, BlockStop> {
        let found = self.find(index, range.clone(), true)?;
        found.ok_or_else(|| BlockStop::Failed(vec![self.miss(index, CheckFailureKind::NotFound, range)]))
    }

    /// Looks for a pattern, and defines its variables if it is there. `is_choice` when a retry may have moved it on.
    fn find(&mut self, index: usize, range: Span, is_choice: bool) -> Result<Option<Span>, BlockStop> {
        self.find_from_line(index, range, is_choice, 0)
    }

    /// As `find`, but a pattern that stays within a line is not looked for before the offset `line`.
    fn find_from_line(
        &mut self,
        index: usize,
        range: Span,
        is_choice: bool,
        line: usize,
    ) -> Result<Option<Span>, BlockStop> {
        let checks = self.checks;
        let pattern = &checks.patterns[index];
        self.current = index;
        if pattern.substitutes()
            && let Some(directive) = checks.directives.get(index)
        {
            self.values.line = Some(directive.line);
        }
        let filled = self
            .texts
            .fill(pattern, &self.values, &self.names, checks.options.ignore_case);
        if let Err((piece, why)) = filled {
            let kind = self.unusable(&pattern.pieces[piece], why);
            return Err(BlockStop::Failed(vec![self.miss(index, kind, range)]));
        }
        let rules = if checks.options.any_names {
            self.rules(index, &range)?
        } else {
            NameRules::default()
        };
        let mut starts = if is_choice {
            self.retries.starts(index)
        } else {
            0..usize::MAX
        };
        if line > 0 && !self.texts.crosses_lines(pattern) {
            starts.start = starts.start.max(line);
        }
        let Some(mut span) = self.search(index, rules, &range, starts)? else {
            return Ok(None);
        };
        self.define_variables(pattern);
        if checks.kind(index) == Kind::Empty {
            // The pattern of -EMPTY takes in the line feed before the empty line.
            span.start += 1;
        }
        Ok(Some(span))
    }

    /// The first match within `range` that starts in `starts`. The texts of the pattern must be filled in.
    fn search(
        &mut self,
        index: usize,
        rules: NameRules,
        range: &Span,
        mut starts: Span,
    ) -> Result<Option<Span>, TimedOut> {
        if let Some(prefilter) = &mut self.prefilter {
            let Some(earliest) = prefilter.earliest_start(index, &self.texts, &mut self.clock)? else {
                return Ok(None);
            };
            starts.start = starts.start.max(earliest);
        }
        let search = Search {
            pattern: &self.checks.patterns[index],
            texts: &self.texts,
            names: &self.names,
            rules,
            input: self.input,
        };
        search.find(range, starts, &mut self.programs, &mut self.machine, &mut self.clock)
    }

    /// Gives the variables that a pattern defines their values from the match that was just found.
    fn define_variables(&mut self, pattern: &CheckPattern) {
        for piece in &pattern.pieces {
            let &Piece::Close {
                group,
                variable,
                numeric,
            } = piece
            else {
                continue;
            };
            let span = self.machine.captures.group(group).unwrap_or_default();
            let text = &self.names.output.text[span];
            let value = if numeric {
                let format = self.checks.symbols.all[variable].format;
                VariableValue::Number(format.read(text))
            } else {
                VariableValue::Text(text)
            };
            self.values.set(variable, value);
        }
    }

    /// Makes the match that was just found final.
    fn accept(&mut self, index: usize, span: &Span, is_choice: bool) {
        self.record(index, span, |verdict| &mut verdict.matches);
        if self.checks.options.any_names {
            self.bind_names(index, span, is_choice);
        }
    }

    fn record(&mut self, index: usize, span: &Span, list: impl Fn(&mut Verdict) -> &mut Vec<Match>) {
        if self.checks.options.record_matches && index < self.checks.directives.len() {
            list(&mut self.verdict).push(Match {
                directive: index,
                input: span.clone(),
            });
        }
    }
}
