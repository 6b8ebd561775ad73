//! Working out what `--from` names.

use super::source::get;
use crate::domain::prelude::*;
use crate::formats::yaml;
use crate::home::paths::FleetPaths;
use crate::os::files;

pub const STYLO: &str = ".styloagent";
const WORKSPACE: &str = ".styloagent-workspace";
/// By which a `.styloagent` folder is known under another name.
const STYLO_SIGNS: [&str; 4] = ["channel", "system-prompt.md", "PROTOCOL.md", "router"];

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Styloagent,
    AgentHomeKit,
}

/// A folder that can be imported.
pub struct Origin {
    pub(super) kind: Kind,
    pub(super) root: PathBuf,
    /// The repos of its workspace, if it has one.
    pub(super) repos: Vec<PathBuf>,
}

impl Origin {
    /// Writes nothing, so that a wrong path leaves no half-made home.
    pub fn find(named: &Path, paths: &FleetPaths) -> Result<Self> {
        let path = named.canonicalize().map_err(|error| files::refusal("open", named, &error))?;
        let origin = Self::at(&path)?.ok_or_else(|| {
            refusal!(format!("there is nothing to import in {}", path.display()), "name a .styloagent folder, the folder that holds one, a workspace.yaml, or a folder with kit.json")
        })?;
        let is_fleets = origin.root.join("channel").is_dir() && origin.root.join("wake/cards").is_dir();
        if paths.home.canonicalize().is_ok_and(|home| origin.root.starts_with(home))
            || (is_fleets && matches!(origin.kind, Kind::Styloagent))
        {
            let message = format!("{} is a home of fleet's own, or lies in one", origin.root.display());
            refuse!(message, "name the other tool's folder");
        }
        Ok(origin)
    }

    fn at(path: &Path) -> Result<Option<Self>> {
        let plain = |kind, root: &Path| Some(Self { kind, root: root.to_owned(), repos: Vec::new() });
        let workspaces =
            [path.to_owned(), path.join("workspace.yaml"), path.join(WORKSPACE).join("workspace.yaml")];
        let is_workspace = |file: &&PathBuf| {
            file.is_file()
                && file.ends_with("workspace.yaml")
                && (*file == path || file.parent().is_some_and(|folder| folder.ends_with(WORKSPACE)))
        };
        Ok(if let Some(file) = workspaces.iter().find(is_workspace) {
            Some(Self::workspace(file)?)
        } else if path.join("kit.json").is_file() {
            plain(Kind::AgentHomeKit, path)
        } else if path.join(STYLO).is_dir() {
            plain(Kind::Styloagent, &path.join(STYLO))
        } else if path.ends_with(STYLO) || STYLO_SIGNS.iter().any(|sign| path.join(sign).exists()) {
            plain(Kind::Styloagent, path)
        } else {
            None
        })
    }

    /// The bus in use is the first repo's.
    fn workspace(file: &Path) -> Result<Self> {
        let folder = file.parent().unwrap_or(file);
        let base = folder.parent().filter(|_| folder.ends_with(WORKSPACE)).unwrap_or(folder);
        let listed: Value = yaml::load(file)?.unwrap_or_default();
        let resolve = |text: &str| {
            let users = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
            let path = users.unwrap_or_else(|| base.join(text));
            path.canonicalize().unwrap_or(path)
        };
        let texts = get(&listed, "repos").as_array().into_iter().flatten().filter_map(Value::as_str);
        let repos: Vec<_> = texts.map(resolve).collect();
        let root = repos
            .iter()
            .map(PathBuf::as_path)
            .chain([base])
            .map(|repo| repo.join(STYLO))
            .find(|root| root.is_dir())
            .ok_or_else(|| {
                let message = format!("no repo in {} has a {STYLO} folder", file.display());
                refusal!(message, "correct its `repos`, or name the {STYLO} folder itself")
            })?;
        Ok(Self { kind: Kind::Styloagent, root, repos })
    }
}
