//! The goals and open loops of the Work panel.

use super::Row;
use crate::domain::goals::{Goal, Item};
use crate::ui::dialogs::goal::{self, GoalView};
use crate::ui::prelude::*;

pub fn is_used(world: &World) -> bool {
    world.state.goals.files().all().iter().next().is_some() || !world.state.goals.loops().all().0.is_empty()
}

/// The open goals and loops. An ended goal is shown only to a filter that finds it.
pub(super) fn rows(look: Look, filter: &str) -> Vec<Row> {
    let is_wanted = |goal: &&Goal| {
        let (owner, status) = (goal.owner.as_ref().map_or("", Party::as_str), goal::status(goal, look).word);
        match filter {
            "" => goal.is_open(),
            _ => has_words(&format!("goal {} {} {status} {owner}", goal.slug, goal.title), filter),
        }
    };
    let goals: Vec<_> = look
        .world
        .state
        .goals
        .files()
        .all()
        .iter()
        .filter(is_wanted)
        .map(|goal| goal_row(look, goal))
        .collect();
    let loops = look
        .world
        .state
        .goals
        .loops()
        .all()
        .0
        .iter()
        .filter(|item| has_words(&format!("loop {}", item.text), filter));
    let loops: Vec<_> = loops.map(|item| loop_row(look, item)).collect();
    let mut rows = Vec::new();
    for (title, shelf) in
        [("Goals", goals), ("Open loops", loops)].into_iter().filter(|(_, shelf)| !shelf.is_empty())
    {
        let mut heading =
            Row::new("", look.muted(title).bold(), shelf.len().to_string().fg(look.theme.faint));
        if !rows.is_empty() {
            heading.lines.insert(0, Default::default());
        }
        rows.push(Row { id: None, ..heading });
        rows.extend(shelf);
    }
    rows
}

fn goal_row(look: Look, goal: &Goal) -> Row {
    let (theme, status) = (look.theme, goal::status(goal, look));
    let title = vec![format!("{} ", status.mark).fg(status.color), goal.title.clone().fg(theme.text)];
    let progress = format!("{}/{}", goal.steps_done(), goal.steps.len());
    let mut row = Row::new(format!("goal:{}", goal.slug), title, progress.fg(theme.faint));
    let mut facts = Line::from("  ");
    facts.extend((status.word != "active").then(|| format!("{} ", status.word).fg(status.color)));
    facts.extend(goal.owner.iter().flat_map(|owner| [look.party(owner), " ".into()]));
    facts.extend(goal.next().map(|step| look.muted(format!("→ {}", step.text))));
    row.lines.push((facts, Line::default()));
    row
}

fn loop_row(look: Look, item: &Item) -> Row {
    let text = vec!["○ ".fg(look.theme.info), item.text.clone().fg(look.theme.text)];
    Row::new(format!("loop:{}", item.line), text, Line::default())
}

pub(super) fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    match id.split_once(':')? {
        ("goal", slug) if nav == Nav::Open => Some(Step::open(GoalView::new(slug))),
        ("goal", slug) => goal::act(nav, world.state.goals.files().all().get(slug)?, world),
        ("loop", line) => goal::act_on_loop(
            nav,
            world.state.goals.loops().all().0.iter().find(|item| line.parse() == Ok(item.line))?,
        ),
        _ => None,
    }
}
