//! The architecture as a list, for a panel too narrow for its diagram.

use super::{Panel, Row, Rows};
use crate::domain::architecture::Undrawn;
use crate::ui::map::{self, Badge, MapView, imports};
use crate::ui::prelude::*;

pub const PANEL: Panel = Panel {
    title: "Diagram",
    action: Action::Map,
    add: Action::SpawnAgent,
    is_used: |world| !world.map.diagram.components.is_empty() || world.map_fault.is_some(),
    rows,
    empty: |_| map::EMPTY.to_owned(),
    hints: &[(Nav::Open, "open"), (Nav::Zoom, "diagram"), (Nav::Edit, "edit")],
    act,
};

/// How the id of a component's row begins.
const COMPONENT: &str = "component:";
/// How the id of a row begins for imports that have no arrow.
const UNDRAWN: &str = "undrawn:";
/// More than anyone scrolls through; a filter finds the rest.
const MOST_GAPS: usize = 200;

fn text(text: &str, color: Color, cols: u16) -> Row {
    let lines = wrap(text, cols).into_iter().take(6).map(|line| (line.fg(color).into(), Line::default()));
    Row { lines: lines.collect(), ..Row::default() }
}

fn rows<'a>(look: Look<'a>, filter: &'a str, cols: u16) -> Rows<'a> {
    let (chart, theme) = (look.world.map, look.theme);
    let fault = look.world.map_fault.map(|fault| text(&format!("✗ {fault}"), theme.error, cols));
    let mut rows: Vec<Row> = fault.into_iter().collect();
    if !chart.diagram.components.is_empty() && filter.is_empty() {
        rows.push(Row::new("diagram", "Show the diagram".fg(theme.accent), look.muted("→")));
    }
    // Drift comes first, since it is what the operator would otherwise not see.
    let undrawn = chart.undrawn.iter().map(|it| (it, imports::way(chart, it.from, it.to)));
    let undrawn =
        undrawn.filter(|(it, way)| has_words(&format!("{way} {}", it.example), filter)).map(|(it, way)| {
            let mut row = Row::new(
                format!("{UNDRAWN}{}:{}", it.from, it.to),
                way.fg(theme.text),
                look.muted(it.count.to_string()),
            );
            row.lines.push((format!("  {}", it.example).fg(theme.faint).into(), Line::default()));
            row
        });
    let undrawn: Vec<_> = undrawn.take(MOST_GAPS).collect();
    if !undrawn.is_empty() {
        rows.push(text("▲ Imports with no arrow", theme.warning, cols));
        rows.extend(undrawn);
        rows.push(text("Boxes", theme.faint, cols));
    }

    let mut boundary = &Vec::new();
    let mut listed: Vec<_> = chart.diagram.components.iter().enumerate().collect();
    listed.sort_by_key(|(_, own)| {
        let first = chart.diagram.components.iter().position(|other| other.within == own.within);
        first.filter(|_| !own.within.is_empty())
    });
    for (place, component) in listed {
        let badge = Badge::of(chart, place, look);
        if !has_words(&format!("{} {} {}", component.id, component.label, badge.word), filter) {
            continue;
        }
        if std::mem::replace(&mut boundary, &component.within) != &component.within {
            rows.push(text(&component.within.join(" › "), theme.faint, cols));
        }
        let mark = match (chart.standings[place].gone.is_empty(), badge.is_held) {
            (false, _) => "✗ ".fg(theme.error),
            (true, true) => "● ".fg(badge.color),
            (true, false) => "○ ".fg(badge.color),
        };
        let left = Line::from(vec![mark, component.label.clone().fg(theme.text)]);
        let mut row = Row::new(format!("{COMPONENT}{}", component.id), left, badge.span());
        let uses =
            chart.diagram.relations.iter().filter(|relation| relation.from == place || relation.is_mutual);
        let uses: Vec<_> = uses
            .filter_map(|relation| Some(&*chart.diagram.components[relation.other(place)?].label))
            .collect();
        row.lines.extend(
            (!uses.is_empty())
                .then(|| (format!("  → {}", uses.join(", ")).fg(theme.faint).into(), Line::default())),
        );
        rows.push(row);
    }
    let gone = map::flags(chart).filter(|(_, paths)| has_words(paths, filter));
    let gone =
        gone.map(|(place, paths)| Row::new(format!("gone:{place}"), paths.fg(theme.text), Line::default()));
    let gaps = chart.gaps.iter().filter(|gap| has_words(&gap.path, filter)).take(MOST_GAPS).map(|gap| {
        Row::new(
            format!("gap:{}", gap.path),
            gap.path.clone().fg(theme.text),
            look.muted(counted(gap.files, "file")),
        )
    });
    let plain = |kind: &str, texts: Vec<String>| -> Vec<Row> {
        let matching = texts.into_iter().enumerate().filter(|(_, text)| has_words(text, filter));
        matching
            .map(|(place, text)| Row::new(format!("{kind}:{place}"), text.fg(theme.text), Line::default()))
            .collect()
    };
    let unused = chart
        .unused
        .iter()
        .map(|place| &chart.diagram.relations[*place])
        .map(|it| imports::way(chart, it.from, it.to));
    let unread = chart.unread.iter().take(MOST_GAPS).map(|file| format!("{}: {}", file.path, file.cause));
    for (title, color, flagged) in [
        ("✗ Code is gone", theme.error, gone.collect::<Vec<_>>()),
        ("▲ In no component", theme.warning, gaps.collect()),
        ("Arrows that no code uses", theme.faint, plain("unused", unused.collect())),
        ("Not read", theme.faint, plain("unread", unread.collect())),
    ] {
        rows.extend((!flagged.is_empty()).then(|| text(title, color, cols)));
        rows.extend(flagged);
    }
    Box::new(rows.into_iter())
}

fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    let is_it = |it: &&Undrawn| id == format!("{UNDRAWN}{}:{}", it.from, it.to);
    if let Some(undrawn) = world.map.undrawn.iter().find(is_it).filter(|_| nav == Nav::Open) {
        return Some(imports::open(world.map, undrawn));
    }
    let component = id.strip_prefix(COMPONENT);
    match (nav, component) {
        (Nav::Open, Some(id)) => map::go_to_owner(world.map.diagram.place_of(id)?, world),
        (Nav::Open | Nav::Zoom, _) => Some(Step::open(MapView::at(component))),
        (Nav::Edit, _) => Some(map::edit()),
        _ => None,
    }
}
