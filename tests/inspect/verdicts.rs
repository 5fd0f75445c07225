//! What is shown of a validator's answer, and which of SPIR-V's rules a module is held to.

use crate::common::Project;
use crate::support::*;

const FOR_OPENCL: &str = include_str!("inputs/invalid-for-opencl.spvasm");
const FOR_VULKAN: &str = include_str!("inputs/invalid-for-vulkan.spvasm");
const NO_VERSION: &str = include_str!("inputs/no-version.spvasm");

#[test]
fn a_refusal_shows_the_line_that_it_cites() {
    let module = ptx(".entry k() {\n\n  add.u32 %no, 1, 1;\n}");
    for module in [format!("\u{feff}{}", module.replace('\n', "\r\n")), module] {
        inspect(module, "--validate")
            .exits(1)
            .says("<stdin>:6:3")
            .says("add.u32 %no");
    }
    inspect(
        replaced(&amdgpu(22, ""), "s_sleep", "s_doze"),
        "--validate --waive undefined",
    )
    .exits(1)
    .says("--> <stdin>:");
    inspect(FOR_OPENCL, "--validate").exits(1).says("<stdin>:5:1");
    inspect(NO_VERSION.replace("OpLoad", "OpLaod"), "--validate")
        .exits(1)
        .says("<stdin>:13:1");
}

#[test]
fn advice_is_shown_and_fails_nothing() {
    inspect(include_str!("inputs/advisory.ptx"), "--validate")
        .exits(0)
        .says("Potential Performance Loss");
    assert_eq!(
        inspect(cuda(22, "-S"), "--validate --waive undefined")
            .exits(0)
            .stderr
            .matches("ptxas")
            .count(),
        0
    );
    let test = "// MATRIX: nvptx arch=sm_80 opt=O2\n// EXPORTS: k\n\
        extern \"C\" __global__ __launch_bounds__(1024, 64) void k() {}\n";
    Project::new(&[("k.cu", test)])
        .warpcheck("run --llvm 22 --device none -v")
        .exits(0)
        .says("::validate: ptxas warning");
}

#[test]
fn spirv_is_held_to_the_client_api_of_its_model() {
    let sized = FOR_VULKAN.replace("%void =", "OpExecutionMode %main LocalSize 1 1 1\n%void =");
    let physical = FOR_OPENCL.replace("Logical", "Physical64");
    let extended = |module: &str| module.replace("OpMemoryModel", "OpCapability Float16\nOpMemoryModel");
    let sampled = physical.replace("%fn =", "%image = OpTypeImage %void 2D 0 0 0 1 Unknown ReadOnly\n%fn =");
    for (text, status) in [
        (FOR_VULKAN.to_owned(), 1),
        (sized, 0),
        (FOR_OPENCL.to_owned(), 1),
        (extended(FOR_OPENCL), 1),
        (extended(&physical), 0),
        (
            physical.replace("Capability Kernel", "Capability Kernel\nOpCapability Shader"),
            1,
        ),
        (sampled, 1),
        (physical, 0),
    ] {
        for version in ["1.0", "1.4"] {
            inspect(text.replace("1.0", version), "--validate").exits(status);
            let binary = tool(&format!("spirv-as --target-env spv{version} - -o -"), &text);
            inspect(binary, "--validate").exits(status);
        }
    }
}

#[test]
fn opencls_rules_are_not_dropped_for_want_of_a_tool() {
    let for_graphics = FOR_OPENCL
        .replace("Logical", "Physical64")
        .replace("Capability Kernel", "Capability Kernel\nOpCapability Shader");
    let binary = tool("spirv-as --target-env spv1.4 - -o -", for_graphics);
    let bin = tempfile::tempdir().unwrap();
    let validator = String::from_utf8(tool("sh -c 'command -v spirv-val'", "")).unwrap();
    std::os::unix::fs::symlink(validator.trim(), bin.path().join("spirv-val")).unwrap();
    Outcome::of(command("--validate").env("PATH", bin.path()).stdin_bytes(binary))
        .exits(2)
        .says("spirv-as is not installed");
}

#[test]
fn extensions_of_opencl_are_no_fault() {
    let source = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n\
        kernel void k(global long *p) { atom_add(p, sub_group_shuffle((int)*p, 1)); }";
    let module = tool("clang-22 -x cl -cl-std=CL2.0 --target=spirv64 -O2 -c - -o -", source);
    assert_eq!(inspect(module, "--validate").exits(0).stderr, "");
}

#[test]
fn text_with_no_version_may_be_of_any() {
    inspect(NO_VERSION, "--validate").exits(0);
    inspect(NO_VERSION.replace("\"k\"", "\"k\" %g"), "--validate").exits(0);
    inspect(format!("; Version: 1.4\n{NO_VERSION}"), "--validate")
        .exits(1)
        .says("interface");
    inspect(NO_VERSION.replace("OpLoad %u", "OpLoad %p"), "--validate")
        .exits(1)
        .says("OpLoad");
}
