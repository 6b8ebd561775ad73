//! Who is in the fleet: proposing, spawning, adopting, changing and removing agents.

mod adopt;
mod conversations;
mod decide;
mod dehydrate;
mod inspect;
mod jobs;
mod leftovers;
mod move_cli;
mod portrait;
mod promote;
mod proposals;
mod remove;
mod rename;
mod set;
mod spawn;
mod start_work;
mod view;
mod wait;

pub use self::adopt::AdoptAgent;
pub use self::conversations::ListConversations;
pub use self::decide::{ApproveAgent, RejectAgent};
pub use self::dehydrate::{DehydrateAgent, RehydrateAgent};
pub use self::inspect::{ListFleet, RestartAgent};
pub use self::jobs::{DoJob, DropJob};
pub use self::move_cli::MoveAgents;
pub use self::promote::PromotePane;
pub use self::proposals::{ProposalsFile, catch_up_proposals};
pub use self::remove::RemoveAgent;
pub use self::rename::RenameAgent;
pub use self::set::SetAgent;
pub use self::spawn::{SpawnAgent, StartArchitect, add_outsider};
pub use self::view::{AgentView, once_launched};
use crate::app::prelude::*;
use crate::app::{launch, ownership, sleep};
use crate::domain::agents::{model, project, responsibility};
use crate::harness::Harness;
use crate::home::login;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        30: jobs::DoJob, jobs::DropJob;
        60: spawn::SpawnAgent, spawn::StartArchitect, decide::ApproveAgent, decide::RejectAgent,
            inspect::ListFleet, inspect::ReadAgent, inspect::AgentColor, inspect::ExplainAgent,
            inspect::RestartAgent, adopt::AdoptAgent, promote::PromotePane, set::SetAgent, MoveAgents,
            rename::RenameAgent, remove::RemoveAgent, portrait::ExportAgent, conversations::ListConversations;
        80: dehydrate::DehydrateAgent, dehydrate::RehydrateAgent, wait::WaitFor, start_work::StartWork
    },
    reconcile: proposals::reconcile,
    needs: |cx| proposals::needs(cx).collect(),
    on_event,
    ..Feature::NONE
};

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::HomeChanged => catch_up_proposals(cx),
        AppEvent::Started { .. } | AppEvent::SettingsChanged => proposals::reload(cx),
        _ => {}
    }
}

/// The agent, unless it is only proposed, or is coming or going.
fn settled<'a>(cx: &'a Context, prefix: &Prefix) -> Result<&'a Agent> {
    let agent = cx.records.roster.find(prefix)?;
    cx.records.hand_ins.check_not_leaving(prefix)?;
    if launch::is_under_way(cx, prefix) || sleep::is_waking(cx, prefix) {
        refuse!("{prefix} is starting", "try again once it has");
    }
    if agent.lifecycle == Lifecycle::Unspawned {
        let hint = format!(
            "`fleet agent approve {prefix}` starts it, and `fleet agent reject {prefix}` turns it down"
        );
        refuse!("{prefix} has yet to be started", hint);
    }
    Ok(agent)
}

/// Refuses a name that an agent or a task's runs have.
fn check_free(cx: &Context, name: &Prefix) -> Result<()> {
    let holder = match (cx.records.roster.get(name), cx.records.tasks.of_worker(name)) {
        (Some(_), _) => "an agent".to_owned(),
        (None, Some(task)) => format!("the runs of task {}", task.id),
        (None, None) => return Ok(()),
    };
    Err(refusal!("{name} already names {holder}", "choose another name"))
}

/// Refuses a name that a pane has.
fn check_no_pane(cx: &Context, name: &Prefix) -> Result<()> {
    cx.panes.check_name(name.as_str()).and(cx.panes.check_name(name.short()))
}

/// Refuses a CLI that a launch with `env` would not find, even on the PATH of the latest login. Blocks.
fn check_installed(harness: &Harness, mut env: BTreeMap<String, String>, paths: &FleetPaths) -> Result<()> {
    harness.look_further(&mut env, &login::path(paths));
    harness.check_installed(&env, &paths.project)
}

/// Gives an agent these patterns in the map, and goes on with `then`.
fn assign<T: Serialize + 'static>(
    cx: &mut Context,
    prefix: Prefix,
    patterns: Vec<String>,
    then: impl FnOnce(&mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    if patterns.is_empty() {
        return then(cx);
    }
    let patterns: Vec<_> = ownership::patterns(cx, &patterns)?.iter().map(ToString::to_string).collect();
    let (map, agents) = (cx.ownership.clone(), cx.records.roster.names());
    Outcome::work(
        move || map.assign(&prefix, &patterns, &agents),
        |assigned, cx| {
            ownership::refresh(cx, false);
            assigned.and_then(|()| then(cx))
        },
    )
}
