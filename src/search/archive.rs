//! Reading the index: a search, or threads that have been filed. Blocks.

use std::ops::Range;

use rusqlite::{Connection, OpenFlags, Params, params};

use super::database::Database;
use super::{Hit, fulltext, query};
use crate::domain::bus::{MessageId, Thread};
use crate::domain::prelude::*;
use crate::home::volume;

/// The most messages that one clue leads to.
const LEADS: i64 = 60;

pub struct Archive {
    database: Database,
    index: Connection,
}

/// What may lead from a commit to threads.
#[derive(Default)]
pub struct Clues {
    pub cited: Vec<MessageId>,
    pub commits: Vec<String>,
    /// Each name of the agent that wrote it, with the seconds in which it did.
    pub during: Vec<(Prefix, Range<i64>)>,
    pub file: Option<String>,
}

impl Archive {
    pub(super) fn open(database: &Database) -> rusqlite::Result<Self> {
        Ok(Self { index: database.open(OpenFlags::SQLITE_OPEN_READ_WRITE)?, database: database.clone() })
    }

    pub fn search(&self, query: &str, limit: usize) -> rusqlite::Result<Vec<Hit>> {
        fulltext::search(&self.index, query, limit)
    }

    /// The filed thread that has the message with this id.
    pub fn thread(&self, id: &MessageId) -> rusqlite::Result<Option<Thread>> {
        Ok(self
            .threads("SELECT thread FROM mail WHERE id = ?1 OR thread = ?1 LIMIT 1", [id.to_string()])?
            .pop())
    }

    /// The latest first.
    pub fn latest(&self, count: usize) -> rusqlite::Result<Vec<Thread>> {
        let sql = "SELECT thread FROM mail WHERE id = thread ORDER BY date DESC, rowid DESC LIMIT ?";
        self.threads(sql, [i64::try_from(count).unwrap_or(i64::MAX)])
    }

    /// The threads to which `clues` may lead, and some to which they turn out not to.
    pub fn follow(&self, clues: &Clues) -> rusqlite::Result<Vec<Thread>> {
        const WITH_TERMS: &str =
            "SELECT thread FROM passages WHERE id IN (SELECT rowid FROM terms WHERE terms MATCH ?1)";
        let mut found = Vec::new();
        for id in &clues.cited {
            found.extend(self.thread(id)?);
        }
        for start in clues
            .commits
            .iter()
            .filter_map(|id| id.get(..7))
            .filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))
        {
            found.extend(self.threads(
                &format!("{WITH_TERMS} AND thread NOT NULL LIMIT ?2"),
                params![format!("\"{start}\"*"), LEADS],
            )?);
        }
        for (agent, Range { start, end }) in &clues.during {
            let (party, rest) =
                (format!(" {agent} "), "date <= ?2 AND instr(parties, ?3) ORDER BY date DESC LIMIT ?4");
            found.extend(self.threads(
                &format!("SELECT thread FROM mail WHERE date >= ?1 AND {rest}"),
                params![start, end, party, LEADS],
            )?);
            if let Some(file) = clues.file.as_deref().and_then(query::phrase) {
                let sql = format!("SELECT thread FROM mail WHERE thread IN ({WITH_TERMS}) AND {rest}");
                found.extend(self.threads(&sql, params![file, end, party, LEADS])?);
            }
        }
        Ok(found)
    }

    /// The threads whose ids a query gives, each once. One that was replied to after its filing is in several volumes.
    fn threads(&self, sql: &str, values: impl Params) -> rusqlite::Result<Vec<Thread>> {
        let mut ids: Vec<String> =
            self.index.prepare_cached(sql)?.query_map(values, |row| row.get(0))?.collect::<Result<_, _>>()?;
        let (mut seen, mut last) = (BTreeSet::new(), (String::new(), String::new()));
        ids.retain(|id| seen.insert(id.clone()));
        let mut places = self.index.prepare_cached(
            "SELECT path, start, end FROM mail JOIN sources ON sources.id = source WHERE thread = ?
             GROUP BY source, start ORDER BY max(date), count(*), path NOT LIKE 'home:team/%'",
        )?;
        let mut threads = Vec::new();
        for id in ids {
            let mut whole: Option<Thread> = None;
            for place in places.query_map([&id], |row| {
                Ok((row.get::<_, String>(0)?, row.get::<_, u32>(1)?, row.get::<_, u32>(2)?))
            })? {
                let (path, start, end) = place?;
                if last.0 != path {
                    last = (path.clone(), self.database.read(&path));
                }
                let filed = volume::parse(last.1.get(start as usize..end as usize).unwrap_or_default()).pop();
                match (
                    filed.map(|(_, thread)| thread).filter(|thread| thread.id().to_string() == id),
                    &mut whole,
                ) {
                    (Some(later), Some(whole)) => whole.absorb(later),
                    (filed, _) => whole = whole.or(filed),
                }
            }
            threads.extend(whole);
        }
        Ok(threads)
    }
}
