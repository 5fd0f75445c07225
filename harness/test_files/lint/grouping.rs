//! Folds many findings of one kind into one message.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use super::finding::DeadCheck;
use crate::ground::diagnostic::{Diagnostic, Text};

/// Up to this many different faults of one kind, such as three misspelt words, each get their own correction.
const SHOWN_OF_A_KIND: usize = 3;
/// The most lines that a note lists.
const LISTED_LINES: usize = 10;

/// `findings` are in the order of the file, and so are the messages.
pub fn grouped(source: Text, findings: &[&DeadCheck]) -> Vec<Diagnostic> {
    let mut faults_by_kind = HashMap::<_, HashSet<_>>::new();
    for finding in findings {
        let faults = faults_by_kind.entry(discriminant(&finding.fault)).or_default();
        faults.insert(&finding.fault);
    }
    let mut groups: Vec<Vec<&DeadCheck>> = Vec::new();
    for &finding in findings {
        let kind = discriminant(&finding.fault);
        let is_one_of_many = faults_by_kind[&kind].len() > SHOWN_OF_A_KIND;
        let is_alike =
            |first: &DeadCheck| first.fault == finding.fault || is_one_of_many && discriminant(&first.fault) == kind;
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
        .iter()
        .map(|group| diagnostic(source, group[0], &group[1..]))
        .collect()
}

fn diagnostic(source: Text, first: &DeadCheck, others: &[&DeadCheck]) -> Diagnostic {
    let message = first.diagnostic(source);
    let listed = others.iter().take(LISTED_LINES);
    let mut lines: Vec<_> = listed
        .map(|other| source.line_number(other.span.start).to_string())
        .collect();
    if others.len() > LISTED_LINES {
        lines.push("...".into());
    }
    let lines = lines.join(", ");
    let is_same = others.iter().all(|other| other.fault == first.fault);
    let fault = if is_same {
        "the same fault"
    } else {
        "a fault of this kind"
    };
    match others.len() {
        0 => message,
        1 => message.note(format!("one more line has {fault}: {lines}")),
        more => message.note(format!("{more} more lines have {fault}: {lines}")),
    }
}
