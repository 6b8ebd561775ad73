//! The verbs of the bus.

use super::view::MessageView;
use super::{inbox, post, recall};
use crate::app::prelude::*;
use crate::app::throttle::{self, Hold};
use crate::domain::bus::{MailState, Standing, Thread};

/// Start a thread.
///
/// The reply comes as mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SendMessage {
    /// An agent, `operator` or `all`.
    pub to: Address,
    /// One line.
    pub subject: String,
    /// Markdown. Say what you need, and why.
    #[arg(allow_hyphen_values = true)]
    pub body: String,
    /// `urgent` interrupts; `normal` comes after their turn; `low` waits to be fetched; `info` asks nothing.
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    pub priority: Priority,
}

output! { Sent { id: MessageId, thread: ThreadId, held?: Option<Hold> } }

impl Verb for SendMessage {
    type Output = Sent;
    const NAME: &str = "send_message";
    const COMMAND: &[&str] = &["mail", "send"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::Adds;
    const WITNESS: Witnessed = Some((Move::Prompt, &["to", "subject"]));

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Sent> {
        let message = post::compose(cx, &caller.party, self.to, &self.subject, self.body)?;
        let held =
            if let Address::One(Party::Agent(to)) = &message.to { throttle::hold(cx, to) } else { None };
        let sent = Sent { id: message.id.clone(), thread: message.thread.clone(), held };
        post::send(cx, Message { priority: self.priority, ..message });
        Outcome::done(sent)
    }

    fn show(sent: Sent) -> String {
        let held = sent.held.map(|hold| format!(" It is held: {}.", hold.why));
        format!("Sent, as thread {}.{}", sent.thread, cell(held))
    }
}

/// Answer a message.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReplyToThread {
    /// The thread's id.
    pub thread: String,
    /// Markdown.
    #[arg(allow_hyphen_values = true)]
    pub body: String,
    /// The matter is settled: archive the thread.
    #[arg(long)]
    #[serde(default)]
    pub close: bool,
}

impl Verb for ReplyToThread {
    type Output = Sent;
    const NAME: &str = "reply_to_thread";
    const COMMAND: &[&str] = &["mail", "reply"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::Adds;
    const WITNESS: Witnessed = Some((Move::Prompt, &["thread"]));

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Sent> {
        let (from, id) = (caller.party.clone(), self.thread.clone());
        recall::with_thread(cx, &id, move |cx| {
            let reply = post::compose_reply(cx, &from, cx.records.bus.find(&self.thread)?, self.body)?;
            let result = Sent { id: reply.id.clone(), thread: reply.thread.clone(), held: None };
            post::send(cx, Message { closing: self.close, ..reply });
            Outcome::done(result)
        })
    }

    fn show(sent: Sent) -> String {
        format!("Replied in thread {}.", sent.thread)
    }
}

/// Fetch new mail. Call again while `more` is true.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CheckInbox {}

impl CheckInbox {
    /// How many bytes one call returns, unless its first message is longer. The CLIs cut long tool results.
    const ROOM: usize = 32 << 10;
    /// About what a message's fields add to its text.
    const ENVELOPE: usize = 200;
}

output! { Inbox { messages: Vec<MessageView>, more: bool } }

impl Verb for CheckInbox {
    type Output = Inbox;
    const NAME: &str = "check_inbox";
    const COMMAND: &[&str] = &["mail", "inbox"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::Adds;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Inbox> {
        let mut waiting = inbox::deliverable(cx, &caller.party).peekable();
        let (mut taken, mut size) = (Vec::new(), 0);
        while let Some(message) =
            waiting.next_if(|next| taken.is_empty() || size + next.body.len() <= Self::ROOM)
        {
            size += Self::ENVELOPE + message.subject.len() + message.body.len();
            taken.push(message);
        }
        let inbox = Inbox {
            messages: taken.iter().copied().map(MessageView::of).collect(),
            more: waiting.peek().is_some(),
        };
        Outcome::done_with_mail(inbox, taken.iter().map(|message| message.id.clone()).collect())
    }

    fn show(inbox: Inbox) -> String {
        let more = inbox.more.then(|| "More is waiting: run this again.".to_owned());
        let shown: Vec<_> = inbox.messages.into_iter().map(MessageView::show).chain(more).collect();
        if shown.is_empty() { "No new mail.".to_owned() } else { shown.join("\n\n") }
    }
}

/// Read a whole thread.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReadThread {
    /// The thread's id.
    pub thread: String,
}

output! { WholeThread { thread: ThreadId, closed: bool, messages: Vec<MessageView> } }

impl Verb for ReadThread {
    type Output = WholeThread;
    const NAME: &str = "read_thread";
    const COMMAND: &[&str] = &["mail", "show"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::None;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<WholeThread> {
        let whole = |thread: &Thread| WholeThread {
            thread: thread.id().clone(),
            closed: thread.is_closed(),
            messages: thread.posts().iter().map(MessageView::of_post).collect(),
        };
        let Ok(thread) = cx.records.bus.find(&self.thread) else {
            let fetch = recall::fetch(cx, &self.thread);
            return Outcome::compute(move || Ok(whole(&fetch()?)));
        };
        // This is how the operator reads mail. An agent's comes in order, by its hooks or its inbox.
        let unread =
            thread.posts().iter().filter(|post| post.state_with(&Party::Operator) == Some(MailState::Queued));
        let receipt =
            unread.filter(|_| caller.party == Party::Operator).map(|post| post.message.id.clone()).collect();
        Outcome::done_with_mail(whole(thread), receipt)
    }

    fn show(thread: WholeThread) -> String {
        thread.messages.into_iter().map(MessageView::show).collect::<Vec<_>>().join("\n\n")
    }
}

/// List threads: those that need you, then recent ones.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListThreads {
    /// List the closed and the filed threads too.
    #[arg(long)]
    #[serde(default)]
    archived: bool,
    /// The most to list; 50 unless given.
    #[arg(long)]
    limit: Option<usize>,
}

output! { ThreadList { threads: Vec<ThreadRow> } }

output! { ThreadRow {
    thread: ThreadId, from: Party, to: Address, subject: String, priority: Priority, standing: Standing,
    state: MailState, messages: usize, updated: Timestamp,
} }

impl Verb for ListThreads {
    type Output = ThreadList;
    const NAME: &str = "list_threads";
    const COMMAND: &[&str] = &["mail", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<ThreadList> {
        let shelves = [Standing::NeedsAttention, Standing::Recent].into_iter();
        let shelves = shelves.chain(self.archived.then_some(Standing::Archived));
        let row = |thread: &Thread, standing| {
            let Message { from, to, subject, priority, .. } = thread.first().clone();
            let (state, updated, messages) = (thread.last().state(), thread.updated(), thread.posts().len());
            ThreadRow {
                thread: thread.id().clone(),
                from,
                to,
                subject,
                priority,
                standing,
                state,
                messages,
                updated,
            }
        };
        let (limit, archive) = (self.limit.unwrap_or(50), cx.presence.documents.clone());
        let at_hand = shelves.flat_map(|standing| cx.records.bus.shelf(standing)).take(limit);
        let mut threads: Vec<_> = at_hand.map(|thread| row(thread, thread.standing())).collect();
        if !self.archived || threads.len() == limit || !cx.paths.has_home() {
            return Outcome::done(ThreadList { threads });
        }
        Outcome::compute(move || {
            let listed: BTreeSet<_> = threads.iter().map(|it| it.thread.clone()).collect();
            let filed = archive.latest(limit)?.into_iter().filter(|thread| !listed.contains(thread.id()));
            threads.extend(filed.map(|thread| row(&thread, Standing::Archived)).take(limit - listed.len()));
            Ok(ThreadList { threads })
        })
    }

    fn show(list: ThreadList) -> String {
        let row = |it: &ThreadRow| row![it.thread, format!("{} → {}", it.from, it.to), it.state, it.subject];
        table(list.threads.iter().map(row), "No threads. Start one with `fleet mail send`.")
    }
}

/// Archive a thread without replying. Mail in it that is still queued is delivered all the same.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CloseThread {
    /// The thread's id.
    pub thread: String,
}

output! { ClosedThread { thread: ThreadId } }

impl Verb for CloseThread {
    type Output = ClosedThread;
    const NAME: &str = "close_thread";
    const COMMAND: &[&str] = &["mail", "close"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<ClosedThread> {
        let (caller, id) = (caller.clone(), self.thread.clone());
        recall::with_thread(cx, &id, move |cx| self.close(&caller, cx))
    }
}

impl CloseThread {
    fn close(self, caller: &Caller, cx: &mut Context) -> Step<ClosedThread> {
        let thread = cx.records.bus.find(&self.thread)?;
        let (id, first) = (thread.id().clone(), thread.first());
        if caller.agent().is_some() && first.from != caller.party && !first.recipients.contains(&caller.party)
        {
            refuse!(format!("{} has no part in thread {id}", caller.party), "leave it to those who do");
        }
        if caller.party == Party::Operator {
            let ids: Vec<_> = thread.posts().iter().map(|post| post.message.id.clone()).collect();
            inbox::confirm(cx, &Party::Operator, &ids);
        }
        cx.record(Fact::Closed { thread: id.clone(), by: caller.party.clone() });
        Outcome::done(ClosedThread { thread: id })
    }
}
