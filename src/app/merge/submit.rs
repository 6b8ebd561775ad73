//! Putting work in the queue, in place of what it outdates.

use super::{outcome, queue, retire};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::merge::Stage;
use crate::git::landing::collect::Work;
use crate::os::process;

pub fn new_id() -> HandInId {
    HandInId::new(format!("h{:08x}", process::random() >> 32))
}

/// Queues `work`, and returns the id of its hand-in. The same work is not queued twice.
///
/// `keeps` says whether the agent stays on afterwards, and `usual` is the default for that.
pub fn submit(cx: &mut Context, agent: &Prefix, work: Work, keeps: Option<bool>, usual: bool) -> HandInId {
    let (title, Work { parts, built_on, .. }) = (Message::subject_from(work.title()), work);
    let open: Vec<HandIn> =
        cx.records.hand_ins.open().filter(|earlier| earlier.agent == *agent).cloned().collect();
    if let Some(same) = open.iter().find(|earlier| earlier.holds_just(&parts)) {
        queue::store(cx, HandIn { keep: keeps.unwrap_or(same.keep), ..same.clone() });
        cx.state.merge.look_now(&same.id);
        return same.id.clone();
    }
    let id = new_id();
    for earlier in open.into_iter().filter(|earlier| earlier.is_outdated_by(&parts)) {
        if !cx.state.merge.is_moving(&earlier) {
            outcome::close(cx, earlier, Stage::Cancelled, format!("the later hand-in {id} replaces it"));
        }
    }
    retire::reprieve(cx, agent);
    let sent_back = parts.first().and_then(|part| cx.records.hand_ins.sent_back(agent, &part.branch));
    let (answers, thread) = sent_back.map(|earlier| (earlier.id.clone(), earlier.notice.clone())).unzip();
    if let Some(thread) = thread.flatten() {
        mail::settle(cx, &thread);
    }
    cx.note(agent.party(), EventKind::Merge, &format!("handed in: {title}"));
    let hand_in = HandIn::new(id.clone(), agent.clone(), title, parts, keeps.unwrap_or(usual), cx.now);
    queue::store(cx, HandIn { built_on, answers, ..hand_in });
    id
}

/// Takes a hand-in out of the queue, if it is there.
pub fn withdraw(cx: &mut Context, id: &HandInId, reason: &str) -> Result<()> {
    let Some(hand_in) = cx.records.hand_ins.get(id).filter(|it| it.stage.is_open()).cloned() else {
        return Ok(());
    };
    refuse_if!(cx.state.merge.is_moving(&hand_in), "its work is being merged", "look again in a moment");
    outcome::close(cx, hand_in, Stage::Cancelled, reason.to_owned());
    Ok(())
}
