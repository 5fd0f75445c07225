//! What can be wrong with a check file or with the options that come with it.

use super::regex::RegexError;
use super::scan::SUFFIXES;
use crate::ground::diagnostic::{Diagnostic, Span, Text};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseErrorKind {
    #[error("a prefix may hold only letters, digits, `-` and `_`, and not be empty: `{0}`")]
    BadPrefix(String),
    #[error("`{0}` is given more than once as a check or comment prefix")]
    RepeatedPrefix(String),
    #[error("no directive has the prefix {}", list(.prefixes))]
    UnusedPrefixes {
        prefixes: Vec<String>,
        lookalikes: Vec<String>,
    },
    #[error("misspelt directive")]
    Underscore { corrected: String },
    #[error("-NOT does not combine with another suffix")]
    NotCombination,
    #[error("-COUNT- needs a number from 1 to {}, then a colon", i32::MAX)]
    Count,
    #[error("this directive has no pattern")]
    EmptyPattern,
    #[error("-EMPTY takes no pattern")]
    PatternAfterEmpty,
    #[error("{0} has no earlier match to follow")]
    NothingToFollow(String),
    #[error("a -LABEL pattern may not define or use a variable")]
    VariableInLabel,
    #[error("`{0}` is never closed")]
    Unclosed(&'static str),
    #[error("this `]` closes no `[`")]
    StrayBracket,
    #[error("invalid regex: {0}")]
    Regex(RegexError),
    #[error("invalid variable name")]
    VariableName,
    #[error("this variable is an axis of the test, and cannot be defined again")]
    Constant,
    #[error("`{0}` is not a built-in variable")]
    PseudoVariable(String),
    #[error("`{0}` cannot be both a string and a numeric variable")]
    MixedVariable(String),
    #[error("only the first 9 groups of a pattern can be used again on the same line")]
    LateBackReference,
    #[error("`{0}` is used on the line that defines it")]
    UsedWhereDefined(String),
    #[error("`{0}` had another format when it first appeared")]
    FormatChanged(String),
    #[error("the operands have different formats")]
    FormatConflict,
    #[error("invalid number format")]
    Format,
    #[error("a precision may be at most {0}")]
    Precision(usize),
    #[error("expected {0} in this expression")]
    Expected(&'static str),
    #[error("`{0}` is not a function")]
    Function(String),
    #[error("this expression nests more than {0} deep")]
    TooDeep(usize),
    #[error("invalid wildcard name")]
    Wildcard,
    #[error("a definition needs a name, `=` and a value")]
    Definition,
    #[error("this definition has no value: {0}")]
    DefinitionValue(String),
}

fn list(prefixes: &[String]) -> String {
    let quoted: Vec<_> = prefixes.iter().map(|prefix| format!("`{prefix}`")).collect();
    quoted.join(" or ")
}

impl ParseErrorKind {
    pub(super) fn at(self, span: Span) -> ParseError {
        ParseError {
            kind: self,
            span: Some(span),
            argument: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct ParseError {
    pub kind: ParseErrorKind,
    /// In `argument` if there is one, and otherwise in the check file.
    pub span: Option<Span>,
    /// The definition or implicit pattern at fault.
    pub argument: Option<Box<[u8]>>,
}

impl From<ParseErrorKind> for ParseError {
    fn from(kind: ParseErrorKind) -> Self {
        Self {
            kind,
            span: None,
            argument: None,
        }
    }
}

impl ParseError {
    pub(super) fn in_argument(self, argument: &[u8]) -> Self {
        Self {
            argument: Some(argument.into()),
            ..self
        }
    }

    pub fn diagnostic(&self, check_file: Text) -> Diagnostic {
        use ParseErrorKind as Kind;
        let mut message = Diagnostic::new(self.kind.to_string());
        if let Some(span) = &self.span {
            let text = match &self.argument {
                Some(bytes) => Text {
                    name: "command line",
                    bytes,
                },
                None => check_file,
            };
            message = message.at(text, span.clone(), "");
        }
        let ends_the_file = self
            .span
            .as_ref()
            .is_some_and(|span| span.end == check_file.bytes.len());
        match &self.kind {
            Kind::UnusedPrefixes { prefixes, lookalikes } => {
                message.title += &format!(" in {}", check_file.name);
                message.suggest(&prefixes[0], lookalikes)
            }
            Kind::Underscore { corrected } => message.help(format!("did you mean `{corrected}`?")),
            Kind::NotCombination => {
                let of_filecheck = SUFFIXES
                    .into_iter()
                    .filter(|&suffix| suffix != super::Kind::Never.suffix());
                message.help(format!("use just one of {}", Vec::from_iter(of_filecheck).join(", ")))
            }
            Kind::PatternAfterEmpty if ends_the_file => {
                message.help("if this is the end of the file, end it with a line feed")
            }
            Kind::Unclosed(_) | Kind::StrayBracket | Kind::VariableName => {
                message.help("to match `[[` or `{{` as text, put {LITERAL} before the colon")
            }
            Kind::Regex(RegexError::Class(name)) => message.suggest(name, RegexError::class_names()),
            Kind::Regex(RegexError::UnclosedCount) => {
                message.help("a regex ends at the first `}}`, so put a final count in parentheses: `{{(a{2})}}`")
            }
            Kind::PseudoVariable(_) => message
                .help("did you mean `@LINE`?")
                .help("a wildcard for a global needs a `*`, `::` or `(`"),
            Kind::FormatConflict => message.help("name the format, as in `[[#%x, A + B]]`"),
            Kind::Format => message.help("a format is %u, %d, %x or %X, as in `%.8x`, and `%#x` adds `0x`"),
            Kind::Function(name) => message.suggest(name, super::numeric::FUNCTIONS.map(|function| function.0)),
            Kind::Wildcard => message.help("write `[[%*]]`, `[[%name*]]`, `[[VAR=%name*]]` or `[[@*name*]]`"),
            _ => message,
        }
    }
}
