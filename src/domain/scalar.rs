//! Values that people write as text or as a bare number.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

/// Reads either by its text.
pub fn parse<'de, T: FromStr<Err = String>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => text.parse(),
        other => other.to_string().parse(),
    }
    .map_err(de::Error::custom)
}
