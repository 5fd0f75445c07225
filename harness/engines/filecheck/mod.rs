//! `warpcheck check`: FileCheck 22's command line and exit statuses around the matcher.
//!
//! It also runs inside RUN lines, so it reaches its process only through `Streams`.
//! May depend on the matcher and on `ground`.

mod arguments;
mod dump;
mod invocation;
mod run;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;

pub use invocation::Invocation;

use crate::ground::memo::Memo;
use crate::ground::process::base_name;
use crate::ground::streams::Streams;

/// Returns 0 when the input passes, 1 when it fails or an option is wrong, and 2 when it could not be checked.
pub fn main(args: &[OsString], streams: &mut Streams) -> u8 {
    match Invocation::parse(args, streams) {
        Ok(mut invocation) => {
            let is_watched =
                streams.env.is_none() && streams.variable("NO_COLOR").is_none() && std::io::stderr().is_terminal();
            invocation.colour.get_or_insert(is_watched);
            invocation.run(streams).status
        }
        Err(exit) => exit.report(streams),
    }
}

/// `data` is `FILECHECK_OPTS` and then the arguments, with NULs between.
#[cfg(fuzzing)]
pub fn fuzz(data: &[u8]) {
    use std::os::unix::ffi::OsStringExt;

    // With no `/`, every path stays below a folder that cannot exist.
    let data: Vec<u8> = data.iter().copied().filter(|&byte| byte != b'/').collect();
    let mut words = data
        .split(|&byte| byte == 0)
        .map(|word| OsString::from_vec(word.to_vec()));
    let options = words.next().unwrap_or_default();
    let env = [("FILECHECK_OPTS".into(), options)].into_iter().collect();
    let args: Vec<_> = words.collect();
    let mut streams = Streams {
        folder: std::path::Path::new("/dev/null"),
        env: Some(&env),
        stdin: &mut &b"CHECK: a [[X]]\nA-NOT: [[#N]]\n"[..],
        stdout: &mut std::io::sink(),
        stderr: &mut std::io::sink(),
        deadline: Some(std::time::Instant::now() + std::time::Duration::from_millis(100)),
    };
    assert!(main(&args, &mut streams) <= 2);
}

/// Whether `program` is a build of LLVM's FileCheck, and not a script or another tool under that name.
pub fn is_llvms(program: &Path) -> bool {
    static JUDGED: LazyLock<Memo<PathBuf, bool>> = LazyLock::new(Memo::default);
    let name = program.file_name().and_then(|name| name.to_str());
    if name.map(base_name) != Some("FileCheck") {
        return false;
    }
    JUDGED.get(program.to_owned(), || {
        let bytes = std::fs::read(program).unwrap_or_default();
        bytes.starts_with(b"\x7fELF") && bytes.contains_str("allow-deprecated-dag-overlap")
    })
}
