//! Starting, restarting and stopping a fleet. Each returns only when that is done.

use super::{Invocation, output, progress};
use crate::app::control::{KillServer, Restart, Resume, Status};
use crate::app::{Verb, agents};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::keeper;
use crate::os::{files, lock, process};
use crate::storage::init;
use crate::wire::link::{Link, retry};

/// How long a fleet may take to save everything and end.
const PATIENCE: Duration = Duration::from_secs(60);

/// Shown during a start, which can be slow since it replays the whole journal.
pub const STARTING: &str = "Starting the fleet";

pub fn start(invocation: &Invocation, bare: bool) -> Result<()> {
    invocation.check_operator("fleet start")?;
    let paths = invocation.paths()?;
    let was_running = paths.is_running();
    invocation.lend_login(&paths);
    // Another start may be making the home, so wait for it.
    let turn = lock::turn(&paths.project);
    if !bare {
        init::ensure_first(&paths)?;
    }
    drop(turn);
    let mut link = progress::during(STARTING, || Link::start(&paths))?;
    if !bare && !was_running {
        progress::during(Resume::DOING, || link.call(&invocation.identity, Resume::NAME, Value::Null))?;
    }
    let status = match link.call(&invocation.identity, Status::NAME, Value::Null) {
        // The fleet that was there was on its way out.
        Err(_) if was_running && !paths.is_running() => return start(invocation, bare),
        answer => answer?.result,
    };
    let how = if was_running { "was already running" } else { "is running" };
    output::result(invocation, &status, |_| {
        format!("The fleet of {} {how}. Attach with `fleet`.", paths.project.display())
    })
}

/// Starts a fleet that launches nothing, unless the job would be refused anyway.
pub fn start_for_job(invocation: &Invocation, paths: &FleetPaths, prompt: &str) -> Result<()> {
    invocation.check_operator("fleet do")?;
    agents::DoJob::check_prompt(prompt)?;
    crate::git::worktree::check(&paths.project)?;
    let turn = lock::turn(&paths.project);
    init::ensure_first(paths)?;
    drop(turn);
    Link::start(paths).map(drop)
}

fn wake_keeper(invocation: &Invocation, paths: &FleetPaths, restart: bool) -> Result<bool> {
    invocation.check_operator(if restart { "fleet restart" } else { "fleet kill-server" })?;
    keeper::wake(paths, restart.then(process::own_path))
        .map_err(|error| files::refusal("write in", &paths.state, &error))
}

pub fn restart(invocation: &Invocation, paths: &FleetPaths, args: Value) -> Result<Value> {
    progress::during("Restarting the server", || {
        if !wake_keeper(invocation, paths, true)? {
            let mut link = Link::connect(paths)?;
            link.call(&invocation.identity, Restart::NAME, args)?;
            // The old server closes this connection as it ends.
            while link.receive()?.is_some() {}
        }
        Ok(Link::connect(paths)?.call(&invocation.identity, Status::NAME, Value::Null)?.result)
    })
}

pub fn kill_server(invocation: &Invocation, paths: &FleetPaths) -> Result<Value> {
    if !wake_keeper(invocation, paths, false)? {
        let asked = Link::connect(paths)?.call(&invocation.identity, KillServer::NAME, Value::Null);
        // A server that ended before it could answer has done what was asked.
        if paths.is_running() {
            asked?;
        }
    }
    let has_stopped = || (!paths.is_running()).then(|| json!({"stopped": true}));
    let stopped = progress::during(&format!("Stopping {}", paths.name()), || retry(PATIENCE, has_stopped));
    stopped.ok_or_else(|| refusal!("the fleet has not ended", format!("see {}", paths.log().display())))
}
