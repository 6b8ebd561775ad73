//! The Git panel, the diff viewer, and the review of a hand-in.

pub mod actions;
mod findings;
mod marks;
mod objection;
mod panel;
mod review;
mod viewer;
mod why;

use super::Ui;
use super::prelude::*;
use crate::app::checkouts::{Resurvey, holder};

pub use self::findings::approval;
pub use self::marks::{counts, hand_in_status};
pub use self::panel::PANEL;
pub use self::review::{Review, send_back};

/// Shows the commit with this id, from whichever repo has it.
pub(super) fn open_commit(id: &str) -> Step {
    Step::open(viewer::Viewer::new(Default::default(), viewer::Source::Commit(id.to_owned()), None))
}

/// Whose checkouts the panel shows, and whether it has the keys.
pub struct Shown {
    holder: Party,
    has_keys: bool,
}

impl Ui {
    /// Asks for a look at the checkouts when the panel comes into view, and when they change while it is there.
    pub(super) fn keep_git_fresh(&mut self, world: &World) {
        if self.dialogs.last().is_some_and(|open| open.dialog.fills_screen()) {
            return;
        }
        let has_tab = self.view.tab == PANEL.title && (self.browser.is_some() || (PANEL.is_used)(world));
        let before = self.git_shown.take();
        if !has_tab || self.panel_area(1).is_none() {
            return;
        }
        let agent = self.focused_pane(world).and_then(|pane| pane.agent.as_ref());
        let has_keys = self.browser.as_ref().is_some_and(|browser| browser.panel >= super::panels::LEFT);
        let shown = Shown { holder: holder(agent, world.roster), has_keys };
        // Nothing tells of a change made by hand, so turning to the panel looks at everything again.
        let all = before.as_ref().is_none_or(|before| has_keys && !before.has_keys);
        let is_new = all || before.is_some_and(|before| before.holder != shown.holder);
        if is_new || world.state.checkouts.wants_a_look(world.timeline) {
            let first = is_new.then(|| shown.holder.to_string());
            self.call(Call::of(Resurvey { first, all }).reading(), None, world);
        }
        self.git_shown = Some(shown);
    }
}
