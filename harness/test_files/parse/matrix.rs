//! The directives of a MATRIX test, as they stand for all of its cells.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::axes::{self, TestAxis};
use super::cell_directives::CellDirectives;
use super::keywords::Keyword;
use super::limits::{self, Limit};
use super::prefix::{self, Prefix};
use super::table::{DirectiveTable, TableEntry};
use super::target::Target;
use crate::engines::matcher;
use crate::ground::coordinates::Values;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::ground::memo::Memo;
use crate::test_files::config::{Axis, Backend, Settings};

/// The output whose registers may carry a `.reuse`.
const MACHINE_CODE: &str = "SASS";

#[derive(Default)]
pub struct MatrixTest {
    name: String,
    /// Where the paths in its directives start.
    folder: PathBuf,

    pub source: Vec<u8>,
    pub targets: Vec<Target>,
    pub axes: Vec<TestAxis>,
    pub prefixes: Vec<Prefix>,
    /// Those of our keywords, and those of lit's that have limits.
    pub lines: Vec<KeywordLine>,
    /// By the lines that hold in a cell, and the values that those name. Most tests have one for all cells.
    resolved: Memo<(Vec<usize>, Values), Result<Arc<CellDirectives>, Diagnostic>>,
}

pub struct KeywordLine {
    pub keyword: Keyword,
    pub limits: Vec<Limit>,
    /// The keyword with its limits.
    pub name: Span,
    pub text: Span,
}

impl MatrixTest {
    pub(super) fn parse(
        file: Text,
        folder: &Path,
        table: &DirectiveTable,
        settings: &Settings,
    ) -> Result<Self, Diagnostic> {
        let mut test = Self {
            name: file.name.to_owned(),
            folder: folder.to_owned(),
            source: file.bytes.to_vec(),
            ..Self::default()
        };
        for (keyword, entry) in table.keywords().filter(|(keyword, _)| keyword.is_ours()) {
            refuse_empty(file, keyword, entry)?;
        }
        test.add_targets(file, table, settings)?;
        let backends = prefix::backends(&test.targets, settings);
        for (keyword, entry) in table.keywords() {
            if keyword.is_ours() || entry.has_limits() {
                test.lines.extend(KeywordLine::parse(file, keyword, entry, &backends)?);
            }
        }
        if test.axes.is_empty() && test.lines.iter().all(|line| line.limits.is_empty()) {
            test.resolve((0..test.lines.len()).collect(), &[])?;
        }
        test.prefixes = prefix::of_checks(file, table, &test.targets, settings)?;
        Ok(test)
    }

    fn add_targets(&mut self, file: Text, table: &DirectiveTable, settings: &Settings) -> Result<(), Diagnostic> {
        let backends = prefix::backends(&[], settings);
        let mut limited_axes: Vec<(Vec<Limit>, Axis)> = Vec::new();
        for entry in table.entries().iter().filter(|entry| entry.is(Keyword::Axis)) {
            let Some(line) = KeywordLine::parse(file, Keyword::Axis, entry, &backends)? else {
                continue;
            };
            let is_backend = |limit: &Limit| matches!(limit, Limit::Value { axis, .. } if axis == "backend");
            if !line.limits.iter().all(is_backend) {
                return Err(Diagnostic::new("only a backend can limit an AXIS line").at(file, line.name, ""));
            }
            for own in axes::parse(file, &line.text)? {
                limited_axes.push((line.limits.clone(), own.axis.clone()));
                self.axes.push(own);
            }
        }
        let own_axes = |backend: &Backend| {
            let holding = limited_axes
                .iter()
                .filter(|(limits, _)| limits::all_hold(limits, backend, &[], None));
            holding.map(|(_, axis)| axis.clone()).collect()
        };
        for entry in table.entries().iter().filter(|entry| entry.is(Keyword::Matrix)) {
            let target = Target::parse(file, entry.text.clone(), settings, own_axes)?;
            let name = &target.backend.name;
            if self.targets.iter().any(|earlier| earlier.backend.name == *name) {
                return Err(Diagnostic::new(format!("a second MATRIX line for {name}")).at(file, target.span, ""));
            }
            self.targets.push(target);
        }
        // Lines for different backends may give one axis different values, and it is still one axis.
        let mut names = std::collections::HashSet::new();
        self.axes.retain(|own| names.insert(own.axis.name.clone()));
        Ok(())
    }

    /// Whether a BUFFER line declares what `target` names, as in `y` or `y[0..8]`.
    pub fn has_buffer(&self, target: &str) -> bool {
        let name = target.split('[').next().map(str::as_bytes);
        let mut buffers = self.lines.iter().filter(|line| line.keyword == Keyword::Buffer);
        buffers.any(|line| self.source[line.text.clone()].fields().next() == name)
    }

    pub fn text(&self) -> Text<'_> {
        Text {
            name: &self.name,
            bytes: &self.source,
        }
    }

    /// Whether some cell may have a directive with this keyword.
    pub fn has(&self, keyword: Keyword) -> bool {
        self.lines.iter().any(|line| line.keyword == keyword)
    }

    /// What the keywords say in a cell of `backend` with these values.
    pub fn directives(
        &self,
        backend: &Backend,
        values: &[(String, String)],
        llvm: Option<u32>,
    ) -> Result<Arc<CellDirectives>, Diagnostic> {
        let mut holding = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            if limits::all_hold(&line.limits, backend, values, llvm) {
                holding.push(index);
            }
        }
        self.resolve(holding, values)
    }

    fn resolve(&self, holding: Vec<usize>, values: &[(String, String)]) -> Result<Arc<CellDirectives>, Diagnostic> {
        let lines: Vec<_> = holding.iter().map(|&index| &self.lines[index]).collect();
        let mut named = Values::new();
        for own in &self.axes {
            let placeholder = own.placeholder();
            let names_it = |line: &&&KeywordLine| self.source[line.text.clone()].contains_str(&placeholder);
            let Some(line) = lines.iter().find(names_it) else {
                continue;
            };
            match values.iter().find(|(axis, _)| *axis == own.axis.name) {
                Some(value) => named.push(value.clone()),
                None => {
                    let title = format!("this line holds in a cell that has no axis `{}`", own.axis.name);
                    return Err(Diagnostic::new(title).at(self.text(), line.text.clone(), ""));
                }
            }
        }
        self.resolved.get((holding, named.clone()), || {
            let fill = |text: &str| axes::filled(text, &self.axes, &named);
            CellDirectives::parse(self.text(), &self.folder, &lines, &fill).map(Arc::new)
        })
    }

    /// How one output of a cell is matched. It has no prefix where no line checks that output.
    pub fn matcher_options(
        &self,
        output: &str,
        backend: &Backend,
        values: &[(String, String)],
        llvm: Option<u32>,
    ) -> matcher::Options {
        let mut options = matcher::Options {
            never: true,
            skips_reuse_flags: output == MACHINE_CODE,
            ..Default::default()
        };
        for prefix in &self.prefixes {
            if prefix.output == output && prefix.applies(backend, values, llvm) {
                options.prefixes.push(prefix.name.clone());
            }
        }
        let is_for_cell = |line: &KeywordLine| limits::all_hold(&line.limits, backend, values, llvm);
        options.any_names = self
            .lines
            .iter()
            .any(|line| line.keyword == Keyword::Names && is_for_cell(line));
        axes::define(&mut options, &self.axes, values);
        options
    }
}

impl KeywordLine {
    /// `None` if a word after the keyword is no limit. Lint tells a slip there from a remark, such as `EXPECT-TODO:`.
    fn parse(
        file: Text,
        keyword: Keyword,
        entry: &TableEntry,
        backends: &[&Backend],
    ) -> Result<Option<Self>, Diagnostic> {
        let written = file.bytes[entry.name.clone()].to_str_lossy();
        let mut limits = Vec::new();
        for word in written.split('-').skip(1) {
            match Limit::parse(word, backends) {
                Ok(Some(limit)) => limits.push(limit),
                Ok(None) => return Ok(None),
                Err(error) => return Err(error.at(file, entry.name.clone(), "")),
            }
        }
        Ok(Some(Self {
            keyword,
            limits,
            name: entry.name.clone(),
            text: entry.text.clone(),
        }))
    }
}

fn refuse_empty(file: Text, keyword: Keyword, entry: &TableEntry) -> Result<(), Diagnostic> {
    // A FLAGS line with only a remark is how its flags are switched off.
    let is_parked = keyword == Keyword::Flags && entry.remark.is_some();
    let is_empty = file.bytes[entry.text.clone()].iter().all(|byte| b", \t".contains(byte));
    if is_empty && !is_parked {
        return Err(Diagnostic::new(format!("{} is empty", keyword.name())).at(file, entry.text.clone(), ""));
    }
    Ok(())
}
