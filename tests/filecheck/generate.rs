//! Makes random cases. Each generator keeps to few symbols, so that its patterns match about as often as not.

use fastrand::Rng;

#[derive(Debug)]
pub struct Case {
    pub checks: String,
    pub input: String,
    pub flags: Vec<&'static str>,
}

/// One of the texts between the `~`.
fn pick(random: &mut Rng, choices: &'static str) -> &'static str {
    let choices: Vec<_> = choices.split('~').collect();
    choices[random.usize(..choices.len())]
}

fn several(random: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng) -> String) -> String {
    (0..random.usize(1..=most)).map(|_| make(random)).collect()
}

fn words(random: &mut Rng, most: usize, choices: &'static str) -> String {
    several(random, most, |random| pick(random, choices).into())
}

fn flags(random: &mut Rng, choices: &'static str) -> Vec<&'static str> {
    choices.split('~').filter(|_| random.u8(..7) == 0).collect()
}

/// An anchor is never repeated by a count or a back-reference: FileCheck mishandles that, as our manual says.
fn regex(random: &mut Rng, depth: u8, anchors: bool) -> String {
    let branch = |random: &mut Rng| {
        several(random, 2, |random| {
            let repeat = pick(random, "~~~*~*~+~?~{2}~{0,2}~{1,2}~{1,}");
            let atom = match random.u8(..12) {
                0..3 if depth > 0 => format!("({})", regex(random, depth - 1, anchors && !repeat.starts_with('{'))),
                3 if anchors && random.u8(..3) == 0 => return pick(random, "^~$").into(),
                _ => pick(random, "a~b~a~b~.~[ab]~[^a]").into(),
            };
            atom + repeat
        })
    };
    let source = (0..[1, 1, 2, 3][random.usize(..4)])
        .map(|_| branch(random))
        .collect::<Vec<_>>()
        .join("|");
    if source.ends_with('}') {
        format!("({source})")
    } else {
        source
    }
}

/// Probes where a match ends and what it captured: the input lists a random half of the texts that these could be.
pub fn captures(random: &mut Rng) -> Case {
    let again = pick(random, "~~~[[X]]~[[X]]{{b*}}");
    let mut pieces = vec![format!("[[X:{}]]", regex(random, 2, again.is_empty()))];
    for _ in 0..random.u8(..4) {
        let piece = match random.u8(..4) {
            0 => pick(random, "a~b").into(),
            1 => format!("[[Y:{}]]", regex(random, 1, true)),
            _ => format!("{{{{{}}}}}", regex(random, 1, true)),
        };
        pieces.insert(random.usize(..=pieces.len()), piece);
    }
    probing(random, &(pieces.concat() + again))
}

/// FileCheck may start such a match after the alternation's last branch.
pub fn empty_alternations(random: &mut Rng) -> Case {
    let (empty, last) = (
        pick(random, "b?~a*~(ab)?~b?b?"),
        pick(random, "a~[ab]~ba~a{2}~a{1,2}b~a*b~(a)~^a~a+"),
    );
    let rest = pick(random, "b~ab~{{b+}}~{{a|bb}}~{{.}}a~");
    probing(random, &format!("[[X:{empty}|{last}]]{rest}"))
}

fn probing(random: &mut Rng, pattern: &str) -> Case {
    let (line, probe) = (words(random, 8, "a~b"), pick(random, "X~X~REST"));
    let mut input = format!("{line}\n");
    for span in (0..=line.len()).flat_map(|end| (0..=end).map(move |start| start..end)) {
        if Rng::with_seed(
            line[span.clone()]
                .bytes()
                .fold(random.get_seed(), |seed, byte| seed.wrapping_mul(3) ^ u64::from(byte)),
        )
        .bool()
        {
            input += &format!("<{}>\n", &line[span]);
        }
    }
    let checks = format!("CHECK: {pattern}\nCHECK-SAME: [[REST:.*]]\nCHECK: <[[{probe}]]>\n");
    Case {
        checks,
        input,
        flags: Vec::new(),
    }
}

/// Regexes and brackets that are often malformed. No anchor follows a word boundary, which FileCheck mishandles.
pub fn regex_syntax(random: &mut Rng) -> Case {
    let inside =
        "a~b~A~-~-~]~^~\\~[~.~1~é~[:alpha:]~[:space:]~[:punct:]~[:upper:]~[:nope:]~[.a.]~[.hyphen.]~[=b=]~[.~[:";
    let outside = "a~b~A~1~ ~.~*~+~?~|~(~)~()~(a)~^~$~\\~\\1~\\.~{~{1}~{0}~{2,1}~{1,~{256}~,~]~[[:<:]]a~[[:>:]] ~é";
    let source = several(random, 4, |random| match random.u8(..3) {
        0 => format!("[{}]", words(random, 3, inside)),
        _ => pick(random, outside).into(),
    });
    let before = pick(random, "~~a~{{(.)}}");
    let pattern = if random.bool() {
        format!("{{{{{source}}}}}")
    } else {
        format!("[[X:{source}]]")
    };
    let checks = format!("CHECK: {before}{pattern}{}\n", pick(random, "~~1~a~{{b}}~[[#1]]~[[#]]"));
    Case {
        checks,
        input: words(random, 30, "a~a~b~A~B~1~ ~-~]~{~.~\\~é~\n"),
        flags: flags(random, "--ignore-case"),
    }
}

/// The order of directives, with variables and every switch.
pub fn directives(random: &mut Rng) -> Case {
    let line = |random: &mut Rng| {
        let suffix = pick(
            random,
            "~~~-NEXT~-SAME~-NOT~-NOT~-DAG~-DAG~-DAG~-LABEL~-COUNT-2~-EMPTY~{LITERAL}",
        );
        let pattern = match suffix {
            "-EMPTY" => String::new(),
            "-LABEL" => pick(random, "a~c~{{b+}}").into(),
            "-NOT" => words(random, 3, "a~b~c~d~ ~[[X]]~{{^}}~{{$}}~[[#N+1]]") + "b",
            _ => pick(random, "a~b~c~a~b~a b~a  b~A~{{.}}~{{^}}~{{$}}~{{a*}}~b{{.*}}~{{[[:space:]]}}a~[[X:[ab]]]~[[X]]~[[$G:.]]~[[$G]]~[[#N:]]~[[#N]]~[[X]][[X:.]]").into(),
        };
        format!(
            "CHECK{suffix}:{}{pattern}{}",
            pick(random, " ~ ~~\t"),
            pick(random, "\n~\n~\n~ \n~\r\n")
        )
    };
    let checks = pick(random, "~CHECK: a\n~CHECK: [[X:.]]\n~CHECK-LABEL: b\n").to_owned() + &several(random, 4, line);
    let mut flags = flags(
        random,
        "--strict-whitespace~--match-full-lines~--ignore-case~--enable-var-scope~--allow-deprecated-dag-overlap~\
        --implicit-check-not=d~--implicit-check-not={{^}}cc~-vv~--dump-input=always",
    );
    flags.extend(["-DX=a", "-D$G=b", "-D#N=1"].into_iter().filter(|_| random.u8(..4) > 0));
    let input = words(random, 60, "a~a~a~b~b~b~c~c~A~1~2~ ~ ~\t~\n~\n~\n~\n~\r\n~\r~a b") + pick(random, "~\n~d");
    Case { checks, input, flags }
}

fn expression(random: &mut Rng, depth: u8) -> String {
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0..3 => pick(random, "N~N~M~@LINE~1~2~3~-1~0~0x10~010~0b11~18446744073709551616").into(),
        3 => format!("({})", expression(random, depth - 1)),
        4 => format!(
            "{}({}, {})",
            pick(random, "add~sub~mul~div~min~max"),
            expression(random, depth - 1),
            expression(random, depth - 1)
        ),
        _ => expression(random, depth - 1) + pick(random, "+~-~ + ~ - ") + &expression(random, depth - 1),
    }
}

pub fn numbers(random: &mut Rng) -> Case {
    let formats = "~~~~%u,~%d,~%d,~%x,~%X,~%#x,~%.2u,~%.2d,~%.2,~%#.2X,";
    let block = |random: &mut Rng| {
        let body = match random.u8(..8) {
            0 => words(random, 4, "N~M~1~0x~08~+~-~(~)~,~:~==~ ~%~#~.~x~d~add~@~@LINE~$"),
            1 => return format!("[[@LINE{}]]", words(random, 2, "~~+1~-1~+~ ~0~x")),
            _ => format!(
                "{}{}{}",
                pick(random, formats),
                pick(random, "~~~M:~ K : ~=="),
                expression(random, 2)
            ),
        };
        format!("[[#{body}]]")
    };
    let first = format!(
        "CHECK: [[#{}N:]] [[#{}]]\n",
        pick(random, formats),
        pick(random, "M:~M:~M:~~%x,M:~N:")
    );
    let checks = first + &several(random, 2, |random| format!("CHECK-DAG: <{}>\n", block(random)));
    let mut input =
        words(random, 1, "1~2~10~03~-2~a~B~0x4~0x0C~99999999999999999999") + pick(random, " 2\n~ 0\n~ 11\n");
    for value in (-20_i32..40).filter(|_| random.u8(..5) > 0) {
        input += &format!("<{value}> <{value:02}> <{value:x}> <{value:X}> <{value:#x}> <{value:#04X}>\n");
    }
    input += "<18446744073709551617> <100000000000000000000> <10000000000000000>\n";
    Case {
        checks,
        input,
        flags: flags(random, "-D#K=3~-D#%x,M=5~-D#J=2+2~--ignore-case"),
    }
}

/// What is and is not a directive, and what is and is not a block.
pub fn check_syntax(random: &mut Rng) -> Case {
    let line = |random: &mut Rng| {
        let start = pick(random, "~~~// ~; ~x~-~COM: ~RUN: ~COM-NOT: ~CHECK ~\u{feff}").to_owned()
            + pick(random, "CHECK~CHECK~CHECK~A~A-B");
        let suffix = match random.u8(..3) {
            0 => words(
                random,
                2,
                "-NEXT~-NOT~-DAG~-LABEL~-EMPTY~-NEVER~_NEXT~_~-~-COUNT-~1~0~-COUNT-2~{LITERAL}~{ LITERAL, LITERAL }~{X}~ ",
            ),
            _ => String::new(),
        };
        let pattern = match random.u8(..3) {
            0 => words(
                random,
                5,
                "a~b~ ~[[~]]~[~]~{{~}}~{~}~X~:~$~\\~[[X:a]]~[[X]]~[[#X]]~|~CHECK:",
            ),
            _ => pick(random, "a~b").into(),
        };
        format!("{start}{suffix}:{pattern}{}", pick(random, "\n~\n~\n~\n~\r\n~\r~"))
    };
    let flags = flags(
        random,
        "--check-prefixes=A,CHECK~--check-prefix=A-B~--allow-unused-prefixes~--comment-prefixes=A~--implicit-check-not=z",
    );
    Case {
        checks: several(random, 3, line),
        input: words(random, 40, "a~a~b~b~ ~[~]~{~}~X~:~\n"),
        flags,
    }
}

/// Runs of -DAG and -NOT that are long enough to be searched for all at once.
pub fn long_runs(random: &mut Rng) -> Case {
    let mut lines: Vec<_> = (0..700)
        .map(|_| format!("op{} r{} ; padding padding\n", random.u16(..300), random.u8(..3)))
        .collect();
    let input = lines.concat();
    random.shuffle(&mut lines);
    let mut checks = String::new();
    for line in lines.iter().take(300) {
        let (operation, register) = line.split_once(" ;").unwrap().0.split_once(' ').unwrap();
        checks += &match random.u16(..1000) {
            0 => format!("CHECK-DAG: {operation} r3\n"),
            1..200 => format!("CHECK-DAG: {{{{^o}}}}{} {register}\n", &operation[1..]),
            200..300 => format!("CHECK-DAG: [[O]]{} {register}\n", &operation[1..]),
            300..350 => "CHECK-DAG: padding\n".into(),
            350..360 => format!("CHECK-DAG: {{{{[[:space:]]?}}}}{operation} {register}\n"),
            _ => format!("CHECK-DAG: {operation} {register}\n"),
        };
    }
    let nots: String = (0..300)
        .map(|_| format!("CHECK-NOT: {{{{o+}}}}p{} r0\n", random.u32(..200_000)))
        .collect();
    Case {
        checks: if random.bool() { checks } else { nots },
        input,
        flags: vec!["-DO=o"],
    }
}

/// A long group of -DAG with few distinct texts, so that most patterns must pass over lines that are taken.
pub fn alike_dags(random: &mut Rng) -> Case {
    let line = |random: &mut Rng| {
        format!(
            "{} r{}, r{} ; padding padding padding\n",
            pick(random, "add~sub"),
            random.u8(..3),
            random.u8(..3)
        )
    };
    let length = random.usize(450..900);
    let input: String = (0..length).map(|_| line(random)).collect();
    let common = "add r{{[0-9]}}~sub [[A:r.]], r~{{add|sub}} r1~{{^}}add {{.*}}padding~r2 ; {{p}}~, [[B]] ;";
    let rare = "padding{{[[:space:]]}}add~[[B]], [[B:r.]] ;~{{x*}}~{{$}}~dd {{r.}}, r1 ; pad";
    let mut checks = String::new();
    for _ in 0..random.usize(256..450) {
        let choices = if random.u8(..20) == 0 { rare } else { common };
        checks += &format!("CHECK-DAG: {}\n", pick(random, choices));
    }
    // What is left after the group shows where it ended.
    checks += &format!("CHECK-COUNT-{}: sub\n", random.u16(1..250));
    Case {
        checks,
        input,
        flags: vec!["-DB=r1"],
    }
}
