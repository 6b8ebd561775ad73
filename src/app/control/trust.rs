//! Approving the commands that files name.

use crate::app::prelude::*;
use crate::app::{launch, memory, tasks};
use crate::domain::approval::{MERGE_TEST, MERGE_TEST_RISK};
use crate::home::approvals::Approvals;
use crate::home::terms;

/// What `fleet.yaml` and the wake ladder name, what launches and tasks wait for, and records from elsewhere.
fn commands(cx: &Context) -> Vec<Command> {
    let mut commands = cx.settings.commands();
    let waiting = launch::untrusted(cx).flat_map(|(.., waiting)| waiting).chain(memory::ladder_commands(cx));
    let tasks = tasks::commands(cx).map(|(_, command)| command);
    for command in waiting.cloned().chain(tasks).chain(terms::unapproved(&cx.records, &cx.approvals)) {
        if !commands.contains(&command) {
            commands.push(command);
        }
    }
    commands
}

// Commands, as results give them.
output! { CommandList { commands: Vec<ListedCommand> } }

output! { ListedCommand { #[serde(flatten)] command: Command, approved: bool } }

impl CommandList {
    pub fn of(commands: Vec<Command>, approvals: &Approvals) -> Self {
        let listed = |command| ListedCommand { approved: approvals.allows(&command), command };
        Self { commands: commands.into_iter().map(listed).collect() }
    }
}

/// List the commands that the home's files name, and whether each is approved.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListCommands {}

impl Verb for ListCommands {
    type Output = CommandList;
    const NAME: &str = "list_commands";
    const COMMAND: &[&str] = &[];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<CommandList> {
        cx.settings.fault().cloned().map_or(Ok(()), Err)?;
        memory::surveyed(cx, |cx| Outcome::done(CommandList::of(commands(cx), &cx.approvals)))
    }

    fn show(CommandList { commands }: CommandList) -> String {
        let row = |it: &ListedCommand| {
            row![if it.approved { "approved" } else { "not approved" }, it.command.source, it.command.text]
        };
        let listed = table(commands.iter().map(row), "The home's files name no command.");
        let has_new_test = commands.iter().any(|it| !it.approved && it.command.source.ends_with(MERGE_TEST));
        if has_new_test { format!("{listed}\n{MERGE_TEST_RISK}") } else { listed }
    }
}

/// Approve one command, exactly as it was shown.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    /// Its digest, from `list_commands`.
    pub digest: String,
}

impl Verb for Trust {
    type Output = CommandList;
    const NAME: &str = "trust";
    const COMMAND: &[&str] = &[];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<CommandList> {
        let command =
            commands(cx).into_iter().find(|command| command.digest == self.digest).ok_or_else(|| {
                refusal!("that command has changed since it was shown", "look again with `fleet trust`")
            })?;
        cx.approvals.approve(&cx.paths, &command)?;
        // Its text may hold a secret, and the log is committed.
        cx.witness(caller, Move::Approval, None, &format!("trust {}", command.source));
        cx.announce(&AppEvent::Approved(command.clone()));
        Outcome::done(CommandList::of(vec![command], &cx.approvals))
    }
}
