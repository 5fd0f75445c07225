//! Replays what a real GPU computed for each form of each instruction. `scripts/record_instructions` made the recording.

use serde::Deserialize;

use super::types::{Type, low_bits};
use super::{Emulator, KernelLaunch, Stop, Terms};
use crate::ground::workers;

const RECORDING: &[u8] = include_bytes!("../../../tests/emulator/instructions.json.gz");

#[derive(Deserialize)]
struct Recording {
    inputs: Vec<String>,
    forms: Vec<RecordedForm>,
}

#[derive(Deserialize)]
struct RecordedForm {
    name: String,
    ptx: String,
    input: usize,
    threads: u32,
    /// The type of each result of one thread.
    results: Vec<String>,
    output: String,
    tolerance: Option<StatedError>,
}

#[derive(Clone, Copy, Deserialize)]
struct StatedError {
    ulp: f64,
    abs: f64,
}

fn from_hex(text: &str) -> Vec<u8> {
    let byte = |index| u8::from_str_radix(&text[index..index + 2], 16).unwrap();
    (0..text.len()).step_by(2).map(byte).collect()
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word))
}

fn emulate(form: &RecordedForm, input: &[u8]) -> Result<Vec<u8>, Stop> {
    let terms = Terms {
        module_name: "form",
        instruction_limit: 10_000,
        deadline: None,
        is_waived: &|_, _| false,
    };
    let mut emulator = Emulator::load(form.ptx.as_bytes(), terms)?;
    let input = emulator.allocate("in", 1, input, true)?;
    let output = emulator.allocate("out", 8, &vec![0; form.output.len() / 2], true)?;
    emulator.launch(&KernelLaunch {
        kernel: "k",
        grid: [1, 1, 1],
        block: [form.threads, 1, 1],
        dynamic_shared: 0,
        arguments: &[input, output].map(|address| address.to_le_bytes().to_vec()),
    })?;
    Ok(emulator.read(output).to_vec())
}

fn agrees(kind: &str, tolerance: Option<StatedError>, expected: u64, actual: u64) -> bool {
    let Some((ty, format)) = Type::parse(kind).and_then(|ty| Some((ty, ty.format()?))) else {
        return expected == actual;
    };
    (0..ty.count).all(|element| {
        let bits = [expected, actual].map(|word| word >> (element * ty.bits) & low_bits(ty.bits));
        let [a, b] = bits.map(|bits| format.value(bits));
        let is_near = |error: StatedError| bits[0].abs_diff(bits[1]) as f64 <= error.ulp || (a - b).abs() <= error.abs;
        bits[0] == bits[1] || a.is_nan() && b.is_nan() || tolerance.is_some_and(is_near)
    })
}

/// The kinds of scalar video instruction in which the recorded GPU contradicts the ISA. They must be skips.
fn departs_from_the_isa(name: &str) -> bool {
    let opcode = name.split('.').next().unwrap();
    let is_scalar_video = opcode.starts_with('v') && opcode != "vote" && !opcode.ends_with(['2', '4']);
    is_scalar_video
        && [".sat", ".min", ".max", ".shr", "d0.h1"]
            .iter()
            .any(|mark| name.contains(mark))
}

fn difference(form: &RecordedForm, input: &[u8]) -> Option<String> {
    let actual = match emulate(form, input) {
        Ok(actual) => actual,
        Err(Stop::Unsupported(_)) if departs_from_the_isa(&form.name) => return None,
        Err(stop) => return Some(format!("{}: {stop:?}", form.name)),
    };
    let expected = from_hex(&form.output);
    let pairs = words(&expected).zip(words(&actual)).zip(form.results.iter().cycle());
    let mut differing = pairs
        .enumerate()
        .filter(|(_, ((gpu, own), kind))| !agrees(kind, form.tolerance, *gpu, *own));
    let (index, ((gpu, own), _)) = differing.next()?;
    let thread = index / form.results.len();
    let per_thread = input.len() / 8 / form.threads as usize;
    let operands: Vec<_> = words(input).skip(thread * per_thread).take(per_thread.min(4)).collect();
    let more = differing.count();
    Some(format!(
        "{}: thread {thread} has {operands:x?}; the GPU gave {gpu:#x}, and we {own:#x}; {more} more",
        form.name
    ))
}

fn recording() -> Recording {
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(RECORDING)).unwrap();
    serde_json::from_str(&text).unwrap()
}

#[test]
fn a_module_with_words_from_another_never_panics() {
    let Recording { inputs, mut forms } = recording();
    let mut random = fastrand::Rng::with_seed(14);
    let is_break = |c: char| c.is_whitespace() || ".,;[]{}".contains(c);
    let mut ran = 0;
    for _ in 0..3000 {
        let donor = forms[random.usize(..forms.len())].ptx.clone();
        let index = random.usize(..forms.len());
        let form = &mut forms[index];
        let mut words: Vec<_> = form.ptx.split_inclusive(is_break).collect();
        let spare: Vec<_> = donor.split_inclusive(is_break).collect();
        let at = random.usize(words.len() / 2..words.len());
        let fitting = spare
            .iter()
            .filter(|word| word.chars().last() == words[at].chars().last());
        words[at] = random.choice(fitting.collect::<Vec<_>>()).unwrap_or(&"");
        form.ptx = words.concat();
        ran += usize::from(emulate(form, &from_hex(&inputs[form.input])).is_ok());
    }
    assert!((50..2900).contains(&ran), "{ran} of the changed modules ran");
}

#[test]
fn every_form_gives_what_the_gpu_gave() {
    let recording = recording();
    assert!(recording.forms.len() > 5000);
    let inputs: Vec<_> = recording.inputs.iter().map(|input| from_hex(input)).collect();
    let forms = recording.forms.iter().collect();
    let found = workers::map(forms, workers::count(None), |form| {
        difference(form, &inputs[form.input])
    });
    let differences: Vec<_> = found.into_iter().flatten().collect();
    assert!(
        differences.is_empty(),
        "{} forms differ:\n{}",
        differences.len(),
        differences.join("\n")
    );
}
