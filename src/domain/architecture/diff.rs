//! What differs between two versions of a diagram.

use std::collections::BTreeSet;

use super::{Architecture, Component};

/// The ids of components.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// In both versions, but described otherwise or with other relations.
    pub changed: Vec<String>,
}

impl Diff {
    pub(super) fn between(before: &Architecture, after: &Architecture) -> Self {
        let only_in = |one: &Architecture, other: &Architecture| {
            let ids = one.components.iter().map(|component| &component.id);
            ids.filter(|id| other.place_of(id).is_none()).cloned().collect()
        };
        let changed = after.components.iter().enumerate().filter(|(new, component)| {
            before.place_of(&component.id).is_some_and(|old| {
                traits(&before.components[old]) != traits(component)
                    || relations(before, old) != relations(after, *new)
            })
        });
        Self {
            added: only_in(after, before),
            removed: only_in(before, after),
            changed: changed.map(|(_, component)| component.id.clone()).collect(),
        }
    }
}

fn traits(component: &Component) -> impl PartialEq {
    let Component { label, technology, description, shape, is_external, within, .. } = component;
    (label, technology, description, shape, is_external, within, component.paths().collect::<BTreeSet<_>>())
}

fn relations(diagram: &Architecture, place: usize) -> BTreeSet<[&str; 4]> {
    let own = diagram.relations.iter().filter(|relation| relation.other(place).is_some());
    own.flat_map(|relation| {
        let [from, to] = [relation.from, relation.to].map(|end| diagram.components[end].id.as_str());
        let ways = [(from, to)].into_iter().chain(relation.is_mutual.then_some((to, from)));
        ways.map(|(from, to)| [from, to, &relation.label, &relation.technology])
    })
    .collect()
}
