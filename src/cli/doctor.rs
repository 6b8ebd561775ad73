//! `fleet doctor`.

use super::{Invocation, output, progress};
use crate::app::Verb;
use crate::app::control::{ListNeeds, Status};
use crate::domain::NodeName;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::checkup::{Finding, fault, fine, remark};
use crate::domain::goals::Goal;
use crate::domain::issues::Issue;
use crate::domain::nodes::NodeSettings;
use crate::domain::ownership::Coverage;
use crate::domain::prelude::*;
use crate::domain::proposals::Listing;
use crate::domain::text::counted;
use crate::exec::checkup::{Checkup, Copy};
use crate::exec::node::ssh;
use crate::home::approvals::Approvals;
use crate::home::folder::{Entry, Folder};
use crate::home::ownership::Ownership;
use crate::home::paths::{self, FleetPaths};
use crate::home::settings::Settings;
use crate::home::workspace::Workspace;
use crate::home::{architecture, proposals};
use crate::panes::Environment;
use crate::setup::test_command;
use crate::storage::{history, journal};
use crate::ui::Prefs;
use crate::wire::link::Link;
use crate::{git, os};

pub fn run(invocation: &Invocation, trial: Option<&str>) -> Result<()> {
    invocation.check_operator("fleet doctor")?;
    let paths = invocation.paths()?;
    if let Some(harness) = trial {
        return report(invocation, &super::trial::run(invocation, &paths, harness)?);
    }
    let settings = Settings::load(&paths);
    invocation.lend_login(&paths);
    let ask = |verb| Link::connect(&paths)?.call(&invocation.identity, verb, Value::Null).map(|it| it.result);
    let status = paths.is_running().then(|| ask(Status::NAME));
    let fleets_path = status.iter().flatten().find_map(|status| status["path"].as_str());
    let mut findings = [
        system(&paths),
        vec![server(&paths, status.as_ref())],
        fleets_path.and_then(missing_folders).into_iter().collect(),
        files(&paths, &settings),
        ownership(&paths, &settings),
        progress::during("Reaching the nodes", || nodes(&paths, &settings)),
        progress::during("Asking each agent CLI", || harnesses(&paths, &settings, fleets_path)),
    ]
    .concat();
    let needs = status.iter().flatten().find_map(|_| ask(ListNeeds::NAME).ok()).unwrap_or_default();
    let standing = failures(&needs).filter(|failure| findings.iter().all(|known| known.text != failure.text));
    findings.extend(standing.collect::<Vec<_>>());
    report(invocation, &findings)
}

fn report(invocation: &Invocation, findings: &[Finding]) -> Result<()> {
    let faults = findings.iter().filter(|finding| !finding.ok).count();
    let result = json!({"ok": faults == 0, "findings": findings});
    output::result(invocation, &result, |_| {
        findings.iter().map(Finding::to_string).collect::<Vec<_>>().join("\n")
    })?;
    if faults == 0 {
        Ok(())
    } else {
        Err(refusal!(format!("{} found", counted(faults, "fault")), "each says what to do"))
    }
}

fn system(paths: &FleetPaths) -> Vec<Finding> {
    let mut findings = vec![match git::version(&paths.project) {
        Ok((major, minor)) if (major, minor) < (2, 34) => {
            fault(refusal!("git {major}.{minor} is too old", "install git 2.34 or later"))
        }
        Ok((major, minor)) => fine(format!("git version {major}.{minor}")),
        Err(refusal) => fault(refusal),
    }];
    findings.extend(
        git::worktree::check(&paths.project).err().map(|refusal| remark(refusal.message, &refusal.hint)),
    );
    findings.extend(os::files::check_owner(paths.socket_folder()).err().map(fault));
    if kills_at_logout(Path::new("/etc/systemd")) {
        let hint = "start it with `systemd-run --user --scope fleet start`, after `loginctl enable-linger`";
        findings.push(remark("logind has KillUserProcesses=yes, which ends a fleet at logout", hint));
    }
    findings
}

/// Whether logind's config under `root` turns `KillUserProcesses` on. The last setting counts.
fn kills_at_logout(root: &Path) -> bool {
    let texts = std::iter::once(root.join("logind.conf"))
        .chain(crate::os::files::children(&root.join("logind.conf.d")))
        .filter_map(|path| std::fs::read_to_string(path).ok());
    let all = texts.collect::<Vec<_>>().join("\n");
    let mut settings = all
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| key.trim() == "KillUserProcesses");
    settings.next_back().is_some_and(|(_, value)| ["yes", "true", "on", "1"].contains(&value.trim()))
}

fn server(paths: &FleetPaths, status: Option<&Result<Value>>) -> Finding {
    match status {
        None => fine(format!("the fleet of {} is not running", paths.project.display())),
        Some(Ok(status)) if status["version"] == env!("CARGO_PKG_VERSION") => fine("the server answers"),
        Some(Ok(status)) => {
            let version = status["version"].as_str().unwrap_or("unknown");
            remark(format!("the server is version {version}"), "run `fleet restart`")
        }
        Some(Err(refusal)) => fault(refusal.clone()),
    }
}

/// The folders of this shell's PATH that the running fleet's lacks.
fn missing_folders(fleets: &str) -> Option<Finding> {
    let own = std::env::var("PATH").ok()?;
    let is_missing =
        |folder: &&str| Path::new(folder).is_dir() && fleets.split(':').all(|known| known != *folder);
    let missing: Vec<_> = own.split(':').filter(is_missing).collect();
    let hint = "agent CLIs are found there all the same, but tests and setups are not, until `fleet kill-server` and `fleet`";
    (!missing.is_empty())
        .then(|| remark(format!("the running fleet's PATH lacks {}", missing.join(", ")), hint))
}

/// What the server has found to be wrong. Only it can judge a proposal against its panes and repos.
fn failures(needs: &Value) -> impl Iterator<Item = Finding> {
    let needs = Vec::<Need>::deserialize(&needs["needs"]).unwrap_or_default();
    needs.into_iter().filter(|need| need.kind == NeedKind::Failure).map(|need| Finding {
        ok: !need.title.starts_with(proposals::FILE),
        ..remark(need.title, "`fleet needs` says more")
    })
}

/// The goals or issues that cannot be read as they were meant.
fn entries<T: Entry>(paths: &FleetPaths) -> Vec<Finding> {
    let mut folder = Folder::<T>::default();
    let scan = folder.begin_scan().read(&paths.home);
    folder.adopt(scan);
    folder.faults().map(|(.., refusal)| fault(refusal.clone())).collect()
}

fn files(paths: &FleetPaths, settings: &Settings) -> Vec<Finding> {
    let mut findings = vec![
        Prefs::load(&paths::config_folder()).map_or_else(fault, |_| fine("your keys and theme can be read")),
    ];
    if history::can_restore(paths) {
        findings.push(remark("the home is gone, and fleet has a copy", "run `fleet init --restore`"));
    }
    findings.extend(test_command::advice(paths, settings).map(|advice| remark(advice.text, &advice.hint)));
    if !paths.has_home() {
        findings.push(fine("the project has no home yet"));
        return findings;
    }
    findings.push(settings.fault().cloned().map_or_else(|| fine("fleet.yaml can be read"), fault));
    findings.push(architecture::load(paths).map_or_else(fault, |_| fine("architecture.md can be read")));
    let (mut proposed, journal) = (proposals::load(paths), journal::inspect(paths));
    let is_decided = |name| {
        journal.iter().any(|(ledger, _)| {
            ledger.listings.get(name) == Some(&Listing::Settled)
                || !ledger.listings.contains_key(name) && ledger.roster.get(name).is_some()
        })
    };
    let decided: Vec<_> =
        proposed.listed.iter().map(|it| &it.name).filter(|name| is_decided(*name)).cloned().collect();
    proposed
        .sift(|proposal| if decided.contains(&proposal.name) { Ok(()) } else { proposal.check(settings) });
    findings.push(proposed.fault.map_or_else(|| fine("proposed-agents.yaml can be read"), fault));
    findings.extend([entries::<Goal>(paths), entries::<Issue>(paths)].concat());
    for key in settings.config().budget.in_dollars() {
        findings.push(remark(
            format!(
                "{key} is in dollars, which only Claude Code reports, so fleet starts no other agent CLI"
            ),
            "set it in tokens, such as `20M tokens`, which the other CLIs report too",
        ));
    }
    let approvals = Approvals::load(paths);
    let (ladder_fault, commands) = crate::home::ladder::inspect(paths, settings);
    findings.push(ladder_fault.map_or_else(|| fine("the wake ladder can be read"), fault));
    for command in commands.iter().filter(|command| !approvals.allows(command)) {
        findings.push(remark(format!("{} is not approved", command.source), "run `fleet trust`"));
    }
    match journal {
        Ok((_, faults)) if faults.is_empty() => findings.push(fine("the journal can be read")),
        Ok((_, faults)) => findings.extend(faults.into_iter().map(fault)),
        Err(refusal) => findings.push(fault(refusal)),
    }
    findings
}

fn ownership(paths: &FleetPaths, settings: &Settings) -> Vec<Finding> {
    let lost = settings.config().repos.iter().filter(|(_, repo)| !paths.project.join(&repo.path).is_dir());
    let refuse =
        |name| refusal!("the folder of the repo {name} does not exist", "mend its path in fleet.yaml");
    let mut findings: Vec<_> = lost.map(|(name, _)| fault(refuse(name))).collect();
    let workspace = Workspace::resolve(paths, settings, &Approvals::load(paths));
    let ownership = Ownership::load(paths.home.clone(), workspace, Default::default());
    let coverage = Coverage::of(ownership.map(), ownership.workspace().files());
    let owned = format!(
        "ownership.yaml gives {} of {} files an owner",
        coverage.owned.values().sum::<usize>(),
        coverage.files
    );
    findings.push(ownership.fault().cloned().map_or_else(|| fine(owned), fault));
    findings.extend(
        coverage.ties.iter().map(|tie| remark(tie, "the first in the alphabet has it; narrow one pattern")),
    );
    findings.extend(
        coverage.unmatched.iter().map(|idle| {
            remark(format!("{idle} matches no file"), "mend it, unless that code is still to come")
        }),
    );
    findings
}

/// What can be told of each machine without connecting to it. An engine is given a trivial job.
fn nodes(paths: &FleetPaths, settings: &Settings) -> Vec<Finding> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let judge = |(name, node): (&NodeName, &NodeSettings)| {
        let program = match ssh::on_node(node, &[]) {
            Ok(command) => command.get_program().display().to_string(),
            Err(Refusal { message, hint, .. }) => {
                return fault(refusal!("nodes.{name}: {message}", hint));
            }
        };
        if crate::harness::find_program(&program, &path, &paths.project).is_none() {
            let message = format!("the node {name} is reached with `{program}`, which is not installed");
            fault(refusal!(message, "install it, or mend the node in fleet.yaml"))
        } else if node.max_runs == 0 {
            remark(format!("the node {name} has `max_runs: 0`"), "it takes no tasks until you raise that")
        } else {
            fine(format!("the node {name} is well set; `fleet node check {name}` connects to it"))
        }
    };
    let others = settings.config().nodes.iter().filter(|(name, _)| settings.node_command(name).is_some());
    let (engines, machines): (Vec<_>, Vec<_>) = others.partition(|(_, node)| node.engine.is_some());
    machines
        .into_iter()
        .map(judge)
        .chain(engines.into_iter().flat_map(|(name, _)| engine(paths, settings, name)))
        .collect()
}

fn engine(paths: &FleetPaths, settings: &Settings, name: &str) -> Vec<Finding> {
    const QUEUEING: Duration = Duration::from_secs(15);
    let approvals = Approvals::load(paths);
    // `files` has already reported each command that is not approved.
    if settings.node_command(name).is_some_and(|command| !approvals.allows(&command)) {
        return Vec::new();
    }
    let checkup = Checkup::new(name, Copy::Never, (paths, settings, &approvals), git::environment(), None);
    checkup
        .and_then(|checkup| checkup.make(QUEUEING))
        .map_or_else(|why| vec![fault(why)], |check| check.findings)
}

/// Checking a CLI runs it, so one that `fleet.yaml` defines is checked only once that is approved.
fn harnesses(paths: &FleetPaths, settings: &Settings, fleets_path: Option<&str>) -> Vec<Finding> {
    let (mut env, approvals) = (Environment::inherit(paths).variables(), Approvals::load(paths));
    // A running fleet starts the copy that is on its own PATH, if there is one.
    if let Some((own, fleets)) = env.get_mut("PATH").zip(fleets_path) {
        own.insert_str(0, &format!("{fleets}:"));
    }
    let mut names: Vec<_> = settings.harnesses().clis().map(|cli| cli.name().to_owned()).collect();
    let own: Vec<_> =
        settings.config().harnesses.keys().filter(|name| !names.contains(name)).cloned().collect();
    names.extend(own);
    names.retain(|name| settings.harness_command(name).is_none_or(|command| approvals.allows(&command)));
    std::thread::scope(|scope| {
        let known = names.iter().filter_map(|name| settings.harnesses().get(name).ok());
        let checks: Vec<_> = known
            .map(|harness| (harness, &env))
            .map(|(harness, env)| scope.spawn(move || harness.check(env, &paths.project)))
            .collect();
        checks.into_iter().filter_map(|check| check.join().ok()).flatten().collect()
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn a_server_of_another_version_is_noted_with_that_version() {
        let status = Ok(serde_json::json!({"version": "0.0.0"}));
        let finding = super::server(&Default::default(), Some(&status));
        assert_eq!(finding, super::remark("the server is version 0.0.0", "run `fleet restart`"));
    }

    #[test]
    fn the_last_word_on_killing_at_logout_counts() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("logind.conf"), "[Login]\n#KillUserProcesses=yes\n").unwrap();
        assert!(!super::kills_at_logout(root.path()));
        fs::create_dir(root.path().join("logind.conf.d")).unwrap();
        fs::write(root.path().join("logind.conf.d/10.conf"), "[Login]\nKillUserProcesses = yes\n").unwrap();
        assert!(super::kills_at_logout(root.path()));
    }
}
