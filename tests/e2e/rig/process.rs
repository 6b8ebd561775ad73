//! Processes, seen from outside.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use rustix::process::{self, Pid, Signal};
use serde_json::Value;

/// The process id in a result.
#[track_caller]
pub fn id(value: &Value) -> u32 {
    value.as_u64().and_then(|number| number.try_into().ok()).expect("a process id")
}

fn pid(number: u32) -> Pid {
    Pid::from_raw(number.try_into().unwrap()).unwrap()
}

pub fn kill(number: u32, signal: Signal) {
    let _ = process::kill_process(pid(number), signal);
}

/// Whether it runs. An orphan that nobody has reaped does not.
pub fn is_alive(number: u32) -> bool {
    let is_zombie = field(number, "State").is_some_and(|state| state.starts_with('Z'));
    process::test_kill_process(pid(number)).is_ok() && !is_zombie
}

/// A line of `/proc/PID/status`, where there is such a file.
pub fn field(number: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{number}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

/// How many ancestors it has.
pub fn depth(number: u32) -> usize {
    std::iter::successors(Some(number), |child| field(*child, "PPid")?.parse().ok()).skip(1).count()
}

/// The status that a shell would report.
pub fn code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap()
}

/// The processes whose `$HOME` is `home`. A rig's is unique, so these are the ones that it started.
pub fn with_home(home: &Path) -> Vec<u32> {
    let mark = [b"HOME=", home.as_os_str().as_encoded_bytes()].concat();
    let is_marked = |number: &u32| {
        let environment = fs::read(format!("/proc/{number}/environ")).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|variable| variable == mark)
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(is_marked).collect()
}

/// Whether every thread of a process has ended, so that its files are closed.
pub fn has_let_go(pid: u32) -> bool {
    !is_alive(pid) && field(pid, "Threads").is_none_or(|threads| threads == "1")
}

/// Sets a soft limit of a running process, and returns the one that it had.
#[cfg(target_os = "linux")]
pub fn limit(number: u32, resource: process::Resource, to: u64) -> u64 {
    let limit = process::Rlimit { current: Some(to), ..process::getrlimit(resource) };
    process::prlimit(Some(pid(number)), resource, limit).unwrap().current.unwrap_or(u64::MAX)
}
