//! Calls in flight: from their first step, through workers and waits, to an answer that is safe to give.

use std::collections::{HashMap, VecDeque};

use super::event::{Event, Events};
use super::socket::ConnectionId;
use crate::app::{CallState, Context, RawStep, Sequel, Spec, Wait, Work, contain};
use crate::domain::prelude::*;
use crate::storage::store::{CALLS_KEPT, Store, Stored};
use crate::ui::Tag;
use crate::wire::Answer;

/// Who waits for a call, and in which form they want its answer.
pub struct Asker {
    pub connection: ConnectionId,
    /// The request's id.
    pub id: String,
    pub form: AnswerForm,
}

pub enum AnswerForm {
    Plain,
    /// As the answer to the JSON-RPC request with this id, of this verb.
    Mcp(Value, &'static Spec),
    Ui(Tag),
}

struct Call {
    asker: Asker,
    /// It changed something, so its answer waits for the disk.
    wrote: bool,
}

/// Starts slow work. Its sequel comes back as an event.
pub fn start_work(events: &Events, ticket: Option<u64>, work: Work) {
    events.work(move || {
        let sequel = contain(|| Ok(work())).unwrap_or_else(|refusal| Box::new(|_| Err(refusal)));
        Event::Worked(ticket, sequel)
    });
}

pub struct Calls {
    events: Events,
    working: HashMap<u64, Call>,
    tickets: u64,
    waiting: Vec<(Call, Wait)>,
    /// Finished, with facts that have yet to be handed to the store.
    unsubmitted: Vec<(Asker, Answer)>,
    /// Finished, and waiting for the batch with this number.
    unsaved: VecDeque<(u64, Asker, Answer)>,
    stored: Stored,
    /// The batches that the store has yet to report on, each with the revision of the records that it ends at.
    batches: VecDeque<(u64, u64)>,
    ready: Vec<(Asker, Result<Answer>)>,
    /// The results of the latest calls that changed something, by id.
    results: VecDeque<(String, Value)>,
    /// Those of the last server, whose callers may be slow to come back.
    inherited: HashMap<String, Value>,
}

impl Calls {
    pub fn new(events: Events, results: Vec<(String, Value)>) -> Self {
        Self {
            events,
            working: HashMap::new(),
            tickets: 0,
            waiting: Vec::new(),
            unsubmitted: Vec::new(),
            unsaved: VecDeque::new(),
            stored: Stored { tried: 0, logged: Ok(()), written: Ok(()), alerts: Vec::new(), restored: false },
            batches: VecDeque::new(),
            ready: Vec::new(),
            results: VecDeque::new(),
            inherited: results.into_iter().collect(),
        }
    }

    /// Begins a call. A repeat of one that has taken effect gets the first result.
    pub fn begin(&mut self, asker: Asker, cx: &mut Context, step: impl FnOnce(&mut Context) -> RawStep) {
        let own = self.results.iter().find(|(id, _)| *id == asker.id).map(|(_, result)| result);
        match own.or_else(|| self.inherited.get(&asker.id)) {
            Some(result) => self.unsubmitted.push((asker, result.clone().into())),
            None => self.advance(Call { asker, wrote: false }, cx, step),
        }
    }

    /// Goes on with what a worker has returned.
    pub fn resume(&mut self, ticket: Option<u64>, sequel: Sequel, cx: &mut Context) {
        match ticket.and_then(|ticket| self.working.remove(&ticket)) {
            Some(call) => self.advance(call, cx, sequel),
            None => {
                if let Err(refusal) = contain(|| sequel(cx)) {
                    cx.fail("work", None, &refusal);
                }
            }
        }
    }

    fn advance(&mut self, mut call: Call, cx: &mut Context, step: impl FnOnce(&mut Context) -> RawStep) {
        cx.save_pending();
        let before = cx.records.unsaved();
        let outcome = contain(|| step(cx));
        cx.save_pending();
        let result = match &outcome {
            // An answer that carries mail is worked out afresh: the mail stays queued until it is confirmed.
            Ok(CallState::Done(answer)) if cx.records.unsaved() > before && answer.receipt.is_empty() => {
                Some(&answer.result)
            }
            Ok(CallState::Wait(wait)) => wait.interim.as_ref(),
            _ => None,
        };
        if let Some(result) = result {
            call.wrote = true;
            self.remember(&call.asker.id, result, cx);
        }
        self.go_on(call, outcome);
    }

    fn go_on(&mut self, call: Call, step: RawStep) {
        match step {
            Ok(CallState::Done(answer)) => self.finish(call, Ok(answer)),
            Ok(CallState::Wait(wait)) => self.waiting.push((call, wait)),
            Ok(CallState::Work(work)) => {
                self.tickets += 1;
                self.working.insert(self.tickets, call);
                start_work(&self.events, Some(self.tickets), work);
            }
            Err(refusal) => self.finish(call, Err(refusal)),
        }
    }

    fn remember(&mut self, id: &str, result: &Value, cx: &mut Context) {
        if id.is_empty() {
            return;
        }
        cx.records.record_call(id.to_owned(), result.clone());
        self.results.push_back((id.to_owned(), result.clone()));
        self.results.drain(..self.results.len().saturating_sub(CALLS_KEPT));
    }

    fn finish(&mut self, call: Call, outcome: Result<Answer>) {
        match outcome {
            Ok(answer) if call.wrote => self.unsubmitted.push((call.asker, answer)),
            outcome => self.ready.push((call.asker, outcome)),
        }
    }

    /// Finishes the waits whose time has come.
    pub fn check(&mut self, cx: &mut Context) {
        for (call, mut wait) in std::mem::take(&mut self.waiting) {
            match contain(|| (wait.check)(cx).transpose()).transpose() {
                Some(step) => self.go_on(call, step),
                None => self.waiting.push((call, wait)),
            }
        }
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        self.waiting.iter().filter_map(|(_, wait)| wait.deadline).min()
    }

    /// Stops waiting on behalf of those who have gone.
    pub fn cancel(&mut self, gone: impl Fn(&Asker) -> bool) {
        self.waiting.retain(|(call, _)| !gone(&call.asker));
    }

    /// Hands the store what has been recorded.
    pub fn submit(&mut self, cx: &mut Context, store: &mut Store) {
        cx.save_pending();
        if let Some(batch) = cx.records.take_batch() {
            store.submit(batch);
            self.batches.push_back((store.submitted(), cx.records.revision()));
        }
        self.unsaved
            .extend(self.unsubmitted.drain(..).map(|(asker, answer)| (store.submitted(), asker, answer)));
    }

    pub fn stored(&mut self, report: Stored, cx: &mut Context) {
        while let Some((_, revision)) =
            self.batches.pop_front_if(|(batch, _)| *batch <= report.tried && report.logged.is_ok())
        {
            cx.records.saved_revision = revision;
        }
        self.stored = report;
    }

    /// The answers that may be given now.
    pub fn take_ready(&mut self) -> Vec<(Asker, Result<Answer>)> {
        while let Some((_, asker, answer)) =
            self.unsaved.pop_front_if(|(batch, ..)| *batch <= self.stored.tried)
        {
            let outcome =
                self.stored.logged.clone().map(|()| answer).map_err(|Refusal { message, hint, .. }| {
                    refusal!(message, "{hint}; this was done, and is kept in memory until it can be written")
                });
            self.ready.push((asker, outcome));
        }
        std::mem::take(&mut self.ready)
    }
}
