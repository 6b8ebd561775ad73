//! Approving the commands that files name.

use std::fmt::Display;

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{items, table, text};
use crate::app::{Caller, Context, Outcome, Step, Verb, launch};
use crate::domain::approval::Command;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::Message;
use crate::domain::witness::Move;
use crate::domain::{Prefix, Refusal};
use crate::home::approvals::Approvals;
use crate::home::settings::{MERGE_TEST, MERGE_TEST_RISK};
use crate::home::terms;

/// What `fleet.yaml` and the wake ladder name, what launches and tasks wait for, and records from elsewhere.
fn commands(cx: &Context) -> Vec<Command> {
    let mut commands = cx.settings.commands();
    for command in cx.launches.untrusted().flat_map(|(.., waiting)| waiting).chain(cx.asks.commands()) {
        if !commands.contains(command) {
            commands.push(command.clone());
        }
    }
    let tasks = crate::app::tasks::commands(cx).map(|(_, command)| command);
    for command in tasks.chain(terms::unapproved(cx.records.ledger(), &cx.approvals)) {
        if !commands.contains(&command) {
            commands.push(command);
        }
    }
    commands
}

/// The need of `who`, such as an agent or a task, that waits for a command to be approved.
pub fn need(command: &Command, who: impl Display, agent: Option<&Prefix>, since: Timestamp) -> Need {
    let Command { source, text, digest } = command;
    Need {
        id: format!("trust:{digest}"),
        since,
        agent: agent.cloned(),
        title: Message::subject_from(&format!("{who} waits for you to approve {source}")),
        detail: if source.ends_with(MERGE_TEST) {
            format!("{text}\n\n{MERGE_TEST_RISK}")
        } else {
            text.clone()
        },
        kind: NeedKind::Trust { digest: digest.clone() },
    }
}

/// Commands, as results give them.
pub fn describe(commands: &[Command], approvals: &Approvals) -> Value {
    let describe = |command: &Command| {
        let Command { source, text, digest } = command;
        json!({"source": source, "text": text, "digest": digest, "approved": approvals.allows(command)})
    };
    json!({"commands": commands.iter().map(describe).collect::<Vec<_>>()})
}

/// List the commands that the home's files name, and whether each is approved.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListCommands {}

impl Verb for ListCommands {
    const NAME: &str = "list_commands";
    const COMMAND: &[&str] = &[];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        cx.settings.fault().cloned().map_or(Ok(()), Err)?;
        crate::app::memory::surveyed(cx, |cx| Outcome::done(describe(&commands(cx), &cx.approvals)))
    }

    fn show(result: &Value) -> String {
        let row = |command: &Value| {
            let state = if command["approved"] == true { "approved" } else { "not approved" };
            vec![state.to_owned(), text(command, "source").to_owned(), text(command, "text").to_owned()]
        };
        let is_new_test =
            |command: &Value| command["approved"] == false && text(command, "source").ends_with(MERGE_TEST);
        let listed = table(items(result, "commands").map(row), "The home's files name no command.");
        if items(result, "commands").any(is_new_test) {
            format!("{listed}\n{MERGE_TEST_RISK}")
        } else {
            listed
        }
    }
}

/// Approve one command, exactly as it was shown.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trust {
    /// Its digest, from `list_commands`.
    digest: String,
}

impl Verb for Trust {
    const NAME: &str = "trust";
    const COMMAND: &[&str] = &[];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let command =
            commands(cx).into_iter().find(|command| command.digest == self.digest).ok_or_else(|| {
                Refusal::new("that command has changed since it was shown", "look again with `fleet trust`")
            })?;
        cx.approvals.approve(&cx.paths, &command)?;
        // Its text may hold a secret, and the log is committed.
        crate::app::tasks::witness::record(
            cx,
            caller,
            Move::Approval,
            None,
            &format!("trust {}", command.source),
        );
        crate::app::ownership::refresh(cx, true);
        crate::app::memory::approved(cx, &command);
        launch::retry_untrusted(cx);
        Outcome::done(describe(&[command], &cx.approvals))
    }
}
