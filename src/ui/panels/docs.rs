//! The project's documents.

use super::{Panel, Row, Rows};
use crate::ui::dialogs::document;
use crate::ui::prelude::*;

pub const PANEL: Panel = Panel {
    title: "Docs",
    action: Action::Docs,
    add: Action::SpawnAgent,
    is_used: |_| true,
    rows,
    empty: |world| {
        let empty =
            "No documents yet. Markdown files in the project and in .fleet/ show here as they are written.";
        if world.docs.is_ready() { empty } else { "Reading the documents…" }.into()
    },
    hints: &[(Nav::Open, "read")],
    act: |nav, id, _| {
        let (line, path) = id.split_once(':').filter(|_| nav == Nav::Open)?;
        Some(document(path, line.parse().ok()?))
    },
};

/// More than anyone scrolls through; a filter finds the rest.
const LIMIT: usize = 500;

fn rows<'a>(look: Look<'a>, filter: &'a str, _: u16) -> Rows<'a> {
    let found = look.world.docs.fuzzy(filter, LIMIT).into_iter();
    Box::new(found.filter(|found| crate::home::letter::id_of_document(&found.path).is_none()).map(
        move |found| {
            let (folder, file) = found.path.split_at(found.path.rfind('/').map_or(0, |slash| slash + 1));
            let mut line =
                Line::from(vec![folder.to_owned().fg(look.theme.faint), file.to_owned().fg(look.theme.text)]);
            line.spans.extend(found.heading.iter().map(|heading| look.muted(format!(" › {heading}"))));
            Row::new(format!("{}:{}", found.line, found.path), line, Line::default())
        },
    ))
}
