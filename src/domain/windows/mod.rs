//! How panes are grouped and arranged. All clients share the desk; each has its own view of it.

mod splits;
#[cfg(test)]
mod tests;

use std::fmt;

use schemars::JsonSchema;

use super::prelude::*;

pub use splits::{Part, Side, Splits};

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
    /// In half of another pane's tile.
    Split {
        beside: PaneId,
        side: Side,
    },
}

/// A named group of panes that are shown together. It lasts as long as it has one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub name: String,
    panes: Vec<PaneId>,
    /// Set once someone splits or resizes. It holds exactly `panes`, in their order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    splits: Option<Splits>,
}

impl Window {
    const LONGEST_NAME: usize = 40;

    pub fn panes(&self) -> &[PaneId] {
        &self.panes
    }

    /// How people have divided the window; none while each client tiles it to suit its own screen.
    pub fn splits(&self) -> Option<&Splits> {
        self.splits.as_ref()
    }

    /// Whether fleet chose the name, which then tells people nothing.
    pub fn has_default_name(&self) -> bool {
        self.name == "main" || self.name.strip_prefix("win").is_some_and(|rest| rest.parse::<u32>().is_ok())
    }

    /// Refuses a name that could not be shown or typed.
    pub fn check_name(name: &str) -> Result<()> {
        let fits = !name.trim().is_empty() && name.chars().count() <= Self::LONGEST_NAME;
        if fits && !name.contains(char::is_control) {
            return Ok(());
        }
        let shown: String = name.chars().take(60).collect();
        Err(refusal!(
            "{shown:?} cannot name a window",
            format!("use 1 to {} characters on one line", Self::LONGEST_NAME)
        ))
    }

    fn change_splits(&mut self, change: impl FnOnce(&mut Splits)) {
        let splits = self.splits.get_or_insert_with(|| Splits::grid(&self.panes, self.panes.len().isqrt()));
        change(splits);
        self.panes = splits.panes();
    }

    fn push(&mut self, pane: PaneId) {
        match self.splits.as_ref().map(Splits::roomiest) {
            Some((beside, side)) => self.change_splits(|splits| splits.split(beside, side, pane)),
            None => self.panes.push(pane),
        }
    }
}

/// Every window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Windows {
    windows: Vec<Window>,
}

impl Windows {
    pub fn all(&self) -> &[Window] {
        &self.windows
    }

    pub fn window_of(&self, pane: PaneId) -> Option<&Window> {
        self.place_of(pane).map(|place| &self.windows[place])
    }

    /// Every pane, window by window. People switch to a pane by its place here, counted from 1.
    pub fn panes(&self) -> impl Iterator<Item = PaneId> {
        self.windows.iter().flat_map(|window| window.panes.iter().copied())
    }

    /// Places a pane, moving it if it is on the desk already.
    pub fn add(&mut self, pane: PaneId, placement: Placement) {
        self.remove(pane);
        let place = match &placement {
            Placement::Window(name) => self.place_named(name),
            Placement::NewWindow => None,
            Placement::First => self.windows.first().map(|_| 0),
            Placement::With(other) | Placement::Split { beside: other, .. } => {
                self.place_of(*other).or(self.windows.first().map(|_| 0))
            }
        };
        match (place.map(|place| &mut self.windows[place]), placement) {
            (Some(window), Placement::Split { beside, side }) if window.panes.contains(&beside) => {
                window.change_splits(|splits| splits.split(beside, side, pane));
            }
            (Some(window), _) => window.push(pane),
            (None, Placement::Window(name)) => {
                self.windows.push(Window { name, panes: vec![pane], splits: None })
            }
            (None, _) => {
                self.windows.push(Window { name: self.free_name(), panes: vec![pane], splits: None })
            }
        }
    }

    /// Takes a pane away. Its neighbour gets its room.
    pub fn remove(&mut self, pane: PaneId) {
        let Some(place) = self.place_of(pane) else { return };
        let window = &mut self.windows[place];
        window.panes.retain(|other| *other != pane);
        let splits = window.splits.take().and_then(|splits| splits.without(pane));
        window.splits = splits.filter(|_| window.panes.len() > 1);
        if window.panes.is_empty() {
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
        for window in &mut self.windows {
            window.panes.iter_mut().for_each(|pane| *pane = swapped(*pane));
            window.splits.iter_mut().for_each(|splits| splits.replace(&swapped));
        }
    }

    /// Multiplies a pane's width (`Right`) or height (`Below`) by `factor`, at a neighbour's cost.
    /// Says whether it has a neighbour that way.
    pub fn resize(&mut self, pane: PaneId, side: Side, factor: f64) -> bool {
        let Some(place) = self.place_of(pane) else { return false };
        let (mut window, mut resized) = (self.windows[place].clone(), false);
        window.change_splits(|splits| resized = splits.scale(pane, side, factor));
        if resized {
            self.windows[place] = window;
        }
        resized
    }

    /// Divides a window as given, or with none lets each client tile it evenly again.
    pub fn divide(&mut self, name: &str, splits: Option<Splits>) -> Result<()> {
        let window = self.find_mut(name)?;
        if let Some(splits) = &splits {
            let (mut given, mut held) = (splits.panes(), window.panes.clone());
            given.sort_unstable();
            held.sort_unstable();
            refuse_if!(
                given != held || !splits.is_sound(),
                "those splits do not fit the panes of window {name:?}",
                "name each of its panes once, in splits of two or more parts with weights above 0"
            );
            window.panes = splits.panes();
        }
        window.splits = splits;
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
