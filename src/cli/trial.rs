//! `fleet doctor --try CLI`: a short form of the conformance suite, with an agent that lasts as long as it does.

use super::Invocation;
use crate::domain::checkup::{Finding, fault, fine};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::process;
use crate::wire::link::{Link, retry};

/// For each step. A real model answers, and the operator may have a dialog to settle first.
const PATIENCE: Duration = Duration::from_secs(90);

type Step = fn(&Trial) -> Result<()>;

struct Trial<'a> {
    invocation: &'a Invocation,
    paths: &'a FleetPaths,
    name: String,
}

pub fn run(invocation: &Invocation, paths: &FleetPaths, harness: &str) -> Result<Vec<Finding>> {
    let trial = Trial { invocation, paths, name: format!("trial{:04x}", process::random() & 0xffff) };
    let role = "Checks that its CLI works with fleet. Answers mail, and does nothing else";
    let spawn = json!({"prefix": trial.name, "responsibility": role, "harness": harness, "worktree": false});
    let spawned = trial.call("spawn_agent", spawn);
    let steps: [(&str, Step); 4] = [
        ("starts, and shows that it is idle", |it| it.becomes_idle()),
        ("is woken by mail, and answers with fleet's tools", |it| it.answers()),
        ("keeps a transcript, from which its tokens are counted", |it| it.is_counted()),
        ("resumes its conversation", |it| it.resumes()),
    ];
    let mut findings = Vec::new();
    for (ability, step) in steps.into_iter().filter(|_| spawned.is_ok()) {
        let claim = format!("{harness} {ability}");
        let Err(why) = super::progress::during(&format!("Seeing whether {claim}"), || step(&trial)) else {
            findings.push(fine(claim));
            continue;
        };
        findings.push(fault(why.within(format!("it is not so that {claim}"))));
        // The later steps need the first two.
        if findings.len() <= 2 {
            break;
        }
    }
    let _ = trial.call("close_pane", json!({"name": trial.name}));
    let removed = trial.call("remove_agent", json!({"prefix": trial.name, "to": "operator"}));
    spawned?;
    findings.extend(removed.err().map(fault));
    Ok(findings)
}

impl Trial<'_> {
    fn call(&self, verb: &str, args: Value) -> Result<Value> {
        Ok(Link::connect(self.paths)?.call(&self.invocation.identity, verb, args)?.result)
    }

    fn agent(&self) -> Option<Value> {
        let agents = self.call("list_fleet", json!({})).ok()?;
        agents["agents"]
            .as_array()?
            .iter()
            .find(|agent| agent["prefix"] == format!("{}-", self.name))
            .cloned()
    }

    /// Waits for `sign`. If it does not come, the refusal has what fleet last saw of the agent.
    fn awaits(&self, hint: &str, sign: impl Fn() -> Option<bool>) -> Result<()> {
        let has_ended = || self.agent().is_some_and(|agent| agent["lifecycle"] == "exited");
        let seen = retry(PATIENCE, || sign().filter(|seen| *seen).or_else(|| has_ended().then_some(false)));
        let agent = self.agent().unwrap_or_default();
        let words = ["lifecycle", "activity", "detail", "waiting_for"].map(|key| agent[key].as_str());
        let state = words.into_iter().flatten().collect::<Vec<_>>().join(", ");
        if seen == Some(true) { Ok(()) } else { Err(refusal!("its state is {state}", hint)) }
    }

    fn becomes_idle(&self) -> Result<()> {
        let hint = "run it once by hand in this folder, to settle its dialogs; then check its `command` and `screens`";
        self.awaits(hint, || Some(self.agent()?["activity"] == "idle"))
    }

    fn answers(&self) -> Result<()> {
        let body = "This is a test of your set-up. Reply to this thread with the one word: ready";
        let sent = self.call("send_message", json!({"to": self.name, "subject": "A test", "body": body}))?;
        let reply = || {
            let thread = self.call("read_thread", json!({"thread": sent["thread"]})).ok()?;
            thread["messages"][1]["body"].as_str().map(str::to_owned)
        };
        self.awaits("check its login, its `hooks` and its `doorbell`", || Some(reply().is_some()))?;
        refuse_if!(
            reply().is_some_and(|words| words.contains("without replying")),
            "the mail arrived, and it called no tool",
            "check that its `args` or `files` give it `fleet mcp`"
        );
        self.becomes_idle()
    }

    fn is_counted(&self) -> Result<()> {
        let spent = || self.call("usage", json!({"agent": self.name})).ok()?["total"]["tokens"].as_u64();
        self.awaits("its hooks must name a transcript in the shape of their `dialect`", || Some(spent()? > 0))
    }

    fn resumes(&self) -> Result<()> {
        let conversation = || self.agent().unwrap_or_default()["conversation"].clone();
        let before = conversation();
        self.call("restart_agent", json!({"prefix": self.name}))?;
        self.becomes_idle().and_then(|()| self.answers())?;
        refuse_if!(before.is_null() || conversation() != before, "it began a new one", "check its `resume`");
        Ok(())
    }
}
