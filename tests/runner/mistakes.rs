//! What a user reads after a mistake in a test, a config or a command line.

use crate::STORE_IR;
use crate::common::Project;

/// The messages alone, each under the input that caused it.
fn messages<'a>(inputs: &[&'a str], status: i32, run: impl Fn(&'a str) -> crate::common::Ran) -> String {
    let message = |input: &&'a str| {
        let text = run(input).exits(status).steady_text();
        let lines = text
            .lines()
            .skip_while(|line| !line.starts_with("error"))
            .take_while(|line| !line.is_empty());
        format!(
            "## {}\n{}\n\n",
            input.replace('\n', " / "),
            lines.collect::<Vec<_>>().join("\n")
        )
    };
    inputs.iter().map(message).collect()
}

#[test]
fn in_a_matrix_test() {
    let inputs = [
        "; MATRIX: nvtpx",
        "; MATRIX: nvptx arhc=sm_70",
        "; MATRIX: nvptx arch=sm70",
        "; MATRIX: nvptx O2",
        "; MATRIX: nvptx arch=sm_70, sm_80",
        "; MATRIX: nvptx\n; EXPORTS: k,",
        "; the BACKEND.\n; RUN: true",
        "; MATRIX: nvptx llvm=new",
        "; MATRIX: nvptx opt=O0 opt=O2",
        "; MATRIX: nvptx\n; MATRIX: nvptx",
        "; MATRIX:",
        "; MATIRX: nvptx",
        "; no directive",
        "; MATRIX: nvptx\n; RUN: true",
        "; MATRIX: nvptx\n; CHECK-NETX: x",
        "; MATRIX: nvptx\n; CHECK-PTX-SM70: x",
        "; MATRIX: spirv\n; CHECK-SPIRV: x",
        "; MATRIX: nvptx\n; CHECK-O2-PTX: x",
        "; MATRIX: nvptx\n; CHECK-NOT-PTX: x",
        "; MATRIX: nvptx\n; CHECK-COUNT: x",
        "; MATRIX: nvptx\n; see CHECK-NEVER: x",
        "; MATRIX: nvptx\n; NAMES: all",
        "; MATRIX: nvptx\n; FLAGS: -DX='",
        "; MATRIX: nvptx\n; WAIVE: undefind because x",
        "; MATRIX: nvptx\n; WAIVE: undefined",
        "; MATRIX: nvptx\n; XFAIL: legacy and O0",
        "; MATRIX: nvptx pm=new arch=sm_70\n; CHECK-O0: define",
        "; MATRIX: nvptx pm=new arch=sm_70 opt=O2\n; FLAGS: --no-such-flag\n; CHECK: define",
    ];
    let run = |input| Project::new(&[("t.ll", &format!("{input}\n{STORE_IR}"))]).warpcheck("run --llvm 19 -q");
    insta::assert_snapshot!(messages(&inputs, 1, run));
}

#[test]
fn in_a_run_test() {
    let inputs = [
        "RUN: no-such-program",
        "RUN: sh -c 'echo out; echo err >&2; exit 3'",
        "RUN: sh -c 'kill -SEGV $$' | FileCheck %s\nCHECK: x",
        "RUN: not true",
        "RUN: echo 'add r1, r2' | FileCheck %s\nCHECK: add [[R:r[0-9]]]\nCHECK-SAME: [[R]]",
        "RUN: cat < absent",
        "RUN: echo a |",
        "RUN: echo a \\",
        "RUN: %if true %{ echo",
        "REDEFINE: %{x} = 1\nRUN: true",
        "RUN: %ptxas-verify",
    ];
    insta::assert_snapshot!(messages(&inputs, 1, |input| Project::new(&[("t.test", input)])
        .warpcheck("run -q")));
}

#[test]
fn in_a_config() {
    let inputs = [
        "sufixes = ['.ll']",
        "timeout = 'long'",
        "shell = 'bsah'",
        "features = [",
        "unsupported = 'a or b'",
        "substitutions = [['(', '']]",
        "matrix = ['absent.toml']",
        "[[backend.nvptx.flags]]\nname = 'clnag'\nadd = ['-g']",
        "[[backend.nvptx.flags]]\nname = 'clang'\nwhen = 'sm70'\nadd = ['-g']",
        "[backend.nvtpx]\nvalidator = 'ptxas'",
        "[[backend.nvptx.axis]]\nname = 'arch'\ndefault = ['sm_07']",
        "[[backend.nvptx.axis]]\nname = 'mode'\nvalues = ['a-b']",
        "[[backend.nvptx.step]]\nmakes = 'PTX'\nrun = ['cc', '{sorce}']",
        "[[backend.nvptx.step]]\nmakes = 'PTX'\ninput = 'RI'\nrun = ['cc']",
    ];
    let run = |input| Project::new(&[("t.test", "RUN: true"), ("warpcheck.toml", input)]).warpcheck("run");
    insta::assert_snapshot!(messages(&inputs, 2, run));
}

#[test]
fn on_the_command_line() {
    let project = Project::new(&[
        ("t.test", "RUN: true"),
        ("skipped.test", "REQUIRES: nothing\nRUN: true"),
        ("empty/.keep", ""),
    ]);
    let inputs = [
        "run absent",
        "run empty",
        "run skipped.test",
        "run --filter absent",
        "run --llvm empty",
        "run --axis pm",
        "run --axis opr=O2",
        "run --axis pm=legcy",
        "run --axis backend=amdpgu",
        "run --shard 3/2",
        "run --tool cc=./absent",
        "run -o t.test/results.json",
        "run --html skipped.test t.test",
        "run --bundle skipped.test t.test",
        "run --failed",
        "repro absent.ll",
        "repro t.test::llvm19",
    ];
    insta::assert_snapshot!(messages(&inputs, 2, |input| project.warpcheck(input)));
    project
        .warpcheck("run --llvm 5")
        .exits(2)
        .says("LLVM 5 is not installed");
}
