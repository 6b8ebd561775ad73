//! Moving through lists and long text.

use crate::ui::prelude::*;

/// The rows that one notch of the wheel scrolls.
pub const WHEEL_ROWS: i64 = 3;

/// Where `nav` leads from `at`, among places up to `last`; none if it is no movement.
pub fn moved(at: usize, last: usize, page: u16, nav: Nav) -> Option<usize> {
    let page = usize::from(page.saturating_sub(1).max(1));
    let to = match nav {
        Nav::Up => at.min(last).saturating_sub(1),
        Nav::Down => at.saturating_add(1),
        Nav::PageUp => at.min(last).saturating_sub(page),
        Nav::PageDown => at.saturating_add(page),
        Nav::Top => 0,
        Nav::Bottom => last,
        _ => return None,
    };
    Some(to.min(last))
}

/// The first of `count` rows to show in `height`, so that `selected` stays near the middle.
pub fn first_shown(selected: usize, count: usize, height: u16) -> usize {
    selected.saturating_sub(usize::from(height / 2)).min(count.saturating_sub(height.into()))
}

/// Lines of text, and how far they are scrolled.
#[derive(Default)]
pub struct Scroll {
    pub lines: Vec<Line<'static>>,
    /// It may lie past the end, which then stays in view as lines are added.
    pub top: usize,
    pub height: u16,
}

impl Scroll {
    fn last_top(&self) -> usize {
        self.lines.len().saturating_sub(self.height.into())
    }

    /// The first line in view.
    pub fn first(&self) -> usize {
        self.top.min(self.last_top())
    }

    pub fn wheel(&mut self, nav: Nav) {
        (0..WHEEL_ROWS).for_each(|_| self.nav(nav));
    }

    pub fn is_at_end(&self) -> bool {
        self.top >= self.last_top()
    }

    pub fn nav(&mut self, nav: Nav) {
        self.top = moved(self.top, self.last_top(), self.height, nav).unwrap_or(self.top);
    }

    /// Draws in `area`, with a thumb on the frame that lies two cells to its right.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let top = self.first();
        for (row, line) in (0..area.height).zip(&self.lines[top..]) {
            canvas.line(row_of(area, row), line);
        }
        canvas.thumb(Rect { x: area.right().saturating_add(1), width: 1, ..area }, top, self.lines.len());
    }
}
