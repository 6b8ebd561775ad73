//! A diagram held against the ownership map and the files that exist.

use std::collections::HashSet;

use super::layout::Layers;
use super::{Architecture, Boxes, Import, Relation, Unread, wants_a_box};
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;

/// The colour of what nobody owns.
const GREY: &str = "#9a9a9a";

#[derive(Debug, Default)]
pub struct Chart {
    pub diagram: Architecture,
    /// One for each component.
    pub standings: Vec<Standing>,
    /// The code that no component covers, the largest first.
    pub gaps: Vec<Gap>,
    pub layers: Layers,
    /// The ways between boxes that code takes and no arrow shows, the busiest first.
    pub undrawn: Vec<Undrawn>,
    /// The places of the arrows between code that no import follows.
    pub unused: Vec<usize>,
    pub unread: Vec<Unread>,
}

/// From one component to another, by their places.
#[derive(Debug)]
pub struct Undrawn {
    pub from: usize,
    pub to: usize,
    /// How many imports go that way.
    pub count: usize,
    /// The file and line of the first.
    pub example: String,
    pub excerpts: Vec<Excerpt>,
}

/// An import and the lines round it, each with its number.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub import: Import,
    pub lines: Vec<(u32, String)>,
}

/// What is true of a component today.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub owner: Option<Prefix>,
    pub files: usize,
    /// The paths of its code that match no file.
    pub gone: Vec<String>,
}

/// A file, or a folder with a slash at its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub path: String,
    pub files: usize,
}

impl Chart {
    pub fn survey(diagram: Architecture, map: &Map, files: &[RepoPath]) -> Self {
        if diagram.components.is_empty() {
            return Self::default();
        }
        let texts: Vec<String> = files.iter().map(ToString::to_string).collect();
        let owners: Vec<_> = files.iter().map(|file| map.owner_of(file).map(|(owner, _)| owner)).collect();
        let (mut is_covered, mut standings) = (vec![false; files.len()], Vec::new());
        for component in &diagram.components {
            let (mut held, mut gone) = (Vec::new(), Vec::new());
            if let Some(agent) = component.code.agent(map) {
                held.extend((0..files.len()).filter(|file| owners[*file] == Some(agent)));
                if held.is_empty() {
                    gone.extend(map.patterns_of(agent).map(ToString::to_string));
                }
            }
            for place in &component.code.places {
                let before = held.len();
                held.extend((0..files.len()).filter(|file| place.holds(&files[*file], &texts[*file])));
                if held.len() == before {
                    gone.push(place.text.clone());
                }
            }
            held.sort_unstable();
            held.dedup();
            held.iter().for_each(|file| is_covered[*file] = true);
            // A pattern such as `src/api/*.rs` owns a folder's files without owning the folder.
            let owner =
                component.owner(map).or_else(|| commonest(held.iter().filter_map(|file| owners[*file])));
            standings.push(Standing { owner, files: held.len(), gone });
        }
        let is_code = |file: &usize| wants_a_box(&files[*file], map);
        let (covered, bare): (Vec<_>, Vec<_>) = (0..files.len()).partition(|file| is_covered[*file]);
        let text = |file: usize| texts[file].as_str();
        let gaps = gaps(covered.into_iter().map(text), bare.into_iter().filter(is_code).map(text));
        Self { layers: Layers::of(&diagram), diagram, standings, gaps, ..Self::default() }
    }

    /// Holds the arrows against `imports`. `quote` is given each way that has none, after its rank.
    pub fn compare(
        &mut self,
        map: &Map,
        imports: &[Import],
        unread: Vec<Unread>,
        quote: impl Fn(usize, &[&Import]) -> Vec<Excerpt>,
    ) {
        let boxes = Boxes::new(&self.diagram, map);
        let ways = boxes.sort(imports);
        let in_doubt: HashSet<_> =
            unread.iter().filter_map(|file| boxes.of(&file.path.parse().ok()?)).collect();
        // One that names a technology, such as HTTP, is not meant to be an import.
        let is_unused = |arrow: &Relation| {
            [arrow.from, arrow.to].iter().all(|end| self.standings[*end].files > 0)
                && arrow.technology.is_empty()
                && arrow.from != arrow.to
                && !in_doubt.contains(&arrow.from)
                && !ways.keys().any(|way| boxes.allows(arrow, *way))
        };
        self.unused = (0..)
            .zip(&self.diagram.relations)
            .filter(|(_, arrow)| is_unused(arrow))
            .map(|(place, _)| place)
            .collect();
        let mut undrawn: Vec<_> = ways.into_iter().filter(|(way, _)| !boxes.is_drawn(*way)).collect();
        undrawn.retain_mut(|(_, imports)| {
            imports.retain(|import| import.counts());
            !imports.is_empty()
        });
        undrawn.sort_by_key(|(_, imports)| std::cmp::Reverse(imports.len()));
        let describe = |(rank, ((from, to), imports)): (usize, ((usize, usize), Vec<&Import>))| {
            let example = format!("{}:{}", imports[0].from, imports[0].line);
            Undrawn { from, to, count: imports.len(), example, excerpts: quote(rank, &imports) }
        };
        (self.undrawn, self.unread) = (undrawn.into_iter().enumerate().map(describe).collect(), unread);
    }

    /// The diagram's own text, with each box in its owner's colour. `color` gives `#rrggbb`.
    pub fn mermaid(&self, color: impl Fn(&Prefix) -> Option<String>) -> String {
        let mut text = self.diagram.source.clone();
        for (component, standing) in self.diagram.components.iter().zip(&self.standings) {
            let fill = standing.owner.as_ref().and_then(&color).unwrap_or_else(|| GREY.to_owned());
            let (id, ink) = (component.id.replace('"', "'"), ink_on(&fill));
            if self.diagram.is_flowchart() {
                if !id.contains(' ') {
                    text += &format!("\n  style {id} fill:{fill},color:{ink},stroke:{fill}");
                }
                continue;
            }
            // A backslash would escape the closing quote. The blank is dropped again on reading.
            let pad = if id.ends_with('\\') { " " } else { "" };
            text += &format!(
                "\n  UpdateElementStyle(\"{id}{pad}\", $bgColor=\"{fill}\", $fontColor=\"{ink}\", $borderColor=\"{fill}\")"
            );
        }
        text
    }
}

fn commonest<'a>(owners: impl Iterator<Item = &'a Prefix>) -> Option<Prefix> {
    let mut counts = BTreeMap::<_, usize>::new();
    owners.for_each(|owner| *counts.entry(owner).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(owner, _)| owner.clone())
}

/// Each bare file, under the highest folder in which nothing is covered.
fn gaps<'a>(covered: impl Iterator<Item = &'a str>, bare: impl Iterator<Item = &'a str>) -> Vec<Gap> {
    let folders = |file: &'a str| file.match_indices('/').map(move |(slash, _)| &file[..=slash]);
    let reached: HashSet<&str> = covered.flat_map(folders).collect();
    let mut counts = BTreeMap::<&str, usize>::new();
    for file in bare {
        *counts.entry(folders(file).find(|folder| !reached.contains(folder)).unwrap_or(file)).or_default() +=
            1;
    }
    let mut gaps: Vec<_> =
        counts.into_iter().map(|(path, files)| Gap { path: path.to_owned(), files }).collect();
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.files));
    gaps
}

/// Black or white, whichever is easier to read on `fill`.
fn ink_on(fill: &str) -> &'static str {
    let [_, red, green, blue] =
        u32::from_str_radix(fill.trim_start_matches('#'), 16).unwrap_or(0).to_be_bytes();
    let brightness = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
    if brightness > 128_000 { "#000000" } else { "#ffffff" }
}
