//! `warpcheck bless`.

use crate::diagnostic::Diagnostic;

#[derive(clap::Args)]
pub struct Bless {}

impl Bless {
    pub fn main(self) -> Result<u8, Diagnostic> {
        Err(Diagnostic::new("bless is not built yet"))
    }
}
