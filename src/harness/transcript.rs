//! What the lines of each CLI's transcript say: how full the context is, and what was spent.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::thread;

use super::definition::Dialect;
use super::{Harness, Hook};
use crate::domain::prelude::*;
use crate::domain::usage::{DOLLAR, Spend};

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

/// What a line says was spent. A later line with the same id gives a new total, and not more to add.
pub(super) struct Charge {
    pub id: String,
    pub spend: Spend,
}

pub(super) fn charge(dialect: Dialect, entry: &Value) -> Option<Charge> {
    let count = |counts: &Value, key: &str| counts[key].as_u64().unwrap_or(0);
    let anthropic = |used: &Value| Spend {
        input: count(used, "input_tokens"),
        output: count(used, "output_tokens"),
        cache_read: count(used, "cache_read_input_tokens"),
        cache_write: count(used, "cache_creation_input_tokens"),
        ..Spend::default()
    };
    let (id, spend) = match (dialect, entry["type"].as_str()?) {
        (Dialect::Claude, "assistant") => {
            (entry["message"]["id"].as_str()?.to_owned(), anthropic(&entry["message"]["usage"]))
        }
        // A call that is no part of the conversation, such as the one that compacts it.
        (Dialect::Claude, "attachment") if entry["attachment"]["type"] == "model_call" => {
            (entry["uuid"].as_str()?.to_owned(), anthropic(&entry["attachment"]["came"]["usage"]))
        }
        // It writes the session's whole cost as its process ends.
        (Dialect::Claude, "cost-state") => {
            let microdollars = (entry["totalCostUSD"].as_f64()? * DOLLAR as f64).round() as u64;
            (format!("cost {}", entry["startTime"]), Spend { microdollars, ..Spend::default() })
        }
        // Here, and in Gemini's, the input includes what came from the cache.
        (Dialect::Codex, "token_usage_record") => {
            let used = &entry["payload"]["usage"];
            let (cache_read, cache_write) =
                (count(used, "cached_input_tokens"), count(used, "cache_write_input_tokens"));
            let input = count(used, "input_tokens").saturating_sub(cache_read).saturating_sub(cache_write);
            let spend = Spend {
                input,
                output: count(used, "output_tokens"),
                cache_read,
                cache_write,
                ..Spend::default()
            };
            (entry["payload"]["response_id"].as_str()?.to_owned(), spend)
        }
        (Dialect::Gemini, "gemini") => {
            let used = &entry["tokens"];
            let cache_read = count(used, "cached");
            let input = count(used, "input").saturating_sub(cache_read).saturating_add(count(used, "tool"));
            let output = count(used, "output").saturating_add(count(used, "thoughts"));
            (entry["id"].as_str()?.to_owned(), Spend { input, output, cache_read, ..Spend::default() })
        }
        _ => return None,
    };
    Some(Charge { id, spend })
}
