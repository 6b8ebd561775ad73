//! One line of the journal, and the file in which it belongs.

use super::FOLDER;
use crate::domain::Fact;
use crate::domain::config::FORMAT;
use crate::domain::prelude::*;
use crate::os::process;

/// How many facts a segment holds. Each commit of the home stores the open one again.
const SEGMENT: u64 = if cfg!(test) { 16 } else { 1000 };

/// How many segments share a folder. Each commit stores that folder's list again.
const SHELF: u64 = 100;

/// A file and its one line. A fleet of format 1 looks in no folder of `state/`, and this makes it refuse the home.
pub const MARKER: &str = "state/format.jsonl";
pub const MARKER_LINE: &str = "{\"v\":2}\n";

/// For each writer, and each file that has none, how many facts it has.
pub type Counts = BTreeMap<String, u64>;

#[derive(Serialize)]
struct Line<'a> {
    v: u32,
    at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    w: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    n: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inherits: Option<Counts>,
    #[serde(flatten)]
    fact: &'a Fact,
}

/// What a line has beside its fact.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Head {
    pub v: u32,
    pub at: Option<Timestamp>,
    /// Its writer, and its number among that one's facts.
    pub w: Option<String>,
    pub n: Option<u64>,
    /// On a writer's first line: what the home held when it began.
    pub inherits: Option<Counts>,
}

impl Head {
    pub fn of(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }
}

pub fn is_writer(id: &str) -> bool {
    id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The file, in the home, in which a line belongs. One with no writer was logged by a server of format 1.
pub fn place_of(line: &str) -> PathBuf {
    match Head::of(line.as_bytes()).and_then(|head| head.w.filter(|id| is_writer(id)).zip(head.n)) {
        Some((writer, number)) => {
            let segment = number / SEGMENT;
            format!("{FOLDER}/{writer}/{:04}/{:02}.jsonl", segment / SHELF, segment % SHELF).into()
        }
        None => format!("{FOLDER}/{}.jsonl", process::host_name()).into(),
    }
}

/// Numbers a writer's facts. The default one makes lines with no writer.
#[derive(Clone, Default)]
pub struct Pen {
    writer: Option<String>,
    next: u64,
    inherits: Option<Counts>,
}

impl Pen {
    pub(super) fn after(writer: String, counts: Counts) -> Self {
        let next = counts.get(&writer).copied().unwrap_or(0);
        Self { writer: Some(writer), next, inherits: (next == 0).then_some(counts) }
    }

    pub fn line(&mut self, fact: &Fact, at: Timestamp) -> serde_json::Result<String> {
        let (w, inherits) = (self.writer.as_deref(), self.inherits.clone());
        let line =
            serde_json::to_string(&Line { v: FORMAT, at, w, n: w.map(|_| self.next), inherits, fact })?;
        (self.next, self.inherits) = (self.next + 1, None);
        Ok(line)
    }
}
