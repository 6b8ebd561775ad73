//! What a client's terminal should show.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::domain::Size;
use crate::term::{Cursor, Link, MouseTracking};

/// A screen that lasts between paints. Whoever draws in a row of `buffer` must `touch` it.
#[derive(Clone, Debug)]
pub struct Frame {
    pub buffer: Buffer,
    pub cursor: Option<Cursor>,
    pub title: String,
    pub mouse: MouseTracking,
    /// The columns of each row that may have changed.
    touched: Vec<Range<u16>>,
    links: Vec<Vec<Link>>,
}

impl Frame {
    pub fn new(size: Size) -> Self {
        let mut frame = Self {
            buffer: Buffer::default(),
            cursor: None,
            title: String::new(),
            mouse: MouseTracking::Off,
            touched: Vec::new(),
            links: Vec::new(),
        };
        frame.reset(size);
        frame
    }

    /// Makes the frame blank, with no cursor or links, and every row touched.
    pub fn reset(&mut self, size: Size) {
        let Size { cols, rows } = size.clamped();
        self.buffer.content.clear();
        self.buffer.resize(Rect::new(0, 0, cols, rows));
        self.cursor = None;
        self.touched = vec![0..cols; rows.into()];
        self.links = vec![Vec::new(); rows.into()];
    }

    /// Has the next paint look at `cols` of `row`.
    pub fn touch(&mut self, row: u16, cols: Range<u16>) {
        if let Some(touched) = self.touched.get_mut(usize::from(row)) {
            *touched = if Range::is_empty(touched) {
                cols
            } else {
                touched.start.min(cols.start)..touched.end.max(cols.end)
            };
        }
    }

    /// Replaces the links within `cols` of `row`. All columns are the frame's.
    pub fn set_links(&mut self, row: u16, cols: Range<u16>, links: Vec<Link>) {
        let Some(kept) = self.links.get_mut(usize::from(row)) else { return };
        if kept.is_empty() && links.is_empty() {
            return;
        }
        let part = |link: &Link, within: Range<u16>| {
            let cols = link.cols.start.max(within.start)..link.cols.end.min(within.end);
            (!cols.is_empty()).then(|| Link { cols, url: link.url.clone() })
        };
        let before = kept.iter().filter_map(|link| part(link, 0..cols.start));
        let within = links.iter().filter_map(|link| part(link, cols.clone()));
        let after = kept.iter().filter_map(|link| part(link, cols.end.max(cols.start)..u16::MAX));
        *kept = before.chain(within).chain(after).collect();
        self.touch(row, cols);
    }

    pub(super) fn links(&self, row: usize) -> &[Link] {
        self.links.get(row).map_or(&[], Vec::as_slice)
    }

    /// What of `row` was touched since this was last asked.
    pub(super) fn take_touch(&mut self, row: usize) -> Range<u16> {
        self.touched.get_mut(row).map_or(0..u16::MAX, std::mem::take)
    }
}
