//! pi. Fleet's extension, in its definition, speaks Claude Code's hooks for it.

use super::*;
use crate::domain::usage::Spend;

#[derive(Debug)]
pub struct Pi;

fn spend(used: &Value) -> Spend {
    let [input, output, cache_read, cache_write] =
        ["input", "output", "cacheRead", "cacheWrite"].map(|key| count(used, key));
    Spend { input, output, cache_read, cache_write, ..Spend::default() }
}

impl Dialect for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn habits(&self) -> Habits {
        Habits { starts_silent: true, ..Habits::default() }
    }

    fn translate<'a>(&self, payload: &'a Value) -> Cow<'a, Value> {
        let arguments = [("oldText", "old_string"), ("newText", "new_string")];
        Cow::Owned(rename_tool(payload, &[("write", "Write"), ("edit", "Edit")], &arguments))
    }

    fn conversations(&self, config: &Path, wanted: Wanted) -> Vec<Conversation> {
        conversations::in_files(config, "sessions/*/*", wanted, |_, mut entries| {
            entries.next().and_then(|first| text(&first["id"]).zip(text(&first["cwd"])))
        })
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse> {
        let tokens = spend(&entry["message"]["usage"]).tokens();
        (entry["message"]["role"] == "assistant").then_some(ContextUse { tokens, window: None })
    }

    /// A compaction has its count beside the messages. An entry's id is unique only in its own file.
    fn charge(&self, entry: &Value) -> Option<Charge> {
        let used = [&entry["message"]["usage"], &entry["usage"]].into_iter().find(|used| used.is_object())?;
        Some(Charge { id: format!("{} {}", entry["id"], entry["timestamp"]), spend: spend(used) })
    }

    fn message(&self, entry: Value) -> Value {
        let message = &entry["message"];
        if message["role"] == "toolResult" { json!({"output": message["content"]}) } else { message.clone() }
    }
}
