//! Whole kernels: the faulty ones with their mended twins, and sound ones that look faulty.

use std::path::Path;

use crate::common::{Project, Ran};

fn emulate(folder: &str, flags: &str) -> (Ran, serde_json::Value) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/emulator")
        .join(folder);
    let project = Project::new(&[]);
    let folder = shlex::try_quote(folder.to_str().unwrap()).unwrap();
    let ran = project.warpcheck(&format!(
        "run {folder} --llvm 19 --llvm 22 --filter ::emulate$ -o r.json {flags}"
    ));
    (ran, serde_json::from_str(&project.read("r.json")).unwrap())
}

#[test]
fn each_faulty_kernel_breaks_the_rule_that_it_is_named_for() {
    let (_, report) = emulate("faults", "--axis twin=faulty");
    let tests = report["tests"].as_array().unwrap();
    assert!(tests.len() >= 150);
    let rule = regex::Regex::new(r"(?m)^error: .* \[([a-z-]+)\]$").unwrap();
    for test in tests {
        let file = test["name"].as_str().unwrap().rsplit('/').next().unwrap();
        let broken = rule.captures(test["output"].as_str().unwrap());
        assert!(
            test["code"] == "FAIL" && broken.is_some_and(|rule| file.starts_with(&rule[1])),
            "{test:#}"
        );
    }
}

#[test]
fn each_mended_twin_and_each_sound_kernel_passes() {
    for (folder, flags) in [("faults", "--axis twin=mended"), ("sound", "")] {
        let (ran, report) = emulate(folder, flags);
        let tests = report["tests"].as_array().unwrap();
        assert!(
            tests.len() >= 30 && tests.iter().all(|test| test["code"] == "PASS"),
            "{}",
            ran.text
        );
    }
}
