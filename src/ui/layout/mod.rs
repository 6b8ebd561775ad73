//! Where everything goes on one client's screen. The terminals come first: panels give way to them,
//! and tiles that would be too small to use become tabs.

mod tiling;

use ratatui::layout::{Margin, Position};

use self::tiling::{Tiling, best_grid};
use super::View;
use super::prelude::*;
use crate::domain::windows::{Layout, Part, Side, Splits, Window};

pub use self::tiling::Divider;

/// The least in which an agent CLI can be followed.
const AGENT_TILE: Size = Size { cols: 40, rows: 8 };
/// The least for a tile that fleet chose and that holds no agent.
const PLAIN_TILE: Size = Size { cols: 24, rows: 4 };
/// The least for a tile that a person made.
const CHOSEN_TILE: Size = Size { cols: 1, rows: 1 };
/// Below this width a screen is a phone's, which cannot show splits that were made for a desktop.
const PHONE: u16 = 60;
/// The widths from which the left panel, and the right, stay on the screen unasked.
const ROOM_FOR_PANELS: [u16; 2] = [112, 160];
/// The least width that docked panels leave to the terminals.
const LEAST_STAGE: u16 = 42;
const NARROWEST_PANEL: u16 = 18;
const MAIN_SHARE: f64 = 0.62;

/// One visible pane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tile {
    pub pane: PaneId,
    /// With its frame, if it has one.
    pub outer: Rect,
    pub inner: Rect,
}

impl Tile {
    pub fn is_framed(&self) -> bool {
        self.outer != self.inner
    }

    pub fn size(&self) -> Size {
        Size { cols: self.inner.width, rows: self.inner.height }.clamped()
    }
}

/// The parts of the screen. A part that is not shown has no area.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    pub screen: Rect,
    pub top: Rect,
    pub bottom: Rect,
    /// Between the bars.
    pub body: Rect,
    /// The docked panels, left and right.
    pub docks: [Rect; 2],
    /// Where the tiles are.
    pub stage: Rect,
    pub tiles: Vec<Tile>,
    pub dividers: Vec<Divider>,
    /// The tree that the tiles follow, or would if they were not shown one at a time.
    pub splits: Option<Splits>,
    /// The other panes of the window, when only one is shown, with the size that each is meant to have.
    pub hidden: BTreeMap<PaneId, Size>,
}

impl Geometry {
    pub fn new(size: Size, view: &View, hud: bool, world: &World) -> Self {
        let screen = Rect::new(0, 0, size.cols.min(Size::MAX), size.rows.min(Size::MAX));
        let bar = u16::from(hud && screen.height >= 6);
        let body = Rect { y: bar, height: screen.height - 2 * bar, ..screen };
        let (top, bottom) =
            (Rect { height: bar, ..screen }, Rect { y: body.bottom(), height: bar, ..screen });
        let [left, right] = if hud { dock_widths(body, view, world) } else { [0, 0] };
        let docks = [Rect { width: left, ..body }, Rect { x: body.width - right, width: right, ..body }];
        let stage = Rect { x: left, width: body.width - left - right, ..body };
        let mut geometry = Self { screen, top, bottom, body, docks, stage, ..Self::default() };
        if let (Some(window), Some(focused)) = (view.window(world.windows), view.focused()) {
            geometry.tile(window, focused, view, world);
        }
        geometry
    }

    fn tile(&mut self, window: &Window, focused: PaneId, view: &View, world: &World) {
        let is_agent = |pane: &PaneId| world.panes.get(*pane).is_some_and(|pane| pane.agent.is_some());
        let even = if window.panes().iter().any(is_agent) { AGENT_TILE } else { PLAIN_TILE };
        let (splits, least) = match (view.layout, window.splits()) {
            (Layout::Main, _) => (main_splits(window, view, self.stage), Size { cols: 16, rows: 1 }),
            (_, Some(splits)) if self.screen.width < PHONE => (splits.clone(), Size { cols: 18, rows: 2 }),
            (_, Some(splits)) => (splits.clone(), CHOSEN_TILE),
            (_, None) => (best_grid(window.panes(), self.stage, even), even),
        };
        let tiling = Tiling::of(&splits, self.stage);
        self.splits = Some(splits);
        let framed =
            |(pane, outer): (PaneId, Rect)| Tile { pane, outer, inner: outer.inner(Margin::new(1, 1)) };
        let is_tiled = view.layout != Layout::Tabs && tiling.tiles.len() > 1 && tiling.fits(least);
        if is_tiled && !view.is_zoomed() {
            self.tiles = tiling.tiles.into_iter().map(framed).collect();
            self.dividers = tiling.dividers;
            return;
        }
        // Alone on the screen a pane needs no frame, and the terminal's own selection then takes only its text.
        let bare = Tile { pane: focused, outer: self.stage, inner: self.stage };
        let tile = if self.stage == self.body { bare } else { framed((focused, self.stage)) };
        self.tiles = vec![tile];
        // A zoom ends with the focus, so it must not resize the panes that it hides.
        if !view.is_zoomed() {
            let others = window.panes().iter().filter(|pane| **pane != focused);
            self.hidden = others.map(|pane| (*pane, tile.size())).collect();
        }
    }

    pub fn tile_of(&self, pane: PaneId) -> Option<Tile> {
        self.tiles.iter().find(|tile| tile.pane == pane).copied()
    }

    pub fn tile_at(&self, spot: Position) -> Option<Tile> {
        self.tiles.iter().find(|tile| tile.outer.contains(spot)).copied()
    }

    /// Where the left (0) or right (1) panel is: its dock, or else a sheet over the terminals.
    pub fn panel(&self, side: usize) -> Rect {
        if !self.docks[side].is_empty() {
            return self.docks[side];
        }
        let width = if self.body.width < PHONE { self.body.width } else { [38, 52][side] };
        Rect { x: if side == 0 { 0 } else { self.body.width - width }, width, ..self.body }
    }

    /// The tiles next to `from` on its far or near side, wrapping round the stage as in tmux.
    pub fn neighbours(&self, from: Tile, side: Side, far: bool) -> Vec<PaneId> {
        let spans = |area: Rect| match side {
            Side::Right => (area.left()..area.right(), area.top()..area.bottom()),
            Side::Below => (area.top()..area.bottom(), area.left()..area.right()),
        };
        let ((along, across), stage) = (spans(from.outer), spans(self.stage).0);
        let edge = match far {
            true if along.end == stage.end => stage.start,
            true => along.end,
            false if along.start == stage.start => stage.end,
            false => along.start,
        };
        let touches = |tile: &&Tile| {
            let (its_along, its_across) = spans(tile.outer);
            let meets = if far { its_along.start == edge } else { its_along.end == edge };
            meets && tile.pane != from.pane && its_across.start < across.end && across.start < its_across.end
        };
        self.tiles.iter().filter(touches).map(|tile| tile.pane).collect()
    }
}

fn dock_widths(body: Rect, view: &View, world: &World) -> [u16; 2] {
    let has_use = world.has_home || !world.roster.is_empty();
    if view.is_zoomed() || !view.panels.unwrap_or(has_use) || body.height < 8 {
        return [0, 0];
    }
    let usual = [(body.width / 6).clamp(28, 36), (body.width / 5).clamp(36, 56)];
    let mut spare = body.width.saturating_sub(LEAST_STAGE);
    [0, 1].map(|side| {
        let wanted = view.panels.is_some() || body.width >= ROOM_FOR_PANELS[side];
        let width = view.widths[side].map_or(usual[side], |dragged| dragged.min(spare).max(NARROWEST_PANEL));
        let width = if wanted && width <= spare { width } else { 0 };
        spare -= width;
        width
    })
}

fn main_splits(window: &Window, view: &View, stage: Rect) -> Splits {
    let chosen = view.main.filter(|pane| window.panes().contains(pane));
    let main = chosen.or(window.panes().first().copied());
    let rest: Vec<_> = window.panes().iter().copied().filter(|pane| Some(*pane) != main).collect();
    let Some(main) = main.filter(|_| !rest.is_empty()) else { return Splits::grid(window.panes(), 1) };
    let share = view.main_share.unwrap_or(MAIN_SHARE).clamp(0.1, 0.9);
    let stack = Splits::grid(&rest, usize::from(stage.height / 4));
    let parts =
        vec![Part { weight: share, holds: Splits::Pane(main) }, Part { weight: 1.0 - share, holds: stack }];
    Splits::Split { side: Side::Right, parts }
}
