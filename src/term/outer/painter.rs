//! Sends a terminal the difference between what it shows and a frame.

use ratatui::buffer::Buffer;

use super::pen::{Pen, put};
use super::row::{self, Row};
use super::{ColorDepth, Frame, label};
use crate::term::{Link, MouseTracking};

/// A frame longer than this may arrive in pieces, so the terminal is told to show it whole.
const LARGE_FRAME: usize = 512;

const HIDE_CURSOR: &[u8] = b"\x1b[?25l";

/// Remembers what one terminal shows. All that it writes must reach that terminal, or else `invalidate`.
#[derive(Debug)]
pub struct Painter {
    pen: Pen,
    cells: Buffer,
    links: Vec<Vec<Link>>,
    // Each of these is `None` while it is not known.
    cursor_visible: Option<bool>,
    cursor_shape: Option<u8>,
    title: Option<String>,
    mouse: Option<MouseTracking>,
}

impl Painter {
    pub fn new(depth: ColorDepth) -> Self {
        Self {
            pen: Pen::new(depth),
            cells: Buffer::default(),
            links: Vec::new(),
            cursor_visible: None,
            cursor_shape: None,
            title: None,
            mouse: None,
        }
    }

    pub fn set_depth(&mut self, depth: ColorDepth) {
        if depth != self.pen.depth() {
            *self = Self::new(depth);
        }
    }

    /// Forgets what the terminal shows, so that the next paint sends everything.
    pub fn invalidate(&mut self) {
        *self = Self::new(self.pen.depth());
    }

    /// Appends to `out` what brings the terminal up to date with the touched rows of `frame`.
    pub fn paint(&mut self, frame: &mut Frame, out: &mut Vec<u8>) {
        let start = out.len();
        self.paint_cells(frame, out);
        let large = out.len() - start > LARGE_FRAME;
        if large {
            // Where synchronised output is unknown, the cursor at least is not seen to fly about.
            let hide = if self.cursor_visible.replace(false) == Some(false) { &[] } else { HIDE_CURSOR };
            out.splice(start..start, [b"\x1b[?2026h", hide].concat());
        }
        self.paint_cursor(frame, out);
        if large {
            out.extend_from_slice(b"\x1b[?2026l");
        }
        if self.title.as_deref().unwrap_or_default() != frame.title {
            put(format_args!("\x1b]2;{}\x07", label(&frame.title)), out);
            self.title = Some(frame.title.clone());
        }
        if self.mouse.replace(frame.mouse) != Some(frame.mouse) {
            out.extend_from_slice(b"\x1b[?1003l\x1b[?1002l\x1b[?1000l");
            out.extend_from_slice(match frame.mouse {
                MouseTracking::Off => b"\x1b[?1006l",
                MouseTracking::Press | MouseTracking::PressRelease => b"\x1b[?1006h\x1b[?1000h",
                MouseTracking::Drag => b"\x1b[?1006h\x1b[?1000h\x1b[?1002h",
                MouseTracking::Motion => b"\x1b[?1006h\x1b[?1000h\x1b[?1002h\x1b[?1003h",
            });
        }
    }

    fn paint_cells(&mut self, frame: &mut Frame, out: &mut Vec<u8>) {
        let area = frame.buffer.area;
        let afresh = self.cells.area != area;
        if afresh {
            // Home first: some terminals save the screen to their scrollback on `CSI 2J`.
            out.extend_from_slice(b"\x1b]8;;\x1b\\\x1b[m\x1b[H\x1b[J");
            self.pen = Pen::new(self.pen.depth());
            self.cells = Buffer::empty(area);
            self.links = vec![Vec::new(); area.height.into()];
        }
        let cols = usize::from(area.width);
        for (at, links) in self.links.iter_mut().enumerate() {
            let touched = frame.take_touch(at);
            let touched = if afresh { 0..cols } else { touched.start.into()..cols.min(touched.end.into()) };
            if touched.is_empty() {
                continue;
            }
            let span = at * cols..(at + 1) * cols;
            let cells = &mut self.cells.content[span.clone()];
            let (old, new) =
                (Row { cells, links }, Row { cells: &frame.buffer.content[span], links: frame.links(at) });
            if let Some(changed) = row::changed(old, new, touched) {
                row::repaint(old, new, (at as u16, changed.clone()), &mut self.pen, out);
                cells[changed.clone()].clone_from_slice(&new.cells[changed]);
                new.links.clone_into(links);
            }
        }
        self.pen.link(None, out);
    }

    fn paint_cursor(&mut self, frame: &Frame, out: &mut Vec<u8>) {
        let area = frame.buffer.area;
        let cursor = frame.cursor.filter(|cursor| cursor.col < area.width && cursor.row < area.height);
        if let Some(cursor) = cursor {
            self.pen.move_to(cursor.col, cursor.row, out);
            if self.cursor_shape.replace(cursor.shape) != Some(cursor.shape) {
                put(format_args!("\x1b[{} q", cursor.shape), out);
            }
        }
        if self.cursor_visible.replace(cursor.is_some()) != Some(cursor.is_some()) {
            out.extend_from_slice(if cursor.is_some() { b"\x1b[?25h" } else { HIDE_CURSOR });
        }
    }
}
