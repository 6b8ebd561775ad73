//! Tables from keys to what they do.

use std::fmt;
use std::marker::PhantomData;

use crossterm::event::{KeyCode, KeyModifiers};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

use super::actions::{Action, Command, CopyKey, Edit, Nav};
use crate::formats::yaml::Written;
use crate::term::input::Key;

/// Every binding, by where it applies.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keymap {
    pub prefix: Table<Action>,
    pub direct: Table<Action>,
    pub copy: Table<CopyKey>,
    pub list: Table<Nav>,
    pub edit: Table<Edit>,
    /// Shell lines. These follow the prefix too, and beat `prefix`.
    pub run: Table<String>,
}

impl Keymap {
    pub(super) fn overlay(&mut self, own: Self) {
        self.prefix.overlay(own.prefix);
        self.direct.overlay(own.direct);
        self.copy.overlay(own.copy);
        self.list.overlay(own.list);
        self.edit.overlay(own.edit);
        self.prefix.0.retain(|(key, _)| own.run.0.iter().all(|(taken, _)| taken != key));
        self.run = own.run;
    }
}

/// Bindings in the order written, so that a hint shows the first key given for a command.
#[derive(Clone, Debug)]
pub struct Table<T>(Vec<(Key, T)>);

impl<T> Table<T> {
    pub fn iter(&self) -> impl Iterator<Item = (Key, &T)> {
        self.0.iter().map(|(key, bound)| (*key, bound))
    }

    pub fn find(&self, key: Key) -> Option<&T> {
        self.iter().find(|(known, _)| *known == key).map(|(_, bound)| bound)
    }
}

impl<T: Command> Table<T> {
    pub fn get(&self, key: Key) -> Option<T> {
        self.find(key).copied()
    }

    pub fn keys(&self, command: T) -> impl Iterator<Item = Key> {
        self.iter().filter(move |(_, bound)| **bound == command).map(|(key, _)| key)
    }

    fn overlay(&mut self, own: Self) {
        self.0.retain(|(key, _)| own.find(*key).is_none());
        self.0.splice(..0, own.0.into_iter().filter(|(_, bound)| *bound != T::UNBOUND));
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
            type Value = Table<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("lines such as `x: kill-pane`")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Table<T>, M::Error> {
                let mut table = Table::default();
                while let Some((Written(key), bound)) = map.next_entry()? {
                    table.0.retain(|(earlier, _)| *earlier != key);
                    table.0.push((key, bound));
                }
                Ok(table)
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

/// The character that a key types, if it is not a chord.
pub fn typed(key: Key) -> Option<char> {
    key.code.as_char().filter(|c| key.mods.is_empty() && !c.is_control())
}

/// A key's name as hints show it: short, and still one that the config accepts.
pub fn label(key: Key) -> String {
    match key.code {
        KeyCode::Char(c @ 'a'..='z') if key.mods == KeyModifiers::CONTROL => {
            format!("^{}", c.to_ascii_uppercase())
        }
        KeyCode::Esc => key.to_string().replace("Escape", "Esc"),
        KeyCode::PageUp => key.to_string().replace("PPage", "PgUp"),
        KeyCode::PageDown => key.to_string().replace("NPage", "PgDn"),
        KeyCode::Delete => key.to_string().replace("DC", "Delete"),
        KeyCode::BackTab => key.to_string().replace("BTab", "S-Tab"),
        _ => key.to_string(),
    }
}
