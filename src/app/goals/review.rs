//! Looking over the goals.

use super::{FILES, GoalOutput, describe};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::goals::{Goal, Status};

fn faults(cx: &Context) -> Vec<Refusal> {
    cx.state
        .goals
        .files
        .faults()
        .chain(cx.state.goals.loops.faults())
        .map(|(.., fault)| fault.clone())
        .collect()
}

fn show_fault(fault: &Refusal) -> String {
    format!("{fault}; {}", fault.hint)
}

/// List the goals, with their steps and criteria.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListGoals {
    /// Ended ones too.
    #[arg(long)]
    #[serde(default)]
    all: bool,
}

output! { GoalList { goals: Vec<GoalOutput>, faults?: Option<Vec<Refusal>> } }

impl Verb for ListGoals {
    type Output = GoalList;
    const NAME: &str = "list_goals";
    const COMMAND: &[&str] = &["goal", "list"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Goals);

    fn run(self, _: &Caller, cx: &mut Context) -> Step<GoalList> {
        FILES.afresh(cx, move |cx| {
            let wanted = cx.state.goals.files.all().iter().filter(|goal| self.all || goal.is_open());
            let goals: Vec<_> = wanted.map(|goal| describe(cx, goal)).collect();
            Outcome::done(GoalList { goals, faults: Some(faults(cx)) })
        })
    }

    fn show(list: GoalList) -> String {
        let row = |goal: GoalOutput| {
            let progress =
                format!("{}/{}", goal.steps.iter().filter(|step| step.done).count(), goal.steps.len());
            let status = if goal.stalled { "stalled".to_owned() } else { goal.status.to_string() };
            row![goal.slug, status, progress, cell(goal.owner), goal.title]
        };
        let listed = table(list.goals.into_iter().map(row), "No open goals. `fleet goal add` sets one.");
        list.faults
            .iter()
            .flatten()
            .fold(listed, |text, fault| format!("{text}\nwarning: {}", show_fault(fault)))
    }
}

/// Show the next step of each active goal, the longest untouched first. An agent is shown its own and unowned ones.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct NextSteps {
    /// Only of this goal.
    slug: Option<String>,
}

impl Verb for NextSteps {
    type Output = GoalList;
    const NAME: &str = "next_steps";
    const COMMAND: &[&str] = &["goal", "next"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<GoalList> {
        let asker = caller.party.clone();
        FILES.afresh(cx, move |cx| {
            let is_askers = |goal: &&Goal| {
                asker == Party::Operator || goal.owner.as_ref().is_none_or(|owner| *owner == asker)
            };
            let files = &cx.state.goals.files;
            let mut goals: Vec<_> = match &self.slug {
                Some(slug) => {
                    files.check(slug)?;
                    vec![files.all().find(slug)?]
                }
                None => files
                    .all()
                    .iter()
                    .filter(|goal| goal.status == Status::Active)
                    .filter(is_askers)
                    .collect(),
            };
            goals.sort_by_key(|goal| goal.updated);
            Outcome::done(GoalList {
                goals: goals.iter().map(|goal| describe(cx, goal)).collect(),
                faults: None,
            })
        })
    }

    fn show(list: GoalList) -> String {
        let row = |goal: GoalOutput| {
            row![goal.slug, cell(goal.owner), goal.next.as_deref().unwrap_or("(no open step)")]
        };
        table(list.goals.into_iter().map(row), "No active goals.")
    }
}

/// Check that each goal can be read, and that each open one has steps, a criterion and an owner. Exit 1 if not.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct LintGoals {}

output! { Lint { goals: usize, faults: Vec<Refusal> } }

impl Verb for LintGoals {
    type Output = Lint;
    const NAME: &str = "lint_goals";
    const COMMAND: &[&str] = &["goal", "lint"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Lint> {
        FILES.afresh(cx, |cx| {
            let mut faults = faults(cx);
            let is_known =
                |owner: &Party| owner.agent().is_none_or(|agent| cx.records.roster.get(agent).is_some());
            for goal in cx.state.goals.files.all().iter() {
                let place = cx.paths.home.join(cx.state.goals.files.path(&goal.slug));
                let named = |(flaw, hint)| refusal!(format!("{} {flaw}", place.display()), hint);
                faults.extend(goal.flaws(is_known).into_iter().map(named));
            }
            Outcome::done(Lint { goals: cx.state.goals.files.all().iter().count(), faults })
        })
    }

    fn show(lint: Lint) -> String {
        let sound = format!("{}, and no fault.", counted(lint.goals, "goal"));
        table(lint.faults.iter().map(|fault| row![show_fault(fault)]), &sound)
    }

    fn verdict(lint: Lint) -> Result<()> {
        let message = format!("the goals have {}", counted(lint.faults.len(), "fault"));
        if lint.faults.is_empty() { Ok(()) } else { Err(refusal!(message, "mend the files named above")) }
    }
}

/// Count the goals by status, and the stalled ones, open steps and open loops.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CountGoals {}

output! { GoalCounts {
    active: usize, stalled: usize, paused: usize, done: usize, dropped: usize, open_steps: usize,
    open_loops: usize,
} }

impl Verb for CountGoals {
    type Output = GoalCounts;
    const NAME: &str = "count_goals";
    const COMMAND: &[&str] = &["goal", "counts"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<GoalCounts> {
        FILES.afresh(cx, |cx| {
            let goals = || cx.state.goals.files.all().iter();
            let with = |status| goals().filter(|goal| goal.status == status).count();
            let steps =
                goals().filter(|goal| goal.is_open()).map(|goal| goal.steps.len() - goal.steps_done());
            Outcome::done(GoalCounts {
                active: with(Status::Active),
                stalled: goals().filter(|goal| goal.is_stalled(cx.now, None)).count(),
                paused: with(Status::Paused),
                done: with(Status::Done),
                dropped: with(Status::Dropped),
                open_steps: steps.sum::<usize>(),
                open_loops: cx.state.goals.loops.all().0.len(),
            })
        })
    }

    fn show(counts: GoalCounts) -> String {
        let counts = json!(counts);
        table(
            counts.as_object().into_iter().flatten().map(|(name, count)| row![name.replace('_', " "), count]),
            "",
        )
    }
}

/// Find the stalled goals, and tell each one's owner once. No sleeper is woken.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct TickGoals {
    /// How long a goal may lie unchanged, such as `12h`; otherwise its own `Stall after`, or 3d.
    #[arg(long)]
    after: Option<Span>,
}

output! { StalledGoals { stalled: Vec<Stalled> } }

output! { Stalled { slug: String, idle: String, to: Party, told: bool } }

impl Verb for TickGoals {
    type Output = StalledGoals;
    const NAME: &str = "tick_goals";
    const COMMAND: &[&str] = &["goal", "tick"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<StalledGoals> {
        FILES.afresh(cx, move |cx| {
            let goals = cx.state.goals.files.all().iter();
            let stalled: Vec<_> = goals.filter(|goal| goal.is_stalled(cx.now, self.after)).cloned().collect();
            let told: Result<Vec<_>, _> = stalled.iter().map(|goal| remind(cx, goal)).collect();
            Outcome::done(StalledGoals { stalled: told? })
        })
    }

    fn show(goals: StalledGoals) -> String {
        let row = |goal: &Stalled| {
            let told = if goal.told { "told" } else { "had already told" };
            row![goal.slug, format!("still for {}", goal.idle), format!("{told} {}", goal.to)]
        };
        table(goals.stalled.iter().map(row), "No goal has stalled.")
    }
}

/// Tells the owner of a stalled goal, or with none in the fleet the operator.
fn remind(cx: &mut Context, goal: &Goal) -> Result<Stalled> {
    let Goal { slug, title, .. } = goal;
    let agent = goal.owner.as_ref().and_then(|owner| cx.records.roster.get(owner.agent()?));
    let agent = agent.filter(|agent| agent.lifecycle != Lifecycle::Unspawned);
    let to = agent.map_or(Party::Operator, |agent| agent.party());
    let priority = if agent.is_none_or(|agent| agent.lifecycle == Lifecycle::Live) {
        Priority::Normal
    } else {
        Priority::Low
    };
    // The id follows from the file's text, so the bus itself remembers who was told of which version.
    let id = MessageId::of(&["stalled", slug, to.as_str(), cx.state.goals.files.text(slug)]);
    let (idle, is_news) = (Span::between(goal.updated, cx.now), cx.records.bus.post(&id).is_none());
    if is_news {
        let next = goal.next().map_or("It has no open step.".into(), |step| format!("Next: {}", step.text));
        let body = format!(
            "Its file has not changed for {idle}, and says:\n\n> {title}\n>\n> {next}\n\n\
             Take the step and call advance_goal, or call it with step 0 to note what is in the way."
        );
        let message = mail::compose(
            cx,
            &Party::Fleet,
            Address::One(to.clone()),
            &format!("Goal {slug} has stalled"),
            body,
        )?;
        mail::send(cx, Message { thread: id.clone(), id, priority, ..message });
    }
    Ok(Stalled { slug: slug.clone(), idle: idle.to_string(), to, told: is_news })
}
