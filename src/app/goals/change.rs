//! Setting a goal, and moving it on.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{afresh, describe};
use crate::app::kernel::verb::text;
use crate::app::mail::post;
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::bus::{Message, Priority};
use crate::domain::goals::{Goal, Status};
use crate::domain::timeline::EventKind;
use crate::domain::{Party, Refusal, issues};
use crate::home::goals::sheet;

fn find(cx: &Context, slug: &str) -> Result<Goal, Refusal> {
    cx.goals.check(slug)?;
    cx.goals.all().find(slug).cloned()
}

/// Stores a goal's text, and answers with the goal.
fn write(cx: &mut Context, slug: &str, text: String) -> Step {
    let change = cx.goals.write(&cx.paths.home, slug, text, cx.now);
    cx.records.change(change);
    Outcome::done(describe(cx, &find(cx, slug)?))
}

fn check_owner(cx: &Context, owner: &Party) -> Result<(), Refusal> {
    match owner {
        Party::Agent(prefix) => cx.records.roster().find(prefix).map(drop),
        Party::Operator => Ok(()),
        Party::Fleet => Err(Refusal::new("fleet can own no goal", "name an agent, or operator")),
    }
}

/// Lets an agent know, without waking it, that another has given it a goal.
fn tell_owner(cx: &mut Context, owner: &Party, by: &Party, slug: &str) {
    if let Some(agent) = owner.agent().filter(|_| owner != by) {
        let body = format!("This was done by {by}. list_goals gives its steps, and advance_goal ticks one.");
        post::notify(cx, agent, Priority::Low, &format!("Goal {slug} is yours"), body);
    }
}

fn standing(result: &Value) -> String {
    let next = result["next"].as_str().filter(|_| result["status"] == "active");
    let next = next.map(|step| format!(" Next: {step}")).unwrap_or_default();
    format!("Goal {} is {}.{next}", text(result, "slug"), text(result, "status"))
}

/// Set a goal: steps, and a criterion by which it is reached.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddGoal {
    /// One line.
    title: String,
    /// What anyone can check to see that it is reached.
    #[arg(long)]
    criterion: Option<String>,
    /// A step; give one for each, or one with a step on each line.
    #[arg(long = "step", value_name = "STEP", allow_hyphen_values = true)]
    #[serde(default)]
    steps: Vec<String>,
    /// An agent, or `operator`; you unless given.
    #[arg(long)]
    owner: Option<Party>,
    /// The name of its file; made from the title unless given.
    #[arg(long)]
    slug: Option<String>,
}

impl Verb for AddGoal {
    const NAME: &str = "add_goal";
    const COMMAND: &[&str] = &["goal", "add"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (by, title) = (caller.party.clone(), Message::subject_from(&self.title));
        if title.is_empty() {
            return Err(Refusal::new("the title is empty", "say in a few words what is to be reached"));
        }
        let is_slug = |slug: &str| {
            (1..=100).contains(&slug.len())
                && !slug.eq_ignore_ascii_case("readme")
                && !slug.starts_with('-')
                && slug.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        if let Some(slug) = self.slug.as_ref().filter(|slug| !is_slug(slug)) {
            let message = format!("{:?} cannot name a goal", Message::subject_from(slug));
            return Err(Refusal::new(message, "use letters, digits and dashes"));
        }
        let owner = self.owner.unwrap_or(by.clone());
        check_owner(cx, &owner)?;
        let steps =
            self.steps.iter().flat_map(|step| step.lines()).map(|step| step.trim().trim_start_matches("- "));
        let steps: Vec<_> = steps.filter(|step| !step.is_empty()).map(str::to_owned).collect();
        let text = sheet::render(&title, &owner, &self.criterion.unwrap_or_default(), &steps);
        Message::check_body(&text)?;
        afresh(cx, move |cx| {
            cx.goals.check_folder()?;
            let is_taken = |slug: &str| cx.goals.has(slug) || !is_slug(slug);
            let slug = match self.slug {
                Some(slug) if is_taken(&slug) => {
                    return Err(Refusal::new(
                        format!("there is already a goal {slug}"),
                        "choose another slug",
                    ));
                }
                Some(slug) => slug,
                None => issues::new_slug(&title, "goal", is_taken),
            };
            cx.note(by.clone(), EventKind::Goal, &format!("set the goal {title}"));
            tell_owner(cx, &owner, &by, &slug);
            write(cx, &slug, text)
        })
    }

    fn show(result: &Value) -> String {
        standing(result)
    }
}

/// Tick a goal's next step. The last one ends the goal, so check its criterion first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdvanceGoal {
    /// The goal.
    slug: String,
    /// What was done.
    #[arg(allow_hyphen_values = true)]
    note: String,
    /// Another step's number, or 0 to tick none.
    #[arg(long)]
    step: Option<usize>,
}

impl Verb for AdvanceGoal {
    const NAME: &str = "advance_goal";
    const COMMAND: &[&str] = &["goal", "advance"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        Message::check_body(&self.note)?;
        if self.note.trim().is_empty() {
            return Err(Refusal::new("the note is empty", "say what was done"));
        }
        let by = caller.party.clone();
        afresh(cx, move |cx| {
            let goal = find(cx, &self.slug)?;
            let step = goal.step_to_tick(self.step)?;
            let entry = format!("{} {by}: {}", cx.now.strftime("%F %H:%MZ"), self.note);
            let mut text = sheet::advanced(cx.goals.text(&goal.slug), step, &entry);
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

    fn show(result: &Value) -> String {
        standing(result)
    }
}

/// Hand a goal to an owner, or pause, drop, end or reopen it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetGoal {
    /// The goal.
    slug: String,
    /// An agent, or `operator`.
    #[arg(long)]
    owner: Option<Party>,
    /// Only an active goal can stall.
    #[arg(long, value_enum, ignore_case = true)]
    status: Option<Status>,
}

impl Verb for SetGoal {
    const NAME: &str = "set_goal";
    const COMMAND: &[&str] = &["goal", "set"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        if self.owner.is_none() && self.status.is_none() {
            return Err(Refusal::new("nothing is to be set", "give --owner or --status"));
        }
        let by = caller.party.clone();
        afresh(cx, move |cx| {
            let goal = find(cx, &self.slug)?;
            let (slug, mut text) = (&goal.slug, cx.goals.text(&goal.slug).to_owned());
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

    fn show(result: &Value) -> String {
        standing(result)
    }
}
