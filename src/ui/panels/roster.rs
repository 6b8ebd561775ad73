//! The agents, as a tree of who spawned whom.

use super::{Panel, Row, Rows};
use crate::app::agents::{ApproveAgent, DehydrateAgent, RejectAgent};
use crate::domain::activity::Activity;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::merge::pull::{Pull, Standing};
use crate::domain::merge::{HandIn, Stage};
use crate::domain::sessions::Outsider;
use crate::domain::timeline::EventKind;
use crate::domain::waits::Wait;
use crate::ui::dialogs::sessions::{end_session, open_session};
use crate::ui::dialogs::{close_pane, go_to_agent, roster, write_to};
use crate::ui::git::{counts, hand_in_status};
use crate::ui::look::Status;
use crate::ui::prelude::*;
use crate::ui::widgets::cut_middle;

pub const PANEL: Panel = Panel {
    title: "Agents",
    action: Action::Agents,
    add: Action::SpawnAgent,
    is_used: |_| true,
    rows,
    empty: |world| format!("No agents yet.\n{} starts one.", world.prefs.chord(Action::SpawnAgent)),
    hints: &[
        (Nav::Open, "go to"),
        (Nav::Write, "message"),
        (Nav::Add, "new"),
        (Nav::Sleep, "sleep"),
        (Nav::Close, "close"),
        (Nav::Edit, "change"),
        (Nav::Rename, "rename"),
        (Nav::Retry, "restart"),
        (Nav::Remove, "remove"),
        (Nav::Adopt, "adopt"),
    ],
    act,
};

/// The cells of a state, with its mark.
const STATUS: usize = 10;

fn rows<'a>(look: Look<'a>, filter: &'a str, cols: u16) -> Rows<'a> {
    let mut tree = look.world.roster.tree();
    let digits = look.world.windows.highest_number().to_string().len();

    let row = move || {
        let (depth, agent) = tree.next()?;
        let has_more =
            |level: usize| tree.clone().map(|(later, _)| later).find(|later| *later <= level) == Some(level);
        let twig = |level| match (level == depth, has_more(level)) {
            (true, true) => "├ ",
            (true, false) => "└ ",
            (false, true) => "│ ",
            (false, false) => "  ",
        };
        let pane = look.world.panes.of_agent(&agent.prefix);
        let number = look.world.windows.number_of_agent(&agent.prefix).map(|number| number.to_string());
        let mut name = look.party(&agent.party());
        name.content =
            cut_middle(&name.content, usize::from(cols).saturating_sub(digits + 2 * depth + STATUS + 2))
                .into();
        let left = Line::from(vec![
            look.muted(format!("{:>digits$} ", number.unwrap_or_default())),
            (1..=depth).map(twig).collect::<String>().fg(look.theme.border),
            name,
        ]);
        let mut status = look.agent_status(agent);
        let is_wanted =
            has_words(&format!("{:#} {} {}", agent.prefix, status.word, agent.responsibility), filter);
        let condition = pane.filter(|pane| pane.exit().is_none()).and_then(|pane| pane.condition());
        let aged = condition
            .filter(|condition| condition.activity() == Activity::Blocked)
            .map(|condition| condition.since);
        status.word = format!("{:8}", aged.map_or(status.word, |since| look.world.age(since)));
        let mut row = Row { aged, ..Row::new(&agent.prefix, left, status.span()) };
        let wait = wait_of(agent, look.world);
        row.aged = row.aged.or(wait.map(|wait| wait.since));
        let waiting = wait.into_iter().flat_map(|wait| {
            let text = format!("{}, {}", wait.describe(), look.world.age(wait.since));
            let fits = usize::from(width(&text)) + digits + 2 * depth + 3 <= usize::from(cols);
            let rows: Vec<_> = if fits {
                vec![text]
            } else {
                text.split_inclusive(": ").map(|row| row.trim_end().to_owned()).collect()
            };
            ["◌", " "].into_iter().zip(rows).map(move |(mark, word)| Status {
                mark,
                word,
                color: look.theme.muted,
            })
        });
        let mut size = look.world.state.checkouts.sizes.of(&agent.prefix).filter(|_| pane.is_some());
        for status in
            pane.map(|pane| doing(agent, pane, look)).into_iter().chain(landings(agent, look)).chain(waiting)
        {
            let counts = size.take().map(|size| counts(size.added, size.removed, look)).unwrap_or_default();
            let twigs = (1..=depth).map(|level| if has_more(level) { "│ " } else { "  " });
            let indent = format!("{:digits$} {}", "", twigs.collect::<String>()).fg(look.theme.border);
            row.lines.push((vec![indent, status.span()].into(), counts.into()));
        }
        let own = is_wanted.then_some(row);
        let sessions =
            look.world.sessions.iter().filter(|session| is_wanted && session.agent == agent.prefix);
        let sessions = sessions.map(|session| session_row(session, digits + 1 + 2 * depth, look));
        Some(own.into_iter().chain(sessions).collect::<Vec<_>>())
    };
    Box::new(std::iter::from_fn(row).flatten())
}

/// An agent's CLI, and the step that it is working on.
fn doing(agent: &Agent, pane: &Pane, look: Look) -> Status {
    /// How many of the latest events are searched for the agent's step.
    const RECENT: usize = 200;
    let is_working = pane.condition().is_some_and(|condition| condition.activity() == Activity::Working);
    let mut events = look
        .world
        .timeline
        .after(0)
        .rev()
        .take(RECENT)
        .filter(|event| event.who.agent() == Some(&agent.prefix));
    let step =
        events.next().filter(|event| is_working && matches!(event.kind, EventKind::Tool | EventKind::Edit));
    let cli = format!("{}{}", agent.harness, if agent.sandboxed { " · sandbox" } else { "" });
    let word = step.map_or(cli.clone(), |event| format!("{cli} · {}", event.text));
    Status { mark: " ", word, color: look.theme.faint }
}

/// What an agent waits for. A wait on fleet is left out, since its hand-in shows that.
fn wait_of<'a>(agent: &'a Agent, world: &'a World) -> Option<&'a Wait> {
    world.state.waits.of(&agent.prefix).find(|wait| wait.on != Party::Fleet)
}

/// The lines that an agent takes in a narrow panel, where a wait takes two.
pub fn height(agent: &Agent, world: &World) -> u16 {
    1 + u16::from(world.panes.of_agent(&agent.prefix).is_some())
        + u16::from(hand_in(agent, world).is_some())
        + 2 * u16::from(wait_of(agent, world).is_some())
}

fn session_id(session: &Outsider) -> String {
    format!("{}@{}", session.agent, session.label)
}

fn session_row(session: &Outsider, indent: usize, look: Look) -> Row {
    let (mark, word, color) = match (session.orphan, session.overlaps.is_empty()) {
        (true, _) => ("▲", "orphan", look.theme.warning),
        (false, false) => ("▲", "overlaps", look.theme.warning),
        (false, true) => ("●", "live", look.theme.info),
    };
    let left = look.muted(format!("{:indent$}@{}", "", session.label));
    Row::new(session_id(session), left, format!("{mark} {word:8}").fg(color))
}

/// An agent's latest hand-in, while it is under way or has yet to be mended.
pub fn hand_in<'a>(agent: &Agent, world: &World<'a>) -> Option<&'a HandIn> {
    let latest = world.hand_ins.latest_of(&agent.prefix);
    latest.filter(|hand_in| hand_in.stage.is_open() || hand_in.stage == Stage::Refused)
}

/// A status for each of an agent's open pull requests, and one for a hand-in that has got less far.
fn landings(agent: &Agent, look: Look) -> Vec<Status> {
    let opened = look.world.hand_ins.opened_by(&agent.prefix);
    let pulls = opened.flat_map(HandIn::pulls).map(|pull| pull_status(pull, look));
    let latest = hand_in(agent, look.world).filter(|hand_in| hand_in.stage != Stage::Opened);
    pulls.chain(latest.map(|hand_in| hand_in_status(hand_in, look))).collect()
}

fn pull_status(pull: &Pull, look: Look) -> Status {
    let (theme, standing) = (look.theme, pull.standing());
    let (mark, color) = match standing {
        Standing::Open => ("→", theme.info),
        Standing::Checking => ("●", theme.info),
        Standing::Changes => ("▲", theme.warning),
        Standing::Failing => ("✗", theme.error),
        Standing::Approved | Standing::Merged => ("✓", theme.success),
        Standing::Closed => ("■", theme.muted),
    };
    let name = pull.number().map_or("PR".to_owned(), |number| format!("#{number}"));
    Status { mark, word: format!("{name} {standing}"), color }
}

fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    if let Some(session) = world.sessions.iter().find(|session| session_id(session) == id) {
        return match nav {
            Nav::Open => Some(open_session(session, world)),
            Nav::Write => Some(write_to(Some(&session.agent), world)),
            Nav::Close => Some(end_session(session)),
            _ => None,
        };
    }
    let agent = world.roster.get(&id.parse().ok()?)?;
    let is_proposed = agent.lifecycle == Lifecycle::Unspawned;
    match nav {
        Nav::Open => Some(go_to_agent(agent, world)),
        Nav::Write => Some(write_to(Some(&agent.prefix), world)),
        Nav::Accept if is_proposed => Some(ApproveAgent { prefix: agent.prefix.clone() }.into()),
        Nav::Refuse if is_proposed => Some(RejectAgent { prefix: agent.prefix.clone() }.into()),
        Nav::Sleep if agent.lifecycle == Lifecycle::Dehydrated => Some(go_to_agent(agent, world)),
        Nav::Sleep => Some(DehydrateAgent { prefix: agent.prefix.clone(), force: false }.into()),
        Nav::Adopt => Some(roster::adopt()),
        Nav::Edit => Some(roster::set(agent, world)),
        Nav::Rename => Some(roster::rename(agent)),
        Nav::Retry if !is_proposed => Some(roster::restart(agent)),
        Nav::Remove => Some(roster::remove(agent, world)),
        Nav::Close => world.panes.of_agent(&agent.prefix).map(close_pane),
        _ => None,
    }
}
