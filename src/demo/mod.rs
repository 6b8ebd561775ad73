//! `fleet demo`: a scratch project, and scripted agents that give a tour of it. See `config/demo/README.md`.

pub mod agent;
mod script;

use crate::domain::prelude::*;
use crate::formats::yaml;
use crate::git;
use crate::home::paths::FleetPaths;
use crate::os::files;
use crate::storage::init;
use crate::wire::Identity;
use crate::wire::keeper::Halt;
use crate::wire::link::{Link, retry};

/// How the name of a demo's folder begins.
const FOLDER: &str = "fleet-demo-";

/// In the state folder of a demo, and of no other fleet. A name alone is no ground to remove a project.
const MARK: &str = "scratch";

/// How long a server may hold the fleet's lock after its keeper has seen it end.
const LAST_BREATH: Duration = Duration::from_secs(1);

/// The project's files, by their paths.
const SHOP: &str = include_str!("../../config/demo/shop.yaml");
const SETTINGS: &str = include_str!("../../config/demo/fleet.yaml");
/// Each file in `config/demo/scenes`, by its name.
const SCENES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scenes.rs"));

/// The repo's own settings, so that it needs no identity, key or hook of the user's.
const GIT_SETTINGS: [(&str, &str); 4] = [
    ("user.name", "Demo"),
    ("user.email", "demo@example.invalid"),
    ("commit.gpgsign", "false"),
    ("core.hooksPath", "/dev/null"),
];

/// The demo's fleet: the one that is running, or else a new one.
pub fn prepare() -> Result<FleetPaths> {
    let demos = FleetPaths::known().into_iter().filter(|paths| scratch_folder(paths).is_some());
    let (running, ended): (Vec<_>, Vec<_>) = demos.partition(FleetPaths::is_running);
    // Those that a crash or a reboot ended.
    ended.iter().for_each(remove);
    if let Some(running) = running.into_iter().find(FleetPaths::has_home) {
        return Ok(running);
    }
    let paths = make_project()?;
    init::ensure(&paths)?;
    write(&paths.home.join("fleet.yaml"), SETTINGS)?;
    files::private_folder(&paths.state)?;
    SCENES.iter().try_for_each(|(name, text)| write(&script::folder(&paths).join(name), text))?;
    let mut link = Link::start(&paths)?;
    // Only now, or another `fleet demo` could take it for one that has ended.
    write(&paths.state.join(MARK), "")?;
    link.call(&Identity::default(), "start_architect", Value::Null)?;
    Ok(paths)
}

/// The folder that was made for this fleet's project, if it is a demo's.
fn scratch_folder(paths: &FleetPaths) -> Option<&Path> {
    let folder = paths.project.parent()?;
    let is_ours =
        folder.file_name()?.to_string_lossy().starts_with(FOLDER) && paths.state.join(MARK).is_file();
    is_ours.then_some(folder)
}

/// Removes a demo's project and state once its fleet has ended. One that failed keeps its log until the next demo.
pub fn clear_away(paths: &FleetPaths) {
    let has_ended = || retry(LAST_BREATH, || (!paths.is_running()).then_some(())).is_some();
    if scratch_folder(paths).is_some() && Halt::read(paths).is_none() && has_ended() {
        remove(paths);
    }
}

/// The mark goes last, so that what cannot be removed now is tried again by the next demo.
fn remove(paths: &FleetPaths) {
    if scratch_folder(paths).is_some_and(|folder| std::fs::remove_dir_all(folder).is_ok() || !folder.exists())
    {
        let _ = std::fs::remove_dir_all(&paths.state);
    }
}

fn make_project() -> Result<FleetPaths> {
    let made =
        tempfile::Builder::new().prefix(FOLDER).tempdir().and_then(|folder| folder.keep().canonicalize());
    let project =
        made.map_err(|error| files::refusal("write in", &std::env::temp_dir(), &error))?.join("shop");
    let shop: BTreeMap<String, String> = yaml::parse(SHOP, Path::new("shop.yaml"))?;
    shop.iter().try_for_each(|(path, text)| write(&project.join(path), text))?;
    git::run(&project, ["init", "--quiet", "--initial-branch=main"])?;
    for (key, value) in GIT_SETTINGS {
        git::run(&project, ["config", key, value])?;
    }
    git::run(&project, ["add", "--force", "."])?;
    git::run(&project, ["commit", "--quiet", "--message", "Open the shop"])?;
    // FLEET_HOME, if it is set, is some real project's.
    Ok(FleetPaths { home: project.join(".fleet"), ..FleetPaths::of(project) })
}

fn write(path: &Path, text: &str) -> Result<()> {
    let folder = std::fs::create_dir_all(path.parent().unwrap_or(path));
    folder.and_then(|()| std::fs::write(path, text)).map_err(|error| files::refusal("write", path, &error))
}
