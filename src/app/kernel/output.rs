//! What several verbs answer with, and how outputs are laid out for people.

use std::fmt::Display;

/// Declares a verb's output: a struct with public fields, which is JSON on the socket. A field that is written
/// `name?: Option<T>` is left out when it is none.
macro_rules! output {
    ($name:ident { $($(#[$how:meta])* $field:ident $(? $([$mark:tt])?)?: $kind:ty),* $(,)? }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $($(#[$how])* $($($mark)? #[serde(skip_serializing_if = "Option::is_none")])? pub $field: $kind),*
        }
    };
}
pub(crate) use output;

// The pane or window that a verb acted on.
output! { Named { name: String } }

output! { Text { text: String } }

/// One row of a [`table`].
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;

/// The text of `value`, or nothing.
pub fn cell(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The name that JSON has for a variant of an enum.
pub fn word(variant: impl serde::Serialize) -> String {
    cell(serde_json::json!(variant).as_str())
}

/// `items`, with commas between them.
pub fn commas(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Rows with their columns lined up, or `empty` if there are none.
pub fn table(rows: impl Iterator<Item = Vec<String>>, empty: &str) -> String {
    use unicode_width::UnicodeWidthStr;
    let rows: Vec<_> = rows.collect();
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        cells.collect::<String>().trim_end().to_owned()
    };
    if rows.is_empty() { empty.to_owned() } else { rows.iter().map(line).collect::<Vec<_>>().join("\n") }
}

/// The part of a long list that a call asks for.
#[derive(Clone, Copy)]
pub struct Page {
    skip: usize,
    limit: usize,
}

impl Page {
    /// An agent is given so many at a time. The operator is given all, unless they name a limit.
    const FOR_AGENTS: usize = 50;

    pub fn new(caller: &super::caller::Caller, skip: Option<usize>, limit: Option<usize>) -> Self {
        let limit = limit.or(caller.agent().map(|_| Self::FOR_AGENTS));
        Self { skip: skip.unwrap_or(0), limit: limit.unwrap_or(usize::MAX) }
    }

    /// Its items, and how many follow them if any do.
    pub fn of<T>(self, all: impl Iterator<Item = T>) -> (Vec<T>, Option<usize>) {
        let mut rest = all.skip(self.skip);
        let items = rest.by_ref().take(self.limit).collect();
        (items, Some(rest.count()).filter(|more| *more > 0))
    }

    /// The line under a list that was cut short.
    pub fn footer(more: Option<usize>) -> String {
        cell(more.map(|more| format!("\n{more} more; --skip goes on from here.")))
    }
}
