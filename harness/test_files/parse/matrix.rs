//! The directives of a MATRIX test.

use std::sync::Arc;

use super::keywords::Keyword;
use super::prefix::{self, Prefix};
use super::table::DirectiveTable;
use super::words;
use crate::engines::device;
use crate::engines::inspect;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::config::{Backend, Settings};

#[derive(Default)]
pub struct MatrixTest {
    pub source: Vec<u8>,
    pub targets: Vec<Target>,
    /// Each with the text of its directive.
    pub flags: Vec<(String, Span)>,
    pub prefixes: Vec<Prefix>,
    pub exports: Vec<String>,
    pub waivers: Vec<(inspect::Waiver, Span)>,
    pub budgets: Vec<(inspect::Budget, Span)>,
    pub script: device::Script,
}

/// One MATRIX line.
pub struct Target {
    pub backend: Arc<Backend>,
    /// The axes that the line narrows, `llvm` among them, with the values that it keeps.
    pub narrowed: Vec<(String, Vec<String>)>,
    pub span: Span,
}

impl MatrixTest {
    pub(super) fn parse(file: Text, table: &DirectiveTable, settings: &Settings) -> Result<Self, Diagnostic> {
        let mut test = Self {
            source: file.bytes.to_vec(),
            ..Self::default()
        };
        let mut script = Vec::new();
        for (keyword, entry) in table.keywords().filter(|(keyword, _)| keyword.is_ours()) {
            let span = entry.text.clone();
            let error = |title: String| Diagnostic::new(title).at(file, entry.text.clone(), "");
            let text = String::from_utf8_lossy(&file.bytes[span.clone()]);
            // A FLAGS line with only a remark is how its flags are switched off.
            let is_parked = keyword == Keyword::Flags && entry.remark.is_some();
            if text.trim_matches([',', ' ', '\t']).is_empty() && !is_parked {
                return Err(error(format!("{} is empty", keyword.name())));
            }
            match keyword {
                Keyword::Matrix => test.add_target(file, span, settings)?,
                Keyword::Flags => {
                    let words = shlex::split(&text).ok_or_else(|| error("FLAGS has an unclosed quote".into()))?;
                    test.flags.extend(words.into_iter().map(|word| (word, span.clone())));
                }
                Keyword::Names if text != "any" => {
                    return Err(error("NAMES takes only `any`".into()).help("did you mean `NAMES: any`?"));
                }
                Keyword::Exports if text.ends_with(',') => {
                    let error = error("EXPORTS ends in a comma".into());
                    return Err(error.help("start each line of names with `EXPORTS:`"));
                }
                Keyword::Exports => {
                    let names = text.split([',', ' ', '\t']).filter(|name| !name.is_empty());
                    test.exports.extend(names.map(str::to_owned));
                }
                Keyword::Waive => test.waivers.push((waiver(file, span.clone())?, span)),
                Keyword::Budget => {
                    let budget = inspect::Budget::parse(&text).map_err(|cause| error(cause.to_string()))?;
                    test.budgets.push((budget, span));
                }
                Keyword::Buffer => script.push((device::Keyword::Buffer, span)),
                Keyword::Launch => script.push((device::Keyword::Launch, span)),
                Keyword::Expect => script.push((device::Keyword::Expect, span)),
                _ => {}
            }
        }
        test.prefixes = prefix::of_checks(file, table, &test.targets, settings)?;
        test.script = device::Script::parse(file, &script)?;
        Ok(test)
    }

    fn add_target(&mut self, file: Text, span: Span, settings: &Settings) -> Result<(), Diagnostic> {
        let target = Target::parse(file, span.clone(), settings)?;
        let name = &target.backend.name;
        if self.targets.iter().any(|earlier| earlier.backend.name == *name) {
            return Err(Diagnostic::new(format!("a second MATRIX line for {name}")).at(file, span, ""));
        }
        self.targets.push(target);
        Ok(())
    }
}

impl Target {
    fn parse(file: Text, span: Span, settings: &Settings) -> Result<Self, Diagnostic> {
        let error = |title: String, span: Span| Diagnostic::new(title).at(file, span, "");
        let mut words = words(file.bytes, span.clone());
        let (name, name_span) = words.next().unwrap_or_default();
        let backends = settings.backends();
        let Some(backend) = backends.get(&*name).cloned() else {
            return Err(error(format!("unknown backend `{name}`"), name_span).suggest(&name, backends.keys()));
        };
        let mut narrowed: Vec<(String, Vec<String>)> = Vec::new();
        for (word, at) in words {
            let Some((axis, values)) = word.split_once('=') else {
                let spellings = backend
                    .axes
                    .iter()
                    .flat_map(|axis| axis.values.iter().map(move |value| (axis, value)));
                let nearest = spellings.min_by_key(|(_, value)| crate::ground::spelling::distance(&word, value));
                return Err(
                    error(format!("expected AXIS=VALUE,VALUE with no blanks, found `{word}`"), at)
                        .suggest(&word, nearest.map(|(axis, value)| format!("{}={value}", axis.name))),
                );
            };
            if values.is_empty() || values.ends_with(',') {
                return Err(
                    error(format!("a value is missing after `{word}`"), at).help("leave no blank in a list of values")
                );
            }
            if narrowed.iter().any(|(earlier, _)| earlier == axis) {
                return Err(error(format!("the axis `{axis}` is given twice"), at));
            }
            let values: Vec<_> = values.split(',').map(str::to_owned).collect();
            check_axis(&[&backend], axis, &values).map_err(|error| error.at(file, at, ""))?;
            narrowed.push((axis.to_owned(), values));
        }
        Ok(Self {
            backend,
            narrowed,
            span,
        })
    }

    pub fn narrowing(&self, axis: &str) -> Option<&[String]> {
        self.narrowed
            .iter()
            .find(|(name, _)| name == axis)
            .map(|(_, values)| values.as_slice())
    }
}

/// Checks that one of `backends` has this axis, and each of these values on it.
pub fn check_axis(backends: &[&Backend], axis: &str, values: &[String]) -> Result<(), Diagnostic> {
    let axes = || backends.iter().flat_map(|backend| &backend.axes);
    let valid: Vec<_> = axes()
        .filter(|known| known.name == axis)
        .flat_map(|known| &known.values)
        .collect();
    if axis == "llvm" {
        return match values.iter().find(|value| value.parse::<u32>().is_err()) {
            Some(value) => Err(Diagnostic::new(format!("`{value}` is not an LLVM version")).help("write `llvm=19`")),
            None => Ok(()),
        };
    }
    if valid.is_empty() {
        let names = axes().map(|known| known.name.as_str()).chain(["llvm"]);
        return Err(Diagnostic::new(format!("unknown axis `{axis}`")).suggest(axis, names));
    }
    match values.iter().find(|value| !valid.contains(value)) {
        Some(value) => {
            Err(Diagnostic::new(format!("`{value}` is not a value of the axis `{axis}`")).suggest(value, valid))
        }
        None => Ok(()),
    }
}

fn waiver(file: Text, span: Span) -> Result<inspect::Waiver, Diagnostic> {
    let words: Vec<_> = words(file.bytes, span.clone())
        .map(|(word, _)| word.into_owned())
        .collect();
    let error = |title: String| Diagnostic::new(title).at(file, span.clone(), "");
    let rule = words.first().cloned().unwrap_or_default();
    if !inspect::RULE_NAMES.contains(&rule.as_str()) {
        return Err(error(format!("unknown rule `{rule}`")).suggest(&rule, inspect::RULE_NAMES));
    }
    let subject = match words.iter().position(|word| word == "because") {
        Some(1) if words.len() > 2 => None,
        Some(2) if words.len() > 3 => Some(words[1].clone()),
        _ => {
            let error = error("a waiver needs a reason".into());
            return Err(error.help(format!("write `WAIVE: {rule} [NAME] because REASON`")));
        }
    };
    let names_one = subject
        .as_ref()
        .is_some_and(|name| name.contains(|c| c != '*' && c != '?'));
    if rule == "exports" && !names_one {
        let error = error("this waiver cancels every EXPORTS line".into());
        return Err(error.help("name the export that may be missing: `WAIVE: exports NAME because REASON`"));
    }
    Ok(inspect::Waiver { rule, subject })
}
