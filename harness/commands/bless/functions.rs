//! Splits a compiler's output into functions, and keeps the lines of each that are worth a check.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

/// The name of what stands in for a function where an output has only data.
const GLOBALS: &str = "(globals)";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Ir,
    MachineIr,
    Ptx,
    /// AMDGPU's, or a host's.
    Native,
    Spirv,
}

pub struct Listing<'a> {
    pub language: Language,
    pub functions: Vec<Function<'a>>,
    /// Written like values, and the same in every function: types, and SPIR-V's constants and globals.
    pub fixed_names: HashSet<&'a str>,
}

pub struct Function<'a> {
    pub name: String,
    pub label: Option<Label<'a>>,
    pub lines: Vec<Line<'a>>,
}

/// Text, then a regular expression, then more text.
pub struct Label<'a>(pub &'a str, pub &'static str, pub &'a str);

pub struct Line<'a> {
    /// In the output. The rest of a label's line has the label's number.
    pub number: usize,
    pub text: &'a str,
    /// The output's line goes on after `text`.
    pub is_cut: bool,
    /// Whether it has blanks before `text`, and after it.
    pub margins: (bool, bool),
    /// It belongs to the function's header, and is no instruction.
    pub is_header: bool,
}

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"define [^@]*(?<ir>@(?:"[^"]*"|[-\w.$]+)\()"#,
        r"name:\s+(?<mir>\S+)$",
        r"(?:\.\w+\s+)*?(?<kind>\.entry|\.func)\s+(?:\.attribute\(.*\)\)\s*)?(?:\(.*\)\s*)?(?<ptx>[\w$%]+\()",
        r"\s*\.type\s+(?<native>\S+),[@%]function",
        r"\s*%(?<spirv>\w+) = OpFunction ",
    ];
    Regex::new(&format!("^(?:{})", forms.join("|"))).expect("a valid pattern")
});

type Lines<'a, 'b> = &'b mut dyn Iterator<Item = (usize, &'a str)>;

impl<'a> Listing<'a> {
    pub fn new(output: &'a str) -> Self {
        let mut listing = Self {
            language: Language::Ir,
            functions: Vec::new(),
            fixed_names: HashSet::new(),
        };
        let (mut lines, mut symbols, mut globals) = (output.lines().enumerate(), HashMap::new(), Vec::new());
        while let Some((number, line)) = lines.next() {
            let Some(header) = HEADER.captures(line) else {
                listing
                    .fixed_names
                    .extend(assigned(line).filter(|name| name[1..].parse::<u32>().is_err()));
                symbols.extend(spirv_symbol(line));
                let is_data = line.starts_with('@') || [".global ", ".const "].iter().any(|it| line.contains(it));
                globals.extend(is_data.then(|| whole(number, line)));
                continue;
            };
            let rest = |from: usize| Line {
                is_header: true,
                ..whole(number, &line[from..])
            };
            let (language, name, label, body) = if let Some(name) = header.name("ir") {
                let parameters = Line {
                    text: parameters(&line[name.end()..]),
                    is_cut: true,
                    ..rest(0)
                };
                let body = [parameters]
                    .into_iter()
                    .chain(body(&mut lines, |line| line == "}", ";"));
                let label = Label("define ", ".*", name.as_str());
                (
                    Language::Ir,
                    name.as_str().trim_matches(['@', '(', '"']),
                    label,
                    body.collect(),
                )
            } else if let Some(name) = header.name("mir") {
                lines.find(|(_, line)| line.starts_with("body:") || *line == "...");
                (
                    Language::MachineIr,
                    name.as_str(),
                    Label(line, "$", ""),
                    body(&mut lines, |it| it == "...", ";"),
                )
            } else if let Some((kind, name)) = header.name("kind").zip(header.name("ptx")) {
                let Some(body) = ptx_body(&mut lines) else { continue };
                let gap = if kind.as_str() == ".func" { ".* " } else { " " };
                let label = Label(kind.as_str(), gap, name.as_str());
                (Language::Ptx, name.as_str().trim_end_matches('('), label, body)
            } else if let Some(name) = header.name("native").map(|name| name.as_str()) {
                let is_start = |line: &str| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(':'));
                // An alias has a type and no body.
                let Some((_, start)) = lines.clone().take(8).find(|(_, line)| is_start(line)) else {
                    continue;
                };
                lines.find(|(_, line)| is_start(line));
                (
                    Language::Native,
                    name,
                    Label("", "^", &start[..=name.len()]),
                    native_body(&mut lines),
                )
            } else if let Some(id) = header.name("spirv") {
                let end = header.get_match().end();
                let is_named = id.as_str().parse::<u32>().is_err();
                let label = Label(
                    &line[if is_named { id.start() - 1 } else { id.end() }..end - 1],
                    "[ ]",
                    "",
                );
                let name =
                    symbols
                        .get(id.as_str())
                        .copied()
                        .unwrap_or(if is_named { id.as_str() } else { "(unnamed)" });
                let body = body(&mut lines, |line| line.trim() == "OpFunctionEnd", ";");
                (
                    Language::Spirv,
                    name,
                    label,
                    [rest(end)].into_iter().chain(body).collect(),
                )
            } else {
                continue;
            };
            listing.language = language;
            listing
                .fixed_names
                .extend(assigned(line).filter(|name| name[1..].parse::<u32>().is_err()));
            listing.functions.push(Function {
                name: name.to_owned(),
                label: Some(label),
                lines: body,
            });
        }
        if listing.functions.is_empty() && !globals.is_empty() {
            listing.functions.push(Function {
                name: GLOBALS.into(),
                label: None,
                lines: globals,
            });
        }
        // Several modules in one output may repeat a name.
        let mut counts = HashMap::<String, usize>::new();
        for function in &mut listing.functions {
            let count = counts
                .entry(function.name.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            if *count > 1 {
                function.name = format!("{} ({count})", function.name);
            }
        }
        listing
    }
}

fn whole(number: usize, line: &str) -> Line<'_> {
    let margins = (line.starts_with([' ', '\t']), line.ends_with([' ', '\t']));
    Line {
        number,
        text: line.trim(),
        is_cut: false,
        margins,
        is_header: false,
    }
}

/// The `%name` that a line opens by defining.
pub fn assigned(line: &str) -> Option<&str> {
    Some(line.split_once(" = ")?.0.trim()).filter(|name| name.starts_with('%'))
}

/// An id with the name that it has in the source.
fn spirv_symbol(line: &str) -> Option<(&str, &str)> {
    let is_naming = line.trim_start().starts_with("OpEntryPoint ") || line.contains(" LinkageAttributes ");
    let id = line.split_once('%').filter(|_| is_naming)?.1.split(' ').next()?;
    Some((id, line.split('"').nth(1)?))
}

/// Up to the parenthesis that closes the list.
fn parameters(text: &str) -> &str {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    end.map_or(text, |end| &text[..=end])
}

/// The lines up to the one that `is_end`, without their comments.
fn body<'a>(lines: Lines<'a, '_>, is_end: fn(&str) -> bool, comment: &str) -> Vec<Line<'a>> {
    let code = |(number, line): (usize, &'a str)| {
        let (mut quotes, mut counted) = (0, 0);
        let start = line.match_indices(comment).map(|(at, _)| at).find(|&at| {
            quotes += line[std::mem::replace(&mut counted, at)..at].matches('"').count();
            quotes % 2 == 0
        });
        let code = Line {
            is_cut: start.is_some(),
            ..whole(number, &line[..start.unwrap_or(line.len())])
        };
        // The comment's mark stays where it is all that shows the end of an operand.
        let needs_mark = code.text.ends_with(|c: char| c.is_alphanumeric());
        let text = start
            .filter(|_| needs_mark)
            .map_or(code.text, |at| line[..at + comment.len()].trim());
        (!text.is_empty()).then_some(Line { text, ..code })
    };
    lines.take_while(|(_, line)| !is_end(line)).filter_map(code).collect()
}

/// `None` for a declaration.
fn ptx_body<'a>(lines: Lines<'a, '_>) -> Option<Vec<Line<'a>>> {
    let mut all = Vec::new();
    for (number, line) in &mut *lines {
        match line.split("//").next().unwrap_or_default().trim() {
            "{" => break,
            ";" => return None,
            "" => {}
            text => all.push(Line {
                text,
                is_header: true,
                is_cut: line.contains("//"),
                ..whole(number, line)
            }),
        }
    }
    // Inline assembly may close a scope of its own in the first column.
    let mut depth = 1;
    let mut inside = lines.take_while(|(_, line)| {
        depth += line.matches('{').count().cast_signed() - line.matches('}').count().cast_signed();
        depth > 0
    });
    let is_noise = |line: &Line| {
        [".reg", ".loc\t", ".loc ", ".file"]
            .iter()
            .any(|it| line.text.starts_with(it))
    };
    all.extend(
        body(&mut inside, |_| false, "//")
            .into_iter()
            .filter(|line| !is_noise(line) && !is_debug_label(line)),
    );
    Some(all)
}

fn native_body<'a>(lines: Lines<'a, '_>) -> Vec<Line<'a>> {
    let mut inside = lines.take_while(|(_, line)| !line.starts_with(".Lfunc_end") && !line.starts_with("\t.size"));
    let mut all = body(&mut inside, |_| false, ";");
    let is_directive = |line: &Line| line.text.starts_with(['.', '#']) && !line.text.ends_with(':');
    all.retain(|line| !is_directive(line) && !is_debug_label(line) && !line.text.ends_with("$local:"));
    all
}

fn is_debug_label(line: &Line) -> bool {
    let name = line.text.trim_start_matches(['.', '$', 'L', '_']);
    line.text.ends_with(':')
        && ["tmp", "func_begin", "func_end"]
            .iter()
            .any(|start| name.starts_with(start))
}
