//! A host file must not need a library, directly or through others.

use std::ffi::OsStr;
use std::path::Path;

use super::{Finding, MISSING_LIBRARY, NOT_LINKED};
use crate::engines::inspect::elf::dependencies::{Dependency, Search, resolve};
use crate::engines::inspect::module::Module;

pub fn find(module: &Module, banned: &[String], search: &Search) -> Vec<Finding> {
    let Some(linkage) = module.linkage.as_ref().filter(|_| !banned.is_empty()) else {
        let inapplicable = |name| {
            Finding::new(
                NOT_LINKED,
                name,
                "only a linked host file lists the libraries that it needs",
            )
        };
        return banned.iter().map(inapplicable).collect();
    };
    let dependencies = resolve(linkage, search);
    let root = search
        .file
        .as_deref()
        .and_then(Path::file_name)
        .or(linkage.soname.as_deref())
        .unwrap_or(OsStr::new("the file"));
    let chain = |last: &Dependency| {
        let upwards = std::iter::successors(Some(last), |dependency| dependencies.get(dependency.needed_by?));
        let mut names: Vec<_> = upwards
            .map(|link| &*link.name)
            .chain([root])
            .map(OsStr::to_string_lossy)
            .collect();
        names.reverse();
        names.join(" -> ")
    };
    let finding = |dependency: &Dependency| {
        let name = dependency.name.to_string_lossy();
        let soname = dependency
            .found
            .as_ref()
            .ok()
            .and_then(|(_, linkage)| linkage.soname.as_deref());
        let ban = banned.iter().find(|ban| {
            soname
                .into_iter()
                .chain([&*dependency.name])
                .any(|name| is_library(name, ban))
        });
        let finding = match (ban, &dependency.found) {
            (Some(ban), _) => Finding::new(NOT_LINKED, ban, format!("needs `{name}`"))
                .help("load it with dlopen when it is first wanted, so that this file loads where it is not installed"),
            (None, Err(cause)) => Finding::new(
                MISSING_LIBRARY,
                &*name,
                format!("`{name}` {cause}, so what it needs is not known"),
            )
            .help("name its folder with --library-path or LD_LIBRARY_PATH"),
            (None, Ok(_)) => return None,
        };
        Some(finding.note(chain(dependency)))
    };
    dependencies.iter().filter_map(finding).collect()
}

/// `cuda`, `libcuda` and `libcuda.so` all name `libcuda.so.1`, and none names `libcudart.so`.
fn is_library(file: &OsStr, ban: &str) -> bool {
    let base_name = |path: &OsStr| {
        Path::new(path)
            .file_name()
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()
    };
    let (mut file, ban) = (base_name(file), base_name(ban.as_ref()));
    // auditwheel puts a hash in the name of each library that it copies into a wheel.
    if let Some((stem, version)) = file.split_once(".so")
        && let Some((name, hash)) = stem.rsplit_once('-')
        && hash.len() == 8
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !ban.contains(hash)
    {
        file = format!("{name}.so{version}");
    }
    let is_version = |rest: &str| {
        rest.starts_with('.')
            || rest
                .strip_prefix('-')
                .is_some_and(|rest| rest.starts_with(char::is_numeric))
    };
    [file.as_str(), file.trim_start_matches("lib")].iter().any(|file| {
        file.strip_prefix(&ban)
            .is_some_and(|rest| rest.is_empty() || is_version(rest))
            || glob::Pattern::new(&ban).is_ok_and(|glob| glob.matches(file))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ban_names_one_library_in_any_version() {
        for ban in [
            "cuda",
            "libcuda",
            "libcuda.so",
            "libcuda.so.1",
            "/usr/lib/libcuda.so.1",
            "libcud?.*",
        ] {
            for file in ["libcuda.so.1", "/lib/libcuda.so.1.2", "libcuda-0a1b2c3d.so.1"] {
                assert!(is_library(file.as_ref(), ban), "{ban} {file}");
            }
            for file in ["libcudart.so.1", "libtvm_cuda.so", "libcuda-tools.so"] {
                assert!(!is_library(file.as_ref(), ban), "{ban} {file}");
            }
        }
        assert!(is_library("libLLVM-14.so.1".as_ref(), "libLLVM"));
        assert!(!is_library("libcuda.so.12".as_ref(), "libcuda.so.1"));
    }
}
