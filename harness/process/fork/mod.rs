//! Loads each LLVM tool once and forks it for each command, since loading takes longer than most tests' work.
//!
//! `tool` says which commands may be forked, and `preload` is the library that serves them. Whenever anything here
//! gives `None`, the command is spawned plainly.

#[path = "preload/protocol.rs"]
mod protocol;
mod tool;

// Only `build.rs` compiles this. Naming it here lets rustfmt find it.
#[cfg(any())]
#[path = "preload/lib.rs"]
mod preload;

use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;

use rustix::net::{RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use super::{Child, Command, Environment, Status};
use crate::memo::{Memo, lock};

const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

/// Starting a server costs about two spawns, so the first commands of a tool are spawned.
const SPAWNED_FIRST: usize = 2;
/// After this many commands there are likely enough to come to pay for copying the tool's hot code.
const PIN_AFTER: usize = 24;
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

/// A program's file as it is now, with the environment that it is loaded in.
type Key = (PathBuf, [i64; 3], Arc<Environment>);

#[derive(Default)]
struct Tool {
    uses: AtomicUsize,
    loaded: OnceLock<Option<Loaded>>,
    idle: Mutex<Vec<Server>>,
}

/// The process that servers are forked from. It and they exit when their sockets close.
struct Loaded {
    socket: Mutex<UnixStream>,
    process: Child,
}

struct Server {
    socket: UnixStream,
    is_pinned: bool,
}

/// A command that runs as a fork.
pub struct Fork {
    tool: Arc<Tool>,
    /// `None` once it has gone back to its tool.
    server: Option<Server>,
}

/// A server that is ready to fork for `command`.
pub fn reserve(command: &Command) -> Option<Fork> {
    static TOOLS: LazyLock<Memo<Key, Arc<Tool>>> = LazyLock::new(Memo::default);
    if !command.may_fork || PRELOAD.is_empty() || !tool::suits(command) {
        return None;
    }
    let file = command.program.metadata().ok()?;
    let identity = [file.ino().cast_signed(), file.ctime(), file.ctime_nsec()];
    let tool = TOOLS.get((command.program.clone(), identity, command.env.clone()?), Arc::default);
    let uses = tool.uses.fetch_add(1, Ordering::Relaxed);
    let loaded = (uses >= SPAWNED_FIRST).then(|| tool.loaded.get_or_init(|| Loaded::start(command)))?.as_ref()?;
    let is_pinned = uses >= PIN_AFTER;
    let idle = std::iter::from_fn(|| lock(&tool.idle).pop()).find(|server| server.is_pinned || !is_pinned);
    let server = idle.or_else(|| loaded.new_server(is_pinned).ok())?;
    Some(Fork { tool, server: Some(server) })
}

impl Loaded {
    fn start(command: &Command) -> Option<Self> {
        let mut env = Environment::clone(command.env.as_ref()?);
        env.insert(protocol::INITIALISERS.to_str().ok()?.into(), tool::initialisers(&command.program)?.into());
        // The library is the new process's standard output, so it needs no file and no folder that allows code.
        env.extend([("LD_PRELOAD".into(), "/proc/self/fd/1".into()), ("LD_BIND_NOW".into(), "1".into())]);
        // A heap in huge pages spares a long compile most of its page faults.
        env.insert("GLIBC_TUNABLES".into(), "glibc.malloc.hugetlb=1".into());
        let mut library = File::from(rustix::fs::memfd_create("warpcheck", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
        library.write_all(PRELOAD).ok()?;
        let (socket, theirs) = UnixStream::pair().ok()?;
        // Should the preload fail, the tool only prints its version.
        let version = Command { folder: Some("/".into()), ..Command::new(&command.program).args(["--version"]) };
        let streams = [theirs.into(), library.into(), io::pipe().ok()?.1.into()];
        let process = Child::start(&Command { env: Some(Arc::new(env)), ..version.clone() }, streams).ok()?;
        let loaded = Self { socket: Mutex::new(socket), process };
        loaded.works(&version).is_ok_and(|works| works).then_some(loaded)
    }

    /// Whether the process has one thread, and a fork of it flushes its output and exits well.
    fn works(&self, version: &Command) -> io::Result<bool> {
        let mut fork = Fork { tool: Arc::default(), server: Some(self.new_server(false)?) };
        let (mut output, theirs) = UnixStream::pair()?;
        output.set_read_timeout(Some(ANSWER_LIMIT))?;
        fork.start(version, &[File::open("/dev/null")?.into(), theirs.into(), io::pipe()?.1.into()])?;
        let has_output = output.read_to_end(&mut Vec::new())? > 0;
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.process.pid()))?.count();
        Ok(fork.wait()?.success() && has_output && threads == 1)
    }

    fn new_server(&self, is_pinned: bool) -> io::Result<Server> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(ANSWER_LIMIT))?;
        let count = if is_pinned { protocol::PIN_HOT_PAGES } else { 0 };
        send(&lock(&self.socket), count, &[], [theirs.as_fd(); 3])?;
        Ok(Server { socket, is_pinned })
    }
}

impl Fork {
    /// Returns the pid of the command, which leads its own process group.
    pub fn start(&mut self, command: &Command, streams: &[OwnedFd; 3]) -> io::Result<i32> {
        let folder = command.folder.clone().map_or_else(std::env::current_dir, Ok)?;
        let words =
            [folder.as_os_str(), command.program.as_os_str()].into_iter().chain(command.args.iter().map(|arg| &**arg));
        let text: Vec<u8> = words.flat_map(|word| word.as_bytes().iter().copied().chain([0])).collect();
        send(self.socket()?, command.args.len() as u32 + 1, &text, streams.each_ref().map(AsFd::as_fd))?;
        loop {
            match self.read_number()? {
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
        match rustix::net::recv(self.socket()?, &mut [0; 4], RecvFlags::DONTWAIT | RecvFlags::PEEK) {
            Err(rustix::io::Errno::AGAIN) => Ok(None),
            _ => self.wait().map(Some),
        }
    }

    /// Waits for the command, and frees its server for the next one.
    pub fn wait(&mut self) -> io::Result<Status> {
        let status = ExitStatus::from_raw(self.read_number()?);
        lock(&self.tool.idle).extend(self.server.take());
        Ok(status.into())
    }

    fn socket(&self) -> io::Result<&UnixStream> {
        self.server.as_ref().map(|server| &server.socket).ok_or_else(|| io::Error::other("the fork has ended"))
    }

    fn read_number(&self) -> io::Result<i32> {
        let mut bytes = [0; 4];
        self.socket()?.read_exact(&mut bytes).map(|()| i32::from_ne_bytes(bytes))
    }
}

fn send(mut socket: &UnixStream, count: u32, text: &[u8], streams: [BorrowedFd; 3]) -> io::Result<()> {
    let header = protocol::Header { count, length: text.len() as u32 };
    let message = [&header.count.to_ne_bytes(), &header.length.to_ne_bytes(), text].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(&streams));
    let sent = rustix::net::sendmsg(socket, &[IoSlice::new(&message)], &mut rights, SendFlags::NOSIGNAL)?;
    socket.write_all(&message[sent..])
}
