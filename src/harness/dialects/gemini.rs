//! Gemini CLI.

use super::*;
use crate::domain::usage::Spend;
use crate::harness::HookEvent;
use crate::harness::settings::gemini::{policies, without_imports};

#[derive(Debug)]
pub struct Gemini;

/// What it gives as the reply of a turn that had none.
const NO_REPLY: &str = "[no response text]";

impl Dialect for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn habits(&self) -> Habits {
        Habits { escapes_context: true, drops_interrupted_turns: true, ..Habits::default() }
    }

    fn begin_launch(&self, draft: &mut Draft) -> Result<()> {
        draft.values.set("prompt", without_imports(&draft.request.prompt));
        if let Some(config) = &draft.config {
            draft.values.set("policies", policies(config, draft.request)?);
        }
        Ok(())
    }

    fn subscribe(&self, hooks: &Hooks, command: &str) -> Value {
        let mut table = subscription::table(hooks, command);
        for (event, &seconds) in &hooks.events {
            let handler = &mut table[event][0]["hooks"][0];
            // It shows the name, or else the whole command, while a hook runs.
            (handler["name"], handler["timeout"]) = ("fleet".into(), (u64::from(seconds) * 1000).into());
        }
        table
    }

    fn translate<'a>(&self, payload: &'a Value) -> Cow<'a, Value> {
        let mut payload = Cow::Borrowed(payload);
        if let Some(words) = text(&payload["prompt_response"]).filter(|words| words != NO_REPLY) {
            payload.to_mut()["last_assistant_message"] = words.into();
        } else if payload["notification_type"] == "ToolPermission" {
            // It describes its dialog, and does not name the call.
            let payload = payload.to_mut();
            payload["tool_input"] = payload["details"].take();
            payload["tool_name"] = asking_tool(&payload["tool_input"]).into();
            payload["hook_event_name"] = "PermissionRequest".into();
        }
        payload
    }

    fn tool_prefix(&self) -> &'static str {
        "mcp_fleet_"
    }

    fn answer(&self, hook: &Hook, reply: HookReply) -> Option<Value> {
        match (&hook.event, reply) {
            (HookEvent::Stop { .. }, HookReply::Context(reason))
            | (HookEvent::BeforeTool(_), HookReply::Deny(reason)) => {
                Some(json!({"decision": "deny", "reason": reason}))
            }
            // It does not say whether the tool was a subagent's, and then the text would be lost.
            (HookEvent::AfterTool(_), _) => None,
            (_, reply) => answer::usual(hook, reply),
        }
    }

    fn conversations(&self, config: &Path, wanted: Wanted) -> Vec<Conversation> {
        conversations::in_files(config, "tmp/*/chats/*", wanted, |file, mut entries| {
            let first = entries.next().filter(|first| first["kind"] != "subagent")?;
            let root = std::fs::read_to_string(file.parent()?.with_file_name(".project_root")).ok()?;
            Some((text(&first["sessionId"])?, root.trim_end_matches('\n').to_owned()))
        })
    }

    fn subagents(&self, source: &Source, _: &mut Threads) -> Vec<PathBuf> {
        let folder =
            Path::new(&source.conversation).file_name().map(|name| source.transcript.with_file_name(name));
        folder.map(|folder| transcript::all_below(&folder)).unwrap_or_default()
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse> {
        Some(ContextUse { tokens: entry["tokens"]["total"].as_u64()?, window: None })
    }

    fn charge(&self, entry: &Value) -> Option<Charge> {
        let used = (entry["type"] == "gemini").then_some(&entry["tokens"])?;
        let sum = |one, other| count(used, one).saturating_add(count(used, other));
        let spend = Spend::with_cache_in_input([
            sum("input", "tool"),
            sum("output", "thoughts"),
            count(used, "cached"),
            0,
        ]);
        Some(Charge { id: text(&entry["id"])?, spend })
    }

    fn message(&self, entry: Value) -> Value {
        match entry["type"].as_str() {
            Some(role @ ("user" | "gemini")) => json!({"role": role, "content": entry["content"]}),
            _ => Value::Null,
        }
    }
}

fn asking_tool(dialog: &Value) -> String {
    let field = |name: &str| dialog[name].as_str().unwrap_or_default();
    match field("type") {
        "edit" if field("originalContent").is_empty() => "write_file".into(),
        "edit" => "replace".into(),
        "exec" => "run_shell_command".into(),
        "mcp" => format!("mcp_{}_{}", field("serverName"), field("toolName")),
        other => other.into(),
    }
}
