//! One file that carries device steps from a machine with compilers to a machine with a device.
//!
//! The file is `MAGIC`, the format's number, a CRC-32 of the rest, and that format's contents, compressed with zlib.

mod format1;
mod format2;
mod format3;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde::de::DeserializeOwned;

use super::{Job, Readings};
use crate::ground::bounded;
use crate::ground::coordinates::Values;

const MAGIC: &[u8] = b"warpcheck bundle";
const FORMAT: u32 = 3;
/// Of the file, and of its contents once they are decompressed.
const MAX_BYTES: u64 = if cfg!(fuzzing) { 1 << 20 } else { 1 << 30 };

#[derive(Clone, Debug, Default)]
pub struct Bundle {
    pub steps: Vec<BundleStep>,
    pub agreements: Vec<Agreement>,
    pub missing: Vec<Missing>,
    /// A later run began to replace it and did not finish, so its steps may be out of date.
    pub is_stale: bool,
}

/// A test whose device step belongs in the bundle, and is not there.
#[derive(Clone, Debug)]
pub struct Missing {
    pub name: String,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct BundleStep {
    pub name: String,
    /// The cell's axes with their values, for reports.
    pub coordinates: Values,
    pub job: Job,
    pub expect_failure: bool,
}

/// A file's `::agree` test.
#[derive(Clone, Debug)]
pub struct Agreement {
    pub name: String,
    /// The names of the steps that it compares, each with what the emulator left in the same cell.
    pub steps: Vec<(String, Option<Arc<Readings>>)>,
    pub expect_failure: bool,
    /// If a failure is expected, the steps that XFAIL does not cover. They must still agree with each other.
    pub unexcused: Vec<String>,
    /// The steps in whose cells the emulator stopped on the way, each with the cause.
    pub unfinished: BTreeMap<String, String>,
}

/// The caller names the file.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("not a bundle; `warpcheck run --bundle FILE` makes one")]
    NotABundle,
    #[error(
        "the bundle has format {0}, and this warpcheck reads formats 1 to {FORMAT}; it is damaged, or needs a newer warpcheck"
    )]
    UnknownFormat(u32),
    #[error("the bundle is damaged: {0}")]
    Damaged(String),
    #[error("the bundle holds more than the limit of {} MiB; split the run with --shard", .0 >> 20)]
    TooLarge(u64),
}

impl Bundle {
    pub fn is_bundle(file: &mut File) -> io::Result<bool> {
        crate::ground::destination::starts_with(file, MAGIC)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, BundleError> {
        pack(&format3::encode(self)?)
    }

    pub fn read(path: &Path) -> Result<Self, BundleError> {
        unpack(File::open(path)?)
    }
}

fn pack(contents: &[u8]) -> Result<Vec<u8>, BundleError> {
    if contents.len() as u64 > MAX_BYTES {
        return Err(BundleError::TooLarge(MAX_BYTES));
    }
    let compressed = read_within_limit(ZlibEncoder::new(contents, Compression::default()))?;
    let checksum = crc32fast::hash(&compressed);
    Ok([MAGIC, &FORMAT.to_le_bytes(), &checksum.to_le_bytes(), &compressed].concat())
}

fn unpack(mut file: impl Read) -> Result<Bundle, BundleError> {
    let header = read_within_limit(file.by_ref().take(MAGIC.len() as u64 + 8))?;
    let Some(after_magic) = header.strip_prefix(MAGIC) else {
        return Err(BundleError::NotABundle);
    };
    let (&[format, checksum], _) = after_magic.as_chunks() else {
        return Err(BundleError::Damaged("it ends within its header".to_owned()));
    };
    let decode: fn(&[u8]) -> _ = match u32::from_le_bytes(format) {
        1 => |bytes| format1::decode(bytes).map(from_before_format3),
        2 => |bytes| format2::decode(bytes).map(from_before_format3),
        3 => format3::decode,
        other => return Err(BundleError::UnknownFormat(other)),
    };
    let compressed = read_within_limit(file)?;
    if crc32fast::hash(&compressed) != u32::from_le_bytes(checksum) {
        return Err(BundleError::Damaged(
            "its checksum does not match, so it was cut short or changed".to_owned(),
        ));
    }
    decode(&read_within_limit(ZlibDecoder::new(&compressed[..]))?)
}

/// In those formats a bare element of a buffer is always its initial value.
fn from_before_format3(mut bundle: Bundle) -> Bundle {
    for step in &mut bundle.steps {
        step.job.script = step.job.script.with_old_spelt_out();
    }
    bundle
}

fn from_message_pack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, BundleError> {
    rmp_serde::from_slice(bytes).map_err(|error| BundleError::Damaged(error.to_string()))
}

fn read_within_limit(source: impl Read) -> Result<Vec<u8>, BundleError> {
    bounded::read_stream(source, MAX_BYTES)?.ok_or(BundleError::TooLarge(MAX_BYTES))
}

/// Reads `data` as a whole file and also as bare contents, since a fuzzer would never get past the checksum.
#[cfg(any(fuzzing, test))]
pub fn fuzz(data: &[u8]) {
    let _ = unpack(data);
    let Ok(bundle) = format3::decode(data)
        .or_else(|_| format2::decode(data))
        .or_else(|_| format1::decode(data))
    else {
        return;
    };
    for BundleStep { job, .. } in bundle.steps {
        if let Err(diagnostic) = job.script.check_signatures(&job.kernels) {
            assert!(!diagnostic.to_string().is_empty());
        }
    }
}
