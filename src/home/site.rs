//! Which fleet is meant, and where its files are.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::workspace::Workspace;
use crate::domain::Refusal;
use crate::git;
use crate::os::{files, lock, process};

/// The places of one project's fleet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub project: PathBuf,
    pub home: PathBuf,
    /// Private to this machine.
    pub state: PathBuf,
    pub socket: PathBuf,
}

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
fn runtime_root() -> PathBuf {
    path_from("FLEET_RUNTIME_DIR").unwrap_or_else(|| format!("/tmp/fleet-{}", process::user_id()).into())
}

/// The first `digits` hexadecimal digits of a hash of `bytes`.
pub fn digest(bytes: &[u8], digits: usize) -> String {
    Sha256::digest(bytes).iter().take(digits / 2).map(|byte| format!("{byte:02x}")).collect()
}

impl Site {
    const RECORD: &str = "site.json";

    /// The site of `folder` if one was given; else the pane's own; else that of the current folder.
    pub fn locate(folder: Option<&Path>) -> Result<Self, Refusal> {
        let resolve = |path: &Path| match path.canonicalize() {
            Ok(real) if real.to_str().is_none() => {
                Err(Refusal::new(format!("the path {} is not UTF-8", real.display()), "rename the folder"))
            }
            Ok(real) if real.is_dir() => Ok(real),
            Ok(_) => {
                Err(Refusal::new(format!("{} is not a folder", path.display()), "name the project's folder"))
            }
            Err(error) => Err(files::refusal("open", path, &error)),
        };
        let project = match (folder, path_from("FLEET_PROJECT")) {
            (Some(folder), _) => Self::project_named(&resolve(folder)?),
            (None, Some(own)) => own,
            (None, None) => Self::project_around(&resolve(Path::new("."))?),
        };
        Ok(Self::of(project))
    }

    /// `-C` names the project itself, unless the folder is an agent's worktree or another of a fleet's repos.
    fn project_named(folder: &Path) -> PathBuf {
        let is_checkout = |_: &PathBuf| git::checkout_of(folder) == Some(folder);
        let holder = Self::holding(folder).map(|site| site.project);
        holder.or_else(|| Self::adopter(folder).filter(is_checkout)).unwrap_or_else(|| folder.to_owned())
    }

    fn project_around(folder: &Path) -> PathBuf {
        let with_home = folder.ancestors().find(|above| above.join(".fleet").is_dir());
        let holder = || Self::holding(folder).map(|site| site.project);
        holder()
            .filter(|_| with_home.is_none_or(|found| !found.starts_with(state_root())))
            .or_else(|| with_home.map(Path::to_owned))
            .or_else(|| Self::adopter(folder))
            .or_else(|| git::main_checkout(folder))
            .unwrap_or_else(|| folder.to_owned())
    }

    /// The project that names the repo of `folder` under `repos`, unless that repo has a fleet of its own.
    fn adopter(folder: &Path) -> Option<PathBuf> {
        let has_own = |project: PathBuf| project.join(".fleet").is_dir() || Self::of(project).is_running();
        let is_free = !has_own(folder.to_owned()) && !has_own(git::main_checkout(folder)?);
        is_free.then(|| Workspace::project_with(folder)).flatten()
    }

    /// The fleet among whose worktrees `folder` lies.
    fn holding(folder: &Path) -> Option<Self> {
        let roots = folder.ancestors().filter(|above| above.ends_with("worktrees"));
        roots.filter_map(Path::parent).find_map(|state| Self::read(state).ok())
    }

    /// The site of exactly this project.
    pub fn of(project: PathBuf) -> Self {
        // In a pane, `FLEET_HOME` is that of the pane's fleet, and of no other.
        let is_own = path_from("FLEET_PROJECT").is_none_or(|own| own == project);
        let home = path_from("FLEET_HOME").filter(|_| is_own).unwrap_or_else(|| project.join(".fleet"));
        let hash = digest(project.as_os_str().as_encoded_bytes(), 12);
        let label: String = name_of(&project).chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let state = state_root().join(format!("{label}-{hash}"));
        Self { project, home, state, socket: runtime_root().join(format!("{hash}.sock")) }
    }

    /// The site whose state folder this is.
    pub fn read(state: &Path) -> Result<Self, Refusal> {
        let path = state.join(Self::RECORD);
        let site = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        site.map_err(|error| files::refusal("read", &path, &error))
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

    /// Records the site in its state folder, for its keeper, its server and `fleet ls`.
    pub fn record(&self) -> Result<(), Refusal> {
        let path = self.state.join(Self::RECORD);
        let written =
            serde_json::to_vec(self).map_err(Into::into).and_then(|json| files::replace(&path, &json));
        written.map_err(|error| files::refusal("write", &path, &error))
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
            ("FLEET_RUNTIME_DIR", self.socket_folder()),
            ("FLEET_STATE_DIR", self.state.parent().unwrap_or(&self.state)),
        ];
        if self.home != self.project.join(".fleet") {
            variables.push(("FLEET_HOME", &self.home));
        }
        variables
    }
}

fn name_of(project: &Path) -> String {
    project.file_name().map_or_else(|| "root".to_owned(), |name| name.to_string_lossy().into_owned())
}
