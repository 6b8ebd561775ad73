//! Qwen Code.

use super::*;
use crate::domain::usage::Spend;
use crate::harness::{HookEvent, settings};

#[derive(Debug)]
pub struct Qwen;

const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";

/// On Linux, and on macOS.
const SYSTEM_DEFAULTS: [&str; 2] =
    ["/etc/qwen-code/system-defaults.json", "/Library/Application Support/QwenCode/system-defaults.json"];

impl Dialect for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn habits(&self) -> Habits {
        Habits { escapes_context: true, writes_late: true, ..Habits::default() }
    }

    /// Fleet's file takes the place of the machine's defaults, so those go into it.
    fn finish_launch(&self, draft: &mut Draft) -> Result<()> {
        let files =
            draft.request.env.get(DEFAULTS).map_or(SYSTEM_DEFAULTS.to_vec(), |file| vec![file.as_str()]);
        let theirs = files.iter().map(|file| settings::read_json(file.as_ref())).find(Value::is_object);
        if let Some((path, theirs)) = draft.definition.env.get(DEFAULTS).zip(theirs) {
            settings::combine(draft.file(path), theirs);
        }
        draft.absorb_flags()
    }

    /// Its inbox is a file that it follows.
    fn ring(&self, inbox: &Path, line: &str) -> io::Result<()> {
        inbox::append(inbox, &json!({"type": "submit", "text": line}))
    }

    fn translate<'a>(&self, payload: &'a Value) -> Cow<'a, Value> {
        let tools =
            [("edit", "Edit"), ("notebook_edit", "NotebookEdit"), ("ask_user_question", "AskUserQuestion")];
        let mut payload = rename_tool(payload, &tools, &[]);
        // It runs this hook before every call of the model.
        if payload["hook_event_name"] == "UserPromptSubmit" && payload["submitted_prompt"].is_null() {
            payload["hook_event_name"] = "Continuation".into();
        }
        Cow::Owned(payload)
    }

    fn answer(&self, hook: &Hook, reply: HookReply) -> Option<Value> {
        match (&hook.event, reply) {
            (HookEvent::Stop { .. }, HookReply::Context(text)) => Some(answer::go_on(text)),
            (_, reply) => answer::usual(hook, reply),
        }
    }

    fn conversations(&self, config: &Path, wanted: Wanted) -> Vec<Conversation> {
        conversations::in_files(config, "projects/*/chats/*", wanted, |_, mut entries| {
            entries.find_map(|entry| text(&entry["sessionId"]).zip(text(&entry["cwd"])))
        })
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse> {
        let tokens = entry["usageMetadata"]["totalTokenCount"].as_u64()?;
        Some(ContextUse { tokens, window: entry["contextWindowSize"].as_u64() })
    }

    /// Only these events cover the calls that are no part of the conversation.
    fn charge(&self, entry: &Value) -> Option<Charge> {
        let event = &entry["systemPayload"]["uiEvent"];
        let (input, total) = (count(event, "input_token_count"), count(event, "total_token_count"));
        let spend = Spend::with_cache_in_input([
            input,
            total.saturating_sub(input),
            count(event, "cached_content_token_count"),
            0,
        ]);
        (event["event.name"] == "qwen-code.api_response")
            .then_some(Charge { id: text(&entry["uuid"])?, spend })
    }

    fn message(&self, entry: Value) -> Value {
        let part = |part: &Value| match (&part["functionCall"], &part["functionResponse"]) {
            (call @ Value::Object(_), _) => json!({"name": call["name"], "input": call["args"]}),
            (_, result @ Value::Object(_)) => json!({"output": result["response"]}),
            _ => part.clone(),
        };
        let parts = entry["message"]["parts"].as_array().into_iter().flatten().map(part);
        json!({"role": entry["message"]["role"], "content": parts.collect::<Vec<_>>()})
    }
}
