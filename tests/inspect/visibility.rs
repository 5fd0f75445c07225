//! What a loader can find in a module, and what it supplies.

use crate::support::*;

#[test]
fn a_hidden_amdgpu_kernel_is_not_exported() {
    for (visibility, status) in [("hidden", 1), ("protected", 0), ("", 0)] {
        let ir = format!("define {visibility} amdgpu_kernel void @k() {{ ret void }}");
        let mut modules = vec![ir.clone().into_bytes()];
        for llc in ["llc-14", "llc-22", "llc-14 -filetype=obj", "llc-22 -filetype=obj"] {
            modules.push(tool(&format!("{llc} -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a"), &ir));
        }
        for module in modules {
            let outcome = inspect(module, "--exports k").exits(status);
            assert_eq!(outcome.stderr.contains("defined, but hidden"), status == 1);
        }
    }
    for directive in [".internal fill", ".hidden fill.kd"] {
        let module = format!("{}{directive}\n", include_str!("inputs/flow-yaml.s"));
        inspect(module, "--exports fill").exits(1).says("but hidden");
    }
}

#[test]
fn hidden_ir_is_exported_where_it_can_still_be_found() {
    let ptx = "target triple = \"nvptx64\"\ndefine hidden ptx_kernel void @k() { ret void }";
    inspect(ptx, "--final --exports k").exits(0);
    let library = "target triple = \"amdgcn-amd-amdhsa\"\ndefine hidden void @f() { ret void }";
    inspect(library, "--exports f").exits(0);
    inspect(library, "--final --exports f").exits(1).says("but hidden");
}

#[test]
fn a_spirv_import_is_not_supplied_for_its_name() {
    for kind in ["asm", "obj"] {
        let module = tool(
            &format!("llc-22 -filetype={kind}"),
            include_str!("inputs/unlowered-built-in.ll"),
        );
        assert_eq!(findings(module, ""), ["undefined _Z16__spirv_NoSuchOpv in k"]);
    }
}

#[test]
fn only_a_physical_spirv_pointer_has_a_size() {
    let module = "OpCapability Shader
                  OpMemoryModel PhysicalStorageBuffer64 GLSL450
                  OpEntryPoint GLCompute %k \"k\"
                  %void = OpTypeVoid
                  %int = OpTypeInt 32 0
                  %physical = OpTypePointer PhysicalStorageBuffer %int
                  %logical = OpTypePointer StorageBuffer %int
                  %type = OpTypeFunction %void %physical %logical
                  %k = OpFunction %void None %type
                  %a = OpFunctionParameter %physical
                  %b = OpFunctionParameter %logical
                  OpFunctionEnd";
    let report = inspect(module, "--json").exits(0).json();
    let parameters = &report["kernels"][0]["parameters"];
    assert_eq!(
        (parameters[0]["size"].as_u64(), parameters[1]["size"].as_u64()),
        (Some(8), None)
    );
}
