//! The boxes of the map: how much they say, and how they look.

use super::sheet::Sheet;
use crate::domain::architecture::layout::{Drawing, Flow, Frame, Point};
use crate::domain::architecture::{Chart, Component, Shape};
use crate::ui::prelude::*;

/// What a box says.
#[derive(Clone, Copy, Debug, Default)]
struct Density {
    /// The most cells in a line of its text.
    cols: u16,
    /// The most lines for its technology and description.
    notes: usize,
    /// The cells beside its text, on each side.
    margin: i32,
}

/// The fullest first.
const DENSITIES: [Density; 4] = [
    Density { cols: 26, notes: 3, margin: 2 },
    Density { cols: 20, notes: 1, margin: 2 },
    Density { cols: 18, notes: 0, margin: 2 },
    Density { cols: 12, notes: 0, margin: 1 },
];

/// More boxes than this fit no screen, so trying each density would only hold up the server.
const MOST_THAT_FIT: usize = 60;

/// The least room for an owner's name, which may change without a new layout.
const NARROWEST: u16 = 10;

/// A layout for one size of screen.
#[derive(Default)]
pub struct Plan {
    pub drawing: Drawing,
    pub flow: Flow,
    density: Density,
}

impl Plan {
    /// The fullest layout that fits in `room`, or else the one that needs the least scrolling.
    pub fn best(chart: &Chart, room: Point) -> Self {
        let mut best: Option<(i64, Self)> = None;
        let densities =
            if chart.diagram.components.len() > MOST_THAT_FIT { &DENSITIES[2..3] } else { &DENSITIES };
        for (density, flow) in
            densities.iter().flat_map(|&density| [(density, Flow::Right), (density, Flow::Down)])
        {
            let sizes: Vec<Point> =
                chart.diagram.components.iter().map(|component| density.size(component)).collect();
            let plan = Self { drawing: chart.layers.draw(flow, &sizes, room), flow, density };
            let (cols, rows) = plan.drawing.size;
            if cols <= room.0 && rows <= room.1 {
                return plan;
            }
            let area = i64::from(cols.max(room.0)) * i64::from(rows.max(room.1));
            // Cutting the labels short is worth it only if all then fits.
            if density.margin > 1 && best.as_ref().is_none_or(|(least, _)| area < *least) {
                best = Some((area, plan));
            }
        }
        best.map(|(_, plan)| plan).unwrap_or_default()
    }
}

impl Density {
    /// The lines of a box's label, and of what follows it.
    fn text(self, component: &Component) -> [Vec<String>; 2] {
        let lines = |text: &str, most: usize| {
            let mut lines = wrap(text, self.cols);
            if lines.len() > most && most > 0 {
                // The rest is kept on the last line, so that it is cut with an ellipsis.
                lines[most - 1] = lines[most - 1..].join(" ");
            }
            lines.truncate(most);
            lines
        };
        let technology = Some(&component.technology).filter(|text| !text.is_empty() && self.notes > 0);
        let mut notes: Vec<String> = technology.map(|text| format!("[{text}]")).into_iter().collect();
        notes
            .extend(lines(&component.description, if self.notes > 1 { self.notes - notes.len() } else { 0 }));
        [lines(&component.label, 2), notes]
    }

    fn size(self, component: &Component) -> Point {
        let lines = self.text(component).concat();
        let cols = lines.iter().map(|line| width(line)).max().unwrap_or(0).clamp(NARROWEST, self.cols);
        (i32::from(cols) + 2 * self.margin, lines.len() as i32 + 3)
    }
}

/// Whose a component is, in a word and a colour.
pub struct Badge {
    pub word: String,
    pub color: Color,
    /// An agent of the fleet owns it.
    pub is_held: bool,
}

impl Badge {
    pub fn of(chart: &Chart, place: usize, look: Look) -> Self {
        let (component, owner) = (&chart.diagram.components[place], chart.standings[place].owner.as_ref());
        let agent = owner.and_then(|owner| look.world.roster.get(owner));
        let word = match owner {
            Some(owner) if agent.is_some() => owner.short().to_owned(),
            Some(owner) => format!("({})", owner.short()),
            None if component.shape == Shape::Person => "person".to_owned(),
            None if component.is_external => "external".to_owned(),
            None => "unowned".to_owned(),
        };
        let color = agent.map_or(look.theme.muted, |agent| look.theme.agent(agent.color));
        Self { word, color, is_held: agent.is_some() }
    }

    pub fn span(&self) -> Span<'static> {
        self.word.clone().fg(self.color)
    }
}

/// A border's top and bottom, its sides, and its four corners; then the same in ASCII.
fn border(shape: Shape, is_held: bool, is_selected: bool) -> [&'static str; 2] {
    match (shape, is_held) {
        _ if is_selected => ["━┃┏┓┗┛", "######"],
        (Shape::Database, true) => ["═│╒╕╘╛", "=|++++"],
        (Shape::Database, false) => ["═┆╒╕╘╛", "=:++++"],
        (Shape::Queue, true) => ["─║╓╖╙╜", "-H++++"],
        (Shape::Queue, false) => ["╌║╓╖╙╜", ".H++++"],
        (_, true) => ["─│╭╮╰╯", "-|++++"],
        (_, false) => ["╌┆╭╮╰╯", ".:..''"],
    }
}

pub fn draw(sheet: &mut Sheet, chart: &Chart, plan: &Plan, selected: usize) {
    let look = sheet.look;
    for (place, (component, &frame)) in chart.diagram.components.iter().zip(&plan.drawing.frames).enumerate()
    {
        if sheet.visible(frame).is_none() {
            continue;
        }
        let badge = Badge::of(chart, place, look);
        draw_border(sheet, frame, border(component.shape, badge.is_held, place == selected), badge.color);
        let [label, notes] = plan.density.text(component);
        let ink = if badge.is_held { look.theme.text } else { look.theme.muted };
        let owner = match chart.standings[place].gone.is_empty() {
            true => Line::from(badge.span()),
            false => Line::from(vec!["✗ ".fg(look.theme.error).bold(), badge.span()]),
        };
        let label = label.into_iter().map(|line| Line::from(line.fg(ink).bold()));
        let lines: Vec<Line> =
            label.chain(notes.into_iter().map(|line| look.muted(line).into())).chain([owner]).collect();
        let margin = plan.density.margin;
        for (y, line) in (frame.y + (frame.height - lines.len() as i32) / 2..).zip(&lines) {
            sheet.centred((frame.x + margin, y), frame.width - 2 * margin, line);
        }
        if place == selected {
            let inner =
                Frame { x: frame.x + 1, y: frame.y + 1, width: frame.width - 2, height: frame.height - 2 };
            sheet.tint(inner, Style::new().bg(look.theme.selection));
        }
        sheet.on_click(frame, Hit::Row(place));
    }
}

fn draw_border(sheet: &mut Sheet, frame: Frame, [marks, ascii]: [&str; 2], color: Color) {
    let marks: Vec<[char; 2]> = marks.chars().zip(ascii.chars()).map(Into::into).collect();
    let (left, top, right, bottom) =
        (frame.x, frame.y, frame.x + frame.width - 1, frame.y + frame.height - 1);
    let across = (left..right).flat_map(|x| [((x, top), marks[0]), ((x, bottom), marks[0])]);
    let down = (top..bottom).flat_map(|y| [((left, y), marks[1]), ((right, y), marks[1])]);
    let corners = [(left, top), (right, top), (left, bottom), (right, bottom)]
        .into_iter()
        .zip(marks[2..].iter().copied());
    for (point, mark) in across.chain(down).chain(corners) {
        sheet.mark(point, mark, Style::new().fg(color));
    }
}

/// Writes what each relation of the chosen box says on the box at its other end, where there is always room.
pub fn draw_labels(sheet: &mut Sheet, chart: &Chart, plan: &Plan, selected: usize) {
    let frames = &plan.drawing.frames;
    for (place, frame) in frames.iter().enumerate().filter(|(place, _)| *place != selected) {
        let between =
            chart.diagram.relations.iter().filter(|relation| relation.other(selected) == Some(place));
        let labels: Vec<&str> =
            between.map(|relation| relation.label.as_str()).filter(|label| !label.is_empty()).collect();
        if !labels.is_empty() {
            // Not on the side at which the arrow arrives.
            let is_below = plan.flow == Flow::Down && frame.y > frames[selected].y;
            let y = if is_below { frame.y + frame.height - 1 } else { frame.y };
            let text = labels.join(", ");
            let pad = if i32::from(width(&text)) + 2 <= frame.width { " " } else { "" };
            let mut label = sheet.look.badge("", sheet.look.theme.accent);
            label.content = format!("{pad}{text}{pad}").into();
            sheet.centred((frame.x, y), frame.width, &label.into());
        }
    }
}
