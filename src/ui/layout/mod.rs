//! Where everything goes on one client's screen. The terminals come first: panels give way to them,
//! and those that would be too small to use are left for other pages, which are reached as tabs.

mod tiling;

use ratatui::layout::{Margin, Position};

use self::tiling::{Tiling, best_grid};
use super::View;
use super::prelude::*;
use crate::domain::windows::{Layout, Part, Side, Splits, Window};

pub use self::tiling::Divider;

/// The least in which every agent CLI shows the whole of its dialogs.
pub const AGENT_TILE: Size = Size { cols: 72, rows: 18 };
/// The cells that a frame adds, each way.
const FRAME: u16 = 2;
/// The least for a tile that fleet chose and that holds no agent.
const PLAIN_TILE: Size = Size { cols: 24, rows: 4 };
/// The least for a tile that a person made.
const CHOSEN_TILE: Size = Size { cols: 1, rows: 1 };
/// Below this width a screen is a phone's, which cannot show splits that were made for a desktop.
const PHONE: u16 = 60;
/// The widths from which the left panel, and the right, stay on the screen unasked.
const ROOM_FOR_PANELS: [u16; 2] = [112, 160];
/// The least width that docked panels leave where there is no agent, or when they are dragged.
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
    /// The tree that the tiles follow.
    pub splits: Option<Splits>,
    /// The sizes for the window's panes that are not shown, or are shown only as a preview.
    pub hidden: BTreeMap<PaneId, Size>,
    /// Some of the window's panes are on other pages.
    pub is_paged: bool,
    /// The last of the tiles, if that lies over the others.
    pub popup: Option<Tile>,
}

impl Geometry {
    pub fn new(size: Size, view: &View, hud: bool, world: &World) -> Self {
        let screen = Rect::new(0, 0, size.cols.min(Size::MAX), size.rows.min(Size::MAX));
        let bar = u16::from(hud && screen.height >= 6);
        let body = Rect { y: bar, height: screen.height - 2 * bar, ..screen };
        let (top, bottom) =
            (Rect { height: bar, ..screen }, Rect { y: body.bottom(), height: bar, ..screen });
        let [left, right] =
            if hud { dock_widths(body, view, view.panels.or(world.prefs.panels), world) } else { [0, 0] };
        let docks = [Rect { width: left, ..body }, Rect { x: body.width - right, width: right, ..body }];
        let stage = Rect { x: left, width: body.width - left - right, ..body };
        let mut geometry = Self { screen, top, bottom, body, docks, stage, ..Self::default() };
        if let (Some(window), Some(focused)) = (view.window(world.windows), view.focused()) {
            geometry.tile(window, focused, view, world);
        }
        geometry
    }

    fn tile(&mut self, window: &Window, focused: PaneId, view: &View, world: &World) {
        if view.is_zoomed() {
            // A zoom ends with the focus, so it must not resize the panes that it hides.
            return self.tiles.push(self.alone(focused));
        }
        let (tiled, popups) = window.panes().split_at(window.tiled().len());
        let mut recent = std::iter::once(focused).chain(view.earlier()).chain(tiled.iter().copied());
        let Some(below) = recent.find(|pane| tiled.contains(pane)) else { return };
        let is_agent = |pane: &PaneId| world.panes.get(*pane).is_some_and(|pane| pane.agent.is_some());
        let pages = self.pages(window, view, &is_agent);
        self.is_paged = pages.len() > 1;
        for page in pages {
            let tiling = Tiling::of(&page, self.stage);
            let tiles: Vec<_> = match page {
                Splits::Pane(pane) => vec![self.alone(pane)],
                Splits::Split { .. } => tiling.tiles.into_iter().map(framed).collect(),
            };
            if tiles.iter().all(|tile| tile.pane != below) {
                self.hidden.extend(tiles.iter().map(|tile| (tile.pane, tile.size())));
                continue;
            }
            // The window stores no borders for a page, so they can be moved only if the page is one split pane.
            if !self.is_paged || window.units().contains(&page) {
                self.dividers = tiling.dividers;
            }
            if let (Layout::Main, Splits::Split { parts, .. }, false) =
                (view.layout, &page, window.units().contains(&page) || self.is_paged)
            {
                let main = Tiling::of(&Splits::Split { side: Side::Right, parts: flat(parts) }, self.stage);
                let previews = parts[1].holds.panes().into_iter().filter(is_agent);
                self.hidden.extend(previews.map(|pane| (pane, framed(main.tiles[0]).size())));
            }
            (self.tiles, self.splits) = (tiles, Some(page));
        }
        for tile in popups.iter().map(|pane| framed((*pane, popup_area(self.body)))) {
            self.hidden.insert(tile.pane, tile.size());
            self.popup = self.popup.or((tile.pane == focused).then_some(tile));
        }
        if self.popup.is_some() {
            self.dividers.clear();
        }
        self.tiles.extend(self.popup);
    }

    /// The trees that each fill the stage in turn.
    fn pages(&self, window: &Window, view: &View, is_agent: &dyn Fn(&PaneId) -> bool) -> Vec<Splits> {
        let apart = |tree: &Splits| tree.panes().into_iter().map(Splits::Pane).collect::<Vec<_>>();
        let has_agent = |tree: &Splits| tree.panes().iter().any(is_agent);
        let units: Vec<_> =
            window
                .units()
                .into_iter()
                .flat_map(|unit| {
                    if view.layout == Layout::Tile || has_agent(&unit) { vec![unit] } else { apart(&unit) }
                })
                .collect();
        let least = if units.iter().any(has_agent) { AGENT_TILE } else { PLAIN_TILE };
        let pages = match (view.layout, window.by_hand()) {
            (Layout::Tile, Some(splits)) => vec![splits.clone()],
            (Layout::Tile, None) => {
                let [across, down] = [(self.stage.width, least.cols), (self.stage.height, least.rows)]
                    .map(|(room, least)| usize::from(room / (least + FRAME)));
                units.chunks((across * down).max(1)).map(|page| best_grid(page, self.stage, least)).collect()
            }
            (Layout::Main, _) => {
                main_splits(&units, view, self.stage, least).map_or(units, |page| vec![page])
            }
            (Layout::Tabs, _) => units,
        };
        let thinnest = if self.screen.width < PHONE { Size { cols: 18, rows: 2 } } else { CHOSEN_TILE };
        let fits = |page: &Splits| Tiling::of(page, self.stage).fits(thinnest);
        pages.into_iter().flat_map(|page| if fits(&page) { vec![page] } else { apart(&page) }).collect()
    }

    /// Alone on the screen a pane needs no frame, and the terminal's own selection then takes only its text.
    fn alone(&self, pane: PaneId) -> Tile {
        let bare = Tile { pane, outer: self.stage, inner: self.stage };
        if self.stage == self.body { bare } else { framed((pane, self.stage)) }
    }

    pub fn tile_of(&self, pane: PaneId) -> Option<Tile> {
        self.tiles.iter().find(|tile| tile.pane == pane).copied()
    }

    pub fn tile_at(&self, spot: Position) -> Option<Tile> {
        self.tiles.iter().rfind(|tile| tile.outer.contains(spot)).copied()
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

fn framed((pane, outer): (PaneId, Rect)) -> Tile {
    Tile { pane, outer, inner: outer.inner(Margin::new(1, 1)) }
}

/// The same parts, each as one tile.
fn flat(parts: &[Part]) -> Vec<Part> {
    parts.iter().map(|part| Part { weight: part.weight, holds: Splits::Pane(PaneId(0)) }).collect()
}

/// Most of the screen. The margins shrink so that the program gets 80x24 where it can.
fn popup_area(body: Rect) -> Rect {
    let margin = |room: u16, least: u16| (room / 12).min(room.saturating_sub(least + FRAME) / 2);
    body.inner(Margin::new(margin(body.width, 80), margin(body.height, 24)))
}

/// The widths of the left and right docks, where `panels` asks for them, or with none leaves it to the room.
pub fn dock_widths(body: Rect, view: &View, panels: Option<bool>, world: &World) -> [u16; 2] {
    let has_agents = !world.roster.is_empty();
    // Beside a dock a pane has a frame, which must not take the rows that an agent needs.
    let is_low =
        body.height < 8 || (has_agents && (AGENT_TILE.rows..AGENT_TILE.rows + FRAME).contains(&body.height));
    if view.is_zoomed() || !panels.unwrap_or(world.has_home || has_agents) || is_low {
        return [0, 0];
    }
    let usual = [(body.width / 6).clamp(28, 36), (body.width / 5).clamp(36, 56)];
    let least = if has_agents { AGENT_TILE.cols + FRAME } else { LEAST_STAGE };
    let mut stage = body.width;
    [0, 1].map(|side| {
        let wanted = panels.is_some() || body.width >= ROOM_FOR_PANELS[side];
        let spare = stage.saturating_sub(if view.widths[side].is_some() { LEAST_STAGE } else { least });
        let width = view.widths[side].map_or(usual[side], |dragged| dragged.min(spare).max(NARROWEST_PANEL));
        let width = if wanted && width <= spare { width } else { 0 };
        stage -= width;
        width
    })
}

/// One large unit with the rest beside it; none if there is no room for both.
fn main_splits(units: &[Splits], view: &View, stage: Rect, least: Size) -> Option<Splits> {
    let chosen = units.iter().position(|unit| view.main.is_some_and(|main| unit.panes().contains(&main)));
    let mut rest = units.to_vec();
    let main = (rest.len() > 1).then(|| rest.remove(chosen.unwrap_or(0)))?;
    let needed = f64::from(least.cols + FRAME) / f64::from(stage.width.max(1));
    let share = view.main_share.unwrap_or(MAIN_SHARE.max(needed)).clamp(0.1, 0.9);
    let stack = Splits::grid_of(&rest, usize::from(stage.height / 4));
    let parts = vec![Part { weight: share, holds: main }, Part { weight: 1.0 - share, holds: stack }];
    let is_low = (least.rows..least.rows + FRAME).contains(&stage.height);
    Some(Splits::Split { side: Side::Right, parts })
        .filter(|page| !is_low && Tiling::of(page, stage).fits(Size { cols: 16, rows: 1 }))
}
