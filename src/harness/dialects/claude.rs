//! Claude Code.

use super::*;
use crate::domain::usage::{DOLLAR, Spend};
use crate::harness::HookEvent;
use crate::harness::settings::claude::Layers;

#[derive(Debug)]
pub struct Claude;

fn spend(used: &Value) -> Spend {
    Spend {
        input: count(used, "input_tokens"),
        output: count(used, "output_tokens"),
        cache_read: count(used, "cache_read_input_tokens"),
        cache_write: count(used, "cache_creation_input_tokens"),
        ..Spend::default()
    }
}

impl Dialect for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn habits(&self) -> Habits {
        Habits { writes_late: true, reports_cost: true, distrusts_empty_folders: true, ..Habits::default() }
    }

    fn finish_launch(&self, draft: &mut Draft) -> Result<()> {
        let path = draft.definition.merge.get("--settings");
        let path = path.filter(|path| draft.files.get(*path).is_some_and(Value::is_object));
        let Some((config, path)) = draft.config.as_ref().zip(path) else { return draft.absorb_flags() };
        let theirs = Layers::read(config, &draft.request.folder);
        theirs.spare(draft.file(path));
        draft.absorb_flags()?;
        draft.launch.is_inbox_shut = theirs.shut_inbox(draft.file(path));
        if draft.request.wants_cost {
            let hook = draft.values.fill("{hook}");
            theirs.tap_status_line(draft.file(path), &hook);
            draft.launch.has_live_cost = true;
        }
        Ok(())
    }

    /// It alone shows its dialog while the hook waits, so that either can answer.
    fn answer(&self, hook: &Hook, reply: HookReply) -> Option<Value> {
        let decision = match (&hook.event, reply) {
            // These dialogs offer choices that yes and no do not cover.
            (HookEvent::Permission(call), _) if call.is_question() || call.name == "ExitPlanMode" => {
                return None;
            }
            (HookEvent::Permission(_), HookReply::Allow) => json!({"behavior": "allow"}),
            (HookEvent::Permission(_), HookReply::Deny(reason)) => {
                json!({"behavior": "deny", "message": reason})
            }
            (_, reply) => return answer::usual(hook, reply),
        };
        Some(answer::specific(hook, json!({"decision": decision})))
    }

    fn conversations(&self, config: &Path, wanted: Wanted) -> Vec<Conversation> {
        conversations::in_files(config, "projects/*/*", wanted, |file, mut entries| {
            Some((file.file_stem()?.to_str()?.to_owned(), entries.find_map(|entry| text(&entry["cwd"]))?))
        })
    }

    fn subagents(&self, source: &Source, _: &mut Threads) -> Vec<PathBuf> {
        transcript::all_below(&source.transcript.with_extension("").join("subagents"))
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse> {
        let tokens = spend(&entry["message"]["usage"]).tokens();
        (entry["isSidechain"] != true).then_some(ContextUse { tokens, window: None })
    }

    fn charge(&self, entry: &Value) -> Option<Charge> {
        let (id, spend) = match entry["type"].as_str()? {
            "assistant" => (text(&entry["message"]["id"])?, spend(&entry["message"]["usage"])),
            // A call that is no part of the conversation, such as the one that compacts it.
            "attachment" if entry["attachment"]["type"] == "model_call" => {
                (text(&entry["uuid"])?, spend(&entry["attachment"]["came"]["usage"]))
            }
            // It writes the session's whole cost as its process ends.
            "cost-state" => {
                let microdollars = (entry["totalCostUSD"].as_f64()? * DOLLAR as f64).round() as u64;
                (format!("cost {}", entry["startTime"]), Spend { microdollars, ..Spend::default() })
            }
            _ => return None,
        };
        Some(Charge { id, spend })
    }

    fn message(&self, entry: Value) -> Value {
        if entry["isSidechain"] == true { Value::Null } else { entry["message"].clone() }
    }
}
