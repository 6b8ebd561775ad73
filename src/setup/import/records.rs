//! What an import adds to the journal.

use super::Import;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::prelude::*;
use crate::domain::{Fact, secrets};
use crate::git::worktree;
use crate::home::approvals::Approvals;
use crate::home::settings::Settings;
use crate::home::terms::Subject;
use crate::os::files;
use crate::storage::journal;

/// The most characters that are kept of a responsibility.
const LONGEST: usize = 200;

/// What the source says of an agent.
#[derive(Default)]
pub struct Sleeper {
    /// The file that first named it.
    pub from: String,
    pub responsibility: Option<String>,
    pub harness: Option<String>,
    pub project: Option<String>,
    pub saved: Option<Timestamp>,
    /// The name of the file that is its saved context.
    pub context: Option<String>,
}

impl Import<'_> {
    pub(super) fn record(&mut self, fact: Fact) {
        let subject = Subject::of(&fact);
        self.lines.extend(journal::Pen::default().line(&fact, self.now));
        self.ledger.apply(fact);
        // Its terms are safe to approve, since the source can give an agent no flags and no folder.
        self.terms.extend(subject.and_then(|subject| subject.terms(&self.ledger)));
    }

    /// Adds an agent that fell asleep just now, so that no older mail wakes it.
    pub(super) fn add_sleeper(&mut self, prefix: Prefix, sleeper: Sleeper, settings: &Settings) {
        let Sleeper { from, responsibility, harness, project, saved, .. } = sleeper;
        if self.ledger.roster.get(&prefix).is_some() {
            return self.report.pass(&from, format!("agent {prefix}"));
        }
        let is_known = |name: &String| settings.harnesses().get(name).is_ok();
        if let Some(name) = harness.as_ref().filter(|name| !is_known(name)) {
            self.report.leave(
                &from,
                format!("{prefix} ran in {name:?}, which is no agent CLI of fleet's; it gets the default"),
            );
        }
        let harness = harness.filter(is_known).or(settings.config().settings(&prefix).harness);
        // Every agent is told the responsibility, so it must hold no secret.
        let responsibility = responsibility.filter(|text| secrets::find(text).is_none()).map_or_else(
            || "What its card and memory describe".to_owned(),
            |text| text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST).collect(),
        );
        self.report.take(&from, format!("agent {prefix}, asleep"));
        self.record(Fact::Agent(Agent {
            lifecycle: Lifecycle::Dehydrated,
            isolated: prefix != settings.config().coordinator && worktree::check(&self.paths.project).is_ok(),
            color: self.ledger.roster.free_color(),
            slept: Some(self.now),
            project,
            saved,
            ..Agent::new(prefix, responsibility, harness.unwrap_or_else(|| "claude".to_owned()), self.now)
        }));
    }

    /// The lines go in a file of their own, which no server writes, and arrive all at once or not at all.
    pub(super) fn write_journal(&mut self) -> Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let path = self.paths.home.join(format!("state/import-{}.jsonl", self.now.as_millisecond()));
        self.report.has_facts = true;
        Approvals::store(self.paths, &self.terms)?;
        files::store(&path, (self.lines.join("\n") + "\n").as_bytes())
    }
}
