//! Gives generated cases to FileCheck 22 and to us, and compares the exit statuses.
//!
//! `WARPCHECK_CASES` sets how many cases each test runs, and `WARPCHECK_SEED` the seed of the first.

use fastrand::Rng;

use crate::generate::{self, Case};
use crate::{FILECHECK, Folder, WARPCHECK};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| {
        value.parse().unwrap_or_else(|_| panic!("{name} must be a number"))
    })
}

/// `cost` is how many ordinary cases one of these stands for.
fn compare(generate: fn(&mut Rng) -> Case, cost: u64) {
    let (first, count) = (setting("WARPCHECK_SEED", 0), setting("WARPCHECK_CASES", 300) / cost);
    let (folder, mut statuses, mut disagreements) = (Folder::new("", ""), [0; 3], Vec::new());
    for seed in first..first + count {
        let case = generate(&mut Rng::with_seed(seed));
        folder.write("checks", &case.checks);
        folder.write("input", &case.input);
        let (theirs, ours) = (
            folder.status(&FILECHECK, &case.flags),
            folder.status(&WARPCHECK, &case.flags),
        );
        // A case that crashes FileCheck has no verdict to compare with, but must not crash us.
        match (theirs, ours) {
            (None, Some(0..=2)) => {}
            (Some(theirs), Some(ours)) if theirs == ours => statuses[ours as usize] += 1,
            _ => disagreements.push(format!(
                "seed {seed}: FileCheck {theirs:?}, warpcheck {ours:?}, {case:?}"
            )),
        }
    }
    println!("agreed on exit statuses 0, 1 and 2: {statuses:?}");
    assert!(
        disagreements.is_empty(),
        "{} disagreements:\n{}",
        disagreements.len(),
        disagreements.join("\n")
    );
    assert!(
        count < 15 || statuses[0].min(statuses[1]) > count / 25,
        "too few passes or failures: {statuses:?}"
    );
}

#[test]
fn captures() {
    compare(generate::captures, 1);
}

#[test]
fn alternations_that_may_be_empty() {
    compare(generate::empty_alternations, 1);
}

#[test]
fn regex_syntax() {
    compare(generate::regex_syntax, 1);
}

#[test]
fn directives() {
    compare(generate::directives, 1);
}

#[test]
fn numbers() {
    compare(generate::numbers, 1);
}

#[test]
fn check_syntax() {
    compare(generate::check_syntax, 1);
}

#[test]
fn long_runs() {
    compare(generate::long_runs, 20);
}

#[test]
fn alike_dags() {
    compare(generate::alike_dags, 10);
}
