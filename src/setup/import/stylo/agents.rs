//! The roster, with each agent's saved context and card.

use super::{documents, policies};
use crate::domain::ownership;
use crate::domain::prelude::*;
use crate::domain::wake;
use crate::home::settings::Settings;
use crate::setup::import::Import;
use crate::setup::import::files::REFERENCE;
use crate::setup::import::records::Sleeper;
use crate::setup::import::source::{get, name_of, word};

const LIST: &str = "channel/agents.yaml";
pub const CONTEXTS: &str = "channel/saved-context";

pub type Roster = BTreeMap<Prefix, Sleeper>;

/// Whose saved context has this file name.
pub fn context_owner(name: &str) -> Option<Prefix> {
    name.strip_suffix("context.md")?.trim_end_matches('-').parse().ok()
}

pub fn enrol<'a>(roster: &'a mut Roster, prefix: Prefix, from: &str) -> &'a mut Sleeper {
    roster.entry(prefix).or_insert_with(|| Sleeper { from: from.to_owned(), ..Sleeper::default() })
}

/// The agents that have run: those with a saved context, and those in `agents.yaml`.
pub fn listed(import: &mut Import) -> Roster {
    let (mut roster, settings) = (Roster::new(), Settings::load(import.paths));
    for entry in get(&import.data(LIST), "agents").as_array().into_iter().flatten() {
        let prefix = word(entry, "prefix").unwrap_or_default().parse::<Prefix>();
        let Ok(prefix) = prefix.map_err(|cause| import.report.leave(LIST, cause)) else { continue };
        let harness = word(entry, "runtime").map(str::to_lowercase);
        // Its model would mean nothing to another CLI.
        if harness.as_ref().is_none_or(|name| settings.harnesses().get(name).is_ok()) {
            policies::model(import, LIST, prefix.as_str(), entry);
        }
        if word(entry, "transport").is_some_and(|transport| transport.eq_ignore_ascii_case("ssh")) {
            import.report.leave(LIST, format!("{prefix} ran over ssh, and will run on this machine"));
        }
        let sleeper = enrol(&mut roster, prefix, LIST);
        let context = word(entry, "savedContext").map(|path| name_of(&path.replace('\\', "/")).to_owned());
        (sleeper.harness, sleeper.context) = (harness, context);
    }
    for path in import.source.documents(CONTEXTS) {
        if let Some(prefix) = context_owner(name_of(&path)) {
            enrol(&mut roster, prefix, &path);
        }
    }
    roster
}

/// Adds those, and whoever else owns paths or has a mission, unless it is only proposed.
pub fn import(
    import: &mut Import,
    mut roster: Roster,
    owners: Vec<Prefix>,
    proposed: &[Prefix],
) -> Result<()> {
    for owner in owners.into_iter().filter(|owner| !proposed.contains(owner)) {
        enrol(&mut roster, owner, ownership::FILE);
    }
    // A mission makes the card; failing that, the launch prompt does.
    let mut carded = Vec::new();
    for path in [import.source.documents("missions"), import.source.documents("launch-prompts")].concat() {
        let is_known = |name: &Prefix| roster.contains_key(name) || proposed.contains(name);
        let stem = name_of(&path).trim_end_matches(".md");
        let stem = stem.strip_suffix("mission").filter(|rest| rest.ends_with('-')).unwrap_or(stem);
        // A file of any other name is a note, and makes no agent.
        let is_meant = |name: &Prefix| stem.ends_with('-') || is_known(name);
        let prefix = stem.trim_end_matches('-').parse().ok().filter(is_meant);
        let Some(prefix) = prefix.filter(|prefix| !carded.contains(prefix)) else { continue };
        let Some(text) = documents::relinked(import, &path)? else { continue };
        import.put(&path, &wake::card(&prefix), &text)?;
        if !proposed.contains(&prefix) {
            let sleeper = enrol(&mut roster, prefix.clone(), &path);
            sleeper.responsibility = sleeper.responsibility.take().or_else(|| gist(&text));
        }
        carded.push(prefix);
    }
    roster.iter_mut().try_for_each(|(prefix, sleeper)| bring_context(import, prefix, sleeper))?;
    let settings = Settings::load(import.paths);
    let mut sleepers: Vec<_> = roster.into_iter().collect();
    sleepers.sort_by_key(|(prefix, _)| *prefix != settings.config().coordinator);
    sleepers.into_iter().for_each(|(prefix, sleeper)| import.add_sleeper(prefix, sleeper, &settings));
    Ok(())
}

/// An agent may have two. That which `agents.yaml` names is in force, or else the newer, and it points to the other.
fn bring_context(import: &mut Import, prefix: &Prefix, sleeper: &mut Sleeper) -> Result<()> {
    let mut paths = import.source.documents(CONTEXTS);
    paths.retain(|path| context_owner(name_of(path)).as_ref() == Some(prefix));
    paths.sort_by_key(|path| {
        (sleeper.context.as_deref() == Some(name_of(path)), import.source.modified(path))
    });
    let Some(path) = paths.pop() else { return Ok(()) };
    let mut pointers = String::new();
    for other in paths {
        let (Some(text), to) = (documents::relinked(import, &other)?, format!("{REFERENCE}/{other}")) else {
            continue;
        };
        import.put(&other, &to, &text)?;
        pointers +=
            &format!("You also saved other notes, which may be newer: open_document `home:{to}`.\n\n");
    }
    let Some(text) = documents::relinked(import, &path)? else { return Ok(()) };
    import.put(&path, &format!("{CONTEXTS}/{}.md", prefix.short()), &(pointers + &text))?;
    let saved = import.source.modified(&path).and_then(|time| time.try_into().ok());
    sleeper.saved = Some(saved.unwrap_or(import.now).min(import.now));
    Ok(())
}

/// The first paragraph of prose, as far as the end of the first line that ends a sentence.
fn gist(text: &str) -> Option<String> {
    let lines = text.lines().map(str::trim).skip_while(|line| !line.starts_with(char::is_alphanumeric));
    let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    Some(lines.split_inclusive(|line| line.ends_with(['.', ':'])).next()?.join(" "))
}
