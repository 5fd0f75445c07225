//! What a cell takes from a vendor's toolkit: its skip, its placeholders and its features.

use std::collections::BTreeSet;
use std::ffi::OsString;

use super::SEE_DOCTOR;
use super::templates::TemplateError;
use super::{Cell, PlannedFile};
use crate::engines::toolchain::Toolkit;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::feature_names::toolkit_version_in;
use crate::ground::lack::Lack;
use crate::ground::vendor::Vendor;

/// The vendors on whose headers some case is compiled.
pub fn vendors_of(files: &[PlannedFile]) -> BTreeSet<Vendor> {
    let cases = files.iter().flat_map(|file| &file.cases);
    cases.filter_map(|case| case.cell.backend.as_ref()?.toolkit).collect()
}

/// A toolkit that is named and missing stops a run that needs it.
pub(super) fn check_named(files: &[PlannedFile]) -> Result<(), Diagnostic> {
    for vendor in vendors_of(files) {
        if let Err(cause) = vendor.toolkit() {
            let help = format!("correct {}, or unset it to search the usual places", vendor.variable());
            return Err(Diagnostic::new(cause).help(help));
        }
    }
    Ok(())
}

fn toolkit(cell: &Cell, vendor: Vendor) -> Option<&'static Toolkit> {
    cell.note(vendor.toolkit())
}

fn vendor_named(key: &str) -> Option<Vendor> {
    Vendor::ALL.into_iter().find(|vendor| vendor.key() == key)
}

/// Why the cell cannot be compiled on this vendor's headers.
pub(super) fn skip_reason(cell: &Cell, vendor: Vendor) -> Option<String> {
    match toolkit(cell, vendor) {
        None => Some(format!("found no {vendor} toolkit{SEE_DOCTOR}")),
        Some(found) if found.headers.is_none() => Some(format!("{found} has no headers{SEE_DOCTOR}")),
        Some(_) => None,
    }
}

/// `None` for a name that is not like `cuda12+`.
pub(super) fn has_feature(cell: &Cell, name: &str) -> Option<bool> {
    let (key, version) = toolkit_version_in(name)?;
    let headers = toolkit(cell, vendor_named(key)?).and_then(|toolkit| toolkit.headers.as_ref());
    Some(headers.is_some_and(|headers| headers.major == version || name.ends_with('+') && headers.major > version))
}

/// `None` for a name that is not like `cuda:folder`.
pub(super) fn placeholder(cell: &Cell, name: &str) -> Option<Result<Vec<OsString>, TemplateError>> {
    let (key, part) = name.split_once(':')?;
    let vendor = vendor_named(key)?;
    let missing = || TemplateError::Missing(format!("a {vendor} toolkit"), Some(Lack::of_toolkit(vendor)));
    let Some(toolkit) = toolkit(cell, vendor) else {
        return Some(Err(missing()));
    };
    let value: Result<OsString, _> = match part {
        "includes" => return Some(Ok(toolkit.includes.iter().map(OsString::from).collect())),
        "folder" => toolkit
            .folder_for_clang()
            .map(OsString::from)
            .map_err(TemplateError::Invalid),
        "version" => toolkit.version().map(OsString::from).ok_or_else(missing),
        "bitcode" => toolkit.bitcode.clone().map(OsString::from).ok_or_else(missing),
        _ => return None,
    };
    Some(value.map(|value| vec![value]))
}
