//! The lines of a compiler's output, without their comments and without those that no check should pin. May depend on
//! `ground` only.

use crate::ground::diagnostic::Span;

/// Directives in a body of PTX that change while the code stays the same.
const PTX_NOISE: [&str; 4] = [".reg", ".loc\t", ".loc ", ".file"];

#[derive(Clone, Copy)]
pub struct NumberedLine<'a> {
    pub number: usize,
    pub start: usize,
    /// Without its line end.
    pub text: &'a str,
}

pub struct OutputLines<'a>(Vec<NumberedLine<'a>>);

impl<'a> OutputLines<'a> {
    pub fn new(output: &'a str) -> Self {
        let mut lines = Vec::new();
        let mut start = 0;
        for (number, whole) in output.split_inclusive('\n').enumerate() {
            let text = whole.lines().next().unwrap_or_default();
            lines.push(NumberedLine { number, start, text });
            start += whole.len();
        }
        Self(lines)
    }

    pub fn all(&self) -> &[NumberedLine<'a>] {
        &self.0
    }

    pub fn starting_in(&self, span: Span) -> &[NumberedLine<'a>] {
        let first = self.0.partition_point(|line| line.start < span.start);
        let end = self.0.partition_point(|line| line.start < span.end);
        &self.0[first..end]
    }

    pub fn holding(&self, offset: usize) -> NumberedLine<'a> {
        self.0[self.0.partition_point(|line| line.start <= offset) - 1]
    }
}

/// The part of a line that a check stands for.
#[derive(Clone)]
pub struct OutputLine<'a> {
    /// In the output. The rest of a label's line has the label's number.
    pub number: usize,
    pub text: &'a str,
    /// The line that `text` is a part of, with its indent.
    pub whole: &'a str,
    /// The output's line goes on after `text`.
    pub is_cut: bool,
    pub has_blanks_before: bool,
    pub has_blanks_after: bool,
    /// It belongs to the function's header, and is no instruction.
    pub is_header: bool,
    /// In SASS, the comment with the instruction's address comes first.
    pub follows_address: bool,
}

impl<'a> OutputLine<'a> {
    pub fn whole(number: usize, line: &'a str) -> Self {
        Self {
            number,
            text: line.trim(),
            whole: line,
            is_cut: false,
            has_blanks_before: line.starts_with([' ', '\t']),
            has_blanks_after: line.ends_with([' ', '\t']),
            is_header: false,
            follows_address: false,
        }
    }

    /// Without the comment that `mark` opens. `None` if nothing else is there.
    fn code(line: &NumberedLine<'a>, mark: &str) -> Option<Self> {
        let comment = comment_start(line.text, mark);
        let mut code = Self::whole(line.number, &line.text[..comment.unwrap_or(line.text.len())]);
        if let Some(comment) = comment {
            code.is_cut = true;
            code.whole = line.text;
            // Keep the mark after a word, so that the check `ret i32 1 ;` cannot match `ret i32 10`.
            if code.text.ends_with(char::is_alphanumeric) {
                code.text = line.text[..comment + mark.len()].trim();
            }
        }
        (!code.text.is_empty()).then_some(code)
    }

    fn is_debug_label(&self) -> bool {
        let name = self.text.trim_start_matches(['.', '$', 'L', '_']);
        let is_for_debugging = ["tmp", "func_begin", "func_end"].iter().any(|it| name.starts_with(it));
        is_for_debugging && self.text.ends_with(':')
    }
}

/// The first `mark` that is outside quotes.
fn comment_start(line: &str, mark: &str) -> Option<usize> {
    let mut is_quoted = false;
    for (at, c) in line.char_indices() {
        if c == '"' {
            is_quoted = !is_quoted;
        } else if !is_quoted && line[at..].starts_with(mark) {
            return Some(at);
        }
    }
    None
}

pub fn code_lines<'a>(lines: &[NumberedLine<'a>], mark: &str) -> Vec<OutputLine<'a>> {
    lines.iter().filter_map(|line| OutputLine::code(line, mark)).collect()
}

/// `lines` are those of a function after its first, and `body` is the text between its braces.
pub fn ptx_code<'a>(lines: &[NumberedLine<'a>], body: &Span) -> Vec<OutputLine<'a>> {
    let mut kept = Vec::new();
    for line in lines {
        let end = line.start + line.text.len();
        let text = line.text.split("//").next().unwrap_or_default().trim();
        let is_opening_brace = text == "{" && line.start < body.start;
        let is_closing_brace = text == "}" && end > body.end;
        if text.is_empty() || is_opening_brace || is_closing_brace {
            continue;
        }
        if end <= body.start {
            kept.push(OutputLine {
                text,
                is_header: true,
                is_cut: line.text.contains("//"),
                ..OutputLine::whole(line.number, line.text)
            });
        } else if let Some(code) = OutputLine::code(line, "//") {
            let is_noise = PTX_NOISE.iter().any(|start| code.text.starts_with(start));
            if !is_noise && !code.is_debug_label() {
                kept.push(code);
            }
        }
    }
    kept
}

pub fn native_code<'a>(body: &[NumberedLine<'a>]) -> Vec<OutputLine<'a>> {
    let mut lines = code_lines(body, ";");
    lines.retain(|line| {
        let is_directive = line.text.starts_with(['.', '#']) && !line.text.ends_with(':');
        !is_directive && !line.is_debug_label() && !line.text.ends_with("$local:")
    });
    lines
}
