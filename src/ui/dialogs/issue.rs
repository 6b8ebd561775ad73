//! Reading an issue, and the forms that write, hand over and close one.

use super::form::{Field, Form, Values};
use super::pager::{Rendered, Stamp};
use crate::app::issues::{AssignIssue, CloseIssue, ReportIssue};
use crate::app::layout::EditDocument;
use crate::domain::issues::{Issue, Severity};
use crate::ui::look::Status;
use crate::ui::markdown;
use crate::ui::prelude::*;

const WIDTH: u16 = 84;

/// The keys that act on an issue, in its row and in its view.
pub const ISSUE_KEYS: [(Nav, &str); 3] =
    [(Nav::Write, "hand over"), (Nav::Edit, "edit"), (Nav::Close, "close")];

pub fn report_issue() -> Step {
    let severities = ["low", "medium", "high", "critical"].map(|word| (word.to_owned(), Value::from(word)));
    let fields = vec![
        Field::new("Title", "what is wrong, in one line").required(true),
        Field::new("Severity", "").among(severities, 1),
        Field::new("Detail", "markdown").tall(),
    ];
    let form = Form::new("New issue", fields, |form| {
        Ok(ReportIssue { title: form.take()?, severity: form.take()?, detail: form.or_default()? })
    });
    form.saying(|issue| format!("Reported, as {}", issue.id))
}

/// What one of [`ISSUE_KEYS`] does.
pub fn act_on_issue(nav: Nav, issue: &Issue, world: &World) -> Option<Step> {
    let id = issue.id.clone();
    match nav {
        Nav::Write => {
            let owners = super::agent_choices(world);
            let field = Field::new("To", "").among(owners.chain([("you".into(), "operator".into())]), 0);
            let assign = move |form: &mut Values| Ok(AssignIssue { id: id.clone(), owner: form.take()? });
            Some(Form::new(format!("Hand over {}", issue.id), vec![field], assign).open())
        }
        Nav::Close if issue.is_open() => {
            let field = Field::new("Note", "how it was settled; optional");
            let close = move |form: &mut Values| Ok(CloseIssue { id: id.clone(), note: form.take()? });
            Some(Form::new(format!("Close {}", issue.id), vec![field], close).open())
        }
        Nav::Edit => {
            let path = format!("home:{}", world.state.issues.files().path(&issue.id));
            Some(Call::of(EditDocument { path }).followed().into())
        }
        _ => None,
    }
}

pub fn issue_status(issue: &Issue, look: Look) -> Status {
    let (mark, color) = match issue.severity {
        _ if !issue.is_open() => ("✓", look.theme.faint),
        Severity::Critical => ("▲", look.theme.error),
        Severity::High => ("▲", look.theme.warning),
        Severity::Medium => ("•", look.theme.info),
        Severity::Low => ("·", look.theme.muted),
    };
    Status { mark, color, word: if issue.is_open() { issue.severity.to_string() } else { "closed".into() } }
}

/// One issue. It follows the file as that changes.
pub struct IssueView {
    id: String,
    text: Rendered<Issue>,
}

impl IssueView {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), text: Rendered::new() }
    }

    fn issue<'a>(&self, look: Look<'a>) -> Option<&'a Issue> {
        look.world.state.issues.files().issues().get(&self.id)
    }
}

fn render(issue: &Issue, look: Look, cols: u16) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> =
        wrap(&issue.title, cols).into_iter().map(|row| row.fg(look.theme.text).bold().into()).collect();
    let mut facts = Line::from(issue_status(issue, look).span());
    for (label, party) in [("   from ", &issue.from), ("   owner ", &issue.owner)] {
        facts.extend(party.iter().flat_map(|party| [look.muted(label), look.party(party)]));
    }
    facts.push_span(look.muted(format!("   {}", look.world.clock(issue.date))));
    lines.extend([facts, Line::default()]);
    lines.extend(markdown::render(&issue.detail, cols, look.theme, look.glyphs()).lines);
    lines
}

impl Dialog for IssueView {
    fn title(&self, _: Look) -> String {
        format!("Issue {}", self.id)
    }

    fn size(&self, look: Look, most: Size) -> Size {
        let rows = match self.issue(look) {
            Some(issue) if !self.text.is_of(issue) => render(issue, look, WIDTH.min(most.cols)).len(),
            _ => self.text.scroll.lines.len(),
        };
        Size { cols: WIDTH, rows: u16::try_from(rows.max(8)).unwrap_or(u16::MAX) }
    }

    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        let is_open = self.issue(look).is_some_and(Issue::is_open);
        [(Nav::Back, "back")]
            .into_iter()
            .chain(ISSUE_KEYS)
            .filter(|(nav, _)| is_open || *nav != Nav::Close)
            .collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        let Some(issue) = self.issue(look) else { return vec![Step::Close] };
        let stamp = Stamp::new(look, area.width, 0);
        self.text.refresh(issue, stamp, area.height, || render(issue, look, area.width));
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.text.scroll.draw(canvas, area);
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        self.text.scroll.nav(nav);
        let leaves = matches!(nav, Nav::Back | Nav::Edit).then_some(Step::Close);
        leaves
            .into_iter()
            .chain(self.issue(look).and_then(|issue| act_on_issue(nav, issue, look.world)))
            .collect()
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        self.text.scroll.wheel(nav);
        Vec::new()
    }
}
