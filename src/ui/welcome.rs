//! What shows while there is no pane: the ways to begin.

use std::cmp::Reverse;

use super::intent::Intent;
use super::prelude::*;
use super::widgets::first_shown;
use crate::app::agents::{RehydrateAgent, RestartAgent, StartArchitect};
use crate::domain::agents::Lifecycle;

const WIDTH: u16 = 66;
const LOGO: &str = "\
╭─╴ ╷            ╷
├─╴ │  ╭──╮ ╭──╮ ├─╴
│   │  ├──╯ ├──╯ │
╵   ╰╴ ╰──╴ ╰──╴ ╰─╴";
const PITCH: &str = "Long-lived coding agents, each in a real terminal, with one bus between them. They keep running when you leave.";
const NO_CLI: &str = "No agent CLI is installed. Any one of these will do:
  npm install -g @anthropic-ai/claude-code
  npm install -g @openai/codex
  npm install -g @google/gemini-cli";

/// One way to begin. None is taken without a key press, since an agent costs money.
pub struct Choice {
    label: String,
    note: &'static str,
    pub step: Step,
}

pub fn choices(world: &World) -> Vec<Choice> {
    let choice = |label: &str, note, step| Choice { label: label.to_owned(), note, step };
    let mut choices = Vec::new();
    if world.roster.get(world.coordinator).is_none() {
        for harness in clis(world) {
            let call = Call::of(StartArchitect { harness: Some(harness.clone()) }).followed();
            choices.push(choice(
                &format!("Start the architect with {harness}"),
                "it proposes a team",
                call.into(),
            ));
        }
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
        choices.push(choice(&format!("Wake {}", agent.prefix.short()), "with what it saved", call.into()));
    }
    choices.push(choice("Open a shell", "use it as you would tmux", Step::Do(Action::NewWindow)));
    choices.push(match world.roster.is_empty() {
        true => choice("Try the demo", "scripted agents, no account", Step::Send(Intent::Demo)),
        false => choice("New agent", "", Step::Do(Action::SpawnAgent)),
    });
    choices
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
            Line::from(vec![look.key(format!("  {}  ", place + 1)), choice.label.as_str().fg(theme.text)]),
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
