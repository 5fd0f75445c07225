//! Asks a tool a question once in a run. Answers never outlive the run, since the compiler is new in the next.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::folders;
use crate::memo::Memo;
use crate::process::{Command, Status};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const KEEP_RUNS_FOR: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub succeeded: bool,
    /// It died of a signal or hung, which says nothing about what it supports.
    pub broke: bool,
    /// Standard output, then standard error.
    pub text: String,
}

pub fn ask(command: &Command) -> Arc<Answer> {
    static ANSWERS: LazyLock<Memo<Command, Arc<Answer>>> = LazyLock::new(Memo::default);
    ANSWERS.get(command.clone(), || Arc::new(once_per_run(command, || run(command))))
}

fn run(command: &Command) -> Answer {
    match command.output(b"", Some(Instant::now() + TIME_LIMIT)) {
        Ok(finished) => Answer {
            succeeded: finished.status.success(),
            broke: matches!(finished.status, Status::Signalled(_)),
            text: String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned(),
        },
        Err(error) => Answer { succeeded: false, broke: true, text: error.to_string() },
    }
}

/// nextest starts a process for each test. Those of one run share answers through files.
pub fn once_per_run<T: Serialize + DeserializeOwned>(question: impl std::hash::Hash, answer: impl FnOnce() -> T) -> T {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(nextest_folder);
    let Some(folder) = &*FOLDER else { return answer() };
    let path = folder.join(folders::name_for(question));
    std::fs::read(&path).ok().and_then(|saved| serde_json::from_slice(&saved).ok()).unwrap_or_else(|| {
        let answer = answer();
        // An answer that cannot be saved is only asked for again.
        let _ = serde_json::to_vec(&answer).map(|bytes| folders::write_atomically(&path, &bytes));
        answer
    })
}

fn nextest_folder() -> Option<PathBuf> {
    let run = folders::name_for(std::env::var_os("NEXTEST_RUN_ID")?);
    let runs = folders::kept("probes").ok()?;
    if std::fs::create_dir(runs.join(&run)).is_ok() {
        for earlier in runs.read_dir().ok()?.flatten() {
            if earlier.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > KEEP_RUNS_FOR) {
                let _ = std::fs::remove_dir_all(earlier.path());
            }
        }
    }
    Some(runs.join(run))
}
