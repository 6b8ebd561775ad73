//! opencode. Fleet's plugin, in its definition, speaks Claude Code's hooks for it.
//!
//! It keeps all conversations in one SQLite file. A transcript's path is that file's with the conversation's id after
//! it, an entry is one part of a message, and a place is that part's row.

use std::time::UNIX_EPOCH;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, Row};

use super::*;
use crate::domain::usage::Spend;
use crate::harness::settings;

#[derive(Debug)]
pub struct OpenCode;

const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

/// The parts of a conversation and of its subagents, each with its row.
const PARTS: &str = "
    SELECT part.rowid, json_object(
        'id', part.id, 'part', json(part.data), 'role', message.data ->> 'role', 'is_own', session.id = ?1,
        'timestamp', strftime('%Y-%m-%dT%H:%M:%fZ', part.time_created / 1000.0, 'unixepoch'))
    FROM session JOIN part ON part.session_id = session.id JOIN message ON message.id = part.message_id
    WHERE (session.id = ?1 OR session.parent_id = ?1) AND part.rowid > ?2 ORDER BY part.rowid";

/// Opens the database without building the index of its log. SQLite builds that under a lock, and an opencode that meets the
/// lock as it starts exits with "database is locked". With no index there is no log either: all is in the file itself.
fn open(database: &Path) -> io::Result<Connection> {
    let file = database.canonicalize()?.into_os_string();
    let mut index = file.clone();
    index.push("-shm");
    let way = if Path::new(&index).exists() { "readonly_shm" } else { "immutable" };
    let uri = format!("file:{}?{way}=1", percent_encode(file.as_encoded_bytes(), NON_ALPHANUMERIC));
    Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)
        .map_err(io::Error::other)
}

fn query<T>(
    database: &Path,
    sql: &str,
    values: impl rusqlite::Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> io::Result<Vec<T>> {
    let connection = open(database)?;
    let rows = connection.prepare(sql).and_then(|mut statement| statement.query_map(values, read)?.collect());
    rows.map_err(io::Error::other)
}

fn split(transcript: &Path) -> io::Result<(&Path, &str)> {
    let id = transcript.file_name().and_then(|name| name.to_str());
    transcript.parent().zip(id).ok_or(io::ErrorKind::InvalidInput.into())
}

fn spend(entry: &Value) -> Option<Spend> {
    let used = (entry["part"]["type"] == "step-finish").then_some(&entry["part"]["tokens"])?;
    Some(Spend {
        input: count(used, "input"),
        output: count(used, "output").saturating_add(count(used, "reasoning")),
        cache_read: count(&used["cache"], "read"),
        cache_write: count(&used["cache"], "write"),
        ..Spend::default()
    })
}

impl Dialect for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn habits(&self) -> Habits {
        Habits { starts_silent: true, ..Habits::default() }
    }

    /// Fleet's settings go in a variable, with what the user has put there.
    fn finish_launch(&self, draft: &mut Draft) -> Result<()> {
        draft.absorb_flags()?;
        let ours = draft.definition.env.get(CONFIG).and_then(|path| draft.files.remove(path));
        let Some(mut config) = ours.filter(Value::is_object) else { return Ok(()) };
        let theirs = draft.request.env.get(CONFIG).and_then(|text| settings::lenient_json(text));
        if let Some(theirs) = theirs.filter(Value::is_object) {
            settings::combine(&mut config, theirs);
        }
        // These flags reach only what is typed, and a ring is not.
        let words = [draft.launch.argv.as_slice(), &draft.own_args].concat();
        for (flags, key) in [(&["--model", "-m"][..], "model"), (&["--agent"], "default_agent")] {
            if let Some((_, value)) = settings::values_of(flags, &words).pop() {
                config[key] = value.into();
            }
        }
        draft.launch.env.insert(CONFIG.to_owned(), config.to_string());
        Ok(())
    }

    fn translate<'a>(&self, payload: &'a Value) -> Cow<'a, Value> {
        let tools =
            [("write", "Write"), ("edit", "Edit"), ("apply_patch", "Edit"), ("question", "AskUserQuestion")];
        let arguments =
            [("oldString", "old_string"), ("newString", "new_string"), ("replaceAll", "replace_all")];
        Cow::Owned(rename_tool(payload, &tools, &arguments))
    }

    fn tool_prefix(&self) -> &'static str {
        "fleet_"
    }

    fn conversations(&self, config: &Path, _: Wanted) -> Vec<Conversation> {
        let database = config.join("opencode.db");
        let read = |row: &Row| {
            let (id, folder, changed): (String, String, i64) = row.try_into()?;
            let modified = UNIX_EPOCH + Duration::from_millis(changed.unsigned_abs());
            Ok(Conversation { file: database.join(&id), id, folder: folder.into(), modified })
        };
        let all = "SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL";
        query(&database, all, [], read).unwrap_or_default()
    }

    fn extent(&self, transcript: &Path) -> io::Result<Extent> {
        let last = "SELECT coalesce(max(rowid), 0) FROM part";
        let rows = query(split(transcript)?.0, last, [], |row| row.get::<_, i64>(0))?;
        Ok(Extent { identity: 0, end: rows.first().map_or(0, |last| last.unsigned_abs()) })
    }

    fn entries(&self, transcript: &Path, from: u64) -> io::Result<Entries> {
        let (database, id) = split(transcript)?;
        let rows = query(database, PARTS, (id, from.cast_signed()), |row| <(i64, String)>::try_from(row))?;
        let entry = |(row, json): (i64, String)| {
            (row.unsigned_abs(), serde_json::from_str(&json).unwrap_or_default())
        };
        Ok(Box::new(rows.into_iter().map(entry)))
    }

    fn context_use(&self, entry: &Value) -> Option<ContextUse> {
        (entry["is_own"] == 1).then_some(ContextUse { tokens: spend(entry)?.tokens(), window: None })
    }

    fn charge(&self, entry: &Value) -> Option<Charge> {
        Some(Charge { id: text(&entry["id"])?, spend: spend(entry)? })
    }

    fn message(&self, entry: Value) -> Value {
        let (part, state) = (&entry["part"], &entry["part"]["state"]);
        match part["type"].as_str().filter(|_| entry["is_own"] == 1) {
            Some("text") => json!({"role": entry["role"], "content": part["text"]}),
            Some("tool") => {
                let output = state["output"].as_str().or(state["error"].as_str());
                json!({"content": [{"name": part["tool"], "input": state["input"]}, {"output": output}]})
            }
            _ => Value::Null,
        }
    }
}
