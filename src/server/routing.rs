//! Where each event, key and effect goes.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use super::calls::{self, Asker, Form};
use super::event::Event;
use super::socket::ConnectionId;
use super::watch::Watched;
use super::{Ending, Server, Wake, alerts, requests, ssh_agent};
use crate::domain::{Refusal, Span};
use crate::os::process::Exit;
use crate::term::input::Input;
use crate::term::outer;
use crate::ui::Intent;
use crate::verbs::{
    self, Caller, Effect, attention, delivery, drops, goals, guard, issues, launch, map, processes, proposals,
};
use crate::wire::{Answer, Attach, Leave, Op, Request, Response};

/// How long after a change a file is read. An editor saves in several steps.
const STILL: Duration = Duration::from_millis(30);

impl Server {
    pub(super) fn route(&mut self, wake: Wake, buffer: &[u8]) {
        let Self { cx, terminals, clients, scene, .. } = self;
        match wake {
            Wake::Keys(connection, Some(inputs)) => self.keys(connection, inputs),
            Wake::Keys(connection, None) => self.part(connection, Leave::Detached),
            Wake::Output(pane, 0) if terminals.ptys.close(pane) => {
                processes::ended(cx, pane, Exit::Unknown);
                self.unsettled = true;
            }
            Wake::Output(pane, count) => {
                self.unsettled |= terminals.output(pane, &buffer[..count], cx, clients, scene)
            }
            Wake::Event(event) => self.event(event),
            Wake::Time => {}
        }
    }

    fn event(&mut self, event: Event) {
        let Self { cx, terminals, clients, scene, .. } = self;
        match event {
            Event::Connected(connection, sender) => return self.connections.open(connection, sender),
            Event::Disconnected(connection) => return self.disconnected(connection),
            Event::Changed(watched) => {
                self.changed.entry(watched).or_insert(Instant::now() + STILL);
                return;
            }
            Event::Request(connection, request, fd) => match *request {
                Ok(request) => self.request(connection, request, fd),
                Err(refusal) => {
                    self.connections.send(connection, &Response::Refused { id: String::new(), refusal })
                }
            },
            Event::Keeper(news, fd) => terminals.hear(news, fd, cx, clients, scene),
            Event::KeeperGone => terminals.replace_keeper(cx, &self.events),
            Event::Worked(ticket, sequel) => self.calls.resume(ticket, sequel, cx),
            Event::Stored(report) => {
                cx.report("disk", report.logged.clone().and(report.written.clone()));
                let is_all = report.tried == self.disk.store.submitted() && cx.records.unsaved() == 0;
                if is_all && report.logged.is_ok() && report.written.is_ok() && cx.issues.landed() {
                    issues::rescan(cx);
                }
                if is_all && report.logged.is_ok() && report.written.is_ok() {
                    goals::landed(cx);
                }
                if is_all && report.logged.is_ok() {
                    cx.landing.saved();
                    cx.dispatch.saved();
                }
                self.calls.stored(report);
                self.disk.committer.nudge();
            }
            Event::Dropped(found) => drops::take_in(cx, found),
            Event::Duty(id, outcome) => cx.report(id, outcome),
            Event::Branch(branch) => scene.branch = branch,
            Event::Terminate => self.ending = self.ending.take().or(Some(Ending::Restart(None))),
        }
        self.unsettled = true;
    }

    fn request(
        &mut self,
        connection: ConnectionId,
        Request { id, identity, op }: Request,
        fd: Option<OwnedFd>,
    ) {
        // A script may save `fleet.yaml` and call at once, before the watcher has heard.
        self.reload_settings();
        proposals::catch_up(&mut self.cx);
        let caller = crate::verbs::sessions::attend(&mut self.cx, &identity, &op)
            .and_then(|()| Caller::identify(&identity, self.cx.records.ledger()));
        let outcome = match op {
            Op::Attach(hello) => caller.and_then(|caller| self.attach(connection, &caller, hello, fd)),
            Op::Events { after } => caller.map(|_| {
                for event in after.into_iter().flat_map(|seq| self.cx.timeline.after(seq)) {
                    self.connections.send(connection, &Response::Event(event.clone()));
                }
                self.followers.push(connection);
            }),
            Op::Resized => {
                let depth = self.scene.prefs.colors;
                return self.clients.get_mut(connection).into_iter().for_each(|client| client.repaint(depth));
            }
            Op::Goodbye => {
                return self
                    .clients
                    .get_mut(connection)
                    .into_iter()
                    .for_each(|client| client.leave(Leave::Detached));
            }
            op => {
                let asker = Asker { connection, id, form: Form::Plain };
                return requests::begin(&mut self.calls, &mut self.cx, asker, caller, op);
            }
        };
        let answer = outcome.map(|()| serde_json::json!({"seq": self.cx.timeline.seq()}).into());
        requests::answer(&mut self.connections, connection, id, None, answer);
    }

    fn attach(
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
            Refusal::new("the terminal did not reach the server", "check the limit on open files")
        })?;
        let focus =
            hello.focus.as_ref().map(|name| self.cx.panes.find(name)).transpose()?.map(|pane| pane.id);
        let again = hello.again;
        self.scene.refresh(&mut self.cx);
        let client = self.clients.attach(connection, hello, fd, self.cx.now)?;
        client.repaint(self.scene.prefs.colors);
        focus.into_iter().for_each(|pane| client.ui.focus(pane));
        let away = self.scene.prefs.away;
        let left = client
            .hello
            .is_at_desk()
            .then(|| self.cx.absence.end(self.cx.now, away.unwrap_or(Span::seconds(0))));
        if let Some(left) = left.flatten().filter(|_| !again && away.is_some()) {
            client.with_ui(&self.scene, &self.cx, |ui, world| ui.sum_up(left, world));
        }
        if again {
            // The panes were told of the focus by the last server, and a restart sends them nothing.
            client.arrange(&self.scene, &self.cx);
        }
        self.clients_changed();
        Ok(())
    }

    fn disconnected(&mut self, connection: ConnectionId) {
        self.connections.close(connection);
        self.followers.retain(|follower| *follower != connection);
        self.calls.cancel(|asker| asker.connection == connection);
        if let Some(client) = self.clients.remove(connection) {
            client.abandon();
            self.clients_changed();
        }
    }

    /// Lets go of a client's terminal, and tells the client so.
    fn part(&mut self, connection: ConnectionId, why: Leave) {
        self.clients.remove(connection);
        self.connections.send(connection, &Response::Leave(why));
        self.clients_changed();
    }

    fn clients_changed(&mut self) {
        self.cx.presence.clients = self.clients.iter().count();
        let writers = self.clients.iter().rev().filter(|client| client.hello.is_at_desk());
        if writers.clone().next().is_none() {
            self.cx.absence.leave(self.cx.now);
        }
        ssh_agent::follow(
            &self.cx.site,
            writers.filter_map(|client| Some(client.hello.env.get("SSH_AUTH_SOCK")?.as_str())),
        );
        self.unsettled = true;
    }

    fn keys(&mut self, connection: ConnectionId, inputs: Vec<Input>) {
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
    }

    fn recolor_panes(&mut self) {
        let colors = self.scene.prefs.pane_colors(self.clients.colors());
        self.cx.panes.iter_mut().for_each(|pane| pane.terminal.set_host_colors(colors));
    }

    fn intend(&mut self, connection: ConnectionId, intents: Vec<Intent>) {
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
                    scene.clipboard = text;
                }
                Intent::Call { verb, args, tag } => {
                    let asker = Asker { connection, id: String::new(), form: Form::Ui(tag) };
                    self.calls.begin(asker, cx, |cx| requests::run(cx, &Caller::OPERATOR, verb, args));
                    self.unsettled = true;
                }
                Intent::Type { .. } | Intent::Report { .. } if client.hello.read_only => {}
                Intent::Report { pane, bytes } => {
                    cx.panes.get_mut(pane).into_iter().for_each(|pane| pane.report(&bytes))
                }
                Intent::Type { pane, bytes } => {
                    client.expect_echo(Some(pane));
                    cx.panes.get_mut(pane).map(|pane| pane.type_in(&bytes, cx.now));
                    if clients.typed(pane, connection) {
                        self.terminals.fit(cx, clients);
                    }
                }
            }
        }
    }

    pub(super) fn do_overdue(&mut self, now: Instant) {
        self.unsettled |= self.terminals.do_chores(now, &mut self.cx, &mut self.clients, &self.disk.saver);
        self.unsettled |=
            self.tend_due.into_iter().chain(self.calls.deadline()).any(|due| due <= self.cx.now);
        for (watched, _) in self.changed.extract_if(.., |_, due| *due <= now).collect::<Vec<_>>() {
            self.reload(watched);
        }
        if self.clients.reunion_ends().is_some_and(|due| due <= now) {
            self.clients.end_reunion();
        }
        let overdue = self
            .clients
            .iter_mut()
            .map(|client| (client.connection, client.overdue_input(now), client.parted(now)));
        for (connection, inputs, parted) in
            overdue.filter(|(_, inputs, parted)| !inputs.is_empty() || parted.is_some()).collect::<Vec<_>>()
        {
            match parted {
                Some(why) => self.part(connection, why),
                None => self.keys(connection, inputs),
            }
        }
    }

    pub(super) fn reload(&mut self, watched: Watched) {
        if watched != Watched::Documents {
            self.watch.iter_mut().for_each(|watch| watch.renew());
        }
        match watched {
            Watched::Home | Watched::Documents => {
                self.reload_settings();
                self.cx.report("fleet.yaml", self.cx.settings.fault().cloned().map_or(Ok(()), Err));
                map::reload(&mut self.cx);
                crate::verbs::wake::reload(&mut self.cx);
                proposals::reload(&mut self.cx);
                self.scene.refresh(&mut self.cx);
                self.disk.committer.nudge();
            }
            Watched::Drops => self.disk.lookout.nudge(),
            Watched::Issues => issues::rescan(&mut self.cx),
            Watched::Goals => goals::rescan(&mut self.cx),
            Watched::Prefs => {
                self.scene.load_prefs(&mut self.cx);
                self.recolor_panes();
                self.clients.iter_mut().for_each(|client| client.repaint(self.scene.prefs.colors));
            }
            Watched::Socket => {
                let mended = self.listener.mend(&self.cx.site, &self.events);
                self.cx.report("socket", mended);
                self.watch.iter_mut().for_each(|watch| watch.renew());
                self.clients_changed();
            }
            Watched::Branch => {
                verbs::checkouts::stir(&mut self.cx, None);
                let project = self.cx.site.project.clone();
                self.events.work(move || Event::Branch(crate::git::branch(&project)));
            }
        }
        self.unsettled = true;
    }

    fn reload_settings(&mut self) {
        let changed = self.cx.settings.refresh();
        guard::refresh(&mut self.cx, changed);
        if changed {
            self.cx.report("fleet.yaml", self.cx.settings.fault().cloned().map_or(Ok(()), Err));
            launch::retry_untrusted(&mut self.cx);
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
            let occupant = self.cx.panes.get_mut(pane).and_then(|pane| pane.occupant.as_mut());
            occupant.into_iter().for_each(|occupant| occupant.condition.unseen = false);
        }
        self.disk.touch_session(Instant::now());
        // A resize has made the frames stale again, and they must be arranged before they are drawn.
        self.arrange();
    }

    /// Draws the consequences of a change: for delivery, waiting calls, the disk and the operator.
    pub(super) fn settle(&mut self) {
        self.tend_due = verbs::tend(&mut self.cx);
        self.scene.sessions = verbs::sessions::outsiders(&self.cx);
        // Before any process is started, or any call answered, that the gate must know of.
        guard::gate(&mut self.cx);
        self.scene.follow_workspace(&mut self.cx, &self.events);
        self.calls.check(&mut self.cx);
        self.calls.submit(&mut self.cx, &mut self.disk.store);
        self.clients.invalidate();
        for effect in std::mem::take(&mut self.cx.effects) {
            self.carry_out(effect);
        }
        for event in self.disk.save_events(&self.cx) {
            self.followers
                .iter()
                .for_each(|follower| self.connections.send(*follower, &Response::Event(event.clone())));
        }
        let needs = attention::gather(&self.cx);
        alerts::announce(&needs, &self.scene, &self.cx, &mut self.clients, &self.events);
        self.scene.needs = needs;
        for (asker, outcome) in self.calls.take_ready() {
            self.answer(asker, outcome);
        }
        self.disk.touch_session(Instant::now());
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Spawn { pane, program } => {
                self.arrange();
                self.terminals.fit(&mut self.cx, &mut self.clients);
                if let Some(pane) = self.cx.panes.get_mut(pane) {
                    pane.terminal.set_host_colors(self.scene.prefs.pane_colors(self.clients.colors()));
                    self.terminals.spawn(pane, program);
                }
            }
            Effect::Release { pane } => {
                self.terminals.release(pane);
                self.disk.saver.remove_screen(pane);
            }
            Effect::Show { pane, bytes } => {
                let Self { cx, terminals, clients, scene, .. } = self;
                verbs::nodes::forward(cx);
                terminals.output(pane, &bytes, cx, clients, scene);
                // The pane on the node has answered the program's queries already.
                cx.panes.get_mut(pane).into_iter().for_each(|pane| pane.drop_input());
            }
            Effect::Work(work) => calls::start_work(&self.events, None, work),
            Effect::LookForDrops => self.disk.lookout.nudge(),
            Effect::Clients(order) => self.clients.obey(&order),
            Effect::Restart { binary } => {
                self.ending = self.ending.take().or(Some(Ending::Restart(Some(binary))))
            }
            Effect::Stop => {
                self.clients.iter_mut().for_each(|client| client.leave(Leave::Stopped));
                self.ending = Some(Ending::Stop);
            }
        }
        self.clients.invalidate();
    }

    fn answer(&mut self, Asker { connection, id, form }: Asker, outcome: Result<Answer, Refusal>) {
        match form {
            Form::Plain => requests::answer(&mut self.connections, connection, id, None, outcome),
            Form::Mcp(rpc) => requests::answer(&mut self.connections, connection, id, Some(&rpc), outcome),
            Form::Ui(tag) => {
                let Some(client) = self.clients.get_mut(connection) else { return };
                if let Some(answer) = outcome
                    .as_ref()
                    .ok()
                    .filter(|answer| !answer.receipt.is_empty() && !client.hello.read_only)
                {
                    delivery::confirm(&mut self.cx, &Caller::OPERATOR.party, &answer.receipt);
                    self.unsettled = true;
                }
                let result = outcome.map(|answer| answer.result);
                let intents =
                    client.with_ui(&self.scene, &self.cx, |ui, world| ui.on_result(tag, result, world));
                self.intend(connection, intents);
            }
        }
    }
}
