//! Going on when the project is moved, or the state folder deleted, under a running server.
//!
//! Either way the server puts right what the next one needs, and ends. The keeper starts that one, as after an upgrade.

use std::fs::File;

use super::{Ending, Server};
use crate::domain::{Refusal, refusal};
use crate::git::merge::name_some;
use crate::home::paths::FleetPaths;
use crate::os::blocking::{self, Allowed};
use crate::os::{files, lock};

pub struct Places {
    /// The project's folder, wherever it goes.
    project: Option<File>,
}

impl Places {
    pub fn hold(paths: &FleetPaths) -> Self {
        Self { project: File::open(&paths.project).ok() }
    }
}

impl Server {
    /// Whether the project and the state folder are where they were. If not, this server takes no more calls.
    pub(super) fn check_places(&mut self) -> bool {
        let _io = blocking::allow(Allowed::Repair);
        if self.is_leaving {
            return false;
        }
        let found = self.follow_project().and_then(|has_moved| Ok(has_moved || self.remake_state()?));
        self.is_leaving = found == Ok(true) && self.ending.is_none();
        if self.is_leaving {
            (self.ending, self.unsettled) = (Some(Ending::Restart(None)), true);
        }
        self.cx.report("places", found.map(drop));
        !self.is_leaving
    }

    /// Puts the project's new path on record, if it has one.
    fn follow_project(&self) -> Result<bool, Refusal> {
        let paths = &self.cx.paths;
        let Some(folder) =
            self.places.project.as_ref().filter(|folder| !files::is_at(folder, &paths.project))
        else {
            return Ok(false);
        };
        let recorded = FleetPaths::read(&paths.state).unwrap_or(paths.clone());
        match files::path_of(folder) {
            Some(path) if path != recorded.project => recorded.moved_to(&path).record().map(|_| true),
            // After a move to another disk, the first command there puts it on record.
            _ => recorded.check_in_place().map(|()| true),
        }
    }

    /// Makes the state folder again if its lock is gone, with all that is still in memory.
    fn remake_state(&mut self) -> Result<bool, Refusal> {
        let paths = self.cx.paths.clone();
        if self.terminals.keeper.has_lock_at(&paths.lock()) {
            return Ok(false);
        }
        files::await_stillness(&paths.state);
        paths.record()?;
        let taken =
            lock::take(&paths.lock()).map_err(|error| files::refusal("lock", &paths.lock(), &error))?;
        let held = || {
            refusal!(format!("another process holds {}", paths.lock().display()), "run `fleet kill-server`")
        };
        self.terminals.keeper.replace_lock(taken.ok_or_else(held)?);
        self.cx.approvals.store_again(&paths)?;
        self.disk.saver.save_timeline(&self.cx.timeline);
        self.disk.committer.nudge();

        let agents =
            self.cx.records.roster.iter().filter(|agent| agent.worktree().is_some_and(|tree| !tree.exists()));
        let agents: Vec<_> = agents.map(|agent| agent.prefix.short()).collect();
        let (lost, hint) = match agents.as_slice() {
            [] => ("its logs".to_owned(), "mail, memory and approvals are whole"),
            agents => (
                format!("its logs, and whatever was not committed in the worktrees of {}", name_some(agents)),
                "their commits are safe on their branches; `fleet agent restart NAME` makes a worktree again",
            ),
        };
        let message = format!(
            "the state folder {} was deleted, and is made again. Lost: {lost}",
            paths.state.display()
        );
        self.cx.fail("state-folder", None, &refusal!(message, hint));
        Ok(true)
    }
}
