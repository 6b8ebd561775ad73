//! What goes on by itself, a step after every change.

use jiff::Timestamp;

use super::{Context, delivery, landing, leases, map, nodes, proposals, sessions, sleep};

/// Takes each long operation a step on. Returns when to look again if nothing else happens.
pub fn tend(cx: &mut Context) -> Option<Timestamp> {
    // First, since a spent budget holds the rest.
    super::usage::tend(cx);
    let outages = super::outages::tend(cx);
    super::holds::tend(cx);
    map::tend(cx);
    super::tasks::tend(cx);
    super::reclaim::tend(cx);
    let due = [
        outages,
        // Again, for a run that has just ended.
        super::usage::tend(cx),
        nodes::tend(cx),
        proposals::tend(cx),
        landing::tend(cx),
        leases::tend(cx),
        sleep::tend(cx),
        sessions::tend(cx),
        super::silence::tend(cx),
        // Last, since the others may send mail.
        delivery::tend(cx),
    ];
    due.into_iter().flatten().min()
}
