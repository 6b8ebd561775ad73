//! A pull request: what is on record of it, what its forge says, and what of that is news.

use crate::domain::CommitId;
use crate::domain::prelude::*;

/// The command for each thing that fleet asks of a forge.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ForgeKeys {
    pub find: Option<String>,
    pub open: Option<String>,
    pub status: Option<String>,
    pub comments: Option<String>,
    pub queue: Option<String>,
}

impl ForgeKeys {
    /// These commands, and for each that is not set, that of `base`.
    pub fn over(&self, base: &Self) -> Self {
        Self {
            find: self.find.clone().or(base.find.clone()),
            open: self.open.clone().or(base.open.clone()),
            status: self.status.clone().or(base.status.clone()),
            comments: self.comments.clone().or(base.comments.clone()),
            queue: self.queue.clone().or(base.queue.clone()),
        }
    }

    /// Each that is set, with its key.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [
            ("find", &self.find),
            ("open", &self.open),
            ("status", &self.status),
            ("comments", &self.comments),
            ("queue", &self.queue),
        ];
        all.into_iter()
            .filter_map(|(key, text)| Some((key, text.as_deref().filter(|text| !text.trim().is_empty())?)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    #[default]
    Open,
    Merged,
    /// Without being merged.
    Closed,
}

/// How checks stand, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checks {
    Passed,
    Pending,
    Failed,
}

/// What the reviewers have decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approved,
    ChangesRequested,
}

/// The pull request of one part of a hand-in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pull {
    pub url: String,
    pub state: PullState,
    /// The worst of its checks, if it has any.
    pub checks: Option<Checks>,
    pub review: Option<Decision>,
    /// Its last commit, as the forge last gave it.
    pub head: Option<CommitId>,
    /// Someone else's commit on the remote branch, which no later push may drop.
    pub theirs: Option<CommitId>,
    /// The keys of the news that the agent has been sent.
    pub told: Vec<String>,
}

impl Pull {
    /// The number with which its address ends, if it does.
    pub fn number(&self) -> Option<u64> {
        self.url.trim_end_matches('/').rsplit('/').next()?.parse().ok()
    }

    pub fn standing(&self) -> Standing {
        match (self.state, self.checks, self.review) {
            (PullState::Merged, ..) => Standing::Merged,
            (PullState::Closed, ..) => Standing::Closed,
            (_, Some(Checks::Failed), _) => Standing::Failing,
            (_, _, Some(Decision::ChangesRequested)) => Standing::Changes,
            (_, Some(Checks::Pending), _) => Standing::Checking,
            (_, _, Some(Decision::Approved)) => Standing::Approved,
            _ => Standing::Open,
        }
    }
}

/// What matters most about a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Open,
    Checking,
    Failing,
    /// A reviewer has asked for some.
    Changes,
    Approved,
    Merged,
    Closed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub name: String,
    pub state: Checks,
    pub url: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub id: String,
    pub author: String,
    /// The file and line that it is about.
    pub place: Option<String>,
    pub body: String,
}

impl Remark {
    pub fn key(&self) -> String {
        format!("comment:{}", self.id)
    }
}

/// What a forge says of a pull request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    pub state: PullState,
    pub head: Option<CommitId>,
    pub merge_commit: Option<CommitId>,
    pub review: Option<Decision>,
    pub checks: Vec<Check>,
    pub remarks: Vec<Remark>,
    pub has_reviews: bool,
    /// It conflicts with its target.
    pub conflicts: bool,
    /// If the forge's merge queue has thrown it out: the id of that event, and why.
    pub unqueued: Option<(String, String)>,
}

impl Sighting {
    /// All that an agent should hear of, each with a key that is the same at every sighting.
    ///
    /// A check that fails again on a later commit is news again. `pushed` is the commit, should the forge not say.
    pub fn news(&self, pushed: &str) -> Vec<(String, String)> {
        /// Enough for any comment of a person's. A bot's report can be read on the forge.
        const LONGEST: usize = 3000;
        let head = self.head.as_deref().unwrap_or(pushed);
        let failed = self.checks.iter().filter(|check| check.state == Checks::Failed).map(|check| {
            let url = check.url.as_ref().map(|url| format!(": {}", one_line(url))).unwrap_or_default();
            let name = one_line(&check.name);
            (format!("check:{head}:{name}"), format!("The check {name:?} failed{url}"))
        });
        let remarks = self.remarks.iter().map(|remark| {
            let place =
                remark.place.as_ref().map(|place| format!(" on {}", one_line(place))).unwrap_or_default();
            let body = crate::domain::text::head(&remark.body, LONGEST);
            let quote =
                |line: &str| format!("\n> {}", line.replace(|c: char| c.is_control() && c != '\t', " "));
            let cut = if body.len() < remark.body.len() { "\n(The rest is on the forge.)" } else { "" };
            let quoted: String = body.lines().map(quote).collect();
            (remark.key(), format!("{} wrote{place}:{quoted}{cut}", one_line(&remark.author)))
        });
        let conflict =
            "It conflicts with its target. Call take_work, mend the files that it names, and hand in again.";
        let conflict = (self.conflicts && self.state == PullState::Open)
            .then(|| (format!("conflict:{head}"), conflict.to_owned()));
        let unqueued = self.unqueued.iter().map(|(id, why)| {
            let text = format!("The forge's merge queue took it out ({}). Mend the cause if it is yours, or tell the operator.", one_line(why));
            (format!("unqueued:{id}"), text)
        });
        conflict.into_iter().chain(unqueued).chain(failed).chain(remarks).collect()
    }
}

/// A stranger's text, unable to pass for a line of fleet's.
fn one_line(text: &str) -> String {
    text.chars().take(300).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
