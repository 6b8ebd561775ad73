//! Puts the screen together. Nothing here changes state.

use ratatui::style::Modifier;

use super::bars::{self, pane_tabs, strip};
use super::copy::CopyMode;
use super::keys::Chord;
use super::layout::Tile;
use super::panels::{self, LEFT, PANELS};
use super::prefs::{CopyKey, label};
use super::prelude::*;
use super::tile::{self, Shown};
use super::{Ui, hints, welcome};
use crate::term::emulator::Damage;
use crate::term::outer::Frame;
use crate::term::{Cursor, MouseTracking};

impl Ui {
    /// Draws everything, as it was last arranged.
    pub fn draw(&self, world: &World, frame: &mut Frame) {
        frame.reset(self.size);
        self.paint(&mut Canvas::new(frame, self.look(world)));
        let needs = Some(world.needs.len()).filter(|count| *count > 0).map(|count| format!("({count}) "));
        let pane =
            self.focused_pane(world).filter(|_| !self.is_phone).map(|pane| format!("{} - ", pane.name));
        frame.title =
            format!("{}{}{} - fleet", needs.unwrap_or_default(), pane.unwrap_or_default(), world.name);
        frame.mouse = self.tracking(world);
    }

    /// Draws the rows of a pane that changed, and the cursor, and leaves all else as it is.
    pub fn draw_rows(&self, pane: PaneId, damage: &Damage, world: &World, frame: &mut Frame) {
        let (Some(tile), Some(pane)) = (self.geometry.tile_of(pane), world.panes.get(pane)) else { return };
        if Some(tile) == self.geometry.popup && self.browser.is_some() {
            return;
        }
        let (shown, covers) = (self.shown_pane(tile, pane), self.covers_of(tile));
        let canvas = &mut Canvas::new(frame, self.look(world));
        // Cropped or scrolled, the tile's rows are not the screen's.
        let is_shifted = shown.is_cropped() || shown.copy.is_some();
        shown.draw_rows(canvas, |row| is_shifted || damage.contains(row), &covers);
        self.place_cursor(canvas, &shown, &covers);
        frame.mouse = self.tracking(world);
    }

    /// Where the tiles are, and what lies over them. While that stays the same, their rows can be drawn alone.
    pub fn outline(&self) -> Vec<(Option<PaneId>, Rect)> {
        let tiles = self.geometry.tiles.iter().map(|tile| (Some(tile.pane), tile.inner));
        let rest = self.covers().into_iter().chain([self.geometry.screen]);
        tiles.chain(rest.map(|area| (None, area))).collect()
    }

    /// Motion with no button held is asked of the terminal only while a pane wants it.
    fn tracking(&self, world: &World) -> MouseTracking {
        let wanted = |tile: &Tile| world.panes.get(tile.pane).map(|pane| pane.terminal.modes().mouse);
        match self.geometry.tiles.iter().any(|tile| wanted(tile) == Some(MouseTracking::Motion)) {
            _ if !self.wants_mouse(world) => MouseTracking::Off,
            true => MouseTracking::Motion,
            false => MouseTracking::Drag,
        }
    }

    pub(super) fn shown_pane<'a>(&'a self, tile: Tile, pane: &'a Pane) -> Shown<'a> {
        Shown { pane, tile, copy: self.copying.get(&pane.id), dimmed: !self.dialogs.is_empty() }
    }

    /// The focused pane's copy mode, while it has the keys.
    fn copy_with_keys(&self) -> Option<&CopyMode> {
        let pane = self.view.focused().filter(|pane| {
            self.dialogs.is_empty() && self.browser.is_none() && !self.pointer.is_busy_in(*pane)
        })?;
        self.copying.get(&pane)
    }

    fn pane_has_cursor(&self, pane: PaneId) -> bool {
        let is_prompting = self.copying.get(&pane).is_some_and(|copy| copy.prompt.is_some());
        self.view.focused() == Some(pane)
            && self.dialogs.is_empty()
            && self.browser.is_none()
            && !is_prompting
    }

    /// Where the left (0) or right (1) panels are, if they are shown.
    pub(super) fn panel_area(&self, side: usize) -> Option<Rect> {
        let has_keys =
            self.browser.as_ref().is_some_and(|browser| usize::from(browser.panel >= LEFT) == side);
        (has_keys || !self.geometry.docks[side].is_empty()).then(|| self.geometry.panel(side))
    }

    /// Where the status line is: the bottom bar, or over the last rows while there is something to say.
    fn status_area(&self) -> Rect {
        let screen = self.geometry.screen;
        let is_prompting = self.copy_with_keys().is_some_and(|copy| copy.prompt.is_some());
        let toast = self
            .toast
            .as_ref()
            .map_or(0, |toast| wrap(&toast.text, screen.width.saturating_sub(4)).len().min(4) as u16);
        let height = toast.max(self.geometry.bottom.height).max(is_prompting.into()).min(screen.height);
        Rect { y: screen.height - height, height, ..screen }
    }

    /// Where a pane with no frame and no bar shows that it is in copy mode.
    fn corner_area(&self) -> Rect {
        let is_bare =
            self.geometry.bottom.is_empty() && self.geometry.tiles.iter().all(|tile| !tile.is_framed());
        let width =
            if is_bare && self.copy_with_keys().is_some() { self.geometry.screen.width.min(6) } else { 0 };
        Rect::new(self.geometry.screen.width - width, 0, width, 1)
    }

    /// All that may lie over the tiles.
    pub(super) fn covers(&self) -> Vec<Rect> {
        let sheet = (self.chord == Chord::Prompted).then(|| hints::sheet_area(self.geometry.body));
        let all = [
            self.panel_area(0),
            self.panel_area(1),
            self.dialogs.last().map(|open| open.area),
            sheet,
            Some(self.status_area()),
            Some(self.corner_area()),
        ];
        all.into_iter()
            .flatten()
            .filter(|area| area.intersects(self.geometry.stage) && !area.is_empty())
            .collect()
    }

    /// The same, with a popup if it lies over this tile.
    fn covers_of(&self, tile: Tile) -> Vec<Rect> {
        let popup = self.geometry.popup.filter(|popup| *popup != tile && self.browser.is_none());
        self.covers().into_iter().chain(popup.map(|popup| popup.outer)).collect()
    }

    pub(super) fn paint(&self, canvas: &mut Canvas) {
        if self.is_phone {
            return self.paint_phone(canvas);
        }
        let (look, geometry) = (canvas.look, &self.geometry);
        canvas.clear(geometry.screen, look.theme.background);
        bars::top(canvas, geometry, &self.view, self.read_only);
        if geometry.tiles.is_empty() && self.dialogs.is_empty() {
            welcome::draw(canvas, geometry.stage, self.welcome);
        }
        geometry
            .tiles
            .iter()
            .filter(|tile| Some(**tile) != geometry.popup)
            .for_each(|tile| self.tile(canvas, *tile));
        let is_shown = |panel: &panels::Panel| self.browser.is_some() || (panel.is_used)(look.world);
        let tab = PANELS
            .iter()
            .position(|panel| panel.title == self.view.tab && is_shown(panel))
            .unwrap_or(LEFT)
            .max(LEFT);
        for (side, area) in (0..2).filter_map(|side| Some((side, self.panel_area(side)?))) {
            panels::draw(canvas, side, area, tab, self.browser.as_ref());
        }
        if let Some(popup) = geometry.popup.filter(|_| self.browser.is_none()) {
            canvas.clear(popup.outer, look.theme.background);
            self.tile(canvas, popup);
        }
        canvas.span(self.corner_area(), look.badge("copy", look.theme.warning));
        if let Some(open) = self.dialogs.last() {
            canvas.tint(geometry.body, Style::new().fg(look.theme.faint).remove_modifier(Modifier::BOLD));
            canvas.frame.cursor = None;
            open.draw(canvas);
        }
        if self.chord == Chord::Prompted {
            hints::sheet(canvas, hints::sheet_area(geometry.body));
        }
        self.status(canvas);
    }

    fn tile(&self, canvas: &mut Canvas, tile: Tile) {
        let Some(pane) = canvas.look.world.panes.get(tile.pane) else { return };
        let (shown, covers) = (self.shown_pane(tile, pane), self.covers_of(tile));
        shown.draw_rows(canvas, |_| true, &covers);
        if tile.is_framed() {
            self.frame(canvas, &shown);
        }
        self.place_cursor(canvas, &shown, &covers);
    }

    fn place_cursor(&self, canvas: &mut Canvas, shown: &Shown, covers: &[Rect]) {
        if self.pane_has_cursor(shown.pane.id) {
            let is_covered =
                |cursor: &Cursor| covers.iter().any(|cover| cover.contains((cursor.col, cursor.row).into()));
            canvas.frame.cursor = shown.cursor().filter(|cursor| !is_covered(cursor));
        }
    }

    fn frame(&self, canvas: &mut Canvas, shown: &Shown) {
        let (look, is_alone) = (canvas.look, self.geometry.tiles.len() == 1);
        let focused = self.view.focused() == Some(shown.pane.id) && self.browser.is_none();
        let mut edge = shown.draw_frame(canvas, focused, focused && !is_alone);
        if let Some(copy) = shown.copy.filter(|_| !self.pointer.is_busy_in(shown.pane.id)) {
            let (below, most) = copy.position(&shown.pane.terminal);
            canvas.push_right(
                &mut edge,
                look.badge(&format!("{}{below}/{most}", copy.doing()), look.theme.warning),
            );
        }
        match self.view.window(look.world.windows).filter(|_| is_alone) {
            Some(window) => strip(canvas, edge, &pane_tabs(look, window, self.view.focused())),
            None => {
                let whole = tile::title(look, shown.pane, true);
                let title = if line_width(&whole) <= edge.width {
                    whole
                } else {
                    tile::title(look, shown.pane, false)
                };
                canvas.push(&mut edge, if focused { title.bold() } else { title });
                if let Some(title) = tile::own_title(look, shown.pane).filter(|_| edge.width > 12) {
                    canvas.span(Rect { width: edge.width - 1, ..edge }, title);
                }
            }
        }
    }

    /// The bottom line: a notice, or the keys that apply now.
    pub(super) fn status(&self, canvas: &mut Canvas) {
        let (look, mut area) = (canvas.look, self.status_area());
        let (theme, prefs) = (look.theme, look.world.prefs);
        canvas.clear(area, theme.bar);
        let pane = self.focused_pane(look.world).filter(|_| self.dialogs.is_empty());
        let is_bare = self.geometry.tiles.iter().all(|tile| !tile.is_framed());
        if let Some(toast) = &self.toast {
            let (mark, color) = if toast.is_failure { (" ✗ ", theme.error) } else { (" › ", theme.text) };
            for (row, text) in (0..)
                .zip(wrap(&toast.text, area.width.saturating_sub(4)).into_iter().take(area.height.into()))
            {
                canvas.line(
                    row_of(area, row),
                    &Line::from(vec![if row == 0 { mark } else { "   " }.into(), text.into()]).fg(color),
                );
            }
        } else if self.chord.is_prefixed() {
            hints::bar(canvas, area, true);
        } else if let Some(browser) = self.browser.as_ref().filter(|_| self.dialogs.is_empty()) {
            let panel = &PANELS[browser.panel];
            canvas.push(&mut area, look.badge(panel.title, theme.accent));
            let own = browser.hints(look);
            let hints: Vec<_> = [(Nav::Back, "back")]
                .into_iter()
                .chain(own)
                .chain([(Nav::Filter, "filter"), (Nav::Next, "next panel")])
                .collect();
            canvas.nav_hints(&mut area, &hints, browser.is_filtering || browser.is_casual);
        } else if let (Some(copy), Some(pane)) = (self.copy_with_keys(), pane) {
            canvas.push(&mut area, look.badge("copy", theme.warning));
            if let Some(prompt) = &copy.prompt {
                canvas.push(
                    &mut area,
                    look.key(if prompt.forward { " search down: " } else { " search up: " }),
                );
                return prompt.editor.draw(canvas, area, "", true);
            }
            if is_bare {
                let (below, most) = copy.position(&pane.terminal);
                canvas.push_right(&mut area, look.muted(format!("{}{below}/{most} ", copy.doing())));
            }
            let offered = [
                (CopyKey::Cancel, "leave"),
                (CopyKey::Select, "select"),
                (CopyKey::Copy, "copy"),
                (CopyKey::SearchBackward, "search up"),
                (CopyKey::SearchAgain, "next"),
                (CopyKey::SelectLine, "lines"),
                (CopyKey::Rectangle, "rectangle"),
            ];
            let hint = |(command, meaning): (CopyKey, &str)| {
                Some((label(prefs.keys.copy.keys(command).next()?), meaning.to_owned(), None))
            };
            canvas.hints(&mut area, offered.into_iter().filter_map(hint));
        } else if let Some((pane, exit)) =
            pane.filter(|_| is_bare).and_then(|pane| Some((pane, pane.exit()?)))
        {
            canvas.push(
                &mut area,
                look.badge(
                    &exit.to_string(),
                    look.pane_status(pane).map_or(theme.muted, |status| status.color),
                ),
            );
            canvas.hints(&mut area, tile::ended_hints(look, pane));
        } else {
            if self.synchronized_window(look.world).is_some() {
                let taken = canvas.push(&mut area, look.badge("typing in all panes", theme.error));
                canvas.on_click(taken, Hit::Do(Action::SynchronizePanes));
            }
            let mut rest = hints::bar(canvas, area, false);
            if let Some(title) = pane
                .filter(|_| self.geometry.tiles.len() == 1 && rest.width > 16)
                .and_then(|pane| tile::own_title(look, pane))
            {
                cut_left(&mut rest, 2);
                canvas.push_right(&mut rest, title);
            }
        }
    }
}
