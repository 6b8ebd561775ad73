//! `fleet hook`. Whatever goes wrong, it prints nothing and succeeds: a hook must never break an agent's turn.

use std::io::{self, Read};
use std::time::Duration;

use super::{Invocation, output};
use crate::domain::Refusal;
use crate::os::channel::LINE_LIMIT;
use crate::wire::link::Link;
use crate::wire::{Op, Request};

/// How long a hook waits for a server that is restarting.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn run(invocation: &Invocation, harness: String) {
    // Read even when it is not wanted, since the CLI takes a closed pipe for a failure.
    let mut payload = Vec::new();
    let read = io::stdin().take(LINE_LIMIT as u64).read_to_end(&mut payload);
    if invocation.identity.agent.is_some()
        && let (Ok(_), Ok(payload)) = (read, serde_json::from_slice(&payload))
    {
        let _ = relay(invocation, Op::Hook { harness, payload, parent: std::os::unix::process::parent_id() });
    }
}

fn relay(invocation: &Invocation, hook: Op) -> Result<(), Refusal> {
    let mut link = Link::connect_within(&invocation.site()?, PATIENCE)?;
    let answer = link.ask(&Request::new(&invocation.identity, hook))?;
    if let Some(text) = answer.result.as_str() {
        output::raw(text.as_bytes())?;
    }
    link.confirm(&invocation.identity, answer)
}
