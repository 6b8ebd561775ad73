//! Slurm, by `sbatch`, `squeue`, `scancel` and `srun`.

use std::process::Command;

use super::tools::{Tools, plain};
use super::{Door, Ending, Engine, Job, JobState, Unsubmitted, job};
use crate::domain::JobId;
use crate::domain::nodes::NodeSettings;
use crate::domain::prelude::*;
use crate::exec::node::ssh;
use crate::os::process::Exit;

/// Slurm gives a job every variable that its tools had, so they get only these and the families below.
const KEPT: [&str; 13] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "KRB5CCNAME",
    "SLURM_CONF",
    "SLURM_CONF_SERVER",
    "SLURM_CLUSTERS",
    "SLURM_JWT",
];

/// The user's defaults for a job, such as their account.
const FOR_SBATCH: &str = "SBATCH_";

/// No width, so nothing is cut. The name comes last, as another program's job may have a `|` in it.
const FORMAT: &str = "--Format=JobID:|,State:|,exit_code:|,Reason:|,Name:";

pub struct Slurm {
    tools: Tools,
    /// All of the operator's variables, if `args` say which to export.
    exported: BTreeMap<String, String>,
    tag: String,
    args: Vec<String>,
}

impl Slurm {
    pub(super) fn new(mut tools: Tools, tag: String, node: &NodeSettings) -> Self {
        let exports = node.args.iter().any(|word| word == "--export" || word.starts_with("--export="));
        let exported = if exports { tools.env.clone() } else { BTreeMap::new() };
        tools.env.retain(|name, _| KEPT.contains(&name.as_str()) || name.starts_with(FOR_SBATCH));
        Self { tools, exported, tag, args: node.args.clone() }
    }
}

impl Engine for Slurm {
    /// Slurm forgets a job some minutes after its end.
    fn if_missing(&self) -> Ending {
        Ending::Lost
    }

    fn submit(&self, name: &str, program: &[String]) -> Result<JobId, Unsubmitted> {
        let line = shlex::try_join(ssh::launch(program).iter().map(String::as_str)).unwrap_or_default();
        let mut sbatch = self.tools.command("sbatch");
        // The node may lack the project's folder, or the right to write a log in it. The user's `args` override these.
        sbatch.envs(&self.exported).args(["--chdir=/", "--output=/dev/null", "--nodes=1"]).args(&self.args);
        sbatch.args(["--parsable", "--no-requeue", &format!("--job-name={}-{name}", self.tag)]);
        match self.tools.run(sbatch, &format!("#!/bin/sh\nexport {}=$SLURM_JOB_ID\nexec {line}\n", job::ID)) {
            Ok(said) => {
                let id = said.lines().filter_map(|line| line.trim().split(';').next()).rfind(|id| is_id(id));
                let unread = || {
                    refusal!(format!("sbatch gave no job id: {}", plain(&said)), "check the node's `args`")
                };
                id.map(JobId::new).ok_or_else(|| Unsubmitted::Failed(unread()))
            }
            Err(why) if why.message.contains("MaxSubmit") => Err(Unsubmitted::AtLimit(why.message)),
            Err(why) => Err(Unsubmitted::Failed(why)),
        }
    }

    fn list(&self) -> Result<Vec<Job>> {
        let mut squeue = self.tools.command("squeue");
        squeue.args(["--me", "--all", "--noheader", "--states=all", FORMAT]);
        read_listing(&self.tools.run(squeue, "")?, &self.tag)
    }

    fn remove(&self, jobs: &[JobId]) -> Result<()> {
        let mut scancel = self.tools.command("scancel");
        scancel.arg("--quiet").args(jobs.iter().map(|id| &**id));
        self.tools.run(scancel, "").map(drop)
    }

    fn enter(&self, door: &Door, program: &[String]) -> Command {
        let mut srun = self.tools.command("srun");
        srun.arg(format!("--jobid={}", door.address));
        // Not `--unbuffered`, which would put a terminal in the way.
        srun.args([
            "--overlap",
            "--nodes=1",
            "--ntasks=1",
            "--mpi=none",
            "--quiet",
            "--chdir=/",
            "--job-name=fleet-link",
        ]);
        srun.args(ssh::launch(program));
        srun
    }

    fn how_to_enter(&self) -> &'static str {
        "check that `srun --jobid=ID --overlap true` works for a running job of yours; it needs Slurm 20.11 or later"
    }
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The jobs with this tag in what `squeue` printed. A line of ours that cannot be read must not pass for a lost job.
pub fn read_listing(listing: &str, tag: &str) -> Result<Vec<Job>> {
    let job = |line: &str| {
        let (facts, name) = line.trim().rsplit_once(&format!("|{tag}-"))?;
        let [id, state, status, reason] =
            facts.splitn(4, '|').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
        let id = JobId::new(Some(id).filter(|id| is_id(id))?);
        let state = read_state(&id, state, status, reason);
        Some(Job { id, name: name.to_owned(), is_spent: matches!(state, JobState::Ended(_)), state })
    };
    let unread = |line| {
        refusal!(
            format!("squeue's answer cannot be read: {}", plain(line)),
            "fleet needs Slurm 20.11 or later"
        )
    };
    listing
        .lines()
        .filter(|line| line.contains(tag))
        .map(|line| job(line).ok_or_else(|| unread(line)))
        .collect()
}

fn read_state(id: &JobId, state: &str, status: &str, reason: &str) -> JobState {
    JobState::Ended(match state {
        "RUNNING" | "RESIZING" | "SIGNALING" => {
            return JobState::Running(Door { job: id.clone(), address: id.to_string() });
        }
        "COMPLETING" | "STAGE_OUT" => return JobState::Closing,
        "FAILED" if reason == "JobLaunchFailure" => Ending::NodeFailure,
        "COMPLETED" | "FAILED" => Ending::Exited(read_status(status)),
        "CANCELLED" => Ending::Cancelled,
        "TIMEOUT" | "DEADLINE" => Ending::TimeLimit,
        "OUT_OF_MEMORY" => Ending::OutOfMemory,
        "PREEMPTED" => Ending::Preempted,
        "NODE_FAIL" | "BOOT_FAIL" => Ending::NodeFailure,
        "REVOKED" => Ending::Lost,
        "PENDING" if reason != "None" => return JobState::Waiting(plain(reason)),
        // A state that this does not know is no ending.
        other => return JobState::Waiting(plain(&other.to_lowercase().replace('_', " "))),
    })
}

/// Slurm prints the status of `wait`, or in later versions `CODE:SIGNAL`.
fn read_status(status: &str) -> Exit {
    let parts = match status.split_once(':') {
        Some((code, signal)) => code.parse().ok().zip(signal.parse().ok()),
        None => status.parse::<i32>().ok().map(|status| (status >> 8 & 0xff, status & 0x7f)),
    };
    parts.map_or(
        Exit::Unknown,
        |(code, signal)| if signal == 0 { Exit::Code(code) } else { Exit::Signal(signal) },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_state_is_told_apart() {
        let read = |facts| {
            read_listing(&format!("1|RUNNING|0|None|a|b\n7|{facts}|t-run\n"), "t")
                .map(|it| it[0].state.clone())
        };
        for (facts, expected) in [
            ("PENDING|0|ReqNodeNotAvail, Reserved", JobState::Waiting("ReqNodeNotAvail, Reserved".into())),
            ("SOME_NEW_STATE|0|None", JobState::Waiting("some new state".into())),
            ("COMPLETING|0|None", JobState::Closing),
            ("FAILED|768|NonZeroExitCode", JobState::Ended(Ending::Exited(Exit::Code(3)))),
            ("FAILED|0:9|RaisedSignal", JobState::Ended(Ending::Exited(Exit::Signal(9)))),
            ("OUT_OF_MEMORY|253|OutOfMemory", JobState::Ended(Ending::OutOfMemory)),
            ("BOOT_FAIL|0|None", JobState::Ended(Ending::NodeFailure)),
        ] {
            assert_eq!(read(facts), Ok(expected));
        }
        assert!(read("RUNNING").is_err());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_answer_gives_an_id_that_is_unfit_for_a_command_line(
            listing in r"([0-9-]{0,3}\|(FAILED|RUNNING|PENDING|\PC{0,3})\|[0-9:-]{0,12}\|.{0,5}\|t-.{0,3}\n){0,3}"
        ) {
            for job in read_listing(&listing, "t").unwrap_or_default() {
                assert!(job.id.starts_with(|c: char| c.is_ascii_digit()), "{}", job.id);
            }
        }
    }
}
