//! Compiles polynomials to LLVM IR for NVIDIA GPUs: `polyc fused|split FILE`.
//!
//! A line `name: 3 0 1` is a kernel that replaces each element x of an array with 3x² + 1. `#` starts a comment.

use std::process::ExitCode;

const DECLARATIONS: &str =
    "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\ndeclare float @llvm.fma.f32(float, float, float)\n";

fn kernel(line: &str, fuses: bool) -> Result<String, String> {
    let (name, coefficients) = line.split_once(':').ok_or("expected `name: coefficients`")?;
    let whole_number = |word: &str| {
        word.parse::<i16>()
            .map_err(|_| format!("`{word}` is not a small whole number"))
    };
    let coefficients: Vec<_> = coefficients
        .split_whitespace()
        .map(whole_number)
        .collect::<Result<_, _>>()?;
    let (first, rest) = coefficients.split_first().ok_or("a polynomial needs a coefficient")?;
    let mut ir = format!("define ptx_kernel void @{name}(float addrspace(1)* %array) {{\n");
    ir += "  %index = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n";
    ir += "  %element = getelementptr float, float addrspace(1)* %array, i32 %index\n";
    ir += "  %x = load float, float addrspace(1)* %element\n";
    let mut sum = format!("{first}.0");
    for (step, coefficient) in rest.iter().enumerate() {
        ir += &if fuses {
            format!("  %sum{step} = call float @llvm.fma.f32(float {sum}, float %x, float {coefficient}.0)\n")
        } else {
            format!(
                "  %product{step} = fmul float {sum}, %x\n  %sum{step} = fadd float %product{step}, {coefficient}.0\n"
            )
        };
        sum = format!("%sum{step}");
    }
    Ok(ir + &format!("  store float {sum}, float addrspace(1)* %element\n  ret void\n}}\n"))
}

fn compile() -> Result<String, String> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [mode, path] = args.as_slice() else {
        return Err("usage: polyc fused|split FILE".into());
    };
    let source = std::fs::read_to_string(path).map_err(|cause| format!("{path}: {cause}"))?;
    let code = source
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default().trim())
        .zip(1..);
    code.filter(|(line, _)| !line.is_empty())
        .try_fold(DECLARATIONS.to_owned(), |ir, (line, number)| {
            Ok(ir + &kernel(line, mode == "fused").map_err(|cause| format!("{path}:{number}: {cause}"))?)
        })
}

fn main() -> ExitCode {
    compile()
        .map(|ir| print!("{ir}"))
        .map_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
