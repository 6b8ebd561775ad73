//! A `.styloagent` folder.

mod agents;
mod documents;
mod folders;
mod letter;
mod mail;
mod ownership;
mod policies;
mod proposals;

use super::Import;
use super::source::name_of;
use crate::domain::issues::Issue;
use crate::domain::prelude::*;

pub fn import(import: &mut Import, repos: &[PathBuf]) -> Result<()> {
    let models = policies::import(import, repos);
    let mut roster = agents::listed(import);
    import.write_config()?;
    let proposed = proposals::import(import, &mut roster, &models)?;
    let owners = ownership::import(import)?;
    agents::import(import, roster, owners, &proposed)?;
    documents::import(import)?;
    ownership::complete(import, &proposed)?;

    import.copy_entries::<Issue>("issues")?;
    mail::import(import, proposed)?;
    import.leave_the_rest("", reason);
    Ok(())
}

fn reason(path: &str) -> Option<&'static str> {
    Some(match (path.split('/').next()?, name_of(path)) {
        ("router", "claims" | "grants") => "leases end with the old fleet; agents claim again",
        ("router", "attempts.md" | "log.md") => "the old router's log",
        ("logs", _) => "transcripts and their ids; agents wake from their memory",
        (_, "worktrees.yaml") => "fleet makes its own worktrees; merge what is unfinished in the old ones",
        ("rag", _) => "an index; fleet builds its own",
        (top, _) if top.starts_with("memory-rag.") => "an index; fleet builds its own",
        ("shots" | "browser", _) => "fleet drives no browser",
        ("environments", _) => "fleet has resources, and no rules for environments",
        ("agent-capabilities.json", _) => "fleet finds the installed CLIs itself",
        _ => return None,
    })
}
