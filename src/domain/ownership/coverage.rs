//! How well a map fits the files that there are.

use super::{Map, RepoPath};
use crate::domain::prelude::*;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    pub files: usize,
    /// How many files each owner has.
    pub owned: BTreeMap<Prefix, usize>,
    pub exempt: usize,
    /// The files that are neither owned nor exempt.
    pub unowned: Vec<RepoPath>,
    /// Each pattern of an owner or a rule that matches no file, with its place.
    pub unmatched: Vec<String>,
    /// Each pair of owners' patterns between which only the alphabet decides.
    pub ties: Vec<String>,
}

impl Coverage {
    pub fn of(map: &Map, files: Vec<RepoPath>) -> Self {
        let mut coverage = Self { files: files.len(), ..Self::default() };
        let owners = map.entries().iter().map(|entry| (&entry.pattern, &entry.place));
        let rules =
            map.rules().iter().flat_map(|rule| rule.within.iter().map(|pattern| (pattern, &rule.place)));
        let idle = owners.chain(rules).filter(|(pattern, _)| !files.iter().any(|file| pattern.matches(file)));
        coverage.unmatched = idle.map(|(pattern, place)| format!("{place}: {pattern}")).collect();

        let specificities: Vec<_> = map.entries().iter().map(|entry| entry.pattern.specificity()).collect();
        let mut ties = BTreeMap::new();
        let mut decide = |file: &RepoPath| {
            let mut matching =
                map.entries().iter().enumerate().filter(|(_, entry)| entry.pattern.matches(file));
            let (first, winner) = matching.next()?;
            let equals = matching.take_while(|(place, _)| specificities[*place] == specificities[first]);
            for (second, loser) in equals.filter(|(_, entry)| entry.owner != winner.owner) {
                ties.entry((first, second)).or_insert_with(|| {
                    let [one, other] = [winner, loser]
                        .map(|entry| format!("{} ({}: {})", entry.owner, entry.place, entry.pattern));
                    format!("{one} and {other} tie for {file}")
                });
            }
            Some(winner.owner.clone())
        };
        // A tie is worth knowing of before there is a file to fight over.
        map.entries().iter().for_each(|entry| drop(decide(&entry.pattern.example())));
        for file in files {
            if map.is_exempt(&file) {
                coverage.exempt += 1;
            } else if let Some(owner) = decide(&file) {
                *coverage.owned.entry(owner).or_default() += 1;
            } else {
                coverage.unowned.push(file);
            }
        }
        Self { ties: ties.into_values().collect(), ..coverage }
    }
}
