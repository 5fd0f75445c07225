//! The `filecheck` command.

pub fn main(_args: &[std::ffi::OsString], _streams: &mut crate::streams::Streams) -> u8 {
    2
}
