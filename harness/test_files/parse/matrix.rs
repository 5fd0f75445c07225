//! The directives of a MATRIX test.

use std::sync::Arc;

use super::keywords::{Directive, Keyword};
use super::prefix::{self, Prefix};
use super::words;
use crate::engines::device;
use crate::engines::inspect;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::config::{Backend, Settings};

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
    pub(super) fn parse(file: Text, directives: &[Directive], settings: &Settings) -> Result<Self, Diagnostic> {
        let (mut targets, mut flags, mut exports) = (Vec::<Target>::new(), Vec::new(), Vec::new());
        let (mut waivers, mut budgets, mut script) = (Vec::new(), Vec::new(), Vec::new());
        for Directive { name, keyword, span } in directives.iter().cloned() {
            let error = |title: String| Diagnostic::new(title).at(file, span.clone(), "");
            let text = String::from_utf8_lossy(&file.bytes[span.clone()]);
            match keyword {
                _ if text.trim_matches([',', ' ', '\t']).is_empty() => return Err(error(format!("{name} is empty"))),
                Keyword::Matrix => {
                    let target = Target::parse(file, span.clone(), settings)?;
                    if targets
                        .iter()
                        .any(|earlier| earlier.backend.name == target.backend.name)
                    {
                        return Err(error(format!("a second MATRIX line for {}", target.backend.name)));
                    }
                    targets.push(target);
                }
                Keyword::Flags => {
                    let words = shlex::split(&text).ok_or_else(|| error("FLAGS has an unclosed quote".into()))?;
                    flags.extend(words.into_iter().map(|word| (word, span.clone())));
                }
                Keyword::Exports if text.ends_with(',') => {
                    return Err(
                        error("EXPORTS ends in a comma".into()).help("start each line of names with `EXPORTS:`")
                    );
                }
                Keyword::Exports => {
                    let text = text
                        .split("//")
                        .next()
                        .filter(|names| !names.is_empty())
                        .unwrap_or(&text);
                    exports.extend(
                        text.split([',', ' ', '\t'])
                            .filter(|name| !name.is_empty())
                            .map(str::to_owned),
                    );
                }
                Keyword::Waive => waivers.push((waiver(file, span.clone())?, span)),
                Keyword::Budget => {
                    budgets.push((
                        inspect::Budget::parse(&text).map_err(|cause| error(cause.to_string()))?,
                        span,
                    ));
                }
                Keyword::Buffer => script.push((device::Keyword::Buffer, span)),
                Keyword::Launch => script.push((device::Keyword::Launch, span)),
                Keyword::Expect => script.push((device::Keyword::Expect, span)),
                Keyword::Names => {}
            }
        }
        let prefixes = prefix::scan(file, &targets, settings)?;
        let script = device::Script::parse(file, &script)?;
        Ok(Self {
            source: file.bytes.to_vec(),
            targets,
            flags,
            prefixes,
            exports,
            waivers,
            budgets,
            script,
        })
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
    match words
        .iter()
        .position(|word| word == "because")
        .filter(|at| at + 1 < words.len())
    {
        Some(1) => Ok(inspect::Waiver { rule, subject: None }),
        Some(2) => Ok(inspect::Waiver {
            rule,
            subject: Some(words[1].clone()),
        }),
        _ => Err(error("a waiver needs a reason".into()).help(format!("write `WAIVE: {rule} [NAME] because REASON`"))),
    }
}
