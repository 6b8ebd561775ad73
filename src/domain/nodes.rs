//! `nodes` in `fleet.yaml`.

use super::Span;
use super::prelude::*;
use super::tasks::LOCAL;

/// A machine that runs tasks, or a scheduler that finds one for each.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeSettings {
    /// Where `ssh` finds it.
    pub ssh: Option<String>,
    /// In place of `ssh`: the words that, followed by a program, run it there.
    pub command: Vec<String>,
    pub engine: Option<EngineKind>,
    /// How many runs it has at a time.
    pub max_runs: usize,
    /// For `sbatch`, or for every `kubectl`.
    pub args: Vec<String>,
    pub namespace: Option<String>,
    /// The file of a Kubernetes Job, from the home.
    pub template: Option<PathBuf>,
    /// The least time between two queries of the engine.
    pub poll: Span,
    /// How long a job goes on without a word from its home.
    pub abandon_after: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum EngineKind {
    #[serde(alias = "Slurm", alias = "SLURM")]
    Slurm,
    #[serde(alias = "Kubernetes", alias = "k8s")]
    Kubernetes,
}

impl Default for NodeSettings {
    fn default() -> Self {
        let (ssh, command, engine, args, namespace, template) = Default::default();
        let (poll, abandon_after) = (Span::seconds(1), Span::seconds(7200));
        Self { ssh, command, engine, max_runs: 1, args, namespace, template, poll, abandon_after }
    }
}

/// With one of these, `sbatch` would not make exactly one job that `squeue` and `srun` can find.
const UNFIT_FOR_SBATCH: [&str; 9] =
    ["--array", "-a", "--clusters", "-M", "--wait", "-W", "--wrap", "--test-only", "--requeue"];

impl NodeSettings {
    /// Refuses a node that cannot be reached in exactly one way, or whose name is unfit for paths and panes.
    pub fn check(&self, name: &str) -> Result<()> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
            refuse!("{name:?} cannot name a node", "use letters, digits and dashes");
        }
        let ways = [
            ("ssh", self.ssh.is_some()),
            ("command", !self.command.is_empty()),
            ("engine", self.engine.is_some()),
        ];
        let ways: Vec<_> = ways.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key).collect();
        match (name == LOCAL, ways.as_slice()) {
            (true, []) | (false, [_]) => self.check_engine().map_err(|refusal| refusal.within(name)),
            (true, _) => {
                refuse!("{name} is this machine, and has an address", "give the other machine another name")
            }
            (false, [one, other, ..]) => refuse!("{name} has both `{one}` and `{other}`", "keep one"),
            (false, []) => refuse!(
                "{name} has no address",
                "add `ssh: USER@HOST`, `engine: slurm`, or a `command` such as [docker, exec, -i, NAME]"
            ),
        }
    }

    fn check_engine(&self) -> Result<()> {
        let has_kubernetes_keys = self.namespace.is_some() || self.template.is_some();
        refuse_if!(
            has_kubernetes_keys && self.engine != Some(EngineKind::Kubernetes),
            "`namespace` and `template` are for `engine: kubernetes`",
            "leave them out"
        );
        refuse_if!(
            self.engine.is_none() && !self.args.is_empty(),
            "`args` are for an `engine`",
            "leave them out"
        );
        refuse_if!(
            self.abandon_after < Span::seconds(10) || self.poll.0 < Duration::from_millis(100),
            "`abandon_after` is at least 10s, and `poll` at least 0.1s",
            "raise it"
        );
        let unfit = self
            .args
            .iter()
            .find(|word| UNFIT_FOR_SBATCH.contains(&word.split('=').next().unwrap_or_default()));
        match unfit.filter(|_| self.engine == Some(EngineKind::Slurm)) {
            Some(flag) => refuse!(
                "fleet could not follow a job that is submitted with {flag}",
                "take it out of `args`; each run is one job, on the cluster that `squeue` shows"
            ),
            None => Ok(()),
        }
    }

    /// The Job's file, from the home, if it is a Kubernetes node.
    pub fn template(&self) -> Option<&Path> {
        (self.engine == Some(EngineKind::Kubernetes))
            .then(|| self.template.as_deref().unwrap_or("job.yaml".as_ref()))
    }

    /// How it is reached, for a list.
    pub fn address(&self) -> String {
        let engine = self.engine.map(|engine| engine.to_string().to_lowercase());
        engine.or(self.ssh.clone()).unwrap_or(self.command.join(" "))
    }
}
