//! One window: its panes, and what people have done to arrange them.

use super::{PaneId, Side, Splits};
use crate::domain::prelude::*;

/// A named group of panes that are shown together. It lasts as long as it has one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub name: String,
    /// In reading order, and the popups last.
    pub(super) panes: Vec<PaneId>,
    /// Set once someone moves a border between tiles. It holds every pane but the popups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    splits: Option<Splits>,
    /// Until then, the panes that were split. Each of these takes the place of one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    insets: Vec<Splits>,
    /// The panes that lie over the others while they have the focus.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    popups: Vec<PaneId>,
}

fn sorted(mut panes: Vec<PaneId>) -> Vec<PaneId> {
    panes.sort_unstable();
    panes
}

impl Window {
    const LONGEST_NAME: usize = 40;

    pub(super) fn new(name: String, pane: PaneId) -> Self {
        Self { name, panes: vec![pane], splits: None, insets: Vec::new(), popups: Vec::new() }
    }

    pub fn panes(&self) -> &[PaneId] {
        &self.panes
    }

    /// The panes that are no popups.
    pub fn tiled(&self) -> &[PaneId] {
        &self.panes[..self.panes.len().saturating_sub(self.popups.len())]
    }

    /// How people have tiled the whole window; none while each client tiles it to suit its own screen.
    pub fn by_hand(&self) -> Option<&Splits> {
        self.splits.as_ref()
    }

    /// The same, or the splits of the one pane that it began with.
    pub fn splits(&self) -> Option<&Splits> {
        self.by_hand().or(self.insets.first().filter(|inset| inset.panes().len() == self.tiled().len()))
    }

    /// What a client tiles: each pane, with those that were split off it.
    pub fn units(&self) -> Vec<Splits> {
        let unit = |pane: &PaneId| match self.insets.iter().find(|inset| inset.panes().contains(pane)) {
            Some(inset) => (inset.panes()[0] == *pane).then(|| inset.clone()),
            None => Some(Splits::Pane(*pane)),
        };
        self.tiled().iter().filter_map(unit).collect()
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

    fn set_units(&mut self, units: Vec<Splits>) {
        self.panes = units.iter().flat_map(Splits::panes).chain(self.popups.clone()).collect();
        self.splits = None;
        self.insets = units.into_iter().filter(|unit| matches!(unit, Splits::Split { .. })).collect();
    }

    fn set_by_hand(&mut self, splits: Splits) {
        self.set_units(vec![splits]);
        self.splits = self.insets.pop();
    }

    /// Changes the tree of the whole window, or else of each unit.
    fn change(&mut self, mut change: impl FnMut(Splits) -> Option<Splits>) {
        match self.splits.take().map(&mut change) {
            Some(Some(whole)) => self.set_by_hand(whole),
            Some(None) => self.set_units(Vec::new()),
            None => self.set_units(self.units().into_iter().filter_map(change).collect()),
        }
    }

    /// Adds a pane before the first unit whose first pane `follows` it; among tiles made by hand, in the largest.
    pub(super) fn insert(&mut self, pane: PaneId, follows: impl Fn(PaneId) -> bool) {
        if let Some((beside, side)) = self.by_hand().map(Splits::roomiest) {
            return self.split(beside, side, pane);
        }
        let mut units = self.units();
        let place = units.iter().position(|unit| follows(unit.panes()[0])).unwrap_or(units.len());
        units.insert(place, Splits::Pane(pane));
        self.set_units(units);
    }

    pub(super) fn split(&mut self, beside: PaneId, side: Side, pane: PaneId) {
        self.change(|mut tree| {
            tree.split(beside, side, pane);
            Some(tree)
        });
    }

    pub(super) fn pop_up(&mut self, pane: PaneId) {
        self.panes.push(pane);
        self.popups.push(pane);
    }

    pub(super) fn remove(&mut self, pane: PaneId) {
        if self.popups.contains(&pane) {
            self.popups.retain(|other| *other != pane);
            self.panes.retain(|other| *other != pane);
        } else {
            self.change(|tree| tree.without(pane));
        }
        if self.tiled().is_empty() {
            self.popups.clear();
        }
    }

    pub(super) fn replace(&mut self, with: &impl Fn(PaneId) -> PaneId) {
        self.panes.iter_mut().chain(&mut self.popups).for_each(|pane| *pane = with(*pane));
        self.splits.iter_mut().chain(&mut self.insets).for_each(|tree| tree.replace(with));
    }

    /// Says whether the pane has a neighbour that way.
    pub(super) fn resize(&mut self, pane: PaneId, side: Side, factor: f64) -> bool {
        if self.insets.iter_mut().chain(&mut self.splits).any(|tree| tree.scale(pane, side, factor)) {
            return true;
        }
        let units = self.units();
        let mut grid = Splits::grid_of(&units, units.len().isqrt());
        let is_resized = self.splits.is_none() && grid.scale(pane, side, factor);
        if is_resized {
            self.set_by_hand(grid);
        }
        is_resized
    }

    /// Takes the splits of the whole window or of one unit, and says whether they are either. None evens all out.
    pub(super) fn divide(&mut self, splits: Option<Splits>) -> bool {
        let Some(splits) = splits else {
            self.set_units(self.tiled().iter().copied().map(Splits::Pane).collect());
            return true;
        };
        let given = sorted(splits.panes());
        let is_given = |tree: &Splits| sorted(tree.panes()) == given;
        if !splits.is_sound() {
            return false;
        }
        if self.insets.iter().any(is_given) {
            self.change(|tree| Some(if is_given(&tree) { splits.clone() } else { tree }));
        } else if given == sorted(self.tiled().to_vec()) {
            self.set_by_hand(splits);
        } else {
            return false;
        }
        true
    }
}
