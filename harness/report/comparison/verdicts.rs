//! A test's verdict on both sides.

use serde::Serialize;

use super::{Comparison, Sides};
use crate::execute::Code;
use crate::report::Record;

#[derive(Clone, Serialize)]
pub struct TestVerdict {
    pub name: String,
    #[serde(serialize_with = "by_name")]
    pub code: Code,
    /// One line on why it failed or was skipped.
    pub reason: String,
    pub output: String,
}

fn by_name<S: serde::Serializer>(code: &Code, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(code.name())
}

impl TestVerdict {
    pub fn of(record: &Record) -> Self {
        Self {
            name: record.name.to_string(),
            code: record.code(),
            reason: record.headline().to_owned(),
            output: record.text(false),
        }
    }
}

/// A side is `None` if it has no such test.
#[derive(Serialize)]
pub struct VerdictChange(pub Sides<Option<TestVerdict>>);

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerdictKind {
    Worse,
    Changed,
    /// The same failure, which the other side does not explain.
    StillFailing,
    OneSided,
}

impl VerdictChange {
    pub(super) fn kind(&self) -> VerdictKind {
        let passes = |code| matches!(code, Code::Pass | Code::FlakyPass);
        let codes = self.codes();
        match (codes.before, codes.after) {
            (Some(before), Some(after)) if before == after => VerdictKind::StillFailing,
            (Some(before), Some(after)) if passes(before) && !passes(after) => VerdictKind::Worse,
            (before, Some(after)) if after.is_failure() && !before.is_some_and(Code::is_failure) => VerdictKind::Worse,
            (Some(_), Some(_)) => VerdictKind::Changed,
            _ => VerdictKind::OneSided,
        }
    }

    pub(super) fn fails_the_comparison(&self) -> bool {
        let is_broken = self.codes().both().contains(&&Some(Code::Unresolved));
        is_broken || self.is_of_whole_file() || self.kind() == VerdictKind::Worse
    }

    /// One test stands for both sides, as an AGREE does. It is listed only if it failed, perhaps because they differ.
    fn is_of_whole_file(&self) -> bool {
        let names = self.0.map(|verdict| verdict.as_ref().map(|verdict| &verdict.name));
        names.before == names.after
    }

    pub(super) fn codes(&self) -> Sides<Option<Code>> {
        self.0.map(|verdict| verdict.as_ref().map(|verdict| verdict.code))
    }

    pub(super) fn transition(&self) -> String {
        let names = self.codes().map(|code| code.map_or("no test", Code::name));
        if self.is_of_whole_file() {
            return names.after.to_owned();
        }
        format!("{} -> {}", names.before, names.after)
    }

    /// The later side, unless only the earlier has something to explain.
    pub(super) fn telling_side(&self) -> Option<&TestVerdict> {
        let Sides { before, after } = &self.0;
        let mut verdicts = after.iter().chain(before);
        let explained = verdicts.clone().find(|verdict| !verdict.reason.is_empty());
        explained.or(verdicts.next())
    }
}

impl Comparison {
    pub(super) fn count_of(&self, kind: VerdictKind) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.kind() == kind).count()
    }

    pub fn verdict_summary(&self) -> String {
        let is_one_sided = |verdict: &&VerdictChange| verdict.codes().both().contains(&&None);
        let one_sided = self.verdicts.iter().filter(is_one_sided).count();
        let still_failing = self.count_of(VerdictKind::StillFailing);
        let is_across =
            |verdict: &&VerdictChange| verdict.is_of_whole_file() && verdict.kind() == VerdictKind::StillFailing;
        let across = self.verdicts.iter().filter(is_across).count();
        let changed = self.verdicts.len() - one_sided - still_failing;
        let mut text = format!("{changed} changed, of {} compared", self.counts.compared);
        let others = [
            (still_failing - across, "failing on both sides"),
            (across, "failing across the sides, which may disagree"),
            (self.counts.skipped_on_both_sides, "skipped on both sides"),
            (one_sided, "on one side only"),
            (self.counts.left_out, &format!("without the axis `{}`", self.axis)),
        ];
        for (number, meaning) in others {
            if number > 0 {
                text += &format!("; {number} {meaning}");
            }
        }
        text
    }
}
