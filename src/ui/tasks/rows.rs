//! The tasks of the Work panel.

use super::{keys, place, status};
use crate::domain::tasks::Task;
use crate::ui::panels::Row;
use crate::ui::prelude::*;

/// Of the newest so many tasks, those that have ended are shown too. A filter finds the rest.
const RECENT: usize = 8;

/// A heading, the tasks in hand, and then those that have ended.
pub fn rows(look: Look, filter: &str) -> Vec<Row> {
    let tasks = look.world.tasks;
    let is_wanted = |task: &&Task| {
        filter.is_empty()
            || has_words(
                &format!("task {} {} {}{}", task.id, task.title, task.standing(), place(task, look)),
                filter,
            )
    };
    let going = tasks.active().filter(|task| !task.has_ended());
    let ended = tasks.iter().rev().take(if filter.is_empty() { RECENT } else { usize::MAX });
    let shown = going.chain(ended.filter(|task| task.has_ended())).filter(is_wanted);
    let mut rows: Vec<_> = shown.map(|task| row(task, look)).collect();
    if !rows.is_empty() {
        let heading = Row::new("", look.muted("Tasks").bold(), rows.len().to_string().fg(look.theme.faint));
        rows.insert(0, Row { id: None, ..heading });
    }
    rows
}

fn row(task: &Task, look: Look) -> Row {
    let (theme, status) = (look.theme, status(task, look));
    let title = task.title.clone().fg(if task.has_ended() { theme.faint } else { theme.text });
    let mark = format!("{} ", status.mark).fg(status.color);
    let mut row = Row::new(format!("task:{}", task.id), vec![mark, title], Line::default());
    let mut facts = Line::from(format!("  {}", status.word).fg(status.color));
    facts.extend(place(task, look));
    facts.push_span(format!(" · {}", task.id).fg(theme.faint));
    row.lines.push((facts, Line::default()));
    row.hints = [(Nav::Open, "read")].into_iter().chain(keys(task, look.world)).collect();
    row.hints.push((Nav::Add, "new"));
    row
}
