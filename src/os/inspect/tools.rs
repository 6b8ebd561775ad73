//! The same answers as `procfs` gives, for macOS: from `ps` and `lsof`, with options that they have on Linux too.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use super::Leader;
use crate::domain::prelude::*;
use crate::os::process;

/// What a program prints. Both fail if they could not look at everything, and print the rest.
fn ask(program: &str, args: &[&str]) -> String {
    let mut command = Command::new(program);
    command
        .args(args)
        .env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    command.output().map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

/// The path of each open file that `selection` picks, and whether it is open for writing.
fn lsof(selection: &[&str]) -> Vec<(PathBuf, bool)> {
    let (printed, mut is_written) =
        (ask("lsof", &[&["-n", "-P", "-w", "-F", "an", "-a"], selection].concat()), false);
    let file = |line: &str| match line.split_at_checked(1)? {
        ("a", mode) => {
            is_written = matches!(mode, "w" | "u");
            None
        }
        ("n", path) if path.starts_with('/') => Some((path.into(), is_written)),
        _ => None,
    };
    printed.lines().filter_map(file).collect()
}

#[cfg(not(target_os = "linux"))]
pub fn boot() -> Option<String> {
    Some(ask("sysctl", &["-n", "kern.bootsessionuuid"])).filter(|id| !id.trim().is_empty())
}

pub fn family() -> Vec<(u32, u32)> {
    let member = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [pid, parent, state] if !state.starts_with('Z') => pid.parse().ok().zip(parent.parse().ok()),
        _ => None,
    };
    ask("ps", &["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]).lines().filter_map(member).collect()
}

/// An argument with a space in it comes back as two.
pub(super) fn leader(on_terminal: u32) -> Option<Leader> {
    let pid: u32 = ask("ps", &["-o", "tpgid=", "-p", &on_terminal.to_string()]).trim().parse().ok()?;
    let printed = ask("ps", &["-ww", "-o", "etime=", "-o", "args=", "-p", &pid.to_string()]);
    let mut words = printed.split_whitespace();
    // The age is written as [[days-]hours:]minutes:seconds, and rounded down.
    let parts = words.next()?.rsplit(['-', ':']).zip([1, 60, 3600, 86_400]);
    let seconds = parts.map(|(part, unit)| Some(part.parse::<u64>().ok()? * unit)).sum::<Option<u64>>()?;
    Some(Leader { pid, age: Duration::from_secs(seconds + 1), arguments: words.map(str::to_owned).collect() })
}

pub fn folder_of(pid: u32) -> Option<PathBuf> {
    lsof(&["-p", &pid.to_string(), "-d", "cwd"])
        .pop()
        .map(|(folder, _)| folder)
        .filter(|folder| folder.is_dir())
}

pub fn open_files(pid: u32) -> Vec<PathBuf> {
    lsof(&["-p", &pid.to_string(), "-d", "0-9999"]).into_iter().map(|(path, _)| path).collect()
}

pub fn with_variable(name: &str, value: &str) -> Vec<u32> {
    let wanted = format!("{name}={value}");
    let has_it = |line: &str| {
        let mut words = line.split_whitespace();
        words.next()?.parse().ok().filter(|_| words.any(|word| word.starts_with(&wanted)))
    };
    ask("ps", &["axeww", "-o", "pid=", "-o", "args="]).lines().filter_map(has_it).collect()
}

pub fn files_being_written() -> HashSet<(u64, u64)> {
    let written =
        lsof(&["-u", &process::user_id().to_string()]).into_iter().filter(|(_, is_written)| *is_written);
    written.filter_map(|(path, _)| Path::metadata(&path).ok()).map(|file| (file.dev(), file.ino())).collect()
}
