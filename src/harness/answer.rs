//! What a hook prints, in the JSON that most CLIs take.

use super::hook::{Hook, HookEvent};
use crate::domain::prelude::*;

/// What fleet has to say to a hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookReply {
    /// Text for the model. At the end of a turn, it makes the turn go on.
    Context(String),
    /// At a dialog, the operator's yes. Before a tool it is only no objection: the CLI may still ask.
    Allow,
    /// With the reason, which the model is told.
    Deny(String),
}

pub fn usual(hook: &Hook, reply: HookReply) -> Option<Value> {
    Some(match (&hook.event, reply) {
        (
            HookEvent::SessionStart { .. }
            | HookEvent::Prompt { .. }
            | HookEvent::AfterTool(_)
            | HookEvent::Stop { .. },
            HookReply::Context(text),
        ) => specific(hook, json!({"additionalContext": text})),
        (HookEvent::BeforeTool(_), HookReply::Allow) => json!({}),
        (HookEvent::BeforeTool(_), HookReply::Deny(reason)) => {
            specific(hook, json!({"permissionDecision": "deny", "permissionDecisionReason": reason}))
        }
        _ => return None,
    })
}

pub fn specific(hook: &Hook, mut fields: Value) -> Value {
    fields["hookEventName"] = hook.name.as_str().into();
    json!({"hookSpecificOutput": fields})
}

/// The other way to make a turn go on.
pub fn go_on(text: String) -> Value {
    json!({"decision": "block", "reason": text})
}
