//! From a commit to the work that it came from, and to the threads that decided that work.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::bus::mentions::{self, commit_ids};
use super::bus::{MessageId, Thread, ThreadId};
use super::merge::HandIns;
use super::{CommitId, HandInId, Party, Prefix};

/// The most threads for each piece of work that are given on circumstance alone.
const CIRCUMSTANTIAL: usize = 5;

/// What identifies commits once they have been rewritten, and git has forgotten their ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prints {
    /// Each commit's id and [`Commit::stamp`].
    pub stamps: Vec<(CommitId, String)>,
    /// The patch id of all of them together.
    pub patch: Option<String>,
}

/// An agent's commits in one repo: a part of a hand-in, or a branch that has not landed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    /// In whose fleet it was done, if not in this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
    pub agent: Prefix,
    /// Its id, and when it was made.
    pub hand_in: Option<(HandInId, Timestamp)>,
    pub url: Option<String>,
    pub commits: Vec<CommitId>,
    pub landed: Option<CommitId>,
    pub prints: Prints,
}

#[derive(Clone, Debug, Default)]
pub struct Commit {
    pub id: CommitId,
    pub author: String,
    pub authored: Timestamp,
    pub committed: Timestamp,
    pub message: String,
    /// A digest of its author, date and subject, which a rebase or a cherry-pick keeps.
    pub stamp: String,
    pub patch: Option<String>,
    /// How many of the lines asked about it wrote.
    pub lines: usize,
}

/// How a commit relates to the work that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Descent {
    Itself,
    Rebased,
    Squashed,
    Merged,
}

/// Why a thread is given, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Cited,
    NamesCommit,
    NamesFile,
    During,
}

impl Link {
    pub fn words(self) -> &'static str {
        match self {
            Self::Cited => "the commit cites it",
            Self::NamesCommit => "names the commit",
            Self::NamesFile => "names the file",
            Self::During => "during the work",
        }
    }
}

/// The answer to why some lines are as they are.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Story {
    pub path: String,
    pub line: Option<u32>,
    pub repo: Option<String>,
    /// The latest first.
    pub commits: Vec<Traced>,
    /// How many older commits were left out.
    pub more: usize,
    /// How many of the lines are not committed.
    pub uncommitted: usize,
    pub threads: Vec<Reason>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Traced {
    pub commit: CommitId,
    pub subject: String,
    pub author: String,
    pub at: Timestamp,
    pub lines: usize,
    pub agent: Option<Prefix>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
    pub hand_in: Option<HandInId>,
    pub url: Option<String>,
    pub how: Option<Descent>,
    /// The agent's own commits, if this is a rewriting of them.
    pub from: Vec<CommitId>,
}

impl Traced {
    /// What became of the agent's commits, if anything did.
    pub fn descent(&self) -> Option<String> {
        let verb = if self.how == Some(Descent::Rebased) { "rebased" } else { "squashed" };
        match self.from.as_slice() {
            [] => None,
            [one] => Some(format!("{verb} from {one:.9}")),
            many => Some(format!("{verb} from {} commits", many.len())),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reason {
    pub thread: ThreadId,
    pub subject: String,
    pub link: Link,
    /// The commit that led to it.
    pub commit: CommitId,
}

/// All that was handed in, the oldest first, each with the label of its repo.
pub fn handed_in(hand_ins: &HandIns) -> Vec<(Option<String>, Work)> {
    let parts = hand_ins.iter().flat_map(|hand_in| hand_in.parts.iter().map(move |part| (hand_in, part)));
    parts
        .map(|(hand_in, part)| {
            let work = Work {
                person: None,
                agent: hand_in.agent.clone(),
                hand_in: Some((hand_in.id.clone(), hand_in.created)),
                url: part.pull.as_ref().map(|pull| pull.url.clone()),
                commits: part.commits.clone(),
                landed: part.landed.clone(),
                prints: part.prints.clone(),
            };
            (part.repo.clone(), work)
        })
        .collect()
}

/// The work that a commit came from.
pub struct Origin {
    work: Work,
    how: Descent,
    from: Vec<CommitId>,
    /// When its agent last had work merged before this, and when the commit was there.
    start: Option<Timestamp>,
    end: Timestamp,
}

impl Commit {
    /// The threads that its message names.
    pub fn cited(&self) -> impl Iterator<Item = MessageId> {
        self.message
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter_map(MessageId::parse)
            .filter(MessageId::is_fleets)
    }

    /// Each id by which mail may know it.
    pub fn aliases<'a>(&'a self, origin: Option<&'a Origin>) -> impl Iterator<Item = &'a CommitId> {
        [&self.id]
            .into_iter()
            .chain(origin.into_iter().flat_map(|origin| origin.from.iter().chain(&origin.work.landed)))
    }
}

impl Origin {
    /// Its agent, and the time that the agent spent on this work, as a range of Unix seconds.
    pub fn during(&self) -> (&Prefix, std::ops::Range<i64>) {
        (&self.work.agent, self.start.map_or(0, Timestamp::as_second)..self.end.as_second())
    }

    /// Tries the surest evidence first. Whoever first handed a commit in wrote it, since others may build on it.
    pub fn of(commit: &Commit, works: &[Work]) -> Option<Self> {
        // Git's dates are cut to the second.
        let made = commit.committed.saturating_add(SignedDuration::from_secs(1)).unwrap_or(commit.committed);
        let origin = |work: &Work, how, from| {
            let end = work.hand_in.as_ref().map_or(made, |(_, created)| made.min(*created));
            let merged = works
                .iter()
                .filter(|it| (&it.agent, &it.person) == (&work.agent, &work.person) && it.landed.is_some());
            let start =
                merged.filter_map(|it| Some(it.hand_in.as_ref()?.1)).filter(|created| *created < end).max();
            Self { work: work.clone(), how, from, start, end }
        };
        let find = |holds: &dyn Fn(&Work) -> bool| {
            let first = works.iter().find(|work| holds(work))?;
            let has_landed = |work: &&Work| work.agent == first.agent && work.landed.is_some() && holds(work);
            Some(works.iter().find(has_landed).unwrap_or(first))
        };
        if let Some(work) = find(&|work| work.commits.contains(&commit.id)) {
            return Some(origin(work, Descent::Itself, Vec::new()));
        }
        let twins = |work: &Work| -> Vec<CommitId> {
            let same = work.prints.stamps.iter().filter(|(_, stamp)| *stamp == commit.stamp);
            same.map(|(id, _)| id.clone()).collect()
        };
        let is_whole = |work: &Work| commit.patch.is_some() && work.prints.patch == commit.patch;
        // A squash by `git rebase -i` keeps the stamp of its first commit.
        if let Some(work) = find(&|work| !twins(work).is_empty()) {
            return Some(match work.commits.len() > 1 && is_whole(work) {
                true => origin(work, Descent::Squashed, work.commits.clone()),
                false => origin(work, Descent::Rebased, twins(work)),
            });
        }
        // What `git merge --squash` writes.
        let listed: Vec<_> = commit.message.lines().filter_map(|line| line.strip_prefix("commit ")).collect();
        let is_landing = |work: &Work| work.landed.as_ref() == Some(&commit.id);
        let work = works.iter().rfind(|work| is_landing(work)).or_else(|| find(&is_whole));
        let work = work.or_else(|| find(&|work| work.commits.iter().any(|id| listed.contains(&&**id))))?;
        Some(match is_landing(work) && work.url.is_none() {
            true => origin(work, Descent::Merged, Vec::new()),
            false => origin(work, Descent::Squashed, work.commits.clone()),
        })
    }
}

impl Story {
    /// Adds commits, and the threads that they lead to. `file` is the path as mail would write it.
    pub fn tell(&mut self, commits: Vec<(Commit, Option<Origin>)>, file: Option<&str>, threads: &[&Thread]) {
        let named: Vec<_> =
            threads.iter().flat_map(|thread| mentions::in_thread(thread).map(|id| (id, *thread))).collect();
        let mut found: Vec<(Link, &Thread, CommitId)> = Vec::new();
        for (commit, origin) in commits {
            let mut add = |link, thread| found.push((link, thread, commit.id.clone()));
            for id in commit.cited() {
                let cited = threads.iter().find(|thread| thread.messages().any(|message| message.id == id));
                if let Some(thread) = cited {
                    add(Link::Cited, *thread);
                }
            }
            for id in commit.aliases(origin.as_ref()) {
                let naming = named.iter().filter(|(written, _)| id.starts_with(written));
                naming.for_each(|(_, thread)| add(Link::NamesCommit, *thread));
            }
            if let Some(origin) = &origin {
                for (link, thread) in around(origin, file, threads) {
                    add(link, thread);
                }
            }
            let work = origin.as_ref().map(|origin| &origin.work);
            self.commits.push(Traced {
                subject: super::bus::Message::subject_from(commit.message.lines().next().unwrap_or_default()),
                author: super::bus::Message::subject_from(&commit.author),
                commit: commit.id,
                at: commit.authored,
                lines: commit.lines,
                agent: work.map(|work| work.agent.clone()),
                person: work.and_then(|work| work.person.as_deref()).map(super::bus::Message::subject_from),
                hand_in: work.and_then(|work| Some(work.hand_in.as_ref()?.0.clone())),
                url: work.and_then(|work| work.url.clone()),
                how: origin.as_ref().map(|origin| origin.how),
                from: origin.map(|origin| origin.from).unwrap_or_default(),
            });
        }
        found.sort_by_key(|(link, ..)| *link);
        for (link, thread, commit) in found {
            if self.threads.iter().all(|known| known.thread != *thread.id()) {
                let (thread, subject) = (thread.id().clone(), thread.first().subject.clone());
                self.threads.push(Reason { thread, subject, link, commit });
            }
        }
    }
}

/// The agent's threads from before the commit: those that name the file, and those since its last work landed.
fn around<'a>(origin: &Origin, file: Option<&str>, threads: &[&'a Thread]) -> Vec<(Link, &'a Thread)> {
    let (agent, start, end) = (origin.work.agent.party(), origin.start, origin.end);
    let link = |thread: &Thread| {
        // Somebody else on the team may have an agent of the same name.
        let messages = thread.messages().filter(|message| message.person == origin.work.person);
        let own = messages.filter(|message| message.date <= end && message.from != Party::Fleet);
        let mut own = own.filter(|message| message.from == agent || message.recipients.contains(&agent));
        let names =
            |file| own.clone().any(|message| message.subject.contains(file) || message.body.contains(file));
        if file.is_some_and(names) {
            return Some(Link::NamesFile);
        }
        // Its word that the last job is done belongs to that job.
        own.any(|message| {
            message.is_direct()
                && Some(message.date) > start
                && !(message.from == agent && message.is_reply())
        })
        .then_some(Link::During)
    };
    let mut found: Vec<_> = threads.iter().filter_map(|thread| Some((link(thread)?, *thread))).collect();
    found.sort_by_key(|(link, thread)| (*link, std::cmp::Reverse(thread.first().date)));
    found.dedup_by_key(|(_, thread)| thread.id());
    found.truncate(CIRCUMSTANTIAL);
    found
}

/// Whether all of `text` could be a commit's id.
pub fn is_commit_id(text: &str) -> bool {
    commit_ids(text).next().is_some_and(|(_, id)| id == text)
}
