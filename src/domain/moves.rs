//! The moves that agents, hand-ins, tasks and runs can make. Any other is a bug, and is never recorded.

use std::fmt::Debug;

use super::agents::Lifecycle;
use super::merge::Stage;
use super::tasks::{RunStage, State};
use super::{Fact, Ledger, Refusal, refusal};

pub trait Machine: Debug + PartialEq {
    /// Whether it can go from here to another state.
    fn leads_to(&self, next: &Self) -> bool;

    fn check_move(&self, next: &Self, subject: &str) -> Result<(), Refusal> {
        if self == next || self.leads_to(next) {
            return Ok(());
        }
        let message = format!("fleet hit a bug: {subject} cannot go from {self:?} to {next:?}");
        Err(refusal!(message, "it stays as it was; please report this, with server.log"))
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
            Fact::Agent(new) if let Some(old) = self.roster.get(&new.prefix) => {
                old.lifecycle.check_move(&new.lifecycle, new.prefix.as_str())
            }
            Fact::HandIn(new) if let Some(old) = self.hand_ins.get(&new.id) => {
                old.stage.check_move(&new.stage, &new.id)
            }
            Fact::TaskMoved { id, progress } if let Some(old) = self.tasks.get(id) => {
                let runs = old.progress.run.as_ref().zip(progress.run.as_ref());
                runs.filter(|(old, new)| old.id == new.id)
                    .map_or(Ok(()), |(old, new)| old.stage.check_move(&new.stage, id))?;
                // Work that is ok may yet be turned down by the merge queue.
                let from = if old.is_landing() { State::Judge } else { old.state() };
                if progress.state == old.state() { Ok(()) } else { from.check_move(&progress.state, id) }
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::launch::LaunchStage;

    /// Each row is a state, and all the others that it leads to.
    #[track_caller]
    fn check<M: Machine>(table: &[(M, &[M])]) {
        for (from, allowed) in table {
            for (to, _) in table {
                assert_eq!(
                    from.check_move(to, "it").is_ok(),
                    from == to || allowed.contains(to),
                    "{from:?} to {to:?}"
                );
            }
        }
    }

    #[test]
    fn a_hand_in_lands_only_by_way_of_its_checks() {
        use Stage::*;
        check(&[
            (Queued, &[Checking, Cancelled]),
            (Checking, &[InReview, Advancing, Blocked, Refused, Cancelled]),
            (InReview, &[Advancing, Refused, Cancelled]),
            (Advancing, &[Queued, Blocked, Opened, Merged, Refused, Cancelled]),
            (Blocked, &[Queued, Opened, Merged, Refused, Cancelled]),
            (Opened, &[Merged, Refused, Cancelled]),
            (Merged, &[]),
            (Refused, &[Queued]),
            (Cancelled, &[]),
        ]);
    }

    #[test]
    fn an_accepted_task_stays_so_and_a_cancelled_one_can_only_be_opened() {
        use State::*;
        check(&[
            (Open, &[Waiting, Queued, Assigned, Running, Checking, Ok, Fail, Cancelled]),
            (Waiting, &[Open, Queued, Assigned, Running, Checking, Ok, Fail, Cancelled]),
            (Queued, &[Open, Waiting, Assigned, Running, Checking, Ok, Fail, Cancelled]),
            (Assigned, &[Open, Waiting, Checking, Ok, Fail, Cancelled]),
            (Running, &[Open, Queued, Unknown, Checking, Ok, Fail, Cancelled]),
            (Unknown, &[Open, Queued, Running, Checking, Ok, Fail, Cancelled]),
            (Checking, &[Open, Waiting, Assigned, Unknown, Judge, Ok, Fail, Cancelled]),
            (Judge, &[Open, Checking, Ok, Fail, Cancelled]),
            (Fail, &[Open, Waiting, Queued, Assigned, Running, Checking, Ok, Cancelled]),
            (Ok, &[]),
            (Cancelled, &[Open]),
        ]);
    }

    #[test]
    fn a_run_never_goes_back() {
        use RunStage::*;
        check(&[(Recorded, &[Started, Ended]), (Started, &[Ended]), (Ended, &[])]);
    }

    #[test]
    fn an_agent_that_has_started_is_never_a_proposal_again() {
        use Lifecycle::*;
        check(&[
            (Unspawned, &[Live, Exited]),
            (Live, &[Dehydrated, Exited]),
            (Dehydrated, &[Live, Exited]),
            (Exited, &[Live, Dehydrated]),
        ]);
    }

    #[test]
    fn a_launch_that_is_under_way_can_only_go_on() {
        use LaunchStage::*;
        let untrusted = || Untrusted(jiff::Timestamp::UNIX_EPOCH, Vec::new());
        check(&[
            (untrusted(), &[Held, Preparing, Barred]),
            (Held, &[untrusted(), Preparing, Barred]),
            (Preparing, &[Spawning]),
            (Spawning, &[]),
            (Barred, &[]),
        ]);
    }
}
