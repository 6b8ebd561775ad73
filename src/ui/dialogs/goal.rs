//! Reading a goal, and the forms that set one, move it on and note a loop.

use super::document;
use super::form::{Field, Form, Kind, Values};
use super::pager::{Rendered, Stamp};
use crate::app::goals::{AddGoal, AdvanceGoal, CloseLoop, OpenLoop, SetGoal};
use crate::app::layout::EditDocument;
use crate::domain::goals::{self, Goal, Item};
use crate::home::goals::LOOPS;
use crate::ui::look::Status;
use crate::ui::prelude::*;

const WIDTH: u16 = 84;

fn owner_field(world: &World, current: Option<&Party>) -> Field {
    let agents = world.roster.spawned();
    let owners: Vec<_> = [Party::Operator].into_iter().chain(agents.map(|agent| agent.party())).collect();
    let choice = |owner: &Party| {
        (owner.agent().map_or("you", |agent| agent.short()).to_owned(), owner.as_str().into())
    };
    let chosen = owners.iter().position(|owner| Some(owner) == current).unwrap_or(0);
    Field::new("Owner", "").among(owners.iter().map(choice), chosen)
}

pub fn add(world: &World) -> Step {
    let fields = vec![
        Field::new("Title", "what is to be reached").required(true),
        Field::new("Done when", "what anyone can check"),
        owner_field(world, None),
        Field::new("Steps", "one on each line").tall().kind(Kind::Lines),
    ];
    let form = Form::new("New goal", fields, |form| {
        let (title, criterion, owner) = (form.take()?, form.take()?, form.take()?);
        Ok(AddGoal { title, criterion, owner, steps: form.or_default()?, slug: None })
    });
    form.saying(|goal| format!("Set the goal {}", goal.slug))
}

pub fn open_loop() -> Step {
    let field = Field::new("Promise", "what, and to whom").required(true);
    Form::new("New open loop", vec![field], |form| Ok(OpenLoop { text: form.take()? })).open()
}

fn edit(path: &str) -> Step {
    Call::of(EditDocument { path: format!("home:{path}") }).followed().into()
}

/// What a key does to a goal, in its row and in its view.
pub fn act(nav: Nav, goal: &Goal, world: &World) -> Option<Step> {
    let (slug, title) = (goal.slug.clone(), |what: &str| format!("{what} {}", goal.slug));
    Some(match nav {
        Nav::Add => add(world),
        Nav::Reply if goal.is_open() => {
            let help = goal.next().map_or("what was done".into(), |step| format!("ticks: {}", step.text));
            let advance = move |form: &mut Values| {
                Ok(AdvanceGoal { slug: slug.clone(), note: form.take()?, step: None })
            };
            Form::new(title("Advance"), vec![Field::new("Note", &help).required(true)], advance).open()
        }
        Nav::Write => {
            let set = move |form: &mut Values| {
                Ok(SetGoal { slug: slug.clone(), owner: form.take()?, status: None })
            };
            Form::new(title("Hand over"), vec![owner_field(world, goal.owner.as_ref())], set).open()
        }
        Nav::Close => {
            let statuses =
                ["done", "paused", "dropped", "active"].map(|word| (word.to_owned(), Value::from(word)));
            let chosen = if goal.status == goals::Status::Active { 0 } else { 3 };
            let set = move |form: &mut Values| {
                Ok(SetGoal { slug: slug.clone(), owner: None, status: form.take()? })
            };
            Form::new(title("Mark"), vec![Field::new("As", "").among(statuses, chosen)], set).open()
        }
        Nav::Edit => edit(&world.state.goals.files().path(&goal.slug)),
        _ => return None,
    })
}

pub fn act_on_loop(nav: Nav, item: &Item) -> Option<Step> {
    Some(match nav {
        Nav::Open => document(&format!("home:{LOOPS}"), item.line),
        Nav::Add => open_loop(),
        Nav::Close => CloseLoop { which: item.text.clone() }.into(),
        Nav::Edit => edit(LOOPS),
        _ => return None,
    })
}

pub fn status(goal: &Goal, look: Look) -> Status {
    if goal.is_stalled(look.world.now, None) {
        return Status { mark: "▲", color: look.theme.warning, word: "stalled".into() };
    }
    let (mark, color) = match goal.status {
        goals::Status::Active => ("●", look.theme.info),
        goals::Status::Done => ("✓", look.theme.faint),
        goals::Status::Dropped => ("✗", look.theme.faint),
        goals::Status::Paused | goals::Status::Sample => ("○", look.theme.muted),
    };
    Status { mark, color, word: goal.status.to_string() }
}

/// One goal. It follows the file as that changes.
pub struct GoalView {
    slug: String,
    text: Rendered<Goal>,
}

impl GoalView {
    pub fn new(slug: &str) -> Self {
        Self { slug: slug.to_owned(), text: Rendered::new() }
    }

    fn goal<'a>(&self, look: Look<'a>) -> Option<&'a Goal> {
        look.world.state.goals.files().all().get(&self.slug)
    }
}

fn render(goal: &Goal, look: Look, cols: u16) -> Vec<Line<'static>> {
    let theme = look.theme;
    let mut lines: Vec<Line> =
        wrap(&goal.title, cols).into_iter().map(|row| row.fg(theme.text).bold().into()).collect();
    let mut facts = Line::from(status(goal, look).span());
    facts.extend(goal.owner.iter().flat_map(|owner| [look.muted("   owner "), look.party(owner)]));
    facts.push_span(look.muted(format!("   changed {}", look.world.clock(goal.updated))));
    lines.push(facts);
    let hung = |mark: &str, text: &str, color| {
        let rows = wrap(text, cols.saturating_sub(2)).into_iter().enumerate();
        rows.map(|(place, row)| {
            Line::from(format!("{} {row}", if place == 0 { mark } else { " " }).fg(color))
        })
        .collect::<Vec<_>>()
    };
    let step = |step: &Item| match step {
        Item { done: true, .. } => hung("✓", &step.text, theme.faint),
        _ if goal.next() == Some(step) => hung("→", &step.text, theme.accent),
        _ => hung("·", &step.text, theme.text),
    };
    let parts = [
        ("Done when", hung(" ", goal.criterion.as_deref().unwrap_or("(no criterion yet)"), theme.text)),
        ("Steps", goal.steps.iter().flat_map(step).collect()),
        ("Last note", goal.latest.iter().flat_map(|latest| hung(" ", latest, theme.text)).collect()),
    ];
    for (title, rows) in parts.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        lines.extend([Line::default(), look.muted(title).bold().into()].into_iter().chain(rows));
    }
    lines
}

impl Dialog for GoalView {
    fn title(&self, _: Look) -> String {
        format!("Goal {}", self.slug)
    }

    fn size(&self, look: Look, most: Size) -> Size {
        let rows = self.goal(look).map_or(0, |goal| render(goal, look, WIDTH.min(most.cols)).len());
        Size { cols: WIDTH, rows: u16::try_from(rows.max(8)).unwrap_or(u16::MAX) }
    }

    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        let is_open = self.goal(look).is_some_and(Goal::is_open);
        let keys = [
            (Nav::Back, "back"),
            (Nav::Reply, "advance"),
            (Nav::Write, "hand over"),
            (Nav::Edit, "edit"),
            (Nav::Close, "status"),
        ];
        keys.into_iter().filter(|(nav, _)| is_open || *nav != Nav::Reply).collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        let Some(goal) = self.goal(look) else {
            return vec![Step::Close];
        };
        let stamp = Stamp::new(look, area.width, 0);
        self.text.refresh(goal, stamp, area.height, || render(goal, look, area.width));
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.text.scroll.draw(canvas, area);
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        self.text.scroll.nav(nav);
        let leaves = matches!(nav, Nav::Back | Nav::Edit).then_some(Step::Close);
        leaves.into_iter().chain(self.goal(look).and_then(|goal| act(nav, goal, look.world))).collect()
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        self.text.scroll.wheel(nav);
        Vec::new()
    }
}
