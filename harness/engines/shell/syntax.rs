//! Parses one RUN line as lit's own shell does.

use std::ffi::OsString;
use std::iter::Peekable;
use std::str::Chars;

use super::protect;

pub type Line = Vec<(Connector, Pipeline)>;
pub type Pipeline = Vec<Simple>;

/// What decides whether a pipeline runs, given the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    Always,
    And,
    Or,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Simple {
    pub words: Vec<Word>,
    pub redirects: Vec<(Redirect, Word)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: OsString,
    /// The glob, where the word has an unquoted `*` or `?`.
    pub glob: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redirect {
    Read,
    Write {
        stream: Stream,
        append: bool,
    },
    WriteBoth,
    /// `2>&1` or `1>&2`: the stream goes where the other one does.
    Join(Stream),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("a command is missing next to `{0}`")]
    MissingCommand(&'static str),
    #[error("a file name is missing after a redirection")]
    MissingTarget,
    #[error("a {0} opens a quotation, and none closes it")]
    OpenQuote(char),
    #[error("`{0}` is not part of lit's shell")]
    Unsupported(String),
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            glob: None,
        }
    }
}

pub fn parse(line: &str) -> Result<Line, SyntaxError> {
    let mut lexer = ShellLexer(line.chars().peekable());
    let mut parsed = vec![(Connector::Always, vec![])];
    let mut command = Simple::default();
    let mut last_operator = None;
    loop {
        let operator = match lexer.token()? {
            Some(ShellToken::Word(word)) => {
                command.words.push(word);
                continue;
            }
            Some(ShellToken::Redirect(number, operator)) => {
                let Some(ShellToken::Word(target)) = lexer.token()? else {
                    return Err(SyntaxError::MissingTarget);
                };
                command.redirects.push((redirect(&number, operator, &target)?, target));
                continue;
            }
            Some(ShellToken::Operator(operator)) => Some(operator),
            None => None,
        };
        if command.words.is_empty() {
            return match operator.or(last_operator) {
                None if command.redirects.is_empty() => Ok(Vec::new()),
                near => Err(SyntaxError::MissingCommand(near.unwrap_or(">"))),
            };
        }
        let last = parsed.len() - 1;
        parsed[last].1.push(std::mem::take(&mut command));
        match operator {
            None => return Ok(parsed),
            Some("&&") => parsed.push((Connector::And, vec![])),
            Some("||") => parsed.push((Connector::Or, vec![])),
            Some(";") => parsed.push((Connector::Always, vec![])),
            Some(_) => {}
        }
        last_operator = operator;
    }
}

fn redirect(number: &str, operator: &str, target: &Word) -> Result<Redirect, SyntaxError> {
    let stream = if number == "2" { Stream::Stderr } else { Stream::Stdout };
    Ok(match (number, operator, target.text.to_str()) {
        ("" | "0", "<", _) => Redirect::Read,
        ("" | "1" | "2", ">" | ">>", _) => Redirect::Write {
            stream,
            append: operator == ">>",
        },
        ("2", ">&", Some("1")) | ("" | "1", ">&", Some("2")) => Redirect::Join(stream),
        ("", ">&" | "&>", _) => Redirect::WriteBoth,
        _ => {
            return Err(SyntaxError::Unsupported(format!(
                "{number}{operator}{}",
                target.text.display()
            )));
        }
    })
}

enum ShellToken {
    Word(Word),
    Operator(&'static str),
    /// With the number of the stream, if one is written.
    Redirect(String, &'static str),
}

struct ShellLexer<'a>(Peekable<Chars<'a>>);

impl ShellLexer<'_> {
    fn eat(&mut self, expected: char) -> bool {
        self.0.next_if_eq(&expected).is_some()
    }

    fn token(&mut self) -> Result<Option<ShellToken>, SyntaxError> {
        while self.0.next_if(|c| c.is_whitespace()).is_some() {}
        if self.0.peek().is_none() {
            return Ok(None);
        }
        let token = if self.eat(';') {
            ShellToken::Operator(";")
        } else if self.eat('|') {
            ShellToken::Operator(if self.eat('|') { "||" } else { "|" })
        } else if self.eat('&') {
            self.after_ampersand()?
        } else {
            self.word_or_redirect()?
        };
        Ok(Some(token))
    }

    fn after_ampersand(&mut self) -> Result<ShellToken, SyntaxError> {
        if self.eat('&') {
            Ok(ShellToken::Operator("&&"))
        } else if self.eat('>') {
            Ok(ShellToken::Redirect(String::new(), "&>"))
        } else {
            Err(SyntaxError::Unsupported("&".into()))
        }
    }

    fn redirect_operator(&mut self) -> Option<&'static str> {
        if self.eat('<') {
            return Some(if self.eat('<') { "<<" } else { "<" });
        }
        if !self.eat('>') {
            return None;
        }
        if self.eat('>') {
            Some(">>")
        } else if self.eat('&') {
            Some(">&")
        } else {
            Some(">")
        }
    }

    fn word_or_redirect(&mut self) -> Result<ShellToken, SyntaxError> {
        let mut text = String::new();
        // lit keeps a backslash that starts a word.
        if self.eat('\\') {
            text.push('\\');
        }
        let mut is_glob = false;
        let mut is_quoted = false;
        while let Some(c) = self.0.next_if(|&c| !c.is_whitespace() && !"|&;<>".contains(c)) {
            match c {
                '\\' => text.extend(self.0.next()),
                '\'' | '"' => {
                    is_quoted = true;
                    self.quoted(c, &mut text)?;
                }
                _ => {
                    is_glob |= c == '*' || c == '?';
                    text.push(c);
                }
            }
        }
        let may_be_stream_number = !is_quoted && text.bytes().all(|byte| byte.is_ascii_digit());
        if may_be_stream_number && let Some(operator) = self.redirect_operator() {
            return Ok(ShellToken::Redirect(text, operator));
        }
        Ok(ShellToken::Word(Word {
            text: protect::restore(&text),
            glob: is_glob.then(|| protect::restore_in_glob(&text)),
        }))
    }

    fn quoted(&mut self, quote: char, text: &mut String) -> Result<(), SyntaxError> {
        while let Some(c) = self.0.next() {
            if c == quote {
                return Ok(());
            }
            let escaped = if c == '\\' && quote == '"' {
                self.0.next_if(|&next| "\"\\$".contains(next))
            } else {
                None
            };
            text.push(escaped.unwrap_or(c));
        }
        Err(SyntaxError::OpenQuote(quote))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        parse(line).unwrap()[0].1[0]
            .words
            .iter()
            .map(|word| word.text.to_string_lossy().into_owned())
            .collect()
    }

    #[test]
    fn quotes_as_lit_does() {
        assert_eq!(
            words(r#"a 'b "c' "d \" \n \$" e\ f '' $HOME"#),
            ["a", "b \"c", r#"d " \n $"#, "e f", "", "$HOME"]
        );
    }

    #[test]
    fn a_number_belongs_to_a_redirection_only_when_it_stands_alone() {
        let command = &parse("llc -O2>out 2>&1").unwrap()[0].1[0];
        assert_eq!(command.words, ["llc".into(), "-O2".into()]);
        assert_eq!(command.redirects[1].0, Redirect::Join(Stream::Stderr));
    }

    #[test]
    fn refuses_what_lit_refuses() {
        assert_eq!(parse("a |"), Err(SyntaxError::MissingCommand("|")));
        assert_eq!(parse("&& a"), Err(SyntaxError::MissingCommand("&&")));
        assert_eq!(parse("a >"), Err(SyntaxError::MissingTarget));
        assert_eq!(parse("a &"), Err(SyntaxError::Unsupported("&".into())));
        assert_eq!(parse("a 3>x"), Err(SyntaxError::Unsupported("3>x".into())));
    }
}
