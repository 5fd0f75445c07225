//! Repairs checks that fail on value names alone, with the tightest wildcards that keep the flow of values.

mod identity;
mod values;
pub mod variables;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;

use crate::engines::matcher::{self, Binding, Checks, Directive, Kind, Options};
use crate::ground::diagnostic::{Span, Text};
use crate::ground::edit::{apply, line_end};
use identity::{Reading, Witnesses, directive_at};
use variables::Namer;

/// With more renamed values than this, no search is made for those that could stay as written.
const MINIMISED_VALUES: usize = 16;

/// One call of the matcher, with the checks' options and the output.
pub type Trial<'a> = (&'a Options, &'a [u8]);

pub struct Repair {
    pub source: Vec<u8>,
    /// Each name as written, with one that it has where the checks failed.
    pub renamed: Vec<(String, String)>,
}

/// One value, with every place where the checks name it.
#[derive(Default)]
struct Value {
    /// By their starts.
    places: BTreeMap<usize, (Span, Directive)>,
    written: String,
    actual: BTreeSet<String>,
    /// Its name in a trial that fails.
    misnamed: Option<String>,
}

fn passes(source: &[u8], (options, output): Trial) -> bool {
    Checks::parse(source, options).is_ok_and(|checks| checks.run(output).passed())
}

fn bare(name: &str) -> &str {
    name.trim_start_matches('%')
}

/// `None` if more than names differ. `others` are the options of calls that cannot be tried here.
pub fn repair(source: &[u8], trials: &[Trial], others: &[Options]) -> Option<Repair> {
    let mut values = values(source, trials)?;
    values.retain(|value| value.misnamed.is_some());
    let users: Vec<_> = trials
        .iter()
        .map(|(options, _)| *options)
        .chain(others)
        .map(Options::check_prefixes)
        .collect();
    add_negative_places(source, &mut values, trials);
    let holding = |values: &[&Value]| {
        rewritten(source, values, &users).filter(|new| trials.iter().all(|trial| passes(new, *trial)))
    };
    let mut needed: Vec<_> = values.iter().collect();
    let mut best = holding(&needed)?;
    // FileCheck finds `%add` in `%add5`, so a name may differ and still do.
    for index in (0..needed.len()).rev().filter(|_| values.len() <= MINIMISED_VALUES) {
        let fewer = [&needed[..index], &needed[index + 1..]].concat();
        if let Some(smaller) = holding(&fewer) {
            (needed, best) = (fewer, smaller);
        }
    }
    let renamed = needed
        .iter()
        .filter_map(|it| Some((format!("%{}", it.written), format!("%{}", it.misnamed.as_ref()?))));
    Some(Repair {
        source: best,
        renamed: renamed.collect(),
    })
}

fn values(source: &[u8], trials: &[Trial]) -> Option<Vec<Value>> {
    let (mut values, mut value_at) = (Vec::<Value>::new(), HashMap::<usize, usize>::new());
    let mut witnesses = Witnesses::new();
    let mut judged: Vec<_> = trials.iter().map(|&trial| (!passes(source, trial), trial)).collect();
    // Those that pass go first, as they show what each name stands for.
    judged.sort_by_key(|(fails, _)| *fails);
    for (fails, (options, output)) in judged {
        let checks = Checks::parse(
            source,
            &Options {
                any_names: true,
                record_matches: true,
                ..options.clone()
            },
        )
        .ok()?;
        let (verdict, directives) = (checks.run(output), checks.directives());
        let reading = Reading::new(source, options, directives, &verdict, output);
        if !fails {
            reading.testify(&mut witnesses);
        } else if !verdict.passed() || !reading.is_only_renamed(&witnesses) {
            return None;
        }
        let labels: Vec<_> = directives
            .iter()
            .filter(|it| it.kind == Kind::Label)
            .map(|it| it.span.start)
            .collect();
        let mut current = HashMap::new();
        for Binding {
            written, actual, span, ..
        } in verdict.bindings.iter().filter(|_| verdict.passed())
        {
            let key = (
                labels.partition_point(|&label| label < span.start),
                bare(written),
                bare(actual),
            );
            // A name that is defined anew belongs to the next function, even with no label between.
            let is_definition = source[span.end..].starts_with(b" =");
            let earlier = current
                .get(&key)
                .copied()
                .filter(|&(_, is_defined)| !(is_defined && is_definition));
            let index = earlier
                .map(|(index, _)| index)
                .or(value_at.get(&span.start).copied())
                .unwrap_or(values.len());
            values.resize_with(values.len().max(index + 1), Value::default);
            if let Some(other) = value_at.insert(span.start, index).filter(|&other| other != index) {
                let other = std::mem::take(&mut values[other]);
                value_at.extend(other.places.keys().map(|&start| (start, index)));
                values[index].places.extend(other.places);
                values[index].actual.extend(other.actual);
                values[index].misnamed = values[index].misnamed.take().or(other.misnamed);
            }
            current.insert(
                key,
                (
                    index,
                    is_definition || earlier.is_some_and(|(_, is_defined)| is_defined),
                ),
            );
            let value = &mut values[index];
            value.places.insert(
                span.start,
                (span.clone(), directives[directive_at(directives, span.start)].clone()),
            );
            value.written = bare(written).to_owned();
            value.actual.insert(bare(actual).to_owned());
            if fails && written != actual {
                value.misnamed.get_or_insert_with(|| bare(actual).to_owned());
            }
        }
    }
    Some(values)
}

/// A -NOT that kept the old name would forbid nothing.
fn add_negative_places(source: &[u8], values: &mut [Value], trials: &[Trial]) {
    let prefixes: BTreeSet<_> = trials
        .iter()
        .flat_map(|(options, _)| options.check_prefixes())
        .collect();
    let options = Options {
        prefixes: prefixes.into_iter().map(str::to_owned).collect(),
        never: true,
        ..Options::default()
    };
    let directives: Vec<_> = matcher::scan(source, &options).flatten().collect();
    let labels: Vec<_> = directives
        .iter()
        .filter(|it| it.kind == Kind::Label)
        .map(|it| it.span.start)
        .collect();
    let block = |offset: usize| labels.partition_point(|&label| label < offset);
    let mut by_name = HashMap::new();
    for (index, value) in values.iter().enumerate() {
        by_name.extend(
            value
                .places
                .keys()
                .map(|&start| ((block(start), value.written.clone()), index)),
        );
    }
    for directive in directives
        .iter()
        .filter(|directive| directive.kind.is_negative() && !directive.literal)
    {
        for start in source[directive.pattern.clone()]
            .find_iter("%")
            .map(|at| directive.pattern.start + at)
        {
            let rest = &source[start + 1..directive.pattern.end];
            let name = &rest[..rest.iter().take_while(|&&it| is_name_byte(it)).count()];
            let is_whole = !rest[name.len()..].starts_with(b"{{") && !source[..start].ends_with(b"[[");
            if let Some(&index) = by_name
                .get(&(block(start), name.to_str_lossy().into_owned()))
                .filter(|_| is_whole)
            {
                values[index]
                    .places
                    .insert(start, (start..start + 1 + name.len(), directive.clone()));
            }
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.$".contains(&byte)
}

/// What all the names start with, and what they end with. The written one counts, as a cell elsewhere may have it.
fn common_ends(value: &Value) -> (String, String) {
    let names: Vec<_> = value
        .actual
        .iter()
        .chain([&value.written])
        .map(String::as_bytes)
        .collect();
    let shortest = names.iter().map(|name| name.len()).min().unwrap_or(0);
    let first = names[0];
    let is_plain = names.iter().copied().flatten().all(|&byte| is_name_byte(byte));
    let start = (0..shortest)
        .take_while(|&at| is_plain && names.iter().all(|name| name[at] == first[at]))
        .count();
    let from_end = |name: &[u8], at: usize| name[name.len() - 1 - at];
    let end = (0..shortest - start)
        .take_while(|&at| is_plain && names.iter().all(|it| from_end(it, at) == from_end(first, at)));
    (
        first[..start].to_str_lossy().into(),
        first[first.len() - end.count()..].to_str_lossy().into(),
    )
}

/// `users` has the prefixes of each call. `None` if a place would define the value for one, and use it for another.
fn rewritten(source: &[u8], values: &[&Value], users: &[Vec<&str>]) -> Option<Vec<u8>> {
    let keywords = crate::ground::llvm_names::LIT_KEYWORDS
        .iter()
        .map(|word| word.trim_end_matches(':'));
    let reserved: Vec<_> = users
        .iter()
        .flatten()
        .copied()
        .chain(keywords)
        .map(str::to_owned)
        .collect();
    let (mut namer, mut edits, mut split_labels) = (Namer::new(&reserved), Vec::new(), BTreeMap::new());
    namer.avoid(&source.to_str_lossy());
    for value in values {
        let (start, end) = common_ends(value);
        // The line that opens a block has no `%`, which a wildcard needs.
        let is_block = value.places.keys().any(|&at| source[at] != b'%');
        let regex = format!("{start}[^ ,]*{end}").replace('.', r"\.").replace('$', r"\$");
        let (mut definers, mut followers) = (HashSet::<&usize>::new(), HashSet::new());
        for prefixes in users {
            let seen = value
                .places
                .iter()
                .filter(|(_, (_, directive))| prefixes.contains(&&*directive.prefix));
            let mut seen = seen
                .skip_while(|(_, (_, directive))| directive.kind.is_negative())
                .map(|(start, _)| start);
            definers.extend(seen.next());
            followers.extend(seen);
        }
        if !definers.is_disjoint(&followers) {
            return None;
        }
        let name = (!followers.is_empty()).then(|| namer.fresh(&value.written));
        for (at, (span, directive)) in &value.places {
            let sigil = if is_block && source[*at] == b'%' { "%" } else { "" };
            let text = match name
                .as_ref()
                .filter(|_| definers.contains(at) || followers.contains(at))
            {
                Some(name) if followers.contains(at) => format!("{sigil}[[{name}]]"),
                Some(name) if is_block => format!("{sigil}[[{name}:{regex}]]"),
                Some(name) => format!("[[{name}=%{start}*{end}]]"),
                None if is_block => format!("{sigil}{{{{{regex}}}}}"),
                None => format!("[[%{start}*{end}]]"),
            };
            edits.push((span.clone(), text));
            if directive.kind == Kind::Label && name.is_some() {
                split_labels.insert(directive.span.start, directive);
            }
        }
    }
    // A label may have no variable, so its parameters move to a -SAME line.
    for label in split_labels.into_values() {
        let pattern = &source[label.pattern.clone()];
        let function = pattern.find("@")?;
        let at = label.pattern.start + function + pattern[function..].find("(")? + 1;
        let opening = source[Text {
            name: "",
            bytes: source,
        }
        .line_at(at)
        .start..label.span.start]
            .to_str_lossy();
        edits.push((at..at, format!("{}{opening}{}-SAME: ", line_end(source), label.prefix)));
    }
    Some(apply(source, edits))
}

/// The first few, and the number of the rest.
pub fn listed(items: impl Iterator<Item = String>) -> String {
    const SHOWN: usize = 3;
    let items: Vec<_> = items.collect();
    let rest = items
        .len()
        .checked_sub(SHOWN)
        .filter(|&rest| rest > 0)
        .map(|rest| format!(" and {rest} more"));
    items[..items.len().min(SHOWN)].join(", ") + &rest.unwrap_or_default()
}
