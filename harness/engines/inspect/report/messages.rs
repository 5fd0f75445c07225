//! Findings, warnings and errors as text. What many modules have in common is shown once.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::printable;
use crate::engines::inspect::survey::{FileSurvey, SHOWN_FINDINGS};
use crate::ground::diagnostic::Text;
use crate::ground::obstacle::{self, Obstacle};

/// How many further modules a message names.
const NAMED_MODULES: usize = 3;

pub fn write_findings(survey: &FileSurvey, out: &mut dyn Write) -> io::Result<()> {
    let groups = grouped(survey.findings.iter().enumerate(), |(index, placed)| {
        // Only modules repeat each other, so a finding about the file itself stands alone.
        let own_index = placed.module.is_none().then_some(*index);
        (own_index, placed.finding.rule, &placed.finding.message)
    });
    let mut counts = BTreeMap::<_, usize>::new();
    for group in groups {
        let (_, first) = group[0];
        let count = counts.entry(first.finding.rule).or_default();
        *count += 1;
        if *count > SHOWN_FINDINGS {
            continue;
        }
        let name = &survey.place(first.module.as_deref().unwrap_or_default());
        let mut diagnostic = match &first.with_excerpt {
            Some(diagnostic) => diagnostic.clone(),
            None => first.finding.diagnostic(Text { name, bytes: b"" }),
        };
        let mut modules: Vec<_> = group
            .iter()
            .filter_map(|(_, placed)| placed.module.as_deref())
            .collect();
        modules.dedup();
        diagnostic.notes.extend(also_in(&modules));
        writeln!(out, "{diagnostic}")?;
    }
    for (rule, count) in counts.into_iter().filter(|(_, count)| *count > SHOWN_FINDINGS) {
        let more = count - SHOWN_FINDINGS;
        writeln!(out, "... and {more} more [{rule}]; --json lists them all")?;
    }
    Ok(())
}

pub fn write_warnings(survey: &FileSurvey, out: &mut dyn Write) -> io::Result<()> {
    let mut warnings = Vec::new();
    for part in survey.unread.iter().filter(|part| !survey.is_error(part)) {
        let text = format!("embedded code was not read: {}", part.obstacle.reason());
        warnings.push((part.name.as_str(), text));
    }
    for module in survey.modules() {
        warnings.extend(
            module
                .advisories
                .iter()
                .map(|text| (module.name.as_str(), text.clone())),
        );
    }
    let groups = grouped(warnings.iter(), |(_, text)| text);
    // A validator keeps the warnings of one module within bounds itself.
    let most = if survey.embedded.is_empty() {
        groups.len()
    } else {
        SHOWN_FINDINGS
    };
    for group in groups.iter().take(most) {
        let (name, text) = group[0];
        let names: Vec<_> = group.iter().map(|(name, _)| *name).collect();
        let others = also_in(&names).map_or_else(String::new, |others| format!("; {others}"));
        writeln!(
            out,
            "warning: {}",
            printable(&format!("{}: {text}{others}", survey.place(name)))
        )?;
    }
    if groups.len() > most {
        writeln!(out, "... and {} more warnings", groups.len() - most)?;
    }
    if survey.unsearched > 0 {
        let FileSurvey {
            file_name, unsearched, ..
        } = survey;
        writeln!(
            out,
            "warning: {file_name}: {unsearched} cubins were not searched, since every banned pattern was already found"
        )?;
    }
    Ok(())
}

pub fn write_errors(survey: &FileSurvey, out: &mut dyn Write) -> io::Result<()> {
    let unread = survey.unread.iter().filter(|part| survey.is_error(part));
    let groups = grouped(unread, |part| part.obstacle.reason());
    for group in groups.iter().take(SHOWN_FINDINGS) {
        let first = group[0];
        let mut diagnostic = obstacle::broken(&format!("{}: {}", survey.place(&first.name), first.obstacle.reason()));
        let names: Vec<_> = group.iter().map(|part| part.name.as_str()).collect();
        diagnostic.notes.extend(also_in(&names));
        if let (Obstacle::Unsupported(_), Some(flag)) = (&first.obstacle, survey.flag_that_needs_all) {
            diagnostic = diagnostic.note(format!("{flag} cannot hold for code that was not read"));
        }
        if survey.own.is_some() && !first.name.is_empty() {
            diagnostic = diagnostic.help("to inspect only the host's code, pass --host-only");
        }
        writeln!(out, "{diagnostic}")?;
    }
    if groups.len() > SHOWN_FINDINGS {
        writeln!(
            out,
            "... and {} more errors; --json lists them all",
            groups.len() - SHOWN_FINDINGS
        )?;
    }
    survey.errors.iter().try_for_each(|error| writeln!(out, "{error}"))
}

/// In the order in which each key first occurs.
fn grouped<T, Key: Eq + Hash>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> Key) -> Vec<Vec<T>> {
    let mut indices = FxHashMap::default();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let index = *indices.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Names the modules after the first.
fn also_in(modules: &[&str]) -> Option<String> {
    let others = modules.get(1..)?;
    if others.is_empty() {
        return None;
    }
    let (named, rest) = others.split_at(others.len().min(NAMED_MODULES));
    let named = printable(&named.join(", "));
    Some(match rest.len() {
        0 => format!("also in {named}"),
        more => format!("also in {named} and {more} more"),
    })
}
