//! What goes on by itself, a step after every change.

use jiff::Timestamp;

use super::context::contain;
use crate::app::agents::proposals;
use crate::app::delivery::silence;
use crate::app::mail::inbox;
use crate::app::tasks::{self, nodes, reclaim};
use crate::app::throttle::{self, outage};
use crate::app::{Context, architecture, claims, merge, sessions, sleep, usage};
use crate::os::tripwire;

enum Step {
    Plain(fn(&mut Context)),
    /// It returns when to look again.
    Timed(fn(&mut Context) -> Option<Timestamp>),
}

/// In order, each with the id of the failure that a bug in it raises.
const STEPS: &[(&str, Step)] = &[
    // First, since a spent budget holds the rest.
    ("step:budgets", Step::Plain(|cx| _ = usage::tend(cx))),
    ("step:outages", Step::Timed(outage::tend)),
    ("step:holds", Step::Plain(throttle::tend)),
    ("step:map", Step::Plain(architecture::tend)),
    ("step:tasks", Step::Plain(tasks::tend)),
    ("step:reclaim", Step::Plain(reclaim::tend)),
    // Again, for a run that has just ended.
    ("step:usage", Step::Timed(usage::tend)),
    ("step:nodes", Step::Timed(nodes::tend)),
    ("step:proposals", Step::Timed(proposals::tend)),
    ("step:landing", Step::Timed(merge::tend)),
    ("step:leases", Step::Timed(claims::tend)),
    ("step:sleep", Step::Timed(sleep::tend)),
    ("step:sessions", Step::Timed(sessions::tend)),
    ("step:silence", Step::Timed(silence::tend)),
    // Last, since the others may send mail.
    ("step:delivery", Step::Timed(inbox::tend)),
];

/// Takes each long operation a step on. Returns when to look again if nothing else happens.
pub fn tend(cx: &mut Context) -> Option<Timestamp> {
    let take = |(id, step): &(&str, Step)| {
        let taken = contain(|| {
            tripwire::pass(|| id);
            Ok(match step {
                Step::Plain(step) => {
                    step(cx);
                    None
                }
                Step::Timed(step) => step(cx),
            })
        });
        taken.inspect_err(|bug| cx.report(id, Err(bug.clone()))).ok().flatten()
    };
    STEPS.iter().filter_map(take).min()
}
