//! Selecting text with the pointer, which borrows copy mode for as long as it takes.

use super::Drag;
use crate::domain::Span;
use crate::ui::Ui;
use crate::ui::copy::{Reader, Shape, Spot};
use crate::ui::prelude::*;

/// How long a copied selection stays lit. The view is held meanwhile, so it is brief.
const FLASH: Span = Span(Duration::from_millis(450));
/// The pace at which a selection held past the edge of its pane scrolls.
const CREEP: Span = Span(Duration::from_millis(40));

impl Ui {
    pub(in crate::ui) fn tick_pointer(&mut self, world: &World) {
        if self.pointer.flash.is_some_and(|(_, until)| until <= world.now) {
            self.end_flash();
        }
        if self.pointer.creep.take_if(|due| *due <= world.now).is_some() {
            self.extend_selection(world);
        }
    }

    /// Puts out a lit selection, and leaves the copy mode that only it needed.
    pub(in crate::ui) fn end_flash(&mut self) {
        let Some((pane, _)) = self.pointer.flash.take() else { return };
        self.touch();
        if let Some(copy) = self.copying.get_mut(&pane) {
            copy.select(None);
            if copy.is_fleeting {
                self.copying.remove(&pane);
            }
        }
    }

    pub(super) fn start_selection(&mut self, pane: &Pane, spot: Spot, shape: Shape) {
        let is_new = !self.copying.contains_key(&pane.id);
        let Some(copy) = self.copy_mode(pane) else { return };
        copy.is_fleeting |= is_new;
        copy.point(spot, &mut Reader::new(&pane.terminal));
        copy.select(Some(shape));
        self.pointer.drag = Some(Drag::Selecting(pane.id));
    }

    pub(super) fn extend_selection(&mut self, world: &World) {
        let Some(Drag::Selecting(pane)) = self.pointer.drag else { return };
        let (Some(pane), Some(tile)) = (world.panes.get(pane), self.geometry.tile_of(pane)) else { return };
        let y = self.pointer.at.y;
        // A pane that reaches the screen's edge leaves the pointer no room to pass it.
        let rows = i64::from(y >= tile.inner.bottom() || y + 1 == self.size.rows)
            - i64::from(y < tile.inner.y || y == 0);
        self.pointer.creep = (rows != 0).then(|| CREEP.after(world.now));
        self.copying.get_mut(&pane.id).into_iter().for_each(|copy| copy.scroll(rows, &pane.terminal));
        if let (Some(spot), Some(copy)) = (self.spot_in(pane), self.copying.get_mut(&pane.id)) {
            copy.point(spot, &mut Reader::new(&pane.terminal));
        }
        self.touch();
    }

    pub(super) fn finish_selection(&mut self, pane: PaneId, world: &World) {
        let (Some(copy), Some(pane)) = (self.copying.get(&pane), world.panes.get(pane)) else {
            return;
        };
        let reader = &mut Reader::new(&pane.terminal);
        let text = copy.selection(reader).map(|selection| selection.text(reader)).unwrap_or_default();
        self.pointer.flash = Some((pane.id, FLASH.after(world.now)));
        self.copy(text, world);
        self.touch();
    }
}
