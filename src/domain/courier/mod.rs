//! When to ring an agent for its mail, and when to keep hands off.
//!
//! A ring is a fixed line that starts a turn. The mail itself goes by the hook which that turn fires.

use super::Span;
use super::activity::{Activity, InputBox};
use super::config::Mode;
use super::prelude::*;

/// How long after the operator's last key in a pane fleet may type there.
const HANDS_OFF: Span = Span::seconds(2);

/// How long a first ring or Esc is given to work. Each further one gets twice as long.
const FIRST_WAIT: u64 = 5;

/// After this many failed attempts to wake an agent, fleet waits for new mail. Each attempt may cost a turn.
const ATTEMPTS: u32 = 4;

/// How an agent can be woken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doorbell {
    /// By a line on the CLI's own socket, which leaves a draft and a dialog alone.
    Inbox,
    /// By typing, with this pause before Enter.
    Typed { submit_delay: Duration },
    /// It pulls its mail, and is never typed into.
    None,
}

/// All that a courier knows of its agent at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    pub now: Timestamp,
    /// The hardest mode among the mail that waits and may wake the agent.
    pub waiting: Option<Mode>,
    pub doorbell: Doorbell,
    pub activity: Activity,
    pub input_box: InputBox,
    /// When the operator last typed in the pane.
    pub last_key: Option<Timestamp>,
}

/// What to do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CourierStep {
    RingInbox,
    TypeRing,
    PressEnter,
    PressEscape,
    /// Nothing, until this time or until something changes.
    Wait(Option<Timestamp>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    #[default]
    Quiet,
    /// The ring is in the input box, and Enter is still to come.
    Typed(Timestamp),
    Rung(Timestamp),
    Interrupted(Timestamp),
}

/// The progress of waking one agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Courier {
    stage: Stage,
    rings: u32,
    escapes: u32,
    /// When the ring was typed for which Enter was last pressed. A restart forgets the operator's keys,
    /// so it must forget this too.
    #[serde(skip)]
    entered: Option<Timestamp>,
}

impl Courier {
    /// Whether it has nothing under way.
    pub fn is_quiet(&self) -> bool {
        self.stage == Stage::Quiet
    }

    /// Whether it has stopped ringing, until mail is taken or more comes.
    pub fn has_given_up(&self) -> bool {
        self.rings >= ATTEMPTS
    }

    /// Whether the next step could type, and so depends on the input box, which is slow to read.
    pub fn may_type(&self, waiting: Option<Mode>, doorbell: Doorbell, activity: Activity) -> bool {
        matches!(self.stage, Stage::Typed(_))
            || matches!(
                (activity, doorbell, waiting),
                (Activity::Idle, Doorbell::Typed { .. }, _) | (Activity::Working, _, Some(Mode::Interrupt))
            )
    }

    /// Mail was taken: whatever is left starts afresh.
    pub fn delivered(&mut self) {
        if !matches!(self.stage, Stage::Typed(_)) {
            *self = Self::default();
        }
    }

    /// New mail is worth one more ring.
    pub fn more_came(&mut self) {
        self.rings = self.rings.min(ATTEMPTS - 1);
        self.escapes = self.escapes.min(ATTEMPTS - 1);
    }

    pub fn step(&mut self, sight: &Sight) -> CourierStep {
        if let Stage::Typed(at) = self.stage {
            return self.submit(at, sight);
        }
        let Some(mode) = sight.waiting else {
            *self = Self::default();
            return CourierStep::Wait(None);
        };
        let wait_after =
            |at, attempts: u32| Span::seconds(FIRST_WAIT << attempts.clamp(1, ATTEMPTS) >> 1).after(at);
        let not_before = match self.stage {
            // The turn that a ring starts is not to be interrupted for the mail that it is fetching.
            Stage::Rung(at) => wait_after(at, self.rings),
            Stage::Interrupted(at) if sight.activity == Activity::Working => wait_after(at, self.escapes),
            _ => sight.now,
        };
        if sight.now < not_before {
            return CourierStep::Wait(Some(not_before));
        }
        match (sight.activity, sight.doorbell) {
            (_, Doorbell::None) => CourierStep::Wait(None),
            (Activity::Idle, _) if self.has_given_up() => CourierStep::Wait(None),
            (Activity::Idle, Doorbell::Inbox) => {
                (self.stage, self.rings) = (Stage::Rung(sight.now), self.rings + 1);
                CourierStep::RingInbox
            }
            // On a busy machine, Gemini CLI can take an Enter for part of the paste however late it comes.
            (Activity::Idle, Doorbell::Typed { .. }) if self.ring_is_left_in_box(sight) => {
                (self.stage, self.rings) = (Stage::Rung(sight.now), self.rings + 1);
                CourierStep::PressEnter
            }
            (Activity::Idle, Doorbell::Typed { .. }) => keep_off(sight).unwrap_or_else(|| {
                (self.stage, self.rings) = (Stage::Typed(sight.now), self.rings + 1);
                CourierStep::TypeRing
            }),
            (Activity::Working, _) if mode == Mode::Interrupt && self.escapes < ATTEMPTS => keep_off(sight)
                .unwrap_or_else(|| {
                    (self.stage, self.escapes) = (Stage::Interrupted(sight.now), self.escapes + 1);
                    CourierStep::PressEscape
                }),
            _ => CourierStep::Wait(None),
        }
    }

    /// Looks again before Enter, which on a dialog would approve it.
    fn submit(&mut self, typed: Timestamp, sight: &Sight) -> CourierStep {
        let Doorbell::Typed { submit_delay } = sight.doorbell else { return self.abandon(sight) };
        let (due, lost) = (Span(submit_delay).after(typed), Span::seconds(FIRST_WAIT).after(typed));
        let at_dialog = sight.activity == Activity::Blocked || sight.input_box == InputBox::Dialog;
        if sight.last_key.is_some_and(|key| key >= typed) {
            // What is in the box is now the operator's to send or not.
            self.abandon(sight)
        } else if sight.now < due {
            CourierStep::Wait(Some(due))
        } else if at_dialog || sight.input_box == InputBox::Unknown {
            CourierStep::Wait(None)
        } else if sight.input_box == InputBox::Draft {
            (self.stage, self.entered) = (Stage::Rung(sight.now), Some(typed));
            CourierStep::PressEnter
        } else if sight.now < lost {
            CourierStep::Wait(Some(lost))
        } else {
            self.abandon(sight)
        }
    }

    /// Whether the box holds a draft, and the operator has pressed no key since fleet typed into it.
    fn ring_is_left_in_box(&self, sight: &Sight) -> bool {
        let untouched = |typed| sight.last_key.is_none_or(|key| key < typed);
        sight.input_box == InputBox::Draft && self.entered.is_some_and(untouched)
    }

    fn abandon(&mut self, sight: &Sight) -> CourierStep {
        self.stage = Stage::Quiet;
        self.step(sight)
    }
}

/// The wait that is called for before fleet may type, if any is.
fn keep_off(sight: &Sight) -> Option<CourierStep> {
    let free_at = sight.last_key.map(|key| HANDS_OFF.after(key)).filter(|free| sight.now < *free);
    (free_at.is_some() || sight.input_box != InputBox::Empty).then_some(CourierStep::Wait(free_at))
}

#[cfg(test)]
mod tests;
