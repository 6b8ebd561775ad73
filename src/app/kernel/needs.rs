//! The needs of all features, in one queue.

use super::context::{Context, contain};
use crate::app::FEATURES;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::prelude::*;

/// A queue of more needs than this is not worked out afresh for each call.
pub const MANY_NEEDS: usize = 50;

/// The queue as the server last listed it.
#[derive(Default)]
pub struct KeptNeeds {
    needs: Arc<[Need]>,
    /// Of the records and the failures, at that time.
    revisions: (u64, u64),
}

impl Context {
    fn revisions(&self) -> (u64, u64) {
        (self.records.revision(), self.failures.revision())
    }

    /// Lists the needs, and keeps the list for [`Self::recent_needs`].
    pub fn keep_needs(&mut self) -> Arc<[Need]> {
        self.kept_needs = KeptNeeds { needs: self.needs().into(), revisions: self.revisions() };
        self.kept_needs.needs.clone()
    }

    /// The needs. A long queue holds all that has been recorded or dismissed, but may lag behind the panes for a moment.
    pub fn recent_needs(&self) -> Arc<[Need]> {
        let KeptNeeds { needs, revisions } = &self.kept_needs;
        if needs.len() > MANY_NEEDS && *revisions == self.revisions() {
            needs.clone()
        } else {
            self.needs().into()
        }
    }

    /// Everything that waits for the operator, by rank and then the oldest first.
    pub fn needs(&self) -> Vec<Need> {
        let own = FEATURES.iter().flat_map(|(name, feature)| {
            contain(|| Ok((feature.needs)(self))).unwrap_or_else(
                |Refusal { message: title, hint: detail, .. }| {
                    let (id, since) = (format!("needs:{name}"), self.presence.started);
                    vec![Need { id, since, agent: None, title, detail, kind: NeedKind::Failure }]
                },
            )
        });
        let mut seen = std::collections::HashSet::new();
        let mut needs: Vec<Need> = own.chain(self.failures.needs()).collect();
        needs.retain(|need| !self.failures.is_dismissed(&need.id) && seen.insert(need.id.clone()));
        needs.sort_by_key(|need| (need.kind.rank(), need.since));
        needs
    }
}
