//! Taking dropped files onto the bus.

use super::{post, recall};
use crate::app::prelude::*;
use crate::home::drops::{Dropped, Found};

const FAILURES: &str = "drop:";

/// Sends each drop that can be read, and reports the rest. `found` is all that is there.
pub fn take_drops(cx: &mut Context, found: Vec<Found>) {
    let mut standing = Vec::new();
    for Found { path, id, content } in found {
        let answered = content.as_ref().ok().and_then(|dropped| dropped.thread.as_ref());
        if let Some(thread) = answered.filter(|thread| cx.records.bus.find(thread).is_err()) {
            // It is taken at the next look, if its thread can be brought back.
            cx.work(recall::fetch(cx, thread), |filed, cx| {
                if filed.and_then(|thread| recall::put_back(cx, thread)).is_ok() {
                    cx.effect(Effect::LookForDrops);
                }
            });
        }
        if cx.records.bus.post(&id).is_none() {
            let named = |refusal: Refusal| refusal.within(path.display());
            match content.and_then(|dropped| compose(cx, &path, &id, dropped).map_err(named)) {
                Ok(message) => post::send(cx, message),
                Err(refusal) => {
                    let failure = format!("{FAILURES}{id}");
                    cx.report(&failure, Err(refusal));
                    standing.push(failure);
                    continue;
                }
            }
        }
        cx.records.remove_drop(path, id);
    }
    cx.failures.retain(|id| !id.starts_with(FAILURES) || standing.iter().any(|failure| failure == id));
}

fn compose(cx: &Context, path: &Path, id: &MessageId, dropped: Dropped) -> Result<Message> {
    let Dropped { from, to, priority, thread, subject, body } = dropped;
    let from = from.unwrap_or_else(Party::nobody);
    let message = match thread {
        Some(thread) => post::compose_reply(cx, &from, cx.records.bus.find(&thread)?, body)?,
        None => {
            let to = to.or_else(|| addressee(cx, path)).ok_or_else(|| {
                refusal!("it names no recipient", "it is kept; add a line such as `To: api-`")
            })?;
            Message { thread: id.clone(), priority, ..post::compose(cx, &from, to, &subject, body)? }
        }
    };
    Ok(Message { id: id.clone(), verified: false, ..message })
}

/// The longest name with which the file's own begins.
fn addressee(cx: &Context, path: &Path) -> Option<Address> {
    let stem = format!("{}-", path.file_stem()?.to_string_lossy().to_lowercase().replace([' ', '.'], "-"));
    let names = cx.records.roster.iter().map(|agent| agent.prefix.as_str()).chain(["all-", "operator-"]);
    names.filter(|name| stem.starts_with(name)).max_by_key(|name| name.len())?.parse().ok()
}
