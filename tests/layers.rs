//! The structure of `harness/`: a layer uses only those below it, and no two folders import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// From the top.
const LAYERS: [&str; 7] = [
    "commands",
    "report",
    "execute",
    "plan",
    "test_files",
    "engines",
    "ground",
];

/// What a layer knows nothing of, though it lies below.
const HIDDEN: [(&str, &str); 2] = [("test_files", "engines::toolchain"), ("report", "plan")];

/// For each module of a layer, such as `engines::matcher`, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// The layer and the module in it, of each path that starts with `crate::`.
fn named_in(text: &str, layer: &str, depth: usize) -> Vec<String> {
    // `super` leads out of a module of a layer only from the module's own file.
    let text = text.replace(
        &format!("use {}", "super::".repeat(depth)),
        &format!("use crate::{layer}::"),
    );
    let path = Regex::new(r"crate::(\w+)(?:::(\w+|\{[^}]*\}))?").unwrap();
    let mut named = Vec::new();
    for found in path.captures_iter(&text) {
        let list = found.get(2).map_or("", |list| list.as_str());
        for item in list.trim_matches(['{', '}']).split(',') {
            let module = item.trim().split("::").next().unwrap();
            named.push(format!("{}::{module}", &found[1]));
        }
    }
    named
}

fn imports() -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness");
    let mut imports = Imports::new();
    for entry in WalkDir::new(&root).min_depth(2) {
        let path = entry.unwrap().into_path();
        // The preloaded library is a crate of its own.
        if path.extension().is_none_or(|suffix| suffix != "rs") || path.iter().any(|part| part == "preload") {
            continue;
        }
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> = relative
            .iter()
            .map(|part| part.to_str().unwrap())
            .filter(|part| *part != "mod")
            .collect();
        let text = std::fs::read_to_string(&path).unwrap();
        let product_code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let module = format!("{}::{}", parts[0], parts.get(1).unwrap_or(&""));
        imports
            .entry(module)
            .or_default()
            .extend(named_in(product_code, parts[0], parts.len().max(2) - 1));
    }
    imports
}

fn layer_of(module: &str) -> &str {
    module.split("::").next().unwrap()
}

fn height(module: &str) -> usize {
    let place = LAYERS.iter().position(|layer| *layer == layer_of(module));
    LAYERS.len() - place.unwrap_or_else(|| panic!("{module} is in no layer"))
}

fn breaches(imports: &Imports) -> Vec<String> {
    let mut breaches = Vec::new();
    for (module, used) in imports {
        for other in used {
            let is_hidden = HIDDEN
                .iter()
                .any(|(layer, hidden)| *layer == layer_of(module) && other.starts_with(hidden));
            if height(other) > height(module) || is_hidden {
                breaches.push(format!("{module} uses {other}"));
            }
        }
    }
    breaches
}

/// The modules that lead back to themselves.
fn circular(imports: &Imports) -> Vec<&String> {
    let leads_back = |start: &&String| {
        let mut seen = BTreeSet::new();
        let mut open: Vec<_> = imports[*start].iter().filter(|other| other != start).collect();
        while let Some(module) = open.pop() {
            if seen.insert(module) {
                open.extend(imports.get(module).into_iter().flatten());
            }
        }
        seen.contains(start)
    };
    imports.keys().filter(leads_back).collect()
}

#[test]
fn a_layer_uses_only_those_below_it() {
    let imports = imports();
    assert!(
        imports["engines::filecheck"].contains("engines::matcher"),
        "the imports were not found"
    );
    assert_eq!(breaches(&imports), Vec::<String>::new());
}

#[test]
fn no_folders_import_each_other() {
    let mut imports = imports();
    // `plan`, `execute` and `report` are one folder each, so their files may use one another.
    imports.retain(|module, _| ["commands", "test_files", "engines", "ground"].contains(&layer_of(module)));
    assert_eq!(circular(&imports), Vec::<&String>::new());
}

#[test]
fn a_breach_and_a_circle_are_found() {
    let module = |name: &str, text: &str| (name.to_owned(), named_in(text, layer_of(name), 1).into_iter().collect());
    let imports = Imports::from([
        module("engines::a", "use super::b::B;"),
        module("engines::b", "use crate::engines::{a, c};"),
        module("engines::c", "fn f() { crate::plan::g() }"),
    ]);
    assert_eq!(breaches(&imports), ["engines::c uses plan::g"]);
    assert_eq!(circular(&imports), ["engines::a", "engines::b"]);
}
