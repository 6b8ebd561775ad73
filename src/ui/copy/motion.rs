//! vi's motions over text.

use super::reader::{Reader, Spot};

/// What parts a word from its neighbours.
#[derive(Clone, Copy)]
pub enum Words {
    /// Spaces and punctuation, as for vi's `w`.
    Small,
    /// Only spaces, as for `W`.
    Big,
    /// Spaces, quotes and brackets, so that a double click takes a whole path or address.
    Clicked,
}

impl Words {
    /// 0 for a space; the characters of one word have the same class.
    fn class(self, c: char) -> u8 {
        match self {
            _ if c.is_whitespace() => 0,
            Self::Small if !c.is_alphanumeric() && c != '_' => 2,
            Self::Clicked if "\"'`()[]{}<>,;|│".contains(c) => 2,
            _ => 1,
        }
    }
}

/// A search for one character within a row.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    pub forward: bool,
    /// It stops one short.
    pub until: bool,
}

impl Reader<'_> {
    /// The far end of the run of characters like the one at `from`.
    pub fn run_end(&mut self, mut from: Spot, words: Words, forward: bool) -> Spot {
        let class = words.class(self.char_at(from));
        while let Some(next) =
            self.step(from, forward).filter(|next| words.class(self.char_at(*next)) == class)
        {
            from = next;
        }
        from
    }

    /// The first character past `from` that is no space.
    fn next_text(&mut self, mut from: Spot, forward: bool) -> Option<Spot> {
        loop {
            from = self.step(from, forward)?;
            if !self.char_at(from).is_whitespace() {
                return Some(from);
            }
        }
    }

    pub fn next_word(&mut self, from: Spot, words: Words) -> Option<Spot> {
        let end = self.run_end(from, words, true);
        self.next_text(end, true)
    }

    /// vi's `e` forward, and `b` backward.
    pub fn word_edge(&mut self, from: Spot, words: Words, forward: bool) -> Option<Spot> {
        self.next_text(from, forward).map(|inside| self.run_end(inside, words, forward))
    }

    pub fn indentation(&mut self, line: u64) -> Spot {
        let line = self.whole_line(line).0;
        let col = self.line(line).cells.iter().position(|cell| cell.symbol() != " ");
        Spot { line, col: col.unwrap_or(0) as u16 }
    }

    /// The next blank row that follows some text.
    pub fn paragraph(&mut self, from: Spot, forward: bool) -> Spot {
        let (lines, mut line, mut seen_text) = (self.lines(), from.line, false);
        loop {
            let is_blank = self.line(line).text().is_empty();
            let next = if forward { line.checked_add(1) } else { line.checked_sub(1) };
            match next.filter(|next| lines.contains(next) && !(is_blank && seen_text)) {
                Some(next) => (line, seen_text) = (next, seen_text || !is_blank),
                None => return Spot { line, col: 0 },
            }
        }
    }

    /// The partner of the first bracket in the row at or after `from`.
    pub fn matching_bracket(&mut self, from: Spot) -> Option<Spot> {
        const BRACKETS: [char; 6] = ['(', ')', '[', ']', '{', '}'];
        let kind = |col| {
            BRACKETS.iter().position(|c| *c == self.char_at(Spot { col, ..from })).map(|kind| (col, kind))
        };
        let (col, kind) = (from.col..crate::domain::Size::MAX).find_map(kind)?;
        let (mut spot, mut depth) = (Spot { col, ..from }, 1_u32);
        while depth > 0 {
            spot = self.step(spot, kind % 2 == 0)?;
            let c = self.char_at(spot);
            depth = depth + u32::from(c == BRACKETS[kind]) - u32::from(c == BRACKETS[kind ^ 1]);
        }
        Some(spot)
    }

    pub fn jump(&mut self, from: Spot, jump: Jump, target: char) -> Option<Spot> {
        let (first, last) = self.whole_line(from.line);
        let mut before = if jump.until { self.step(from, jump.forward)? } else { from };
        loop {
            let spot = self.step(before, jump.forward).filter(|spot| (first..=last).contains(&spot.line))?;
            if self.char_at(spot) == target {
                return Some(if jump.until { before } else { spot });
            }
            before = spot;
        }
    }
}
