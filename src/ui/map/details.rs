//! The words round the map: what is wrong with it, and all about the chosen box.

use super::Badge;
use crate::domain::architecture::{Chart, Relation};
use crate::ui::prelude::*;

/// The most names in a line of flags; the panel lists the rest.
const NAMED: usize = 12;

/// The rows for the details, out of `height`.
pub fn rows(height: u16) -> u16 {
    match height {
        0..10 => 0,
        10..28 => 3,
        _ => 4,
    }
}

/// The components whose code is gone, each with the paths that match nothing.
pub fn flags(chart: &Chart) -> impl Iterator<Item = (usize, String)> {
    let gone = chart.standings.iter().enumerate().filter(|(_, standing)| !standing.gone.is_empty());
    gone.map(|(place, standing)| (place, standing.gone.join(", ")))
}

pub fn flag_rows(world: &World) -> u16 {
    let has_flags =
        !world.map.undrawn.is_empty() || !world.map.gaps.is_empty() || flags(world.map).next().is_some();
    u16::from(world.map_fault.is_some()) + u16::from(has_flags)
}

pub fn draw_flags(canvas: &mut Canvas, mut area: Rect) {
    let Look { world, theme, .. } = canvas.look;
    if let Some(fault) = world.map_fault {
        let shown =
            if world.map.diagram.components.is_empty() { "" } else { " This is the last good diagram." };
        let line = vec![format!("✗ {fault}.").fg(theme.error), canvas.look.muted(shown)];
        canvas.line(cut_top(&mut area, 1), &line.into());
    }
    let gone: Vec<_> =
        flags(world.map).map(|(place, _)| world.map.diagram.components[place].label.as_str()).collect();
    let gaps: Vec<_> = world.map.gaps.iter().take(NAMED + 1).map(|gap| gap.path.as_str()).collect();
    let ways = Vec::from_iter(
        world.map.undrawn.iter().take(NAMED + 1).map(|it| super::imports::way(world.map, it.from, it.to)),
    );
    for (title, names) in [
        ("▲ No arrow: ".fg(theme.warning), ways.iter().map(String::as_str).collect()),
        ("✗ Code is gone: ".fg(theme.error), gone),
        ("▲ In no component: ".fg(theme.warning), gaps),
    ] {
        let listed: Vec<_> =
            names.iter().copied().take(NAMED).chain((names.len() > NAMED).then_some("…")).collect();
        if !listed.is_empty() {
            canvas.push(&mut area, vec![title, listed.join(", ").fg(theme.text)]);
            cut_left(&mut area, 3);
        }
    }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, chart: &Chart, place: usize) {
    let look = canvas.look;
    let rule = cut_top(&mut area, 1);
    canvas.repeat(rule, "─", look.theme.border);
    canvas.line(rule, &heading(chart, place, look));
    let component = &chart.diagram.components[place];
    if area.height > 2 && !component.description.is_empty() {
        canvas.span(cut_top(&mut area, 1), component.description.clone().fg(look.theme.text));
    }
    let mut own: Vec<_> = chart
        .diagram
        .relations
        .iter()
        .filter_map(|relation| Some((relation, relation.other(place)?)))
        .collect();
    own.sort_by_key(|(relation, _)| relation.from != place);
    let mut row = cut_top(&mut area, 1);
    for (shown, (relation, other)) in own.iter().enumerate() {
        let line = relation_line(chart, relation, *other, look);
        let reserved = if area.is_empty() && shown + 1 < own.len() { 11 } else { 0 };
        if line_width(&line) + reserved > row.width && shown > 0 {
            if area.is_empty() {
                canvas.span(row, look.muted(format!("+{} more", own.len() - shown)));
                return;
            }
            row = cut_top(&mut area, 1);
        }
        let taken = canvas.push(&mut row, line);
        canvas.on_click(taken, Hit::Row(*other));
        cut_left(&mut row, 3);
    }
}

fn heading(chart: &Chart, place: usize, look: Look) -> Line<'static> {
    let (component, standing) = (&chart.diagram.components[place], &chart.standings[place]);
    let mut spans = vec![
        component.label.clone().fg(look.theme.text).bold(),
        "  ".into(),
        Badge::of(chart, place, look).span(),
    ];
    match standing.owner.as_ref().map(|owner| look.world.roster.get(owner)) {
        Some(Some(agent)) => spans.extend([" ".into(), look.agent_status(agent).span()]),
        Some(None) => spans.push(look.muted(" never spawned")),
        None => {}
    }
    let gone = (!standing.gone.is_empty()).then(|| format!("no file in {}", standing.gone.join(", ")));
    let facts = [
        component
            .paths()
            .filter(|path| !standing.gone.iter().any(|gone| gone == path))
            .collect::<Vec<_>>()
            .join(", "),
        if standing.files > 0 { counted(standing.files, "file") } else { String::new() },
        component.technology.clone(),
        if component.within.is_empty() {
            String::new()
        } else {
            format!("in {}", component.within.join(" › "))
        },
    ];
    let facts = facts.into_iter().filter(|fact| !fact.is_empty()).map(|fact| look.muted(fact));
    for fact in gone.map(|gone| gone.fg(look.theme.error)).into_iter().chain(facts) {
        spans.extend([" · ".fg(look.theme.faint), fact]);
    }
    spans.push(" ".into());
    spans.into()
}

fn relation_line(chart: &Chart, relation: &Relation, other: usize, look: Look) -> Line<'static> {
    let mark = match (relation.is_mutual, relation.to == other) {
        (true, _) => "←→ ",
        (false, true) => "→ ",
        (false, false) => "← ",
    };
    let name = chart.diagram.components[other].label.clone().fg(Badge::of(chart, other, look).color).bold();
    let mut spans: Vec<Span> = vec![look.key(mark), name];
    spans.extend((!relation.label.is_empty()).then(|| format!(" {}", relation.label).fg(look.theme.text)));
    spans
        .extend((!relation.technology.is_empty()).then(|| look.muted(format!(" [{}]", relation.technology))));
    spans.into()
}
