//! warpcheck deletes or replaces only what it can show it wrote.

use crate::common::{BINARY, Project};

const OK: (&str, &str) = ("ok.test", "# RUN: true\n");
const REPORT_FLAGS: [&str; 4] = ["-o", "--junit", "--html", "--bundle"];

#[test]
fn keeping_files_in_the_working_folder_spares_what_the_user_adds() {
    let project = Project::new(&[OK]);
    std::fs::create_dir(project.path("empty")).unwrap();
    let run = || {
        project.finish(
            project
                .command(BINARY)
                .args(["run", "../ok.test", "--keep", "."])
                .current_dir(project.path("empty")),
        )
    };
    run().exits(0);
    project.write("empty/src/mine.cu", "mine");
    run().exits(0);
    assert_eq!(project.read("empty/src/mine.cu"), "mine");
}

#[test]
fn a_test_inside_the_kept_folder_stays() {
    let project = Project::new(&[OK]);
    project.warpcheck("repro ok.test --keep kept").exits(0);
    project
        .warpcheck("run kept/source.test --keep kept")
        .exits(2)
        .says("that would replace the test");
    project.write("kept/mine.test", OK.1);
    project.warpcheck("run kept/mine.test --keep kept").exits(0);
    assert_eq!(project.read("kept/mine.test"), OK.1);
    assert!(!project.path("kept/source.test").exists());
}

#[test]
fn a_report_inside_the_kept_folder_stays() {
    let project = Project::new(&[OK]);
    project.warpcheck("run ok.test --keep out").exits(0);
    for folder in ["out", "new"] {
        project
            .warpcheck(&format!("run ok.test --keep {folder} --junit {folder}/r.xml"))
            .exits(0);
        assert!(project.read(&format!("{folder}/r.xml")).contains("value=\"PASS\""));
    }
}

#[test]
fn a_kept_file_that_was_edited_is_not_replaced() {
    let project = Project::new(&[OK]);
    project.warpcheck("repro ok.test --keep kept").exits(0);
    project.write("kept/repro.sh", "mine");
    project
        .warpcheck("repro ok.test --keep kept")
        .exits(2)
        .says("repro.sh has changed since warpcheck wrote it");
    assert_eq!(project.read("kept/repro.sh"), "mine");
    assert!(project.path("kept/statuses").exists());
}

#[test]
fn a_users_file_in_a_scratch_folder_outlives_a_rerun_and_the_script() {
    let project = Project::new(&[(
        "t.test",
        "RUN: mkdir made\nRUN: echo once >> made/log\nRUN: cat made/log | count 1",
    )]);
    project.warpcheck("repro t.test --keep kept").exits(0);
    project.write("kept/scratch/notes", "mine");
    project
        .finish(&mut project.command(project.path("kept/repro.sh")))
        .never_says("error");
    assert_eq!(project.read("kept/scratch/made/log"), "once\n");
    project.warpcheck("repro t.test --keep kept").exits(0);
    assert_eq!(project.read("kept/scratch/notes"), "mine");
    assert_eq!(project.read("kept/scratch-2/made/log"), "once\n");
}

#[test]
fn clearing_a_kept_folder_follows_no_link() {
    let project = Project::new(&[("t.test", "RUN: ln -s %S/data link"), ("data/file", "mine")]);
    project.warpcheck("run t.test --keep kept").exits(0);
    project.warpcheck("run t.test --keep kept").exits(0);
    assert_eq!(project.read("data/file"), "mine");
    std::fs::rename(project.path("kept/t.test"), project.path("saved")).unwrap();
    std::os::unix::fs::symlink("../saved", project.path("kept/t.test")).unwrap();
    project.warpcheck("run t.test --keep kept").exits(1).says("File exists");
    assert!(project.path("saved/statuses").exists());
}

#[test]
fn an_output_replaces_no_file_of_the_users() {
    let theirs = [
        ("package.json", "{\n  \"name\": \"mine\"\n}\n"),
        (
            "timings.json",
            "{\n  \"elapsed\": 1.5,\n  \"tests\": [],\n  \"host\": \"mine\"\n}\n",
        ),
        ("pom.xml", "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<project/>\n"),
        ("index.html", "<!doctype html>\n<title>mine</title>\n"),
        ("short", "{"),
    ];
    let project = Project::new(&theirs);
    project.write(OK.0, OK.1);
    std::os::unix::fs::symlink("package.json", project.path("link")).unwrap();
    for (name, text) in theirs.into_iter().chain([("link", theirs[0].1)]) {
        for flag in REPORT_FLAGS {
            project
                .warpcheck(&format!("run ok.test {flag} {name}"))
                .exits(2)
                .says("it was not replaced");
            assert_eq!(project.read(name), text);
        }
    }
}

#[test]
fn an_output_replaces_its_own_kind_through_a_link_and_no_other_kind() {
    let project = Project::new(&[OK]);
    std::os::unix::fs::symlink("real", project.path("link")).unwrap();
    for flag in REPORT_FLAGS {
        project.warpcheck(&format!("run ok.test {flag} link")).exits(0);
        project.warpcheck(&format!("run ok.test {flag} link")).exits(0);
        let other = if flag == "-o" { "--html" } else { "-o" };
        project.warpcheck(&format!("run ok.test {other} real")).exits(2);
        std::fs::remove_file(project.path("real")).unwrap();
    }
    assert!(project.path("link").is_symlink());
    project
        .warpcheck("run ok.test -o same --junit ./same")
        .exits(2)
        .says("named for two outputs");
}

#[test]
fn a_report_to_a_descriptor_adds_to_its_file() {
    let project = Project::new(&[OK, ("log", "earlier\n")]);
    let script = "\"$0\" run ok.test -q --junit /dev/stdout >> log";
    project
        .finish(project.command("sh").args(["-c", script, BINARY]))
        .exits(0);
    let log = project.read("log");
    assert!(
        log.starts_with("earlier\n") && log.matches("<testsuites").count() == 1,
        "{log}"
    );
}

#[test]
fn a_mistake_in_the_arguments_leaves_the_reports_alone() {
    let project = Project::new(&[OK]);
    project.warpcheck("run ok.test --html index.html").exits(0);
    let page = project.read("index.html");
    for args in [
        "run typo",
        "run ok.test --llvm 99",
        "run ok.test --filter absent",
        "replay absent",
    ] {
        project
            .warpcheck(&format!("{args} --html index.html --junit new/r.xml"))
            .exits(2);
        assert_eq!(project.read("index.html"), page);
        assert!(!project.path("new").exists());
    }
}

#[test]
fn a_file_that_appears_during_the_run_is_not_replaced() {
    let project = Project::new(&[("t.test", "RUN: echo mine > %S/r.xml")]);
    project
        .warpcheck("run t.test --junit r.xml --html r.html")
        .exits(2)
        .says("it was not replaced");
    assert_eq!(project.read("r.xml"), "mine\n");
    assert!(project.read("r.html").contains("1 passed"));
}

fn make_pipe(project: &Project, name: &str) {
    project.finish(project.command("mkfifo").arg(name)).exits(0);
}

#[test]
fn a_test_that_is_no_plain_file_is_an_error_of_its_own() {
    let project = Project::new(&[OK]);
    make_pipe(&project, "pipe.ll");
    make_pipe(&project, "pipe.py");
    std::os::unix::net::UnixListener::bind(project.path("socket.ll")).unwrap();
    std::os::unix::fs::symlink("/dev/null", project.path("device.ll")).unwrap();
    let ran = project.warpcheck("run").exits(1);
    ran.gives("ok.test", "PASS").gives("pipe.ll", "UNRESOLVED");
    for command in ["run", "lint", "bless ."] {
        let ran = project.warpcheck(command);
        assert_ne!(ran.status, 0, "{}", ran.text);
        ran.says("pipe.ll: it is a named pipe, not a plain file")
            .says("socket.ll: it is a socket")
            .says("device.ll: it is a device");
    }
}

#[test]
fn a_pipe_under_the_name_of_a_config_is_an_error() {
    for name in ["warpcheck.toml", "warpcheck.accepted"] {
        let project = Project::new(&[OK]);
        make_pipe(&project, name);
        for command in ["run", "lint", "lint --accept", "bless ok.test"] {
            let ran = project.warpcheck(command).exits(2);
            ran.says(&format!("{name}: it is a named pipe"));
        }
    }
}

#[test]
fn a_standard_error_that_cannot_be_written_changes_no_status() {
    // The stray file draws a warning.
    let project = Project::new(&[OK, ("bad.test", "RUN: false"), ("stray.zzz", "// RUN: true")]);
    let statuses = [
        ("run --filter ok", 0),
        ("run", 1),
        ("run missing", 2),
        ("run --no-such-flag", 2),
        ("lint", 0),
        ("lint --accept", 0),
        ("show missing", 2),
        ("check missing", 2),
        ("inspect missing", 2),
    ];
    for (args, status) in statuses {
        for redirection in ["2>/dev/full", "2>&-"] {
            let script = format!("{} {args} {redirection}", crate::common::BINARY);
            project
                .finish(project.command("sh").args(["-c", &script]))
                .exits(status);
        }
    }
}
