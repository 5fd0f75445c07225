//! Holds a test back while its parallelism group is full, in this process and in others, as under nextest.

use super::{Failure, FailureKind};
use crate::ground::folders;
use crate::ground::slots::{self, Slot};
use crate::test_files::config::Settings;

/// The test may run for as long as the slot is held. There is none for a test in no group.
pub fn wait_for_turn(settings: &Settings) -> Result<Option<Slot>, Box<Failure>> {
    let Some(group) = &settings.parallelism_group else {
        return Ok(None);
    };
    let resource = folders::name_for((&settings.root, &group.name));
    match slots::acquire(&slots::folder(), &resource, group.limit.get()) {
        Ok(slot) => Ok(Some(slot)),
        Err(cause) => {
            let title = format!("cannot take a turn in the group `{}`: {cause}", group.name);
            Err(Box::new(FailureKind::Malformed.saying(title)))
        }
    }
}
