//! A CLI's inbox, which starts a turn and leaves a draft or a dialog alone.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use rustix::fs::OFlags;

use crate::domain::prelude::*;
use crate::os::channel;

/// A CLI that is stopped or hung must not hold a worker.
const TIMEOUT: Duration = Duration::from_secs(2);

/// Sends one line to a socket, as a prompt. Nothing comes back, and Claude Code silently drops a line equal to a recent
/// one, so vary it, and take the prompt's hook as the receipt.
pub fn ring(socket: &Path, line: &str) -> io::Result<()> {
    let message = json!({"type": "user", "message": {"role": "user", "content": line}});
    channel::send(&channel::connect_within(socket, TIMEOUT)?, &message, None)
}

/// Adds a line to a file, which the CLI could have swapped for a link or a pipe.
pub fn append(file: &Path, message: &Value) -> io::Result<()> {
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    File::options().append(true).custom_flags(flags).open(file)?.write_all(&channel::line(message)?)
}
