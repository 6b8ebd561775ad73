//! Whom a hand-in waits for once it has passed its checks: those who lent it files, the architect, and last the operator.

use super::{outcome, queue};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::bus::MailState;
use crate::domain::merge::{Loan, Review, Stage};

/// How long the owner of a lent file has to object, if it does not end a turn sooner.
const LENDER_PATIENCE: Span = Span::seconds(15 * 60);
/// After this long, findings go to the operator.
const ARCHITECT_PATIENCE: Span = Span::seconds(30 * 60);

fn is_about(cx: &Context, prefix: &Prefix) -> bool {
    cx.records
        .roster
        .get(prefix)
        .is_some_and(|it| matches!(it.lifecycle, Lifecycle::Live | Lifecycle::Dehydrated))
}

/// The architect, if it can decide on this hand-in: not on its own, nor on a job, which the operator reads anyway.
pub fn architect_for(cx: &Context, hand_in: &HandIn) -> Option<Prefix> {
    let architect = &cx.settings.config().coordinator;
    (is_about(cx, architect) && *architect != hand_in.agent && !cx.records.roster.is_job(&hand_in.agent))
        .then(|| architect.clone())
}

/// Who has the next word on a hand-in that is in review.
pub fn reviewer(cx: &Context, hand_in: &HandIn) -> Party {
    let scrutiny = &hand_in.scrutiny;
    let architect = architect_for(cx, hand_in).filter(|_| scrutiny.undecided() > 0);
    let lender = scrutiny.loans.iter().find(|loan| !loan.is_settled).map(|loan| loan.owner.clone());
    architect.or(lender).filter(|_| scrutiny.is_with_agents).map_or(Party::Operator, Party::Agent)
}

fn ask_architect(cx: &mut Context, architect: &Prefix, hand_in: &HandIn) {
    let HandIn { id, agent, title, .. } = hand_in;
    let body = format!(
        "{}\n\nIt waits for you. Read it with hand_in_diff, whose id is {id}, and hold it to the spec and to the decisions \
         in architecture.md. Then call send_back with what is to change; or approve_hand_in with your reason, which is kept \
         as a decision. Fleet then draws the arrows that it lacks; a box for new source is yours to add.",
        outcome::summary(hand_in)
    );
    mail::rouse(cx, architect, &format!("Decide on the work of {agent}: {title}"), body);
}

/// Gives the owner of lent files the diff to them.
fn show_lender(cx: &mut Context, hand_in: &HandIn, loan: &mut Loan) {
    let grant = cx.records.grants.all().iter().find(|grant| grant.id == loan.grant);
    let terms = grant
        .and_then(|grant| grant.conditions.as_ref())
        .map(|terms| format!("\nThe conditions were: {terms}"));
    // A shell takes no turns, so nothing would tell that it has looked.
    let takes_turns = cx.records.roster.get(&loan.owner).is_some_and(|owner| owner.harness != "shell");
    let is_awaited = takes_turns && is_about(cx, &loan.owner);
    let subject = format!("{} has changed files of yours: {}", hand_in.agent, hand_in.title);
    let body = format!(
        "This is the hand-in {}, under the grant {}.{}\nTo object before it is merged, call revoke_access (by more_tools \
         if it is not listed) with that grant and `why`. If it is fine, end your turn.\n\n{}",
        hand_in.id,
        loan.grant,
        cell(terms),
        std::mem::take(&mut loan.diff)
    );
    loan.notice = match is_awaited {
        true => mail::rouse(cx, &loan.owner, &subject, body),
        false => mail::notify(cx, &loan.owner, Priority::Normal, &subject, body),
    };
    loan.is_settled = !is_awaited || loan.notice.is_none();
}

/// Sends on a hand-in that has passed its checks: to whoever has yet to have their say, and else to its targets.
pub fn route(cx: &mut Context, mut hand_in: HandIn) {
    let mut loans = std::mem::take(&mut hand_in.scrutiny.loans);
    for loan in loans.iter_mut().filter(|loan| loan.notice.is_none() && !loan.is_settled) {
        show_lender(cx, &hand_in, loan);
    }
    let lender = loans
        .iter()
        .find(|loan| !loan.is_settled)
        .map(|loan| format!("{} to look at the files that it lent", loan.owner));
    hand_in.scrutiny.loans = loans;

    let (undecided, asked) = (hand_in.scrutiny.undecided(), hand_in.scrutiny.asked);
    let is_in_time = asked.is_none_or(|asked| cx.now < ARCHITECT_PATIENCE.after(asked));
    let architect = architect_for(cx, &hand_in).filter(|_| undecided > 0 && is_in_time);
    if let Some(architect) = architect.as_ref().filter(|_| asked.is_none()) {
        hand_in.scrutiny.asked = Some(cx.now);
        ask_architect(cx, architect, &hand_in);
    }
    let decides = |who: &str| format!("{who} to decide on {}", counted(undecided, "finding"));
    let agent = architect.map(|architect| decides(architect.as_str())).or(lender);

    let mut pending = hand_in.parts.iter().filter(|part| part.landed.is_none());
    let is_reviewed = pending.any(|part| {
        cx.records.roster.is_job(&hand_in.agent)
            || (hand_in.warnings.is_some() && outcome::is_of_a_run(cx, &hand_in))
            || cx.settings.config().merge_for(queue::repo_name(cx, part)).review == Review::Operator
    });
    let operator = match undecided {
        0 => (is_reviewed && !hand_in.approved).then(|| "the operator's review".to_owned()),
        _ => Some(decides("the operator")),
    };
    hand_in.scrutiny.is_with_agents = agent.is_some();
    let checks = hand_in.checks.clone().unwrap_or_default();
    let reason = agent.or(operator).map(|who| format!("it waits for {who}. {checks}"));
    let stage = if reason.is_some() { Stage::InReview } else { Stage::Advancing };
    queue::store(cx, HandIn { stage, reason, ..hand_in });
}

/// Whether an owner has been given the diff and has since come to rest, or will not.
fn has_had_its_chance(cx: &Context, loan: &Loan) -> bool {
    let Some(post) = loan.notice.as_ref().and_then(|id| cx.records.bus.post(id)) else { return true };
    let condition = cx.panes.of_agent(&loan.owner).and_then(|pane| pane.condition());
    let is_at_rest = condition.is_none_or(|condition| condition.activity() == Activity::Idle);
    (post.state() != MailState::Queued && is_at_rest)
        || !is_about(cx, &loan.owner)
        || LENDER_PATIENCE.after(post.message.date) <= cx.now
}

/// Moves on the hand-ins that wait for agents, and returns when the next of those has waited too long.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let is_watched = |it: &&HandIn| {
        it.stage == Stage::InReview && (it.scrutiny.is_with_agents || !it.scrutiny.loans.is_empty())
    };
    let mut deadlines = Vec::new();
    for mut hand_in in cx.records.hand_ins.open().filter(is_watched).cloned().collect::<Vec<_>>() {
        let is_revoked = |loan: &&Loan| cx.records.grants.all().iter().all(|grant| grant.id != loan.grant);
        if let Some(Loan { owner, .. }) = hand_in.scrutiny.loans.iter().find(is_revoked) {
            let reason = format!(
                "it changes files of {owner}, and that grant has been revoked; settle it with {owner}"
            );
            outcome::turn_down(cx, hand_in, Stage::Refused, reason);
        } else if hand_in.scrutiny.is_with_agents {
            for loan in hand_in.scrutiny.loans.iter_mut().filter(|loan| !loan.is_settled) {
                loan.is_settled = has_had_its_chance(cx, loan);
                let post = loan.notice.as_ref().and_then(|id| cx.records.bus.post(id));
                deadlines.extend(post.map(|post| LENDER_PATIENCE.after(post.message.date)));
            }
            deadlines.extend(hand_in.scrutiny.asked.map(|asked| ARCHITECT_PATIENCE.after(asked)));
            route(cx, hand_in);
        }
    }
    deadlines.into_iter().filter(|due| *due > cx.now).min()
}
