//! The bus: sending, reading and dropped files.

mod ask;
mod drops;
mod filing;
mod inbox;
mod loop_guard;
mod post;
mod recall;
mod verbs;
mod view;

pub use self::drops::take_drops;
pub use self::filing::Filing;
pub use self::inbox::{asides, called_sleepers, confirm, deliverable, in_mode, pushed, requeue_unsecured};
pub use self::loop_guard::ReleaseMail;
pub use self::post::{compose, compose_reply, notify, rouse, send, settle, tell};
pub use self::verbs::{CloseThread, ReadThread, ReplyToThread, SendMessage};
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        110: verbs::SendMessage, verbs::ReplyToThread, verbs::CheckInbox, verbs::ReadThread,
            verbs::ListThreads, verbs::CloseThread, loop_guard::ReleaseMail, ask::AskOperator
    },
    needs: |cx| ask::needs(cx).chain(loop_guard::needs(cx)).collect(),
    reconcile: filing::reconcile,
    on_event: |cx, event| {
        ask::on_event(cx, event);
        filing::on_event(cx, event);
    },
    ..Feature::NONE
};
