//! What a harness's hook tells fleet, and what fleet answers.

use super::{parcels, reminders};
use crate::app::prelude::*;
use crate::app::{checkouts, launch, mail, memory, ownership, sleep, throttle, usage};
use crate::domain::ownership::{Breach, RepoPath};
use crate::domain::parcel::{self, Parcel};
use crate::domain::text::head;
use crate::domain::wake::Occasion;
use crate::harness::{self, Harness, Hook, HookEvent, HookReply, ToolCall};
use crate::home::workspace;
use crate::os::{inspect, process};
use crate::panes::Permission;

/// Claude Code overrides the ninth extension of a turn in a row, and that mail would be lost.
const EXTENSIONS: u32 = 6;

/// Room in a hook's answer for fleet's own lines.
const NOTICES: usize = 200;

/// How long the hook after a tool waits for the check of what it changed.
const CHECK_PATIENCE: Span = Span::seconds(1);

/// Takes in one hook, which the process `parent` ran, and what the gate made of it.
///
/// The result is what the hook prints, or null.
pub fn handle_hook(
    cx: &mut Context,
    caller: &Caller,
    harness: &str,
    payload: &Value,
    parent: u32,
    breaches: Vec<Breach>,
) -> Step<Option<String>> {
    let harness = cx.settings.harnesses().get(harness)?;
    let hook = harness.read_hook(payload);
    let Some(prefix) = caller.agent() else { return Outcome::done(None) };
    // A tool call counts as the agent's, even if a CLI that the agent started made it.
    match &hook.event {
        HookEvent::BeforeTool(call) if !call.fleets => tool_begins(cx, prefix, call, breaches),
        HookEvent::AfterTool(call) if call.is_command || call.edits => {
            ownership::after_tool(cx, prefix, call.is_command);
            launch::explain_denial(cx, prefix, payload);
            checkouts::mark_stale(cx, Some(prefix));
        }
        _ => {}
    }
    let own = cx.panes.cli_mut(prefix).filter(|cli| cli.harness == harness.name());
    let Some(cli) = own.and_then(|cli| cli.owns(&hook, parent).then_some(cli)) else {
        return Outcome::done(None);
    };
    cli.watcher.on_hook(&hook);
    if hook.secures_context {
        cli.mail.unsecured.clear();
        cli.mail.unsecured_prompt = None;
    }
    let occasion = cli.occasion(&hook).filter(|_| !cx.records.roster.is_job(prefix));
    if hook.secures_context || (matches!(hook.event, HookEvent::BeforeTool(_)) && !hook.subagent) {
        throttle::answered(cx, prefix);
    }
    usage::heard(cx, prefix, &harness, &hook);
    let is_briefed =
        matches!(hook.event, HookEvent::Prompt { .. }) && !hook.subagent && !cx.records.roster.is_job(prefix);
    let answer = match &hook.event {
        _ if occasion.is_some() || is_briefed => None,
        HookEvent::Prompt { .. } if !hook.subagent => turn_starts(cx, prefix, &harness, &hook, ""),
        // Gemini CLI ends a failed turn as any other, but with no words. Mail or a reminder would fail too.
        HookEvent::Stop { .. } if hook.secures_context => turn_ends(cx, prefix, &harness, &hook),
        HookEvent::Failed { error } => {
            cx.note(caller.party.clone(), EventKind::Failure, error);
            None
        }
        _ => None,
    };
    note_unsecured(cx, prefix, answer.as_ref());
    if let Some(pane) = cx.panes.of_agent(prefix).map(|pane| pane.id) {
        launch::read_state(cx, pane);
    }
    match hook.event.clone() {
        _ if occasion.is_some() || is_briefed => wakes(cx, prefix.clone(), harness, hook, occasion),
        HookEvent::Permission(call) => asks_permission(cx, prefix.clone(), harness, hook, call),
        HookEvent::BeforeTool(call) if call.is_command => note_helpers(cx, prefix.clone()),
        HookEvent::BeforeTool(ToolCall { addressee: Some(name), .. }) => steer(cx, &harness, &hook, &name),
        HookEvent::AfterTool(call) => {
            let edited =
                if call.edits && !hook.subagent { repo_paths(cx, prefix, &call) } else { Vec::new() };
            let prefix = prefix.clone();
            memory::recall(cx, prefix.clone(), edited.into_iter().flatten().collect(), |cx| {
                tool_ends(cx, prefix, harness, hook)
            })
        }
        _ => reply(answer),
    }
}

/// The hook's answer that hands `parcel` to the model, if there is one and this hook can carry it.
fn carry(harness: &Harness, hook: &Hook, parcel: Parcel) -> Option<Parcel> {
    let text = Some(parcel.text).filter(|text| !text.is_empty())?;
    Some(Parcel { text: harness.answer(hook, HookReply::Context(text))?, ids: parcel.ids })
}

/// Remembers the mail in an answer, so that it can be given again if the CLI loses the turn.
fn note_unsecured(cx: &mut Context, prefix: &Prefix, answer: Option<&Parcel>) {
    if let (Some(answer), Some(cli)) = (answer, cx.panes.cli_mut(prefix)) {
        cli.mail.unsecured.extend(answer.ids.iter().cloned());
    }
}

fn reply(answer: Option<Parcel>) -> Step<Option<String>> {
    answer.map_or(Outcome::done(None), |answer| Outcome::done_with_mail(Some(answer.text), answer.ids))
}

/// Turns a CLI's own message to a colleague over to the bus, where it would last and be seen.
fn steer(cx: &Context, harness: &Harness, hook: &Hook, addressee: &str) -> Step<Option<String>> {
    let name = addressee.split(" [").next().unwrap_or_default();
    let is_inbox = |agent: &&Agent| name.ends_with(&*cx.paths.inbox_of(agent).to_string_lossy());
    let named = name.parse().ok().and_then(|name| cx.records.roster.get(&name));
    let Some(colleague) = named.or_else(|| cx.records.roster.live().find(is_inbox)) else {
        return reply(None);
    };
    let why = format!(
        "{0} is an agent of this fleet, and this was not sent. Use fleet's send_message with `to: {0}`, or reply_to_thread.",
        colleague.prefix
    );
    Outcome::done(harness.answer(hook, HookReply::Deny(why)))
}

/// Hands over the steps of the wake ladder that fit; with no `occasion`, only what has changed.
///
/// At a prompt, half of the room is kept for mail.
fn wakes(
    cx: &Context,
    prefix: Prefix,
    harness: Arc<Harness>,
    hook: Hook,
    occasion: Option<Occasion>,
) -> Step<Option<String>> {
    let is_prompt = matches!(hook.event, HookEvent::Prompt { .. });
    let room = harness.mail_limit() / if is_prompt { 2 } else { 1 };
    let agent = prefix.clone();
    let then = move |text: String, cx: &mut Context| {
        let answer = match is_prompt {
            true => turn_starts(cx, &prefix, &harness, &hook, &text),
            false => carry(&harness, &hook, Parcel { text, ids: Vec::new() }),
        };
        note_unsecured(cx, &prefix, answer.as_ref());
        reply(answer)
    };
    match occasion {
        Some(occasion) => memory::hand_over(cx, &agent, occasion, room, then),
        None => memory::catch_up(cx, &agent, room, then),
    }
}

fn turn_starts(
    cx: &mut Context,
    prefix: &Prefix,
    harness: &Harness,
    hook: &Hook,
    preface: &str,
) -> Option<Parcel> {
    cx.panes.cli_mut(prefix)?.mail.extensions = 0;
    let preface = &format!("{preface}{}", take_prompt(cx, prefix, hook).unwrap_or_default());
    cx.mark_unsaved(prefix);
    // Only now is there a conversation that the CLI could resume.
    if hook.conversation.is_some() {
        cx.amend(prefix, |agent| agent.conversation.clone_from(&hook.conversation));
    }
    let party = prefix.party();
    let room = harness.mail_limit().saturating_sub(NOTICES + preface.len());
    let mut parcel = parcels::opening_parcel(cx, &party, room);
    // If it is not fetched, the hook at the turn's end brings it unchanged.
    if mail::pushed(cx, &party).any(|it| harness.would_garble(&it.body) || harness.would_garble(&it.subject))
    {
        let text = "[fleet] Mail with code in it waits: call check_inbox to read it as written.\n".to_owned();
        parcel = Parcel { text, ids: Vec::new() };
    }

    if let HookEvent::Prompt { text } = &hook.event {
        usage::prompted(cx, prefix, text, &parcel.ids);
    }
    let unsecured = std::mem::take(&mut cx.panes.cli_mut(prefix)?.mail.unsecured);
    let repeat = parcels::repeat(cx, &party, &unsecured, room.saturating_sub(parcel.text.len()));
    parcel.text.insert_str(0, &format!("{preface}{}", repeat.text));
    parcel.ids.extend(repeat.ids);
    parcel.text.extend(parcels::poll_notice(cx, &party));
    carry(harness, hook, parcel)
}

/// Remembers the operator's prompt. After an outage, returns it for repeating, since the CLI may have dropped it.
fn take_prompt(cx: &mut Context, prefix: &Prefix, hook: &Hook) -> Option<String> {
    const KEPT: usize = 2000;
    let HookEvent::Prompt { text } = &hook.event else { return None };
    let is_retry = cx.records.throttle.retries.contains_key(prefix);
    let typed = cx.panes.of_agent(prefix)?.last_key();
    let cli = cx.panes.cli_mut(prefix)?;
    if parcel::is_ring(text) {
        // Outside a retry, forget it: the operator interrupted that turn on purpose.
        cli.mail.unsecured_prompt.take_if(|_| !is_retry);
        let prompt = cli.mail.unsecured_prompt.as_ref()?;
        return Some(format!("[fleet] The turn that was cut off began with this prompt:\n{prompt}\n\n"));
    }
    cli.throttle.stopping.take_if(|since| typed > Some(*since));
    cli.mail.unsecured_prompt = Some(head(text, KEPT).to_owned());
    None
}

fn turn_ends(cx: &mut Context, prefix: &Prefix, harness: &Arc<Harness>, hook: &Hook) -> Option<Parcel> {
    let (reader, ended, agent) = (harness.clone(), hook.clone(), prefix.clone());
    cx.work(
        move || harness::context_percent(&reader, &ended),
        move |percent, cx| {
            if let Some(percent) = percent {
                sleep::measured(cx, &agent, percent);
            }
        },
    );
    if cx.panes.cli_mut(prefix)?.mail.extensions >= EXTENSIONS || throttle::hold(cx, prefix).is_some() {
        return None;
    }
    let mut parcel = parcels::parcel(cx, &prefix.party(), harness.mail_limit().saturating_sub(NOTICES));
    if parcel.ids.is_empty()
        && !hook.leaves_subagents
        && let HookEvent::Stop { last_words } = &hook.event
    {
        parcel.text.extend(reminders::turn_ended(cx, prefix, last_words.as_deref()));
    }
    if parcel.text.is_empty() && !hook.leaves_subagents {
        sleep::turn_ended(cx, prefix);
    }
    let answer = carry(harness, hook, parcel)?;
    cx.panes.cli_mut(prefix)?.mail.extensions += 1;
    usage::extended(cx, prefix, &answer.ids);
    Some(answer)
}

fn tool_begins(cx: &mut Context, prefix: &Prefix, call: &ToolCall, breaches: Vec<Breach>) {
    if call.is_command {
        ownership::command_begins(cx, prefix);
        if let Some(cli) = cx.panes.cli_mut(prefix) {
            cli.note_command(&call.detail);
        }
    }
    cx.mark_unsaved(prefix);
    if !ownership::gate(cx).stops(prefix, &breaches) {
        note_tool(cx, prefix, call);
    }
    ownership::before_edit(cx, prefix, breaches);
}

/// Holds back a CLI's first command until the processes that it already has are known.
fn note_helpers(cx: &Context, prefix: Prefix) -> Step<Option<String>> {
    let is_unknown = cx.panes.cli(&prefix).is_some_and(|cli| cli.children.helpers.is_none());
    let Some(pid) = cx.panes.of_agent(&prefix).and_then(Pane::pid).filter(|_| is_unknown) else {
        return reply(None);
    };
    Outcome::work(
        move || inspect::descendants(pid),
        move |found, cx| {
            if let Some(cli) = cx.panes.cli_mut(&prefix) {
                cli.children.helpers.get_or_insert(found);
            }
            reply(None)
        },
    )
}

/// Tells the model at once of a breach or a finding by the tool that has just run, where this hook can. Else it comes as mail.
fn tool_ends(cx: &Context, prefix: Prefix, harness: Arc<Harness>, hook: Hook) -> Step<Option<String>> {
    let can_carry = harness.answer(&hook, HookReply::Context(String::new())).is_some();
    let deadline = CHECK_PATIENCE.after(cx.now);
    Outcome::wait(None, Some(deadline), move |cx| {
        if can_carry && ownership::is_checking(cx, &prefix) && cx.now < deadline {
            return None;
        }
        let (notices, party) = (ownership::take_notices(cx, &prefix), prefix.party());
        let queued: Vec<_> =
            mail::deliverable(cx, &party).filter(|message| notices.contains(&message.id)).collect();
        Some(reply(carry(&harness, &hook, parcel::pack(&queued, harness.mail_limit()))))
    })
}

/// Each of the first paths that a call names, if it is in the home or one of the agent's checkouts.
fn repo_paths(cx: &mut Context, prefix: &Prefix, call: &ToolCall) -> Vec<Option<RepoPath>> {
    let gate = ownership::gate(cx);
    let mut roots = gate.checkouts(&prefix.party());
    roots.insert(0, (Some(workspace::HOME), &gate.paths.home));
    let find = |path: &PathBuf| {
        roots
            .iter()
            .find_map(|(label, root)| Some(RepoPath::new(*label, path.strip_prefix(root).ok()?.to_str()?)))
    };
    call.paths.iter().take(100).map(find).collect()
}

fn note_tool(cx: &mut Context, prefix: &Prefix, call: &ToolCall) {
    let written = |(known, path): (Option<RepoPath>, &PathBuf)| {
        known.map_or_else(|| path.display().to_string(), String::from)
    };
    let paths: Vec<String> = repo_paths(cx, prefix, call).into_iter().zip(&call.paths).map(written).collect();
    let about = if paths.is_empty() { call.summary.clone() } else { paths.join(", ") };
    let (kind, text) = match call.edits {
        true => (EventKind::Edit, about),
        false if about.starts_with(&call.name) => (EventKind::Tool, about),
        false => (EventKind::Tool, format!("{} {about}", call.name)),
    };
    let event = Event::new(cx.now, prefix.party(), kind, &text);
    cx.timeline.push(Event { tool: Some(call.name.clone()), paths, ..event });
}

/// Shows the request to the operator. Where the CLI lets a hook answer, the hook waits for them.
fn asks_permission(
    cx: &mut Context,
    prefix: Prefix,
    harness: Arc<Harness>,
    hook: Hook,
    call: ToolCall,
) -> Step<Option<String>> {
    const DETAIL_LIMIT: usize = 64 << 10;
    let (serial, answerable) = (process::random(), harness.answer(&hook, HookReply::Allow).is_some());
    if let Some(cli) = cx.panes.cli_mut(&prefix) {
        let ToolCall { name, summary, mut detail, is_command, edits, .. } = call;
        // A command or an edit speaks for itself. Any other tool's arguments mean little without its name.
        let summary =
            if is_command || edits { summary } else { format!("{name} {summary}").trim_end().to_owned() };
        if detail.len() > DETAIL_LIMIT {
            detail.truncate(detail.floor_char_boundary(DETAIL_LIMIT));
            detail += "\n(cut short; the pane shows the rest)";
        }
        cli.has_asked = true;
        cli.permission = Some(Permission { serial, summary, detail, answerable, allowed: None });
    }
    if !answerable {
        return Outcome::done(None);
    }
    Outcome::wait(None, None, move |cx| {
        let slot = cx.panes.cli_mut(&prefix).map(|cli| &mut cli.permission);
        let Some(slot) = slot.filter(|slot| slot.as_ref().is_some_and(|asked| asked.serial == serial)) else {
            // It was answered in the pane.
            return Some(Outcome::done(None));
        };
        let allowed = slot.take_if(|asked| asked.allowed.is_some())?.allowed?;
        let reply =
            if allowed { HookReply::Allow } else { HookReply::Deny("The operator denied this.".to_owned()) };
        Some(Outcome::done(harness.answer(&hook, reply)))
    })
}
