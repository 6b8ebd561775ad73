//! What the keeper and the server say to each other.
//!
//! A keeper outlives upgrades, so every later server must read these messages as they are: only add to them.

use crate::domain::prelude::*;
use crate::domain::windows::PaneId;
use crate::home::paths::FleetPaths;
use crate::os::files;
use crate::os::process::Exit;
use crate::os::pty::Program;

/// A process that the keeper holds. The message that carries it also brings its PTY.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Held {
    pub pane: PaneId,
    pub pid: u32,
    /// The server's record of the pane, for a successor that finds none on disk.
    pub note: Value,
    /// Its parent was an earlier keeper, so this one will not hear of its end.
    pub orphan: bool,
    pub exit: Option<Exit>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum ToKeeper {
    Spawn {
        pane: PaneId,
        program: Program,
        note: Value,
    },
    /// To a new keeper: brings the fleet's lock.
    Lock,
    /// To a new keeper: hold this too.
    Adopt(Held),
    /// Let go of the pane's PTY. If its process has not ended soon after, kill it.
    Release {
        pane: PaneId,
    },
    /// The server is about to exit; start this binary in its place.
    Restart {
        binary: PathBuf,
    },
    /// The server is about to exit; end every pane, and follow it.
    Quit,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum FromKeeper {
    /// First to a new server: brings the fleet's lock.
    Lock,
    /// A process that was running before this server, or that it has just asked for.
    Holding(Held),
    /// All that was running before has been handed over. `first` is set for the first server since a shutdown.
    Ready {
        pid: u32,
        first: bool,
    },
    Failed {
        pane: PaneId,
        cause: String,
    },
    Exited {
        pane: PaneId,
        pid: u32,
        exit: Exit,
    },
}

/// Why no server is being started. It is a file, since there is no server to ask.
#[derive(Debug, Serialize, Deserialize)]
pub struct Halt {
    /// The keeper that waits for `fleet restart` or `fleet kill-server`, if one does.
    pub keeper_pid: Option<u32>,
    /// The binary that `fleet restart` wants started.
    pub binary: Option<PathBuf>,
    pub reason: Refusal,
}

impl Halt {
    fn path(paths: &FleetPaths) -> PathBuf {
        paths.state.join("halted.json")
    }

    pub fn read(paths: &FleetPaths) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path(paths)).ok()?).ok()
    }

    pub fn write(&self, paths: &FleetPaths) -> std::io::Result<()> {
        files::replace(&Self::path(paths), &serde_json::to_vec(self)?)
    }

    pub fn clear(paths: &FleetPaths) {
        let _ = std::fs::remove_file(Self::path(paths));
    }
}
