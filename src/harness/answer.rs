//! What a hook prints, in each CLI's JSON.

use super::definition::Dialect;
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

pub fn write(dialect: Dialect, hook: &Hook, answer: HookReply) -> Option<Value> {
    let specific = |mut fields: Value| {
        fields["hookEventName"] = hook.name.as_str().into();
        json!({"hookSpecificOutput": fields})
    };
    Some(match (&hook.event, answer, dialect) {
        (_, HookReply::Context(_), _) if hook.subagent => return None,
        (HookEvent::Stop { .. }, HookReply::Context(text), Dialect::Codex) => {
            json!({"decision": "block", "reason": text})
        }
        (HookEvent::Stop { .. }, HookReply::Context(text), Dialect::Gemini) => {
            json!({"decision": "deny", "reason": text})
        }
        // Text could be lost here: Codex may run this hook after the turn has ended, and Gemini CLI does
        // not say whether the tool was a subagent's.
        (HookEvent::AfterTool(_), HookReply::Context(_), Dialect::Codex | Dialect::Gemini) => return None,
        (
            HookEvent::SessionStart { .. }
            | HookEvent::Prompt { .. }
            | HookEvent::AfterTool(_)
            | HookEvent::Stop { .. },
            HookReply::Context(text),
            _,
        ) => specific(json!({"additionalContext": text})),

        (HookEvent::BeforeTool(_), HookReply::Allow, _) => json!({}),
        (HookEvent::BeforeTool(_), HookReply::Deny(reason), Dialect::Gemini) => {
            json!({"decision": "deny", "reason": reason})
        }
        (HookEvent::BeforeTool(_), HookReply::Deny(reason), _) => {
            specific(json!({"permissionDecision": "deny", "permissionDecisionReason": reason}))
        }

        // These dialogs offer choices that yes and no do not cover.
        (HookEvent::Permission(call), ..) if call.is_question() || call.name == "ExitPlanMode" => {
            return None;
        }
        // The others show no dialog until the hook has ended.
        (HookEvent::Permission(_), HookReply::Allow, Dialect::Claude) => {
            specific(json!({"decision": {"behavior": "allow"}}))
        }
        (HookEvent::Permission(_), HookReply::Deny(reason), Dialect::Claude) => {
            specific(json!({"decision": {"behavior": "deny", "message": reason}}))
        }
        _ => return None,
    })
}
