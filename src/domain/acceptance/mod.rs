//! The block that ends a task's spec: what it asks for, and the verdict on what was found.

mod address;
mod block;
mod item;
mod near_miss;
mod number;
mod report;
#[cfg(test)]
mod tests;

use super::prelude::*;
use super::{CommitId, Span};

pub use address::Address;
pub use block::is_title;
pub use number::{Bound, Reading};
pub use report::{Finding, Report, Verdict};

/// Shown with each refusal of a block as a whole.
const EXAMPLE: &str = "end the spec with a block such as:\n\n\
    Acceptance:\n\
    - file work/report.md contains \"p99\"\n\
    - commit\n\
    - number coverage >= 80\n\
    - run cargo test\n\
    - The tone suits a newcomer";

/// The items of a block, of which a machine can check at least one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks {
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// As it was written, less its bullet.
    pub text: String,
    pub check: Check,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Check {
    File { path: String, contains: Option<String> },
    Commit,
    Url { address: Address, contains: Option<String> },
    Number { label: Option<String>, bound: Bound, from: Option<String> },
    Letter { bound: Bound },
    Run { command: String },
    Judge,
}

/// All that a machine needs to check one hand-in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub checks: Checks,
    pub hand_in: String,
    /// The commit that the work began from. Neither it nor its ancestors were made for the task.
    pub base: Option<CommitId>,
    /// When the task was added.
    pub added: Timestamp,
    /// Whether a `file` must be inside the folder.
    pub confined: bool,
    /// Whether what is not committed is left out.
    #[serde(default)]
    pub committed: bool,
    /// For each check.
    pub timeout: Span,
    /// The whole environment of the commands.
    pub env: BTreeMap<String, String>,
}

/// Reads the acceptance block of a spec.
pub fn parse(spec: &str) -> Result<Checks> {
    let mut items = Vec::new();
    for block::Entry { line, text } in block::entries(spec)? {
        let check = item::parse(&text).map_err(|Refusal { message, hint, .. }| {
            refusal!(format!("line {line} of the spec, `{}`: {message}", excerpt(&text)), hint)
        })?;
        items.push(Item { text, check });
    }
    if items.iter().all(|item| item.check == Check::Judge) {
        refuse!("the acceptance block has nothing that a machine can check", EXAMPLE);
    }
    Ok(Checks { items })
}

impl Checks {
    /// Each command that checking would run, once.
    pub fn commands(&self) -> Vec<&str> {
        distinct(self.items.iter().filter_map(|item| match &item.check {
            Check::Run { command } => Some(command.as_str()),
            Check::Number { from, .. } => from.as_deref(),
            _ => None,
        }))
    }

    /// Each host that checking may call, once.
    pub fn hosts(&self) -> Vec<String> {
        distinct(self.items.iter().filter_map(|item| match &item.check {
            Check::Url { address, .. } => Some(address.host()),
            _ => None,
        }))
    }
}

fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    all.fold(Vec::new(), |mut kept, one| {
        if !kept.contains(&one) {
            kept.push(one);
        }
        kept
    })
}

/// The start of `text`, fit to be quoted within a line.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 160;
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(LONGEST).collect();
    if chars.next().is_some() { start + "…" } else { start }
}
