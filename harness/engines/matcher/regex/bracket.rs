//! Reads a bracket expression such as `[^a-z[:digit:]]`. A backslash in one is an ordinary byte.

use super::set::ByteSet;
use super::syntax::RegexError;
use crate::engines::matcher::cursor::Cursor;

type Class = (&'static str, fn(&u8) -> bool);

pub const CLASSES: [Class; 12] = [
    ("alnum", u8::is_ascii_alphanumeric),
    ("alpha", u8::is_ascii_alphabetic),
    ("blank", |byte| b" \t".contains(byte)),
    ("cntrl", |byte| byte.is_ascii_control() && *byte != 0),
    ("digit", u8::is_ascii_digit),
    ("graph", u8::is_ascii_graphic),
    ("lower", u8::is_ascii_lowercase),
    ("print", |byte| matches!(byte, b' '..=b'~')),
    ("punct", u8::is_ascii_punctuation),
    ("space", |byte| matches!(byte, b'\t'..=b'\r' | b' ')),
    ("upper", u8::is_ascii_uppercase),
    ("xdigit", u8::is_ascii_hexdigit),
];

/// POSIX's names for the bytes that are not letters, in ASCII order, with `/` between synonyms.
const BYTE_NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
    FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US \
    space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis \
    right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two three \
    four five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign question-mark \
    commercial-at left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent \
    underscore/low-line grave-accent left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket \
    tilde DEL";

/// Reads from just after the `[` to just after the `]`.
pub fn parse(cursor: &mut Cursor, ignore_case: bool) -> Result<ByteSet, RegexError> {
    let negated = cursor.eat("^");
    let mut set = ByteSet::of(cursor.next_if(|byte| byte == b']' || byte == b'-'));
    while !cursor.is_done() && !cursor.sees("]") && !cursor.sees("-]") {
        set = set.union(term(cursor)?);
    }
    set = set.union(ByteSet::of(cursor.next_if(|byte| byte == b'-')));
    if !cursor.eat("]") {
        return Err(RegexError::UnclosedBracket);
    }
    let set = if ignore_case { set.with_both_cases() } else { set };
    Ok(if negated { set.negated() } else { set })
}

fn term(cursor: &mut Cursor) -> Result<ByteSet, RegexError> {
    if cursor.sees("-") {
        return Err(RegexError::Range);
    }
    if cursor.eat("[:") {
        let name = cursor.take_while(|byte| byte.is_ascii_alphabetic());
        return match CLASSES.iter().find(|class| class.0.as_bytes() == name) {
            Some((_, holds)) if cursor.eat(":]") => Ok(ByteSet::of((0..128).filter(holds))),
            _ => Err(RegexError::Class(String::from_utf8_lossy(name).into_owned())),
        };
    }
    if cursor.eat("[=") {
        if cursor.sees("-") || cursor.sees("]") {
            return Err(RegexError::ByteName);
        }
        return Ok(ByteSet::of([named_byte(cursor, "=]")?]));
    }
    let first = symbol(cursor)?;
    let is_range = !cursor.sees("-]") && cursor.eat("-");
    let last = if is_range { symbol(cursor)? } else { first };
    // LLVM compares the ends as signed characters.
    let range = first.cast_signed()..=last.cast_signed();
    if range.is_empty() {
        return Err(RegexError::Range);
    }
    Ok(ByteSet::of(range.map(i8::cast_unsigned)))
}

fn symbol(cursor: &mut Cursor) -> Result<u8, RegexError> {
    if cursor.eat("[.") {
        named_byte(cursor, ".]")
    } else {
        cursor.next_byte().ok_or(RegexError::UnclosedBracket)
    }
}

fn named_byte(cursor: &mut Cursor, end: &str) -> Result<u8, RegexError> {
    let name = cursor.take_until(end).ok_or(RegexError::UnclosedBracket)?;
    if let [byte] = name {
        return Ok(*byte);
    }
    let named_bytes = (0..128).filter(|byte: &u8| !byte.is_ascii_alphabetic());
    for (synonyms, byte) in BYTE_NAMES.split(' ').zip(named_bytes) {
        if synonyms.split('/').any(|known| known.as_bytes() == name) {
            return Ok(byte);
        }
    }
    Err(RegexError::ByteName)
}
