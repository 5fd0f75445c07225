//! The machinery that tests are run with. Uses `ground`, and knows nothing of tests or cells.

pub mod device;
pub mod emulator;
pub mod filecheck;
pub mod functions;
pub mod inspect;
pub mod lit;
pub mod matcher;
pub mod rename;
pub mod respelling;
pub mod shell;
pub mod toolchain;
