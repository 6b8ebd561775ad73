//! Threads leave the bus once they are settled and old, and come back if somebody replies.

use super::queue::Place;
use super::{Bus, MailState, Message, Priority, Standing, Thread, ThreadId};
use crate::domain::Party;

impl Bus {
    /// Whether nobody has anything to read or to answer in it. A note that the operator never opened does not count.
    fn is_settled(&self, place: usize, thread: &Thread) -> bool {
        let is_awaited = |message: &Message, party: &Party| {
            (*party != Party::Operator || message.priority != Priority::Info)
                && self.queues.get(party).is_some_and(|queue| queue.contains(&self.places[&message.id]))
        };
        let first = thread.first();
        let is_asked = |party: &Party| {
            self.questions.get(&(first.from.clone(), party.clone())).is_some_and(|open| open.contains(&place))
        };
        !self.decisions.contains(&place)
            && !first.recipients.iter().any(is_asked)
            && !thread
                .messages()
                .any(|message| message.recipients.iter().any(|party| is_awaited(message, party)))
    }

    /// The settled threads but for the latest `kept`, the longest untouched first.
    pub fn fit_to_file(&self, kept: usize) -> Vec<&Thread> {
        let shelves = [Standing::Recent, Standing::Archived].map(|standing| &self.shelves[standing as usize]);
        let mut settled: Vec<_> = shelves.into_iter().flatten().collect();
        settled.retain(|(_, place)| self.is_settled(**place, &self.threads[place]));
        settled.sort_unstable();
        settled.truncate(settled.len().saturating_sub(kept));
        settled.into_iter().map(|(_, place)| &self.threads[place]).collect()
    }

    /// How many messages there have ever been.
    pub fn serial(&self) -> usize {
        self.serial
    }

    pub(in crate::domain) fn remove(&mut self, id: &ThreadId) {
        let Some(place) = self.thread_places.remove(id) else { return };
        self.unshelve(place);
        self.decisions.remove(&place);
        let Some(thread) = self.threads.remove(&place) else { return };
        for message in thread.messages() {
            self.reminded.remove(&message.id);
            let Some(own) = self.places.remove(&message.id) else { continue };
            for party in &message.recipients {
                if let Some(queue) = self.queues.get_mut(party) {
                    queue.remove(&own);
                }
                if let Some(debts) = self.debts.get_mut(party) {
                    debts.remove(&place);
                }
            }
        }
        thread.parties().into_iter().for_each(|party| self.release(party));
    }

    /// Puts a filed thread back. Nothing in it is delivered again.
    pub(in crate::domain) fn recall(&mut self, thread: &Thread) {
        let settled = |state: MailState| state.max(MailState::Delivered);
        let posts = thread
            .posts()
            .iter()
            .map(|post| (post.message.clone(), post.states().map(|(_, it)| settled(it)).collect()));
        let Some(thread) = Thread::of(posts, thread.is_closed()) else { return };
        let place = self.serial;
        if self.thread_places.contains_key(thread.id())
            || thread.messages().any(|it| self.places.contains_key(&it.id))
        {
            return;
        }
        for (post, Message { id, priority, .. }) in thread.messages().enumerate() {
            self.places
                .insert(id.clone(), Place { serial: self.serial, thread: place, post, priority: *priority });
            self.serial += 1;
        }
        self.thread_places.insert(thread.id().clone(), place);
        if thread.first().is_decision() {
            self.decisions.insert(place);
        }
        self.threads.insert(place, thread);
        self.shelve(place);
    }

    /// Gives each message its text, and returns how many have none. A thread with none at all is dropped.
    pub(in crate::domain) fn fill(&mut self, fill: impl Fn(&mut Message) -> bool) -> usize {
        let (mut missing, mut hollow) = (0, Vec::new());
        for (place, thread) in &mut self.threads {
            let lacking = thread.fill(&fill);
            if lacking == thread.posts().len() {
                hollow.push(thread.id().clone());
            }
            if thread.first().is_decision() {
                self.decisions.insert(*place);
            }
            missing += lacking;
        }
        hollow.iter().for_each(|id| self.remove(id));
        missing
    }
}
