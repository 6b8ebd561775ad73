//! Getting at a thread, whether or not it has been filed.

use crate::app::prelude::*;
use crate::domain::bus::{Thread, no_such_thread};

/// The job of fetching the filed thread with this id, with each agent under the name that it has now.
pub(super) fn fetch(cx: &Context, id: &str) -> impl FnOnce() -> Result<Thread> + use<> {
    let (archive, renamings, id) = (cx.presence.documents.clone(), cx.records.renamings(), id.to_owned());
    move || {
        let filed = MessageId::parse(&id).map(|id| archive.thread(&id)).transpose()?.flatten();
        let mut thread = filed.ok_or_else(|| no_such_thread(&id))?;
        renamings.iter().for_each(|renaming| thread.rename(renaming));
        Ok(thread)
    }
}

/// Refuses a thread that nobody here could answer.
pub(super) fn check_ours(thread: &Thread) -> Result<()> {
    let Some(person) = &thread.first().person else { return Ok(()) };
    Err(refusal!(
        format!("thread {} is from the fleet of {person}", thread.id()),
        "start a thread here, and name that one in it"
    ))
}

/// Puts a filed thread back on the bus.
pub(super) fn put_back(cx: &mut Context, thread: Thread) -> Result<()> {
    check_ours(&thread)?;
    if cx.records.bus.thread(thread.id()).is_none() {
        cx.record(Fact::Recalled { thread });
    }
    Ok(())
}

/// Does `then` once the thread with this id is on the bus.
pub(super) fn with_thread<T: Serialize + 'static>(
    cx: &mut Context,
    id: &str,
    then: impl FnOnce(&mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    if cx.records.bus.find(id).is_ok() {
        return then(cx);
    }
    Outcome::work(fetch(cx, id), |thread, cx| put_back(cx, thread?).and_then(|()| then(cx)))
}
