//! A volume: many settled threads in one file, which is written once.
//!
//! Each message is a comment that holds its envelope as JSON, and then its subject as a title and its body. A line of a
//! body that could be taken for such a comment gets one more `>` at its start.

use std::borrow::Cow;
use std::ops::Range;

use super::letter;
use crate::domain::bus::{MailState, Message, Thread};
use crate::domain::prelude::*;
use crate::domain::text::digest;

/// Where the volumes lie that came from a team.
pub const TEAM: &str = "team/mail";

/// The most bytes in one. A thread that is larger alone is never filed.
pub const LIMIT: usize = 4 << 20;

const OPENING: &str = "<!-- message ";
const CLOSING: &str = " -->";

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    #[serde(flatten)]
    message: Cow<'a, Message>,
    states: Vec<MailState>,
    /// Of its thread.
    closed: bool,
}

/// Whether a path in the home is that of a volume.
pub fn is_volume(path: &Path) -> bool {
    let is_dated = |rest: &Path| {
        rest.iter().count() == 3 && rest.to_string_lossy().starts_with(|c: char| c.is_ascii_digit())
    };
    (path.strip_prefix(letter::ARCHIVE).is_ok_and(is_dated) || path.starts_with(TEAM))
        && path.extension().is_some_and(|end| end == "md")
        && letter::id_in(path).is_none()
}

/// The name of a volume, below its folder. No two texts get the same.
pub fn name(latest: Timestamp, text: &str) -> String {
    format!("{}-{}.md", latest.strftime("%Y/%m/%d"), digest(text.as_bytes(), 16))
}

fn looks_like_envelope(line: &str) -> bool {
    line.trim_start_matches('>').starts_with(OPENING)
}

pub fn render(thread: &Thread) -> String {
    let mut text = String::new();
    for post in thread.posts() {
        let (message, states) =
            (Cow::Borrowed(&post.message), post.states().map(|(_, state)| state).collect());
        let envelope = json!(Envelope { message, states, closed: thread.is_closed() });
        text += &format!("{OPENING}{envelope}{CLOSING}\n# {}\n", post.message.subject);
        for line in post.message.body.split('\n') {
            text.extend([if looks_like_envelope(line) { ">" } else { "" }, line, "\n"]);
        }
    }
    text
}

/// Each thread in `text`, and where it is. A message whose envelope cannot be read stays in the body of the one before.
pub fn parse(text: &str) -> Vec<(Range<usize>, Thread)> {
    let mut posts: Vec<(Range<usize>, Envelope, Vec<&str>)> = Vec::new();
    let mut at = 0;
    for whole in text.split_inclusive('\n') {
        let line = whole.strip_suffix('\n').unwrap_or(whole);
        let json = line.strip_prefix(OPENING).and_then(|rest| rest.trim_end().strip_suffix(CLOSING));
        let end = at + whole.len();
        match (json.and_then(|json| serde_json::from_str(json).ok()), posts.last_mut()) {
            (Some(envelope), _) => posts.push((at..end, envelope, Vec::new())),
            (None, Some((span, _, lines))) => {
                lines.push(line.strip_prefix('>').filter(|_| looks_like_envelope(line)).unwrap_or(line));
                span.end = end;
            }
            (None, None) => {}
        }
        at = end;
    }
    let thread = |posts: &[(Range<usize>, Envelope, Vec<&str>)]| {
        let post = |(_, envelope, lines): &(_, Envelope, Vec<&str>)| {
            let (subject, body) = lines.split_first().unwrap_or((&"", &[]));
            let subject = Message::subject_from(subject.strip_prefix("# ").unwrap_or(subject));
            (
                Message { subject, body: body.join("\n"), ..envelope.message.as_ref().clone() },
                envelope.states.clone(),
            )
        };
        let (first, last) = (posts.first()?, posts.last()?);
        Some((first.0.start..last.0.end, Thread::of(posts.iter().map(post), last.1.closed)?))
    };
    posts.chunk_by(|one, next| one.1.message.thread == next.1.message.thread).filter_map(thread).collect()
}
