//! Feeds arbitrary bytes to the matcher, for the fuzzer.

use std::time::{Duration, Instant};

use super::{Checks, Options, scan};
use crate::ground::diagnostic::Text;

/// `data` is a byte of switches, then a check file, an input, a definition and an implicit pattern, with NULs between.
pub fn fuzz(data: &[u8]) {
    let Some((switches, data)) = data.split_first() else {
        return;
    };
    let mut parts = data.split(|&byte| byte == 0);
    let check_file = Text {
        name: "checks",
        bytes: parts.next().unwrap_or_default(),
    };
    let input = Text {
        name: "input",
        bytes: parts.next().unwrap_or_default(),
    };
    let on = |bit: u8| switches >> bit & 1 == 1;
    let options = Options {
        prefixes: vec!["C".into(), "CHECK".into()],
        allow_unused_prefixes: true,
        never: true,
        any_names: on(0),
        strict_whitespace: on(1),
        match_full_lines: on(2),
        ignore_case: on(3),
        enable_var_scope: on(4),
        allow_dag_overlap: on(5),
        record_matches: on(6),
        defines: parts.next().into_iter().map(<[u8]>::to_vec).collect(),
        implicit_check_not: parts.map(<[u8]>::to_vec).collect(),
        // Back-references can take exponential time. The fuzzer finds the loops that miss the deadline.
        deadline: Some(Instant::now() + Duration::from_millis(100)),
        ..Options::default()
    };
    for directive in scan(check_file.bytes, &options).flatten() {
        assert!(check_file.bytes[directive.span].starts_with(directive.prefix.as_bytes()));
    }
    let messages = match Checks::parse(check_file.bytes, &options) {
        Err(error) => vec![error.diagnostic(check_file)],
        Ok(checks) => {
            let verdict = checks.run(input.bytes);
            for found in &verdict.matches {
                assert!(input.bytes.get(found.input.clone()).is_some());
            }
            for failure in &verdict.failures {
                assert!(input.bytes.get(failure.input.clone()).is_some());
            }
            for binding in &verdict.bindings {
                assert!(check_file.bytes.get(binding.span.clone()).is_some());
            }
            verdict.diagnostics(check_file, input)
        }
    };
    for message in messages {
        assert!(!message.render(false).is_empty());
    }
}

#[test]
fn scrambled_checks_never_panic() {
    let words: Vec<_> =
        "\nC: ~\nC-NEXT: ~\nC-DAG: ~\nC-NOT: ~\nC-LABEL: ~\nC-NEVER: ~\nC-COUNT-2: ~{{~}}~[[~]]~[[#~[[%*]]~\
        [[P=@*]]~[[P]]~[[X:.*]]~[[X]]~%a~%1~@_Z1fv~define ~(~)~|~*~\\1~a~1~+~:~,~\"~ ~\t~\r~\n"
            .split('~')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let mut text = |length| {
            (0..random.usize(1..length))
                .map(|_| words[random.usize(..words.len())])
                .collect::<String>()
        };
        let data = format!("C: {}\n\0{}", text(8), text(30));
        fuzz(&[&[random.u8(..)], data.as_bytes()].concat());
    }
}
