//! Tells a command that never got to do its work from one that did it and failed.

use bstr::ByteSlice;

use super::Status;

/// How a message ends when the machine has run out of space, descriptors, processes or memory.
const SHORTAGES: [&str; 9] = [
    "no space left on device",
    "disk quota exceeded",
    "too many open files",
    "too many open files in system",
    "resource temporarily unavailable",
    "cannot fork",
    "cannot allocate memory",
    "memory allocation failure",
    "out of memory",
];

/// What a loader, a shell or one of our stand-ins says of a program that it cannot start.
const START_FAILURES: [&str; 7] = [
    "error while loading shared libraries",
    "symbol lookup error",
    "not found",
    "No such file or directory",
    "Permission denied",
    "cannot execute",
    "is not part of the toolchain",
];

/// The loader exits with 1 when a library is too old.
const OLD_LIBRARY: &str = "' not found (required by ";

/// Whether a failed command's messages say that the machine ran out of something.
pub fn reports_shortage(messages: &[u8]) -> bool {
    shortage_in(messages).is_some()
}

/// The entry of `SHORTAGES` that ends a line. It must follow a colon, so that a quoted line of source does not count.
pub fn shortage_in(messages: &[u8]) -> Option<&'static str> {
    messages.lines().find_map(|line| {
        let line = line.rsplit_once_str(" (os error ").map_or(line, |(before, _)| before);
        let (_, last_part) = line.rsplit_once_str(": ")?;
        let words = last_part.trim_with(|c| !c.is_alphabetic());
        SHORTAGES
            .into_iter()
            .find(|shortage| words.eq_ignore_ascii_case(shortage.as_bytes()))
    })
}

/// The program that the loader or a stand-in names as it gives up.
pub fn unstarted_program(messages: &[u8]) -> Option<&str> {
    let signs = [
        ": error while loading shared libraries",
        ": symbol lookup error",
        " is not part of the toolchain",
    ];
    for line in messages.lines() {
        if let Some((path, _)) = signs.iter().find_map(|sign| line.split_once_str(sign)) {
            return path.to_str().ok()?.rsplit('/').next();
        }
    }
    None
}

/// Whether this is a status with which shells and the loader give up on a program.
pub fn is_start_failure_status(status: Status) -> bool {
    matches!(status, Status::Exited(126 | 127))
}

/// Whether the status and the messages together show that the program did not start.
pub fn failed_to_start(status: Status, messages: &[u8]) -> bool {
    if status == Status::Exited(1) {
        return messages.contains_str(OLD_LIBRARY);
    }
    is_start_failure_status(status) && START_FAILURES.iter().any(|words| messages.contains_str(words))
}

/// Whether a tool that is asked a question crashed, did not start or ran out of something.
pub fn prevented_an_answer(status: Status, messages: &[u8]) -> bool {
    match status {
        Status::Exited(0) => false,
        Status::Exited(_) => {
            is_start_failure_status(status) || failed_to_start(status, messages) || reports_shortage(messages)
        }
        Status::Signalled(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortage_is_the_end_of_a_line() {
        assert!(reports_shortage(
            b"error: unable to open output file 'a': 'No space left on device'\n1 error"
        ));
        assert!(reports_shortage(b"cat: error: a: Too many open files (os error 24)"));
        assert!(!reports_shortage(
            b"    2 | void f() { puts(\"Too many open files\"); }"
        ));
    }

    #[test]
    fn a_status_alone_is_no_failure_to_start() {
        assert!(failed_to_start(
            Status::Exited(127),
            b"llc: error while loading shared libraries: libLLVM.so"
        ));
        assert!(failed_to_start(
            Status::Exited(1),
            b"llc: libc.so.6: version `GLIBC_9' not found (required by llc)"
        ));
        assert!(!failed_to_start(Status::Exited(127), b""));
        assert!(!failed_to_start(Status::Exited(1), b"error: 'a.h' file not found"));
    }
}
