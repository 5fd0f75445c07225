//! What a `warpcheck.toml` adds to the command.

use std::fs;

use crate::support::*;

fn project(settings: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("warpcheck.toml"), settings).unwrap();
    fs::create_dir(folder.path().join("inner")).unwrap();
    folder
}

#[test]
fn a_users_list_adds_to_the_built_in_one_in_every_format() {
    let entry = |name: &str, format: &str| {
        format!("[[known_bad]]\ninstruction = '{name}'\nformat = '{format}'\nreason = 'ours'\n")
    };
    let folder = project(
        &[
            entry("ld.local", "ptx"),
            entry("s_sleep", "amdgpu"),
            entry("OpFAdd", "spirv"),
        ]
        .concat(),
    );
    let found = |module: &[u8]| {
        Outcome::of(
            command("--json --waive undefined")
                .dir(folder.path().join("inner"))
                .stdin_bytes(module),
        )
        .findings()
    };
    let module = ptx(".entry k() { ld.local.u32 %r, [a]; suq.depth.b32 %r, [s]; }");
    assert_eq!(
        found(module.as_bytes()),
        ["known-bad ld.local in k", "known-bad suq.depth in k"]
    );
    for flags in ["", "-filetype=obj"] {
        assert_eq!(found(&amdgpu(19, flags)), ["known-bad s_sleep in nap"]);
    }
    for flags in ["-S", "-c"] {
        assert_eq!(found(&spirv(flags))[0], "known-bad OpFAdd in mixed");
    }
}

#[test]
fn a_malformed_entry_stops_the_command() {
    for (entry, message) in [
        ("instruction = 'ld'", "reason"),
        ("instruction = 'ld %r1'\nreason = 'r'", "could never match"),
        ("instruction = 'ld'\nreason = 'r'\nfromat = 'ptx'", "fromat"),
    ] {
        let folder = project(&format!("[[known_bad]]\n{entry}"));
        fs::write(folder.path().join("a.ptx"), ptx("")).unwrap();
        inspect_in(folder.path(), "a.ptx")
            .exits(2)
            .says("warpcheck.toml:")
            .says(message);
    }
}

#[test]
fn the_named_ptxas_is_the_only_one_tried() {
    for (name, status) in [("ptxas", 0), ("tools/ptxas", 2)] {
        let folder = project(&format!("ptxas = '{name}'"));
        Outcome::of(command("--validate").dir(folder.path()).stdin_bytes(ptx(""))).exits(status);
    }
}

fn with_entry(keys: &str) -> Outcome {
    let folder = project(&format!("[[known_bad]]\nreason = 'r'\n{}", keys.replace("; ", "\n")));
    fs::write(folder.path().join("a.ptx"), ptx("")).unwrap();
    inspect_in(folder.path(), "a.ptx")
}

#[test]
fn a_misspelt_name_in_an_entry_is_reported() {
    for (keys, status, meant) in [
        ("instruction = 'ld'; architectures = ['sm80']", 2, "sm_80"),
        ("instruction = 'ld'; architectures = ['SM_80']", 2, "sm_80"),
        ("instruction = 'ld'; architectures = ['gxf90a']", 2, "gfx90a"),
        ("instruction = 'ld'; architectures = ['sm_08']", 0, "sm_80"),
        ("instruction = 'ld.lcoal'", 0, "ld.local"),
        ("instruction = 'sqq.depth'; format = 'ptx'", 0, "suq.depth"),
        ("instruction = 's_slep'", 0, "s_sleep"),
        ("instruction = 'OpAtomicIAd'", 0, "OpAtomicIAdd"),
        ("instruction = 'atomicrwm'; format = 'llvm-ir'", 0, "atomicrmw"),
        ("instruction = 's_sleep'; format = 'ptx'", 0, "format = \"amdgpu\""),
        ("instruction = 'suq'; intrinsic = 'llvm.nvmm.suq'", 0, "llvm.nvvm.suq"),
    ] {
        with_entry(keys)
            .exits(status)
            .says("warpcheck.toml:")
            .says(&format!("did you mean `{meant}`?"));
    }
}

#[test]
fn a_name_that_is_right_or_newer_is_let_be() {
    for keys in [
        "instruction = 'ld.shared::cta.v4.f32'; architectures = ['sm_5?', 'sm_130a', 'gfx1300', 'gfx11*']",
        "instruction = 'teleport.sync'; format = 'ptx'",
        "instruction = 'v_dual_add_*'",
        "instruction = 'OpAtomic*'",
        "instruction = 'llvm.amdgcn.s.sleep'; architectures = ['x86-64']",
        "instruction = 'ld.locale'; spelt_right = true",
    ] {
        let folder = project(&format!("[[known_bad]]\nreason = 'r'\n{}", keys.replace("; ", "\n")));
        let inspected = command("")
            .dir(folder.path())
            .stdin_bytes(ptx(""))
            .stderr_capture()
            .stdout_null()
            .run();
        assert_eq!(String::from_utf8_lossy(&inspected.unwrap().stderr), "", "{keys}");
    }
}
