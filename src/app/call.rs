//! The path of every call: who makes it, whether they may, and what is noted of it.

use crate::app::delivery::Patience;
use crate::app::kernel::outcome::work;
use crate::app::prelude::*;
use crate::app::{CallState, RawStep, Spec, agents, sessions, throttle};
use crate::wire::{Identity, Op};

/// Checks who sent a request, and notes it as a sign of life from their session.
pub fn identify(cx: &mut Context, identity: &Identity, op: &Op) -> Result<Caller> {
    if let Some(stem) = &identity.door {
        let own = cx.records.roster.iter().find(|agent| agent.stem() == stem);
        let agent = own.and_then(|agent| Some(format!("{:#}:{}", agent.prefix, agent.launch.as_ref()?)));
        let identity = Identity { agent: Some(agent.unwrap_or_default()), session: None, ..identity.clone() };
        refuse_if!(
            matches!(op, Op::Attach(_) | Op::Events { .. }),
            "that cannot be done from a sandbox",
            "use fleet's tools"
        );
        return Caller::identify(&identity, &cx.records);
    }
    if let Some((agent, label)) = sessions::named_by(identity)? {
        let verb = if let Op::Call { verb, .. } = op { super::find(verb).ok() } else { None };
        let attendance = verb.map_or(Attendance::Counts, |verb| verb.session);
        if attendance == Attendance::Joins && cx.records.roster.get(&agent).is_none() {
            agents::add_outsider(cx, &agent)?;
        }
        if attendance != Attendance::Ignored {
            sessions::attend(cx, agent, label);
        }
    }
    Caller::identify(identity, &cx.records)
}

/// Runs a verb. An agent's use of a tool goes on the timeline, however the call came.
pub fn run(cx: &mut Context, caller: &Caller, verb: &str, mut args: Value) -> RawStep {
    crate::os::tripwire::pass(|| verb);
    if let Some(agent) = caller.agent() {
        throttle::admit_call(cx, agent)?;
    }
    let verb = super::find(verb)?;
    check_access(cx, caller, verb)?;
    // In any other folder git would run outside the sandbox, and could run hooks that the agent put there.
    let confined =
        caller.agent().and_then(|agent| cx.records.roster.get(agent)).filter(|agent| agent.sandboxed);
    if let Some((agent, folder)) = confined.zip(args.get_mut("folder")) {
        *folder = json!(agent.folder);
    }
    if caller.agent().is_some() && matches!(verb.access, Access::Tool(_)) {
        let about = ["to", "prefix", "query", "path", "resource"].iter().find_map(|key| args[key].as_str());
        let session = caller.session.as_ref().map(|label| format!("(session {label})"));
        let text = format!("{} {} {}", verb.name, cell(about), cell(session));
        let event = Event::new(cx.now, caller.party.clone(), EventKind::Tool, &text);
        cx.timeline.push(Event { tool: Some(verb.name.to_owned()), ..event });
    }
    let witnessed = verb.witness.filter(|_| caller.agent().is_none()).map(|(kind, keys)| {
        let given = keys.iter().map(|key| &args[key]).filter(|value| !value.is_null());
        let words: Vec<_> =
            given.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect();
        (caller.clone(), kind, Message::subject_from(&format!("{} {}", verb.name, words.join(": "))))
    });
    let mut state = (verb.run)(args, caller, cx)?;
    if let Some(patience) = Patience::of(cx, caller, verb.name) {
        state = patience.bound(state, cx);
    }
    match witnessed {
        Some(entry) => witness_once_made(state, cx, entry),
        None => Ok(state),
    }
}

fn check_access(cx: &Context, caller: &Caller, verb: &Spec) -> Result<()> {
    match caller.agent() {
        _ if verb.access == Access::Operator => caller.check_operator(verb.name),
        Some(job) if verb.bars_jobs && cx.records.roster.is_job(job) => Err(refusal!(
            format!("{job} is here for one job, and has no use for {}", verb.name),
            "do the job, and hand it in with wrap_up"
        )),
        Some(agent)
            if ["spawn_agent", "launch_task"].contains(&verb.name)
                && cx.records.roster.get(agent).is_some_and(|agent| agent.sandboxed) =>
        {
            Err(refusal!(
                "{agent} may not start what would run outside its sandbox",
                "ask the operator with ask_operator"
            ))
        }
        _ => Ok(()),
    }
}

/// A call goes in the witness log only once it is past its workers, which may still refuse it.
fn witness_once_made(state: CallState, cx: &mut Context, entry: (Caller, Move, String)) -> RawStep {
    if let CallState::Work(job) = state {
        return Ok(CallState::Work(work(job, |sequel, cx| witness_once_made(sequel(cx)?, cx, entry))));
    }
    cx.witness(&entry.0, entry.1, None, &entry.2);
    Ok(state)
}
