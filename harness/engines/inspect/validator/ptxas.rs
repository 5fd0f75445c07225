//! What to ask ptxas, and what its answers mean.

use crate::engines::inspect::budget::Usage;

/// A full run: with `-c` it would accept undefined functions, and for `compute_NN` it would only parse.
pub fn arguments(target: Option<&str>) -> Vec<String> {
    let architecture = target.map(|target| format!("-arch={}", target.replace("compute_", "sm_")));
    architecture
        .into_iter()
        .chain(["-v", "-o", "/dev/null"].map(str::to_owned))
        .collect()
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
    let numbers = |version: &str| {
        version
            .split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<Vec<u32>>>()
    };
    // A version below its newest that it still refuses never existed.
    (numbers(wanted)? > numbers(newest)?).then(|| format!("PTX {wanted} (its newest is {newest})"))
}

/// Reads the report of `ptxas -v`, in which each kernel is followed by the functions that it calls. What those
/// spill counts as the kernel's.
pub fn usage(report: &str) -> Vec<Usage> {
    let mut functions: Vec<Usage> = Vec::new();
    let (mut is_entry_next, mut is_callee, mut is_stack_whole) = (false, false, false);
    for line in report.lines() {
        let message = line.split_once(" : ").map_or(line, |(_, message)| message);
        is_entry_next |= message.starts_with("Compiling entry function ");
        if let Some(name) = message.strip_prefix("Function properties for ") {
            let is_kernel = std::mem::take(&mut is_entry_next);
            is_callee = !is_kernel && functions.last().is_some_and(|last| last.is_kernel);
            if !is_callee {
                functions.push(Usage {
                    function: name.trim().to_owned(),
                    is_kernel,
                    figures: Default::default(),
                });
            }
        } else if let Some(usage) = functions.last_mut() {
            if message.starts_with("Used ") {
                // ptxas leaves out the memory that a kernel does not use.
                usage.figures.extend([("shared", 0), ("constant", 0)]);
                is_stack_whole = message.contains("cumulative stack size");
            } else if !message.contains("bytes stack frame") {
                continue;
            }
            for (value, unit) in message.split(',').filter_map(quantity) {
                match unit {
                    "bytes stack frame" | "bytes cumulative stack size" if !is_callee => {
                        usage.figures.insert("stack", value);
                    }
                    // With recursion, ptxas gives no total and no warning.
                    "bytes stack frame" if value > 0 && !is_stack_whole => drop(usage.figures.remove("stack")),
                    _ => add_figure(usage, value, unit),
                }
            }
        }
    }
    let unbounded: rustc_hash::FxHashSet<_> = report
        .split("Stack size for entry function '")
        .skip(1)
        .filter_map(|rest| rest.split('\'').next())
        .collect();
    for usage in functions
        .iter_mut()
        .filter(|usage| unbounded.contains(usage.function.as_str()))
    {
        usage.figures.remove("stack");
    }
    functions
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
