//! Which fleet is meant, and where its files are.

use std::{env, fs};

use super::backup;
use super::identity::ProjectId;
use super::workspace::Workspace;
use crate::domain::agents::Agent;
use crate::domain::prelude::*;
use crate::domain::text::digest;
use crate::git;
use crate::os::{files, lock, process};

/// The places of one project's fleet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FleetPaths {
    pub project: PathBuf,
    pub home: PathBuf,
    /// Private to this machine.
    pub state: PathBuf,
    pub socket: PathBuf,
    #[serde(default)]
    pub identity: ProjectId,
    /// Where the project was before it was moved, the latest last.
    #[serde(default)]
    pub former: Vec<PathBuf>,
    /// What its worktrees are called. It outlasts a move, since the CLIs key conversations by folder.
    #[serde(default)]
    pub tree_name: Option<String>,
}

/// The variable that names a pane's state folder, by which it finds its fleet after the project has moved.
pub const ID: &str = "FLEET_ID";

/// The value of a variable that names a path, unless it is empty.
fn path_from(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

fn xdg(variable: &str, below_home: &str) -> PathBuf {
    let home = || env::home_dir().unwrap_or_else(env::temp_dir).join(below_home);
    path_from(variable).unwrap_or_else(home).join("fleet")
}

/// The folder of the user's keys and themes.
pub fn config_folder() -> PathBuf {
    xdg("XDG_CONFIG_HOME", ".config")
}

/// The folder that holds every fleet's state folder.
pub fn state_root() -> PathBuf {
    path_from("FLEET_STATE_DIR").unwrap_or_else(|| xdg("XDG_STATE_HOME", ".local/state"))
}

/// The folder of sockets. It is never under `XDG_RUNTIME_DIR`, which goes at logout.
pub fn runtime_root() -> PathBuf {
    path_from("FLEET_RUNTIME_DIR").unwrap_or_else(|| format!("/tmp/fleet-{}", process::user_id()).into())
}

impl FleetPaths {
    pub const RECORD: &str = "site.json";

    /// The fleet of `folder` if one was given; else the pane's own; else that of the current folder.
    pub fn locate(folder: Option<&Path>) -> Result<Self> {
        let resolve = |path: &Path| match path.canonicalize() {
            Ok(real) if real.to_str().is_none() => {
                Err(refusal!(format!("the path {} is not UTF-8", real.display()), "rename the folder"))
            }
            Ok(real) if real.is_dir() => Ok(real),
            Ok(_) => {
                Err(refusal!(format!("{} is not a folder", path.display()), "name the project's folder"))
            }
            Err(error) => Err(files::refusal("open", path, &error)),
        };
        Ok(match (folder, path_from("FLEET_PROJECT")) {
            (Some(folder), _) => Self::named(&resolve(folder)?),
            (None, Some(own)) => Self::of_pane(own.canonicalize().unwrap_or(own)),
            (None, None) => Self::around(&resolve(Path::new("."))?),
        })
    }

    /// The fleet of a pane that was started when its project was at `project`.
    fn of_pane(project: PathBuf) -> Self {
        let was_there = |paths: &Self| paths.project == project || paths.former.contains(&project);
        let named = env::var_os(ID).and_then(|name| Self::read(&state_root().join(name)).ok());
        let moved = || (!project.exists()).then(|| Self::known().into_iter().find(was_there)).flatten();
        named.filter(was_there).or_else(moved).unwrap_or_else(|| Self::of(project))
    }

    /// `-C` names the project itself, unless the folder is an agent's worktree or another of a fleet's repos.
    fn named(folder: &Path) -> Self {
        let is_checkout = |_: &PathBuf| git::checkout_of(folder) == Some(folder);
        let is_empty_top = || !folder.join(".fleet").is_dir() && git::is_bare(folder);
        let project = || {
            let found =
                Self::adopter(folder).or_else(|| is_empty_top().then(|| git::main_checkout(folder))?);
            found.filter(is_checkout).unwrap_or_else(|| folder.to_owned())
        };
        Self::holding(folder).unwrap_or_else(|| Self::of(project()))
    }

    fn around(folder: &Path) -> Self {
        let with_home = folder.ancestors().find(|above| above.join(".fleet").is_dir());
        let project = || {
            with_home
                .map(Path::to_owned)
                .or_else(|| Self::adopter(folder))
                .or_else(|| git::main_checkout(folder))
                .unwrap_or_else(|| folder.to_owned())
        };
        Self::holding(folder)
            .filter(|_| with_home.is_none_or(|found| !found.starts_with(state_root())))
            .unwrap_or_else(|| Self::of(project()))
    }

    /// The project that names the repo of `folder` under `repos`, unless that repo has a fleet of its own.
    fn adopter(folder: &Path) -> Option<PathBuf> {
        let has_own = |project: PathBuf| project.join(".fleet").is_dir() || Self::of(project).is_running();
        let is_free = !has_own(folder.to_owned()) && !has_own(git::main_checkout(folder)?);
        is_free.then(|| Workspace::project_with(folder)).flatten()
    }

    /// The fleet among whose worktrees `folder` lies.
    pub fn holding(folder: &Path) -> Option<Self> {
        let roots = folder.ancestors().filter(|above| above.ends_with("worktrees"));
        roots.filter_map(Path::parent).find_map(|state| Self::read(state).ok())
    }

    /// The fleet of exactly this project. If the project has been moved here, that goes on record.
    pub fn of(project: PathBuf) -> Self {
        // In a pane, `FLEET_HOME` is that of the pane's fleet, and of no other.
        let is_own = path_from("FLEET_PROJECT").is_none_or(|own| own == project);
        let home = path_from("FLEET_HOME").filter(|_| is_own).unwrap_or_else(|| project.join(".fleet"));
        let found = ProjectId::at(&project);
        let paths = Self::recorded(&project, &found).unwrap_or_else(|| {
            let mut free = (0..).map(|number| state_folder(&project, number));
            // Another command may be putting this very project on record.
            let is_here = |state: &Path| {
                Self::read(state).is_ok_and(|it| it.project == project && it.identity.admits(&found))
            };
            let state =
                free.find(|state| !state.join(Self::RECORD).exists() || is_here(state)).unwrap_or_default();
            let recorded = Self::read(&state).ok().filter(|_| is_here(&state));
            recorded.unwrap_or(Self { project, state, identity: found.untagged(), ..Self::default() })
        });
        let name = name_of(&paths.state);
        let hash = name.rsplit('-').next().unwrap_or_default();
        Self { home, socket: runtime_root().join(format!("{hash}.sock")), ..paths }
    }

    fn recorded(project: &Path, found: &ProjectId) -> Option<Self> {
        let is_here = |paths: &Self| paths.project == project && paths.identity.admits(found);
        if let Some(paths) = Self::read(&state_folder(project, 0)).ok().filter(is_here) {
            return Some(paths);
        }
        let known = Self::known();
        if let Some(paths) = known.iter().find(|paths| is_here(paths)) {
            return Some(paths.clone());
        }
        let moved = known.into_iter().find(|paths| ProjectId::is_move_of(paths, found));
        let moved = moved.or_else(|| Self::by_worktrees(project))?.moved_to(project);
        // If this fails, the next command finds the move again.
        Some(moved.record().unwrap_or(moved))
    }

    /// A fleet of format 1 whose project is gone, and whose worktrees belong to the repo at `project`.
    fn by_worktrees(project: &Path) -> Option<Self> {
        let records = files::children(&project.join(".git/worktrees"));
        let mut sites = records.iter().filter_map(|record| Self::holding(&git::links::tree_of(record)?));
        let paths = sites.find(|paths| !paths.identity.is_known() && !paths.project.exists())?;
        Some(Self { tree_name: Some(name_of(&paths.project)), ..paths })
    }

    pub fn moved_to(self, project: &Path) -> Self {
        let home = self.home.strip_prefix(&self.project).map_or(self.home.clone(), |rest| project.join(rest));
        let former = self.former.into_iter().chain([self.project]).filter(|old| old != project).collect();
        Self { project: project.to_owned(), home, former, ..self }
    }

    /// Where `path` is now, if it lay in the project before a move and is gone.
    pub fn follow(&self, path: &Path) -> Option<PathBuf> {
        let rest = self.former.iter().rev().find_map(|old| path.strip_prefix(old).ok())?;
        (!path.exists()).then(|| self.project.join(rest).components().collect())
    }

    /// Whether the project is where this says.
    pub fn is_in_place(&self) -> bool {
        self.identity.admits(&ProjectId::at(&self.project))
    }

    /// Refuses a project that has been moved or deleted. Nothing may be written at its old path.
    pub fn check_in_place(&self) -> Result<()> {
        if self.is_in_place() {
            return Ok(());
        }
        Err(refusal!(
            format!("the project is no longer in {}", self.project.display()),
            "if it was moved, run `fleet restart` in its new folder; nothing is lost meanwhile"
        ))
    }

    /// The fleet whose state folder this is.
    pub fn read(state: &Path) -> Result<Self> {
        let path = state.join(Self::RECORD);
        let paths = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        paths.map_err(|error| files::refusal("read", &path, &error))
    }

    /// Every fleet that is running for this user.
    pub fn running() -> Vec<Self> {
        Self::known().into_iter().filter(Self::is_running).collect()
    }

    /// Every fleet that this user has started, or trusted anything in.
    pub fn known() -> Vec<Self> {
        let folders = fs::read_dir(state_root()).into_iter().flatten().flatten();
        let mut sites: Vec<_> = folders.filter_map(|folder| Self::read(&folder.path()).ok()).collect();
        sites.sort_by(|a, b| a.project.cmp(&b.project));
        sites
    }

    /// Where Claude Code listens for a ring. The name is short, as a socket's path must be.
    pub fn inbox_socket(&self, prefix: &Prefix) -> PathBuf {
        self.socket.with_extension(digest(prefix.as_str().as_bytes(), 6))
    }

    /// The folder with a sandboxed agent's own socket, and its inbox.
    pub fn door(&self, stem: &Prefix) -> PathBuf {
        self.socket.with_extension(digest(stem.short().as_bytes(), 7))
    }

    /// Where an agent's CLI listens.
    pub fn inbox_of(&self, agent: &Agent) -> PathBuf {
        if agent.sandboxed { self.door(agent.stem()).join("in") } else { self.inbox_socket(agent.stem()) }
    }

    /// Records these paths in the state folder, for the keeper, the server and `fleet ls`. Returns them as recorded.
    pub fn record(&self) -> Result<Self> {
        files::private_folder(&self.state)?;
        if Self::read(&self.state)
            .is_ok_and(|last| last.project == self.project && last.home != self.home && last.has_home())
        {
            // `FLEET_HOME` names another home, which is not to be given the last one's files.
            backup::set_aside(self)?;
        }
        let checkout = || name_of(git::checkout_of(&self.project).unwrap_or(&self.project));
        let tree_name = self.tree_name.clone().filter(|_| !self.former.is_empty()).unwrap_or_else(checkout);
        let paths = Self { identity: ProjectId::claim(self), tree_name: Some(tree_name), ..self.clone() };
        let path = self.state.join(Self::RECORD);
        let written =
            serde_json::to_vec(&paths).map_err(Into::into).and_then(|json| files::replace(&path, &json));
        written.map_err(|error| files::refusal("write", &path, &error)).map(|()| paths)
    }

    pub fn name(&self) -> String {
        name_of(&self.project)
    }

    pub fn is_running(&self) -> bool {
        lock::is_held(&self.lock())
    }

    pub fn has_home(&self) -> bool {
        self.home.is_dir()
    }

    pub fn lock(&self) -> PathBuf {
        self.state.join("lock")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("server.log")
    }

    pub fn worktrees(&self) -> PathBuf {
        self.state.join("worktrees")
    }

    pub fn socket_folder(&self) -> &Path {
        self.socket.parent().unwrap_or(Path::new("/"))
    }

    /// A link that always leads to the ssh agent of the latest login.
    pub fn ssh_agent(&self) -> PathBuf {
        self.socket.with_extension("ssh")
    }

    /// The variables that lead a program back to this fleet.
    pub fn variables(&self) -> Vec<(&'static str, &Path)> {
        let mut variables = vec![
            ("FLEET_PROJECT", self.project.as_path()),
            (ID, Path::new(self.state.file_name().unwrap_or_default())),
            ("FLEET_RUNTIME_DIR", self.socket_folder()),
            ("FLEET_STATE_DIR", self.state.parent().unwrap_or(&self.state)),
        ];
        if self.home != self.project.join(".fleet") {
            variables.push(("FLEET_HOME", &self.home));
        }
        variables
    }
}

/// The state folder for a project that is first seen at this path, after `earlier` others.
fn state_folder(project: &Path, earlier: usize) -> PathBuf {
    let mut key = project.as_os_str().as_encoded_bytes().to_vec();
    key.extend(std::iter::repeat_n(0, earlier));
    let label: String = name_of(project).chars().filter(char::is_ascii_alphanumeric).take(24).collect();
    state_root().join(format!("{label}-{}", digest(&key, 12)))
}

fn name_of(project: &Path) -> String {
    project.file_name().map_or_else(|| "root".to_owned(), |name| name.to_string_lossy().into_owned())
}
