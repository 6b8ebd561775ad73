//! The home, `.fleet/`, the state folder, and every other file that people write for fleet.

pub mod approvals;
pub mod architecture;
pub mod drops;
mod first_map;
pub mod folder;
pub mod goals;
pub mod history;
pub mod import;
pub mod init;
pub mod issues;
pub mod journal;
pub mod ladder;
pub mod letter;
pub mod proposals;
pub mod recipe;
pub mod rename;
pub mod scribe;
pub mod settings;
pub mod site;
pub mod store;
mod targets;
pub mod tasks;
pub mod territory;
pub mod text;
pub mod uninstall;
pub mod workspace;
pub mod yaml;
