//! The queue of all that needs the operator. One key settles each.

use super::picker::{draw_list, draw_pane};
use super::thread::choose_option;
use super::{ThreadView, refusal, refusal_height, rule};
use crate::app::Verb;
use crate::app::agents::{ApproveAgent, MoveAgents, RejectAgent};
use crate::app::checkouts::DraftReview;
use crate::app::control::{AnswerPermission, Dismiss, Resume, Trust};
use crate::app::mail::{CloseThread, ReadThread, ReleaseMail};
use crate::app::merge::{CancelHandIn, RetryHandIn};
use crate::app::ownership::GrantAccess;
use crate::app::throttle::AllowSpending;
use crate::domain::Span;
use crate::domain::attention::{Need, NeedKind};
use crate::ui::git;
use crate::ui::prelude::*;
use crate::ui::tasks::{self, TaskView};

const WIDTH: u16 = 96;
const MOST_ROWS: u16 = 7;
/// The rows asked for to show the pane in which a dialog is open.
const SCREEN_ROWS: usize = 14;
/// How long yes is ignored after another need slid under the cursor: the key was meant for the one before.
const WARY: Span = Span(Duration::from_millis(500));
/// Clicks on a question's options are numbered from here, clear of those on the queue.
const OPTIONS: usize = 1 << 24;

#[derive(Default)]
pub struct Needs {
    /// The id of the need under the cursor.
    selected: Option<String>,
    at: usize,
    detail: Scroll,
    /// The need that `detail` is for, and its width.
    shown: Option<(Need, u16)>,
    /// The operator has acted on the selected need, so its going is no surprise.
    has_acted: bool,
    /// The hand-in whose comments are awaited.
    approving: Option<String>,
    wary_until: Timestamp,
    refused: Option<Refusal>,
}

impl Needs {
    pub fn at(id: Option<&str>) -> Self {
        Self { selected: id.map(str::to_owned), ..Self::default() }
    }

    /// The need under the cursor, unless it has gone since it was drawn.
    fn current<'a>(&self, look: Look<'a>) -> Option<&'a Need> {
        look.world.needs.iter().find(|need| Some(&need.id) == self.selected.as_ref())
    }

    fn select(&mut self, at: usize, look: Look) {
        (self.at, self.selected) = (at, look.world.needs.get(at).map(|need| need.id.clone()));
        (self.refused, self.has_acted) = (None, false);
    }

    fn list_height(look: Look, area: Rect) -> u16 {
        (look.world.needs.len().min(MOST_ROWS.into()) as u16).min((area.height / 3).max(1))
    }

    fn settle(&mut self, call: Call, look: Look) -> Vec<Step> {
        if look.world.now < self.wary_until {
            return vec![Step::Say("The queue has just changed: look, then press again".into())];
        }
        self.has_acted = true;
        if let Some(NeedKind::Review { id }) = self.current(look).map(|need| &need.kind) {
            self.approving = (call.verb == DraftReview::NAME).then(|| id.to_string());
        }
        vec![call.awaited().into()]
    }
}

/// The keys that a need takes, each with its meaning and what it does.
fn answers(need: &Need, look: Look) -> Vec<(Nav, &'static str, Step)> {
    let dismiss = || (Nav::Close, "dismiss", Dismiss { id: need.id.clone() }.into());
    let mut answers = match &need.kind {
        NeedKind::Dialog { answerable: false, .. } => {
            let keypad = look.world.pane_of(need).map(|pane| Step::open(super::keypad::Keypad::new(pane.id)));
            keypad.map(|step| (Nav::Reply, "answer here", step)).into_iter().collect()
        }
        NeedKind::Dialog { pane, .. } => vec![
            (Nav::Accept, "allow", AnswerPermission { name: pane.clone(), allow: true }.into()),
            (Nav::Refuse, "deny", AnswerPermission { name: pane.clone(), allow: false }.into()),
        ],
        NeedKind::Question { thread, .. } => vec![
            (Nav::Open, "answer in words", Step::open(ThreadView::new(thread, true))),
            (Nav::Close, "close unanswered", CloseThread { thread: thread.to_string() }.into()),
        ],
        NeedKind::Mail { thread } => vec![
            (Nav::Open, "read", Step::open(ThreadView::new(thread, false))),
            (Nav::Reply, "reply", Step::open(ThreadView::new(thread, true))),
            (Nav::Close, "mark read", ReadThread { thread: thread.to_string() }.into()),
        ],
        NeedKind::Proposal { prefix } => vec![
            (Nav::Accept, "approve", ApproveAgent { prefix: prefix.clone() }.into()),
            (Nav::Refuse, "reject", RejectAgent { prefix: prefix.clone() }.into()),
        ],
        NeedKind::Trust { digest } => vec![(Nav::Accept, "trust", Trust { digest: digest.clone() }.into())],
        NeedKind::Paused { agents: [one, other] } => {
            vec![(Nav::Accept, "release", ReleaseMail { one: one.clone(), other: other.clone() }.into())]
        }
        NeedKind::Breach { prefix, path } => vec![
            (
                Nav::Accept,
                "grant",
                GrantAccess { to: prefix.clone(), paths: vec![path.clone()], conditions: None }.into(),
            ),
            dismiss(),
        ],
        NeedKind::Budget { stopped } => {
            let allow =
                (Nav::Accept, "allow more", AllowSpending { agent: need.agent.clone(), more: None }.into());
            let chart = (Nav::Open, "see the usage", Step::open(super::UsageChart::default()));
            [allow, chart].into_iter().chain((!stopped).then(dismiss)).collect()
        }
        NeedKind::Resume => vec![(Nav::Accept, "resume", Resume {}.into()), dismiss()],
        NeedKind::Claim { resource, holder } => {
            vec![(Nav::Accept, "end the claim in its way", super::release_claim(resource, holder)), dismiss()]
        }
        NeedKind::Issue { issue } => {
            vec![(Nav::Open, "read, hand over or close", Step::open(super::IssueView::new(issue))), dismiss()]
        }
        NeedKind::Review { id } => vec![
            (Nav::Open, "read the diff", Step::open(git::Review::new(id))),
            // The approval follows, once it is known whether it would leave comments unsent.
            (
                Nav::Accept,
                "approve",
                Call::of(DraftReview { id: id.to_string(), put: None }).reading().into(),
            ),
            (Nav::Refuse, "send back", git::send_back(id)),
        ],
        NeedKind::Task { task } => {
            let open = (Nav::Open, "read", Step::open(TaskView::new(task)));
            let own = look.world.tasks.get(task).into_iter().flat_map(|task| {
                let keys = tasks::keys(task, look.world).into_iter();
                keys.filter_map(|(nav, meaning)| Some((nav, meaning, tasks::act(nav, task, look.world)?)))
            });
            [open].into_iter().chain(own).collect()
        }
        NeedKind::Blocked { id } => vec![
            (Nav::Accept, "try again", RetryHandIn { id: id.to_string() }.into()),
            (Nav::Refuse, "cancel the hand-in", CancelHandIn { id: id.to_string() }.into()),
        ],
        NeedKind::Stalled { unmerged } => {
            let checkout = git::actions::Checkout { agent: need.agent.clone(), repo: None };
            let hand_in = unmerged.then(|| (Nav::Accept, "hand it in", checkout.wrap_up(look.world)));
            let write = (Nav::Write, "message", super::write_to(need.agent.as_ref(), look.world));
            hand_in.into_iter().chain([write, dismiss()]).collect()
        }
        NeedKind::Limit { agents, to } => {
            vec![
                (
                    Nav::Accept,
                    "move to that CLI",
                    MoveAgents { agents: agents.clone(), to: to.clone() }.into(),
                ),
                dismiss(),
            ]
        }
        NeedKind::Failure => vec![dismiss()],
    };
    answers.extend(
        super::job::give_up(need.agent.as_ref(), look.world).map(|step| (Nav::DropJob, "drop the job", step)),
    );
    if let Some(pane) =
        look.world.pane_of(need).filter(|_| answers.iter().all(|answer| answer.0 != Nav::Open))
    {
        answers.push((Nav::Open, "go to the pane", Step::Focus(pane.id)));
    }
    answers
}

fn options(need: &Need) -> &[String] {
    if let NeedKind::Question { options, .. } = &need.kind { options } else { &[] }
}

/// A need's title without the name that it starts with, which the list shows in its own colour.
fn gist(need: &Need) -> &str {
    let rest = need.agent.as_ref().and_then(|agent| {
        need.title.strip_prefix(agent.short())?.trim_start_matches('-').strip_prefix([':', ' '])
    });
    rest.map_or(&need.title, str::trim_start)
}

/// A need's text in full, with a diff's lines in their colours.
fn detail_lines(need: &Need, look: Look, cols: u16) -> Vec<Line<'static>> {
    let theme = look.theme;
    let may_be_diff = matches!(need.kind, NeedKind::Dialog { .. });
    let mut lines = Vec::new();
    if !need.detail.starts_with(gist(need)) {
        lines.extend(wrap(&need.title, cols).into_iter().map(|row| Line::from(row.bold())));
        lines.push(Line::default());
    }
    for line in need.detail.lines() {
        let color = match line.chars().next() {
            Some('+') if may_be_diff => theme.success,
            Some('-') if may_be_diff => theme.error,
            _ => theme.text,
        };
        lines.extend(wrap(&format!("{line}\n"), cols).into_iter().map(|row| row.fg(color).into()));
    }
    // An option that is too long for its row below is also given here in full.
    for (number, option) in (1..).zip(options(need)).filter(|(_, option)| width(option) + 4 > cols) {
        lines.push(Line::default());
        lines.extend(
            wrap(&format!("{number}: {option}"), cols).into_iter().map(|row| row.fg(theme.muted).into()),
        );
    }
    lines
}

fn entry(need: &Need, look: Look) -> (Line<'static>, Line<'static>) {
    let theme = look.theme;
    let mark = match need.kind {
        NeedKind::Dialog { .. }
        | NeedKind::Trust { .. }
        | NeedKind::Paused { .. }
        | NeedKind::Blocked { .. }
        | NeedKind::Limit { .. } => "▲ ".fg(theme.warning),
        NeedKind::Question { .. } => "? ".fg(theme.warning),
        NeedKind::Mail { .. } => "→ ".fg(theme.info),
        NeedKind::Proposal { .. } | NeedKind::Resume => "+ ".fg(theme.success),
        NeedKind::Claim { .. } | NeedKind::Stalled { .. } => "◌ ".fg(theme.warning),
        NeedKind::Task { .. } => "◆ ".fg(theme.warning),
        NeedKind::Review { .. } => "± ".fg(theme.info),
        NeedKind::Budget { stopped } => "$ ".fg(if stopped { theme.error } else { theme.warning }),
        NeedKind::Issue { .. } => "! ".fg(theme.error),
        NeedKind::Failure | NeedKind::Breach { .. } => "✗ ".fg(theme.error),
    };
    let who = look.party(&need.agent.clone().map_or(Party::Fleet, Party::Agent));
    (
        vec![mark, who, format!("  {}", gist(need)).fg(theme.text)].into(),
        look.world.age(need.since).fg(theme.faint).into(),
    )
}

impl Dialog for Needs {
    fn title(&self, look: Look) -> String {
        format!("Needs you ({})", look.world.needs.len())
    }

    /// Room for the longest, so that it keeps its size as the cursor moves.
    fn size(&self, look: Look, most: Size) -> Size {
        let cols = WIDTH.min(most.cols).max(1);
        let rows = |need: &Need| {
            let screen = if matches!(need.kind, NeedKind::Dialog { .. }) { SCREEN_ROWS } else { 0 };
            let lines = need.title.lines().chain(need.detail.lines()).take(99);
            lines.map(|line| line.len() / usize::from(cols) + 1).sum::<usize>()
                + options(need).len()
                + screen
                + 5
        };
        let needs = look.world.needs;
        let rows =
            needs.iter().map(rows).max().unwrap_or(0).clamp(12, 99) + needs.len().min(MOST_ROWS.into());
        Size { cols, rows: rows as u16 + refusal_height(self.refused.as_ref(), cols) }
    }

    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        let answers = self.current(look).map(|need| answers(need, look)).unwrap_or_default();
        let more = (!self.detail.is_at_end()).then_some((Nav::PageDown, "more"));
        answers
            .into_iter()
            .map(|(nav, meaning, _)| (nav, meaning))
            .chain(more)
            .chain([(Nav::Back, "later")])
            .collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        let needs = look.world.needs;
        let Some(last) = needs.len().checked_sub(1) else {
            // If someone else emptied the queue, stay open a moment, so that a key meant for it reaches no pane.
            if self.shown.take().is_some() && !self.has_acted {
                self.wary_until = WARY.after(look.world.now);
            }
            return if look.world.now < self.wary_until { Vec::new() } else { vec![Step::Close] };
        };
        let was_expected = self.has_acted || self.shown.is_none();
        match needs.iter().position(|need| Some(&need.id) == self.selected.as_ref()) {
            Some(at) => self.at = at,
            None => self.select(self.at.min(last), look),
        }
        let need = &needs[self.at];
        if self.shown.as_ref().is_none_or(|(shown, cols)| shown != need || *cols != area.width) {
            let took_keys = |shown: &Need| !matches!(shown.kind, NeedKind::Dialog { answerable: false, .. });
            if !was_expected
                && self.shown.as_ref().is_some_and(|(shown, _)| shown != need && took_keys(shown))
            {
                self.wary_until = WARY.after(look.world.now);
            }
            self.detail = Scroll { lines: detail_lines(need, look, area.width), ..Scroll::default() };
            self.shown = Some((need.clone(), area.width));
        }
        let taken = Self::list_height(look, area) + 1 + refusal_height(self.refused.as_ref(), area.width);
        self.detail.height = area.height.saturating_sub(taken + options(need).len().min(9) as u16);
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let look = canvas.look;
        let rows = Self::list_height(look, area);
        draw_list(canvas, cut_top(&mut area, rows), self.at, look.world.needs.len(), |place| {
            entry(&look.world.needs[place], look)
        });
        rule(canvas, &mut area, "");
        refusal(canvas, &mut area, self.refused.as_ref());
        let Some(need) = self.current(look) else { return };
        let rows = (self.detail.lines.len() + 1).min(self.detail.height.into());
        self.detail.draw(canvas, cut_top(&mut area, rows as u16));
        for (row, option) in (0..9).zip(options(need)) {
            canvas.line(
                row_of(area, row),
                &vec![look.badge(&(row + 1).to_string(), look.theme.accent), format!(" {option}").into()]
                    .into(),
            );
            canvas.on_click(row_of(area, row), Hit::Row(OPTIONS + usize::from(row)));
        }
        let pane = look
            .world
            .pane_of(need)
            .filter(|_| matches!(need.kind, NeedKind::Dialog { .. }) && area.height > 4);
        if let Some(pane) = pane {
            rule(canvas, &mut area, "Its screen");
            draw_pane(canvas, area, pane);
        }
    }

    fn character(&mut self, c: char, look: Look) -> Option<Vec<Step>> {
        let NeedKind::Question { thread, options } = &self.current(look)?.kind else { return None };
        Some(self.settle(choose_option(thread, options, c)?, look))
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        let answers = self.current(look).map(|need| answers(need, look)).unwrap_or_default();
        match (nav, answers.into_iter().find(|answer| answer.0 == nav)) {
            (_, Some((.., Step::Call(call)))) => return self.settle(call, look),
            (_, Some((.., step))) => {
                self.has_acted = true;
                return vec![step];
            }
            (Nav::Back, _) => return vec![Step::Close],
            (Nav::PageUp | Nav::PageDown, _) => self.detail.nav(nav),
            (Nav::Next, _) => return self.click((self.at + 1) % look.world.needs.len().max(1), look),
            _ => {
                return moved(self.at, look.world.needs.len().saturating_sub(1), 1, nav)
                    .map(|at| self.click(at, look))
                    .unwrap_or_default();
            }
        }
        Vec::new()
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        self.detail.wheel(nav);
        Vec::new()
    }

    fn click(&mut self, row: usize, look: Look) -> Vec<Step> {
        if let Some(digit) =
            row.checked_sub(OPTIONS).and_then(|option| char::from_digit(option as u32 + 1, 10))
        {
            return self.character(digit, look).unwrap_or_default();
        }
        self.select(row, look);
        self.shown = None;
        Vec::new()
    }

    fn answered(&mut self, result: Result<Value>, look: Look) -> Vec<Step> {
        let drafts = result.as_ref().ok().and_then(|value| DraftReview::output(value).ok());
        self.refused = result.err();
        let approval = self.approving.take().zip(drafts);
        Vec::from_iter(approval.map(|(id, drafts)| git::approval(&id, drafts.comments.len(), look)))
    }

    fn next_tick(&self, look: Look) -> Option<Timestamp> {
        look.world.needs.iter().map(|need| look.world.age_changes(need.since)).min().or(Some(self.wary_until))
    }
}
