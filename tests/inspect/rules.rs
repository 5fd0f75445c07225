//! The rules for device code.

use crate::support::*;

fn inspect_with_no_tools(module: &[u8]) -> Outcome {
    Outcome::of(command("").stdin_bytes(module).env("PATH", ""))
}

#[test]
fn an_instruction_that_the_driver_refuses_is_caught_with_no_tools() {
    let module = tool("llc-19 -mcpu=sm_70", DRIVER_REFUSES);
    insta::assert_snapshot!(inspect_with_no_tools(&module).exits(1).stderr);
    for form in [module, DRIVER_REFUSES.to_vec(), tool("llvm-as-19", DRIVER_REFUSES)] {
        assert_eq!(findings(&form, ""), ["known-bad suq.array_size in count_layers"]);
    }
}

#[test]
fn an_unresolved_extern_is_caught_with_no_tools() {
    let module = tool("llc-19 -mcpu=sm_70", UNRESOLVED_EXTERN);
    insta::assert_snapshot!(inspect_with_no_tools(&module).exits(1).stderr);
    assert_eq!(
        findings(cubin(module, "-arch=sm_70 -c"), ""),
        ["undefined runtime_set_profiler"]
    );
}

#[test]
fn ir_may_leave_symbols_undefined_unless_it_is_final() {
    let report = inspect(UNRESOLVED_EXTERN, "--json").exits(0).json();
    assert_eq!(names(&report["undefined"]), ["runtime_set_profiler"]);
    assert_eq!(
        findings(UNRESOLVED_EXTERN, "--final"),
        ["undefined runtime_set_profiler in start"]
    );
}

#[test]
fn a_known_bad_instruction_is_found_once_in_each_function_however_it_is_written() {
    let module = ptx(
        ".func uncalled() { L: @!%p suq.depth.b32 %r, [s]; suq.depth.b32 %r, [s]; }\n\
        .entry k() { .loc 1 2 3 {/* */suq.channel_order.b32 %r, [s];} mov.b32 %r, 0; suq.depth.b32\n%r, [s]; }",
    );
    let expected = [
        "known-bad suq.depth in uncalled",
        "known-bad suq.channel_order in k",
        "known-bad suq.depth in k",
    ];
    assert_eq!(findings(&module, ""), expected);
    assert_eq!(inspect(module, "--json").json()["findings"][2]["line"], 5);
}

#[test]
fn comments_strings_and_other_instructions_never_match() {
    inspect(
        ptx(".file 1 \"a\\\"; suq.depth.b32 x;\"\n\
            .entry k() { // suq.depth.b32 %r, [s];\n/*\nsuq.depth.b32 %r, [s]; */\n\
            .pragma \"; suq.depth.b32\"; suq.width.b32 %r, [s]; txq.depth.b32 %r, [s]; suq.depths %r; }"),
        "",
    )
    .exits(0);
    let module = "@s = constant [20 x i8] c\"@llvm.nvvm.suq.depth\"\ndeclare i32 @llvm.nvvm.suq.depth(i64)\n\
        define void @f() {\n  ; call i32 @llvm.nvvm.suq.depth(i64 0)\n\
        call void asm \"// suq.depth\", \"\"()\n  ret void\n}";
    inspect(module, "").exits(0);
    let inline = module.replace("// suq.depth", "{ mov.b32 $0, 0;\\0A\\09suq.depth.b32 $0, [$1]; }");
    assert_eq!(findings(inline, ""), ["known-bad suq.depth in f"]);
}

#[test]
fn undefined_and_invalid_agree_with_ptxas() {
    let cases: [(&str, &[&str]); 21] = [
        (".extern .func f();", &[]),
        (".extern .func f(); .func g() { call f; }", &["undefined f in g"]),
        (".extern .func f(); .global .u64 table[2] = {0, f};", &["undefined f"]),
        (".func f();", &["undefined f"]),
        (".func f(); .entry k() { call f; } .func f() { ret; }", &[]),
        (".entry k() { call.uni memcpy, (); }", &["undefined memcpy in k"]),
        (
            ".entry k() { .reg .b64 r; mov.b64 r, 0; p: .callprototype _ (); call r, (), p; }",
            &[],
        ),
        (
            ".func f() { ret; } .visible .func g(); .alias g, f; .entry k() { call g; }",
            &[],
        ),
        (
            ".extern .func free(.param .b64 p); .entry k() { .param .b64 a; call free, (a); }",
            &[],
        ),
        (".extern .global .u32 a, b;", &["undefined a", "undefined b"]),
        (".extern .shared .align 4 .b8 dynamic[];", &[]),
        (".extern .shared .b8 sized[4];", &["undefined sized"]),
        (
            ".global .attribute(.managed) .u32 %a, $1, _b; .global.align 4 .b8 c[2] = {1, 2};",
            &[],
        ),
        (".global .u32 a.b = 1;", &["invalid-identifier a.b"]),
        (".global .align 1 .b8 .str[2];", &["invalid-identifier .str"]),
        (
            ".global .u32 _, 1st, a-b;",
            &[
                "invalid-identifier _",
                "invalid-identifier 1st",
                "invalid-identifier a-b",
            ],
        ),
        (
            ".func (.param .b32 r) f.1(.param .b32 f.1_param_0) { ret; }",
            &["invalid-identifier f.1"],
        ),
        (".entry k(.param .b32 a.b) { ret; }", &["invalid-identifier a.b"]),
        (
            ".entry k() { .shared .u32 k.tile; for.body: ret; }",
            &["invalid-identifier k.tile", "invalid-identifier for.body"],
        ),
        (".entry caf\u{e9}() { ret; }", &["invalid-identifier caf\u{e9}"]),
        (
            ".entry k() .maxntid 8, 1, 1 .pragma \"nounroll\"; { .reg .v2 .b32 v; mov.b32 v.x, %tid.x; }",
            &[],
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(findings(ptx(body), ""), expected, "{body}");
        let is_refused = findings(ptx(body), "--validate").contains(&"validate ptxas".to_owned());
        assert_eq!(is_refused, !expected.is_empty(), "{body}");
    }
}

#[test]
fn a_dotted_name_from_llc_is_invalid() {
    let module = tool(
        "llc-19 -mtriple=nvptx64 -mcpu=sm_70",
        "define void @scale.1() { ret void }",
    );
    insta::assert_snapshot!(inspect(module, "").exits(1).stderr);
}

#[test]
fn undefined_symbols_are_demangled_and_can_be_allowed() {
    let module = amdgpu(19, "");
    inspect(&module, "")
        .exits(1)
        .says("`_Z7missingi` (missing(int)) in `caller`");
    for allowed in ["_Z7missingi", "missing", "'missing(int)'", "'miss*'"] {
        inspect(&module, &format!("--allow-undefined {allowed}")).exits(0);
    }
    inspect(&module, "--allow-undefined miss --allow-undefined 'missing(*)'").exits(1);
}

#[test]
fn a_waiver_covers_only_its_rule_and_subject() {
    let module = ptx(".extern .global .u32 a, b; .entry k() { suq.depth.b32 %r, [s]; }");
    assert_eq!(
        findings(&module, "--waive known-bad --waive undefined=a"),
        ["undefined b"]
    );
    let report = inspect(&module, "--json --waive known-bad=suq.depth --waive undefined")
        .exits(0)
        .json();
    assert_eq!(report["waived"].as_array().unwrap().len(), 3);
    inspect(&module, "--waive knownbad")
        .exits(2)
        .says("did you mean `known-bad`?");
}

#[test]
fn a_missing_export_names_its_mangled_form() {
    for flags in ["-S", "-S -emit-llvm", "-c -emit-llvm"] {
        inspect(cuda(19, flags), "--exports runtime_set_profiler")
            .exits(1)
            .says("_Z20runtime_set_profilerPPvS_");
    }
    inspect(cuda(19, "-S"), "--exports mixed,_Z20runtime_set_profilerPPvS_").exits(0);
}

#[test]
fn each_way_to_miss_an_export_has_its_own_fix() {
    let module = "define void @_Z3cppi(i32 %a) { ret void }\ndefine void @_Z3cppf(float %a) { ret void }\n\
        define void @_ZN4demo4rust17h0123456789abcdefE() { ret void }\ndefine internal void @hidden() { ret void }\n\
        define internal void @_ZL4bothv() { ret void }\ndeclare void @declared()\ndefine void @saxpy() { ret void }";
    insta::assert_snapshot!(
        inspect(module, "--exports cpp,rust,hidden,both,declared,saxyp,absent")
            .exits(1)
            .stderr
    );
}

#[test]
fn a_ban_holds_over_the_whole_text_of_every_format() {
    let module = ptx(".entry k() {\n\tld.local.u32 \t%r1, [a];\n}");
    insta::assert_snapshot!(inspect(&module, "--never ld.local").exits(1).stderr);
    inspect(&module, "--never ld.global --never ld.l.cal").exits(0);
    inspect(&module, "--never 'u32 %r{{[0-9]+}},'").exits(1);
    inspect(&module, "--never 'u32 [[%*]],'").exits(1);
    for malformed in ["''", "'{{(}}'", "'[[UNSET]]'"] {
        inspect(&module, &format!("--never {malformed}")).exits(2);
    }
    for (module, present) in [
        (cuda(19, "-c -emit-llvm"), "store float"),
        (spirv("-c"), "OpFAdd"),
        (amdgpu(19, "-filetype=obj"), "s_sleep 1"),
    ] {
        inspect(&module, &format!("--waive undefined --never '{present}'"))
            .exits(1)
            .says("in the disassembly");
        inspect(&module, "--waive undefined --never absent").exits(0);
    }
}

#[test]
fn a_flag_that_could_check_nothing_is_an_error() {
    let module = cubin(ptx(".entry k() { ret; }"), "-arch=sm_70");
    for flag in ["--not-linked libcuda", "--validate", "--host-only"] {
        inspect(&module, flag).exits(2).says("this file's format is cubin");
    }
    inspect(ptx(""), "--exports ''").exits(2);
}

#[test]
fn many_findings_are_cut_short_as_text_and_whole_as_json() {
    let module = ptx(&(0..50)
        .map(|index| format!(".extern .global .u32 v{index};\n"))
        .collect::<String>());
    inspect(&module, "").exits(1).says("and 30 more [undefined]");
    assert_eq!(findings(&module, "").len(), 50);
}
