//! The bounds of functions in each language, in whole and in damaged text.

use super::*;

/// Each name, with its trimmed body.
fn found(text: &str) -> Vec<(&str, Option<&str>)> {
    let describe = |function: FunctionBounds| (&text[function.name], function.body.map(|body| text[body].trim()));
    find_functions(text.as_bytes()).into_iter().map(describe).collect()
}

#[test]
fn one_text_may_mix_languages() {
    let text = "declare void @d()\ndefine void @\"a b\"() {\n ret void\n}\n!0 = !{}\n\
                name:  m\nbody: |\n...\n\
                .visible .func (.param .b32 r) p(\n)\n{\n{ ret; }\n}\n\
                \t.type\talias,@function\n\t.type\tn,@function\nn: ; @n\n s_endpgm\n.Lfunc_end0:\n\
                 %s = OpFunction %void None %1\n OpReturn\n OpFunctionEnd\n";
    let expected = [
        ("d", None),
        ("\"a b\"", Some("ret void")),
        ("m", Some("body: |")),
        ("p", Some("{ ret; }")),
        ("n", Some("s_endpgm")),
        ("s", Some("OpReturn")),
    ];
    assert_eq!(found(text), expected);
}

#[test]
fn a_block_of_ir_starts_no_function() {
    let body = "name:    ; preds = %0\n.entry:\n.func:  ; preds = %name";
    assert_eq!(
        found(&format!("define void @f() {{\n{body}\n}}\n")),
        [("f", Some(body))]
    );
}

#[test]
fn a_function_of_mlir_ends_by_its_indent() {
    let body = "scf.if %c {\n    } else {\n    }\n  ^bb1:\n    func.call @d() : () -> ()";
    let text = format!(
        "module {{\n  llvm.func @d()\n  tt.func public @k(%c: i1) {{\n    {body}\n  }}\n}}\n\
         \"func.func\"() <{{sym_name = \"g\"}}> ({{\n  x\n}}) : () -> ()\n\
         \"gpu.func\"() ({{\n  y\n}}) {{sym_name = \"h\"}} : () -> ()\n"
    );
    let expected = [
        ("d", None),
        ("k", Some(body)),
        ("\"g\"", Some("x")),
        ("\"h\"", Some("y")),
    ];
    assert_eq!(found(&text), expected);
}

#[test]
fn ptx_is_read_by_its_tokens() {
    let body = "// }\n.extern .func inner();\n/*\n.entry gone() {\n*/ .pragma \"}\";";
    let text = format!(".func d()\n.noreturn;\n.visible.entry k() .pragma \"x\"; {{\n{body}\n}}\n");
    assert_eq!(found(&text), [("d", None), ("k", Some(body))]);
    assert_eq!(
        ptx::module_functions(b".version 8.0 .entry a() {} .entry b {}").len(),
        2
    );
}

#[test]
fn a_function_that_is_cut_short_ends_at_the_next() {
    let expected = [("a", Some("x;")), ("b", Some("y;"))];
    assert_eq!(found("define void @a() {\nx;\ndefine void @b() {\ny;"), expected);
    assert_eq!(found(".entry a() {\nx;\n.visible .entry b() {\ny;"), expected);
    assert_eq!(found(".entry a(\n.entry b("), [("a", None), ("b", None)]);
}

#[test]
fn any_text_gives_ordered_bounds() {
    let pieces = ".entry |.func|.weak |define |name: |%f = OpFunction x|.type f,@function|f:|f|a.func @f(|\"a.func\"|sym_name = |^|@|{|}|(|)|;|\"|\\|/*|*/|//|\0| |\n|\n";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5000 {
        let text: String = (0..30).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for functions in [find_functions(text.as_bytes()), ptx::module_functions(text.as_bytes())] {
            let mut end = 0;
            for FunctionBounds { whole, name, body, .. } in functions {
                let is_inside =
                    |part: &Span| whole.start <= part.start && part.start <= part.end && part.end <= whole.end;
                assert!(
                    end <= whole.start && is_inside(&name) && body.iter().all(is_inside),
                    "{text:?}"
                );
                end = whole.end;
            }
        }
    }
}

/// A reader that went back over the text for each piece would not finish.
#[test]
fn repeated_damage_is_read_to_its_end() {
    for piece in [
        ".entry a() { /*\n",
        ".entry a() { .entry b /*\n",
        "} .entry a() {",
        ".entry a(\n",
        ".weak\n",
        "a.func @f() {\n",
        "a.b @f() {\n",
        "\\\"",
        "\0\n",
        ".type f,@function\n",
    ] {
        let text = format!(".entry k() {{\n{}x", piece.repeat(100_000));
        let functions = find_functions(text.as_bytes());
        assert_eq!(&text[functions[0].name.clone()], "k", "{piece:?}");
    }
}
