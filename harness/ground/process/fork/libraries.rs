//! Notices when a fresh process of a tool would load other code than its server did.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bstr::ByteSlice;

use crate::ground::process::{Command, Environment, Input, Output, PipelineStage, run_pipeline};

const STDIN: &str = "/proc/self/fd/0";

/// The loader reads this without saying so.
const PRELOAD_LIST: &str = "/etc/ld.so.preload";

/// `None` for a path where nothing is.
pub type Identity = Option<[i64; 5]>;

/// What the loader would do for a program.
pub struct LoaderTrace {
    pub loaded: Vec<PathBuf>,
    tried: Vec<PathBuf>,
}

/// Each path that the loader tries, even where nothing is: a library that appears there would be loaded instead.
pub struct Libraries(Vec<(PathBuf, Identity)>);

impl LoaderTrace {
    /// Runs the loader, and not the program. `None` if it cannot load `preload`, which it would only warn of, or if what
    /// it finds depends on the working folder.
    pub fn of(loader: &Path, program: &Path, env: &Environment, preload: File) -> Option<Self> {
        let mut env = env.clone();
        env.insert("LD_PRELOAD".into(), STDIN.into());
        env.insert("LD_DEBUG".into(), "libs".into());
        // `$ORIGIN` is the folder of the program itself, and not that of a link to it.
        let program = program.canonicalize().ok()?;
        let command = Command {
            env: Some(Arc::new(env)),
            folder: Some("/".into()),
            ..Command::new(loader).args(["--list"]).args([program])
        };
        let stage = PipelineStage {
            command: &command,
            stdin: Input::File(preload),
            stdout: Output::Capture,
            stderr: Output::Capture,
            outlives_reader: false,
        };
        let deadline = Instant::now() + super::ANSWER_LIMIT;
        let trace = run_pipeline(vec![stage], Some(deadline)).ok()?.pop()?;
        if !trace.status.success() || !trace.stderr.contains_str("trying file=") {
            return None;
        }
        let mut loaded = absolute_paths(trace.stdout.lines().filter_map(loaded_path))?;
        let tried = absolute_paths(trace.stderr.lines().filter_map(tried_path))?;
        loaded.remove(loaded.iter().position(|path| path == Path::new(STDIN))?);
        Some(Self { loaded, tried })
    }
}

impl Libraries {
    pub fn watch(listing: &LoaderTrace) -> Self {
        let mut paths = BTreeSet::from([PathBuf::from(PRELOAD_LIST)]);
        for path in listing.tried.iter().chain(&listing.loaded) {
            // The loader tries a folder that does not exist only once, so the folder itself is watched.
            let first_absent = path.ancestors().take_while(|above| !above.exists()).last();
            paths.insert(first_absent.unwrap_or(path).to_owned());
        }
        let watched = paths.into_iter().map(|path| (path.clone(), identity(&path)));
        Self(watched.collect())
    }

    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, earlier)| identity(path) != *earlier)
    }
}

/// The path in a line of the loader's search log.
fn tried_path(line: &[u8]) -> Option<&[u8]> {
    let (_, path) = line
        .split_once_str("trying file=")
        .or_else(|| line.split_once_str("search cache="))?;
    Some(path)
}

/// The path in `libz.so.1 => /lib/libz.so.1 (0x7f00)`, or in `/lib/libz.so.1 (0x7f00)`. The kernel's own library has none.
fn loaded_path(line: &[u8]) -> Option<&[u8]> {
    let (names, _address) = line.rsplit_once_str(" (0x")?;
    let path = names.split_once_str(" => ").map_or(names, |(_, path)| path);
    let is_the_kernels = path.trim_ascii().starts_with(b"linux-vdso.");
    (!is_the_kernels).then_some(path.trim_ascii())
}

fn absolute_paths<'a>(paths: impl Iterator<Item = &'a [u8]>) -> Option<Vec<PathBuf>> {
    let absolute = |path: &[u8]| Some(path.to_path().ok().filter(|path| path.is_absolute())?.to_owned());
    paths.map(absolute).collect()
}

pub fn identity(path: &Path) -> Identity {
    let file = path.metadata().ok()?;
    Some([
        file.dev().cast_signed(),
        file.ino().cast_signed(),
        file.len().cast_signed(),
        file.ctime(),
        file.ctime_nsec(),
    ])
}
