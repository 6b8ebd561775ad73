//! Testing an engine with a trivial job.

use std::thread;
use std::time::Instant;

use super::{Door, Engine, JobState, Unsubmitted};
use crate::domain::JobId;
use crate::domain::prelude::*;
use crate::os::process;

/// How long the job lasts if nobody ends it, in seconds: enough to copy a binary in.
const LIFE: &str = "600";

/// The pause between two queries.
const POLL: Duration = Duration::from_secs(1);

pub enum Probed<T> {
    /// With what was found inside.
    Ran(JobId, T),
    /// It had not started in time, for this reason.
    Waiting(JobId, String),
}

/// Submits a job, does `inside` once that runs, and removes it.
pub fn probe<T>(
    engine: &dyn Engine,
    patience: Duration,
    inside: impl FnOnce(Door) -> Result<T>,
) -> Result<Probed<T>> {
    let program = ["sleep", LIFE].map(String::from);
    let id =
        engine.submit(&format!("{:08x}", process::random() >> 32), &program).map_err(|why| match why {
            Unsubmitted::AtLimit(words) => refusal!(words, "try again once some of your jobs have ended"),
            Unsubmitted::Failed(refusal) => refusal,
        })?;
    let found = start(engine, &id, patience).and_then(|started| match started {
        Ok(door) => Ok(Probed::Ran(id.clone(), inside(door)?)),
        Err(reason) => Ok(Probed::Waiting(id.clone(), reason)),
    });
    let removed = engine.remove(&[id]);
    found.and_then(|found| removed.map(|()| found))
}

fn start(engine: &dyn Engine, id: &JobId, patience: Duration) -> Result<Result<Door, String>> {
    let began = Instant::now();
    loop {
        thread::sleep(POLL);
        let state = engine.list()?.into_iter().find(|job| job.id == *id).map(|job| job.state);
        match state.unwrap_or(JobState::Ended(engine.if_missing())) {
            JobState::Running(door) => return Ok(Ok(door)),
            JobState::Ended(ending) => {
                refuse!("the test job {id} {ending}", "check the node's settings in fleet.yaml")
            }
            JobState::Waiting(reason) if began.elapsed() > patience => return Ok(Err(reason)),
            JobState::Closing if began.elapsed() > patience => return Ok(Err("it is ending".to_owned())),
            _ => {}
        }
    }
}
