//! LLVM's `not` as a program, for scripts. A shell script could not tell a crash from an exit with status 134.

use std::ffi::OsString;

use super::syntax::Word;
use super::{Call, Dialect};
use crate::ground::process::Status;
use crate::ground::streams::print_to_stderr;

pub fn main(args: &[OsString]) -> u8 {
    let own_words = if args.first().is_some_and(|flag| flag == "--crash") {
        1
    } else {
        0
    };
    let Some((program, rest)) = args[own_words..].split_first() else {
        return failing("it needs a command");
    };
    let negation: Vec<Word> = ["not", "--crash"][..=own_words]
        .iter()
        .copied()
        .map(Word::from)
        .collect();
    let call = Call::new(&negation);
    let mut command = std::process::Command::new(program);
    command.args(rest).envs(&*call.environment(&Default::default()));
    match command.status().map(Status::from) {
        Ok(status) => u8::from(!call.accepts(status, Dialect::Bash)),
        Err(cause) => failing(&format!("cannot run {}: {cause}", program.display())),
    }
}

fn failing(cause: &str) -> u8 {
    print_to_stderr(&format!("not: error: {cause}\n"));
    1
}
