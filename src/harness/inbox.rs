//! Claude Code's inbox socket, which starts a turn and leaves a draft or a dialog alone.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};
use serde_json::json;

/// A CLI that is stopped or hung must not hold a worker.
const TIMEOUT: Duration = Duration::from_secs(2);

/// Sends one line as a prompt. Nothing comes back, and a line equal to a recent one is silently dropped,
/// so vary it, and take the prompt's hook as the receipt.
pub fn ring_inbox(socket: &Path, line: &str) -> io::Result<()> {
    // Connecting blocks too, once the listener's backlog is full, so the timeout is set first.
    let stream = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&stream, rustix::io::FdFlags::CLOEXEC)?;
    set_socket_timeout(&stream, Timeout::Send, Some(TIMEOUT))?;
    rustix::net::connect(&stream, &SocketAddrUnix::new(socket)?)?;
    let message = json!({"type": "user", "message": {"role": "user", "content": line}});
    UnixStream::from(stream).write_all(format!("{message}\n").as_bytes())
}
