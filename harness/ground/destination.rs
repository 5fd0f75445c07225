//! A file that the user names for a report or a bundle. It is replaced only if warpcheck wrote it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::{self, unwritable};

/// Names of descriptors. The file behind one belongs to whoever opened it, so it is only added to.
const DESCRIPTOR_PATHS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Tells whether warpcheck wrote a file as an output of one kind.
pub type Recogniser = fn(&mut File) -> io::Result<bool>;

pub struct Destination {
    pub path: PathBuf,
    /// A pipe, a device or a descriptor, which takes one output and cannot be replaced.
    pub is_stream: bool,
    is_own: Recogniser,
}

impl Destination {
    /// Changes nothing on disk.
    pub fn new(path: &Path, is_own: Recogniser) -> Result<Self, Diagnostic> {
        if path.is_dir() {
            return Err(unwritable(path, &"it is a folder"));
        }
        let is_descriptor = DESCRIPTOR_PATHS.iter().any(|start| path.starts_with(start));
        let is_special = path.exists() && !path.is_file();
        let destination = Self {
            path: path.to_owned(),
            is_stream: is_descriptor || is_special,
            is_own,
        };
        if !destination.is_stream
            && let Err(cause) = destination.check_replaceable(path)
        {
            return Err(destination.explain(&cause));
        }
        Ok(destination)
    }

    /// Makes the folder and tries to write in it, so that a bad path is found before the tests run.
    pub fn prepare(&self) -> Result<(), Diagnostic> {
        if self.is_stream {
            return Ok(());
        }
        let file = files::follow_links(&self.path);
        let folder = files::folder_of(&file);
        let failed = |cause: io::Error| unwritable(&self.path, &cause);
        fs::create_dir_all(folder).map_err(failed)?;
        tempfile::tempfile_in(folder).map_err(failed)?;
        Ok(())
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Diagnostic> {
        self.prepare()?;
        let written = if self.is_stream {
            let stream = File::options().append(true).open(&self.path);
            stream.and_then(|mut stream| stream.write_all(bytes))
        } else {
            files::replace(&self.path, bytes, |file| self.check_replaceable(file))
        };
        written.map_err(|cause| self.explain(&cause))
    }

    fn explain(&self, cause: &io::Error) -> Diagnostic {
        if cause.kind() != io::ErrorKind::AlreadyExists {
            return unwritable(&self.path, cause);
        }
        let title = format!(
            "{} exists and is another kind of file, so it was not replaced",
            self.path.display()
        );
        Diagnostic::new(title).help("name another file for the output, or remove this one")
    }

    fn check_replaceable(&self, path: &Path) -> io::Result<()> {
        let mut file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => opened?,
        };
        if file.metadata()?.len() == 0 || (self.is_own)(&mut file)? {
            return Ok(());
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    /// The same for every spelling of the path.
    fn identity(&self) -> PathBuf {
        let file = files::follow_links(&self.path);
        match (files::folder_of(&file).canonicalize(), file.file_name()) {
            (Ok(folder), Some(name)) => folder.join(name),
            _ => std::path::absolute(&file).unwrap_or(file),
        }
    }
}

/// Refuses two outputs to one file, of which only the last would stay.
pub fn check_distinct<'a>(destinations: impl IntoIterator<Item = &'a Destination>) -> Result<(), Diagnostic> {
    let mut seen = Vec::new();
    for destination in destinations {
        let identity = destination.identity();
        if !destination.is_stream && seen.contains(&identity) {
            return Err(unwritable(&destination.path, &"it is named for two outputs"));
        }
        seen.push(identity);
    }
    Ok(())
}

pub fn starts_with(file: &mut File, opening: &[u8]) -> io::Result<bool> {
    let mut found = Vec::new();
    file.take(opening.len() as u64).read_to_end(&mut found)?;
    Ok(found == opening)
}
