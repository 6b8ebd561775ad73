//! Putting a message on the bus.

use crate::app::prelude::*;
use crate::domain::bus::Thread;
use crate::os::process;

/// The first message of a new thread, checked and ready to [`send`].
pub fn compose(cx: &Context, from: &Party, to: Address, subject: &str, body: String) -> Result<Message> {
    Message::check_body(&body)?;
    let roster = &cx.records.roster;
    let recipients: Vec<Party> = match &to {
        Address::All => roster.iter().map(|agent| agent.party()).filter(|party| party != from).collect(),
        Address::One(Party::Agent(prefix)) if roster.get(prefix).is_none() => {
            let known = roster.iter().map(|agent| agent.prefix.as_str()).chain(["operator", "all"]);
            let hint = "list_fleet (fleet agent list) names the agents; `operator` and `all` work too";
            return Err(Refusal::unknown("agent", prefix.as_str(), known, hint));
        }
        Address::One(Party::Fleet) => refuse!("fleet reads no mail", "write to `operator`"),
        Address::One(party) => vec![party.clone()],
    };
    refuse_if!(recipients.is_empty(), "there is no other agent to write to", "spawn one first");
    let subject = Message::subject_from(subject);
    refuse_if!(subject.is_empty(), "the subject is empty", "say in a few words what the message is about");
    Ok(draft(cx, from, to, recipients, subject, body))
}

/// A reply, checked and ready to [`send`]. It has the priority with which its thread began, but never interrupts.
pub fn compose_reply(cx: &Context, from: &Party, thread: &Thread, body: String) -> Result<Message> {
    Message::check_body(&body)?;
    super::recall::check_ours(thread)?;
    let first = thread.first();
    let recipients = thread.reply_recipients(from);
    let to = match recipients.as_slice() {
        [] => Address::One(first.from.clone()),
        _ if first.to == Address::All && first.from == *from => Address::All,
        [one, ..] => Address::One(one.clone()),
    };
    let subject = Message::subject_from(&format!("Re: {}", first.subject));
    let priority = first.priority.max(Priority::Normal);
    // It answers whoever began the thread, or has just asked something back.
    let last = &thread.last().message;
    let awaited =
        first.to != Address::All && (first.from != *from || (last.from != *from && last.body.contains('?')));
    Ok(Message {
        thread: thread.id().clone(),
        priority,
        awaited,
        ..draft(cx, from, to, recipients, subject, body)
    })
}

fn draft(
    cx: &Context,
    from: &Party,
    to: Address,
    recipients: Vec<Party>,
    subject: String,
    body: String,
) -> Message {
    let id = MessageId::from_bits(process::random());
    Message {
        thread: id.clone(),
        id,
        from: from.clone(),
        to,
        recipients,
        priority: Priority::Normal,
        date: cx.now,
        verified: true,
        closing: false,
        awaited: false,
        options: None,
        person: None,
        subject,
        body,
    }
}

pub fn send(cx: &mut Context, message: Message) {
    for recipient in message.recipients.iter().filter_map(Party::agent) {
        if let Some(cli) = cx.panes.cli_mut(recipient) {
            cli.mail.courier.more_came();
        }
    }
    let text = format!("{}: {}", message.to, message.subject);
    let event = Event::new(cx.now, message.from.clone(), EventKind::Message, &text);
    cx.timeline.push(Event { thread: Some(message.thread.clone()), ..event });
    cx.record(Fact::Sent(message.clone()));
    super::loop_guard::guard(cx, &message);
}

/// Sends an agent a notice of fleet's own. One that has left the fleet gets none.
pub fn notify(
    cx: &mut Context,
    to: &Prefix,
    priority: Priority,
    subject: &str,
    body: String,
) -> Option<MessageId> {
    let message = compose(cx, &Party::Fleet, Address::One(to.party()), subject, body).ok()?;
    let id = message.id.clone();
    send(cx, Message { priority, ..message });
    Some(id)
}

/// The same for what it waits for, or must act on. This wakes a sleeper too.
pub fn rouse(cx: &mut Context, to: &Prefix, subject: &str, body: String) -> Option<MessageId> {
    let message = compose(cx, &Party::Fleet, Address::One(to.party()), subject, body).ok()?;
    let id = message.id.clone();
    send(cx, Message { awaited: true, ..message });
    Some(id)
}

/// Closes a thread whose matter has gone, and with it any need to read it.
pub fn settle(cx: &mut Context, id: &ThreadId) {
    let Some(thread) = cx.records.bus.thread(id).filter(|thread| !thread.is_closed()) else { return };
    let posts: Vec<_> = thread.posts().iter().map(|post| post.message.id.clone()).collect();
    super::confirm(cx, &Party::Operator, &posts);
    cx.record(Fact::Closed { thread: id.clone(), by: Party::Fleet });
}

/// Sends a notice of fleet's own to an agent or the operator.
pub fn tell(cx: &mut Context, to: &Party, priority: Priority, subject: &str, body: &str) {
    if let Some(prefix) = to.agent() {
        notify(cx, prefix, priority, subject, body.to_owned());
    } else if let Ok(message) = compose(cx, &Party::Fleet, Address::One(to.clone()), subject, body.to_owned())
    {
        send(cx, message);
    }
}
