//! Holding a change against the diagram. See `docs/reference/diagram.md`. All of this blocks.

mod circles;
mod survey;
mod upkeep;

use super::Gate;
use super::range::Range;
use crate::code::{Cache, Comparison, Reader, Source, Tip};
use crate::domain::architecture::{
    Architecture, Boxes, Crossings, Drift, Finding, FindingKind, Reshaping, Traffic, wants_a_box,
};
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;
use crate::git::changes;
use crate::home::architecture;
use crate::home::workspace::Repo;

impl Gate {
    pub(super) fn cache(&self) -> Arc<Cache> {
        Arc::new(Cache::in_folder(self.paths.state.join("code")))
    }

    /// The ownership map as it will be once the proposed agents have been started.
    pub fn map_with_proposals(&self) -> Map {
        self.policy.map.with(&self.proposed)
    }

    /// Each repo over its range; one that has none, as its target has it.
    pub(super) fn sources(&self, ranges: &[Range]) -> Vec<Source> {
        let source = |repo: &Repo| {
            let (label, root) = (repo.label().map(str::to_owned), repo.root.clone());
            let Some(Range { folder, base, tip, .. }) =
                ranges.iter().find(|range| range.repo == label).cloned()
            else {
                let target = repo.known_target(&self.paths.home).and_then(|branch| repo.tip(&branch).ok());
                let base = target.or_else(|| changes::commit(&root, "HEAD").ok()).map(|id| id.to_string());
                return Source { label, folder: root.clone(), root, base, tip: Tip::Base };
            };
            Source { label, root, folder, base: Some(base), tip: tip.map_or(Tip::Disk, Tip::Commit) }
        };
        self.ownership.workspace().repos().iter().map(source).collect()
    }

    /// The code as it is now in these checkouts, one for each repo.
    pub fn reader(&self, checkouts: &[super::range::Checkout]) -> Result<Reader> {
        let source = |repo: &Repo| {
            let own = checkouts.iter().find(|(label, _)| *label == repo.label());
            let folder = own.map_or(repo.root.clone(), |(_, folder)| folder.to_path_buf());
            let base = changes::commit(&folder, "HEAD").ok().map(|id| id.to_string());
            Source {
                label: repo.label().map(str::to_owned),
                root: repo.root.clone(),
                folder,
                base,
                tip: Tip::Disk,
            }
        };
        Reader::of(&Vec::from_iter(self.ownership.workspace().repos().iter().map(source)), self.cache())
    }

    /// Whether there is a diagram whose boxes stand for code.
    pub fn has_diagram(&self) -> bool {
        let map = self.map_with_proposals();
        architecture::load(&self.paths).is_ok_and(|diagram| Boxes::new(&diagram, &map).stand_for_code())
    }

    /// What these ranges add that somebody should decide on.
    pub fn drift(&self, ranges: &[Range]) -> Result<Drift> {
        if ranges.is_empty() {
            return Ok(Drift::default());
        }
        let (sources, cache, mut drift) = (self.sources(ranges), self.cache(), Drift::default());
        let change = Comparison::of(&sources, &cache)?;
        upkeep::add_tests(&change, &mut drift);
        upkeep::add_dependencies(&change, &mut drift);
        let (map, loaded) = (self.map_with_proposals(), architecture::load(&self.paths));
        let present = || change.files.iter().filter_map(|file| file.after.as_ref());
        drift.fault = loaded
            .as_ref()
            .err()
            .filter(|_| present().any(|file| wants_a_box(file, &map)))
            .map(Refusal::to_string);
        let diagram = loaded.unwrap_or_default();
        let boxes = Boxes::new(&diagram, &map);
        drift.has_diagram = boxes.stand_for_code();
        if !drift.has_diagram {
            return Ok(drift.sorted());
        }
        let is_redrawn = |file: &&str| {
            let drawn = |reader: &Reader| {
                Architecture::parse(&reader.text(&RepoPath::new(None, file)).ok()?).ok().map(|it| it.source)
            };
            drawn(&change.before) != drawn(&change.after)
        };
        drift.redraws = architecture::in_repo(&self.paths).filter(is_redrawn).map(str::to_owned);
        let new =
            change.files.iter().filter(|file| file.before.is_none()).filter_map(|file| file.after.as_ref());
        drift.findings.extend(unowned(new, &boxes, &change.after));

        let before = change.before.read(change.files.iter().filter_map(|file| file.before.as_ref()))?;
        let after = change.after.read(present())?;
        drift.unread.extend(after.unread);
        drift.unread.sort_by(|a, b| a.path.cmp(&b.path));
        drift.unread.dedup_by(|a, b| a.path == b.path);
        let mut files = Reshaping::default();
        for file in &change.files {
            files.touched.extend(file.before.iter().chain(&file.after).cloned());
            files.moves.extend(file.before.clone().zip(file.after.clone()).filter(|(from, to)| from != to));
        }
        let crossings = Crossings::new(&boxes, &before.imports, &after.imports, &files);
        crossings.add_undrawn(&mut drift);
        let search =
            circles::Search { boxes: &boxes, sources: &sources, cache: &cache, base: &change.before };
        drift.findings.extend(search.run(&crossings, &before.imports, &after.imports)?);
        Ok(drift.sorted())
    }

    /// All in these checkouts that is against the diagram, however old.
    pub fn audit(&self, checkouts: &[super::range::Checkout]) -> Result<Drift> {
        let (map, diagram) = (self.map_with_proposals(), architecture::load(&self.paths)?);
        let boxes = Boxes::new(&diagram, &map);
        if !boxes.stand_for_code() {
            return Ok(Drift::default());
        }
        let reader = self.reader(checkouts)?;
        let all = reader.read_all()?;
        let mut drift = Drift { has_diagram: true, unread: all.unread, ..Drift::default() };
        drift.findings.extend(unowned(reader.files().iter(), &boxes, &reader));
        let crossings = Crossings::new(&boxes, &[], &all.imports, &Reshaping::default());
        crossings.add_undrawn(&mut drift);
        // A circle that is drawn whole has been decided on.
        let undrawn = crossings.ways().into_iter().filter(|way| !boxes.is_drawn(*way));
        drift
            .findings
            .extend(crossings.circles(undrawn, &Traffic::default().changed(&boxes, &[], &all.imports)));
        Ok(drift.sorted())
    }
}

fn unowned<'a>(files: impl Iterator<Item = &'a RepoPath>, boxes: &Boxes, reader: &Reader) -> Vec<Finding> {
    let bare = files
        .filter(|file| wants_a_box(file, boxes.map) && boxes.of(file).is_none() && !reader.is_test(file));
    bare.map(|file| {
        Finding::new(FindingKind::Unowned, file, 1, "is source that no box of the diagram covers")
    })
    .collect()
}
