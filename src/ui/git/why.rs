//! The commits and threads behind a file, a line or a commit. Each row opens.

use super::open_commit;
use crate::app::checkouts::{DiffChoice, Why};
use crate::domain::provenance::{Story, Traced};
use crate::ui::dialogs::{ThreadView, refusal, rule};
use crate::ui::prelude::*;
use crate::ui::widgets::first_shown;

const WIDTH: u16 = 92;

pub struct WhyView {
    title: String,
    /// Until it is made.
    call: Option<Call>,
    story: Option<Story>,
    refused: Option<Refusal>,
    /// Among the commits, and then the threads.
    at: usize,
}

/// A row of the dialog.
enum Row {
    Rule(&'static str),
    Note(String),
    /// Its place, and its two ends.
    Entry(usize, Line<'static>, Line<'static>),
}

impl WhyView {
    /// For a file of the diff that `diff` chooses, on its old side if `before`; or for that diff's commit.
    pub fn open(diff: DiffChoice, path: &str, line: Option<u32>, before: bool) -> Step {
        let title = match line {
            _ if diff.commit.as_deref() == Some(path) => format!("Why {path:.7}"),
            Some(line) => format!("Why {path}:{line}"),
            None => format!("Why {path}"),
        };
        let why = Why { path: path.to_owned(), line, folder: None, diff: Some(diff), before };
        let call = Some(Call::of(why).reading().awaited());
        Step::open(Self { title, call, story: None, refused: None, at: 0 })
    }

    fn rows(&self, look: Look) -> Vec<Row> {
        let Some(story) = &self.story else { return Vec::new() };
        let theme = look.theme;
        let mut rows = vec![Row::Rule("Commits")];
        for (place, traced) in story.commits.iter().enumerate() {
            let Traced { commit, subject, author, agent, at, lines, url, .. } = traced;
            let who = agent.clone().map_or(look.muted(author), |agent| look.party(&Party::Agent(agent)));
            let left =
                vec![format!("{commit:.7} ").fg(theme.info), who, format!(" {subject}").fg(theme.text)];
            let share = (story.line.is_none() && *lines > 0).then(|| counted(*lines, "line") + "  ");
            let right = (share.unwrap_or_default() + &look.world.clock(*at)).fg(theme.faint);
            rows.push(Row::Entry(place, left.into(), right.into()));
            let notes: Vec<_> = traced.descent().into_iter().chain(url.clone()).collect();
            rows.extend((!notes.is_empty()).then(|| Row::Note(format!("        {}", notes.join(" · ")))));
        }
        rows.extend((story.more > 0).then(|| Row::Note(format!("and {} older", story.more))));
        let uncommitted = format!("{} not committed", counted(story.uncommitted, "line"));
        rows.extend((story.uncommitted > 0).then_some(Row::Note(uncommitted)));
        rows.extend([Row::Note(String::new()), Row::Rule("Threads")]);
        for (place, reason) in (story.commits.len()..).zip(&story.threads) {
            let route = look.world.bus.thread(&reason.thread).map(|thread| look.route(thread.first()));
            let left = route.unwrap_or_default() + format!("  {}", reason.subject).fg(theme.text);
            rows.push(Row::Entry(place, left, reason.link.words().fg(theme.faint).into()));
        }
        rows.extend(story.threads.is_empty().then(|| Row::Note("No thread is linked to it.".into())));
        rows
    }
}

impl Dialog for WhyView {
    fn title(&self, _: Look) -> String {
        self.title.clone()
    }

    fn size(&self, look: Look, _: Size) -> Size {
        Size { cols: WIDTH, rows: self.rows(look).len().clamp(5, 99) as u16 }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        vec![(Nav::Open, "open"), (Nav::Back, "back")]
    }

    fn refresh(&mut self, _: Look, _: Rect) -> Vec<Step> {
        self.call.take().map(Step::Call).into_iter().collect()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        refusal(canvas, &mut area, self.refused.as_ref());
        let rows = self.rows(canvas.look);
        let current = rows.iter().position(|row| matches!(row, Row::Entry(place, ..) if *place == self.at));
        let first = first_shown(current.unwrap_or(0), rows.len(), area.height);
        for row in rows.into_iter().skip(first).take(area.height.into()) {
            match row {
                Row::Rule(label) => rule(canvas, &mut area, label),
                Row::Note(text) => drop(canvas.span(cut_top(&mut area, 1), text.fg(canvas.look.theme.faint))),
                Row::Entry(place, left, right) => {
                    let mut line = cut_top(&mut area, 1);
                    let whole = Rect { x: line.x.saturating_sub(1), width: line.width + 2, ..line };
                    canvas.push_right(&mut line, right);
                    canvas.line(Rect { width: line.width.saturating_sub(1), ..line }, &left);
                    canvas.on_click(whole, Hit::Row(place));
                    if place == self.at {
                        canvas.select(whole);
                    }
                }
            }
        }
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        let count = self.story.as_ref().map_or(0, |story| story.commits.len() + story.threads.len());
        match nav {
            Nav::Back => return vec![Step::Close],
            Nav::Open => return self.click(self.at, look),
            _ => self.at = moved(self.at, count.saturating_sub(1), 10, nav).unwrap_or(self.at),
        }
        Vec::new()
    }

    fn click(&mut self, row: usize, _: Look) -> Vec<Step> {
        let Some(story) = &self.story else { return Vec::new() };
        self.at = row;
        Vec::from_iter(match row.checked_sub(story.commits.len()) {
            None => Some(open_commit(&story.commits[row].commit)),
            Some(nth) => {
                story.threads.get(nth).map(|reason| Step::open(ThreadView::new(&reason.thread, false)))
            }
        })
    }

    fn answered(&mut self, result: Result<Value>, _: Look) -> Vec<Step> {
        match result {
            Ok(value) => self.story = serde_json::from_value(value).ok(),
            Err(why) => self.refused = Some(why),
        }
        Vec::new()
    }
}
