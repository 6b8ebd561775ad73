//! The job that has a terminal, where the system tells.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::process;

/// `/proc` counts time in hundredths of a second, whatever the kernel's own tick.
const TICK: Duration = Duration::from_millis(10);

pub struct Foreground {
    /// Its leader first, then all below that.
    pub pids: Vec<u32>,
    pub folder: PathBuf,
    pub began: SystemTime,
    pub arguments: Vec<String>,
}

/// A number from a process's `stat`, by its place as proc(5) counts.
fn stat(pid: u32, place: usize) -> Option<u64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit(')').next()?.split_whitespace().nth(place - 3)?.parse().ok()
}

impl Foreground {
    /// On the terminal of the process `pid`.
    pub fn of(pid: u32) -> Option<Self> {
        let leader = u32::try_from(stat(pid, 8)?).ok()?;
        let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
        let started = Duration::from_millis(stat(leader, 22)?.saturating_mul(TICK.as_millis() as u64));
        let age = Duration::try_from_secs_f64(uptime).ok()?.saturating_sub(started);
        let line = fs::read(format!("/proc/{leader}/cmdline")).ok()?;
        Some(Self {
            pids: std::iter::once(leader).chain(process::descendants(leader)).collect(),
            folder: process::folder_of(leader)?,
            began: SystemTime::now().checked_sub(age)?,
            arguments: String::from_utf8_lossy(&line).split('\0').map(str::to_owned).collect(),
        })
    }

    pub fn open_files(&self) -> Vec<PathBuf> {
        let links =
            self.pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten();
        links.filter_map(|link| fs::read_link(link.path()).ok()).collect()
    }
}
