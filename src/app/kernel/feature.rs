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
    ("step:budgets", Step::Plain(|cx| _ = usage::reconcile(cx))),
    ("step:outages", Step::Timed(outage::reconcile)),
    ("step:holds", Step::Plain(throttle::reconcile)),
    ("step:map", Step::Plain(architecture::reconcile)),
    ("step:tasks", Step::Plain(tasks::reconcile)),
    ("step:reclaim", Step::Plain(reclaim::reconcile)),
    // Again, for a run that has just ended.
    ("step:usage", Step::Timed(usage::reconcile)),
    ("step:nodes", Step::Timed(nodes::reconcile)),
    ("step:proposals", Step::Timed(proposals::reconcile)),
    ("step:landing", Step::Timed(merge::reconcile)),
    ("step:leases", Step::Timed(claims::reconcile)),
    ("step:sleep", Step::Timed(sleep::reconcile)),
    ("step:sessions", Step::Timed(sessions::reconcile)),
    ("step:silence", Step::Timed(silence::reconcile)),
    // Last, since the others may send mail.
    ("step:delivery", Step::Timed(inbox::reconcile)),
];

/// Takes each long operation a step on. Returns when to look again if nothing else happens.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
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
