//! A host file must not need a library, directly or through others.

use std::ffi::OsStr;
use std::path::Path;

use super::{Finding, MISSING_LIBRARY, NOT_LINKED};
use crate::engines::inspect::elf::dependencies::{Dependency, LibrarySearch, resolve};
use crate::engines::inspect::module::Module;

pub fn find(module: &Module, banned: &[String], search: &LibrarySearch) -> Vec<Finding> {
    if banned.is_empty() {
        return Vec::new();
    }
    let Some(linkage) = &module.linkage else {
        let title = "only a linked host file lists the libraries that it needs";
        return banned.iter().map(|ban| Finding::new(NOT_LINKED, ban, title)).collect();
    };
    let dependencies = resolve(linkage, search);
    let file_name = search.file.as_deref().and_then(Path::file_name);
    let root = file_name
        .or(linkage.soname.as_deref())
        .unwrap_or(OsStr::new("the file"));
    let mut findings = Vec::new();
    for dependency in &dependencies {
        if let Some(finding) = judge(dependency, banned) {
            findings.push(finding.note(chain(root, dependency, &dependencies)));
        }
    }
    findings
}

/// A library that cannot be read is a finding too, since it might need a banned one.
fn judge(dependency: &Dependency, banned: &[String]) -> Option<Finding> {
    let name = dependency.name.to_string_lossy();
    if let Some(ban) = banned.iter().find(|ban| is_banned(dependency, ban)) {
        let help = "load it with dlopen when it is first wanted, so that this file loads where it is not installed";
        return Some(Finding::new(NOT_LINKED, ban, format!("needs `{name}`")).help(help));
    }
    let Err(cause) = &dependency.found else { return None };
    let title = format!("`{name}` {cause}, so what it needs is not known");
    let help = "name its folder with --library-path or LD_LIBRARY_PATH";
    Some(Finding::new(MISSING_LIBRARY, &*name, title).help(help))
}

fn is_banned(dependency: &Dependency, ban: &str) -> bool {
    if let Ok((_, linkage)) = &dependency.found
        && let Some(soname) = &linkage.soname
        && is_library(soname, ban)
    {
        return true;
    }
    is_library(&dependency.name, ban)
}

/// How `root` comes to need `last`, as in `app -> libfoo.so -> libcuda.so.1`.
fn chain(root: &OsStr, last: &Dependency, dependencies: &[Dependency]) -> String {
    let mut names = vec![last.name.to_string_lossy()];
    let mut link = last;
    while let Some(index) = link.needed_by {
        link = &dependencies[index];
        names.push(link.name.to_string_lossy());
    }
    names.push(root.to_string_lossy());
    names.reverse();
    names.join(" -> ")
}

/// `cuda`, `libcuda` and `libcuda.so` all name `libcuda.so.1`, and none names `libcudart.so`.
fn is_library(file: &OsStr, ban: &str) -> bool {
    let mut file = base_name(file);
    let ban = base_name(ban.as_ref());
    // auditwheel puts a hash in the name of each library that it copies into a wheel.
    if let Some((stem, version)) = file.split_once(".so")
        && let Some((name, hash)) = stem.rsplit_once('-')
        && hash.len() == 8
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !ban.contains(hash)
    {
        file = format!("{name}.so{version}");
    }
    is_named(&file, &ban) || is_named(file.trim_start_matches("lib"), &ban)
}

fn base_name(path: &OsStr) -> String {
    let name = Path::new(path).file_name().unwrap_or(path);
    name.to_string_lossy().into_owned()
}

/// Whether `file` is `ban` itself, `ban` with a version after it, or a fit for `ban` as a glob.
fn is_named(file: &str, ban: &str) -> bool {
    if let Some(rest) = file.strip_prefix(ban)
        && (rest.is_empty() || is_version(rest))
    {
        return true;
    }
    glob::Pattern::new(ban).is_ok_and(|glob| glob.matches(file))
}

/// As in `.so.1` or `-14.so`.
fn is_version(suffix: &str) -> bool {
    match suffix.strip_prefix('-') {
        Some(rest) => rest.starts_with(char::is_numeric),
        None => suffix.starts_with('.'),
    }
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
