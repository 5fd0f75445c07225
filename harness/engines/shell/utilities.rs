//! Small programs that run in process, so that an LLVM install needs no test utilities and a test spawns less.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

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
    utility(args, streams).map_or_else(
        |error| {
            let _ = writeln!(streams.stderr, "{name}: error: {error}");
            1
        },
        |()| 0,
    )
}

fn flags(args: &[OsString]) -> impl Iterator<Item = u8> {
    args.iter()
        .filter_map(|arg| arg.as_bytes().strip_prefix(b"-"))
        .flatten()
        .copied()
}

/// Calls `act` on each argument that is no flag. There must be one.
fn for_each_path(args: &[OsString], folder: &Path, mut act: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let paths: Vec<_> = args.iter().filter(|arg| !arg.as_bytes().starts_with(b"-")).collect();
    if paths.is_empty() || paths.iter().any(|path| path.is_empty()) {
        return Err(io::Error::other("a path is missing"));
    }
    let named = |path: &OsString, error| io::Error::other(format!("{}: {error}", path.display()));
    paths
        .into_iter()
        .map(|path| act(&folder.join(path)).map_err(|error| named(path, error)))
        .fold(Ok(()), Result::and)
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
    let (flags, words) = args.split_at(args.iter().take_while(|arg| *arg == "-e" || *arg == "-n").count());
    let has = |flag| flags.iter().any(|given| given == flag);
    let text = bstr::join(" ", words.iter().map(|word| word.as_bytes()));
    streams
        .stdout
        .write_all(&if has("-e") { unescape(&text) } else { text })?;
    streams.stdout.write_all(if has("-n") { b"" } else { b"\n" })
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while let Some((before, after)) = text.split_once_str("\\") {
        plain.extend(before);
        let number = |skip: usize, most: usize, radix: u32| {
            let digits = after[skip..]
                .iter()
                .take(most)
                .map_while(|&digit| char::from(digit).to_digit(radix));
            digits.fold((0, skip), |(value, length), digit| (value * radix + digit, length + 1))
        };
        let (code, length) = match after.first() {
            Some(b'0'..=b'7') => number(0, 3, 8),
            Some(b'x') => number(1, 2, 16),
            Some(b'u') => number(1, 4, 16),
            letter => match letter.and_then(|letter| b"abtnvfr\\'\"".find_byte(*letter)) {
                Some(index) => (u32::from(b"\x07\x08\t\n\x0b\x0c\r\\'\""[index]), 1),
                None => (u32::from(b'\\'), 0),
            },
        };
        plain.extend(
            char::from_u32(code)
                .unwrap_or_default()
                .encode_utf8(&mut [0; 4])
                .bytes(),
        );
        text = &after[length..];
    }
    plain.extend(text);
    plain
}

fn count(args: &[OsString], streams: &mut Streams) -> io::Result<()> {
    let expected = args
        .first()
        .filter(|_| args.len() == 1)
        .and_then(|arg| arg.to_str()?.parse::<usize>().ok());
    let expected = expected.ok_or(io::Error::other("give the number of lines to expect"))?;
    let mut input = Vec::new();
    streams.stdin.read_to_end(&mut input)?;
    let found = memchr::memchr_iter(b'\n', &input).count();
    if found == expected {
        Ok(())
    } else {
        Err(io::Error::other(format!("expected {expected} lines, found {found}")))
    }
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
    let mut text = Vec::new();
    if is_stdin(input.as_ref()) {
        streams.stdin.read_to_end(&mut text)?;
    } else {
        fs::File::open(streams.folder.join(input))?
            .take(OUTPUT_LIMIT)
            .read_to_end(&mut text)?;
    }
    let mut parts = std::collections::BTreeMap::new();
    let mut current: Option<&mut Vec<u8>> = None;
    for (index, line) in text
        .trim_start_with(|c| c == '\u{feff}')
        .lines_with_terminator()
        .enumerate()
    {
        let after_comment = line.strip_prefix(b"//").unwrap_or(&line[1..]);
        let Some(name) = after_comment
            .strip_prefix(b"--- ")
            .map(|name| name.trim_end_with(|c| c == '\n' || c == '\r'))
        else {
            current.iter_mut().for_each(|part| part.extend(line));
            continue;
        };
        if name.is_empty() || name != name.trim() || parts.contains_key(name) {
            let cause = "a part's name must be new, and neither start nor end with a blank";
            return Err(io::Error::other(format!("{}:{}: {cause}", input.display(), index + 1)));
        }
        current = Some(
            parts
                .entry(name)
                .or_insert(vec![b'\n'; if keeps_line_numbers { index + 1 } else { 0 }]),
        );
    }
    if parts.is_empty() {
        return Err(io::Error::other(format!(
            "{} has no line like `;--- name`",
            input.display()
        )));
    }
    let output = streams.folder.join(output);
    if output.is_file() {
        fs::remove_file(&output)?;
    }
    parts.into_iter().try_for_each(|(name, part)| {
        let path = output.join(std::ffi::OsStr::from_bytes(name.trim_start_with(|c| c == '/')));
        fs::create_dir_all(path.parent().unwrap_or(&output))?;
        fs::write(path, part)
    })
}
