//! Kernels that really run, on PoCL.

use crate::support::{Machine, SPIRV, codes, in_repository};

#[test]
fn the_spirv_suite_executes_under_both_pass_managers() {
    let report = Machine::with(&["suites/spirv/run"])
        .run("run --llvm 14 --llvm 22 --device opencl")
        .exits(0);
    for cell in ["llvm14-legacy", "llvm14-new", "llvm22-new"] {
        let steps = report
            .codes
            .iter()
            .filter(|(name, _)| name.contains(cell) && name.ends_with("::device"));
        let codes: Vec<_> = steps.map(|(_, code)| code).collect();
        assert!(
            codes.len() >= 16 && codes.iter().all(|code| *code == "PASS"),
            "{}",
            report.text
        );
    }
}

#[test]
fn each_bad_kernel_fails_alone() {
    let machine = Machine::with(&["tests/device/inputs/opencl"]);
    std::fs::remove_file(machine.project.path("7-slow.cl")).unwrap();
    let report = machine.run(&format!("run {SPIRV} -j 1 --bundle all")).exits(1);
    assert_eq!(
        codes(&report),
        ["FAIL", "PASS", "FAIL", "PASS", "FAIL", "PASS", "PASS", "FAIL"]
    );
    let replayed = machine.run("replay all").exits(1);
    assert_eq!(codes(&replayed), codes(&report));
    insta::assert_snapshot!(machine.transcript());
}

#[test]
fn a_kernel_that_outlasts_the_timeout_fails_alone() {
    let machine = Machine::with(&["tests/device/inputs/opencl"]);
    // This also fills PoCL's cache, so that the kernel which passes needs none of the short time to compile.
    machine.run(&format!("run {SPIRV} 8-passes.cl")).exits(0);
    machine.run(&format!("run {SPIRV} --device none --bundle all 7-slow.cl 8-passes.cl"));
    assert_eq!(
        codes(&machine.run("replay all --timeout 3").exits(1)),
        ["TIMEOUT", "PASS"]
    );
}

#[test]
fn every_element_type_makes_the_round_trip() {
    let machine = Machine::with(&[]);
    let lists = [
        ("i8", "-128, 127", 1),
        ("u8", "165, 255", 1),
        ("i16", "-32768, 32767", 2),
        ("u16", "0xa5a5, 65535", 2),
        ("i32", "-(1 << 31), 0x7fffffff", 4),
        ("u32", "0xa5a5a5a5, 0xffffffff", 4),
        ("i64", "-(1 << 63), (1 << 63) - 1", 8),
        ("u64", "0xa5a5a5a5a5a5a5a5, (1 << 64) - 1", 8),
        ("f16", "nan, 65504", 2),
        ("bf16", "nan, 3e38", 2),
        ("f32", "nan, -0.0", 4),
        ("f64", "nan, 5e-324", 8),
    ];
    for (file, copies) in [("copied.cl", true), ("unwritten.cl", false)] {
        let script = lists.map(|(name, list, size)| {
            let bytes = if copies { 2 * size } else { 0 };
            format!(
                "// BUFFER: from_{name} {name}[2] mapped = [{list}]\n// BUFFER: to_{name} {name}[2]\n\
                 // LAUNCH: copy<<<1, 1>>>(from_{name}, to_{name}, {bytes})\n// EXPECT: to_{name} = [{list}]\n"
            )
        });
        let kernel = "kernel void copy(global char *from, global char *to, int n) { while (n--) to[n] = from[n]; }";
        machine
            .project
            .write(file, format!("// MATRIX: spirv\n{}{kernel}\n", script.concat()));
    }
    let report = machine.run(&format!("run {SPIRV}")).exits(1);
    assert_eq!(codes(&report), ["PASS", "FAIL"]);
    assert_eq!(
        machine.transcript().matches("poison: never written").count(),
        2 * lists.len()
    );
}

#[test]
fn a_launch_that_the_device_cannot_make_fails_with_the_reason() {
    let machine = Machine::with(&[]);
    for (file, shape) in [("block.cl", "1, 1 << 20"), ("shared.cl", "1, 1, 64")] {
        machine.project.write(
            file,
            format!("// MATRIX: spirv\n// LAUNCH: k<<<{shape}>>>()\nkernel void k() {{}}\n"),
        );
    }
    let report = machine.run(&format!("run {SPIRV}")).exits(1);
    report
        .says("CL_INVALID_WORK_")
        .says("OpenCL takes local memory as an argument");
}

#[test]
fn arguments_are_checked_where_there_is_no_device() {
    let machine = Machine::with(&[]);
    machine.project.write(
        "a.cl",
        "// MATRIX: spirv\n// LAUNCH: k<<<1, 1>>>(2.5)\nkernel void k(int n) {}\n",
    );
    machine
        .run("run --llvm 22 --device none")
        .exits(1)
        .says("argument 1 of `k`: `i32` needs an integer");
}

#[test]
fn without_a_driver_the_step_is_a_skip_with_the_reason() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
    let vendors = machine.project.path("vendors");
    std::fs::create_dir(&vendors).unwrap();
    let report = machine.env("OCL_ICD_VENDORS", vendors).run(&format!("run {SPIRV}"));
    assert_eq!(codes(&report.exits(2).says("no OpenCL device")), ["UNSUPPORTED"]);
}

#[test]
fn a_module_with_another_address_size_is_a_skip() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
    let report = machine
        .run(&format!("run {SPIRV} --axis arch=spirv32,spirv64"))
        .exits(0);
    assert_eq!(codes(&report), ["UNSUPPORTED", "PASS"]);
    assert!(machine.transcript().contains("the module has 32-bit addresses"));
}

#[test]
fn a_driver_that_cannot_write_its_cache_is_broken_and_not_absent() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]).env("XDG_CACHE_HOME", "/dev/null/cache");
    let report = machine
        .run(&format!("run {SPIRV}"))
        .exits(1)
        .says("Could not create top directory");
    assert_eq!(codes(&report), ["UNRESOLVED"]);
    machine
        .run(&format!("run {SPIRV} --device opencl"))
        .exits(2)
        .says("it is broken");
    machine.run("doctor --llvm 22").exits(1).says("Broken:");
}

#[test]
fn a_listed_driver_is_absent_if_its_file_is_and_broken_if_that_does_not_load() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
    let (vendors, driver) = (machine.project.path("vendors"), machine.project.path("libdriver.so"));
    machine.project.write("vendors/mine.icd", driver.to_str().unwrap());
    let machine = machine.env("OCL_ICD_VENDORS", vendors);
    assert_eq!(codes(&machine.run(&format!("run {SPIRV}"))), ["UNSUPPORTED"]);
    machine.project.write("libdriver.so", "not a library");
    assert_eq!(
        codes(&machine.run(&format!("run {SPIRV}")).says("file too short")),
        ["UNRESOLVED"]
    );
}

#[test]
fn a_stray_write_fails_no_other_test() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
    let stray = std::fs::read_to_string(in_repository("tests/device/inputs/stray-write.cl")).unwrap();
    machine.project.write("0-stray.cl", stray);
    for length in 1..=6 {
        let sound = format!(
            "// MATRIX: spirv\n// BUFFER: x i32[{length}]\n// LAUNCH: k<<<1, {length}>>>(x)\n// EXPECT: x = 7\n\
             kernel void k(global int *x) {{ x[get_global_id(0)] = 7; }}"
        );
        machine.project.write(&format!("sound-{length}.cl"), sound);
    }
    machine.run(&format!("run {SPIRV} --device none --bundle all"));
    assert_eq!(codes(&machine.run("replay all"))[1..], ["PASS"; 7]);
}

#[test]
fn local_memory_gives_the_same_verdict_alone_and_in_company() {
    let machine =
        Machine::with(&["tests/device/inputs/local-memory-carries-over.cl"]).env("POCL_MAX_PTHREAD_COUNT", "1");
    let alone = machine.run(&format!("run {SPIRV}")).codes.into_values().next().unwrap();
    let report = machine
        .run("run --llvm 14 --llvm 22 --filter ::device")
        .never_says("only where");
    assert_eq!(codes(&report), [alone.as_str(); 6]);
    let kernel = |store: &str| {
        format!(
            "// MATRIX: spirv\n// BUFFER: d i32[64]\n// LAUNCH: k<<<1, 64>>>(d)\n// EXPECT: d = i + 77\n\
             kernel void k(global int *d) {{ volatile local int t[64]; int i = get_local_id(0); {store} d[i] = t[i]; }}"
        )
    };
    machine.project.write("a.cl", kernel("t[i] = i + 77;"));
    machine.project.write("b.cl", kernel(""));
    assert_eq!(
        codes(&machine.run(&format!("run a.cl b.cl -j1 {SPIRV}"))),
        ["PASS", "FAIL"]
    );
}
