//! What to ask ptxas, and what its answers mean.

use crate::inspect::budget::Usage;

/// A full run: with `-c` it would accept undefined functions, and for `compute_NN` it would only parse.
pub fn arguments(target: Option<&str>) -> Vec<String> {
    let architecture = target.map(|target| format!("-arch={}", target.replace("compute_", "sm_")));
    architecture.into_iter().chain(["-v", "-o", "/dev/null"].map(str::to_owned)).collect()
}

/// The architecture or PTX version that this line of ptxas's says it does not know.
pub fn unknown(line: &str) -> Option<String> {
    let (_, complaint) = line.split_once("fatal   : ")?;
    if let Some(rest) = complaint.strip_prefix("Value 'sm_") {
        let (number, _) = rest.split_once("' is not defined for option 'gpu-name'")?;
        let digits = number.strip_suffix(|suffix: char| suffix.is_ascii_lowercase()).unwrap_or(number);
        return digits.parse::<u32>().is_ok().then(|| format!("sm_{number}"));
    }
    let (wanted, newest) = complaint.strip_prefix("Unsupported .version ")?.split_once("; current version is ")?;
    let newest = newest.trim_matches('\'');
    let numbers = |version: &str| version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    // A version below its newest that it still refuses never existed.
    (numbers(wanted)? > numbers(newest)?).then(|| format!("PTX {wanted} (its newest is {newest})"))
}

/// Reads the report of `ptxas -v`.
pub fn usage(report: &str) -> Vec<Usage> {
    let mut functions: Vec<Usage> = Vec::new();
    let mut unbounded = rustc_hash::FxHashSet::default();
    for line in report.lines() {
        let message = line.split_once(" : ").map_or(line, |(_, message)| message);
        if let Some(name) = message.strip_prefix("Function properties for ") {
            functions.push(Usage { function: name.trim().to_owned(), is_kernel: false, figures: Default::default() });
        } else if let Some(rest) = message.strip_prefix("Stack size for entry function '") {
            unbounded.extend(rest.split('\'').next());
        } else if let Some(usage) = functions.last_mut() {
            if message.starts_with("Used ") {
                // ptxas leaves out the memory that a kernel does not use.
                usage.is_kernel = true;
                usage.figures.extend([("shared", 0), ("constant", 0)]);
            }
            if message.starts_with("Used ") || message.contains("bytes stack frame") {
                message.split(',').for_each(|item| add_figure(usage, item));
            }
        }
    }
    for usage in functions.iter_mut().filter(|usage| unbounded.contains(usage.function.as_str())) {
        usage.figures.remove("stack");
    }
    functions
}

fn add_figure(usage: &mut Usage, item: &str) {
    let item = item.trim().trim_start_matches("Used ").trim_start_matches("used ");
    let Some((Ok(value), unit)) = item.split_once(' ').map(|(value, unit)| (value.parse::<u64>(), unit)) else {
        return;
    };
    let figures: &[_] = match unit {
        "registers" => &["registers"],
        "barriers" => &["barriers"],
        "bytes smem" => &["shared"],
        "bytes spill stores" => &["spills", "spill-stores"],
        "bytes spill loads" => &["spills", "spill-loads"],
        "bytes stack frame" | "bytes cumulative stack size" => return drop(usage.figures.insert("stack", value)),
        _ if unit.starts_with("bytes cmem") => &["constant"],
        _ => &[],
    };
    for figure in figures {
        let total = usage.figures.entry(figure).or_default();
        *total = total.saturating_add(value);
    }
}
