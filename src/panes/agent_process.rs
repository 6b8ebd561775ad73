//! What is known of the agent CLI in a pane.

use crate::domain::activity::{Activity, Condition, Reading};
use crate::domain::bus::MessageId;
use crate::domain::courier::Courier;
use crate::domain::prelude::*;
use crate::domain::wake::Occasion;
use crate::harness::{Channel, Hook, HookEvent, Watcher};

/// One run of an agent CLI.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentProcess {
    pub harness: String,
    pub watcher: Watcher,
    pub condition: Condition,
    /// What it is asking permission for.
    pub permission: Option<Permission>,
    /// It has asked permission for a tool before.
    pub has_asked: bool,
    /// Ctrl-Z would suspend it, in a pane with no shell in which to say `fg`.
    pub has_no_shell: bool,
    /// A digest of each line that it has lately given `gh`, by which its own comments on a forge are known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    said: Vec<String>,

    #[serde(flatten)]
    pub mail: MailDelivery,
    #[serde(flatten)]
    pub children: ChildProcesses,
    #[serde(flatten)]
    pub throttle: Throttling,
    #[serde(flatten)]
    pub contact: Contact,
    /// Set where its status line tells its cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live_cost: Option<LiveCost>,
    /// The files that it has edited.
    #[serde(skip)]
    pub edited: BTreeSet<String>,
    /// A digest of each lesson or decision that it was shown for one of those files.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub recalled: BTreeSet<String>,
    /// Its conversation was compacted, and it has yet to be given its memory again.
    compacted: bool,
    /// The conversation and process from which its hooks come.
    source: Option<(Option<String>, u32)>,
}

/// Mail on its way to the model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MailDelivery {
    pub courier: Courier,
    /// It is rung by typing, whatever its harness says.
    pub is_inbox_shut: bool,
    /// How many times in a row its turn has been extended.
    pub extensions: u32,
    /// What it said in its pane just before it was reminded to reply.
    pub unsent_words: Option<String>,
    /// The mail that its hooks carried, and that would leave its conversation if this turn were broken off.
    pub unsecured: Vec<MessageId>,
    /// What the operator typed to begin a turn that the model has yet to answer.
    pub unsecured_prompt: Option<String>,
    /// When its CLI stops listening for the answers to its latest calls.
    #[serde(skip)]
    pub listens_until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ChildProcesses {
    /// Those that it had before its first command, such as MCP servers. Any other is a command.
    pub helpers: Option<BTreeSet<u32>>,
    /// When a command of its was last seen running.
    #[serde(rename = "job_seen")]
    pub seen: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Throttling {
    /// Since when its turns are to be stopped.
    pub stopping: Option<Timestamp>,
    /// Fleet may give it no turn.
    pub held: bool,
    /// When that was last so.
    pub lifted: Timestamp,
}

/// Whether its hooks and tools reach fleet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Contact {
    /// It should have connected to fleet's tools, and has not.
    pub awaits_tools: bool,
    /// When it was first seen ready, and when first at work.
    pub firsts: (Option<Timestamp>, Option<Timestamp>),
    /// The settings, at its launch, that keep it from reaching fleet.
    pub faults: Vec<(Channel, Refusal)>,
    /// Once its version has been asked: the words for it, if it is newer than the one tested.
    pub novelty: Option<Option<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LiveCost {
    /// The last figure. A resumed conversation begins with what it has already cost.
    pub microdollars: Option<u64>,
}

/// A request for permission, as its hook told of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Permission {
    /// Tells this request from the next.
    pub serial: u64,
    pub summary: String,
    /// The command, or the diff.
    pub detail: String,
    /// Its hook is waiting, and the CLI will take that hook's answer.
    #[serde(skip)]
    pub answerable: bool,
    #[serde(skip)]
    pub allowed: Option<bool>,
}

fn line_digests(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().map(|line| line.replace(|c: char| !c.is_alphanumeric(), ""));
    lines.map(|line| crate::domain::text::digest(line.as_bytes(), 10))
}

impl AgentProcess {
    /// Notes what a shell command may post on a forge.
    pub fn note_command(&mut self, command: &str) {
        const KEPT: usize = 300;
        if !command.contains("gh pr ") && !command.contains("gh api ") {
            return;
        }
        let words = shlex::split(command).unwrap_or_default();
        let values =
            words.iter().map(|word| word.split_once("body=").map_or(word.as_str(), |(_, text)| text));
        self.said.extend(values.chain([command]).flat_map(line_digests));
        self.said.drain(..self.said.len().saturating_sub(KEPT));
    }

    /// Whether it posted this text itself. Each posting matches only once, since a reviewer may say the same.
    pub fn take_as_own(&mut self, text: &str) -> bool {
        let lines: Vec<_> = line_digests(text).collect();
        // A text with no letters, such as "?", has the same digest as the `&&` in a command.
        let is_own =
            text.contains(char::is_alphanumeric) && lines.iter().all(|line| self.said.contains(line));
        if is_own {
            self.said.retain(|line| !lines.contains(line));
        }
        is_own
    }

    pub fn new(harness: &str, watcher: Watcher, now: Timestamp) -> Self {
        let reading = Reading { activity: Activity::Starting, detail: None };
        let condition = Condition { reading, since: now, ..Condition::default() };
        let throttle = Throttling { lifted: now, ..Throttling::default() };
        Self { harness: harness.to_owned(), watcher, condition, throttle, ..Self::default() }
    }

    /// Why the agent must be given its context at this hook, if it must.
    pub fn occasion(&mut self, hook: &Hook) -> Option<Occasion> {
        match &hook.event {
            _ if hook.subagent => None,
            HookEvent::SessionStart { source } => {
                self.compacted = false;
                if source != "resume" {
                    self.condition.context_percent = None;
                }
                Some(match source.as_str() {
                    "resume" => Occasion::Resumed,
                    "compact" => Occasion::Compacted,
                    _ => Occasion::Fresh,
                })
            }
            // Gemini CLI starts no session after a compaction, so there the next prompt is the first chance.
            HookEvent::Prompt { .. } => std::mem::take(&mut self.compacted).then_some(Occasion::Compacted),
            event => {
                self.compacted |= *event == HookEvent::Compacting;
                None
            }
        }
    }

    /// Whether a hook, run by the process `parent`, is this CLI's own and not that of one which it started.
    pub fn owns(&mut self, hook: &Hook, parent: u32) -> bool {
        let cleared = matches!(&hook.event, HookEvent::SessionStart { source } if source == "clear");
        let own = self.source.as_ref().is_none_or(|(conversation, process)| {
            cleared || *process == parent || *conversation == hook.conversation
        });
        if own {
            self.source = Some((hook.conversation.clone(), parent));
        }
        own
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reviewers_question_mark_is_not_the_agents_own_comment() {
        let mut cli = super::AgentProcess::default();
        cli.note_command("git push && gh pr comment 1 --body 'Done.'");
        assert!(!cli.take_as_own("?"));
        assert!(cli.take_as_own("Done."));
    }
}
