//! Loads a driver's functions at run time, so that warpcheck links against none.

#![allow(unsafe_code, reason = "a driver has only a C interface")]

use std::ffi::{CString, c_void};
use std::mem::ManuallyDrop;

use super::DriverError;
use crate::ground::obstacle::Obstacle;

/// An object of the driver's.
pub type Handle = *mut c_void;

/// Declares a struct of C functions, with a `load` that finds them in a shared library.
macro_rules! functions {
    ($table:ident from $file:literal { $(fn $name:ident($($parameter:ty),* $(,)?) -> $result:ty;)* }) => {
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl $table {
            pub fn load() -> Result<Self, $crate::ground::obstacle::Obstacle> {
                use $crate::engines::device::driver::library::{missing_function, open};
                let library = open($file)?;
                // SAFETY: each type is the one that the API's header declares for that name.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name)).map_err(missing_function)?,)* }) }
            }
        }
    };
}
pub(super) use functions;

/// A library that is absent is `Unsupported`. One that is there and does not load is `Broken`.
pub fn open(file: &str) -> Result<ManuallyDrop<libloading::Library>, Obstacle> {
    // SAFETY: a driver's initialisers are made to run in any process, and this one is a worker.
    match unsafe { libloading::Library::new(file) }.map_err(reason) {
        // Never unloaded, so its functions stay valid.
        Ok(library) => Ok(ManuallyDrop::new(library)),
        Err(reason) if is_absent(file, &reason) => Err(Obstacle::Unsupported(reason)),
        Err(reason) => Err(Obstacle::Broken(format!("cannot load {file}: {reason}"))),
    }
}

/// The loader also says "no such file" of a library that `file` needs, but then its message begins with that name.
fn is_absent(file: &str, reason: &str) -> bool {
    let reason = reason.to_lowercase();
    let file = file.to_lowercase();
    let is_about_file = reason.starts_with(&format!("{file}: ")) || reason.starts_with(&format!("dlopen({file},"));
    is_about_file && reason.contains("no such file")
}

pub fn missing_function(error: libloading::Error) -> Obstacle {
    Obstacle::Broken(reason(error))
}

/// The loader's own words, which name the file or the symbol.
fn reason(error: libloading::Error) -> String {
    match std::error::Error::source(&error) {
        Some(source) => source.to_string(),
        None => error.to_string(),
    }
}

/// The text that a driver wrote into `buffer`.
pub fn text(buffer: &[u8]) -> String {
    let end = memchr::memchr(0, buffer).unwrap_or(buffer.len());
    String::from_utf8_lossy(&buffer[..end]).trim().to_owned()
}

pub fn c_string(bytes: impl Into<Vec<u8>>) -> Result<CString, DriverError> {
    CString::new(bytes).map_err(|_| DriverError::Misuse("the module's text or a kernel's name holds a NUL byte"))
}
