//! The threads that work on the disk for the server, and when each is given work.

use std::time::{Duration, Instant};

use super::clients::Clients;
use super::event::{self, Events};
use super::saved_layout::Saver;
use crate::app::Context;
use crate::domain::timeline::Event;
use crate::home::drops::DropScanner;
use crate::storage::committer::Committer;
use crate::storage::store::Store;

/// The session is saved at once after a quiet spell, and otherwise this often.
const SESSION_PACE: Duration = Duration::from_millis(50);

pub struct Disk {
    pub store: Store,
    pub committer: Committer,
    pub drop_scanner: DropScanner,
    pub saver: Saver,
    /// The number of the last event that was saved.
    saved_event: u64,
    session_saved: Option<Instant>,
    session_due: Option<Instant>,
}

impl Disk {
    pub fn new(store: Store, saver: Saver, cx: &Context, events: &Events) -> Self {
        let reports = events.clone();
        Self {
            committer: Committer::start(cx.paths.clone(), store.handle(), events.duty("commit")),
            store,
            drop_scanner: DropScanner::start(cx.paths.home.clone(), move |found| {
                reports.send(event::Event::Dropped(found))
            }),
            saver,
            saved_event: cx.timeline.seq(),
            session_saved: None,
            session_due: None,
        }
    }

    /// Saves the events that are new, and returns them.
    pub fn save_events<'a>(&mut self, cx: &'a Context) -> impl Iterator<Item = &'a Event> + use<'a> {
        let seq = std::mem::replace(&mut self.saved_event, cx.timeline.seq());
        if seq != self.saved_event {
            self.saver.save_events(&cx.timeline, seq);
        }
        cx.timeline.after(seq)
    }

    /// Notes that the session may have changed.
    pub fn touch_session(&mut self, now: Instant) {
        self.session_due = Some(self.session_saved.map_or(now, |saved| saved + SESSION_PACE));
    }

    /// Saves the session if that is due, and otherwise returns when it is.
    pub fn save_session(&mut self, cx: &Context, clients: &Clients, now: Instant) -> Option<Instant> {
        if self.session_due.take_if(|due| *due <= now).is_some() {
            self.saver.save_session(cx, clients.memory(), false);
            self.session_saved = Some(now);
        }
        self.session_due
    }

    /// Saves everything, and waits until it is written. The home's last commit is left to the next server, if one follows.
    pub fn finish(mut self, cx: &Context, clients: &Clients, is_last: bool) {
        cx.panes.iter().for_each(|pane| self.saver.save_screen(pane));
        self.saver.save_session(cx, clients.memory(), true);
        self.store.flush();
        if is_last {
            self.committer.nudge();
        }
        self.committer.finish();
        self.store.finish();
        self.saver.finish();
    }
}
