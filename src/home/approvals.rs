//! What the operator has allowed fleet to run. Kept in the state folder, where no clone or pull can add to it.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::site::{Site, digest};
use crate::domain::Refusal;
use crate::os::{channel, files};

/// Something that a file would have fleet run or install.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// Where it is named, such as `agents.api-.args`.
    pub source: String,
    pub text: String,
    /// Stands for exactly this text in this place.
    pub digest: String,
}

impl Command {
    pub fn new(source: String, text: String) -> Self {
        Self { digest: digest(format!("{source}\n{text}").as_bytes(), 32), source, text }
    }
}

pub struct Approvals {
    path: PathBuf,
    digests: HashSet<String>,
}

impl Approvals {
    pub fn load(site: &Site) -> Self {
        let path = site.state.join("approvals.jsonl");
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let approved = text.lines().filter_map(|line| serde_json::from_str::<Command>(line).ok());
        Self { digests: approved.map(|command| command.digest).collect(), path }
    }

    pub fn allows(&self, command: &Command) -> bool {
        self.digests.contains(&command.digest)
    }

    pub fn approve(&mut self, command: &Command) -> Result<(), Refusal> {
        if !self.allows(command) {
            let written = channel::line(command).and_then(|line| files::append_lines(&self.path, &line));
            written.map_err(|error| files::refusal("write", &self.path, &error))?;
            self.digests.insert(command.digest.clone());
        }
        Ok(())
    }
}
