//! The moves that agents, hand-ins, tasks and runs can make. Any other is a bug, and is never recorded.

use std::fmt::Debug;

use super::agents::Lifecycle;
use super::merge::Stage;
use super::tasks::{RunStage, State};
use super::{Fact, Ledger, Refusal};

pub trait Machine: Debug + PartialEq {
    /// Whether it can go from here to another state.
    fn leads_to(&self, next: &Self) -> bool;

    fn check_move(&self, next: &Self, subject: &str) -> Result<(), Refusal> {
        if self == next || self.leads_to(next) {
            return Ok(());
        }
        let message = format!("fleet hit a bug: {subject} cannot go from {self:?} to {next:?}");
        Err(Refusal::new(message, "it stays as it was; please report this, with server.log"))
    }
}

impl Machine for Lifecycle {
    fn leads_to(&self, next: &Self) -> bool {
        !matches!((self, next), (_, Self::Unspawned) | (Self::Unspawned, Self::Dehydrated))
    }
}

impl Machine for Stage {
    fn leads_to(&self, next: &Self) -> bool {
        use Stage::*;
        match next {
            // From `Refused`, when the operator overrules an alarm.
            Queued => matches!(self, Advancing | Blocked | Refused),
            Checking => *self == Queued,
            InReview => *self == Checking,
            Advancing => matches!(self, Checking | InReview),
            Blocked => matches!(self, Checking | Advancing),
            Opened => matches!(self, Advancing | Blocked),
            Merged => matches!(self, Advancing | Blocked | Opened),
            Refused => self.is_open() && *self != Queued,
            Cancelled => self.is_open(),
        }
    }
}

impl Machine for State {
    fn leads_to(&self, next: &Self) -> bool {
        use State::*;
        match next {
            Open => *self != Ok,
            Waiting => matches!(self, Open | Queued | Assigned | Checking | Fail),
            Queued => matches!(self, Open | Waiting | Running | Unknown | Fail),
            // From `Checking`, when checks that were only asked for have failed.
            Assigned => matches!(self, Open | Waiting | Queued | Checking | Fail),
            Running => matches!(self, Open | Waiting | Queued | Unknown | Fail),
            Unknown => matches!(self, Running | Checking),
            Judge => *self == Checking,
            Checking | Ok | Fail | Cancelled => !self.is_final(),
        }
    }
}

impl Machine for RunStage {
    fn leads_to(&self, next: &Self) -> bool {
        self < next
    }
}

impl Ledger {
    /// Refuses a fact that would make an impossible move. Facts that are read from a journal are not checked.
    pub fn check(&self, fact: &Fact) -> Result<(), Refusal> {
        match fact {
            Fact::Agent(new) if let Some(old) = self.roster().get(&new.prefix) => {
                old.lifecycle.check_move(&new.lifecycle, new.prefix.as_str())
            }
            Fact::HandIn(new) if let Some(old) = self.hand_ins().get(&new.id) => {
                old.stage.check_move(&new.stage, &new.id)
            }
            Fact::TaskMoved { id, progress } if let Some(old) = self.tasks().get(id) => {
                let runs = old.progress.run.as_ref().zip(progress.run.as_ref());
                runs.filter(|(old, new)| old.id == new.id)
                    .map_or(Ok(()), |(old, new)| old.stage.check_move(&new.stage, id))?;
                old.state().check_move(&progress.state, id)
            }
            _ => Ok(()),
        }
    }
}
