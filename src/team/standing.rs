//! `team/standing.json` in the state folder: where this home stands with the team.
//!
//! Were it lost, each text would be merged as one that both sides wrote from nothing, which loses none.

use std::fs;

use super::Local;
use super::item::Item;
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::files;

/// Shared texts, by their paths on the branch.
pub type Texts = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize)]
pub struct Standing {
    /// As the operator named it on this machine. No file of the home can.
    pub remote: Option<String>,
    pub synced: Option<Timestamp>,
    /// The commit that the last sync left on the remote.
    pub(super) tip: Option<String>,
    /// For each text, the latest version that both this home and the branch have come from.
    pub(super) base: Texts,
    pub(super) pending: Option<Pending>,
}

/// A sync that may have been pushed, and that the home may have taken in.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub commit: String,
    pub own: Texts,
    pub merged: Texts,
}

impl Standing {
    pub(super) fn folder(paths: &FleetPaths) -> PathBuf {
        paths.state.join("team")
    }

    fn file(paths: &FleetPaths) -> PathBuf {
        Self::folder(paths).join("standing.json")
    }

    pub(super) fn with(remote: &str) -> Self {
        Self { remote: Some(remote.to_owned()), ..Self::default() }
    }

    pub fn load(paths: &FleetPaths) -> Self {
        fs::read(Self::file(paths))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub(super) fn store(&self, paths: &FleetPaths) -> Result<()> {
        files::store(&Self::file(paths), json!(self).to_string().as_bytes())
    }

    /// Moves the base up, as far as the last sync got. `holds` says whether the branch has a commit in its history.
    pub(super) fn follow(&mut self, local: &Local, holds: impl Fn(&str) -> bool) -> Result<()> {
        let pending = self.pending.take().filter(|pending| holds(&pending.commit));
        let Some(Pending { commit, own, merged }) = pending else {
            // If the branch was rewritten, the texts that it lacks must not count as deleted.
            if self.tip.take_if(|tip| !holds(tip)).is_some() {
                self.base.clear();
            }
            return Ok(());
        };
        let (now, mut base) = (local.taken_in(&own)?, Texts::new());
        for path in own.keys().chain(merged.keys()) {
            let [now, merged, own] = [&now, &merged, &own].map(|texts| texts.get(path).map(String::as_str));
            let is_taken = Item::of(path).is_some_and(|item| item.is_same(now, merged));
            base.extend(if is_taken { merged } else { own }.map(|text| (path.clone(), text.to_owned())));
        }
        (self.base, self.tip) = (base, Some(commit));
        Ok(())
    }
}
