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
