//! Going up the ladder: a step at a call, or all that fit at a hook.

use super::briefing;
use crate::app::prelude::*;
use crate::app::sessions;
use crate::domain::memory::Seen;
use crate::domain::wake::{Climb, Fate, Occasion, Passage, Reader, Start};
use crate::home::change::FileChange;
use crate::home::ladder::{self, Known, Leg, Reach, Sources, Walk, Walked};
use crate::storage::init;

/// Room in a hook's answer for the lines before and after the steps.
const FRAME: usize = 400;

fn climb<'a>(cx: &'a Context, reader: &Reader) -> Option<&'a Climb> {
    cx.records.climbs.get(reader)
}

/// One answer in the making.
struct Ascent {
    reader: Reader,
    /// Set if it begins a climb.
    start: Option<Start>,
    project: Option<String>,
    /// How many decisions there are.
    decisions: usize,
}

fn note_seen(cx: &mut Context, agent: &Prefix, seen: Option<Seen>, decisions: usize) {
    let Some(seen) = seen else { return };
    cx.amend(agent, |agent| {
        agent.seen.extend(seen.into_iter().chain([(briefing::DECISIONS.to_owned(), decisions.to_string())]))
    });
}

impl Ascent {
    /// The reader's climb goes on, unless there is an `occasion` for a new one.
    fn plan(
        cx: &Context,
        reader: Reader,
        occasion: Option<Occasion>,
        project: Option<String>,
        leg: Leg,
        known: impl FnOnce(&Agent, Option<Timestamp>) -> Known,
    ) -> Result<(Self, Walk)> {
        let (agent, climbs) = (cx.records.roster.find(&reader.agent)?, &cx.records.climbs);
        let last = climb(cx, &reader);
        let ongoing = last.filter(|_| occasion.is_none());
        let start = ongoing.map(|climb| climb.start.clone()).unwrap_or_else(|| {
            let own = climbs.iter().filter(|(other, _)| other.agent == agent.prefix);
            let (occasion, woke) =
                (occasion.unwrap_or(Occasion::Asked), own.map(|(_, climb)| climb.start.at).max());
            let since = match occasion {
                Occasion::Resumed => agent.slept.max(last.map(|climb| climb.start.at)),
                // A new conversation knows only what its memory does.
                _ => agent.saved.or(agent.slept).or(woke),
            };
            Start { at: cx.now, occasion, since, launch: agent.launch.clone() }
        });
        let names_project = project.is_some();
        let project = project.or_else(|| last?.project.clone()).or(agent.project.clone());
        let mut env = cx.environment.variables();
        env.insert(
            "FLEET_AGENT".to_owned(),
            format!("{:#}:{}", agent.prefix, agent.launch.as_deref().unwrap_or_default()),
        );
        let treads = ongoing.into_iter().flat_map(|climb| &climb.treads);
        let walk = Walk {
            sources: Sources {
                agent: agent.clone(),
                project: project.clone(),
                known: known(agent, start.since),
                watch: briefing::watch(cx, agent, start.since),
                settings: cx.settings.config().wake.clone(),
                env,
            },
            leg,
            occasion: start.occasion,
            passed: treads.filter(|tread| !tread.aside).map(|tread| tread.step.clone()).collect(),
            off: climbs
                .off()
                .iter()
                .filter(|off| off.agent.as_ref().is_none_or(|own| *own == agent.prefix))
                .cloned()
                .collect(),
            is_coordinator: agent.prefix == cx.settings.config().coordinator,
            names_project,
        };
        Ok((
            Self {
                reader,
                start: ongoing.is_none().then_some(start),
                project,
                decisions: cx.records.bus.decisions().len(),
            },
            walk,
        ))
    }

    /// Stores the steps and the very text that was `given`, and tells the operator of what was withheld.
    fn record(self, cx: &mut Context, walked: Walked, given: String, done: bool) {
        let Self { reader, start, project, decisions } = self;
        // A session outside is not the agent in its pane, which has yet to be told.
        if reader.session.is_none() || cx.panes.of_agent(&reader.agent).is_none() {
            note_seen(cx, &reader.agent, walked.seen, decisions);
        }
        cx.report(super::FAULT, walked.fault.map_or(Ok(()), Err));
        let mut treads = Vec::new();
        for stride in walked.strides {
            let (step, why) = (&stride.tread.step, stride.tread.reason.as_deref().unwrap_or_default());
            let (id, message) = (
                format!("wake:{:#}:{step}", reader.agent),
                format!("the step {step} was withheld from {reader}: {why}"),
            );
            match stride.objection {
                Some(objection) => cx.fail(&id, Some(&reader.agent), &refusal!(message, objection)),
                None => drop(cx.failures.clear(&id)),
            }
            stride.untrusted.into_iter().for_each(|command| cx.state.memory.meet(command, cx.now));
            treads.push(stride.tread);
        }
        let passage = climb(cx, &reader).filter(|_| start.is_none()).map_or(0, |climb| climb.passages);
        cx.records.change(FileChange::Write { path: ladder::mirror_path(&reader, passage), text: given });
        cx.record(Fact::Climbed(Passage { reader, start, project, treads, done }));
    }
}

/// Takes `walk` off the loop.
fn take<T: Serialize + 'static>(
    cx: &Context,
    walk: Walk,
    then: impl FnOnce(Result<Walked>, &mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    let (paths, workspace, now) = (cx.paths.clone(), cx.ownership.workspace().clone(), cx.now);
    let job = move || {
        // A session from outside may be the first thing that a fleet hears of.
        if !paths.home.join(".git").exists() {
            init::ensure(&paths)?;
        }
        walk.take(&Reach::new(paths, workspace), now)
    };
    Outcome::work(job, then)
}

fn closing(walked: &Walked) -> String {
    let mut line = "[fleet] That is all; you are up to date. Carry on from here.".to_owned();
    if !walked.on_request.is_empty() {
        line += &format!(
            " If you need more, wake_next gives any of these as `step`: {:.150}.",
            walked.on_request.join(", ")
        );
    }
    line
}

/// Gathers the steps that suit `occasion` and fit in `room` bytes, and gives `then` the text for a hook to carry.
pub fn hand_over<T: Serialize + 'static>(
    cx: &Context,
    agent: &Prefix,
    occasion: Occasion,
    room: usize,
    then: impl FnOnce(String, &mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    let reader = Reader { agent: agent.clone(), session: None };
    let (ascent, walk) = Ascent::plan(
        cx,
        reader,
        Some(occasion),
        None,
        Leg::Fitting(room.saturating_sub(FRAME)),
        |agent, since| Known {
            is_resumed: occasion == Occasion::Resumed,
            ..briefing::known(cx, agent, since, true)
        },
    )?;
    take(cx, walk, move |walked, cx| {
        let (walked, agent) = (walked?, &ascent.reader.agent);
        let sections: String = walked.strides.iter().map(|stride| stride.section()).collect();
        if sections.is_empty() && walked.is_top && occasion != Occasion::Compacted {
            return then(sections, cx);
        }
        let opening = match occasion {
            Occasion::Asked | Occasion::Fresh => {
                format!("You are waking as {agent}. This is where things stand.")
            }
            Occasion::Resumed => "You have been away.".to_owned(),
            Occasion::Compacted => format!("Your conversation was compacted. You are still {agent}."),
        };
        let ending = match walked.is_top {
            true => closing(&walked),
            false => {
                "[fleet] More is left. Before anything else, call wake_next until it says done.".to_owned()
            }
        };
        let given = format!("[fleet] {opening}\n{sections}\n{ending}\n");
        if occasion == Occasion::Compacted {
            cx.note(agent.party(), EventKind::Lifecycle, "was given its memory again after a compaction");
        }
        let done = walked.is_top;
        ascent.record(cx, walked, given.clone(), done);
        then(given, cx)
    })
}

/// Gives `then` what has changed since a live agent was last told, for its next turn.
///
/// This is not recorded as a climb.
pub fn catch_up<T: Serialize + 'static>(
    cx: &Context,
    agent: &Prefix,
    room: usize,
    then: impl FnOnce(String, &mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    let reader = Reader { agent: agent.clone(), session: None };
    let known = |agent: &Agent, _| Known { decided: briefing::new_decisions(cx, agent), ..Known::default() };
    let (ascent, walk) = Ascent::plan(cx, reader, Some(Occasion::Resumed), None, Leg::Fitting(room), known)?;
    take(cx, walk, move |walked, cx| {
        // Its mail must not wait on this.
        let Ok(walked) = walked else { return then(String::new(), cx) };
        let news: String = walked
            .strides
            .iter()
            .filter(|stride| stride.tread.fate != Fate::Withheld)
            .map(|stride| stride.text.as_str())
            .collect();
        note_seen(cx, &ascent.reader.agent, walked.seen, ascent.decisions);
        then(if news.is_empty() { news } else { format!("[fleet] Since your last turn:\n{news}\n\n") }, cx)
    })
}

/// Get more of your briefing when told to, or one `step`.
#[derive(Args, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WakeNext {
    /// The project to work on, from MAP.md.
    project: Option<String>,
    /// Get only the step with this id.
    #[arg(skip)]
    step: Option<String>,
    /// A file or folder that this session will work in, so that overlaps with others show.
    #[arg(long = "path")]
    #[serde(default)]
    #[schemars(skip)]
    paths: Vec<String>,
}

output! { WakePage {
    step: Option<String>, title?: Option<String>, text: String, withheld: bool, done: bool,
    fault?: Option<String>,
} }

impl Verb for WakeNext {
    type Output = WakePage;
    const NAME: &str = "wake_next";
    const COMMAND: &[&str] = &["wake", "next"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::Adds;
    const BARS_JOBS: bool = true;
    const PLAIN_ARGS: &[&str] = &["step", "project"];
    const SESSION: Attendance = Attendance::Joins;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<WakePage> {
        let agent = caller.agent().ok_or_else(|| {
            refusal!("the ladder is climbed as an agent", "run `fleet --as NAME --session LABEL wake next`")
        })?;
        let reader = Reader { agent: agent.clone(), session: caller.session.clone() };
        let (before, launch) = (climb(cx, &reader).cloned(), &cx.records.roster.find(agent)?.launch);
        let only = self.step.clone().filter(|step| !step.is_empty());
        // After the closing line, or in a new process, it starts from the bottom.
        let goes_on = before.as_ref().is_some_and(|climb| {
            (only.is_some() || !climb.done) && (reader.session.is_some() || climb.start.launch == *launch)
        });
        let (is_aside, project) =
            (only.is_some(), self.project.clone().filter(|name| !name.trim().is_empty()));
        let (ascent, walk) = Ascent::plan(
            cx,
            reader,
            (!goes_on).then_some(Occasion::Asked),
            project,
            only.map_or(Leg::Next, Leg::Only),
            |agent, since| briefing::known(cx, agent, since, false),
        )?;
        let caller = caller.clone();
        take(cx, walk, move |walked, cx| {
            if climb(cx, &ascent.reader) != before.as_ref() {
                // Another call took this step meanwhile, as happens when a model makes several at once.
                return self.run(&caller, cx);
            }
            let mut walked = walked?;
            walked.strides.iter_mut().for_each(|stride| stride.tread.aside = is_aside);
            let stride = walked.strides.last().filter(|_| !walked.is_top);
            let result = WakePage {
                step: stride.map(|stride| stride.tread.step.clone()),
                title: stride.map(|stride| stride.title.clone()),
                text: stride.map_or_else(|| closing(&walked), |stride| stride.text.clone()),
                withheld: stride.is_some_and(|stride| stride.tread.fate == Fate::Withheld),
                done: stride.is_none(),
                fault: walked.fault.as_ref().map(|fault| format!("{fault}; the last good ladder is in use")),
            };
            sessions::declare(cx, &ascent.reader, ascent.project.clone(), self.paths);
            let done = walked.is_top || (is_aside && goes_on && before.is_some_and(|climb| climb.done));
            ascent.record(cx, walked, format!("{}\n", page(&result)), done);
            Outcome::done(result)
        })
    }

    fn show(it: WakePage) -> String {
        page(&it) + if it.done { "" } else { "\n\n[fleet] More is left: run this again." }
    }
}

fn page(page: &WakePage) -> String {
    let fault = page.fault.as_ref().map(|fault| format!("[fleet] {fault}\n"));
    cell(fault) + &cell(page.title.as_ref().map(|title| format!("## {title}\n"))) + &page.text
}

/// Get one step by its id, a manual one too, and keep your place on the ladder.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WakeStep {
    /// The step's id.
    id: String,
    /// The project to work on, from MAP.md.
    project: Option<String>,
}

impl Verb for WakeStep {
    type Output = WakePage;
    const NAME: &str = "wake_step";
    const COMMAND: &[&str] = &["wake", "step"];
    const ACCESS: Access = Access::Anyone;
    const BARS_JOBS: bool = true;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<WakePage> {
        WakeNext { project: self.project, step: Some(self.id), paths: Vec::new() }.run(caller, cx)
    }

    fn show(it: WakePage) -> String {
        page(&it)
    }
}
