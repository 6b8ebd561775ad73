//! What the agents spend, and the budgets that stop them. See `docs/usage.md`.

pub mod countable;
pub mod meter;
pub mod report;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::app::Context;
use crate::app::throttle::budget;
use crate::domain::usage::Usage;

pub use self::meter::Meters;
pub use self::report::{ReportUsage, figures, spend_in};

pub fn accounts(cx: &Context) -> &Usage {
    cx.records.ledger().usage()
}

/// Days are those of this machine's clock.
fn day_of(at: Timestamp) -> Date {
    TimeZone::system().to_datetime(at).date()
}

pub fn today(cx: &Context) -> Date {
    day_of(cx.now)
}

/// Reads the transcripts that are due, and stops whoever has spent a budget. Returns when to look again.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let next_reading = meter::reconcile(cx);
    budget::reconcile(cx);
    // The total on the screen is a day's, so it must go at midnight.
    let today = today(cx);
    let midnight = accounts(cx)
        .spenders(today)
        .next()
        .and_then(|_| TimeZone::system().to_timestamp(today.tomorrow().ok()?.at(0, 0, 0, 0)).ok());
    next_reading.into_iter().chain(midnight).min()
}
