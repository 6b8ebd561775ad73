//! What the operator has allowed fleet to run. Kept in the state folder, where no clone or pull can add to it.

use std::collections::HashSet;

use super::paths::FleetPaths;
use crate::domain::approval::Command;
use crate::domain::prelude::*;
use crate::os::blocking::{self, Allowed};
use crate::os::{channel, files};

pub struct Approvals {
    digests: HashSet<String>,
}

fn path(paths: &FleetPaths) -> PathBuf {
    paths.state.join("approvals.jsonl")
}

impl Approvals {
    pub fn load(paths: &FleetPaths) -> Self {
        let approved = files::json_lines::<Command>(&path(paths)).into_iter();
        Self { digests: approved.map(|command| command.digest).collect() }
    }

    pub fn allows(&self, command: &Command) -> bool {
        self.digests.contains(&command.digest)
    }

    pub fn approve(&mut self, paths: &FleetPaths, command: &Command) -> Result<()> {
        if !self.allows(command) {
            Self::store(paths, std::slice::from_ref(command))?;
            self.digests.insert(command.digest.clone());
        }
        Ok(())
    }

    /// Approves in memory, and returns what is to be stored: the digest, without the text.
    pub fn note(&mut self, command: Command) -> Option<Command> {
        self.digests.insert(command.digest.clone()).then_some(Command { text: String::new(), ..command })
    }

    /// Adds to the file, and returns its path.
    pub fn store(paths: &FleetPaths, commands: &[Command]) -> Result<PathBuf> {
        let _io = blocking::allow(Allowed::Prerequisite);
        let lines = commands.iter().map(channel::line).collect::<std::io::Result<Vec<_>>>();
        let written = lines.and_then(|lines| files::append_lines(&path(paths), &lines.concat()));
        written.map(|_| path(paths)).map_err(|error| files::refusal("write", &path(paths), &error))
    }

    /// Writes them all again, after the file has been deleted.
    pub fn store_again(&self, paths: &FleetPaths) -> Result<()> {
        let bare =
            |digest: &String| Command { source: String::new(), text: String::new(), digest: digest.clone() };
        Self::store(paths, &self.digests.iter().map(bare).collect::<Vec<_>>()).map(drop)
    }
}
