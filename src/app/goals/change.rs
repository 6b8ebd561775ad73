//! Setting a goal, and moving it on.

use super::{FILES, GoalOutput, describe};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::goals::{Goal, Status};
use crate::domain::issues;
use crate::home::goals::sheet;

fn find(cx: &Context, slug: &str) -> Result<Goal> {
    cx.state.goals.files.check(slug)?;
    cx.state.goals.files.all().find(slug).cloned()
}

/// Stores a goal's text, and answers with the goal.
fn write(cx: &mut Context, slug: &str, text: String) -> Step<GoalOutput> {
    let change = cx.state.goals.files.write(&cx.paths.home, slug, text, cx.now);
    cx.records.change(change);
    Outcome::done(describe(cx, &find(cx, slug)?))
}

fn check_owner(cx: &Context, owner: &Party) -> Result<()> {
    match owner {
        Party::Agent(prefix) => cx.records.roster.find(prefix).map(drop),
        Party::Operator => Ok(()),
        Party::Fleet => Err(refusal!("fleet can own no goal", "name an agent, or operator")),
    }
}

/// Lets an agent know, without waking it, that another has given it a goal.
fn tell_owner(cx: &mut Context, owner: &Party, by: &Party, slug: &str) {
    if let Some(agent) = owner.agent().filter(|_| owner != by) {
        let body = format!("This was done by {by}. list_goals gives its steps, and advance_goal ticks one.");
        mail::notify(cx, agent, Priority::Low, &format!("Goal {slug} is yours"), body);
    }
}

fn standing(goal: GoalOutput) -> String {
    let next = goal.next.filter(|_| goal.status == Status::Active).map(|step| format!(" Next: {step}"));
    format!("Goal {} is {}.{}", goal.slug, goal.status, cell(next))
}

/// Set a goal: steps, and a criterion by which it is reached.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AddGoal {
    /// One line.
    pub title: String,
    /// What anyone can check to see that it is reached.
    #[arg(long)]
    pub criterion: Option<String>,
    /// A step; give one for each, or one with a step on each line.
    #[arg(long = "step", value_name = "STEP", allow_hyphen_values = true)]
    #[serde(default)]
    pub steps: Vec<String>,
    /// An agent, or `operator`; you unless given.
    #[arg(long)]
    pub owner: Option<Party>,
    /// The name of its file; made from the title unless given.
    #[arg(long)]
    pub slug: Option<String>,
}

impl Verb for AddGoal {
    type Output = GoalOutput;
    const NAME: &str = "add_goal";
    const COMMAND: &[&str] = &["goal", "add"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<GoalOutput> {
        let (by, title) = (caller.party.clone(), Message::subject_from(&self.title));
        refuse_if!(title.is_empty(), "the title is empty", "say in a few words what is to be reached");
        let is_slug = |slug: &str| {
            (1..=100).contains(&slug.len())
                && !slug.eq_ignore_ascii_case("readme")
                && !slug.starts_with('-')
                && slug.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        if let Some(slug) = self.slug.as_ref().filter(|slug| !is_slug(slug)) {
            let message = format!("{:?} cannot name a goal", Message::subject_from(slug));
            refuse!(message, "use letters, digits and dashes");
        }
        let owner = self.owner.unwrap_or(by.clone());
        check_owner(cx, &owner)?;
        let steps =
            self.steps.iter().flat_map(|step| step.lines()).map(|step| step.trim().trim_start_matches("- "));
        let steps: Vec<_> = steps.filter(|step| !step.is_empty()).map(str::to_owned).collect();
        let text = sheet::render(&title, &owner, &self.criterion.unwrap_or_default(), &steps);
        Message::check_body(&text)?;
        FILES.afresh(cx, move |cx| {
            cx.state.goals.files.check_folder()?;
            let is_taken = |slug: &str| cx.state.goals.files.has(slug) || !is_slug(slug);
            let slug = match self.slug {
                Some(slug) if is_taken(&slug) => {
                    refuse!("there is already a goal {slug}", "choose another slug");
                }
                Some(slug) => slug,
                None => issues::new_slug(&title, "goal", is_taken),
            };
            cx.note(by.clone(), EventKind::Goal, &format!("set the goal {title}"));
            tell_owner(cx, &owner, &by, &slug);
            write(cx, &slug, text)
        })
    }

    fn show(goal: GoalOutput) -> String {
        standing(goal)
    }
}

/// Mark a goal's next step done. The last one ends the goal, so check its criterion first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AdvanceGoal {
    /// The goal.
    pub slug: String,
    /// What was done.
    #[arg(allow_hyphen_values = true)]
    pub note: String,
    /// Another step's number, or 0 to tick none.
    #[arg(long)]
    pub step: Option<usize>,
}

impl Verb for AdvanceGoal {
    type Output = GoalOutput;
    const NAME: &str = "advance_goal";
    const COMMAND: &[&str] = &["goal", "advance"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const TOPIC: Option<Topic> = Some(Topic::Goals);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<GoalOutput> {
        Message::check_body(&self.note)?;
        refuse_if!(self.note.trim().is_empty(), "the note is empty", "say what was done");
        let by = caller.party.clone();
        FILES.afresh(cx, move |cx| {
            let goal = find(cx, &self.slug)?;
            let step = goal.step_to_tick(self.step)?;
            let entry = format!("{} {by}: {}", cx.now.strftime("%F %H:%MZ"), self.note);
            let mut text = sheet::advanced(cx.state.goals.files.text(&goal.slug), step, &entry);
            let is_last = step.is_some() && goal.steps_done() + 1 == goal.steps.len();
            if is_last || (step.is_some() && goal.status == Status::Paused) {
                text = sheet::with_header(&text, "Status", if is_last { "done" } else { "active" });
            }
            let did = if is_last { "reached" } else { "advanced" };
            cx.note(
                by,
                EventKind::Goal,
                &format!("{did} {}: {}", goal.slug, Message::subject_from(&self.note)),
            );
            write(cx, &goal.slug, text)
        })
    }

    fn show(goal: GoalOutput) -> String {
        standing(goal)
    }
}

/// Hand a goal to an owner, or pause, drop, end or reopen it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SetGoal {
    /// The goal.
    pub slug: String,
    /// An agent, or `operator`.
    #[arg(long)]
    pub owner: Option<Party>,
    /// Only an active goal can stall.
    #[arg(long, value_enum, ignore_case = true)]
    pub status: Option<Status>,
}

impl Verb for SetGoal {
    type Output = GoalOutput;
    const NAME: &str = "set_goal";
    const COMMAND: &[&str] = &["goal", "set"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<GoalOutput> {
        if self.owner.is_none() && self.status.is_none() {
            refuse!("nothing is to be set", "give --owner or --status");
        }
        let by = caller.party.clone();
        FILES.afresh(cx, move |cx| {
            let goal = find(cx, &self.slug)?;
            let (slug, mut text) = (&goal.slug, cx.state.goals.files.text(&goal.slug).to_owned());
            if let Some(owner) = self.owner.filter(|owner| goal.owner.as_ref() != Some(owner)) {
                check_owner(cx, &owner)?;
                text = sheet::with_header(&text, "Owner", owner.as_str());
                cx.note(by.clone(), EventKind::Goal, &format!("handed {slug} to {}", owner.short()));
                tell_owner(cx, &owner, &by, slug);
            }
            if let Some(status) = self.status {
                text = sheet::with_header(&text, "Status", &status.to_string());
                cx.note(by, EventKind::Goal, &format!("marked {slug} {status}"));
            }
            write(cx, slug, text)
        })
    }

    fn show(goal: GoalOutput) -> String {
        standing(goal)
    }
}
