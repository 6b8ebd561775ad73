//! Closed threads and merged work. Each writer adds only to folders of its own, so these never conflict.

use std::collections::HashMap;
use std::fs;

use super::branch::{Branch, Listing};
use super::standing::Texts;
use super::{Arrivals, Exchange, Local, Received, author, check_for_secrets};
use crate::domain::bus::{Thread, ThreadId};
use crate::domain::prelude::*;
use crate::domain::provenance::Work;
use crate::domain::text::counted;
use crate::home::change::FileChange;
use crate::home::letter::{self, Letters};
use crate::home::volume;
use crate::os::files;
use crate::storage::journal;

/// The folder of the home that has a copy of what others have added.
const MIRROR: &str = "team";
const MAIL: &str = "mail/";
const MERGES: &str = "merges/";

/// Stands for a person whom a record does not name.
pub(super) const SOMEBODY: &str = "somebody on the team";

/// How far a writer's mail has been shared. It is on the branch, so that it moves with what it tells of.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Cursor {
    /// Its own volumes, by their paths in its home.
    volumes: BTreeSet<PathBuf>,
    /// Those of its threads that are in none of these, each with how many messages it had.
    threads: BTreeMap<ThreadId, usize>,
}

/// What a team gets of a thread: a closed one between agents, or the message that records a decision.
fn shared_part(thread: &Thread) -> Option<Thread> {
    let is_agents = thread.parties().iter().all(|party| party.agent().is_some())
        && thread.messages().all(|it| it.verified);
    match thread.first() {
        first if first.person.is_some() => None,
        _ if thread.is_closed() && is_agents => Some(thread.clone()),
        first if first.is_decision() => Thread::of([(first.clone(), Vec::new())].into_iter(), true),
        _ => None,
    }
}

/// Adds this home's new records to `outgoing`, and those of others to `exchange`.
pub(super) fn exchange(
    local: &Local,
    branch: &Branch,
    listing: &Listing,
    authors: &HashMap<String, String>,
    exchange: &mut Exchange,
    outgoing: &mut BTreeMap<String, Option<String>>,
) -> Result<()> {
    let (writer, report) = (journal::writer(&local.paths).unwrap_or_default(), &mut exchange.report);
    let read = |path: &str| listing.get(path).map(|blob| branch.read(path, *blob)).transpose();
    let cursor_path = format!("writers/{writer}.json");
    let before: Cursor =
        read(&cursor_path)?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let mut cursor = before.clone();
    let (volumes, threads) = new_mail(local, &mut cursor, &branch.person)?;
    outgoing.extend(volumes.into_iter().map(|(name, text)| (format!("{MAIL}{writer}/{name}"), Some(text))));
    if cursor != before {
        outgoing.insert(cursor_path, Some(format!("{:#}\n", json!(cursor))));
    }
    report.sent.extend((threads > 0).then(|| counted(threads, "closed thread")));

    let mut merges = 0;
    for (month, text) in months(local, &branch.person) {
        let path = format!("{MERGES}{writer}/{month}.jsonl");
        let known = read(&path)?.unwrap_or_default();
        let new: Vec<_> = text.split_inclusive('\n').filter(|line| !known.contains(line)).collect();
        merges += new.len();
        if !new.is_empty() {
            outgoing.insert(path, Some(known + &new.concat()));
        }
    }
    report.sent.extend((merges > 0).then(|| format!("the commits of {}", counted(merges, "hand-in"))));

    let mut counts = BTreeMap::<_, usize>::new();
    for (path, blob) in
        listing.iter().filter(|(path, _)| is_record(path) && path.split('/').nth(1) != Some(&writer))
    {
        let (copy, is_mail) = (local.paths.home.join(MIRROR).join(path), path.starts_with(MAIL));
        if is_mail && copy.exists() {
            continue;
        }
        let (known, text) = (fs::read_to_string(copy).unwrap_or_default(), branch.read(path, *blob)?);
        if text != known {
            let count = if is_mail {
                volume::parse(&text).len()
            } else {
                text.lines().count().saturating_sub(known.lines().count())
            };
            *counts.entry((author(authors, path), is_mail)).or_default() += count;
            exchange.records.insert(path.clone(), text);
        }
    }
    for ((person, is_mail), count) in counts {
        let what = if is_mail {
            counted(count, "closed thread")
        } else {
            format!("the commits of {}", counted(count, "hand-in"))
        };
        report.received.push(Received { what, person });
    }
    Ok(())
}

fn is_record(path: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.len() < 100
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    };
    let is_known = volume::is_volume(&Path::new(MIRROR).join(path))
        || (path.starts_with(MERGES) && path.ends_with(".jsonl"));
    is_known && path.split('/').count() <= 5 && path.split('/').all(is_plain)
}

/// Volumes of the threads that `cursor` has yet to pass, by their names; and how many threads those are.
fn new_mail(local: &Local, cursor: &mut Cursor, person: &str) -> Result<(Texts, usize)> {
    let (home, mut texts, mut count) = (&local.paths.home, Vec::<(Timestamp, String)>::new(), 0);
    let mut add = |thread: Thread| {
        let text = volume::render(&thread.clone().shared_by(person));
        match texts.last_mut().filter(|(_, last)| last.len() + text.len() <= volume::LIMIT) {
            Some(last) => *last = (last.0.max(thread.updated()), std::mem::take(&mut last.1) + &text),
            None if text.len() > volume::LIMIT => return,
            None => texts.push((thread.updated(), text)),
        }
        count += 1;
    };
    let letters = Letters::list(home);
    for mut thread in local.threads.iter().filter_map(shared_part) {
        if cursor.threads.insert(thread.id().clone(), thread.posts().len()) != Some(thread.posts().len()) {
            // Its files may have been edited, to take a secret out.
            thread.fill(|message| letters.fill(message) || !message.subject.is_empty());
            for message in thread.messages() {
                check_for_secrets(&letter::render(message), letters.file(&message.id).unwrap_or(home))?;
            }
            add(thread);
        }
    }
    let filed = files::children(&home.join(letter::ARCHIVE))
        .into_iter()
        .filter(|year| year.is_dir())
        .flat_map(|year| files::below(&year));
    for file in filed {
        let path = file.strip_prefix(home).unwrap_or(&file);
        if !volume::is_volume(path) || !cursor.volumes.insert(path.to_owned()) {
            continue;
        }
        let text = fs::read_to_string(&file).map_err(|error| files::refusal("read", &file, &error))?;
        for thread in volume::parse(&text).iter().filter_map(|(_, thread)| shared_part(thread)) {
            if cursor.threads.remove(thread.id()) != Some(thread.posts().len()) {
                check_for_secrets(&volume::render(&thread), &file)?;
                add(thread);
            }
        }
    }
    Ok((texts.into_iter().map(|(latest, text)| (volume::name(latest, &text), text)).collect(), count))
}

/// The work that has been merged here, a line each, by the month of its hand-in.
fn months(local: &Local, person: &str) -> Texts {
    let mut months = Texts::new();
    for (repo, work) in local.work.iter().filter(|(_, work)| work.landed.is_some()) {
        let month = work
            .hand_in
            .as_ref()
            .map(|(_, created)| *created)
            .unwrap_or_default()
            .strftime("%Y-%m")
            .to_string();
        *months.entry(month).or_default() +=
            &format!("{}\n", json!((repo, Work { person: Some(person.to_owned()), ..work.clone() })));
    }
    months
}

/// Each thread is marked as somebody else's, whatever its file says.
pub(super) fn take_in(records: &Texts, arrivals: &mut Arrivals) {
    for (path, text) in records {
        let mut text = text.clone();
        if path.starts_with(MAIL) {
            let threads: Vec<_> =
                volume::parse(&text).into_iter().map(|(_, thread)| thread.shared_by(SOMEBODY)).collect();
            text = threads.iter().map(volume::render).collect();
            arrivals.decisions.extend(threads.into_iter().filter(|thread| thread.first().is_decision()));
        }
        arrivals.changes.push(FileChange::Write { path: Path::new(MIRROR).join(path), text });
    }
}

/// The work that was merged in the team's other fleets, each with the label of its repo.
pub fn merged_work(home: &Path) -> Vec<(Option<String>, Work)> {
    let texts = files::below(&home.join(MIRROR).join(MERGES))
        .into_iter()
        .filter_map(|file| fs::read_to_string(file).ok());
    let read = |text: String| {
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect::<Vec<(_, Work)>>()
    };
    texts
        .flat_map(read)
        .map(|(repo, work)| (repo, Work { person: work.person.or(Some(SOMEBODY.to_owned())), ..work }))
        .collect()
}
