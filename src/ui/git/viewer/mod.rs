//! A diff on the whole screen, by file and by hunk.

mod paint;
mod sheet;

use self::sheet::{Kind, Sheet};
use super::actions::{self, Checkout};
use super::why::WhyView;
use crate::app::checkouts::{Comment, DiffChoice, GitDiff, GitEdit};
use crate::git::diff::Diff;
use crate::git::status::Fate;
use crate::ui::dialogs::{refusal, refusal_height};
use crate::ui::prelude::*;
use crate::ui::widgets::WHEEL_ROWS;

pub use self::sheet::Spot;

/// Clicks on the list of files are numbered from here, clear of those on rows.
const FILE_CLICKS: usize = 1 << 28;
/// The columns by which a key moves long lines.
const PAN: usize = 16;
/// The rows kept in view beyond the cursor.
const MARGIN: usize = 3;

/// Which diff.
#[derive(Clone, PartialEq)]
pub enum Source {
    Unlanded,
    Unstaged,
    Staged,
    Commit(String),
    HandIn(String),
    /// What has changed in a hand-in since it was sent back.
    SinceReview(String),
}

impl Source {
    pub fn choice(&self, checkout: &Checkout, path: Option<&str>) -> DiffChoice {
        let Checkout { agent, repo } = checkout.clone();
        let all = DiffChoice { agent, repo, path: path.map(str::to_owned), ..DiffChoice::default() };
        match self {
            Self::Unlanded => all,
            Self::Unstaged => DiffChoice { unstaged: true, ..all },
            Self::Staged => DiffChoice { staged: true, ..all },
            Self::Commit(id) => DiffChoice { commit: Some(id.clone()), ..all },
            Self::HandIn(id) => DiffChoice { hand_in: Some(id.clone()), ..all },
            Self::SinceReview(id) => DiffChoice { hand_in: Some(id.clone()), since_review: true, ..all },
        }
    }
}

/// The call that is to be made, or is awaited.
#[derive(Clone, Copy, PartialEq)]
enum Errand {
    Load,
    /// The whole of the file at this place.
    Unfold(usize),
    Stage,
}

pub struct Viewer {
    checkout: Checkout,
    source: Source,
    /// The file to start at.
    first: Option<String>,
    errand: Option<Errand>,
    is_opened: bool,
    sheet: Sheet,
    comments: Vec<Comment>,
    /// The width for which `sheet` is laid out.
    laid_out: Option<u16>,
    /// The row under the cursor, the first in view, and how many are.
    at: usize,
    top: usize,
    height: u16,
    pan: usize,
    finder: Option<Editor>,
    /// What was last looked for.
    sought: String,
    refused: Option<Refusal>,
}

impl Viewer {
    pub fn new(checkout: Checkout, source: Source, first: Option<String>) -> Self {
        Self {
            checkout,
            source,
            first,
            errand: None,
            is_opened: false,
            sheet: Sheet::default(),
            comments: Vec::new(),
            laid_out: None,
            at: 0,
            top: 0,
            height: 0,
            pan: 0,
            finder: None,
            sought: String::new(),
            refused: None,
        }
    }

    /// What the cursor is on. Every action on a line starts here.
    pub fn spot(&self) -> Option<Spot<'_>> {
        self.sheet.spot(self.at)
    }

    pub fn show_comments(&mut self, comments: Vec<Comment>) {
        while self.sheet.rows.get(self.at).is_some_and(|row| row.kind == Kind::Comment) {
            self.at -= 1;
        }
        (self.comments, self.laid_out) = (comments, None);
    }

    /// Whether it awaits no answer.
    pub fn is_settled(&self) -> bool {
        self.errand.is_none()
    }

    pub fn is_on_fold(&self) -> bool {
        self.sheet.rows.get(self.at).is_some_and(|row| row.kind == Kind::Fold)
    }

    pub fn is_finding(&self) -> bool {
        self.finder.is_some()
    }

    /// This diff, or one of its files.
    fn choice(&self, file: Option<usize>) -> DiffChoice {
        let Some(file) = file.and_then(|file| self.sheet.diff.files.get(file)) else {
            return self.source.choice(&self.checkout, None);
        };
        self.source.choice(&Checkout { repo: file.repo.clone(), ..self.checkout.clone() }, Some(&file.path))
    }

    fn read(&mut self, file: Option<usize>) -> Vec<Step> {
        self.errand = Some(file.map_or(Errand::Load, Errand::Unfold));
        vec![Call::of(GitDiff { choice: self.choice(file), tokens: true }).reading().awaited().into()]
    }

    /// The place of the file that the cursor is in.
    fn file(&self) -> usize {
        self.sheet.rows.get(self.at).map_or(0, |row| row.file)
    }

    /// Puts the cursor on a row, and that near the top.
    fn jump(&mut self, row: Option<usize>) {
        if let Some(row) = row {
            let is_title = self.sheet.rows[row].kind == Kind::Title;
            (self.at, self.top) = (row, if is_title { row } else { row.saturating_sub(MARGIN) });
        }
    }

    fn find(&mut self, text: &str) -> Vec<Step> {
        if !text.is_empty() {
            self.sought = text.to_lowercase();
        }
        let (rows, sought) = (&self.sheet.rows, &self.sought);
        let mut later = (1..=rows.len()).map(|step| (self.at + step) % rows.len());
        let found = later.find(|row| {
            rows[*row].part.start == 0 && self.sheet.text(&rows[*row]).to_lowercase().contains(sought)
        });
        self.jump(found);
        Vec::from_iter(found.is_none().then(|| Step::Say(format!("Not found: {}", self.sought))))
    }

    fn stage(&mut self, all: bool) -> Vec<Step> {
        let Some(file) = self.sheet.diff.files.get(self.file()) else { return Vec::new() };
        let paths = file.from.iter().chain([&file.path]).filter(|_| !all).cloned().collect();
        let call = self.checkout.stage(paths, self.source == Source::Staged);
        self.first = self.sheet.diff.files.get(self.file() + 1).map(|next| next.path.clone());
        self.errand = Some(Errand::Stage);
        vec![call.awaited().into()]
    }

    /// Asks about the line under the cursor; on a heading, about its file; in a commit's message, about that.
    fn why(&self) -> Option<Step> {
        let Some(Spot { file, line, .. }) = self.spot() else {
            let Source::Commit(id) = &self.source else { return None };
            return Some(WhyView::open(self.choice(Some(0)), id, None, false));
        };
        let row = self.sheet.rows.get(self.at)?;
        let old_line = (row.kind == Kind::Removed).then_some(row.numbers[0]);
        let before = old_line.is_some() || file.fate == Fate::Deleted;
        let path = file.from.as_ref().filter(|_| before).unwrap_or(&file.path);
        Some(WhyView::open(self.choice(Some(row.file)), path, line.or(old_line), before))
    }

    /// Opens the line under the cursor, or the next that is still in the file, where its author works.
    fn edit(&self, look: Look) -> Vec<Step> {
        let Some(Spot { file, .. }) = self.spot() else { return Vec::new() };
        let later = self.sheet.rows[self.at..].iter().take_while(|row| row.file == self.file());
        let line = later.map(|row| row.numbers[1]).find(|line| *line > 0).unwrap_or(1);
        let agent = match &self.source {
            Source::HandIn(id) | Source::SinceReview(id) => {
                look.world.hand_ins.get(id).map(|it| it.agent.clone())
            }
            _ => self.checkout.agent.clone(),
        };
        let over = look.focused.and_then(|pane| look.world.panes.get(pane)).map(|pane| pane.name.clone());
        let edit = GitEdit { path: file.path.clone(), line, agent, repo: file.repo.clone(), over };
        vec![look.focused.map_or(Step::Close, Step::Focus), Call::of(edit).followed().into()]
    }

    fn can_stage(&self) -> bool {
        matches!(self.source, Source::Staged | Source::Unstaged)
    }

    /// The keys for moving about, which a review has too.
    pub fn moves(&self) -> Vec<(Nav, &'static str)> {
        let unfold = self.is_on_fold().then_some((Nav::Open, "show"));
        let moves = [
            (Nav::NextHunk, "hunk"),
            (Nav::Next, "file"),
            (Nav::Why, "why"),
            (Nav::Filter, "find"),
            (Nav::Edit, "edit"),
            (Nav::Pager, "pager"),
        ];
        unfold.into_iter().chain(moves).collect()
    }
}

impl Dialog for Viewer {
    fn title(&self, look: Look) -> String {
        let whose = self.checkout.whose();
        match &self.source {
            Source::Unlanded => format!("Not merged: {whose}"),
            Source::Unstaged => format!("Not staged: {whose}"),
            Source::Staged => format!("Staged: {whose}"),
            Source::Commit(id) => format!("Commit {id:.7}"),
            Source::HandIn(id) | Source::SinceReview(id) => {
                look.world.hand_ins.get(id).map_or_else(String::new, |hand_in| {
                    format!("{} hands in: {}", hand_in.agent.short(), hand_in.title)
                })
            }
        }
    }

    fn size(&self, _: Look, most: Size) -> Size {
        most
    }

    fn fills_screen(&self) -> bool {
        true
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        let own: &[_] = match self.source {
            _ if self.is_finding() => return vec![(Nav::Open, "find"), (Nav::Back, "cancel")],
            Source::Unstaged => {
                &[(Nav::Stage, "stage file"), (Nav::StageAll, "all"), (Nav::Commit, "commit")]
            }
            Source::Staged => {
                &[(Nav::Stage, "unstage file"), (Nav::StageAll, "all"), (Nav::Commit, "commit")]
            }
            _ => &[],
        };
        [&[(Nav::Back, "back")], own, &self.moves()].concat()
    }

    fn refresh(&mut self, _: Look, area: Rect) -> Vec<Step> {
        if !std::mem::replace(&mut self.is_opened, true) {
            return self.read(None);
        }
        let foot = refusal_height(self.refused.as_ref(), area.width) + u16::from(self.is_finding());
        let lines =
            paint::parts(Rect { height: area.height.saturating_sub(foot), ..area }, &self.sheet).lines;
        if self.laid_out.replace(lines.width) != Some(lines.width) {
            let current = self.sheet.rows.get(self.at).cloned();
            self.sheet.lay_out(&self.comments, lines.width.saturating_sub(1), self.pan == 0);
            let found =
                current.and_then(|current| self.sheet.rows.iter().position(|row| row.is_of(&current)));
            self.at = found.unwrap_or(self.at);
        }
        if let Some(first) = self.first.take_if(|_| self.errand.is_none()) {
            let file = self.sheet.diff.files.iter().position(|file| file.path == first);
            self.jump(file.map(|file| self.sheet.titles[file]));
        }
        let (count, height) = (self.sheet.rows.len(), usize::from(lines.height));
        self.height = lines.height;
        self.at = self.at.min(count.saturating_sub(1));
        let lowest = (self.at + MARGIN.min(height / 3) + 1).saturating_sub(height);
        self.top = self.top.max(lowest).min(self.at).min(count.saturating_sub(height));
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        refusal(canvas, &mut area, self.refused.as_ref());
        if let Some(finder) = &self.finder {
            area.height = area.height.saturating_sub(1);
            let mut row = Rect { y: area.bottom(), height: 1, ..area };
            canvas.push(&mut row, canvas.look.key("/ "));
            finder.draw(
                canvas,
                row,
                if self.sought.is_empty() { "text, or a file's name" } else { &self.sought },
                true,
            );
        }
        if self.laid_out.is_some() {
            self.paint(canvas, area);
        }
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        self.finder.as_mut()
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        self.refused = None;
        if let Some(finder) = self.finder.take() {
            return if nav == Nav::Open { self.find(finder.text()) } else { Vec::new() };
        }
        let (rows, titles, at) = (&self.sheet.rows, &self.sheet.titles, self.at);
        let is_hunk = |row: &usize| matches!(rows[*row].kind, Kind::Hunk | Kind::Fold);
        match nav {
            Nav::Back => return vec![Step::Close],
            Nav::Open if self.is_on_fold() => return self.read(Some(self.file())),
            Nav::Pager => {
                let repo = self.sheet.diff.files.get(self.file()).and_then(|file| file.repo.clone());
                let checkout =
                    Checkout { repo: repo.or(self.checkout.repo.clone()), ..self.checkout.clone() };
                // Going to a pane closes the dialogs below too, which would lie over the pager.
                let leave = look.focused.map_or(Step::Close, Step::Focus);
                return vec![leave, actions::page(self.source.choice(&checkout, None))];
            }
            Nav::Stage | Nav::StageAll if self.can_stage() => return self.stage(nav == Nav::StageAll),
            Nav::Commit if self.can_stage() => return vec![Step::Close, self.checkout.commit(false)],
            Nav::Why => return self.why().into_iter().collect(),
            Nav::Filter => self.finder = Some(Editor::default()),
            Nav::NextHunk => self.jump((at + 1..rows.len()).find(is_hunk)),
            Nav::PreviousHunk => self.jump((0..at.min(rows.len())).rfind(is_hunk)),
            Nav::Next => self.jump(titles.iter().copied().find(|title| *title > at)),
            Nav::Previous => self.jump(titles.iter().copied().rfind(|title| *title < at)),
            Nav::Left | Nav::Right => {
                let pan = if nav == Nav::Left { self.pan.saturating_sub(PAN) } else { self.pan + PAN };
                // Lines wrap only while they are not moved sideways.
                self.laid_out = self.laid_out.filter(|_| pan.min(self.pan) > 0 || pan == self.pan);
                self.pan = pan;
            }
            Nav::Edit => return self.edit(look),
            _ => {
                let step = |from| moved(from, rows.len().saturating_sub(1), self.height, nav).unwrap_or(from);
                let turns_page = matches!(nav, Nav::PageUp | Nav::PageDown);
                (self.at, self.top) = (step(at), if turns_page { step(self.top) } else { self.top });
            }
        }
        Vec::new()
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        let by = if nav == Nav::Up { -WHEEL_ROWS } else { WHEEL_ROWS } as isize;
        (self.at, self.top) = (self.at.saturating_add_signed(by), self.top.saturating_add_signed(by));
        Vec::new()
    }

    fn click(&mut self, row: usize, look: Look) -> Vec<Step> {
        match row.checked_sub(FILE_CLICKS) {
            Some(file) => self.jump(self.sheet.titles.get(file).copied()),
            None => self.at = row,
        }
        if self.is_on_fold() && !self.is_finding() { self.nav(Nav::Open, look) } else { Vec::new() }
    }

    fn answered(&mut self, result: Result<Value>, _: Look) -> Vec<Step> {
        let errand = self.errand.take();
        let diff: Diff = match result {
            Ok(_) if errand == Some(Errand::Stage) => return self.read(None),
            Ok(value) => serde_json::from_value(value).unwrap_or_default(),
            Err(why) => {
                (self.refused, self.first) = (Some(why), None);
                return Vec::new();
            }
        };
        self.laid_out = None;
        let Some(Errand::Unfold(place)) = errand else {
            self.sheet = Sheet::default();
            self.sheet.diff = diff;
            return Vec::new();
        };
        let file = &mut self.sheet.diff.files[place];
        if let Some(whole) = diff.files.into_iter().find(|whole| whole.path == file.path) {
            (file.hunks, file.cut, file.tokens) = (whole.hunks, whole.cut, whole.tokens);
        }
        let lines = counted(file.hunks.matches('\n').count(), "line");
        Vec::from_iter(
            file.cut.then(|| Step::Say(format!("Only its first {lines} fit here; your pager has the rest"))),
        )
    }
}
