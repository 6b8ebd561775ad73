//! Finding conversations in a CLI's own records. All of this blocks.

use std::fs;
use std::time::SystemTime;

use super::launch::Env;
use super::{Dialect, Harness, settings, transcript};
use crate::domain::prelude::*;
use crate::os::files::children;

/// A record names its conversation and folder in its first lines, which may hold a long prompt.
const HEAD: u64 = 8 << 20;

/// Gemini CLI puts this much of an id in a file's path, and the others all of it.
const NAMED: usize = 8;

/// Whether a file is worth opening, by its path and when it was changed.
pub type Wanted<'a> = &'a dyn Fn(&Path, SystemTime) -> bool;

#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub id: String,
    /// Where it was begun, which is the one place in which its CLI is sure to resume it.
    pub folder: PathBuf,
    pub file: PathBuf,
    pub modified: SystemTime,
}

/// The conversations that one CLI has kept.
pub struct Archive {
    dialect: &'static dyn Dialect,
    config: PathBuf,
}

impl Archive {
    /// None for a CLI that cannot resume, or whose folder is not known.
    pub fn of(harness: &Harness, env: &Env) -> Option<Self> {
        harness.definition.resume.as_ref()?;
        Some(Self { dialect: harness.dialect(), config: settings::folder(&harness.definition, env)? })
    }

    /// Those whose id is `start`, or begins with it.
    pub fn by_id(&self, start: &str) -> Vec<Conversation> {
        let named: String = start.chars().take(NAMED).collect();
        let mut found = self.read(&|file, _| file.to_string_lossy().contains(&named));
        found.retain(|conversation| conversation.id.starts_with(start));
        found
    }

    /// Those of `folder` that have changed since then.
    pub fn in_folder(&self, folder: &Path, since: SystemTime) -> Vec<Conversation> {
        let mut found = self.read(&|_, modified| modified >= since);
        found.retain(|conversation| conversation.folder.canonicalize().is_ok_and(|real| real == folder));
        found
    }

    /// The id of the conversation that a process is in, where its CLI tells.
    pub fn of_process(&self, pid: u32) -> Option<String> {
        self.dialect.conversation_of(&self.config, pid)
    }

    /// The latest first, and each once.
    fn read(&self, wanted: Wanted) -> Vec<Conversation> {
        let mut found = self.dialect.conversations(&self.config, wanted);
        found.sort_by_key(|conversation| std::cmp::Reverse(conversation.modified));
        let mut seen = std::collections::HashSet::new();
        found.retain(|it| wanted(&it.file, it.modified) && seen.insert(it.id.clone()));
        found
    }
}

/// Those of a CLI that keeps a file for each, at `layout`. `identify` reads its id and folder off its first entries.
pub fn in_files(
    config: &Path,
    layout: &str,
    wanted: Wanted,
    identify: impl Fn(&Path, Box<dyn Iterator<Item = Value>>) -> Option<(String, String)>,
) -> Vec<Conversation> {
    let descend = |paths: Vec<PathBuf>, part| match part {
        "*" => paths.iter().flat_map(|path| children(path)).collect(),
        name => paths.iter().map(|path| path.join(name)).collect(),
    };
    let open = |file: PathBuf| {
        let modified = file.metadata().ok()?.modified().ok().filter(|modified| wanted(&file, *modified))?;
        let head = transcript::lines(&file, 0).ok()?.take_while(|(place, _)| *place <= HEAD);
        let (id, folder) = identify(&file, Box::new(head.map(|(_, entry)| entry)))?;
        Some(Conversation { id, folder: folder.into(), file, modified })
    };
    let files = layout.split('/').fold(vec![config.to_owned()], descend).into_iter();
    files.filter(|file| file.extension().is_some_and(|end| end == "jsonl")).filter_map(open).collect()
}

/// The conversation in the note that Claude Code and Qwen Code keep on each process.
pub fn noted_for(config: &Path, pid: u32) -> Option<String> {
    let note = fs::read(config.join(format!("sessions/{pid}.json"))).ok()?;
    Some(serde_json::from_slice::<Value>(&note).ok()?["sessionId"].as_str()?.to_owned())
}
