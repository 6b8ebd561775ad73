//! What a CLI tells its hooks, in one shape for all of them.

use super::Dialect;
use super::tool_call::ToolCall;
use crate::domain::prelude::*;
use crate::domain::usage::DOLLAR;

/// One call of a hook.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub event: HookEvent,
    pub conversation: Option<String>,
    pub transcript: Option<PathBuf>,
    /// It comes from one of the agent's subagents, so text in the answer would not reach the agent.
    pub subagent: bool,
    /// What the model has been told so far will stay in its conversation, even if the turn is broken off.
    pub secures_context: bool,
    /// The CLI's own name for the event, which an answer repeats.
    pub(super) name: String,
    pub(super) context_window: Option<u64>,
    pub(super) context_tokens: Option<u64>,
    /// The turn ends with subagents still at work.
    pub leaves_subagents: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum HookEvent {
    /// `source` is `startup`, `resume`, `clear` or `compact`.
    SessionStart {
        source: String,
    },
    /// Typed by a person, or else sent by fleet or by the CLI itself.
    Prompt {
        text: String,
    },
    BeforeTool(ToolCall),
    /// The tool ran, and may have failed.
    AfterTool(ToolCall),
    /// A dialog asks whether to run the tool, or asks the tool's question.
    Permission(ToolCall),
    Stop {
        last_words: Option<String>,
    },
    /// The turn ended in an error from the model's API.
    Failed {
        error: String,
    },
    Interrupted,
    Compacting,
    Compacted,
    SessionEnd,
    /// What Claude Code gives its status line: the conversation's cost so far.
    Cost {
        microdollars: u64,
    },
    Other,
}

pub fn read(dialect: &dyn Dialect, payload: &Value) -> Hook {
    let field = |name: &str| payload[name].as_str().filter(|text| !text.trim().is_empty());
    let owned = |name: &str| field(name).unwrap_or_default().to_owned();
    let cwd = Path::new(field("cwd").unwrap_or("/"));
    let call = || ToolCall::read(dialect.tool_prefix(), &owned("tool_name"), &payload["tool_input"], cwd);
    let name = owned("hook_event_name");
    let event = match name.as_str() {
        "SessionStart" => HookEvent::SessionStart { source: owned("source") },
        "UserPromptSubmit" | "BeforeAgent" => HookEvent::Prompt { text: owned("prompt") },
        "PreToolUse" | "BeforeTool" => HookEvent::BeforeTool(call()),
        "PostToolUse" | "PostToolUseFailure" | "AfterTool" => HookEvent::AfterTool(call()),
        "PermissionRequest" => HookEvent::Permission(call()),
        "Stop" | "AfterAgent" => {
            HookEvent::Stop { last_words: field("last_assistant_message").map(str::to_owned) }
        }
        "StopFailure" => {
            let error =
                field("last_assistant_message").or(field("error")).unwrap_or("the model's API failed");
            HookEvent::Failed { error: error.to_owned() }
        }
        "Interrupt" => HookEvent::Interrupted,
        "PreCompact" => HookEvent::Compacting,
        // The automatic one fires before every call of the model, whether or not it compresses.
        "PreCompress" if field("trigger") == Some("manual") => HookEvent::Compacting,
        "PostCompact" => HookEvent::Compacted,
        "SessionEnd" => HookEvent::SessionEnd,
        "" if let Some(dollars) = payload["cost"]["total_cost_usd"].as_f64() => {
            HookEvent::Cost { microdollars: (dollars * DOLLAR as f64).round() as u64 }
        }
        _ => HookEvent::Other,
    };
    let mut background = payload["background_tasks"].as_array().into_iter().flatten();
    // Any other CLI undoes at most a turn that has had no reply yet.
    let undoes_turns = dialect.habits().drops_interrupted_turns;
    let secures_context = match &event {
        HookEvent::Stop { last_words } => last_words.is_some() || !undoes_turns,
        HookEvent::BeforeTool(_) => !undoes_turns,
        _ => false,
    };
    Hook {
        event,
        secures_context: secures_context && field("agent_id").is_none(),
        conversation: field("session_id").map(str::to_owned),
        transcript: field("transcript_path").map(PathBuf::from),
        subagent: field("agent_id").is_some(),
        name,
        context_window: payload["context_window"]["context_window_size"]
            .as_u64()
            .or(payload["context_limit"].as_u64()),
        context_tokens: payload["input_tokens"].as_u64(),
        leaves_subagents: background.any(|task| task["type"] == "subagent"),
    }
}
