//! The texts that a team edits together. A path on the branch that is none of these, and no record, is never read.

use super::Role;
use crate::domain::memory::{self, Memory};
use crate::domain::ownership;
use crate::domain::prelude::*;
use crate::domain::wake::CARDS;
use crate::home::{goals, issues};

/// The documents at the top of the home. They are never deleted by a sync.
pub const TOP: [&str; 3] = ["spec.md", "architecture.md", ownership::FILE];

/// The folders of the home whose markdown files are shared.
pub const FOLDERS: [&str; 3] = [CARDS, goals::FOLDER, issues::FOLDER];

#[derive(Debug, PartialEq)]
pub enum Item {
    /// It has the same path on the branch as in the home, and so has an issue.
    Document,
    Issue,
    Role(Prefix),
    /// An agent's guardrails and lessons, without its working notes.
    Lessons(Prefix),
}

pub fn role_path(agent: &Prefix) -> String {
    format!("specialists/{agent}/role.json")
}

pub fn lessons_path(agent: &Prefix) -> String {
    format!("specialists/{agent}/lessons.md")
}

impl Item {
    pub fn of(path: &str) -> Option<Self> {
        let Some((folder, name)) = path.rsplit_once('/') else {
            return TOP.contains(&path).then_some(Self::Document);
        };
        if let Some(agent) = folder.strip_prefix("specialists/").and_then(|name| name.parse::<Prefix>().ok())
        {
            let forms = [
                (role_path(&agent), Self::Role(agent.clone())),
                (lessons_path(&agent), Self::Lessons(agent)),
            ];
            return forms.into_iter().find(|(own, _)| own == path).map(|(_, item)| item);
        }
        let is_plain = name.ends_with(".md")
            && name.len() < 200
            && !name.starts_with('.')
            && !name.contains(char::is_control);
        let is_shared = FOLDERS.iter().any(|shared| shared.trim_end_matches('/') == folder);
        (is_plain && is_shared).then_some(if folder == issues::FOLDER { Self::Issue } else { Self::Document })
    }

    /// The file of the home that it comes from.
    pub fn in_home(&self, path: &str) -> String {
        match self {
            Self::Lessons(agent) => memory::document(agent).display().to_string(),
            _ => path.to_owned(),
        }
    }

    /// What to call it in a summary.
    pub fn words(&self, path: &str) -> String {
        match self {
            Self::Role(agent) => format!("the role of {agent}"),
            Self::Lessons(agent) => format!("the lessons of {agent}"),
            _ if path == ownership::FILE => format!("{path}, which sets ownership and rules"),
            _ => path.to_owned(),
        }
    }

    /// Whether two texts of it say the same, whoever signed them.
    pub fn is_same(&self, one: Option<&str>, other: Option<&str>) -> bool {
        match self {
            Self::Document | Self::Issue => one == other,
            Self::Role(_) => {
                one.and_then(Role::parse).map(Role::unsigned)
                    == other.and_then(Role::parse).map(Role::unsigned)
            }
            Self::Lessons(_) => Memory::parse(one.unwrap_or_default())
                .has_same_items(&Memory::parse(other.unwrap_or_default())),
        }
    }
}
