//! The members of a static archive. Each is a module, and may hold others.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::archive::{ArchiveFile, ArchiveMember};
use rustc_hash::FxHashMap;

use super::{Container, ExtractedModule, Extraction, LinkState, ModuleOrigin};
use crate::engines::inspect::load;
use crate::engines::inspect::names::lossy;
use crate::ground::obstacle::Obstacle;

pub fn extract(
    extraction: &mut Extraction,
    bytes: &[u8],
    path: Option<&Path>,
    is_host_only: bool,
) -> Result<(), Obstacle> {
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    // Only the index shows that an archive was cut between two members.
    for symbol in archive.symbols().map_err(damaged)?.into_iter().flatten() {
        archive.member(symbol.map_err(damaged)?.offset()).map_err(damaged)?;
    }
    let mut namesakes = FxHashMap::<_, usize>::default();
    for member in archive.members() {
        let member = member.map_err(damaged)?;
        let own_name = lossy(member.name());
        let count = namesakes.entry(member.name()).or_default();
        *count += 1;
        let name = match *count {
            1 => own_name.clone(),
            count => format!("{own_name}#{count}"),
        };
        let content = content(&member, bytes, path)?;
        if Container::detect(&content).is_none() {
            let file = extraction.save(&content)?;
            extraction.modules.push(ExtractedModule {
                name: name.clone(),
                file,
                architecture: None,
                link_state: LinkState::Final,
            });
        }
        if !is_host_only {
            let origin = ModuleOrigin::new(format!("{name}/"), Path::new(&own_name));
            extraction.take_device_code(&content, &origin);
        }
    }
    Ok(())
}

/// A thin archive only names its members, relative to its own folder.
fn content<'a>(member: &ArchiveMember<'a>, archive: &'a [u8], path: Option<&Path>) -> Result<Cow<'a, [u8]>, Obstacle> {
    if !member.is_thin() {
        return member.data(archive).map(Cow::Borrowed).map_err(damaged);
    }
    let Some(path) = path else {
        let cause = "a thin archive's members are beside it, so name the file instead of piping it";
        return Err(Obstacle::Broken(cause.to_owned()));
    };
    let folder = path.parent().unwrap_or(path);
    let file = folder.join(OsStr::from_bytes(member.name()));
    let unreadable = |cause: &dyn std::fmt::Display| {
        let name = lossy(member.name());
        Obstacle::Broken(format!("cannot read `{name}`, a member of this thin archive: {cause}"))
    };
    // Reading a pipe or a terminal would never end.
    if !file.is_file() {
        return Err(unreadable(&"there is no such file"));
    }
    load::file(&file).map(Cow::Owned).map_err(|error| unreadable(&error))
}

fn damaged(error: object::Error) -> Obstacle {
    Obstacle::Broken(format!("truncated or damaged archive: {error}"))
}
