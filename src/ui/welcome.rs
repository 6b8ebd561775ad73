//! What shows while there is no pane: the ways to begin.

use std::cmp::Reverse;

use super::dialogs::{Field, Form, Values};
use super::intent::Intent;
use super::prelude::*;
use super::widgets::first_shown;
use crate::app::agents::{RehydrateAgent, RestartAgent, SpawnAgent, StartArchitect};
use crate::app::layout::RunPane;
use crate::domain::agents::Lifecycle;
use crate::domain::jobs;

const WIDTH: u16 = 66;
const LOGO: &str = "\
╭─╴ ╷            ╷
├─╴ │  ╭──╮ ╭──╮ ├─╴
│   │  ├──╯ ├──╯ │
╵   ╰╴ ╰──╴ ╰──╴ ╰─╴";
const PITCH: &str = "Long-lived coding agents, each in a real terminal, with one bus between them. They keep running when you leave.";
const FIRST_PROMPT: &str =
    "Read this project. Draft its spec and its diagram, and propose a few specialists to own it.";
const NO_CLI: &str = "No agent CLI is installed. Any one of these will do:
  npm install -g @anthropic-ai/claude-code
  npm install -g @openai/codex
  npm install -g @google/gemini-cli
  or opencode, pi, Copilot CLI or Qwen Code";

/// One way to begin. None is taken without a key press, since an agent costs money.
pub struct Choice {
    label: String,
    note: &'static str,
    pub step: Step,
}

pub fn choices(world: &World) -> Vec<Choice> {
    let choice = |label: &str, note, step| Choice { label: label.to_owned(), note, step };
    let mut choices = Vec::new();
    let agent =
        |cli: &str| choice(&format!("Start {cli} here"), "in a worktree of its own", agent(cli, world));
    let team = |cli: &str| choice(&format!("Start a team with {cli}"), "an architect proposes it", team(cli));
    let (usual, has_architect) = (clis(world).next(), world.roster.get(world.coordinator).is_some());
    let is_new = world.roster.is_empty();
    if !world.has_repo {
        choices.push(choice("Run git init here", "agents work in git worktrees", git_init()));
    } else if let Some(cli) = usual.filter(|_| is_new) {
        choices.extend([
            agent(cli),
            choice("Do one job", "you review it, and the agent goes", Step::Do(Action::DoJob)),
        ]);
    }
    choices.extend(usual.filter(|_| !has_architect).map(|cli| team(cli)));
    for cli in clis(world).skip(1) {
        choices.extend((is_new && world.has_repo).then(|| agent(cli)));
        choices.extend((!has_architect).then(|| team(cli)));
    }
    for agent in world.roster.awake().filter(|agent| agent.lifecycle == Lifecycle::Exited).take(4) {
        let call = Call::of(RestartAgent { prefix: agent.prefix.clone(), fresh: false }).followed();
        choices.push(choice(
            &format!("Start {} again", agent.prefix.short()),
            "where it left off",
            call.into(),
        ));
    }
    let mut sleepers: Vec<_> =
        world.roster.iter().filter(|agent| agent.lifecycle == Lifecycle::Dehydrated).collect();
    sleepers.sort_by_key(|agent| Reverse((agent.prefix == *world.coordinator, agent.slept)));
    for agent in sleepers.into_iter().take(3) {
        let call =
            Call::of(RehydrateAgent { prefix: agent.prefix.clone(), fresh: None, harness: None }).followed();
        choices.push(choice(&format!("Wake {}", agent.prefix.short()), "with its memory", call.into()));
    }
    choices.push(choice("Open a shell", "use it as you would tmux", Step::Do(Action::NewWindow)));
    choices.push(match world.roster.is_empty() {
        true => choice("Try the demo", "scripted agents, no account", Step::Send(Intent::Demo)),
        false => choice("New agent", "", Step::Do(Action::SpawnAgent)),
    });
    if let Some(key) = world.prefs.tmux_prefix {
        let step = Step::Send(Intent::Remember("prefix", key.to_string()));
        choices.push(choice(&format!("Use {key} as the prefix"), "as your tmux.conf does", step));
    }
    choices
}

/// An agent that is named after its CLI, and has no part of its own yet.
fn agent(cli: &str, world: &World) -> Step {
    let name =
        jobs::name(cli, |name| world.roster.get(name).is_none() && world.panes.named(name.short()).is_none());
    let spawn =
        SpawnAgent::new(name, "Whatever the operator asks of it in this project", Some(cli.to_owned()));
    Call::of(spawn).followed().into()
}

fn team(cli: &str) -> Step {
    let (cli, prompt) = (cli.to_owned(), Field::new("First prompt", "optional").tall().holding(FIRST_PROMPT));
    let start = move |form: &mut Values| {
        Ok(StartArchitect { harness: Some(cli.clone()), launch_prompt: form.take()? })
    };
    Form::new("Start the architect", vec![prompt], start).followed()
}

/// The first commit is left to the person, who knows what belongs in it.
fn git_init() -> Step {
    let line = "git init && echo 'Commit your files, with git add and git commit. Then exit this shell.'; exec \"${SHELL:-sh}\"";
    let command = ["sh", "-c", line].map(str::to_owned).to_vec();
    Call::of(RunPane { name: Some("git".to_owned()), command, transient: true, ..RunPane::default() })
        .followed()
        .into()
}

fn clis<'a>(world: &World<'a>) -> impl Iterator<Item = &'a String> {
    world.harnesses.iter().filter(|harness| *harness != "shell")
}

pub fn draw(canvas: &mut Canvas, stage: Rect, selected: usize) {
    let look = canvas.look;
    let (theme, choices) = (look.theme, choices(look.world));
    let selected = selected.min(choices.len() - 1);
    let width = WIDTH.min(stage.width.saturating_sub(2));
    let install = if clis(look.world).next().is_none() { NO_CLI } else { "" };
    let rows = |text| wrap(text, width).len() as u16;
    let essential = choices.len() as u16 + 3 + rows(install);
    let if_room = |text, taken: u16| if taken + rows(text) + 2 <= stage.height { text } else { "" };
    let pitch = if_room(PITCH, essential);
    let logo = if_room(if look.is_ascii() { "fleet" } else { LOGO }, essential + rows(pitch) + 1);
    let top = stage.height.saturating_sub(essential + rows(pitch) + rows(logo) + 2) * 2 / 5;
    let mut area = Rect::new(stage.x + (stage.width - width) / 2, stage.y + top, width, stage.height - top);

    canvas.paragraph(&mut area, logo, theme.accent);
    cut_top(&mut area, u16::from(!logo.is_empty()));
    canvas.paragraph(&mut area, pitch, theme.muted);
    cut_top(&mut area, u16::from(!pitch.is_empty()));
    for (place, choice) in choices.iter().enumerate().skip(first_shown(selected, choices.len(), area.height))
    {
        let whole = cut_top(&mut area, 1);
        let mut row = whole;
        canvas.push(
            &mut row,
            Line::from(vec![
                look.key(if place < 9 { format!("  {}  ", place + 1) } else { " ".repeat(5) }),
                choice.label.as_str().fg(theme.text),
            ]),
        );
        if usize::from(row.width) > choice.note.len() + 2 {
            canvas.push_right(&mut row, format!("{} ", choice.note).fg(theme.faint));
        }
        canvas.on_click(whole, Hit::Row(place));
        if place == selected {
            canvas.select(whole);
        }
    }
    cut_top(&mut area, 1);
    canvas.paragraph(&mut area, install, theme.muted);
    cut_top(&mut area, u16::from(!install.is_empty()));
    let mut foot = cut_top(&mut area, 1);
    canvas.nav_hints(&mut foot, &[(Nav::Open, "choose"), (Nav::Back, "leave")], true);
}
