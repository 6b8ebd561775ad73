//! What the server keeps in the state folder for its successor: panes, windows, screens and the timeline.

use std::fs;

use super::clients::Memory;
use crate::app::Context;
use crate::domain::Size;
use crate::domain::away::Absence;
use crate::domain::prelude::*;
use crate::domain::timeline::{Event, Timeline};
use crate::domain::windows::{PaneId, Windows};
use crate::os::{channel, files};
use crate::panes::{Pane, PaneRecord};
use crate::storage::state_writer::StateWriter;
use crate::term::emulator::Snapshot;

const FORMAT: u32 = 1;

/// `session.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedLayout {
    format: u32,
    pub last_pane: u32,
    pub panes: Vec<PaneRecord>,
    #[serde(rename = "desk")]
    pub windows: Windows,
    pub default_size: Option<Size>,
    pub clients: Memory,
    pub absence: Absence,
    /// Its server ended in good order, and had saved every screen.
    pub closed: bool,
    /// Its server did not yet approve the records that it made. Only a stored session can be so.
    #[serde(default = "yes")]
    pub is_unvouched: bool,
}

fn yes() -> bool {
    true
}

fn session_path(state: &Path) -> PathBuf {
    state.join("session.json")
}

fn screen_path(state: &Path, pane: PaneId) -> PathBuf {
    state.join(format!("screens/{pane}"))
}

fn timeline_path(state: &Path) -> PathBuf {
    state.join("timeline.jsonl")
}

/// Refuses a session that a later version wrote.
pub fn check_format(state: &Path) -> Result<()> {
    let path = session_path(state);
    let stored: serde_json::Value =
        serde_json::from_slice(&fs::read(&path).unwrap_or_default()).unwrap_or_default();
    match stored["format"].as_u64().and_then(|format| u32::try_from(format).ok()) {
        Some(format) if format > FORMAT => Err(Refusal::too_new(&path.display().to_string(), format)),
        _ => Ok(()),
    }
}

/// The stored session. One that cannot be read is set aside, and said so.
pub fn load(state: &Path) -> Result<SavedLayout> {
    let path = session_path(state);
    let Ok(bytes) = fs::read(&path) else { return Ok(SavedLayout::default()) };
    serde_json::from_slice(&bytes).map_err(|error| {
        let aside = path.with_extension("damaged");
        let _ = fs::rename(&path, &aside);
        let message = format!("the layout in {} cannot be read: {error}", aside.display());
        refusal!(message, "running panes were kept, and put in one window")
    })
}

pub fn load_screen(state: &Path, pane: PaneId) -> Option<Snapshot> {
    Snapshot::load(&screen_path(state, pane)).ok()
}

pub fn load_timeline(state: &Path) -> Vec<Event> {
    files::json_lines(&timeline_path(state))
}

/// Writes those files.
pub struct Saver {
    writer: StateWriter,
    state: PathBuf,
    /// The session as it was last written.
    written: Vec<u8>,
    /// How many events the timeline's file holds.
    logged: usize,
}

impl Saver {
    pub fn new(writer: StateWriter, state: &Path, logged: usize) -> Self {
        Self { writer, state: state.to_owned(), written: Vec::new(), logged }
    }

    pub fn save_session(&mut self, cx: &Context, clients: Memory, closed: bool) {
        let session = SavedLayout {
            format: FORMAT,
            last_pane: cx.panes.last_id(),
            panes: cx.panes.iter().map(Pane::record).collect(),
            windows: cx.windows.clone(),
            default_size: Some(cx.presence.default_size),
            clients,
            absence: cx.presence.absence,
            closed,
            is_unvouched: false,
        };
        if let Some(json) = serde_json::to_vec(&session).ok().filter(|json| *json != self.written) {
            self.written.clone_from(&json);
            self.writer.replace(session_path(&self.state), move |path| files::replace(path, &json));
        }
    }

    pub fn save_screen(&self, pane: &Pane) {
        let snapshot = pane.terminal.snapshot();
        self.writer.replace(screen_path(&self.state, pane.id), move |folder| snapshot.save(folder));
    }

    pub fn remove_screen(&self, pane: PaneId) {
        let remove = |folder: &Path| if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) };
        self.writer.replace(screen_path(&self.state, pane), remove);
    }

    /// Adds the events after number `seq`. A file that has grown to twice what is kept is written afresh.
    pub fn save_events(&mut self, timeline: &Timeline, seq: u64) {
        let lines = |seq| timeline.after(seq).flat_map(channel::line).flatten().collect::<Vec<u8>>();
        self.logged += timeline.after(seq).count();
        if self.logged < 2 * Timeline::CAPACITY {
            self.writer.append(timeline_path(&self.state), lines(seq));
        } else {
            let kept = lines(0);
            self.logged = Timeline::CAPACITY;
            self.writer.replace(timeline_path(&self.state), move |path| files::replace(path, &kept));
        }
    }

    /// Has the timeline's file written afresh.
    pub fn save_timeline(&mut self, timeline: &Timeline) {
        self.logged = 2 * Timeline::CAPACITY;
        self.save_events(timeline, 0);
    }

    pub fn finish(self) {
        self.writer.finish();
    }
}
