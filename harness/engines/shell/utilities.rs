//! Small programs that run in process, so that an LLVM install needs no test utilities and a test spawns less.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::ground::bounded;
use crate::ground::byte_order;
use crate::ground::process::OUTPUT_LIMIT;
use crate::ground::streams::{Streams, is_stdin};

pub type Utility = fn(&[OsString], &mut Streams) -> io::Result<()>;

/// `None` leaves the command to the system's program, which knows more flags.
pub fn find(name: &str, args: &[OsString], is_piped: bool) -> Option<Utility> {
    let has_flag = args.iter().any(|arg| arg.as_bytes().starts_with(b"-"));
    Some(match name {
        ":" | "true" => |_, _| Ok(()),
        "cat" if !has_flag && !args.iter().any(|arg| is_stdin(arg.as_ref())) => cat,
        "echo" | "@echo" if !is_piped || !has_flag => echo,
        "count" => count,
        "split-file" => split_file,
        "mkdir" if flags(args).all(|flag| flag == b'p') => mkdir,
        "rm" if flags(args).all(|flag| b"frR".contains(&flag)) => rm,
        _ => return None,
    })
}

pub fn exit_status(name: &str, utility: Utility, args: &[OsString], streams: &mut Streams) -> u8 {
    let Err(error) = utility(args, streams) else { return 0 };
    let _ = writeln!(streams.stderr, "{name}: error: {error}");
    1
}

fn flags(args: &[OsString]) -> impl Iterator<Item = u8> {
    args.iter()
        .filter_map(|arg| arg.as_bytes().strip_prefix(b"-"))
        .flatten()
        .copied()
}

/// Calls `act` on each argument that is no flag, and returns the first error. There must be such an argument.
fn for_each_path(args: &[OsString], folder: &Path, mut act: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let paths: Vec<_> = args.iter().filter(|arg| !arg.as_bytes().starts_with(b"-")).collect();
    if paths.is_empty() || paths.iter().any(|path| path.is_empty()) {
        return Err(io::Error::other("a path is missing"));
    }
    let mut result = Ok(());
    for path in paths {
        if let Err(error) = act(&folder.join(path))
            && result.is_ok()
        {
            result = Err(io::Error::other(format!("{}: {error}", path.display())));
        }
    }
    result
}

fn cat(args: &[OsString], streams: &mut Streams) -> io::Result<()> {
    if args.is_empty() {
        return io::copy(streams.stdin, streams.stdout).map(drop);
    }
    let mut room = OUTPUT_LIMIT + 1;
    for_each_path(args, streams.folder, |path| {
        room -= io::copy(&mut fs::File::open(path)?.take(room), streams.stdout)?;
        Ok(())
    })
}

fn echo(args: &[OsString], streams: &mut Streams) -> io::Result<()> {
    let flag_count = args.iter().take_while(|arg| *arg == "-e" || *arg == "-n").count();
    let (flags, words) = args.split_at(flag_count);
    let has = |flag| flags.iter().any(|given| given == flag);
    let mut text = bstr::join(" ", words.iter().map(|word| word.as_bytes()));
    if has("-e") {
        text = unescape(&text);
    }
    streams.stdout.write_all(&text)?;
    if !has("-n") {
        streams.stdout.write_all(b"\n")?;
    }
    Ok(())
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while let Some((before, after)) = text.split_once_str("\\") {
        plain.extend(before);
        let (c, rest) = take_escape(after);
        plain.extend(c.encode_utf8(&mut [0; 4]).bytes());
        text = rest;
    }
    plain.extend(text);
    plain
}

/// Reads what follows a backslash, and returns its character and the rest. An unknown escape keeps its backslash.
fn take_escape(text: &[u8]) -> (char, &[u8]) {
    match text {
        [b'0'..=b'7', ..] => take_code(text, 3, 8),
        [b'x', rest @ ..] => take_code(rest, 2, 16),
        [b'u', rest @ ..] => take_code(rest, 4, 16),
        [b'a', rest @ ..] => ('\x07', rest),
        [b'b', rest @ ..] => ('\x08', rest),
        [b't', rest @ ..] => ('\t', rest),
        [b'n', rest @ ..] => ('\n', rest),
        [b'v', rest @ ..] => ('\x0b', rest),
        [b'f', rest @ ..] => ('\x0c', rest),
        [b'r', rest @ ..] => ('\r', rest),
        [byte @ (b'\\' | b'\'' | b'"'), rest @ ..] => (char::from(*byte), rest),
        _ => ('\\', text),
    }
}

/// Reads the digits of a character's code, and returns that character and the rest.
fn take_code(text: &[u8], most_digits: usize, radix: u32) -> (char, &[u8]) {
    let mut code = 0;
    let mut length = 0;
    for &byte in text.iter().take(most_digits) {
        let Some(digit) = char::from(byte).to_digit(radix) else {
            break;
        };
        code = code * radix + digit;
        length += 1;
    }
    (char::from_u32(code).unwrap_or_default(), &text[length..])
}

fn count(args: &[OsString], streams: &mut Streams) -> io::Result<()> {
    let expected = match args {
        [only] => only.to_str().and_then(|text| text.parse::<usize>().ok()),
        _ => None,
    };
    let Some(expected) = expected else {
        return Err(io::Error::other("give the number of lines to expect"));
    };
    let mut input = Vec::new();
    streams.stdin.read_to_end(&mut input)?;
    let found = memchr::memchr_iter(b'\n', &input).count();
    if found != expected {
        return Err(io::Error::other(format!("expected {expected} lines, found {found}")));
    }
    Ok(())
}

fn mkdir(args: &[OsString], streams: &mut Streams) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    builder.recursive(flags(args).next().is_some());
    for_each_path(args, streams.folder, |path| {
        if path.is_dir() { Ok(()) } else { builder.create(path) }
    })
}

fn rm(args: &[OsString], streams: &mut Streams) -> io::Result<()> {
    let has = |letter: u8| flags(args).any(|flag| flag.eq_ignore_ascii_case(&letter));
    for_each_path(args, streams.folder, |path| match path.symlink_metadata() {
        Err(_) if has(b'f') => Ok(()),
        Ok(file) if file.is_dir() && has(b'r') => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    })
}

pub fn split_file(args: &[OsString], streams: &mut Streams) -> io::Result<()> {
    let (options, paths): (Vec<_>, Vec<_>) = args.iter().partition(|arg| arg.len() > 1 && arg.as_bytes()[0] == b'-');
    let mut keeps_line_numbers = false;
    for option in options {
        keeps_line_numbers = match option.to_string_lossy().trim_start_matches('-') {
            "leading-lines" => true,
            "no-leading-lines" => false,
            _ => return Err(io::Error::other(format!("unknown option {}", option.display()))),
        };
    }
    let [input, output] = paths[..] else {
        return Err(io::Error::other("give an input file and an output folder"));
    };
    let text = if is_stdin(input.as_ref()) {
        bounded::read_stream(&mut *streams.stdin, OUTPUT_LIMIT)?
    } else {
        bounded::read_file(&streams.folder.join(input), OUTPUT_LIMIT)?
    };
    let Some(text) = text else {
        return Err(io::Error::other(format!(
            "its input passes the limit of {} MiB",
            OUTPUT_LIMIT >> 20
        )));
    };
    let parts = split_into_parts(&text, input, keeps_line_numbers)?;
    let output = streams.folder.join(output);
    if output.is_file() {
        fs::remove_file(&output)?;
    }
    for (name, part) in parts {
        let path = output.join(OsStr::from_bytes(name.trim_start_with(|c| c == '/')));
        fs::create_dir_all(path.parent().unwrap_or(&output))?;
        fs::write(path, part)?;
    }
    Ok(())
}

/// The contents of each part of `text`, by name. `input` names the file in messages.
fn split_into_parts<'a>(
    text: &'a [u8],
    input: &OsStr,
    keeps_line_numbers: bool,
) -> io::Result<BTreeMap<&'a [u8], Vec<u8>>> {
    let input = input.display();
    let text = byte_order::without_mark(text);
    let mut parts = BTreeMap::new();
    let mut current: Option<&mut Vec<u8>> = None;
    for (index, line) in text.lines_with_terminator().enumerate() {
        let Some(name) = part_name(line) else {
            if let Some(part) = &mut current {
                part.extend(line);
            }
            continue;
        };
        let number = index + 1;
        if name.is_empty() || name != name.trim() || parts.contains_key(name) {
            let cause = "a part's name must be new, and neither start nor end with a blank";
            return Err(io::Error::other(format!("{input}:{number}: {cause}")));
        }
        let blank_lines = if keeps_line_numbers { number } else { 0 };
        current = Some(parts.entry(name).or_insert(vec![b'\n'; blank_lines]));
    }
    if parts.is_empty() {
        return Err(io::Error::other(format!("{input} has no line like `;--- name`")));
    }
    Ok(parts)
}

/// The name in a line such as `;--- name`. The comment mark is `//` or any one byte.
fn part_name(line: &[u8]) -> Option<&[u8]> {
    let after_comment = line.strip_prefix(b"//").unwrap_or(&line[1..]);
    let name = after_comment.strip_prefix(b"--- ")?;
    Some(name.trim_end_with(|c| c == '\n' || c == '\r'))
}
