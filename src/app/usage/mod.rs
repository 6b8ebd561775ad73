//! What the agents spend. See `docs/reference/usage.md`.

mod countable;
mod figures;
mod meter;
mod report;

use jiff::civil::Date;
use jiff::tz::TimeZone;

pub use self::countable::{check_launch, check_runner};
pub use self::figures::{BudgetUse, Figures};
pub use self::meter::{Meters, awaits_a_run, enter_run, extended, heard, prompted, read_soon, run_moved};
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! { 130: report::ReportUsage },
    reconcile,
    needs: |cx| countable::needs(cx).collect(),
    on_event: meter::on_event,
    ..Feature::NONE
};

/// Days are those of this machine's clock.
fn day_of(at: Timestamp) -> Date {
    TimeZone::system().to_datetime(at).date()
}

pub fn today(cx: &Context) -> Date {
    day_of(cx.now)
}

/// Reads the transcripts that are due. Returns when to look again.
fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let next_reading = meter::reconcile(cx);
    // The total on the screen is a day's, so it must go at midnight.
    let today = today(cx);
    let midnight = cx
        .records
        .usage
        .spenders(today)
        .next()
        .and_then(|_| TimeZone::system().to_timestamp(today.tomorrow().ok()?.at(0, 0, 0, 0)).ok());
    next_reading.into_iter().chain(midnight).min()
}
