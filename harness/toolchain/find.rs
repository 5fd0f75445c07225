//! Finds toolchains: all that are installed, or those that `--llvm` names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Toolchain, has_compiler, system_path};
use crate::diagnostic::Diagnostic;

/// Where distributions put LLVM without putting it on `PATH`.
const USUAL_PLACES: [&str; 5] = [
    "/usr/lib/llvm-*/bin",
    "/usr/lib64/llvm*/bin",
    "/usr/lib/llvm/*/bin",
    "/usr/local/opt/llvm*/bin",
    "/opt/homebrew/opt/llvm*/bin",
];

/// One toolchain of each major version, oldest first. `PATH` decides between two of one version.
pub fn installed() -> Vec<Arc<Toolchain>> {
    let mut found: Vec<Toolchain> = Vec::new();
    for bindir in candidates(None) {
        let toolchain = Toolchain::new(Some(bindir));
        if let Some(major) =
            toolchain.facts().major.filter(|major| found.iter().all(|it| it.facts().major != Some(*major)))
        {
            found.push(Toolchain { spec: Some(major.to_string()), ..toolchain });
        }
    }
    found.sort_by_key(|toolchain| toolchain.facts().major);
    found.into_iter().map(Arc::new).collect()
}

/// The toolchains that `specs` name, each `VERSION` or `[LABEL=]BINDIR`.
pub fn named(specs: &[String]) -> Result<Vec<Arc<Toolchain>>, Diagnostic> {
    let mut found: Vec<Arc<Toolchain>> = Vec::new();
    for spec in specs {
        let toolchain = match spec.strip_prefix("llvm").unwrap_or(spec).parse() {
            Ok(major) => of_version(major)?,
            Err(_) => in_folder(spec)?,
        };
        match found.iter().find(|earlier| earlier.label() == toolchain.label()) {
            None => found.push(Arc::new(toolchain)),
            Some(earlier) if earlier.bindir == toolchain.bindir => {}
            Some(_) => {
                let error = Diagnostic::new(format!("two toolchains are called {}", toolchain.label()));
                return Err(error.help("give one a label, as in `--llvm patched=BINDIR`"));
            }
        }
    }
    Ok(found)
}

fn of_version(major: u32) -> Result<Toolchain, Diagnostic> {
    let mut toolchains = candidates(Some(major)).map(|bindir| Toolchain::new(Some(bindir)));
    let toolchain = toolchains.find(|toolchain| toolchain.facts().major == Some(major)).ok_or_else(|| {
        let labels: Vec<_> = installed().iter().filter_map(|toolchain| toolchain.spec.clone()).collect();
        Diagnostic::new(format!("LLVM {major} is not installed"))
            .note(format!("found: {}", if labels.is_empty() { "none".into() } else { labels.join(", ") }))
            .help(format!("run `apt-get install clang-{major} llvm-{major}`, or give its folder with `--llvm BINDIR`"))
    })?;
    Ok(Toolchain { spec: Some(major.to_string()), ..toolchain })
}

fn in_folder(spec: &str) -> Result<Toolchain, Diagnostic> {
    let (label, folder) = match spec.split_once('=') {
        Some((label, folder)) if !label.contains('/') => (Some(label), folder),
        _ => (None, spec),
    };
    if label.is_some_and(|label| label.is_empty() || !label.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
        return Err(Diagnostic::new(format!("the label in `--llvm {spec}` may have only letters, digits and `_`")));
    }
    let bindir = [PathBuf::from(folder), Path::new(folder).join("bin")].into_iter().find(|bindir| has_compiler(bindir));
    let bindir = bindir.and_then(|bindir| bindir.canonicalize().ok()).ok_or_else(|| {
        Diagnostic::new(format!("`--llvm {spec}` names no folder with clang, llc or opt in it"))
            .help("give a major version, such as `19`, or `[LABEL=]BINDIR`")
    })?;
    let spec = label.map_or(String::new(), |label| format!("{label}=")) + &bindir.to_string_lossy();
    let toolchain = Toolchain { spec: Some(spec), ..Toolchain::new(Some(bindir)) };
    if let Some(label) = label {
        toolchain.label.get_or_init(|| label.to_owned());
    }
    Ok(toolchain)
}

/// Folders that hold a compiler. Each is looked for only when those before it did not do.
fn candidates(major: Option<u32>) -> impl Iterator<Item = PathBuf> {
    let versions = major.map_or(7..=40, |major| major..=major);
    let names = ["clang".to_owned(), "llc".to_owned()].into_iter();
    let names = names.chain(versions.flat_map(|major| [format!("clang-{major}"), format!("llc-{major}")]));
    let on_path = names.filter_map(|name| {
        let tool = crate::process::which(name, &system_path())?.canonicalize().ok()?;
        // A wrapper such as ccache leads to a folder that is not LLVM's.
        let name = tool.file_name()?.to_str()?;
        (name.starts_with("clang") || name.starts_with("llc")).then(|| tool.parent().map(Path::to_owned))?
    });
    let usual = USUAL_PLACES.into_iter().flat_map(|pattern| glob::glob(pattern).into_iter().flatten().flatten());
    let mut seen = Vec::new();
    on_path.chain(usual).filter(move |bindir| {
        let is_new = !seen.contains(bindir);
        seen.push(bindir.clone());
        is_new && has_compiler(bindir)
    })
}
