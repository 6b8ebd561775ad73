//! `state/targets.json`: the branch that each repo had checked out when the fleet first met it.

use std::sync::Mutex;

use super::paths::FleetPaths;
use super::workspace::Repo;
use crate::domain::prelude::*;
use crate::formats::text;
use crate::git::{self, changes};
use crate::os::files;

/// The key of the project's own repo, which need have no name.
const PROJECT: &str = ".";

const FILE: &str = "state/targets.json";

const HINT: &str = "name the branch that work is merged into as merge.into in fleet.yaml";

fn read(home: &Path) -> Result<BTreeMap<String, String>> {
    let path = home.join(FILE);
    let Some(text) = text::read(&path)? else { return Ok(BTreeMap::new()) };
    serde_json::from_str(&text)
        .map_err(|error| refusal!(format!("cannot read {}: {error}", path.display()), HINT))
}

/// The branch on record for a repo, if there is one.
pub(super) fn recorded(home: &Path, repo: &Repo) -> Option<String> {
    read(home).ok()?.remove(repo.label().unwrap_or(PROJECT))
}

/// The branch on record for a repo. If there is none, the one that is checked out goes on record. Blocks.
pub(super) fn first_branch(paths: &FleetPaths, repo: &Repo) -> Result<String> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let (path, key) = (paths.home.join(FILE), repo.label().unwrap_or(PROJECT));
    let mut known = read(&paths.home)?;
    if let Some(branch) = known.get(key) {
        return Ok(branch.clone());
    }
    // In full, since git shortens a name differently when a tag has it too.
    let head = git::run(&repo.root, ["symbolic-ref", "--quiet", "HEAD"]).unwrap_or_default();
    let branch = head
        .strip_prefix("refs/heads/")
        .ok_or_else(|| refusal!(format!("no branch is checked out in {}", repo.root.display()), HINT))?;
    // A branch with no commit is often renamed before it gets one.
    if paths.has_home() && changes::commit(&repo.root, "HEAD").is_ok() {
        known.insert(key.to_owned(), branch.to_owned());
        let json = serde_json::to_string_pretty(&known).unwrap_or_default() + "\n";
        files::store(&path, json.as_bytes())?;
    }
    Ok(branch.to_owned())
}
