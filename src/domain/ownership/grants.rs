//! Paths that an owner has lent.

use super::Pattern;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;

/// Leave for one agent to edit another's paths, until the work that uses it lands or it is revoked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub id: String,
    pub from: Party,
    pub to: Prefix,
    pub paths: Vec<Pattern>,
    pub since: Timestamp,
    /// What its giver asks of the changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conditions: Option<String>,
}

/// The grants in force, the oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Grants(Vec<Grant>);

impl Grants {
    pub fn all(&self) -> &[Grant] {
        &self.0
    }

    pub(in crate::domain) fn add(&mut self, grant: Grant) {
        self.0.push(grant);
    }

    pub(in crate::domain) fn end(&mut self, ended: impl Fn(&Grant) -> bool) {
        self.0.retain(|grant| !ended(grant));
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        for grant in &mut self.0 {
            renaming.party(&mut grant.from);
            renaming.prefix(&mut grant.to);
        }
    }
}
