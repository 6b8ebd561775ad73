//! Reading the witness log, and adding to it.

use super::tasks;
use crate::app::prelude::*;
use crate::domain::witness::{Entry, Witness};
use crate::storage::journal;

pub fn show_entries(entries: &[Entry]) -> String {
    let row = |it: &Entry| {
        let (item, text) = (
            it.item.as_deref().unwrap_or("-"),
            Message::subject_from(it.text.lines().next().unwrap_or_default()),
        );
        row![it.when.strftime("%FT%TZ"), it.who, word(it.surface), word(it.kind), item, text]
    };
    table(entries.iter().map(row), "The witness log is empty.")
}

/// Read the log of your moves, hand-ins and verdicts; or add a note to it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReadWitness {
    /// A note to add.
    pub note: Option<String>,
    /// The task that the note is about, or whose entries to read.
    #[arg(long, value_name = "ID")]
    pub item: Option<String>,
    /// How many of the latest entries to read; 50 unless given.
    #[arg(long, conflicts_with = "note")]
    pub limit: Option<usize>,
}

output! { WitnessLog { entries: Vec<Entry> } }

impl Verb for ReadWitness {
    type Output = WitnessLog;
    const NAME: &str = "witness";
    const COMMAND: &[&str] = &["witness"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<WitnessLog> {
        let item = self.item.map(|id| tasks(cx).find(&id).map(|task| task.id.clone())).transpose()?;
        if let Some(note) = &self.note {
            caller.check_operator("adding a note to the witness log")?;
            Message::check_body(note)?;
            refuse_if!(note.trim().is_empty(), "the note is empty", "leave it out to read the log");
            cx.witness(caller, Move::Note, item.as_deref(), note.trim());
        }
        let (log, limit) = (&cx.records.witness, self.note.map_or(self.limit.unwrap_or(50), |_| 1));
        if item.is_none() && limit > Witness::KEPT && log.iter().len() == Witness::KEPT {
            let paths = cx.paths.clone();
            return Outcome::compute(move || {
                let mut entries = journal::witnessed(&paths)?;
                Ok(WitnessLog { entries: entries.split_off(entries.len().saturating_sub(limit)) })
            });
        }
        let mut entries: Vec<_> = match &item {
            Some(item) => log.about(item).rev().take(limit).cloned().collect(),
            None => log.iter().rev().take(limit).cloned().collect(),
        };
        entries.reverse();
        Outcome::done(WitnessLog { entries })
    }

    fn show(log: WitnessLog) -> String {
        show_entries(&log.entries)
    }
}
