//! `fleet demo`: a scratch project, and scripted agents that give a tour of it. See `config/demo/README.md`.

pub mod agent;
mod script;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::domain::Refusal;
use crate::git;
use crate::home::site::Site;
use crate::home::{init, yaml};
use crate::os::files;
use crate::wire::Identity;
use crate::wire::link::Link;

/// How the name of a demo's folder begins.
const FOLDER: &str = "fleet-demo-";

/// The project's files, by their paths.
const SHOP: &str = include_str!("../../config/demo/shop.yaml");
const SETTINGS: &str = include_str!("../../config/demo/fleet.yaml");
const SCENES: &[(&str, &str)] = &[
    ("10-spec.yaml", include_str!("../../config/demo/scenes/10-spec.yaml")),
    ("20-specialists.yaml", include_str!("../../config/demo/scenes/20-specialists.yaml")),
    ("30-fix.yaml", include_str!("../../config/demo/scenes/30-fix.yaml")),
    ("90-farewell.yaml", include_str!("../../config/demo/scenes/90-farewell.yaml")),
    ("95-claims.yaml", include_str!("../../config/demo/scenes/95-claims.yaml")),
    ("96-gate.yaml", include_str!("../../config/demo/scenes/96-gate.yaml")),
];

/// The repo's own settings, so that it needs no identity, key or hook of the user's.
const GIT_SETTINGS: [(&str, &str); 4] = [
    ("user.name", "Demo"),
    ("user.email", "demo@example.invalid"),
    ("commit.gpgsign", "false"),
    ("core.hooksPath", "/dev/null"),
];

/// The demo's fleet: the one that is running, or else a new one.
pub fn prepare() -> Result<Site, Refusal> {
    if let Some(running) = Site::running().into_iter().find(is_demo) {
        return Ok(running);
    }
    let site = make_project()?;
    init::ensure(&site)?;
    write(&site.home.join("fleet.yaml"), SETTINGS)?;
    files::private_folder(&site.state)?;
    SCENES.iter().try_for_each(|(name, text)| write(&script::folder(&site).join(name), text))?;
    Link::start(&site)?.call(&Identity::default(), "start_architect", Value::Null)?;
    Ok(site)
}

fn is_demo(site: &Site) -> bool {
    let folder = site.project.parent().and_then(Path::file_name);
    folder.is_some_and(|name| name.to_string_lossy().starts_with(FOLDER)) && site.has_home()
}

fn make_project() -> Result<Site, Refusal> {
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
    Ok(Site { home: project.join(".fleet"), ..Site::of(project) })
}

fn write(path: &Path, text: &str) -> Result<(), Refusal> {
    let folder = std::fs::create_dir_all(path.parent().unwrap_or(path));
    folder.and_then(|()| std::fs::write(path, text)).map_err(|error| files::refusal("write", path, &error))
}
