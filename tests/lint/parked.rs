//! Checks that are switched off on purpose, beside the typos that look like them.

use crate::{ECHO, lint};

#[test]
fn a_parked_check_is_no_fault() {
    for lines in [
        "XXXXX: a\n; XXXXX-NEXT: b",
        "C_HECK: z",
        "CH_ECK-NEXT: z",
        "CHECKx: z",
        "CHECKX-NEXT: z",
        "NO_CHECK: .entry wide(",
        "DONT-CHECK-NEXT: z",
        "R_UN: llc < %s",
        "XUN: echo b | FileCheck %s --check-prefix=GFX6\n; GFX6-LABEL: b",
        "RUNX: echo b | FileCheck %s \\\n; RUNX: -check-prefixes=GCN,GFX6\n; GFX6-LABEL: b",
        "FIXME: llc < %s | FileCheck %s -check-prefix GFX6\n; GFX6-LABEL: b",
    ] {
        lint("t.ll", &format!("{ECHO}; {lines}\n")).exits(0);
    }
}

#[test]
fn a_typo_beside_it_still_is() {
    for lines in [
        "CHECKK: z",
        "CHECK-NEX: z",
        "CHECK-NO: z",
        "XUN: echo b | FileCheck %s --check-prefix=GFX6\n; GFX7-LABEL: b",
        "XUN: echo b | FileCheck %s\n; CHEKC: b",
        "RUN: echo b | FileCheck %s --check-prefix=FMA\n; FMA: b\n; NO-FMA-NOT: b",
    ] {
        lint("t.ll", &format!("{ECHO}; {lines}\n")).exits(1).says("1 fault in");
    }
}

#[test]
fn every_line_of_a_prefix_that_is_surely_dead_is_named() {
    let lines = "; GFX9: one\n; GFX9-NEXT: two\n; GFX9: three\n";
    lint("t.ll", &format!("{ECHO}{lines}")).says("2 more lines have the same fault");
}
