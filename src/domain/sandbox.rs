//! `sandbox` in an agent's settings.

use super::prelude::*;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "`sandbox` is true, false, or {{read: [PATH], write: [PATH]}}")]
pub enum SandboxSetting {
    Switch(bool),
    Widened(Widening),
}

/// More paths for a sandbox, from the project's folder or from `~`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Widening {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

impl SandboxSetting {
    /// None if there is to be no sandbox.
    pub fn widening(&self) -> Option<Widening> {
        match self {
            Self::Switch(is_on) => is_on.then(Widening::default),
            Self::Widened(paths) => Some(paths.clone()),
        }
    }
}

/// Whether these flags have a CLI do what its model says, unasked.
pub fn skips_prompts(args: &[String]) -> bool {
    const WORDS: [&str; 6] =
        ["--dangerously-", "bypassPermissions", "yolo", "--allow-all", "danger-full-access", "--full-auto"];
    args.iter().any(|arg| arg == "-y" || arg == "--auto" || WORDS.iter().any(|word| arg.contains(word)))
}
