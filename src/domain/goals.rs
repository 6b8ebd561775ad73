//! Goals, which take steps to reach, and open loops, which are promises of a line each.

use schemars::JsonSchema;

use super::Span;
use super::prelude::*;
use super::text::counted;

/// How long a goal may lie unchanged unless its file says otherwise. A weekend does not stall one.
const PATIENCE: Span = Span::seconds(3 * 86400);

#[derive(
    Clone,
    Copy,
    Debug,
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
pub enum Status {
    Active,
    Paused,
    Done,
    Dropped,
    /// The template's, which is no work.
    #[value(skip)]
    #[serde(skip)]
    Sample,
}

/// A step of a goal, or an open loop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// One line, with no control character.
    pub text: String,
    pub done: bool,
    /// In its file, from 1.
    #[serde(skip)]
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// The name of its file, less `.md`.
    pub slug: String,
    pub title: String,
    pub status: Status,
    pub owner: Option<Party>,
    /// How to tell that it is reached.
    pub criterion: Option<String>,
    pub steps: Vec<Item>,
    /// The last line of its log.
    pub latest: Option<String>,
    pub patience: Option<Span>,
    /// When its file last changed.
    pub updated: Timestamp,
}

impl Goal {
    pub fn is_open(&self) -> bool {
        self.status <= Status::Paused
    }

    /// The first step that is not done.
    pub fn next(&self) -> Option<&Item> {
        self.steps.iter().find(|step| !step.done)
    }

    pub fn steps_done(&self) -> usize {
        self.steps.iter().filter(|step| step.done).count()
    }

    /// Whether it is active and has lain unchanged for `patience`, or else for its own.
    pub fn is_stalled(&self, now: Timestamp, patience: Option<Span>) -> bool {
        self.status == Status::Active
            && Span::between(self.updated, now) >= patience.or(self.patience).unwrap_or(PATIENCE)
    }

    /// The step that an advance ticks: the one with this number, none for 0, and otherwise the next.
    pub fn step_to_tick(&self, number: Option<usize>) -> Result<Option<&Item>> {
        let slug = &self.slug;
        if !self.is_open() {
            let hint = format!("`fleet goal set {slug} --status active` opens it again");
            refuse!(format!("goal {slug} is {}", self.status), hint);
        }
        let Some(number) = number else { return Ok(self.next()) };
        match number.checked_sub(1).map(|place| self.steps.get(place)) {
            None => Ok(None),
            Some(Some(step)) if !step.done => Ok(Some(step)),
            Some(Some(_)) => {
                Err(refusal!("step {number} of {slug} is already done", "step 0 only adds the note"))
            }
            Some(None) => Err(refusal!(
                format!("goal {slug} has {}, and no step {number}", counted(self.steps.len(), "step")),
                "leave out step to tick the next one"
            )),
        }
    }

    /// What keeps it from being worked on or from ever ending, each with its remedy.
    pub fn flaws(&self, is_known: impl Fn(&Party) -> bool) -> Vec<(String, &'static str)> {
        let stranger = self.owner.as_ref().filter(|owner| !is_known(owner));
        let flaws = [
            self.criterion.is_none().then(|| ("has no criterion".into(), "add a line `Criterion: …`")),
            self.steps.is_empty().then(|| ("has no steps".into(), "add lines such as `- [ ] First step`")),
            self.owner
                .is_none()
                .then(|| ("has no owner".into(), "add a line such as `Owner: api-` at the top")),
            stranger
                .map(|owner| (format!("belongs to {owner}, who is not in the fleet"), "name another owner")),
            (!self.steps.is_empty() && self.next().is_none())
                .then(|| ("is open with every step done".into(), "add a step, or write `Status: done`")),
        ];
        flaws.into_iter().flatten().filter(|_| self.is_open()).collect()
    }
}

/// The real goals: the active ones first, and among equals by name.
#[derive(Debug, Default)]
pub struct Goals(Vec<Goal>);

impl FromIterator<Goal> for Goals {
    fn from_iter<I: IntoIterator<Item = Goal>>(goals: I) -> Self {
        let mut goals: Vec<_> = goals.into_iter().filter(|goal| goal.status != Status::Sample).collect();
        goals.sort_by_key(|goal| goal.status);
        Self(goals)
    }
}

impl Goals {
    pub fn iter(&self) -> impl Iterator<Item = &Goal> {
        self.0.iter()
    }

    pub fn get(&self, slug: &str) -> Option<&Goal> {
        self.iter().find(|goal| goal.slug == slug)
    }

    /// The goal with this slug, in any case; or a refusal that names the nearest.
    pub fn find(&self, slug: &str) -> Result<&Goal> {
        let loose = slug.trim().trim_end_matches(".md").to_lowercase();
        self.get(slug).or_else(|| self.iter().find(|goal| goal.slug.to_lowercase() == loose)).ok_or_else(
            || {
                let known = self.iter().map(|goal| &goal.slug);
                Refusal::unknown("goal", slug, known, "list_goals (fleet goal list) names them")
            },
        )
    }
}

/// The loops that are open, in the order of their file.
#[derive(Clone, Debug, Default)]
pub struct Loops(pub Vec<Item>);

impl FromIterator<Loops> for Loops {
    fn from_iter<I: IntoIterator<Item = Loops>>(files: I) -> Self {
        files.into_iter().next().unwrap_or_default()
    }
}

impl Loops {
    /// The loop with this text, or this number, or the only one that holds these words.
    pub fn find(&self, which: &str) -> Result<&Item> {
        let exact = self.0.iter().find(|item| item.text == which);
        let numbered = || self.0.get(which.parse::<usize>().ok()?.checked_sub(1)?);
        if let Some(item) = exact.or_else(numbered) {
            return Ok(item);
        }
        let words = which.trim().to_lowercase();
        let is_text = !words.is_empty() && words.parse::<usize>().is_err();
        let found: Vec<_> =
            self.0.iter().filter(|item| is_text && item.text.to_lowercase().contains(&words)).collect();
        match found[..] {
            [item] => Ok(item),
            _ => Err(refusal!(
                format!("{} open loops match {which:?}", found.len()),
                "give its number from `fleet loop list`"
            )),
        }
    }
}
