//! Tests whose cells are wanted only for what they compile to, so that missing or unreadable checks are no fault.

use super::{Case, FileCases, PlannedFile, Request, Selection, cases_of};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::Subject;
use crate::test_files::cells::checks_something;
use crate::test_files::discover::TestFile;
use crate::test_files::parse;
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::parse::table::DirectiveTable;

/// Those of our keywords that decide which cells there are, and how they are compiled.
const FOR_COMPILING: [Keyword; 3] = [Keyword::Matrix, Keyword::Axis, Keyword::Flags];

impl Case {
    /// Whether it is a cell of a MATRIX test that no directive could fail.
    pub fn lacks_checks(&self, subject: &Subject) -> bool {
        let cell = &self.cell;
        let (Some(matrix), Some(backend)) = (&subject.test.matrix, &cell.backend) else {
            return false;
        };
        cell.broken_probe().is_none() && !checks_something(matrix, backend, &cell.values, cell.llvm_version())
    }
}

impl PlannedFile {
    /// Plans the file as if it had no checks. Its cases are not to be run.
    pub fn without_checks(request: &Request, file: TestFile, selection: &Selection) -> Result<Self, Diagnostic> {
        let mut bytes = parse::read(&file)?;
        let table = DirectiveTable::scan(Text {
            name: &file.name,
            bytes: &bytes,
        });
        for entry in table.entries() {
            let is_kept = |keyword: Keyword| !keyword.is_ours() || FOR_COMPILING.contains(&keyword);
            if !entry.keyword().is_some_and(is_kept) {
                bytes[entry.name.clone()].fill(b' ');
            }
        }
        let (test, FileCases { cases, impossible }) = cases_of(request, &file, &bytes, selection)?;
        let mut planned = Self {
            file,
            test: Some(test),
            has_no_cell: cases.is_empty(),
            cases,
            impossible,
            hides_cells: false,
        };
        planned.select(selection);
        Ok(planned)
    }
}
