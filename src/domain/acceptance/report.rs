//! What the checks found, and the verdict that follows.

use std::fmt;

use super::{Check, Checks};
use crate::domain::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Ok,
    Fail,
    /// Nothing failed, and something is left that no machine can settle.
    Judge,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub text: String,
    /// `None` if it is for a judge.
    pub passed: Option<bool>,
    pub evidence: String,
    /// Whether the evidence is only the worker's word.
    #[serde(default)]
    pub as_reported: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    pub checks: Vec<Finding>,
}

impl Report {
    pub fn new(checks: Vec<Finding>) -> Self {
        let has = |passed| checks.iter().any(|finding| finding.passed == passed);
        let verdict = match () {
            () if has(Some(false)) => Verdict::Fail,
            () if has(None) || checks.is_empty() => Verdict::Judge,
            () => Verdict::Ok,
        };
        Self { verdict, checks }
    }

    /// Fails all that a machine should have checked, since none could.
    pub fn unchecked(checks: &Checks, why: impl fmt::Display) -> Self {
        let findings = checks.items.iter().map(|item| Finding {
            text: item.text.clone(),
            passed: (item.check != Check::Judge).then_some(false),
            evidence: format!("not checked: {why}"),
            as_reported: false,
        });
        Self::new(findings.collect())
    }

    /// The checks that failed, as a markdown list.
    pub fn failing(&self) -> String {
        self.checks.iter().filter(|finding| finding.passed == Some(false)).map(Finding::to_string).collect()
    }
}

/// An item of a markdown list, with its evidence below it.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = self.passed.map_or("to judge", |passed| if passed { "passed" } else { "failed" });
        writeln!(f, "- {outcome}: {}", self.text)?;
        self.evidence.lines().try_for_each(|line| writeln!(f, "  {line}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.checks.iter().try_for_each(|finding| finding.fmt(f))
    }
}
