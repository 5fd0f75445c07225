//! Answers llvm-reduce's questions in this process, where the plan and the loaded compilers are.
//!
//! llvm-reduce calls a script, which writes the candidate's path to one named pipe and reads its status from another.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{finish_in, run_reducer};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::{self, EXECUTABLE};
use crate::ground::folders;
use crate::ground::process::Command;
use crate::plan::Programs;

const SCRIPT: &str = r#"#!/bin/sh
printf '%s\n' "$1" > "${0%/*}/questions"
read -r status < "${0%/*}/answers"
exit "$status"
"#;

/// As [`run_reducer`], with `is_interesting` in the place of a program.
pub fn reduce_while(
    programs: &Programs,
    folder: &Path,
    mut is_interesting: impl FnMut(Vec<u8>) -> Result<bool, Diagnostic>,
) -> Result<Vec<u8>, Diagnostic> {
    let scratch = folders::scratch().map_err(cut_off)?;
    let script = scratch.path().join("ask.sh");
    files::create(&script, SCRIPT.as_bytes(), EXECUTABLE).map_err(cut_off)?;
    finish_in(scratch.path(), Command::new("mkfifo").args(["questions", "answers"]))?;
    // A pipe that is open at both ends never blocks an open, and never ends between two scripts.
    let open = |name| File::options().read(true).write(true).open(scratch.path().join(name));
    let questions = open("questions").map_err(cut_off)?;
    let mut answers = open("answers").map_err(cut_off)?;

    // llvm-reduce asks about much the same candidates in each of its rounds.
    let mut known = HashMap::new();
    let mut judge = |path: &[u8]| {
        let candidate = std::fs::read(folder.join(OsStr::from_bytes(path))).map_err(cut_off)?;
        let verdict = known.entry(folders::name_for(&candidate));
        verdict.or_insert_with(|| is_interesting(candidate)).clone()
    };
    std::thread::scope(|scope| {
        let reducer = scope.spawn(|| {
            let reduced = run_reducer(programs, folder, &script);
            // An empty line ends the questions.
            (&questions).write_all(b"\n").map_err(cut_off)?;
            reduced
        });
        // After an error the answer is always no, so that llvm-reduce soon ends.
        let mut verdict = Ok(false);
        for path in BufReader::new(&questions).split(b'\n').map_while(Result::ok) {
            if path.is_empty() {
                break;
            }
            if verdict.is_ok() {
                verdict = judge(&path);
            }
            let status = if verdict == Ok(true) { b"0\n" } else { b"1\n" };
            answers.write_all(status).map_err(cut_off)?;
        }
        verdict?;
        let panicked = |_| {
            Err(Diagnostic::new(
                "warpcheck itself failed while reducing; please report it",
            ))
        };
        reducer.join().unwrap_or_else(panicked)
    })
}

fn cut_off(cause: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot exchange files with llvm-reduce: {cause}"))
}
