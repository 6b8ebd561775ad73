//! Processes: our own and others'.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::OnceLock;
use std::{fmt, io};

use rustix::process::{self, Pid, Resource};

use crate::domain::prelude::*;

pub use rustix::process::Signal;

/// How a pane's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// The machine or the fleet went down around it.
    Shutdown,
    /// It outlived the keeper that was its parent, so nobody was told how it ended.
    Unknown,
}

impl Exit {
    /// Whether this is how the system ends processes when it shuts down.
    pub fn is_by_shutdown(self) -> bool {
        matches!(
            self,
            Self::Shutdown | Self::Unknown | Self::Signal(libc::SIGHUP | libc::SIGTERM | libc::SIGKILL)
        )
    }

    /// Whether the process failed by itself. A kill comes from outside, and says nothing against it.
    pub fn is_crash(self) -> bool {
        !matches!(self, Self::Code(0) | Self::Signal(libc::SIGKILL) | Self::Unknown)
    }

    /// The status that a shell would report.
    pub fn code(self) -> Option<i32> {
        match self {
            Self::Code(code) => Some(code),
            Self::Signal(signal) => Some(128 + signal),
            Self::Shutdown | Self::Unknown => None,
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit {code}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::Shutdown => f.write_str("shut down"),
            Self::Unknown => f.write_str("exited"),
        }
    }
}

/// The path of this program, as it was when first asked for: the system's answer goes stale at an upgrade.
///
/// If it was started through a link, it is that link, which a package manager moves on to the next version.
pub fn own_path() -> PathBuf {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    let find = || {
        let Ok(real) = std::env::current_exe().and_then(|file| file.canonicalize()) else {
            return "fleet".into();
        };
        let typed = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let folders = match typed.components().count() {
            1 => std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect(),
            _ => vec![std::env::current_dir().unwrap_or_default()],
        };
        let leads_here =
            |link: &PathBuf| link.is_absolute() && link.canonicalize().is_ok_and(|file| file == real);
        let link = folders.iter().map(|folder| folder.join(&typed).components().collect()).find(leads_here);
        link.filter(|link| !link.components().any(|step| step == std::path::Component::ParentDir))
            .unwrap_or(real)
    };
    PATH.get_or_init(find).clone()
}

/// Leaves the login's session, drops what was inherited, and takes over standard input's descriptor.
pub fn become_daemon() -> io::Result<OwnedFd> {
    portable_pty::unix::close_random_fds();
    // Fails only in a group leader, which a process that we started is not.
    let _ = process::setsid();
    let inherited = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    Ok(inherited)
}

/// Allows this process as many descriptors as it may have. Panes are the keeper's children, and keep theirs.
pub fn raise_descriptor_limit() {
    let limit = process::getrlimit(Resource::Nofile);
    // macOS states no hard limit, and refuses more than its OPEN_MAX.
    let current = limit.maximum.or(Some(10_240)).max(limit.current);
    let _ = process::setrlimit(Resource::Nofile, process::Rlimit { current, ..limit });
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(number).ok().filter(|number| *number > 1)?)
}

/// Signals one process. That it has already gone is no fault.
pub fn signal(number: u32, signal: Signal) {
    if let Some(pid) = pid(number) {
        let _ = process::kill_process(pid, signal);
    }
}

/// Signals the group that a pane's process leads.
pub fn signal_group(leader: u32, signal: Signal) {
    if let Some(pid) = pid(leader) {
        let _ = process::kill_process_group(pid, signal);
    }
}

/// A child that has ended, if there is one.
pub fn reap() -> Option<(u32, Exit)> {
    let (pid, status) = process::wait(process::WaitOptions::NOHANG).ok()??;
    let exit = status.exit_status().map(Exit::Code).or(status.terminating_signal().map(Exit::Signal));
    Some((pid.as_raw_pid().unsigned_abs(), exit.unwrap_or(Exit::Unknown)))
}

pub fn user_id() -> u32 {
    process::geteuid().as_raw()
}

/// This machine's name, fit for a file name.
pub fn host_name() -> String {
    let name = rustix::system::uname().nodename().to_string_lossy().to_lowercase();
    let name: String = name.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '-').collect();
    if name.is_empty() { "localhost".to_owned() } else { name }
}

/// 64 random bits.
pub fn random() -> u64 {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    high ^ low
}
