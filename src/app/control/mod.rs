//! The fleet as a whole, and what needs the operator.

mod attention;
mod away;
mod fleet;
mod needs;
mod outlook;
mod status;
mod trust;

pub use self::fleet::{KillServer, Restart, Resume};
pub use self::needs::{AnswerPermission, Dismiss, ListNeeds};
pub use self::outlook::{Detach, Outlook};
pub use self::status::{FleetRow, ListFleets, Status, ask_status, survey_fleets};
pub use self::trust::{CommandList, ListCommands, Trust};
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        10: status::Status, status::ListFleets, outlook::Detach, fleet::Restart, fleet::KillServer,
            fleet::Resume;
        40: outlook::Outlook;
        120: needs::ListNeeds, needs::AnswerPermission, needs::Dismiss, away::Summarize;
        190: trust::ListCommands, trust::Trust
    },
    needs: attention::needs,
    on_event,
    ..Feature::NONE
};

fn on_event(cx: &mut Context, event: &AppEvent) {
    if let AppEvent::Started { ran_on: false } = event {
        cx.failures.recall("resume");
    }
}
