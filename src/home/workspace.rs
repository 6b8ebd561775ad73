//! The repos that one fleet works in.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::approvals::Approvals;
use super::settings::Settings;
use super::site::Site;
use crate::domain::Refusal;
use crate::domain::agents::Agent;
use crate::domain::ownership::RepoPath;
use crate::git;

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
}

impl Repo {
    /// What its paths are written after: nothing, for the project's own.
    pub fn label(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| !self.is_project)
    }

    /// The branch that work lands on: `merge.into`, or else the one that was checked out when the home was made.
    /// It may no longer exist. Blocks.
    pub fn target(&self, site: &Site) -> Result<String, Refusal> {
        self.into.clone().map_or_else(|| super::targets::first_branch(site, self), Ok)
    }

    /// Where an agent has this repo's files, once it has been launched.
    pub fn checkout_of(&self, agent: &Agent, site: &Site) -> Option<PathBuf> {
        match self.label() {
            None => agent.folder.clone(),
            Some(name) if agent.isolated => Some(site.worktrees().join(agent.prefix.short()).join(name)),
            Some(_) => Some(self.root.clone()),
        }
    }
}

/// The project, and then each other repo that `fleet.yaml` names and the operator has trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    repos: Vec<Repo>,
}

impl Workspace {
    pub fn resolve(site: &Site, settings: &Settings, approvals: &Approvals) -> Self {
        let mut repos = vec![Repo { name: None, root: site.project.clone(), is_project: true, into: None }];
        for (name, repo) in &settings.config().repos {
            let Ok(root) = site.project.join(&repo.path).canonicalize() else { continue };
            if root == site.project {
                repos[0].name = Some(name.clone());
            } else if settings.repo_command(name).is_none_or(|command| approvals.allows(&command)) {
                repos.push(Repo { name: Some(name.clone()), root, is_project: false, into: None });
            }
        }
        for repo in &mut repos {
            repo.into = settings.config().merge_for(repo.name.as_deref()).into;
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

    /// Every file that git tracks or would add. Blocks.
    pub fn files(&self) -> Vec<RepoPath> {
        let of = |repo: &Repo| {
            files_in(&repo.root).iter().map(|path| RepoPath::new(repo.label(), path)).collect::<Vec<_>>()
        };
        self.repos.iter().flat_map(of).collect()
    }
}

fn files_in(root: &Path) -> Vec<String> {
    git::changes::files(root).unwrap_or_else(|_| {
        // It is no repo.
        let walk = ignore::WalkBuilder::new(root).require_git(false).build().flatten();
        let files = walk.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        files
            .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_string_lossy().into_owned()))
            .collect()
    })
}
