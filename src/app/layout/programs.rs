//! Which program runs in each shell, for the pane's title.

use crate::app::prelude::*;
use crate::os::inspect;

/// Has a worker look at those of these panes that are plain shells, and says whether any is.
pub fn name_programs(cx: &mut Context, panes: &BTreeSet<PaneId>) -> bool {
    let panes = panes.iter().filter_map(|id| cx.panes.get(*id));
    let shells =
        panes.filter(|pane| pane.agent.is_none() && pane.command().is_empty() && pane.exit().is_none());
    let shells: Vec<_> = shells.filter_map(|pane| Some((pane.id, pane.pid()?))).collect();
    if shells.is_empty() {
        return false;
    }
    let program = |shell| inspect::program_in(shell).map(|name| crate::domain::text::brief(&name, 16));
    cx.work(
        move || Vec::from_iter(shells.into_iter().map(|(id, pid)| (id, program(pid)))),
        |found, cx| {
            for (id, program) in found {
                if let Some(pane) = cx.panes.get_mut(id) {
                    pane.program = program;
                }
            }
        },
    );
    true
}
