//! Agents that do not become ready, or whose hooks or tools never reach fleet.

use crate::app::prelude::*;
use crate::harness::Channel;
use crate::panes::AgentProcess;

/// How long a CLI may take to show that it is ready.
const STARTING: Span = Span::seconds(20);

/// How long after they are due its first hook, and its connection to the tools, may take.
const FIRST_WORD: Span = Span::seconds(10);

pub fn tools_heard(cx: &mut Context, caller: &Caller) {
    if let Some(cli) = caller.agent().and_then(|agent| cx.panes.cli_mut(agent)) {
        cli.contact.awaits_tools = false;
    }
}

/// The channels on which an agent is still silent, each with its deadline. No channel means that it is not ready.
fn awaited(cx: &Context, cli: &AgentProcess) -> Vec<(Timestamp, Option<Channel>)> {
    let Ok(harness) = cx.settings.harnesses().get(&cli.harness) else { return Vec::new() };
    // A menu matches no rule either, so an unknown state counts only against a CLI that may have changed.
    let may_have_changed = cli.contact.novelty != Some(None) && cli.contact.firsts.0.is_some();
    if cli.condition.activity() == Activity::Starting
        || (cli.condition.activity() == Activity::Unknown && may_have_changed)
    {
        return harness
            .shows_state()
            .then(|| (STARTING.after(cli.condition.since), None))
            .into_iter()
            .collect();
    }
    let (ready, worked) = cli.contact.firsts;
    let due = |(channel, is_awaited): (Channel, bool)| {
        let has_cause = cli.contact.faults.iter().any(|(silenced, _)| *silenced == channel);
        let from = if has_cause || harness.hooks_at_start() { ready } else { worked };
        // A CLI may connect to the tools, and yet hide them from its model.
        let is_silent = is_awaited || (has_cause && channel == Channel::Tools);
        Some((FIRST_WORD.after(from.filter(|_| is_silent)?), Some(channel)))
    };
    [(Channel::Hooks, cli.watcher.awaits_hook()), (Channel::Tools, cli.contact.awaits_tools)]
        .into_iter()
        .filter_map(due)
        .collect()
}

fn live(cx: &Context) -> impl Iterator<Item = (&Pane, &Prefix, &AgentProcess)> {
    cx.panes
        .iter()
        .filter(|pane| pane.exit().is_none())
        .filter_map(|pane| Some((pane, pane.agent.as_ref()?, pane.cli.as_ref()?)))
}

/// Notes who has become ready, and returns when the next silence has lasted too long.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    for cli in cx.panes.iter_mut().filter_map(|pane| pane.cli.as_mut()) {
        let (activity, (ready, worked)) = (cli.condition.activity(), &mut cli.contact.firsts);
        *ready = ready.or(matches!(activity, Activity::Idle | Activity::Working).then_some(cx.now));
        *worked = worked.or((activity == Activity::Working).then_some(cx.now));
    }
    let (mut next, mut unasked) = (Vec::new(), Vec::new());
    for (_, agent, cli) in live(cx) {
        let (past, coming): (Vec<_>, Vec<_>) =
            awaited(cx, cli).into_iter().map(|(due, _)| due).partition(|due| *due <= cx.now);
        next.extend(coming);
        if cli.contact.novelty.is_none() && !past.is_empty() {
            unasked.push(agent.clone());
        }
    }
    for agent in unasked {
        ask_version(cx, agent);
    }
    next.into_iter().min()
}

fn ask_version(cx: &mut Context, agent: Prefix) -> Option<()> {
    let cli = cx.panes.cli_mut(&agent)?;
    cli.contact.novelty = Some(None);
    let (harness, env) = (cx.settings.harnesses().get(&cli.harness).ok()?, cx.environment.variables());
    cx.work(
        move || harness.novelty(&env),
        move |words, cx| {
            if let Some(cli) = cx.panes.cli_mut(&agent) {
                cli.contact.novelty = Some(words);
            }
        },
    );
    Some(())
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    live(cx).flat_map(|(pane, agent, cli)| {
        awaited(cx, cli).into_iter().filter(|(due, _)| *due <= cx.now).map(move |(since, channel)| {
            let (what, usual) = match channel {
                None => (
                    "has not become ready",
                    "Its pane may show a dialog that is too large for it to be recognised.",
                ),
                Some(Channel::Hooks) => (
                    "runs none of fleet's hooks, so its edits are not guarded and its mail is not pushed",
                    "A setting of its CLI may turn hooks off; `fleet doctor` looks for one.",
                ),
                Some(Channel::Tools) => (
                    "has none of fleet's tools, so it cannot reply, save or hand in",
                    "A setting of its CLI may allow only some MCP servers; `fleet doctor` looks for one.",
                ),
            };
            let cause = cli
                .contact
                .faults
                .iter()
                .find(|(silenced, _)| channel.is_none_or(|channel| channel == *silenced));
            let newer = cli.contact.novelty.clone().flatten().filter(|_| cause.is_none());
            let usual = newer.as_ref().map_or(usual.to_owned(), |_| {
                format!("It {what}. Install the tested version or a later fleet; `fleet doctor --try {}` shows what works.", cli.harness)
            });
            let what = newer.map_or(what.to_owned(), |newer| {
                format!("runs {newer}, and its {} no longer match", if channel.is_some() { "hooks or tools" } else { "screens" })
            });
            Need {
                id: format!(
                    "silent:{agent:#}:{}{}",
                    channel.map_or(0, |channel| channel as u8 + 1),
                    since.as_second()
                ),
                since,
                agent: Some(agent.clone()),
                title: Message::subject_from(&format!("{agent} {what}")),
                detail: cause.map_or(usual, |(_, cause)| {
                    format!("The cause: {}.\nTo mend it: {}.", cause.message, cause.hint)
                }),
                kind: channel.map_or(NeedKind::Dialog { pane: pane.name.clone(), answerable: false }, |_| {
                    NeedKind::Failure
                }),
            }
        })
    })
}
