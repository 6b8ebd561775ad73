//! Problems that somebody noticed and did not fix.

use std::cmp::Reverse;

use schemars::JsonSchema;

use super::prelude::*;

/// The most bytes in an id that is made from a title.
const LONGEST_ID: usize = 40;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    #[serde(alias = "minor")]
    #[value(alias = "minor")]
    Low,
    #[default]
    #[serde(alias = "normal")]
    #[value(alias = "normal")]
    Medium,
    #[serde(alias = "major", alias = "severe")]
    #[value(alias = "major", alias = "severe")]
    High,
    #[serde(alias = "blocker", alias = "urgent")]
    #[value(alias = "blocker", alias = "urgent")]
    Critical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    /// The name of its file, less `.md`.
    pub id: String,
    /// One line, with no control character.
    pub title: String,
    pub severity: Severity,
    pub status: Status,
    /// Who its file says reported it.
    pub from: Option<Party>,
    pub owner: Option<Party>,
    pub date: Timestamp,
    /// Markdown.
    pub detail: String,
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.status == Status::Open
    }

    fn place(&self) -> impl Ord {
        (self.status, Reverse((self.is_open().then_some(self.severity), self.date)), &self.id)
    }

    /// Whether it is severe, and no agent has it in hand.
    pub fn needs_operator(&self) -> bool {
        self.is_open()
            && self.severity >= Severity::High
            && self.owner.as_ref().and_then(Party::agent).is_none()
    }
}

/// The open issues, the most severe first; then the closed ones. Among equals the latest comes first.
#[derive(Debug, Default)]
pub struct Issues(Vec<Issue>);

impl FromIterator<Issue> for Issues {
    fn from_iter<I: IntoIterator<Item = Issue>>(issues: I) -> Self {
        let mut issues = Vec::from_iter(issues);
        issues.sort_by(|one, other| one.place().cmp(&other.place()));
        Self(issues)
    }
}

impl Issues {
    /// Adds an issue, in place of the one with its id.
    pub fn put(&mut self, issue: Issue) {
        self.0.retain(|known| known.id != issue.id);
        self.0.insert(self.0.partition_point(|known| known.place() < issue.place()), issue);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Issue> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, id: &str) -> Option<&Issue> {
        self.iter().find(|issue| issue.id == id)
    }

    /// The issue with this id, in any case; or a refusal that names the nearest.
    pub fn find(&self, id: &str) -> Result<&Issue> {
        let loose = id.trim().trim_end_matches(".md");
        self.get(id).or_else(|| self.iter().find(|issue| issue.id.eq_ignore_ascii_case(loose))).ok_or_else(
            || {
                let known = self.iter().map(|issue| &issue.id);
                Refusal::unknown("issue", id, known, "list_issues (fleet issue list) names them")
            },
        )
    }
}

/// An id made of the first words of `title`, which is safe as a file name and is not taken.
pub fn new_id(title: &str, is_taken: impl Fn(&str) -> bool) -> String {
    new_slug(title, "issue", is_taken)
}

/// The same for any kind of file. A title with no usable word gives `fallback`.
pub fn new_slug(title: &str, fallback: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (title, mut slug) = (title.to_ascii_lowercase(), String::new());
    for word in title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(6) {
        if slug.len() + word.len() >= LONGEST_ID {
            break;
        }
        slug.extend([if slug.is_empty() { "" } else { "-" }, word]);
    }
    let slug = if slug.is_empty() { fallback } else { &slug };
    let mut ids = std::iter::once(slug.to_owned()).chain((2..).map(|number| format!("{slug}-{number}")));
    ids.find(|id| !is_taken(id)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::new_id;

    #[test]
    fn an_id_is_a_safe_and_unused_file_name() {
        assert_eq!(new_id("../../Paging is wrong!", |_| false), "paging-is-wrong");
        assert_eq!(new_id("Ошибка", |id| id == "issue"), "issue-2");
        assert_eq!(new_id(&"x".repeat(300), |_| false), "issue");
    }
}
