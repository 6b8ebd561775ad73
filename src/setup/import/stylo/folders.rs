//! Owners for a team that had no map, from the names of the project's folders: `src/Shop.Mime` is `mime-`'s.

use crate::domain::ownership::{Pattern, RepoPath};
use crate::domain::prelude::*;

/// Enough for `src/main/java/com/example/shop/mime`.
const DEEPEST: usize = 7;

fn words(name: &str) -> Vec<String> {
    name.to_lowercase()
        .split(['.', '-', '_', ' '])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whose name a folder bears, of `agents`: the one that comes last in it, and of those the longest.
fn namesake<'a>(folder: &str, agents: &'a [Prefix]) -> Option<&'a Prefix> {
    let parts = words(folder);
    let place = |agent: &'a Prefix| {
        let name = words(agent.short());
        let found = parts.windows(name.len().max(1)).rposition(|run| run == name);
        let plural = || parts.iter().rposition(|part| part.strip_suffix('s') == Some(agent.short()));
        // `assess-` has `Shop.Assessment`. A shorter name begins too many words.
        let begun =
            || parts.iter().rposition(|part| agent.short().len() > 4 && part.starts_with(agent.short()));
        Some((found.is_some(), found.or_else(plural).or_else(begun)? + name.len(), name.len(), agent))
    };
    agents.iter().filter_map(place).max().map(|(.., agent)| agent)
}

/// The patterns of each agent that has a folder. Nothing is looked for inside one that is given.
pub fn owners(project: &Path, agents: &[Prefix]) -> BTreeMap<Prefix, Vec<String>> {
    let mut walk = ignore::WalkBuilder::new(project);
    walk.max_depth(Some(DEEPEST)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    let (mut owners, mut given) = (BTreeMap::<_, Vec<_>>::new(), None::<PathBuf>);
    for folder in walk.build().flatten().skip(1) {
        let is_free = given.as_ref().is_none_or(|given| !folder.path().starts_with(given));
        let owner = folder.file_name().to_str().filter(|_| is_free).and_then(|name| namesake(name, agents));
        if let Some((owner, inside)) = owner.zip(folder.path().strip_prefix(project).ok()) {
            let exact = Pattern::exactly(&RepoPath::new(None, &inside.to_string_lossy()));
            let pattern = format!("{}/**", exact.glob().trim_start_matches('/'));
            owners
                .entry(owner.clone())
                .or_default()
                .extend(pattern.parse::<Pattern>().is_ok().then_some(pattern));
            given = Some(folder.into_path());
        }
    }
    owners
}
