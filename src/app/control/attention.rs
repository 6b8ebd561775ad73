//! The one queue of all that needs the operator.

use crate::app::Context;
use crate::app::mail::inbox;
use crate::domain::activity::Activity;
use crate::domain::agents::Lifecycle;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{Message, Standing};
use crate::domain::text::head;
use crate::os::process::Exit;
use crate::panes::Pane;

/// Everything that waits for the operator, the oldest first.
pub fn gather(cx: &Context) -> Vec<Need> {
    let standing = cx
        .failures
        .needs()
        .chain(resume(cx))
        .chain(crate::app::claims::needs(cx))
        .chain(crate::app::issues::needs(cx))
        .chain(inbox::needs(cx))
        .chain(crate::app::throttle::outage::needs(cx))
        .chain(crate::app::delivery::silence::needs(cx))
        .chain(crate::app::usage::countable::needs(cx))
        .chain(crate::app::sleep::needs(cx))
        .chain(crate::app::memory::needs(cx))
        .chain(crate::app::sessions::needs(cx))
        .chain(crate::app::mail::loop_guard::needs(cx))
        .chain(crate::app::throttle::budget::needs(cx))
        .chain(crate::app::merge::needs(cx))
        .chain(crate::app::tasks::needs(cx))
        .chain(crate::app::ownership::needs(cx));
    let all = dialogs(cx).chain(threads(cx)).chain(proposals(cx)).chain(untrusted(cx)).chain(standing);
    let mut needs: Vec<Need> = Vec::new();
    let mut seen = std::collections::HashSet::new();
    needs.extend(all.filter(|need| !cx.failures.is_dismissed(&need.id) && seen.insert(need.id.clone())));
    needs.sort_by_key(|need| need.since);
    needs
}

fn dialogs(cx: &Context) -> impl Iterator<Item = Need> {
    cx.panes.iter().filter_map(|pane| {
        let cli = pane.cli.as_ref().filter(|cli| cli.condition.activity() == Activity::Blocked)?;
        let (asked, since) = (cli.permission.as_ref(), cli.condition.since);
        let what = match (asked, cli.condition.reading.detail.as_deref()) {
            // Its outage is told of, once for all who share it.
            (_, Some("limit")) if pane.agent.is_some() => return None,
            (_, Some("question")) => "has a question".to_owned(),
            (Some(asked), _) => format!("asks permission: {}", asked.summary),
            (None, Some("permission")) => "asks permission".to_owned(),
            (None, Some("trust")) => "asks whether to trust its folder".to_owned(),
            (None, _) => "shows a dialog".to_owned(),
        };
        Some(Need {
            id: format!("dialog:{}:{}", pane.id, since.as_millisecond()),
            since,
            agent: pane.agent.clone(),
            title: Message::subject_from(&format!("{} {what}", pane.name)),
            detail: asked.map(|asked| asked.detail.clone()).unwrap_or_default(),
            kind: NeedKind::Dialog {
                pane: pane.name.clone(),
                answerable: asked.is_some_and(|asked| asked.answerable),
            },
        })
    })
}

fn threads(cx: &Context) -> impl Iterator<Item = Need> {
    /// A need shows the start of a message; its thread has the rest.
    const SHOWN: usize = 4000;
    cx.records.bus().shelf(Standing::NeedsAttention).filter_map(|open| {
        let thread = open.id().clone();
        let (message, kind) = match open.open_question() {
            Some(asked) => {
                (asked, NeedKind::Question { thread, options: asked.options.clone().unwrap_or_default() })
            }
            None => (open.unread_by_operator()?, NeedKind::Mail { thread }),
        };
        let unverified = if message.verified { "" } else { " (unverified)" };
        Some(Need {
            id: format!("mail:{}", message.id),
            since: message.date,
            agent: message.from.agent().cloned(),
            title: format!("{}{unverified}: {}", message.from, message.subject),
            detail: head(&message.body, SHOWN).to_owned(),
            kind,
        })
    })
}

fn proposals(cx: &Context) -> impl Iterator<Item = Need> {
    let unspawned = cx.records.roster().awake().filter(|agent| agent.lifecycle == Lifecycle::Unspawned);
    unspawned.filter(|agent| cx.launches.stage(&agent.prefix).is_none()).map(|agent| {
        let unsigned = if cx.records.listings().contains_key(&agent.prefix) {
            crate::home::proposals::FILE
        } else {
            "operator"
        };
        let proposer = agent.parent.as_ref().map_or(unsigned, |parent| parent.as_str());
        let model = agent.model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
        let place = if agent.isolated { "a worktree of its own" } else { "your checkout" };
        let queued = cx.records.bus().queued(&agent.party()).next().map(|mail| mail.body.as_str());
        let first = crate::app::agents::proposals::launch_prompt(cx, &agent.prefix).or(queued);
        let first = first.map(|body| format!("\n\nFirst mail:\n{body}"));
        let paths =
            if agent.owns.is_empty() { String::new() } else { format!("\nOwns {}", agent.owns.join(", ")) };
        Need {
            id: format!("proposal:{}", agent.prefix),
            since: agent.created,
            agent: agent.parent.clone(),
            title: format!("{proposer} proposes {}", agent.prefix),
            detail: format!(
                "{}{paths}\nRuns {}{model} in {place}.{}",
                agent.responsibility,
                agent.harness,
                first.unwrap_or_default()
            ),
            kind: NeedKind::Proposal { prefix: agent.prefix.clone() },
        }
    })
}

fn untrusted(cx: &Context) -> impl Iterator<Item = Need> {
    cx.launches.untrusted().flat_map(|(prefix, since, commands)| {
        commands.iter().map(move |command| super::trust::need(command, prefix, Some(prefix), since))
    })
}

/// The panes that a shutdown ended.
pub fn resumable(cx: &Context) -> impl Iterator<Item = &Pane> {
    let starting =
        |pane: &Pane| pane.agent.as_ref().is_some_and(|prefix| cx.launches.stage(prefix).is_some());
    cx.panes
        .iter()
        .filter(move |pane| pane.exit() == Some(Exit::Shutdown) && pane.run.is_none() && !starting(pane))
}

fn resume(cx: &Context) -> Option<Need> {
    let line = |pane: &Pane| format!("{}  {}\n", pane.name, pane.command().join(" "));
    let lines: Vec<String> = resumable(cx).map(line).collect();
    (!lines.is_empty()).then(|| Need {
        id: "resume".to_owned(),
        since: cx.presence.started,
        agent: None,
        title: format!(
            "Resume {} that a shutdown ended",
            if lines.len() == 1 { "the pane" } else { "the panes" }
        ),
        detail: lines.concat(),
        kind: NeedKind::Resume,
    })
}
