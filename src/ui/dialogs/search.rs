//! Search over the documents, by a fuzzy match on paths and headings or by their text, with a preview.

use super::pager::{Page, Stamp, document, excerpt, render_document, render_text};
use super::picker::{cut_preview, draw_list, draw_query};
use super::{ThreadView, rule};
use crate::domain::bus::ThreadId;
use crate::search::{self, Hit, Match};
use crate::ui::later::Later;
use crate::ui::prelude::*;
use crate::ui::widgets::{self, highlighted};

const LIMIT: usize = 200;
const TEXT_LIMIT: usize = 40;
/// The characters of a snippet that are kept before the first word found.
const LEAD: usize = 16;
/// From this width the preview is beside the list, and not below it.
const SIDE_BY_SIDE: u16 = 96;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Names,
    Text,
}

#[derive(Default)]
pub struct DocSearch {
    query: Editor,
    /// The query and the index's generation that `found` is for.
    searched: Option<(String, u64)>,
    /// What the person chose. Until then it is names, or the text if no name matches.
    chosen: Option<Mode>,
    mode: Mode,
    found: Vec<Match>,
    /// In the text: the hit behind each of `found`, and the search that is under way.
    hits: Vec<Hit>,
    searching: Option<Later<Result<Vec<Hit>>>>,
    refused: Option<Refusal>,
    /// Enter came before the hits did.
    is_opening: bool,
    at: usize,
    preview: Scroll,
    coming: Later<Page>,
    previewed: Option<(String, usize, Stamp)>,
}

/// The columns of the list if the preview is beside it, or else its rows.
fn list_extent(area: Rect) -> u16 {
    if area.width >= SIDE_BY_SIDE { area.width * 2 / 5 } else { (area.height * 2 / 5).max(3) }
}

/// A hit in the text as a row: its snippet from just before the first word found, under its title.
fn row(hit: Hit) -> Match {
    let Hit { path, line, title, snippet, indices, .. } = hit;
    let skipped = indices.first().map_or(0, |first| (*first as usize).saturating_sub(LEAD));
    let lead = if skipped > 0 { "…" } else { "" };
    let label = lead.chars().chain(snippet.chars().skip(skipped)).collect();
    let indices = indices.iter().map(|index| index - skipped as u32 + u32::from(skipped > 0)).collect();
    Match { path, heading: Some(title), line, label, indices }
}

impl DocSearch {
    fn find(&mut self, look: Look) {
        let (docs, query) = (look.world.docs, self.query.text());
        let names = if self.chosen == Some(Mode::Text) { Vec::new() } else { docs.fuzzy(query, LIMIT) };
        self.mode = self.chosen.unwrap_or(if names.is_empty() && !query.is_empty() {
            Mode::Text
        } else {
            Mode::Names
        });
        let (archive, query) = (look.world.archive.clone(), query.to_owned());
        self.searching = (self.mode == Mode::Text)
            .then(|| Later::new(look.world, true, move |_| archive.search(&query, TEXT_LIMIT)));
        // The last hits stay until the next have come.
        if self.mode == Mode::Names || self.hits.is_empty() {
            (self.found, self.hits) = (names, Vec::new());
        }
    }

    fn take_hits(&mut self) {
        let Some(hits) = self.searching.as_ref().and_then(Later::take) else { return };
        (self.searching, self.refused) = (None, hits.as_ref().err().cloned());
        self.hits = hits.unwrap_or_default();
        self.found = self.hits.iter().cloned().map(row).collect();
        self.at = self.at.min(self.found.len().saturating_sub(1));
    }

    /// The thread that a row is a message of.
    fn thread(&self, row: usize, look: Look) -> Option<ThreadId> {
        let named = || Some(search::thread_of(&self.found.get(row)?.path, look.world.bus)?.id().clone());
        self.hits.get(row).map_or_else(named, |hit| hit.thread.clone())
    }

    /// The text of a hit that is in no document: filed mail, or what a memory once said.
    fn passage(&self, row: usize, look: Look) -> Option<&str> {
        self.hits
            .get(row)
            .filter(|hit| look.world.docs.text(&hit.path).is_none())
            .map(|hit| hit.passage.trim())
    }

    /// Names both modes at the right of the rule under the query, and marks the one in use.
    fn draw_modes(&self, canvas: &mut Canvas, mut row: Rect) {
        let look = canvas.look;
        for (mode, name) in [(Mode::Text, "Text"), (Mode::Names, "Names")] {
            if mode == self.mode {
                canvas.push_right(&mut row, look.badge(name, look.theme.accent));
            } else {
                let cells = canvas.push_right(&mut row, look.muted(format!(" {name} ")));
                canvas.on_click(cells, widgets::Hit::Nav(Nav::Next));
            }
        }
    }

    /// Two rows for each hit: where it is, and its snippet.
    fn draw_hits(&self, canvas: &mut Canvas, mut area: Rect) {
        let (look, room) = (canvas.look, area.height / 2);
        let first = widgets::first_shown(self.at, self.found.len(), room);
        for (place, found) in self.found.iter().enumerate().skip(first).take(room.into()) {
            let whole = Rect { x: area.x.saturating_sub(1), width: area.width + 2, height: 2, ..area };
            let source = match self.thread(place, look).map(|id| look.world.bus.thread(&id)) {
                Some(Some(thread)) => look.route(thread.first()),
                Some(None) if found.path.starts_with("home:team/") => {
                    "mail from the team".fg(look.theme.faint).into()
                }
                Some(None) => "filed mail".fg(look.theme.faint).into(),
                None => format!("{}:{}", found.path, found.line).fg(look.theme.faint).into(),
            };
            let title = format!("{}  ", found.heading.as_deref().unwrap_or_default()).fg(look.theme.text);
            canvas.line(cut_top(&mut area, 1), &[title].into_iter().chain(source.spans).collect());
            let style = Style::new().fg(look.theme.accent).underlined();
            let snippet = highlighted(&look.muted(&found.label).into(), &found.indices, style);
            let mut below = cut_top(&mut area, 1);
            canvas.push(&mut below, "  ");
            canvas.line(below, &snippet);
            canvas.on_click(whole, widgets::Hit::Row(place));
            if place == self.at {
                canvas.select(whole);
            }
        }
    }
}

impl Dialog for DocSearch {
    fn title(&self, _: Look) -> String {
        "Search documents".into()
    }

    fn size(&self, _: Look, _: Size) -> Size {
        Size { cols: 156, rows: 40 }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        let other = if self.mode == Mode::Text { "search names" } else { "search text" };
        vec![
            (Nav::Open, "read"),
            (Nav::Next, other),
            (Nav::Back, "cancel"),
            (Nav::PageDown, "scroll the preview"),
        ]
    }

    fn refresh(&mut self, look: Look, mut area: Rect) -> Vec<Step> {
        let docs = look.world.docs;
        let search = (self.query.text().to_owned(), docs.generation());
        if self.searched.as_ref() != Some(&search) {
            self.find(look);
            let is_same_query =
                self.searched.replace(search).is_some_and(|(query, _)| query == self.query.text());
            self.at = if is_same_query { self.at.min(self.found.len().saturating_sub(1)) } else { 0 };
        }
        self.take_hits();
        if self.searching.is_none() && std::mem::take(&mut self.is_opening) {
            return self.click(self.at, look);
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
            let rendered = wanted.as_ref().map(|(path, line, _)| match self.passage(self.at, look) {
                Some(text) => render_text(look, text.to_owned(), 1, cols),
                None => render_document(look, path, *line, cols),
            });
            self.coming = rendered.unwrap_or_else(|| Later::ready(Page::default()));
            self.previewed = wanted;
        }
        if let Some(page) = self.coming.take() {
            (self.preview.lines, self.preview.top) = page;
        }
        self.preview.height = rows;
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let Look { theme, world, .. } = canvas.look;
        let under_query = widgets::row_of(area, 1);
        draw_query(
            canvas,
            &mut area,
            &self.query,
            if self.mode == Mode::Text { "words in documents and threads" } else { "a path or a heading" },
            format!("{} documents", world.docs.len()),
        );
        self.draw_modes(canvas, under_query);
        let Some(current) = self.found.get(self.at) else {
            let text = match world.docs.len() {
                _ if !world.docs.is_ready() => "Reading the documents…",
                0 => {
                    "No documents yet. Markdown files in the project and in .fleet/ are found as they are written."
                }
                _ if self.query.text().is_empty() => "Type the words to look for.",
                _ if self.searching.is_some() => "Searching…",
                _ => self.refused.as_ref().map_or("Nothing matches.", |refusal| &refusal.message),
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
        self.preview.draw(canvas, preview);
        if self.mode == Mode::Text {
            return self.draw_hits(canvas, list);
        }
        draw_list(canvas, list, self.at, self.found.len(), |place| {
            let found = &self.found[place];
            let label = Line::from(found.label.as_str().fg(theme.text));
            (highlighted(&label, &found.indices, Style::new().fg(theme.accent).underlined()), Line::default())
        });
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        Some(&mut self.query)
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        match nav {
            Nav::Open if self.searching.is_some() => self.is_opening = true,
            Nav::Open => return self.click(self.at, look),
            Nav::Back => return vec![Step::Close],
            Nav::PageUp | Nav::PageDown => self.preview.nav(nav),
            Nav::Next | Nav::Previous => {
                self.chosen = Some(if self.mode == Mode::Text { Mode::Names } else { Mode::Text });
                self.searched = None;
            }
            _ => self.at = moved(self.at, self.found.len().saturating_sub(1), 1, nav).unwrap_or(self.at),
        }
        Vec::new()
    }

    fn click(&mut self, row: usize, look: Look) -> Vec<Step> {
        self.at = row;
        let open = |found: &Match| match (self.thread(row, look), self.passage(row, look)) {
            (Some(thread), _) => Step::open(ThreadView::new(&thread, false)),
            (None, Some(text)) => excerpt(&found.path, text),
            (None, None) => document(&found.path, found.line),
        };
        self.found.get(row).map(open).into_iter().collect()
    }
}
