//! What to ask ptxas, and what its answers mean.

use rustc_hash::FxHashSet;

use super::AssemblyOptions;

/// How the messages of `ptxas -v` start that only report usage or progress.
const REPORT_LINES: [&str; 5] = [
    "Compiling entry function ",
    "Function properties for ",
    "Used ",
    "Compile time = ",
    "Overriding maximum register limit ",
];

/// A function's entry in the report. `None` is a figure that is missing or cannot be read.
#[derive(Default)]
pub struct ReportedFunction<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub frame: Option<u64>,
    pub spill_stores: Option<u64>,
    pub spill_loads: Option<u64>,
    pub totals: Option<KernelTotals>,
}

/// What a kernel uses together with its callees.
pub struct KernelTotals {
    pub registers: Option<u64>,
    pub barriers: Option<u64>,
    pub shared: Option<u64>,
    pub stack: Option<u64>,
}

/// All but the input and output. With `-c` ptxas accepts undefined functions, and for `compute_NN` it only parses.
pub fn arguments(target: Option<&str>, options: &AssemblyOptions) -> Vec<String> {
    let mut args = Vec::new();
    if let Some(target) = target {
        args.push(format!("-arch={}", target.replace("compute_", "sm_")));
    }
    if options.is_relocatable && !options.has_compile_only_flag() {
        args.push("-c".to_owned());
    }
    args.extend(options.flags.iter().cloned());
    args.push("-v".to_owned());
    args
}

/// The architecture or PTX version that this line of ptxas's says it does not know.
pub fn unknown(line: &str) -> Option<String> {
    let (_, complaint) = line.split_once("fatal   : ")?;
    if let Some(rest) = complaint.strip_prefix("Value 'sm_") {
        let (number, _) = rest.split_once("' is not defined for option 'gpu-name'")?;
        let digits = number
            .strip_suffix(|suffix: char| suffix.is_ascii_lowercase())
            .unwrap_or(number);
        return digits.parse::<u32>().is_ok().then(|| format!("sm_{number}"));
    }
    let (wanted, newest) = complaint
        .strip_prefix("Unsupported .version ")?
        .split_once("; current version is ")?;
    let newest = newest.trim_matches('\'');
    // If it refuses a version below its newest, that version never existed and the module is at fault.
    if version_numbers(wanted)? <= version_numbers(newest)? {
        return None;
    }
    Some(format!("PTX {wanted} (its newest is {newest})"))
}

fn version_numbers(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}

/// Whether a line belongs to the report of usage, and so is no error, warning or advice.
pub fn is_report_line(line: &str) -> bool {
    let message = message_of(line);
    let is_known = REPORT_LINES.iter().any(|start| message.starts_with(start)) || message.contains(" bytes gmem");
    line.starts_with("ptxas info") && is_known || message.contains(" bytes stack frame, ")
}

fn message_of(line: &str) -> &str {
    line.split_once(" : ").map_or(line, |(_, message)| message).trim()
}

/// Reads the report of `ptxas -v`.
pub fn read_report(report: &str) -> Vec<ReportedFunction<'_>> {
    let mut functions = Vec::new();
    let mut is_kernel_next = false;
    for message in report.lines().map(message_of) {
        is_kernel_next |= message.starts_with("Compiling entry function ");
        if let Some(name) = message.strip_prefix("Function properties for ") {
            functions.push(ReportedFunction {
                name,
                is_kernel: std::mem::take(&mut is_kernel_next),
                ..ReportedFunction::default()
            });
        }
        let Some(function) = functions.last_mut() else { continue };
        if message.starts_with("Used ") {
            // ptxas leaves out the memory that a kernel does not use.
            let has_shared = message.contains("smem");
            function.totals = Some(KernelTotals {
                registers: quantity(message, " registers"),
                barriers: quantity(message, " barriers"),
                shared: if has_shared {
                    quantity(message, " bytes smem")
                } else {
                    Some(0)
                },
                stack: quantity(message, " bytes cumulative stack size"),
            });
        } else if message.contains(" bytes stack frame") {
            function.frame = quantity(message, " bytes stack frame");
            function.spill_stores = quantity(message, " bytes spill stores");
            function.spill_loads = quantity(message, " bytes spill loads");
        }
    }
    functions
}

/// The kernels whose stack size ptxas warns that it cannot determine.
pub fn unbounded_stacks(report: &str) -> FxHashSet<&str> {
    let warnings = report.split("Stack size for entry function '").skip(1);
    warnings.filter_map(|rest| rest.split('\'').next()).collect()
}

/// The number before `unit`.
fn quantity(message: &str, unit: &str) -> Option<u64> {
    let (before, _) = message.split_once(unit)?;
    before.rsplit(' ').next()?.parse().ok()
}
