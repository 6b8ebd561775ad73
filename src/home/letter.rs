//! The files of the messages that fleet writes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::domain::bus::{Message, MessageId};
use crate::domain::secrets;

/// Where first messages go, and where people drop theirs.
pub const INBOX: &str = "channel/inbox";
/// Where replies go.
pub const OUTBOX: &str = "channel/outbox";
/// Where closed threads go, until they are filed in a volume.
pub const ARCHIVE: &str = "channel/archive";

/// Where `message` lies in the home while its thread is open.
pub fn path(message: &Message) -> PathBuf {
    Path::new(if message.is_reply() { OUTBOX } else { INBOX }).join(file_name(message))
}

/// Where `message` lies once its thread is closed.
pub fn archive_path(message: &Message) -> PathBuf {
    Path::new(ARCHIVE).join(file_name(message))
}

/// The recipient, a few words of the subject, and the id, which alone counts.
fn file_name(message: &Message) -> String {
    let to = message.to.to_string();
    let is_secret = secrets::find(&message.subject).is_some();
    let subject = if is_secret { String::new() } else { message.subject.to_ascii_lowercase() };
    let words =
        subject.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..20).contains(&word.len()));
    let stem: Vec<&str> = std::iter::once(to.as_str()).chain(words.take(6)).collect();
    format!("{}.{}.md", stem.join("-"), message.id)
}

/// The id in the name of a file that fleet may have written.
pub fn id_in(path: &Path) -> Option<MessageId> {
    MessageId::parse(path.file_name()?.to_str()?.strip_suffix(".md")?.rsplit_once('.')?.1)
}

/// Whether a path in the home is that of a message's file.
pub fn is_letter(path: &Path) -> bool {
    [INBOX, OUTBOX, ARCHIVE].iter().any(|folder| path.starts_with(folder)) && id_in(path).is_some()
}

/// The id of the message whose file the search index knows by this path.
pub fn id_of_document(path: &str) -> Option<MessageId> {
    id_in(Path::new(path.strip_prefix("home:channel/").filter(|rest| !rest.starts_with("saved-context/"))?))
}

pub fn render(message: &Message) -> String {
    let Message { id, thread, from, to, priority, date, subject, body, .. } = message;
    let unverified = if message.verified { "" } else { "Verified: no\n" };
    format!(
        "From: {from:#}\nTo: {to:#}\nPriority: {priority}\nId: {id}\nThread: {thread}\nDate: {date:.3}\n{unverified}\n\
         # {subject}\n{body}\n"
    )
}

/// The message files of a home, by id.
#[derive(Default)]
pub struct Letters {
    files: HashMap<MessageId, PathBuf>,
    unwritten: HashMap<MessageId, Vec<u8>>,
}

impl Letters {
    pub fn list(home: &Path) -> Self {
        // In the order in which files move, so that one which moves meanwhile is not missed.
        let folders =
            [INBOX, OUTBOX, ARCHIVE].into_iter().filter_map(|folder| fs::read_dir(home.join(folder)).ok());
        let paths = folders.flatten().flatten().map(|entry| entry.path());
        Self {
            files: paths.filter_map(|path| Some((id_in(&path)?, path))).collect(),
            unwritten: HashMap::new(),
        }
    }

    pub fn has(&self, id: &MessageId) -> bool {
        self.files.contains_key(id)
    }

    /// Where a message's file is.
    pub fn file(&self, id: &MessageId) -> Option<&Path> {
        self.files.get(id).map(PathBuf::as_path)
    }

    /// Stands in for a file that could not yet be written.
    pub fn add_unwritten(&mut self, path: &Path, text: &str) {
        self.unwritten.extend(id_in(path).map(|id| (id, text.into())));
    }

    /// Gives a message from the journal its subject and body. False if its file is gone.
    pub fn fill(&self, message: &mut Message) -> bool {
        let on_disk = || fs::read(self.files.get(&message.id)?).ok();
        let Some(bytes) = self.unwritten.get(&message.id).cloned().or_else(on_disk) else { return false };
        let text = str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
        // A file that was edited out of shape is shown whole.
        let content = text.split_once("\n# ").and_then(|(_, content)| content.split_once('\n'));
        let (subject, body) = content.unwrap_or(("(no subject)", &text));
        message.subject = Message::subject_from(subject);
        message.body = body.strip_suffix('\n').unwrap_or(body).to_owned();
        true
    }
}
