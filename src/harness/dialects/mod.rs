//! What data cannot say of a CLI: the shapes of its hooks and its records, and how its user's settings are kept.
//!
//! Each method's default is the commonest way, which is Claude Code's. A CLI overrides only what it does otherwise.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;
mod qwen;

use std::borrow::Cow;
use std::{fmt, io};

use super::conversations::{self, Conversation, Wanted};
use super::definition::Hooks;
use super::launch::Draft;
use super::tally::Threads;
use super::transcript::{self, Charge, ContextUse, Entries, Extent};
use super::{Hook, HookReply, answer, hook, inbox, subscription};
use crate::domain::prelude::*;
use crate::domain::usage::Source;

const ALL: [&dyn Dialect; 7] =
    [USUAL, &codex::Codex, &gemini::Gemini, &opencode::OpenCode, &pi::Pi, &copilot::Copilot, &qwen::Qwen];

pub const USUAL: &dyn Dialect = &claude::Claude;

/// The ways in which CLIs differ that are a yes or a no.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// It runs its first hook only with its first turn.
    pub starts_silent: bool,
    /// The hook at a turn's start escapes angle brackets.
    pub escapes_context: bool,
    /// An interrupt takes the whole turn out of its conversation, tools' results too.
    pub drops_interrupted_turns: bool,
    /// A turn's last reply may not be in the transcript yet when the turn ends.
    pub writes_late: bool,
    pub reports_cost: bool,
    /// It would ask at every start whether a folder that it does not have yet is trusted.
    pub distrusts_empty_folders: bool,
}

pub trait Dialect: Sync + fmt::Debug {
    fn name(&self) -> &'static str;

    fn habits(&self) -> Habits {
        Habits::default()
    }

    /// Sets the placeholders that only it has. Blocks.
    fn begin_launch(&self, _: &mut Draft) -> Result<()> {
        Ok(())
    }

    /// Joins fleet's files and variables with the user's own. Blocks.
    fn finish_launch(&self, draft: &mut Draft) -> Result<()> {
        draft.absorb_flags()
    }

    /// The value of `{hooks}`.
    fn subscribe(&self, hooks: &Hooks, command: &str) -> Value {
        subscription::table(hooks, command)
    }

    /// Starts a turn through its `{inbox}`. Blocks.
    fn ring(&self, inbox: &Path, line: &str) -> io::Result<()> {
        inbox::ring(inbox, line)
    }

    /// Adds to a hook's payload what only the CLI's files tell. It runs in `fleet hook`.
    fn complete(&self, _payload: &mut Value) {}

    /// A hook's payload, with Claude Code's names for all that is in it.
    fn translate<'a>(&self, payload: &'a Value) -> Cow<'a, Value> {
        Cow::Borrowed(payload)
    }

    /// What it puts before the name of each of fleet's tools.
    fn tool_prefix(&self) -> &'static str {
        "mcp__fleet__"
    }

    /// What a hook prints to give this reply, if it can.
    fn answer(&self, hook: &Hook, reply: HookReply) -> Option<Value> {
        answer::usual(hook, reply)
    }

    /// The conversations that it keeps under `config`. Blocks, as all that follows does.
    fn conversations(&self, config: &Path, wanted: Wanted) -> Vec<Conversation>;

    /// The id of the conversation that a process is in, where the CLI tells.
    fn conversation_of(&self, config: &Path, pid: u32) -> Option<String> {
        conversations::noted_for(config, pid)
    }

    fn extent(&self, transcript: &Path) -> io::Result<Extent> {
        transcript::extent(transcript)
    }

    /// The entries of a transcript past a place in it.
    fn entries(&self, transcript: &Path, from: u64) -> io::Result<Entries> {
        transcript::lines(transcript, from)
    }

    /// The transcripts of a conversation's subagents, where those are kept apart.
    fn subagents(&self, _: &Source, _: &mut Threads) -> Vec<PathBuf> {
        Vec::new()
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse>;

    fn charge(&self, entry: &Value) -> Option<Charge>;

    /// What an entry says, as `{role, content}`; or null.
    fn message(&self, mut entry: Value) -> Value {
        entry.get_mut("message").map(Value::take).unwrap_or_default()
    }
}

impl dyn Dialect {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|dialect| dialect.name() == name)
    }

    /// That of the harness `name`, given the `harnesses` of `fleet.yaml`. A hook has no time to parse a definition.
    pub fn of(name: &str, user: &BTreeMap<String, Value>) -> &'static Self {
        let entry = user.get(name).unwrap_or(&Value::Null);
        // A built-in harness speaks the dialect of its name, or else Claude Code's.
        Self::named(entry["hooks"]["dialect"].as_str().or(entry["like"].as_str()).unwrap_or(name))
            .unwrap_or(USUAL)
    }

    pub fn read(&self, payload: &Value) -> Hook {
        hook::read(self, &self.translate(payload))
    }

    pub fn print(&self, hook: &Hook, reply: HookReply) -> Option<String> {
        let is_lost = hook.subagent && matches!(reply, HookReply::Context(_));
        self.answer(hook, reply).filter(|_| !is_lost).map(|json| json.to_string())
    }
}

impl<'de> Deserialize<'de> for &'static dyn Dialect {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (name, known) = (String::deserialize(from)?, ALL.map(|dialect| dialect.name()).join(", "));
        let unknown = || serde::de::Error::custom(format!("there is no dialect {name:?}, only {known}"));
        <dyn Dialect>::named(&name).ok_or_else(unknown)
    }
}

/// Gives a tool and its arguments the names that Claude Code has for them. Each pair is from and to.
fn rename_tool(payload: &Value, tools: &[(&str, &str)], arguments: &[(&str, &str)]) -> Value {
    fn rename(value: &mut Value, pairs: &[(&str, &str)]) {
        let Some(keys) = value.as_object_mut() else { return };
        for (from, to) in pairs {
            if let Some(moved) = keys.remove(*from) {
                keys.insert((*to).to_owned(), moved);
            }
        }
        let edits = keys.get_mut("edits").and_then(Value::as_array_mut);
        edits.into_iter().flatten().for_each(|edit| rename(edit, pairs));
    }
    let mut renamed = Value::Object(payload.as_object().cloned().unwrap_or_default());
    let Some((_, name)) = tools.iter().find(|(own, _)| payload["tool_name"] == *own) else { return renamed };
    renamed["tool_name"] = (*name).into();
    rename(&mut renamed["tool_input"], arguments);
    let input = &payload["tool_input"];
    let patch =
        [input, &input["input"], &input["patch"], &input["patchText"]].into_iter().find_map(Value::as_str);
    // OpenAI's models edit by Codex's patches, in whichever CLI.
    if let Some(patch) = patch.filter(|patch| patch.contains("*** Begin Patch")) {
        (renamed["tool_name"], renamed["tool_input"]) = ("apply_patch".into(), json!({"command": patch}));
    }
    renamed
}

fn count(counts: &Value, key: &str) -> u64 {
    counts[key].as_u64().unwrap_or(0)
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
