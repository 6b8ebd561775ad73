//! The ownership map in force: each repo's own `ownership.yaml` where it has one, and else the home's.

mod assign;
mod file;
mod source;
mod typed;

use super::fallback::{Fallback, Version};
use super::first_map;
use super::settings::{Stamp, stamp};
use super::workspace::{HOME, Repo, Workspace};
use crate::domain::ownership::{Entry, FILE, Map, Pattern};
use crate::domain::prelude::*;
use crate::formats::text;
use crate::os::blocking::{self, Allowed};

/// The workspace, and the last map of it that could be read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ownership {
    home: PathBuf,
    workspace: Workspace,
    map: Arc<Map>,
    #[serde(default)]
    fallback: Fallback<Arc<Map>>,
    /// Of each file that could hold a map, and then of those that tell whose it is, when they were last read.
    stamps: Vec<Stamp>,
    fault: Option<Refusal>,
    /// The repos that have a map of their own, by their roots. With a branch, where only that branch has it.
    #[serde(default)]
    governed: BTreeMap<PathBuf, Option<String>>,
}

impl Ownership {
    /// `last_good` holds until the files can be read.
    pub fn load(home: PathBuf, workspace: Workspace, last_good: Arc<Map>) -> Self {
        let (fallback, stamps, fault, governed) = Default::default();
        let mut ownership = Self { home, workspace, map: last_good, fallback, stamps, fault, governed };
        ownership.refresh();
        ownership
    }

    pub fn map(&self) -> &Arc<Map> {
        &self.map
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Why the map on disk is not the one in force.
    pub fn fault(&self) -> Option<&Refusal> {
        self.fault.as_ref()
    }

    pub fn set_workspace(&mut self, workspace: Workspace) {
        if workspace != self.workspace {
            (self.workspace, self.stamps) = (workspace, Vec::new());
        }
    }

    /// Has the next [`Self::refresh`] read the map again, as a target may have moved with no change on disk.
    pub fn doubt(&mut self) {
        self.stamps.push(None);
    }

    /// Whether a map is read from a branch, and not from a file on disk.
    pub fn is_from_a_branch(&self) -> bool {
        self.governed.values().any(Option::is_some)
    }

    /// Reads the files again if one has changed, and says whether one had.
    pub fn refresh(&mut self) -> bool {
        let roots = self.workspace.repos().iter().map(|repo| &repo.root).chain([&self.home]);
        let mut stamps: Vec<_> = roots.map(|root| stamp(&root.join(FILE))).collect();
        let with_file = self.workspace.repos().iter().zip(&stamps).filter(|(_, stamp)| stamp.is_some());
        let marks: Vec<_> = with_file.flat_map(|(repo, _)| source::marks(repo)).collect();
        stamps.extend(marks.iter().map(|mark| stamp(mark)));
        if stamps == self.stamps {
            return false;
        }
        let before = std::mem::replace(&mut self.stamps, stamps);
        let read = self.read(&before);
        self.fault = self.fallback.take_in(&mut self.map, read).err();
        true
    }

    /// The repo whose own file decides for the repo of this name, if it has one.
    fn self_governing(&self, name: Option<&str>) -> Option<&Repo> {
        self.workspace.repo(name).filter(|repo| self.governed.contains_key(&repo.root))
    }

    /// Most repos have no file, so a version is blank only if one has become so since the stamps were `before`.
    fn read(&mut self, before: &[Stamp]) -> Result<Version<Arc<Map>>> {
        let _io = blocking::allow(Allowed::Settings);
        let (mut all, mut is_blank) = (file::Parts::default(), false);
        let sources = self.workspace.repos().iter().map(|repo| Ok((repo, source::read(&self.home, repo)?)));
        let sources: Vec<_> = sources.collect::<Result<_>>()?;
        let with_own = sources.iter().filter(|(_, source)| source.text.is_some());
        self.governed =
            with_own.map(|(repo, source)| (repo.root.clone(), source.committed_on.clone())).collect();
        let homes = text::read(&self.home.join(FILE))?;
        let repos = sources.iter().map(|(repo, source)| (&repo.root, repo.label(), false, &source.text));
        for (place, (root, label, is_home, text)) in
            repos.chain([(&self.home, None, true, &homes)]).enumerate()
        {
            let path = root.join(FILE);
            let Some(text) = text.as_ref().filter(|text| !text.trim().is_empty()) else {
                is_blank |= before.get(place).is_some_and(|old| *old != stamp(&path));
                continue;
            };
            let shown =
                label.or(is_home.then_some(HOME)).map_or(FILE.to_owned(), |label| format!("{label}:{FILE}"));
            let mut parts = file::parse(text, &path, &shown)?;
            // A repo's own file decides for that repo. Any file may speak for a repo that has none.
            let in_force = |pattern: &mut Pattern| {
                pattern.repo = self.workspace.label(pattern.repo.take().or(label.map(str::to_owned)));
                self.self_governing(pattern.repo.as_deref()).is_none_or(|repo| repo.root == *root)
            };
            parts.entries.retain_mut(|entry| in_force(&mut entry.pattern));
            parts.exempt.retain_mut(in_force);
            for rule in &mut parts.rules {
                rule.within.retain_mut(in_force);
                rule.except.retain_mut(in_force);
            }
            all.entries.extend(parts.entries);
            all.exempt.extend(parts.exempt);
            all.rules.extend(parts.rules.into_iter().filter(|rule| !rule.within.is_empty()));
        }
        let map = Map::new(all.entries, all.exempt, all.rules);
        let is_unguarded = |repo: &Repo| self.map.speaks_for(repo.label()) && !map.speaks_for(repo.label());
        if homes.is_none() && sources.iter().any(|(repo, source)| source.text.is_none() && is_unguarded(repo))
        {
            let hint = format!(
                "put it back; or, to guard nothing, leave an empty {}",
                self.home.join(FILE).display()
            );
            refuse!("{FILE} is gone, so its last version stays in force", hint);
        }
        Ok(Version { value: Arc::new(map), is_blank })
    }

    /// Gives `owner` these patterns, each in the file that decides for its repo. Blocks.
    ///
    /// A narrower guess of the first map would win over them, so it goes, unless it is for one of the `agents`.
    pub fn assign(&self, owner: &Prefix, patterns: &[String], agents: &BTreeSet<Prefix>) -> Result<()> {
        static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = TURN.lock();
        for pattern in patterns.iter().cloned().map(Pattern::from) {
            let (path, written) = match self.self_governing(pattern.repo.as_deref()) {
                Some(repo) if let Some(Some(branch)) = self.governed.get(&repo.root) => {
                    refuse!(
                        "{owner} was not given {pattern}: the ownership.yaml in force is the one on {branch}, and your checkout has another",
                        "check out {branch}, and add it to {FILE} there"
                    );
                }
                Some(repo) => (repo.root.join(FILE), pattern.glob().to_owned()),
                None => (self.home.join(FILE), pattern.to_string()),
            };
            let before = text::read(&path)?.unwrap_or_default();
            let is_guess = first_map::is_guess(&before, &self.workspace.repos()[0].root);
            let cleared =
                assign::clear_inside(&before, &path, &pattern, |Entry { owner: name, pattern, .. }| {
                    name != owner && !agents.contains(name) && is_guess(name, &pattern.to_string())
                })?;
            let after = assign::assign(&cleared, &path, owner, &[written])?;
            if after != before {
                super::resave::store(&path, after)?;
            }
        }
        Ok(())
    }
}
