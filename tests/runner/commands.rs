//! `init`, `doctor` and `completions`.

use crate::common::{BINARY, Project};

#[test]
fn init_writes_a_test_that_passes_and_overwrites_nothing() {
    let project = Project::new(&[]);
    project.warpcheck("init").exits(0);
    project
        .warpcheck("run --llvm 14 --llvm 19 --llvm 22")
        .exits(0)
        .gives("saxpy.cu::llvm14-legacy-sm_70-O2", "PASS");
    project.write("saxpy.cu", "mine");
    project.warpcheck("init").exits(2).says("exists already");
    assert_eq!(project.read("saxpy.cu"), "mine");
}

#[test]
fn init_in_a_crate_adds_the_target_and_keeps_the_manifest() {
    let manifest = "# mine\r\n[package]\r\nname = 'x'";
    let project = Project::new(&[("Cargo.toml", manifest)]);
    project.warpcheck("init").exits(0).says("cargo test --test gpu");
    let extended = project.read("Cargo.toml");
    assert!(extended.starts_with(&format!(
        "{manifest}\r\n[[test]]\r\nname = \"gpu\"\r\nharness = false\r\n"
    )));
    assert!(extended.contains("\r\n[profile.dev.package]\r\nwarpcheck = { opt-level = 2,"));
    assert!(
        project.read("tests/gpu.rs").contains("Suite::new(\"tests/gpu\")")
            && project.path("tests/gpu/saxpy.cu").exists()
    );
}

const PACKAGE: &str = "[package]\nname = 'x'\n";
const TARGET: &str = "\n[[test]]\nname = \"gpu\"\nharness = false\n";

#[test]
fn init_keeps_the_profiles_of_a_crate() {
    let init_with = |profile: &str| {
        let manifest = format!("{PACKAGE}{profile}");
        let project = Project::new(&[("Cargo.toml", &manifest)]);
        let ran = project.warpcheck("init").exits(0);
        let extended = project.read("Cargo.toml");
        (ran, extended.strip_prefix(&(manifest + TARGET)).unwrap().to_owned())
    };
    let (_, added) = init_with("[profile.dev.package.memchr]\nopt-level = 3\n");
    assert!(added.contains("regex-automata") && !added.contains("memchr"), "{added}");
    for chosen in ["warpcheck", "'*'"] {
        let (ran, added) = init_with(&format!("[profile.dev.package.{chosen}]\nopt-level = 1\n"));
        ran.never_says("profile");
        assert_eq!(added, "");
    }
    for closed in ["[profile.dev.package]\n", "[profile]\ndev = { debug = 1 }\n"] {
        let (ran, added) = init_with(closed);
        ran.says("merge this into ./Cargo.toml").says("opt-level = 2");
        assert_eq!(added, "");
    }
}

#[test]
fn init_in_a_member_prints_the_profile_for_its_workspace() {
    let root = "[workspace]\nmembers = ['x']\n";
    let project = Project::new(&[("Cargo.toml", root), ("x/Cargo.toml", PACKAGE)]);
    let ran = project.warpcheck("init x").exits(0);
    ran.says("merge this into $PROJECT/Cargo.toml").says("opt-level = 2");
    assert_eq!(project.read("Cargo.toml"), root);
    assert_eq!(project.read("x/Cargo.toml"), format!("{PACKAGE}{TARGET}"));
}

#[test]
fn doctor_says_what_runs_and_how_to_get_the_rest() {
    let project = Project::new(&[]);
    let ran = project
        .finish(
            project
                .command(BINARY)
                .args(["doctor", "--llvm", "14,19"])
                .env_remove("CUDA_PATH")
                .env("PATH", crate::path_without("ptxas")),
        )
        .exits(0)
        .says("llvm14: LLVM 14")
        .says("pm=legacy,new");
    ran.says("LLVM 19 has no legacy pass manager")
        .says("ptxas is not installed\n    to get it: python3 -m venv")
        .says("found no CUDA toolkit\n    to get it: micromamba create")
        .never_says("see `warpcheck doctor`");
}

#[test]
fn doctor_takes_a_remedy_from_what_a_skip_lacks_and_not_from_its_words() {
    let mine = "extends = 'nvptx'\n\
                [[skip]]\nwhen = 'sm_70'\nreason = 'ours is away'\nlacks = 'libclc'\n\
                [[skip]]\nwhen = 'sm_80'\nreason = 'not on CUDA'\n";
    Project::new(&[("warpcheck.toml", "matrix = ['mine.toml']"), ("mine.toml", mine)])
        .warpcheck("doctor --llvm 19 --device none")
        .exits(0)
        .says("ours is away\n    to get it: apt-get install libclc")
        .says("not on CUDA")
        .never_says("not on CUDA\n    to get it");
}

#[test]
fn completions_are_valid_bash() {
    let project = Project::new(&[]);
    project.write(
        "completions",
        project
            .warpcheck("completions bash")
            .exits(0)
            .says("--allow-dead-checks")
            .text,
    );
    project
        .finish(project.command("bash").args(["-n", "completions"]))
        .exits(0);
}

#[test]
fn a_link_named_filecheck_is_filecheck() {
    let project = Project::new(&[("checks", "CHECK: a"), ("good", "a"), ("bad", "b")]);
    std::os::unix::fs::symlink(BINARY, project.path("FileCheck")).unwrap();
    let check = |input| {
        project.finish(
            project
                .command(project.path("FileCheck"))
                .args(["checks", "-input-file", input]),
        )
    };
    check("good").exits(0);
    check("bad").exits(1);
    check("absent").exits(2);
}

#[test]
fn the_binary_needs_no_driver_library() {
    Project::new(&[])
        .warpcheck(&format!(
            "inspect '{BINARY}' --not-linked libcuda --not-linked libOpenCL"
        ))
        .exits(0);
}
