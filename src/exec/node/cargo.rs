//! The code that a run is sent. Many runs begin at one commit, and they share its packs.

use std::fs::File;
use std::sync::{Mutex, Weak};

use super::call_proxy::locked;
use super::link::Packs;
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::git::pack::{self, Tip};
use crate::wire::node::{Posting, ToNode};

/// The packs that are on their way, by what they were made of.
type Shelf = BTreeMap<(PathBuf, CommitId, Vec<CommitId>), (Tip, Weak<File>)>;

fn packed(repo: &Path, commit: &CommitId, have: &[CommitId], scratch: &Path) -> Result<(Tip, Arc<File>)> {
    static SHELF: Mutex<Shelf> = Mutex::new(Shelf::new());
    let (mut shelf, key) = (locked(&SHELF), (repo.to_owned(), commit.clone(), have.to_vec()));
    shelf.retain(|_, (_, pack)| pack.strong_count() > 0);
    if let Some(found) = shelf.get(&key).and_then(|(tip, pack)| Some((tip.clone(), pack.upgrade()?))) {
        return Ok(found);
    }
    let (tip, pack) = pack::make(repo, commit, have, scratch)?;
    let pack = Arc::new(pack);
    shelf.insert(key, (tip.clone(), Arc::downgrade(&pack)));
    Ok((tip, pack))
}

/// What a node that has these commits lacks of a run's code. A job gets the submodules too. Blocks.
pub fn make(Posting { order, setup, .. }: &Posting, have: &[CommitId], scratch: &Path) -> Result<Packs> {
    let mut packs = Vec::new();
    let modules = if setup.is_some() { pack::modules(&order.repo, &order.base)? } else { Vec::new() };
    for (folder, commit) in modules {
        let (tip, pack) = packed(&folder, &commit, &[], scratch)?;
        packs.push((pack, ToNode::Module { run: order.run.clone(), tip }));
    }
    let (tip, pack) = packed(&order.repo, &order.base, have, scratch)?;
    packs.push((pack, ToNode::Code { run: order.run.clone(), tip }));
    Ok(packs)
}
