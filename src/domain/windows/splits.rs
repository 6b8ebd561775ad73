//! The tree that divides a window into tiles. It holds proportions, so it suits a screen of any size.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PaneId;

/// Where a tile lies from the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    #[default]
    Right,
    Below,
}

/// A pane, or a row or column of parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "splits are a pane's id, or {side, parts: [{weight, holds}]}")]
pub enum Splits {
    Pane(PaneId),
    Split { side: Side, parts: Vec<Part> },
}

/// One part of a split, whose share of the room is its share of the weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub weight: f64,
    pub holds: Splits,
}

impl Splits {
    /// The least share of the room that two neighbours have between them which resizing leaves to either.
    const LEAST: f64 = 0.02;

    /// Equal parts.
    pub fn even(side: Side, parts: impl IntoIterator<Item = Self>) -> Self {
        Self::of(side, parts.into_iter().map(|holds| Part { weight: 1.0, holds }).collect())
    }

    /// `units` in up to `rows` rows, the fuller ones on top.
    pub fn grid_of(units: &[Self], rows: usize) -> Self {
        let rows = rows.clamp(1, units.len().max(1));
        let mut rest = units;
        let row = |rows_left: usize| {
            let row;
            (row, rest) = rest.split_at(rest.len().div_ceil(rows_left));
            Self::even(Side::Right, row.iter().cloned())
        };
        Self::even(Side::Below, (1..=rows).rev().map(row))
    }

    fn of(side: Side, mut parts: Vec<Part>) -> Self {
        if parts.len() == 1 { parts.remove(0).holds } else { Self::Split { side, parts } }
    }

    /// The panes, in reading order.
    pub fn panes(&self) -> Vec<PaneId> {
        match self {
            Self::Pane(pane) => vec![*pane],
            Self::Split { parts, .. } => parts.iter().flat_map(|part| part.holds.panes()).collect(),
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        let sound = |part: &Part| (1e-9..1e9).contains(&part.weight) && part.holds.is_sound();
        match self {
            Self::Pane(_) => true,
            Self::Split { parts, .. } => parts.len() > 1 && parts.iter().all(sound),
        }
    }

    /// Gives `new` half of the tile of `beside`.
    pub(super) fn split(&mut self, beside: PaneId, side: Side, new: PaneId) {
        match self {
            Self::Pane(pane) if *pane == beside => *self = Self::even(side, [beside, new].map(Self::Pane)),
            Self::Pane(_) => {}
            Self::Split { side: along, parts } => {
                match parts.iter().position(|part| *along == side && part.holds == Self::Pane(beside)) {
                    Some(place) => {
                        parts[place].weight /= 2.0;
                        parts.insert(place + 1, Part { weight: parts[place].weight, holds: Self::Pane(new) });
                    }
                    None => parts.iter_mut().for_each(|part| part.holds.split(beside, side, new)),
                }
            }
        }
    }

    /// The largest tile, and the side on which halving it keeps the halves nearest to the window's shape.
    pub(super) fn roomiest(&self) -> (PaneId, Side) {
        let tiles = self.shares(1.0, 1.0).into_iter();
        match tiles.max_by(|a, b| (a.1 * a.2).total_cmp(&(b.1 * b.2))) {
            Some((pane, width, height)) if width > height => (pane, Side::Right),
            Some((pane, ..)) => (pane, Side::Below),
            None => (PaneId(0), Side::Right),
        }
    }

    /// Each pane's width and height, where this tree has `width` and `height`.
    fn shares(&self, width: f64, height: f64) -> Vec<(PaneId, f64, f64)> {
        match self {
            Self::Pane(pane) => vec![(*pane, width, height)],
            Self::Split { side, parts } => {
                let total: f64 = parts.iter().map(|part| part.weight).sum();
                let shares = |part: &Part| match side {
                    Side::Right => part.holds.shares(width * part.weight / total, height),
                    Side::Below => part.holds.shares(width, height * part.weight / total),
                };
                parts.iter().flat_map(shares).collect()
            }
        }
    }

    pub(super) fn without(self, gone: PaneId) -> Option<Self> {
        let Self::Split { side, parts } = self else {
            return Some(self).filter(|it| *it != Self::Pane(gone));
        };
        let (mut kept, mut spare) = (Vec::<Part>::new(), 0.0);
        for Part { weight, holds } in parts {
            match (holds.without(gone), kept.last_mut()) {
                (Some(holds), _) => kept.push(Part { weight: weight + std::mem::take(&mut spare), holds }),
                (None, Some(before)) => before.weight += weight,
                (None, None) => spare = weight,
            }
        }
        (!kept.is_empty()).then(|| Self::of(side, kept))
    }

    pub(super) fn replace(&mut self, with: &impl Fn(PaneId) -> PaneId) {
        match self {
            Self::Pane(pane) => *pane = with(*pane),
            Self::Split { parts, .. } => parts.iter_mut().for_each(|part| part.holds.replace(with)),
        }
    }

    /// Multiplies the pane's extent along `side`, and says whether a neighbour could give or take the room.
    pub(super) fn scale(&mut self, pane: PaneId, side: Side, factor: f64) -> bool {
        let Self::Split { side: along, parts } = self else { return false };
        let Some(place) = parts.iter().position(|part| part.holds.panes().contains(&pane)) else {
            return false;
        };
        if parts[place].holds.scale(pane, side, factor) {
            return true;
        }
        if *along != side || parts.len() < 2 || !factor.is_finite() {
            return false;
        }
        let neighbour = if place + 1 < parts.len() { place + 1 } else { place - 1 };
        let both = parts[place].weight + parts[neighbour].weight;
        parts[place].weight =
            (parts[place].weight * factor).max(both * Self::LEAST).min(both * (1.0 - Self::LEAST));
        parts[neighbour].weight = both - parts[place].weight;
        true
    }
}
