//! `warpcheck.toml` and matrix files.

use crate::STORE_IR;
use crate::common::Project;

#[test]
fn an_inner_config_adds_to_the_outer_one() {
    let outer = "suffixes = ['.t']\nfeatures = ['outer']\nsubstitutions = [['%say', 'echo outer'], ['%in\\((\\w+)\\)', '${folder}/${1}']]\n\
        [environment]\nA = '${level}'\n[params]\nlevel = '1'";
    let project = Project::new(&[
        ("warpcheck.toml", outer),
        (
            "a.t",
            "UNSUPPORTED: inner\nRUN: %say | grep outer\nRUN: test -d %in(sub)\nRUN: printenv A | grep 2",
        ),
        (
            "sub/warpcheck.toml",
            "features = ['inner']\nsubstitutions = [['%say', 'echo inner']]\npipefail = false",
        ),
        ("sub/b.t", "REQUIRES: outer && inner\nRUN: false | %say | grep inner"),
        ("off/warpcheck.toml", "unsupported = 'outer'"),
        ("off/c.t", "RUN: false"),
        ("fresh/warpcheck.toml", "inherit = false"),
        ("fresh/d.test", "UNSUPPORTED: outer\nRUN: true"),
    ]);
    project
        .warpcheck("run -D level=2")
        .exits(0)
        .says("3 passed, 0 failed, 1 skipped")
        .gives("fresh/d.test", "PASS");
    project.warpcheck("run a.t").exits(1);
}

#[test]
fn a_config_can_change_a_backend_and_name_its_toolchains() {
    let config = "llvm = ['19']\n[[backend.nvptx.axis]]\nname = 'arch'\ndefault = ['sm_75']\n\
        [[backend.nvptx.axis]]\nname = 'pointers'\nvalues = ['long', 'short']\n\
        [[backend.nvptx.flags]]\nname = 'cpu'\nwhen = 'short'\nadd = ['-nvptx-short-ptr']";
    let test = "; MATRIX: nvptx pm=new opt=O2\n; CHECK-PTX-SHORT: ld.param.u32\n; CHECK-PTX-LONG: ld.param.u64\n\
        define void @f(i32 addrspace(3)* %p) {\n  store i32 1, i32 addrspace(3)* %p\n  ret void\n}";
    let project = Project::new(&[("warpcheck.toml", config), ("t.ll", test)]);
    let ran = project
        .warpcheck("run --filter-out ::(validate|device)")
        .exits(0)
        .says("2 passed");
    ran.gives("t.ll::llvm19-new-sm_75-O2-short", "PASS");
}

#[test]
fn another_compiler_is_only_configuration_and_equal_commands_run_once() {
    let matrix = "languages = ['ll']\noutputs = ['IR']\n[[axis]]\nname = 'unused'\nvalues = ['a', 'b']\n\
        [[step]]\nmakes = 'copy'\nrun = ['{folder}/cc', '{source}', '{output}']\n\
        [[step]]\nmakes = 'IR'\ninput = 'copy'\nrun = ['grep', '-v', '^;', '{input}']";
    let project = Project::new(&[
        ("warpcheck.toml", "matrix = ['tools/mine.toml']"),
        ("tools/mine.toml", matrix),
        ("tools/cc", "#!/bin/sh\necho ran >> \"$0.log\"\ncp \"$1\" \"$2\""),
        ("t.ll", &format!("; MATRIX: mine\n; CHECK: store i32 7\n{STORE_IR}")),
    ]);
    project
        .warpcheck("run")
        .exits(0)
        .gives("t.ll::a", "PASS")
        .gives("t.ll::b", "PASS");
    assert_eq!(project.read("tools/cc.log"), "ran\n");
    project.write("tools/cc", "#!/bin/sh\n");
    project
        .warpcheck("run")
        .exits(1)
        .says("`cc` succeeded and made no copy");
}
