//! Reading `architecture.md`, which fleet never writes.

use super::paths::FleetPaths;
use crate::domain::architecture::Architecture;
use crate::domain::{Refusal, refusal};
use crate::formats::text;

pub const FILE: &str = "architecture.md";

/// The home's diagram; an empty one if it has none.
pub fn load(paths: &FleetPaths) -> Result<Architecture, Refusal> {
    let text = text::read(&paths.home.join(FILE))?.unwrap_or_default();
    Architecture::parse(&text).map_err(|fault| refusal!("{FILE} {fault}", fault.hint))
}
