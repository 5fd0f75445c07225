//! A test's own axes, and limits on keywords.

use crate::common::Project;

const TEMPLATE: &str = "// MATRIX: nvptx arch=sm_80 opt=O2
// AXIS: T=float,double N=2,4
// FLAGS: -DT={T} -DN={N}
// CHECK: fmul contract [[T]] {{.*}}, [[N]].5
// CHECK-PTX-FLOAT: mul.f32
// CHECK-PTX-DOUBLE: mul.f64
// CHECK-PTX: st.global{{.*}}+[[#mul(N, 4)]]]
extern \"C\" __global__ void k(T *x, int *y) { y[N] = *x * T(N + 0.5); }
";

fn run(text: &str, flags: &str) -> crate::common::Ran {
    Project::new(&[("t.cu", text)]).warpcheck(&format!("run --llvm 19 --device none {flags}"))
}

fn cell(values: &str) -> String {
    format!("t.cu::llvm19-new-sm_80-O2-{values}")
}

#[test]
fn each_value_reaches_flags_patterns_and_prefixes() {
    let text = TEMPLATE;
    let ran = run(text, "").exits(0);
    assert_eq!(ran.codes.len(), 12, "{}", ran.text);
    run(&text.replace("-DT={T}", "-DT=float -DUNUSED={T}"), "")
        .exits(1)
        .gives(&cell("float-2"), "PASS")
        .gives(&cell("double-2"), "FAIL");
    let narrowed = run(text, "--axis T=double --axis N=4").exits(0);
    assert_eq!(narrowed.gives(&cell("double-4"), "PASS").codes.len(), 3);
}

#[test]
fn a_malformed_or_idle_axis_is_an_error() {
    let kernel = "// MATRIX: nvptx arch=sm_80 opt=O2\n// CHECK: store\n__global__ void k(int *x) { *x = 1; }\n";
    for (line, message) in [
        ("AXIS: T", "expected NAME=VALUE"),
        ("AXIS: T=a,a", "twice"),
        ("AXIS: T=a,", "a value is missing"),
        ("AXIS: T=a<b>", "only letters"),
        ("AXIS: arch=a,b", "`arch`"),
        ("AXIS: T=a,b", "`T`"),
    ] {
        run(&format!("// {line}\n{kernel}"), "").exits(1).says(message);
    }
}

#[test]
fn a_keyword_holds_only_within_its_limits() {
    let text = "// MATRIX: nvptx arch=sm_70,sm_80 opt=O2
// FLAGS-SM_80: -DVALUE=80
// FLAGS-SM_70: -DVALUE=70
// CHECK-SM_70: store i32 70
// CHECK-SM_80: store i32 80
// BUDGET-SM_80: instructions <= 1
extern \"C\" __global__ void k(int *x) { *x = VALUE; }
";
    run(text, "")
        .exits(1)
        .gives("t.cu::llvm19-new-sm_80-O2", "PASS")
        .gives("t.cu::llvm19-new-sm_70-O2::validate", "PASS")
        .gives("t.cu::llvm19-new-sm_80-O2::validate", "FAIL");
    let expected = format!("// XFAIL-SM_80: validate\n{text}");
    run(&expected, "").exits(0);
    for dead in ["BUDGET-SM_90", "BUDGET-SM80", "BUDGET-NVCC"] {
        run(&text.replace("BUDGET-SM_80", dead), "").exits(1).says(dead);
    }
}

#[test]
fn a_macro_that_breaks_a_vendors_header_is_explained() {
    for backend in ["cuda arch=sm_80 opt=O2", "nvcc arch=sm_80"] {
        let text = format!("// MATRIX: {backend}\n// AXIS: T=float\n// FLAGS: -DT={{T}}\n// CHECK-PTX: ret\n");
        run(&text, "").exits(1).says("give it a longer name");
    }
}

#[test]
fn a_ban_with_a_misspelt_axis_is_dead() {
    for word in ["{T}", "{t}", "{TT}"] {
        let text = format!("// CHECK-NEVER: fdiv {word}\n{TEMPLATE}");
        run(&text, "").exits(1).says("[[T]]");
    }
}
