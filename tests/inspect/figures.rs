//! The figures of PTX that ptxas's report does not settle alone.

use crate::common::Project;
use crate::support::*;

const SOURCE: &str = r#"
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device, noinline))
#define FRAME volatile int a[40]; a[n] = n
__attribute__((constant)) int table[15000] = {1};
DEVICE int leaf(int n) { FRAME; return a[1]; }
DEVICE int again(int n) { return n < 2 ? n : again(n - 1) * again(n - 2) + 3; }
__attribute__((device)) int (*pointer)(int) = leaf;
KERNEL plain(int *o, int n) { *o = table[n]; }
KERNEL calls(int *o, int n) { *o = leaf(n); }
KERNEL points(int *o, int n) { *o = pointer(n); }
KERNEL recurses(int *o, int n) { FRAME; *o = again(n) + a[1]; }
KERNEL recurses_too(int *o, int n) { *o = again(n); }
KERNEL grows(int *o, int n) { volatile int *p = (int *)__builtin_alloca(n); *o = p[1]; }
"#;

fn compiled(flags: &str) -> Vec<u8> {
    let device = "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-feature=+ptx87";
    tool(&format!("clang-22 {device} {flags} -S - -o -"), SOURCE)
}

#[test]
fn a_figure_is_right_or_unknown_on_every_architecture() {
    for flags in ["sm_70 -O2", "sm_90 -O2", "sm_120 -O2", "sm_80 -O0 -g"] {
        let listing = inspect(compiled(&format!("--cuda-gpu-arch={flags}")), "--validate --json")
            .exits(0)
            .json();
        let figure = |kernel: &str, figure: &str| {
            let mut usage = listing["usage"].as_array().unwrap().iter();
            usage.find(|usage| usage["function"] == kernel).unwrap()["figures"][figure].as_u64()
        };
        assert!(matches!(figure("plain", "constant"), Some(60_000..62_000)), "{flags}");
        assert!(matches!(figure("plain", "stack"), Some(0..40)), "{flags}");
        assert_eq!(figure("plain", "spills"), Some(0), "{flags}");
        for kernel in ["calls", "points"] {
            assert!(figure(kernel, "stack") >= Some(160), "{flags} {kernel}");
        }
        for kernel in ["recurses", "recurses_too"] {
            assert!(figure(kernel, "spills") > Some(0), "{flags} {kernel}");
        }
        for kernel in ["recurses", "recurses_too", "grows"] {
            assert_eq!(figure(kernel, "stack"), None, "{flags} {kernel}");
        }
    }
}

#[test]
fn a_function_that_no_kernel_calls_does_not_hide_its_stack() {
    let module = ptx(".extern .global .u32 v; .visible .entry k() { }\n\
        .visible .func f(.param .u64 n) { .reg .b64 %a; ld.param.u64 %a, [n]; alloca.u64 %a, %a, 8;\n\
        st.local.u32 [%a], 1; }");
    inspect(module, "--allow-undefined v --budget 'stack <= 64'")
        .exits(1)
        .says("no figure `stack` for `f`");
}

#[test]
fn a_large_table_and_a_growing_stack_break_their_budgets() {
    let constant = include_str!("inputs/constant-budget.cu");
    let project = Project::new(&[
        ("large.cu", constant),
        ("small.cu", &constant.replace("15000", "15")),
        ("stack.cu", include_str!("inputs/stack-budget-alloca.cu")),
    ]);
    let mut ran = project.warpcheck("run --llvm 22 --device none").exits(1);
    for architecture in ["sm_80", "sm_90"] {
        for (file, code) in [("large.cu", "FAIL"), ("small.cu", "PASS"), ("stack.cu", "FAIL")] {
            ran = ran.gives(&format!("{file}::llvm22-new-{architecture}-O2::validate"), code);
        }
    }
    ran.says("`k` has constant = 60").says("no figure `stack` for `k`");
}

#[test]
fn the_compiles_flags_for_ptxas_change_the_figures() {
    let test = "// MATRIX: nvptx arch=sm_80 opt=O2\n// BUDGET: registers <= 24\n\
        extern \"C\" __global__ void k(volatile int *p) { int a[40];\n\
        #pragma unroll\nfor (int i = 0; i < 40; i++) a[i] = p[i];\n\
        #pragma unroll\nfor (int i = 0; i < 40; i++) p[i] = a[i]; }\n";
    let limited = format!("// FLAGS: -Xcuda-ptxas --maxrregcount=24\n{test}");
    Project::new(&[("free.cu", test), ("limited.cu", &limited)])
        .warpcheck("run --llvm 22 --device none")
        .gives("free.cu::llvm22-new-sm_80-O2::validate", "FAIL")
        .gives("limited.cu::llvm22-new-sm_80-O2::validate", "PASS");
}
