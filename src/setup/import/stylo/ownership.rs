//! The ownership map.

use serde_json::{Map, Value, json};

use super::folders;
use crate::domain::ownership::{FILE, Pattern};
use crate::domain::{Prefix, Refusal};
use crate::home::approvals::Approvals;
use crate::home::ownership::Ownership;
use crate::home::settings::Settings;
use crate::home::workspace::Workspace;
use crate::setup::import::source::{entries, get};
use crate::setup::import::{Import, config};

/// Takes each owner and pattern that is sound, and returns the owners.
pub fn import(import: &mut Import) -> Result<Vec<Prefix>, Refusal> {
    let data = import.data(FILE);
    let (mut owners, mut map) = (Vec::new(), Map::new());
    for (name, given) in entries(get(&data, "owners")) {
        let Ok(owner) = name.parse::<Prefix>().map_err(|cause| import.report.leave(FILE, cause)) else {
            continue;
        };
        let mut patterns = map.get(owner.as_str()).and_then(Value::as_array).cloned().unwrap_or_default();
        for pattern in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
            match pattern.as_str().map(str::parse::<Pattern>) {
                Some(Ok(_)) => patterns.push(pattern.clone()),
                Some(Err(cause)) => import.report.leave(FILE, cause),
                None => import.report.leave(FILE, format!("{pattern}, under {owner}, is no pattern")),
            }
        }
        map.insert(owner.as_str().to_owned(), patterns.into());
        owners.push(owner);
    }
    import.leave_other_keys(FILE, &data, &["owners"]);
    if owners.is_empty() {
        if !data.is_null() {
            import.report.leave(FILE, "it names no owner");
        }
    } else if import.paths.project.join(FILE).exists() {
        import.report.leave(FILE, format!("the repo has its own {FILE}, which is the one in force"));
    } else {
        put(import, FILE, map.into())?;
    }
    Ok(owners)
}

fn put(import: &mut Import, from: &str, owners: Value) -> Result<(), Refusal> {
    // The old tool always exempts these two, though its map does not list them.
    import.put(from, FILE, &config::render(&json!({"owners": owners, "exempt": ["tests/**", "docs/**"]}), 0))
}

/// Gives a team that came with no map the folders that bear its names, and reports who is left with nothing.
pub fn complete(import: &mut Import, proposed: &[Prefix]) -> Result<(), Refusal> {
    let (paths, settings) = (import.paths, Settings::load(import.paths));
    let known = import.ledger.roster.iter().map(|agent| &agent.prefix).chain(proposed);
    let mut team: Vec<_> = known.filter(|name| **name != settings.config().coordinator).cloned().collect();
    if !paths.project.join(FILE).exists() && import.is_vacant(FILE) {
        let owners = folders::owners(&paths.project, &team);
        if !owners.is_empty() {
            put(import, "the names of the project's folders", json!(owners))?;
        }
    }
    let workspace = Workspace::resolve(paths, &settings, &Approvals::load(paths));
    let ownership = Ownership::load(paths.home.clone(), workspace, Default::default());
    let size = team.len();
    team.retain(|agent| ownership.map().patterns_of(agent).next().is_none());
    import.report.without_paths(team, size);
    Ok(())
}
