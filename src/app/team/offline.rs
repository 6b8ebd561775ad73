//! A sync with no server, as in a fresh clone. The command is the home's writer for that long.

use super::sync::{self, SyncHome};
use crate::app::prelude::*;
use crate::app::{CallState, Presence, Records, erase};
use crate::domain::Size;
use crate::os::{files, lock};
use crate::storage::journal::{self, Opened};
use crate::storage::store::Store;
use crate::storage::{committer, init, migration};
use crate::team::{self, Report};

/// A fleet with no panes, and its writer.
pub(super) fn open(paths: &FleetPaths) -> Result<(Context, Store)> {
    crate::home::settings::check_format(paths)?;
    let (store, left) = Store::open(paths, drop);
    let Opened { ledger, pen, .. } = journal::open(paths, &left.unwritten)?;
    let presence = Presence::new(Timestamp::now(), 0, Size { cols: 80, rows: 24 }, Default::default());
    Ok((Context::new(paths.clone(), Records::new(ledger, pen), presence), store))
}

pub(super) fn sync(call: SyncHome, paths: &FleetPaths, asker: &Party) -> Result<Report> {
    Caller { party: asker.clone(), ..Caller::OPERATOR }.check_operator("fleet sync")?;
    let (paths, dry_run) = (&paths.record()?, call.dry_run);
    let held = lock::take(&paths.lock()).map_err(|error| files::refusal("lock", &paths.lock(), &error))?;
    refuse_if!(held.is_none(), "the fleet is starting", "try again");
    let (mut cx, mut store) = open(paths)?;
    let mut state = erase(call.run(&Caller::OPERATOR, &mut cx));
    while let Ok(CallState::Work(work)) = state {
        state = work()(&mut cx);
    }
    let CallState::Done(answer) = state? else { unreachable!("no other sync is under way") };
    if !dry_run {
        init::ensure_first(paths)?;
        migration::keep_way_back(paths, &store.handle())?;
        cx.records.take_batch().into_iter().for_each(|batch| store.submit(batch));
        store.finish();
        committer::commit_now(paths)?;
        team::conclude(&team::Local { unwritten: BTreeMap::new(), ..sync::local(&cx) })?;
    }
    SyncHome::output(&answer.result)
}
