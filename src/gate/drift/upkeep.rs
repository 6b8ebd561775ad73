//! The findings that need no diagram: tests that are lost, and packages that are added.

use crate::code::manifests::{self, Dependency};
use crate::code::{Comparison, Language, Reader, cases};
use crate::domain::architecture::{self, Drift, Finding, FindingKind, Suite, Unread, is_source};
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;

pub fn add_tests(change: &Comparison, drift: &mut Drift) {
    let mut suites = Vec::new();
    for file in &change.files {
        let Some(path) = file.after.as_ref().or(file.before.as_ref()) else { continue };
        let read = |reader: &Reader, path: &Option<RepoPath>| {
            // Rust keeps tests beside the code.
            let has_tests =
                |path: &&RepoPath| path.path.ends_with(".rs") || crate::code::is_test_path(&path.path);
            match path.as_ref().filter(has_tests).and_then(|path| Some((path, Language::of(&path.path)?))) {
                Some((path, language)) => cases::of(language, &reader.text(path).ok()?),
                None => Some(Vec::new()),
            }
        };
        let (before, is_deleted) =
            (read(&change.before, &file.before).unwrap_or_default(), file.after.is_none());
        // A script that runs the tests may be named like one.
        let is_named_so =
            is_source(&path.path) && cases::has_test_name(&path.path) && !path.path.ends_with(".sh");
        if is_deleted && before.is_empty() && is_named_so {
            drift.findings.push(Finding::new(FindingKind::Test, path, 1, "deletes this file of tests"));
        }
        match read(&change.after, &file.after) {
            Some(after) => suites.push(Suite { path: path.clone(), is_deleted, before, after }),
            None => {
                drift.unread.push(Unread { path: path.to_string(), cause: "it cannot be parsed".to_owned() })
            }
        }
    }
    drift.findings.extend(architecture::lost_tests(&suites));
}

pub fn add_dependencies(change: &Comparison, drift: &mut Drift) {
    let (mut added, mut dropped) = (Vec::new(), BTreeSet::new());
    for file in &change.files {
        let mut read = |reader: &Reader, path: &Option<RepoPath>| -> Option<Vec<Dependency>> {
            let Some((path, list)) =
                path.as_ref().and_then(|path| Some((path, manifests::reader_for(&path.path)?)))
            else {
                return Some(Vec::new());
            };
            let listed = reader.text(path).and_then(|text| list(&text));
            listed.map_err(|cause| drift.unread.push(Unread { path: path.to_string(), cause })).ok()
        };
        let Some(after) = read(&change.after, &file.after) else { continue };
        let Some(before) = read(&change.before, &file.before) else { continue };
        let [mut old, new] =
            [&before, &after].map(|all| BTreeSet::from_iter(all.iter().map(|(name, _)| name.clone())));
        dropped.extend(old.difference(&new).cloned());
        added.extend(
            after.into_iter().filter(|(name, _)| old.insert(name.clone())).zip(file.after.iter().cycle()),
        );
    }
    // One that leaves a manifest for another has only moved.
    added.retain(|((name, _), _)| !dropped.contains(name));
    let own = if added.is_empty() { BTreeSet::new() } else { manifests::own_packages(&change.after) };
    let outside = added
        .into_iter()
        .filter(|((name, _), path)| !own.contains(name) && !is_pinned(&change.before, path, name));
    drift.findings.extend(outside.map(|((name, line), path)| {
        // It may be one that was dropped, at a new address.
        let doubt =
            name.contains('/') && dropped.iter().any(|old| old.rsplit('/').next() == name.rsplit('/').next());
        Finding {
            doubt,
            ..Finding::new(FindingKind::Dependency, path, line, &format!("adds the outside package {name}"))
        }
    }));
}

/// Whether a file of Python's requirements names what its project already asks for.
fn is_pinned(before: &Reader, path: &RepoPath, name: &str) -> bool {
    let folders =
        Path::new(&path.path).ancestors().skip(1).take(2).filter(|_| path.path.contains("requirements"));
    let projects =
        folders.flat_map(|folder| ["pyproject.toml", "setup.py", "setup.cfg"].map(|name| folder.join(name)));
    let asked = projects.filter_map(|project| {
        let project = RepoPath::new(path.repo.as_deref(), project.to_str()?);
        manifests::reader_for(&project.path)?(&before.text(&project).ok()?).ok()
    });
    asked.flatten().any(|(known, _)| known == name)
}
