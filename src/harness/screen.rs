//! What a CLI's status, title and screen show at one moment.

use ratatui::style::Modifier;

use super::definition::{Definition, InputRules, Rule};
use crate::domain::activity::{Activity, InputBox};
use crate::term::emulator::{Cell, ProgramStatus, Terminal};

/// Stands before the cell that the cursor is in.
const CURSOR: char = '‸';
/// Stands for a faint character, which is how CLIs draw text that nobody typed.
const FAINT: char = '░';

/// The terminal's status, unless it is some other program's.
pub fn status<'a>(definition: &Definition, terminal: &'a Terminal) -> Option<&'a ProgramStatus> {
    let (status, expected) = (terminal.status()?, &definition.status_app);
    (status.app.is_none() || expected.is_none() || status.app == *expected).then_some(status)
}

/// Whether a status says that the login is lost.
pub fn wants_login(status: &ProgramStatus) -> bool {
    status.state == "blocked" && status.kind.as_deref() == Some("auth")
}

pub fn title_rule<'a>(definition: &'a Definition, terminal: &Terminal) -> Option<&'a Rule> {
    definition.titles.iter().find(|rule| rule.pattern.matches(terminal.title()))
}

pub fn screen_rule<'a>(definition: &'a Definition, terminal: &Terminal) -> Option<&'a Rule> {
    if definition.screens.is_empty() {
        return None;
    }
    let text = terminal.text().replace('\u{a0}', " ");
    definition.screens.iter().find(|rule| rule.pattern.matches(&text))
}

/// Any sign of a dialog wins, because Enter would answer it.
pub fn input_box(definition: &Definition, terminal: &Terminal) -> InputBox {
    let blocks = |rule: &Rule| rule.is == Activity::Blocked;
    if status(definition, terminal).is_some_and(|status| status.state == "blocked" && !wants_login(status))
        || definition.outages.menu(terminal).is_some()
        || title_rule(definition, terminal).is_some_and(blocks)
        || screen_rule(definition, terminal).is_some_and(blocks)
    {
        return InputBox::Dialog;
    }
    let rules = &definition.input;
    let text = marked(rules, terminal);
    let shown = [(&rules.empty, InputBox::Empty), (&rules.draft, InputBox::Draft)]
        .into_iter()
        .find(|(rule, _)| rule.as_ref().is_some_and(|rule| rule.matches(&text)));
    shown.map_or(InputBox::Unknown, |(_, shown)| shown)
}

pub fn holds_ring(definition: &Definition, terminal: &Terminal) -> bool {
    definition.input.ring.as_ref().is_some_and(|ring| ring.matches(&marked(&definition.input, terminal)))
}

/// The screen as the input rules see it. With the cursor in it, a rule can tell the live box from an
/// earlier prompt, or from a picture of a box in the conversation.
fn marked(rules: &InputRules, terminal: &Terminal) -> String {
    let (cursor_col, cursor_row) = terminal.cursor_position();
    let has = |cell: &Cell, modifier| cell.style().add_modifier.contains(modifier);
    let mut text = String::new();
    for row in 0..terminal.size().rows {
        let cells = terminal.row(row).cells;
        let cursor = (row == cursor_row).then_some(usize::from(cursor_col));
        for (col, cell) in cells.iter().enumerate() {
            // A CLI that draws its own cursor over a placeholder takes the faintness from that one cell.
            let faint = has(cell, Modifier::DIM)
                || (has(cell, Modifier::REVERSED)
                    && cells.get(col + 1).is_some_and(|next| has(next, Modifier::DIM)));
            if cursor == Some(col) {
                text.push(CURSOR);
            }
            match cell.symbol() {
                "" => {}
                " " | "\u{a0}" => text.push(' '),
                symbol if rules.ignore.as_ref().is_some_and(|ignore| ignore.matches(symbol)) => {
                    text.push(' ')
                }
                symbol if faint && symbol != "─" => text.push(FAINT),
                symbol if symbol.starts_with([CURSOR, FAINT]) => text.push('?'),
                symbol => text.push_str(symbol),
            }
        }
        if let Some(gap) = cursor.and_then(|col| col.checked_sub(cells.len())) {
            text.push_str(&" ".repeat(gap));
            text.push(CURSOR);
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text.truncate(text.trim_end().len());
    text
}
