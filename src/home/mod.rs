//! The home, `.fleet/`, the state folder, and every other file that people write for fleet.

pub mod approvals;
pub mod architecture;
pub mod backup;
pub mod change;
pub mod drops;
pub mod fallback;
pub mod first_map;
pub mod folder;
pub mod goals;
pub mod headers;
mod identity;
pub mod issues;
pub mod ladder;
pub mod leftovers;
pub mod letter;
pub mod login;
pub mod ownership;
pub mod paths;
pub mod proposals;
pub mod rename;
pub mod settings;
pub mod ssh_agent;
mod targets;
pub mod tasks;
pub mod terms;
pub mod volume;
pub mod workspace;
