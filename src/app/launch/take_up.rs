//! Going on with the launches that had to wait, or that the last server began.

use super::agent;
use crate::app::prelude::*;
use crate::app::{throttle, worktrees};
use crate::domain::launch::LaunchStage;

/// Starts the agents whose hold has ended.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    for prefix in cx.records.throttle.deferred.clone() {
        if throttle::start_hold(cx, Some(&prefix)).is_none() {
            throttle::amend(cx, |throttle| _ = throttle.deferred.remove(&prefix));
            agent::start_or_report(cx, &prefix);
        } else if super::stage(cx, &prefix).is_none() {
            let _ = cx.state.launch.stages.advance(&prefix, LaunchStage::Held);
        }
    }
    None
}

/// Tries again the launches that wait for an approval.
pub fn retry_untrusted(cx: &mut Context) {
    let waiting: Vec<Prefix> = super::untrusted(cx).map(|(prefix, ..)| prefix.clone()).collect();
    waiting.iter().for_each(|prefix| agent::start_or_report(cx, prefix));
}

/// Reports each setup that the last server did not see to its end. While the fleet `ran_on`, it is run again.
pub fn resume_setups(cx: &mut Context, ran_on: bool) {
    let interrupted =
        |agent: &Agent| Some((agent.prefix.clone(), worktrees::interruption(&cx.paths, agent)?));
    for (agent, refusal) in cx.records.roster.iter().filter_map(interrupted).collect::<Vec<_>>() {
        if ran_on {
            cx.fail(&worktrees::interruption_id(&agent), Some(&agent), &refusal);
            agent::start_or_report(cx, &agent);
        } else {
            agent::failed(cx, &agent, &refusal);
        }
    }
}

/// Goes on with the launches that the last server began, if the fleet `ran_on`. After a shutdown nothing starts unasked.
pub fn resume_launches(cx: &mut Context, ran_on: bool) {
    for (prefix, was_spawned) in std::mem::take(&mut cx.state.launch.inherited) {
        let Some(agent) = cx.records.roster.get(&prefix) else { continue };
        if cx.failures.get(&super::failure_id(&prefix)).is_some()
            || (was_spawned && agent.lifecycle == Lifecycle::Live)
        {
            continue;
        }
        if ran_on {
            agent::start_or_report(cx, &prefix);
        } else if cx.panes.of_agent(&prefix).is_none() {
            // An agent with a pane needs no failure: the operator is offered to resume it.
            let hint = format!("run `fleet agent restart {prefix}`");
            agent::failed(cx, &prefix, &refusal!("the fleet stopped first", hint));
        }
    }
}
