//! The panes: each a terminal, the process on it, and what is known of the agent CLI in it.

mod agent_process;
mod environment;
mod pane;

use crate::domain::prelude::*;
use crate::domain::windows::PaneId;

pub use agent_process::{AgentProcess, LiveCost, Permission};
pub use environment::Environment;
pub use pane::{Pane, PaneRecord};

#[derive(Default)]
pub struct Panes {
    panes: BTreeMap<PaneId, Pane>,
    /// Where to look first for an agent's pane. A rename leaves it out of date.
    seats: BTreeMap<Prefix, PaneId>,
    /// The panes that may have input waiting; `None` means that any may. It spares the loop a scan at every turn.
    touched: Option<BTreeSet<PaneId>>,
    /// The highest id ever given.
    last_id: u32,
}

impl Panes {
    const LONGEST_NAME: usize = 60;

    pub fn starting_after(last_id: u32) -> Self {
        Self { last_id, ..Self::default() }
    }

    pub fn last_id(&self) -> u32 {
        self.last_id
    }

    pub fn next_id(&self) -> PaneId {
        PaneId(self.last_id + 1)
    }

    pub fn insert(&mut self, pane: Pane) {
        self.last_id = self.last_id.max(pane.id.0);
        self.seats.extend(pane.agent.clone().map(|agent| (agent, pane.id)));
        self.touched = None;
        self.panes.insert(pane.id, pane);
    }

    pub fn remove(&mut self, id: PaneId) -> Option<Pane> {
        self.seats.retain(|_, seat| *seat != id);
        self.panes.remove(&id)
    }

    pub fn get(&self, id: PaneId) -> Option<&Pane> {
        self.panes.get(&id)
    }

    pub fn get_mut(&mut self, id: PaneId) -> Option<&mut Pane> {
        if let Some(touched) = &mut self.touched {
            touched.insert(id);
        }
        self.panes.get_mut(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pane> {
        self.panes.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Pane> {
        self.touched = None;
        self.panes.values_mut()
    }

    /// Offers `write` each pane that has input for its program.
    pub fn drain_input(&mut self, mut write: impl FnMut(&mut Pane)) {
        let has_input = |pane: &Pane| !pane.input().is_empty();
        let all = || self.panes.values().filter(|pane| has_input(pane)).map(|pane| pane.id).collect();
        self.touched.get_or_insert_with(all).retain(|id| {
            self.panes.get_mut(id).filter(|pane| has_input(pane)).is_some_and(|pane| {
                write(pane);
                has_input(pane)
            })
        });
    }

    pub fn of_agent(&self, prefix: &Prefix) -> Option<&Pane> {
        let seat = self.seats.get(prefix).and_then(|id| self.get(*id));
        seat.into_iter().chain(self.iter()).find(|pane| pane.agent.as_ref() == Some(prefix))
    }

    pub fn of_agent_mut(&mut self, prefix: &Prefix) -> Option<&mut Pane> {
        self.get_mut(self.of_agent(prefix)?.id)
    }

    /// The CLI that an agent is running in.
    pub fn cli(&self, prefix: &Prefix) -> Option<&AgentProcess> {
        self.of_agent(prefix)?.cli.as_ref()
    }

    pub fn cli_mut(&mut self, prefix: &Prefix) -> Option<&mut AgentProcess> {
        self.of_agent_mut(prefix)?.cli.as_mut()
    }

    /// The pane with this name, or that of the agent with it.
    pub fn named(&self, name: &str) -> Option<&Pane> {
        self.iter().find(|pane| pane.name == name).or_else(|| self.of_agent(&name.parse().ok()?))
    }

    /// The same, or a refusal that names the nearest.
    pub fn find(&self, name: &str) -> Result<&Pane> {
        self.named(name).ok_or_else(|| {
            Refusal::unknown(
                "pane",
                name,
                self.iter().map(|pane| &pane.name),
                "`fleet status` lists the panes",
            )
        })
    }

    pub fn find_mut(&mut self, name: &str) -> Result<&mut Pane> {
        let id = self.find(name)?.id;
        self.get_mut(id).ok_or_else(|| refusal!("the pane has closed", "`fleet status` lists the panes"))
    }

    /// Refuses a name that is malformed or taken.
    pub fn check_name(&self, name: &str) -> Result<()> {
        let well_formed = (1..=Self::LONGEST_NAME).contains(&name.chars().count())
            && name.trim() == name
            && !name.starts_with('-')
            && !name.contains(char::is_control);
        refuse_if!(
            !well_formed,
            format!("{:?} cannot name a pane", name.chars().take(80).collect::<String>()),
            format!("use up to {} printable characters, with no dash first", Self::LONGEST_NAME)
        );
        match self.named(name) {
            Some(pane) => Err(refusal!(
                format!("there is already a pane named {}", pane.name),
                "choose another name, or close that pane first"
            )),
            None => Ok(()),
        }
    }

    /// `stem`, with a number after it if that is taken.
    pub fn free_name(&self, stem: &str) -> String {
        let stem: String =
            stem.chars().filter(|c| c.is_alphanumeric() || "._".contains(*c)).take(40).collect();
        let stem = if stem.is_empty() { "pane".to_owned() } else { stem };
        let mut names =
            (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}{number}") });
        names.find(|name| self.named(name).is_none()).unwrap_or_default()
    }
}
