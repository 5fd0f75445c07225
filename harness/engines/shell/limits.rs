//! What `ulimit` and `umask` have set, and how a command is started under it.

use std::collections::BTreeMap;

use super::syntax::Word;
use crate::ground::process::{self, Command};

/// The flags that lit knows, each with `prlimit`'s name for it and its unit. In sh, `-f` counts blocks.
const RESOURCES: [(&str, &str, u64); 4] = [
    ("-v", "as", 1024),
    ("-s", "stack", 1024),
    ("-n", "nofile", 1),
    ("-f", "fsize", 1),
];

#[derive(Default)]
pub struct Limits {
    /// Only the last value of each counts, so a test may raise a limit again.
    resources: BTreeMap<&'static str, String>,
    /// `umask`, and the forms of `ulimit` that only sh has.
    for_sh: Vec<String>,
}

impl Limits {
    pub fn add(&mut self, words: &[Word]) {
        match resource_limit(words) {
            Some((resource, limit)) => {
                self.resources.insert(resource, limit);
            }
            None => self
                .for_sh
                .push(process::quote_all(words.iter().map(|word| &word.text))),
        }
    }

    pub fn around(&self, mut command: Command) -> Command {
        if !self.resources.is_empty() {
            let flags = self.resources.iter().map(|(name, limit)| format!("--{name}={limit}"));
            command = calling(Command::new("prlimit").args(flags).args(["--"]), command);
        }
        if !self.for_sh.is_empty() {
            let script = format!("{} && exec \"$@\"", self.for_sh.join(" && "));
            command = calling(Command::new("/bin/sh").args(["-c", &script, "sh"]), command);
        }
        command
    }
}

fn calling(wrapper: Command, command: Command) -> Command {
    wrapper.args([command.program]).args(command.args)
}

fn resource_limit(words: &[Word]) -> Option<(&'static str, String)> {
    let [_, flag, value] = words else { return None };
    let (_, resource, unit) = RESOURCES.into_iter().find(|(known, ..)| flag.text == *known)?;
    if value.text == "unlimited" {
        return Some((resource, "unlimited".into()));
    }
    let limit = value.text.to_str()?.parse::<u64>().ok()?.checked_mul(unit)?;
    Some((resource, limit.to_string()))
}
