//! A file with many prefixes takes other paths through lint and the matcher, and gets the same findings.

use crate::common::Project;

/// With each prefix on a RUN line of its own, or all on one.
fn scripts() -> [String; 2] {
    let prefixes: Vec<_> = (0..100).map(|number| format!("TARGET{number}")).collect();
    let run = |prefixes: &String| format!("; RUN: echo add | FileCheck %s --check-prefixes={prefixes}\n");
    [prefixes.iter().map(run).collect(), run(&prefixes.join(","))]
}

fn checks() -> String {
    let negative = (1..100).map(|number| format!("; TARGET{number}-NOT: sub\n"));
    negative.chain(["; TARGET0: add\n".to_owned()]).collect()
}

#[test]
fn finds_the_same_faults() {
    for script in scripts() {
        let project = Project::new(&[("t.ll", &format!("{script}{}", checks()))]);
        project.warpcheck("lint").exits(0);
        project.warpcheck("run").exits(0);
        let last = format!("t.ll:{}:", script.lines().count() + 101);
        for (line, message) in [
            ("; TAGRET57: ret", "write `; TARGET57: ret`"),
            ("; TARGET57-NETX: ret", "write `; TARGET57-NEXT: ret`"),
            ("; target57-next: ret", "write `; TARGET57-NEXT: ret`"),
            ("; TARGET100-NEXT: ret", "no RUN line enables"),
            ("; TARGET57_NOT: ret", "TARGET57-NOT"),
            ("; TARGET57: {{", "{{"),
            ("; TARGET57: [[UNDEF]]\n; XFAIL: *", "nothing defines"),
        ] {
            project.write("t.ll", format!("{script}{}{line}\n", checks()));
            project.warpcheck("lint").says("1 fault in").says(message).says(&last);
        }
        project.write("t.ll", script + &checks().replace("; TARGET57-NOT: sub\n", ""));
        project.warpcheck("lint").says("1 fault in").says("TARGET57");
    }
}
