//! The features. Each is a folder with private state, and imports only the kernel and the features before it.
//!
//! The MCP tools, the subcommands and the palette all derive from [`catalog`]. A verb's doc comments are its help.

pub mod agents;
pub mod architecture;
pub mod call;
pub mod checkouts;
pub mod claims;
pub mod control;
pub mod delivery;
pub mod goals;
pub mod issues;
mod kernel;
pub mod launch;
pub mod layout;
pub mod mail;
pub mod memory;
pub mod merge;
pub mod ownership;
pub mod search;
pub mod sessions;
#[cfg(test)]
mod simulation;
pub mod sleep;
pub mod tasks;
pub mod team;
#[cfg(test)]
mod tests;
pub mod throttle;
pub mod usage;
pub mod waits;
pub mod worktrees;

use std::sync::LazyLock;

pub use self::kernel::caller::Caller;
pub use self::kernel::context::{Context, Effect, ForClients, Presence, contain};
pub use self::kernel::feature::{AppEvent, Files};
pub use self::kernel::needs::MANY_NEEDS;
pub use self::kernel::outcome::{CallState, RawStep, Sequel, Wait, Work, erase};
pub use self::kernel::output::word;
use self::kernel::prelude;
pub use self::kernel::records::Records;
pub use self::kernel::verb::{Access, Mutation, Rank, Spec, Topic, Verb};
use crate::domain::Refusal;

/// Makes [`FEATURES`] and [`States`] of one list.
macro_rules! features {
    ($($name:ident $(: $state:ident)?,)*) => {
        /// Every feature, the lowest first. They are reconciled in this order, and hear of events in it.
        static FEATURES: &[(&str, &prelude::Feature)] = &[$((stringify!($name), &$name::FEATURE)),*];

        /// The state of each feature that has some.
        #[derive(Default)]
        pub struct States {
            $($(pub $name: $name::$state,)?)*
        }
    };
}

features! {
    usage: Meters,
    throttle: ThrottleState,
    mail: Filing,
    ownership: OwnershipState,
    architecture: DiagramCache,
    claims,
    goals: GoalState,
    issues: IssueState,
    search,
    worktrees: TestSlot,
    launch: LaunchState,
    sleep: SleepState,
    merge: MergeQueue,
    tasks: Dispatch,
    waits: Waiting,
    sessions,
    memory: MemoryState,
    agents: ProposalsFile,
    team: TeamState,
    layout,
    checkouts: Checkouts,
    delivery,
    control,
}

/// Every verb, in the order in which help lists them.
pub fn catalog() -> impl Iterator<Item = &'static Spec> {
    static RUNS: LazyLock<Vec<(u16, &[Spec])>> = LazyLock::new(|| {
        let mut runs: Vec<_> = FEATURES.iter().flat_map(|(_, feature)| feature.verbs).copied().collect();
        runs.sort_by_key(|(place, _)| *place);
        runs
    });
    RUNS.iter().flat_map(|(_, verbs)| *verbs)
}

/// The verb with this name, or a refusal that names the nearest.
pub fn find(name: &str) -> Result<&'static Spec, Refusal> {
    catalog().find(|spec| spec.name == name).ok_or_else(|| {
        let hint = "`fleet call --help` lists the verbs; if this one is new, run `fleet restart`";
        Refusal::unknown("verb", name, catalog().map(|spec| spec.name), hint)
    })
}
