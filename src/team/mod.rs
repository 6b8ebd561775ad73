//! Sharing the home with a team, through a branch of a git remote. All of this blocks.
//!
//! The branch never holds the home or its history. It holds a list of shared things, each made afresh from the home, so
//! what is not on that list cannot leave. A sync merges this home's into the remote's latest, pushes that, and only then
//! changes the home. See `docs/dev/storage.md`.

mod branch;
mod item;
mod local;
pub mod merge;
mod records;
mod standing;

use std::collections::HashMap;

use self::branch::Branch;
pub use self::branch::NAME as BRANCH;
pub use self::item::Item;
pub use self::local::{Arrivals, Local, Role, conflicts, theirs};
pub use self::records::merged_work;
pub use self::standing::Standing;
use self::standing::{Pending, Texts};
use crate::domain::prelude::*;
use crate::domain::secrets;
use crate::os::{files, lock};

/// How often a push is tried again after somebody else's has come between.
const TRIES: usize = 5;

/// What a sync has to tell.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub remote: String,
    /// This remote had not been named before.
    pub first: bool,
    pub dry_run: bool,
    pub sent: Vec<String>,
    pub received: Vec<Received>,
    /// The documents that both sides have changed in the same place, by their paths in the home.
    pub conflicts: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Received {
    pub what: String,
    pub person: String,
}

/// What the team now has, for the home to take in.
#[derive(Default)]
pub struct Exchange {
    pub report: Report,
    /// Each shared text as this home gave it, and as it is now.
    own: Texts,
    merged: Texts,
    /// The documents whose shared text goes beside this home's own.
    apart: BTreeSet<String>,
    /// The records of others that the home lacks, by their paths on the branch.
    records: Texts,
}

fn turn(local: &Local) -> Result<Option<std::fs::File>> {
    let folder = Standing::folder(&local.paths);
    files::private_folder(&folder).map(|()| lock::turn(&folder))
}

/// Fetches, merges and pushes. `named` is a remote that the operator has just given.
pub fn exchange(local: &Local, named: Option<&str>, dry_run: bool) -> Result<Exchange> {
    let (_turn, mut standing) = (turn(local)?, Standing::load(&local.paths));
    let remote = named.map(|name| branch::locate(&local.paths.project, name)).or(standing.remote.clone());
    let remote = remote.ok_or_else(|| {
        refusal!(
            "no remote has been named for the team",
            "run `fleet sync REMOTE`; with --dry-run it lists what would be shared"
        )
    })?;
    let first = standing.remote.as_ref() != Some(&remote);
    if first {
        standing = Standing::with(&remote);
    }
    let branch = Branch::open(&local.paths, &remote)?;
    let mut tip = branch.fetch()?;
    for tries in 1.. {
        standing.follow(local, |commit| branch.holds(tip, commit))?;
        let (mut exchange, outgoing) = combine(local, &standing, &branch, tip)?;
        (exchange.report.remote, exchange.report.first, exchange.report.dry_run) =
            (branch.shown(), first, dry_run);
        if dry_run {
            return Ok(exchange);
        }
        let commit = branch.commit(tip, &outgoing)?;
        let (own, merged) = (exchange.own.clone(), exchange.merged.clone());
        standing.pending = Some(Pending { commit: commit.to_string(), own, merged });
        standing.store(&local.paths)?;
        if Some(commit) != tip
            && let Err(refusal) = branch.push(commit)
        {
            let before = std::mem::replace(&mut tip, branch.fetch()?);
            if before == tip || tries == TRIES {
                return Err(refusal);
            }
            continue;
        }
        (standing.tip, standing.synced) = (Some(commit.to_string()), Some(Timestamp::now()));
        return standing.store(&local.paths).map(|()| exchange);
    }
    unreachable!("the last try returns")
}

/// Notes what the home has taken in, once that is on disk. If this is never done, the next sync does it.
pub fn conclude(local: &Local) -> Result<()> {
    let (_turn, mut standing) = (turn(local)?, Standing::load(&local.paths));
    let tip = standing.tip.clone();
    if standing.pending.as_ref().is_some_and(|pending| Some(&pending.commit) == tip.as_ref()) {
        standing.follow(local, |_| true)?;
        standing.store(&local.paths)?;
    }
    Ok(())
}

/// Merges this home's share into the branch's. Also gives what the branch must gain, or with no text lose.
fn combine(
    local: &Local,
    standing: &Standing,
    branch: &Branch,
    tip: Option<git2::Oid>,
) -> Result<(Exchange, BTreeMap<String, Option<String>>)> {
    let (listing, base) = (branch.list(tip)?, &standing.base);
    let authors = branch.authors(tip, standing.tip.as_deref());
    let (mut exchange, mut outgoing) =
        (Exchange { own: local.share(base)?, ..Exchange::default() }, BTreeMap::new());
    let mut texts = Texts::new();
    for (path, blob) in listing.iter().filter(|(path, _)| Item::of(path).is_some()) {
        texts.insert(path.clone(), branch.read(path, *blob)?);
    }
    for path in exchange.own.keys().chain(texts.keys()).cloned().collect::<BTreeSet<_>>() {
        let Some(item) = Item::of(&path) else { continue };
        let [before, own, other] =
            [base, &exchange.own, &texts].map(|all| all.get(&path).map(String::as_str));
        let merged = merge::texts(&item, &path, [before, own, other], &branch.person).unwrap_or_else(
            |merge::Conflict| {
                exchange.apart.insert(path.clone());
                other.map(str::to_owned)
            },
        );
        if merged.as_deref() != other {
            exchange.report.sent.push(item.words(&path));
            outgoing.insert(path.clone(), merged.clone());
        }
        if !item.is_same(before, other) && !item.is_same(own, merged.as_deref()) {
            exchange
                .report
                .received
                .push(Received { what: item.words(&path), person: author(&authors, &path) });
        }
        exchange.merged.extend(merged.map(|text| (path, text)));
    }
    exchange.apart.extend(conflicts(&local.paths.home));
    for path in &exchange.apart {
        // Its own text was not sent.
        exchange.own.remove(path);
        exchange.own.extend(base.get(path).map(|text| (path.clone(), text.clone())));
    }
    exchange.report.conflicts = exchange.apart.iter().cloned().collect();
    records::exchange(local, branch, &listing, &authors, &mut exchange, &mut outgoing)?;
    for (path, text) in &outgoing {
        let place = Item::of(path).map_or(path.clone(), |item| item.in_home(path));
        check_for_secrets(
            &format!("{path}\n{}", text.as_deref().unwrap_or_default()),
            &local.paths.home.join(place),
        )?;
    }
    Ok((exchange, outgoing))
}

fn author(authors: &HashMap<String, String>, path: &str) -> String {
    authors.get(path).map_or(records::SOMEBODY, String::as_str).to_owned()
}

fn check_for_secrets(text: &str, file: &Path) -> Result<()> {
    let Some((_, kind)) = secrets::find(text) else { return Ok(()) };
    Err(refusal!(
        format!("{} holds {kind}, so nothing was pushed", file.display()),
        "take it out of that file, and run `fleet sync` again"
    ))
}
