//! `resources` in `fleet.yaml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::{Deserialize, Deserializer, de};

use super::Resource;
use crate::domain::Span;

/// Long enough for an idle holder to hear back from a colleague.
const TTL: Span = Span::seconds(600);
/// How long an agent waits before the operator is told.
const LONG_WAIT: Span = Span::seconds(600);

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    capacity: Option<NonZeroUsize>,
    #[serde(deserialize_with = "lease_length")]
    ttl: Option<Span>,
    long_wait: Option<Span>,
}

/// Reads a ttl, which cannot be nothing: such a lease would lapse before its holder heard of it.
pub fn lease_length<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Span>, D::Error> {
    match Option::<Span>::deserialize(deserializer)? {
        Some(ttl) if ttl.0.is_zero() => Err(de::Error::custom("a ttl must be above zero, such as 5m")),
        ttl => Ok(ttl),
    }
}

/// The terms on which each resource is lent: its own entry, over the one named `default`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Terms(BTreeMap<Resource, Option<Entry>>);

impl Terms {
    fn own(&self, resource: &Resource) -> Entry {
        self.0.get(resource).copied().flatten().unwrap_or_default()
    }

    fn shared(&self) -> Entry {
        self.0.iter().find(|(name, _)| is_default(name)).and_then(|(_, entry)| *entry).unwrap_or_default()
    }

    /// How many may hold it at once. A zone is shared only if its own entry says so.
    pub fn capacity(&self, resource: &Resource) -> usize {
        let shared = self.shared().capacity.filter(|_| !resource.is_zone());
        self.own(resource).capacity.or(shared).map_or(1, NonZeroUsize::get)
    }

    pub fn ttl(&self, resource: &Resource) -> Span {
        self.own(resource).ttl.or(self.shared().ttl).unwrap_or(TTL)
    }

    pub fn long_wait(&self, resource: &Resource) -> Span {
        self.own(resource).long_wait.or(self.shared().long_wait).unwrap_or(LONG_WAIT)
    }

    /// The resources that have an entry.
    pub fn listed(&self) -> impl Iterator<Item = &Resource> {
        self.0.keys().filter(|name| !is_default(name))
    }
}

fn is_default(name: &Resource) -> bool {
    name.as_str() == "default"
}
