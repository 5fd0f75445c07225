//! A folder of links that shows clang a toolkit in the layout of the vendor's own installer.

use std::io;
use std::path::{Path, PathBuf};

use super::{Toolkit, Vendor};
use crate::ground::{files, folders};

/// It outlives the run, so that a printed command which names it can be pasted.
pub fn of(toolkit: &Toolkit) -> io::Result<PathBuf> {
    let bitcode_home = match toolkit.vendor {
        Vendor::Cuda => "nvvm/libdevice",
        Vendor::Rocm => "amdgcn/bitcode",
    };
    let mut links = Vec::new();
    links.extend(toolkit.headers.as_ref().map(|headers| ("include", &headers.folder)));
    links.extend(toolkit.bitcode.as_ref().map(|folder| (bitcode_home, folder)));

    let view = folders::kept("toolkits")?.join(folders::name_for((&links, toolkit.version())));
    // clang takes a folder without these for no toolkit.
    for folder in ["bin", "lib64"] {
        std::fs::create_dir_all(view.join(folder))?;
    }
    for (name, target) in links {
        link(target, &view.join(name))?;
    }
    if toolkit.vendor == Vendor::Rocm
        && let Some(headers) = &toolkit.headers
    {
        let (major, minor) = (headers.major, headers.minor);
        let version = format!("HIP_VERSION_MAJOR={major}\nHIP_VERSION_MINOR={minor}\nHIP_VERSION_PATCH=0\n");
        files::write_own(&view.join("bin/.hipVersion"), version.as_bytes())?;
    }
    Ok(view)
}

/// The view's name stands for its targets, so a link that is there is the right one.
fn link(target: &Path, path: &Path) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        std::fs::create_dir_all(parent)?;
    }
    match std::os::unix::fs::symlink(target, path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        linked => linked,
    }
}
