//! Who is calling.

use crate::domain::agents::{Agent, Roster};
use crate::domain::prelude::*;
use crate::domain::tasks::{State, Task};
use crate::domain::witness::Surface;
use crate::domain::{Ledger, RunId};
use crate::wire::Identity;

/// A caller that the server has checked.
#[derive(Clone, Debug)]
pub struct Caller {
    pub party: Party,
    /// Tells apart the sessions that act as one agent from outside its pane.
    pub session: Option<String>,
    pub surface: Surface,
}

impl Caller {
    pub const OPERATOR: Self = Self { party: Party::Operator, session: None, surface: Surface::Tui };
    pub const FLEET: Self = Self { party: Party::Fleet, session: None, surface: Surface::Fleet };

    pub fn identify(identity: &Identity, ledger: &Ledger) -> Result<Self> {
        let (roster, value) = (&ledger.roster, identity.agent.as_deref());
        let run = value.and_then(|value| running_as(value, ledger));
        let surface = if run.is_some() { Surface::Headless } else { Surface::Cli };
        let launched = value.map(|value| run.map_or_else(|| launched_as(value, roster), Ok)).transpose()?;
        let acting = identity.acting_as.as_deref().map(str::parse::<Party>).transpose();
        let party = match (launched, acting.map_err(|cause| refusal!(cause, "--as takes an agent's name"))?) {
            (Some(own), Some(other)) if other.agent() != Some(&own) => {
                refuse!("{own} may not act as {other}", "leave out --as");
            }
            (Some(own), _) => Party::Agent(own),
            (None, Some(Party::Agent(name))) => roster.find(&name)?.party(),
            (None, Some(Party::Fleet)) => {
                refuse!("nobody may act as fleet", "name an agent");
            }
            (None, Some(Party::Operator) | None) => Party::Operator,
        };
        Ok(Self { party, session: identity.session.clone(), surface })
    }

    pub fn agent(&self) -> Option<&Prefix> {
        self.party.agent()
    }

    /// Refuses an agent what is the operator's.
    pub fn check_operator(&self, what: &str) -> Result<()> {
        match self.agent() {
            Some(agent) => Err(refusal!(
                "{what} is the operator's, and {agent} may not use it",
                "ask the operator with ask_operator"
            )),
            None => Ok(()),
        }
    }

    /// Refuses an agent that is neither `target` nor above it.
    pub fn check_above(&self, target: &Prefix, roster: &Roster) -> Result<()> {
        match self.agent().filter(|own| !roster.is_within(target, own)) {
            Some(own) => Err(refusal!(
                "{own} may do that only to itself and the agents below it, which {target} is not",
                "ask {target} with send_message"
            )),
            None => Ok(()),
        }
    }
}

/// The agent whose current launch has this `FLEET_AGENT`.
fn launched_as(value: &str, roster: &Roster) -> Result<Prefix> {
    let current = value.split_once(':').and_then(|(name, launch)| {
        let is_its = |agent: &&Agent| agent.launch.as_deref() == Some(launch);
        // A process keeps the name under which it was started.
        let renamed = || roster.iter().filter(|agent| agent.stem.is_some()).find(is_its);
        roster.get(&name.parse().ok()?).filter(is_its).or_else(renamed)
    });
    current.map(|agent| agent.prefix.clone()).ok_or_else(|| {
        refusal!(
            format!("FLEET_AGENT={:?} is unknown or outdated", value.chars().take(80).collect::<String>()),
            "this process is not of a current launch in this fleet; the operator can use `fleet --as NAME`"
        )
    })
}

/// The worker of the task whose latest run has this `FLEET_AGENT`. It holds for the checks of that run too.
fn running_as(value: &str, ledger: &Ledger) -> Option<Prefix> {
    let (name, run) = value.split_once(':')?;
    let is_over = |task: &Task| {
        task.state() == State::Cancelled || (task.state() == State::Ok && task.live_run().is_none())
    };
    let task = ledger.tasks.of_run(&RunId::new(run)).filter(|task| !is_over(task))?;
    (task.worker.as_str() == name).then(|| task.worker.clone())
}
