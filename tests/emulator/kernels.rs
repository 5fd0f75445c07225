//! Whole kernels: the faulty ones with their mended twins, and sound ones that look faulty.

use std::path::Path;

use crate::common::{Project, Ran};

fn emulate(folder: &str, flags: &str) -> (Ran, serde_json::Value) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/emulator")
        .join(folder);
    let project = Project::new(&[]);
    let folder = shlex::try_quote(folder.to_str().unwrap()).unwrap();
    let ran = project.warpcheck(&format!(
        "run {folder} --llvm 19 --llvm 22 --filter ::emulate$ -o r.json {flags}"
    ));
    (ran, serde_json::from_str(&project.read("r.json")).unwrap())
}

#[test]
fn each_faulty_kernel_breaks_the_rule_that_it_is_named_for() {
    let (_, report) = emulate("faults", "--axis twin=faulty");
    let tests = report["tests"].as_array().unwrap();
    assert!(tests.len() >= 150);
    let rule = regex::Regex::new(r"(?m)^error: .* \[([a-z-]+)\]$").unwrap();
    for test in tests {
        let file = test["name"].as_str().unwrap().rsplit('/').next().unwrap();
        let broken = rule.captures(test["output"].as_str().unwrap());
        assert!(
            test["code"] == "FAIL" && broken.is_some_and(|rule| file.starts_with(&rule[1])),
            "{test:#}"
        );
    }
}

#[test]
fn each_mended_twin_and_each_sound_kernel_passes() {
    for (folder, flags) in [("faults", "--axis twin=mended"), ("sound", "")] {
        let (ran, report) = emulate(folder, flags);
        let tests = report["tests"].as_array().unwrap();
        assert!(
            tests.len() >= 30 && tests.iter().all(|test| test["code"] == "PASS"),
            "{}",
            ran.text
        );
    }
}

/// One warp hands a value to another. The axes say how each side orders its access.
const HANDOVER: &str = r#"// MATRIX: nvptx arch=sm_90 opt=O2
// AXIS: arrival=release,relaxed,fenced
// AXIS: wait=acquiring,loose,guarded
// AXIS: poll=test_wait,try_wait
// FLAGS: -DARRIVAL={arrival} -DWAIT={wait} -DPOLL='"{poll}"'
// BUFFER: out i32[1]
// LAUNCH: k<<<1, 33>>>(out)
// EXPECT: out = 7
enum { release, relaxed, fenced, acquiring, loose, guarded };
#define ARRIVE(order) asm volatile("mbarrier.arrive." order ".cta.b64 _, [%0];" :: "l"(&barrier) : "memory")
#define TEST(order) asm volatile("{ .reg .pred p; mbarrier." POLL ".parity." order ".cta.b64 p, [%1], 0;" \
                                 "selp.b32 %0, 1, 0, p; }" : "=r"(done) : "l"(&barrier) : "memory")
#define FENCE asm volatile("fence.acq_rel.cta;" ::: "memory")
extern "C" __global__ void k(int *out) {
  __shared__ long long barrier;
  __shared__ int value;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.b64 [%0], 1;" :: "l"(&barrier) : "memory");
  __syncthreads();
  if (threadIdx.x == 32) {
    value = blockDim.x - 26;
    if (ARRIVAL == fenced) FENCE;
    if (ARRIVAL == release) ARRIVE("release"); else ARRIVE("relaxed");
  } else if (threadIdx.x == 0) {
    for (int done = 0; !done;)
      if (WAIT == acquiring) TEST("acquire"); else TEST("relaxed");
    if (WAIT == guarded) FENCE;
    *out = value;
  }
}
"#;

#[test]
fn a_relaxed_arrival_or_wait_orders_nothing_without_a_fence() {
    let project = Project::new(&[("t.cu", HANDOVER)]);
    let ran = project.warpcheck("run --llvm 19 --filter ::emulate$ -o r.json");
    let report: serde_json::Value = serde_json::from_str(&project.read("r.json")).unwrap();
    let tests = report["tests"].as_array().unwrap();
    assert_eq!(tests.len(), 18, "{}", ran.text);
    for test in tests {
        let name = test["name"].as_str().unwrap();
        if name.contains("relaxed") || name.contains("loose") {
            let output = test["output"].as_str().unwrap_or_default();
            assert!(output.contains("a data race on byte 0 of `k::value`"), "{test:#}");
        } else {
            assert_eq!(test["code"], "PASS", "{test:#}");
        }
    }
}
