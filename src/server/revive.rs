//! Bringing panes back: the stored session, set against what the keeper still holds.

use std::os::fd::OwnedFd;

use super::keeper_link::Handover;
use super::ptys::Ptys;
use super::saved_layout;
use crate::app::{Context, launch};
use crate::domain::Prefix;
use crate::domain::windows::{PaneId, Placement};
use crate::os::process::Exit;
use crate::os::{files, pty};
use crate::panes::{Pane, PaneRecord};
use crate::term::HostColors;
use crate::term::emulator::Terminal;
use crate::wire::keeper::Held;

/// Restores every pane, and returns those whose process ended while there was no server.
pub fn panes(
    cx: &mut Context,
    ptys: &mut Ptys,
    mut records: Vec<PaneRecord>,
    handover: Handover,
    colors: HostColors,
) -> Vec<(PaneId, Exit)> {
    let mut held = handover.held;
    for (process, _) in &held {
        // The last server may have ended between starting a process and saving the session.
        let Ok(noted) = serde_json::from_value::<PaneRecord>(process.note.clone()) else { continue };
        let Some(saved) = records.iter_mut().find(|record| record.id == process.pane) else {
            records.push(noted);
            continue;
        };
        let is_behind = saved.exit.is_some() || (saved.agent.is_none() && noted.agent.is_some());
        if is_behind && process.exit.is_none() && !process.orphan {
            *saved = noted;
        }
    }

    let mut ended = Vec::new();
    for record in records {
        let id = record.id;
        let process = held.extract_if(.., |(process, _)| process.pane == id).next();
        ended.extend(process.as_ref().and_then(|(process, _)| Some((id, process.exit?))));
        let mut pane = restore(cx, record, process, ptys, handover.first);
        pane.terminal.set_host_colors(colors);
        if cx.windows.window_of(id).is_none() {
            cx.windows.add(id, Placement::First);
        }
        cx.panes.insert(pane);
    }

    let runs = |prefix: &Prefix| cx.panes.of_agent(prefix).is_some_and(|pane| pane.exit().is_none());
    let live = cx.records.roster.live();
    let lost: Vec<Prefix> = live.map(|agent| agent.prefix.clone()).filter(|prefix| !runs(prefix)).collect();
    for prefix in lost {
        launch::ended(cx, &prefix, &Exit::Shutdown.to_string());
    }
    ended
}

fn restore(
    cx: &mut Context,
    mut record: PaneRecord,
    process: Option<(Held, OwnedFd)>,
    ptys: &mut Ptys,
    first: bool,
) -> Pane {
    // The session may have been saved before a rename.
    if let Some(old) = record.agent.clone().filter(|old| cx.records.roster.get(old).is_none())
        && let Some(new) = cx.records.successor(&old)
    {
        (record.agent, record.name) = (Some(new.clone()), new.as_str().to_owned());
    }
    record.folder = cx.paths.follow(&record.folder).unwrap_or(record.folder);
    // An agent whose home is gone leaves a plain pane.
    record.agent.take_if(|prefix| cx.records.roster.get(prefix).is_none());
    let history = cx.presence.history;
    let terminal = match saved_layout::load_screen(&cx.paths.state, record.id) {
        Some(snapshot) => Terminal::restore(snapshot, history),
        None => Terminal::new(record.pinned.unwrap_or(cx.presence.default_size), history),
    };
    let mut pane = Pane::new(record, terminal);
    match process {
        Some((process, fd)) => {
            pane.terminal.resize(pty::size(&fd).unwrap_or(pane.terminal.size()));
            if pane.exit().is_none() {
                pane.started(process.pid);
            }
            if let Err(error) = ptys.insert(&process, fd) {
                cx.report("pty", Err(files::refusal("read the terminal of", pane.name.as_ref(), &error)));
            }
        }
        // A shutdown may end the panes before the server, so an agent's exit then is not taken for its choice.
        None if first && (pane.agent.is_some() || pane.exit().is_none_or(Exit::is_by_shutdown)) => {
            pane.ended(Exit::Shutdown)
        }
        None => pane.ended(pane.exit().unwrap_or(Exit::Unknown)),
    }
    pane
}
