//! The people at the fleet: their coming and going, their keys, and what their screens ask for.

use std::os::fd::OwnedFd;
use std::time::Instant;

use super::Server;
use super::calls::{AnswerForm, Asker};
use super::scene::Scene;
use super::socket::ConnectionId;
use crate::app::{Caller, call, tasks};
use crate::domain::{Refusal, Span, refusal};
use crate::home::ssh_agent;
use crate::term::input::Input;
use crate::term::outer;
use crate::ui::Intent;
use crate::wire::{Answer, Attach, Leave, OWED, Response};

impl Server {
    pub(super) fn attach(
        &mut self,
        connection: ConnectionId,
        caller: &Caller,
        hello: Attach,
        fd: Option<OwnedFd>,
    ) -> Result<(), Refusal> {
        caller.check_operator("attach")?;
        // A phone shows no pane, and so cannot show itself.
        if hello.need.is_none()
            && hello.device.as_ref().is_some_and(|device| self.terminals.ptys.has_device(device))
        {
            return Err(crate::wire::inside_itself());
        }
        let fd = fd.ok_or_else(|| {
            refusal!("the terminal did not reach the server", "check the limit on open files")
        })?;
        let focus =
            hello.focus.as_ref().map(|name| self.cx.panes.find(name)).transpose()?.map(|pane| pane.id);
        let again = hello.again;
        self.scene.refresh(&mut self.cx);
        let client = self.clients.attach(connection, hello, fd, self.cx.now)?;
        client.repaint(self.scene.prefs.colors);
        if let Some(pane) = focus {
            client.ui.focus(pane);
        }
        let away = self.scene.prefs.away;
        let left = client
            .hello
            .is_at_desk()
            .then(|| self.cx.presence.absence.end(self.cx.now, away.unwrap_or(Span::seconds(0))));
        if let Some(left) = left.flatten().filter(|_| !again && away.is_some()) {
            client.with_ui(&self.scene, &self.cx, |ui, world| ui.sum_up(left, world));
        }
        if again {
            // The panes were told of the focus by the last server, and a restart sends them nothing.
            client.arrange(&self.scene, &self.cx);
        }
        self.clients_changed();
        if !again {
            // The first frame does not wait for the fleet to settle.
            self.arrange();
            if let Some(client) = self.clients.get_mut(connection) {
                client.paint(&self.scene, &self.cx, Instant::now());
            }
        }
        Scene::find_harnesses(&mut self.cx);
        Ok(())
    }

    pub(super) fn disconnected(&mut self, connection: ConnectionId) {
        self.connections.close(connection);
        self.offers.forget(connection);
        self.followers.retain(|follower| *follower != connection);
        self.calls.cancel(|asker| asker.connection == connection);
        if let Some(client) = self.clients.remove(connection) {
            client.abandon();
            self.clients_changed();
        }
    }

    /// Lets go of a client's terminal, and tells the client so.
    pub(super) fn part(&mut self, connection: ConnectionId, why: Leave) {
        if self.clients.remove(connection).is_some_and(|client| client.owes_answer(Instant::now())) {
            self.connections.send(connection, &Response::Done { id: OWED.into(), answer: Answer::default() });
        }
        self.connections.send(connection, &Response::Leave(why));
        self.clients_changed();
    }

    pub(super) fn clients_changed(&mut self) {
        let before = std::mem::replace(&mut self.cx.presence.clients, self.clients.iter().count());
        if self.cx.presence.clients > before {
            super::neighbours::count(&self.cx.paths, &self.events);
        }
        let writers = self.clients.iter().rev().filter(|client| client.hello.is_at_desk());
        if writers.clone().next().is_none() {
            self.cx.presence.absence.leave(self.cx.now);
        }
        ssh_agent::follow(
            &self.cx.paths,
            writers.filter_map(|client| Some(client.hello.env.get("SSH_AUTH_SOCK")?.as_str())),
        );
        self.unsettled = true;
    }

    pub(super) fn keys(&mut self, connection: ConnectionId, inputs: Vec<Input>) {
        for input in inputs {
            let Some(client) = self.clients.get_mut(connection) else { return };
            match input {
                Input::Reply(reply) => {
                    if client.replied(reply) {
                        client.invalidate();
                        if client.hello.need.is_some() {
                            continue;
                        }
                        let colors = client.colors;
                        self.clients.set_colors(colors);
                        self.recolor_panes();
                    }
                    continue;
                }
                _ if client.is_leaving() => continue,
                Input::Focus(watched) => client.watched = watched,
                _ => client.expect_echo(None),
            }
            let intents = client.with_ui(&self.scene, &self.cx, |ui, world| ui.handle(input, world));
            self.intend(connection, intents);
            // The next key may depend on the layout that this one made.
            self.arrange();
        }
        let focused = self.clients.get_mut(connection).and_then(|client| client.ui.focused());
        if let Some(pane) = focused.and_then(|pane| self.cx.panes.get_mut(pane)) {
            self.terminals.ptys.write_now(pane);
        }
        if let Some(client) = self.clients.get_mut(connection).filter(|_| self.vigil.is_some()) {
            client.rehearse_echo(&self.scene, &self.cx);
        }
    }

    pub(super) fn recolor_panes(&mut self) {
        let colors = self.scene.prefs.pane_colors(self.clients.colors());
        self.cx.panes.iter_mut().for_each(|pane| pane.terminal.set_host_colors(colors));
    }

    pub(super) fn intend(&mut self, connection: ConnectionId, intents: Vec<Intent>) {
        for intent in intents {
            let Self { cx, clients, scene, .. } = self;
            let Some(client) = clients.get_mut(connection) else { return };
            match intent {
                Intent::Detach => client.leave(Leave::Detached),
                Intent::Switch(project) => client.leave(Leave::Switch(project)),
                Intent::Demo => client.leave(Leave::Demo),
                Intent::Redraw => client.repaint(scene.prefs.colors),
                Intent::Copy(text) => {
                    client.send(&outer::clipboard(&text));
                    scene.copy(text);
                }
                Intent::Remember(..) if client.hello.read_only => {}
                Intent::Remember(key, value) => {
                    cx.work(
                        move || crate::ui::remember(&crate::home::paths::config_folder(), key, &value),
                        |kept, cx| cx.report("remember", kept),
                    );
                    self.unsettled = true;
                }
                Intent::Call { verb, args, tag } => {
                    let asker = Asker { connection, id: String::new(), form: AnswerForm::Ui(tag) };
                    self.calls.begin(asker, cx, |cx| call::run(cx, &Caller::OPERATOR, verb, args));
                    self.unsettled = true;
                }
                Intent::Type { .. } | Intent::Report { .. } if client.hello.read_only => {}
                Intent::Report { pane, bytes } => {
                    if let Some(pane) = cx.panes.get_mut(pane) {
                        pane.report(&bytes);
                    }
                    tasks::forward_keys(cx, pane);
                }
                Intent::Type { pane, bytes } => {
                    client.expect_echo(Some(pane));
                    if let Some(pane) = cx.panes.get_mut(pane) {
                        pane.type_in(&bytes, cx.now);
                    }
                    tasks::forward_keys(cx, pane);
                    if clients.typed(pane, connection) {
                        self.terminals.fit(cx, clients);
                    }
                }
            }
        }
    }

    /// Brings each client's layout, and so each pane's size, up to date.
    pub(super) fn arrange(&mut self) {
        let (scene, cx) = (&self.scene, &self.cx);
        let arranged: Vec<_> = self
            .clients
            .iter_mut()
            .filter_map(|client| Some((client.connection, client.arrange(scene, cx)?)))
            .collect();
        if arranged.is_empty() {
            return;
        }
        arranged.into_iter().for_each(|(connection, intents)| self.intend(connection, intents));
        self.terminals.fit(&mut self.cx, &mut self.clients);
        let watchers = self.clients.iter().filter(|client| client.watched && client.hello.is_at_desk());
        for pane in watchers.filter_map(|client| client.ui.focused()) {
            if let Some(cli) = self.cx.panes.get_mut(pane).and_then(|pane| pane.cli.as_mut()) {
                cli.condition.unseen = false;
            }
        }
        self.disk.touch_session(Instant::now());
        // A resize has made the frames stale again, and they must be arranged before they are drawn.
        self.arrange();
    }
}
