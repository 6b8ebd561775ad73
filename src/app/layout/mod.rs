//! Panes and windows.

mod arrange;
mod clients;
mod editor;
mod panes;
mod past;
mod programs;

pub use self::arrange::{DivideWindow, MovePane, RenameWindow, SwapPanes};
pub use self::editor::{EditDocument, open_editor};
pub use self::panes::{ClosePane, RenamePane, RerunPane, RunPane, SendKeys, StartedPane, run_in_window};
pub use self::past::{EditScrollback, ShowTranscript};
pub use self::programs::name_programs;
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        50: panes::RunPane, clients::FocusPane, panes::ClosePane, clients::SetLayout, panes::CapturePane,
            panes::SendKeys, panes::RerunPane, panes::RenamePane, past::EditScrollback, past::ShowTranscript;
        55: arrange::ResizePane, arrange::SwapPanes, arrange::MovePane, arrange::ListWindows,
            arrange::RenameWindow, arrange::DivideWindow, editor::EditDocument
    },
    reconcile,
    on_event,
    ..Feature::NONE
};

/// Gives each agent's pane the agent's number and place.
fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    for (agent, pane) in cx.panes.iter().filter_map(|pane| Some((pane.agent.as_ref()?, pane.id))) {
        let seat = cx.windows.number_of_agent(agent);
        if seat.is_none() || seat != cx.windows.number(pane) {
            cx.windows.seat(agent, pane);
        }
    }
    None
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    let (windows, roster) = (&mut cx.windows, &cx.records.roster);
    match event {
        AppEvent::Started { .. } => {
            windows.follow_agents(|agent| roster.get(agent).map(|_| agent.clone()));
            windows.number_all();
        }
        AppEvent::Renamed(it) => {
            windows.follow_agents(|agent| Some(if *agent == it.from { &it.to } else { agent }.clone()))
        }
        AppEvent::Removed(gone) => windows.follow_agents(|agent| (agent != gone).then(|| agent.clone())),
        _ => {}
    }
}
