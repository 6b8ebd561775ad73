//! Messages, as outputs give them.

use serde_json::Map;

use crate::app::prelude::*;
use crate::domain::bus::{MailState, Post};
use crate::domain::parcel;

output! { MessageView {
    id: MessageId, thread: ThreadId, from: Party, verified: bool, note: String, priority: Priority,
    subject: String, body: String, #[serde(flatten)] post: Option<PostView>,
} }

// What only a whole thread tells of a message.
output! { PostView { to: Address, date: Timestamp, state: MailState, states: Map<String, Value> } }

impl MessageView {
    pub fn of(message: &Message) -> Self {
        let Message { id, thread, from, priority, subject, body, verified, .. } = message.clone();
        let note = format!(
            "{}{}",
            cell(message.person.as_ref().map(|person| format!("{person}: "))),
            parcel::provenance(message)
        );
        Self { id, thread, from, verified, note, priority, subject, body, post: None }
    }

    pub fn of_post(post: &Post) -> Self {
        let states = post.states().map(|(party, state)| (party.as_str().to_owned(), json!(state))).collect();
        let (to, date, state) = (post.message.to.clone(), post.message.date, post.state());
        Self { post: Some(PostView { to, date, state, states }), ..Self::of(&post.message) }
    }

    pub fn show(self) -> String {
        let Self { from, note, thread, priority, subject, body, post, .. } = self;
        let state = cell(post.map(|post| format!(", {}", post.state)));
        // Indented, so that no line of a body can pass for the heading of another message.
        let body: String = body.lines().map(|line| format!("\n    {line}")).collect();
        format!("From {from} ({note})\nThread {thread}, {priority}{state}: {subject}{body}")
    }
}
