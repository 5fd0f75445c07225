//! LLVM's `not` as a program, for scripts. A shell script could not tell a crash from an exit with status 134.

use std::ffi::OsString;

use super::Dialect;
use super::negation::{self, NO_BACKTRACE, Negation};
use crate::ground::process::Status;
use crate::ground::streams::print_to_stderr;

pub fn main(args: &[OsString]) -> u8 {
    let (negation, words) = match args {
        [flag, words @ ..] if flag == "--crash" => (Negation::NotCrash, words),
        words => (Negation::Not, words),
    };
    let Some((program, rest)) = words.split_first() else {
        return failing("it needs a command");
    };
    let mut command = std::process::Command::new(program);
    command.args(rest);
    if negation == Negation::NotCrash {
        command.env(NO_BACKTRACE, "1");
    }
    match command.status().map(Status::from) {
        Ok(status) => u8::from(!negation::accepts(&[negation], status, Dialect::Bash)),
        Err(cause) => failing(&format!("cannot run {}: {cause}", program.display())),
    }
}

fn failing(cause: &str) -> u8 {
    print_to_stderr(&format!("not: error: {cause}\n"));
    1
}
