//! What fleet does to the files of the home.

use crate::domain::bus::MessageId;
use crate::domain::prelude::*;

/// A change to one file, by its path in the home. Making it twice does no harm.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum FileChange {
    Write {
        path: PathBuf,
        text: String,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Remove {
        path: PathBuf,
    },
    /// Removes a dropped file, if it is still the one that became the message with this id.
    RemoveDrop {
        path: PathBuf,
        id: MessageId,
    },
}

impl FileChange {
    /// The file that it makes or removes.
    pub fn path(&self) -> &PathBuf {
        let (Self::Write { path, .. }
        | Self::Move { to: path, .. }
        | Self::Remove { path }
        | Self::RemoveDrop { path, .. }) = self;
        path
    }
}
