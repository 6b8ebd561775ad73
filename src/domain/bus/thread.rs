//! A conversation, and how far each of its messages has got.

use super::{MailState, Message, Priority, ThreadId};
use crate::domain::Address;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;

/// A message and its state with each recipient.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Post {
    pub message: Message,
    /// In the order of `message.recipients`.
    states: Vec<MailState>,
}

impl Post {
    pub fn states(&self) -> impl Iterator<Item = (&Party, MailState)> {
        self.message.recipients.iter().zip(self.states.iter().copied())
    }

    pub fn state_with(&self, party: &Party) -> Option<MailState> {
        self.states().find(|(recipient, _)| *recipient == party).map(|(_, state)| state)
    }

    /// The state with the recipient who is furthest behind.
    pub fn state(&self) -> MailState {
        self.states.iter().copied().min().unwrap_or(MailState::Delivered)
    }

    /// Puts `to` in the place of `from`, and says whether the message is new to it.
    pub(super) fn readdress(&mut self, from: &Party, to: &Party) -> bool {
        let Some(place) = self.message.recipients.iter().position(|recipient| recipient == from) else {
            return false;
        };
        let is_new = self.message.from != *to && self.state_with(to).is_none();
        self.states[place] = if is_new { MailState::Queued } else { MailState::Answered };
        if is_new {
            self.message.recipients[place] = to.clone();
        }
        is_new
    }

    /// Undoes its delivery to `party`, and says whether there was one to undo.
    pub(super) fn take_back(&mut self, party: &Party) -> bool {
        let place = self.message.recipients.iter().position(|recipient| recipient == party);
        let Some(place) = place.filter(|place| self.states[*place] == MailState::Delivered) else {
            return false;
        };
        self.states[place] = MailState::Queued;
        true
    }

    pub(super) fn advance(&mut self, party: &Party, to: MailState) {
        if let Some(place) = self.message.recipients.iter().position(|recipient| recipient == party) {
            self.states[place] = self.states[place].max(to);
        }
    }
}

/// The part of the bus panel in which a thread belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The operator has something to read or answer, or something urgent is unanswered.
    NeedsAttention,
    Recent,
    Archived,
}

/// One message and its replies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// Never empty.
    posts: Vec<Post>,
    closed: bool,
}

impl Thread {
    pub(super) fn new(first: Message) -> Self {
        let mut thread = Self { posts: Vec::new(), closed: false };
        thread.push(first);
        thread
    }

    /// A thread as it was filed, unless it has no message.
    pub fn of(posts: impl Iterator<Item = (Message, Vec<MailState>)>, closed: bool) -> Option<Self> {
        let post = |(message, mut states): (Message, Vec<MailState>)| {
            states.resize(message.recipients.len(), MailState::Delivered);
            Post { message, states }
        };
        Some(Self { posts: posts.map(post).collect(), closed }).filter(|thread| !thread.posts.is_empty())
    }

    /// Takes in a later filing of the same thread.
    pub fn absorb(&mut self, later: Self) {
        self.posts.retain(|own| later.posts.iter().all(|post| post.message.id != own.message.id));
        self.posts.extend(later.posts);
        self.closed = later.closed;
    }

    /// The same as one who has it from a team sees it: closed, with nothing left to deliver or to answer.
    pub fn shared_by(mut self, person: &str) -> Self {
        for Post { message, states } in &mut self.posts {
            message.person = Some(Message::subject_from(message.person.as_deref().unwrap_or(person)));
            states.fill(MailState::Answered);
        }
        Self { closed: true, ..self }
    }

    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &Message> + Clone {
        self.posts.iter().map(|post| &post.message)
    }

    /// Gives each message its text, and returns how many have none.
    pub fn fill(&mut self, fill: impl Fn(&mut Message) -> bool) -> usize {
        let mut missing = 0;
        for Post { message, .. } in &mut self.posts {
            if !fill(message) {
                (message.subject, missing) = ("(its file is gone)".to_owned(), missing + 1);
            }
        }
        missing
    }

    /// Who has written in it, or been written to.
    pub fn parties(&self) -> BTreeSet<&Party> {
        self.messages().flat_map(|message| message.recipients.iter().chain([&message.from])).collect()
    }

    pub fn id(&self) -> &ThreadId {
        let Message { thread, .. } = self.first();
        thread
    }

    pub fn posts(&self) -> &[Post] {
        &self.posts
    }

    pub fn first(&self) -> &Message {
        &self.posts[0].message
    }

    pub fn last(&self) -> &Post {
        &self.posts[self.posts.len() - 1]
    }

    pub fn updated(&self) -> Timestamp {
        self.last().message.date
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// The question that the operator has yet to answer.
    pub fn open_question(&self) -> Option<&Message> {
        let first = &self.posts[0];
        let open = first.message.options.is_some() && first.state() != MailState::Answered && !self.closed;
        open.then_some(&first.message)
    }

    /// The oldest message that the operator has yet to read. A note asks for nothing, so does not count.
    pub fn unread_by_operator(&self) -> Option<&Message> {
        let unread =
            self.posts.iter().filter(|post| post.state_with(&Party::Operator) == Some(MailState::Queued));
        unread.map(|post| &post.message).find(|message| message.priority != Priority::Info)
    }

    pub fn standing(&self) -> Standing {
        let first = &self.posts[0];
        let urgent = first.message.priority == Priority::Urgent && first.state() != MailState::Answered;
        if self.open_question().is_some() || self.unread_by_operator().is_some() || (urgent && !self.closed) {
            Standing::NeedsAttention
        } else if self.closed {
            Standing::Archived
        } else {
            Standing::Recent
        }
    }

    /// Who gets a reply from `sender`: whoever asked, whoever was asked, and whoever spoke last.
    /// An answer to a broadcast goes to the asker alone.
    pub fn reply_recipients(&self, sender: &Party) -> Vec<Party> {
        let first = self.first();
        let mut parties = vec![first.from.clone()];
        if first.to != Address::All || first.from == *sender {
            parties.extend(first.recipients.iter().cloned());
            let speakers = self.posts.iter().rev().map(|post| &post.message.from);
            parties.extend(speakers.into_iter().find(|speaker| *speaker != sender).cloned());
        }
        let mut recipients = Vec::new();
        for party in parties {
            if party != *sender && party != Party::Fleet && !recipients.contains(&party) {
                recipients.push(party);
            }
        }
        recipients
    }

    pub(super) fn push(&mut self, message: Message) {
        // A dropped file cannot answer for the operator, nor take mail out of anyone's queue.
        if message.verified || message.from != Party::Operator {
            for post in &mut self.posts {
                // A follow-up that an agent has yet to be given stays queued; the operator sees the whole thread.
                let seen = message.from == Party::Operator
                    || (message.verified && !post.message.is_reply())
                    || post.state_with(&message.from) == Some(MailState::Delivered);
                if seen {
                    post.advance(&message.from, MailState::Answered);
                }
            }
        }
        self.closed = message.closing;
        self.posts.push(Post { states: vec![MailState::Queued; message.recipients.len()], message });
    }

    pub(super) fn post_mut(&mut self, place: usize) -> &mut Post {
        &mut self.posts[place]
    }

    pub(super) fn close(&mut self) {
        self.closed = true;
    }

    pub fn rename(&mut self, renaming: &Renaming) {
        // A colleague's agents keep their names, whatever ours are called.
        if self.first().person.is_some() {
            return;
        }
        for Post { message, .. } in &mut self.posts {
            renaming.address(&mut message.to);
            message.recipients.iter_mut().chain([&mut message.from]).for_each(|party| renaming.party(party));
        }
    }
}
