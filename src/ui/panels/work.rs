//! The work that is waiting to be done. A row's id starts with its kind, so that other kinds can join issues.

use super::{Panel, Row, Rows, goals};
use crate::domain::issues::{Issue, Status};
use crate::ui::dialogs::{ISSUE_KEYS, IssueView, act_on_issue, issue_status};
use crate::ui::prelude::*;
use crate::ui::tasks::{self, TaskView};

pub const PANEL: Panel = Panel {
    title: "Work",
    action: Action::Work,
    add: Action::ReportIssue,
    is_used: |world| {
        !world.state.issues.files().issues().is_empty()
            || goals::is_used(world)
            || world.tasks.iter().next().is_some()
    },
    rows,
    empty: |world| {
        format!(
            "No issues. Agents report here what they notice and do not fix.\n{} writes one, as does a markdown file in .fleet/issues/.\nTasks, goals and open loops show here too: {} writes a task, and {} sets a goal.",
            world.prefs.chord(Action::ReportIssue),
            world.prefs.chord(Action::AddTask),
            world.prefs.chord(Action::AddGoal)
        )
    },
    hints: &[(Nav::Open, "read"), (Nav::Add, "new"), ISSUE_KEYS[0], ISSUE_KEYS[2]],
    act,
};

fn rows<'a>(look: Look<'a>, filter: &'a str, _: u16) -> Rows<'a> {
    let issues = look.world.state.issues.files().issues();
    let is_wanted = move |issue: &&Issue| {
        let [from, owner] = [&issue.from, &issue.owner].map(|party| party.as_ref().map_or("", Party::as_str));
        let state = if issue.is_open() { "open" } else { "closed" };
        filter.is_empty()
            || has_words(
                &format!("{} {} {} {state} {from} {owner}", issue.id, issue.title, issue.severity),
                filter,
            )
    };
    let shelf = move |(status, title): (Status, &'static str)| {
        let wanted = move || issues.iter().filter(move |issue| issue.status == status).filter(is_wanted);
        let count = wanted().count();
        let mut heading = Row {
            id: None,
            ..Row::new("", look.muted(title).bold(), count.to_string().fg(look.theme.faint))
        };
        if issues.iter().find(is_wanted).is_some_and(|first| first.status != status) {
            heading.lines.insert(0, Default::default());
        }
        (count > 0).then_some(heading).into_iter().chain(wanted().map(move |issue| row(look, issue)))
    };
    let gap = || Row { lines: vec![Default::default()], ..Row::default() };
    let (mut rows, goals) = (tasks::rows(look, filter), goals::rows(look, filter));
    rows.extend((!rows.is_empty() && !goals.is_empty()).then(gap));
    rows.extend(goals);
    if !rows.is_empty() && issues.iter().any(|issue| is_wanted(&issue)) {
        rows.push(gap());
    }
    Box::new(
        rows.into_iter()
            .chain([(Status::Open, "Issues"), (Status::Closed, "Closed issues")].into_iter().flat_map(shelf)),
    )
}

fn row(look: Look, issue: &Issue) -> Row {
    let (theme, status) = (look.theme, issue_status(issue, look));
    let title = issue.title.clone().fg(if issue.is_open() { theme.text } else { theme.faint });
    let mut row = Row::new(
        format!("issue:{}", issue.id),
        vec![format!("{} ", status.mark).fg(status.color), title],
        Line::default(),
    );
    if issue.is_open() {
        let mut facts = Line::from(format!("  {}", status.word).fg(status.color));
        facts.extend(issue.from.iter().flat_map(|from| [" from ".fg(theme.faint), look.party(from)]));
        facts.extend(issue.owner.iter().flat_map(|owner| [" → ".fg(theme.faint), look.party(owner)]));
        row.lines.push((facts, look.world.clock(issue.date).fg(theme.faint).into()));
    }
    row
}

fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    if let Some(id) = id.strip_prefix("task:") {
        return match nav {
            Nav::Open => Some(Step::open(TaskView::new(id))),
            Nav::Add => Some(tasks::add(world)),
            _ => tasks::act(nav, world.tasks.get(id)?, world),
        };
    }
    let Some(id) = id.strip_prefix("issue:") else { return goals::act(nav, id, world) };
    let issue = world.state.issues.files().issues().get(id)?;
    match nav {
        Nav::Open => Some(Step::open(IssueView::new(&issue.id))),
        _ => act_on_issue(nav, issue, world),
    }
}
