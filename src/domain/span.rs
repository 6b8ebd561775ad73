//! Lengths of time, as people write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Seconds, or text such as `90s`, `5m` and `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl Span {
    /// Ten years: as good as for ever, and safe to add to any clock.
    const LONGEST: Duration = Duration::from_hours(10 * 365 * 24);

    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    /// The time from `start` to `end`; nothing if the clock went back.
    pub fn between(start: Timestamp, end: Timestamp) -> Self {
        Self(end.duration_since(start).try_into().unwrap_or_default())
    }

    /// The moment this long after `start`.
    pub fn after(self, start: Timestamp) -> Timestamp {
        start.checked_add(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        // jiff counts days as units of the calendar, which a duration cannot hold.
        let days =
            ["days", "day", "d"].iter().find_map(|unit| text.strip_suffix(unit)?.trim().parse::<f64>().ok());
        let duration = match days.map_or_else(|| text.parse::<f64>(), |days| Ok(days * 86400.0)) {
            Err(_) if text == "never" => Some(Self::LONGEST),
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => text.parse::<SignedDuration>().ok().and_then(|signed| signed.try_into().ok()),
        };
        duration
            .map(|duration| Self(duration.min(Self::LONGEST)))
            .ok_or_else(|| format!("{text:?} is no length of time: write seconds, or text such as 90s or 5m"))
    }
}

/// The largest whole unit alone, as in `40s`, `2m` and `3d`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0.as_secs() {
            seconds @ ..60 => format!("{seconds}s"),
            seconds @ ..3600 => format!("{}m", seconds / 60),
            seconds @ ..86400 => format!("{}h", seconds / 3600),
            seconds => format!("{}d", seconds / 86400),
        })
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_secs_f64())
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::domain::scalar::parse(deserializer)
    }
}

impl JsonSchema for Span {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Span".into()
    }

    // One type, since some model APIs refuse a schema with two. A number is read all the same.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_and_units_are_both_read() {
        for (text, seconds) in [("90", 90), ("90s", 90), ("5M", 300), ("1h 30m", 5400), ("2d", 172800)] {
            assert_eq!(text.parse(), Ok(Span::seconds(seconds)));
        }
        for text in ["", "-1", "soon", "nan", "1e400"] {
            assert!(text.parse::<Span>().is_err(), "{text:?}");
        }
    }
}
