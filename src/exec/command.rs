//! Running one of the user's tools to its end.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::node::ssh;
use crate::os::process::{self, Signal};

/// How it ended.
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The last line of that, fit to be shown.
    pub complaint: String,
}

/// None if it took too long. Of each stream, the first `most` bytes are read. Blocks.
pub fn finish(mut command: Command, patience: Duration, most: u64) -> io::Result<Option<Ended>> {
    // Files, since a helper that the command leaves behind would hold a pipe open.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child =
        command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0).spawn()?;
    let (group, (sender, ending)) = (child.id(), mpsc::channel());
    thread::spawn(move || sender.send(child.wait()));
    let Ok(status) = ending.recv_timeout(patience) else {
        process::signal_group(group, Signal::KILL);
        return Ok(None);
    };
    let read = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(most).read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).into_owned())
    };
    let (status, stdout, stderr) = (status?, read(stdout)?, read(stderr)?);
    let complaint =
        ssh::last_words(stderr.as_bytes()).unwrap_or_else(|| format!("it said nothing ({status})"));
    Ok(Some(Ended { code: status.code(), stdout, stderr, complaint }))
}
