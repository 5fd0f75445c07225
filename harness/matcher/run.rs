//! Takes the directives in order. Labels split them, and the input, into blocks that pass or fail on their own.

use std::collections::BTreeSet;
use std::ops::Range;

use super::clock::{Clock, TimedOut};
use super::explain::Miss;
use super::names::{Names, Rules};
use super::pattern::Piece;
use super::regex::Machine;
use super::retry::Retries;
use super::search::{Search, Texts};
use super::variables::{Value, Values};
use super::whitespace::Canonical;
use super::{Checks, FailureKind, Kind, Match, Verdict};
use crate::diagnostic::Span;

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
pub struct Run<'a> {
    pub checks: &'a Checks,
    /// In lower case when case is ignored.
    pub input: &'a [u8],
    pub values: Values<'a>,
    pub names: Names<'a>,
    pub texts: Texts,
    machine: Machine,
    clock: Clock,
    verdict: Verdict,
    /// The pattern last looked for.
    current: usize,
    /// Whether this attempt at a block looks for every name as it is written.
    as_written: bool,
    /// The last directive that bound names with a free choice of line, if only -NEXT and the like have come since.
    choice: Option<usize>,
    retries: Retries,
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
        machine: Machine::default(),
        clock: Clock::new(checks.options.deadline),
        verdict: Verdict::default(),
        current: 0,
        as_written: false,
        choice: None,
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
    let mut verdict = Verdict { bindings: run.names.bindings(), ..run.verdict };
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
            self.names.bind(&self.checks.patterns[label], &self.machine.captures, None);
            self.block(first..label + 1, start..end, false)?;
            (first, start) = (label + 1, end);
        }
        self.block(first..directives.len(), start..length, true)
    }

    fn block(&mut self, directives: Range<usize>, region: Span, is_last: bool) -> Result<(), TimedOut> {
        if directives.start > 0 {
            self.values.settle(&self.checks.symbols, self.checks.options.enable_var_scope);
        }
        let has_names = self.checks.options.any_names
            && self
                .checks
                .patterns
                .iter()
                .take(directives.end)
                .skip(directives.start)
                .any(|pattern| pattern.names().next().is_some());
        let outcome = match has_names {
            true => self.with_any_names(&directives, &region, is_last),
            false => self.attempt(&directives, &region, is_last),
        };
        let failed = outcome.is_err();
        outcome.or_else(|stop| self.stopped(stop))?;
        let nevers: Vec<_> = directives.filter(|&index| self.checks.kind(index) == Kind::Never).collect();
        self.forbid(&nevers, 0..self.input.len()).or_else(|mut stop| {
            if let Stop::Failed(misses) = &mut stop {
                // After a failure, the variables that later directives would have defined are missing.
                misses.retain(|miss| !failed || miss.failure.kind == FailureKind::Forbidden);
            }
            self.stopped(stop)
        })
    }

    fn stopped(&mut self, stop: Stop) -> Result<(), TimedOut> {
        let Stop::Failed(misses) = stop else { return Err(TimedOut) };
        self.report(misses);
        Ok(())
    }

    fn report(&mut self, misses: Vec<Miss>) {
        self.verdict.failures.extend(misses.into_iter().map(|miss| miss.locate(self.input)));
    }

    /// Tries the names as written, then with each bound at its first match, then at later matches.
    fn with_any_names(&mut self, directives: &Range<usize>, region: &Span, is_last: bool) -> Result<(), Stop> {
        let (values, names, recorded) = (self.values.mark(), self.names.mark(), self.verdict.mark());
        let again = |this: &mut Self, as_written| {
            this.values.undo(values);
            this.names.undo(names);
            this.verdict.undo(recorded);
            this.as_written = as_written;
            let outcome = this.attempt(directives, region, is_last);
            this.as_written = false;
            outcome
        };
        self.retries = Retries::new(region.len());
        let (mut outcome, mut attempts) = (again(self, true), 0);
        let is_forbidden = |outcome: &Result<(), Stop>| matches!(outcome, Err(Stop::Failed(misses)) if misses[0].failure.kind == FailureKind::Forbidden);
        // Forbidden text is a finding. Other bindings must not be sought in order to hide it.
        if matches!(outcome, Err(Stop::Failed(_))) && !is_forbidden(&outcome) {
            self.retries = Retries::new(region.len());
            outcome = again(self, false);
        }
        while let Err(Stop::Failed(misses)) = &outcome
            && !is_forbidden(&outcome)
        {
            let Miss { index, failure, .. } = &misses[0];
            let bound = self.names.bound_in(&self.checks.patterns[*index], failure.searched.start);
            let mut blamed: BTreeSet<_> = bound.filter_map(|(.., choice)| choice).collect();
            blamed.extend(self.choice.filter(|_| self.checks.kind(*index).follows()));
            if !self.retries.prepare(*index, blamed) {
                // The first matches are the ones that a reader expects, so theirs is the failure to show.
                self.retries = Retries::default();
                return if attempts == 0 { outcome } else { again(self, false) };
            }
            (outcome, attempts) = (again(self, false), attempts + 1);
        }
        outcome
    }

    fn attempt(&mut self, directives: &Range<usize>, region: &Span, is_last: bool) -> Result<(), Stop> {
        let checks = self.checks;
        let implicit = checks.directives.len()..checks.patterns.len();
        let (mut at, mut nots, mut group) = (region.start, Vec::from_iter(implicit.clone()), Vec::new());
        self.choice = None;
        let mut indexes = directives.clone().filter(|&index| checks.kind(index) != Kind::Never).peekable();
        while let Some(index) = indexes.next() {
            let covered = match checks.kind(index) {
                Kind::Not => {
                    nots.push(index);
                    continue;
                }
                Kind::Dag => {
                    self.unordered(index, at..region.end, &mut group)?;
                    if indexes.peek().is_some_and(|&next| checks.kind(next) == Kind::Dag) {
                        continue;
                    }
                    let covered = group[0].start..group[group.len() - 1].end;
                    group.clear();
                    covered
                }
                _ => self.ordered(index, at..region.end)?,
            };
            self.forbid(&nots, at..covered.start)?;
            nots.clear();
            if checks.kind(index) != Kind::Dag {
                nots.extend(implicit.clone());
            }
            at = covered.end;
        }
        if is_last { self.forbid(&nots, at..region.end) } else { Ok(()) }
    }

    /// Matches a directive that is neither -DAG nor negative, and returns the text from its first match to its last.
    fn ordered(&mut self, index: usize, range: Span) -> Result<Span, Stop> {
        let kind = self.checks.kind(index);
        let mut covered = self.require(index, range.clone())?;
        if let Some(kind) = wrong_line(kind, &self.input[range.start..covered.start]) {
            return Err(Stop::Failed(vec![self.miss(index, kind, range).at(covered)]));
        }
        self.accept(index, &covered, true);
        let wanted = if let Kind::Count(count) = kind { count } else { 1 };
        for found in 1..wanted {
            let Some(span) = self.find(index, covered.end..range.end, false)? else {
                return Err(Stop::Failed(vec![self.miss(
                    index,
                    FailureKind::TooFew { found, wanted },
                    covered.end..range.end,
                )]));
            };
            // Unless its variables change, a pattern that has matched no text will do so for ever.
            if span.end == covered.end && !self.checks.patterns[index].substitutes() {
                break;
            }
            self.accept(index, &span, false);
            covered.end = span.end;
        }
        Ok(covered)
    }

    /// Adds the first match of a -DAG that overlaps none in `group`, which stays sorted.
    fn unordered(&mut self, index: usize, mut range: Span, group: &mut Vec<Span>) -> Result<(), Stop> {
        let (whole, mut place, mut overlapping) = (range.clone(), 0, None);
        loop {
            let Some(span) = self.find(index, range.clone(), true)? else {
                let miss = self.miss(
                    index,
                    if overlapping.is_some() { FailureKind::Overlaps } else { FailureKind::NotFound },
                    whole,
                );
                return Err(Stop::Failed(vec![overlapping.into_iter().fold(miss, Miss::at)]));
            };
            place += group[place..].partition_point(|other| other.end <= span.start);
            if self.checks.options.allow_dag_overlap {
                let both = group.pop().map_or(span.clone(), |all| all.start.min(span.start)..all.end.max(span.end));
                group.push(both);
            } else if let Some(other) = group.get(place).filter(|other| other.start < span.end) {
                (range.start, place) = (other.end, place + 1);
                self.record(index, &span, |verdict| &mut verdict.discarded);
                overlapping = Some(span);
                continue;
            } else {
                group.insert(place, span.clone());
            }
            self.accept(index, &span, true);
            return Ok(());
        }
    }

    /// Fails with every one of these patterns that occurs in `range`.
    fn forbid(&mut self, indexes: &[usize], range: Span) -> Result<(), Stop> {
        let mut misses = Vec::new();
        for &index in indexes {
            match self.find(index, range.clone(), false) {
                Ok(None) => self.record(index, &range, |verdict| &mut verdict.cleared),
                Ok(Some(span)) => misses.push(self.miss(index, FailureKind::Forbidden, range.clone()).at(span)),
                Err(Stop::Failed(unusable)) => misses.extend(unusable),
                Err(Stop::TimedOut) => return Err(Stop::TimedOut),
            }
        }
        if misses.is_empty() { Ok(()) } else { Err(Stop::Failed(misses)) }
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
        if let Err((piece, why)) = self.texts.fill(pattern, &self.values, &self.names, checks.options.ignore_case) {
            return Err(Stop::Failed(vec![self.miss(index, self.unusable(&pattern.pieces[piece], why), range)]));
        }
        let mut rules = Rules { negative: kind.is_negative(), ..Rules::default() };
        if checks.options.any_names && !rules.negative && kind != Kind::Label {
            (rules.as_written, rules.confined_to) = (self.as_written, self.names.confinement(pattern, range.start));
        }
        let starts = if is_choice { self.retries.starts(index) } else { 0..usize::MAX };
        let search = Search { pattern, texts: &self.texts, names: &self.names, rules, input: self.input };
        let Some(span) = search.find(&range, starts, &mut self.machine, &mut self.clock)? else { return Ok(None) };
        for piece in &pattern.pieces {
            if let &Piece::Close { group, variable, numeric } = piece {
                let text = &self.names.output.text[self.machine.captures.group(group).unwrap_or_default()];
                let format = checks.symbols.all[variable].format;
                self.values.set(variable, if numeric { Value::Number(format.read(text)) } else { Value::Text(text) });
            }
        }
        // The pattern of -EMPTY takes in the line feed before the empty line.
        Ok(Some(span.start + usize::from(kind == Kind::Empty)..span.end))
    }

    /// Makes the match that was just found final.
    fn accept(&mut self, index: usize, span: &Span, is_choice: bool) {
        self.record(index, span, |verdict| &mut verdict.matches);
        if !self.checks.options.any_names {
            return;
        }
        let pattern = &self.checks.patterns[index];
        if is_choice && !self.checks.kind(index).follows() {
            self.choice = self.names.would_bind(pattern, span.start).then_some(index);
            if self.choice.is_some() {
                let output = &self.names.output;
                let line_end =
                    memchr::memchr(b'\n', &self.input[span.start..]).map_or(self.input.len(), |at| span.start + at);
                self.retries.offer(
                    index,
                    span.end.clamp(span.start, line_end).max(span.start + 1)
                        ..output.function_end(output.function_at(span.start)),
                );
            }
        }
        self.names.bind(pattern, &self.machine.captures, self.choice);
    }

    fn record(&mut self, index: usize, span: &Span, list: impl Fn(&mut Verdict) -> &mut Vec<Match>) {
        if self.checks.options.record_matches && index < self.checks.directives.len() {
            list(&mut self.verdict).push(Match { directive: index, input: span.clone() });
        }
    }
}

/// What is wrong with a match that comes after `skipped`. A lone CR ends a line too, and pairs up with an LF.
fn wrong_line(kind: Kind, skipped: &[u8]) -> Option<FailureKind> {
    if !kind.follows() {
        return None;
    }
    let after_break = |text: &'_ [u8]| {
        let at = memchr::memchr2(b'\n', b'\r', text)?;
        Some(at + 1 + usize::from(matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..])))
    };
    match (kind, after_break(skipped)) {
        (Kind::Same, None) => None,
        (Kind::Same, Some(_)) => Some(FailureKind::NotOnSameLine),
        (_, None) => Some(FailureKind::OnSameLine),
        (_, Some(next)) => after_break(&skipped[next..]).map(|_| FailureKind::NotOnNextLine),
    }
}
