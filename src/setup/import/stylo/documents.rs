//! The living documents, the memories, and the prompts that are kept for reference.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::agents::{CONTEXTS, context_owner};
use crate::domain::prelude::*;
use crate::domain::wake::{self, CARDS};
use crate::home::issues::sheet::field;
use crate::setup::import::Import;
use crate::setup::import::files::REFERENCE;
use crate::setup::import::origin::STYLO;
use crate::setup::import::source::name_of;

/// They teach the old tools, so no agent is given them.
const PROMPTS: [&str; 3] = ["system-prompt.md", "PROTOCOL.md", "channel/PROTOCOL.md"];

pub fn import(import: &mut Import) -> Result<()> {
    for name in ["spec.md", "architecture.md", "brief.md"] {
        import.copy(name, name)?;
    }
    let folders = ["missions", "launch-prompts", "channel/launch-prompts"];
    let prompts = folders.map(|folder| import.source.documents(folder)).concat();
    for path in PROMPTS.map(str::to_owned).into_iter().chain(prompts) {
        // Prompts name one another, so one that has made a card is kept here too.
        if (path.starts_with("launch-prompts/") || !import.source.has_seen(&path))
            && let Some(text) = relinked(import, &path)?
        {
            import.put(&path, &format!("{REFERENCE}/{path}"), &text)?;
        }
    }
    memories(import)
}

/// Copies the memories, and makes the norms of those that are pinned.
fn memories(import: &mut Import) -> Result<()> {
    let mut norms = String::new();
    for path in import.source.documents_below("memory") {
        let Some(text) = import.prose(&path)? else { continue };
        import.put(&path, &path, &text)?;
        let (head, body) =
            text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).unwrap_or(("", &text));
        let value =
            |key| head.lines().filter_map(field).find(|(name, ..)| name == key).map(|(.., value)| value);
        let name = value("name").unwrap_or(name_of(&path));
        if value("pin").is_some_and(|pin| pin.eq_ignore_ascii_case("true")) || name.contains('⭐') {
            let gist =
                value("description").or(body.lines().find(|line| !line.trim().is_empty())).unwrap_or(name);
            norms += &format!("- {gist} ({path} in the home)\n");
        }
    }
    if norms.is_empty() { Ok(()) } else { import.put("pinned memories", &format!("{CARDS}norms.md"), &norms) }
}

/// A document's text, relinked.
pub fn relinked(import: &mut Import, path: &str) -> Result<Option<String>> {
    Ok(import.prose(path)?.map(|text| relink(import, &text)))
}

/// A text in which each path into a `.styloagent` folder, on whatever machine, now leads into the home.
pub fn relink(import: &Import, text: &str) -> String {
    static LINK: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?:\b[A-Z]:)?[\w.~/\\@+-]*\.styloagent[/\\]((?:[\w./\\-]*[\w/])?)").ok()
    });
    // The source's own path may hold spaces, at which the pattern would stop.
    let text = text.replace(&format!("{}/", import.source.root.display()), &format!("{STYLO}/"));
    let home = import.paths.home.display();
    let relinked = |found: &Captures| format!("{home}/{}", place(&found[1].replace('\\', "/")));
    LINK.as_ref().map_or(text.clone(), |link| link.replace_all(&text, relinked).into())
}

/// Where a path of the source lies in the home.
fn place(path: &str) -> String {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let agent = name.strip_suffix(".md").and_then(|name| name.parse::<Prefix>().ok());
    match (folder, context_owner(name), agent) {
        (CONTEXTS, Some(owner), _) => format!("{CONTEXTS}/{}.md", owner.short()),
        ("missions", _, Some(agent)) => wake::card(&agent),
        _ if PROMPTS.contains(&path) || folder.ends_with("launch-prompts") => format!("{REFERENCE}/{path}"),
        _ => path.to_owned(),
    }
}
