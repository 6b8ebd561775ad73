//! The table of hooks that a CLI is launched with.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::definition::Hooks;

/// Runs `command` at each of the harness's events.
pub fn table(hooks: &Hooks, command: &str) -> Value {
    let entry = |seconds| json!([{"hooks": [{"type": "command", "command": command, "timeout": seconds}]}]);
    hooks.events.iter().map(|(event, seconds)| (event.clone(), entry(seconds))).collect()
}

/// SHA-256, in hex.
pub fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
