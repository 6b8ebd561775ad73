//! Turns a tree of proportions into cells, and a dragged border back into proportions.

use ratatui::layout::Position;

use crate::domain::windows::{Part, Side, Splits};
use crate::ui::prelude::*;

/// The screen that most programs are made for, against which a tile's shape is judged.
const IDEAL: Size = Size { cols: 80, rows: 24 };
/// The least that dragging leaves of a part: its borders and one cell.
const THINNEST: u16 = 3;

/// The border between two parts of a split.
#[derive(Clone, Debug, PartialEq)]
pub struct Divider {
    /// The parts to descend into, from the root to the split.
    path: Vec<usize>,
    /// The part before the border.
    place: usize,
    pub side: Side,
    before: Rect,
    after: Rect,
}

impl Divider {
    /// The first column or row after the border.
    pub fn at(&self) -> u16 {
        along(self.after, self.side).0
    }

    /// Whether it divides the whole stage, and not a part of it.
    pub fn is_root(&self) -> bool {
        self.path.is_empty()
    }

    /// Whether `other` is this border, wherever it has moved to.
    pub fn is(&self, other: &Self) -> bool {
        (&self.path, self.place) == (&other.path, other.place)
    }

    /// Whether `spot` is on the frame of a tile at either side of the border.
    pub fn is_under(&self, spot: Position) -> bool {
        let across = if self.side == Side::Right { spot.x } else { spot.y };
        self.before.union(self.after).contains(spot) && (across == self.at() || across + 1 == self.at())
    }

    /// Whether the border runs along the far (`true`) or near edge of `tile`.
    pub fn bounds(&self, tile: Rect, far: bool) -> bool {
        let (start, length) = along(tile, self.side);
        let (part, edge) = if far { (self.before, start + length) } else { (self.after, start) };
        part.contains(tile.as_position()) && edge == self.at()
    }

    /// `splits` with this border moved to `to`.
    pub fn moved(&self, splits: &Splits, to: u16) -> Option<Splits> {
        let mut moved = splits.clone();
        let mut node = &mut moved;
        for place in &self.path {
            node = &mut parts_of(node)?.get_mut(*place)?.holds;
        }
        let [before, after] = parts_of(node)?.get_mut(self.place..self.place + 2)? else { return None };
        let (start, length) = along(self.before.union(self.after), self.side);
        let cut = to
            .saturating_sub(start)
            .max(THINNEST)
            .min(length.checked_sub(THINNEST).filter(|most| *most > 0)?);
        let both = before.weight + after.weight;
        before.weight = both * f64::from(cut) / f64::from(length);
        after.weight = both - before.weight;
        Some(moved)
    }
}

fn parts_of(splits: &mut Splits) -> Option<&mut Vec<Part>> {
    match splits {
        Splits::Split { parts, .. } => Some(parts),
        Splits::Pane(_) => None,
    }
}

/// The start and length of `area` in the direction of `side`.
fn along(area: Rect, side: Side) -> (u16, u16) {
    match side {
        Side::Right => (area.x, area.width),
        Side::Below => (area.y, area.height),
    }
}

/// A tree laid out in an area.
#[derive(Clone, Debug, Default)]
pub struct Tiling {
    pub tiles: Vec<(PaneId, Rect)>,
    pub dividers: Vec<Divider>,
}

impl Tiling {
    pub fn of(splits: &Splits, area: Rect) -> Self {
        let mut tiling = Self::default();
        tiling.place(splits, area, &[]);
        tiling
    }

    /// Whether every tile has `least` inside its frame.
    pub fn fits(&self, least: Size) -> bool {
        self.tiles.iter().all(|(_, tile)| tile.width >= least.cols + 2 && tile.height >= least.rows + 2)
    }

    fn place(&mut self, splits: &Splits, area: Rect, path: &[usize]) {
        let (side, parts) = match splits {
            Splits::Pane(pane) => return self.tiles.push((*pane, area)),
            Splits::Split { side, parts } => (*side, parts),
        };
        let (origin, length) = along(area, side);
        let total: f64 = parts.iter().map(|part| part.weight).sum();
        let (mut passed, mut start, mut before) = (0.0, 0, None);
        for (place, part) in parts.iter().enumerate() {
            passed += part.weight;
            let end = ((f64::from(length) * passed / total).round() as u16).clamp(start, length);
            let after = match side {
                Side::Right => Rect { x: origin + start, width: end - start, ..area },
                Side::Below => Rect { y: origin + start, height: end - start, ..area },
            };
            if let Some(before) = before.replace(after) {
                self.dividers.push(Divider { path: path.to_vec(), place: place - 1, side, before, after });
            }
            self.place(&part.holds, after, &[path, &[place]].concat());
            start = end;
        }
    }
}

/// The grid whose tiles are most like a terminal, from among those that have `least` if any has.
pub fn best_grid(units: &[Splits], area: Rect, least: Size) -> Splits {
    let count = units.len().max(1);
    let merit = |rows: usize| {
        let (width, height) =
            (usize::from(area.width) / count.div_ceil(rows), usize::from(area.height) / rows);
        let fits = width >= usize::from(least.cols) + 2 && height >= usize::from(least.rows) + 2;
        (fits, (width * usize::from(IDEAL.rows)).min(height * usize::from(IDEAL.cols)))
    };
    Splits::grid_of(units, (1..=count).rev().max_by_key(|rows| merit(*rows)).unwrap_or(1))
}
