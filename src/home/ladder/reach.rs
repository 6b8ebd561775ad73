//! Which files a step may read.

use crate::domain::approval::Command;
use crate::domain::prelude::*;
use crate::domain::wake::projects::{self, Project};
use crate::domain::wake::{Kind, Ladder};
use crate::formats::text;
use crate::home::approvals::Approvals;
use crate::home::paths::FleetPaths;
use crate::home::workspace::{HOME, Workspace};

/// Why a step has no text.
#[derive(Debug)]
pub enum Hitch {
    Untrusted(Command),
    Fault(Refusal),
    /// The check with this key, and what it printed.
    Rejected(&'static str, String),
    /// A hook cannot wait for it.
    Late,
}

/// The home and the trusted repos, and what else the operator has approved.
pub struct Reach {
    pub(super) paths: FleetPaths,
    pub(super) workspace: Workspace,
    approvals: Approvals,
}

impl Reach {
    pub fn new(paths: FleetPaths, workspace: Workspace) -> Self {
        Self { approvals: Approvals::load(&paths), paths, workspace }
    }

    /// The file that `src` means. A plain path is from the home, or else from the project if it is there.
    pub(super) fn locate(&self, src: &str) -> PathBuf {
        let named = src.split_once(':').and_then(|(name, path)| match name {
            HOME => Some(self.paths.home.join(path)),
            _ => Some(self.workspace.repo(Some(name))?.root.join(path)),
        });
        let users = || Some(std::env::home_dir()?.join(src.strip_prefix("~/")?));
        let present = || {
            [&self.paths.home, &self.paths.project]
                .map(|root| root.join(src))
                .into_iter()
                .find(|path| path.exists())
        };
        named.or_else(users).or_else(present).unwrap_or_else(|| self.paths.home.join(src))
    }

    /// What must be approved before `path` is read: where it really leads, if that is outside, or among the secrets.
    pub(super) fn permit(&self, path: &Path) -> Option<Command> {
        let real = path.canonicalize().ok()?;
        let holds = |root: &Path| root.canonicalize().is_ok_and(|root| real.starts_with(root));
        let mut roots = self.workspace.repos().iter().map(|repo| &repo.root).chain([&self.paths.home]);
        let is_open = roots.any(|root| holds(root)) && !holds(&self.paths.home.join("private"));
        (!is_open).then(|| Command::new(super::PATH_SOURCE.to_owned(), real.display().to_string()))
    }

    pub(super) fn check(&self, command: Command) -> Result<(), Hitch> {
        if self.approvals.allows(&command) { Ok(()) } else { Err(Hitch::Untrusted(command)) }
    }

    /// Where `path` really leads, once that is allowed; none if there is no such file.
    pub(super) fn open(&self, path: &Path) -> Result<Option<PathBuf>, Hitch> {
        let Ok(real) = path.canonicalize() else { return Ok(None) };
        self.permit(&real).map_or(Ok(()), |command| self.check(command))?;
        Ok(Some(real))
    }

    pub(super) fn read(&self, path: &Path) -> Result<Option<String>, Hitch> {
        self.open(path)?.map_or(Ok(None), |real| text::read(&real).map_err(Hitch::Fault))
    }

    pub(super) fn projects(&self, ladder: &Ladder) -> Result<Vec<Project>, Hitch> {
        let own = ladder.iter().filter(|rung| rung.kind == Kind::Project).find_map(|rung| rung.src());
        let mut found = Vec::new();
        // The last is where an agent-home-kit has it.
        for src in own.into_iter().chain(["home:MAP.md", "home:tasks/active/projects/MAP.md"]) {
            if found.is_empty() {
                found = projects::parse(&self.read(&self.locate(src))?.unwrap_or_default());
            }
        }
        Ok(found)
    }
}
