//! A first diagram, from the folders and the imports between them.

use std::collections::HashSet;

use super::statements::LONGEST;
use super::{Architecture, Boxes, Import};
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;
use crate::domain::text::counted;

/// With arrows between all of them, that many boxes are still within a diagram's limits.
const MOST_BOXES: usize = 25;
/// A diagram with fewer boxes says nothing.
const FEWEST_BOXES: usize = 3;

/// The files of one box.
struct Group<'a> {
    /// A folder, or one file.
    path: RepoPath,
    files: Vec<&'a RepoPath>,
    /// It has only the files that lie directly in its folder.
    is_flat: bool,
    /// The links of the small groups that it stands for, if it is the rest of a folder.
    rest: Option<String>,
}

impl<'a> Group<'a> {
    /// Its folders, and the files beside those. Or with `by_file`, each of them.
    fn split(&self, by_file: bool) -> Vec<Self> {
        let start = self.path.path.len() + usize::from(!self.path.path.is_empty());
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for file in &self.files {
            let slash = file.path.get(start..).and_then(|rest| rest.find('/'));
            let own = if by_file { &file.path } else { &self.path.path };
            parts
                .entry(slash.map_or(own.as_str(), |slash| &file.path[..start + slash]))
                .or_default()
                .push(*file);
        }
        let group = |(path, files): (&str, _)| Self {
            path: RepoPath::new(self.path.repo.as_deref(), path),
            is_flat: path == self.path.path,
            files,
            rest: None,
        };
        parts.into_iter().map(group).collect()
    }

    fn link(&self) -> String {
        let escaped = |c: char| "*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c]);
        // A link is a list, in quotes.
        let folder =
            self.path.path.chars().flat_map(escaped).collect::<String>().replace([',', ';', '"', '#'], "?");
        let repo = self.path.repo.as_ref().map(|repo| format!("{repo}:")).unwrap_or_default();
        let endings = BTreeSet::from_iter(self.files.iter().filter_map(|file| file.path.rsplit('.').next()));
        let folder = if folder.is_empty() { "." } else { &folder };
        match self.is_flat {
            _ if let Some(rest) = &self.rest => rest.clone(),
            true => {
                Vec::from_iter(endings.iter().map(|ending| format!("{repo}{folder}/*.{ending}"))).join(", ")
            }
            false if folder == "." && !repo.is_empty() => repo,
            false => format!("{repo}{folder}"),
        }
    }

    /// Its names from the last, less those that any project has.
    fn names(&self) -> Vec<&str> {
        let is_file = self.files.first() == Some(&&self.path);
        let path =
            self.path.path.rsplit_once('.').filter(|_| is_file).map_or(&*self.path.path, |(stem, _)| stem);
        let mut names =
            Vec::from_iter(path.rsplit('/').chain(self.path.repo.as_deref()).filter(|name| !name.is_empty()));
        let is_plain = |name: &&str| !matches!(*name, "src" | "main" | "java");
        if names.iter().any(is_plain) {
            names.retain(is_plain);
        }
        if names.is_empty() { vec!["root"] } else { names }
    }
}

fn groups(files: &[RepoPath]) -> Vec<Group<'_>> {
    let mut repos = BTreeMap::<_, Vec<_>>::new();
    files.iter().for_each(|file| repos.entry(file.repo.as_deref()).or_default().push(file));
    let whole = |(repo, files)| Group { path: RepoPath::new(repo, ""), files, is_flat: false, rest: None };
    let (mut open, mut done): (Vec<_>, Vec<Group>) = (repos.into_iter().map(whole).collect(), Vec::new());
    while let Some(largest) = (0..open.len()).max_by_key(|place| open[*place].files.len()) {
        let mut group = open.swap_remove(largest);
        let count = open.len() + done.len() + 1;
        let is_large = count < FEWEST_BOXES || group.files.len() * 3 > files.len();
        let mut parts = group.split(false);
        // A package of Go is one thing, however many files it has.
        let is_divisible = (count < FEWEST_BOXES || group.files.len() * 3 > files.len() * 2)
            && group.files.iter().all(|file| !file.path.ends_with(".go"));
        if parts.iter().all(|part| part.is_flat) && is_divisible && group.files.len() + count <= MOST_BOXES {
            done.extend(group.split(true));
        } else if group.is_flat
            || parts.iter().all(|part| part.is_flat)
            || !is_large
            || count + 1 >= MOST_BOXES
        {
            group.is_flat |= group.path.path.is_empty() && parts.iter().all(|part| part.is_flat);
            done.push(group);
        } else {
            // If there are too many, the smallest stay together in the box of their folder.
            parts.sort_by_key(|part| std::cmp::Reverse(part.files.len()));
            let room = MOST_BOXES - count;
            if parts.len() > room + 1 {
                let small = parts.split_off(room);
                // Named one by one, they leave a new folder in no box, where it is seen.
                let rest = Some(Vec::from_iter(small.iter().map(Group::link)).join(", "))
                    .filter(|links| links.len() < LONGEST);
                done.push(Group {
                    files: small.into_iter().flat_map(|part| part.files).collect(),
                    rest,
                    ..group
                });
            }
            open.extend(parts);
        }
    }
    done.sort_by(|a, b| a.path.cmp(&b.path));
    done
}

/// Mermaid C4 for these source files, with an arrow wherever they import from each other.
pub fn draft(title: &str, files: &[RepoPath], imports: &[Import]) -> Result<String> {
    let (groups, mut ids) = (groups(files), HashSet::new());
    let mut text = format!("C4Component\n  title {title}");
    for group in &groups {
        let names = group.names();
        let is_clear = |count: &usize| {
            groups.iter().filter(|other| other.names().get(..*count) == names.get(..*count)).count() == 1
        };
        let count = (1..names.len()).find(is_clear).unwrap_or(names.len());
        let label = Vec::from_iter(names[..count].iter().rev().copied()).join("/").replace(['"', '\\'], "'");
        let mut id = label.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while !ids.insert(id.clone()) {
            id += "_2";
        }
        text += &format!("\n  Component({id}, \"{label}\", $link=\"{}\")", group.link());
    }
    let (diagram, map) = (Architecture::parse(&text)?, Map::default());
    let boxes = Boxes::new(&diagram, &map);
    for ((from, to), own) in boxes.sort(imports.iter().filter(|import| import.counts())) {
        text +=
            &format!("\n  Rel({}, {}, \"{}\")", boxes.id(from), boxes.id(to), counted(own.len(), "import"));
    }
    Ok(text)
}
