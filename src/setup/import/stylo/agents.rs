//! The roster, with each agent's saved context and card.

use super::{documents, policies};
use crate::domain::ownership;
use crate::domain::prelude::*;
use crate::domain::wake::CARDS;
use crate::home::settings::Settings;
use crate::setup::import::Import;
use crate::setup::import::records::Sleeper;
use crate::setup::import::source::{get, name_of, word};

const LIST: &str = "channel/agents.yaml";
pub const CONTEXTS: &str = "channel/saved-context";

pub type Roster = BTreeMap<Prefix, Sleeper>;

/// Whose saved context has this file name.
pub fn context_owner(name: &str) -> Option<Prefix> {
    name.strip_suffix("context.md")?.parse().ok()
}

fn enrol<'a>(roster: &'a mut Roster, prefix: Prefix, from: &str) -> &'a mut Sleeper {
    roster.entry(prefix).or_insert_with(|| Sleeper { from: from.to_owned(), ..Sleeper::default() })
}

/// The agents that have run: those with a saved context, and those in `agents.yaml`.
pub fn listed(import: &mut Import) -> Roster {
    let mut roster = Roster::new();
    for entry in get(&import.data(LIST), "agents").as_array().into_iter().flatten() {
        let prefix = word(entry, "prefix").unwrap_or_default().parse::<Prefix>();
        let Ok(prefix) = prefix.map_err(|cause| import.report.leave(LIST, cause)) else { continue };
        policies::model(import, LIST, prefix.as_str(), entry);
        if word(entry, "transport").is_some_and(|transport| transport.eq_ignore_ascii_case("ssh")) {
            import.report.leave(LIST, format!("{prefix} ran over ssh, and will run on this machine"));
        }
        enrol(&mut roster, prefix, LIST).harness = word(entry, "runtime").map(str::to_lowercase);
    }
    for path in import.source.documents(CONTEXTS) {
        context_owner(name_of(&path)).into_iter().for_each(|prefix| _ = enrol(&mut roster, prefix, &path));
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
        let prefix = name_of(&path).strip_suffix(".md").and_then(|name| name.parse::<Prefix>().ok());
        let Some(prefix) = prefix.filter(|prefix| !carded.contains(prefix)) else { continue };
        let Some(text) = documents::relinked(import, &path)? else { continue };
        import.put(&path, &format!("{CARDS}{}.md", prefix.short()), &text)?;
        if !proposed.contains(&prefix) {
            let sleeper = enrol(&mut roster, prefix.clone(), &path);
            sleeper.responsibility = sleeper.responsibility.take().or_else(|| gist(&text));
        }
        carded.push(prefix);
    }
    for path in import.source.documents(CONTEXTS) {
        let Some(prefix) = context_owner(name_of(&path)) else { continue };
        let Some(text) = documents::relinked(import, &path)? else { continue };
        import.put(&path, &format!("{CONTEXTS}/{}.md", prefix.short()), &text)?;
        let saved = import.source.modified(&path).and_then(|time| time.try_into().ok());
        enrol(&mut roster, prefix, &path).saved = Some(saved.unwrap_or(import.now).min(import.now));
    }
    let settings = Settings::load(import.paths);
    let mut sleepers: Vec<_> = roster.into_iter().collect();
    sleepers.sort_by_key(|(prefix, _)| *prefix != settings.config().coordinator);
    sleepers.into_iter().for_each(|(prefix, sleeper)| import.add_sleeper(prefix, sleeper, &settings));
    Ok(())
}

/// The first line of prose.
fn gist(text: &str) -> Option<String> {
    text.lines().map(str::trim).find(|line| line.starts_with(char::is_alphanumeric)).map(str::to_owned)
}
