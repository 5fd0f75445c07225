//! Compares what several runs of a test left in the buffers that its AGREE lines name.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::script::{
    Action, Agree, Buffer, ParsedScript, SHOWN_DIFFERENCES, ScriptFailure, Tolerance, is_float_poison,
};
use super::{Readings, Script};
use crate::ground::coordinates::{self, Values};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::test_name::TestName;

const SHOWN_GROUPS: usize = 6;

/// One run that is to take part.
pub struct Witness {
    pub name: TestName,
    pub coordinates: Values,
    pub script: Script,
    pub readings: Option<Arc<Readings>>,
}

#[derive(Default)]
pub struct Consensus {
    pub disagreements: Vec<Diagnostic>,
    /// Of the first disagreement, a witness of each group.
    pub parted: Vec<TestName>,
    /// What fewer than two witnesses have a result for, such as "`y` as f32[0..4] in line 5".
    pub uncompared: Option<String>,
}

/// What one witness says to one AGREE line.
#[derive(Clone, Copy)]
struct Testimony<'a> {
    witness: &'a Witness,
    directive: usize,
    agree: &'a Agree,
    buffer: &'a Buffer,
    bytes: &'a [u8],
}

pub fn consensus(witnesses: &[Witness]) -> Result<Consensus, Diagnostic> {
    let mut programs = Vec::new();
    for Witness { script, .. } in witnesses {
        programs.push(ParsedScript::parse(&script.source.directives).map_err(|failure| script.locate(failure))?);
    }
    let mut questions = BTreeMap::<_, Vec<Testimony>>::new();
    for (witness, program) in witnesses.iter().zip(&programs) {
        let mut agreed = witness.readings.iter().flat_map(|readings| &readings.agreed);
        for (directive, agree, buffer) in agree_lines(program) {
            let line = witness.script.source.lines[directive].number;
            // An axis may change a buffer's type or length, and only like is compared with like.
            let shape = format!("{}[{:?}]", buffer.element, agree.indices);
            let testimonies = questions.entry((line, &buffer.name, shape)).or_default();
            let Some(bytes) = agreed.next() else { continue };
            if bytes.len() != buffer.bytes_of(&agree.indices).len() {
                return Err(Diagnostic::new(format!("the result of {} is damaged", witness.name)));
            }
            testimonies.push(Testimony {
                witness,
                directive,
                agree,
                buffer,
                bytes,
            });
        }
    }
    let mut consensus = Consensus::default();
    for ((line, name, shape), testimonies) in questions {
        if testimonies.len() < 2 {
            consensus
                .uncompared
                .get_or_insert(format!("`{name}` as {shape} in line {line}"));
        }
        let groups = groups(&testimonies);
        if groups.len() < 2 {
            continue;
        }
        if consensus.parted.is_empty() {
            consensus.parted = groups.iter().map(|group| group[0].witness.name.clone()).collect();
        }
        consensus.disagreements.push(describe(&groups));
    }
    Ok(consensus)
}

fn agree_lines(program: &ParsedScript) -> impl Iterator<Item = (usize, &Agree, &Buffer)> {
    let actions = program.actions.iter().enumerate();
    actions.filter_map(|(directive, action)| match action {
        Action::Agree(agree) => Some((directive, agree, &program.buffers[agree.buffer])),
        _ => None,
    })
}

/// Nearness does not carry over from pair to pair, so a result joins a group only if it agrees with every member.
fn groups<'a>(testimonies: &[Testimony<'a>]) -> Vec<Vec<Testimony<'a>>> {
    let mut groups: Vec<Vec<Testimony>> = Vec::new();
    for &testimony in testimonies {
        match groups.iter_mut().find(|group| testimony.belongs_in(group)) {
            Some(group) => group.push(testimony),
            None => groups.push(vec![testimony]),
        }
    }
    groups
}

impl Testimony<'_> {
    fn bits(&self, at: usize) -> u64 {
        self.buffer.element.read(self.bytes, at)
    }

    fn agrees_at(&self, other: &Self, at: usize) -> bool {
        // An axis may give each cell its own bound.
        let bounds = [self.agree.tolerance, other.agree.tolerance];
        let accepts = |bound: &Tolerance| bound.accepts_pair(self.buffer.element, self.bits(at), other.bits(at));
        bounds.iter().all(accepts)
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.bytes == other.bytes || (0..self.agree.indices.len()).all(|at| self.agrees_at(other, at))
    }

    fn belongs_in(&self, group: &[Self]) -> bool {
        // A copy of a member agrees with all that the member does, which spares the comparisons.
        let is_copy_of = |member: &Self| member.bytes == self.bytes && member.agree.tolerance == self.agree.tolerance;
        group.iter().any(is_copy_of) || group.iter().all(|member| self.agrees_with(member))
    }

    fn show(&self, at: usize) -> String {
        let element = self.buffer.element;
        if is_float_poison(element, self.bits(at)) {
            return "never written".to_owned();
        }
        element.show(self.bits(at))
    }

    fn coordinates(&self) -> Values {
        let mut coordinates = self.witness.coordinates.clone();
        coordinates.push(("step".to_owned(), self.witness.name.step().to_owned()));
        coordinates
    }
}

fn describe(groups: &[Vec<Testimony>]) -> Diagnostic {
    let mut speakers: Vec<_> = groups.iter().take(SHOWN_GROUPS).map(|group| group[0]).collect();
    // Under a bound, not every member of the first group is too far from the second.
    let opponent = groups[0].iter().find(|member| !member.agrees_with(&speakers[1]));
    speakers[0] = *opponent.unwrap_or(&speakers[0]);
    let Testimony {
        witness,
        directive,
        agree,
        buffer,
        ..
    } = speakers[0];
    let differs = |&at: &usize| {
        let mut all = speakers.iter();
        all.any(|one| speakers.iter().any(|other| !one.agrees_at(other, at)))
    };
    let differing: Vec<_> = (0..agree.indices.len()).filter(differs).collect();
    let mut table = String::new();
    for &at in differing.iter().take(SHOWN_DIFFERENCES) {
        let values = ('A'..)
            .zip(&speakers)
            .map(|(letter, speaker)| format!("{letter} {}", speaker.show(at)));
        let values = values.collect::<Vec<_>>().join(", ");
        let _ = writeln!(table, "{}[{}]: {values}", buffer.name, agree.indices.start + at);
    }
    if differing.len() > SHOWN_DIFFERENCES {
        let _ = write!(table, "and {} more", differing.len() - SHOWN_DIFFERENCES);
    }
    let has_one_bound = speakers
        .iter()
        .all(|speaker| speaker.agree.tolerance == agree.tolerance);
    let title = format!(
        "the results disagree on {} of {} elements of `{}`{}",
        differing.len(),
        agree.indices.len(),
        buffer.name,
        if has_one_bound {
            agree.tolerance
        } else {
            Tolerance::Exact
        }
    );
    let diagnostic = Diagnostic::new(title)
        .note(describe_groups(groups, &speakers))
        .note(table.trim_end());
    witness
        .script
        .locate(ScriptFailure::at(directive, &agree.span, diagnostic))
}

fn describe_groups(groups: &[Vec<Testimony>], speakers: &[Testimony]) -> String {
    let coordinates_of = |group: &Vec<Testimony>| group.iter().map(Testimony::coordinates).collect();
    let places: Vec<Vec<Values>> = groups.iter().map(coordinates_of).collect();
    let axes = coordinates::parting_axes(&places);
    let mut text = match &axes[..] {
        [] => format!("they form {} groups, which no axis or pair of axes parts", groups.len()),
        axes => format!("they form {} groups, parted by {}", groups.len(), axes.join(" and ")),
    };
    for ((letter, speaker), places) in ('A'..).zip(speakers).zip(&places) {
        let _ = write!(text, "\n{letter}: ");
        if !axes.is_empty() {
            let _ = write!(text, "{}; ", coordinates::describe(places, &axes));
        }
        let name = &speaker.witness.name;
        let _ = write!(text, "{}::{}", name.cell(), name.step());
        if places.len() > 1 {
            let _ = write!(text, " and {} more", places.len() - 1);
        }
    }
    text
}
