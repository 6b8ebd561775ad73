//! Where a file really is, and whether that is any place for an agent to write.

use std::cell::LazyCell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::Gate;
use crate::domain::ownership::{self, Breach, RepoPath};
use crate::domain::{Party, Prefix, Refusal, refusal};
use crate::git;
use crate::home::architecture;
use crate::home::workspace::HOME;
use crate::os::files;

/// As many links as the system itself follows.
const LINKS: usize = 40;

pub enum Place {
    /// In a checkout of one of the workspace's repos. `own` says whether that is the asker's.
    Repo {
        path: RepoPath,
        root: PathBuf,
        own: bool,
    },
    /// By its path in the home.
    Home(PathBuf),
    /// In the state folder.
    State,
    Outside,
}

/// `path` with every link followed, as far as it exists: a link may lead to a file that a write would make.
pub fn real(path: &Path) -> PathBuf {
    fn follow(path: &Path, links: &mut usize) -> PathBuf {
        let mut real = PathBuf::from("/");
        for part in path.components() {
            match part {
                Component::ParentDir => drop(real.pop()),
                Component::Normal(name) => match fs::read_link(real.join(name)) {
                    Ok(target) if *links > 0 => {
                        *links -= 1;
                        real = follow(&real.join(target), links);
                    }
                    _ => real.push(name),
                },
                _ => {}
            }
        }
        real
    }
    files::as_on_disk(&follow(path, &mut LINKS.clone()))
}

/// Every file that a tool could take `path` to mean: it may fold `..` first, and may replace a link or follow it.
pub fn readings(path: &Path) -> Vec<PathBuf> {
    if !path.is_symlink() && path.components().all(|part| part != Component::ParentDir) {
        return vec![real(path)];
    }
    let folded = git::links::folded(path);
    let unfollowed = |path: &Path| Some(real(path.parent()?).join(path.file_name()?));
    let mut files: Vec<_> =
        [path, &folded].into_iter().flat_map(|path| [Some(real(path)), unfollowed(path)]).flatten().collect();
    files.sort();
    files.dedup();
    files
}

/// Whether `folder` is in a worktree that Claude Code made for a subagent: `.claude/worktrees/agent-HEX`.
///
/// Its name does not say whose subagent that is, so every agent may edit its own paths there.
fn is_a_subagents(folder: &Path) -> bool {
    let Some(top) = git::checkout_of(folder) else { return false };
    let id = top.file_name().and_then(|name| name.to_str()?.strip_prefix("agent-"));
    top.parent().is_some_and(|parent| parent.ends_with(".claude/worktrees"))
        && id.is_some_and(|id| id.len() >= 8 && id.chars().all(|c| c.is_ascii_hexdigit()))
}

impl Gate {
    /// Where the real path `file` lies, for the agent `asker` or else the operator.
    pub fn place(&self, file: &Path, asker: Option<&Prefix>) -> Place {
        let within = |root: &Path| file.strip_prefix(root).ok().map(Path::to_owned);
        if let Some(inside) = within(&real(&self.paths.home)) {
            return Place::Home(inside);
        }
        let own = self.checkouts(&asker.cloned().map_or(Party::Operator, Party::Agent));
        let everyone = self.seats.keys().cloned().map(Party::Agent).chain([Party::Operator]);
        let known =
            everyone.flat_map(|party| self.checkouts(&party)).filter(|(_, root)| file.starts_with(root));
        let known = known.max_by_key(|(_, root)| root.as_os_str().len());
        let is_own = known.is_some_and(|checkout| own.contains(&checkout));
        let in_repo = |label, root: &Path, own| {
            let path = RepoPath::new(label, &within(root).unwrap_or_default().to_string_lossy());
            Place::Repo { path, root: root.to_owned(), own }
        };
        let state = LazyCell::new(|| real(&self.paths.state));
        let stem = asker.and_then(|agent| self.seats.get(agent)?.stem.as_ref()).or(asker);
        match (self.unlisted_checkout(file, known.map(|(_, root)| root)), known) {
            // A CLI makes one for a subagent: inside the agent's own, or as Claude Code does, in the operator's.
            (Some((label, root)), _) => in_repo(label, &root, is_own || is_a_subagents(&root)),
            (None, Some((label, root))) => in_repo(label, root, is_own),
            // The project may be one folder of a repo, of which the agent has the whole.
            _ if stem.is_some_and(|stem| file.starts_with(state.join("worktrees").join(stem.short()))) => {
                Place::Outside
            }
            // Its CLI keeps a memory of its own there.
            _ if stem.is_some_and(|stem| {
                file.starts_with(state.join("agents").join(stem.short()).join("memory"))
            }) =>
            {
                Place::Outside
            }
            _ if file.starts_with(&*state) => Place::State,
            _ => Place::Outside,
        }
    }

    /// A worktree of one of the repos that fleet did not make, if `file` is in one that lies nearer than `known`.
    fn unlisted_checkout(&self, file: &Path, known: Option<&Path>) -> Option<(Option<&str>, PathBuf)> {
        let top = git::checkout_of(file).filter(|top| known.is_none_or(|known| !known.starts_with(top)))?;
        let common = git::common_folder(top)?;
        let repo = self
            .ownership
            .workspace()
            .repos()
            .iter()
            .find(|repo| git::common_folder(&repo.root).as_ref() == Some(&common))?;
        let root = top.join(repo.root.strip_prefix(git::checkout_of(&repo.root)?).ok()?);
        file.starts_with(&root).then(|| (repo.label(), root))
    }

    pub(super) fn is_operators(&self, checkout: &Path) -> bool {
        self.ownership.workspace().repos().iter().any(|repo| repo.root == checkout)
    }

    /// The breach in the architect's writing this in the operator's checkout.
    pub(super) fn edit_in_place(&self, path: &RepoPath) -> Option<Breach> {
        let root = &self.ownership.workspace().repo(path.repo.as_deref())?.root;
        let is_its_own = path.path == ownership::FILE
            || (path.repo.is_none() && architecture::in_repo(&self.paths) == Some(&path.path));
        // With no commit, there can be no worktree.
        let is_code = !is_its_own
            && git::changes::commit(root, "HEAD").is_ok()
            && !git::changes::is_ignored(root, &path.path);
        is_code.then(|| self.outside_its_worktree(path))
    }

    fn outside_its_worktree(&self, path: &RepoPath) -> Breach {
        let checkouts = self.checkouts(&self.policy.coordinator.party());
        let own = checkouts
            .into_iter()
            .find(|(label, root)| *label == path.repo.as_deref() && !self.is_operators(root));
        let hint = own.map_or(
            "ask its owner; or call start_work, edit it in the folder that you get, and wrap_up".to_owned(),
            |(_, root)| {
                format!(
                    "edit your own copy, {}, and hand it in with wrap_up",
                    root.join(&path.path).display()
                )
            },
        );
        Breach::protected(
            path.to_string(),
            refusal!("{path} is code, which you change only in a worktree of your own", hint),
        )
    }

    /// The breach in writing there at all, whoever owns the path.
    pub(super) fn trespass(&self, agent: &Prefix, file: &Path, place: &Place) -> Option<Breach> {
        let is_architect = *agent == self.policy.coordinator;
        let shown = file.display().to_string();
        let (path, message, hint) = match place {
            Place::Repo { path, root, .. } if is_architect && self.is_operators(root) => {
                return self.edit_in_place(path);
            }
            Place::Outside | Place::Repo { own: true, .. } => return None,
            Place::Repo { path, .. } if is_architect => return Some(self.outside_its_worktree(path)),
            Place::Repo { path, .. } => {
                let own = self
                    .checkouts(&agent.party())
                    .into_iter()
                    .find(|(label, _)| *label == path.repo.as_deref());
                let hint = format!("edit your own copy, {}", own?.1.join(&path.path).display());
                (shown, "is in a checkout that is not yours", hint)
            }
            Place::State => (shown, "is in fleet's state folder", "use fleet's tools".to_owned()),
            Place::Home(inside) => {
                let is_operators =
                    ["fleet.yaml", "state", ".git"].iter().any(|name| inside.starts_with(name));
                let (message, hint) = match (is_operators, is_architect) {
                    (true, _) => {
                        ("is not for agents to edit", "ask the operator with ask_operator".to_owned())
                    }
                    (false, true) => return None,
                    (false, false) => (
                        "is in the fleet's home",
                        format!("use fleet's tools, or ask {}", self.policy.keeper()),
                    ),
                };
                (format!("{HOME}:{}", inside.display()), message, hint)
            }
        };
        Some(Breach::protected(path.clone(), refusal!("{path} {message}", hint)))
    }

    /// A path as someone typed it, in `folder` or else at the root of their checkout.
    pub fn repo_path(&self, text: &str, folder: Option<&Path>, asker: &Party) -> Result<RepoPath, Refusal> {
        let workspace = self.ownership.workspace();
        let named = text.parse::<RepoPath>().ok().filter(|path| {
            path.repo.as_deref().is_some_and(|name| name == HOME || workspace.repo(Some(name)).is_some())
        });
        if let Some(RepoPath { repo, path }) = named {
            return Ok(RepoPath { repo: workspace.label(repo), path });
        }
        let is_checkout = |folder: &&Path| matches!(self.place(&real(folder), None), Place::Repo { .. });
        let start = folder.filter(is_checkout).unwrap_or(self.checkouts(asker)[0].1);
        match self.place(&real(&start.join(text)), asker.agent()) {
            Place::Repo { path, .. } => Ok(path),
            Place::Home(inside) => Ok(RepoPath::new(Some(HOME), &inside.to_string_lossy())),
            Place::State | Place::Outside => Err(refusal!(
                "{text:?} is in none of the fleet's repos",
                "give a path from the repo's root; in another repo, write it as engine:src/lib.rs"
            )),
        }
    }
}
