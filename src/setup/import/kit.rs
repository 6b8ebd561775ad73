//! An agent-home-kit home.

use std::path::Component;

use super::records::Sleeper;
use super::source::{entries, get, name_of, word};
use super::{Import, ladder};
use crate::domain::goals::Goal;
use crate::domain::prelude::*;
use crate::domain::wake::projects;
use crate::home::goals::LOOPS;
use crate::home::settings::Settings;

const KIT: &str = "kit.json";
const MAP: &str = "tasks/active/projects/MAP.md";
/// What lies elsewhere in fleet's home.
const MOVED: [(&str, &str); 4] = [
    ("wake/cards/ACTIVE-TASK.md", "ACTIVE-TASK.md"),
    (MAP, "MAP.md"),
    ("tasks/dispatch", "tasks"),
    ("state/goals", "goals"),
];

pub fn import(import: &mut Import) -> Result<()> {
    let kit = import.data(KIT);
    let prefix = settings(import, &kit);
    import.write_config()?;

    let mut cards = import.source.list("wake/cards");
    cards.extend(
        import.source.list("").into_iter().filter(|path| path == "ACTIVE-TASK.md" || place(path) == LOOPS),
    );
    let (loops, cards): (Vec<_>, Vec<_>) = cards.into_iter().partition(|card| place(card) == LOOPS);
    for card in cards.iter().filter(|card| card.ends_with(".md")) {
        import.copy(card, &place(card))?;
    }
    let texts = loops.iter().map(|path| import.prose(path)).collect::<Result<Vec<_>, _>>()?;
    let texts: Vec<String> = texts.into_iter().flatten().collect();
    if !texts.is_empty() {
        import.put(&loops.join(", "), LOOPS, &texts.join("\n"))?;
    }
    import.copy_entries::<Goal>("state/goals")?;
    for task in import.source.documents("tasks/dispatch") {
        import.copy(&task, &format!("tasks/{}", name_of(&task)))?;
    }
    let listed = map(import)?;
    ladder::import(import)?;

    if let Some(prefix) = prefix {
        let wanted = word(&kit, "coord_project");
        let project = wanted.and_then(|name| projects::find(&listed, name).ok()).map(|own| own.name.clone());
        if let (Some(name), None) = (wanted, &project) {
            import.report.leave(KIT, format!("coord_project is {name:?}, which {MAP} does not list"));
        }
        let name = word(&kit, "agent_name").unwrap_or(prefix.short());
        let responsibility = Some(format!("{name}: the projects, goals and tasks of this home"));
        let sleeper = Sleeper { from: KIT.to_owned(), responsibility, project, ..Sleeper::default() };
        import.add_sleeper(prefix, sleeper, &Settings::load(import.paths));
    }
    import.leave_the_rest("", reason);
    Ok(())
}

/// Takes what `kit.json` sets, and returns the name of its agent.
fn settings(import: &mut Import, kit: &Value) -> Option<Prefix> {
    let name = word(kit, "agent_slug").or(word(kit, "agent_name"));
    let prefix = name.ok_or_else(|| "there is no agent_slug".to_owned()).and_then(str::parse::<Prefix>);
    let prefix = prefix.map_err(|cause| import.report.leave(KIT, format!("no agent was made: {cause}"))).ok();
    import.set(KIT, &["coordinator"], &json!(prefix));
    import.set(KIT, &["runner"], get(kit, "runner"));
    for key in ["lint_cmd", "density_cmd"] {
        import.set(KIT, &["wake", key], get(kit, key));
    }
    for (name, node) in entries(get(kit, "nodes")) {
        import.set(KIT, &["nodes", name, "ssh"], get(node, "ssh"));
        let runs = Some(get(node, "max_runs")).filter(|runs| !runs.is_null());
        import.set(KIT, &["nodes", name, "max_runs"], runs.unwrap_or(&json!(1)));
    }
    let known = ["agent_slug", "agent_name", "coord_project", "runner", "lint_cmd", "density_cmd", "nodes"];
    import.leave_other_keys(KIT, kit, &known);
    prefix
}

/// Copies the map of projects with their anchors, and returns what it lists.
fn map(import: &mut Import) -> Result<Vec<projects::Project>> {
    let Some(text) = import.prose(MAP)? else { return Ok(Vec::new()) };
    let listed = projects::parse(&text);
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    for project in &listed {
        let beside = format!("tasks/active/projects/{}", project.anchor);
        let is_beside = !import.source.has(&project.anchor) && import.source.has(&beside);
        let anchor = bring(import, if is_beside { &beside } else { &project.anchor })?;
        for line in lines.iter_mut().filter(|line| projects::parse(line).first() == Some(project)) {
            if let Some(at) = line.rfind(&project.anchor) {
                line.replace_range(at..at + project.anchor.len(), &anchor);
            }
        }
    }
    import.put(MAP, "MAP.md", &lines.concat())?;
    Ok(listed)
}

/// Copies a file that a step or the map names, and returns the path by which to name it now.
///
/// What must not be copied is named where it lies, and so is read only after `fleet trust`.
pub fn bring(import: &mut Import, named: &str) -> Result<String> {
    let inside = Path::new(named).strip_prefix(&import.source.root).unwrap_or(Path::new(named));
    let inside = inside.strip_prefix(".").unwrap_or(inside);
    let is_plain = inside.components().all(|part| matches!(part, Component::Normal(_)));
    let Some(path) = inside.to_str().filter(|_| is_plain) else { return Ok(named.to_owned()) };
    let to = place(path);
    if !import.source.has(path)
        || import.source.has_seen(path)
        || (to != path && import.source.is_folder(path))
    {
        return Ok(to);
    }
    // A text under the name of one of fleet's own files would be taken for it.
    let is_document = [".md", ".txt"].iter().any(|end| path.ends_with(end)) && !path.starts_with("channel/");
    if !is_document || reason(path.split('/').next().unwrap_or(path)).is_some() {
        return Ok(import.source.root.join(path).to_string_lossy().into_owned());
    }
    import.copy(path, &to)?;
    Ok(to)
}

/// Where a path of the kit lies in the home.
fn place(path: &str) -> String {
    let moved = MOVED.iter().find_map(|(from, to)| {
        let rest = path.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{to}{rest}"))
    });
    let loops = path.trim_start_matches("wake/cards/").starts_with("OPEN-LOOPS").then(|| LOOPS.to_owned());
    moved.or(loops).unwrap_or_else(|| path.to_owned())
}

fn reason(path: &str) -> Option<&'static str> {
    Some(match path.split('/').next()? {
        "state" => "the kit's journals; fleet keeps its own",
        "bin" => "the kit's tools; a command that calls one needs its full path",
        "var" => "scratch",
        "private" => "secrets; move those that you need to the home's private/",
        ".git" => "its history stays with it",
        _ => return None,
    })
}
