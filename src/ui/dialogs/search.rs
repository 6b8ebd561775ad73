//! Fuzzy search over the documents' paths and headings, with a preview.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;

use super::pager::{Stamp, document, render_document};
use super::picker::{cut_preview, draw_list, draw_query};
use super::{Dialog, rule};
use crate::search::Match;
use crate::term::Size;
use crate::ui::intent::Step;
use crate::ui::look::Look;
use crate::ui::prefs::Nav;
use crate::ui::widgets::{Canvas, Editor, Scroll, cut_top, highlighted, moved};

const LIMIT: usize = 200;
/// From this width the preview is beside the list, and not below it.
const SIDE_BY_SIDE: u16 = 96;

#[derive(Default)]
pub struct DocSearch {
    query: Editor,
    /// The query and the index's generation that `found` is for.
    searched: Option<(String, u64)>,
    found: Vec<Match>,
    at: usize,
    preview: Scroll,
    previewed: Option<(String, usize, Stamp)>,
}

/// The columns of the list if the preview is beside it, or else its rows.
fn list_extent(area: Rect) -> u16 {
    if area.width >= SIDE_BY_SIDE { area.width * 2 / 5 } else { (area.height * 2 / 5).max(3) }
}

impl Dialog for DocSearch {
    fn title(&self, _: Look) -> String {
        "Search documents".into()
    }

    fn size(&self, _: Look, _: Size) -> Size {
        Size { cols: 156, rows: 40 }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        vec![(Nav::Open, "read"), (Nav::Back, "cancel"), (Nav::PageDown, "scroll the preview")]
    }

    fn refresh(&mut self, look: Look, mut area: Rect) -> Vec<Step> {
        let docs = look.world.docs;
        let search = (self.query.text().to_owned(), docs.generation());
        if self.searched.as_ref() != Some(&search) {
            self.found = docs.fuzzy(&search.0, LIMIT);
            let is_same_query =
                self.searched.replace(search).is_some_and(|(query, _)| query == self.query.text());
            self.at = if is_same_query { self.at.min(self.found.len().saturating_sub(1)) } else { 0 };
        }
        cut_top(&mut area, 2);
        let (cols, rows) = match area.width >= SIDE_BY_SIDE {
            true => (area.width - list_extent(area) - 3, area.height),
            false => (area.width, area.height.saturating_sub(list_extent(area) + 1)),
        };
        let wanted = self
            .found
            .get(self.at)
            .map(|found| (found.path.to_string(), found.line, Stamp::new(look, cols, docs.generation())));
        if wanted != self.previewed {
            let rendered = wanted.as_ref().map(|(path, line, _)| render_document(look, path, *line, cols));
            (self.preview.lines, self.preview.top) = rendered.unwrap_or_default();
            self.previewed = wanted;
        }
        self.preview.height = rows;
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let Look { theme, world, .. } = canvas.look;
        draw_query(
            canvas,
            &mut area,
            &self.query,
            "a path or a heading",
            format!("{} documents", world.docs.len()),
        );
        let Some(current) = self.found.get(self.at) else {
            let text = match world.docs.len() {
                _ if !world.docs.is_ready() => "Reading the documents…",
                0 => {
                    "No documents yet. Markdown files in the project and in .fleet/ are found as they are written."
                }
                _ => "Nothing matches.",
            };
            return canvas.paragraph(&mut area, text, theme.faint);
        };
        let extent = list_extent(area);
        let (list, preview) = if area.width >= SIDE_BY_SIDE {
            let preview = cut_preview(canvas, &mut area, extent);
            (area, preview)
        } else {
            let list = cut_top(&mut area, extent);
            rule(canvas, &mut area, &current.path);
            (list, area)
        };
        draw_list(canvas, list, self.at, self.found.len(), |place| {
            let found = &self.found[place];
            let label = Line::from(found.label.as_str().fg(theme.text));
            (highlighted(&label, &found.indices, Style::new().fg(theme.accent).underlined()), Line::default())
        });
        self.preview.draw(canvas, preview);
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        Some(&mut self.query)
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        match nav {
            Nav::Open => return self.click(self.at, look),
            Nav::Back => return vec![Step::Close],
            Nav::PageUp | Nav::PageDown => self.preview.nav(nav),
            Nav::Next => return self.nav(Nav::Down, look),
            Nav::Previous => return self.nav(Nav::Up, look),
            _ => self.at = moved(self.at, self.found.len().saturating_sub(1), 1, nav).unwrap_or(self.at),
        }
        Vec::new()
    }

    fn click(&mut self, row: usize, _: Look) -> Vec<Step> {
        self.at = row;
        self.found.get(row).map(|found| document(&found.path, found.line)).into_iter().collect()
    }
}
