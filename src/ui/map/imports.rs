//! The imports between two boxes that no arrow shows, each in its place in the code.

use crate::domain::architecture::{Chart, Excerpt, Undrawn};
use crate::ui::dialogs::Pager;
use crate::ui::prelude::*;

/// Such as `Queries → Paging`.
pub fn way(chart: &Chart, from: usize, to: usize) -> String {
    format!("{} → {}", chart.diagram.components[from].label, chart.diagram.components[to].label)
}

fn lines(Excerpt { import, lines }: &Excerpt, look: Look) -> Vec<Line<'static>> {
    let theme = look.theme;
    let types = if import.is_type_only { "  types only" } else { "" };
    let heading = vec![
        format!("{}:{}", import.from, import.line).fg(theme.accent).bold(),
        look.muted(format!(" → {}{types}", import.target())),
    ];
    let code = lines.iter().map(|(number, text)| match *number == import.line {
        true => {
            Line::from(vec![format!("{number:>5} ▌ ").fg(theme.warning), text.clone().fg(theme.text).bold()])
        }
        false => Line::from(vec![format!("{number:>5}   ").fg(theme.faint), look.muted(text.clone())]),
    });
    [heading.into()].into_iter().chain(code).chain([Line::default()]).collect()
}

pub fn open(chart: &Chart, undrawn: &Undrawn) -> Step {
    let (excerpts, example) = (undrawn.excerpts.clone(), undrawn.example.clone());
    let rest = match undrawn.count - excerpts.len() {
        0 => "Draw the arrow in architecture.md, or have the owner take the import out.".to_owned(),
        _ if excerpts.is_empty() => {
            format!("The first is at {example}; `fleet map --imports` lists them all.")
        }
        more => format!("There are {more} more; `fleet map --imports` lists them all."),
    };
    let render = move |look: Look, cols| {
        let quoted = excerpts.iter().flat_map(|excerpt| lines(excerpt, look));
        (quoted.chain(wrap(&rest, cols).into_iter().map(|line| look.muted(line).into())).collect(), 0)
    };
    Step::open(Pager::fitted(&format!("No arrow: {}", way(chart, undrawn.from, undrawn.to)), 100, render))
}
