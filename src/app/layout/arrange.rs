//! Where panes lie: windows, and the splits within them.

use crate::app::prelude::*;
use crate::domain::windows::{Placement, Side, Splits, Window};

/// Make a pane's tile wider or taller, at its neighbour's cost.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ResizePane {
    /// The name of a pane or an agent.
    name: String,
    /// Columns to add; fewer than 0 takes some away.
    #[arg(long, allow_negative_numbers = true)]
    cols: Option<i16>,
    /// Rows to add; fewer than 0 takes some away.
    #[arg(long, allow_negative_numbers = true)]
    rows: Option<i16>,
}

impl Verb for ResizePane {
    type Output = Named;
    const NAME: &str = "resize_pane";
    const COMMAND: &[&str] = &["pane", "resize"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        /// The cells that a tile's frame adds to its pane.
        const FRAME: f64 = 2.0;
        if self.cols.or(self.rows).is_none() {
            refuse!("no change of size was given", "give --cols, --rows or both, such as --cols -10");
        }
        let pane = cx.panes.find(&self.name)?;
        let (size, mut windows) = (pane.terminal.size(), cx.windows.clone());
        let changes = [
            (self.cols, size.cols, Side::Right, "beside"),
            (self.rows, size.rows, Side::Below, "above or below"),
        ];
        for (more, now, side, way) in changes {
            let Some(more) = more else { continue };
            if !windows.resize(pane.id, side, 1.0 + f64::from(more) / (f64::from(now) + FRAME)) {
                let hint = "split it first, or pin a size with `fleet run --size`";
                refuse!(format!("{} has no pane {way} it to trade room with", pane.name), hint);
            }
        }
        cx.windows = windows;
        Outcome::done(Named { name: pane.name.clone() })
    }
}

/// Give each of two panes the other's place.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SwapPanes {
    /// The name of a pane or an agent.
    pub name: String,
    /// The other one.
    pub with: String,
}

impl Verb for SwapPanes {
    type Output = Named;
    const NAME: &str = "swap_panes";
    const COMMAND: &[&str] = &["pane", "swap"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        let (one, other) = (cx.panes.find(&self.name)?, cx.panes.find(&self.with)?);
        cx.windows.swap(one.id, other.id);
        Outcome::done(Named { name: one.name.clone() })
    }
}

/// Move a pane to another window.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct MovePane {
    /// The name of a pane or an agent.
    pub name: String,
    /// The window, which is made if it is new. With none, a window of its own.
    pub window: Option<String>,
}

output! { MovedPane { name: String, window: Option<String> } }

impl Verb for MovePane {
    type Output = MovedPane;
    const NAME: &str = "move_pane";
    const COMMAND: &[&str] = &["pane", "move"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<MovedPane> {
        let pane = cx.panes.find(&self.name)?;
        if let Some(name) = &self.window {
            Window::check_name(name)?;
        }
        let is_there = cx.windows.window_of(pane.id).is_some_and(|window| match &self.window {
            Some(wanted) => window.name == *wanted,
            None => window.panes().len() == 1,
        });
        if !is_there {
            cx.windows.add(pane.id, self.window.map_or(Placement::NewWindow, Placement::Window));
        }
        let window = cx.windows.window_of(pane.id).map(|window| window.name.clone());
        Outcome::done(MovedPane { name: pane.name.clone(), window })
    }
}

/// List the windows and their panes.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListWindows {}

output! { WindowList { windows: Vec<WindowView> } }

output! { WindowView { name: String, panes: Vec<PaneName>, splits: Option<Splits> } }

output! { PaneName { id: PaneId, name: String } }

impl Verb for ListWindows {
    type Output = WindowList;
    const NAME: &str = "list_windows";
    const COMMAND: &[&str] = &["window", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<WindowList> {
        let entry = |window: &Window| {
            let panes = window.panes().iter().filter_map(|pane| cx.panes.get(*pane));
            let panes = panes.map(|pane| PaneName { id: pane.id, name: pane.name.clone() }).collect();
            WindowView { name: window.name.clone(), panes, splits: window.splits().cloned() }
        };
        Outcome::done(WindowList { windows: cx.windows.all().iter().map(entry).collect() })
    }

    fn show(list: WindowList) -> String {
        let row = |window: &WindowView| {
            row![window.name, commas(window.panes.iter().map(|pane| pane.name.trim_end_matches('-')))]
        };
        table(list.windows.iter().map(row), "There is no pane, and so no window.")
    }
}

/// Give a window another name.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RenameWindow {
    /// The window's name.
    pub name: String,
    /// Its new name.
    pub to: String,
}

impl Verb for RenameWindow {
    type Output = Named;
    const NAME: &str = "rename_window";
    const COMMAND: &[&str] = &["window", "rename"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        cx.windows.rename(&self.name, &self.to)?;
        Outcome::done(Named { name: self.to })
    }
}

/// Set a window's splits, or even its tiles out.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct DivideWindow {
    /// The window's name.
    pub name: String,
    /// Its splits, as `fleet window list --json` gives them. With none, each client tiles it evenly.
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Splits>(text))]
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub splits: Option<Splits>,
}

impl Verb for DivideWindow {
    type Output = Named;
    const NAME: &str = "divide_window";
    const COMMAND: &[&str] = &["window", "divide"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        cx.windows.divide(&self.name, self.splits)?;
        Outcome::done(Named { name: self.name })
    }
}
