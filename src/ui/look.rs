//! How things are named, marked and coloured, the same everywhere.

use super::View;
use super::prefs::{label, typed};
use super::prelude::*;
use super::theme::Glyphs;
use crate::domain::Address;
use crate::domain::activity::Activity;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::Message;
use crate::os::process::Exit;

/// The world, and the theme in which one client sees it.
#[derive(Clone, Copy)]
pub struct Look<'a> {
    pub world: &'a World<'a>,
    pub theme: &'a Theme,
    /// The panes that rang their bell since they last had the focus.
    pub rung: &'a [PaneId],
    pub focused: Option<PaneId>,
}

/// A state as a mark and a word, so that it is never told by colour alone.
pub struct Status {
    pub mark: &'static str,
    pub word: String,
    pub color: Color,
}

impl Status {
    fn new(mark: &'static str, word: impl Into<String>, color: Color) -> Self {
        Self { mark, word: word.into(), color }
    }

    pub fn span(&self) -> Span<'static> {
        format!("{} {}", self.mark, self.word).fg(self.color)
    }
}

impl<'a> Look<'a> {
    /// In the theme that is being tried, or else the configured one.
    pub fn new(world: &'a World<'a>, worn: Option<&'a Theme>, rung: &'a [PaneId], view: &View) -> Self {
        Self {
            world,
            rung,
            focused: view.focused(),
            theme: worn.unwrap_or_else(|| world.prefs.theme_for(world.host_colors)),
        }
    }

    pub fn is_ascii(&self) -> bool {
        self.world.prefs.ascii.unwrap_or(self.world.ascii)
    }

    pub fn glyphs(&self) -> &'static Glyphs {
        if self.is_ascii() { &Glyphs::ASCII } else { &Glyphs::UNICODE }
    }

    pub fn muted(&self, text: impl Into<String>) -> Span<'static> {
        text.into().fg(self.theme.muted)
    }

    /// A key in a hint.
    pub fn key(&self, text: impl Into<String>) -> Span<'static> {
        text.into().fg(self.theme.accent).bold()
    }

    /// A label that stands out as a block of colour, and by reverse video where there is no colour.
    pub fn badge(&self, text: &str, color: Color) -> Span<'static> {
        Span::styled(format!(" {text} "), Style::new().fg(color).bg(self.theme.on_accent).reversed().bold())
    }

    /// The key for `nav`; while `typing`, one that is not taken for text.
    pub fn nav_key(&self, nav: Nav, typing: bool) -> Option<String> {
        self.world.prefs.keys.list.keys(nav).find(|key| !typing || typed(*key).is_none()).map(label)
    }

    pub fn party(&self, party: &Party) -> Span<'static> {
        match party {
            Party::Operator => "you".fg(self.theme.text).bold(),
            Party::Fleet => self.muted("fleet"),
            Party::Agent(prefix) => {
                let color = self.world.roster.get(prefix).map(|agent| self.theme.agent(agent.color));
                prefix.short().to_owned().fg(color.unwrap_or(self.theme.muted))
            }
        }
    }

    /// Who sent a message to whom. A dropped file only claims its sender.
    pub fn route(&self, message: &Message) -> Line<'static> {
        let to = match &message.to {
            Address::All => "all".fg(self.theme.text),
            Address::One(party) => self.party(party),
        };
        let doubt = if message.verified { "" } else { "?" }.fg(self.theme.warning);
        let from = match &message.person {
            Some(person) if message.from == Party::Operator => person.clone().fg(self.theme.info),
            Some(person) => format!("{person}'s {}", message.from).fg(self.theme.info),
            None => self.party(&message.from),
        };
        Line::from(vec![from, doubt, " → ".fg(self.theme.faint), to])
    }

    pub fn pane_name(&self, pane: &Pane) -> Span<'static> {
        match &pane.agent {
            Some(prefix) => self.party(&prefix.party()),
            None => pane.name.clone().fg(self.theme.text),
        }
    }

    /// A pane's number and name, and what its shell is running.
    pub fn pane_label(&self, pane: &Pane) -> Line<'static> {
        let number = self.world.number(pane.id).map(|number| format!("{number} ")).unwrap_or_default();
        let mut label = Line::from(vec![self.muted(number), self.pane_name(pane)]);
        let program = pane.program.as_ref().filter(|_| pane.agent.is_none() && pane.exit().is_none());
        label.spans.extend(program.map(|program| self.muted(format!(" · {program}"))));
        label
    }

    /// None for a plain program that is running.
    pub fn pane_status(&self, pane: &Pane) -> Option<Status> {
        let theme = self.theme;
        if let Some(exit) = pane.exit() {
            return Some(match exit {
                Exit::Code(0) | Exit::Shutdown | Exit::Unknown => {
                    Status::new("■", exit.to_string(), theme.muted)
                }
                Exit::Code(_) | Exit::Signal(_) => Status::new("✗", exit.to_string(), theme.error),
            });
        }
        let condition = pane.condition()?;
        let detail = condition.reading.detail.as_deref();
        let word = detail.map_or_else(|| condition.activity().to_string(), str::to_owned);
        Some(match condition.activity() {
            Activity::Starting => Status::new("◌", word, theme.info),
            Activity::Working => Status::new("●", word, theme.success),
            Activity::Blocked => Status::new("▲", word, theme.warning),
            Activity::Idle if detail == Some("error") => Status::new("✗", word, theme.error),
            Activity::Idle if matches!(detail, Some("limit" | "login")) => {
                Status::new("▲", word, theme.warning)
            }
            Activity::Idle if self.has_question(pane) => Status::new("?", "asks you", theme.warning),
            Activity::Idle if condition.unseen => Status::new("◆", detail.unwrap_or("done"), theme.info),
            Activity::Idle => Status::new("◇", word, theme.muted),
            Activity::Unknown if pane.cli.as_ref().is_some_and(|cli| cli.harness == "shell") => {
                Status::new("$", "shell", theme.muted)
            }
            Activity::Unknown => Status::new("?", word, theme.muted),
        })
    }

    fn has_question(&self, pane: &Pane) -> bool {
        let is_asked =
            |need: &Need| matches!(need.kind, NeedKind::Question { .. }) && need.agent == pane.agent;
        pane.agent.is_some() && self.world.needs.iter().any(is_asked)
    }

    pub fn agent_status(&self, agent: &Agent) -> Status {
        let in_pane = self.world.panes.of_agent(&agent.prefix).and_then(|pane| self.pane_status(pane));
        let proposes_it =
            |need: &Need| matches!(&need.kind, NeedKind::Proposal { prefix } if *prefix == agent.prefix);
        match (agent.lifecycle, in_pane) {
            (Lifecycle::Unspawned, _) if self.world.paused && !self.world.needs.iter().any(proposes_it) => {
                Status::new("◌", "held", self.theme.muted)
            }
            (Lifecycle::Unspawned, _) => Status::new("+", "proposed", self.theme.warning),
            (Lifecycle::Dehydrated, _) => Status::new("○", "asleep", self.theme.muted),
            (_, Some(status)) => status,
            (Lifecycle::Live, None) => Status::new("◌", "starting", self.theme.info),
            (Lifecycle::Exited, None)
                if self.world.sessions.iter().any(|session| session.agent == agent.prefix) =>
            {
                Status::new("◌", "outside", self.theme.muted)
            }
            (Lifecycle::Exited, None) => Status::new("■", "exited", self.theme.muted),
        }
    }
}
