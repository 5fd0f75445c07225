//! A compile with precompiled headers must be no different from a plain one.

use std::collections::BTreeMap;

use crate::common::{Project, Ran};

/// It keeps each output in `kept`, and has clang list the headers that it parses in `parsed`.
const CONFIG: &str = r#"
[environment]
CC_PRINT_HEADERS = "1"
CC_PRINT_HEADERS_FILE = "PROJECT/parsed"

[backend.BACKEND]
outputs = ["FIRST", "LAST", "IR", "MODULE"]

[[backend.BACKEND.step]]
makes = "FIRST"
input = "IR"
run = ["sh", "-c", "tee {folder}/kept/$(basename {source}).ir"]

[[backend.BACKEND.step]]
makes = "LAST"
input = "MODULE"
run = ["sh", "-c", "tee {folder}/kept/$(basename {source}).s"]
"#;

const KERNELS: [&str; 8] = [
    "__global__ void k(float *x) { x[threadIdx.x] = sinf(x[0]) + max(x[1], x[2]) + __COUNTER__ + __LINE__; }",
    "template <class T> __device__ T f(T x) { static T sum; return sum += abs(x); }
     __global__ void k(float *x, int *n) { *x = f(*x) + f(*n); }",
    "__global__ void k(__half *x) { x[0] = __hadd(x[1], __float2half(x[2])); }",
    "struct A { __device__ virtual void f() = 0; __device__ virtual void g() = delete; };
     struct B : A { __device__ void f() {} };
     __global__ void k(B *b) { B own; memcpy((void *)b, (void *)&own, threadIdx.x); __builtin_trap(); }",
    "static struct { int n; } unnamed; template <class T> __global__ void k(T) {} int main() { k<<<1, 1>>>(unnamed); }",
    "#define __syncthreads() (*x = 7)\n#include <cstdio>\n__global__ void k(int *x) { __syncthreads(); }",
    "__global__ void k(int *x) { *x == 1; atomicAdd(x, 1); }",
    "__global__ void k(int *x) { __syncthreads(x); }",
];

/// On ROCm's headers clang refuses this, but only if it has parsed `length` itself.
const HELD_BACK_ERROR: &str =
    "__global__ void k(int *x) { constexpr int n = std::char_traits<wchar_t>::length(L\"ab\"); *x = n; }";

struct Compiled {
    ran: Ran,
    outputs: BTreeMap<String, String>,
    /// How many commands parsed the vendor's header.
    parses: usize,
}

fn compile(project: &Project, flags: &str) -> Compiled {
    std::fs::create_dir(project.path("kept")).unwrap();
    let ran = project.warpcheck(&format!("run -j1 --filter O2$ --allow-dead-checks {flags}"));
    let mut outputs = BTreeMap::new();
    for file in project.path("kept").read_dir().unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        outputs.insert(name.clone(), project.read(&format!("kept/{name}")));
    }
    let parses = project.read("parsed").matches("_fp16.h\n").count();
    std::fs::remove_dir_all(project.path("kept")).unwrap();
    std::fs::remove_file(project.path("parsed")).unwrap();
    Compiled { ran, outputs, parses }
}

fn compare(backend: &str, arch: &str, module: &str, includes: &str, llvm: u32) {
    let project = Project::new(&[]);
    let config = CONFIG.replace("BACKEND", backend).replace("MODULE", module);
    project.write(
        "warpcheck.toml",
        config.replace("PROJECT", project.folder.to_str().unwrap()),
    );
    let directives = format!("// MATRIX: {backend} arch={arch} opt=O2\n// CHECK-FIRST: define\n// CHECK-LAST: _Z1k");
    for (index, kernel) in KERNELS.iter().chain([&HELD_BACK_ERROR]).enumerate() {
        project.write(&format!("k{index}.cu"), format!("{directives}\n{includes}\n{kernel}\n"));
    }

    let plain = compile(&project, &format!("--llvm {llvm} --no-fork"));
    let shortcut = compile(&project, &format!("--llvm {llvm}"));
    assert_eq!(plain.outputs.len(), 14, "{}", plain.ran.text);
    assert_eq!(shortcut.outputs, plain.outputs);
    assert_eq!(
        shortcut.ran.steady_text().replace(" --no-fork", ""),
        plain.ran.steady_text().replace(" --no-fork", "")
    );
    assert!(shortcut.parses < plain.parses, "nothing was precompiled");
}

#[test]
fn cuda_gives_the_same_bytes_and_messages() {
    compare("cuda", "sm_80", "PTX", "#include <cuda_fp16.h>", 19);
}

#[test]
fn hip_gives_the_same_bytes_and_messages() {
    let includes = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>";
    compare("hip", "gfx90a", "ISA", includes, 22);
}
