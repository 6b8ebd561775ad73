//! What needs the operator in the panes: dialogs, and panes that a shutdown ended.

use crate::app::launch;
use crate::app::prelude::*;
use crate::os::process::Exit;

pub fn needs(cx: &Context) -> Vec<Need> {
    dialogs(cx).chain(resume(cx)).collect()
}

fn dialogs(cx: &Context) -> impl Iterator<Item = Need> {
    cx.panes.iter().filter_map(|pane| {
        let cli = pane.cli.as_ref().filter(|cli| cli.condition.activity() == Activity::Blocked)?;
        let (asked, since) = (cli.permission.as_ref(), cli.condition.since);
        let what = match (asked, cli.condition.reading.detail.as_deref()) {
            // The outage has one need of its own, for all agents.
            (_, Some("limit")) if pane.agent.is_some() => return None,
            (_, Some("question")) => "has a question".to_owned(),
            (Some(asked), _) => format!("asks permission: {}", asked.summary),
            (None, Some("permission")) => "asks permission".to_owned(),
            (None, Some("trust")) => "asks whether to trust its folder".to_owned(),
            (None, _) => "shows a dialog".to_owned(),
        };
        let name = pane.agent.as_ref().map_or_else(|| pane.name.clone(), Prefix::to_string);
        Some(Need {
            id: format!("dialog:{}:{}", pane.id, since.as_millisecond()),
            since,
            agent: pane.agent.clone(),
            title: Message::subject_from(&format!("{name} {what}")),
            detail: asked.map(|asked| asked.detail.clone()).unwrap_or_default(),
            kind: NeedKind::Dialog {
                pane: pane.name.clone(),
                answerable: asked.is_some_and(|asked| asked.answerable),
            },
        })
    })
}

/// The panes that a shutdown ended.
pub fn resumable(cx: &Context) -> impl Iterator<Item = &Pane> {
    let starting =
        |pane: &Pane| pane.agent.as_ref().is_some_and(|prefix| launch::stage(cx, prefix).is_some());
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
