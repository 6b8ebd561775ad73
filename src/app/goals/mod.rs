//! Goals and open loops.

mod change;
mod loops;
mod review;

pub use self::change::{AddGoal, AdvanceGoal, SetGoal};
pub use self::loops::{CloseLoop, OpenLoop};
use crate::app::prelude::*;
use crate::domain::goals::{Goal, Item, Status};
use crate::home::goals::{FOLDER, GoalFiles, LOOPS, LoopFile, sheet};

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        170: review::ListGoals, change::AddGoal, change::AdvanceGoal, change::SetGoal, review::NextSteps,
            review::LintGoals, review::CountGoals, review::TickGoals, loops::ListLoops, loops::OpenLoop,
            loops::CloseLoop
    },
    on_event,
    files: Some(FILES),
    ..Feature::NONE
};

const FILES: Files = Files {
    paths: &[FOLDER, LOOPS],
    scan: |cx| {
        let (state, home) = (&mut cx.state.goals, cx.paths.home.clone());
        let (goals, loops) = (state.files.begin_scan(), state.loops.begin_scan());
        Box::new(move || {
            let (goals, loops) = (goals.read(&home), loops.read(&home));
            Box::new(|cx| {
                cx.state.goals.files.adopt(goals);
                cx.state.goals.loops.adopt(loops);
            })
        })
    },
    owned: |cx, owner| owned_by(cx, owner, false),
};

#[derive(Default)]
pub struct GoalState {
    files: GoalFiles,
    loops: LoopFile,
}

impl GoalState {
    pub fn files(&self) -> &GoalFiles {
        &self.files
    }

    pub fn loops(&self) -> &LoopFile {
        &self.loops
    }
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::Saved { in_home: true }
            if cx.state.goals.files.landed() | cx.state.goals.loops.landed() =>
        {
            FILES.rescan(cx)
        }
        AppEvent::Renamed(Renaming { from, to }) => hand_over(cx, &from.party(), &to.party(), true),
        AppEvent::Leaving { agent, heir } => hand_over(cx, agent, heir, false),
        _ => {}
    }
}

fn owned_by(cx: &Context, owner: &Party, ended_too: bool) -> Vec<String> {
    let own = cx.state.goals.files.all().iter().filter(|goal| goal.owner.as_ref() == Some(owner));
    own.filter(|goal| ended_too || goal.is_open()).map(|goal| goal.slug.clone()).collect()
}

fn hand_over(cx: &mut Context, from: &Party, to: &Party, ended_too: bool) {
    for slug in owned_by(cx, from, ended_too) {
        let text = sheet::with_header(cx.state.goals.files.text(&slug), "Owner", to.as_str());
        cx.records.change(cx.state.goals.files.write(&cx.paths.home, &slug, text, cx.now));
    }
}

output! { GoalOutput {
    slug: String, title: String, status: Status, owner: Option<Party>, criterion: Option<String>,
    steps: Vec<Item>, next: Option<String>, latest: Option<String>, updated: Timestamp, stalled: bool,
    path: String,
} }

fn describe(cx: &Context, goal: &Goal) -> GoalOutput {
    let Goal { slug, title, status, owner, criterion, steps, latest, updated, .. } = goal.clone();
    let (next, stalled) = (goal.next().map(|step| step.text.clone()), goal.is_stalled(cx.now, None));
    let path = format!("home:{}", cx.state.goals.files.path(&slug));
    GoalOutput { slug, title, status, owner, criterion, steps, next, latest, updated, stalled, path }
}
