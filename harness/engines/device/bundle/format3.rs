//! The contents of a bundle of format 3: those of format 2, the files that directives name, and the agreements.
//!
//! Every later release must read these. Never change them: add a format.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Agreement, Bundle, BundleError, format1, format2, from_message_pack};
use crate::engines::device::Readings;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Format3 {
    base: format2::Format2,
    files: Vec<Arc<ByteBuf>>,
    /// The indices of a step, of one of its directives, and of that directive's file.
    file_uses: Vec<(usize, usize, usize)>,
    agreements: Vec<StoredAgreement>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredAgreement {
    name: String,
    /// Each step's name and, if the emulator ran its cell, the bytes that it left for each AGREE.
    steps: Vec<(String, Option<Vec<ByteBuf>>)>,
    expect_failure: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unexcused: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unfinished: BTreeMap<String, String>,
}

pub fn encode(bundle: &Bundle) -> Result<Vec<u8>, BundleError> {
    let mut uses = Vec::new();
    for (step, stored) in bundle.steps.iter().enumerate() {
        let directives = stored.job.script.source.directives.iter().enumerate();
        uses.extend(directives.filter_map(|(index, directive)| Some((step, index, directive.file.as_ref()?))));
    }
    let (files, file_of) = format1::distinct(uses.iter().map(|&(.., file)| file));
    let file_uses = uses
        .iter()
        .zip(file_of)
        .map(|(&(step, directive, _), file)| (step, directive, file));
    let contents = Format3 {
        base: format2::store(bundle)?,
        files: files.into_iter().cloned().collect(),
        file_uses: file_uses.collect(),
        agreements: bundle.agreements.iter().map(StoredAgreement::new).collect(),
    };
    Ok(rmp_serde::to_vec_named(&contents).map_err(std::io::Error::other)?)
}

pub fn decode(bytes: &[u8]) -> Result<Bundle, BundleError> {
    let contents: Format3 = from_message_pack(bytes)?;
    let mut bundle = format2::restore(contents.base)?;
    for (step, directive, file) in contents.file_uses {
        let source = bundle
            .steps
            .get_mut(step)
            .map(|step| Arc::make_mut(&mut step.job.script.source));
        let directive = source.and_then(|source| source.directives.get_mut(directive));
        let Some((directive, file)) = directive.zip(contents.files.get(file)) else {
            return Err(BundleError::Damaged("a file of values is missing".to_owned()));
        };
        directive.file = Some(Arc::clone(file));
    }
    bundle.agreements = contents.agreements.into_iter().map(StoredAgreement::restore).collect();
    Ok(bundle)
}

impl StoredAgreement {
    fn new(agreement: &Agreement) -> Self {
        let mut steps = Vec::new();
        for (name, emulated) in &agreement.steps {
            steps.push((name.clone(), emulated.as_ref().map(|readings| readings.agreed.clone())));
        }
        Self {
            name: agreement.name.clone(),
            steps,
            expect_failure: agreement.expect_failure,
            unexcused: agreement.unexcused.clone(),
            unfinished: agreement.unfinished.clone(),
        }
    }

    fn restore(self) -> Agreement {
        let mut steps = Vec::new();
        for (name, emulated) in self.steps {
            let readings = emulated.map(|agreed| Readings {
                agreed,
                buffers: Vec::new(),
                is_whole: !self.unfinished.contains_key(&name),
            });
            steps.push((name, readings.map(Arc::new)));
        }
        Agreement {
            name: self.name,
            steps,
            expect_failure: self.expect_failure,
            unexcused: self.unexcused,
            unfinished: self.unfinished,
        }
    }
}
