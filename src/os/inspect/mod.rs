//! What the system tells of other processes: from `/proc` on Linux, and elsewhere from `ps` and `lsof`.
//!
//! Each answer is empty where the system does not tell.

#[cfg(target_os = "linux")]
mod procfs;
#[cfg(all(test, target_os = "linux"))]
mod tests;
#[cfg(any(test, not(target_os = "linux")))]
mod tools;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

#[cfg(target_os = "linux")]
use procfs as system;
pub use system::{files_being_written, folder_of, with_variable};
#[cfg(not(target_os = "linux"))]
use tools as system;

/// Names the time since this machine came up.
pub fn boot() -> Option<&'static str> {
    static BOOT: OnceLock<Option<String>> = OnceLock::new();
    BOOT.get_or_init(system::boot).as_deref().map(str::trim)
}

/// The living processes below one.
pub fn descendants(root: u32) -> BTreeSet<u32> {
    let (family, mut found, mut parents) = (system::family(), BTreeSet::new(), vec![root]);
    while let Some(next) = parents.pop() {
        let children = family.iter().filter(|(pid, parent)| *parent == next && found.insert(*pid));
        parents.extend(children.map(|(pid, _)| *pid));
    }
    found
}

/// The process that leads the job which has a terminal.
#[derive(Debug)]
struct Leader {
    pid: u32,
    age: Duration,
    arguments: Vec<String>,
}

/// The name of the program to which a shell has given its terminal.
pub fn program_in(shell: u32) -> Option<String> {
    let leader = system::leader(shell).filter(|leader| leader.pid != shell)?;
    leader.arguments.first()?.rsplit('/').next().map(str::to_owned)
}

/// The job that has a terminal.
pub struct Foreground {
    /// Its leader first, then all below that.
    pub pids: Vec<u32>,
    pub folder: PathBuf,
    pub began: SystemTime,
    pub arguments: Vec<String>,
}

impl Foreground {
    /// On the terminal of the process `pid`.
    pub fn of(pid: u32) -> Option<Self> {
        let Leader { pid, age, arguments } = system::leader(pid)?;
        let pids = std::iter::once(pid).chain(descendants(pid)).collect();
        Some(Self { pids, folder: folder_of(pid)?, began: SystemTime::now().checked_sub(age)?, arguments })
    }

    pub fn open_files(&self) -> Vec<PathBuf> {
        self.pids.iter().flat_map(|pid| system::open_files(*pid)).collect()
    }
}
