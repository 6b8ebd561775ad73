//! Claude Code's inbox socket, which starts a turn and leaves a draft or a dialog alone.

use std::io;

use crate::domain::prelude::*;
use crate::os::channel;

/// A CLI that is stopped or hung must not hold a worker.
const TIMEOUT: Duration = Duration::from_secs(2);

/// Sends one line as a prompt. Nothing comes back, and a line equal to a recent one is silently dropped,
/// so vary it, and take the prompt's hook as the receipt.
pub fn ring_inbox(socket: &Path, line: &str) -> io::Result<()> {
    let message = json!({"type": "user", "message": {"role": "user", "content": line}});
    channel::send(&channel::connect_within(socket, TIMEOUT)?, &message, None)
}
