//! The contents of a bundle of format 2: the steps as in format 1, what the bundle lacks, and whether it is stale.
//!
//! Every later release must read these. Never change them: add a format.

use serde::{Deserialize, Serialize};

use super::{Bundle, BundleError, Missing, format1, from_message_pack};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format2 {
    steps: format1::Format1,
    /// Each one's name, and why it is missing.
    missing: Vec<(String, String)>,
    stale: bool,
}

/// Format 3 holds this part in this form.
pub fn store(bundle: &Bundle) -> Result<Format2, BundleError> {
    let missing = bundle
        .missing
        .iter()
        .map(|step| (step.name.clone(), step.reason.clone()))
        .collect();
    Ok(Format2 {
        steps: format1::store(bundle)?,
        missing,
        stale: bundle.is_stale,
    })
}

pub fn decode(bytes: &[u8]) -> Result<Bundle, BundleError> {
    restore(from_message_pack(bytes)?)
}

pub fn restore(contents: Format2) -> Result<Bundle, BundleError> {
    let mut bundle = format1::restore(contents.steps)?;
    for (name, reason) in contents.missing {
        bundle.missing.push(Missing { name, reason });
    }
    bundle.is_stale = contents.stale;
    Ok(bundle)
}
