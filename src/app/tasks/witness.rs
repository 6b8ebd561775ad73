//! Reading the witness log, and adding to it.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tasks;
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::bus::Message;
use crate::domain::witness::{Entry, Move};
use crate::domain::{Fact, Refusal};

/// The operator's moves outside tasks: each verb, what sort of move it is, and the arguments that say what it was on.
const MOVES: [(&str, Move, &[&str]); 10] = [
    ("send_message", Move::Prompt, &["to", "subject"]),
    ("reply_to_thread", Move::Prompt, &["thread"]),
    ("spawn_agent", Move::Prompt, &["prefix", "responsibility"]),
    ("approve_agent", Move::Approval, &["prefix"]),
    ("reject_agent", Move::Approval, &["prefix"]),
    ("answer_permission", Move::Approval, &["name", "allow"]),
    ("grant_access", Move::Approval, &["to", "paths"]),
    ("release_mail", Move::Approval, &[]),
    ("approve_hand_in", Move::Verdict, &["id"]),
    ("send_back", Move::Verdict, &["id"]),
];

pub fn record(cx: &mut Context, caller: &Caller, kind: Move, item: Option<&str>, text: &str) {
    let launch = caller.agent().and_then(|agent| match tasks(cx).of_worker(agent) {
        Some(task) => task.progress.run.as_ref().map(|run| run.id.clone()),
        None => cx.records.roster().get(agent)?.launch.clone(),
    });
    cx.record(Fact::Witnessed(Entry {
        when: cx.now,
        who: caller.party.clone(),
        session: caller.session.clone().or(launch),
        surface: caller.surface,
        kind,
        item: item.map(str::to_owned),
        text: text.to_owned(),
    }));
}

/// What the log is to say of a call, if it is one of the operator's moves and is not refused.
pub fn move_of(caller: &Caller, verb: &str, args: &Value) -> Option<(Move, String)> {
    let (_, kind, keys) = MOVES.iter().find(|(name, ..)| *name == verb && caller.agent().is_none())?;
    let given = keys.iter().map(|key| &args[key]).filter(|value| !value.is_null());
    let words: Vec<_> =
        given.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect();
    Some((*kind, Message::subject_from(&format!("{verb} {}", words.join(": ")))))
}

pub fn show_entries(result: &Value) -> String {
    let row = |entry: &Value| {
        let mut row = vec![text(entry, "when").chars().take(19).collect::<String>() + "Z"];
        row.extend(
            ["who", "surface", "kind", "item"].map(|key| entry[key].as_str().unwrap_or("-").to_owned()),
        );
        row.push(Message::subject_from(text(entry, "text").lines().next().unwrap_or_default()));
        row
    };
    table(items(result, "entries").map(row), "The witness log is empty.")
}

/// Read the log of the operator's moves, hand-ins and verdicts; or add a note to it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadWitness {
    /// A note to add.
    note: Option<String>,
    /// The task that the note is about, or whose entries to read.
    #[arg(long, value_name = "ID")]
    item: Option<String>,
    /// How many of the latest entries to read; 50 unless given.
    #[arg(long, conflicts_with = "note")]
    limit: Option<usize>,
}

impl Verb for ReadWitness {
    const NAME: &str = "witness";
    const COMMAND: &[&str] = &["witness"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let item = self.item.map(|id| tasks(cx).find(&id).map(|task| task.id.clone())).transpose()?;
        if let Some(note) = &self.note {
            caller.check_operator("adding a note to the witness log")?;
            Message::check_body(note)?;
            if note.trim().is_empty() {
                return Err(Refusal::new("the note is empty", "leave it out to read the log"));
            }
            record(cx, caller, Move::Note, item.as_deref(), note.trim());
        }
        let (log, limit) = (cx.records.ledger().witness(), self.note.map_or(self.limit.unwrap_or(50), |_| 1));
        let mut entries: Vec<_> = match &item {
            Some(item) => log.about(item).rev().take(limit).collect(),
            None => log.iter().rev().take(limit).collect(),
        };
        entries.reverse();
        Outcome::done(json!({"entries": entries}))
    }

    fn show(result: &Value) -> String {
        show_entries(result)
    }
}
