//! The operator's review of a hand-in: its whole diff, comments on it, and the verdict.

use ratatui::layout::Margin;

use super::actions::Checkout;
use super::findings::approval;
use super::viewer::{Source, Viewer};
use crate::app::Verb;
use crate::app::checkouts::{Comment, DraftReview};
use crate::app::merge::{Remark, SendBack};
use crate::domain::merge::{HandIn, Stage};
use crate::ui::dialogs::{Field, Form, Values, refusal, refusal_height, rule};
use crate::ui::intent::ReadOnly;
use crate::ui::prelude::*;

const COMMENT_ROWS: u16 = 3;

/// A call of the review's own, and not of its viewer.
#[derive(Clone, Copy, PartialEq)]
enum Errand {
    Comments,
    Approval,
}

pub struct Review {
    id: String,
    viewer: Viewer,
    /// The viewer shows only what has changed since the last review.
    since_review: bool,
    /// On either diff.
    comments: Vec<Comment>,
    /// The comment being written, and its text.
    writing: Option<(Comment, Editor)>,
    errand: Option<Errand>,
    is_opened: bool,
    /// It was opened to send the work back, and goes on to that once it has the comments.
    sends_back: bool,
    /// The operator has come to a verdict, so the hand-in's going is no surprise.
    has_acted: bool,
    refused: Option<Refusal>,
}

/// Sends a hand-in back, with the comments that were gathered earlier.
pub fn send_back(id: &str) -> Step {
    Step::open(Review { sends_back: true, ..Review::new(id) })
}

impl Review {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            viewer: Viewer::new(Checkout::default(), Source::HandIn(id.to_owned()), None),
            since_review: false,
            comments: Vec::new(),
            writing: None,
            errand: None,
            is_opened: false,
            sends_back: false,
            has_acted: false,
            refused: None,
        }
    }

    fn waiting<'a>(&self, look: Look<'a>) -> Option<&'a HandIn> {
        look.world.hand_ins.get(&self.id).filter(|hand_in| hand_in.is_reviewable())
    }

    /// The hand-in that was sent back before this one.
    fn earlier<'a>(&self, look: Look<'a>) -> Option<&'a HandIn> {
        look.world.hand_ins.answered_by(look.world.hand_ins.get(&self.id)?)
    }

    fn show(&mut self, since_review: bool) {
        let source = if since_review { Source::SinceReview } else { Source::HandIn };
        (self.viewer, self.since_review) =
            (Viewer::new(Checkout::default(), source(self.id.clone()), None), since_review);
        self.place_comments();
    }

    fn place_comments(&mut self) {
        self.viewer.show_comments(
            self.comments.iter().filter(|it| it.since_review == self.since_review).cloned().collect(),
        );
    }

    /// Stores a comment, if one is given, and asks for them all.
    fn exchange(&mut self, put: Option<Comment>) -> Vec<Step> {
        self.errand = Some(Errand::Comments);
        let effect = if put.is_some() { ReadOnly::Changes } else { ReadOnly::Reads };
        vec![Call { effect, ..Call::of(DraftReview { id: self.id.clone(), put }) }.awaited().into()]
    }

    /// The comment on what the cursor is on; an empty one, if there is none yet.
    fn comment_here(&self) -> Option<Comment> {
        let spot = self.viewer.spot()?;
        let blank = Comment {
            path: spot.file.name(),
            offset: spot.offset,
            line: spot.line,
            hunk: spot.hunk.map(|hunk| [hunk].into_iter().chain(spot.text).collect::<Vec<_>>().join("\n")),
            text: String::new(),
            since_review: self.since_review,
        };
        Some(self.comments.iter().find(|known| known.is_at(&blank)).cloned().unwrap_or(blank))
    }

    fn approve(&mut self, look: Look) -> Vec<Step> {
        let step = approval(&self.id, self.comments.len(), look);
        self.has_acted = true;
        if matches!(step, Step::Call(_)) {
            self.errand = Some(Errand::Approval);
        }
        vec![step]
    }

    fn refuse(&mut self, hand_in: &HandIn) -> Vec<Step> {
        self.has_acted = true;
        let (name, comments) = (hand_in.agent.short().to_owned(), &self.comments);
        let remark = |Comment { path, line, hunk, text, .. }| Remark {
            path,
            line: line.map(|it| it as usize),
            hunk,
            text,
        };
        let (id, remarks) = (self.id.clone(), Vec::from_iter(comments.iter().cloned().map(remark)));
        let (title, help) = match comments.len() {
            0 => (format!("Send back to {name}"), "what is to change"),
            count => (
                format!("Send back to {name} with {}", counted(count, "comment")),
                "anything more; it may stay empty",
            ),
        };
        let note = Field::new("Note", help).tall().required(comments.is_empty());
        let send = move |form: &mut Values| {
            Ok(SendBack { id: id.clone(), note: form.take()?, comments: remarks.clone() })
        };
        vec![Form::new(title, vec![note], send).saying(move |_| format!("Sent back to {name}"))]
    }

    /// What stands above the diff: alarms, breaches that were let through, that no test ran, or that the hand-in has moved on.
    fn notice(&self, look: Look) -> Option<String> {
        let hand_in = look.world.hand_ins.get(&self.id)?;
        match hand_in.stage {
            Stage::InReview => {
                let warnings =
                    hand_in.warnings.as_ref().map(|warnings| format!("▲ {}", warnings.replace('\n', " ")));
                warnings.or(hand_in
                    .checks
                    .as_ref()
                    .filter(|checks| checks.tests.is_empty())
                    .map(|checks| format!("▲ {checks}")))
            }
            Stage::Refused if hand_in.is_reviewable() => {
                Some(format!("▲ Refused: {}", hand_in.alarms.join("; ")))
            }
            stage => Some(format!("▲ This hand-in is now {stage}, and no longer waits for you.")),
        }
    }

    fn findings(&self, look: Look, area: Rect) -> Vec<Line<'static>> {
        let mut lines =
            self.waiting(look).map(|hand_in| super::findings::lines(hand_in, look, area)).unwrap_or_default();
        let objection = self.earlier(look).and_then(|earlier| earlier.objection.as_ref());
        lines.extend(
            objection.into_iter().flat_map(|it| super::objection::lines(it, self.since_review, look, area)),
        );
        lines
    }

    /// The areas of the findings and the notice, the viewer and what lies below.
    fn parts(&self, look: Look, mut area: Rect) -> [Rect; 3] {
        let above = self.findings(look, area).len() as u16 + u16::from(self.notice(look).is_some());
        let notice = cut_top(&mut area, above);
        let foot = refusal_height(self.refused.as_ref(), area.width)
            + self.writing.as_ref().map_or(0, |_| COMMENT_ROWS + 1);
        let rows = area.height.saturating_sub(foot);
        [notice, cut_top(&mut area, rows), area]
    }
}

impl Dialog for Review {
    fn title(&self, look: Look) -> String {
        self.viewer.title(look)
    }

    fn size(&self, _: Look, most: Size) -> Size {
        most
    }

    fn fills_screen(&self) -> bool {
        true
    }

    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        if self.writing.is_some() {
            return vec![(Nav::Open, "keep"), (Nav::Back, "cancel")];
        }
        if self.viewer.is_finding() || self.waiting(look).is_none() {
            return self.viewer.hints(look);
        }
        let has_comment = self.comment_here().is_some_and(|comment| !comment.text.is_empty());
        let own = [
            (Nav::Back, "later"),
            (Nav::Accept, "approve"),
            (Nav::Refuse, "send back"),
            (Nav::Commit, "comment"),
        ];
        own.into_iter()
            .chain(
                self.earlier(look)
                    .map(|_| (Nav::Zoom, if self.since_review { "all of it" } else { "what is new" })),
            )
            .chain(has_comment.then_some((Nav::Close, "delete it")))
            .chain(self.viewer.moves())
            .collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        if self.has_acted && self.waiting(look).is_none() {
            return vec![Step::Close];
        }
        if !std::mem::replace(&mut self.is_opened, true) {
            self.show(self.earlier(look).is_some());
            return self.exchange(None);
        }
        // One call at a time, so that each answer goes to whoever asked.
        if self.errand.is_some() { Vec::new() } else { self.viewer.refresh(look, self.parts(look, area)[1]) }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let look = canvas.look;
        let [mut notice, diff, mut foot] = self.parts(look, area);
        for line in self.findings(look, area) {
            canvas.line(cut_top(&mut notice, 1), &line);
        }
        canvas.span(notice, self.notice(look).unwrap_or_default().fg(look.theme.warning));
        self.viewer.draw(canvas, diff);
        refusal(canvas, &mut foot, self.refused.as_ref());
        if let Some((comment, editor)) = &self.writing {
            let line = comment.line.map(|line| format!(":{line}")).unwrap_or_default();
            rule(canvas, &mut foot, &format!("Comment on {}{line}", comment.path));
            canvas.tint(foot, Style::new().bg(look.theme.bar));
            editor.draw(
                canvas,
                foot.inner(Margin::new(1, 0)),
                "It goes with the others when you send the work back",
                true,
            );
        }
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        self.writing.as_mut().map(|(_, editor)| editor).or(self.viewer.editor())
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        (self.refused, self.has_acted) = (None, false);
        if let Some((comment, editor)) = &mut self.writing {
            match nav {
                Nav::Open | Nav::Submit => {
                    let comment = Comment { text: editor.text().trim().to_owned(), ..comment.clone() };
                    return self.exchange(Some(comment));
                }
                Nav::Up | Nav::Down => drop(editor.change_line(nav == Nav::Down)),
                Nav::Back => self.writing = None,
                _ => {}
            }
            return Vec::new();
        }
        let Some(hand_in) = self.waiting(look).filter(|_| !self.viewer.is_finding()) else {
            return self.viewer.nav(nav, look);
        };
        match (nav, self.comment_here()) {
            (Nav::Accept, _) => self.approve(look),
            (Nav::Refuse, _) => self.refuse(hand_in),
            (Nav::Zoom, _) if self.earlier(look).is_some() && self.viewer.is_settled() => {
                self.show(!self.since_review);
                Vec::new()
            }
            (Nav::Open, _) if self.viewer.is_on_fold() => self.viewer.nav(nav, look),
            (Nav::Open | Nav::Commit, Some(comment)) => {
                let mut editor = Editor::multiline();
                editor.insert(&comment.text);
                self.writing = Some((comment, editor));
                Vec::new()
            }
            (Nav::Close, Some(comment)) => self.exchange(Some(Comment { text: String::new(), ..comment })),
            _ => self.viewer.nav(nav, look),
        }
    }

    fn wheel(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        self.viewer.wheel(nav, look)
    }

    fn click(&mut self, row: usize, look: Look) -> Vec<Step> {
        self.viewer.click(row, look)
    }

    fn answered(&mut self, result: Result<Value>, look: Look) -> Vec<Step> {
        match (self.errand.take(), result) {
            (None, result) => return self.viewer.answered(result, look),
            (Some(_), Err(why)) => self.refused = Some(why),
            (Some(Errand::Approval), Ok(_)) => return vec![Step::Close, Step::Say("Approved".into())],
            (Some(Errand::Comments), Ok(value)) => {
                self.writing = None;
                self.comments = DraftReview::output(&value).map(|it| it.comments).unwrap_or_default();
                self.place_comments();
                if let Some(hand_in) = self.waiting(look).filter(|_| self.sends_back) {
                    return [Step::Close].into_iter().chain(self.refuse(hand_in)).collect();
                }
            }
        }
        Vec::new()
    }

    fn has_draft(&self) -> bool {
        self.writing.as_ref().is_some_and(|(comment, editor)| editor.text() != comment.text)
    }
}
