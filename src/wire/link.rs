//! The caller's end of the socket: reaching a server, starting one, and outlasting its restarts.

use std::io::{self, ErrorKind};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use super::keeper::Halt;
use super::{Answer, Identity, Op, Request, Response};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::channel::{self, Incoming};
use crate::os::{duplex, files, lock, process};

/// How long a fleet that is alive may take to answer: a start replays the whole journal.
const PATIENCE: Duration = Duration::from_secs(30);

/// How often a request is sent before giving up, since it may be what ends the server.
const ATTEMPTS: usize = 8;

/// Waits until `attempt` gives something, or `patience` runs out. There is no event for another process's start.
pub fn retry<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let (start, mut pause) = (Instant::now(), Duration::from_micros(500));
    loop {
        let outcome = attempt();
        if outcome.is_some() || start.elapsed() > patience {
            return outcome;
        }
        thread::sleep(pause);
        pause = (pause * 3 / 2).min(Duration::from_millis(50));
    }
}

/// One connection to a fleet's server.
pub struct Link {
    paths: FleetPaths,
    socket: UnixStream,
    incoming: Incoming,
}

impl Link {
    /// Reaches the fleet, which must be running.
    pub fn connect(paths: &FleetPaths) -> Result<Self> {
        Self::reach(paths, false, PATIENCE)
    }

    /// The same, but gives up sooner on a server that is starting.
    pub fn connect_within(paths: &FleetPaths, patience: Duration) -> Result<Self> {
        Self::reach(paths, false, patience)
    }

    /// Reaches the fleet, starting it if need be.
    pub fn start(paths: &FleetPaths) -> Result<Self> {
        Self::reach(paths, true, PATIENCE)
    }

    fn reach(paths: &FleetPaths, may_start: bool, patience: Duration) -> Result<Self> {
        files::check_owner(paths.socket_folder())?;
        let mut started = false;
        let mut attempt = || {
            match UnixStream::connect(&paths.socket) {
                Ok(socket) => return Ok(Some(socket)),
                Err(error) => check_reachable(paths, &error)?,
            }
            // Only the lock proves a fleet dead: a busy server may refuse a connection too.
            match (paths.is_running(), Halt::read(paths)) {
                (true, Some(halt)) if halt.keeper_pid.is_some() && halt.binary.is_none() => Err(halt.reason),
                (true, _) => Ok(None),
                (false, Some(halt)) if started => Err(halt.reason),
                (false, None) if started => Err(see_log(paths, "the fleet did not start")),
                (false, _) if may_start => {
                    started = start_keeper(paths)?;
                    Ok(None)
                }
                (false, _) => Err(refusal!(
                    format!("no fleet is running in {}", paths.project.display()),
                    "start it with `fleet` or `fleet start`; `fleet ls` lists those that run"
                )),
            }
        };
        let socket = retry(patience, || attempt().transpose());
        let socket =
            socket.unwrap_or_else(|| Err(see_log(paths, "the fleet is running, but does not answer")))?;
        Ok(Self { paths: paths.clone(), socket, incoming: Incoming::default() })
    }

    pub fn socket(&self) -> &UnixStream {
        &self.socket
    }

    pub fn send(&self, request: &Request, fd: Option<BorrowedFd>) -> io::Result<()> {
        channel::send(&self.socket, request, fd)
    }

    /// The server's next line; none once the connection has ended.
    pub fn receive(&mut self) -> Result<Option<Response>> {
        match self.incoming.receive(&self.socket) {
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(refusal!(
                "the server's answer cannot be read: {error}",
                "it is of another version; run `fleet restart`"
            )),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Err(see_log(&self.paths, "the server did not answer in time"))
            }
            received => Ok(received.ok().flatten()),
        }
    }

    /// Sends a request and waits for its answer, through any restart of the server.
    pub fn ask(&mut self, request: &Request) -> Result<Answer> {
        for _ in 0..ATTEMPTS {
            // A refusal may be waiting even though the request could not be sent whole.
            let _ = self.send(request, None);
            match self.receive()? {
                Some(Response::Done { answer, .. }) => return Ok(answer),
                Some(Response::Refused { refusal, .. }) => return Err(refusal),
                _ => *self = Self::connect(&self.paths)?,
            }
        }
        Err(see_log(&self.paths, "the server kept ending before it answered"))
    }

    pub fn call(&mut self, identity: &Identity, verb: &str, args: Value) -> Result<Answer> {
        self.ask(&Request::new(identity, Op::Call { verb: verb.to_owned(), args }))
    }

    /// Says that the mail in `answer` has been written out.
    pub fn confirm(&mut self, identity: &Identity, answer: Answer) -> Result<()> {
        if !answer.receipt.is_empty() {
            self.ask(&Request::new(identity, Op::Confirm { receipt: answer.receipt }))?;
        }
        Ok(())
    }
}

/// Asks the server from a task of its own event loop, so that a long call takes no thread.
pub async fn ask_within(socket: PathBuf, request: Request) -> Result<Answer> {
    let asked =
        async { Ok(serde_json::from_slice(&duplex::ask(&socket, &channel::line(&request)?).await?)?) };
    match asked
        .await
        .map_err(|error: io::Error| refusal!("the home's server did not answer: {error}", "call again"))?
    {
        Response::Done { answer, .. } => Ok(answer),
        Response::Refused { refusal, .. } => Err(refusal),
        _ => refuse!("the home's server did not answer", "call again"),
    }
}

fn see_log(paths: &FleetPaths, what: &str) -> Refusal {
    refusal!(what, format!("its log is {}", paths.log().display()))
}

/// Refuses a socket that waiting would not open.
fn check_reachable(paths: &FleetPaths, error: &io::Error) -> Result<()> {
    let hint = match error.kind() {
        ErrorKind::NotFound
        | ErrorKind::ConnectionRefused
        | ErrorKind::WouldBlock
        | ErrorKind::Interrupted => {
            return Ok(());
        }
        ErrorKind::PermissionDenied => {
            "a sandbox may be refusing the socket; an agent can use fleet's MCP tools"
        }
        ErrorKind::InvalidInput => "set FLEET_RUNTIME_DIR to a shorter path",
        _ => "check FLEET_RUNTIME_DIR, and the limit on open files",
    };
    Err(refusal!(format!("cannot reach the fleet at {}: {error}", paths.socket.display()), hint))
}

/// Starts a keeper, which starts the server. False if someone else holds the lock.
fn start_keeper(paths: &FleetPaths) -> Result<bool> {
    paths.check_in_place()?;
    files::private_folder(&paths.state)?;
    let taken = lock::take(&paths.lock()).map_err(|error| files::refusal("lock", &paths.lock(), &error))?;
    let Some(lock) = taken else { return Ok(false) };
    paths.record()?;
    Halt::clear(paths);
    let log = files::append_lines(&paths.log(), b"")
        .map_err(|error| files::refusal("write", &paths.log(), &error))?;
    let mut keeper = Command::new(process::own_path());
    keeper.arg("keeper").arg(&paths.state).current_dir("/").stdin(lock).stdout(Stdio::null()).stderr(log);
    let mut child = keeper.spawn().map_err(|error| files::refusal("run", &process::own_path(), &error))?;
    // Reaped in case it ends while this process, perhaps a client, lives on.
    thread::spawn(move || child.wait());
    Ok(true)
}
