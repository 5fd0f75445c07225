//! What is particular to cubins.

use crate::support::*;

fn module_for(target: &str, body: &str) -> String {
    format!(".version 8.8\n.target {target}\n.address_size 64\n{body}\n")
}

#[test]
fn a_cubin_is_listed_with_its_suffix() {
    for target in ["sm_80", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_100f", "sm_120a"] {
        let module = cubin(module_for(target, ".entry k() { ret; }"), &format!("-arch={target}"));
        let report = inspect(&module, &format!("--json --architectures {target}"));
        assert_eq!(report.exits(0).json()["architecture"], target);
    }
}

/// ptxas 13 marks such code with attribute 9 of `.nv.compat`, and with no flag.
#[test]
fn the_suffix_is_read_from_cuda_13s_attribute() {
    let module = cubin(module_for("sm_100", ".entry k() { ret; }"), "-arch=sm_100");
    for (attribute, architecture) in [("\x02\x09\x01\x00", "sm_100a"), ("\x02\x09\x00\x00", "sm_100")] {
        let marked = replaced(&module, "\x02\x05\x05\x00", attribute);
        assert_eq!(inspect(marked, "--json").exits(0).json()["architecture"], architecture);
    }
}

#[test]
fn textures_samplers_and_surfaces_are_bound_by_the_driver() {
    let body = ".global .texref image; .global .samplerref sampler; .global .surfref surface;
        .visible .entry fetch() {
            .reg .b32 %r<6>;
            tex.1d.v4.u32.s32 {%r1,%r2,%r3,%r4}, [image, sampler, {%r5}];
            sust.b.1d.b32.trap [surface, {%r1}], {%r2};
            ret;
        }";
    for flags in ["-arch=sm_80", "-arch=sm_80 -c", "-arch=sm_100"] {
        let module = cubin(module_for("sm_80, texmode_independent", body), flags);
        let report = inspect(module, "--json").exits(0).json();
        let supplied = names(&report["supplied"]);
        for name in ["image", "sampler", "surface"] {
            assert!(supplied.contains(&name), "{flags}: {supplied:?}");
        }
    }
}

#[test]
fn bans_and_budgets_hold_over_machine_code() {
    let module = cubin(ptx(".entry k() { bar.sync 0; ret; }"), "-arch=sm_70");
    inspect(&module, "--never BAR.SYNC").exits(1).says("in the disassembly");
    inspect(&module, "--never FFMA --budget 'registers <= 32, shared = 0'").exits(0);
    inspect(&module, "--budget 'registers <= 1'").exits(1);
    inspect(&module, "--budget 'stack = 0'")
        .exits(1)
        .says("no figure `stack`");
    inspect(&module, "--budget 'instructions <= 99'")
        .exits(1)
        .says("cannot be counted");
}
