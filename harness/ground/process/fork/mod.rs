//! Loads each large tool once and forks it for each command, since loading takes longer than most tests' work.
//!
//! `tool` says which commands may be forked and `binary` which programs. `preload` is the library that serves them,
//! `libraries` tells when a loaded tool is out of date, and `shelf` bounds how many there are. Whenever anything here
//! gives `None`, the command is spawned plainly.

mod binary;
mod libraries;
#[path = "preload/protocol.rs"]
mod protocol;
mod shelf;
mod tool;

// Only `build.rs` compiles this. Naming it here lets rustfmt find it.
#[cfg(any())]
#[path = "preload/lib.rs"]
mod preload;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;

use rustix::net::{RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use self::libraries::{Libraries, LoaderTrace};
use self::shelf::Shelf;
use super::{Child, Command, Environment, Status};
use crate::ground::memo::lock;

const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

/// After so many commands, a chunk of code is copied if the average command maps so many of its pages. The less a
/// chunk is used, the more commands it takes to pay for its copy.
const PINNING_ROUNDS: [(usize, u32); 2] = [(24, 192), (400, 48)];
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

static SHELF: LazyLock<Mutex<Shelf>> = LazyLock::new(Mutex::default);

struct Tool {
    /// How many commands are spawned before it is loaded.
    spawned_first: usize,
    uses: AtomicUsize,
    loaded: OnceLock<Option<LoadedTool>>,
    idle: Mutex<Vec<Server>>,
}

/// The process that servers are forked from. It and they exit when their sockets close.
struct LoadedTool {
    socket: Mutex<UnixStream>,
    libraries: Libraries,
    /// For each round of pinning that has begun, a socket that closes when it is done.
    pinnings: [OnceLock<Option<UnixStream>>; PINNING_ROUNDS.len()],
    _process: Child,
}

struct Server {
    socket: UnixStream,
    /// How many rounds of pinning were done when it was made.
    rounds: usize,
}

/// A command that runs as a fork.
pub struct Fork {
    tool: Arc<Tool>,
    /// `None` once it has gone back to its tool.
    server: Option<Server>,
}

pub fn expect_tests(count: usize) {
    lock(&SHELF).expected_tests = count;
}

/// A server that is ready to fork for `command`.
pub fn reserve(command: &Command, stderr: BorrowedFd) -> Option<Fork> {
    if !command.may_fork || PRELOAD.is_empty() || !tool::suits(command, stderr) {
        return None;
    }
    let env = shared_environment(command.env.as_ref()?);
    let key = (
        command.program.clone(),
        libraries::identity(&command.program),
        command.own_name().to_owned(),
        Arc::clone(&env),
    );
    let tool = lock(&SHELF).get(&key);
    let uses = tool.uses.fetch_add(1, Ordering::Relaxed);
    if uses < tool.spawned_first {
        return None;
    }
    let loaded = tool.loaded.get_or_init(|| LoadedTool::start(command, &env)).as_ref()?;
    if loaded.libraries.have_changed() {
        lock(&SHELF).forget(&key);
        return None;
    }
    // Unloading waits for a process, so it comes after the lock is released.
    let unloaded = lock(&SHELF).keep_loaded(key);
    drop(unloaded);
    let rounds = loaded.pinned_rounds(uses);
    let server = match tool.take_idle(rounds) {
        Some(server) => server,
        None => loaded.new_server(rounds).ok()?,
    };
    Some(Fork {
        tool,
        server: Some(server),
    })
}

fn shared_environment(env: &Arc<Environment>) -> Arc<Environment> {
    let mut shared = Arc::clone(env);
    for name in protocol::COMMAND_VARIABLES {
        if env.contains_key(OsStr::new(name)) {
            Arc::make_mut(&mut shared).insert(name.into(), OsString::new());
        }
    }
    shared
}

impl Tool {
    fn new(spawned_first: usize) -> Arc<Self> {
        Arc::new(Self {
            spawned_first,
            uses: AtomicUsize::new(0),
            loaded: OnceLock::new(),
            idle: Mutex::default(),
        })
    }

    /// Servers from before the last round of pinning are dropped as they come up.
    fn take_idle(&self, rounds: usize) -> Option<Server> {
        loop {
            let server = lock(&self.idle).pop()?;
            if server.rounds >= rounds {
                return Some(server);
            }
        }
    }
}

impl LoadedTool {
    fn start(command: &Command, env: &Environment) -> Option<Self> {
        let loader = binary::obedient_loader(&command.program)?;
        let mut library = File::from(rustix::fs::memfd_create("warpcheck", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
        library.write_all(PRELOAD).ok()?;
        let listing = LoaderTrace::of(&loader, &command.program, env, library.try_clone().ok()?)?;
        if !binary::is_worth_loading(&command.program, &listing.loaded) {
            return None;
        }
        let libraries = Libraries::watch(&listing);
        let mut env = env.clone();
        env.extend(protocol::LOADER_VARIABLES.map(|(name, value)| (name.into(), value.into())));
        let (socket, theirs) = UnixStream::pair().ok()?;
        // The tool never gets as far as this argument. The trial needs one, to see whether a library reads it.
        let version = Command {
            called_as: command.called_as.clone(),
            folder: Some("/".into()),
            env: Some(Arc::new(env)),
            ..Command::new(&command.program).args(["--version"])
        };
        let streams = [theirs.into(), library.into(), io::pipe().ok()?.1.into()];
        let process = Child::start(&version, streams).ok()?;
        socket.set_read_timeout(Some(ANSWER_LIMIT)).ok()?;
        let is_ready = read_number(&socket).ok()? == protocol::READY;
        is_ready.then(|| Self {
            socket: Mutex::new(socket),
            libraries,
            pinnings: Default::default(),
            _process: process,
        })
    }

    /// Starts the round that is due, and returns how many are done. A round takes as long as dozens of commands, so
    /// none of them waits for it.
    fn pinned_rounds(&self, uses: usize) -> usize {
        let mut done = 0;
        for (pinning, (after, hot_pages)) in self.pinnings.iter().zip(PINNING_ROUNDS) {
            if uses < after {
                break;
            }
            let socket = pinning.get_or_init(|| self.request(hot_pages).ok());
            if !socket.as_ref().is_some_and(is_readable) {
                break;
            }
            done += 1;
        }
        done
    }

    fn new_server(&self, rounds: usize) -> io::Result<Server> {
        let socket = self.request(protocol::NEW_SERVER)?;
        Ok(Server { socket, rounds })
    }

    fn request(&self, count: u32) -> io::Result<UnixStream> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(ANSWER_LIMIT))?;
        send(&lock(&self.socket), count, &[], [theirs.as_fd(); 3])?;
        Ok(socket)
    }
}

impl Fork {
    /// Returns the pid of the command, which leads its own process group.
    pub fn start(&mut self, command: &Command, streams: &[OwnedFd; 3]) -> io::Result<i32> {
        let folder = match &command.folder {
            Some(folder) => folder.clone(),
            None => std::env::current_dir()?,
        };
        let mut text = Vec::new();
        for word in [folder.as_os_str()].into_iter().chain(tool::words(command)) {
            text.extend_from_slice(word.as_bytes());
            text.push(0);
        }
        let count = command.args.len() as u32 + 1;
        send(self.socket()?, count, &text, streams.each_ref().map(AsFd::as_fd))?;
        loop {
            match read_number(self.socket()?)? {
                -1 => return Err(io::Error::other("the fork did not start")),
                pid @ ..-1 => return Ok(-pid),
                // The status of a fork that was killed while it waited. The next one takes the request.
                _ => {}
            }
        }
    }

    /// Becomes readable when the command ends.
    pub fn exit_signal(&self) -> Option<BorrowedFd<'_>> {
        self.socket().ok().map(AsFd::as_fd)
    }

    pub fn try_wait(&mut self) -> io::Result<Option<Status>> {
        if !is_readable(self.socket()?) {
            return Ok(None);
        }
        self.wait().map(Some)
    }

    /// Waits for the command, and frees its server for the next one.
    pub fn wait(&mut self) -> io::Result<Status> {
        let status = ExitStatus::from_raw(read_number(self.socket()?)?);
        lock(&self.tool.idle).extend(self.server.take());
        Ok(status.into())
    }

    fn socket(&self) -> io::Result<&UnixStream> {
        match &self.server {
            Some(server) => Ok(&server.socket),
            None => Err(io::Error::other("the fork has ended")),
        }
    }
}

/// Whether a read would return at once, with bytes, the end or an error.
fn is_readable(socket: &UnixStream) -> bool {
    let peeked = rustix::net::recv(socket, &mut [0; 4], RecvFlags::DONTWAIT | RecvFlags::PEEK);
    !matches!(peeked, Err(rustix::io::Errno::AGAIN))
}

fn read_number(mut socket: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    socket.read_exact(&mut bytes)?;
    Ok(i32::from_ne_bytes(bytes))
}

fn send(mut socket: &UnixStream, count: u32, text: &[u8], streams: [BorrowedFd; 3]) -> io::Result<()> {
    let header = protocol::Header {
        count,
        length: text.len() as u32,
    };
    let message = [&header.count.to_ne_bytes(), &header.length.to_ne_bytes(), text].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(&streams));
    let sent = rustix::net::sendmsg(socket, &[IoSlice::new(&message)], &mut rights, SendFlags::NOSIGNAL)?;
    socket.write_all(&message[sent..])
}
