//! Codex.

use super::*;
use crate::domain::usage::Spend;
use crate::harness::HookEvent;
use crate::harness::settings::codex::Own;
use crate::os::files::children;

#[derive(Debug)]
pub struct Codex;

impl Dialect for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn habits(&self) -> Habits {
        Habits { starts_silent: true, ..Habits::default() }
    }

    fn begin_launch(&self, draft: &mut Draft) -> Result<()> {
        let Some(config) = &draft.config else { return Ok(()) };
        let own = Own::read(config, &draft.request.folder, &mut draft.own_args, !draft.beside.is_empty());
        let instructions: Vec<_> =
            own.instructions.into_iter().chain([draft.request.prompt.clone()]).collect();
        draft.values.set("instructions", instructions.join("\n\n"));
        draft.values.set("roots", [own.writable_roots, draft.beside.clone()].concat());
        Ok(())
    }

    fn subscribe(&self, hooks: &Hooks, command: &str) -> Value {
        let mut table = subscription::table(hooks, command);
        for (event, &seconds) in &hooks.events {
            let (key, entry) = trust(event, command, seconds);
            table["state"][key] = entry;
        }
        table
    }

    fn answer(&self, hook: &Hook, reply: HookReply) -> Option<Value> {
        match (&hook.event, reply) {
            (HookEvent::Stop { .. }, HookReply::Context(text)) => Some(answer::go_on(text)),
            // It may run this hook after the turn has ended, and the text would be lost.
            (HookEvent::AfterTool(_), _) => None,
            (_, reply) => answer::usual(hook, reply),
        }
    }

    fn conversations(&self, config: &Path, wanted: Wanted) -> Vec<Conversation> {
        conversations::in_files(config, "sessions/*/*/*/*", wanted, |_, mut entries| {
            let first = entries.next().filter(|first| first["payload"]["source"]["subagent"].is_null())?;
            text(&first["payload"]["id"]).zip(text(&first["payload"]["cwd"]))
        })
    }

    /// They lie among all others, in `YEAR/MONTH/DAY/`, and name their parent on their first line.
    fn subagents(&self, source: &Source, threads: &mut Threads) -> Vec<PathBuf> {
        let Some((day, root)) = source.transcript.parent().zip(source.transcript.ancestors().nth(4)) else {
            return Vec::new();
        };
        let later = |folder: &PathBuf| day.starts_with(folder) || folder.as_path() > day;
        let days = (0..3).fold(vec![root.to_owned()], |folders, _| {
            folders.iter().flat_map(|folder| children(folder)).filter(later).collect()
        });
        let mut family = vec![source.conversation.clone()];
        let mut files: Vec<_> = days.iter().flat_map(|day| transcript::all_below(day)).collect();
        files.retain(|path| match thread(path, threads) {
            Some((own, Some(parent))) if family.contains(parent) => {
                family.push(own.clone());
                true
            }
            _ => false,
        });
        files
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse> {
        let info = &entry["payload"]["info"];
        let tokens = info["last_token_usage"]["total_tokens"].as_u64()?;
        Some(ContextUse { tokens, window: info["model_context_window"].as_u64() })
    }

    fn charge(&self, entry: &Value) -> Option<Charge> {
        let record = (entry["type"] == "token_usage_record").then_some(&entry["payload"])?;
        let keys = ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"];
        let spend = Spend::with_cache_in_input(keys.map(|key| count(&record["usage"], key)));
        Some(Charge { id: text(&record["response_id"])?, spend })
    }

    fn message(&self, entry: Value) -> Value {
        if entry["type"] == "response_item" { entry["payload"].clone() } else { Value::Null }
    }
}

fn thread<'a>(path: &Path, threads: &'a mut Threads) -> Option<&'a (String, Option<String>)> {
    if !threads.contains_key(path) {
        let (_, first) = transcript::lines(path, 0).ok()?.next()?;
        let about = &first["payload"];
        let spawner = &about["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
        let parent = text(&about["parent_thread_id"]).or(text(spawner));
        threads.insert(path.to_owned(), (text(&about["id"]).unwrap_or_default(), parent));
    }
    threads.get(path)
}

/// The entry of `hooks.state` by which it trusts this one hook, given on the command line.
///
/// The hash is of the hook as JSON with sorted keys. Should a later Codex compute it otherwise, it asks
/// the operator to review the hooks, and the agent shows as blocked.
fn trust(event: &str, command: &str, timeout: u32) -> (String, Value) {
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
    let hash = format!("sha256:{}", subscription::digest(&hook.to_string()));
    (format!("/<session-flags>/config.toml:{name}:0:0"), json!({"trusted_hash": hash}))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_trust_entry_is_the_one_that_codex_lists() {
        let (key, entry) = super::trust("Stop", "exec x", 10);
        assert_eq!(key, "/<session-flags>/config.toml:stop:0:0");
        assert_eq!(
            entry["trusted_hash"],
            "sha256:bfa7f5fcf87f5c7af58106180f289c92851ba4969eb1862a6142b92a9a366455"
        );
    }
}
