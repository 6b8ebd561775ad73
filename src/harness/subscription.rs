//! The table of hooks that a CLI is launched with.

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::definition::{Dialect, Hooks};

/// Runs `command` at each of the harness's events.
pub fn table(hooks: &Hooks, command: &str) -> Value {
    let mut table = Map::new();
    let mut trusted = Map::new();
    for (event, &seconds) in &hooks.events {
        let timeout = u64::from(seconds) * if hooks.dialect == Dialect::Gemini { 1000 } else { 1 };
        let mut handler = json!({"type": "command", "command": command, "timeout": timeout});
        match hooks.dialect {
            Dialect::Claude => {}
            Dialect::Codex => trusted.extend([codex_trust(event, command, timeout)]),
            // It shows the name, or else the whole command, while a hook runs.
            Dialect::Gemini => handler["name"] = "fleet".into(),
        }
        table.insert(event.clone(), json!([{"hooks": [handler]}]));
    }
    if !trusted.is_empty() {
        table.insert("state".into(), trusted.into());
    }
    table.into()
}

/// The entry of `hooks.state` by which Codex trusts this one hook, given on the command line.
///
/// The hash is of the hook as JSON with sorted keys. Should a later Codex compute it otherwise, it asks
/// the operator to review the hooks, and the agent shows as blocked.
fn codex_trust(event: &str, command: &str, timeout: u64) -> (String, Value) {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    let hook = json!({
        "event_name": name,
        "hooks": [{"async": false, "command": command, "timeout": timeout, "type": "command"}],
    });
    let hash = format!("sha256:{}", digest(&hook.to_string()));
    (format!("/<session-flags>/config.toml:{name}:0:0"), json!({"trusted_hash": hash}))
}

/// SHA-256, in hex.
pub fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trust_entry_is_the_one_that_codex_lists() {
        let (key, entry) = codex_trust("Stop", "exec x", 10);
        assert_eq!(key, "/<session-flags>/config.toml:stop:0:0");
        assert_eq!(
            entry["trusted_hash"],
            "sha256:bfa7f5fcf87f5c7af58106180f289c92851ba4969eb1862a6142b92a9a366455"
        );
    }
}
