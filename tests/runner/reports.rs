//! The terminal, JUnit, GitHub and HTML reports.

use crate::STORE_IR;
use crate::common::{BINARY, Project};

/// Text that would break out of XML, HTML or a workflow command.
const HOSTILE: &str = "</template></script><img src=x onerror=document.title=1>&\"]]>";

fn mixed() -> Project {
    Project::new(&[
        (
            "cells.ll",
            &format!("; MATRIX: nvptx arch=sm_70,sm_80 opt=O2\n; CHECK-PTX: .target sm_70\n{STORE_IR}"),
        ),
        (
            "a<b>&.test",
            &format!(
                "RUN: printf '\\033[1m\\001\\n::error::forged\\n%%s' '{HOSTILE}' > %t\nRUN: sh -c 'cat \"$0\"; exit 1' %t"
            ),
        ),
        ("skipped.test", "REQUIRES: nvtpx-registered-target, asserts\nRUN: true"),
        ("expected.test", "XFAIL: *\nRUN: false"),
        ("surprise.test", "XFAIL: *\nRUN: true"),
    ])
}

#[test]
fn plain_lines_and_the_closing_summary() {
    let args = "run --llvm 19 --llvm 22 --device none -j1 --filter-out '^a<' --show-unsupported --show-xfail";
    insta::assert_snapshot!(mixed().warpcheck(args).exits(1).steady_text());
    mixed()
        .warpcheck("run --llvm 19 skipped.test expected.test")
        .says("that nothing defines:\n  nvtpx-registered-target (in skipped.test)\n\n");
    mixed()
        .warpcheck("run --llvm 19 expected.test -a --time-tests")
        .exits(0)
        .says("commands:\n    false")
        .says("Slowest");
}

#[test]
fn a_terminal_gets_a_bar_and_colours_unless_no_color_is_set() {
    let project = mixed();
    let in_terminal = |no_color: &str| {
        let line = format!("stty cols 100 rows 30; '{BINARY}' run --llvm 19 cells.ll");
        project
            .finish(
                project
                    .command("script")
                    .args(["-qec", &line, "/dev/null"])
                    .env("NO_COLOR", no_color)
                    .env("TERM", "xterm"),
            )
            .exits(1)
    };
    in_terminal("").says(" left").says("\x1b[1;31m").never_says("PASS: ");
    in_terminal("1")
        .says(" left")
        .never_says("\x1b[1;31m")
        .never_says("\x1b[0m");
}

#[test]
fn junit_is_well_formed_and_has_cells_times_and_reasons() {
    let project = mixed();
    project
        .warpcheck("run --llvm 19 --xunit-xml-output out/junit.xml")
        .exits(1);
    let read = "import xml.etree.ElementTree as E\n\
        for case in E.parse('out/junit.xml').iter('testcase'):\n \
        print(case.get('name'), float(case.get('time')) >= 0, *(p.get('name') + '=' + p.get('value') for p in case.iter('property')), \
        *(f'{it.tag}: {it.get(\"message\")}' for it in case if it.tag != 'properties'))";
    let parsed = project.finish(project.command("python3").args(["-c", read])).exits(0);
    parsed
        .says("a<b>&.test True code=FAIL llvm=19 failure: `sh` failed with exit status 1\n")
        .says("cells.ll::llvm19-new-sm_70-O2 True code=PASS backend=nvptx llvm=19 pm=new arch=sm_70 opt=O2\n")
        .says("skipped.test True code=UNSUPPORTED llvm=19 skipped: requires nvtpx-registered-target")
        .says("surprise.test True code=XPASS llvm=19 failure");
}

#[test]
fn github_gets_one_annotation_for_each_distinct_failure() {
    let project = mixed();
    let ran = project.finish(
        project
            .command(BINARY)
            .args(["run", "--llvm", "19", "--llvm", "22"])
            .env("GITHUB_ACTIONS", "true"),
    );
    let (mut stopped_until, mut commands) = (None, Vec::new());
    for line in ran
        .text
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with("::"))
    {
        match (&stopped_until, line.strip_prefix("::stop-commands::")) {
            (None, Some(token)) => stopped_until = Some(format!("::{token}::")),
            (None, None) => commands.extend(line[2..].split("::").next()),
            (Some(end), _) => stopped_until = stopped_until.clone().filter(|_| line != end),
        }
    }
    assert_eq!(commands.len(), 3, "{commands:?}");
    assert!(
        commands.contains(&"error file=cells.ll,line=2,title=FAIL cells.ll%3A%3Allvm19-new-sm_80-O2 and 1 more"),
        "{commands:?}"
    );
}

#[test]
fn the_page_is_self_contained_and_keeps_text_as_text() {
    let project = mixed();
    project.warpcheck("run --llvm 19 --html report.html").exits(1);
    let page = project.read("report.html");
    assert!(page.contains("&lt;img src=x") && !page.contains("<img") && !page.contains("a<b>"));
    assert!(
        !page.contains("<link")
            && !page.contains("<script src")
            && page.contains("warpcheck repro cells.ll::llvm19-new-sm_80-O2")
    );
}

#[test]
#[ignore = "needs chromium; scripts/test-delivery.sh runs it"]
fn the_page_filters_and_shows_details_in_a_browser() {
    let project = mixed();
    project.warpcheck("run --llvm 19 --html report.html").exits(1);
    let open = |address: &str| {
        let mut browser = project.command("chromium");
        browser.args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
        ]);
        browser.args([
            "--disable-component-update",
            "--disable-sync",
            "--user-data-dir=profile",
            "--dump-dom",
        ]);
        browser.args(rustix::process::getuid().is_root().then_some("--no-sandbox"));
        project
            .finish(browser.arg(format!("file://{}{address}", project.path("report.html").display())))
            .exits(0)
    };
    open("").says(">5 rows</output>").says("<aside id=\"detail\" hidden");
    open("?show=fail").says(">3 rows</output>");
    open("?name=CELLS&backend=nvptx").says(">1 row</output>");
    open("#r0")
        .says("<h3>FAIL: a&lt;b&gt;&amp;.test</h3>")
        .says("<title>warpcheck: ")
        .never_says("<img");
}
