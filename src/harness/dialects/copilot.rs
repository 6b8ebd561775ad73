//! GitHub Copilot CLI.

use super::*;
use crate::domain::parcel;
use crate::domain::usage::Spend;
use crate::harness::HookEvent;
use crate::os::files::children;

#[derive(Debug)]
pub struct Copilot;

const INSTRUCTIONS: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";

/// Set for its hooks: the folder of its conversations.
const RECORDS: &str = "FLEET_RECORDS";

impl Dialect for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn habits(&self) -> Habits {
        Habits { starts_silent: true, writes_late: true, ..Habits::default() }
    }

    fn finish_launch(&self, draft: &mut Draft) -> Result<()> {
        if let Some((ours, theirs)) =
            draft.launch.env.get_mut(INSTRUCTIONS).zip(draft.request.env.get(INSTRUCTIONS))
        {
            ours.insert_str(0, &format!("{theirs},"));
        }
        draft.absorb_flags()
    }

    /// Its hooks name neither the transcript, nor the last reply, nor that a subagent runs them.
    fn complete(&self, payload: &mut Value) {
        let id = text(&payload["session_id"]).or(text(&payload["sessionId"]));
        let Some((records, id)) = std::env::var_os(RECORDS).zip(id) else { return };
        let folder = Path::new(&records).join(&id);
        let file = folder.join("events.jsonl");
        if !folder.exists() {
            payload["agent_id"] = id.as_str().into();
        } else if payload["hook_event_name"] == "Stop" {
            let replies = transcript::tail(self, &file).filter(|entry| entry["type"] == "assistant.message");
            payload["last_assistant_message"] = replies.last().unwrap_or_default()["data"]["content"].clone();
        }
        (payload["session_id"], payload["transcript_path"]) = (id.into(), json!(file));
    }

    fn translate<'a>(&self, payload: &'a Value) -> Cow<'a, Value> {
        let tools =
            [("Write", "Write"), ("Edit", "Edit"), ("apply_patch", "Edit"), ("str_replace_editor", "Edit")];
        let arguments = [("file_text", "content"), ("old_str", "old_string"), ("new_str", "new_string")];
        let mut own = rename_tool(payload, &tools, &arguments);
        let prompt = payload["prompt"].as_str().unwrap_or_default();
        own["hook_event_name"] = match payload["hook_event_name"].as_str().unwrap_or_default() {
            // The words with which fleet made a turn go on come back as a prompt.
            "UserPromptSubmit" if prompt.starts_with("[fleet]") && !parcel::is_ring(prompt) => "Continuation",
            "Notification" if payload["notification_type"] == "permission_prompt" => {
                let asked = payload["message"].as_str().unwrap_or_default();
                (own["tool_name"], own["tool_input"]) = match asked.strip_prefix("Run command: ") {
                    Some(command) => ("Bash".into(), json!({"command": command})),
                    None => (asked.into(), Value::Null),
                };
                "PermissionRequest"
            }
            other => other,
        }
        .into();
        Cow::Owned(own)
    }

    fn tool_prefix(&self) -> &'static str {
        "fleet-"
    }

    fn answer(&self, hook: &Hook, reply: HookReply) -> Option<Value> {
        match (&hook.event, reply) {
            (HookEvent::Stop { .. }, HookReply::Context(text)) => Some(answer::go_on(text)),
            (_, reply @ HookReply::Context(_)) => {
                Some(answer::usual(hook, reply)?["hookSpecificOutput"].take())
            }
            (_, reply) => answer::usual(hook, reply),
        }
    }

    fn conversations(&self, config: &Path, wanted: Wanted) -> Vec<Conversation> {
        conversations::in_files(config, "session-state/*/events.jsonl", wanted, |_, mut entries| {
            let start = entries.next()?;
            text(&start["data"]["sessionId"]).zip(text(&start["data"]["context"]["cwd"]))
        })
    }

    fn conversation_of(&self, config: &Path, pid: u32) -> Option<String> {
        let is_its = |folder: &PathBuf| folder.join(format!("inuse.{pid}.lock")).exists();
        let folder = children(&config.join("session-state")).into_iter().find(is_its)?;
        Some(folder.file_name()?.to_str()?.to_owned())
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse> {
        let used = &entry["data"]["usage"];
        let tokens = used["inputTokens"].as_u64()?.saturating_add(count(used, "outputTokens"));
        (used["interactionType"] == "conversation-agent")
            .then_some(ContextUse { tokens, window: used["maxPromptTokens"].as_u64() })
    }

    fn charge(&self, entry: &Value) -> Option<Charge> {
        let used = (entry["type"] == "session.usage_record").then_some(&entry["data"]["usage"])?;
        let keys = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
        Some(Charge {
            id: text(&entry["id"])?,
            spend: Spend::with_cache_in_input(keys.map(|key| count(used, key))),
        })
    }

    fn message(&self, entry: Value) -> Value {
        let data = &entry["data"];
        match entry["type"].as_str().unwrap_or_default() {
            "user.message" => json!({"role": "user", "content": data["content"]}),
            "assistant.message" => json!({"content": data["content"]}),
            "tool.execution_start" => json!({"name": data["toolName"], "input": data["arguments"]}),
            "tool.execution_complete" => {
                json!({"output": data["result"]["content"].as_str().or(data["error"]["message"].as_str())})
            }
            _ => Value::Null,
        }
    }
}
