//! `fleet init` and `fleet trust`, which work whether or not the fleet is running.

use std::io::{self, IsTerminal};

use super::{Invocation, lifecycle, output, progress};
use crate::app::Verb;
use crate::app::control::{CommandList, ListCommands, Restart, Trust};
use crate::domain::prelude::*;
use crate::domain::text::counted;
use crate::home::approvals::Approvals;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;
use crate::home::{backup, terms};
use crate::setup::import::{self, Origin, Report};
use crate::setup::test_command;
use crate::storage::{committer, history, init, journal};
use crate::wire::link::Link;

pub fn init(invocation: &Invocation, restore: bool, fresh: bool, from: Option<&Path>) -> Result<()> {
    invocation.check_operator("fleet init")?;
    let paths = invocation.paths()?;
    let existed = paths.has_home();
    let origin = from.map(|from| Origin::find(from, &paths)).transpose()?;
    if restore && !history::can_restore(&paths) {
        let why = if existed { "it is still there" } else { "this machine has no copy of it" };
        refuse!("the home cannot be restored: {why}", "run `fleet init` alone");
    }
    if fresh && (existed || paths.is_running()) {
        let hint = format!("run `fleet kill-server`, and move {} away first", paths.home.display());
        refuse!("the project still has its home", hint);
    }
    if fresh {
        backup::set_aside(&paths)?;
    }
    let restore = history::can_restore(&paths);
    let _turn = crate::os::lock::turn(&paths.project);
    let mut created = progress::during("Making the home", || init::ensure(&paths))?;
    created.extend(init::propose_map(&paths)?);
    let report =
        origin.map(|origin| progress::during("Importing", || import::run(&paths, &origin))).transpose()?;
    // A running server commits the home itself.
    if !paths.is_running() {
        committer::commit_now(&paths)?;
    }
    if let Some(report) = report {
        return finish_import(invocation, &paths, &created, &report);
    }
    let advice = test_command::advice(&paths, &Settings::load(&paths));
    let suggested = advice.as_ref().and_then(|advice| advice.test.as_ref());
    output::result(
        invocation,
        &json!({"home": paths.home, "created": created, "suggested_test": suggested}),
        |_| {
            let done = match (restore, existed) {
                (true, _) => format!(
                    "Restored {}. To start over instead, remove it and run `fleet init --fresh`.",
                    paths.home.display()
                ),
                (_, true) => {
                    format!(
                        "{} was already there; {} added.",
                        paths.home.display(),
                        counted(created.len(), "file")
                    )
                }
                _ => format!("Made {}. Run `fleet` to start.", paths.home.display()),
            };
            advice
                .as_ref()
                .map_or(done.clone(), |advice| format!("{done}\n{}.\nhint: {}", advice.text, advice.hint))
        },
    )
}

fn finish_import(
    invocation: &Invocation,
    paths: &FleetPaths,
    created: &[&str],
    report: &Report,
) -> Result<()> {
    // A server reads the journal only as it starts. Its panes run on.
    if report.has_facts && paths.is_running() {
        let restart = Restart { binary: Some(crate::os::process::own_path()) };
        lifecycle::restart(invocation, paths, json!(restart))?;
    }
    let (approvals, (_, commands)) =
        (Approvals::load(paths), crate::home::ladder::inspect(paths, &Settings::load(paths)));
    let waiting = commands.iter().filter(|command| !approvals.allows(command));
    let untrusted: Vec<&str> = waiting.map(|command| command.source.as_str()).collect();
    let mut result = json!(report);
    (result["home"], result["created"], result["untrusted"]) =
        (json!(paths.home), json!(created), json!(untrusted));
    output::result(invocation, &result, |_| {
        let waits = match untrusted.as_slice() {
            [] => String::new(),
            keys => format!("These wait for `fleet trust`: {}.\n", keys.join(", ")),
        };
        format!("{report}\n{waits}The home is {}. Run `fleet` to see it.", paths.home.display())
    })
}

pub fn trust(invocation: &Invocation, only_list: bool) -> Result<()> {
    invocation.check_operator("fleet trust")?;
    let paths = invocation.paths()?;
    let listed = commands(invocation, &paths, &[])?;
    let pending = listed.commands.iter().filter(|it| !it.approved);
    let mut digests: Vec<String> = pending.map(|it| it.command.digest.clone()).collect();
    if only_list {
        digests.clear();
    } else if !digests.is_empty() && io::stdin().is_terminal() {
        let question = "These run with your rights. Approve them?";
        if !output::confirm(&format!("{}\n{question}", ListCommands::show(listed))) {
            refuse!("nothing was approved", "what needs these commands waits");
        }
    }
    let listed = commands(invocation, &paths, &digests)?;
    output::result(invocation, &json!(listed), |_| ListCommands::show(listed))
}

/// Approves the commands with these digests, and lists them all.
fn commands(invocation: &Invocation, paths: &FleetPaths, approve: &[String]) -> Result<CommandList> {
    if paths.is_running() {
        let mut link = Link::connect(paths)?;
        for digest in approve {
            link.call(&invocation.identity, Trust::NAME, json!(Trust { digest: digest.clone() }))?;
        }
        return ListCommands::output(
            &link.call(&invocation.identity, ListCommands::NAME, Value::Null)?.result,
        );
    }
    let (settings, mut approvals) = (Settings::load(paths), Approvals::load(paths));
    settings.check()?;
    let (_, mut commands) = crate::home::ladder::inspect(paths, &settings);
    commands.extend(terms::unapproved(&journal::load(paths)?, &approvals));
    for command in commands.iter().filter(|command| approve.contains(&command.digest)) {
        // So that a command in another of its repos finds it.
        paths.record()?;
        approvals.approve(paths, command)?;
    }
    Ok(CommandList::of(commands, &approvals))
}
