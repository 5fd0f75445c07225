//! lit's boolean expressions over features, as in `REQUIRES`, `%if` and the `when` of a matrix file.

use regex::Regex;

const NESTING_LIMIT: usize = 100;

pub trait Features {
    fn has(&self, name: &str) -> bool;
    fn has_match(&self, pattern: &Regex) -> bool;
}

#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Condition {
    #[default]
    Always,
    Feature(String),
    Pattern(Regex),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConditionError {
    #[error("expected {expected}, found {}", if found.is_empty() { "the end".into() } else { format!("`{found}`") })]
    Unexpected { expected: &'static str, found: String },
    #[error("invalid regular expression in `{0}`")]
    Regex(String),
    #[error("the condition is nested more than {NESTING_LIMIT} deep")]
    TooDeep,
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, ConditionError> {
        let mut parser = ConditionParser { rest: text };
        let condition = parser.any(0)?;
        if parser.rest.trim().is_empty() {
            Ok(condition)
        } else {
            Err(parser.unexpected("`&&` or `||`"))
        }
    }

    pub fn holds(&self, features: &dyn Features) -> bool {
        match self {
            Self::Always => true,
            Self::Feature(name) => features.has(name),
            Self::Pattern(pattern) => features.has_match(pattern),
            Self::Not(inner) => !inner.holds(features),
            Self::All(parts) => parts.iter().all(|part| part.holds(features)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(features)),
        }
    }

    /// Whether it holds, where only some features are known. `None` if that depends on the others.
    pub fn decide(&self, known: &dyn Fn(&str) -> Option<bool>) -> Option<bool> {
        match self {
            Self::Always => Some(true),
            Self::Feature(name) => known(name),
            Self::Pattern(_) => None,
            Self::Not(inner) => inner.decide(known).map(|holds| !holds),
            Self::All(parts) => Self::decide_parts(parts, false, known),
            Self::Any(parts) => Self::decide_parts(parts, true, known),
        }
    }

    /// One part with the answer `decisive` settles the whole: `false` for `&&`, and `true` for `||`.
    fn decide_parts(parts: &[Self], decisive: bool, known: &dyn Fn(&str) -> Option<bool>) -> Option<bool> {
        let answers: Vec<_> = parts.iter().map(|part| part.decide(known)).collect();
        if answers.contains(&Some(decisive)) {
            return Some(decisive);
        }
        if answers.contains(&None) { None } else { Some(!decisive) }
    }

    /// Whether it names `feature`, in full, or by a regex that matches none of `others`.
    pub fn mentions(&self, feature: &str, others: &dyn Features) -> bool {
        match self {
            Self::Always => false,
            Self::Feature(name) => name == feature,
            Self::Pattern(pattern) => pattern.is_match(feature) && !others.has_match(pattern),
            Self::Not(inner) => inner.mentions(feature, others),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.mentions(feature, others)),
        }
    }

    /// The features that it names in full.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Always | Self::Pattern(_) => Vec::new(),
            Self::Feature(name) => vec![name],
            Self::Not(inner) => inner.names(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::names).collect(),
        }
    }
}

impl TryFrom<String> for Condition {
    type Error = ConditionError;

    fn try_from(text: String) -> Result<Self, ConditionError> {
        Self::parse(&text)
    }
}

struct ConditionParser<'a> {
    rest: &'a str,
}

impl ConditionParser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn unexpected(&self, expected: &'static str) -> ConditionError {
        let found = self.rest.split_whitespace().next().unwrap_or_default().to_owned();
        ConditionError::Unexpected { expected, found }
    }

    fn any(&mut self, depth: usize) -> Result<Condition, ConditionError> {
        let mut alternatives = vec![self.all(depth)?];
        while self.eat("||") {
            alternatives.push(self.all(depth)?);
        }
        Ok(Condition::Any(alternatives))
    }

    fn all(&mut self, depth: usize) -> Result<Condition, ConditionError> {
        let mut parts = vec![self.operand(depth)?];
        while self.eat("&&") {
            parts.push(self.operand(depth)?);
        }
        Ok(Condition::All(parts))
    }

    fn operand(&mut self, depth: usize) -> Result<Condition, ConditionError> {
        if depth > NESTING_LIMIT {
            return Err(ConditionError::TooDeep);
        }
        if self.eat("!") {
            let inner = self.operand(depth + 1)?;
            return Ok(Condition::Not(Box::new(inner)));
        }
        if !self.eat("(") {
            return self.feature();
        }
        let inner = self.any(depth + 1)?;
        if !self.eat(")") {
            return Err(self.unexpected("`)`"));
        }
        Ok(inner)
    }

    fn feature(&mut self) -> Result<Condition, ConditionError> {
        let start = self.rest.trim_start();
        let mut rest = start;
        let mut pattern = String::new();
        loop {
            let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            pattern += &regex::escape(&rest[..rest.len() - after.len()]);
            rest = after;
            match rest.strip_prefix("{{").and_then(|open| open.split_once("}}")) {
                Some((regex, after)) if !regex.is_empty() => {
                    pattern += &format!("(?:{regex})");
                    rest = after;
                }
                _ => break,
            }
        }
        self.rest = rest;
        match &start[..start.len() - rest.len()] {
            "" => Err(self.unexpected("a feature")),
            "true" => Ok(Condition::Always),
            word if word.contains("{{") => Regex::new(&format!("^{pattern}$"))
                .map(Condition::Pattern)
                .map_err(|_| ConditionError::Regex(word.to_owned())),
            word => Ok(Condition::Feature(word.to_owned())),
        }
    }
}

impl<S: AsRef<str>, const N: usize> Features for [S; N] {
    fn has(&self, name: &str) -> bool {
        self.iter().any(|feature| feature.as_ref() == name)
    }

    fn has_match(&self, pattern: &Regex) -> bool {
        self.iter().any(|feature| pattern.is_match(feature.as_ref()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evaluates_with_lits_precedence() {
        let holds = |text| {
            Condition::parse(text)
                .unwrap()
                .holds(&["legacy", "O0", "target=x86_64-pc-linux"])
        };
        assert!(holds("legacy && O0") && holds("new && O2 || legacy") && holds("! !true"));
        assert!(!holds("new && (O2 || legacy)") && !holds("!legacy") && !holds("false"));
        assert!(holds("target={{x86.*}}-linux") && !holds("target={{x86}}") && !holds("{{O1|egacy}}"));
    }

    #[test]
    fn refuses_malformed_conditions() {
        let error = |text: &str| Condition::parse(text).unwrap_err().to_string();
        assert_eq!(error("a and b"), "expected `&&` or `||`, found `and`");
        assert_eq!(error("(a"), "expected `)`, found the end");
        assert_eq!(error("a && *"), "expected a feature, found `*`");
        assert_eq!(error("{{(}}"), "invalid regular expression in `{{(}}`");
        assert_eq!(
            error(&"(".repeat(100_000)),
            "the condition is nested more than 100 deep"
        );
    }
}
