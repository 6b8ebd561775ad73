//! Every key, as it is bound now.

use super::Pager;
use crate::ui::later::Later;
use crate::ui::prefs::{Command, Table, label};
use crate::ui::prelude::*;

pub const KEYS: &str = "Keys";

const COLUMN: u16 = 50;

type Section = Vec<Line<'static>>;

pub fn help() -> Step {
    Step::open(Pager::new(KEYS, 3 * COLUMN, Box::new(|look, cols| Later::ready((lines(look, cols), 0)))))
}

/// Its words are wrapped, so that they stay out of the next column.
fn entry(look: Look, keys: &str, about: &str, room: u16) -> Section {
    if room < COLUMN {
        return vec![Line::from(vec![look.key(format!("{keys:7} ")), about.to_owned().fg(look.theme.text)])];
    }
    let keys = format!("{keys:>13}  ");
    let indent = width(&keys);
    let leads = std::iter::once(keys).chain(std::iter::repeat(" ".repeat(indent.into())));
    let rows = wrap(about, (room - 1).saturating_sub(indent).max(12));
    leads.zip(rows).map(|(lead, row)| Line::from(vec![look.key(lead), row.fg(look.theme.text)])).collect()
}

fn sections<T: Command>(look: Look, table: &Table<T>, lead: &str, room: u16) -> Vec<Section> {
    let section = |(title, commands): &(&str, &[T])| {
        let entries = commands.iter().filter_map(|command| {
            let keys: Vec<_> =
                table.keys(*command).take(if room < COLUMN { 1 } else { 3 }).map(label).collect();
            (!keys.is_empty())
                .then(|| entry(look, &format!("{lead}{}", keys.join(" ")), command.about(), room))
        });
        let heading = (*title).to_owned().fg(look.theme.muted).bold();
        Some(std::iter::once(heading.into()).chain(entries.flatten()).collect::<Section>())
            .filter(|section| section.len() > 1)
    };
    T::GROUPS.iter().filter_map(section).collect()
}

fn lines(look: Look, cols: u16) -> Vec<Line<'static>> {
    let (keys, room) = (&look.world.prefs.keys, if cols < 2 * COLUMN { cols } else { COLUMN });
    let lead = format!("{} ", label(look.world.prefs.prefix));
    let mut prefixed = sections(look, &keys.prefix, &lead, room);
    prefixed.extend(sections(look, &keys.direct, "", room));
    let own: Section = keys
        .run
        .iter()
        .flat_map(|(key, line)| entry(look, &format!("{lead}{}", label(key)), line, room))
        .collect();
    prefixed
        .extend((!own.is_empty()).then(|| [vec![look.muted("Your commands").bold().into()], own].concat()));
    let others = [
        sections(look, &keys.copy, "", room),
        sections(look, &keys.list, "", room),
        sections(look, &keys.edit, "", room),
    ];
    [prefixed, others.concat()]
        .iter()
        .flat_map(|sections| in_columns(sections, (cols / COLUMN).max(1)))
        .collect()
}

/// Lays sections out side by side, each in the column that is shortest so far.
fn in_columns(sections: &[Section], count: u16) -> Vec<Line<'static>> {
    let mut columns = vec![Section::new(); count.into()];
    for section in sections {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            column.extend(section.iter().cloned().chain([Line::default()]));
        }
    }
    let row = |row: usize| {
        let mut line = Line::default();
        for (place, part) in (0..).zip(&columns).filter_map(|(place, column)| Some((place, column.get(row)?)))
        {
            line.push_span(Span::raw(" ".repeat((place * COLUMN).saturating_sub(line_width(&line)).into())));
            line.spans.extend(part.spans.iter().cloned());
        }
        line
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
}
