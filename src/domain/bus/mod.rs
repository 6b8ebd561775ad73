//! The bus: every thread, and what each party has yet to be given.

mod filing;
pub mod loop_guard;
pub mod mentions;
mod message;
mod queue;
mod thread;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::queue::{Place, Queue};
use super::memory::wakes_a_sleeper;
use super::renaming::Renaming;
use super::{Party, Refusal, refusal};

pub use message::{MailState, Message, MessageId, Priority, ThreadId};
pub use thread::{Post, Standing, Thread};

/// The mail that is at hand: all that is unsettled or recent, and every decision. The rest has been filed.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Bus {
    /// By the serial of their first message.
    threads: BTreeMap<usize, Thread>,
    /// How many messages there have ever been.
    serial: usize,
    places: HashMap<MessageId, Place>,
    thread_places: HashMap<ThreadId, usize>,
    queues: HashMap<Party, Queue>,
    /// For each priority, those for whom mail is queued that could wake a sleeper.
    called: [BTreeSet<Party>; Priority::ALL.len()],
    /// The open threads that each party has been given the start of, and has not answered.
    debts: HashMap<Party, BTreeSet<usize>>,
    /// By asker and asked: the open threads in which an agent has yet to get its answer.
    #[serde(with = "crate::domain::pairs")]
    questions: BTreeMap<(Party, Party), BTreeSet<usize>>,
    /// Known only once the messages have their subjects.
    #[serde(skip)]
    decisions: BTreeSet<usize>,
    reminded: BTreeSet<MessageId>,
    /// For each standing, its threads by the serial of their last message.
    shelves: [BTreeMap<usize, usize>; 3],
}

pub fn no_such_thread(id: &str) -> Refusal {
    let shown: String = id.chars().take(70).collect();
    refusal!(
        "there is no thread {shown:?}",
        "use the thread id that came with the message; fleet mail list shows them all"
    )
}

impl Bus {
    pub fn thread(&self, id: &ThreadId) -> Option<&Thread> {
        self.thread_places.get(id).map(|&place| &self.threads[&place])
    }

    /// The thread with this id, or that holds the message with it.
    pub fn find(&self, id: &str) -> Result<&Thread, Refusal> {
        let thread_of =
            |id: MessageId| self.thread(&id).or_else(|| self.thread(&self.post(&id)?.message.thread));
        MessageId::parse(id).and_then(thread_of).ok_or_else(|| no_such_thread(id))
    }

    pub fn post(&self, id: &MessageId) -> Option<&Post> {
        self.places.get(id).map(|place| self.at(*place))
    }

    /// The oldest first.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = &Thread> {
        self.threads.values()
    }

    fn thread_mut(&mut self, place: usize) -> &mut Thread {
        self.threads.get_mut(&place).expect("no place outlasts its thread")
    }

    /// The threads of one standing, the latest first.
    pub fn shelf(&self, standing: Standing) -> impl ExactSizeIterator<Item = &Thread> {
        self.shelves[standing as usize].values().rev().map(|&place| &self.threads[&place])
    }

    /// How many messages `party` has yet to be given.
    pub fn count_queued(&self, party: &Party) -> usize {
        self.queues.get(party).map_or(0, Queue::len)
    }

    /// What `party` has yet to be given, the oldest first.
    pub fn queued(&self, party: &Party) -> impl Iterator<Item = &Message> + use<'_> {
        self.queued_among(party, |_| true)
    }

    /// The same, of the `wanted` priorities.
    pub fn queued_among<F: Fn(Priority) -> bool>(
        &self,
        party: &Party,
        wanted: F,
    ) -> impl DoubleEndedIterator<Item = &Message> + use<'_, F> {
        let places = self.queues.get(party).map(|queue| queue.among(wanted)).unwrap_or_default();
        places.map(|place| &self.at(*place).message)
    }

    /// Those for whom mail of this priority is queued that could wake a sleeper.
    pub fn called(&self, priority: Priority) -> impl Iterator<Item = &Party> {
        self.called[priority as usize].iter()
    }

    /// Takes `party` out of `called`, wherever the last mail that put it there has left its queue.
    fn release(&mut self, party: &Party) {
        for priority in Priority::ALL {
            if self.called[priority as usize].contains(party)
                && !self.queued_among(party, |other| other == priority).any(wakes_a_sleeper)
            {
                self.called[priority as usize].remove(party);
            }
        }
    }

    /// The first messages of the threads that `party` has yet to answer, the oldest first.
    pub fn owed(&self, party: &Party) -> impl Iterator<Item = &Message> + use<'_> {
        self.debts.get(party).into_iter().flatten().map(|&thread| self.threads[&thread].first())
    }

    /// Each agent's oldest unanswered question to each other party, and who that is.
    pub fn questions(&self) -> impl Iterator<Item = (&Message, &Party)> {
        self.questions
            .iter()
            .filter_map(|((_, asked), threads)| Some((self.threads[threads.first()?].first(), asked)))
    }

    /// The latest first.
    pub fn decisions(&self) -> impl ExactSizeIterator<Item = &Message> {
        self.decisions.iter().rev().map(|&thread| self.threads[&thread].first())
    }

    /// The mail for `party` alone that it has yet to answer or be given.
    pub fn unanswered(&self, party: &Party) -> Vec<MessageId> {
        let queued = self.queued(party).filter(|message| message.is_direct());
        self.owed(party).chain(queued).map(|message| message.id.clone()).collect()
    }

    /// Queues a message for `to` in place of `from`, unless `to` wrote it or has it already.
    pub(super) fn readdress(&mut self, id: &MessageId, from: &Party, to: &Party) {
        let Some(&place) = self.places.get(id) else { return };
        self.unshelve(place.thread);
        self.queues.entry(from.clone()).or_default().remove(&place);
        self.debts.entry(from.clone()).or_default().remove(&place.thread);
        if self.thread_mut(place.thread).post_mut(place.post).readdress(from, to) {
            self.enqueue(place, to);
        }
        self.release(from);
        self.shelve(place.thread);
    }

    pub fn was_reminded(&self, id: &MessageId) -> bool {
        self.reminded.contains(id)
    }

    pub(super) fn remind(&mut self, ids: Vec<MessageId>) {
        self.reminded.extend(ids);
    }

    fn at(&self, place: Place) -> &Post {
        &self.threads[&place.thread].posts()[place.post]
    }

    fn enqueue(&mut self, place: Place, to: &Party) {
        self.queues.entry(to.clone()).or_default().insert(place);
        if wakes_a_sleeper(&self.at(place).message) {
            self.called[place.priority as usize].insert(to.clone());
        }
    }

    /// Adds a message. One whose id is known is a repeat, and is dropped.
    pub(super) fn add(&mut self, message: Message) {
        if self.places.contains_key(&message.id) {
            return;
        }
        let (id, sender, recipients) = (message.id.clone(), message.from.clone(), message.recipients.clone());
        let priority = message.priority;
        let known = self.thread_places.get(&message.thread).copied();
        let thread = known.unwrap_or(self.serial);
        if known.is_some() {
            self.unshelve(thread);
            self.thread_mut(thread).push(message);
        } else {
            self.thread_places.insert(message.thread.clone(), thread);
            if message.is_decision() {
                self.decisions.insert(thread);
            }
            self.threads.insert(thread, Thread::new(message));
        }
        let posts = self.threads[&thread].posts();
        if let Some(queue) = self.queues.get_mut(&sender) {
            let taken = posts.iter().filter(|post| post.state_with(&sender) != Some(MailState::Queued));
            taken.filter_map(|post| self.places.get(&post.message.id)).for_each(|place| queue.remove(place));
        }
        let place = Place { serial: self.serial, thread, post: posts.len() - 1, priority };
        self.places.insert(id, place);
        self.serial += 1;
        self.release(&sender);
        for recipient in &recipients {
            self.enqueue(place, recipient);
        }
        self.shelve(thread);
    }

    pub(super) fn deliver(&mut self, id: &MessageId, to: &Party) {
        let Some(&place) = self.places.get(id) else { return };
        self.unshelve(place.thread);
        self.thread_mut(place.thread).post_mut(place.post).advance(to, MailState::Delivered);
        self.shelve(place.thread);
        if let Some(queue) = self.queues.get_mut(to) {
            queue.remove(&place);
        }
        self.release(to);
    }

    pub(super) fn requeue(&mut self, id: &MessageId, to: &Party) {
        let Some(&place) = self.places.get(id) else { return };
        self.unshelve(place.thread);
        if self.thread_mut(place.thread).post_mut(place.post).take_back(to) {
            self.enqueue(place, to);
        }
        self.shelve(place.thread);
    }

    pub(super) fn close(&mut self, id: &ThreadId) {
        let Some(&thread) = self.thread_places.get(id) else { return };
        self.unshelve(thread);
        self.thread_mut(thread).close();
        self.shelve(thread);
    }

    /// Empties the queue of one who has left, so that a namesake gets none of it. The threads stay.
    pub(super) fn forget(&mut self, party: &Party) {
        self.queues.remove(party);
        self.debts.remove(party);
        self.questions.retain(|(asker, asked), _| asker != party && asked != party);
        self.release(party);
    }

    fn shelf_and_key(&self, thread: usize) -> (usize, usize) {
        let thread = &self.threads[&thread];
        (thread.standing() as usize, self.places[&thread.last().message.id].serial)
    }

    fn shelve(&mut self, thread: usize) {
        let (shelf, key) = self.shelf_and_key(thread);
        self.shelves[shelf].insert(key, thread);
        let (first, is_open) = (&self.threads[&thread].posts()[0], !self.threads[&thread].is_closed());
        for (party, state) in first.states().filter(|_| first.message.is_direct()) {
            let debts = self.debts.entry(party.clone()).or_default();
            if is_open && state == MailState::Delivered {
                debts.insert(thread)
            } else {
                debts.remove(&thread)
            };
            if is_open && state != MailState::Answered && first.message.expects_an_answer() {
                self.questions.entry((first.message.from.clone(), party.clone())).or_default().insert(thread);
            }
        }
    }

    fn unshelve(&mut self, thread: usize) {
        let (shelf, key) = self.shelf_and_key(thread);
        self.shelves[shelf].remove(&key);
        let first = self.threads[&thread].first();
        for asked in first.recipients.iter().filter(|_| first.expects_an_answer()) {
            let pair = (first.from.clone(), asked.clone());
            if self.questions.get_mut(&pair).is_some_and(|open| open.remove(&thread) && open.is_empty()) {
                self.questions.remove(&pair);
            }
        }
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        self.forget(&renaming.to.party());
        self.threads.values_mut().for_each(|thread| thread.rename(renaming));
        Renaming::rekey(&mut self.queues, |(party, _)| renaming.party(party));
        Renaming::rekey(&mut self.debts, |(party, _)| renaming.party(party));
        Renaming::rekey(&mut self.questions, |((asker, asked), _)| {
            [asker, asked].into_iter().for_each(|party| renaming.party(party))
        });
        self.called.iter_mut().for_each(|called| Renaming::rekey(called, |party| renaming.party(party)));
    }
}
