//! Making the home.

use std::fs;
use std::io::Write;

use super::history;
use crate::domain::{Refusal, ownership};
use crate::git;
use crate::home::approvals::Approvals;
use crate::home::first_map;
use crate::home::settings::Settings;
use crate::home::site::Site;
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
pub fn ensure_first(site: &Site) -> Result<(), Refusal> {
    if site.has_home() && !history::can_restore(site) { Ok(()) } else { ensure(site).map(drop) }
}

/// Makes whatever the home lacks, overwriting nothing, and returns the names of the files that it wrote.
///
/// A home that can be restored is restored, and never replaced by a blank one.
pub fn ensure(site: &Site) -> Result<Vec<&'static str>, Refusal> {
    // The writer and a spawn may both find that there is no home.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    site.check_in_place()?;
    crate::home::settings::check_format(site)?;
    if history::can_restore(site) {
        history::restore(site)?;
    }
    let is_new = !site.home.join(".git").exists();
    hide(site)?;
    for folder in FOLDERS.map(|folder| site.home.join(folder)) {
        fs::create_dir_all(&folder).map_err(|error| files::refusal("make", &folder, &error))?;
    }
    files::keep_private(&site.home);
    files::private_folder(&site.home.join("private"))?;
    site.record()?;
    let mut written = Vec::new();
    for (name, text) in TEMPLATE {
        written.extend(create(site, name, text)?);
    }
    if !site.home.join("wake/ladder.json").exists() {
        written.extend(create(site, "wake/ladder.yaml", crate::home::ladder::STOCK)?);
    }
    // Only at first, so that a map that was deleted stays so.
    written.extend(if is_new { propose_map(site)? } else { None });
    for repo in Workspace::resolve(site, &Settings::load(site), &Approvals::load(site)).repos() {
        // Asking puts it on record. A repo that has no branch yet is asked again when work needs one.
        let _ = repo.target(site);
    }
    for (name, text) in SAMPLES.into_iter().filter(|_| is_new) {
        written.extend(create(site, name, text)?);
    }
    history::ensure(site)?;
    Ok(written)
}

/// Writes a first ownership map, unless the home or the repo has one, and returns its name.
pub fn propose_map(site: &Site) -> Result<Option<&'static str>, Refusal> {
    if [&site.project, &site.home].iter().any(|folder| folder.join(ownership::FILE).exists()) {
        return Ok(None);
    }
    create(site, ownership::FILE, &first_map::propose(&site.project))
}

/// The text with which a new home starts this file, where that is the same for every project.
pub fn template(name: &str) -> Option<&'static str> {
    let mut all =
        TEMPLATE.into_iter().chain(SAMPLES).chain([("wake/ladder.yaml", crate::home::ladder::STOCK)]);
    all.find(|(known, _)| *known == name).map(|(_, text)| text)
}

/// Whether a file of the home is still just as fleet made it.
pub fn is_untouched(site: &Site, name: &str) -> bool {
    let proposed = || (name == ownership::FILE).then(|| first_map::propose(&site.project));
    let made = template(name).map(str::to_owned).or_else(proposed);
    made.is_some_and(|made| crate::formats::text::read(&site.home.join(name)) == Ok(Some(made)))
}

/// Writes a file in the home unless it is there, and returns its name if it was not.
fn create(site: &Site, name: &'static str, text: &str) -> Result<Option<&'static str>, Refusal> {
    let path = site.home.join(name);
    match fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(Some(name)),
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(None),
        Err(error) => Err(files::refusal("write", &path, &error)),
    }
}

/// Keeps the home out of the project's repo, without touching a file that the project commits.
fn hide(site: &Site) -> Result<(), Refusal> {
    let inside = git::checkout_of(&site.project).and_then(|checkout| site.home.strip_prefix(checkout).ok());
    let (Some(inside), Some(common)) = (inside, git::common_folder(&site.project)) else { return Ok(()) };
    let path = common.join("info/exclude");
    let pattern = git::ignore_pattern(inside) + "/";
    if String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).lines().any(|line| line == pattern) {
        return Ok(());
    }
    let added = files::append_lines(&path, format!("{pattern}\n").as_bytes());
    added.map(drop).map_err(|error| files::refusal("write", &path, &error))
}
