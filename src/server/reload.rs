//! Taking in the files that have changed.

use super::Server;
use super::event::Event;
use super::watch::Watched;
use crate::app::agents::proposals;
use crate::app::{self, architecture, goals, issues, launch, ownership};

impl Server {
    pub(super) fn reload(&mut self, watched: Watched) {
        if !self.check_places() {
            return;
        }
        if watched != Watched::Documents {
            self.watch.iter_mut().for_each(|watch| watch.renew());
        }
        match watched {
            Watched::Home | Watched::Documents => {
                self.reload_settings();
                self.cx.report("fleet.yaml", self.cx.settings.fault().cloned().map_or(Ok(()), Err));
                architecture::reload(&mut self.cx);
                crate::app::memory::reload(&mut self.cx);
                proposals::reload(&mut self.cx);
                self.scene.refresh(&mut self.cx);
                // The writer looks first, and its report nudges the committer.
                self.disk.store.nudge();
            }
            Watched::State => {}
            Watched::Drops => self.disk.drop_scanner.nudge(),
            Watched::Issues => issues::rescan(&mut self.cx),
            Watched::Goals => goals::rescan(&mut self.cx),
            Watched::Prefs => {
                self.scene.load_prefs(&mut self.cx);
                self.recolor_panes();
                self.clients.iter_mut().for_each(|client| client.repaint(self.scene.prefs.colors));
            }
            Watched::Socket => {
                let mended = self.listener.mend(&self.cx.paths, &self.events);
                self.cx.report("socket", mended);
                self.watch.iter_mut().for_each(|watch| watch.renew());
                self.clients_changed();
            }
            Watched::Branch => {
                ownership::target_moved(&mut self.cx);
                app::checkouts::mark_stale(&mut self.cx, None);
                let project = self.cx.paths.project.clone();
                self.events.work(move || Event::Branch(crate::git::branch(&project)));
            }
        }
        self.unsettled = true;
    }

    pub(super) fn reload_settings(&mut self) {
        let changed = self.cx.settings.refresh();
        ownership::refresh(&mut self.cx, changed);
        if changed {
            self.cx.report("fleet.yaml", self.cx.settings.fault().cloned().map_or(Ok(()), Err));
            launch::retry_untrusted(&mut self.cx);
        }
    }
}
