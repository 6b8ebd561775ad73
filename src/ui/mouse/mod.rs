//! The mouse: for fleet, and for the panes that ask for it.

mod select;

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind as Kind};
use ratatui::layout::Position;

use super::copy::{Reader, Shape, Spot};
use super::keys::Chord;
use super::layout::{Divider, Tile};
use super::prelude::*;
use super::widgets::WHEEL_ROWS;
use super::{Intent, Ui, dialogs};
use crate::domain::Span;
use crate::domain::windows::Side;
use crate::term::MouseTracking;
use crate::term::input::encode_mouse;
use crate::term::outer::Frame;

/// The longest pause between the clicks of a double or triple click.
const MULTI_CLICK: Span = Span(Duration::from_millis(400));
/// What a held button is doing.
enum Drag {
    /// The border, and how far before it the pointer took hold.
    Divider(Divider, u16),
    /// The inner edge of the left (0) or right (1) panel.
    Dock(usize),
    /// Pressed on this cell; a selection starts once the pointer leaves it.
    Pressed(PaneId, Spot),
    Selecting(PaneId),
    /// The pane's program has the mouse.
    Forwarded(PaneId),
}

#[derive(Default)]
pub struct Pointer {
    /// The person has turned the configured setting round, for this client.
    pub is_toggled: bool,
    drag: Option<Drag>,
    at: Position,
    /// Where the last press was, until when the next counts with it, and how many there have been.
    clicks: (Position, Timestamp, u8),
    flash: Option<(PaneId, Timestamp)>,
    creep: Option<Timestamp>,
}

impl Pointer {
    pub fn due(&self) -> Option<Timestamp> {
        self.flash.map(|(_, until)| until).into_iter().chain(self.creep).min()
    }

    /// Whether a pane is in copy mode only for the pointer's sake, and for a moment.
    pub fn is_busy_in(&self, pane: PaneId) -> bool {
        matches!(self.drag, Some(Drag::Selecting(own)) if own == pane)
            || self.flash.is_some_and(|(own, _)| own == pane)
    }
}

impl Ui {
    pub(super) fn wants_mouse(&self, world: &World) -> bool {
        world.prefs.mouse != self.pointer.is_toggled
    }

    pub(super) fn mouse(&mut self, event: MouseEvent, world: &World) {
        let spot = Position::new(event.column, event.row);
        self.pointer.at = spot;
        match event.kind {
            Kind::Down(button) => self.press(button, event, world),
            Kind::Drag(_) => self.drag(event, world),
            Kind::Up(_) => self.release(event, world),
            Kind::ScrollUp | Kind::ScrollDown => self.wheel(event, world),
            Kind::Moved | Kind::ScrollLeft | Kind::ScrollRight => {
                if let Some((_, pane)) =
                    self.pane_under(spot, world).filter(|(_, pane)| self.has_mouse(pane, event))
                {
                    self.forward(pane.id, event, world);
                }
            }
        }
    }

    /// The pane whose text is at `spot`, with nothing over it.
    fn pane_under<'a>(&self, spot: Position, world: &World<'a>) -> Option<(Tile, &'a Pane)> {
        let is_open = self.dialogs.is_empty() && !self.covers().iter().any(|cover| cover.contains(spot));
        let tile = self.geometry.tile_at(spot).filter(|tile| is_open && tile.inner.contains(spot))?;
        Some((tile, world.panes.get(tile.pane)?))
    }

    /// Whether a pane's program gets this event. Shift keeps it for fleet.
    fn has_mouse(&self, pane: &Pane, event: MouseEvent) -> bool {
        let is_live = pane.exit().is_none() && !self.read_only && !self.copying.contains_key(&pane.id);
        let modes = pane.terminal.modes();
        let is_wheel = matches!(event.kind, Kind::ScrollUp | Kind::ScrollDown);
        let wants = modes.mouse != MouseTracking::Off || (is_wheel && modes.alternate_screen);
        is_live && wants && !event.modifiers.contains(KeyModifiers::SHIFT)
    }

    /// The cell of a visible pane that is nearest to the pointer.
    fn spot_in(&self, pane: &Pane) -> Option<Spot> {
        let shown = self.shown_pane(self.geometry.tile_of(pane.id)?, pane);
        let (inner, size, (col, line)) = (shown.tile.inner, pane.terminal.size(), shown.origin());
        let within =
            |at: u16, start: u16, length: u16| at.saturating_sub(start).min(length.saturating_sub(1));
        let row = within(self.pointer.at.y, inner.y, inner.height.min(size.rows));
        Some(Spot {
            line: line + u64::from(row),
            col: col + within(self.pointer.at.x, inner.x, inner.width.min(size.cols)),
        })
    }

    fn forward(&mut self, pane: PaneId, event: MouseEvent, world: &World) {
        let Some((pane, spot)) = world.panes.get(pane).and_then(|pane| Some((pane, self.spot_in(pane)?)))
        else {
            return;
        };
        let screen = pane.terminal.lines().end.saturating_sub(pane.terminal.size().rows.into());
        let event = MouseEvent { column: spot.col, row: spot.line.saturating_sub(screen) as u16, ..event };
        let (bytes, pane) = (encode_mouse(event, pane.terminal.modes()), pane.id);
        match event.kind {
            _ if bytes.is_empty() => {}
            Kind::Moved | Kind::Drag(_) => self.intents.push(Intent::Report { pane, bytes }),
            _ => self.intents.push(Intent::Type { pane, bytes }),
        }
    }

    /// What is drawn at `spot`, found by drawing off screen.
    fn hit(&self, spot: Position, world: &World) -> Option<Hit> {
        let mut frame = Frame::new(self.size);
        let mut canvas = Canvas::new(&mut frame, self.look(world));
        self.paint(&mut canvas);
        canvas.hit(spot)
    }

    fn press(&mut self, button: MouseButton, event: MouseEvent, world: &World) {
        let (spot, (last, until, count)) = (self.pointer.at, self.pointer.clicks);
        let count = if last == spot && world.now <= until { count % 3 + 1 } else { 1 };
        self.pointer.clicks = (spot, MULTI_CLICK.after(world.now), count);
        self.release(event, world);
        self.end_flash();
        let (under, hit) = (self.pane_under(spot, world), self.hit(spot, world));
        (self.chord, self.toast) = (Chord::Idle, None);
        self.touch();
        if let Some((_, pane)) = under {
            self.view.step_to(pane.id);
            self.browser = None;
            self.report_focus(world);
            return self.press_in(pane, button, event, count, world);
        }
        if button != MouseButton::Left {
            return;
        }
        let top = self.dialogs.last().map(|open| (open.id, open.area, open.dialog.has_draft()));
        match (top, hit) {
            (Some((_, area, false)), _) if !area.contains(spot) && !self.is_phone => {
                self.nav(Nav::Back, world)
            }
            (Some((id, ..)), Some(Hit::Row(row))) => {
                self.with_dialog(id, world, |open, look| {
                    if open.is_waiting { Vec::new() } else { open.dialog.click(row, look) }
                });
            }
            (_, Some(Hit::Nav(nav))) => self.nav(nav, world),
            (Some(_), _) => {}
            (None, Some(Hit::Row(row))) => self.begin(row, world),
            (None, Some(Hit::Pane(pane))) => self.take(Step::Focus(pane), None, world),
            (None, Some(Hit::Panel(panel, row))) => self.press_panel(panel, row, world),
            (None, Some(Hit::Do(action))) => {
                self.geometry
                    .tile_at(spot)
                    .filter(|tile| tile.is_framed() && !tile.inner.contains(spot))
                    .into_iter()
                    .for_each(|tile| self.view.step_to(tile.pane));
                self.command(action, world);
            }
            (None, None) => self.press_frame(count, world),
        }
    }

    fn press_in(&mut self, pane: &Pane, button: MouseButton, event: MouseEvent, count: u8, world: &World) {
        match button {
            _ if self.has_mouse(pane, event) => {
                self.pointer.drag = Some(Drag::Forwarded(pane.id));
                self.forward(pane.id, event, world);
            }
            MouseButton::Middle => self.command(Action::Paste, world),
            MouseButton::Right => self.take(dialogs::pane_menu(&pane.name, self.look(world)), None, world),
            MouseButton::Left => {
                let Some(spot) = self.spot_in(pane) else { return };
                self.pointer.drag = Some(Drag::Pressed(pane.id, spot));
                if count > 1 {
                    self.start_selection(pane, spot, if count == 2 { Shape::Words } else { Shape::Lines });
                } else if let Some(copy) = self.copying.get_mut(&pane.id) {
                    copy.select(None);
                    copy.point(spot, &mut Reader::new(&pane.terminal));
                }
            }
        }
    }

    /// A click on a row opens it, and leaves the keys where they were.
    fn press_panel(&mut self, panel: usize, row: Option<usize>, world: &World) {
        let had_keys = self.browser.as_ref().is_some_and(|browser| browser.panel == panel);
        if !had_keys {
            self.glance_at(panel, world);
        }
        let look = Look::new(world, self.worn.as_deref(), &self.rung, &self.view);
        if let (Some(browser), Some(row)) = (&mut self.browser, row) {
            browser.choose(row, look);
            self.nav(Nav::Open, world);
            self.browser.take_if(|_| !had_keys);
        }
    }

    /// Turns to a panel for the pointer. Letters still go to the pane: here they would close and approve things.
    fn glance_at(&mut self, panel: usize, world: &World) {
        let is_casual = self.browser.as_ref().is_none_or(|browser| browser.is_casual);
        self.browse(panel, world);
        self.browser.iter_mut().for_each(|browser| browser.is_casual = is_casual);
    }

    fn press_frame(&mut self, count: u8, world: &World) {
        let (spot, geometry) = (self.pointer.at, &self.geometry);
        let edges = [geometry.stage.left(), geometry.stage.right()];
        let is_dock = |side: &usize| {
            !geometry.docks[*side].is_empty()
                && geometry.body.contains(spot)
                && (spot.x == edges[*side] || spot.x + 1 == edges[*side])
        };
        let divider = geometry.dividers.iter().find(|divider| divider.is_under(spot)).map(|divider| {
            Drag::Divider(
                divider.clone(),
                divider.at() - if divider.side == Side::Right { spot.x } else { spot.y },
            )
        });
        self.pointer.drag = (0..2).find(is_dock).map(Drag::Dock).or(divider);
        let is_covered = self.covers().iter().any(|cover| cover.contains(spot));
        if let Some(tile) = geometry.tile_at(spot).filter(|tile| tile.outer.y == spot.y && !is_covered) {
            self.view.step_to(tile.pane);
            self.browser = None;
            if count == 2 {
                self.pointer.drag = None;
                self.command(Action::Zoom, world);
            }
        }
    }

    fn drag(&mut self, event: MouseEvent, world: &World) {
        match &self.pointer.drag {
            Some(Drag::Forwarded(pane)) => self.forward(*pane, event, world),
            Some(Drag::Pressed(pane, spot)) => {
                let shape = if event.modifiers.contains(KeyModifiers::ALT) {
                    Shape::Rectangle
                } else {
                    Shape::Characters
                };
                if let Some(pane) =
                    world.panes.get(*pane).filter(|_| self.pointer.at != self.pointer.clicks.0)
                {
                    self.start_selection(pane, *spot, shape);
                    self.extend_selection(world);
                }
            }
            Some(Drag::Selecting(_)) => self.extend_selection(world),
            Some(Drag::Dock(side)) => {
                self.view.widths[*side] =
                    Some([event.column + 1, self.size.cols.saturating_sub(event.column)][*side]);
                self.touch();
            }
            Some(Drag::Divider(held, offset)) => {
                let to =
                    if held.side == Side::Right { event.column } else { event.row }.saturating_add(*offset);
                if let Some(divider) = self.geometry.dividers.iter().find(|divider| divider.is(held)).cloned()
                {
                    self.move_divider(&divider, to, world);
                }
            }
            None => {}
        }
    }

    fn release(&mut self, event: MouseEvent, world: &World) {
        self.pointer.creep = None;
        match self.pointer.drag.take() {
            Some(Drag::Forwarded(pane)) if matches!(event.kind, Kind::Up(_)) => {
                self.forward(pane, event, world)
            }
            Some(Drag::Selecting(pane)) => self.finish_selection(pane, world),
            _ => {}
        }
    }

    fn wheel(&mut self, event: MouseEvent, world: &World) {
        let (spot, is_up) = (self.pointer.at, event.kind == Kind::ScrollUp);
        let nav = if is_up { Nav::Up } else { Nav::Down };
        self.end_flash();
        if let Some(id) = self.dialogs.last().map(|open| open.id) {
            self.with_dialog(id, world, |open, look| open.dialog.wheel(nav, look));
        } else if let Some((_, pane)) = self.pane_under(spot, world) {
            let is_new = !self.copying.contains_key(&pane.id);
            if self.has_mouse(pane, event) {
                self.forward(pane.id, event, world);
            } else if let Some(copy) = (is_up || !is_new).then(|| self.copy_mode(pane)).flatten() {
                copy.is_casual |= is_new;
                copy.scroll(if is_up { -WHEEL_ROWS } else { WHEEL_ROWS }, &pane.terminal);
                if copy.is_spent(&pane.terminal) {
                    self.copying.remove(&pane.id);
                }
                self.touch();
            }
        } else if let Some(Hit::Panel(panel, _)) = self.hit(spot, world) {
            if self.browser.as_ref().is_none_or(|browser| browser.panel != panel) {
                self.glance_at(panel, world);
            }
            self.nav(nav, world);
        }
    }
}
