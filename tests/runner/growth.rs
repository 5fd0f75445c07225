//! Inputs large enough for the shortcuts that keep time and memory linear. `scripts/bench_growth.py` times them.

use crate::common::Project;

/// `template` for each number, which takes the place of every `#`.
fn lines(template: &str, count: usize) -> String {
    let line = |number: usize| template.replace('#', &number.to_string()) + "\n";
    (0..count).map(line).collect()
}

/// With seven of these outputs, the later ones wait in files.
fn large_output() -> String {
    format!("; {}\n", "x".repeat(6 << 20))
}

#[test]
fn each_line_of_a_long_group_takes_one_match() {
    let input = format!(
        "define void @f() {{\n{}}}\n",
        lines("  %v# = add i32 %w#, #, !tag", 1000)
    );
    let project = Project::new(&[("input", &input)]);
    let check = "check checks --input-file input --any-names";
    for pattern in [
        "[[%*]] = add i32 [[%*]], #, !tag",
        "[[%*]] = add i32",
        "%a# = add i32 %b#,",
    ] {
        let template = format!("CHECK-DAG: {pattern}");
        project.write("checks", lines(&template, 1000));
        project.warpcheck(check).exits(0);
        project.write("checks", lines(&template, 1000) + "CHECK-DAG: [[%*]] = add i32");
        project.warpcheck(check).exits(1).says("already taken");
    }
}

#[test]
fn an_output_that_waited_in_a_file_still_shows_its_dead_checks() {
    let fillers = lines("; RUN: cat %S/large | FileCheck %s", 7);
    let checks = "; RUN: cat %S/large %s | FileCheck %s --check-prefix=OWN\n; CHECK: x\n; OWN: nothing else\n";
    let project = Project::new(&[("large", &large_output()), ("t.ll", &(fillers + checks))]);
    project.warpcheck("run").exits(1).says("read its own check file");
}

#[test]
fn a_cell_that_waited_in_a_file_still_explains_a_failure() {
    let matrix = r#"
        languages = ["ll"]
        outputs = ["OUT"]
        [[axis]]
        name = "n"
        values = ["bad1", "bad2", "bad3", "bad4", "bad5", "bad6", "bad7", "good"]
        [[step]]
        makes = "OUT"
        run = ["sed", "/CHECK/d;s/VALUE/{n}/", "{source}"]
    "#;
    let test = format!("; MATRIX: mine\n; CHECK-OUT: ret good\nret VALUE\n{}", large_output());
    let project = Project::new(&[
        ("warpcheck.toml", "matrix = [\"mine.toml\"]"),
        ("mine.toml", matrix),
        ("t.ll", &test),
    ]);
    let ran = project.warpcheck("run -j1").exits(1).gives("t.ll::good", "PASS");
    ran.says("- ret good").says("+ ret bad1");
}

#[test]
fn among_many_budgets_and_waivers_each_finds_its_own_symbol() {
    let kernel = ".visible .entry _Z3k#xv()\n{\n  call.uni missing#, ();\n  ret;\n}";
    let declarations = lines(".extern .func missing#();", 20);
    let module = format!(
        ".version 7.0\n.target sm_70\n.address_size 64\n{declarations}{}",
        lines(kernel, 10)
    );
    let waivers = lines("// WAIVE: undefined missing# because it is linked later", 20);
    let budgets = lines("// BUDGET: k#x: instructions >= 1", 10).repeat(2);
    let test = format!("// MATRIX: nvptx arch=sm_70\n{waivers}{budgets}{module}");
    let test = test.replace("call.uni missing9, ();", &lines("call.uni missing#, ();", 20));
    let project = Project::new(&[("t.ptx", &test)]);
    project
        .warpcheck("run")
        .exits(0)
        .gives("t.ptx::sm_70::validate", "PASS");

    project.write("t.ptx", test.replace("undefined missing1 ", "undefined missing100 "));
    let ran = project.warpcheck("run").exits(1);
    ran.says("undefined function `missing1`").says("waives nothing");

    project.write("t.ptx", test.replace("k7x: instructions >= 1", "k7x: instructions < 1"));
    project
        .warpcheck("run")
        .exits(1)
        .says("`_Z3k7xv`")
        .never_says("_Z3k6xv");
}
