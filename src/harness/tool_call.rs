//! A tool call, as the timeline and a permission request show it.

use std::path::Component;

use super::edit::{self, Edit};
use crate::domain::prelude::*;

/// In characters.
const LONGEST_SUMMARY: usize = 200;
/// In characters. The CLI's own dialog has the rest.
const LONGEST_DETAIL: usize = 20_000;

const EDITORS: [&str; 7] =
    ["Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace"];
const QUESTIONS: [&str; 3] = ["AskUserQuestion", "ask_user", "request_user_input"];
/// The arguments that name a file or a folder.
const PATH_KEYS: [&str; 5] = ["file_path", "filePath", "notebook_path", "dir_path", "path"];
/// The arguments that best say what a call is about, the best first.
const TELLING_KEYS: [&str; 9] =
    ["command", "pattern", "query", "url", "subject", "description", "task_name", "prompt", "title"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolCall {
    /// Fleet's own MCP tools come without their prefix.
    pub name: String,
    /// It is one of fleet's own MCP tools.
    pub fleets: bool,
    /// It changes `paths`. A shell command may change files too, and is not known to.
    pub edits: bool,
    /// Absolute, with `..` folded and links not followed.
    pub paths: Vec<PathBuf>,
    /// What it does to each of them, if it edits.
    pub changes: Vec<Edit>,
    /// It runs a shell command.
    pub is_command: bool,
    /// Whom it writes to, by the CLI's own messages between sessions.
    pub addressee: Option<String>,
    /// One line, without control characters.
    pub summary: String,
    /// The command, a diff, or else the arguments. Control characters are shown as escapes.
    pub detail: String,
}

impl ToolCall {
    /// `fleets` is what the CLI puts before the names of fleet's tools.
    pub(super) fn read(fleets: &str, name: &str, input: &Value, cwd: &Path) -> Self {
        let own = name.strip_prefix(fleets);
        let edits = EDITORS.contains(&name);
        let (paths, changes): (Vec<PathBuf>, Vec<Edit>) = match (name, input["command"].as_str()) {
            ("apply_patch", Some(patch)) => {
                let changes = edit::of_patch(patch, cwd);
                (changes.iter().map(|change| folded(&change.path)).collect(), changes)
            }
            _ => {
                let named: Vec<PathBuf> = PATH_KEYS
                    .iter()
                    .filter_map(|key| input[key].as_str())
                    .map(|path| cwd.join(path))
                    .collect();
                let paths = named.iter().map(|path| folded(path)).collect();
                (paths, named.into_iter().filter(|_| edits).map(|path| edit::of_tool(input, path)).collect())
            }
        };

        let question = &input["questions"][0];
        let telling =
            TELLING_KEYS.iter().map(|key| &input[key]).chain([&question["question"], &question["title"]]);
        let summary = match telling.filter_map(Value::as_str).next() {
            Some(text) if !edits => text.to_owned(),
            _ => {
                let shown = paths.iter().map(|path| path.strip_prefix(cwd).unwrap_or(path).to_string_lossy());
                shown.collect::<Vec<_>>().join(", ")
            }
        };
        Self {
            name: one_line(own.unwrap_or(name)),
            fleets: own.is_some(),
            edits,
            paths,
            changes,
            is_command: !edits && own.is_none() && !input["command"].is_null(),
            addressee: input["to"].as_str().filter(|_| name == "SendMessage").map(str::to_owned),
            summary: one_line(&summary),
            detail: readable(&detail(input, edits)),
        }
    }

    /// Its dialog asks a question, and not for permission.
    pub(super) fn is_question(&self) -> bool {
        !self.fleets && QUESTIONS.contains(&self.name.as_str())
    }
}

/// `path` from the root, with each `..` folded away.
fn folded(path: &Path) -> PathBuf {
    let mut folded = PathBuf::from("/");
    for part in path.components() {
        match part {
            Component::ParentDir => drop(folded.pop()),
            Component::Normal(name) => folded.push(name),
            _ => {}
        }
    }
    folded
}

fn detail(input: &Value, edits: bool) -> String {
    if let Some(text) = input["command"].as_str().or(input["fileDiff"].as_str()) {
        return text.to_owned();
    }
    if let Some(questions) = input["questions"].as_array() {
        return questions.iter().flat_map(question_lines).collect::<Vec<_>>().join("\n");
    }
    if edits {
        let changes = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
        return changes.iter().flat_map(diff_lines).collect::<Vec<_>>().join("\n");
    }
    match input.as_object() {
        Some(arguments) if !arguments.is_empty() => format!("{input:#}"),
        _ => String::new(),
    }
}

fn question_lines(question: &Value) -> impl Iterator<Item = String> {
    let text = question["question"].as_str().or(question["title"].as_str()).map(str::to_owned);
    let options = question["options"].as_array().into_iter().flatten();
    text.into_iter().chain(
        options.filter_map(|option| Some(format!("  {}", option["label"].as_str().or(option.as_str())?))),
    )
}

fn diff_lines(change: &Value) -> impl Iterator<Item = String> {
    let sides = [("old_string", '-'), ("new_string", '+'), ("content", '+'), ("new_source", '+')];
    sides.into_iter().flat_map(|(key, sign)| {
        change[key].as_str().unwrap_or_default().lines().map(move |line| format!("{sign}{line}"))
    })
}

fn one_line(text: &str) -> String {
    crate::domain::text::brief(text, LONGEST_SUMMARY)
}

/// The operator approves what they read, so nothing may hide in it, and a cut is pointed out.
fn readable(text: &str) -> String {
    let mut shown = String::new();
    let mut rest = text.chars();
    for c in rest.by_ref().take(LONGEST_DETAIL) {
        if crate::domain::text::reorders(c) || (c.is_control() && !matches!(c, '\n' | '\t')) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    match rest.count() {
        0 => shown,
        more => format!("{shown}\n… and {more} more characters: see the agent's own dialog"),
    }
}
