//! Asks a tool a question once in a run. Answers never outlive the run, since the compiler is new in the next.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crate::ground::errand;
use crate::ground::folders;
use crate::ground::memo::Memo;
use crate::ground::process::{Command, Status, trouble};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// How much of an answer a message quotes.
const QUOTED_LINES: usize = 12;

/// What a tool that ran to its end said.
pub struct Answer {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
    command: String,
}

impl Answer {
    pub fn succeeded(&self) -> bool {
        self.status == 0
    }

    /// The message for an answer that is neither a yes nor a no that we recognise.
    pub fn unrecognised(&self) -> String {
        if self.succeeded() {
            return describe(&self.command, "gave an answer that makes no sense", &self.text);
        }
        let what_happened = format!("failed with {}", Status::Exited(self.status));
        describe(&self.command, &what_happened, &self.text)
    }
}

/// An error if the tool did not start, crashed, hung or ran out of something. None of that says what it supports.
pub fn ask(command: &Command) -> Result<Arc<Answer>, String> {
    ask_about(command, "")
}

/// As [`ask`], with `input` on standard input.
pub fn ask_about(command: &Command, input: &str) -> Result<Arc<Answer>, String> {
    type AnswerMemo = Memo<(Command, String), Result<Arc<Answer>, String>>;
    static ANSWERS: LazyLock<AnswerMemo> = LazyLock::new(Memo::default);
    let answer = || run(command, input).map(Arc::new);
    ANSWERS.get((command.clone(), input.to_owned()), answer)
}

/// Whether a command that compiles a test succeeds, with output that `fits`. `question` stands for `fits`.
///
/// Only the answer is kept, since the output may be large. The command runs in an empty folder, as a step does.
pub fn prints(command: &Command, question: &str, fits: impl FnOnce(&str) -> bool) -> bool {
    static ANSWERS: LazyLock<Memo<String, bool>> = LazyLock::new(Memo::default);
    let compile = || {
        let Ok(scratch) = folders::scratch() else { return false };
        let command = Command {
            folder: Some(scratch.path().to_owned()),
            ..command.clone()
        };
        run(&command, "").is_ok_and(|answer| answer.succeeded() && fits(&answer.text))
    };
    ANSWERS.get(folders::name_for((command, question)), compile)
}

/// As [`ask`], but an exit status other than 0 is an error too.
pub fn demand(command: &Command) -> Result<Arc<Answer>, String> {
    let answer = ask(command)?;
    if answer.succeeded() {
        Ok(answer)
    } else {
        Err(answer.unrecognised())
    }
}

fn run(command: &Command, input: &str) -> Result<Answer, String> {
    let finished = errand::outside(|| command.output(input.as_bytes(), Some(Instant::now() + TIME_LIMIT)));
    let command = command.to_string();
    let finished = finished.map_err(|error| format!("`{command}` gave no answer: {error}"))?;
    let said = [finished.stdout, finished.stderr].concat();
    let text = String::from_utf8_lossy(&said).into_owned();
    match finished.status {
        Status::Exited(status) if !trouble::prevented_an_answer(finished.status, &said) => {
            Ok(Answer { status, text, command })
        }
        status => Err(describe(&command, &format!("failed with {status}"), &text)),
    }
}

fn describe(command: &str, what_happened: &str, said: &str) -> String {
    let lines: Vec<_> = said.trim().lines().take(QUOTED_LINES).collect();
    if lines.is_empty() {
        return format!("`{command}` {what_happened}, and printed nothing");
    }
    format!("`{command}` {what_happened}: {}", lines.join("\n"))
}
