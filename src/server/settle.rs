//! What follows from a change: effects carried out, facts stored, and calls answered.

use std::time::{Duration, Instant};

use super::calls::{self, AnswerForm, Asker};
use super::event::Event;
use super::{Ending, Server, alerts, requests};
use crate::app::{Caller, Effect, MANY_NEEDS, mail, ownership, sessions, tasks};
use crate::domain::Refusal;
use crate::wire::{Answer, Leave, Response};

/// A long queue of needs is not listed after every call: it rests so many times as long as the listing took.
const REST: u32 = 20;
const LONGEST_REST: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct NeedsPace {
    are_stale: bool,
    rests_until: Option<Instant>,
}

impl Server {
    /// Draws the consequences of a change: for delivery, waiting calls, the disk and the operator.
    pub(super) fn settle(&mut self) {
        self.burst_began = None;
        self.reconcile_due = self.cx.reconcile();
        self.scene.sessions = sessions::outsiders(&self.cx);
        // Before any process is started, or any call answered, that the gate must know of.
        ownership::gate(&mut self.cx);
        let confined =
            self.cx.records.roster.iter().filter(|agent| agent.sandboxed).map(|agent| agent.stem());
        let opened = self.doors.follow(confined, &self.cx.paths, &self.events);
        self.cx.report("doors", opened);
        self.scene.follow_workspace(&mut self.cx, &self.events);
        self.calls.check(&mut self.cx);
        self.calls.submit(&mut self.cx, &mut self.disk.store);
        self.clients.invalidate();
        for effect in self.cx.take_effects() {
            self.carry_out(effect);
        }
        for event in self.disk.save_events(&self.cx) {
            self.followers
                .iter()
                .for_each(|follower| self.connections.send(*follower, &Response::Event(event.clone())));
        }
        self.needs.are_stale = true;
        self.list_needs();
        for (asker, outcome) in self.calls.take_ready() {
            self.answer(asker, outcome);
        }
        self.offers.announce(&self.cx, &mut self.connections);
        self.disk.touch_session(Instant::now());
    }

    /// Brings the scene's needs up to date, or else says when it will.
    pub(super) fn list_needs(&mut self) -> Option<Instant> {
        let began = Instant::now();
        let rest = self.needs.rests_until.filter(|end| began < *end);
        if !self.needs.are_stale || rest.is_some() {
            return rest.filter(|_| self.needs.are_stale);
        }
        let needs = self.cx.keep_needs();
        alerts::announce(&needs, &self.scene, &self.cx, &mut self.clients, &self.events);
        if needs.len() != self.scene.needs.len() {
            let paths = self.cx.paths.clone();
            tokio::task::spawn_blocking(move || super::neighbours::tell(&paths));
        }
        self.scene.needs = needs;
        self.clients.invalidate();
        let rest = (began.elapsed() * REST).min(LONGEST_REST);
        let rests_until = (self.scene.needs.len() > MANY_NEEDS).then(|| Instant::now() + rest);
        self.needs = NeedsPace { are_stale: false, rests_until };
        None
    }

    pub(super) fn carry_out(&mut self, effect: Effect) {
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
                tasks::forward_keys(cx, pane);
                self.unsettled |= terminals.output(pane, &bytes, cx, clients, scene);
                // The pane on the node has answered the program's queries already.
                if let Some(pane) = cx.panes.get_mut(pane) {
                    pane.take_input();
                }
                return;
            }
            Effect::Await(future) => {
                let events = self.events.clone();
                return drop(tokio::spawn(async move { events.send(Event::Awaited(future.await)) }));
            }
            Effect::Work(work) => calls::start_work(&self.events, None, work),
            Effect::LookForDrops => self.disk.drop_scanner.nudge(),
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
            AnswerForm::Plain => requests::answer(&mut self.connections, connection, id, None, outcome),
            AnswerForm::Mcp(rpc, verb) => {
                requests::answer(&mut self.connections, connection, id, Some((&rpc, verb)), outcome)
            }
            AnswerForm::Ui(tag) => {
                let Some(client) = self.clients.get_mut(connection) else { return };
                if let Some(answer) = outcome
                    .as_ref()
                    .ok()
                    .filter(|answer| !answer.receipt.is_empty() && !client.hello.read_only)
                {
                    mail::confirm(&mut self.cx, &Caller::OPERATOR.party, &answer.receipt);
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
