//! Work that has been handed in, and how far each piece has got.

pub mod pull;
mod scrutiny;
mod settings;

use std::fmt;

use self::pull::{Pull, PullState};
use super::bus::MessageId;
use super::prelude::*;
use super::provenance::Prints;
use super::renaming::Renaming;
use super::text::brief;
use super::{CommitId, HandInId};

pub use scrutiny::{Loan, Scrutiny};
pub use settings::{MergeKeys, MergeSettings, Review, Via};

/// How far a hand-in has got. The work of every stage can be done again after a crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Queued,
    /// Being merged in the scratch worktree, judged and tested.
    Checking,
    #[strum(to_string = "in review")]
    InReview,
    /// It has passed, and the targets are being moved.
    Advancing,
    /// Held up by the operator's files or a git operation of theirs, a failing target, or a colleague's work that it is built on.
    Blocked,
    /// It has been opened as a pull request.
    Opened,
    Merged,
    /// By a check, or sent back by the operator.
    Refused,
    /// By the operator, or by a later hand-in that replaces it.
    Cancelled,
}

impl Stage {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Merged | Self::Refused | Self::Cancelled)
    }
}

/// What is left to do about an agent whose last work has landed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parting {
    /// It is starting, and will be asked to leave once it has.
    Due,
    /// It has been asked to leave, and may finish its turn.
    Asked,
    /// It has gone, and its worktrees are being put away.
    Clearing,
}

/// A merge that has passed its checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The target's commit at the time.
    pub onto: CommitId,
    /// What the target is to become.
    pub result: CommitId,
    /// The test that it passed, if one was set.
    pub test: Option<String>,
}

/// What a hand-in holds for one repo. Commits are given by their full ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The repo's label: none for the project's own.
    pub repo: Option<String>,
    pub branch: String,
    pub commit: CommitId,
    /// What the agent handed in, if `commit` is its own commits replayed without others that the target has dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<CommitId>,
    /// `commit` is on no branch: fleet made it of loose files that raised an alarm.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_loose: bool,
    /// The first of the files that it adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new_files: Vec<String>,
    /// How many more it adds.
    #[serde(default)]
    pub more_new_files: usize,
    /// For a reviewer: the first of the files that it changes, each with its counts of lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// Where `commit` parted from the target.
    pub base: CommitId,
    /// The target branch.
    pub into: String,
    /// All that the target lacked, the oldest first.
    #[serde(default)]
    pub commits: Vec<CommitId>,
    #[serde(default)]
    pub prints: Prints,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
    /// The commit with which the target took it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landed: Option<CommitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull: Option<Pull>,
}

impl Part {
    /// The commit that the agent handed in.
    pub fn handed_in(&self) -> &CommitId {
        self.replaces.as_ref().unwrap_or(&self.commit)
    }

    pub fn list_new_files(&mut self, mut all: Vec<String>) {
        /// The list is kept short, since the record is written again at every stage.
        const NAMED: usize = 50;
        self.more_new_files = all.len().saturating_sub(NAMED);
        all.truncate(NAMED);
        self.new_files = all;
    }

    /// Whether it has a pull request that is open.
    pub fn is_awaited(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| pull.state == PullState::Open)
    }

    /// The two commits between which its diff lies: once it has been tried, that which it makes to the target.
    pub fn range(&self) -> (&str, &str) {
        self.trial.as_ref().map_or((&self.base, &self.commit), |trial| (&trial.onto, &trial.result))
    }
}

/// A colleague's commit that a hand-in is built on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// The colleague's stem.
    pub agent: Prefix,
    pub repo: Option<String>,
    pub branch: String,
    pub commit: CommitId,
}

/// What a reviewer said in sending a hand-in back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Objection {
    pub by: Party,
    pub remarks: Vec<String>,
}

/// A repo's test, as a hand-in must pass it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The repo's label: none for the project's own.
    pub repo: Option<String>,
    pub command: String,
}

/// What a hand-in has passed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checks {
    pub ownership: bool,
    pub secrets: bool,
    pub tests: Vec<Test>,
    /// The commits of the repos that it leaves alone, beside which it was tested.
    pub beside: Vec<CommitId>,
}

impl Checks {
    /// The name of each.
    pub fn names(&self) -> Vec<String> {
        let own = [(self.ownership, "the ownership check"), (self.secrets, "the scan for secrets")];
        let test = |Test { repo, command }: &Test| {
            format!(
                "`{}`{}",
                brief(command, 80),
                repo.as_ref().map(|repo| format!(" in {repo}")).unwrap_or_default()
            )
        };
        own.into_iter()
            .filter(|(ran, _)| *ran)
            .map(|(_, name)| name.to_owned())
            .chain(self.tests.iter().map(test))
            .collect()
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let untested = self.tests.is_empty().then(|| "No test ran, since merge.test is not set.".to_owned());
        let passed = match self.names().as_slice() {
            [] => None,
            [only] => Some(format!("It passed {only}.")),
            [most @ .., last] => Some(format!("It passed {} and {last}.", most.join(", "))),
        };
        f.write_str(&untested.into_iter().chain(passed).collect::<Vec<_>>().join(" "))
    }
}

/// One call of `wrap_up`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandIn {
    pub id: HandInId,
    pub agent: Prefix,
    /// One line, from its latest commit.
    pub title: String,
    /// Only for the repos in which it changes something.
    pub parts: Vec<Part>,
    /// Whether the agent stays on afterwards.
    pub keep: bool,
    pub stage: Stage,
    pub created: Timestamp,
    /// When it reached its stage.
    pub since: Timestamp,
    /// Why it is at its stage, where that needs saying.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Of its pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The operator has read it, and let it land.
    #[serde(default)]
    pub approved: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
    #[serde(default, skip_serializing_if = "Scrutiny::is_empty")]
    pub scrutiny: Scrutiny,
    /// What it was refused for, if the operator may overrule that; with `approved`, what they have overruled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<String>,
    /// The targets and tests as they were when a test failed without it too. It waits until those change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing_target: Option<String>,
    /// It lands only after these have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub built_on: Vec<Basis>,
    /// The stem of the colleague whose work it is blocked by. `failing_target` then stands for that work too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<Prefix>,
    /// Set if it was sent back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<Objection>,
    /// The hand-in that was sent back, and that this one answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answers: Option<HandInId>,
    /// Its agent asked to wait for the outcome.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_awaited: bool,
    /// The breaches that `gate: warn` let through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warnings: Option<String>,
    /// The mail that told the agent of the outcome.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notice: Option<MessageId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parting: Option<Parting>,
    /// The branches that were kept when its agent left, since they hold work that has not landed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
}

impl HandIn {
    pub fn new(
        id: HandInId,
        agent: Prefix,
        title: String,
        parts: Vec<Part>,
        keep: bool,
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            agent,
            title,
            parts,
            keep,
            stage: Stage::Queued,
            created: now,
            since: now,
            reason: None,
            url: None,
            approved: false,
            checks: None,
            scrutiny: Scrutiny::default(),
            alarms: Vec::new(),
            failing_target: None,
            built_on: Vec::new(),
            follows: None,
            objection: None,
            answers: None,
            is_awaited: false,
            warnings: None,
            notice: None,
            parting: None,
            kept: Vec::new(),
        }
    }

    /// Whether the operator can approve it, or send it back.
    pub fn is_reviewable(&self) -> bool {
        self.stage == Stage::InReview
            || (self.stage == Stage::Refused && !self.approved && !self.alarms.is_empty())
    }

    pub fn is_from(&self, branch: &str) -> bool {
        self.parts.iter().any(|part| part.branch == branch)
    }

    pub fn pulls(&self) -> impl Iterator<Item = &Pull> {
        self.parts.iter().filter_map(|part| part.pull.as_ref())
    }

    /// Whether `parts` are what it has yet to land, no more and no less.
    pub fn holds_just(&self, parts: &[Part]) -> bool {
        let key = |part: &Part| (part.repo.clone(), part.handed_in().clone(), part.into.clone());
        self.parts.iter().filter(|part| part.landed.is_none()).map(key).eq(parts.iter().map(key))
    }

    /// Whether later work on the same branches takes its place. It does if that has rewritten its commits, or if the
    /// operator would otherwise review the same lines twice. A mere addition waits its turn, and may fail alone.
    pub fn is_outdated_by(&self, later: &[Part]) -> bool {
        let successor =
            |own: &Part| later.iter().find(|part| part.repo == own.repo && part.branch == own.branch);
        let is_rewritten = |own: &Part| {
            successor(own)
                .is_some_and(|part| !part.commits.contains(own.handed_in()) || part.into != own.into)
        };
        self.parts.iter().all(|own| own.landed.is_none())
            && match self.stage {
                _ if self.stage == Stage::InReview || self.failing_target.is_some() => {
                    self.parts.iter().any(|own| successor(own).is_some())
                }
                Stage::Queued | Stage::Checking | Stage::Blocked => self.parts.iter().any(is_rewritten),
                _ => false,
            }
    }
}

/// Every hand-in, the oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct HandIns {
    all: Vec<HandIn>,
    /// The places of those with something left to do, which are looked at after every call.
    active: BTreeSet<usize>,
    /// The places of those that an alarm refused, and that their agents have not followed with another.
    alarmed: BTreeSet<usize>,
}

impl HandIns {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &HandIn> {
        self.all.iter()
    }

    fn active(&self) -> impl Iterator<Item = &HandIn> {
        self.active.iter().filter_map(|place| self.all.get(*place))
    }

    /// Those that have landed, and whose agents have yet to leave.
    pub fn parting(&self) -> impl Iterator<Item = &HandIn> {
        self.active().filter(|hand_in| hand_in.parting.is_some())
    }

    /// Refuses while an agent's worktrees are being put away.
    pub fn check_not_leaving(&self, agent: &Prefix) -> Result<()> {
        let is_clearing =
            |hand_in: &HandIn| hand_in.agent == *agent && hand_in.parting == Some(Parting::Clearing);
        if self.parting().any(is_clearing) {
            refuse!("{agent} has left, and its worktree is being put away", "try again in a moment");
        }
        Ok(())
    }

    /// Those that have yet to end.
    pub fn open(&self) -> impl Iterator<Item = &HandIn> {
        self.active().filter(|hand_in| hand_in.stage.is_open())
    }

    /// Those whose refusal the operator may still overrule.
    pub fn alarmed(&self) -> impl Iterator<Item = &HandIn> {
        self.alarmed.iter().filter_map(|place| self.all.get(*place))
    }

    /// The commits of an agent's that have landed, as it handed them in.
    pub fn landed_by(&self, agent: &Prefix) -> Vec<CommitId> {
        let merged = self.iter().filter(|hand_in| hand_in.agent == *agent && hand_in.stage == Stage::Merged);
        merged.flat_map(|hand_in| &hand_in.parts).map(|part| part.handed_in().clone()).collect()
    }

    pub fn get(&self, id: &str) -> Option<&HandIn> {
        self.iter().rfind(|hand_in| hand_in.id == id)
    }

    pub fn latest_of(&self, agent: &Prefix) -> Option<&HandIn> {
        self.iter().rfind(|hand_in| hand_in.agent == *agent)
    }

    /// The latest of an agent's hand-ins from this branch that was sent back, unless one has landed since.
    pub fn sent_back(&self, agent: &Prefix, branch: &str) -> Option<&HandIn> {
        let own = self.iter().rev().filter(|it| it.agent == *agent && it.is_from(branch));
        own.take_while(|it| it.stage != Stage::Merged).find(|it| it.objection.is_some())
    }

    /// The hand-in that `later` answers.
    pub fn answered_by(&self, later: &HandIn) -> Option<&HandIn> {
        self.get(later.answers.as_ref()?)
    }

    /// An agent's hand-ins whose pull requests are being followed.
    pub fn opened_by(&self, agent: &Prefix) -> impl Iterator<Item = &HandIn> {
        self.open().filter(move |hand_in| hand_in.agent == *agent && hand_in.stage == Stage::Opened)
    }

    /// The parts whose pull requests are being followed for an agent; with none, those of its last hand-in.
    pub fn with_pulls(&self, agent: &Prefix) -> Vec<&Part> {
        let mut hand_ins: Vec<_> = self.opened_by(agent).collect();
        if hand_ins.is_empty() {
            hand_ins.extend(self.latest_of(agent).filter(|last| last.stage != Stage::Cancelled));
        }
        hand_ins.into_iter().flat_map(|hand_in| &hand_in.parts).filter(|part| part.pull.is_some()).collect()
    }

    /// The hand-in with this id; or, given an agent's name, its oldest that is open, and else its latest.
    pub fn find(&self, name: &str) -> Result<&HandIn> {
        let of_agent = || {
            let agent: Prefix = name.parse().ok()?;
            self.open().find(|hand_in| hand_in.agent == agent).or(self.latest_of(&agent))
        };
        self.get(name).or_else(of_agent).ok_or_else(|| {
            let known = self.open().map(|hand_in| &hand_in.id);
            Refusal::unknown("hand-in", name, known, "`fleet merge list` names them")
        })
    }

    pub(super) fn put(&mut self, hand_in: HandIn) {
        let place = self.all.iter().rposition(|known| known.id == hand_in.id).unwrap_or(self.all.len());
        if hand_in.stage.is_open() || hand_in.parting.is_some() {
            self.active.insert(place);
        } else {
            self.active.remove(&place);
        }
        self.alarmed.retain(|other| *other > place || self.all[*other].agent != hand_in.agent);
        let is_latest = || self.all.iter().skip(place + 1).all(|later| later.agent != hand_in.agent);
        if hand_in.stage == Stage::Refused && hand_in.is_reviewable() && is_latest() {
            self.alarmed.insert(place);
        }
        match self.all.get_mut(place) {
            Some(known) => *known = hand_in,
            None => self.all.push(hand_in),
        }
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        for HandIn { agent, scrutiny, objection, .. } in &mut self.all {
            renaming.prefix(agent);
            for loan in &mut scrutiny.loans {
                renaming.prefix(&mut loan.owner);
            }
            if let Some(objection) = objection {
                renaming.party(&mut objection.by);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_objection_follows_its_reviewer_to_a_new_name() {
        let [api, db, store] = ["api", "db", "store"].map(|name| name.parse::<Prefix>().unwrap());
        let hand_in =
            HandIn::new(HandInId::new("one"), api, "Page".into(), Vec::new(), false, Timestamp::UNIX_EPOCH);
        let objection = Some(Objection { by: db.party(), remarks: Vec::new() });
        let mut hand_ins = HandIns::default();
        hand_ins.put(HandIn { stage: Stage::Refused, objection, ..hand_in });
        hand_ins.rename(&Renaming { from: db, to: store.clone() });
        assert_eq!(hand_ins.get("one").unwrap().objection.as_ref().unwrap().by, store.party());
    }
}
