//! Notices when a fresh process of a tool would load other code than its server did.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bstr::ByteSlice;

use crate::ground::process::{Command, Environment};

/// The loader reads this without saying so.
const PRELOAD_LIST: &str = "/etc/ld.so.preload";

/// `None` for a path where nothing is.
pub type Identity = Option<[i64; 5]>;

/// Each path that the loader tries, even where nothing is: a library that appears there would be loaded instead.
pub struct Libraries(Vec<(PathBuf, Identity)>);

impl Libraries {
    /// Asks the loader. `None` if what it finds depends on the working folder.
    pub fn of(program: &Path, env: &Environment, deadline: Instant) -> Option<Self> {
        let mut env = env.clone();
        env.insert("LD_TRACE_LOADED_OBJECTS".into(), "1".into());
        env.insert("LD_DEBUG".into(), "libs".into());
        let trace = Command {
            env: Some(Arc::new(env)),
            folder: Some("/".into()),
            ..Command::new(program)
        };
        let trace = trace.output(b"", Some(deadline)).ok()?;
        if !trace.status.success() || !trace.stderr.contains_str("trying file=") {
            return None;
        }
        let tried = trace.stderr.lines().filter_map(tried_path);
        let named = trace.stdout.lines().filter_map(named_path);
        let mut paths = BTreeSet::from([PathBuf::from(PRELOAD_LIST)]);
        for path in tried.chain(named) {
            let path = path.to_path().ok().filter(|path| path.is_absolute())?;
            // The loader tries a folder that does not exist only once, so the folder itself is watched.
            let first_absent = path.ancestors().take_while(|above| !above.exists()).last();
            paths.insert(first_absent.unwrap_or(path).to_owned());
        }
        let watched = paths.into_iter().map(|path| (path.clone(), identity(&path)));
        Some(Self(watched.collect()))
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

/// The path of a loaded library that is named with a slash, for which the loader does no search.
fn named_path(line: &[u8]) -> Option<&[u8]> {
    if line.contains_str(" => ") || !line.contains(&b'/') {
        return None;
    }
    let (path, _address) = line.rsplit_once_str(" (0x")?;
    Some(path.trim_ascii())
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
