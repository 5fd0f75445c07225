//! Each format is read for what it holds.

use crate::support::*;

/// The parameters of the first kernel, each as `kind:size`.
fn signature(module: impl AsRef<[u8]>) -> String {
    let report = inspect(module, "--json").json();
    let parameters = report["kernels"][0]["parameters"].as_array().unwrap().iter();
    let spelt: Vec<_> = parameters
        .map(|each| format!("{}:{}", each["kind"].as_str().unwrap(), each["size"]))
        .collect();
    spelt.join(" ")
}

#[test]
fn cuda_kernels_are_read_from_ir_bitcode_and_ptx() {
    for version in [14, 19, 22] {
        let pointer = if version == 22 { "pointer" } else { "untyped" };
        for (flags, format, first) in [
            ("-S -emit-llvm", "llvm-ir", "pointer"),
            ("-c -emit-llvm", "bitcode", "pointer"),
            ("-S", "ptx", pointer),
        ] {
            let module = cuda(version, flags);
            let report = inspect(&module, "--json --final").exits(0).json();
            assert_eq!(
                (&report["format"], &report["architecture"]),
                (&format.into(), &"sm_70".into())
            );
            assert_eq!(names(&report["kernels"]), ["mixed", "_Z20runtime_set_profilerPPvS_"]);
            assert_eq!(report["kernels"][1]["demangled"], "runtime_set_profiler(void**, void*)");
            assert!(names(&report["exported"]).contains(&"counter"));
            assert_eq!(names(&report["supplied"]), ["dynamic"]);
            assert_eq!(
                signature(&module),
                format!("{first}:8 integer:4 aggregate:24 integer:1 float:8 integer:2 float:4")
            );
        }
    }
}

#[test]
fn cubins_of_both_abis_give_their_architecture_and_sizes() {
    for architecture in ["sm_70", "sm_90", "sm_120"] {
        for relocatable in ["", "-c"] {
            let module = cubin(cuda(19, "-S"), &format!("-arch={architecture} {relocatable}"));
            let report = inspect(&module, "--json --exports mixed,counter").exits(0).json();
            assert_eq!(
                (&report["format"], &report["target"]),
                (&"cubin".into(), &architecture.into())
            );
            let mixed = report["kernels"]
                .as_array()
                .unwrap()
                .iter()
                .find(|kernel| kernel["name"] == "mixed")
                .unwrap();
            let sizes: Vec<_> = mixed["parameters"]
                .as_array()
                .unwrap()
                .iter()
                .map(|each| &each["size"])
                .collect();
            assert_eq!(sizes, [8, 4, 24, 1, 8, 2, 4]);
        }
    }
}

#[test]
fn a_cubin_with_large_parameters_and_shared_memory_is_read() {
    let body =
        ".entry k(.param .u32 n, .param .align 4 .b8 big[20000]) { .shared .b8 s[40000]; st.shared.u32 [s], 1; }";
    for flags in ["-arch=sm_70", "-arch=sm_90 -c"] {
        assert_eq!(
            signature(cubin(ptx(body).replace("7.8", "8.1"), flags)),
            "untyped:4 aggregate:20000"
        );
    }
}

#[test]
fn spirv_is_read_alike_from_every_producer_and_form() {
    let binary = spirv("-c");
    let translated = tool(
        "llvm-spirv-14 - -o -",
        tool("clang-14 -x cl --target=spir64 -O2 -c -emit-llvm - -o -", SIGNATURE_CL),
    );
    let big_endian: Vec<_> = binary.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    let expected = "pointer:8 shared-pointer:8 aggregate:24 aggregate:16 integer:1 float:4 pointer:8";
    for module in [
        spirv("-S"),
        tool("spirv-dis -", &binary),
        big_endian,
        binary,
        translated,
    ] {
        assert_eq!(signature(&module), expected);
        let report = inspect(&module, "--json --exports mixed").exits(1).json();
        assert_eq!(report["target"], "Physical64 OpenCL");
        assert_eq!(names(&report["undefined"]), ["table", "missing"]);
        assert_eq!(names(&report["supplied"]), ["__spirv_BuiltInGlobalInvocationId"]);
    }
    assert_eq!(signature(spirv("-S -emit-llvm")), expected);
}

#[test]
fn amdgpu_is_read_alike_from_assembly_and_code_objects() {
    for version in [14, 19, 22] {
        for (flags, format) in [("", "amdgpu-assembly"), ("-filetype=obj", "amdgpu-code-object")] {
            let module = amdgpu(version, flags);
            let report = inspect(&module, "--json --exports nap,caller").exits(1).json();
            assert_eq!(
                (&report["format"], &report["architecture"]),
                (&format.into(), &"gfx90a".into())
            );
            assert_eq!(names(&report["undefined"]), ["_Z7missingi"]);
            assert_eq!(report["usage"][0]["figures"]["shared"], 256);
            assert_eq!(signature(&module), "pointer:8 shared-pointer:4 untyped:4");
        }
    }
}

#[test]
fn debug_information_leaves_nothing_undefined() {
    for version in [14, 19, 22] {
        let hip = "-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch=gfx90a -O0 -g -S";
        inspect(
            tool(&format!("clang-{version} {hip} - -o -"), SIGNATURE_CU),
            "--exports mixed",
        )
        .exits(0);
        inspect(cuda(version, "-S -O0 -g"), "--exports mixed").exits(0);
    }
}

#[test]
fn ir_types_are_sized_as_the_target_lays_them_out() {
    let module = r#"target datalayout = "e-p3:32:32-i128:128"
%node = type { i8, %node*, void (i32, ...)* }
%"a b" = type <{ i8, i32 }>
%unknown = type opaque
define ptx_kernel void @k(half %a, bfloat, i1 zeroext, i128, i8 addrspace(3)*, %node* byval(%node) align 8,
    %"a b", [3 x { i16, i8 }], <3 x i32>, ptr byref(%unknown), target("spirv.Image", void, 1), %opencl.image2d_t*) {
  ret void
}"#;
    assert_eq!(
        signature(module),
        "float:2 b-float:2 integer:1 integer:16 shared-pointer:4 aggregate:24 aggregate:5 aggregate:12 aggregate:16 \
         aggregate:null aggregate:null aggregate:8"
    );
}

#[test]
fn only_a_kernel_annotation_makes_a_kernel() {
    let module = r#"define void @"a\20b"() { ret void }
define void @bounded() { ret void }
define void @unlisted() { ret void }
!nvvm.annotations = !{!0, !1}
!0 = !{void ()* @"a b", !"maxntidx", i32 8, !"kernel", i32 1}
!1 = !{ptr @bounded, !"maxntidx", i32 1}
!2 = !{ptr @unlisted, !"kernel", i32 1}"#;
    assert_eq!(names(&inspect(module, "--json").json()["kernels"]), ["a b"]);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for module in [
        cuda(19, "-S -g"),
        cuda(19, "-S -g -emit-llvm"),
        spirv("-S"),
        amdgpu(19, ""),
    ] {
        let untidy = [b"\xef\xbb\xbf", replaced(&module, "\n", "\r\n").trim_ascii_end()].concat();
        assert_eq!(inspect(untidy, "--json").json(), inspect(module, "--json").json());
    }
}

#[test]
fn the_listing_shows_every_section() {
    let module = ptx(
        ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n.extern .func spare();\n\
        .extern .global .u32 _ZN2ns5countE;\n\
        .visible .entry _Z1kPfi(.param .u64 .ptr.global p, .param .align 4 .b8 s[12]) { ret; }",
    );
    insta::assert_snapshot!(inspect(module, "--waive undefined").exits(0).stdout);
}

#[test]
fn several_files_give_the_worst_status() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("good.ptx"), ptx("")).unwrap();
    std::fs::write(folder.path().join("bad.ptx"), ptx(".extern .global .u32 v;")).unwrap();
    assert_eq!(inspect_in(folder.path(), "-q good.ptx good.ptx").exits(0).stdout, "");
    inspect_in(folder.path(), "bad.ptx good.ptx")
        .exits(1)
        .says("bad.ptx:4:22");
    inspect_in(folder.path(), "absent.ptx bad.ptx")
        .exits(2)
        .says("absent.ptx: No such file")
        .says("bad.ptx:4:22");
}
