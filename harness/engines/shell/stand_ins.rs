//! Lets a script find, through `PATH`, the same utilities and compilers as a RUN line does.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::ground::files;
use crate::ground::folders;
use crate::ground::memo::Memo;
use crate::ground::process;

type StandIns = std::collections::BTreeMap<String, Option<PathBuf>>;

/// LLVM's `not` and `count`, for scripts that run where warpcheck is not.
pub const SCRIPTS: [(&str, &str); 2] = [
    ("not", include_str!("../../../config/not.sh")),
    ("count", include_str!("../../../config/count.sh")),
];

/// Names under which this very binary acts as another program.
pub const ALIASES: [&str; 4] = ["FileCheck", "not", "split-file", "warpcheck"];

fn write_script(path: &Path, text: &str) -> io::Result<()> {
    files::write_own(path, text.as_bytes())?;
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755))
}

/// A folder for `PATH` with every utility that lit's shell has in process, and these programs under these names.
/// A name with no program fails, so that no other program of that name is found further on.
pub fn utility_folder(stand_ins: StandIns) -> Result<PathBuf, String> {
    static FOLDERS: LazyLock<Memo<StandIns, Result<PathBuf, String>>> = LazyLock::new(Memo::default);
    FOLDERS.get(stand_ins.clone(), || {
        create_utility_folder(&stand_ins).map_err(|cause| format!("cannot write the utilities for scripts: {cause}"))
    })
}

fn create_utility_folder(stand_ins: &StandIns) -> io::Result<PathBuf> {
    let binary = std::env::current_exe()?;
    let all = folders::kept("utilities")?;
    let folder = all.join(folders::name_for((&binary, SCRIPTS, ALIASES, stand_ins)));
    if folder.exists() {
        return Ok(folder);
    }
    // Filled elsewhere and then moved, so that another run never sees it half full.
    let new = tempfile::tempdir_in(all)?;
    for (name, text) in SCRIPTS.into_iter().filter(|(name, _)| !ALIASES.contains(name)) {
        write_script(&new.path().join(name), text)?;
    }
    for name in ALIASES {
        std::os::unix::fs::symlink(&binary, new.path().join(name))?;
    }
    for (name, program) in stand_ins.iter().filter(|(name, _)| !name.contains('/')) {
        let line = match program {
            Some(program) => format!("exec {} \"$@\"", process::quote(program)),
            None => "echo \"${0##*/} is not part of the toolchain under test\" >&2; exit 127".to_owned(),
        };
        write_script(&new.path().join(name), &format!("#!/bin/sh\n{line}\n"))?;
    }
    match std::fs::rename(new.path(), &folder) {
        // If the folder is there, another run has just made it.
        Err(cause) if !folder.exists() => Err(cause),
        _ => Ok(folder),
    }
}
