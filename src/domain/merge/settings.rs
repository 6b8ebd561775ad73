//! `merge` in `fleet.yaml`.

use serde::Deserialize;

use super::pull::ForgeKeys;
use crate::domain::Span;

/// How work reaches the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    #[default]
    Local,
    Pr,
}

/// Who reads a hand-in before it lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    None,
    Operator,
}

/// The keys as they are written, for all repos or for one.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MergeKeys {
    pub into: Option<String>,
    pub via: Option<Via>,
    pub review: Option<Review>,
    pub test: Option<String>,
    pub timeout: Option<Span>,
    pub cache: Option<Vec<String>>,
    pub independent: Option<bool>,
    pub forge: ForgeKeys,
    pub poll: Option<Span>,
}

/// How work lands in one repo.
#[derive(Clone, Debug, PartialEq)]
pub struct MergeSettings {
    /// `Repo::target` says which branch it is when this is not set.
    pub into: Option<String>,
    pub via: Via,
    pub review: Review,
    pub test: Option<String>,
    pub timeout: Span,
    /// Patterns of ignored files that stay between tests, besides the usual caches.
    pub cache: Vec<String>,
    /// No change in another repo can break it, so its test runs only on its own changes.
    pub independent: bool,
    /// The commands that take the place of those for `gh`.
    pub forge: ForgeKeys,
    /// How often the forge is asked about an open pull request.
    pub poll: Span,
}

impl MergeKeys {
    /// These keys, and for each that is not set, that of `base`. An empty text sets a key to nothing.
    pub fn over(&self, base: &Self) -> MergeSettings {
        let text = |own: &Option<String>, base: &Option<String>| {
            own.clone().or(base.clone()).filter(|text| !text.trim().is_empty())
        };
        let (via, test) = (self.via.or(base.via).unwrap_or_default(), text(&self.test, &base.test));
        // Nothing lands that neither a test nor a person has seen. A pull request is reviewed on its forge.
        let usual = if test.is_none() && via == Via::Local { Review::Operator } else { Review::None };
        MergeSettings {
            into: text(&self.into, &base.into),
            via,
            review: self.review.or(base.review).unwrap_or(usual),
            test,
            cache: self.cache.clone().or(base.cache.clone()).unwrap_or_default(),
            independent: self.independent.or(base.independent).unwrap_or(false),
            timeout: self.timeout.or(base.timeout).unwrap_or(Span::seconds(30 * 60)),
            forge: self.forge.over(&base.forge),
            poll: self.poll.or(base.poll).unwrap_or(Span::seconds(120)),
        }
    }
}

impl MergeSettings {
    /// Whether the test of the repo with this label runs for `parts`. An independent one runs only if they change it.
    pub fn tests(&self, label: Option<&str>, parts: &[super::Part]) -> bool {
        parts.iter().any(|part| part.repo.as_deref() == label) || !(self.independent || parts.is_empty())
    }
}
