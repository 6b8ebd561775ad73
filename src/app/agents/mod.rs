//! The operator's changes to who is in the fleet: approving, adopting, promoting, setting, renaming and removing.

pub mod adopt;
pub mod decide;
pub mod dehydrate;
pub mod inspect;
pub mod jobs;
pub mod owned_items;
pub mod promote;
pub mod proposals;
pub mod remove;
pub mod rename;
pub mod set;
pub mod spawn;

pub use adopt::AdoptAgent;
pub use decide::{ApproveAgent, RejectAgent};
pub use promote::{PromotePane, take_over_pane};
pub use remove::RemoveAgent;
pub use rename::RenameAgent;
pub use set::SetAgent;

use crate::app::{Context, merge};
use crate::domain::agents::{Agent, Lifecycle, model, responsibility};
use crate::domain::{Prefix, Refusal};

/// The agent, unless it is only proposed, or is coming or going.
fn settled<'a>(cx: &'a Context, prefix: &Prefix) -> Result<&'a Agent, Refusal> {
    let agent = cx.records.roster().find(prefix)?;
    merge::check_not_leaving(cx, prefix)?;
    if cx.launches.is_under_way(prefix) || cx.risers.waits(prefix) {
        return Err(Refusal::new(format!("{prefix} is starting"), "try again once it has"));
    }
    if agent.lifecycle == Lifecycle::Unspawned {
        let hint = format!(
            "`fleet agent approve {prefix}` starts it, and `fleet agent reject {prefix}` turns it down"
        );
        return Err(Refusal::new(format!("{prefix} has yet to be started"), hint));
    }
    Ok(agent)
}

/// Refuses a name that an agent or a task's runs have.
fn check_free(cx: &Context, name: &Prefix) -> Result<(), Refusal> {
    let holder = match (cx.records.roster().get(name), cx.records.ledger().tasks().of_worker(name)) {
        (Some(_), _) => "an agent".to_owned(),
        (None, Some(task)) => format!("the runs of task {}", task.id),
        (None, None) => return Ok(()),
    };
    Err(Refusal::new(format!("{name} already names {holder}"), "choose another name"))
}

/// Refuses a name that a pane has.
fn check_no_pane(cx: &Context, name: &Prefix) -> Result<(), Refusal> {
    cx.panes.check_name(name.as_str()).and(cx.panes.check_name(name.short()))
}

/// Gives an agent these patterns in the map.
fn assign(cx: &mut Context, prefix: &Prefix, patterns: &[String]) -> Result<(), Refusal> {
    let patterns: Vec<_> =
        crate::app::ownership::grants::patterns(cx, patterns)?.iter().map(ToString::to_string).collect();
    let assigned = cx.ownership.assign(prefix, &patterns);
    crate::app::ownership::refresh(cx, false);
    assigned
}
