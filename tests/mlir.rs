//! MLIR as a language of tests: finding them, blessing them with the real mlir-opt, and repairing names.

mod common;

use common::Project;

const SPLIT: &str = "// RUN: mlir-opt %s -split-input-file -verify-diagnostics | FileCheck %s --enable-var-scope\n";
const GENERIC: &str = "// RUN: mlir-opt %s -split-input-file -verify-diagnostics -mlir-print-op-generic \
                       -mlir-print-debuginfo | FileCheck %s --check-prefix=GENERIC\n";

const CHUNKS: &str = r#"
#map = affine_map<(d0) -> (d0 + 1)>
module attributes {gpu.container_module} {
  memref.global "private" @g : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
  func.func private @pair(i32) -> (i32, i32) attributes {note = "{{x}} CHECK\3A y"}
  gpu.module @kernels {
    gpu.func @kernel(%a: i32) kernel {
      gpu.return
    }
  }
  func.func @f(%a: i32, %c: i1,
               %i: index) -> i32 {
    %p:2 = func.call @pair(%a) : (i32) -> (i32, i32)
    %m = affine.apply #map(%i)
    %four = arith.constant -4 : i32
    %r = scf.if %c -> i32 {
      %x = arith.subi %p#0, %four : i32
      scf.yield %x : i32
    } else {
      %x = arith.muli %p#1, %four : i32
      scf.yield %x : i32
    }
    cf.cond_br %c, ^yes(%r : i32), ^no
  ^yes(%z: i32):
    return %z : i32
  ^no:
    return %a : i32
  }
}

// -----

// expected-error @below {{reference to an undefined block}}
func.func @f() { cf.br ^nowhere }

// -----

func.func @f(%i: index) -> index {
  %m = affine.apply affine_map<(d0) -> (d0 + 7)>(%i)
  return %m : index
}
"#;

fn blessed(test: &str) -> Project {
    let project = Project::new(&[("t.mlir", test)]);
    project
        .warpcheck("bless t.mlir --llvm 19")
        .exits(0)
        .says("1 file changed");
    project.warpcheck("run --llvm 19").exits(0).says("1 passed");
    project.warpcheck("bless t.mlir --llvm 19").exits(0).says("1 unchanged");
    project
}

/// A test of `checks` against fixed text.
fn matching(checks: &str, output: &str) -> Project {
    let test = format!("// RUN: FileCheck %s < %S/Inputs/out\n{checks}");
    Project::new(&[("t.mlir", &test), ("Inputs/out", output)])
}

#[test]
fn checks_hold_under_filecheck_and_catch_a_change() {
    let project = blessed(&format!("{SPLIT}{GENERIC}{CHUNKS}"));
    let text = project.read("t.mlir");
    for version in [14, 19, 22] {
        project.write("t.mlir", text.replace("| FileCheck", &format!("| FileCheck-{version}")));
        project.warpcheck("run --llvm 19").exits(0).says("1 passed");
    }
    for (old, new) in [
        ("subi %p#0, %four", "subi %four, %p#0"),
        ("muli %p#1", "muli %p#0"),
        (
            "#map = affine_map<(d0) -> (d0 + 1)>",
            "#map = affine_map<(d0) -> (d0 + 10)>",
        ),
        ("dense<[[1, 2]", "dense<[[1, 5]"),
        ("^yes(%r : i32), ^no", "^no, ^yes(%r : i32)"),
        ("@kernel(%a: i32)", "@kernel(%b: i64, %a: i32)"),
    ] {
        assert!(text.contains(old), "{old}");
        project.write("t.mlir", text.replace(old, new).replace(GENERIC, ""));
        let ran = project.warpcheck("run --llvm 19 --allow-dead-checks");
        ran.exits(1).says("CHECK");
    }
}

#[test]
fn each_block_goes_into_its_chunk() {
    let text = blessed(&format!("{SPLIT}{CHUNKS}")).read("t.mlir");
    insta::assert_snapshot!(text);
    let crlf = blessed(&format!("{SPLIT}{CHUNKS}").replace('\n', "\r\n")).read("t.mlir");
    assert_eq!(crlf, text.replace('\n', "\r\n"));
}

#[test]
fn checks_hold_when_values_and_aliases_are_renamed() {
    let output = "#map = affine_map<(d0) -> (d0)>\n!t = !my.type\ntt.func public @k(%arg0: !t) {\n  my.if {\n    \
                  %0 = my.a %arg0 {m = #map}\n    my.use %0\n  } else {\n    %0 = my.b\n    my.use %0\n  }\n}\n";
    let project = matching("", output);
    project.warpcheck("bless t.mlir").exits(0);
    let renamed = output
        .replace("#map", "#map3")
        .replace("!t", "!u")
        .replacen("%0", "%7", 2);
    project.write("Inputs/out", &renamed);
    project.warpcheck("run").exits(0);
    project.write("Inputs/out", renamed.replace("my.use %0", "my.use %7"));
    project.warpcheck("run").exits(1);
    project.write("Inputs/out", output.replace("my.b", "my.c"));
    project
        .warpcheck("bless t.mlir")
        .exits(0)
        .says("1 removed (my.b), 1 added (my.c)");
}

#[test]
fn an_alias_whose_line_has_no_check_stays_as_written() {
    let project = Project::new(&[("t.mlir", &format!("{SPLIT}{CHUNKS}"))]);
    project.warpcheck("bless t.mlir --llvm 19 --only apply").exits(0);
    assert!(project.read("t.mlir").contains("affine.apply #map("));
}

#[test]
fn no_check_comes_between_an_expectation_and_its_line() {
    for expectation in ["@+1 {{x}}", "@below {{x}}", "@+2 {{x}}\n// A comment."] {
        let tied = format!("// expected-remark {expectation}\nfunc.func @f() {{\n");
        let test = format!("// RUN: mlir-opt %s | FileCheck %s\n{tied}  return\n}}\n");
        let text = blessed(&test).read("t.mlir");
        assert!(text.contains(&format!("bless: end\n{tied}")), "{text}");
    }
}

#[test]
fn checks_of_llvm_ir_go_above_the_function_in_its_chunk() {
    let run = "// RUN: mlir-translate -mlir-to-llvmir -split-input-file %s | FileCheck %s\n";
    let function = |kind: &str| format!("llvm.func @f(%a: {kind}) -> {kind} {{\n  llvm.return %a : {kind}\n}}\n");
    let text = blessed(&format!("{run}{}// -----\n{}", function("i32"), function("i64"))).read("t.mlir");
    for (chunk, kind) in text.split("// -----").zip(["i32", "i64"]) {
        let is_checked = chunk.contains(&format!("ret {kind} [["));
        assert!(is_checked && chunk.ends_with(&function(kind)), "{text}");
    }
}

#[test]
fn a_module_of_declarations_gets_checks() {
    let test = "// RUN: mlir-translate -mlir-to-llvmir %s | FileCheck %s\nllvm.func @f(i32)\n";
    assert!(blessed(test).read("t.mlir").contains("declare void @f(i32)"));
}

const SUBTRACTS: &str = "func.func @f(%arg0: i32, %arg1: i32) -> i32 {
  %c8_i32 = arith.constant 8 : i32
  %0 = arith.subi %arg0, %arg1 : i32
  %1 = arith.muli %0, %c8_i32 : i32
  return %1 : i32
}
";

#[test]
fn a_check_that_fails_on_names_alone_is_repaired() {
    let checks = "// CHECK-LABEL: @f(%a: i32, %b: i32)\n// CHECK: %5 = arith.subi %a, %b\n// CHECK: arith.muli %5,\n";
    let project = matching(checks, SUBTRACTS);
    project.warpcheck("run").exits(1).says("only value names differ");
    project.warpcheck("run --any-names").exits(0);
    project.warpcheck("bless t.mlir").exits(0).says("put wildcards");
    project.warpcheck("run").exits(0);
    project.write(
        "Inputs/out",
        SUBTRACTS.replace("subi %arg0, %arg1", "subi %arg1, %arg0"),
    );
    project.warpcheck("run").exits(1);
}

#[test]
fn another_value_is_no_renaming() {
    for checks in [
        "// CHECK: arith.muli %0, %c4_i32",
        "// CHECK: arith.subi %arg1, %arg0",
        "// CHECK: arith.subi %arg0, %arg2",
        "// CHECK: return %0",
        "// CHECK: %5 = arith.subi\n// CHECK: return %5",
    ] {
        let project = matching(checks, SUBTRACTS);
        project.warpcheck("run").exits(1).never_says("only value names differ");
        project.warpcheck("bless t.mlir").exits(1).says("more than names");
    }
}

#[test]
fn any_names_keeps_constants_and_functions_apart() {
    let project = matching("// CHECK: arith.muli %x, %c4_i32", SUBTRACTS);
    project.warpcheck("run --any-names").exits(1);
    let output = format!("{SUBTRACTS}{}", SUBTRACTS.replace("@f", "@g").replace("%0", "%9"));
    let checks = "// CHECK: %x = arith.subi\n// CHECK: muli %x,\n";
    let project = matching(&checks.repeat(2), &output);
    project.warpcheck("run --any-names").exits(0);
}

#[test]
fn tests_are_found_and_inputs_are_not() {
    let project = Project::new(&[
        ("a.mlir", "\u{feff}//RUN: true"),
        ("b.spvasm", "; RUN: true"),
        ("input.mlir", "// TODO: run this on a GPU\nmodule {}"),
        (
            "input.spvasm",
            "; SPIR-V\n; Version: 1.0\n; NOTE: %s is a sampler\nOpCapability Shader",
        ),
    ]);
    project.warpcheck("run").exits(0).says("2 passed").never_says("input");
    project.write("checks.mlir", "// CHECK: module");
    let ran = project.warpcheck("run").exits(0);
    ran.says("passed over checks with no RUN line: checks.mlir");
    for slip in [
        "// RUN mlir-opt %s",
        "// RNU: true",
        "// run: true",
        "// RUB: mlir-opt %s",
    ] {
        project.write("slip.mlir", slip);
        project.warpcheck("run").exits(1).gives("slip.mlir", "UNRESOLVED");
    }
}
