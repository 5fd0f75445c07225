//! Scripts from text to values and calls, and the message for each mistake.

use proptest::prelude::*;

use super::element::Number::{self, Integer, Real};
use super::*;
use crate::ground::kernel::{Parameter, ParameterKind};

impl Script {
    /// Parses every line of `text` that starts with `// ` and one of our keywords.
    pub fn from_lines(name: &str, text: &str) -> Result<Self, Diagnostic> {
        let keywords = [
            ("BUFFER:", ScriptKeyword::Buffer),
            ("LAUNCH:", ScriptKeyword::Launch),
            ("EXPECT:", ScriptKeyword::Expect),
            ("AGREE:", ScriptKeyword::Agree),
        ];
        let file = Text {
            name,
            bytes: text.as_bytes(),
        };
        let mut directives = Vec::new();
        for (word, keyword) in keywords {
            directives.extend(
                text.match_indices(word)
                    .map(|(at, _)| (keyword, at + word.len()..file.line_at(at).end)),
            );
        }
        directives.sort_by_key(|(_, span)| span.start);
        Self::parse(file, &directives)
    }
}

fn program(text: &str) -> ParsedScript {
    ParsedScript::parse(&Script::from_lines("a.cu", text).unwrap().source.directives).unwrap()
}

fn contents(declaration: &str) -> Vec<Number> {
    let program = program(&format!(
        "BUFFER: a i32[4] = [5, 6, 7, 8]\nBUFFER: x {declaration}\nLAUNCH: k<<<1, 1>>>(a, x)"
    ));
    let mut evaluator = Evaluator::default();
    (0..2).for_each(|directive| drop(program.evaluate(directive, &mut evaluator).unwrap()));
    let Buffer { element, length, .. } = program.buffers[1];
    (0..length)
        .map(|at| element.decode(element.read(evaluator.initial(1), at)))
        .collect()
}

fn kernel(name: &str, parameters: &[(&str, ParameterKind, u64)]) -> Kernel {
    let parameter = |&(spelling, kind, size): &(&str, _, _)| Parameter {
        kind,
        size: Some(size),
        spelling: spelling.into(),
    };
    Kernel {
        name: name.to_owned(),
        parameters: parameters.iter().map(parameter).collect(),
    }
}

fn kernels() -> Vec<Kernel> {
    use ParameterKind::*;
    vec![
        kernel(
            "scale",
            &[("float", Float, 4), ("ptr", Pointer, 8), ("i16", Integer, 2)],
        ),
        kernel("_ZN2ns4fillIfEEvPT_", &[("ptr", Pointer, 8)]),
        kernel("_Z3addPf", &[("ptr", Pointer, 8)]),
        kernel("_Z3addPi", &[("ptr", Pointer, 8)]),
        kernel(
            "odd",
            &[
                ("%struct.S", Aggregate, 24),
                ("ptr addrspace(3)", SharedPointer, 8),
                ("i1", Integer, 1),
            ],
        ),
    ]
}

#[test]
fn expressions_follow_c() {
    let integers = [
        ("1 + 2 * 3 - 4", 3),
        ("10 - 3 - 2", 5),
        ("-7 / 2 * 10 + -7 % 2", -31),
        ("1 << 2 + 1", 8),
        ("-8 >> 1", -4),
        ("6 & 3 == 3 | 8 ^ 1", 9),
        ("~0 + !5 + !0", 0),
        ("1 || 0 && 1 / 0", 1),
        ("0 ? 1 / 0 : 0 ? 2 : 3", 3),
        (
            "(1 < 2) + (2 <= 2) + (1 > 2) + (2.5 >= 2) + (nan != nan) + (nan == nan)",
            4,
        ),
        ("0x1e+1 + 0b101", 36),
        ("i8(200) + u8(-1) + i32(-2.9)", 197),
        ("min(3, -4) * max(2, abs(-9)) + popcount(0xff)", -28),
        ("sum(j in 0..4, sum(k in 0..j, a[k]))", 34),
        ("0x7fffffffffffffff - 1", i128::from(i64::MAX) - 1),
    ];
    for (text, value) in integers {
        assert_eq!(contents(&format!("i64[1] = {text}")), [Integer(value)], "{text}");
    }
    let reals = [
        ("7 / 2 + 7 / 2.", 6.5),
        ("25e-1 + .5", 3.0),
        ("0.1f", f64::from(0.1_f32)),
        ("f16(2049) + bf16(257)", 2304.0),
        ("round(2.5) * 10 + rint(2.5)", 32.0),
        ("pow(2, -1) + sqrt(16) + log2(8)", 7.5),
        ("1 / min(0.0, -0.0)", f64::NEG_INFINITY),
        ("max(nan, 2) // a remark", 2.0),
    ];
    for (text, value) in reals {
        assert_eq!(contents(&format!("f64[1] = {text}")), [Real(value)], "{text}");
    }
}

#[test]
fn lists_and_formulas_fill_alike() {
    for values in ["[8, 7, 6]", "{8, 7, 6,}", "8, 7, 6", "8 - i", "a[3 - i]"] {
        assert_eq!(
            contents(&format!("u16[3] mapped = {values}")),
            [8, 7, 6].map(Integer),
            "{values}"
        );
    }
    assert_eq!(contents("bf16[2 * 2] = 1.5"), [Real(1.5); 4]);
}

#[test]
fn a_launch_has_three_dimensions_and_shared_memory() {
    let program =
        program("LAUNCH: k<<<(1000 + 255) / 256, (8, 4), 64 >> 1>>>()\nLAUNCH: k <<<dim3(1, 2, 3), (2)>>> ()");
    let [Action::Launch(first), Action::Launch(second)] = &program.actions[..] else {
        panic!("{program:?}")
    };
    assert_eq!((first.grid, first.block, first.shared), ([4, 1, 1], [8, 4, 1], 32));
    assert_eq!((second.grid, second.block, second.shared), ([1, 2, 3], [2, 1, 1], 0));
}

#[test]
fn arguments_take_their_parameters_types() {
    let program = program(
        "BUFFER: x f32[1]
         LAUNCH: scale<<<1, 1>>>(2, x, -2)
         LAUNCH: ns::fill<float><<<1, 1>>>(null)
         LAUNCH: odd<<<1, 1>>>({u8(1), {x}, i16(-1)}, shared(64), true)
         LAUNCH: add(int *)<<<1, 1>>>(x)",
    );
    let kernels = kernels();
    let calls = program.bind(&kernels).unwrap();
    let value = |bytes: &[u8], addresses| {
        Passed::Value(signature::PassedBytes {
            bytes: bytes.to_vec(),
            addresses,
        })
    };
    let scalars = [
        value(&2_f32.to_le_bytes(), vec![]),
        Passed::Buffer(Some(0)),
        value(&[0xfe, 0xff], vec![]),
    ];
    assert_eq!(calls[0].arguments, scalars);
    assert_eq!(
        (calls[1].symbol, &calls[1].arguments[..]),
        ("_ZN2ns4fillIfEEvPT_", &[Passed::Buffer(None)][..])
    );
    assert_eq!(calls[3].symbol, "_Z3addPi");
    let fields = [1_u64, 0, 0xffff].map(u64::to_le_bytes).concat();
    assert_eq!(
        calls[2].arguments,
        [value(&fields, vec![(8, 0)]), Passed::Shared(64), value(&[1], vec![])]
    );
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let clean = "// BUFFER: x f32[4] = i\n\n// LAUNCH: k<<<1, 4>>>(x)\n// EXPECT: x = 1 within 1 ulp\n";
    let messy = format!("\u{feff}{}", clean.replace('\n', "\r\n").trim_end());
    assert_eq!(Script::from_lines("a.cu", &messy), Script::from_lines("a.cu", clean));
}

#[test]
fn each_mistake_is_shown_in_place() {
    let cases = include_str!("../../../../tests/device/mistakes.txt").split("\n\n");
    let refuse = |case| Script::from_lines("a.cu", case).and_then(|script| script.check_signatures(&kernels()));
    let messages: Vec<_> = cases.map(|case| refuse(case).expect_err(case).to_string()).collect();
    insta::with_settings!({ snapshot_path => "../../../../tests/device/snapshots", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("mistakes", messages.join("\n\n"));
    });
}

#[test]
fn huge_expressions_are_refused_before_the_stack_runs_out() {
    for (piece, limit) in [
        ("(", "nest"),
        ("-", "nest"),
        ("1 ? 1 : ", "nest"),
        ("abs(", "nest"),
        ("1 + ", "terms"),
    ] {
        let refusal = Script::from_lines("a.cu", &format!("BUFFER: x i32[1] = {}1", piece.repeat(100_000)));
        assert!(refusal.unwrap_err().title.contains(limit), "{piece}");
    }
    let refusal = Script::from_lines("a.cu", &format!("LAUNCH: k<<<1, 1>>>({}", "{".repeat(100_000)));
    assert!(refusal.unwrap_err().title.contains("nest"));
    let deepest = format!("{}1{}{}", "abs(".repeat(63), " + 1".repeat(200), ")".repeat(63));
    assert_eq!(contents(&format!("i32[1] = {deepest}")), [Integer(201)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn any_directive_is_taken_or_refused_with_its_place(
        values in r"((i|x\[i\]|[0-9]{1,40}|1e308|nan|é|sum\(k in 0\.\.3, k\)|u8\(i\)|\()(\+|-|\*|/|%|<<|>>|\)|\?|:|,)){0,5}i",
    ) {
        fuzz(format!("Bx i64[3] = i\nLP<<<1, 1>>>(x)\nEx = {values}").as_bytes());
    }
}

#[test]
fn random_values_are_fixed_and_fill_their_range() {
    assert_eq!(random::mix(0, 0), 0xe220_a839_7b1d_cdaf);
    let dice = contents("u8[600] = random(1, 6)");
    for face in 1..=6 {
        let count = dice.iter().filter(|&&value| value == Integer(face)).count();
        assert!((70..130).contains(&count), "{count} of {face}");
    }
    assert_eq!(dice[..8], [1, 1, 6, 6, 1, 5, 3, 2].map(Integer));
    let reals = contents("f32[100] = random(-1, 1) - random(-1, 1)");
    assert!(
        reals
            .iter()
            .all(|value| value.real().fract() != 0.0 && value.real().abs() <= 2.0)
    );
}
