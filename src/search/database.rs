//! `index.sqlite` in the state folder: every passage by its terms, and where each filed message is.
//!
//! All of it follows from the files, so it can be deleted, and one that is damaged is made anew. Blocks.

use std::collections::HashMap;
use std::fs;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, params};

use super::document::Document;
use super::former;
use super::passage::Passage;
use super::words::terms;
use crate::domain::prelude::*;
use crate::home::volume;

/// Goes up when the tables change, or the way in which text becomes terms.
const VERSION: i64 = 1;

/// A passage's id ends in its kind, so that ranking by kind needs no other table.
pub const KINDS: i64 = 8;

const TABLES: &str = "
    CREATE TABLE sources (id INTEGER PRIMARY KEY, path TEXT UNIQUE, digest INTEGER, passages INTEGER);
    CREATE TABLE passages (id INTEGER PRIMARY KEY, source INTEGER, path TEXT, line INTEGER, thread TEXT, title TEXT, heading TEXT, text TEXT);
    CREATE INDEX passages_by_source ON passages (source);
    CREATE VIRTUAL TABLE terms USING fts5(label, heading, body, extras, content='', contentless_delete=1, tokenize=\"ascii tokenchars '.'\");
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab(terms, row);
    CREATE TABLE mail (id TEXT, thread TEXT, source INTEGER, start INTEGER, end INTEGER, date INTEGER, parties TEXT);
    CREATE INDEX mail_by_id ON mail (id);
    CREATE INDEX mail_by_thread ON mail (thread);
    CREATE INDEX mail_by_date ON mail (date);
    CREATE INDEX mail_by_source ON mail (source);
    CREATE TABLE history (head TEXT);
";

/// The source of what memories once said. No file has its name.
const FORMER: &str = "";

/// Where the index is, and the home that it is of.
#[derive(Clone, Debug, Default)]
pub struct Database {
    pub file: PathBuf,
    pub home: PathBuf,
}

impl Database {
    pub fn refusal(&self, error: rusqlite::Error) -> Refusal {
        let hint = "check that its disk has room; the file can be deleted, and is then made again";
        refusal!(format!("cannot use the index {}: {error}", self.file.display()), hint)
    }

    pub fn open(&self, flags: OpenFlags) -> rusqlite::Result<Connection> {
        let connection = Connection::open_with_flags(&self.file, flags)?;
        connection.busy_timeout(Duration::from_secs(60))?;
        Ok(connection)
    }

    pub fn remove(&self) {
        for ending in ["sqlite", "sqlite-wal", "sqlite-shm"] {
            let _ = fs::remove_file(self.file.with_extension(ending));
        }
    }

    /// Opens it to be written, made anew if it is of another version or is no database.
    pub fn connect(&self) -> rusqlite::Result<Connection> {
        let version =
            |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get(0));
        let existing =
            self.open(OpenFlags::SQLITE_OPEN_READ_WRITE).ok().filter(|it| version(it) == Ok(VERSION));
        let connection = match existing {
            Some(connection) => connection,
            None => {
                self.remove();
                let connection =
                    self.open(OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
                connection.execute_batch(&format!(
                    "PRAGMA journal_mode=WAL; BEGIN; {TABLES} PRAGMA user_version={VERSION}; COMMIT;"
                ))?;
                connection
            }
        };
        connection.execute_batch(
            "PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=4000000; PRAGMA secure_delete=FAST;",
        )?;
        Ok(connection)
    }

    /// Has it hold just these documents. Each volume is a step of its own, so that little is lost if it must `stop`.
    pub fn update(
        &self,
        connection: &mut Connection,
        documents: &[Arc<Document>],
        stop: impl Fn() -> bool,
    ) -> rusqlite::Result<()> {
        let mut step = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut known: HashMap<String, (i64, i64)> = step
            .prepare_cached("SELECT path, id, digest FROM sources WHERE path != ?")?
            .query_map([FORMER], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?
            .collect::<Result<_, _>>()?;
        let is_known = |document: &&Arc<Document>| {
            known.get(&document.path).is_some_and(|(_, digest)| *digest == document.digest)
        };
        let (same, new): (Vec<_>, Vec<_>) = documents.iter().partition(is_known);
        for document in same {
            known.remove(&document.path);
        }
        // Those that are left have changed or gone.
        for (source, _) in known.into_values() {
            forget(&step, source)?;
        }
        for document in new.into_iter().take_while(|_| !stop()) {
            let Some(source) = add_source(&step, &document.path, document.digest)? else { continue };
            if document.is_volume() {
                self.add_volume(&step, source, &document.path)?;
                step.commit()?;
                step = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            } else {
                add(&step, source, &Passage::of_document(document))?;
            }
        }
        step.commit()
    }

    /// Adds what memories have ceased to say since this was last done.
    pub fn add_former(&self, connection: &mut Connection) -> rusqlite::Result<()> {
        let step = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let last: Option<String> = step.query_row("SELECT max(head) FROM history", [], |row| row.get(0))?;
        let Some(news) = former::since(&self.home, last.as_deref()) else { return Ok(()) };
        let source = || {
            step.query_row("SELECT max(id) FROM sources WHERE path = ?", [FORMER], |row| {
                row.get::<_, Option<i64>>(0)
            })
        };
        if news.is_whole
            && let Some(old) = source()?
        {
            forget(&step, old)?;
        }
        add_source(&step, FORMER, 0)?;
        add(&step, source()?.unwrap_or_default(), &news.passages)?;
        step.execute("DELETE FROM history", [])?;
        step.execute("INSERT INTO history VALUES (?)", [news.head])?;
        step.commit()
    }

    pub fn read(&self, path: &str) -> String {
        let bytes = fs::read(self.home.join(path.trim_start_matches("home:"))).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn add_volume(&self, step: &Connection, source: i64, path: &str) -> rusqlite::Result<()> {
        let (text, mut line, mut counted) = (self.read(path), 1, 0);
        let (mut insert, mut passages) =
            (step.prepare_cached("INSERT INTO mail VALUES (?, ?, ?, ?, ?, ?, ?)")?, Vec::new());
        for (span, thread) in volume::parse(&text) {
            line += text[std::mem::replace(&mut counted, span.start)..span.start].matches('\n').count();
            for message in thread.messages() {
                let parties: String = message
                    .recipients
                    .iter()
                    .chain([&message.from])
                    .map(|party| format!(" {party} "))
                    .collect();
                let (id, thread, date) =
                    (message.id.to_string(), message.thread.to_string(), message.date.as_second());
                insert.execute(params![
                    id,
                    thread,
                    source,
                    span.start as i64,
                    span.end as i64,
                    date,
                    parties
                ])?;
                passages.extend(Passage::of_message(path, line + 1, message));
            }
        }
        add(step, source, &passages)
    }
}

pub fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// The id of a new source; none, if there is one with this path.
fn add_source(step: &Connection, path: &str, digest: i64) -> rusqlite::Result<Option<i64>> {
    let added = step
        .prepare_cached("INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, 0)")?
        .execute(params![path, digest])?;
    Ok((added > 0).then(|| step.last_insert_rowid()))
}

fn add(step: &Connection, source: i64, passages: &[Passage]) -> rusqlite::Result<()> {
    let last: i64 =
        step.prepare_cached("SELECT coalesce(max(id), 0) FROM passages")?.query_row([], |row| row.get(0))?;
    let (mut keep, mut index) = (
        step.prepare_cached("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?,
        step.prepare_cached(
            "INSERT INTO terms (rowid, label, heading, body, extras) VALUES (?, ?, ?, ?, ?)",
        )?,
    );
    for (passage, number) in passages.iter().zip(last / KINDS + 1..) {
        let Passage { path, line, kind, thread, title, heading, text } = passage;
        let (id, mut extras) = (number * KINDS + *kind as i64, String::new());
        let [label, headed, body] = [&passage.label(), heading, text].map(|text| {
            let mut run = String::new();
            for term in terms(text) {
                let column = if term.is_extra { &mut extras } else { &mut run };
                column.extend([term.text.as_str(), " "]);
            }
            run
        });
        keep.execute(params![
            id,
            source,
            path,
            *line as i64,
            thread.as_ref().map(ToString::to_string),
            title,
            heading,
            text
        ])?;
        index.execute(params![id, label, headed, body, extras])?;
    }
    step.prepare_cached("UPDATE sources SET passages = passages + ? WHERE id = ?")?
        .execute([passages.len() as i64, source])
        .map(drop)
}

fn forget(step: &Connection, source: i64) -> rusqlite::Result<()> {
    let steps = [
        "DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE source = ?)",
        "DELETE FROM passages WHERE source = ?",
        "DELETE FROM mail WHERE source = ?",
        "DELETE FROM sources WHERE id = ?",
    ];
    steps.into_iter().try_for_each(|sql| step.prepare_cached(sql)?.execute([source]).map(drop))
}
