//! A key, and its name in tmux's notation.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyModifiers};

/// A key press, in one form whichever protocol carried it.
///
/// A printable key is its character, without `SHIFT`. Shift+Tab is `BackTab`. Chords that older
/// terminals cannot tell apart, such as `C-[` and `Escape`, are the same key.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub code: KeyCode,
    pub mods: KeyModifiers,
    /// The character held with Ctrl, where `code` is its twin; a pane may care which it was.
    chord: Option<char>,
}

/// The first name of each key is the one shown.
const NAMES: &[(KeyCode, &[&str])] = &[
    (KeyCode::Enter, &["Enter", "Return"]),
    (KeyCode::Esc, &["Escape", "Esc"]),
    (KeyCode::Tab, &["Tab"]),
    (KeyCode::BackTab, &["BTab"]),
    (KeyCode::Backspace, &["BSpace", "Backspace"]),
    (KeyCode::Char(' '), &["Space"]),
    (KeyCode::Up, &["Up"]),
    (KeyCode::Down, &["Down"]),
    (KeyCode::Left, &["Left"]),
    (KeyCode::Right, &["Right"]),
    (KeyCode::Home, &["Home"]),
    (KeyCode::End, &["End"]),
    (KeyCode::PageUp, &["PPage", "PageUp", "PgUp"]),
    (KeyCode::PageDown, &["NPage", "PageDown", "PgDn"]),
    (KeyCode::Insert, &["IC", "Insert"]),
    (KeyCode::Delete, &["DC", "Delete"]),
];

/// The first prefix of each modifier is the one shown.
const PREFIXES: &[(KeyModifiers, &[&str])] = &[
    (KeyModifiers::CONTROL, &["C-", "Ctrl-", "Ctrl+", "^"]),
    (KeyModifiers::ALT, &["M-", "Alt-", "Alt+"]),
    (KeyModifiers::SHIFT, &["S-", "Shift-", "Shift+"]),
    (KeyModifiers::SUPER, &["Super-", "Super+"]),
];

impl Key {
    pub fn new(mut code: KeyCode, mut mods: KeyModifiers) -> Self {
        if mods.contains(KeyModifiers::SHIFT) {
            match code {
                KeyCode::Char(c) => code = KeyCode::Char(only(c.to_uppercase()).unwrap_or(c)),
                KeyCode::Tab => code = KeyCode::BackTab,
                _ => {}
            }
        }
        if matches!(code, KeyCode::Char(_) | KeyCode::BackTab) {
            mods -= KeyModifiers::SHIFT;
        }
        let held = code.as_char().filter(|_| mods.contains(KeyModifiers::CONTROL));
        let bare = mods - KeyModifiers::CONTROL;
        let (code, mods) = match held {
            Some('i') => (KeyCode::Tab, bare),
            Some('m') => (KeyCode::Enter, bare),
            Some('[') => (KeyCode::Esc, bare),
            Some('@') => (KeyCode::Char(' '), mods),
            Some('/') => (KeyCode::Char('_'), mods),
            _ => return Self { code, mods, chord: None },
        };
        Self { code, mods, chord: held }
    }

    /// The key as it was pressed: a capital has `SHIFT`, and `C-i` is not `Tab`.
    pub(super) fn pressed(self) -> (KeyCode, KeyModifiers) {
        match (self.chord, self.code) {
            (Some(c), _) => (KeyCode::Char(c), self.mods | KeyModifiers::CONTROL),
            (_, KeyCode::BackTab) => (KeyCode::Tab, self.mods | KeyModifiers::SHIFT),
            (_, KeyCode::Char(c)) if c.is_uppercase() => (self.code, self.mods | KeyModifiers::SHIFT),
            _ => (self.code, self.mods),
        }
    }

    pub(super) fn with_alt(self) -> Self {
        Self { mods: self.mods | KeyModifiers::ALT, ..self }
    }
}

/// The one character of `chars`, if there is just one.
pub(super) fn only(mut chars: impl Iterator<Item = char>) -> Option<char> {
    chars.next().filter(|_| chars.next().is_none())
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        (self.code, self.mods) == (other.code, other.mods)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.code, self.mods).hash(state);
    }
}

impl From<KeyCode> for Key {
    fn from(code: KeyCode) -> Self {
        Self::new(code, KeyModifiers::NONE)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut mods = KeyModifiers::NONE;
        let mut name = text;
        while let Some((modifier, rest)) = strip_modifier(name) {
            mods |= modifier;
            name = rest;
        }
        let code = match only(name.chars()).filter(|c| !c.is_control()) {
            // As in tmux, `C-B` is `C-b`; the shifted key is `C-S-b`.
            Some(c) if mods.contains(KeyModifiers::CONTROL) => Some(KeyCode::Char(c.to_ascii_lowercase())),
            Some(c) => Some(KeyCode::Char(c)),
            None => named(name),
        };
        let code = code.ok_or_else(|| {
            format!("{text:?} is not a key; write one as tmux does, such as x, C-b, M-Left, S-Enter or F5")
        })?;
        // A name says what is meant, and scripts write `C-m` to mean Enter.
        Ok(Self { chord: None, ..Self::new(code, mods) })
    }
}

fn strip_modifier(text: &str) -> Option<(KeyModifiers, &str)> {
    PREFIXES.iter().find_map(|(modifier, prefixes)| {
        prefixes.iter().find_map(|prefix| {
            let (head, rest) = text.split_at_checked(prefix.len())?;
            (head.eq_ignore_ascii_case(prefix) && !rest.is_empty()).then_some((*modifier, rest))
        })
    })
}

fn named(name: &str) -> Option<KeyCode> {
    let listed = NAMES.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    let function = || (1..=24).find(|n| name.eq_ignore_ascii_case(&format!("F{n}"))).map(KeyCode::F);
    listed.map(|(code, _)| *code).or_else(function)
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (code, mods) = match self.code {
            KeyCode::Char(c @ 'A'..='Z') if self.mods.contains(KeyModifiers::CONTROL) => {
                (KeyCode::Char(c.to_ascii_lowercase()), self.mods | KeyModifiers::SHIFT)
            }
            code => (code, self.mods),
        };
        let held = PREFIXES.iter().filter(|(modifier, _)| mods.contains(*modifier));
        let mut text: String = held.map(|(_, prefixes)| prefixes[0]).collect();
        match NAMES.iter().find(|(known, _)| *known == code) {
            Some((_, names)) => text += names[0],
            None => text += &code.to_string(),
        }
        f.pad(&text)
    }
}
