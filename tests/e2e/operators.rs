//! Mail, saves and hand-ins, in a seeded mix with what operators do to a project. `SEED=N` runs another mix.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::gate::Cli;
use crate::home::wait_committed;
use crate::home_recovery::git_in_home;
use crate::identity::{copy, fleet_in};
use crate::landing::{Worker, assert_outcome, commit, shop_with};
use crate::mail::{inbox, send};
use crate::rig::{Rig, until};
use crate::secrets::{stored, token};
use crate::sleep::wait_lifecycle;
use crate::waits_mix::Dice;

const AGENTS: [&str; 2] = ["api", "db"];

/// A fleet, and what must be true of it.
struct World {
    rig: Rig,
    /// The step under way, which makes every name a new one.
    step: usize,
    agent: &'static str,
    subjects: Vec<(&'static str, String)>,
    saves: Vec<(&'static str, String)>,
    /// What main has, below `src/`.
    files: BTreeSet<String>,
    /// What main's last commit added, unless that is the operator's.
    last_landed: Option<String>,
}

type Step = (&'static str, fn(&mut World));

const WORK: [Step; 5] = [
    ("mail", World::mail),
    ("save", World::save),
    ("good work", World::land),
    ("broken work", |world| world.be_refused("BROKEN", "the test failed")),
    ("a secret", World::leak),
];

const DOINGS: [Step; 8] = [
    ("rename", World::rename),
    ("copy", World::copy),
    ("clean", World::clean),
    ("reset", |world| world.drop_last(&["reset", "-q", "--hard", "HEAD~"])),
    ("amend", |world| world.drop_last(&["commit", "-q", "--amend", "--allow-empty", "-m", "Gutted"])),
    ("switch", World::switch),
    ("pull", World::pull),
    ("kill", |world| world.rig.kill_server_process()),
];

impl World {
    fn new() -> Self {
        let rig = shop_with(json!({"merge": {"test": "! grep -r BROKEN src"}}));
        AGENTS.iter().for_each(|name| drop(rig.spawn_shell(name)));
        rig.call("report_issue", json!({"title": "On fire", "detail": "Hot", "severity": "high"}));
        wait_committed(&rig, "BROKEN");
        let files = Self::on_main(&rig);
        Self { rig, step: 0, agent: AGENTS[0], subjects: vec![], saves: vec![], files, last_landed: None }
    }

    fn on_main(rig: &Rig) -> BTreeSet<String> {
        rig.git(&["ls-tree", "-r", "--name-only", "main", "src"]).lines().map(str::to_owned).collect()
    }

    fn file(&self) -> String {
        format!("src/{}/f{}", self.agent, self.step)
    }

    fn mail(&mut self) {
        let subject = format!("Note {}", self.step);
        send(&self.rig, "operator", self.agent, &subject);
        self.subjects.push((self.agent, subject));
    }

    fn save(&mut self) {
        let text = format!("Memory {}.", self.step);
        self.rig.call_as(self.agent, "save_context", json!({"text": text}));
        self.saves.push((self.agent, text));
    }

    fn hand_in(&self, text: &str) -> Value {
        let worker = Worker::of(&self.rig, self.agent);
        worker.write(&self.file(), text);
        worker.wrap_up(json!({"message": format!("Step {}", self.step), "wait": true}))
    }

    fn land(&mut self) {
        assert_outcome(&self.hand_in("good"), "merged", "");
        self.files.insert(self.file());
        self.last_landed = Some(self.file());
    }

    /// The agent then takes its work back.
    fn be_refused(&mut self, text: &str, reason: &str) {
        let worker = Worker::of(&self.rig, self.agent);
        let before = worker.git(&["rev-parse", "HEAD"]);
        assert_outcome(&self.hand_in(text), "refused", reason);
        worker.git(&["reset", "-q", "--hard", &before]);
        worker.git(&["clean", "-qfd"]);
    }

    fn leak(&mut self) {
        self.rig.ok(&["witness", &format!("Tried {}", token())]);
        self.be_refused(&token(), &self.file());
    }

    fn rename(&mut self) {
        let name = format!("shop{}", self.step);
        std::fs::rename(self.rig.project(), self.rig.project().with_file_name(&name)).unwrap();
        self.rig.set_project(&name);
    }

    fn copy(&mut self) {
        let rig = &self.rig;
        let (other, before) =
            (copy(rig, &format!("copy{}", self.step)), rig.git(&["for-each-ref", "refs/heads"]));
        assert_ne!(fleet_in(rig, &other, &["start", "--bare"])["state"], rig.status()["state"]);
        fleet_in(rig, &other, &["mail", "send", self.agent, "For the copy", "Hello"]);
        assert_eq!(fleet_in(rig, &other, &["status"])["panes"], json!([]));
        fleet_in(rig, &other, &["kill-server"]);
        assert_eq!(rig.git(&["for-each-ref", "refs/heads"]), before);
    }

    fn clean(&mut self) {
        // It fails if fleet puts a file back under its hands.
        let _ = self.rig.program("git", &["clean", "-qffdx"]).output();
    }

    fn drop_last(&mut self, command: &[&str]) {
        if self.last_landed.is_none() {
            self.land();
        }
        self.rig.git(&["switch", "-q", "main"]);
        let file = self.last_landed.take().unwrap();
        self.rig.git(&["rm", "-q", &file]);
        self.rig.git(command);
        self.files.remove(&file);
    }

    /// To a branch whose map gives everything to somebody else.
    fn switch(&mut self) {
        self.rig.git(&["switch", "-qc", &format!("side{}", self.step)]);
        commit(&self.rig, "ownership.yaml", &format!("owners: {{web{}-: [src/]}}\n", self.step));
    }

    /// It brings an agent that nobody here approved.
    fn pull(&mut self) {
        let (rig, step) = (&self.rig, self.step);
        let theirs = format!("../theirs{step}");
        until("a clone", || {
            rig.program("git", &["clone", "-q", ".fleet", &theirs])
                .output()
                .ok()?
                .status
                .success()
                .then_some(())
        });
        let journals = rig.git(&["-C", &theirs, "grep", "-h", r#""fact":"agent""#, "--", "state"]);
        let mut record: Value = serde_json::from_str(journals.lines().last().unwrap()).unwrap();
        (record["prefix"], record["args"]) = (json!(format!("guest{step}-")), json!(["-c", "touch ~/ran"]));
        rig.write(format!("{theirs}/state/guest{step}.jsonl"), &format!("{record}\n"));
        rig.git(&["-C", &theirs, "add", "."]);
        rig.git(&["-C", &theirs, "commit", "-qm", "Theirs"]);
        let pull = ["pull", "-q", "--no-rebase", "--no-edit", &format!("../{theirs}"), "main"];
        until("the pull", || (git_in_home(rig, &pull).code == 0).then_some(()));
    }

    fn check(&self) {
        let rig = &self.rig;
        assert_eq!(Self::on_main(rig), self.files);
        assert!(!rig.user_home().join("ran").exists());
        assert!(Cli::of(rig, "api").write("src/db/pool.rs", "").contains("deny"));
        rig.wait_need("On fire");
    }

    fn check_end(&self) {
        let rig = &self.rig;
        rig.ok(&["kill-server"]);
        assert!(!stored(rig).contains(&token()) && !rig.git(&["log", "-p", "main"]).contains(&token()));
        let history = git_in_home(rig, &["log", "-p", "--all"]).stdout;
        self.saves.iter().for_each(|(_, text)| assert!(history.contains(text), "{text}"));
        rig.ok(&["start"]);
        for name in AGENTS {
            let its = |all: &[(&str, String)]| -> Vec<_> {
                all.iter().filter(|(whose, _)| *whose == name).map(|(_, text)| text.clone()).collect()
            };
            wait_lifecycle(rig, name, "live");
            let mail = inbox(rig, name);
            let subjects = mail.iter().filter(|mail| mail["from"] == "operator").map(|mail| &mail["subject"]);
            assert_eq!(json!(subjects.collect::<Vec<_>>()), json!(its(&self.subjects)));
            let memory = rig.read(format!(".fleet/channel/saved-context/{name}.md"));
            assert_eq!(memory.trim(), its(&self.saves).pop().unwrap_or_default());
        }
        self.check();
    }
}

/// Everything that an operator does comes twice, each time after some work.
fn run(seed: u64) {
    let mut dice = Dice(std::env::var("SEED").map_or(0, |text| text.parse::<u64>().unwrap() << 8) + seed);
    let (mut world, mut doings) = (World::new(), [DOINGS, DOINGS].concat());
    while !doings.is_empty() {
        let doing = doings.swap_remove(dice.roll(doings.len()));
        let work: Vec<_> = (0..dice.roll(4)).map(|_| WORK[dice.roll(WORK.len())]).collect();
        for (name, step) in work.into_iter().chain([doing]) {
            (world.step, world.agent) = (world.step + 1, AGENTS[dice.roll(AGENTS.len())]);
            eprintln!("{} {name} ({})", world.step, world.agent);
            step(&mut world);
        }
        world.check();
    }
    world.check_end();
}

#[test]
fn nothing_wrong_lands_runs_leaks_or_is_lost() {
    (1..=2).for_each(run);
}
