//! What to ask ptxas, and what its answers mean.

use rustc_hash::FxHashSet;

use crate::engines::inspect::budget::Usage;

/// A full run: with `-c` it would accept undefined functions, and for `compute_NN` it would only parse.
pub fn arguments(target: Option<&str>) -> Vec<String> {
    let mut args = Vec::new();
    if let Some(target) = target {
        args.push(format!("-arch={}", target.replace("compute_", "sm_")));
    }
    args.extend(["-v", "-o", "/dev/null"].map(str::to_owned));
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

/// Reads the report of `ptxas -v`, in which each kernel is followed by the functions that it calls. What those
/// spill counts as the kernel's.
pub fn usage(report: &str) -> Vec<Usage> {
    let mut reader = UsageReader::default();
    for line in report.lines() {
        let message = line.split_once(" : ").map_or(line, |(_, message)| message);
        reader.take(message);
    }
    let unbounded = unbounded_stacks(report);
    for usage in &mut reader.functions {
        if unbounded.contains(usage.function.as_str()) {
            usage.figures.remove("stack");
        }
    }
    reader.functions
}

#[derive(Default)]
struct UsageReader {
    functions: Vec<Usage>,
    /// Whether the next function to be described is a kernel.
    is_entry_next: bool,
    /// Whether the function being described is one that the last kernel calls.
    is_callee: bool,
    /// Whether the stack size of the last kernel includes that of its callees.
    is_stack_whole: bool,
}

impl UsageReader {
    fn take(&mut self, message: &str) {
        if message.starts_with("Compiling entry function ") {
            self.is_entry_next = true;
        }
        match message.strip_prefix("Function properties for ") {
            Some(name) => self.begin_function(name.trim()),
            None => self.take_figures(message),
        }
    }

    fn begin_function(&mut self, name: &str) {
        let is_kernel = std::mem::take(&mut self.is_entry_next);
        self.is_callee = !is_kernel && self.functions.last().is_some_and(|last| last.is_kernel);
        if !self.is_callee {
            self.functions.push(Usage {
                function: name.to_owned(),
                is_kernel,
                figures: Default::default(),
            });
        }
    }

    fn take_figures(&mut self, message: &str) {
        let Some(usage) = self.functions.last_mut() else { return };
        if message.starts_with("Used ") {
            // ptxas leaves out the memory that a kernel does not use.
            usage.figures.extend([("shared", 0), ("constant", 0)]);
            self.is_stack_whole = message.contains("cumulative stack size");
        } else if !message.contains("bytes stack frame") {
            return;
        }
        for (value, unit) in message.split(',').filter_map(quantity) {
            match unit {
                "bytes stack frame" | "bytes cumulative stack size" if !self.is_callee => {
                    usage.figures.insert("stack", value);
                }
                // With recursion, ptxas gives no total and no warning.
                "bytes stack frame" if value > 0 && !self.is_stack_whole => {
                    usage.figures.remove("stack");
                }
                _ => add_figure(usage, value, unit),
            }
        }
    }
}

/// The kernels whose stack size ptxas warns that it cannot determine.
fn unbounded_stacks(report: &str) -> FxHashSet<&str> {
    let warnings = report.split("Stack size for entry function '").skip(1);
    warnings.filter_map(|rest| rest.split('\'').next()).collect()
}

fn quantity(item: &str) -> Option<(u64, &str)> {
    let (value, unit) = item
        .trim()
        .trim_start_matches("Used ")
        .trim_start_matches("used ")
        .split_once(' ')?;
    Some((value.parse().ok()?, unit))
}

fn add_figure(usage: &mut Usage, value: u64, unit: &str) {
    let figures: &[_] = match unit {
        "registers" => &["registers"],
        "barriers" => &["barriers"],
        "bytes smem" => &["shared"],
        "bytes spill stores" => &["spills", "spill-stores"],
        "bytes spill loads" => &["spills", "spill-loads"],
        _ if unit.starts_with("bytes cmem") => &["constant"],
        _ => &[],
    };
    for figure in figures {
        let total = usage.figures.entry(figure).or_default();
        *total = total.saturating_add(value);
    }
}
