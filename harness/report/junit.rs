//! Results as JUnit XML: a suite for each backend, and a class for each file.

use std::collections::BTreeMap;
use std::io;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Record, Run};
use crate::execute::Code;

const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"warpcheck\" ";

pub fn is_own(file: &mut std::fs::File) -> io::Result<bool> {
    crate::ground::destination::starts_with(file, OPENING.as_bytes())
}

pub fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let mut suites = BTreeMap::<&str, Vec<&Record>>::new();
    for record in &run.records {
        let suite = record.backend().unwrap_or("warpcheck");
        suites.entry(suite).or_default().push(record);
    }
    let mut report = Report::new("warpcheck");
    report.set_time(run.elapsed);
    for (name, records) in suites {
        let mut suite = TestSuite::new(name);
        suite.set_time(records.iter().map(|record| record.elapsed()).sum());
        suite.add_test_cases(records.into_iter().map(test_case));
        report.add_test_suite(suite);
    }
    report.serialize(out).map_err(io::Error::other)
}

fn test_case(record: &Record) -> TestCase {
    let code = record.code();
    let mut status = match code {
        Code::Pass | Code::FlakyPass | Code::XFail => TestCaseStatus::success(),
        Code::Unsupported | Code::NotRun => TestCaseStatus::skipped(),
        Code::Fail | Code::XPass => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Code::Unresolved | Code::Timeout => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(record.headline());
    if code.is_failure() {
        status.set_type(code.name()).set_description(record.text(false));
    }
    let mut case = TestCase::new(record.name.as_str(), status);
    if let Some(note) = &record.outcome.unsteadiness {
        case.set_system_out(note);
    }
    case.set_classname(record.name.file());
    case.set_time(record.elapsed());
    case.add_property(("code", code.name()));
    for (axis, value) in &record.coordinates {
        case.add_property((axis.as_str(), value.as_str()));
    }
    case
}
