//! `goals/`, with a markdown file for each goal, and `OPEN-LOOPS.md`.

pub mod loops;
mod outline;
pub mod sheet;
#[cfg(test)]
mod tests;

use self::outline::Kind;
use self::sheet::Sheet;
use super::folder::{Entry, Folder};
use crate::domain::goals::{Goal, Goals, Loops, Status};
use crate::domain::prelude::*;
use crate::formats::text;

pub const FOLDER: &str = "goals";
pub const LOOPS: &str = "OPEN-LOOPS.md";
/// The id of that file.
pub const LOOPS_ID: &str = "OPEN-LOOPS";
/// How many open steps a digest names.
const STEPS_AHEAD: usize = 3;

pub type GoalFiles = Folder<Goal>;
pub type LoopFile = Folder<Loops>;

impl Entry for Goal {
    const FOLDER: &str = FOLDER;
    type List = Goals;

    fn is_named(stem: &str) -> bool {
        !stem.eq_ignore_ascii_case("readme")
    }

    fn parse(id: &str, text: &str, modified: Timestamp, place: &str) -> Result<(Self, Option<Refusal>)> {
        Sheet::new(text).goal(id, modified, place)
    }
}

impl Entry for Loops {
    const FOLDER: &str = "";
    type List = Self;

    fn is_named(stem: &str) -> bool {
        stem == LOOPS_ID
    }

    fn parse(_: &str, text: &str, _: Timestamp, _: &str) -> Result<(Self, Option<Refusal>)> {
        Ok((loops::parse(text), None))
    }
}

/// The gist of a goal or of any other plan: its headings with the first paragraph of each, or, if it has steps, its
/// title, first paragraph, criterion and next steps. Nothing for a sample, or for a text of only headings and comments.
pub fn digest(text: &str) -> String {
    let goal = Sheet::new(text).goal("", Timestamp::UNIX_EPOCH, "").ok().map(|(goal, _)| goal);
    let Some(goal) = goal.filter(|goal| !goal.steps.is_empty()) else { return openings(text).join("\n") };
    if goal.status == Status::Sample {
        return String::new();
    }
    let mut lines = vec![
        format!("{} ({} of {} steps done)", goal.title, goal.steps_done(), goal.steps.len())
            .trim()
            .to_owned(),
    ];
    let all = outline::read(text);
    let below_title = all.iter().skip_while(|line| !matches!(line.kind, Kind::Heading(_))).skip(1);
    let lead = below_title.skip_while(|line| matches!(line.kind, Kind::Blank | Kind::Hidden));
    let is_criterion =
        |text: &str| goal.criterion.as_ref().is_some_and(|criterion| text.ends_with(criterion));
    lines.extend(
        lead.take_while(|line| line.kind == Kind::Prose && !is_criterion(line.text))
            .map(|line| line.text.to_owned()),
    );
    lines.extend(goal.criterion.iter().map(|criterion| format!("Done when: {criterion}")));
    let ahead = goal.steps.iter().filter(|step| !step.done).take(STEPS_AHEAD);
    lines.extend(
        ahead
            .enumerate()
            .map(|(place, step)| format!("{}: {}", if place == 0 { "Next" } else { "Then" }, step.text)),
    );
    lines.extend(goal.latest.iter().map(|latest| format!("Last: {latest}")));
    lines.join("\n")
}

/// Each heading that has text below it, and the first paragraph of that.
fn openings(text: &str) -> Vec<&str> {
    let (mut kept, mut headings, mut is_begun, mut is_over) =
        (Vec::new(), Vec::<(usize, &str)>::new(), false, false);
    for line in outline::read(text) {
        match line.kind {
            Kind::Heading(level) => {
                headings.retain(|(above, _)| *above < level);
                headings.push((level, line.raw));
                (is_begun, is_over) = (false, false);
            }
            Kind::Blank => is_over = is_begun,
            Kind::Prose | Kind::Item(_) if !is_over => {
                kept.extend(headings.drain(..).map(|(_, heading)| heading).chain([line.raw]));
                is_begun = true;
            }
            _ => {}
        }
    }
    kept
}

/// The loops that are still open, as they were written; nothing if there are none. Blocks.
pub fn open_loops(home: &Path) -> String {
    match text::read(&home.join(LOOPS)) {
        Ok(text) => loops::open_text(&text.unwrap_or_default()),
        Err(fault) => format!("The open loops cannot be read: {fault}\n"),
    }
}
