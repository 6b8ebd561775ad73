//! A diagram held against the ownership map and the files that exist.

use std::collections::HashSet;

use super::Architecture;
use super::layout::Layers;
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;

/// The endings of source files. Nobody wants a box for a licence or a logo.
const SOURCE: &str = "astro bash c cc cjs clj cljs cpp cr cs css cu cxx dart elm erl ex exs f90 fs go graphql groovy \
    h hpp hs java jl js jsx kt lua m mjs ml mm nim php pl proto ps1 py r rb rs scala scss sh sol sql svelte swift tf \
    ts tsx vue zig";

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
                gone.extend((held.len() == before).then(|| place.text.clone()));
            }
            held.sort_unstable();
            held.dedup();
            held.iter().for_each(|file| is_covered[*file] = true);
            // A pattern such as `src/api/*.rs` owns a folder's files without owning the folder.
            let owner =
                component.owner(map).or_else(|| commonest(held.iter().filter_map(|file| owners[*file])));
            standings.push(Standing { owner, files: held.len(), gone });
        }
        let source: HashSet<&str> = SOURCE.split_whitespace().collect();
        let is_code = |file: &usize| {
            let text = &texts[*file];
            let is_tooling = text.starts_with('.') || text.contains("/.") || text.contains(".config.");
            text.rsplit_once('.').is_some_and(|(_, ending)| source.contains(ending))
                && !is_tooling
                && (owners[*file].is_some() || !map.is_exempt(&files[*file]))
        };
        let (covered, bare): (Vec<_>, Vec<_>) = (0..files.len()).partition(|file| is_covered[*file]);
        let text = |file: usize| texts[file].as_str();
        let gaps = gaps(covered.into_iter().map(text), bare.into_iter().filter(is_code).map(text));
        Self { layers: Layers::of(&diagram), diagram, standings, gaps }
    }

    /// The diagram's own text, with each box in its owner's colour. `color` gives `#rrggbb`.
    pub fn mermaid(&self, color: impl Fn(&Prefix) -> Option<String>) -> String {
        let mut text = self.diagram.source.clone();
        for (component, standing) in self.diagram.components.iter().zip(&self.standings) {
            let fill = standing.owner.as_ref().and_then(&color).unwrap_or_else(|| GREY.to_owned());
            let (id, ink) = (component.id.replace('"', "'"), ink_on(&fill));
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
