//! Runs the tests of a nextest run, each on a thread, until nextest ends or sends no more.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{OWN_VARIABLES, ServerReply, is_own_user, send};
use crate::commands::cli::Suite;
use crate::commands::cli::batch::Batch;
use crate::commands::cli::options::SharedOptions;
use crate::commands::cli::trial_result::TrialResult;
use crate::execute::{RecentFiles, Runner, Schedule, Ticket};
use crate::ground::errand::Errand;
use crate::ground::test_name::TestName;
use crate::ground::{ending, workers};
use crate::plan::{Plan, Selection};
use crate::test_files::discover::{self, TestFile};

/// An idle server holds loaded tools and a device while nextest runs other tests. A later test starts a new one.
const IDLE_LIMIT: Duration = Duration::from_secs(2);

struct SuiteServer {
    suite: Suite,
    /// `None` if the suite cannot be run. Each client then finds the error itself.
    opened: OnceLock<Option<OpenedSuite>>,
}

struct OpenedSuite {
    options: SharedOptions,
    runner: Arc<Runner>,
    files_by_name: HashMap<String, TestFile>,
    recent: RecentFiles,
}

/// `nextest` becomes readable when that process ends.
pub fn serve(suite: &Suite, listener: &UnixListener, nextest: &OwnedFd) {
    let server = Arc::new(SuiteServer {
        suite: suite.clone(),
        opened: OnceLock::new(),
    });
    // Clients that are still queued see the socket close, and run their tests themselves.
    let _ = ending::supervise(|| {
        let _ = accept_clients(&server, listener, nextest);
        ending::on_dismissal()
    });
}

fn accept_clients(server: &Arc<SuiteServer>, listener: &UnixListener, nextest: &OwnedFd) -> io::Result<()> {
    let idle_limit = Timespec::try_from(IDLE_LIMIT).ok();
    let running_tests = || Arc::strong_count(server) - 1;
    loop {
        let was_idle = running_tests() == 0;
        let mut watched = [
            PollFd::new(nextest, PollFlags::IN),
            PollFd::new(listener, PollFlags::IN),
        ];
        match poll(&mut watched, idle_limit.as_ref()) {
            Ok(0) if was_idle => return Ok(()),
            Ok(0) | Err(rustix::io::Errno::INTR) => continue,
            polled => polled?,
        };
        if !watched[0].revents().is_empty() {
            return Ok(());
        }
        let Ok((client, _)) = listener.accept() else {
            // It is out of descriptors for now, and the running tests must not pay for that.
            std::thread::sleep(Duration::from_millis(10));
            continue;
        };
        let wanted = running_tests() + 1;
        if is_own_user(&client) && workers::count(Some(wanted)) == wanted {
            let server = Arc::clone(server);
            // If the system refuses a thread, the client's socket closes.
            let _ = workers::thread().spawn(move || server.answer(Arc::new(client)));
        }
    }
}

impl SuiteServer {
    fn answer(&self, client: Arc<UnixStream>) {
        let Ok(name) = rmp_serde::from_read::<_, String>(BufReader::new(&*client)) else {
            return;
        };
        let Some(suite) = self.opened.get_or_init(|| OpenedSuite::open(&self.suite)) else {
            return;
        };
        let errand = Errand {
            client: Arc::clone(&client),
            own_variables: OWN_VARIABLES,
        };
        let verdict = errand.run(|| suite.run(&name, &client)).flatten();
        let _ = send(&client, &verdict.map_or(ServerReply::Declined, ServerReply::Finished));
    }
}

impl OpenedSuite {
    fn open(suite: &Suite) -> Option<Self> {
        let options = suite.options().ok()?;
        let request = options.resolve().ok()?;
        let files = discover::discover(&suite.paths, &request.overrides.params).ok()?.files;
        Some(Self {
            options,
            runner: Arc::new(Runner::new(request)),
            files_by_name: files.into_iter().map(|file| (file.name.clone(), file)).collect(),
            recent: RecentFiles::default(),
        })
    }

    /// Plans the test by itself, as its client would.
    fn run(&self, name: &str, client: &UnixStream) -> Option<TrialResult> {
        let file = TestName::readings(name).find_map(|name| self.files_by_name.get(name.file()))?;
        let plan = Plan::new(&self.runner.request, vec![file.clone()], &Selection::exactly(name), 1).ok()?;
        let ticket = Ticket {
            file: 0,
            case: plan.cases().position(|case| case.name.as_str() == name)?,
        };
        let batch = Batch {
            options: self.options.clone(),
            runner: Arc::clone(&self.runner),
            schedule: Schedule::new(plan),
        };
        send(client, &ServerReply::Started).ok()?;
        let schedule = &batch.schedule;
        let outcome = self
            .recent
            .run(&self.runner, schedule.file(ticket), schedule.case(ticket));
        Some(TrialResult::of(&batch.record(ticket, outcome)))
    }
}
