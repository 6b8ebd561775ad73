//! `wake/ladder.yaml`, and the files and commands that its steps name. All of it blocks.

mod brief;
mod changes;
mod documents;
mod reach;
mod stale;
mod steps;
mod walk;

pub use self::steps::CARD;

use serde::de::IgnoredAny;

use super::approvals::Approvals;
use super::paths::FleetPaths;
use super::settings::Settings;
use super::workspace::Workspace;
use crate::domain::approval::Command;
use crate::domain::prelude::*;
use crate::domain::text::digest;
use crate::domain::wake::{Ladder, Reader, Rung, WakeSettings};
use crate::formats::{text, yaml};
use crate::os::files;

pub use brief::written_decisions;
pub use changes::{Findings, Watch, seen_now};
pub use reach::Reach;
pub use steps::{Known, Sources};
pub use walk::{Leg, Walk, Walked};

pub const FOLDER: &str = "wake";
/// The source of the [`Command`] that stands for a path outside the project.
pub const PATH_SOURCE: &str = "ladder.path";
pub const STOCK: &str = include_str!("../../../config/home/wake/ladder.yaml");

/// The ladder in force, and why it is not the one on disk.
pub struct Loaded {
    pub ladder: Ladder,
    pub fault: Option<Refusal>,
}

pub fn stock() -> Ladder {
    parse(STOCK, Path::new("ladder.yaml")).unwrap_or_default()
}

/// Reads the ladder. A copy of the last good one is kept in the state folder, to outlast a restart.
pub fn load(paths: &FleetPaths) -> Loaded {
    let copy = paths.state.join("last-good-ladder.yaml");
    let last_good = text::read(&copy).ok().flatten();
    match read(paths) {
        // An editor may remove the file for a moment while it saves, so the copy stays.
        Ok(None) => Loaded { ladder: stock(), fault: None },
        Ok(Some((text, ladder))) => {
            if last_good.as_deref().unwrap_or(STOCK) != text {
                // Without the copy, the stock ladder stands in for a broken one.
                let _ = files::replace(&copy, text.as_bytes());
            }
            Loaded { ladder, fault: None }
        }
        Err(Refusal { message, hint, .. }) => Loaded {
            ladder: last_good.and_then(|text| parse(&text, &copy).ok()).unwrap_or_else(stock),
            fault: Some(refusal!(message, "{hint}; until then the last good ladder holds")),
        },
    }
}

fn read(paths: &FleetPaths) -> Result<Option<(String, Ladder)>> {
    // JSON is YAML, and the second is the name that an agent-home-kit gives it.
    for path in ["ladder.yaml", "ladder.json"].map(|name| paths.home.join(FOLDER).join(name)) {
        if let Some(text) = text::read(&path)? {
            return parse(&text, &path).map(|ladder| Some((text, ladder)));
        }
    }
    Ok(None)
}

/// Reads a bare list of steps, or one under `steps`.
pub fn parse(text: &str, path: &Path) -> Result<Ladder> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        steps: Vec<Rung>,
    }
    let rungs: Vec<Rung> = match yaml::parse::<Vec<IgnoredAny>>(text, path) {
        Ok(_) => yaml::parse(text, path)?,
        Err(_) => yaml::parse::<File>(text, path)?.steps,
    };
    Ladder::new(rungs).map_err(|(place, flaw)| {
        let line = line_of_step(text, place).map(|line| format!(" line {line}")).unwrap_or_default();
        Refusal::caused(format!("{}{line}", path.display()), flaw, "correct that step and save the file")
    })
}

/// The line on which the step at `place` has its id.
fn line_of_step(text: &str, place: usize) -> Option<usize> {
    let key = regex::Regex::new(r#"(?i)(^|[\s{,])["']?id["']?\s*:"#).ok()?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim_start().starts_with('#'));
    lines.flat_map(|(number, line)| key.find_iter(line).map(move |_| number)).nth(place)
}

fn step_command(rung: &Rung) -> Option<Command> {
    Some(Command::new(format!("ladder.{}.cmd", rung.id), rung.cmd()?.to_owned()))
}

/// `lint_cmd` and `density_cmd`, where they are set.
pub fn check_commands(settings: &WakeSettings) -> impl Iterator<Item = Command> {
    settings.checks().map(|(key, line)| Command::new(format!("wake.{key}"), line.to_owned()))
}

/// The commands of the steps that are on, and the paths of theirs and of `MAP.md` that lead outside.
pub fn commands(ladder: &Ladder, reach: &Reach) -> Vec<Command> {
    let rungs = || ladder.iter().filter(|rung| rung.is_on());
    let anchors = reach.projects(ladder).unwrap_or_default().into_iter().map(|project| project.anchor);
    let sources = rungs().filter_map(Rung::src).filter(|src| !src.contains('{')).map(str::to_owned);
    let paths = sources.chain(anchors).filter_map(|src| reach.permit(&reach.locate(&src)));
    let mut commands: Vec<Command> = Vec::new();
    for command in rungs().filter_map(step_command).chain(paths) {
        if !commands.contains(&command) {
            commands.push(command);
        }
    }
    commands
}

/// The ladder's fault, and all that it and `fleet.yaml` would have approved, for when there is no server.
pub fn inspect(paths: &FleetPaths, settings: &Settings) -> (Option<Refusal>, Vec<Command>) {
    let workspace = Workspace::resolve(paths, settings, &Approvals::load(paths));
    let Loaded { ladder, fault } = load(paths);
    (fault, [settings.commands(), commands(&ladder, &Reach::new(paths.clone(), workspace))].concat())
}

/// Where in the home the text of one answer to a reader is kept. It is never committed.
pub fn mirror_path(reader: &Reader, passage: usize) -> PathBuf {
    let session = reader.session.as_ref().map_or("pane".to_owned(), |label| digest(label.as_bytes(), 12));
    format!("var/wake/{}/{session}-{passage}.txt", reader.agent.short()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Ladder, String> {
        parse(text, Path::new("ladder.yaml")).map_err(|refusal| refusal.message)
    }

    #[test]
    fn a_ladder_may_be_yaml_or_json_and_bare_or_under_steps() {
        let plain = read("steps:\n- {id: '1', kind: goal-full, max: 90, on: false}").unwrap();
        let spellings = [
            "[\n\t{\"id\": 1, \"kind\": \"goal-full\", \"max\": 90, \"on\": false, \"src\": null}\n]",
            "Steps:\n  - ID: 1\n    Kind: GOAL_FULL\n    max: '90'\n    on: no\n",
        ];
        spellings.iter().for_each(|text| assert_eq!(read(text).as_ref(), Ok(&plain), "{text}"));
        assert!(read(STOCK).unwrap().find("context").is_ok());
    }

    #[test]
    fn a_wrong_step_is_refused_with_its_line() {
        for step in [
            "{id: a, kind: owns}",
            "{id: b, kind: file}",
            "{id: b, kind: flie}",
            "{id: b, kind: mail, max: -1}",
        ] {
            let message = read(&format!("# id: x\nsteps:\n- {{id: a, kind: mail}}\n- {step}")).unwrap_err();
            assert!(message.starts_with("ladder.yaml line 4: "), "{message}");
        }
    }
}
