//! Device code inside host files, fat binaries, offload bundles and archives.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde_json::json;

use crate::support::*;

const CUDA: &str = r#"
__device__ float scale(float);
extern "C" __global__ void NAME(float *p) {
#ifdef CALLS
    p[3] = scale(p[3]);
#endif
    p[0] = p[0] * p[1] + p[2];
}
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
extern "C" __global__ void only_new() {}
#endif
"#;

const HIP: &str = r#"
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" __attribute__((global)) void NAME(int *p) {
#ifdef SLEEPS
    __builtin_amdgcn_s_sleep(1);
#endif
    p[0] = p[1];
}
"#;

const TWO_TARGETS: &str = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=[sm_90a,compute_90a]";
const HIP_CLANG: &str =
    "clang-19 -x hip -nogpuinc -nogpulib -O2 -fPIC --offload-arch=gfx90a:xnack+ --offload-arch=gfx1030 k.hip";

/// A folder with the sources above, in which things are built.
struct Workshop(tempfile::TempDir);

impl Workshop {
    fn new() -> Self {
        let workshop = Self(tempfile::tempdir().unwrap());
        fs::write(workshop.path("k.cu"), CUDA).unwrap();
        fs::write(workshop.path("k.hip"), HIP).unwrap();
        workshop
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    fn build(&self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        let command = duct::cmd(&words[0], &words[1..]).dir(self.0.path());
        Outcome::of(command).exits(0).stdout
    }

    fn inspect(&self, args: &str) -> Outcome {
        inspect_in(self.0.path(), args)
    }

    /// With only the programs in `bin`.
    fn inspect_without_tools(&self, args: &str) -> Outcome {
        // An empty toolkit keeps one that is installed from being found.
        let toolkit = self.path("toolkit");
        fs::create_dir_all(&toolkit).unwrap();
        let command = command(args).dir(self.0.path()).env("CUDA_PATH", toolkit);
        Outcome::of(command.env("PATH", self.path("bin")))
    }

    fn install(&self, name: &str, script: &str) {
        fs::create_dir_all(self.path("bin")).unwrap();
        let program = self.path("bin").join(name);
        fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The embedded module of each finding. A host file's own bytes may spell a banned word too.
    fn culprits(&self, args: &str) -> Vec<String> {
        let report = self.inspect(&format!("--json {args}")).exits(1).json();
        let findings = report["findings"].as_array().unwrap().iter();
        let modules = findings.filter_map(|finding| finding["module"].as_str());
        modules
            .filter(|name| !name.ends_with(".o"))
            .map(str::to_owned)
            .collect()
    }

    fn with_cuda_library() -> Self {
        let workshop = Self::new();
        workshop.build(&format!(
            "nvcc -c -DNAME=saxpy -Xcompiler -fPIC -Xfatbin -compress-all {TWO_TARGETS} k.cu"
        ));
        workshop.build("cc -shared k.o -o libk.so");
        workshop
    }
}

#[test]
fn a_cuda_library_is_listed_as_cuobjdump_lists_it() {
    let workshop = Workshop::with_cuda_library();
    let report = workshop.inspect("libk.so --json").exits(0).json();
    assert_eq!(
        report["architectures"],
        json!({"machine_code": ["sm_80", "sm_90a"], "ptx": ["sm_90a"], "ir": []})
    );
    let listed = workshop.build("cuobjdump -lelf -lptx libk.so");
    let mut theirs: Vec<_> = listed.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    let mut ours = names(&report["modules"]);
    theirs.sort_unstable();
    ours.sort_unstable();
    assert_eq!(ours, theirs);
    let listing = workshop.inspect("libk.so").stdout;
    insta::assert_snapshot!(listing[listing.find("architectures:").unwrap()..]);

    workshop
        .inspect("libk.so --architectures sm_80,sm_90a,compute_90a")
        .exits(0);
    for absent in ["sm_90", "sm_86", "compute_80", "gfx90a"] {
        let report = workshop.inspect(&format!("libk.so --json --architectures sm_80,{absent}"));
        assert_eq!(report.exits(1).findings(), [format!("architectures {absent}")]);
    }
    workshop.inspect("libk.so --architectures 80").exits(2);
}

#[test]
fn each_rule_holds_over_the_modules_of_a_library() {
    let workshop = Workshop::with_cuda_library();
    assert_eq!(workshop.culprits("libk.so --never ld.global"), ["libk.1.sm_90a.ptx"]);
    let outcome = workshop.inspect("libk.so -q --never FFMA").exits(1);
    assert_eq!(outcome.stderr.matches("error").count(), 1, "{}", outcome.stderr);
    outcome
        .says("libk.so(libk.1.sm_80.cubin)")
        .says("also in libk.2.sm_90a.cubin");
    workshop
        .inspect("libk.so --never ld.local --validate --exports saxpy")
        .exits(0);
    workshop.inspect("libk.so --never ld.global --host-only").exits(0);
    workshop.inspect("libk.so --never ld.global --waive never").exits(0);

    let missing = |name| workshop.inspect(&format!("libk.so --exports {name}")).exits(1);
    missing("only_new").says("not exported by the machine code for sm_80");
    missing("saxpi").says("did you mean `saxpy`");

    workshop
        .inspect("libk.so --budget 'only_new: registers <= 32'")
        .exits(0);
    assert_eq!(workshop.culprits("libk.so --budget 'saxpy: registers <= 1'").len(), 3);
    workshop
        .inspect("libk.so --budget 'other: registers <= 32'")
        .exits(1)
        .says("no module has a kernel");

    let entry = "[[known_bad]]\ninstruction = 'fma.rn'\nreason = 'no fusion'\nformat = 'ptx'\n";
    fs::write(workshop.path("warpcheck.toml"), entry).unwrap();
    assert_eq!(workshop.culprits("libk.so"), ["libk.1.sm_90a.ptx"]);
}

#[test]
fn without_its_tool_a_ban_is_an_error_and_the_host_is_still_inspected() {
    let workshop = Workshop::with_cuda_library();
    let needing_modules = [
        "--never ld.local",
        "--architectures sm_80",
        "--validate",
        "--budget registers<=99",
    ];
    for flag in needing_modules {
        let outcome = workshop.inspect_without_tools(&format!("libk.so {flag}"));
        outcome.exits(2).says("needs cuobjdump");
    }
    let outcome = workshop.inspect_without_tools("libk.so --not-linked libcuda");
    outcome
        .exits(0)
        .says("warning: libk.so(.nv_fatbin): embedded code was not read");

    for script in ["exit 0", "exit 1", "kill -SEGV $$", "echo 'Fatbin elf code:'"] {
        workshop.install("cuobjdump", script);
        for flag in ["", "--never ld.local", "--architectures sm_80"] {
            workshop.inspect_without_tools(&format!("libk.so {flag}")).exits(2);
        }
    }
    workshop
        .inspect_without_tools("libk.so --host-only --never ld.local")
        .exits(0);

    fs::remove_file(workshop.path("bin/cuobjdump")).unwrap();
    symlink(workshop.build("which cuobjdump").trim(), workshop.path("bin/cuobjdump")).unwrap();
    workshop.inspect_without_tools("libk.so --architectures sm_80").exits(0);
    workshop
        .inspect_without_tools("libk.so --never LDL")
        .exits(2)
        .says("needs nvdisasm");
    workshop.install("nvdisasm", "exit 0");
    workshop
        .inspect_without_tools("libk.so --never LDL")
        .exits(2)
        .says("printed no code");
}

#[test]
fn ptx_alone_is_not_machine_code() {
    let workshop = Workshop::new();
    workshop.build("nvcc -fatbin -DNAME=k -gencode arch=compute_80,code=compute_80 k.cu");
    workshop.inspect("k.fatbin --architectures compute_80").exits(0);
    workshop
        .inspect("k.fatbin --architectures sm_80")
        .exits(1)
        .says("ask for `compute_80`");
    workshop
        .inspect_without_tools("k.fatbin")
        .exits(2)
        .says("needs cuobjdump");

    let whole = fs::read(workshop.path("k.fatbin")).unwrap();
    inspect(&whole, "--never fma.rn")
        .exits(1)
        .says("<stdin>(stdin.1.sm_80.ptx):");
    for length in [6, 20, whole.len() / 2, whole.len() - 1] {
        inspect(&whole[..length], "").exits(2);
    }
}

#[test]
fn a_lone_module_has_its_own_architecture_and_a_plain_library_none() {
    let module = ptx(".entry k() { ret; }");
    inspect(&module, "--architectures sm_70,compute_70").exits(0);
    inspect(&module, "--architectures sm_80").exits(1);
    inspect(ptx(""), "--architectures sm_70").exits(1);
    inspect(
        amdgpu(19, "-filetype=obj"),
        "--waive undefined --architectures gfx90a,gfx90a:xnack-",
    )
    .exits(0);
    let folder = tempfile::tempdir().unwrap();
    let host = library(folder.path(), "a", "void f(void) {}", "");
    inspect(&host, "--architectures sm_80")
        .exits(1)
        .says("no code for any architecture");
    inspect(&host, "--validate").exits(2);
    inspect(&host, "--budget spills=0").exits(2);
}

#[test]
fn relocatable_code_may_leave_symbols_to_the_device_link() {
    let workshop = Workshop::new();
    let callee = "__device__ float scale(float x) { return 2 * x; }";
    fs::write(workshop.path("scale.cu"), callee).unwrap();
    workshop.build("nvcc -dc -arch=sm_80 -Xcompiler -fPIC -DNAME=k -DCALLS k.cu scale.cu");
    workshop
        .inspect("k.o --validate --architectures sm_80,compute_80")
        .exits(0);
    workshop
        .inspect("k.o --final")
        .exits(1)
        .says("undefined function `_Z5scalef`");

    workshop.build("ar rcs libk.a k.o scale.o");
    let findings = workshop.inspect("libk.a --final --json").findings();
    assert!(!findings.concat().contains("_Z5scalef"), "{findings:?}");
    assert_eq!(workshop.culprits("libk.a --never call.uni"), ["k.o/k.1.sm_80.ptx"]);

    workshop.build("nvcc -dlink -arch=sm_80 -Xcompiler -fPIC --cudadevrt none k.o scale.o -o link.o");
    workshop.build("cc -shared k.o scale.o link.o -o libk.so");
    workshop.inspect("libk.so --architectures sm_80").exits(0);
    // The PTX is still in the file, and no driver will load it.
    workshop.inspect("libk.so --architectures compute_80").exits(1);
    assert_eq!(
        workshop.culprits("libk.so --never call.uni"),
        ["__nv_relfatbin/libk.1.sm_80.ptx"]
    );
}

#[test]
fn code_that_no_tool_extracts_passes_no_ban() {
    let workshop = Workshop::new();
    workshop.build("nvcc -dc -DNAME=k -gencode arch=compute_80,code=lto_80 k.cu");
    workshop
        .inspect("k.o --architectures lto_80")
        .exits(0)
        .says("was not read");
    workshop.inspect("k.o --architectures sm_80").exits(1);
    workshop
        .inspect("k.o --never ld.local")
        .exits(2)
        .says("does not extract nvvm code");
}

#[test]
fn every_bundle_of_a_hip_library_is_read() {
    let workshop = Workshop::new();
    workshop.build(&format!("{HIP_CLANG} -c -DNAME=a -o a.o"));
    workshop.build(&format!("{HIP_CLANG} -c -DNAME=b --offload-compress -o b.o"));
    workshop.build(&format!("{HIP_CLANG} -c -DNAME=c --offload-compress -DSLEEPS -o c.o"));
    workshop.build("cc -shared a.o b.o c.o -o libk.so");
    let report = workshop
        .inspect("libk.so --json --exports a,b,c --budget spills=0")
        .exits(0)
        .json();
    assert_eq!(
        report["architectures"]["machine_code"],
        json!(["gfx90a:xnack+", "gfx1030"])
    );
    assert_eq!(
        workshop.culprits("libk.so --never s_sleep"),
        ["libk.3.gfx1030", "libk.3.gfx90a:xnack+"]
    );
    workshop
        .inspect("libk.so --architectures gfx90a,gfx90a:xnack+,gfx1030")
        .exits(0);
    workshop.inspect("libk.so --architectures gfx90a:xnack-").exits(1);
    let outcome = workshop.inspect_without_tools("libk.so --never s_sleep");
    outcome.exits(2).says("needs clang-offload-bundler");
}

#[test]
fn each_form_of_hip_output_is_read() {
    let workshop = Workshop::new();
    for flags in [
        "--cuda-device-only",
        "--cuda-device-only --offload-compress",
        "-fgpu-rdc",
        "-fgpu-rdc --offload-new-driver",
    ] {
        workshop.build(&format!("{HIP_CLANG} -c -DNAME=k -DSLEEPS {flags} -o out"));
        workshop.inspect("out --architectures gfx90a:xnack+,gfx1030").exits(0);
        assert_eq!(workshop.culprits("out --never 's{{[._]}}sleep'").len(), 2, "{flags}");
        let whole = fs::read(workshop.path("out")).unwrap();
        for length in [5, 30, whole.len() / 2, whole.len() - 1] {
            inspect(&whole[..length], "").exits(2);
        }
    }
}

#[test]
fn a_bundler_that_is_found_by_a_link_needs_nothing_else_on_the_path() {
    let workshop = Workshop::new();
    workshop.build(&format!("{HIP_CLANG} -c -DNAME=k -o out"));
    fs::create_dir(workshop.path("bin")).unwrap();
    let link = workshop.path("bin/clang-offload-bundler-19");
    std::os::unix::fs::symlink("/usr/lib/llvm-19/bin/clang-offload-bundler", link).unwrap();
    workshop.inspect_without_tools("out --architectures gfx1030").exits(0);
}

#[test]
fn an_archive_is_read_member_by_member() {
    let workshop = Workshop::new();
    workshop.build(&format!("{HIP_CLANG} -c -DNAME=a -o a.o"));
    workshop.build(&format!("{HIP_CLANG} -c -DNAME=b -DSLEEPS -o b.o"));
    for (flags, name) in [("rcs", "whole.a"), ("rcsT", "thin.a")] {
        workshop.build(&format!("ar {flags} {name} a.o b.o"));
        workshop
            .inspect(&format!("{name} --architectures gfx1030 --exports a,b"))
            .exits(0);
        assert_eq!(
            workshop.culprits(&format!("{name} --never s_sleep")),
            ["b.o/b.1.gfx1030", "b.o/b.1.gfx90a:xnack+"]
        );
    }
    workshop.inspect("whole.a --not-linked libcuda").exits(2);

    let whole = fs::read(workshop.path("whole.a")).unwrap();
    let last_member = memchr::memmem::rfind(&whole, b"b.o/   ").unwrap();
    for length in [last_member, whole.len() - 9] {
        inspect(&whole[..length], "")
            .exits(2)
            .says("truncated or damaged archive");
    }

    workshop.build("ar rcs mixed.a a.o k.cu");
    workshop
        .inspect("mixed.a")
        .exits(0)
        .says("mixed.a(k.cu): embedded code was not read");
    workshop.inspect("mixed.a --never s_sleep").exits(2);

    workshop.build(&format!("{HIP_CLANG} -c -DNAME=c -DSLEEPS -flto -o lto.o"));
    workshop.build("ar rcS lto.a lto.o");
    workshop
        .inspect("lto.a --never s_sleep")
        .exits(2)
        .says("inside host IR");

    fs::remove_file(workshop.path("b.o")).unwrap();
    workshop.inspect("thin.a").exits(2).says("cannot read `b.o`");
}

#[test]
fn an_archive_does_not_export_what_the_last_link_hides() {
    let workshop = Workshop::new();
    let library = "target triple = \"amdgcn-amd-amdhsa\"\ndefine hidden void @f() { ret void }";
    fs::write(workshop.path("f.bc"), tool("llvm-as-19 -o -", library)).unwrap();
    workshop.build("ar rcS f.a f.bc");
    workshop.inspect("f.a --exports f").exits(0);
    workshop.inspect("f.a --final --exports f").exits(1).says("but hidden");
}

#[test]
fn an_embedded_module_that_is_no_module_is_an_error() {
    let workshop = Workshop::new();
    // nvcc drops the first line of PTX that it is given.
    fs::write(workshop.path("cut.ptx"), ptx(".entry k() { ret; }")).unwrap();
    workshop.build("nvcc -fatbin -gencode arch=compute_90,code=compute_90 cut.ptx");
    workshop.inspect("cut.fatbin").exits(2).says("unknown format");
}

#[test]
fn shared_memory_leaves_out_the_drivers_part() {
    let workshop = Workshop::new();
    let source = "__global__ void k(int *p) { __shared__ int t[1000]; t[p[0]] = 1; p[1] = t[p[2]]; }";
    fs::write(workshop.path("s.cu"), source).unwrap();
    workshop.build(&format!("nvcc -fatbin {TWO_TARGETS} s.cu"));
    workshop.inspect("s.fatbin --budget 'shared = 4000'").exits(0);
}
