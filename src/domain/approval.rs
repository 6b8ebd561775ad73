//! What runs only once the operator has approved it.

use serde::{Deserialize, Serialize};

use super::text::digest;

/// Something that a file would have fleet run or install.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// Where it is named, such as `agents.api-.args`.
    pub source: String,
    pub text: String,
    /// Stands for exactly this text in this place.
    pub digest: String,
}

impl Command {
    pub fn new(source: String, text: String) -> Self {
        Self { digest: digest(format!("{source}\n{text}").as_bytes(), 32), source, text }
    }
}
