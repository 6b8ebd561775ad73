//! Finding conversations in a CLI's own records. All of this blocks.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::time::SystemTime;

use super::definition::Dialect;
use super::launch::Env;
use super::{Harness, settings};
use crate::domain::prelude::*;

/// A record names its conversation and folder in its first lines, which may hold a long prompt.
const HEAD: u64 = 8 << 20;

/// Gemini CLI puts this much of an id in a file's name, and the others all of it.
const NAMED: usize = 8;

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
    dialect: Dialect,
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
        let mut found =
            self.read(|file| file.file_name().is_some_and(|name| name.to_string_lossy().contains(&named)));
        found.retain(|conversation| conversation.id.starts_with(start));
        found
    }

    /// Those of `folder` that have changed since then.
    pub fn in_folder(&self, folder: &Path, since: SystemTime) -> Vec<Conversation> {
        let mut found = self.read(|file| modified(file).is_some_and(|modified| modified >= since));
        found.retain(|conversation| conversation.folder.canonicalize().is_ok_and(|real| real == folder));
        found
    }

    /// The id of the conversation that a process is in, where its CLI tells.
    pub fn of_process(&self, pid: u32) -> Option<String> {
        let note = fs::read(self.config.join(format!("sessions/{pid}.json"))).ok()?;
        Some(serde_json::from_slice::<Value>(&note).ok()?["sessionId"].as_str()?.to_owned())
    }

    /// The latest first, and each once.
    fn read(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<Conversation> {
        let layout: &[&str] = match self.dialect {
            Dialect::Claude => &["projects", "*", "*"],
            Dialect::Codex => &["sessions", "*", "*", "*", "*"],
            Dialect::Gemini => &["tmp", "*", "chats", "*"],
        };
        let descend = |paths: Vec<PathBuf>, part: &&str| match *part {
            "*" => paths
                .iter()
                .flat_map(fs::read_dir)
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect::<Vec<_>>(),
            name => paths.iter().map(|path| path.join(name)).collect(),
        };
        let files = layout.iter().fold(vec![self.config.clone()], descend).into_iter();
        let records =
            files.filter(|file| file.extension().is_some_and(|end| end == "jsonl") && is_wanted(file));
        let mut found: Vec<_> = records.filter_map(|file| self.open(file)).collect();
        found.sort_by_key(|conversation| std::cmp::Reverse(conversation.modified));
        let mut seen = std::collections::HashSet::new();
        found.retain(|conversation| seen.insert(conversation.id.clone()));
        found
    }

    fn open(&self, file: PathBuf) -> Option<Conversation> {
        let modified = modified(&file)?;
        let lines = BufReader::new(File::open(&file).ok()?.take(HEAD)).split(b'\n').map_while(Result::ok);
        let mut entries = lines.filter_map(|line| serde_json::from_slice::<Value>(&line).ok());
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (id, folder) = match self.dialect {
            Dialect::Claude => {
                (file.file_stem()?.to_str()?.to_owned(), entries.find_map(|entry| text(&entry["cwd"]))?)
            }
            Dialect::Codex => {
                let first =
                    entries.next().filter(|first| first["payload"]["source"]["subagent"].is_null())?;
                (text(&first["payload"]["id"])?, text(&first["payload"]["cwd"])?)
            }
            Dialect::Gemini => {
                let first = entries.next().filter(|first| first["kind"] != "subagent")?;
                let root = fs::read_to_string(file.parent()?.with_file_name(".project_root")).ok()?;
                (text(&first["sessionId"])?, root.trim_end_matches('\n').to_owned())
            }
        };
        Some(Conversation { id, folder: folder.into(), file, modified })
    }
}

/// None for a pipe, the opening of which would block for ever.
fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()
}
