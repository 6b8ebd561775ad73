//! Linux's `/proc`.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;

use super::Leader;
use crate::domain::prelude::*;

/// `/proc` counts time in hundredths of a second, whatever the kernel's own tick.
const TICK_MILLIS: u64 = 10;

fn processes() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The link that stands for each of a process's descriptors.
fn descriptors(pid: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten().map(|link| link.path())
}

/// A number from a living process's `stat`, by its place as proc(5) counts.
fn stat<T: std::str::FromStr>(pid: u32, place: usize) -> Option<T> {
    // The name is in brackets, and may hold anything. The state follows it.
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit(')').next()?.split_whitespace();
    fields.next().filter(|state| *state != "Z").and(fields.nth(place - 4))?.parse().ok()
}

pub fn boot() -> Option<String> {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()
}

/// Each living process, and its parent.
pub fn family() -> Vec<(u32, u32)> {
    processes().filter_map(|pid| Some((pid, stat(pid, 4)?))).collect()
}

pub(super) fn leader(on_terminal: u32) -> Option<Leader> {
    let pid = stat(on_terminal, 8)?;
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    let started = Duration::from_millis(stat::<u64>(pid, 22)?.saturating_mul(TICK_MILLIS));
    let line = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some(Leader {
        pid,
        age: Duration::try_from_secs_f64(uptime).ok()?.saturating_sub(started),
        arguments: String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect(),
    })
}

/// The current folder of a process.
pub fn folder_of(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|folder| folder.is_dir())
}

pub fn open_files(pid: u32) -> Vec<PathBuf> {
    descriptors(pid).filter_map(|link| fs::read_link(link).ok()).collect()
}

/// The processes that were started with this variable, its value beginning so.
pub fn with_variable(name: &str, value: &str) -> Vec<u32> {
    let wanted = format!("{name}={value}");
    let has_it = |pid: &u32| {
        let variables = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        variables.split(|&byte| byte == 0).any(|variable| variable.starts_with(wanted.as_bytes()))
    };
    processes().filter(has_it).collect()
}

/// The device and inode of each file that a process of this user has open for writing.
pub fn files_being_written() -> HashSet<(u64, u64)> {
    // The link has the permissions with which its descriptor was opened.
    let is_writable = |link: &PathBuf| link.symlink_metadata().is_ok_and(|found| found.mode() & 0o200 != 0);
    let writable = processes().flat_map(descriptors).filter(is_writable);
    writable.filter_map(|link| link.metadata().ok()).map(|file| (file.dev(), file.ino())).collect()
}
