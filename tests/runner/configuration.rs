//! `warpcheck.toml`, matrix files, and `import-lit`.

use crate::STORE_IR;
use crate::common::{BINARY, Project};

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

#[test]
fn import_lit_carries_a_suite_over() {
    let config = r#"
import lit.formats, os
from lit.llvm.subst import ToolSubst
config.name = "suite"
config.test_format = lit.formats.ShTest()
config.suffixes = [".t"]
config.excludes = ["old.t"]
config.available_features.add("gpu")
config.environment["GREETING"] = lit_config.params["greeting"]
config.environment["TOKEN"] = os.environ["TOKEN"]
config.environment["PATH"] = os.path.dirname(__file__) + "/bin:" + config.environment["PATH"]
config.substitutions += [("%{root}", os.path.dirname(__file__)), (ToolSubst("say").regex, "greet")]
"#;
    let project = Project::new(&[
        ("lit.cfg.py", config),
        ("bin/greet", "#!/bin/sh\necho \"$GREETING\""),
        (
            "a.t",
            "REQUIRES: gpu\nRUN: say | grep hello\nRUN: test -f %{root}/lit.cfg.py -a say-so != greet-so",
        ),
        ("old.t", "RUN: false"),
        (
            "off/lit.local.cfg",
            "config.unsupported = 'cpu' not in config.available_features",
        ),
        ("off/b.t", "RUN: false"),
        (
            "cpu/lit.local.cfg",
            "config.available_features.remove('gpu')\nconfig.suffixes = ['.u']",
        ),
        ("cpu/c.u", "UNSUPPORTED: gpu\nRUN: test -f %{root}/lit.cfg.py"),
    ]);
    let import = |args: &[&str]| {
        project.finish(
            project
                .command(BINARY)
                .args(["import-lit", "."])
                .args(args)
                .env("TOKEN", "secret"),
        )
    };
    let before = project.warpcheck("run a.t off/b.t");
    assert_eq!(
        before.text.matches("warpcheck import-lit").count(),
        1,
        "{}",
        before.text
    );
    import(&[]).exits(2).says("KeyError: 'greeting'");
    import(&["-Dgreeting=hello"]).exits(0);
    assert!(!project.read("warpcheck.toml").contains("secret"));
    let ran = project
        .warpcheck("run")
        .exits(0)
        .never_says("import-lit")
        .says("2 passed, 0 failed, 1 skipped");
    ran.gives("off/b.t", "UNSUPPORTED");
    import(&["-Dgreeting=other"]).exits(2).says("exists already");
    import(&["-Dgreeting=other", "--force"]).exits(0);
    project.write("off/warpcheck.toml", "timeout = 5");
    import(&["-Dgreeting=third", "--force"])
        .exits(2)
        .says("it was not replaced");
    assert_eq!(project.read("off/warpcheck.toml"), "timeout = 5");
    assert!(project.read("warpcheck.toml").contains("other"));
}

#[test]
fn import_lit_loads_a_config_that_asks_for_bash_when_told_not_to() {
    let config = "import lit.formats, os\nconfig.name = 'suite'\nconfig.suffixes = ['.t']\n\
        config.test_format = lit.formats.ShTest(execute_external='LIT_USE_INTERNAL_SHELL' in os.environ)";
    let project = Project::new(&[("lit.cfg.py", config), ("a.t", "RUN: true")]);
    project.warpcheck("import-lit .").exits(0);
    project.warpcheck("run").exits(0).gives("a.t", "PASS");
}
