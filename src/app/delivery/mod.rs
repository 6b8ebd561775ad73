//! How mail reaches a model: hooks, and the ringing that makes one fire.

mod hooks;
mod parcels;
mod patience;
mod reminders;
mod retries;
mod ringing;
mod silence;
mod stuck;

pub use self::hooks::handle_hook;
pub use self::parcels::confirm_call;
#[cfg(test)]
pub use self::parcels::parcel;
pub use self::patience::Patience;
pub use self::silence::tools_heard;
use crate::app::prelude::*;

pub const FEATURE: Feature =
    Feature { reconcile, needs: |cx| stuck::needs(cx).chain(silence::needs(cx)).collect(), ..Feature::NONE };

fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    [retries::reconcile(cx), silence::reconcile(cx), ringing::reconcile(cx), stuck::next_due(cx)]
        .into_iter()
        .flatten()
        .min()
}
