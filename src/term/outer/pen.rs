//! Where the terminal's cursor is and what it writes in, and the shortest way to change either.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ratatui::buffer::Cell;
use ratatui::style::{Color, Modifier};

use super::ColorDepth;
use crate::term::CURLED;

/// Each attribute, with the SGR numbers that turn it on and off.
const ATTRIBUTES: [(Modifier, u8, u8); 9] = [
    (Modifier::BOLD, 1, 22),
    (Modifier::DIM, 2, 22),
    (Modifier::ITALIC, 3, 23),
    (Modifier::UNDERLINED, 4, 24),
    (Modifier::SLOW_BLINK, 5, 25),
    (Modifier::RAPID_BLINK, 6, 25),
    (Modifier::REVERSED, 7, 27),
    (Modifier::HIDDEN, 8, 28),
    (Modifier::CROSSED_OUT, 9, 29),
];

/// The attributes that show even on a space.
pub const MARKS_SPACE: Modifier = Modifier::UNDERLINED.union(Modifier::REVERSED).union(Modifier::CROSSED_OUT);

/// Terminals drop a link whose address is longer, some of them by printing it.
const MAX_URL: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Ink {
    text: Color,
    background: Color,
    attributes: Modifier,
}

/// The terminal's drawing state. A new pen stands for a terminal with its attributes reset.
#[derive(Debug)]
pub struct Pen {
    depth: ColorDepth,
    ink: Ink,
    link: Option<Arc<str>>,
    /// `None` where terminals differ on where the cursor is, or it is not known.
    col: Option<u16>,
    row: Option<u16>,
}

impl Pen {
    pub fn new(depth: ColorDepth) -> Self {
        Self { depth, ink: Ink::default(), link: None, col: None, row: None }
    }

    pub fn depth(&self) -> ColorDepth {
        self.depth
    }

    pub fn move_to(&mut self, col: u16, row: u16, out: &mut Vec<u8>) {
        let same_row = self.row == Some(row);
        match self.col {
            Some(from) if same_row && from == col => {}
            _ if same_row && col == 0 => out.push(b'\r'),
            Some(from) if same_row && from == col + 1 => out.push(0x08),
            Some(from) if same_row && from < col => command(col - from, 'C', out),
            _ if same_row => command(col + 1, 'G', out),
            _ if col == 0 && self.row.is_some_and(|from| from + 1 == row) => out.extend_from_slice(b"\r\n"),
            _ if col == 0 => command(row + 1, 'H', out),
            _ => put(format_args!("\x1b[{};{}H", row + 1, col + 1), out),
        }
        (self.col, self.row) = (Some(col), Some(row));
    }

    /// How many cells lie between the cursor and a place to its right.
    pub fn gap_to(&self, col: u16, row: u16) -> Option<u16> {
        col.checked_sub(self.col.filter(|_| self.row == Some(row))?)
    }

    /// Notes that writing left the cursor at `col`.
    pub fn wrote_to(&mut self, col: Option<u16>) {
        self.col = col;
    }

    /// Notes that writing may have wrapped, on a terminal that cannot be told not to.
    pub fn lose_place(&mut self) {
        (self.col, self.row) = (None, None);
    }

    /// Whether `cell` could be written with no change of colours or attributes.
    pub fn suits(&self, cell: &Cell, blank: bool) -> bool {
        self.link.is_none() && self.ink_for(cell, blank) == self.ink
    }

    /// Takes on the colours and attributes of `cell`, or those that show if it is `blank`.
    pub fn dip(&mut self, cell: &Cell, blank: bool, out: &mut Vec<u8>) {
        let ink = self.ink_for(cell, blank);
        if ink == self.ink {
            return;
        }
        out.extend_from_slice(b"\x1b[");
        if ink != Ink::default() {
            let start = out.len();
            changes(self.ink, ink, out);
            if !ink.attributes.contains(self.ink.attributes) {
                let mut afresh = b"0;".to_vec();
                changes(Ink::default(), ink, &mut afresh);
                if afresh.len() < out.len() - start {
                    out.splice(start.., afresh);
                }
            }
            out.pop();
        }
        out.push(b'm');
        self.ink = ink;
    }

    /// Makes what is written next a link to `url`, or no link.
    pub fn link(&mut self, url: Option<&Arc<str>>, out: &mut Vec<u8>) {
        const NOT_GRAPHIC: &AsciiSet = &CONTROLS.add(b' ');
        let url = url.filter(|url| url.len() <= MAX_URL);
        if self.link.as_ref() == url {
            return;
        }
        out.extend_from_slice(b"\x1b]8;;");
        out.extend(url.iter().flat_map(|url| utf8_percent_encode(url, NOT_GRAPHIC)).flat_map(str::bytes));
        out.extend_from_slice(b"\x1b\\");
        self.link = url.cloned();
    }

    fn ink_for(&self, cell: &Cell, blank: bool) -> Ink {
        if blank {
            let attributes = self.ink.attributes - MARKS_SPACE - CURLED;
            return Ink { text: self.ink.text, background: self.depth.fit(cell.bg), attributes };
        }
        let (text, background) = self.depth.fit_pair(cell.fg, cell.bg);
        // A terminal with no 24-bit colour is unlikely to know a colon in these codes.
        let attributes = if self.depth == ColorDepth::True { cell.modifier } else { cell.modifier - CURLED };
        Ink { text, background, attributes }
    }
}

/// Writes a CSI command whose one parameter is 1 by default.
pub fn command(count: u16, letter: char, out: &mut Vec<u8>) {
    match count {
        1 => put(format_args!("\x1b[{letter}"), out),
        _ => put(format_args!("\x1b[{count}{letter}"), out),
    }
}

pub fn put(text: fmt::Arguments<'_>, out: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = out.write_fmt(text);
}

/// Writes the SGR parameters that turn `from` into `to`, each followed by a semicolon.
fn changes(from: Ink, to: Ink, out: &mut Vec<u8>) {
    let mut held = from.attributes;
    for (attribute, _, off) in ATTRIBUTES {
        if held.contains(attribute) && !to.attributes.contains(attribute) {
            put(format_args!("{off};"), out);
            // One number turns off both bold and dim.
            ATTRIBUTES.iter().filter(|other| other.2 == off).for_each(|other| held -= other.0);
        }
    }
    for (attribute, on, _) in ATTRIBUTES {
        if (to.attributes - held).contains(attribute) {
            put(format_args!("{on};"), out);
        }
    }
    match (from.attributes.contains(CURLED), to.attributes.contains(CURLED)) {
        (false, true) => out.extend_from_slice(b"4:3;"),
        (true, false) if to.attributes.contains(Modifier::UNDERLINED) => out.extend_from_slice(b"4;"),
        _ => {}
    }
    for (base, from, to) in [(30, from.text, to.text), (40, from.background, to.background)] {
        match to {
            _ if from == to => {}
            Color::Indexed(index @ ..8) => put(format_args!("{};", base + index), out),
            Color::Indexed(index @ ..16) => put(format_args!("{};", base + 52 + index), out),
            Color::Indexed(index) => put(format_args!("{};5;{index};", base + 8), out),
            Color::Rgb(red, green, blue) => put(format_args!("{};2;{red};{green};{blue};", base + 8), out),
            _ => put(format_args!("{};", base + 9), out),
        }
    }
}
