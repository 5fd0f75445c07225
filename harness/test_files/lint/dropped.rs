//! Text that is meant as a part of a directive, and that is after its `//` or on the line below it.

use bstr::ByteSlice;

use super::Page;
use super::evidence::{has_english, has_pattern_syntax, is_code, is_prose};
use super::finding::{DeadCheck, DeadReason, Remedy};
use super::forms::{self, fits};
use crate::ground::comment;
use crate::ground::diagnostic::Span;
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::parse::table::TableEntry;
use crate::test_files::parse::trimmed;

/// What a piece of text is to the directive before it.
enum Sequel {
    /// The text of one more directive with the same keyword.
    Another,
    /// The rest of that directive.
    Rest,
}

/// Text that follows a directive, and that nothing reads.
struct Tail<'a> {
    text: &'a str,
    /// It stands further right than a comment's text does, as a continuation would.
    is_indented: bool,
}

pub fn findings(page: &Page) -> Vec<DeadCheck> {
    let mut findings = Vec::new();
    for entry in page.table.entries() {
        if let Some(keyword) = entry.keyword() {
            findings.extend(in_remark(page, keyword, entry));
            findings.extend(on_second_line(page, keyword, entry));
        } else if page.subject.test.matrix.is_some() {
            // LLVM's RUN tests often show, below a check, the code that they leave unchecked.
            findings.extend(pattern_on_second_line(page, entry));
        }
    }
    findings
}

fn in_remark(page: &Page, keyword: Keyword, entry: &TableEntry) -> Option<DeadCheck> {
    let span = entry.remark.clone()?;
    let marker = if keyword == Keyword::Flags { "#" } else { "//" };
    let remark = page.source.bytes[span.start + marker.len()..span.end].to_str_lossy();
    let text = before_remark(&remark);
    let fault = DeadReason::InRemark(keyword.name(), marker);
    let reword = "reword it, if it is a remark";
    if entry.text.is_empty() {
        return None;
    }
    if is_divisor(page, keyword, entry, text) {
        let finding = DeadCheck::new(fault, span.start..span.start + marker.len(), "/".into());
        return Some(finding.or(format!("{reword}; `/` divides integers as C does")));
    }
    let tail = Tail {
        text,
        is_indented: false,
    };
    let finding = match sequel(page, keyword, entry, &tail)? {
        Sequel::Another => {
            let step = format!("put `{}: {text}` on a line of its own", keyword.name());
            DeadCheck::with_remedy(fault, span, Remedy::Do(step))
        }
        Sequel::Rest => DeadCheck::new(fault, span, remark.trim().into()),
    };
    Some(finding.or(reword))
}

/// `= i // 2`, which is Python's division.
fn is_divisor(page: &Page, keyword: Keyword, entry: &TableEntry, remark: &str) -> bool {
    let text = page.source.bytes[entry.text.clone()].to_str_lossy();
    let Some((_, value)) = text.split_once('=') else {
        return false;
    };
    let is_list = remark.contains(',') && !remark.contains('(');
    let opens_operand = remark.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '(');
    let has_values = matches!(keyword, Keyword::Buffer | Keyword::Expect);
    if !has_values || is_list || !opens_operand || remark.starts_with("within") || remark.contains('=') {
        return false;
    }
    // After a constant, a sum or a real says what that is, as in `= 6 // 1 + 2 + 3` and `= 3 * 4 // 12`.
    let is_variable = |word: &str| word.starts_with(char::is_alphabetic);
    if !value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_variable) {
        return value.trim().parse::<u64>().is_ok() && remark.parse::<u64>().is_ok();
    }
    !remark.contains(['<', '>']) && forms::is_expression(remark)
}

fn on_second_line(page: &Page, keyword: Keyword, entry: &TableEntry) -> Option<DeadCheck> {
    let span = unread_comment_below(page, entry)?;
    let comment = page.source.bytes[span.clone()].to_str_lossy();
    let tail = Tail {
        text: before_remark(&comment),
        is_indented: column(page, span.start) > column(page, entry.name.start),
    };
    let name = keyword.name();
    let is_open = page.source.bytes[entry.text.clone()].ends_with(b"\\");
    let remedy = match sequel(page, keyword, entry, &tail)? {
        Sequel::Rest if !keyword.is_script() => Remedy::Do("join it to the line above".into()),
        Sequel::Rest if !is_open => Remedy::Do(format!(
            "end the line above with `\\`, and start this one with `{name}:`"
        )),
        Sequel::Rest | Sequel::Another => Remedy::Do(format!("start this line with `{name}:`")),
    };
    let finding = DeadCheck::with_remedy(DeadReason::SecondLine(name.into()), span, remedy);
    Some(finding.or("start it with `COM:`, if it is a remark"))
}

/// A line of code that is lined up under a check's pattern, or that a comma or a backslash announces.
fn pattern_on_second_line(page: &Page, entry: &TableEntry) -> Option<DeadCheck> {
    let check = entry.check()?;
    let span = unread_comment_below(page, entry)?;
    let text = &page.source.bytes[span.clone()];
    let is_pattern = is_code(text) || has_pattern_syntax(text) && !is_prose(text);
    let is_announced = check.kind.is_negative() && page.source.bytes[entry.text.clone()].ends_with(b",");
    let is_escaped = page.source.bytes[entry.text.clone()].ends_with(b" \\");
    let is_lined_up = column(page, span.start) >= column(page, entry.text.start);
    if !is_pattern || !(is_lined_up || is_announced || is_escaped) {
        return None;
    }
    let remedy = Remedy::Do(format!("start this line with `{}:`", check.name()));
    let finding = DeadCheck::with_remedy(DeadReason::SecondLine(check.name()), span, remedy);
    Some(finding.or("start it with `COM:`, if it is a remark"))
}

/// The text of the comment on the line below `entry`, if that line has no directive.
fn unread_comment_below(page: &Page, entry: &TableEntry) -> Option<Span> {
    let bytes = page.source.bytes;
    let line = page.source.line_at(entry.name.start);
    if line.end == bytes.len() {
        return None;
    }
    let below = page.source.line_at(line.end + 1);
    if page.table.named_in(below.clone()).is_some() {
        return None;
    }
    let mut span = trimmed(bytes, below);
    let lead = &bytes[line.start..entry.name.start];
    let is_line_comment = !lead.contains_str("/*") && lead.find_byteset(b"/;#").is_some();
    let is_in_block = !is_line_comment && !bytes[line.clone()].contains_str("*/");
    let marks: &[u8] = match bytes[span.clone()] {
        [b'/', b'/', ..] => b"/!",
        [b';', ..] => b";",
        [b'#', ..] if page.marker != "//" => b"#",
        [b'*', b' ' | b'\t', ..] if is_in_block && lead.contains(&b'*') => b"*",
        // In a file of plain text, a line that is not indented is the test's data.
        _ if page.marker.is_empty() && span.start == line.end + 1 => return None,
        _ if is_in_block => b"",
        _ => return None,
    };
    span.start += bytes[span.clone()]
        .iter()
        .take_while(|byte| marks.contains(byte))
        .count();
    if is_in_block && let Some(close) = bytes[span.clone()].find("*/") {
        span.end = span.start + close;
    }
    let span = trimmed(bytes, span);
    let has_text = !bytes[span.clone()].chars().all(comment::is_comment_opening);
    has_text.then_some(span)
}

fn column(page: &Page, offset: usize) -> usize {
    let before = &page.source.bytes[page.source.line_at(offset).start..offset];
    before.iter().map(|&byte| if byte == b'\t' { 4 } else { 1 }).sum()
}

fn before_remark(text: &str) -> &str {
    text.split_once("//").map_or(text, |(text, _)| text).trim()
}

/// `None` where the tail is prose, or anything else that the keyword would not take.
fn sequel(page: &Page, keyword: Keyword, entry: &TableEntry, tail: &Tail) -> Option<Sequel> {
    let subject = page.subject;
    let text = tail.text;
    let item = text.trim_start_matches("and ").trim_matches([',', ' ']);
    let (first, others) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let written = &page.source.bytes[entry.text.clone()];
    if item.is_empty() {
        return None;
    }
    let is_another = match keyword {
        Keyword::Matrix => fits(subject, keyword, text, true) && forms::is_axes(others),
        Keyword::Axis => fits(subject, keyword, text, true),
        Keyword::Flags => forms::is_options(text),
        Keyword::Exports => is_exports(page, tail),
        Keyword::Waive => fits(subject, keyword, text, true) && others.split(' ').take(2).any(|word| word == "because"),
        Keyword::Budget => fits(subject, keyword, item, true),
        Keyword::Buffer => is_buffer(item),
        Keyword::Launch => is_launch(item),
        Keyword::Expect => is_expectation(page, item),
        // Below `XFAIL: *`, a lone word is the number of a bug.
        Keyword::Requires | Keyword::Unsupported | Keyword::Xfail if written != b"*" => {
            let is_announced = tail.is_indented || written.ends_with(b",");
            item.starts_with(|c: char| c.is_ascii_lowercase() || c == '!') && fits(subject, keyword, item, is_announced)
        }
        // Without the indent, it is a command that was switched off.
        Keyword::Run => tail.is_indented && is_command(text),
        _ => false,
    };
    if is_another {
        return Some(Sequel::Another);
    }
    let is_rest = match keyword {
        Keyword::Matrix => forms::is_axes(text) || is_axis_values(page, item),
        Keyword::Buffer if !written.contains(&b'=') => {
            let value = text.trim_start_matches("mapped").trim_start().strip_prefix('=');
            text == "mapped" || value.is_some_and(forms::is_expression)
        }
        Keyword::Buffer | Keyword::Expect => forms::is_rest_of_expression(text),
        Keyword::Requires | Keyword::Unsupported | Keyword::Xfail => {
            matches!(first, "&&" | "||") && fits(subject, keyword, others, true)
        }
        Keyword::Run | Keyword::Define | Keyword::Redefine => forms::is_rest_of_command(text),
        _ => false,
    };
    is_rest.then_some(Sequel::Rest)
}

/// `sm_80,sm_90`
fn is_axis_values(page: &Page, text: &str) -> bool {
    let backends = page.subject.settings().backends();
    let axes = || backends.values().flat_map(|backend| &backend.axes);
    let is_value = |word: &str| axes().any(|axis| axis.values.iter().any(|value| value == word));
    text.split(',').all(|word| is_value(word.trim()))
}

/// `scale`, `scale, shift` or `scale_add shift`, but not `main kernel`, `Helpers` or `unmangled`.
fn is_exports(page: &Page, tail: &Tail) -> bool {
    let names: Vec<_> = tail
        .text
        .split([',', ' ', '\t'])
        .filter(|name| !name.is_empty())
        .collect();
    if has_english(tail.text) || !names.iter().all(|name| forms::is_name(name)) {
        return false;
    }
    let is_symbol = |name: &&str| name.contains('_') || page.source.bytes.contains_str(format!("{name}("));
    let is_list = tail.text.split(',').all(|item| item.split_whitespace().count() <= 1);
    let is_capitalised = tail.text.starts_with(|c: char| c.is_ascii_uppercase());
    let is_adjective = !tail.is_indented && (tail.text.ends_with("ed") || tail.text.ends_with("ly"));
    names.iter().all(is_symbol)
        || is_list && !is_capitalised && !is_adjective
        || tail.is_indented && !is_prose(tail.text.as_bytes())
}

/// `llc < %s | FileCheck %s`
fn is_command(text: &str) -> bool {
    let checks = text.contains("%s") && text.contains("| FileCheck");
    checks && !forms::is_rest_of_command(text) && !has_english(text)
}

/// `k<<<1, 64>>>(x)`
fn is_launch(text: &str) -> bool {
    let Some((kernel, _)) = text.split_once("<<<") else {
        return false;
    };
    !kernel.trim().contains(' ') && text.ends_with(')')
}

/// `y f32[64] = 0`
fn is_buffer(text: &str) -> bool {
    let Some((declaration, _)) = text.split_once('[') else {
        return false;
    };
    let is_type = |word: &str| word.trim_start_matches(['i', 'u', 'f', 'b']).parse::<u8>().is_ok();
    let words: Vec<_> = declaration.split_whitespace().collect();
    matches!(words[..], [name, element] if forms::is_name(name) && is_type(element))
}

/// `y = 7` or `y[0..4] = i`, where `y` is a buffer. `y[i] = 2 * x[i]` describes the kernel, and is no EXPECT.
fn is_expectation(page: &Page, text: &str) -> bool {
    let Some((target, value)) = text.split_once('=') else {
        return false;
    };
    let (name, index) = target.split_once('[').unwrap_or((target, ""));
    let declares = |entry: &TableEntry| {
        let declared = page.source.bytes[entry.text.clone()].fields().next();
        entry.is(Keyword::Buffer) && declared == Some(name.trim().as_bytes())
    };
    let value = value.trim_start_matches('=').trim();
    let is_value = forms::is_expression(value) || matches!(value, "nan" | "inf" | "-inf");
    is_value && !index.contains('i') && page.table.entries().iter().any(declares)
}
