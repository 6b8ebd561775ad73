//! The gate: the judgement of `domain::ownership`, applied to real files and commits.
//!
//! The server keeps all that it needs in one file, so `fleet hook` decides the same with the server up or down.

mod drift;
pub mod place;
pub mod range;
mod syntax_rules;

use crate::domain::config::GateMode;
use crate::domain::ownership::{Breach, BreachKind, Change, Entry, Policy};
use crate::domain::prelude::*;
use crate::domain::{LaunchId, Ledger};
use crate::git::changes;
use crate::harness::Edit;
use crate::home::approvals::Approvals;
use crate::home::ownership::Ownership;
use crate::home::paths::FleetPaths;
use crate::home::proposals;
use crate::home::settings::{Settings, Stamp, stamp};
use crate::home::workspace::Workspace;
use crate::os::blocking::{self, Allowed};
use crate::os::files;
use crate::os::sandbox::Sandbox;
use crate::storage::journal;

pub use place::Place;

const FORMAT: u32 = 1;

/// What the gate knows of one agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Seat {
    launch: Option<LaunchId>,
    #[serde(default)]
    stem: Option<Prefix>,
    /// Where it has each repo, in the workspace's order.
    checkouts: Vec<PathBuf>,
    /// It is an agent of `fleet do`.
    #[serde(default)]
    job: bool,
}

/// `gate.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gate {
    format: u32,
    #[serde(rename = "site")]
    pub paths: FleetPaths,
    pub mode: GateMode,
    #[serde(rename = "judge")]
    pub policy: Policy,
    #[serde(rename = "territory")]
    pub ownership: Ownership,
    /// The operator's own, by which a hook's payload is read.
    pub harnesses: BTreeMap<String, Value>,
    seats: BTreeMap<Prefix, Seat>,
    /// The paths of the agents that are proposed.
    #[serde(default)]
    proposed: Vec<Entry>,
    /// Of `fleet.yaml`, when `mode` was read from it.
    settings: Stamp,
}

fn path(paths: &FleetPaths) -> PathBuf {
    paths.state.join("gate.json")
}

fn entries(owner: &Prefix, patterns: &[String]) -> impl Iterator<Item = Entry> {
    let entry = |text: &String| {
        Some(Entry { owner: owner.clone(), pattern: text.parse().ok()?, place: String::new() })
    };
    patterns.iter().filter_map(entry)
}

impl Gate {
    pub fn assemble(paths: &FleetPaths, settings: &Settings, ownership: &Ownership, ledger: &Ledger) -> Self {
        let (config, roster) = (settings.config(), &ledger.roster);
        let launched = roster.iter().filter(|agent| agent.folder.is_some());
        let seat = |agent| {
            let checkouts =
                ownership.workspace().repos().iter().filter_map(|repo| repo.checkout_of(agent, paths));
            (
                agent.prefix.clone(),
                Seat {
                    launch: agent.launch.clone(),
                    job: agent.job,
                    stem: agent.stem.clone(),
                    checkouts: checkouts.map(|folder| place::real(&folder)).collect(),
                },
            )
        };
        let seats: BTreeMap<_, _> = launched.map(seat).collect();
        let policy = Policy {
            map: ownership.map().clone(),
            coordinator: config.coordinator.clone(),
            spawned: (!seats.is_empty()).then(|| seats.keys().cloned().collect()),
            grants: ledger.grants.all().to_vec(),
        };
        let unspawned = roster.iter().filter(|agent| agent.folder.is_none());
        let proposed = unspawned.flat_map(|agent| entries(&agent.prefix, &agent.owns)).collect();
        let (paths, ownership, harnesses) = (paths.clone(), ownership.clone(), config.harnesses.clone());
        Self {
            format: FORMAT,
            paths,
            mode: config.gate,
            policy,
            ownership,
            harnesses,
            seats,
            proposed,
            settings: settings.stamp(),
        }
    }

    /// The gate as the server last wrote it, with whatever has since been saved in the map or in `fleet.yaml`.
    pub fn read(paths: &FleetPaths) -> Result<Self> {
        let path = path(paths);
        let read = std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice::<Self>(&bytes)?));
        let mut gate = read.map_err(|error| files::refusal("read", &path, &error))?;
        if gate.format > FORMAT {
            return Err(Refusal::too_new(&path.display().to_string(), gate.format));
        }
        gate.ownership.refresh();
        gate.policy.map = gate.ownership.map().clone();
        if stamp(&gate.paths.home.join("fleet.yaml")) != gate.settings {
            let settings = Settings::load(&gate.paths);
            gate.mode = settings.check().map_or(gate.mode, |()| settings.config().gate);
        }
        Ok(gate)
    }

    /// The gate for a session outside the panes. The checkout that it works in, by its `folder`, counts as its own.
    pub fn for_session(paths: &FleetPaths, agent: &Prefix, folder: Option<&Path>) -> Result<Self> {
        let mut gate = if path(paths).exists() { Self::read(paths) } else { Self::from_files(paths) }?;
        let place = folder.map(|folder| gate.place(&place::real(folder), None));
        let checkout = |(label, operators): (Option<&str>, &Path)| match &place {
            Some(Place::Repo { path, root, .. }) if path.repo.as_deref() == label => root.clone(),
            _ => operators.to_owned(),
        };
        let checkouts = gate.checkouts(&Party::Operator).into_iter().map(checkout).collect();
        gate.seats.insert(agent.clone(), Seat { launch: None, stem: None, checkouts, job: false });
        Ok(gate)
    }

    /// The gate from the files alone, for a fleet that is not running or has never run. A broken map is refused.
    pub fn from_files(paths: &FleetPaths) -> Result<Self> {
        Self::with_records(paths, &journal::load(paths)?)
    }

    /// The same, with these in place of the journal's.
    pub fn with_records(paths: &FleetPaths, ledger: &Ledger) -> Result<Self> {
        let settings = Settings::load(paths);
        settings.check()?;
        let workspace = Workspace::resolve(paths, &settings, &Approvals::load(paths));
        let last_good = Self::read(paths).map(|gate| gate.policy.map).unwrap_or_default();
        let ownership = Ownership::load(paths.home.clone(), workspace, last_good);
        ownership.fault().cloned().map_or(Ok(()), Err)?;
        let mut gate = Self::assemble(paths, &settings, &ownership, ledger);
        // Those that no server has yet taken in.
        let listed = proposals::load(paths).listed;
        let unseen = listed
            .iter()
            .filter(|it| !ledger.listings.contains_key(&it.name) && ledger.roster.get(&it.name).is_none());
        gate.proposed.extend(unseen.flat_map(|proposal| entries(&proposal.name, &proposal.paths)));
        Ok(gate)
    }

    /// A copy of this gate, with the map as each target has it at this moment. Blocks.
    pub fn afresh(&self) -> Self {
        let mut gate = self.clone();
        gate.ownership.doubt();
        gate.ownership.refresh();
        gate.policy.map = gate.ownership.map().clone();
        gate
    }

    pub fn write(&self) -> Result<()> {
        let _io = blocking::allow(Allowed::Prerequisite);
        let path = path(&self.paths);
        let json = serde_json::to_vec(self).map_err(|error| files::refusal("write", &path, &error.into()))?;
        files::store(&path, &json).and_then(|()| Sandbox::show_all(&self.paths.state, "gate.json", &json))
    }

    /// The agent whose current launch has this `FLEET_AGENT`.
    pub fn identify(&self, value: &str) -> Option<Prefix> {
        let (name, launch) = value.split_once(':')?;
        // A process keeps the name under which it was started.
        let name: Prefix = name.parse().ok()?;
        let is_its = |(prefix, seat): &(&Prefix, &Seat)| {
            seat.launch.as_deref() == Some(launch) && (**prefix == name || seat.stem.is_some())
        };
        self.seats.iter().find(is_its).map(|(prefix, _)| prefix.clone())
    }

    /// The name of the agent whose branches have `stem`.
    pub fn of_stem(&self, stem: Prefix) -> Prefix {
        self.seats
            .iter()
            .find(|(_, seat)| seat.stem.as_ref() == Some(&stem))
            .map_or(stem.clone(), |(name, _)| name.clone())
    }

    /// The stem of the agent whose own worktree this is.
    fn seated_at(&self, folder: &Path) -> Option<&Prefix> {
        let (name, seat) =
            self.seats.iter().find(|(_, seat)| seat.checkouts.iter().any(|own| own == folder))?;
        (!self.is_operators(folder)).then(|| seat.stem.as_ref().unwrap_or(name))
    }

    /// How strict it is with `agent`. A job is only warned, since the operator reads all that it lands.
    pub fn mode_for(&self, agent: &Prefix) -> GateMode {
        let is_job = self.seats.get(agent).is_some_and(|seat| seat.job);
        if is_job && self.mode == GateMode::Deny { GateMode::Warn } else { self.mode }
    }

    /// Whether an edit is stopped. A job's is stopped only for a protected file, which a review might not show.
    pub fn stops(&self, agent: &Prefix, breaches: &[Breach]) -> bool {
        let is_strict = self.mode_for(agent) == GateMode::Deny;
        self.mode == GateMode::Deny
            && breaches.iter().any(|breach| is_strict || breach.kind == BreachKind::Protected)
    }

    /// Where `party` has each repo: its label, and the folder.
    pub fn checkouts(&self, party: &Party) -> Vec<(Option<&str>, &Path)> {
        let own = party.agent().and_then(|agent| self.seats.get(agent)).map(|seat| &seat.checkouts);
        let repos = self.ownership.workspace().repos().iter().enumerate();
        repos
            .map(|(place, repo)| {
                (repo.label(), own.and_then(|own| own.get(place)).unwrap_or(&repo.root).as_path())
            })
            .collect()
    }

    /// What `agent` may not do among the edits that a tool is about to make.
    pub fn check_edits(&self, agent: &Prefix, edits: &[Edit]) -> Vec<Breach> {
        let (author, mut breaches, mut touched) = (agent.party(), Vec::new(), Vec::new());
        for edit in edits {
            for file in place::readings(&edit.path) {
                let place = self.place(&file, Some(agent));
                breaches.extend(self.trespass(agent, &file, &place));
                let Place::Repo { path, root, .. } = place else { continue };
                let change = if self.policy.map.has_rules_for(&path) {
                    let before = changes::text_of(&file);
                    let start = edit.source.as_ref().map(|source| changes::text_of(&place::real(source)));
                    let start = start.as_deref().unwrap_or(&before);
                    let after = edit.apply(start);
                    let mut change = Change::between(path, &before, &after);
                    // An edit whose place in the file is unknown cannot be parsed, so it is checked once it is made.
                    if edit.is_exact(start) {
                        self.mark_edit(&mut change, &root, [&before, &after]);
                    }
                    change
                } else {
                    Change::of(path)
                };
                touched.push((change, root));
            }
        }
        let (changes, roots): (Vec<_>, Vec<_>) = touched.into_iter().unzip();
        // Asked last, since it takes a run of git.
        let is_ignored = |breach: &Breach| {
            let mut places =
                changes.iter().zip(&roots).filter(|(change, _)| change.path.to_string() == breach.path);
            breach.kind == BreachKind::Foreign
                && places.any(|(change, root)| changes::is_ignored(root, &change.path.path))
        };
        if breaches.is_empty() {
            breaches.extend(
                self.policy.check(&author, &changes).into_iter().filter(|breach| !is_ignored(breach)),
            );
        }
        breaches.dedup();
        breaches
    }
}
