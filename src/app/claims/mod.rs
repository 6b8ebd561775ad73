//! Keeping claims moving: ending leases, passing resources on, and telling those concerned.

mod verbs;

pub use self::verbs::{Release, TakeClaim};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::claims::{Claim, Claimant, Terms, Turn};

pub const FEATURE: Feature = Feature {
    verbs: verbs! { 150: verbs::TakeClaim, verbs::Heartbeat, verbs::Release, verbs::RouterStatus },
    reconcile,
    needs: |cx| needs(cx).collect(),
    ..Feature::NONE
};

pub fn terms(cx: &Context) -> &Terms {
    &cx.settings.config().resources
}

pub fn is_in_use(cx: &Context) -> bool {
    cx.records.claims.is_used() || terms(cx).listed().next().is_some()
}

/// The launch that `party` is running as, if it is a live agent.
pub fn launch_of<'a>(cx: &'a Context, party: &Party) -> Option<&'a LaunchId> {
    let agent = cx.records.roster.get(party.agent()?)?;
    agent.launch.as_ref().filter(|_| agent.lifecycle == Lifecycle::Live)
}

pub fn claimant(cx: &Context, claim: &Claim) -> Claimant {
    // Nobody could renew a lease while there was no server.
    let started = cx.presence.started;
    let Some(prefix) = claim.by.agent() else { return Claimant::FreeSince(started) };
    let has_ended = claim.launch.is_some() && claim.launch.as_ref() != launch_of(cx, &claim.by);
    if has_ended || cx.records.roster.get(prefix).is_none() {
        return Claimant::Gone;
    }
    match cx.panes.of_agent(prefix).and_then(|pane| pane.condition()) {
        Some(condition) if matches!(condition.activity(), Activity::Working | Activity::Blocked) => {
            Claimant::Busy
        }
        condition => Claimant::FreeSince(condition.map_or(started, |condition| condition.since.max(started))),
    }
}

/// Takes every turn that is due, and returns when to look again even if nothing changes.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    while let Some(turn) = cx.records.claims.next_turn(cx.now, terms(cx), |claim| claimant(cx, claim)) {
        cx.record(turn.fact());
        announce(cx, &turn);
    }
    cx.records.claims.deadline(cx.now, terms(cx), |claim| claimant(cx, claim))
}

fn announce(cx: &mut Context, turn: &Turn) {
    match turn {
        Turn::Granted(Claim { resource, by, .. }) => {
            cx.note(by.clone(), EventKind::Claim, &format!("holds {resource}"));
            let body = match by {
                Party::Agent(_) => {
                    "Your turn has come. Go ahead, and call release when you are done. \
                    If you have released it since, there is nothing to do."
                }
                _ => "Your turn has come. `fleet release` passes it on.",
            };
            mail::tell(cx, by, Priority::Normal, &format!("You now hold {resource}"), body);
        }
        Turn::Lapsed(Claim { resource, by, .. }) => {
            cx.note(by.clone(), EventKind::Claim, &format!("lost {resource}: its lease lapsed"));
            let body = "It was not renewed, and another may hold it now. Claim it again before you use it.";
            mail::tell(cx, by, Priority::Low, &format!("Your lease on {resource} lapsed"), body);
        }
        Turn::Abandoned(Claim { resource, by, .. }) => {
            cx.note(by.clone(), EventKind::Claim, &format!("gave up {resource}: its process ended"));
            // It may be resumed with a conversation in which it still has the claim.
            let body = "Your process ended, and the claim with it. Claim it again before you use it.";
            mail::tell(cx, by, Priority::Low, &format!("Your claim on {resource} ended"), body);
        }
    }
}

/// The waits that have gone on too long.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let claims = &cx.records.claims;
    claims.waits(terms(cx)).filter(|(_, long)| *long <= cx.now).filter_map(|(claim, since)| {
        let obstacles: Vec<_> = claims.obstacles(claim, terms(cx)).collect();
        let first = obstacles.first()?;
        let line = |claim: &Claim| {
            let does = if claim.is_held() { "holds" } else { "waits for" };
            let line = format!("{} {does} {}: {}", claim.by, claim.resource, claim.purpose);
            format!("{}\n", line.trim_end_matches([':', ' ']))
        };
        Some(Need {
            id: format!("claim:{:#}{}:{}", claim.by, claim.asked.as_millisecond(), claim.resource),
            since,
            agent: claim.by.agent().cloned(),
            title: format!("{} has waited long for {}, behind {}", claim.by, claim.resource, first.by),
            detail: obstacles.iter().copied().chain([claim]).map(line).collect(),
            kind: NeedKind::Claim { resource: first.resource.clone(), holder: first.by.clone() },
        })
    })
}

/// Passes a claim on in one batch, so that nobody who waits slips in between.
pub fn inherit(cx: &mut Context, claim: &Claim, to: &Party) {
    cx.record(claim.end());
    if cx.records.claims.get(&claim.resource, to).is_none_or(|own| !own.is_held() && claim.is_held()) {
        let passed = Claim { by: to.clone(), launch: launch_of(cx, to).cloned(), ..claim.clone() };
        cx.record(Fact::Claim(if claim.is_held() { passed.leased(cx.now) } else { passed }));
    }
}
