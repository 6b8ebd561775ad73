//! Drawing on a sheet that may be larger than the screen.

use unicode_segmentation::UnicodeSegmentation;

use crate::domain::architecture::layout::{Frame, Point};
use crate::ui::prelude::*;

pub struct Sheet<'a, 'b> {
    canvas: &'a mut Canvas<'b>,
    area: Rect,
    /// The part of the sheet that is in `area`.
    pub view: Frame,
    pub look: Look<'b>,
}

impl<'a, 'b> Sheet<'a, 'b> {
    pub fn new(canvas: &'a mut Canvas<'b>, area: Rect, (x, y): Point) -> Self {
        let view = Frame { x, y, width: area.width.into(), height: area.height.into() };
        Self { look: canvas.look, canvas, area, view }
    }

    /// Where on the screen the part of `frame` is that can be seen.
    pub fn visible(&self, frame: Frame) -> Option<Rect> {
        let (x, y) = (frame.x - self.view.x, frame.y - self.view.y);
        let (left, right) = (x.max(0), (x + frame.width).min(self.view.width));
        let (top, bottom) = (y.max(0), (y + frame.height).min(self.view.height));
        let (col, row) = (self.area.x.saturating_add(left as u16), self.area.y.saturating_add(top as u16));
        (left < right && top < bottom)
            .then(|| Rect::new(col, row, (right - left) as u16, (bottom - top) as u16))
    }

    /// Puts a one-cell mark of the map's own, or its stand-in for a terminal that shows only ASCII.
    pub fn mark(&mut self, (x, y): Point, [mark, ascii]: [char; 2], style: Style) {
        if let Some(cell) = self.visible(Frame { x, y, width: 1, height: 1 }) {
            let mark = if self.look.is_ascii() { ascii } else { mark };
            self.canvas.buffer()[cell.as_position()].set_char(mark).set_style(style);
        }
    }

    /// Writes in the middle of `cols` cells, cut with an ellipsis.
    pub fn centred(&mut self, (x, y): Point, cols: i32, line: &Line) {
        let (end, wanted) = (x + cols, i32::from(line_width(line)));
        let mut at = x + (cols - wanted).max(0) / 2;
        for (text, style) in
            line.spans.iter().flat_map(|span| span.content.graphemes(true).map(|text| (text, span.style)))
        {
            let is_cut = wanted > cols && at + i32::from(width(text)) >= end;
            let text = if is_cut { "…" } else { text };
            let cells = Frame { x: at, y, width: width(text).into(), height: 1 };
            if let Some(area) = self.visible(cells).filter(|area| area.width == width(text)) {
                self.canvas.span(area, Span::styled(text, style));
            }
            if is_cut {
                return;
            }
            at += cells.width;
        }
    }

    pub fn tint(&mut self, frame: Frame, style: Style) {
        self.visible(frame).into_iter().for_each(|area| self.canvas.tint(area, style));
    }

    pub fn on_click(&mut self, frame: Frame, hit: Hit) {
        self.visible(frame).into_iter().for_each(|area| self.canvas.on_click(area, hit));
    }
}
