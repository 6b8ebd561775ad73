//! The vocabulary of every feature: the kernel, the commonest types, and what a verb derives.

pub use clap::{Args, ValueEnum};
pub use schemars::JsonSchema;

pub use super::caller::Caller;
pub use super::context::{Context, Effect};
pub use super::feature::{AppEvent, Feature, Files};
pub use super::outcome::{Outcome, Step};
pub(crate) use super::output::{output, row};
pub use crate::domain::merge::HandIn;
pub use crate::domain::renaming::Renaming;
pub use crate::domain::tasks::Task;
pub use crate::domain::windows::PaneId;
pub use crate::home::paths::FleetPaths;
pub use crate::panes::Pane;

pub use super::output::{Named, Page, Text, cell, commas, table, word};
pub(crate) use super::verb::verbs;
pub use super::verb::{Access, Attendance, Mutation, Offline, Rank, Topic, Verb, Witnessed};
pub use crate::domain::activity::Activity;
pub use crate::domain::agents::{Agent, Lifecycle};
pub use crate::domain::approval::Command;
pub use crate::domain::attention::{Need, NeedKind};
pub use crate::domain::bus::{Message, MessageId, Priority, ThreadId};
pub(crate) use crate::domain::prelude::*;
pub use crate::domain::text::counted;
pub use crate::domain::timeline::{Event, EventKind};
pub use crate::domain::witness::Move;
pub use crate::domain::{Address, CommitId, Fact, HandInId, JobId, LaunchId, NodeName, RunId, Span, TaskId};
