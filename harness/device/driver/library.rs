//! Loads a driver's functions at run time, so that warpcheck links against none.

use std::ffi::{CString, c_void};

use super::Error;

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
            pub fn load() -> Result<Self, String> {
                use $crate::device::driver::library::reason;
                // SAFETY: a driver's initialisers are made to run in any process, and this one is a worker.
                let library = unsafe { libloading::Library::new($file) }.map_err(reason)?;
                // Never unloaded, so the functions stay valid.
                let library = std::mem::ManuallyDrop::new(library);
                // SAFETY: each type is the one that the API's header declares for that name.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name)).map_err(reason)?,)* }) }
            }
        }
    };
}
pub(super) use functions;

/// The loader's own words, which name the file or the symbol.
pub fn reason(error: libloading::Error) -> String {
    std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
}

/// The text that a driver wrote into `buffer`.
pub fn text(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}

pub fn c_string(bytes: impl Into<Vec<u8>>) -> Result<CString, Error> {
    CString::new(bytes).or(Err(Error::Misuse("the module's text or a kernel's name holds a NUL byte")))
}
