//! The pieces in which text is ranked, so that a long file wins only where it has the words together.

use super::document::Document;
use crate::domain::Party;
use crate::domain::bus::{Message, ThreadId};

/// A passage ends at the first blank line past this many bytes, or at any line past twice that.
const LENGTH: usize = 700;

/// Stored as its number.
#[derive(Clone, Copy, Debug, PartialEq, strum::FromRepr, strum::VariantArray)]
pub enum Kind {
    Document,
    /// A decision, a lesson or a guardrail.
    Lasting,
    Mail,
    Notice,
    /// What a memory once said.
    Former,
}

impl Kind {
    pub fn worth(self) -> f64 {
        match self {
            Self::Lasting => 1.5,
            Self::Document => 1.0,
            Self::Mail => 0.8,
            Self::Former => 0.7,
            Self::Notice => 0.5,
        }
    }

    fn of_mail(subject: &str, is_fleets: bool) -> Self {
        match () {
            () if subject.starts_with("Decision:") => Self::Lasting,
            () if is_fleets => Self::Notice,
            () => Self::Mail,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Passage {
    pub path: String,
    /// Of its first line, counted from 1.
    pub line: usize,
    pub kind: Kind,
    pub thread: Option<ThreadId>,
    pub title: String,
    pub heading: String,
    pub text: String,
}

impl Passage {
    /// A passage that begins a file, with no text yet.
    pub fn blank(path: &str, kind: Kind, title: &str) -> Self {
        let (thread, heading, text) = Default::default();
        Self { path: path.to_owned(), line: 1, kind, thread, title: title.to_owned(), heading, text }
    }

    /// What names its file. That of a message only repeats its subject.
    pub fn label(&self) -> String {
        let path = self.path.rsplit_once('.').map_or(self.path.as_str(), |(stem, _)| stem);
        format!("{} {}", self.title, if self.thread.is_some() { "" } else { path })
    }

    /// Cuts `text`, which begins at this one's line, into passages like it. One begins at each of `headings`.
    pub fn cut(mut self, text: &str, headings: &[(String, usize)]) -> Vec<Self> {
        let (mut passages, mut headings, kind) = (Vec::new(), headings.iter().peekable(), self.kind);
        for (line, number) in text.lines().zip(self.line..) {
            let heading = headings.next_if(|(_, at)| *at <= number);
            let is_full = self.text.len() > LENGTH * if line.trim().is_empty() { 1 } else { 2 };
            if heading.is_some() || is_full {
                let text = std::mem::take(&mut self.text);
                passages.extend((!text.trim().is_empty()).then(|| Self { text, ..self.clone() }));
                self.line = number;
            }
            if let Some((heading, _)) = heading {
                let lasts = ["decision", "lesson", "guardrail"]
                    .iter()
                    .any(|word| heading.to_lowercase().contains(word));
                let is_ours = kind == Kind::Document && self.path.starts_with("home:");
                (self.heading, self.kind) =
                    (heading.clone(), if lasts && is_ours { Kind::Lasting } else { kind });
            }
            self.text.extend([line, "\n"]);
        }
        // Even an empty file is found by its name.
        passages.extend((passages.is_empty() || !self.text.trim().is_empty()).then_some(self));
        passages
    }

    pub fn of_document(document: &Document) -> Vec<Self> {
        let (headers, text) = document.text.split_at(document.start);
        let mut first = Self::blank(&document.path, Kind::Document, document.title());
        if !document.is_message() {
            return first.cut(text, &document.headings);
        }
        let header = |name| headers.lines().find_map(|line| line.strip_prefix(name));
        first.kind = Kind::of_mail(&first.title, header("From: ") == Some("fleet"));
        (first.thread, first.line) =
            (header("Thread: ").and_then(ThreadId::parse), 1 + headers.lines().count());
        first.cut(text, &[])
    }

    /// Those of a message whose thread begins at `line` of a volume.
    pub fn of_message(path: &str, line: usize, message: &Message) -> Vec<Self> {
        let kind = Kind::of_mail(&message.subject, message.from == Party::Fleet);
        let first =
            Self { line, thread: Some(message.thread.clone()), ..Self::blank(path, kind, &message.subject) };
        first.cut(&format!("# {}\n{}", message.subject, message.body), &[])
    }
}
