//! The `Key: value` lines at the top of an issue or a goal.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub struct Header<'a> {
    /// Its usual name, however it was written.
    pub name: &'static str,
    /// From 0.
    pub line: usize,
    /// The line up to its value.
    pub label: &'a str,
    pub value: &'a str,
}

#[derive(Default)]
pub struct Headers<'a>(pub Vec<Header<'a>>);

impl<'a> Headers<'a> {
    pub fn get(&self, name: &str) -> Option<&Header<'a>> {
        self.0.iter().find(|header| header.name == name)
    }

    /// Its value, unless that says that there is none.
    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.get(name)
            .map(|header| header.value)
            .filter(|value| !matches!(*value, "" | "-" | "none" | "null"))
    }
}

/// A time that names no zone is taken as UTC.
pub fn time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}
