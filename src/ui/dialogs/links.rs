//! The commit ids in a thread's text, as links.

use crate::domain::bus::mentions::commit_ids;
use crate::ui::git::open_commit;
use crate::ui::prelude::*;

pub struct Link {
    row: usize,
    col: u16,
    id: String,
}

impl Link {
    /// What looks like a commit in one row.
    pub fn all_in(row: usize, line: &Line) -> Vec<Self> {
        let text = line.to_string();
        commit_ids(&text).map(|(at, id)| Self { row, col: width(&text[..at]), id: id.to_owned() }).collect()
    }
}

#[derive(Default)]
pub struct Links {
    all: Vec<Link>,
    chosen: Option<usize>,
}

impl Links {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// An id of only digits or only letters is no link, unless that commit was handed in.
    pub fn set(&mut self, mut all: Vec<Link>, look: Look) {
        let is_handed_in = |id: &str| {
            let parts = look.world.hand_ins.iter().rev().take(100).flat_map(|hand_in| &hand_in.parts);
            parts.flat_map(|part| part.commits.iter().chain(&part.landed)).any(|known| known.starts_with(id))
        };
        let is_mixed = |id: &str| id.contains(char::is_numeric) && id.contains(char::is_alphabetic);
        all.retain(|link| is_mixed(&link.id) || is_handed_in(&link.id));
        self.all = all;
    }

    /// The one that was chosen, or else the first that is not above the view, or else the last.
    fn current(&self, scroll: &Scroll) -> Option<usize> {
        let in_view = || self.all.iter().position(|link| link.row >= scroll.first());
        self.chosen.filter(|at| *at < self.all.len()).or_else(in_view).or(self.all.len().checked_sub(1))
    }

    pub fn has_choice(&self) -> bool {
        self.chosen.is_some()
    }

    pub fn drop_choice(&mut self) {
        self.chosen = None;
    }

    /// Chooses the next or the previous one, and brings it into view.
    pub fn step(&mut self, forward: bool, scroll: &mut Scroll) {
        let (Some(at), count) = (self.current(scroll), self.all.len()) else { return };
        let at = if self.has_choice() { (at + if forward { 1 } else { count - 1 }) % count } else { at };
        self.chosen = Some(at);
        let row = self.all[at].row;
        scroll.top = scroll.first().max((row + 1).saturating_sub(scroll.height.into())).min(row);
    }

    /// Opens the one at `place`, or with none the current one.
    pub fn open(&self, place: Option<usize>, scroll: &Scroll) -> Vec<Step> {
        let link = place.or_else(|| self.current(scroll)).and_then(|at| self.all.get(at));
        link.map(|link| open_commit(&link.id)).into_iter().collect()
    }

    /// Marks those in view, over the text that `scroll` has drawn in `area`.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect, scroll: &Scroll) {
        for (place, link) in self.all.iter().enumerate() {
            let row = link.row.checked_sub(scroll.first()).filter(|row| *row < usize::from(area.height));
            let Some(row) = row else { continue };
            let line = row_of(area, row as u16);
            let cells = Rect { x: line.x.saturating_add(link.col), width: width(&link.id), ..line };
            let style = Style::new().fg(canvas.look.theme.info).underlined();
            let cells = cells.intersection(area);
            canvas.tint(cells, if self.chosen == Some(place) { style.reversed() } else { style });
            canvas.on_click(cells, Hit::Row(place));
        }
    }
}
