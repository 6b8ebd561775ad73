//! Making the home.

use std::fs;
use std::io::Write;

use super::history;
use crate::domain::ownership;
use crate::domain::prelude::*;
use crate::git;
use crate::home::approvals::Approvals;
use crate::home::first_map;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;
use crate::home::workspace::Workspace;
use crate::os::files;

const TEMPLATE: [(&str, &str); 9] = [
    ("fleet.yaml", include_str!("../../config/home/fleet.yaml")),
    ("ACTIVE-TASK.md", include_str!("../../config/home/ACTIVE-TASK.md")),
    ("MAP.md", include_str!("../../config/home/MAP.md")),
    ("wake/cards/identity.md", include_str!("../../config/home/wake/cards/identity.md")),
    ("wake/cards/norms.md", include_str!("../../config/home/wake/cards/norms.md")),
    ("spec.md", include_str!("../../config/home/spec.md")),
    ("architecture.md", include_str!("../../config/home/architecture.md")),
    ("proposed-agents.yaml", include_str!("../../config/home/proposed-agents.yaml")),
    (".gitignore", include_str!("../../config/home/gitignore")),
];

/// Written only into a new home, so that one that was deleted stays so.
const SAMPLES: [(&str, &str); 2] = [
    ("goals/sample.md", include_str!("../../config/home/goals/sample.md")),
    ("OPEN-LOOPS.md", include_str!("../../config/home/OPEN-LOOPS.md")),
];

const FOLDERS: [&str; 6] =
    ["goals", "wake/cards", "channel/inbox", "channel/outbox", "channel/archive", "state"];

/// Makes the home if there is none.
pub fn ensure_first(paths: &FleetPaths) -> Result<()> {
    if paths.has_home() && !history::can_restore(paths) { Ok(()) } else { ensure(paths).map(drop) }
}

/// Makes whatever the home lacks, overwriting nothing, and returns the names of the files that it wrote.
///
/// A home that can be restored is restored, and never replaced by a blank one.
pub fn ensure(paths: &FleetPaths) -> Result<Vec<&'static str>> {
    // The writer and a spawn may both find that there is no home.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    paths.check_in_place()?;
    crate::home::settings::check_format(paths)?;
    if history::can_restore(paths) {
        history::restore(paths)?;
    }
    let is_new = !paths.home.join(".git").exists();
    hide(paths)?;
    for folder in FOLDERS.map(|folder| paths.home.join(folder)) {
        fs::create_dir_all(&folder).map_err(|error| files::refusal("make", &folder, &error))?;
    }
    files::keep_private(&paths.home);
    files::private_folder(&paths.home.join("private"))?;
    paths.record()?;
    let mut written = Vec::new();
    for (name, text) in TEMPLATE {
        written.extend(create(paths, name, text)?);
    }
    if !paths.home.join("wake/ladder.json").exists() {
        written.extend(create(paths, "wake/ladder.yaml", crate::home::ladder::STOCK)?);
    }
    // Only at first, so that a map that was deleted stays so.
    written.extend(if is_new { propose_map(paths)? } else { None });
    for repo in Workspace::resolve(paths, &Settings::load(paths), &Approvals::load(paths)).repos() {
        // Asking puts it on record. A repo that has no branch yet is asked again when work needs one.
        let _ = repo.target(paths);
    }
    for (name, text) in SAMPLES.into_iter().filter(|_| is_new) {
        written.extend(create(paths, name, text)?);
    }
    history::ensure(paths)?;
    Ok(written)
}

/// Writes a first ownership map, unless the home or the repo has one, and returns its name.
pub fn propose_map(paths: &FleetPaths) -> Result<Option<&'static str>> {
    if [&paths.project, &paths.home].iter().any(|folder| folder.join(ownership::FILE).exists()) {
        return Ok(None);
    }
    create(paths, ownership::FILE, &first_map::propose(&paths.project))
}

/// The text with which a new home starts this file, where that is the same for every project.
pub fn template(name: &str) -> Option<&'static str> {
    let mut all =
        TEMPLATE.into_iter().chain(SAMPLES).chain([("wake/ladder.yaml", crate::home::ladder::STOCK)]);
    all.find(|(known, _)| *known == name).map(|(_, text)| text)
}

/// Whether a file of the home is still just as fleet made it.
pub fn is_untouched(paths: &FleetPaths, name: &str) -> bool {
    let proposed = || (name == ownership::FILE).then(|| first_map::propose(&paths.project));
    let made = template(name).map(str::to_owned).or_else(proposed);
    made.is_some_and(|made| crate::formats::text::read(&paths.home.join(name)) == Ok(Some(made)))
}

/// Writes a file in the home unless it is there, and returns its name if it was not.
fn create(paths: &FleetPaths, name: &'static str, text: &str) -> Result<Option<&'static str>> {
    let path = paths.home.join(name);
    match fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(Some(name)),
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(None),
        Err(error) => Err(files::refusal("write", &path, &error)),
    }
}

/// Keeps the home out of the project's repo, without touching a file that the project commits.
fn hide(paths: &FleetPaths) -> Result<()> {
    let inside = git::checkout_of(&paths.project).and_then(|checkout| paths.home.strip_prefix(checkout).ok());
    let (Some(inside), Some(common)) = (inside, git::common_folder(&paths.project)) else { return Ok(()) };
    let path = common.join("info/exclude");
    let pattern = git::ignore_pattern(inside) + "/";
    if String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).lines().any(|line| line == pattern) {
        return Ok(());
    }
    let added = files::append_lines(&path, format!("{pattern}\n").as_bytes());
    added.map(drop).map_err(|error| files::refusal("write", &path, &error))
}
