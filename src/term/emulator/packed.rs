//! Rows as compact styled text: the form of history, of snapshots and of rows that are only appended to.
//!
//! A row starts with the plain pen. [`LOOK`] and [`LINK`] change the pen, and [`END`] or [`WRAP`] ends
//! the row. Numbers are written as characters from the space up, so no other control ever appears.

use std::iter;
use std::str::Chars;

use super::line::Line;
use super::pen::{Ink, Look, Pen};
use super::symbol;
use crate::domain::Size;

/// Followed by the effects, the foreground and the background.
const LOOK: char = '\x01';
/// Stands on both sides of an address, which is empty where a link ends.
const LINK: char = '\x02';
const END: char = '\n';
const WRAP: char = '\r';
/// A colour is 0 for the default, 1 to 256 for an index, or this and three more numbers.
const RGB: u16 = 257;

/// A row that is being written from left to right.
#[derive(Clone, Debug, Default)]
pub struct Packer {
    text: String,
    pen: Pen,
    width: u16,
}

impl Packer {
    pub fn width(&self) -> u16 {
        self.width
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.pen = Pen::default();
        self.width = 0;
    }

    /// Adds `text`, which takes `width` columns.
    pub fn push(&mut self, text: &str, width: u16, pen: &Pen) {
        self.take_up(pen);
        self.text.push_str(text);
        self.width += width;
    }

    /// Adds blanks until the row is `width` columns wide.
    pub fn pad(&mut self, width: u16, pen: &Pen) {
        if width > self.width {
            self.take_up(pen);
            self.text.extend(iter::repeat_n(' ', (width - self.width).into()));
            self.width = width;
        }
    }

    pub fn row(&self, wrapped: bool) -> Packed<'_> {
        Packed { text: &self.text, wrapped }
    }

    fn take_up(&mut self, pen: &Pen) {
        if pen.look != self.pen.look {
            self.pen.look = pen.look;
            self.text.push(LOOK);
            self.number(pen.look.effects);
            self.ink(pen.look.fg);
            self.ink(pen.look.bg);
        }
        if pen.link != self.pen.link {
            self.pen.link.clone_from(&pen.link);
            self.text.push(LINK);
            self.text.push_str(pen.link.as_deref().unwrap_or_default());
            self.text.push(LINK);
        }
    }

    fn ink(&mut self, ink: Ink) {
        match ink {
            Ink::Default => self.number(0),
            Ink::Indexed(index) => self.number(u16::from(index) + 1),
            Ink::Rgb(parts) => {
                self.number(RGB);
                parts.into_iter().for_each(|part| self.number(part.into()));
            }
        }
    }

    fn number(&mut self, number: u16) {
        self.text.push(char::from_u32(u32::from(number) + u32::from(' ')).unwrap_or(' '));
    }
}

/// A finished row.
#[derive(Clone, Copy, Debug)]
pub struct Packed<'a> {
    text: &'a str,
    pub wrapped: bool,
}

impl<'a> Packed<'a> {
    /// The rows in a text that [`Self::append_to`] made.
    pub fn rows(text: &'a str) -> impl DoubleEndedIterator<Item = Self> {
        text.split_inclusive([END, WRAP])
            .map(|row| Self { text: row.trim_end_matches([END, WRAP]), wrapped: row.ends_with(WRAP) })
    }

    pub fn append_to(self, rows: &mut String) {
        rows.push_str(self.text);
        rows.push(if self.wrapped { WRAP } else { END });
    }

    /// Whether [`Self::append_to`] would add just this.
    pub fn is_stored_as(self, stored: &str) -> bool {
        stored.strip_suffix(if self.wrapped { WRAP } else { END }) == Some(self.text)
    }

    /// The bytes that [`Self::append_to`] adds.
    pub fn stored_len(self) -> usize {
        self.text.len() + 1
    }

    /// Visits each stretch of text with its pen. Plain blanks at the end of a line are left out.
    pub fn runs(self, mut visit: impl FnMut(&'a str, &Pen)) {
        let (mut rest, mut pen) = (self.text, Pen::default());
        while !rest.is_empty() {
            let (mut text, tail) =
                rest.split_at(rest.bytes().position(|byte| byte < b' ').unwrap_or(rest.len()));
            if tail.is_empty() && !self.wrapped && pen.is_plain() {
                text = text.trim_end_matches(' ');
            }
            if !text.is_empty() {
                visit(text, &pen);
            }
            let mut characters = tail.chars();
            match characters.next() {
                Some(LOOK) => pen.look = read_look(&mut characters),
                Some(LINK) => {
                    let (url, after) = characters.as_str().split_once(LINK).unwrap_or_default();
                    pen.link = (!url.is_empty() && !url.contains(char::is_control)).then(|| url.into());
                    characters = after.chars();
                }
                _ => {}
            }
            rest = characters.as_str();
        }
    }

    /// Visits each character that can be shown, with its marks, its width and its pen.
    pub fn symbols(self, mut visit: impl FnMut(&str, u16, &Pen)) {
        self.runs(|mut text, pen| {
            while let Some((len, width)) = symbol::first(text) {
                if width > 0 {
                    visit(&text[..len], width, pen);
                }
                text = &text[len..];
            }
        });
    }

    /// The part of the row that fits in `cols` columns.
    pub fn cropped(self, cols: u16) -> Packer {
        let (mut packer, mut full) = (Packer::default(), false);
        self.symbols(|symbol, width, pen| {
            full |= packer.width + width > cols;
            if !full {
                packer.push(symbol, width, pen);
            }
        });
        packer
    }

    pub fn line(self) -> Line {
        let mut line =
            Line { cells: Vec::with_capacity(self.text.len().min(Size::MAX.into())), ..Line::default() };
        self.symbols(|symbol, width, pen| line.push(symbol, width, pen));
        line.finish(self.wrapped)
    }
}

fn read_number(characters: &mut Chars) -> u16 {
    characters.next().map_or(0, |character| u32::from(character).saturating_sub(' '.into()) as u16)
}

fn read_ink(characters: &mut Chars) -> Ink {
    match read_number(characters) {
        0 => Ink::Default,
        RGB => Ink::Rgb([(); 3].map(|()| read_number(characters) as u8)),
        index => Ink::Indexed((index - 1) as u8),
    }
}

fn read_look(characters: &mut Chars) -> Look {
    Look { effects: read_number(characters), fg: read_ink(characters), bg: read_ink(characters) }
}
