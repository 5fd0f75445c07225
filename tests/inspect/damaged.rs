//! Files that are truncated, unknown or lying get an error and status 2.

use crate::support::*;

#[test]
fn unknown_files_are_refused() {
    let files: [&[u8]; 6] = [
        b"",
        b"int main() {}\n",
        b"// .version 7.0\n",
        b"\t.text\nmain:\n\tretq\n",
        b"\x00\x01\x02\x03\xff",
        b"!<arch>\n",
    ];
    insta::assert_snapshot!(files.map(|file| inspect(file, "").exits(2).stderr).concat());
}

#[test]
fn a_binary_file_cut_anywhere_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let host = library(folder.path(), "a", "void f(void) {}", "");
    let modules = [
        cuda(19, "-c -emit-llvm"),
        cubin(cuda(19, "-S"), "-arch=sm_70"),
        amdgpu(19, "-filetype=obj"),
        spirv("-c"),
        host,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for module in modules {
        for length in [4, 20, module.len() - 4, module.len() - 1]
            .into_iter()
            .chain((0..12).map(|_| random.usize(4..module.len())))
        {
            inspect(&module[..length], "").exits(2).says("truncated or damaged");
        }
    }
}

#[test]
fn text_cut_inside_a_function_is_refused() {
    let cuts = [
        (cuda(19, "-S"), "ld.shared"),
        (cuda(19, "-S"), "mixed_param_3"),
        (cuda(19, "-S"), ".target"),
        (cuda(19, "-S -emit-llvm"), "store float"),
        (cuda(19, "-S -emit-llvm"), "attributes #0"),
        (spirv("-S"), "OpFAdd"),
        (spirv("-S"), "OpTypeVoid"),
        (amdgpu(19, ""), "s_sleep"),
        (amdgpu(19, ""), ".amdgpu_metadata"),
        (amdgpu(19, ""), ".vgpr_count"),
    ];
    for (module, mark) in cuts {
        inspect(&module[..bstr::ByteSlice::find(&module[..], mark).unwrap()], "")
            .exits(2)
            .says("truncated or damaged");
    }
}

#[test]
fn damage_in_text_is_shown_with_its_line() {
    let files = [
        ptx(".entry k() {\n\tret;"),
        ptx(".entry k() {\n\tret;\n.entry next() { ret; }"),
        ptx("/* .entry k() { suq.depth.b32 %r, [s]; }"),
        ptx("int main() {}"),
        ptx(".entry k() { \0\0 }"),
        "target triple = \"nvptx64\"\nthis is not IR\n".to_owned(),
        "define void @f() {\n  call void @g()\n  ret void\n}\n".to_owned(),
        "OpCapability Kernel\nOpEntryPoint Kernel %1 \"k".to_owned(),
    ];
    insta::assert_snapshot!(files.map(|file| inspect(file, "").exits(2).stderr).concat());
}

#[test]
fn lengths_and_offsets_that_lie_are_refused() {
    let with = |module: &[u8], at: usize, bytes: &[u8]| [&module[..at], bytes, &module[at + bytes.len()..]].concat();
    let (spirv, object) = (spirv("-c"), amdgpu(19, "-filetype=obj"));
    inspect(with(&spirv, 22, &[0, 0]), "")
        .exits(2)
        .says("has a length of zero");
    inspect(with(&spirv, 22, &[0xff, 0xff]), "")
        .exits(2)
        .says("runs past the end");
    let sections = u64::from_le_bytes(object[0x28..0x30].try_into().unwrap()) as usize;
    let metadata = bstr::ByteSlice::find(&object[..], "amdhsa.kernels").unwrap();
    // The section table's offset and count, the size of `.text`, and the number of kernels.
    for (at, lie) in [
        (0x28, &[0xff; 7][..]),
        (0x3c, &[0xff, 0x7f]),
        (sections + 2 * 64 + 0x20, &[0xff; 7]),
        (metadata + 14, b"\xdd\xff\xff\xff\xff"),
    ] {
        inspect(with(&object, at, lie), "")
            .exits(2)
            .says("truncated or damaged AMDGPU code object");
    }
}

#[test]
fn the_content_decides_the_format_and_not_the_name() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.spv"), ptx("")).unwrap();
    assert_eq!(
        inspect_in(folder.path(), "--json kernel.spv").exits(0).json()["format"],
        "ptx"
    );
    inspect_in(folder.path(), ".").exits(2).says("Is a directory");
}

#[test]
fn bitcode_without_llvm_says_what_is_missing() {
    Outcome::of(command("").stdin_bytes(cuda(19, "-c -emit-llvm")).env("PATH", ""))
        .exits(2)
        .says("needs llvm-dis");
}

#[test]
fn deep_nesting_and_exploding_names_are_harmless() {
    let nested =
        |open: &str, inside: &str, close: &str| format!("{}{inside}{}", open.repeat(100_000), close.repeat(100_000));
    inspect(ptx(&format!(".entry k() {}", nested("{", "ret;", "}"))), "-q").exits(0);
    let module = format!(
        "%loop = type {{ %loop }}\ndefine ptx_kernel void @k({}, %loop) {{ ret void }}",
        nested("{", "i8", "}")
    );
    let report = inspect(module, "--json").exits(0).json();
    assert!(
        report["kernels"][0]["parameters"]
            .as_array()
            .unwrap()
            .iter()
            .all(|each| each["size"].is_null())
    );
    let doubling: String = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        .chars()
        .map(|last| format!("S_IS{last}_S{last}_E"))
        .collect();
    let report = inspect(
        ptx(&format!(".visible .entry _Z1f1AIiE{doubling}() {{ ret; }}")),
        "--json",
    )
    .exits(0)
    .json();
    assert!(report["kernels"][0]["demangled"].is_null());
}
