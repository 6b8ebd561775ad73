//! The arrows of the map. Where lines join they are one wire; where two wires cross, one passes under.

use std::collections::BTreeMap;

use ratatui::style::Style;

use super::boxes::{Badge, Plan};
use super::sheet::Sheet;
use crate::domain::architecture::Chart;
use crate::domain::architecture::layout::{Flow, Frame, Point};

/// The sides by which a line leaves a cell. Their sum is a place in the tables below.
const UP: usize = 1;
const DOWN: usize = 2;
const LEFT: usize = 4;
const RIGHT: usize = 8;

const LIGHT: [&str; 2] = [" │││─╯╮┤─╰╭├─┴┬┼", " |||-+++-+++-+++"];
const HEAVY: [&str; 2] = [" ┃┃┃━┛┓┫━┗┏┣━┻┳╋", " ####=###=######"];

/// The sides of each cell that one wire uses.
type Cells = BTreeMap<Point, usize>;

pub fn draw(sheet: &mut Sheet, chart: &Chart, plan: &Plan, selected: usize) {
    let arrows = || chart.layers.arrows.iter().zip(&plan.drawing.paths).zip(&plan.drawing.wires);
    let (back, forth, heads) = match plan.flow {
        Flow::Right => (LEFT, RIGHT, [['◀', '<'], ['▶', '>']]),
        Flow::Down => (UP, DOWN, [['▲', '^'], ['▼', 'v']]),
    };
    // The chosen box's arrows go last, over the rest.
    for (stands_out, marks) in [(false, LIGHT), (true, HEAVY)] {
        let marks: Vec<[char; 2]> = marks[0].chars().zip(marks[1].chars()).map(Into::into).collect();
        let (mut wires, mut tips) = (BTreeMap::<usize, (Style, Cells)>::new(), Vec::new());
        for ((arrow, path), wire) in arrows() {
            let ([first, .., last], true) =
                (path.as_slice(), !stands_out || [arrow.start, arrow.end].contains(&selected))
            else {
                continue;
            };
            let source = if arrow.points_at_end { arrow.start } else { arrow.end };
            let style = Style::new().fg(Badge::of(chart, source, sheet.look).color);
            let style = if stands_out { style.bold().not_dim() } else { style.dim() };
            let (_, cells) = wires.entry(*wire).or_insert((style, Cells::new()));
            path.array_windows().for_each(|[from, to]| trace(cells, *from, *to, sheet.view));
            *cells.entry(*first).or_default() |= back;
            *cells.entry(*last).or_default() |= forth;
            tips.extend(arrow.points_at_start.then_some((*first, heads[0], style)));
            tips.extend(arrow.points_at_end.then_some((*last, heads[1], style)));
        }
        let lines = wires
            .values()
            .flat_map(|(style, cells)| cells.iter().map(|(point, sides)| (*point, *sides, *style)));
        let (under, over): (Vec<_>, Vec<_>) = lines.partition(|(_, sides, _)| *sides == LEFT | RIGHT);
        under
            .into_iter()
            .chain(over)
            .for_each(|(point, sides, style)| sheet.mark(point, marks[sides], style));
        tips.into_iter().for_each(|(point, head, style)| sheet.mark(point, head, style));
    }
}

/// Adds the part of a straight line that is in `view`.
fn trace(cells: &mut Cells, from: Point, to: Point, view: Frame) {
    let (start, end) = (from.min(to), from.max(to));
    let (back, forth) = if start.1 == end.1 { (LEFT, RIGHT) } else { (UP, DOWN) };
    for x in start.0.max(view.x)..=end.0.min(view.x + view.width) {
        for y in start.1.max(view.y)..=end.1.min(view.y + view.height) {
            let sides = if (x, y) == start { 0 } else { back } | if (x, y) == end { 0 } else { forth };
            *cells.entry((x, y)).or_default() |= sides;
        }
    }
}
