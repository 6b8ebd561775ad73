//! The file that holds the diagram. Fleet writes nothing in it but the arrows of imports that are accepted.

use super::paths::FleetPaths;
use crate::domain::architecture::Architecture;
use crate::domain::prelude::*;
use crate::formats::text;

pub const FILE: &str = "architecture.md";
/// Where a project may keep its diagram, from its root.
pub const IN_REPO: [&str; 4] = [FILE, "ARCHITECTURE.md", "docs/architecture.md", "docs/ARCHITECTURE.md"];

fn parse(text: &str, name: &str) -> Result<Architecture> {
    Architecture::parse(text).map_err(|fault| refusal!("{name} {fault}", fault.hint))
}

/// The home's diagram; or if it has none, one of the project's own in which boxes name their code.
fn locate(paths: &FleetPaths) -> Result<(PathBuf, Architecture)> {
    let own = paths.home.join(FILE);
    let diagram = parse(&text::read(&own)?.unwrap_or_default(), FILE)?;
    if !diagram.components.is_empty() {
        return Ok((own, diagram));
    }
    for name in IN_REPO {
        let path = paths.project.join(name);
        let text = text::read(&path).ok().flatten().unwrap_or_default();
        match parse(&text, &path.display().to_string()) {
            Ok(found) if found.components.iter().filter_map(|it| it.paths().next()).count() > 1 => {
                return Ok((path, found));
            }
            // Report a fault only in a diagram that links to code: any other was not written for fleet.
            Err(fault) if ["$link=", "$path", "click "].iter().any(|mark| text.contains(mark)) => {
                return Err(fault);
            }
            _ => {}
        }
    }
    Ok((own, diagram))
}

/// The diagram; an empty one if there is none.
pub fn load(paths: &FleetPaths) -> Result<Architecture> {
    locate(paths).map(|(_, diagram)| diagram)
}

/// The path from the project's root of the diagram's file, if it is the project's own.
pub fn in_repo(paths: &FleetPaths) -> Option<&'static str> {
    let (path, _) = locate(paths).ok()?;
    IN_REPO.into_iter().find(|name| paths.project.join(name) == path)
}

/// Adds those of `arrows` that the diagram lacks, and leaves the rest of its file as it is.
pub fn draw(paths: &FleetPaths, arrows: &[(String, String)], label: &str) -> Result<()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let (_turn, (path, diagram)) = (TURN.lock(), locate(paths)?);
    let before = text::read(&path)?.unwrap_or_default();
    let after = diagram.with_arrows(&before, arrows, label).map_err(|fault| fault.within(FILE))?;
    if after == before {
        return Ok(());
    }
    super::resave::store(&path, after)
}
