//! How full a model's context is, from the end of the CLI's transcript.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::definition::Dialect;
use super::{Harness, Hook};

/// Transcripts grow to many megabytes, and the last count is near the end.
const TAIL: u64 = 1 << 20;
/// Claude Code writes its transcript in batches, so a turn's last reply is often not there at its Stop.
const WRITE_DELAY: Duration = Duration::from_millis(400);

/// The share of the context window that the latest request took, where the CLI tells. Blocks.
pub fn context_percent(harness: &Harness, hook: &Hook) -> Option<u8> {
    let transcript = hook.transcript.as_ref()?;
    if harness.dialect() == Dialect::Claude {
        thread::sleep(WRITE_DELAY);
    }
    let tail = tail(transcript)?;
    let mut entries = tail.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    let (tokens, window) = entries.find_map(|entry| usage(harness.dialect(), &entry))?;
    let window = window.or(hook.context_window).or(harness.definition.context_window)?;
    Some(tokens.saturating_mul(100).saturating_add(window / 2).checked_div(window)?.min(100) as u8)
}

fn tail(path: &Path) -> Option<Vec<u8>> {
    // Opening a pipe would block for ever.
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok()?;
    let mut tail = Vec::new();
    file.take(2 * TAIL).read_to_end(&mut tail).ok()?;
    Some(tail)
}

/// The tokens that an entry counts, and the size of the window if it gives that too.
fn usage(dialect: Dialect, entry: &Value) -> Option<(u64, Option<u64>)> {
    let (tokens, window) = match dialect {
        Dialect::Claude if entry["isSidechain"] == true => return None,
        Dialect::Claude => {
            let kinds =
                ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
            let counts = kinds.iter().filter_map(|kind| entry["message"]["usage"][kind].as_u64());
            (counts.fold(0, u64::saturating_add), None)
        }
        Dialect::Codex => {
            let info = &entry["payload"]["info"];
            (info["last_token_usage"]["total_tokens"].as_u64()?, info["model_context_window"].as_u64())
        }
        Dialect::Gemini => (entry["tokens"]["total"].as_u64()?, None),
    };
    // Claude Code records an error as a reply that used nothing.
    (tokens > 0).then_some((tokens, window))
}
