//! Starting processes in panes, and what follows from their ends.

mod agent;
mod observe;
mod prepare;
mod processes;
mod sandbox;
mod take_up;

pub use self::agent::{ended, start, start_or_report};
pub use self::observe::{awaits_mail, end_lost_turn, read_state, recognise};
pub use self::processes::{
    close_pane, open_pane, pane_failure_id, process_ended, process_failed, process_started, rerun_pane,
    start_process,
};
pub use self::sandbox::{explain_denial, offer as offer_sandbox};
use crate::app::prelude::*;
use crate::domain::launch::{LaunchStage, Launches};

pub const FEATURE: Feature = Feature {
    reconcile: take_up::reconcile,
    needs,
    on_event,
    keep: |cx| json!([cx.state.launch.inherited.clone(), cx.state.launch.stages.unfinished()].concat()),
    take_up: |cx, kept| cx.state.launch.inherited = Vec::deserialize(kept).unwrap_or_default(),
    ..Feature::NONE
};

#[derive(Default)]
pub struct LaunchState {
    stages: Launches,
    /// The plain panes that agents will take over when they start.
    promoted: BTreeMap<Prefix, PaneId>,
    /// The launches that the last server left, each with whether its process had been asked for.
    inherited: Vec<(Prefix, bool)>,
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::Started { ran_on } => {
            take_up::resume_setups(cx, *ran_on);
            take_up::resume_launches(cx, *ran_on);
        }
        AppEvent::SettingsChanged | AppEvent::Approved(_) => take_up::retry_untrusted(cx),
        AppEvent::Renamed(renaming) => {
            if let Some(pane) = cx.panes.of_agent_mut(&renaming.from) {
                (pane.agent, pane.name) = (Some(renaming.to.clone()), renaming.to.as_str().to_owned());
            }
            cx.state.launch.stages.rename(renaming);
            Renaming::rekey(&mut cx.state.launch.promoted, |(prefix, _)| renaming.prefix(prefix));
            cx.failures.rename(renaming, failure_id);
        }
        AppEvent::Removed(agent) => {
            if !is_under_way(cx, agent) {
                cancel(cx, agent);
            }
            cx.state.launch.promoted.remove(agent);
            cx.failures.clear(&failure_id(agent));
        }
        _ => {}
    }
}

pub fn stage<'a>(cx: &'a Context, prefix: &Prefix) -> Option<&'a LaunchStage> {
    cx.state.launch.stages.stage(prefix)
}

pub fn is_under_way(cx: &Context, prefix: &Prefix) -> bool {
    stage(cx, prefix).is_some_and(LaunchStage::is_under_way)
}

/// Each agent that waits for approvals, since when, and for which.
pub fn untrusted(cx: &Context) -> impl Iterator<Item = (&Prefix, Timestamp, &[Command])> {
    cx.state.launch.stages.untrusted()
}

fn needs(cx: &Context) -> Vec<Need> {
    let each = untrusted(cx).flat_map(|(agent, since, all)| {
        all.iter().map(move |command| {
            let mut need = command.need(agent, Some(agent), since);
            let flagged = cx.records.roster.get(agent).filter(|_| command.source.ends_with(".args"));
            need.detail.extend(flagged.and_then(|it| offer_sandbox(cx, it)).map(|it| format!("\n\n{it}")));
            need
        })
    });
    each.collect()
}

/// Refuses one more live agent than `limits.agents` allows.
pub fn check_room(cx: &Context) -> Result<()> {
    cx.records.roster.check_room(cx.state.launch.stages.preparing(), cx.settings.config().limits)
}

/// Keeps an agent from being started, until [`cancel`].
pub fn bar(cx: &mut Context, prefix: &Prefix) -> Result<()> {
    cx.state.launch.stages.advance(prefix, LaunchStage::Barred)
}

pub fn cancel(cx: &mut Context, prefix: &Prefix) {
    cx.state.launch.stages.cancel(prefix);
}

/// Has an agent take over a plain pane when it starts.
pub fn promote(cx: &mut Context, prefix: &Prefix, pane: PaneId) {
    cx.state.launch.promoted.insert(prefix.clone(), pane);
}

/// The id of the failure of an agent's launch or process.
pub fn failure_id(prefix: &Prefix) -> String {
    format!("agent:{prefix:#}")
}
