//! Lets the tests of one nextest run share a process, although nextest starts one for each.
//!
//! The first test forks a `server`, which keeps what the command line keeps: probes, loaded tools, configs and a file's
//! compiles. Each test is then a `client` that sends its name. `address` says which tests may share a server. A test
//! that no server takes runs in its own process, with the same verdict. May depend on every layer, and on no subcommand.

mod address;
mod client;
mod server;

use std::io::{self, Write};
use std::os::unix::net::UnixStream;

use serde::{Deserialize, Serialize};

pub use client::ask_server;

use super::trial_result::TrialResult;

/// What differs between the tests of a run. A server has none of these, and leaves a test that uses one to its client.
///
/// The number of the attempt is not among them, so a retry goes to another server, and finds nothing of the first try.
const OWN_VARIABLES: &[&str] = &[
    "NEXTEST_TEST_NAME",
    "NEXTEST_ATTEMPT_ID",
    "NEXTEST_TOTAL_ATTEMPTS",
    "NEXTEST_TEST_GROUP",
    "NEXTEST_TEST_GROUP_SLOT",
    "NEXTEST_TEST_GLOBAL_SLOT",
];

/// What a server answers to a test's name.
#[derive(Serialize, Deserialize)]
enum ServerReply {
    /// Until this, none of the test's commands has run.
    Started,
    Finished(TrialResult),
    /// The client is to run the test itself.
    Declined,
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(&rmp_serde::to_vec(message).map_err(io::Error::other)?)
}

/// An abstract socket has no file to protect it, so each end asks the kernel who the other is.
fn is_own_user(socket: &UnixStream) -> bool {
    let peer = rustix::net::sockopt::socket_peercred(socket);
    peer.is_ok_and(|peer| peer.uid == rustix::process::geteuid())
}
