//! What memories once said, from the home's history. Blocks.

use std::collections::HashSet;
use std::path::Path;

use git2::{Commit, Oid, Repository, Tree};

use super::passage::{Kind, Passage};
use crate::domain::memory;

pub struct News {
    pub head: String,
    /// It is of all the history, and so takes the place of what was known.
    pub is_whole: bool,
    pub passages: Vec<Passage>,
}

/// The lines that commits after `last` took out of memories, unless there are no such commits.
pub fn since(home: &Path, last: Option<&str>) -> Option<News> {
    let repo = Repository::open(home).ok()?;
    let (head, last) = (repo.head().ok()?.target()?, last.and_then(|last| Oid::from_str(last).ok()));
    if Some(head) == last {
        return None;
    }
    let last = last.filter(|last| repo.graph_descendant_of(head, *last) == Ok(true));
    let mut walk = repo.revwalk().ok()?;
    walk.push(head).and_then(|()| last.map_or(Ok(()), |last| walk.hide(last))).ok()?;
    let commits = walk.flatten().filter_map(|id| repo.find_commit(id).ok());
    let passages = commits.filter_map(|commit| taken_out(&repo, &commit)).flatten().collect();
    Some(News { head: head.to_string(), is_whole: last.is_none(), passages })
}

fn taken_out(repo: &Repository, commit: &Commit) -> Option<Vec<Passage>> {
    let folder = |commit: &Commit| {
        repo.find_tree(commit.tree().ok()?.get_path(memory::FOLDER.as_ref()).ok()?.id()).ok()
    };
    let parent = commit.parent(0).ok()?;
    let (before, after) = (folder(&parent)?, folder(commit));
    let id_in = |tree: &Option<Tree>, name: &str| Some(tree.as_ref()?.get_name(name)?.id());
    let text =
        |id: Oid| repo.find_blob(id).ok().map(|blob| String::from_utf8_lossy(blob.content()).into_owned());
    let day = jiff::Timestamp::from_second(commit.time().seconds()).ok()?.strftime("%F");
    let mut passages = Vec::new();
    for entry in &before {
        let name = String::from_utf8_lossy(entry.name_bytes());
        if id_in(&after, &name) == Some(entry.id()) {
            continue;
        }
        let (old, new) =
            (text(entry.id()).unwrap_or_default(), id_in(&after, &name).and_then(text).unwrap_or_default());
        let stays: HashSet<_> = new.lines().collect();
        // Blank lines keep the others at their numbers.
        let gone: String =
            old.lines().flat_map(|line| [if stays.contains(line) { "" } else { line }, "\n"]).collect();
        let path = format!("home:{}/{name}@{:.9}", memory::FOLDER, parent.id().to_string());
        let title = format!("The memory of {}, until {day}", name.trim_end_matches(".md"));
        passages.extend(Passage::blank(&path, Kind::Former, &title).cut(&gone, &[]));
    }
    passages.retain(|passage| !passage.text.trim().is_empty());
    Some(passages)
}
