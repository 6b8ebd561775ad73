//! Taking in the files that have changed.

use super::Server;
use super::event::Event;
use super::scene::Scene;
use super::watch::Watched;
use crate::app::{AppEvent, Files, ownership};

impl Server {
    pub(super) fn reload(&mut self, watched: Watched) {
        if watched == Watched::Neighbours {
            if self.cx.presence.clients > 0 {
                super::neighbours::count(&self.cx.paths, &self.events);
            }
            return;
        }
        if !self.check_places() {
            return;
        }
        if watched != Watched::Documents {
            self.watch.renew();
        }
        self.cx.report("watch", crate::os::watch::check());
        match watched {
            Watched::Home | Watched::Documents => {
                ownership::reload_settings(&mut self.cx);
                self.cx.report("fleet.yaml", self.cx.settings.fault().cloned().map_or(Ok(()), Err));
                self.cx.announce(&AppEvent::HomeChanged);
                self.scene.refresh(&mut self.cx);
                if watched == Watched::Home {
                    Scene::find_harnesses(&mut self.cx);
                }
                // The writer looks first, and its report nudges the committer.
                self.disk.store.nudge();
            }
            Watched::State | Watched::Neighbours => {}
            Watched::Drops => self.disk.drop_scanner.nudge(),
            Watched::Files(name) => {
                Files::all().filter(|(of, _)| *of == name).for_each(|(_, it)| it.rescan(&mut self.cx))
            }
            Watched::Prefs => {
                self.scene.load_prefs(&mut self.cx);
                self.recolor_panes();
                self.clients.iter_mut().for_each(|client| client.repaint(self.scene.prefs.colors));
            }
            Watched::Socket => {
                let mended = self.listener.mend(&self.cx.paths, &self.events);
                self.cx.report("socket", mended);
                self.watch.renew();
                self.clients_changed();
            }
            Watched::Branch => {
                self.cx.announce(&AppEvent::BranchMoved);
                let project = self.cx.paths.project.clone();
                self.events.work(move || Event::Branch(crate::git::branch(&project)));
            }
        }
        self.unsettled = true;
    }
}
