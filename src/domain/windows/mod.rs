//! How panes are grouped and arranged. All clients share the windows; each has its own view of them.

mod seats;
mod splits;
#[cfg(test)]
mod tests;
mod window;

use std::fmt;

use schemars::JsonSchema;

use super::prelude::*;

pub use splits::{Part, Side, Splits};
pub use window::Window;

/// A pane's number, which no other pane of its fleet ever has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PaneId(pub u32);

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How a client shows the panes of a window.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Layout {
    /// All side by side.
    #[default]
    Tile,
    /// One at a time.
    Tabs,
    /// One large, and the rest stacked beside it.
    Main,
}

/// Where a pane goes. One that names a pane which is gone means the first window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// In the first window.
    First,
    /// In the window of this name, which is made if it is new.
    Window(String),
    NewWindow,
    /// In the same window as this pane.
    With(PaneId),
    /// Over the panes of this pane's window, which keep their sizes.
    Over(PaneId),
    /// In half of another pane's tile.
    Split {
        beside: PaneId,
        side: Side,
    },
}

/// Every window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Windows {
    windows: Vec<Window>,
    numbers: BTreeMap<PaneId, usize>,
    seats: BTreeMap<Prefix, seats::Seat>,
}

impl Windows {
    pub fn all(&self) -> &[Window] {
        &self.windows
    }

    pub fn window_of(&self, pane: PaneId) -> Option<&Window> {
        self.place_of(pane).map(|place| &self.windows[place])
    }

    /// Every pane, window by window.
    pub fn panes(&self) -> impl Iterator<Item = PaneId> {
        self.windows.iter().flat_map(|window| window.panes.iter().copied())
    }

    /// Places a pane, moving it if it is in a window already.
    pub fn add(&mut self, pane: PaneId, placement: Placement) {
        self.take_out(pane);
        let place = match &placement {
            Placement::Window(name) => self.place_named(name),
            Placement::NewWindow => None,
            Placement::First => self.windows.first().map(|_| 0),
            Placement::With(other) | Placement::Over(other) | Placement::Split { beside: other, .. } => {
                self.place_of(*other).or(self.windows.first().map(|_| 0))
            }
        };
        match (place.map(|place| &mut self.windows[place]), placement) {
            (Some(window), Placement::Split { beside, side }) if window.tiled().contains(&beside) => {
                window.split(beside, side, pane);
            }
            (Some(window), Placement::Over(_)) => window.pop_up(pane),
            (Some(window), _) => window.insert(pane, |_| false),
            (None, Placement::Window(name)) => self.windows.push(Window::new(name, pane)),
            (None, _) => self.windows.push(Window::new(self.free_name(), pane)),
        }
        self.number_all();
    }

    /// Takes a pane away. Its neighbour gets its room.
    pub fn remove(&mut self, pane: PaneId) {
        self.unseat(pane);
        self.take_out(pane);
    }

    fn take_out(&mut self, pane: PaneId) {
        let Some(place) = self.place_of(pane) else { return };
        self.windows[place].remove(pane);
        if self.windows[place].panes.is_empty() {
            self.windows.remove(place);
        }
    }

    /// Gives each of two panes the other's place.
    pub fn swap(&mut self, one: PaneId, other: PaneId) {
        if self.place_of(one).is_none() || self.place_of(other).is_none() {
            return;
        }
        let swapped = |pane: PaneId| match pane {
            _ if pane == one => other,
            _ if pane == other => one,
            _ => pane,
        };
        self.windows.iter_mut().for_each(|window| window.replace(&swapped));
    }

    /// Multiplies a pane's width (`Right`) or height (`Below`) by `factor`, at a neighbour's cost.
    /// Says whether it has a neighbour that way.
    pub fn resize(&mut self, pane: PaneId, side: Side, factor: f64) -> bool {
        self.place_of(pane).is_some_and(|place| self.windows[place].resize(pane, side, factor))
    }

    /// Divides a window as given, or with none lets each client tile it evenly again.
    pub fn divide(&mut self, name: &str, splits: Option<Splits>) -> Result<()> {
        refuse_if!(
            !self.find_mut(name)?.divide(splits),
            "those splits do not fit the panes of window {name:?}",
            "name each of its panes once, in splits of two or more parts with weights above 0"
        );
        Ok(())
    }

    pub fn rename(&mut self, name: &str, to: &str) -> Result<()> {
        Window::check_name(to)?;
        if to != name && self.place_named(to).is_some() {
            refuse!("there is already a window named {to:?}", "choose another name");
        }
        to.clone_into(&mut self.find_mut(name)?.name);
        Ok(())
    }

    fn find_mut(&mut self, name: &str) -> Result<&mut Window> {
        let known = self.windows.iter().map(|window| &window.name);
        let unknown = || Refusal::unknown("window", name, known, "fleet window list names them all");
        let place = self.place_named(name).ok_or_else(unknown)?;
        Ok(&mut self.windows[place])
    }

    fn place_of(&self, pane: PaneId) -> Option<usize> {
        self.windows.iter().position(|window| window.panes.contains(&pane))
    }

    fn place_named(&self, name: &str) -> Option<usize> {
        self.windows.iter().position(|window| window.name == name)
    }

    fn free_name(&self) -> String {
        let first = self.windows.is_empty().then(|| "main".to_owned());
        let mut names = first.into_iter().chain((2..).map(|number| format!("win{number}")));
        names.find(|name| self.place_named(name).is_none()).unwrap_or_default()
    }
}
