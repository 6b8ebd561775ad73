//! Messages, as outputs give them.

use serde_json::Map;

use crate::app::prelude::*;
use crate::domain::bus::{MailState, Post};
use crate::domain::parcel;

#[derive(Serialize, Deserialize)]
pub struct MessageView {
    pub id: MessageId,
    pub thread: ThreadId,
    pub from: Party,
    pub verified: bool,
    pub note: String,
    pub priority: Priority,
    pub subject: String,
    pub body: String,
    #[serde(flatten)]
    pub post: Option<PostView>,
}

/// What only a whole thread tells of a message.
#[derive(Serialize, Deserialize)]
pub struct PostView {
    pub to: Address,
    pub date: Timestamp,
    pub state: MailState,
    pub states: Map<String, Value>,
}

impl MessageView {
    pub fn of(message: &Message) -> Self {
        let Message { id, thread, from, priority, subject, body, verified, .. } = message.clone();
        let note = parcel::provenance(message).to_owned();
        Self { id, thread, from, verified, note, priority, subject, body, post: None }
    }

    pub fn of_post(post: &Post) -> Self {
        let states = post.states().map(|(party, state)| (party.to_string(), json!(state))).collect();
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
