//! The verbs of the bus.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{inbox, post};
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::bus::{Message, Post, Priority, Standing};
use crate::domain::{Address, Fact, Party, Refusal, parcel};
use crate::wire::Answer;

/// Start a thread with another agent, the operator or everyone.
///
/// The reply comes as mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendMessage {
    /// An agent such as `api-`, or `operator`, or `all`.
    to: Address,
    /// One line.
    subject: String,
    /// Markdown. Say what you need, and why.
    #[arg(allow_hyphen_values = true)]
    body: String,
    /// `urgent` interrupts; `normal` comes after their turn; `low` waits to be fetched; `info` asks nothing.
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    priority: Priority,
}

impl Verb for SendMessage {
    const NAME: &str = "send_message";
    const COMMAND: &[&str] = &["mail", "send"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let message = post::compose(cx, &caller.party, self.to, &self.subject, self.body)?;
        let mut result = json!({"id": message.id, "thread": message.thread});
        if let Address::One(to) = &message.to
            && let Some(held) = to.agent().and_then(|to| crate::app::throttle::on(cx, to))
        {
            result["held"] = json!(held);
        }
        post::send(cx, Message { priority: self.priority, ..message });
        Outcome::done(result)
    }

    fn show(result: &Value) -> String {
        let held =
            result["held"]["why"].as_str().map(|why| format!(" It is held: {why}.")).unwrap_or_default();
        format!("Sent, as thread {}.{held}", text(result, "thread"))
    }
}

/// Answer a message.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplyToThread {
    /// The thread's id.
    thread: String,
    /// Markdown.
    #[arg(allow_hyphen_values = true)]
    body: String,
    /// The matter is settled: archive the thread.
    #[arg(long)]
    #[serde(default)]
    close: bool,
}

impl Verb for ReplyToThread {
    const NAME: &str = "reply_to_thread";
    const COMMAND: &[&str] = &["mail", "reply"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let reply = post::compose_reply(cx, &caller.party, cx.records.bus().find(&self.thread)?, self.body)?;
        let result = json!({"id": reply.id, "thread": reply.thread});
        post::send(cx, Message { closing: self.close, ..reply });
        Outcome::done(result)
    }

    fn show(result: &Value) -> String {
        format!("Replied in thread {}.", text(result, "thread"))
    }
}

/// Fetch new mail. Call again while `more` is true.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckInbox {}

impl CheckInbox {
    /// How many bytes one call returns, unless its first message is longer. The CLIs cut long tool results.
    const ROOM: usize = 32 << 10;
    /// About what a message's fields add to its text.
    const ENVELOPE: usize = 200;
}

impl Verb for CheckInbox {
    const NAME: &str = "check_inbox";
    const COMMAND: &[&str] = &["mail", "inbox"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let mut waiting = inbox::deliverable(cx, &caller.party).peekable();
        let (mut taken, mut size) = (Vec::new(), 0);
        while let Some(message) =
            waiting.next_if(|next| taken.is_empty() || size + next.body.len() <= Self::ROOM)
        {
            size += Self::ENVELOPE + message.subject.len() + message.body.len();
            taken.push(message);
        }
        let messages: Vec<_> = taken.iter().map(|message| describe(message)).collect();
        let result = json!({"messages": messages, "more": waiting.peek().is_some()});
        Ok(Outcome::Done(Answer {
            result,
            receipt: taken.iter().map(|message| message.id.clone()).collect(),
        }))
    }

    fn show(result: &Value) -> String {
        let more = (result["more"] == true).then(|| "More is waiting: run this again.".to_owned());
        let shown: Vec<_> = items(result, "messages").map(show_message).chain(more).collect();
        if shown.is_empty() { "No new mail.".to_owned() } else { shown.join("\n\n") }
    }
}

/// Read a whole thread, with each message's state.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadThread {
    /// The thread's id.
    thread: String,
}

impl Verb for ReadThread {
    const NAME: &str = "read_thread";
    const COMMAND: &[&str] = &["mail", "show"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let thread = cx.records.bus().find(&self.thread)?;
        let messages: Vec<_> = thread.posts().iter().map(describe_post).collect();
        let result = json!({"thread": thread.id(), "closed": thread.is_closed(), "messages": messages});
        // This is how the operator reads mail. An agent's comes in order, by its hooks or its inbox.
        let unread =
            cx.records.bus().queued(&Party::Operator).filter(|message| message.thread == *thread.id());
        let receipt =
            unread.filter(|_| caller.party == Party::Operator).map(|message| message.id.clone()).collect();
        Ok(Outcome::Done(Answer { result, receipt }))
    }

    fn show(result: &Value) -> String {
        items(result, "messages").map(show_message).collect::<Vec<_>>().join("\n\n")
    }
}

/// List threads: those that need attention, then recent ones.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListThreads {
    /// List the closed threads too.
    #[arg(long)]
    #[serde(default)]
    archived: bool,
    /// The most to list; 50 unless given.
    #[arg(long)]
    limit: Option<usize>,
}

impl Verb for ListThreads {
    const NAME: &str = "list_threads";
    const COMMAND: &[&str] = &["mail", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let shelves = [Standing::NeedsAttention, Standing::Recent].into_iter();
        let shelves = shelves.chain(self.archived.then_some(Standing::Archived));
        let threads =
            shelves.flat_map(|standing| cx.records.bus().shelf(standing)).take(self.limit.unwrap_or(50));
        let threads = threads.map(|thread| {
            let Message { from, to, subject, priority, .. } = thread.first();
            json!({
                "thread": thread.id(), "from": from, "to": to, "subject": subject, "priority": priority,
                "standing": thread.standing(), "state": thread.last().state(), "messages": thread.posts().len(),
                "updated": thread.updated(),
            })
        });
        Outcome::done(json!({"threads": threads.collect::<Vec<_>>()}))
    }

    fn show(result: &Value) -> String {
        let row = |thread: &Value| {
            let parties = format!("{} → {}", text(thread, "from"), text(thread, "to"));
            let [id, state, subject] = ["thread", "state", "subject"].map(|key| text(thread, key).to_owned());
            vec![id, parties, state, subject]
        };
        table(items(result, "threads").map(row), "No threads. Start one with `fleet mail send`.")
    }
}

/// Archive a thread without replying. Mail in it that is still queued is delivered all the same.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseThread {
    /// The thread's id.
    thread: String,
}

impl Verb for CloseThread {
    const NAME: &str = "close_thread";
    const COMMAND: &[&str] = &["mail", "close"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let thread = cx.records.bus().find(&self.thread)?;
        let (id, first) = (thread.id().clone(), thread.first());
        if caller.agent().is_some() && first.from != caller.party && !first.recipients.contains(&caller.party)
        {
            return Err(Refusal::new(
                format!("{} has no part in thread {id}", caller.party),
                "leave it to those who do",
            ));
        }
        if caller.party == Party::Operator {
            let ids: Vec<_> = thread.posts().iter().map(|post| post.message.id.clone()).collect();
            inbox::confirm(cx, &Party::Operator, &ids);
        }
        cx.record(Fact::Closed { thread: id.clone(), by: caller.party.clone() });
        Outcome::done(json!({"thread": id}))
    }
}

fn describe(message: &Message) -> Value {
    let Message { id, thread, from, priority, subject, body, verified, .. } = message;
    json!({
        "id": id, "thread": thread, "from": from, "verified": verified, "note": parcel::provenance(message),
        "priority": priority, "subject": subject, "body": body,
    })
}

fn describe_post(post: &Post) -> Value {
    let mut described = describe(&post.message);
    described["to"] = json!(post.message.to);
    described["date"] = json!(post.message.date);
    described["state"] = json!(post.state());
    described["states"] =
        post.states().map(|(party, state)| (party.to_string(), json!(state))).collect::<Map<_, _>>().into();
    described
}

fn show_message(message: &Value) -> String {
    let [from, note, thread, subject, body] =
        ["from", "note", "thread", "subject", "body"].map(|key| text(message, key));
    let state = message["state"].as_str().map(|state| format!(", {state}")).unwrap_or_default();
    // Indented, so that no line of a body can pass for the heading of another message.
    let body: String = body.lines().map(|line| format!("\n    {line}")).collect();
    format!("From {from} ({note})\nThread {thread}, {}{state}: {subject}{body}", text(message, "priority"))
}
