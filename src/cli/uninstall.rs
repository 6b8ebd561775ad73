//! `fleet uninstall`.

use std::io::{self, IsTerminal};

use super::{Invocation, lifecycle, output, progress};
use crate::domain::prelude::*;
use crate::domain::text::counted;
use crate::harness::Harnesses;
use crate::home::paths::{self, FleetPaths};
use crate::os::process;
use crate::setup::uninstall::Outcome;

pub fn run(invocation: &Invocation, dry_run: bool) -> Result<()> {
    invocation.check_operator("fleet uninstall")?;
    let (sites, running) = (FleetPaths::known(), FleetPaths::running());
    if !dry_run && std::env::var_os("FLEET_PANE").is_some() {
        refuse!("this pane would end halfway through", "detach, and run it outside fleet");
    }
    let question = format!(
        "This stops {}, and removes what fleet set up for {}. Go on?",
        counted(running.len(), "running fleet"),
        counted(sites.len(), "project")
    );
    if !dry_run && io::stdin().is_terminal() && !output::confirm(&question) {
        refuse!("nothing was removed", "`fleet uninstall --dry-run` lists what would be");
    }
    let mut outcome = Outcome::new(dry_run);
    for paths in &sites {
        if !dry_run && paths.is_running() {
            lifecycle::kill_server(invocation, paths)?;
        }
        let doing = format!("Looking through the worktrees of {}", paths.name());
        if let Err(refusal) = progress::during(&doing, || outcome.take_down(paths)) {
            outcome.keep(&paths.state, &refusal.message);
        }
    }
    let env =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    Harnesses::installations(&env.collect()).iter().for_each(|folder| outcome.remove(folder));
    for (path, why) in [
        (paths::state_root().join("nodes"), "the work of runs for other machines"),
        (paths::config_folder(), "your keys and themes"),
    ] {
        if path.exists() {
            outcome.keep(&path, why);
        }
    }
    outcome.keep(&process::own_path(), "this program; `cargo uninstall fleet-mux` removes it, or delete it");
    output::result(invocation, &json!(outcome), |_| show(&outcome, dry_run))
}

fn show(outcome: &Outcome, dry_run: bool) -> String {
    let quote = |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into);
    let resumes = outcome.conversations.iter().map(|each| {
        let words: Vec<_> = each.command.iter().map(|word| quote(word)).collect();
        format!("{}: cd {} && {}", each.agent, quote(&each.folder.to_string_lossy()), words.join(" "))
    });
    let kept = outcome.kept.iter().map(|kept| format!("{}: {}", kept.what, kept.why));
    let sections = [
        (if dry_run { "Would remove" } else { "Removed" }, outcome.removed.clone()),
        (if dry_run { "Would keep" } else { "Kept" }, kept.collect()),
        ("To resume a conversation without fleet", resumes.collect()),
    ];
    let filled = sections.iter().filter(|(_, lines)| !lines.is_empty());
    filled
        .map(|(title, lines)| format!("{title}:\n  {}", lines.join("\n  ")))
        .collect::<Vec<_>>()
        .join("\n\n")
}
