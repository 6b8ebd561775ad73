//! Long text to scroll through and search: a document, a result, the keys.

use crate::app::layout::EditDocument;
use crate::search;
use crate::ui::later::{Later, QUICK_TEXT};
use crate::ui::markdown;
use crate::ui::prelude::*;

/// Lines longer than this are hard to read.
const READABLE: u16 = 100;

/// Lines, and the one to start at.
pub type Page = (Vec<Line<'static>>, usize);

/// The page at a width.
type Render = Box<dyn Fn(Look, u16) -> Later<Page>>;

/// All on which rendered text depends. While it stays the same, the text need not be rendered again.
#[derive(PartialEq)]
pub struct Stamp(u16, u64, Theme, bool);

impl Stamp {
    pub fn new(look: Look, cols: u16, version: u64) -> Self {
        Self(cols, version, look.theme.clone(), look.is_ascii())
    }
}

/// The text of one record, which is rendered again only when that, or its stamp, changes.
pub struct Rendered<T> {
    pub scroll: Scroll,
    of: Option<(T, Stamp)>,
}

impl<T: Clone + PartialEq> Rendered<T> {
    pub fn new() -> Self {
        Self { scroll: Scroll::default(), of: None }
    }

    pub fn is_of(&self, record: &T) -> bool {
        self.of.as_ref().is_some_and(|(shown, _)| shown == record)
    }

    pub fn refresh(
        &mut self,
        record: &T,
        stamp: Stamp,
        rows: u16,
        render: impl FnOnce() -> Vec<Line<'static>>,
    ) {
        if self.of.as_ref().is_none_or(|(shown, at)| shown != record || *at != stamp) {
            (self.scroll.lines, self.of) = (render(), Some((record.clone(), stamp)));
        }
        self.scroll.height = rows;
    }
}

pub struct Pager {
    title: String,
    render: Render,
    coming: Later<Page>,
    cols: u16,
    is_fitted: bool,
    /// The document that it shows, which can be edited.
    path: Option<String>,
    stamp: Option<Stamp>,
    scroll: Scroll,
    find: Editor,
    is_finding: bool,
    /// The row last found.
    found: Option<usize>,
}

impl Pager {
    pub fn new(title: &str, cols: u16, render: Render) -> Self {
        Self {
            title: title.to_owned(),
            render,
            coming: Later::default(),
            cols,
            is_fitted: false,
            path: None,
            stamp: None,
            scroll: Scroll::default(),
            find: Editor::default(),
            is_finding: false,
            found: None,
        }
    }

    /// One that is only as high as its text.
    pub fn fitted(title: &str, cols: u16, render: impl Fn(Look, u16) -> Page + 'static) -> Self {
        Self {
            is_fitted: true,
            ..Self::new(title, cols, Box::new(move |look, cols| Later::ready(render(look, cols))))
        }
    }

    pub fn text(title: &str, text: String) -> Self {
        let cols = text.lines().map(width).max().unwrap_or(0).clamp(44, 160);
        let render = move |_: Look, cols| (wrap(&text, cols).into_iter().map(Line::from).collect(), 0);
        Self::fitted(title, cols, render)
    }

    fn matches(&self, row: usize) -> bool {
        let text = self.find.text();
        !text.trim().is_empty()
            && self.scroll.lines.get(row).is_some_and(|line| has_words(&line.to_string(), text))
    }

    fn find_next(&mut self, forward: bool) -> Vec<Step> {
        let count = self.scroll.lines.len();
        let from = self.found.unwrap_or((self.scroll.top.min(count) + count).saturating_sub(1));
        let mut rows = (1..=count).map(|step| (from + if forward { step } else { count - step }) % count);
        self.found = rows.find(|row| self.matches(*row));
        match self.found {
            Some(row) => self.scroll.top = row.saturating_sub(2),
            None if self.find.text().is_empty() => {}
            None => return vec![Step::Say(format!("Not found: {}", self.find.text()))],
        }
        Vec::new()
    }
}

/// A document as markdown at this width, and the row of one of its lines.
pub(super) fn render_document(look: Look, path: &str, line: usize, cols: u16) -> Later<Page> {
    let Some(text) = look.world.docs.text(path) else {
        return Later::ready((
            vec![look.muted("This document is gone, or is not one that fleet reads.").into()],
            0,
        ));
    };
    // Markdown would run a message's headers together. Two spaces end a line.
    let headers = search::thread_of(path, look.world.bus)
        .map_or(0, |_| text.lines().take_while(|line| !line.is_empty()).count());
    render_text(look, text.replacen('\n', "  \n", headers), line, cols)
}

pub(super) fn render_text(look: Look, text: String, line: usize, cols: u16) -> Later<Page> {
    let (theme, glyphs) = (look.theme.clone(), look.glyphs());
    Later::new(look.world, text.len() > QUICK_TEXT, move |_| {
        let rendered = markdown::render(&text, cols, &theme, glyphs);
        let row = rendered.row_of(line);
        (rendered.lines, row)
    })
}

/// Opens some markdown that is in no file.
pub(super) fn excerpt(title: &str, text: &str) -> Step {
    let text = text.to_owned();
    Step::open(Pager::new(
        title,
        READABLE,
        Box::new(move |look: Look, cols| render_text(look, text.clone(), 1, cols)),
    ))
}

/// Opens a document at a line. It follows the file as that changes.
pub fn document(path: &str, line: usize) -> Step {
    let own = path.to_owned();
    let render = move |look: Look, cols| render_document(look, &own, line, cols);
    Step::open(Pager { path: Some(path.to_owned()), ..Pager::new(path, READABLE, Box::new(render)) })
}

impl Dialog for Pager {
    fn title(&self, _: Look) -> String {
        self.title.clone()
    }

    fn size(&self, look: Look, most: Size) -> Size {
        let rows = match &self.stamp {
            _ if !self.is_fitted => usize::MAX,
            Some(_) => self.scroll.lines.len(),
            None => (self.render)(look, self.cols.min(most.cols)).take().map_or(0, |page| page.0.len()),
        };
        Size { cols: self.cols, rows: u16::try_from(rows.max(3)).unwrap_or(u16::MAX) }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        let find = if self.find.text().is_empty() && !self.is_finding {
            (Nav::Filter, "find")
        } else {
            (Nav::Open, "next match")
        };
        let edit = self.path.as_ref().map(|_| (Nav::Edit, "edit"));
        [(Nav::Back, "back"), find].into_iter().chain(edit).collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        self.scroll.height = area.height.saturating_sub(self.is_finding.into());
        let stamp =
            Stamp::new(look, area.width, self.path.as_ref().map_or(0, |_| look.world.docs.generation()));
        if self.stamp.as_ref() != Some(&stamp) {
            (self.coming, self.stamp) = ((self.render)(look, area.width), Some(stamp));
        }
        if let Some((lines, start)) = self.coming.take()
            && std::mem::replace(&mut self.scroll.lines, lines).is_empty()
        {
            self.scroll.top = start;
        }
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let (text, theme) = (cut_top(&mut area, self.scroll.height), canvas.look.theme);
        self.scroll.draw(canvas, text);
        for (row, number) in
            (0..text.height).zip(self.scroll.first()..).filter(|(_, number)| self.matches(*number))
        {
            let style = Style::new().bg(theme.selection);
            canvas.tint(row_of(text, row), if self.found == Some(number) { style.bold() } else { style });
            canvas.span(Rect { x: text.x.saturating_sub(1), ..row_of(text, row) }, "▌".fg(theme.warning));
        }
        if self.is_finding {
            canvas.push(&mut area, canvas.look.key("/"));
            self.find.draw(canvas, area, "", true);
        }
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        self.is_finding.then_some(&mut self.find)
    }

    fn character(&mut self, c: char, _: Look) -> Option<Vec<Step>> {
        (self.found.is_some() && matches!(c, 'n' | 'N')).then(|| self.find_next(c == 'n'))
    }

    fn nav(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        match (nav, &self.path) {
            (Nav::Back, _) if self.is_finding => (self.is_finding, self.find) = (false, Editor::default()),
            (Nav::Back, _) => return vec![Step::Close],
            (Nav::Filter, _) => (self.is_finding, self.find, self.found) = (true, Editor::default(), None),
            (Nav::Open | Nav::Next | Nav::Previous, _) => {
                self.is_finding = false;
                return self.find_next(nav != Nav::Previous);
            }
            (Nav::Edit, Some(path)) => {
                return vec![Step::Close, Call::of(EditDocument { path: path.to_owned() }).followed().into()];
            }
            _ => self.scroll.nav(nav),
        }
        Vec::new()
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        self.scroll.wheel(nav);
        Vec::new()
    }
}
