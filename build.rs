//! Builds the small library that turns a tool into a fork server. The binary embeds it, and installs as one file.

use std::env;
use std::process::Command;

const SOURCE_FOLDER: &str = "harness/ground/process/fork/preload";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE_FOLDER}");
    let variable = |name| env::var(name).unwrap_or_default();
    let library = format!("{}/preload.so", variable("OUT_DIR"));
    if !["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&variable("TARGET").as_str()) {
        // With no library, every command is spawned.
        std::fs::write(library, "").expect("cargo's output folder is writable");
        return;
    }
    if variable("TARGET").starts_with("x86_64") && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        // Relocating the binary is a tenth of the time of a typical `warpcheck check`.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    // Under `cargo clippy` the wrapper is clippy, which then lints this source too.
    let mut words = [variable("RUSTC_WORKSPACE_WRAPPER"), variable("RUSTC")]
        .into_iter()
        .filter(|word| !word.is_empty());
    let mut rustc = Command::new(words.next().expect("cargo names rustc"));
    rustc.args(words).args([
        "--crate-type=cdylib",
        "--crate-name=preload",
        "--edition=2024",
        "--target",
        &variable("TARGET"),
    ]);
    rustc.args([
        "-Copt-level=2",
        "-Cpanic=abort",
        "-Clto",
        "-Cstrip=symbols",
        // Its constructor must run before those of the tool's libraries, which it watches.
        "-Clink-arg=-Wl,-z,initfirst",
        &format!("{SOURCE_FOLDER}/lib.rs"),
        "-o",
        &library,
    ]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(
        rustc.status().is_ok_and(|status| status.success()),
        "cannot build {library}"
    );
}
