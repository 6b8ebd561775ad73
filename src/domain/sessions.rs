//! Sessions that act as an agent from outside fleet's panes.

use super::Span;
use super::prelude::*;
use super::renaming::Renaming;

/// A session's stored record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExternalSession {
    pub agent: Prefix,
    pub label: String,
    pub began: Timestamp,
    /// About when it last called.
    pub seen: Timestamp,
    #[serde(default)]
    pub project: Option<String>,
    /// The files and folders that it has said it works in.
    #[serde(default)]
    pub paths: Vec<String>,
}

impl ExternalSession {
    pub fn check_label(label: &str) -> Result<()> {
        if !label.trim().is_empty() && label.chars().count() <= 64 && !label.contains(char::is_control) {
            return Ok(());
        }
        Err(refusal!("a session's label has 1 to 64 characters, on one line", "use one such as `laptop`"))
    }

    /// When it is an orphan, unless it calls before.
    pub fn orphaned(&self, patience: Span) -> Timestamp {
        patience.after(self.seen)
    }
}

/// Every session, in the order in which they joined.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sessions(Vec<ExternalSession>);

impl Sessions {
    pub fn iter(&self) -> impl Iterator<Item = &ExternalSession> {
        self.0.iter()
    }

    pub fn get(&self, agent: &Prefix, label: &str) -> Option<&ExternalSession> {
        self.iter().find(|session| session.agent == *agent && session.label == label)
    }

    pub(super) fn put(&mut self, session: ExternalSession) {
        match self.0.iter_mut().find(|known| known.agent == session.agent && known.label == session.label) {
            Some(known) => *known = session,
            None => self.0.push(session),
        }
    }

    pub(super) fn end(&mut self, ended: impl Fn(&ExternalSession) -> bool) {
        self.0.retain(|session| !ended(session));
    }

    pub(super) fn rename(&mut self, renaming: &Renaming) {
        for session in &mut self.0 {
            renaming.prefix(&mut session.agent);
        }
    }
}

/// What one who is at work now, in a pane or outside, is working on.
pub struct Footprint<'a> {
    pub agent: &'a Prefix,
    /// None for a pane.
    pub label: Option<&'a str>,
    pub project: Option<&'a str>,
    pub paths: Vec<String>,
}

/// Something that a session shares with another who is at work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    pub prefix: Prefix,
    /// None for that agent's pane.
    pub session: Option<String>,
    /// `agent`, `project NAME` or `path PATH`.
    pub on: String,
}

impl Footprint<'_> {
    /// The narrowest thing that two share. `owner` says whose a path is.
    pub fn overlap(&self, other: &Self, owner: impl Fn(&str) -> Option<Prefix>) -> Option<Overlap> {
        let is_kin = self.agent == other.agent;
        let within = |path: &str, folder: &str| std::path::Path::new(path).starts_with(folder);
        let enters = |one: &Self, host: &Self| {
            let is_hosts = |path: &&String| {
                host.paths.iter().any(|own| within(path, own))
                    || (!is_kin && owner(path).as_ref() == Some(host.agent))
            };
            one.paths.iter().find(is_hosts).map(|path| format!("path {path}"))
        };
        let project = self
            .project
            .filter(|own| other.project.is_some_and(|name| name.to_lowercase() == own.to_lowercase()));
        let on = match is_kin {
            true => (self.label != other.label).then(|| "agent".to_owned()),
            false => enters(self, other)
                .or_else(|| enters(other, self))
                .or(project.map(|name| format!("project {name}"))),
        };
        Some(Overlap { prefix: other.agent.clone(), session: other.label.map(str::to_owned), on: on? })
    }
}

/// A session as people see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outsider {
    #[serde(rename = "prefix")]
    pub agent: Prefix,
    #[serde(rename = "session")]
    pub label: String,
    pub project: Option<String>,
    pub paths: Vec<String>,
    pub seen: Timestamp,
    pub orphan: bool,
    pub overlaps: Vec<Overlap>,
}

impl Outsider {
    /// Its overlaps, in words.
    pub fn shares(&self) -> impl Iterator<Item = String> {
        self.overlaps.iter().map(|Overlap { prefix, session, on }| {
            format!("same {on} as {prefix} ({})", session.as_deref().unwrap_or("its pane"))
        })
    }
}
