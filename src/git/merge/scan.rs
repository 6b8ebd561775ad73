//! Looking through commits for what must not enter a repo's history: secrets, and huge files.
//!
//! Every commit counts, since a key that a later one removes is in the history all the same.

use std::collections::{HashMap, HashSet};

use crate::domain::prelude::*;
use crate::domain::{CommitId, secrets};
use crate::git::{changes, run_with_input};

/// In bytes. GitHub warns at this size and refuses twice as much, and every clone carries such a file for ever.
pub const HUGE: u64 = 50 << 20;

/// About how many bytes are read at a time.
const STINT: u64 = 32 << 20;

/// A version of a file that a commit brings.
struct Version {
    path: String,
    blob: String,
    /// The versions in that commit's parents.
    before: Vec<String>,
}

pub fn too_large(path: &str, bytes: u64) -> String {
    format!("{path} has {} MB, and the most is {} MB", bytes >> 20, HUGE >> 20)
}

fn ask(root: &Path, args: &[&str], lines: impl Iterator<Item = impl AsRef<str>>) -> Result<String> {
    let input: String = lines.map(|line| format!("{}\n", line.as_ref())).collect();
    Ok(String::from_utf8_lossy(&run_with_input(root, args, input.as_bytes())?).into_owned())
}

/// The files that `commits` write, the oldest first; and the versions from before them that they replace or delete.
fn versions(root: &Path, commits: &[CommitId]) -> Result<(Vec<Version>, HashSet<String>)> {
    let flags = ["diff-tree", "--stdin", "-r", "-z", "-c", "--root", "--raw", "--no-abbrev", "--no-renames"];
    let listed = ask(root, &flags, commits.iter())?;
    let (mut versions, mut fields) = (Vec::<Version>::new(), listed.split_terminator('\0'));
    let (mut inherited, mut written, mut earlier) = (HashSet::new(), HashSet::new(), 0);
    while let Some(field) = fields.next() {
        if !field.starts_with(':') {
            // The id of the next commit.
            written.extend(versions[earlier..].iter().map(|version| version.blob.clone()));
            earlier = versions.len();
            continue;
        }
        // A colon for each parent, then the modes, the ids and the status; and then the path.
        let words: Vec<_> = field.trim_start_matches(':').split(' ').collect();
        let (count, path) = (words.len() / 2, fields.next().unwrap_or_default());
        let blob = |side: usize| words[side].starts_with("10").then(|| words[count + side].to_owned());
        let before: Vec<_> = (0..count.saturating_sub(1)).filter_map(blob).collect();
        inherited.extend(before.iter().filter(|old| !written.contains(*old)).cloned());
        versions.extend(count.checked_sub(1).and_then(blob).map(|blob| Version {
            path: path.to_owned(),
            blob,
            before,
        }));
    }
    Ok((versions, inherited))
}

/// What is wrong with `commits`, which are the oldest first: a line for each file.
pub fn alarms(root: &Path, commits: &[CommitId]) -> Result<Vec<String>> {
    let (mut versions, inherited) = versions(root, commits)?;
    // What was there before may move about.
    versions.retain(|version| !inherited.contains(&version.blob));
    let blobs =
        versions.iter().flat_map(|version| version.before.iter().chain([&version.blob])).chain(&inherited);
    let listed = ask(root, &["cat-file", "--batch-check=%(objectname) %(objectsize)"], blobs)?;
    let sizes: HashMap<_, u64> = listed
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(id, size)| (id, size.parse().unwrap_or(0)))
        .collect();
    let size = |blob: &String| sizes.get(blob.as_str()).copied().unwrap_or(0);
    let mut known_lines = None;
    let (mut alarms, mut named, mut rest) = (Vec::new(), HashSet::new(), versions.as_slice());
    while !rest.is_empty() {
        let mut total = 0;
        let count = rest
            .iter()
            .take_while(|version| {
                let fits = total < STINT;
                total += size(&version.blob);
                fits
            })
            .count();
        let (stint, later) = rest.split_at(count);
        let texts = changes::read_blobs(
            root,
            stint.iter().map(|version| &version.blob).filter(|blob| size(blob) <= HUGE).map(String::as_str),
        )?;
        for Version { path, blob, before } in stint {
            // Without its zero bytes, UTF-16 reads as ASCII.
            let text = texts.get(blob).map(|text| text.replace('\0', "")).unwrap_or_default();
            let alarm = if size(blob) > HUGE {
                before.iter().all(|old| size(old) <= HUGE).then(|| too_large(path, size(blob)))
            } else if secrets::is_key_store(path) {
                Some(format!("{path} is a key store"))
            } else if secrets::find_in_file(path, &text, |_| true).is_some() {
                if known_lines.is_none() {
                    known_lines = Some(lines_of(root, inherited.iter().filter(|blob| size(blob) <= HUGE))?);
                }
                let is_new =
                    |line: &str| known_lines.as_ref().is_none_or(|known| !known.contains(line.trim()));
                secrets::find_in_file(path, &text, is_new)
                    .map(|(line, kind)| format!("{path} line {line} holds {kind}"))
            } else {
                None
            };
            alarms.extend(alarm.filter(|_| named.insert(path)));
        }
        rest = later;
    }
    alarms.extend(in_messages(root, commits)?);
    Ok(alarms)
}

fn lines_of<'a>(root: &Path, blobs: impl Iterator<Item = &'a String>) -> Result<HashSet<String>> {
    let texts = changes::read_blobs(root, blobs.map(String::as_str))?;
    Ok(texts
        .values()
        .flat_map(|text| text.lines())
        .map(|line| line.replace('\0', "").trim().to_owned())
        .collect())
}

fn in_messages(root: &Path, commits: &[CommitId]) -> Result<Vec<String>> {
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let listed = ask(
        root,
        &["log", "--stdin", "--no-walk", "-z", "--no-show-signature", "--format=%h %B"],
        commits.iter(),
    )?;
    let alarm = |(id, message): (&str, &str)| {
        secrets::find_in_file("", message, |_| true)
            .map(|(_, kind)| format!("the message of the commit {id} holds {kind}"))
    };
    Ok(listed.split('\0').filter_map(|entry| entry.split_once(' ')).filter_map(alarm).collect())
}
