//! Opening a line of a checkout in the person's editor.

use super::place::{Checkout, named};
use crate::app::layout::{self, StartedPane};
use crate::app::prelude::*;

/// Open a file of a checkout in your `$EDITOR`, at a line.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitEdit {
    /// From the checkout's root.
    pub path: String,
    #[arg(default_value_t = 1)]
    pub line: u32,
    /// In this agent's worktree, and not in your checkout.
    #[arg(long)]
    pub agent: Option<Prefix>,
    /// In this repo of the workspace.
    #[arg(long)]
    pub repo: Option<String>,
    /// In a popup over this pane, and not in a new window.
    #[arg(long, value_name = "PANE")]
    pub over: Option<String>,
}

impl Verb for GitEdit {
    type Output = StartedPane;
    const NAME: &str = "git_edit";
    const COMMAND: &[&str] = &["git", "edit"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<StartedPane> {
        let place = Checkout::find(&named(self.agent.as_ref(), caller, cx)?, self.repo.as_deref(), cx)?;
        Outcome::work(
            move || place.top(),
            move |top, cx| layout::open_editor(cx, &top?.join(self.path), Some(self.line), self.over),
        )
    }

    fn show(pane: StartedPane) -> String {
        pane.name
    }
}
