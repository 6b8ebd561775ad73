//! Where each thing that wakes the loop goes.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use super::calls::{AnswerForm, Asker};
use super::event::Event;
use super::socket::ConnectionId;
use super::{Ending, Server, Wake, requests};
use crate::app::{AppEvent, Caller, agents, call, launch, mail, ownership};
use crate::domain::Party;
use crate::domain::timeline::EventKind;
use crate::os::process::Exit;
use crate::storage::store::Stored;
use crate::wire::{Leave, Op, Request, Response};

/// How long after a change a file is read. An editor saves in several steps.
const STILL: Duration = Duration::from_millis(30);

/// For how long waiting calls and news from links are taken in, so that the fleet settles once for them all.
const BURST: Duration = Duration::from_millis(2);

impl Server {
    pub(super) fn route(&mut self, wake: Wake, buffer: &[u8]) {
        let Self { cx, terminals, clients, scene, .. } = self;
        match wake {
            Wake::Keys(connection, Some(inputs)) => self.keys(connection, inputs),
            Wake::Keys(connection, None) => self.part(connection, Leave::Detached),
            Wake::Output(pane, 0) if terminals.ptys.close(pane) => {
                launch::process_ended(cx, pane, Exit::Unknown);
                self.unsettled = true;
            }
            Wake::Output(pane, count) => {
                self.unsettled |= terminals.output(pane, &buffer[..count], cx, clients, scene);
                // An echo goes out before all else that is due.
                for client in clients.iter_mut().filter(|client| !self.unsettled && client.awaits_echo(pane))
                {
                    client.paint(scene, cx, Instant::now());
                }
            }
            Wake::Event(event) => self.event(event),
            Wake::Time => {}
        }
    }

    fn event(&mut self, event: Event) {
        // The caller sends it again to the next server, and that does a worker's step again.
        if matches!(event, Event::Request(..) | Event::Worked(..) | Event::Awaited(_)) && !self.check_places()
        {
            return;
        }
        let Self { cx, terminals, clients, scene, .. } = self;
        match event {
            Event::Connected(connection, sender) => return self.connections.open(connection, sender),
            Event::Disconnected(connection) => return self.disconnected(connection),
            Event::Changed(watched) => {
                self.changed.entry(watched).or_insert(Instant::now() + STILL);
                return;
            }
            Event::Request(connection, request, fd, _turn) => match *request {
                Ok(request) => {
                    let is_call = matches!(request.op, Op::Call { .. } | Op::Mcp { .. } | Op::Confirm { .. });
                    self.request(connection, request, fd);
                    if is_call && !self.cx.has_effects() {
                        self.burst_began.get_or_insert_with(Instant::now);
                        return;
                    }
                }
                Err(refusal) => {
                    self.connections.send(connection, &Response::Refused { id: String::new(), refusal })
                }
            },
            Event::Keeper(news, fd) => terminals.hear(news, fd, cx, clients, scene),
            Event::KeeperGone => terminals.replace_keeper(cx, &self.events),
            Event::Worked(ticket, sequel) => self.calls.resume(ticket, sequel, cx),
            Event::Awaited(sequel) => {
                self.calls.resume(None, sequel, cx);
                if cx.has_only_output() {
                    cx.take_effects().into_iter().for_each(|effect| self.carry_out(effect));
                } else {
                    self.burst_began.get_or_insert_with(Instant::now);
                }
                return;
            }
            Event::Stored(report) => self.stored(report),
            Event::Dropped(found) => mail::take_drops(cx, found),
            Event::Duty(id, outcome) => cx.report(id, outcome),
            Event::Branch(branch) => scene.branch = branch,
            Event::Elsewhere(asked, count) => scene.elsewhere = scene.elsewhere.max((Some(asked), count)),
            Event::Terminate => self.ending = self.ending.take().or(Some(Ending::Restart(None))),
        }
        self.unsettled = true;
    }

    fn stored(&mut self, report: Stored) {
        if report.written.is_err() {
            self.check_places();
        }
        let cx = &mut self.cx;
        report.alerts.iter().for_each(|(id, alert)| cx.fail(id, None, alert));
        if report.restored {
            cx.note(Party::Fleet, EventKind::Lifecycle, "the home was deleted, and is back");
        }
        cx.report("disk", report.logged.clone().and(report.written.clone()));
        let is_all = report.tried == self.disk.store.submitted() && cx.records.unsaved() == 0;
        if is_all && report.logged.is_ok() {
            cx.announce(&AppEvent::Saved { in_home: report.written.is_ok() });
        }
        self.calls.stored(report, cx);
        self.disk.committer.nudge();
    }

    fn request(
        &mut self,
        connection: ConnectionId,
        Request { id, identity, op }: Request,
        fd: Option<OwnedFd>,
    ) {
        // A script may save `fleet.yaml` and call at once, before the watcher has heard.
        ownership::reload_settings(&mut self.cx);
        agents::catch_up_proposals(&mut self.cx);
        let caller = call::identify(&mut self.cx, &identity, &op);
        if let (Op::Mcp { message }, Some(agent)) = (&op, caller.as_ref().ok().and_then(Caller::agent)) {
            self.offers.heard(connection, &self.cx, agent, message);
        }
        let outcome = match op {
            Op::Attach(hello) => caller.and_then(|caller| self.attach(connection, &caller, hello, fd)),
            Op::Events { after } => caller.map(|_| {
                for event in after.into_iter().flat_map(|seq| self.cx.timeline.after(seq)) {
                    self.connections.send(connection, &Response::Event(event.clone()));
                }
                self.followers.push(connection);
            }),
            Op::Resized | Op::Goodbye => {
                let Some(client) = self.clients.get_mut(connection) else { return };
                return match op {
                    Op::Goodbye => client.leave(Leave::Detached),
                    _ => client.repaint(self.scene.prefs.colors),
                };
            }
            op => {
                let asker = Asker { connection, id, form: AnswerForm::Plain };
                return requests::begin(&mut self.calls, &mut self.cx, asker, caller, op);
            }
        };
        let answer = outcome.map(|()| serde_json::json!({"seq": self.cx.timeline.seq()}).into());
        requests::answer(&mut self.connections, connection, id, None, answer);
    }

    pub(super) fn do_overdue(&mut self, now: Instant) {
        self.unsettled |= self.terminals.go_round(now, &mut self.cx, &mut self.clients, &mut self.scene);
        self.unsettled |= self.burst_began.is_some_and(|began| self.inbox.is_empty() || began + BURST <= now);
        self.unsettled |= self.terminals.do_chores(now, &mut self.cx, &mut self.clients, &self.disk.saver);
        self.unsettled |=
            self.reconcile_due.into_iter().chain(self.calls.deadline()).any(|due| due <= self.cx.now);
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
}
