//! `warpcheck lint`.

use crate::diagnostic::Diagnostic;

#[derive(clap::Args)]
pub struct Lint {}

impl Lint {
    pub fn main(self) -> Result<u8, Diagnostic> {
        Err(Diagnostic::new("lint is not built yet"))
    }
}
