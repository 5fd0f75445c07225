//! Host libraries: what they export, and what they need.

use std::fs;

use crate::support::*;

/// `libtop` needs `libmiddle`, which needs `libcuda`.
fn chain(top_flags: &str, middle_flags: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    library(folder.path(), "cuda", "", "");
    library(folder.path(), "middle", "", &format!("-lcuda {middle_flags}"));
    library(folder.path(), "top", "", &format!("-lmiddle {top_flags}"));
    folder
}

const RUNPATH: &str = "-Wl,--enable-new-dtags,-rpath,$ORIGIN";
const RPATH: &str = "-Wl,--disable-new-dtags,-rpath,${ORIGIN}";

#[test]
fn a_library_needed_through_another_is_shown_with_its_chain() {
    let folder = chain(RUNPATH, RUNPATH);
    insta::assert_snapshot!(
        inspect_in(folder.path(), "libtop.so --not-linked libcuda")
            .exits(1)
            .stderr
    );
    inspect_in(folder.path(), "libtop.so --not-linked libcudart,libcud").exits(0);
    fs::remove_file(folder.path().join("libcuda.so")).unwrap();
    assert_eq!(
        inspect_in(folder.path(), "--json libtop.so --not-linked cuda").findings(),
        ["not-linked cuda"]
    );
}

#[test]
fn a_dependency_that_cannot_be_found_or_read_is_not_clean() {
    let folder = chain("", "");
    insta::assert_snapshot!(
        inspect_in(folder.path(), "libtop.so --not-linked libhip")
            .exits(1)
            .stderr
    );
    inspect_in(folder.path(), "libtop.so").exits(0);
    inspect_in(folder.path(), "libtop.so --not-linked libhip -L .").exits(0);
    inspect_in(
        folder.path(),
        "libtop.so --not-linked libhip --waive missing-library=libmiddle.so",
    )
    .exits(0);
    Outcome::of(
        command("libtop.so --not-linked libhip")
            .dir(folder.path())
            .env("LD_LIBRARY_PATH", folder.path()),
    )
    .exits(0);
    fs::write(folder.path().join("libmiddle.so"), "INPUT(-lcuda)").unwrap();
    inspect_in(folder.path(), "libtop.so --not-linked libhip -L .")
        .exits(1)
        .says("cannot be read from");
}

#[test]
fn rpath_is_inherited_and_runpath_is_not() {
    inspect_in(chain(RPATH, "").path(), "libtop.so --not-linked libhip").exits(0);
    let outcome = inspect_in(chain(RUNPATH, "").path(), "--json libtop.so --not-linked libhip");
    assert_eq!(outcome.findings(), ["missing-library libcuda.so"]);
}

#[test]
fn a_cycle_ends_and_nothing_is_loaded() {
    let folder = chain(RUNPATH, RUNPATH);
    let aborts = "void abort(void); __attribute__((constructor)) static void start(void) { abort(); }";
    library(folder.path(), "cuda", aborts, &format!("-ltop -lmiddle {RUNPATH}"));
    inspect_in(folder.path(), "libtop.so --not-linked libhip").exits(0);
}

#[test]
fn a_library_without_sections_still_shows_what_it_needs() {
    let folder = chain(RUNPATH, RUNPATH);
    let mut bytes = fs::read(folder.path().join("libmiddle.so")).unwrap();
    // e_shoff, and then e_shnum and e_shstrndx.
    bytes[0x28..0x30].fill(0);
    bytes[0x3c..0x40].fill(0);
    inspect(bytes, "--not-linked libcuda")
        .exits(1)
        .says("libmiddle.so -> libcuda.so");
}

#[test]
fn undefined_symbols_are_listed_and_hidden_ones_are_not_exported() {
    let folder = tempfile::tempdir().unwrap();
    let source =
        "void other(void); void shown(void) { other(); } __attribute__((visibility(\"hidden\"))) void kept(void) {}";
    let bytes = library(folder.path(), "a", source, "-lm");
    let report = inspect(&bytes, "--json --exports shown").exits(0).json();
    assert_eq!(names(&report["undefined"]), ["other"]);
    assert_eq!(report["needed"][0], "libm.so.6");
    inspect(&bytes, "--exports kept")
        .exits(1)
        .says("it is defined, but internal")
        .says("visibility");
    inspect(&bytes, "--exports other").exits(1).says("only declares");
}

#[test]
fn warpcheck_itself_does_not_need_cuda() {
    let binary = env!("CARGO_BIN_EXE_warpcheck");
    Outcome::of(command(&format!("-q '{binary}' --not-linked libcuda,libOpenCL"))).exits(0);
    Outcome::of(command(&format!("-q '{binary}' --not-linked libc"))).exits(1);
}
