//! The spec and the architecture in the home: which version an agent has seen, and what has changed since.

use git2::{DiffOptions, ObjectType, Oid, Patch};

use crate::domain::memory::Seen;
use crate::domain::wake::{self, quote};
use crate::git::changes;
use crate::home::paths::FleetPaths;

const NAMES: [&str; 2] = ["spec.md", crate::home::architecture::FILE];
/// The most bytes of each one's diff.
const DIFF_BYTES: usize = 900;

fn text(paths: &FleetPaths, name: &str) -> String {
    changes::text_of(&paths.home.join(name))
}

/// Each is known by its id as a blob, under which the home's history has it.
pub fn versions(paths: &FleetPaths) -> impl Iterator<Item = (String, String)> {
    let id = |name| Oid::hash_object(ObjectType::Blob, text(paths, name).as_bytes()).ok();
    NAMES.into_iter().filter_map(move |name| Some((name.to_owned(), id(name)?.to_string())))
}

pub fn report(paths: &FleetPaths, seen: &Seen, now: &Seen) -> String {
    let change = |name: &str| {
        let old = seen.get(name).filter(|old| Some(*old) != now.get(name))?;
        let old = changes::read_blobs(&paths.home, [old.as_str()].into_iter())
            .ok()
            .and_then(|blobs| blobs.into_values().next());
        let diff = old
            .and_then(|old| hunks(&old, &text(paths, name)))
            .map(|diff| quote(&wake::cut(&diff, DIFF_BYTES, None)));
        let step = name.trim_end_matches(".md");
        Some(format!(
            "{name} has changed; wake_next with `step: {step}` gives it whole.\n{}",
            diff.unwrap_or_default()
        ))
    };
    NAMES.into_iter().filter_map(change).collect()
}

fn hunks(old: &str, new: &str) -> Option<String> {
    let mut options = DiffOptions::new();
    let mut patch =
        Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(options.context_lines(1)))
            .ok()?;
    let text = String::from_utf8_lossy(&patch.to_buf().ok()?).into_owned();
    Some(text[text.find("\n@@")? + 1..].to_owned())
}
