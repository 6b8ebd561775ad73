//! The one stream of events that people watch.

use std::collections::VecDeque;

use super::bus::ThreadId;
use super::prelude::*;

/// What sort of thing happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// A tool call that changes files.
    Edit,
    /// Any other tool call.
    Tool,
    Message,
    /// Proposed, started, exited.
    Lifecycle,
    /// An agent's activity changed.
    State,
    /// A breach of the ownership map, stopped or not.
    Breach,
    Failure,
    /// A resource was asked for, granted or given up.
    Claim,
    /// An issue was reported, handed over or closed.
    Issue,
    /// Work was handed in, or has got further.
    Merge,
    /// A goal or an open loop was added or moved on.
    Goal,
    /// A task was added, or has got further.
    Task,
}

/// One line of the timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Counts up for the life of the fleet.
    pub seq: u64,
    pub at: Timestamp,
    pub who: Party,
    pub kind: EventKind,
    /// One line, with no control character.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The files concerned, relative to the agent's folder where they lie in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadId>,
}

impl Event {
    pub fn new(at: Timestamp, who: Party, kind: EventKind, text: &str) -> Self {
        let text = super::bus::Message::subject_from(text);
        Self { seq: 0, at, who, kind, text, tool: None, paths: Vec::new(), thread: None }
    }
}

/// The latest events.
#[derive(Debug, Default)]
pub struct Timeline {
    events: VecDeque<Event>,
}

impl Timeline {
    /// How many events are kept.
    pub const CAPACITY: usize = 5000;

    pub fn restore(events: Vec<Event>) -> Self {
        let surplus = events.len().saturating_sub(Self::CAPACITY);
        Self { events: events.into_iter().skip(surplus).collect() }
    }

    /// The number of the latest event; 0 before the first.
    pub fn seq(&self) -> u64 {
        self.events.back().map_or(0, |event| event.seq)
    }

    pub fn push(&mut self, event: Event) {
        let seq = self.seq() + 1;
        if self.events.len() == Self::CAPACITY {
            self.events.pop_front();
        }
        self.events.push_back(Event { seq, ..event });
    }

    /// The events after number `seq`, the oldest first.
    pub fn after(&self, seq: u64) -> impl DoubleEndedIterator<Item = &Event> {
        self.events.range(self.events.partition_point(|event| event.seq <= seq)..)
    }
}
