//! Runs the directives. Labels split them, and the input, into blocks that pass or fail on their own.

mod explain;
mod nearest;
mod order;
mod prefilter;
mod retry;

use std::ops::Range;

use explain::Miss;
use prefilter::Prefilter;
use retry::Retries;

use super::clock::{Clock, TimedOut};
use super::names::{Names, Rules};
use super::pattern::{Piece, Programs};
use super::regex::Machine;
use super::search::{Search, Texts};
use super::variables::{Value, Values};
use super::whitespace::Canonical;
use super::{Checks, FailureKind, Kind, Match, Verdict};
use crate::ground::diagnostic::Span;

/// Why a block did not get to its end.
enum Stop {
    Failed(Vec<Miss>),
    TimedOut,
}

impl From<TimedOut> for Stop {
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

/// The state of one run. Offsets are into the canonical input, and `index` is always that of a pattern.
struct Run<'a> {
    checks: &'a Checks,
    /// In lower case when case is ignored.
    input: &'a [u8],
    values: Values<'a>,
    names: Names<'a>,
    texts: Texts,
    programs: Programs,
    machine: Machine,
    clock: Clock,
    verdict: Verdict,
    /// The pattern last looked for.
    current: usize,
    /// Whether a label opens the current block.
    has_label: bool,
    retries: Retries,
    /// For the long run of -DAG or -NOT that is being matched.
    prefilter: Option<Prefilter>,
}

pub fn run(checks: &Checks, input: &[u8]) -> Verdict {
    let canonical = Canonical::new(input, !checks.options.strict_whitespace);
    let lowered = checks.options.ignore_case.then(|| canonical.bytes.to_ascii_lowercase());
    let mut run = Run {
        checks,
        input: lowered.as_deref().unwrap_or(&canonical.bytes),
        values: Values::new(&checks.symbols),
        names: Names::new(&canonical.bytes),
        texts: Texts::default(),
        programs: Programs::default(),
        machine: Machine::default(),
        clock: Clock::new(checks.options.deadline),
        verdict: Verdict::default(),
        current: 0,
        has_label: false,
        prefilter: None,
        retries: Retries::default(),
    };
    for (&variable, text) in &checks.defines.strings {
        run.values.set(variable, Value::Text(text));
    }
    for (&variable, number) in &checks.defines.numbers {
        run.values.set(variable, Value::Number(number.clone()));
    }
    if run.blocks().is_err() {
        run.verdict.timed_out = true;
        run.report(vec![run.miss(run.current, FailureKind::TimedOut, 0..0)]);
    }
    let mut verdict = Verdict {
        bindings: run.names.bindings(),
        ..run.verdict
    };
    verdict.relocate(|span| canonical.original_span(span));
    verdict
}

impl<'a> Run<'a> {
    fn blocks(&mut self) -> Result<(), TimedOut> {
        let (directives, length) = (&self.checks.directives, self.input.len());
        let (mut first, mut start) = (0, 0);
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
            (first, start) = (label + 1, end);
        }
        self.block(first..directives.len(), start..length, true)
    }

    fn block(&mut self, directives: Range<usize>, region: Span, is_last: bool) -> Result<(), TimedOut> {
        self.has_label = directives.start > 0;
        if self.has_label {
            self.values
                .settle(&self.checks.symbols, self.checks.options.enable_var_scope);
        }
        let outcome = match self.checks.patterns[directives.clone()]
            .iter()
            .any(|pattern| pattern.names().next().is_some())
        {
            true => self.with_any_names(&directives, &region, is_last),
            false => self.attempt(&directives, &region, is_last),
        };
        let failed = outcome.is_err();
        outcome.or_else(|stop| self.stopped(stop))?;
        let nevers: Vec<_> = directives
            .filter(|&index| self.checks.kind(index) == Kind::Never)
            .collect();
        self.forbid(&nevers, 0..self.input.len()).or_else(|mut stop| {
            if let Stop::Failed(misses) = &mut stop {
                // After a failure, the variables that later directives would have defined are missing.
                misses.retain(|miss| !failed || miss.failure.kind == FailureKind::Forbidden);
            }
            self.stopped(stop)
        })
    }

    fn stopped(&mut self, stop: Stop) -> Result<(), TimedOut> {
        let Stop::Failed(misses) = stop else {
            return Err(TimedOut);
        };
        self.report(misses);
        Ok(())
    }

    fn report(&mut self, misses: Vec<Miss>) {
        self.verdict
            .failures
            .extend(misses.into_iter().map(|miss| miss.locate(self.input)));
    }

    fn require(&mut self, index: usize, range: Span) -> Result<Span, Stop> {
        let found = self.find(index, range.clone(), true)?;
        found.ok_or_else(|| Stop::Failed(vec![self.miss(index, FailureKind::NotFound, range)]))
    }

    /// Looks for a pattern, and defines its variables if it is there. `is_choice` when a retry may have moved it on.
    fn find(&mut self, index: usize, range: Span, is_choice: bool) -> Result<Option<Span>, Stop> {
        let (checks, kind) = (self.checks, self.checks.kind(index));
        let pattern = &checks.patterns[index];
        self.current = index;
        if let Some(directive) = checks.directives.get(index).filter(|_| pattern.substitutes()) {
            self.values.line = Some(directive.line);
        }
        if let Err((piece, why)) = self
            .texts
            .fill(pattern, &self.values, &self.names, checks.options.ignore_case)
        {
            return Err(Stop::Failed(vec![self.miss(
                index,
                self.unusable(&pattern.pieces[piece], why),
                range,
            )]));
        }
        let rules = if checks.options.any_names {
            self.rules(index, &range)?
        } else {
            Rules::default()
        };
        let mut starts = if is_choice {
            self.retries.starts(index)
        } else {
            0..usize::MAX
        };
        if let Some(prefilter) = &mut self.prefilter {
            let Some(earliest) = prefilter.earliest_start(index, pattern, &self.texts, self.input, &mut self.clock)?
            else {
                return Ok(None);
            };
            starts.start = starts.start.max(earliest);
        }
        let search = Search {
            pattern,
            texts: &self.texts,
            names: &self.names,
            rules,
            input: self.input,
        };
        let Some(span) = search.find(&range, starts, &mut self.programs, &mut self.machine, &mut self.clock)? else {
            return Ok(None);
        };
        for piece in &pattern.pieces {
            if let &Piece::Close {
                group,
                variable,
                numeric,
            } = piece
            {
                let text = &self.names.output.text[self.machine.captures.group(group).unwrap_or_default()];
                let format = checks.symbols.all[variable].format;
                self.values.set(
                    variable,
                    if numeric {
                        Value::Number(format.read(text))
                    } else {
                        Value::Text(text)
                    },
                );
            }
        }
        // The pattern of -EMPTY takes in the line feed before the empty line.
        Ok(Some(span.start + usize::from(kind == Kind::Empty)..span.end))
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
