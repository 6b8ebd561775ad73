//! `fleet init --from`: filling the home from another tool's folder, which is only ever read.
//!
//! Whatever the home already has is passed over, so an import that was cut short can simply be run again.

mod config;
mod files;
mod kit;
mod ladder;
mod origin;
mod records;
mod report;
mod source;
mod stylo;

use self::config::Draft;
use self::origin::Kind;
use self::source::Source;
use crate::domain::Ledger;
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::storage::journal;

pub use origin::Origin;
pub use report::Report;

/// One import under way.
struct Import<'a> {
    paths: &'a FleetPaths,
    source: Source,
    report: Report,
    config: Draft,
    /// What the home has on record, with `lines` applied.
    ledger: Ledger,
    /// For the journal.
    lines: Vec<String>,
    /// Of the agents among those.
    terms: Vec<crate::domain::approval::Command>,
    now: Timestamp,
}

/// Imports into a home that exists. A file that cannot be read is reported; one that cannot be written stops it.
pub fn run(paths: &FleetPaths, origin: &Origin) -> Result<Report> {
    let mut import = Import {
        paths,
        source: Source::new(origin.root.clone()),
        report: Report::new(origin),
        config: Draft::default(),
        ledger: journal::load_unfiled(paths)?,
        lines: Vec::new(),
        terms: Vec::new(),
        now: Timestamp::now(),
    };
    match origin.kind {
        Kind::Styloagent => stylo::import(&mut import, &origin.repos)?,
        Kind::AgentHomeKit => kit::import(&mut import)?,
    }
    import.write_journal()?;
    Ok(import.report)
}
