//! The figures of AMDGPU kernels that depend on what they call.

use crate::support::*;

const CALLS: &[u8] = include_bytes!("inputs/calls.cl");

fn compile(version: u32, flags: &str) -> Vec<u8> {
    let clang = format!("clang-{version} -x cl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -nogpulib");
    tool(&format!("{clang} {flags} - -o -"), CALLS)
}

/// The kernels that keep `limits`.
fn keeping(module: &[u8], limits: &str) -> Vec<&'static str> {
    let mut kernels = vec![
        "recursive",
        "bounded",
        "looping",
        "external",
        "indirect",
        "either",
        "large",
    ];
    let budgets: Vec<_> = kernels
        .iter()
        .map(|kernel| format!("--budget '{kernel}: {limits}'"))
        .collect();
    let found = findings(module, &budgets.join(" "));
    kernels.retain(|kernel| !found.contains(&format!("budget {kernel}: {limits}")));
    kernels
}

#[test]
fn only_a_bounded_stack_has_a_size() {
    for (version, flags) in [
        (14, "-mcpu=gfx90a -S"),
        (14, "-mcpu=gfx90a -c"),
        (14, "-mcpu=gfx900 -S -mcode-object-version=2"),
        (19, "-mcpu=gfx1030 -S"),
        (19, "-mcpu=gfx90a -c -mcode-object-version=4"),
        (22, "-mcpu=gfx1200 -S"),
        (22, "-mcpu=gfx1200 -c -ffunction-sections"),
        (22, "-mcpu=gfx1250 -S"),
        (22, "-mcpu=gfx1250 -c"),
        (22, "-mcpu=gfx90a -S -fvisibility=default"),
        (22, "-mcpu=gfx90a -c -fvisibility=default"),
    ] {
        let module = compile(version, &format!("-O2 {flags}"));
        assert_eq!(
            keeping(&module, "stack <= 100000"),
            ["bounded", "looping", "large"],
            "{version} {flags}"
        );
    }
}

#[test]
fn instructions_are_counted_through_direct_calls_only() {
    for version in [14, 19, 22] {
        for flags in [
            "-O2 -S",
            "-O2 -c",
            "-O0 -S",
            "-O0 -c",
            "-O2 -S -mllvm -amdgpu-s-branch-bits=4",
        ] {
            let module = compile(version, &format!("-mcpu=gfx90a {flags}"));
            assert_eq!(
                keeping(&module, "count(s_sleep) = 1"),
                ["bounded", "looping"],
                "{version} {flags}"
            );
            assert_eq!(
                keeping(&module, "count(s_sleep) = 0"),
                ["recursive", "large"],
                "{version} {flags}"
            );
        }
    }
}

#[test]
fn a_stack_that_grows_in_a_loop_has_no_size() {
    let ir = "define amdgpu_kernel void @k(i1 %again) {
              entry:
                br label %loop
              loop:
                %p = alloca i32, i32 16, addrspace(5)
                store volatile i32 1, i32 addrspace(5)* %p
                br i1 %again, label %loop, label %end
              end:
                ret void
              }
              !llvm.module.flags = !{!0}
              !0 = !{i32 1, !\"amdhsa_code_object_version\", i32 VERSION}";
    for (version, code_object) in [(14, "400"), (19, "400"), (19, "500"), (22, "400"), (22, "500")] {
        for kind in ["asm", "obj"] {
            let llc = format!("llc-{version} -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype={kind}");
            let module = tool(&llc, ir.replace("VERSION", code_object));
            inspect(module, "--budget 'stack <= 100000'").exits(1).says("`stack`");
        }
    }
}

#[test]
fn spirv_instructions_are_counted_through_calls() {
    let source = "int elsewhere(int);
                  __attribute__((noinline)) int square(int n) { return n * n; }
                  kernel void known(global int *p) { *p = square(*p) * p[1]; }
                  kernel void unknown(global int *p) { *p = elsewhere(*p); }";
    for flags in ["-S", "-c"] {
        let module = tool(&format!("clang-22 -x cl --target=spirv64 -O2 {flags} - -o -"), source);
        inspect(&module, "--waive undefined --budget 'known: count(OpIMul) = 2'").exits(0);
        inspect(&module, "--waive undefined --budget 'unknown: count(OpIMul) = 0'").exits(1);
    }
}
