//! A regex that is compiled on first use, since most of them never are used.

use std::fmt;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

/// `^` and `$` match at each line, and `\z` at the end of the text.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Pattern {
    fn compiled(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| RegexBuilder::new(&self.source).multi_line(true).build())
    }

    pub fn validate(&self) -> Result<(), String> {
        self.compiled().as_ref().map(drop).map_err(ToString::to_string)
    }

    /// The text of the group `name` in the first match.
    pub fn group(&self, text: &str, name: &str) -> Option<String> {
        Some(self.compiled().as_ref().ok()?.captures(text)?.name(name)?.as_str().to_owned())
    }

    pub fn matches(&self, text: &str) -> bool {
        self.compiled().as_ref().is_ok_and(|regex| regex.is_match(text))
    }
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}
