//! Where a specialist stands in the system: its boxes and arrows, its neighbours, and the decisions that bind it.

use super::Reach;
use crate::domain::architecture::{Architecture, Component};
use crate::domain::memory::{self, Mention};
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;
use crate::domain::text::brief;
use crate::home::architecture;
use crate::home::paths::FleetPaths;

/// How many decisions are given, and the most characters of each.
const DECISIONS: usize = 12;
const LONGEST: usize = 300;

/// The decisions in the architecture's file.
pub fn written_decisions(paths: &FleetPaths) -> Vec<String> {
    let read = |path: PathBuf| crate::formats::text::read(&path).ok().flatten().unwrap_or_default();
    let files = [paths.home.join(architecture::FILE)]
        .into_iter()
        .chain(architecture::in_repo(paths).map(|name| paths.project.join(name)));
    let items = files.flat_map(|path| memory::items_under(&read(path), |title| title.contains("decision")).0);
    // The diagram may follow the last of them.
    items
        .filter_map(|item| {
            Some(item.split("```").next()?.trim().to_owned())
                .filter(|it| !it.is_empty() && !it.starts_with("<!--"))
        })
        .collect()
}

/// `recorded` are the decisions on the bus that concern it.
pub fn write(agent: &Prefix, map: &Map, recorded: &[String], reach: &Reach) -> String {
    let diagram = architecture::load(&reach.paths).unwrap_or_default();
    let (own, others): (Vec<_>, Vec<_>) =
        diagram.components.iter().partition(|it| it.owner(map).as_ref() == Some(agent));
    let has_paths = map.patterns_of(agent).next().is_some();
    let files = if has_paths { reach.workspace.files() } else { Vec::new() };
    let mut text =
        enclaves(agent, map, &files) + &own.iter().map(|it| place(it, &diagram, map)).collect::<String>();
    let names = |decision: &str, boxes: &[&Component], is_own: bool| {
        let words: Vec<_> =
            decision.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_lowercase).collect();
        let is_theirs =
            |file: &&RepoPath| map.owner_of(file).is_some_and(|(owner, _)| (owner == agent) == is_own);
        let has_path = |path: &Mention| {
            matches!(path, Mention::Path(_))
                && files.iter().filter(|file| path.covers(&file.path)).any(|file| is_theirs(&file))
        };
        boxes
            .iter()
            .any(|it| words.contains(&it.id.to_lowercase()) || words.contains(&it.label.to_lowercase()))
            || (is_own && words.iter().any(|word| word == agent.short()))
            || memory::mentions(decision).iter().any(has_path)
    };
    // One that names no part binds them all.
    let mut binding = written_decisions(&reach.paths);
    binding.retain(|decision| names(decision, &own, true) || !names(decision, &others, false));
    binding.extend(recorded.iter().cloned());
    if !binding.is_empty() {
        text += "Decisions that bind you:\n";
        text.extend(
            binding.iter().take(DECISIONS).map(|decision| format!("- {}\n", brief(decision, LONGEST))),
        );
        text.extend(
            (binding.len() > DECISIONS).then_some("- and more, in the architecture and by search_docs\n"),
        );
    }
    text
}

/// The files inside its paths that are another's.
fn enclaves(agent: &Prefix, map: &Map, files: &[RepoPath]) -> String {
    let inside = files.iter().filter(|file| map.patterns_of(agent).any(|own| own.matches(file)));
    let foreign = inside.filter_map(|file| map.owner_of(file)).filter(|(owner, _)| *owner != agent);
    let named: BTreeSet<_> = foreign.map(|(owner, pattern)| format!("{pattern} ({owner})")).collect();
    if named.is_empty() {
        String::new()
    } else {
        format!("Inside your paths, these are another's: {}.\n", Vec::from_iter(named).join(", "))
    }
}

fn place(own: &Component, diagram: &Architecture, map: &Map) -> String {
    let ends = |is_outward: bool| {
        let ways = diagram
            .relations
            .iter()
            .flat_map(|it| [Some((it.from, it.to)), it.is_mutual.then_some((it.to, it.from))])
            .flatten();
        let ways = ways.map(|(from, to)| if is_outward { (from, to) } else { (to, from) });
        let others: BTreeSet<_> =
            ways.filter(|(near, _)| diagram.components[*near].id == own.id).map(|(_, far)| far).collect();
        let name = |place: usize| {
            let other = &diagram.components[place];
            format!("{}{}", other.id, other.owner(map).map(|owner| format!(" ({owner})")).unwrap_or_default())
        };
        if others.is_empty() {
            "no other box".to_owned()
        } else {
            others.into_iter().map(name).collect::<Vec<_>>().join(", ")
        }
    };
    let about: Vec<_> = [&own.label, &own.description]
        .into_iter()
        .filter(|text| !text.is_empty() && **text != own.id)
        .map(|text| format!(": {}", brief(text, 160)))
        .collect();
    format!(
        "Your box is {}{}. It may use {}, and is used by {}.\n",
        own.id,
        about.concat().trim_end_matches('.'),
        ends(true),
        ends(false)
    )
}
