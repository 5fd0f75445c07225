//! Results as JSON, in lit's shape.

use std::io;

use serde::Serialize;

use super::Run;

#[derive(Serialize)]
struct Results<'a> {
    elapsed: f64,
    tests: Vec<Test<'a>>,
}

#[derive(Serialize)]
struct Test<'a> {
    name: &'a str,
    code: &'static str,
    elapsed: f64,
    output: String,
}

pub fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let tests = run.records.iter().map(|record| Test {
        name: &record.name,
        code: record.code().name(),
        elapsed: record.elapsed().as_secs_f64(),
        output: record.text(false),
    });
    serde_json::to_writer_pretty(&mut *out, &Results { elapsed: run.elapsed.as_secs_f64(), tests: tests.collect() })?;
    writeln!(out)
}
