//! The panes' side of the server: their processes by way of the keeper, and their output.

use std::os::fd::OwnedFd;
use std::time::Instant;

use super::chores::Chores;
use super::clients::Clients;
use super::event::Events;
use super::keeper_link::KeeperLink;
use super::ptys::Ptys;
use super::saved_layout::Saver;
use super::scene::Scene;
use crate::app::{Context, launch, tasks};
use crate::domain::courier::Doorbell;
use crate::domain::refusal;
use crate::domain::windows::PaneId;
use crate::os::process::Exit;
use crate::os::pty::Program;
use crate::panes::Pane;
use crate::term::emulator::TermEvent;
use crate::term::outer;
use crate::wire::keeper::{FromKeeper, Held, ToKeeper};

/// The most that is read from one pane before others, and the keyboard, get a turn.
pub const CHUNK: usize = 4096;

/// How many chunks are read at a process's end. A PTY holds fewer, but a child left behind may go on writing.
const LAST_CHUNKS: usize = 64;

pub struct Terminals {
    pub keeper: KeeperLink,
    pub ptys: Ptys,
    pub chores: Chores,
}

fn note(pane: &Pane) -> serde_json::Value {
    serde_json::to_value(pane.record()).unwrap_or_default()
}

impl Terminals {
    pub fn new(keeper: KeeperLink, ptys: Ptys) -> Self {
        Self { keeper, ptys, chores: Chores::default() }
    }

    pub fn spawn(&mut self, pane: &Pane, program: Program) {
        self.ptys.remove(pane.id);
        self.chores.save_soon(pane.id, Instant::now());
        let program = Program { size: pane.terminal.size(), ..program };
        self.keeper.send(&ToKeeper::Spawn { pane: pane.id, program, note: note(pane) }, None);
    }

    pub fn release(&mut self, pane: PaneId) {
        self.ptys.remove(pane);
        self.keeper.send(&ToKeeper::Release { pane }, None);
    }

    /// Takes up the panes that the last server left.
    ///
    /// If it crashed, their screens may lack their last output, and an idle agent would never show its input
    /// box again, nor be given mail. So each agent CLI is made to redraw, by a passing change of width.
    /// The end of a turn is said only once, and may be lost too; that shows when the CLI falls silent.
    pub fn take_up(&mut self, cx: &mut Context, has_crashed: bool) {
        let now = Instant::now();
        if has_crashed {
            cx.panes.iter_mut().filter_map(|pane| pane.cli.as_mut()).for_each(|cli| cli.watcher.on_crash());
        }
        for pane in cx.panes.iter() {
            self.chores.read(pane.id, now);
            let harness = pane.cli.as_ref().and_then(|cli| cx.settings.harnesses().get(&cli.harness).ok());
            let can_be_rung = harness.as_ref().is_some_and(|harness| harness.doorbell() != Doorbell::None);
            if (has_crashed && can_be_rung) || self.ptys.is_narrowed(pane.id) {
                self.ptys.narrow(pane.id, pane.terminal.size());
                self.chores.widen(pane.id, now);
            }
            if has_crashed && harness.is_some_and(|harness| harness.animates_work()) {
                self.chores.await_silence(pane.id, now);
            }
        }
    }

    pub fn hear(
        &mut self,
        news: FromKeeper,
        fd: Option<OwnedFd>,
        cx: &mut Context,
        clients: &mut Clients,
        scene: &mut Scene,
    ) {
        match news {
            FromKeeper::Holding(held) => {
                let Some(size) = cx.panes.get(held.pane).map(|pane| pane.terminal.size()) else { return };
                if fd.is_some_and(|fd| self.ptys.insert(&held, fd).is_ok()) {
                    self.ptys.resize(held.pane, size);
                    launch::process_started(cx, held.pane, held.pid);
                } else {
                    self.release(held.pane);
                    launch::process_failed(cx, held.pane, "the server has no file descriptor left");
                }
            }
            FromKeeper::Failed { pane, cause } => launch::process_failed(cx, pane, &cause),
            FromKeeper::Exited { pane, pid, exit } if self.ptys.pid(pane) == Some(pid) => {
                self.ended(pane, exit, cx, clients, scene);
            }
            FromKeeper::Exited { .. } | FromKeeper::Lock | FromKeeper::Ready { .. } => {}
        }
    }

    /// Takes in a process's last output, and then its end.
    pub fn ended(
        &mut self,
        pane: PaneId,
        exit: Exit,
        cx: &mut Context,
        clients: &mut Clients,
        scene: &mut Scene,
    ) {
        let mut buffer = [0; CHUNK];
        for _ in 0..LAST_CHUNKS {
            let count @ 1.. = self.ptys.read_now(pane, &mut buffer) else { break };
            self.output(pane, &buffer[..count], cx, clients, scene);
        }
        self.chores.save_soon(pane, Instant::now());
        launch::process_ended(cx, pane, exit);
    }

    /// Starts another keeper, and hands it every PTY.
    pub fn replace_keeper(&mut self, cx: &mut Context, events: &Events) {
        match self.keeper.replace(&cx.paths, events) {
            Ok(pid) => cx.presence.keeper_pid = pid,
            Err(error) => {
                let message = format!("the keeper died, and another cannot be started: {error}");
                cx.fail("keeper", None, &refusal!(message, "panes run on, but will end with this server"));
            }
        }
        for (id, pid, fd) in self.ptys.orphan_all() {
            let Some(pane) = cx.panes.get(id) else { continue };
            let held = Held { pane: id, pid, note: note(pane), orphan: true, exit: pane.exit() };
            self.keeper.send(&ToKeeper::Adopt(held), Some(fd));
        }
        let starting = cx.panes.iter().filter(|pane| pane.pid().is_none() && pane.exit().is_none());
        let starting = starting.filter(|pane| !tasks::is_remote_tile(cx, pane.id));
        for pane in starting.map(|pane| pane.id).collect::<Vec<_>>() {
            launch::process_failed(cx, pane, "the keeper died meanwhile");
        }
    }

    /// Takes in output, and says whether more than the pane's own rows has changed.
    pub fn output(
        &mut self,
        id: PaneId,
        bytes: &[u8],
        cx: &mut Context,
        clients: &mut Clients,
        scene: &mut Scene,
    ) -> bool {
        let Some(pane) = cx.panes.get_mut(id) else { return false };
        let now = Instant::now();
        pane.terminal.feed(bytes);
        let (replies, damage) = (pane.terminal.take_replies(), pane.terminal.take_damage());
        pane.report(&replies);
        clients.iter_mut().filter(|_| !damage.is_empty()).for_each(|client| client.damage(id, &damage));
        self.chores.changed(id, now);
        self.chores.synchronizing(id, pane.terminal.synchronizing(), now);
        if pane.cli.is_some() {
            self.chores.read(id, now);
        }

        let mut has_status = false;
        for event in pane.terminal.take_events() {
            let is_retitled = event == TermEvent::TitleChanged && pane.cli.is_none();
            for client in clients.iter_mut() {
                let is_shown = || client.ui.shown().any(|(shown, _)| shown == id);
                if (is_retitled && is_shown()) || (event == TermEvent::Bell && client.ui.ring(id)) {
                    client.invalidate();
                }
            }
            let mut tell = |bytes: &[u8]| {
                clients
                    .iter_mut()
                    .filter(|client| !client.hello.read_only)
                    .for_each(|client| client.send(bytes));
            };
            match event {
                TermEvent::TitleChanged if is_retitled => self.chores.retitled(id, now),
                // An agent CLI's is not shown, and is read with its screen.
                TermEvent::TitleChanged => {}
                TermEvent::StatusChanged => has_status = true,
                TermEvent::Bell if scene.prefs.notify.bell => tell(outer::BELL),
                TermEvent::Notification(text) if scene.prefs.notify.desktop => {
                    tell(&outer::notification(&pane.name, &text))
                }
                TermEvent::Bell | TermEvent::Notification(_) => {}
                TermEvent::Clipboard(text) => {
                    tell(&outer::clipboard(&text));
                    scene.copy(text);
                }
                TermEvent::ModesChanged => {
                    self.chores.save_soon(id, now);
                    clients
                        .iter_mut()
                        .filter(|client| client.ui.focused() == Some(id))
                        .for_each(|client| client.invalidate());
                }
            }
        }
        if !has_status {
            return false;
        }
        self.chores.save_soon(id, now);
        launch::recognise(cx, id) | launch::read_state(cx, id)
    }

    /// Reads the panes whose round has come, and says whether more than their rows has changed.
    pub fn go_round(
        &mut self,
        now: Instant,
        cx: &mut Context,
        clients: &mut Clients,
        scene: &mut Scene,
    ) -> bool {
        let mut changed = false;
        for pane in self.ptys.round(now, clients.iter().filter_map(|client| client.ui.focused())) {
            let mut buffer = [0; CHUNK];
            let count = self.ptys.read_in_round(pane, &mut buffer);
            changed |= count > 0 && self.output(pane, &buffer[..count], cx, clients, scene);
        }
        changed
    }

    /// Does the chores that are due, and says whether anything but a pane's rows may have changed.
    pub fn do_chores(
        &mut self,
        now: Instant,
        cx: &mut Context,
        clients: &mut Clients,
        saver: &Saver,
    ) -> bool {
        for id in self.chores.overdue_syncs(now) {
            if let Some(pane) = cx.panes.get_mut(id) {
                pane.terminal.end_synchronizing();
            }
        }
        let saved = self.chores.due_saves(now);
        saved.iter().filter_map(|id| cx.panes.get(*id)).for_each(|pane| saver.save_screen(pane));
        let mut changed = crate::app::layout::name_programs(cx, &saved);
        for pane in self.chores.due_widenings(now).into_iter().filter_map(|id| cx.panes.get(id)) {
            self.ptys.resize(pane.id, pane.terminal.size());
        }
        for id in self.chores.silent(now) {
            if launch::end_lost_turn(cx, id) {
                self.chores.save_soon(id, now);
                changed = true;
            }
        }
        let (panes, retitled) = self.chores.due_reads(now);
        if retitled {
            clients.invalidate();
        }
        for id in panes {
            changed |= launch::recognise(cx, id) | launch::read_state(cx, id);
            let Some(pane) = cx.panes.get(id) else { continue };
            // Mail may be waiting for this very change to the screen, such as a draft being cleared.
            changed |= launch::awaits_mail(cx, pane);
            if pane.cli.as_ref().is_some_and(|cli| cli.watcher.is_doubtful()) {
                self.chores.read(id, now);
            }
        }
        changed
    }

    /// Gives each pane the size that its clients call for.
    pub fn fit(&mut self, cx: &mut Context, clients: &mut Clients) {
        let mut resized = Vec::new();
        for pane in cx.panes.iter_mut() {
            if let Some(size) = clients.size_for(pane).filter(|size| *size != pane.terminal.size()) {
                pane.terminal.resize(size);
                self.ptys.resize(pane.id, size);
                self.chores.changed(pane.id, Instant::now());
                resized.push(pane.id);
            }
        }
        for pane in resized {
            tasks::forward_keys(cx, pane);
            clients.invalidate();
        }
    }
}
