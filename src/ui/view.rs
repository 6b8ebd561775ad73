//! What one client has chosen to look at.

use crate::domain::prelude::*;
use crate::domain::windows::{Layout, PaneId, Window, Windows};

/// A client's focus and layout. It is stored, so that a reattach or a restart looks the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// The panes that have had the focus, the latest first. The first one's window is the one shown.
    recent: Vec<PaneId>,
    pub(super) layout: Layout,
    /// Until the person chooses a layout here, that of their config holds.
    has_chosen: bool,
    /// Panes that fill the screen whenever they have the focus.
    zoomed: Vec<PaneId>,
    /// The large pane of the main layout.
    pub(super) main: Option<PaneId>,
    /// The share of the width that it has, once resized.
    pub(super) main_share: Option<f64>,
    /// None shows the side panels where there is room and a use for them.
    pub(super) panels: Option<bool>,
    /// The widths of the left and right panels, once dragged.
    pub(super) widths: [Option<u16>; 2],
    /// The title of the right panel's tab.
    pub(super) tab: String,
    /// The last event of the timeline that came while the person was looking.
    pub(super) seen: Option<u64>,
}

impl View {
    pub fn set_layout(&mut self, layout: Layout) {
        (self.layout, self.has_chosen) = (layout, true);
        self.main = self.focused();
        self.zoomed.clear();
    }

    pub(super) fn prefer(&mut self, layout: Option<Layout>) {
        self.layout = layout.filter(|_| !self.has_chosen).unwrap_or(self.layout);
    }

    /// Shows a pane and gives it the keys. In the main layout it becomes the large one.
    pub fn focus(&mut self, pane: PaneId) {
        self.main = Some(pane);
        self.step_to(pane);
    }

    /// Gives the keys to a pane, which stays where it is.
    pub(super) fn step_to(&mut self, pane: PaneId) {
        self.recent.retain(|other| *other != pane);
        self.recent.insert(0, pane);
    }

    pub(super) fn focused(&self) -> Option<PaneId> {
        self.recent.first().copied()
    }

    /// The panes that had the focus before, the latest first.
    pub(super) fn earlier(&self) -> impl Iterator<Item = PaneId> {
        self.recent.iter().skip(1).copied()
    }

    pub(super) fn window<'a>(&self, windows: &'a Windows) -> Option<&'a Window> {
        windows.window_of(self.focused()?)
    }

    /// The pane that has the focus on coming to a window.
    pub(super) fn entry(&self, window: &Window) -> Option<PaneId> {
        self.recent.iter().find(|pane| window.panes().contains(pane)).or(window.panes().first()).copied()
    }

    pub(super) fn is_zoomed(&self) -> bool {
        self.focused().is_some_and(|pane| self.zoomed.contains(&pane))
    }

    pub(super) fn set_zoom(&mut self, zoom: bool) {
        let focused = self.focused();
        self.zoomed.retain(|pane| Some(*pane) != focused);
        self.zoomed.extend(focused.filter(|_| zoom));
    }

    /// Forgets panes that are gone. If the focus was on one, it stays among `neighbours` if it can.
    pub(super) fn reconcile(&mut self, windows: &Windows, neighbours: &[PaneId]) {
        let exists = |pane: &PaneId| windows.window_of(*pane).is_some();
        let lost = self.focused().is_none_or(|pane| !exists(&pane));
        self.recent.retain(exists);
        if lost {
            let near = neighbours.iter().find_map(|pane| windows.window_of(*pane));
            let heir =
                near.and_then(|window| self.entry(window)).or(self.focused()).or(windows.panes().next());
            if let Some(pane) = heir {
                self.step_to(pane);
            }
        }
        // As in tmux, going to another pane of a window ends its zoom.
        let (focused, shown) = (self.focused(), self.window(windows).map_or(&[][..], Window::panes));
        self.zoomed.retain(|pane| exists(pane) && (Some(*pane) == focused || !shown.contains(pane)));
    }
}
