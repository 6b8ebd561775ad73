//! Searching in copy mode, as the text is typed.

use regex::{Regex, RegexBuilder};

use super::motion::Words;
use super::slow::{Found, QUICK_ROWS};
use super::{CopyMode, KeyOutcome, Reader, Selection, Shape, Spot};
use crate::term::emulator::Terminal;
use crate::term::input::Key;
use crate::ui::prefs::{Keymap, Nav};
use crate::ui::widgets::Editor;

#[derive(Clone)]
pub struct Search {
    text: String,
    pattern: Regex,
    forward: bool,
}

impl Search {
    /// Matches `text` as a regular expression or as it stands; in any case, unless it has a capital.
    fn new(text: &str, forward: bool) -> Option<Self> {
        let build = |pattern: &str| {
            RegexBuilder::new(pattern)
                .case_insensitive(!text.contains(char::is_uppercase))
                .size_limit(1 << 20)
                .build()
        };
        let literal = regex::escape(text);
        let pattern = build(&format!("{literal}|{text}")).or_else(|_| build(&literal)).ok()?;
        (!text.is_empty()).then(|| Self { text: text.to_owned(), pattern, forward })
    }
}

/// A search being typed, and what to go back to if it is given up.
pub struct Prompt {
    pub editor: Editor,
    pub forward: bool,
    origin: (u64, Spot),
    earlier: Option<Search>,
}

impl CopyMode {
    /// The matches of the search that touch a row.
    pub fn matches(&self, line: u64, reader: &mut Reader) -> Vec<(Spot, Spot)> {
        self.search.as_ref().map(|search| reader.matches(&search.pattern, line)).unwrap_or_default()
    }

    pub(super) fn ask(&mut self, forward: bool) {
        let (origin, earlier) = ((self.top, self.cursor), self.search.take());
        self.prompt = Some(Prompt { editor: Editor::default(), forward, origin, earlier });
    }

    /// Searches for the word under the cursor.
    pub(super) fn find_word(&mut self, forward: bool, reader: &mut Reader) -> KeyOutcome {
        let [start, end] = [false, true].map(|forward| reader.run_end(self.cursor, Words::Small, forward));
        let word = Selection::between(start, end, Shape::Characters, reader).text(reader);
        self.search = Search::new(word.trim(), forward);
        if self.search.is_some() {
            self.cursor = start;
        }
        self.find(true, reader)
    }

    /// Takes pasted text into the search being typed.
    pub fn paste(&mut self, text: &str, terminal: &Terminal) {
        if let Some(prompt) = &mut self.prompt {
            prompt.editor.insert(text);
        }
        self.preview(&mut Reader::new(terminal));
    }

    pub(super) fn prompt_key(&mut self, key: Key, keys: &Keymap, reader: &mut Reader) -> KeyOutcome {
        if self.prompt.as_mut().is_some_and(|prompt| prompt.editor.key(key, keys)) {
            self.preview(reader);
            return KeyOutcome::Stay;
        }
        let nav = keys.list.get(key);
        let Some(prompt) = self.prompt.take_if(|_| matches!(nav, Some(Nav::Open | Nav::Back))) else {
            return KeyOutcome::Stay;
        };
        ((self.top, self.cursor), self.slow) = (prompt.origin, None);
        if nav == Some(Nav::Back) {
            self.search = prompt.earlier;
            return KeyOutcome::Stay;
        }
        let earlier = prompt.earlier.map(|search| Search { forward: prompt.forward, ..search });
        self.search = self.search.take().or(earlier);
        self.find(true, reader)
    }

    fn preview(&mut self, reader: &mut Reader) {
        let Some(prompt) = &self.prompt else { return };
        (self.top, self.cursor) = prompt.origin;
        (self.search, self.slow) = (Search::new(prompt.editor.text(), prompt.forward), None);
        self.find(true, reader);
    }

    pub(super) fn find(&mut self, same_way: bool, reader: &mut Reader) -> KeyOutcome {
        let Some(search) = &self.search else { return KeyOutcome::Stay };
        let (pattern, from, forward) = (search.pattern.clone(), self.cursor, search.forward == same_way);
        let near = reader.search(&pattern, from, forward, |rows| *rows <= QUICK_ROWS);
        if near.is_some() || reader.lines().end - reader.lines().start <= QUICK_ROWS {
            return self.found(near, reader);
        }
        self.defer(move |reader, is_wanted| {
            Found::Match(reader.search(&pattern, from, forward, |_| is_wanted()))
        })
    }

    pub(super) fn found(&mut self, spot: Option<Spot>, reader: &mut Reader) -> KeyOutcome {
        let Some(spot) = spot else {
            let missed = self.search.as_ref().filter(|_| self.prompt.is_none());
            return missed.map_or(KeyOutcome::Stay, |search| KeyOutcome::Missed(search.text.clone()));
        };
        if !(self.top..self.top + u64::from(self.height)).contains(&spot.line) {
            let lines = reader.lines();
            self.top =
                spot.line.saturating_sub((self.height / 2).into()).clamp(lines.start, self.last_top(&lines));
        }
        self.point(spot, reader);
        KeyOutcome::Stay
    }
}
