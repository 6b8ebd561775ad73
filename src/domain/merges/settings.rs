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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    #[default]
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
        MergeSettings {
            into: text(&self.into, &base.into),
            via: self.via.or(base.via).unwrap_or_default(),
            review: self.review.or(base.review).unwrap_or_default(),
            test: text(&self.test, &base.test),
            timeout: self.timeout.or(base.timeout).unwrap_or(Span::seconds(30 * 60)),
            forge: self.forge.over(&base.forge),
            poll: self.poll.or(base.poll).unwrap_or(Span::seconds(120)),
        }
    }
}
