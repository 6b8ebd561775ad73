//! The part of an impact that comes from the architecture's diagram.

use crate::app::prelude::*;
use crate::domain::architecture::{Architecture, Component};
use crate::domain::ownership::RepoPath;
use crate::gate::Gate;
use crate::home::architecture;

// Components by their ids, and their owners.
output! { DiagramImpact {
    components: BTreeSet<String>, owners: BTreeSet<Prefix>, neighbours: BTreeSet<String>, added: Vec<String>,
    removed: Vec<String>,
} }

/// The components that hold `paths`, and those that differ between two versions of the diagram.
///
/// A version that is not given is the one in `architecture.md`.
pub fn compare(
    gate: &Gate,
    paths: &[RepoPath],
    before: Option<&str>,
    after: Option<&str>,
) -> Result<DiagramImpact> {
    let version = |name: &str, given: Option<&str>| {
        let Some(text) = given else {
            // A broken diagram is reported by itself, and must not stop the check of a range.
            return architecture::load(&gate.paths)
                .or_else(|fault| before.or(after).map_or(Ok(Architecture::default()), |_| Err(fault)));
        };
        let parsed = Architecture::parse(text).map_err(|fault| fault.within(name))?;
        refuse_if!(
            parsed.components.is_empty() && !text.contains("C4"),
            "{name} holds no C4 diagram or flowchart",
            "give the diagram's text; at the command line, a file will do"
        );
        Ok(parsed)
    };
    let versions = [version("before", before)?, version("after", after)?];
    let (map, diff) = (&gate.policy.map, Architecture::diff(&versions[0], &versions[1]));
    let differs = |component: &&Component| {
        [&diff.added, &diff.removed, &diff.changed].iter().any(|ids| ids.contains(&component.id))
    };

    let (mut components, mut owners, mut neighbours) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for version in &versions {
        let mut touched = version.touched_by(paths, map);
        touched.extend(version.components.iter().filter(differs));
        components.extend(touched.iter().map(|component| component.id.clone()));
        owners.extend(touched.iter().filter_map(|component| component.owner(map)));
        neighbours.extend(version.neighbours(&touched).into_iter().map(|component| component.id.clone()));
    }
    Ok(DiagramImpact {
        neighbours: &neighbours - &components,
        components,
        owners,
        added: diff.added,
        removed: diff.removed,
    })
}
