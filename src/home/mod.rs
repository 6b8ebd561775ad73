//! The home, `.fleet/`, and every other file that people write for fleet.

pub mod text;
pub mod yaml;
