//! What a change does to the architecture that somebody should decide on.

use std::fmt;

use super::Unread;
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;
use crate::domain::text::{brief, one_line};

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum FindingKind {
    Import,
    Cycle,
    Test,
    Dependency,
    Unowned,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub path: String,
    pub line: u32,
    pub text: String,
    /// It may be false, so it is shown and holds nothing up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub doubt: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub type_only: bool,
}

impl Finding {
    pub fn new(kind: FindingKind, path: &RepoPath, line: u32, text: &str) -> Self {
        Self { kind, path: path.to_string(), line, text: brief(text, 400), doubt: false, type_only: false }
    }

    /// What stays the same while lines are added above it.
    pub fn key(&self) -> String {
        format!("{} {} {}", self.kind, self.path, self.text)
    }

    /// Whether it fails `fleet impact`.
    pub fn is_against_the_diagram(&self) -> bool {
        self.kind <= FindingKind::Cycle && !self.doubt
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let doubt = if self.doubt { " (in doubt)" } else { "" };
        write!(f, "{}{doubt}: {}:{} {}", self.kind, one_line(&self.path), self.line, self.text)
    }
}

/// All that was found of one change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Drift {
    pub findings: Vec<Finding>,
    /// How many more there are.
    pub more: usize,
    pub unread: Vec<Unread>,
    /// The arrows that its imports lack, by the ids of their boxes.
    pub arrows: Vec<(String, String)>,
    pub has_diagram: bool,
    /// Why its imports were not compared with the diagram.
    pub fault: Option<String>,
    /// The diagram's file, if that is in the repo and the change draws it otherwise.
    pub redraws: Option<String>,
}

impl Drift {
    /// Puts the gravest first, and keeps as many as can be read.
    pub fn sorted(mut self) -> Self {
        const KEPT: usize = 200;
        self.findings.sort_by_cached_key(|it| (it.doubt, it.kind, it.path.clone(), it.line));
        self.more = self.findings.len().saturating_sub(KEPT);
        self.findings.truncate(KEPT);
        if let Some(more) = self.unread.len().checked_sub(KEPT + 1) {
            self.unread.truncate(KEPT);
            self.unread.push(Unread {
                path: format!("{} more files", more + 1),
                cause: "left off this list".to_owned(),
            });
        }
        self
    }

    /// The reasons, other than findings, for which a hand-in waits.
    pub fn cautions(&self) -> impl Iterator<Item = String> {
        let fault = self.fault.iter().map(|fault| format!("not compared with the diagram: {fault}"));
        fault.chain(self.redraws.iter().map(|file| format!("it changes the diagram in {file}")))
    }

    /// A key for each reason for which a hand-in waits.
    pub fn holds(&self) -> impl Iterator<Item = String> {
        let sure = self.findings.iter().filter(|finding| self.has_diagram && !finding.doubt);
        sure.map(Finding::key).chain(self.cautions())
    }

    /// One line for each finding, and for what was not read; at most `most`, and one that counts the rest.
    pub fn lines(&self, most: usize) -> Vec<String> {
        let findings = self.findings.iter().map(Finding::to_string);
        let mut lines: Vec<_> =
            self.cautions().chain(findings).chain(self.unread.iter().map(Unread::to_string)).collect();
        let more = lines.len().saturating_sub(most) + self.more;
        lines.truncate(most);
        if more > 0 {
            lines.push(format!("and {more} more"));
        }
        lines
    }
}
