//! Looking back at a climb, and turning a suspect step off.

use crate::app::prelude::*;
use crate::domain::wake::{Climb, Occasion, Off, Reader, Tread};
use crate::home::ladder;

/// The latest climb of the agent named, else the caller's own; for the operator, the latest of all.
fn find<'a>(cx: &'a Context, caller: &Caller, prefix: Option<&Prefix>) -> Result<(&'a Reader, &'a Climb)> {
    let agent = prefix.or(caller.agent());
    if let Some(agent) = agent {
        cx.records.roster.find(agent)?;
        caller.check_above(agent, &cx.records.roster)?;
    }
    let names_session = caller.session.is_some() && (agent == caller.agent() || caller.agent().is_none());
    let is_meant = |(reader, _): &(&Reader, &Climb)| {
        agent.is_none_or(|agent| reader.agent == *agent)
            && (!names_session || reader.session == caller.session)
    };
    let latest =
        |(_, climb): &(&Reader, &Climb)| climb.treads.last().map_or(climb.start.at, |tread| tread.at);
    cx.records.climbs.iter().filter(is_meant).max_by_key(latest).ok_or_else(|| {
        let who = agent.map_or("anyone".to_owned(), ToString::to_string);
        refusal!("no step has been given to {who} yet", "a climb begins at a start, or with `wake next`")
    })
}

/// Show the path of an agent's latest wake: each step, and what became of it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WakeTrace {
    /// The agent; yourself unless given.
    prefix: Option<Prefix>,
}

output! { Trace {
    prefix: Prefix, session: Option<String>, occasion: Occasion, began: Timestamp, project: Option<String>,
    steps: Vec<Tread>, done: bool, off: Vec<Off>,
} }

impl Verb for WakeTrace {
    type Output = Trace;
    const NAME: &str = "wake_trace";
    const COMMAND: &[&str] = &["wake", "trace"];
    const ACCESS: Access = Access::Anyone;
    const SESSION: Attendance = Attendance::Ignored;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Trace> {
        let (reader, climb) = find(cx, caller, self.prefix.as_ref())?;
        let (Reader { agent: prefix, session }, off) = (reader.clone(), cx.records.climbs.off().to_vec());
        let Climb { start, project, treads: steps, done, .. } = climb.clone();
        Outcome::done(Trace {
            prefix,
            session,
            occasion: start.occasion,
            began: start.at,
            project,
            steps,
            done,
            off,
        })
    }

    fn show(Trace { prefix, session, occasion, began, steps, done, off, .. }: Trace) -> String {
        let row = |tread: Tread| {
            let size = (tread.bytes > 0).then(|| format!("{} bytes", tread.bytes));
            row![tread.step, word(tread.fate), cell(tread.reason.or(size))]
        };
        let session = cell(session.map(|label| format!(" (session {label})")));
        let end = if done { "reached the end" } else { "has not reached the end" };
        let mut text =
            format!("{prefix}{session}, {} at {}, {end}\n", word(occasion), began.strftime("%FT%TZ"));
        text += &table(steps.into_iter().map(row), "No steps.");
        for Off { step, agent, reason } in off {
            text += &format!("\n{step} is off for {}: {reason}", agent.as_ref().map_or("all", Prefix::short));
        }
        text
    }
}

/// Name the last step that an agent was given: the one to suspect if its wake went wrong.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WakeLast {
    /// The agent; yourself unless given.
    prefix: Option<Prefix>,
}

output! { LastStep {
    prefix: Prefix, session: Option<String>, step: Option<String>, at: Option<Timestamp>, done: bool,
    broke_after: Option<String>,
} }

impl Verb for WakeLast {
    type Output = LastStep;
    const NAME: &str = "wake_last";
    const COMMAND: &[&str] = &["wake", "last"];
    const ACCESS: Access = Access::Anyone;
    const SESSION: Attendance = Attendance::Ignored;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<LastStep> {
        let (reader, climb) = find(cx, caller, self.prefix.as_ref())?;
        let before = climb.before.as_ref();
        let last = climb.last_delivered().or(before.map(|(tread, _)| tread));
        let (step, at) = last.map(|tread| (tread.step.clone(), tread.at)).unzip();
        let broke_after = before.filter(|(_, done)| !done).map(|(tread, _)| tread.step.clone());
        let Reader { agent: prefix, session } = reader.clone();
        Outcome::done(LastStep { prefix, session, step, at, done: climb.done, broke_after })
    }

    fn show(last: LastStep) -> String {
        let Some((step, at)) = last.step.zip(last.at) else { return "No step was delivered.".to_owned() };
        let end = if last.done { "then the closing line" } else { "and no closing line" };
        let broke = last.broke_after.map(|step| format!("\nThe wake before it broke off after {step}."));
        format!("{} was last given {step}, at {}, {end}.{}", last.prefix, at.strftime("%FT%TZ"), cell(broke))
    }
}

/// Show exactly what an agent was given at its latest wake.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WakeMirror {
    /// The agent; yourself unless given.
    prefix: Option<Prefix>,
}

output! { Mirror { prefix: Prefix, session: Option<String>, text: String } }

impl Verb for WakeMirror {
    type Output = Mirror;
    const NAME: &str = "wake_mirror";
    const COMMAND: &[&str] = &["wake", "mirror"];
    const ACCESS: Access = Access::Anyone;
    const SESSION: Attendance = Attendance::Ignored;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Mirror> {
        let (reader, climb) = find(cx, caller, self.prefix.as_ref())?;
        let (reader, passages, home) = (reader.clone(), climb.passages, cx.paths.home.clone());
        Outcome::compute(move || {
            let passage = |number| {
                let path = home.join(ladder::mirror_path(&reader, number));
                std::fs::read_to_string(&path)
                    .unwrap_or_else(|error| format!("[{}: {error}]\n", path.display()))
            };
            let given: Vec<_> = (0..passages).map(passage).collect();
            Ok(Mirror { prefix: reader.agent, session: reader.session, text: given.join("\n") })
        })
    }

    fn show(mirror: Mirror) -> String {
        mirror.text.trim_end().to_owned()
    }
}

/// Turn a suspect step off. The operator does so for all, and an agent for itself.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WakeOff {
    /// The step's id.
    id: String,
    /// Why; shown in each trace.
    reason: String,
}

impl Verb for WakeOff {
    type Output = Off;
    const NAME: &str = "wake_off";
    const COMMAND: &[&str] = &["wake", "off"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Off> {
        let (reason, party) = (Message::subject_from(&self.reason), caller.party.clone());
        refuse_if!(reason.is_empty(), "the reason is empty", "say what is wrong with the step");
        super::surveyed(cx, move |cx| {
            let mut ladder = cx.state.memory.ladder.clone();
            ladder.keep_memory(&ladder::stock());
            let off = Off { step: ladder.find(&self.id)?.id.clone(), agent: party.agent().cloned(), reason };
            cx.note(
                party,
                EventKind::Lifecycle,
                &format!("turned off the wake step {}: {}", off.step, off.reason),
            );
            cx.record(Fact::StepOff(off.clone()));
            Outcome::done(off)
        })
    }
}

/// Turn a step on again, after `wake off`.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WakeOn {
    /// The step's id.
    id: String,
}

output! { StepOn { step: String } }

impl Verb for WakeOn {
    type Output = StepOn;
    const NAME: &str = "wake_on";
    const COMMAND: &[&str] = &["wake", "on"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<StepOn> {
        let (all, agent) = (cx.records.climbs.off(), caller.agent());
        let binds = |off: &&Off| agent.is_none() || off.agent.is_none() || off.agent.as_ref() == agent;
        let off = all.iter().filter(binds).find(|off| off.step.eq_ignore_ascii_case(&self.id)).ok_or_else(
            || {
                let hint =
                    "`fleet wake trace` lists those that are; `on: false` is changed in wake/ladder.yaml";
                refusal!(format!("the step {:?} has not been turned off", self.id), hint)
            },
        )?;
        if off.agent.is_none() {
            caller.check_operator("a step that is off for all")?;
        }
        let step = off.step.clone();
        cx.note(caller.party.clone(), EventKind::Lifecycle, &format!("turned on the wake step {step}"));
        cx.record(Fact::StepOn { step: step.clone(), agent: agent.cloned() });
        Outcome::done(StepOn { step })
    }
}
