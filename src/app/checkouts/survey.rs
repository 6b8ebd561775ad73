//! Looking a checkout over, and finding the files that more than one has changed. All of this blocks.

use super::place::Checkout;
use crate::app::prelude::*;
use crate::git::log::{self, Commit};
use crate::git::status::{self, Distance, Status};

/// The most files that a survey lists. It counts them all.
const LISTED: usize = 5000;

/// The files that one holder has changed and not landed, committed or not.
pub type Footprint = BTreeSet<String>;

/// One checkout, as it was when last looked at.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The repo's label, unless it is the project's own.
    pub repo: Option<String>,
    #[serde(flatten)]
    pub status: Status,
    pub target: Option<Distance>,
    /// A merge, a rebase or the like that is under way.
    pub operation: Option<String>,
    /// How many files are not committed, and how many of those are staged.
    pub changed: usize,
    pub staged: usize,
    #[serde(skip)]
    pub has_remote: bool,
    #[serde(skip)]
    pub log: Vec<Commit>,
    /// Why it could not be looked at.
    pub fault: Option<Refusal>,
}

/// A file that several have changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overlap {
    pub path: String,
    pub who: Vec<Party>,
}

/// Looks at each place, with up to `commits` of its log.
pub fn survey(places: &[Checkout], commits: usize) -> (Vec<Survey>, Footprint) {
    let mut footprint = Footprint::new();
    let look = |place: &Checkout| Survey {
        repo: place.repo.label().map(str::to_owned),
        ..one(place, commits, &mut footprint)
            .unwrap_or_else(|why| Survey { fault: Some(why), ..Survey::default() })
    };
    (places.iter().map(look).collect(), footprint)
}

fn one(place: &Checkout, commits: usize, footprint: &mut Footprint) -> Result<Survey> {
    let (top, target) = (place.top()?, place.target());
    let mut status = status::read(&top)?;
    let committed = target.iter().flat_map(|(_, tip)| status::committed_since(&top, tip).unwrap_or_default());
    footprint.extend(committed.map(|path| place.written(&path)));
    footprint.extend(status.files.iter().map(|entry| place.written(&entry.path)));

    let (changed, staged) =
        (status.files.len(), status.files.iter().filter(|entry| entry.staged.is_some()).count());
    // Git lists untracked files last, and a file must not move in the list as it is staged.
    status.files.sort_by(|one, other| one.path.cmp(&other.path));
    status.files.truncate(LISTED);
    let tips: Vec<_> = status.head.iter().chain(target.iter().map(|(_, tip)| tip)).cloned().collect();
    let elsewhere = target.filter(|(name, _)| status.branch.as_ref() != Some(name));
    Ok(Survey {
        target: elsewhere.and_then(|(name, tip)| Distance::to(&top, &name, &tip)),
        operation: crate::git::operation_under_way(&top).map(str::to_owned),
        has_remote: crate::git::run(&top, ["remote"]).is_ok_and(|remotes| !remotes.is_empty()),
        log: if commits > 0 { log::read(&top, &tips, commits)? } else { Vec::new() },
        status,
        changed,
        staged,
        ..Survey::default()
    })
}

/// The files that lie in more than one footprint, by path.
pub fn overlaps<'a>(footprints: impl IntoIterator<Item = (&'a Party, &'a Footprint)>) -> Vec<Overlap> {
    let mut touched: BTreeMap<&str, Vec<&Party>> = BTreeMap::new();
    for (who, footprint) in footprints {
        footprint.iter().for_each(|path| touched.entry(path).or_default().push(who));
    }
    let shared = touched.into_iter().filter(|(_, who)| who.len() > 1);
    shared
        .map(|(path, who)| Overlap { path: path.to_owned(), who: who.into_iter().cloned().collect() })
        .collect()
}
