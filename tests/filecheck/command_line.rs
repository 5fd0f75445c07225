//! Options, streams and exit statuses, each compared with FileCheck 22.

use crate::{FILECHECK, Folder, WARPCHECK};

fn folder() -> Folder {
    let folder = Folder::new("CHECK: a\nA: [[X]]\nB: z\n", "a b\n");
    folder.write("empty", "");
    folder.write("options", "--check-prefix A\r\n'-DX=a b'\n");
    folder.write("endless", "@endless");
    folder
}

#[test]
fn statuses_agree_with_filecheck() {
    let cases = [
        ("checks", 0),
        ("", 2),
        ("missing", 2),
        ("checks checks", 1),
        ("-- checks", 0),
        ("checks --input-file missing", 2),
        ("checks --input-file=", 2),
        ("checks -input-file empty", 2),
        ("checks -input-file empty --allow-empty", 1),
        ("checks -input-file empty --allow-empty --allow-empty=false", 2),
        ("checks --allow-empty=maybe", 1),
        ("checks -check-prefix B", 1),
        ("checks --check-prefix=C", 2),
        ("checks --check-prefixes CHECK,C", 2),
        ("checks --check-prefixes CHECK,C -allow-unused-prefixes", 0),
        ("checks --check-prefixes=CHECK,", 2),
        ("checks --check-prefix=CHECK,A", 2),
        ("checks --check-prefix=A --check-prefix=A", 2),
        ("checks --check-prefix=RUN", 2),
        ("checks --comment-prefixes=CHECK", 2),
        ("checks --check-prefix", 1),
        ("checks --check-prefix=A --DX=b", 0),
        ("checks --check-prefix=A -vvDX=c", 1),
        ("checks -D X=1", 1),
        ("checks -DX", 2),
        ("checks -D=X=1", 2),
        ("checks -D#N=M", 2),
        ("checks -DX=1 -D#X=1", 2),
        ("checks -vvv -vv=0 --color --stats --rng-seed 1", 0),
        (
            "checks --dump-input always --dump-input-filter=annotation-full --dump-input-context=0x10",
            0,
        ),
        ("checks --dump-input=sometimes", 1),
        ("checks --dump-input-context=-1", 1),
        ("--dump-input=help", 0),
        ("checks --unknown", 1),
        ("checks ---allow-empty", 1),
        ("--unknown --version", 0),
        ("-vh", 0),
        ("--help-hidden", 0),
        ("checks @options", 0),
        ("checks @missing", 1),
        ("checks @endless", 2),
    ];
    let folder = folder();
    for (line, expected) in cases {
        let args: Vec<_> = line.split_whitespace().collect();
        let statuses = [&FILECHECK[..], &WARPCHECK].map(|tool| folder.run(tool, &args).status.code());
        assert_eq!(statuses, [Some(expected); 2], "{line}");
    }
}

#[test]
fn options_come_from_the_environment_first() {
    let folder = folder();
    for (options, expected) in [
        ("--check-prefix=A '-DX=a b'", 0),
        ("--check-prefix=A", 1),
        ("--unknown", 1),
    ] {
        for tool in [&FILECHECK[..], &WARPCHECK] {
            let output = folder
                .command(tool)
                .args(["checks", "-DX=z"])
                .env("FILECHECK_OPTS", options)
                .output()
                .unwrap();
            assert_eq!(output.status.code(), Some(expected), "{tool:?} with {options}");
        }
    }
}

#[test]
fn the_check_file_may_be_standard_input() {
    let folder = Folder::new("", "CHECK: b\n");
    folder.write("text", "a b\n");
    let output = folder.run(&WARPCHECK, &["-", "--input-file=text"]);
    assert_eq!(
        (output.status.code(), output.stdout.len(), output.stderr.len()),
        (Some(0), 0, 0)
    );
}
