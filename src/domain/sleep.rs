//! How an agent goes to sleep.

use super::Span;
use super::agents::{Agent, Lifecycle};
use super::bus::MessageId;
use super::prelude::*;

/// How long an agent that is not working has to save, once it has been asked.
const PATIENCE: Span = Span::seconds(300);

/// Why an agent is on its way to sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Someone called `dehydrate_agent`.
    Asked,
    /// It was idle, or its place was needed. Anything that it is given to do calls this off.
    Idle,
    /// Its work has landed, and it is to exit.
    Retiring,
}

/// An agent's going to sleep, from the decision until its process is freed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingSleep {
    pub since: Timestamp,
    pub cause: Cause,
    /// The mail that asks it to save, if it had anything to save.
    pub request: Option<MessageId>,
}

/// The state of an agent that is on its way to sleep.
#[derive(Clone, Copy, Default)]
pub struct SleepSight {
    /// It is working, or at a dialog.
    pub is_busy: bool,
    /// Someone has typed to it or written to it, or it has a claim or work in the queue.
    pub is_wanted: bool,
    /// Ending it would leave mail unread, or lose a draft.
    pub is_engaged: bool,
    /// Fleet may give it no turn.
    pub is_held: bool,
    /// When its state last changed, or its last hold ended.
    pub free_since: Timestamp,
}

#[derive(Debug, PartialEq)]
pub enum SleepStep {
    CallOff,
    Wait(Option<Timestamp>),
    /// Ask it to save its context.
    Ask,
    /// It did not save, and stays live.
    GiveUp,
    End(Lifecycle),
}

impl PendingSleep {
    /// An agent's process is ended only if it would forget nothing.
    pub fn next(&self, agent: &Agent, sight: SleepSight, now: Timestamp) -> SleepStep {
        let has_saved = agent.saved >= Some(self.since);
        let has_moved_on = agent.unsaved && (self.request.is_none() || has_saved);
        let can_end = !agent.unsaved || has_saved;
        let deadline = PATIENCE.after(self.since.max(sight.free_since));
        match self.cause {
            Cause::Idle if has_moved_on || sight.is_wanted => SleepStep::CallOff,
            _ if sight.is_busy => SleepStep::Wait(None),
            Cause::Retiring if can_end && sight.is_engaged => SleepStep::Wait(None),
            Cause::Retiring if can_end => SleepStep::End(Lifecycle::Exited),
            _ if can_end => SleepStep::End(Lifecycle::Dehydrated),
            _ if sight.is_held => SleepStep::Wait(None),
            _ if self.request.is_none() => SleepStep::Ask,
            _ if deadline <= now => SleepStep::GiveUp,
            _ => SleepStep::Wait(Some(deadline)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_ends_only_once_nothing_would_be_lost() {
        use {Cause::*, SleepStep::*};
        let at = |second| Timestamp::from_second(second).unwrap();
        let cases = [
            (Asked, "", End(Lifecycle::Dehydrated)),
            (Asked, "wanted", End(Lifecycle::Dehydrated)),
            (Asked, "busy", Wait(None)),
            (Asked, "unsaved", Ask),
            (Asked, "unsaved held", Wait(None)),
            (Asked, "unsaved asked", Wait(Some(at(400)))),
            (Asked, "unsaved asked late", GiveUp),
            (Asked, "unsaved asked late held", Wait(None)),
            (Asked, "unsaved asked wrote", End(Lifecycle::Dehydrated)),
            (Idle, "", End(Lifecycle::Dehydrated)),
            (Idle, "wanted", CallOff),
            (Idle, "unsaved", CallOff),
            (Idle, "unsaved asked wrote", CallOff),
            (Retiring, "", End(Lifecycle::Exited)),
            (Retiring, "engaged", Wait(None)),
            (Retiring, "unsaved", Ask),
        ];
        for (cause, facts, expected) in cases {
            let is = |fact| facts.contains(fact);
            let mut agent = Agent::new("api".parse().unwrap(), String::new(), String::new(), at(0));
            (agent.unsaved, agent.saved) = (is("unsaved"), is("wrote").then(|| at(101)));
            let sight = SleepSight {
                is_busy: is("busy"),
                is_wanted: is("wanted"),
                is_engaged: is("engaged"),
                is_held: is("held"),
                free_since: at(0),
            };
            let pending =
                PendingSleep { since: at(100), cause, request: is("asked").then(|| MessageId::from_bits(1)) };
            assert_eq!(
                pending.next(&agent, sight, at(if is("late") { 400 } else { 200 })),
                expected,
                "{cause:?}: {facts}"
            );
        }
    }
}
