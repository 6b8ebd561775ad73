//! Ids, each a type of its own so that one cannot be passed for another. In files they are plain text.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::Path;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self { Self(text.into()) }
        }
        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str { &self.0 }
        }
        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str { self }
        }
        impl From<String> for $name {
            fn from(text: String) -> Self { Self(text) }
        }
        impl AsRef<Path> for $name {
            fn as_ref(&self) -> &Path { self.0.as_ref() }
        }
        impl Borrow<str> for $name {
            fn borrow(&self) -> &str { self }
        }
        impl PartialEq<str> for $name {
            fn eq(&self, text: &str) -> bool { self.0 == text }
        }
        impl PartialEq<&str> for $name {
            fn eq(&self, text: &&str) -> bool { self.0 == *text }
        }
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { f.pad(self) }
        }
    )*};
}

ids! {
    /// Chosen by whoever adds the task.
    TaskId,
    /// Of one start of a task's runner.
    RunId,
    /// An engine's own name for the job of a run.
    JobId,
    /// A key under `nodes` in `fleet.yaml`.
    NodeName,
    HandInId,
    /// Of one start of an agent, which its processes must show.
    LaunchId,
    /// In full.
    CommitId,
}
