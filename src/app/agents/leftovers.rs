//! The processes that an agent put in the background. They may be anything, so they are told of and not ended.

use crate::app::prelude::*;
use crate::home::paths;
use crate::os::inspect;
use crate::wire::link::retry;

/// Its CLI has three seconds in which to end, with its helpers.
const ENDING: Duration = Duration::from_secs(4);

/// Those of any of its launches. Blocks.
pub fn find(paths: &FleetPaths, agent: &Agent) -> Vec<u32> {
    let fleet = paths.state.file_name().unwrap_or_default().to_string_lossy();
    let look = || {
        let names = BTreeSet::from([&agent.prefix, agent.stem()]);
        let named =
            names.iter().flat_map(|name| inspect::with_variable("FLEET_AGENT", &format!("{name:#}:")));
        let here = inspect::with_variable(paths::ID, &fleet);
        named.filter(|pid| here.contains(pid)).collect::<Vec<_>>()
    };
    retry(ENDING, || Some(look()).filter(Vec::is_empty)).unwrap_or_else(look)
}

pub fn describe(agent: &Prefix, pids: &[u32]) -> Option<Refusal> {
    let list = pids.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
    (!pids.is_empty()).then(|| {
        refusal!(
            "what {agent} started still runs: pid {list}",
            "`ps {list}` shows it, and `kill {list}` ends it"
        )
    })
}
