//! Looking over the goals.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{afresh, describe};
use crate::app::kernel::verb::{items, number, table, text};
use crate::app::mail::post;
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::agents::Lifecycle;
use crate::domain::bus::{Message, MessageId, Priority};
use crate::domain::goals::{Goal, Status};
use crate::domain::text::counted;
use crate::domain::{Address, Party, Refusal, Span};

fn faults(cx: &Context) -> Vec<Refusal> {
    cx.goals.faults().chain(cx.loops.faults()).map(|(.., fault)| fault.clone()).collect()
}

fn show_fault(fault: &Value) -> String {
    format!("{}; {}", text(fault, "message"), text(fault, "hint"))
}

/// List the goals, with their steps and criteria.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListGoals {
    /// Ended ones too.
    #[arg(long)]
    #[serde(default)]
    all: bool,
}

impl Verb for ListGoals {
    const NAME: &str = "list_goals";
    const COMMAND: &[&str] = &["goal", "list"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        afresh(cx, move |cx| {
            let wanted = cx.goals.all().iter().filter(|goal| self.all || goal.is_open());
            let goals: Vec<_> = wanted.map(|goal| describe(cx, goal)).collect();
            Outcome::done(json!({"goals": goals, "faults": faults(cx)}))
        })
    }

    fn show(result: &Value) -> String {
        let row = |goal: &Value| {
            let done = items(goal, "steps").filter(|step| step["done"] == true).count();
            let progress = format!("{done}/{}", items(goal, "steps").count());
            let status = if goal["stalled"] == true { "stalled" } else { text(goal, "status") };
            [text(goal, "slug"), status, &progress, text(goal, "owner"), text(goal, "title")]
                .map(str::to_owned)
                .into()
        };
        let listed = table(items(result, "goals").map(row), "No open goals. `fleet goal add` sets one.");
        items(result, "faults").fold(listed, |text, fault| format!("{text}\nwarning: {}", show_fault(fault)))
    }
}

/// Show the next step of each active goal, the longest untouched first. An agent is shown its own and unowned ones.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NextSteps {
    /// Only of this goal.
    slug: Option<String>,
}

impl Verb for NextSteps {
    const NAME: &str = "next_steps";
    const COMMAND: &[&str] = &["goal", "next"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let asker = caller.party.clone();
        afresh(cx, move |cx| {
            let is_askers = |goal: &&Goal| {
                asker == Party::Operator || goal.owner.as_ref().is_none_or(|owner| *owner == asker)
            };
            let mut goals: Vec<_> = match &self.slug {
                Some(slug) => vec![cx.goals.check(slug).and_then(|()| cx.goals.all().find(slug))?],
                None => cx
                    .goals
                    .all()
                    .iter()
                    .filter(|goal| goal.status == Status::Active)
                    .filter(is_askers)
                    .collect(),
            };
            goals.sort_by_key(|goal| goal.updated);
            Outcome::done(json!({"goals": goals.iter().map(|goal| describe(cx, goal)).collect::<Vec<_>>()}))
        })
    }

    fn show(result: &Value) -> String {
        let row = |goal: &Value| {
            [text(goal, "slug"), text(goal, "owner"), goal["next"].as_str().unwrap_or("(no open step)")]
                .map(str::to_owned)
                .into()
        };
        table(items(result, "goals").map(row), "No active goals.")
    }
}

/// Check that each goal can be read, and that each open one has steps, a criterion and an owner. Exit 1 if not.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LintGoals {}

impl Verb for LintGoals {
    const NAME: &str = "lint_goals";
    const COMMAND: &[&str] = &["goal", "lint"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        afresh(cx, |cx| {
            let mut faults = faults(cx);
            let is_known =
                |owner: &Party| owner.agent().is_none_or(|agent| cx.records.roster().get(agent).is_some());
            for goal in cx.goals.all().iter() {
                let place = cx.paths.home.join(cx.goals.path(&goal.slug));
                let named = |(flaw, hint)| Refusal::new(format!("{} {flaw}", place.display()), hint);
                faults.extend(goal.flaws(is_known).into_iter().map(named));
            }
            Outcome::done(json!({"goals": cx.goals.all().iter().count(), "faults": faults}))
        })
    }

    fn show(result: &Value) -> String {
        let sound = format!("{}, and no fault.", counted(number(result, "goals"), "goal"));
        table(items(result, "faults").map(|fault| vec![show_fault(fault)]), &sound)
    }

    fn verdict(result: &Value) -> Result<(), Refusal> {
        match items(result, "faults").count() {
            0 => Ok(()),
            count => Err(Refusal::new(
                format!("the goals have {}", counted(count, "fault")),
                "mend the files named above",
            )),
        }
    }
}

/// Count the goals by status, and the stalled ones, open steps and open loops.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CountGoals {}

impl Verb for CountGoals {
    const NAME: &str = "count_goals";
    const COMMAND: &[&str] = &["goal", "counts"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        afresh(cx, |cx| {
            let goals = || cx.goals.all().iter();
            let with = |status| goals().filter(|goal| goal.status == status).count();
            let steps =
                goals().filter(|goal| goal.is_open()).map(|goal| goal.steps.len() - goal.steps_done());
            Outcome::done(json!({
                "active": with(Status::Active), "stalled": goals().filter(|goal| goal.is_stalled(cx.now, None)).count(),
                "paused": with(Status::Paused), "done": with(Status::Done), "dropped": with(Status::Dropped),
                "open_steps": steps.sum::<usize>(), "open_loops": cx.loops.all().0.len(),
            }))
        })
    }

    fn show(result: &Value) -> String {
        let counts = result.as_object().into_iter().flatten();
        table(counts.map(|(name, count)| vec![name.replace('_', " "), count.to_string()]), "")
    }
}

/// Find the stalled goals, and tell each one's owner once. No sleeper is woken.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TickGoals {
    /// How long a goal may lie unchanged, such as `12h`; otherwise its own `Stall after`, or 3d.
    #[arg(long)]
    after: Option<Span>,
}

impl Verb for TickGoals {
    const NAME: &str = "tick_goals";
    const COMMAND: &[&str] = &["goal", "tick"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        afresh(cx, move |cx| {
            let stalled: Vec<_> =
                cx.goals.all().iter().filter(|goal| goal.is_stalled(cx.now, self.after)).cloned().collect();
            let told: Result<Vec<_>, _> = stalled.iter().map(|goal| remind(cx, goal)).collect();
            Outcome::done(json!({"stalled": told?}))
        })
    }

    fn show(result: &Value) -> String {
        let row = |goal: &Value| {
            let told = if goal["told"] == true { "told" } else { "had already told" };
            vec![
                text(goal, "slug").to_owned(),
                format!("still for {}", text(goal, "idle")),
                format!("{told} {}", text(goal, "to")),
            ]
        };
        table(items(result, "stalled").map(row), "No goal has stalled.")
    }
}

/// Tells the owner of a stalled goal, or with none in the fleet the operator.
fn remind(cx: &mut Context, goal: &Goal) -> Result<Value, Refusal> {
    let Goal { slug, title, .. } = goal;
    let agent = goal.owner.as_ref().and_then(|owner| cx.records.roster().get(owner.agent()?));
    let agent = agent.filter(|agent| agent.lifecycle != Lifecycle::Unspawned);
    let to = agent.map_or(Party::Operator, |agent| agent.party());
    let priority = if agent.is_none_or(|agent| agent.lifecycle == Lifecycle::Live) {
        Priority::Normal
    } else {
        Priority::Low
    };
    // The id follows from the file's text, so the bus itself remembers who was told of which version.
    let id = MessageId::of(&["stalled", slug, to.as_str(), cx.goals.text(slug)]);
    let (idle, is_news) = (Span::between(goal.updated, cx.now), cx.records.bus().post(&id).is_none());
    if is_news {
        let next = goal.next().map_or("It has no open step.".into(), |step| format!("Next: {}", step.text));
        let body = format!(
            "Its file has not changed for {idle}, and says:\n\n> {title}\n>\n> {next}\n\n\
             Take the step and call advance_goal, or call it with step 0 to note what is in the way."
        );
        let message = post::compose(
            cx,
            &Party::Fleet,
            Address::One(to.clone()),
            &format!("Goal {slug} has stalled"),
            body,
        )?;
        post::send(cx, Message { thread: id.clone(), id, priority, ..message });
    }
    Ok(json!({"slug": slug, "idle": idle.to_string(), "to": to, "told": is_news}))
}
