//! The repos that one fleet works in.

use std::ffi::OsString;

use super::approvals::Approvals;
use super::paths::FleetPaths;
use super::settings::Settings;
use crate::domain::CommitId;
use crate::domain::agents::Agent;
use crate::domain::merge::Via;
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;
use crate::git;
use crate::git::worktree::target::Target;

/// The name under which a path in the home is written.
pub const HOME: &str = "home";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repo {
    /// Its key under `repos` in `fleet.yaml`; the project's own need not have one.
    pub name: Option<String>,
    /// The operator's checkout.
    pub root: PathBuf,
    pub is_project: bool,
    /// Its `merge.into`.
    #[serde(default)]
    into: Option<String>,
    /// Its `merge.via` is `pr`.
    #[serde(default)]
    by_pull_request: bool,
}

impl Repo {
    /// What its paths are written after: nothing, for the project's own.
    pub fn label(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| !self.is_project)
    }

    /// The branch that work lands on: `merge.into`, or else the one that was checked out when the home was made.
    /// It may no longer exist. Blocks.
    pub fn target(&self, paths: &FleetPaths) -> Result<String> {
        self.into.clone().map_or_else(|| super::targets::first_branch(paths, self), Ok)
    }

    /// The same, if it is named or on record.
    pub fn known_target(&self, home: &Path) -> Option<String> {
        self.into.clone().or_else(|| super::targets::recorded(home, self))
    }

    pub fn lands_by_pull_request(&self) -> bool {
        self.by_pull_request
    }

    /// Its target `branch`, here and on its remote.
    pub fn line(&self, branch: Option<&str>) -> Target {
        Target { root: self.root.clone(), branch: branch.map(str::to_owned), is_remote: self.by_pull_request }
    }

    /// The commit of its target `branch` that work would land on: by pull request, the remote's. Blocks.
    pub fn tip(&self, branch: &str) -> Result<CommitId> {
        if self.by_pull_request {
            self.line(Some(branch)).commit()
        } else {
            git::merge::tip(&self.root, branch)
        }
    }

    /// Where an agent has this repo's files, once it has been launched.
    pub fn checkout_of(&self, agent: &Agent, paths: &FleetPaths) -> Option<PathBuf> {
        match self.label() {
            None => agent.side_tree.as_ref().or(agent.adopted_root()).or(agent.folder.as_ref()).cloned(),
            Some(_) if agent.has_worktrees() => Some(self.worktree_of(agent.stem(), paths).1),
            Some(_) => Some(self.root.clone()),
        }
    }

    /// The root of an agent's worktree of this repo, be it fleet's or adopted, and the agent's folder in it.
    pub fn tree_of(&self, agent: &Agent, paths: &FleetPaths) -> (PathBuf, PathBuf) {
        match agent
            .adopted_root()
            .zip(agent.folder.as_ref())
            .filter(|_| self.is_project && agent.side_tree.is_none())
        {
            Some((root, folder)) => (git::checkout_of(root).unwrap_or(root).to_owned(), folder.clone()),
            None => self.worktree_of(agent.stem(), paths),
        }
    }

    /// What its worktrees are called, among those of the other repos.
    pub fn tree_name(&self, paths: &FleetPaths) -> OsString {
        let checkout = git::checkout_of(&paths.project).unwrap_or(&paths.project);
        let project =
            paths.tree_name.as_ref().map(AsRef::as_ref).or(checkout.file_name()).unwrap_or("repo".as_ref());
        match self.label() {
            None => project.to_owned(),
            Some(name) if project.eq_ignore_ascii_case(name) => format!("{name}+repo").into(),
            Some(name) => name.into(),
        }
    }

    /// The root of the worktree of this repo that fleet makes under a name, and the folder in it that stands for `root`.
    pub fn worktree_of(&self, agent: &Prefix, paths: &FleetPaths) -> (PathBuf, PathBuf) {
        let top = paths.worktrees().join(agent.short()).join(self.tree_name(paths));
        let inside = git::checkout_of(&self.root).and_then(|checkout| self.root.strip_prefix(checkout).ok());
        (top.clone(), top.join(inside.unwrap_or(Path::new(""))).components().collect())
    }
}

/// The project, and then each other repo that `fleet.yaml` names and the operator has trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    repos: Vec<Repo>,
}

impl Workspace {
    pub fn resolve(paths: &FleetPaths, settings: &Settings, approvals: &Approvals) -> Self {
        let mut repos = vec![Repo {
            name: None,
            root: paths.project.clone(),
            is_project: true,
            into: None,
            by_pull_request: false,
        }];
        for (name, repo) in &settings.config().repos {
            let Ok(root) = paths.project.join(&repo.path).canonicalize() else { continue };
            if root == paths.project {
                repos[0].name = Some(name.clone());
            } else if settings.repo_command(name).is_none_or(|command| approvals.allows(&command)) {
                repos.push(Repo {
                    name: Some(name.clone()),
                    root,
                    is_project: false,
                    into: None,
                    by_pull_request: false,
                });
            }
        }
        for repo in &mut repos {
            let merge = settings.config().merge_for(repo.name.as_deref());
            (repo.into, repo.by_pull_request) = (merge.into, merge.via == Via::Pr);
        }
        Self { repos }
    }

    pub fn repos(&self) -> &[Repo] {
        &self.repos
    }

    /// The repo of this name, or with none the project's own.
    pub fn repo(&self, name: Option<&str>) -> Option<&Repo> {
        self.repos.iter().find(|repo| name.is_none() || repo.name.as_deref() == name)
    }

    /// A repo's name as paths are written with it: the project's own is left out.
    pub fn label(&self, name: Option<String>) -> Option<String> {
        name.filter(|name| self.repo(Some(name)).is_none_or(|repo| !repo.is_project))
    }

    /// The project of the fleet that has among its repos the one in which `folder` lies; a running fleet first.
    ///
    /// Only repos that the operator has trusted count, so no file can draw another repo's commands to itself.
    pub fn project_with(folder: &Path) -> Option<PathBuf> {
        let common = git::common_folder(folder)?;
        let has_it = |paths: &FleetPaths| {
            let workspace = Self::resolve(paths, &Settings::load(paths), &Approvals::load(paths));
            workspace.repos[1..].iter().any(|repo| git::common_folder(&repo.root).as_ref() == Some(&common))
        };
        let sites = FleetPaths::known().into_iter().filter(has_it);
        sites.min_by_key(|paths| !paths.is_running()).map(|paths| paths.project)
    }

    /// Every file that git tracks or would add. Blocks.
    pub fn files(&self) -> Vec<RepoPath> {
        let of = |repo: &Repo| {
            git::changes::files_in(&repo.root)
                .iter()
                .map(|path| RepoPath::new(repo.label(), path))
                .collect::<Vec<_>>()
        };
        self.repos.iter().flat_map(of).collect()
    }
}
