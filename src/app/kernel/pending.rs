//! What a server leaves for the next that is no fact of the journal: failures, and what each feature keeps.
//!
//! It is stored along with the batch that changed it, so a call that changes it is answered once it is on disk.

use serde_json::{Map, Value, json};

use super::context::Context;
use crate::app::FEATURES;
use crate::storage::store::pending_path;

/// What was last stored: the revision of the failures, and what each feature kept.
pub type Pending = (u64, Vec<(&'static str, Value)>);

impl Context {
    fn pending_now(&self) -> Pending {
        let kept = FEATURES.iter().map(|(name, feature)| (*name, (feature.keep)(self)));
        (self.failures.revision(), kept.filter(|(_, kept)| !kept.is_null()).collect())
    }

    /// Adds it to the next batch, if it has changed.
    pub fn save_pending(&mut self) {
        let now = self.pending_now();
        if now != self.pending {
            let work: Map<_, _> = now.1.iter().map(|(name, kept)| (name.to_string(), kept.clone())).collect();
            self.records.set_pending(json!({"failures": self.failures, "work": work}));
            self.pending = now;
        }
    }

    /// Takes up what the last server left, before anything else can fail.
    pub fn load_pending(&mut self) {
        let bytes = std::fs::read(pending_path(&self.paths)).unwrap_or_default();
        let mut stored: Map<String, Value> = serde_json::from_slice(&bytes).unwrap_or_default();
        self.failures = serde_json::from_value(stored.remove("failures").into()).unwrap_or_default();
        let work = Value::from(stored.remove("work"));
        for (name, feature) in FEATURES {
            (feature.take_up)(self, work[name].clone());
        }
        self.pending = self.pending_now();
    }
}
