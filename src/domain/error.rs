//! The error that people and agents read.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::config::FORMAT;

/// Why something was not done, and what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    pub hint: String,
    #[serde(default, skip_serializing_if = "RefusalKind::is_ordinary")]
    pub kind: RefusalKind,
    /// The error of another program or library, which `message` ends with.
    #[serde(skip)]
    source: Option<Cause>,
}

/// What a caller may act on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalKind {
    /// A call's arguments do not fit its verb.
    Arguments,
    /// The system failed in a way that no input explains.
    Unexpected,
    #[default]
    #[serde(other)]
    Ordinary,
}

impl RefusalKind {
    fn is_ordinary(&self) -> bool {
        *self == Self::Ordinary
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
struct Cause(Box<str>);

impl Refusal {
    pub fn new(message: impl fmt::Display, hint: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            hint: hint.to_string(),
            kind: RefusalKind::Ordinary,
            source: None,
        }
    }

    /// `what` happened because of `source`.
    pub fn caused(what: impl fmt::Display, source: impl fmt::Display, hint: impl fmt::Display) -> Self {
        Self {
            source: Some(Cause(source.to_string().into())),
            ..Self::new(format!("{what}: {source}"), hint)
        }
    }

    /// Its source, or with none its message.
    pub fn cause(&self) -> &str {
        self.source.as_ref().map_or(&self.message, |source| &source.0)
    }

    pub fn of_kind(self, kind: RefusalKind) -> Self {
        Self { kind, ..self }
    }

    /// Puts where or in what it happened before its message.
    pub fn within(&self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {self}"), ..self.clone() }
    }

    /// Refuses `name`, which is no known `kind`, and suggests the nearest of `known`, or else `hint`.
    pub fn unknown<T: AsRef<str>>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = T>,
        hint: &str,
    ) -> Self {
        let message = format!("there is no {kind} named {name:?}");
        match nearest(name, known) {
            Some(near) => Self::new(message, format!("did you mean {}?", near.as_ref())),
            None => Self::new(message, hint),
        }
    }

    /// Refuses a file that a later version wrote.
    pub fn too_new(place: &str, format: u32) -> Self {
        Self::new(
            format!("{place} has format {format}, and this fleet reads format {FORMAT}"),
            "install a newer fleet; nothing was changed",
        )
    }

    /// Both lines, as a command prints them.
    pub fn report(&self) -> String {
        match self.hint.as_str() {
            "" => format!("error: {}", self.message),
            hint => format!("error: {}\nhint: {hint}", self.message),
        }
    }
}

/// A [`Refusal`] of a message and a hint. Either may be a format string that names its values.
macro_rules! refusal {
    (@ $text:literal) => { format!($text) };
    (@ $text:expr) => { $text };
    ($message:expr, $hint:expr $(,)?) => {
        $crate::domain::Refusal::new($crate::domain::refusal!(@ $message), $crate::domain::refusal!(@ $hint))
    };
}

/// Returns a [`refusal!`].
macro_rules! refuse {
    ($($words:tt)*) => { return Err($crate::domain::refusal!($($words)*)) };
}

macro_rules! refuse_if {
    ($is_wrong:expr, $($words:tt)*) => { if $is_wrong { $crate::domain::refuse!($($words)*) } };
}
pub(crate) use {refusal, refuse, refuse_if};

/// The known word most like `word`, if any is close enough to be what was meant.
pub fn nearest<T: AsRef<str>>(word: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&word, name.as_ref()), name))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
