//! Processes: our own and others'.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use rustix::process::{self, Pid, Resource, Signal};
use serde::{Deserialize, Serialize};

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
pub fn own_path() -> PathBuf {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    PATH.get_or_init(|| std::env::current_exe().unwrap_or_else(|_| "fleet".into())).clone()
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
    let _ = process::setrlimit(Resource::Nofile, process::Rlimit { current: limit.maximum, ..limit });
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(number).ok().filter(|number| *number > 1)?)
}

/// Signals one process. That it has already gone is no fault.
pub fn signal(number: u32, signal: Signal) {
    let _ = pid(number).map(|pid| process::kill_process(pid, signal));
}

/// Signals the group that a pane's process leads.
pub fn signal_group(leader: u32, signal: Signal) {
    let _ = pid(leader).map(|pid| process::kill_process_group(pid, signal));
}

/// A child that has ended, if there is one.
pub fn reap() -> Option<(u32, Exit)> {
    let (pid, status) = process::wait(process::WaitOptions::NOHANG).ok()??;
    let exit = status.exit_status().map(Exit::Code).or(status.terminating_signal().map(Exit::Signal));
    Some((pid.as_raw_pid().unsigned_abs(), exit.unwrap_or(Exit::Unknown)))
}

/// The current folder of a process, where the system tells.
pub fn folder_of(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|folder| folder.is_dir())
}

/// The processes that were started with this variable, where the system tells.
pub fn with_variable(name: &str, value: &str) -> Vec<u32> {
    let wanted = format!("{name}={value}");
    let has_it = |pid: &u32| {
        let variables = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        variables.split(|&byte| byte == 0).any(|variable| variable == wanted.as_bytes())
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(has_it).collect()
}

/// This machine's name, fit for a file name.
pub fn host_name() -> String {
    let name = rustix::system::uname().nodename().to_string_lossy().to_lowercase();
    let name: String = name.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '-').collect();
    if name.is_empty() { "localhost".to_owned() } else { name }
}

/// Names the time since this machine came up, where the system tells.
pub fn boot() -> Option<&'static str> {
    static BOOT: OnceLock<Option<String>> = OnceLock::new();
    BOOT.get_or_init(|| std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok())
        .as_deref()
        .map(str::trim)
}

/// 64 random bits.
pub fn random() -> u64 {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    high ^ low
}

/// The device and inode of each file that a process of this user has open for writing, where the system tells.
pub fn files_being_written() -> HashSet<(u64, u64)> {
    let list =
        |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let descriptors = list("/proc".into()).flat_map(|process| list(process.join("fd")));
    // The link that stands for a descriptor has the permissions with which it was opened.
    let writable =
        descriptors.filter(|link| link.symlink_metadata().is_ok_and(|found| found.mode() & 0o200 != 0));
    writable.filter_map(|link| link.metadata().ok()).map(|file| (file.dev(), file.ino())).collect()
}

/// The living processes below one, where the system tells.
pub fn descendants(root: u32) -> BTreeSet<u32> {
    let parent_of = |process: std::fs::DirEntry| {
        let pid: u32 = process.file_name().to_str()?.parse().ok()?;
        // After the name, which is in brackets and may hold anything, come the state and the parent.
        let stat = std::fs::read_to_string(process.path().join("stat")).ok()?;
        let mut fields = stat.rsplit(')').next()?.split_whitespace();
        fields
            .next()
            .filter(|state| *state != "Z")
            .and(fields.next()?.parse::<u32>().ok())
            .map(|parent| (pid, parent))
    };
    let family: Vec<_> =
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(parent_of).collect();
    let (mut found, mut parents) = (BTreeSet::new(), vec![root]);
    while let Some(next) = parents.pop() {
        parents.extend(
            family.iter().filter(|(pid, parent)| *parent == next && found.insert(*pid)).map(|(pid, _)| *pid),
        );
    }
    found
}
