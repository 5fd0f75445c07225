//! Results as JSON, in lit's shape.

use std::fs::File;
use std::io::{self, BufReader, Seek};

use serde::{Deserialize, Serialize};

use super::Run;
use crate::engines::inspect::FunctionFigures;
use crate::ground::destination;

const OPENING: &str = "{\n  \"elapsed\": ";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Results {
    elapsed: f64,
    tests: Vec<JsonTest>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonTest {
    name: String,
    code: String,
    elapsed: f64,
    output: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    usage: Vec<FunctionFigures>,
}

/// The report does not name warpcheck, so it is known by its layout and its exact keys. lit's own has more.
pub fn is_own(file: &mut File) -> io::Result<bool> {
    if !destination::starts_with(file, OPENING.as_bytes())? {
        return Ok(false);
    }
    file.rewind()?;
    Ok(serde_json::from_reader::<_, Results>(BufReader::new(file)).is_ok())
}

pub fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let tests = run.records.iter().map(|record| JsonTest {
        name: record.name.to_string(),
        code: record.code().name().to_owned(),
        elapsed: record.elapsed().as_secs_f64(),
        output: record.text(false),
        usage: record.outcome.figures.clone(),
    });
    let results = Results {
        elapsed: run.elapsed.as_secs_f64(),
        tests: tests.collect(),
    };
    serde_json::to_writer_pretty(&mut *out, &results)?;
    writeln!(out)
}
