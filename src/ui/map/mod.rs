//! The architecture as boxes and arrows, on the whole screen.

mod boxes;
mod details;
pub(super) mod imports;
mod sheet;
mod wires;

use self::boxes::Plan;
use self::sheet::Sheet;
use super::dialogs::go_to_agent;
use super::prelude::*;
use super::widgets::WHEEL_ROWS;
use crate::app::architecture::ReadMap;
use crate::app::layout::EditDocument;
use crate::domain::architecture::Chart;
use crate::domain::architecture::layout::{Frame, Point};

pub use self::boxes::Badge;
pub use self::details::flags;

/// How to fill an empty map.
pub const EMPTY: &str = "No diagram yet. The architect draws it in .fleet/architecture.md, in Mermaid. `fleet map --draft` gives a start.";

/// Has the server compare the diagram with the files again.
pub(super) fn survey() -> Step {
    Call::of(ReadMap::default()).reading().into()
}

pub(super) fn edit() -> Step {
    Call::of(EditDocument { path: "home:architecture.md".to_owned() }).followed().into()
}

/// Goes to the agent that owns a component, if there is one.
pub(super) fn go_to_owner(place: usize, world: &World) -> Option<Step> {
    let (component, standing) = (world.map.diagram.components.get(place)?, world.map.standings.get(place)?);
    Some(match standing.owner.as_ref().map(|owner| (owner, world.roster.get(owner))) {
        Some((_, Some(agent))) => go_to_agent(agent, world),
        Some((owner, None)) => {
            Step::Say(format!("{} belongs to {owner}, which was never spawned", component.label))
        }
        None => Step::Say(format!("Nobody owns {}; ownership.yaml says who owns what", component.label)),
    })
}

#[derive(Default)]
pub struct MapView {
    /// The chart that `plan` was made for.
    chart: Arc<Chart>,
    plan: Plan,
    /// An id, so that it outlasts a change to the diagram.
    selected: Option<String>,
    /// The size of the part of the screen that shows the drawing.
    room: Point,
    /// The point of the drawing that is in its top left corner.
    scroll: Point,
}

impl MapView {
    pub fn at(id: Option<&str>) -> Self {
        Self { selected: id.map(str::to_owned), ..Self::default() }
    }

    fn place(&self) -> Option<usize> {
        let chosen = self.selected.as_ref().and_then(|id| self.chart.diagram.place_of(id));
        chosen.or_else(|| self.chart.layers.reading_order().next())
    }

    fn select(&mut self, place: Option<usize>) {
        let Some((place, frame)) =
            place.and_then(|place| Some((place, *self.plan.drawing.frames.get(place)?)))
        else {
            return;
        };
        self.selected = Some(self.chart.diagram.components[place].id.clone());
        let reveal = |scroll: i32, start: i32, size: i32, room: i32| {
            let margin = ((room - size) / 3).max(0);
            scroll.max(start + size + margin - room).min(start - margin)
        };
        let x = reveal(self.scroll.0, frame.x, frame.width, self.room.0);
        self.scroll_to((x, reveal(self.scroll.1, frame.y, frame.height, self.room.1)));
    }

    /// A drawing that is smaller than the room is centred in it.
    fn scroll_to(&mut self, (x, y): Point) {
        let keep = |at: i32, size: i32, room: i32| {
            if size <= room { (size - room) / 2 } else { at.clamp(0, size - room) }
        };
        let size = self.plan.drawing.size;
        self.scroll = (keep(x, size.0, self.room.0), keep(y, size.1, self.room.1));
    }

    /// The nearest box that lies wholly in this direction from the chosen one.
    fn toward(&self, (dx, dy): Point) -> Option<usize> {
        let frames = &self.plan.drawing.frames;
        let here = frames.get(self.place()?)?;
        // Rows count double, being twice as tall as columns are wide.
        let offset = |frame: &Frame| {
            let across = 2 * (frame.x - here.x) + frame.width - here.width;
            (across, 2 * (2 * (frame.y - here.y) + frame.height - here.height))
        };
        let distance = |frame: &Frame| {
            let (x, y) = offset(frame);
            let (ahead, aside) = (x * dx + y * dy, (x * dy + y * dx).abs());
            let clear = (frame.width + here.width) * dx.abs() + 2 * (frame.height + here.height) * dy.abs();
            (ahead >= clear).then_some(ahead + 2 * aside)
        };
        frames
            .iter()
            .enumerate()
            .filter_map(|(place, frame)| Some((distance(frame)?, place)))
            .min()
            .map(|near| near.1)
    }

    /// The areas of the flags, the drawing and the details.
    fn split(&self, mut area: Rect, world: &World) -> [Rect; 3] {
        let flags = cut_top(&mut area, details::flag_rows(world));
        let rows = area.height - details::rows(area.height);
        [flags, cut_top(&mut area, rows), area]
    }

    /// Says on which sides there is more to see.
    fn draw_edges(&self, canvas: &mut Canvas, area: Rect) {
        let (size, middle) = (self.plan.drawing.size, (area.x + area.width / 2, area.y + area.height / 2));
        let sides = [
            (self.scroll.0 > 0, "←", (area.x.saturating_sub(1), middle.1)),
            (self.scroll.0 + self.room.0 < size.0, "→", (area.right(), middle.1)),
            (self.scroll.1 > 0, "↑", (area.right(), area.y)),
            (self.scroll.1 + self.room.1 < size.1, "↓", (area.right(), area.bottom().saturating_sub(1))),
        ];
        for (_, mark, (x, y)) in sides.into_iter().filter(|(has_more, ..)| *has_more) {
            canvas.span(Rect::new(x, y, 1, 1), mark.fg(canvas.look.theme.accent).bold());
        }
    }
}

impl Dialog for MapView {
    fn title(&self, _: Look) -> String {
        match self.chart.diagram.title.as_str() {
            "" => "Diagram".to_owned(),
            title => format!("Diagram · {title}"),
        }
    }

    fn size(&self, _: Look, most: Size) -> Size {
        most
    }

    fn fills_screen(&self) -> bool {
        true
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        vec![(Nav::Open, "go to owner"), (Nav::Next, "next"), (Nav::Edit, "edit"), (Nav::Back, "back")]
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        let [_, drawing, _] = self.split(area, look.world);
        let room = (drawing.width.into(), drawing.height.into());
        if room != self.room || !Arc::ptr_eq(&self.chart, look.world.map) {
            let plan = Plan::best(look.world.map, room);
            // A survey that moves no box must not undo the person's scrolling.
            let has_moved = room != self.room || plan.drawing.frames != self.plan.drawing.frames;
            (self.chart, self.room, self.plan) = (Arc::clone(look.world.map), room, plan);
            if has_moved {
                self.select(self.place());
            }
        }
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let [flags, mut drawing, foot] = self.split(area, canvas.look.world);
        details::draw_flags(canvas, flags);
        let Some(selected) = self.place() else {
            return canvas.paragraph(&mut drawing, EMPTY, canvas.look.theme.faint);
        };
        let mut sheet = Sheet::new(canvas, drawing, self.scroll);
        boxes::draw(&mut sheet, &self.chart, &self.plan, selected);
        wires::draw(&mut sheet, &self.chart, &self.plan, selected);
        boxes::draw_labels(&mut sheet, &self.chart, &self.plan, selected);
        self.draw_edges(canvas, drawing);
        details::draw(canvas, foot, &self.chart, selected);
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        let order: Vec<usize> = self.chart.layers.reading_order().collect();
        let turn = order.iter().position(|place| Some(*place) == self.place()).unwrap_or(0);
        let later = |steps: usize| order.get((turn + steps).checked_rem(order.len())?).copied();
        match nav {
            Nav::Back | Nav::Zoom => return vec![Step::Close],
            Nav::Edit => return vec![Step::Close, edit()],
            Nav::Open => {
                return match self.place().and_then(|place| go_to_owner(place, look.world)) {
                    Some(go @ Step::Focus(_)) => vec![Step::Close, go],
                    other => other.into_iter().collect(),
                };
            }
            Nav::Left => self.select(self.toward((-1, 0))),
            Nav::Right => self.select(self.toward((1, 0))),
            Nav::Up => self.select(self.toward((0, -1))),
            Nav::Down => self.select(self.toward((0, 1))),
            Nav::Next => self.select(later(1)),
            Nav::Previous => self.select(later(order.len().saturating_sub(1))),
            Nav::Top => self.select(order.first().copied()),
            Nav::Bottom => self.select(order.last().copied()),
            Nav::PageUp => self.scroll_to((self.scroll.0, self.scroll.1 - self.room.1 / 2)),
            Nav::PageDown => self.scroll_to((self.scroll.0, self.scroll.1 + self.room.1 / 2)),
            _ => {}
        }
        Vec::new()
    }

    /// Scrolls up and down, or sideways if only that is possible.
    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        let (step, (x, y)) = (WHEEL_ROWS as i32 * if nav == Nav::Up { -1 } else { 1 }, self.scroll);
        self.scroll_to(if self.plan.drawing.size.1 > self.room.1 {
            (x, y + step)
        } else {
            (x + 2 * step, y)
        });
        Vec::new()
    }

    fn click(&mut self, place: usize, look: Look) -> Vec<Step> {
        if self.place() == Some(place) {
            return self.nav(Nav::Open, look);
        }
        self.select(Some(place));
        Vec::new()
    }
}
