//! What a harness's hook tells fleet, and what fleet answers.

use std::sync::Arc;

use serde_json::Value;

use super::{Caller, Context, Outcome, Step, Wait, delivery, observe, reminders};
use crate::domain::parcel::Parcel;
use crate::domain::timeline::{Event, EventKind};
use crate::domain::{Party, Prefix};
use crate::harness::{self, Answer as Reply, Harness, Hook, HookEvent, ToolCall};
use crate::os::process;
use crate::panes::{Occupant, Permission};
use crate::wire::Answer;

/// Claude Code overrides the ninth extension of a turn in a row, and that mail would be lost.
const EXTENSIONS: u32 = 6;

/// Room in a hook's answer for fleet's own lines.
const NOTICES: usize = 200;

fn occupant<'a>(cx: &'a mut Context, prefix: &Prefix) -> Option<&'a mut Occupant> {
    cx.panes.of_agent_mut(prefix)?.occupant.as_mut()
}

/// Takes in one hook, which the process `parent` ran. The result is what the hook prints, or null.
pub fn handle(cx: &mut Context, caller: &Caller, harness: &str, payload: &Value, parent: u32) -> Step {
    let harness = cx.settings.harnesses().get(harness)?;
    let hook = harness.read_hook(payload);
    let Some(prefix) = caller.agent() else { return Outcome::done(Value::Null) };
    let Some(occupant) = occupant(cx, prefix).filter(|occupant| occupant.harness == harness.name()) else {
        return Outcome::done(Value::Null);
    };
    if !occupant.owns(&hook, parent) {
        return Outcome::done(Value::Null);
    }
    occupant.watcher.on_hook(&hook);
    if hook.secures_context {
        occupant.unsecured.clear();
    }
    let answer = match &hook.event {
        HookEvent::Prompt { .. } if !hook.subagent => turn_starts(cx, prefix, &harness, &hook),
        HookEvent::Stop { .. } if !hook.subagent => turn_ends(cx, prefix, &harness, &hook),
        HookEvent::BeforeTool(call) if !call.fleets => {
            note_tool(cx, prefix, call);
            None
        }
        HookEvent::Failed { error } => {
            cx.note(caller.party.clone(), EventKind::Failure, error);
            None
        }
        _ => None,
    };
    if let (Some(answer), Some(occupant)) = (&answer, self::occupant(cx, prefix)) {
        occupant.unsecured.extend(answer.receipt.iter().cloned());
    }
    if let Some(pane) = cx.panes.of_agent(prefix).map(|pane| pane.id) {
        observe::read(cx, pane);
    }
    match hook.event.clone() {
        HookEvent::Permission(call) => asks_permission(cx, prefix.clone(), harness, hook, call),
        _ => Ok(Outcome::Done(answer.unwrap_or_default())),
    }
}

/// The hook's answer that hands `parcel` to the model, if there is one and this hook can carry it.
fn carry(harness: &Harness, hook: &Hook, parcel: Parcel) -> Option<Answer> {
    let text = Some(parcel.text).filter(|text| !text.is_empty())?;
    Some(Answer { result: harness.answer(hook, Reply::Context(text))?.into(), receipt: parcel.ids })
}

fn turn_starts(cx: &mut Context, prefix: &Prefix, harness: &Harness, hook: &Hook) -> Option<Answer> {
    occupant(cx, prefix)?.extensions = 0;
    // Only now is there a conversation that the CLI could resume.
    if hook.conversation.is_some() {
        cx.amend(prefix, |agent| agent.conversation.clone_from(&hook.conversation));
    }
    let party = Party::Agent(prefix.clone());
    let room = harness.mail_limit().saturating_sub(NOTICES);
    let mut parcel = delivery::parcel(cx, &party, room);
    let unsecured = std::mem::take(&mut occupant(cx, prefix)?.unsecured);
    let repeat = delivery::repeat(cx, &party, &unsecured, room.saturating_sub(parcel.text.len()));
    parcel.text.insert_str(0, &repeat.text);
    parcel.ids.extend(repeat.ids);
    parcel.text.extend(delivery::poll_notice(cx, &party));
    carry(harness, hook, parcel)
}

fn turn_ends(cx: &mut Context, prefix: &Prefix, harness: &Arc<Harness>, hook: &Hook) -> Option<Answer> {
    let (reader, ended, agent) = (harness.clone(), hook.clone(), prefix.clone());
    cx.work(
        move || harness::context_percent(&reader, &ended),
        move |percent, cx| {
            if let Some(occupant) = occupant(cx, &agent).filter(|_| percent.is_some()) {
                occupant.condition.context_percent = percent;
            }
        },
    );
    if occupant(cx, prefix)?.extensions >= EXTENSIONS {
        return None;
    }
    let mut parcel =
        delivery::parcel(cx, &Party::Agent(prefix.clone()), harness.mail_limit().saturating_sub(NOTICES));
    if parcel.ids.is_empty()
        && !hook.leaves_subagents
        && let HookEvent::Stop { last_words } = &hook.event
    {
        parcel.text.extend(reminders::turn_ended(cx, prefix, last_words.as_deref()));
    }
    let answer = carry(harness, hook, parcel)?;
    occupant(cx, prefix)?.extensions += 1;
    Some(answer)
}

fn note_tool(cx: &mut Context, prefix: &Prefix, call: &ToolCall) {
    let folder = cx.records.roster().get(prefix).and_then(|agent| agent.folder.clone()).unwrap_or_default();
    let paths = call.paths.iter().take(100).map(|path| path.strip_prefix(&folder).unwrap_or(path));
    let paths: Vec<String> = paths.map(|path| path.to_string_lossy().into_owned()).collect();
    let about = if paths.is_empty() { call.summary.clone() } else { paths.join(", ") };
    let (kind, text) = match call.edits {
        true => (EventKind::Edit, about),
        false if about.starts_with(&call.name) => (EventKind::Tool, about),
        false => (EventKind::Tool, format!("{} {about}", call.name)),
    };
    let event = Event::new(cx.now, Party::Agent(prefix.clone()), kind, &text);
    cx.timeline.push(Event { tool: Some(call.name.clone()), paths, ..event });
}

/// Shows the request to the operator. Where the CLI lets a hook answer, the hook waits for them.
fn asks_permission(
    cx: &mut Context,
    prefix: Prefix,
    harness: Arc<Harness>,
    hook: Hook,
    call: ToolCall,
) -> Step {
    const DETAIL_LIMIT: usize = 64 << 10;
    let (serial, answerable) = (process::random(), harness.answer(&hook, Reply::Allow).is_some());
    if let Some(occupant) = occupant(cx, &prefix) {
        let ToolCall { summary, mut detail, .. } = call;
        if detail.len() > DETAIL_LIMIT {
            detail.truncate(detail.floor_char_boundary(DETAIL_LIMIT));
            detail += "\n(cut short; the pane shows the rest)";
        }
        occupant.permission = Some(Permission { serial, summary, detail, answerable, allowed: None });
    }
    if !answerable {
        return Outcome::done(Value::Null);
    }
    let check = move |cx: &mut Context| {
        let slot = occupant(cx, &prefix).map(|occupant| &mut occupant.permission);
        let Some(slot) = slot.filter(|slot| slot.as_ref().is_some_and(|asked| asked.serial == serial)) else {
            // It was answered in the pane.
            return Some(Ok(Answer::default()));
        };
        let allowed = slot.take_if(|asked| asked.allowed.is_some())?.allowed?;
        let reply = if allowed { Reply::Allow } else { Reply::Deny("The operator denied this.".to_owned()) };
        Some(Ok(Value::from(harness.answer(&hook, reply)).into()))
    };
    Ok(Outcome::Wait(Wait { check: Box::new(check), deadline: None, interim: None }))
}
