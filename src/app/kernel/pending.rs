//! What a server leaves for the next that is no fact of the journal: alerts, dismissals, wakes and launches.
//!
//! It is stored along with the batch that changed it, so a call that changes it is answered once it is on disk.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::app::ownership::Shown;
use crate::app::sleep::WakeQueue;
use crate::app::{Context, launch};
use crate::domain::agents::Lifecycle;
use crate::domain::attention::Failures;
use crate::domain::{Prefix, Refusal};
use crate::storage::store::pending_path;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Work {
    wakes: WakeQueue,
    /// Each with whether its process has been asked for.
    launches: Vec<(Prefix, bool)>,
    breaches: Vec<(Prefix, Vec<Shown>)>,
}

/// What was last stored.
#[derive(Default, PartialEq)]
pub struct Saved {
    failures: u64,
    work: Work,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    failures: Failures,
    work: Work,
}

/// Adds it to the next batch, if it has changed.
pub fn save(cx: &mut Context) {
    let work =
        Work { wakes: cx.risers.clone(), launches: cx.launches.unfinished(), breaches: cx.guard.shown() };
    let now = Saved { failures: cx.failures.revision(), work };
    if now != cx.pending {
        cx.records.set_pending(json!({"failures": cx.failures, "work": now.work}));
        cx.pending = now;
    }
}

/// Takes up what the last server left, before anything else can fail.
pub fn load(cx: &mut Context) {
    let File { failures, work } =
        serde_json::from_slice(&std::fs::read(pending_path(&cx.paths)).unwrap_or_default())
            .unwrap_or_default();
    (cx.failures, cx.risers) = (failures, work.wakes.clone());
    cx.guard.show_again(work.breaches.clone());
    cx.pending.work = work;
}

/// Goes on with the launches that the last server began, if the fleet `ran_on`. After a shutdown nothing starts unasked.
pub fn resume_launches(cx: &mut Context, ran_on: bool) {
    if !ran_on {
        cx.failures.recall("resume");
    }
    for (prefix, was_spawned) in cx.pending.work.launches.clone() {
        let Some(agent) = cx.records.roster().get(&prefix) else { continue };
        let is_told = cx.failures.get(&launch::failure_id(&prefix)).is_some();
        if is_told || (was_spawned && agent.lifecycle == Lifecycle::Live) {
            continue;
        }
        let started = match ran_on {
            true => launch::start(cx, &prefix),
            // It is among the panes to resume.
            false if cx.panes.of_agent(&prefix).is_some() => Ok(()),
            false => {
                Err(Refusal::new("the fleet stopped first", format!("run `fleet agent restart {prefix}`")))
            }
        };
        if let Err(refusal) = started {
            launch::failed(cx, &prefix, &refusal);
        }
    }
}
