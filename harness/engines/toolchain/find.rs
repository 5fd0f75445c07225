//! Finds toolchains: all that are installed, or those that `--llvm` names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Toolchain, has_compiler, system_path};
use crate::ground::diagnostic::Diagnostic;

/// Where distributions put LLVM without putting it on `PATH`.
const USUAL_PLACES: [&str; 5] = [
    "/usr/lib/llvm-*/bin",
    "/usr/lib64/llvm*/bin",
    "/usr/lib/llvm/*/bin",
    "/usr/local/opt/llvm*/bin",
    "/opt/homebrew/opt/llvm*/bin",
];

/// One toolchain of each major version, oldest first. `PATH` decides between two of one version.
pub fn installed() -> Result<Vec<Arc<Toolchain>>, Diagnostic> {
    let mut found: Vec<Toolchain> = Vec::new();
    for bindir in candidates(None) {
        let toolchain = Toolchain::new(Some(bindir));
        check_working(&toolchain).map_err(|error| error.help("mend it, or name the others with `--llvm`"))?;
        let major = toolchain.facts().major;
        if found.iter().all(|earlier| earlier.facts().major != major) {
            found.push(Toolchain {
                spec: major.map(|major| major.to_string()),
                ..toolchain
            });
        }
    }
    found.sort_by_key(|toolchain| toolchain.facts().major);
    Ok(found.into_iter().map(Arc::new).collect())
}

fn check_working(toolchain: &Toolchain) -> Result<(), Diagnostic> {
    let (Some(bindir), Some(cause)) = (&toolchain.bindir, &toolchain.facts().broken) else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("the toolchain in {} is broken", bindir.display())).note(cause))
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
    for bindir in candidates(Some(major)) {
        let is_another = version_in_name(&bindir).is_some_and(|version| version != major);
        let toolchain = Toolchain::new(Some(bindir));
        // A broken build may be the very one that is meant, so the next one must not take its place.
        if !is_another {
            check_working(&toolchain).map_err(|error| error.help("mend it, or name a folder with `--llvm BINDIR`"))?;
        }
        if toolchain.facts().major == Some(major) {
            return Ok(Toolchain {
                spec: Some(major.to_string()),
                ..toolchain
            });
        }
    }
    Err(not_installed(major))
}

fn not_installed(major: u32) -> Diagnostic {
    let others: BTreeSet<_> = candidates(None)
        .filter_map(|bindir| Toolchain::new(Some(bindir)).facts().major)
        .collect();
    let labels: Vec<_> = others.iter().map(u32::to_string).collect();
    let found = if labels.is_empty() {
        "none".into()
    } else {
        labels.join(", ")
    };
    let help = format!("run `apt-get install clang-{major} llvm-{major}`, or give its folder with `--llvm BINDIR`");
    Diagnostic::new(format!("LLVM {major} is not installed"))
        .note(format!("found: {found}"))
        .help(help)
}

/// 19 for a distribution's folder such as `/usr/lib/llvm-19/bin`.
fn version_in_name(bindir: &Path) -> Option<u32> {
    let name = bindir.parent()?.file_name()?.to_str()?;
    name.trim_start_matches("llvm")
        .trim_start_matches(['-', '@'])
        .parse()
        .ok()
}

fn in_folder(spec: &str) -> Result<Toolchain, Diagnostic> {
    let (label, folder) = match spec.split_once('=') {
        Some((label, folder)) if !label.contains('/') => (Some(label), folder),
        _ => (None, spec),
    };
    if label.is_some_and(|label| !is_valid_label(label)) {
        return Err(Diagnostic::new(format!(
            "the label in `--llvm {spec}` may have only letters, digits and `_`"
        )));
    }
    let Some(bindir) = bindir_in(Path::new(folder)) else {
        let error = Diagnostic::new(format!("`--llvm {spec}` names no folder with clang, llc or opt in it"));
        return Err(error.help("give a major version, such as `19`, or `[LABEL=]BINDIR`"));
    };
    let spec = match label {
        Some(label) => format!("{label}={}", bindir.display()),
        None => bindir.display().to_string(),
    };
    let toolchain = Toolchain {
        spec: Some(spec),
        is_folder: true,
        ..Toolchain::new(Some(bindir))
    };
    check_working(&toolchain)?;
    if let Some(label) = label {
        toolchain.label.get_or_init(|| label.to_owned());
    }
    Ok(toolchain)
}

fn is_valid_label(label: &str) -> bool {
    !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `folder` or its `bin`, whichever holds a compiler.
fn bindir_in(folder: &Path) -> Option<PathBuf> {
    let choices = [folder.to_owned(), folder.join("bin")];
    let bindir = choices.into_iter().find(|bindir| has_compiler(bindir))?;
    bindir.canonicalize().ok()
}

/// Folders that hold a compiler. The search is lazy, so a caller that stops early does not pay for the rest.
fn candidates(major: Option<u32>) -> impl Iterator<Item = PathBuf> {
    let versions = major.map_or(7..=40, |major| major..=major);
    let plain = ["clang".to_owned(), "llc".to_owned()].into_iter();
    let versioned = versions.flat_map(|major| [format!("clang-{major}"), format!("llc-{major}")]);
    let on_path = plain.chain(versioned).filter_map(|name| bindir_on_path(&name));
    let usual = USUAL_PLACES
        .into_iter()
        .flat_map(|pattern| glob::glob(pattern).into_iter().flatten().flatten());
    let mut seen = Vec::new();
    on_path.chain(usual).filter(move |bindir| {
        let is_new = !seen.contains(bindir);
        seen.push(bindir.clone());
        is_new && has_compiler(bindir)
    })
}

/// The folder that the compiler `name` on `PATH` really is in.
fn bindir_on_path(name: &str) -> Option<PathBuf> {
    let link = crate::ground::process::which(name, &system_path())?;
    let tool = link.canonicalize().ok()?;
    // A wrapper such as ccache leads to a folder that is not LLVM's.
    let real_name = tool.file_name()?.to_str()?;
    if !real_name.starts_with("clang") && !real_name.starts_with("llc") {
        return None;
    }
    tool.parent().map(Path::to_owned)
}
