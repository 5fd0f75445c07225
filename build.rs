//! Builds what the binary embeds so that it installs as one file: the small library that turns a tool into a fork
//! server, and the archive of the Python code that talks to lit.

use std::env;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{Cursor, Write};
use std::process::Command;

const SOURCE_FOLDER: &str = "harness/ground/process/fork/preload";
const PYTHON_FOLDER: &str = "harness/engines/lit/python";

fn main() {
    pack_python().expect("cargo's output folder is writable");
    build_preload();
}

fn pack_python() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={PYTHON_FOLDER}");
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for entry in walkdir::WalkDir::new(PYTHON_FOLDER).sort_by_file_name() {
        let source = entry?.into_path();
        if source.extension().is_some_and(|suffix| suffix == "py") {
            let name = source.strip_prefix(PYTHON_FOLDER).unwrap_or(&source);
            archive.start_file_from_path(name, zip::write::SimpleFileOptions::DEFAULT)?;
            archive.write_all(&std::fs::read(&source)?)?;
        }
    }
    let bytes = archive.finish()?.into_inner();
    // An incremental build does not look into a file that assembly includes, so its name changes with its bytes.
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&bytes);
    let path = format!("{}/python-{digest:x}.zip", env::var("OUT_DIR").unwrap_or_default());
    println!("cargo::rustc-env=PYTHON_ARCHIVE={path}");
    std::fs::write(path, bytes)
}

fn build_preload() {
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
        link_unwinder_statically();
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

/// Loading libgcc_s is another tenth. Where the C compiler has no static copy, the binary loads it.
fn link_unwinder_statically() {
    let compiler = env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".into());
    let Ok(asked) = Command::new(compiler).arg("-print-file-name=libgcc_eh.a").output() else {
        return;
    };
    let archive = String::from_utf8_lossy(asked.stdout.trim_ascii());
    if archive.starts_with('/') {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,{archive},--no-whole-archive");
    }
}
