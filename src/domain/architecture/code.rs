//! Which code a component stands for: the paths that it names, or else all that the agent of its id owns.

use crate::domain::Prefix;
use crate::domain::ownership::{Map, Pattern, RepoPath};

/// How a path shows in text that is not marked as one. `Java/Spring` and `node/express` are none.
const USUAL_ROOTS: [&str; 10] =
    ["./", "src/", "lib/", "app/", "apps/", "packages/", "crates/", "services/", "cmd/", "internal/"];

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

#[derive(Clone, Debug, Default)]
pub(super) struct Code {
    pub places: Vec<Place>,
    /// The names that its id may stand for. Empty if it names paths.
    agents: Vec<Prefix>,
}

/// A file, a folder or a pattern, from the root of a repo.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub text: String,
    /// Most places are plain folders, which are compared far faster as text.
    pattern: Option<Pattern>,
}

impl Place {
    fn read(written: &str) -> Result<Self, String> {
        // A link that works from the home starts one folder up.
        let text = written.split('#').next().unwrap_or_default().trim_start_matches("../");
        let text = text.trim_start_matches("./").trim_start_matches('/').trim_end_matches("/**");
        let text = text.trim_end_matches('/').to_owned();
        let wrong = |cause: String| format!("{written:?} is no path in the project: {cause}");
        let pattern = match text.as_str() {
            "" | "." => Some("**".parse::<Pattern>()),
            // Like a path, `./*.go` is from the root.
            wild if wild.contains(WILDCARDS) && written.starts_with(['.', '/']) && !wild.contains('/') => {
                Some(format!("/{wild}").parse())
            }
            wild if wild.contains(WILDCARDS) => Some(wild.parse()),
            plain => plain.parse::<RepoPath>().map(|_| None).map_err(|cause| wrong(cause.to_string()))?,
        };
        let pattern = pattern.transpose().map_err(|cause| wrong(cause.to_string()))?;
        Ok(Self { text: if text.is_empty() { ".".to_owned() } else { text }, pattern })
    }

    /// Whether it takes in `path`, of which `text` is the written form.
    pub fn holds(&self, path: &RepoPath, text: &str) -> bool {
        let below = text.strip_prefix(&self.text);
        let is_below = |rest: &str| rest.is_empty() || rest.starts_with('/') || self.text.ends_with(':');
        below.is_some_and(is_below) || self.pattern.as_ref().is_some_and(|pattern| pattern.matches(path))
    }

    fn specificity(&self) -> (usize, usize) {
        let plain = || (self.text.split('/').filter(|name| !name.ends_with(':')).count(), self.text.len());
        self.pattern.as_ref().map_or_else(plain, Pattern::specificity)
    }

    fn owner<'a>(&self, map: &'a Map) -> Option<&'a Prefix> {
        let sample = self.text.replace(['*', '?'], "_");
        [format!("{sample}/_"), sample].iter().find_map(|probe| Some(map.owner_of(&probe.parse().ok()?)?.0))
    }
}

pub(super) fn looks_like_path(text: &str) -> bool {
    let is_marked = text.ends_with(['/', '*']) || USUAL_ROOTS.iter().any(|root| text.starts_with(root));
    is_marked && text.contains('/') && !text.contains("://") && !text.starts_with('/') && !text.contains(' ')
}

impl Code {
    /// From a component's id, the paths that it names outright, and its other texts.
    pub fn read(id: &str, named: &str, others: &[&str]) -> Result<Self, String> {
        let is_local = |link: &&str| !link.is_empty() && !link.contains("://") && !link.starts_with('#');
        let named = named.split([',', ';']).map(str::trim).filter(is_local);
        let mut places = named.map(Place::read).collect::<Result<Vec<_>, _>>()?;
        if places.is_empty() {
            let implied = others.iter().copied().filter(|text| looks_like_path(text));
            let mut implied = Some(id).filter(|id| id.contains('/')).into_iter().chain(implied);
            places.extend(implied.find_map(|text| Place::read(text).ok()));
        }
        let names = [id.replace('_', "-"), id.to_owned()];
        let agents =
            names.iter().filter(|_| places.is_empty()).filter_map(|name| name.parse().ok()).collect();
        Ok(Self { places, agents })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.places.iter().map(|place| place.text.as_str())
    }

    /// The agent that its id names, if the map gives that agent anything.
    pub fn agent(&self, map: &Map) -> Option<&Prefix> {
        self.agents.iter().find(|name| map.patterns_of(name).next().is_some())
    }

    pub fn owner(&self, map: &Map) -> Option<Prefix> {
        self.agent(map).or_else(|| self.places.iter().find_map(|place| place.owner(map))).cloned()
    }

    /// How narrowly it names `path`, if at all. `text` is that path's written form, and `owner` has it by this pattern.
    pub fn narrowness(
        &self,
        path: &RepoPath,
        text: &str,
        owner: Option<(&Prefix, &Pattern)>,
    ) -> Option<(usize, bool, usize)> {
        let places = self
            .places
            .iter()
            .filter(|place| place.holds(path, text))
            .map(|place| (place.specificity(), true));
        let owned = owner
            .filter(|(owner, _)| self.agents.contains(owner))
            .map(|(_, pattern)| (pattern.specificity(), false));
        places.chain(owned).map(|((segments, letters), is_named)| (segments, is_named, letters)).max()
    }

    /// Whether it takes in `path`, which belongs to `owner`.
    pub fn holds(&self, path: &RepoPath, owner: Option<&Prefix>) -> bool {
        let text = path.to_string();
        owner.is_some_and(|owner| self.agents.contains(owner))
            || self.places.iter().any(|place| place.holds(path, &text))
    }
}
