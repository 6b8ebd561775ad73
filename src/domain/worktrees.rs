//! What an agent's worktree is given, and how its branches are named.

use super::Span;
use super::prelude::*;

/// `worktree` in `fleet.yaml`, for all repos or for one.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorktreeSettings {
    pub copy: Option<Vec<PathBuf>>,
    pub link: Option<Vec<PathBuf>>,
    /// The only folders to check out, besides the files at the top.
    pub sparse: Option<Vec<String>>,
    pub setup: Option<String>,
    pub teardown: Option<String>,
    /// For `setup`, and for `teardown`.
    pub timeout: Option<Span>,
    /// With a timeout of zero, nothing is fetched.
    pub fetch_timeout: Option<Span>,
}

impl WorktreeSettings {
    /// Enough for a cold install of a large project's dependencies.
    pub const TIMEOUT: Span = Span::seconds(15 * 60);

    /// An agent's start waits for the fetch, so a dead network must not hold it long.
    pub const FETCH_TIMEOUT: Span = Span::seconds(15);
}

/// The branch on which an agent begins.
pub fn first_branch(agent: &Prefix) -> String {
    format!("fleet/{}", agent.short())
}

/// The agent whose branch this is, by its name: `fleet/api`, or `fleet/api+job`.
pub fn agent_of_branch(branch: &str) -> Option<Prefix> {
    branch.rsplit_once("fleet/")?.1.split(['+', '/']).next()?.parse().ok()
}

/// The branch of a job. The agent's own name stands for its first branch, and a branch's whole name for itself.
pub fn work_branch(agent: &Prefix, name: &str) -> Result<String> {
    const LONGEST: usize = 60;
    let (first, name) = (first_branch(agent), name.trim().to_lowercase());
    if name == first || name.parse().as_ref() == Ok(agent) {
        return Ok(first);
    }
    // Models write `Fix paging` and `fix/paging`. One case only, since some disks know no other.
    let job = name.strip_prefix(&format!("{first}+")).unwrap_or(&name);
    let job = job.split([' ', '/']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let well_formed = job.starts_with(char::is_alphanumeric)
        && job.chars().count() <= LONGEST
        && job.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
        && !(job.contains("..") || job.ends_with('.') || job.ends_with(".lock"));
    refuse_if!(
        !well_formed,
        format!("{:?} cannot name a job", name.chars().take(80).collect::<String>()),
        "use up to {LONGEST} letters, digits and dashes, such as fix-paging"
    );
    Ok(format!("{first}+{job}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_has_one_branch_however_it_is_written() {
        let branch = |name| work_branch(&"api".parse().unwrap(), name).ok();
        for name in ["fix-paging", " Fix  paging", "fix/paging", "fleet/api+fix-paging"] {
            assert_eq!(branch(name).unwrap(), "fleet/api+fix-paging");
        }
        for name in ["api", "API-", "fleet/api"] {
            assert_eq!(branch(name).unwrap(), "fleet/api");
        }
        for name in ["", "-x", "a..b", "x.lock", "../x", "$(x)", "a\nb", "a@{1}", "fleet/db+x"] {
            assert_eq!(branch(name), None, "{name:?}");
        }
    }
}
