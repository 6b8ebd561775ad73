//! The operator's pause, the launches that are put off, and the agents that wait for their model.

use super::outage::OutageRetry;
use super::prelude::*;

/// What holds the fleet back, and must outlast the server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Throttle {
    /// Since when the operator has had the fleet paused.
    pub paused: Option<Timestamp>,
    /// The agents to start once nothing holds them.
    pub deferred: BTreeSet<Prefix>,
    #[serde(rename = "setbacks")]
    pub retries: BTreeMap<Prefix, OutageRetry>,
}
