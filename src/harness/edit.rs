//! What an edit tool is about to do to files, read from its arguments.

use crate::domain::prelude::*;

/// One file that a tool is about to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// Absolute, and otherwise as the model wrote it: `..` after a link is not the same as `..` folded away.
    pub path: PathBuf,
    /// The file whose text it takes over, in a rename.
    pub source: Option<PathBuf>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    /// The whole text.
    Write(String),
    Replace {
        old: String,
        new: String,
        all: bool,
    },
    /// Whole lines, wherever they are.
    Lines {
        removed: Vec<String>,
        added: Vec<String>,
    },
}

impl Edit {
    fn new(path: PathBuf, step: Step) -> Self {
        Self { path, source: None, steps: vec![step] }
    }

    /// Whether [`Self::apply`] gives the very text that the file will have.
    pub fn is_exact(&self, before: &str) -> bool {
        matches!(self.steps[..], [Step::Write(_), ..])
            || self.steps.iter().all(
                |step| matches!(step, Step::Replace { old, .. } if !old.is_empty() && before.contains(old)),
            )
    }

    /// The file's lines afterwards, though not always in their order, given its text before.
    pub fn apply(&self, before: &str) -> String {
        self.steps.iter().fold(before.to_owned(), |text, step| match step {
            Step::Write(whole) => whole.clone(),
            Step::Replace { old, new, all } if !old.is_empty() && text.contains(old) => {
                text.replacen(old, new, if *all { usize::MAX } else { 1 })
            }
            // The CLIs match loosely, so the edit may be made all the same.
            Step::Replace { old, new, .. } => exchange(&text, old.lines(), new.lines()),
            Step::Lines { removed, added } => {
                exchange(&text, removed.iter().map(String::as_str), added.iter().map(String::as_str))
            }
        })
    }
}

fn exchange<'a>(
    text: &'a str,
    removed: impl Iterator<Item = &'a str>,
    added: impl Iterator<Item = &'a str>,
) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    for gone in removed {
        if let Some(place) = lines.iter().position(|line| line.trim() == gone.trim()) {
            lines.remove(place);
        }
    }
    lines.into_iter().chain(added).collect::<Vec<_>>().join("\n")
}

/// The edit of a tool that names one file, and gives its text or replacements in it.
pub fn of_tool(input: &Value, path: PathBuf) -> Edit {
    let step = |change: &Value| {
        let text = |key: &str| change[key].as_str().map(str::to_owned);
        let all = change["replace_all"] == true || change["allow_multiple"] == true;
        let new = text("new_string").or(text("new_source")).unwrap_or_default();
        text("content")
            .map_or(Step::Replace { old: text("old_string").unwrap_or_default(), new, all }, Step::Write)
    };
    let changes = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    Edit { path, source: None, steps: changes.iter().map(step).collect() }
}

/// The edits of a Codex patch.
pub fn of_patch(patch: &str, cwd: &Path) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    let no_lines = || Step::Lines { removed: Vec::new(), added: Vec::new() };
    for line in patch.lines() {
        let named = |header: &str| line.trim().strip_prefix(header).map(|path| cwd.join(path.trim()));
        if let Some(path) = named("*** Add File:") {
            edits.push(Edit { path, source: None, steps: vec![Step::Write(String::new()), no_lines()] });
        } else if let Some(path) = named("*** Update File:") {
            edits.push(Edit::new(path, no_lines()));
        } else if let Some(path) = named("*** Delete File:") {
            edits.push(Edit::new(path, Step::Write(String::new())));
        } else if let Some((path, old)) = named("*** Move to:").zip(edits.last_mut()) {
            let moved = Edit { path, source: Some(old.path.clone()), steps: std::mem::take(&mut old.steps) };
            old.steps.push(Step::Write(String::new()));
            edits.push(moved);
        } else if let Some(Step::Lines { removed, added }) =
            edits.last_mut().and_then(|edit| edit.steps.last_mut())
        {
            added.extend(line.strip_prefix('+').map(str::to_owned));
            removed.extend(line.strip_prefix('-').map(str::to_owned));
        }
    }
    edits
}
