//! The words that every layer uses. None of them does I/O.

pub use std::collections::{BTreeMap, BTreeSet};
pub use std::path::{Path, PathBuf};
pub use std::sync::Arc;
pub use std::time::Duration;

pub use jiff::Timestamp;
pub use serde::{Deserialize, Serialize};
pub use serde_json::{Value, json};

pub use super::{Party, Prefix, Refusal};
pub(crate) use super::{refusal, refuse, refuse_if};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;
