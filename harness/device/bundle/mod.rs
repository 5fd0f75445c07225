//! One file that carries device steps from a machine with compilers to a machine with a device.
//!
//! The file is `MAGIC`, the format's number, a CRC-32 of the rest, and that format's contents, compressed with zlib.

mod format1;
#[cfg(test)]
mod tests;

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};

use super::Job;

const MAGIC: &[u8] = b"warpcheck bundle";
const FORMAT: u32 = 1;
/// Of the file, and of its contents once they are decompressed.
const MAX_BYTES: u64 = if cfg!(fuzzing) { 1 << 20 } else { 1 << 30 };

#[derive(Clone, Debug, Default)]
pub struct Bundle {
    pub steps: Vec<Step>,
    /// Tests whose device step is missing because compiling or matching failed.
    pub not_compiled: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    /// The cell's axes with their values, for reports.
    pub coordinates: Vec<(String, String)>,
    pub job: Job,
    pub expect_failure: bool,
}

/// The caller names the file.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("not a bundle; `warpcheck run --bundle FILE` makes one")]
    NotABundle,
    #[error(
        "the bundle has format {0}, and this warpcheck reads format {FORMAT}; it is damaged, or needs a newer warpcheck"
    )]
    UnknownFormat(u32),
    #[error("the bundle is damaged: {0}")]
    Damaged(String),
    #[error("the bundle holds more than the limit of {} MiB; split the run with --shard", .0 >> 20)]
    TooLarge(u64),
}

impl Bundle {
    /// Replaces `path` in one step, so that it never holds half a bundle.
    pub fn write(&self, path: &Path) -> Result<(), BundleError> {
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        // Less the umask, as for any new file. A temporary file is otherwise private.
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(&pack(&format1::encode(self)?)?)?;
        file.as_file().sync_all()?;
        file.persist(path).map_err(io::Error::from)?;
        Ok(())
    }

    pub fn read(path: &Path) -> Result<Self, BundleError> {
        format1::decode(&unpack(File::open(path)?)?)
    }
}

fn pack(contents: &[u8]) -> Result<Vec<u8>, BundleError> {
    if contents.len() as u64 > MAX_BYTES {
        return Err(BundleError::TooLarge(MAX_BYTES));
    }
    let compressed = read_within_limit(ZlibEncoder::new(contents, Compression::default()))?;
    Ok([MAGIC, &FORMAT.to_le_bytes(), &crc32fast::hash(&compressed).to_le_bytes(), &compressed].concat())
}

fn unpack(mut file: impl Read) -> Result<Vec<u8>, BundleError> {
    let header = read_within_limit(file.by_ref().take(MAGIC.len() as u64 + 8))?;
    let &[format, checksum] = header.strip_prefix(MAGIC).ok_or(BundleError::NotABundle)?.as_chunks().0 else {
        return Err(BundleError::Damaged("it ends within its header".to_owned()));
    };
    if u32::from_le_bytes(format) != FORMAT {
        return Err(BundleError::UnknownFormat(u32::from_le_bytes(format)));
    }
    let compressed = read_within_limit(file)?;
    if crc32fast::hash(&compressed) != u32::from_le_bytes(checksum) {
        return Err(BundleError::Damaged("its checksum does not match, so it was cut short or changed".to_owned()));
    }
    read_within_limit(ZlibDecoder::new(&compressed[..]))
}

fn read_within_limit(source: impl Read) -> Result<Vec<u8>, BundleError> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES { Err(BundleError::TooLarge(MAX_BYTES)) } else { Ok(bytes) }
}

/// Reads `data` as a file, and as the contents that a checksum would otherwise keep a fuzzer from.
#[cfg(any(fuzzing, test))]
pub fn fuzz(data: &[u8]) {
    let _ = unpack(data);
    for Step { job, .. } in format1::decode(data).map(|bundle| bundle.steps).unwrap_or_default() {
        if let Err(diagnostic) = job.script.check_signatures(&job.kernels) {
            assert!(!diagnostic.to_string().is_empty());
        }
    }
}
