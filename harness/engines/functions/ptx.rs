//! Where a function of PTX starts and ends. Line ends mean nothing in PTX, so this counts braces among its tokens. May
//! depend on the rest of `functions`.

use bstr::ByteSlice;

use super::ptx_tokens::{PtxToken, good_token_from};
use super::{FunctionBounds, FunctionSyntax};
use crate::ground::diagnostic::Span;

const LINKAGES: [&[u8]; 4] = [b"visible", b"extern", b"weak", b"common"];

/// A function has one linkage at most. The limit keeps a long run of them from being read again and again.
const LINKAGE_LIMIT: usize = 4;

/// The functions of a text that is all PTX, wherever in a line they start.
pub fn module_functions(text: &[u8]) -> Vec<FunctionBounds> {
    let mut functions = Vec::new();
    let mut token = good_token_from(text, 0);
    while !token.text.is_empty() {
        if keyword_from(text, token).is_some() {
            let function = function_at(text, token.start);
            token = good_token_from(text, function.whole.end);
            functions.push(function);
        } else {
            token = after(text, token);
        }
    }
    functions
}

/// The `.entry` or `.func` of `function`.
pub fn keyword(text: &[u8], function: &FunctionBounds) -> Option<Span> {
    let word = keyword_from(text, good_token_from(text, function.whole.start))?;
    let last_dot = word.text.rfind_byte(b'.')?;
    Some(word.start + last_dot..word.span().end)
}

pub(super) fn starts_with_header(line: &[u8]) -> bool {
    line.starts_with(b".") && keyword_from(line, good_token_from(line, 0)).is_some()
}

/// The function whose header is at `start`.
pub(super) fn function_at(text: &[u8], start: usize) -> FunctionBounds {
    let header = PtxHeader::read(text, good_token_from(text, start));
    let mut function = FunctionBounds {
        syntax: FunctionSyntax::Ptx,
        whole: start..header.last.span().end,
        name: header.name,
        body: None,
    };
    let mut last = header.last;
    let mut is_complete = last.text == b";";
    if last.text == b"{" {
        (last, is_complete) = last_of_body(text, last);
        let body_end = if is_complete { last.start } else { last.span().end };
        function.body = Some(header.last.span().end..body_end);
        function.whole.end = last.span().end;
    }
    if !is_complete {
        // It takes the comments after it, so that one which never closes is not searched again for each header in it.
        let next = after(text, last);
        function.whole.end = text[..next.start].trim_ascii_end().len().max(function.whole.end);
    }
    function
}

fn after<'a>(text: &'a [u8], token: PtxToken) -> PtxToken<'a> {
    good_token_from(text, token.span().end)
}

/// If a header starts at `token`, its word that ends in `.entry` or `.func`.
fn keyword_from<'a>(text: &'a [u8], mut token: PtxToken<'a>) -> Option<PtxToken<'a>> {
    for _ in 0..=LINKAGE_LIMIT {
        // Directives need no space between them, as in `.visible.entry`.
        let directives = token.text.strip_prefix(b".")?.split_str(".");
        let mut others = directives.skip_while(|directive| LINKAGES.contains(directive));
        match (others.next(), others.next()) {
            (None, _) => token = after(text, token),
            (Some(b"entry" | b"func"), None) => {
                let is_label = text.get(token.span().end) == Some(&b':');
                return (!is_label).then_some(token);
            }
            _ => return None,
        }
    }
    None
}

struct PtxHeader<'a> {
    name: Span,
    /// The `{` or `;` that ends it or, if it is cut short, its last token.
    last: PtxToken<'a>,
}

impl<'a> PtxHeader<'a> {
    fn read(text: &'a [u8], first: PtxToken<'a>) -> Self {
        let mut last = keyword_from(text, first).unwrap_or(first);
        let mut name = last.span().end..last.span().end;
        let mut parentheses = 0usize;
        let mut is_in_pragma = false;
        loop {
            let token = after(text, last);
            if token.text.is_empty() || keyword_from(text, token).is_some() {
                return Self { name, last };
            }
            last = token;
            let may_be_name = parentheses == 0 && !token.is_directive();
            match token.text {
                b".pragma" => is_in_pragma = true,
                b";" if is_in_pragma => is_in_pragma = false,
                b";" | b"{" => return Self { name, last },
                b"(" => parentheses += 1,
                b")" => parentheses = parentheses.saturating_sub(1),
                _ if may_be_name && name.is_empty() => name = token.span(),
                // All that touches the first word belongs to it, so `a-b` is one name.
                _ if may_be_name && name.end == token.start => name.end = token.span().end,
                _ => {}
            }
        }
    }
}

/// The last token of the body that starts at `opening`, and whether that is its closing brace.
fn last_of_body<'a>(text: &'a [u8], opening: PtxToken<'a>) -> (PtxToken<'a>, bool) {
    let mut last = opening;
    let mut depth = 1usize;
    while depth > 0 {
        let mut token = after(text, last);
        if keyword_from(text, token).is_some() {
            // Inline assembly may declare a function here. Any other header shows that this body was cut short.
            token = PtxHeader::read(text, token).last;
            if token.text != b";" {
                return (last, false);
            }
        }
        match token.text {
            b"" => return (last, false),
            b"{" => depth += 1,
            b"}" => depth -= 1,
            _ => {}
        }
        last = token;
    }
    (last, true)
}
