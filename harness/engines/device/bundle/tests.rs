//! A bundle is read back as it was written, and a damaged one is refused.

use super::*;
use crate::engines::device::{Api, Script};
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

fn step(name: &str, module: &[u8]) -> BundleStep {
    let text = "\n// BUFFER: x u8[4] = i\n// LAUNCH: k<<<1, 4>>>(x)\n// EXPECT: x = 2 * i";
    let parameters = vec![Parameter {
        kind: ParameterKind::Pointer,
        size: Some(8),
        spelling: "ptr".to_owned(),
    }];
    let kernels = vec![Kernel {
        name: "k".to_owned(),
        parameters,
    }];
    let job = Job {
        api: Api::Cuda,
        module: module.to_vec(),
        kernels,
        script: Script::from_lines("a.cu", text).unwrap(),
    };
    BundleStep {
        name: name.to_owned(),
        coordinates: Vec::new(),
        job,
        expect_failure: name == "b",
    }
}

fn sample() -> Bundle {
    let steps = vec![step("a", b"one"), step("b", b"two"), step("c", b"one")];
    Bundle {
        steps,
        missing: vec![Missing {
            name: "d".to_owned(),
            reason: "why".to_owned(),
        }],
        agreements: vec![Agreement {
            name: "a.cu::agree".to_owned(),
            steps: vec![("a".to_owned(), Some(Arc::default())), ("b".to_owned(), None)],
            expect_failure: true,
            unexcused: vec!["a".to_owned()],
            unfinished: [("a".to_owned(), "a limit".to_owned())].into(),
        }],
        is_stale: true,
    }
}

#[test]
fn what_is_written_is_read_back() {
    let file = sample().to_bytes().unwrap();
    assert_eq!(format!("{:?}", unpack(&file[..]).unwrap()), format!("{:?}", sample()));
}

#[test]
fn equal_modules_are_stored_once() {
    let module = vec![7; 100_000];
    let steps = (0..50).map(|number| step(&number.to_string(), &module)).collect();
    let bundle = Bundle {
        steps,
        ..Bundle::default()
    };
    let contents = format3::encode(&bundle).unwrap();
    assert!(contents.len() < 2 * module.len());
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let file = pack(&format3::encode(&sample()).unwrap()).unwrap();
    assert!(unpack(&file[..]).is_ok());
    assert!(unpack(&[&file[..], b"\n"].concat()[..]).is_err());
    for at in 0..file.len() {
        assert!(unpack(&file[..at]).is_err(), "cut at {at}");
        for bit in 0..8 {
            let mut damaged = file.clone();
            damaged[at] ^= 1 << bit;
            assert!(unpack(&damaged[..]).is_err(), "bit {bit} of byte {at}");
        }
    }
}

#[test]
fn contents_with_a_good_checksum_are_still_checked() {
    let contents = format3::encode(&sample()).unwrap();
    for at in 0..contents.len() {
        assert!(format3::decode(&contents[..at]).is_err());
        for byte in [0x09, 0xc6, 0xdd] {
            let mut changed = contents.clone();
            changed[at] = byte;
            fuzz(&changed);
        }
    }
}

#[test]
fn an_earlier_format_keeps_the_meaning_of_a_bare_element() {
    let text = "BUFFER: x u8[4] = i\nBUFFER: y u8[4] = i\nLAUNCH: k<<<1, 4>>>(x, y)\nEXPECT: y = x[x[i]] + y[i]";
    let mut bundle = sample();
    bundle.steps[0].job.script = Script::from_lines("a.cu", text).unwrap();
    let script = &from_before_format3(bundle).steps[0].job.script;
    assert_eq!(script.source.directives[3].text, "y = old(x[old(x[i])]) + y[i]");
}
