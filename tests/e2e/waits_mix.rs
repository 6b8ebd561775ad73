//! A seeded simulation: whatever agents and the operator do, each unfinished job ends up on the needs list.
//!
//! The agents are scripted and do nothing by themselves, so all that could move has moved once the fleet is quiet.
//! What is unfinished is read from git, the mail and the tasks, and never from fleet's own list of waits.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::landing::{Worker, commit};
use crate::rig::{PATIENCE, Rig, within};
use crate::tasks::spec;
use crate::waits::staffed;

const AGENTS: [&str; 3] = ["api", "db", "web"];

/// Gives the same rolls for the same seed.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % sides
    }
}

/// Any of these may be refused, as it would be in a real job.
fn act(rig: &Rig, dice: &mut Dice, step: usize) -> String {
    let who = dice.roll(3);
    let (name, other, id) = (AGENTS[who], AGENTS[(who + 1 + dice.roll(2)) % 3], format!("t{step}"));
    let (file, spec) = (format!("{name}-{step}.txt"), spec(&["run true"]));
    let earlier = format!("t{}", step.saturating_sub(1 + dice.roll(3)));
    let args: &[&str] = match dice.roll(14) {
        0..=2 => {
            let worker = Worker::of(rig, name);
            worker.write(&file, "Work");
            return rig
                .run(&["--as", name, "mail", "send", name, "Commit", "@commit Work\n@reply Done"])
                .stdout;
        }
        3 | 4 => &["--as", name, "agent", "wrap-up", "--keep"],
        5 => &["--as", name, "agent", "take-work", other],
        6 => &[
            "--as",
            name,
            "mail",
            "send",
            other,
            "A question",
            ["@say Hm", "@exit 0", "Which?"][dice.roll(3)],
        ],
        7 => &["--as", name, "task", "add", &id, &spec, "--assignee", other],
        8 => &["--as", name, "task", "done", &earlier, "Done"],
        9 => &["agent", "dehydrate", name, "--force"],
        10 => &["merge", "approve", name],
        11 => &["merge", "send-back", name, "Not yet"],
        12 => &["--as", name, "agent", "start-work", &id],
        _ => {
            commit(rig, &file, "The operator's");
            rig.kill_server_process();
            return "a crash".to_owned();
        }
    };
    format!("{args:?}: {}", rig.run(args).code)
}

fn all(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// What is unfinished and leads to no need.
fn silent(rig: &Rig) -> Vec<String> {
    let short = |name: &Value| name.as_str().unwrap_or_default().trim_end_matches('-').to_owned();
    // Each job: what it is, whose it is, and who has the next move in it.
    let mut jobs: Vec<(String, String, String)> = Vec::new();
    let hand_ins = rig.json(&["merge", "list", "--ended", "0"])["hand_ins"].take();
    for hand_in in all(&hand_ins) {
        let next = hand_in.get("follows").unwrap_or(&hand_in["agent"]);
        jobs.push((hand_in["id"].to_string(), short(&hand_in["agent"]), short(next)));
    }
    for path in rig.git(&["log", "--branches=fleet", "--not", "main", "--name-only", "--format="]).lines() {
        jobs.extend(
            path.split_once('-').map(|(name, _)| (path.to_owned(), name.to_owned(), name.to_owned())),
        );
    }
    for thread in all(&rig.json(&["mail", "list"])["threads"])
        .filter(|it| it["subject"] == "A question" && it["messages"] == 1)
    {
        jobs.push((thread["thread"].to_string(), short(&thread["from"]), short(&thread["to"])));
    }
    // A task that has passed goes on until its work has landed, even if that was sent back.
    let is_going = |task: &&Value| task["state"] != "ok" || task["landing"] == true;
    for task in all(&rig.json(&["task", "list"])["tasks"]).filter(is_going) {
        let by = short(&crate::tasks::task(rig, task["id"].as_str().unwrap())["by"]);
        jobs.push((task["id"].to_string(), by, short(&task["assignee"])));
    }
    let needs = rig.json(&["needs"])["needs"].take();
    let mut listed: BTreeSet<_> =
        all(&needs).filter(|need| need["kind"] != "mail").map(|need| short(&need["agent"])).collect();
    while let Some((_, own, _)) =
        jobs.iter().find(|(_, own, next)| listed.contains(next) && !listed.contains(own))
    {
        listed.insert(own.clone());
    }
    jobs.iter().filter(|(.., next)| !listed.contains(next)).map(|job| format!("{job:?}")).collect()
}

#[test]
fn every_unfinished_job_is_moving_or_on_the_needs_list() {
    let seeds = std::env::var("FLEET_TEST_SEEDS")
        .map_or(1..4, |from| from.parse().map(|from: u64| from..from + 12).unwrap());
    for seed in seeds {
        let rig = staffed(&AGENTS, "0.3s");
        let settings = json!({"limits": {"nudge_after": "0.3s"}, "merge": {"review": "operator"}, "tasks": {"allow_run": ["true"]}});
        rig.write(".fleet/fleet.yaml", &settings.to_string());
        rig.ok(&["trust"]);
        let (mut dice, mut log) = (Dice(seed), Vec::new());
        for round in 0..3 {
            log.extend((0..8).map(|step| act(&rig, &mut dice, 8 * round + step)));
            let is_covered = within(PATIENCE, || silent(&rig).is_empty().then_some(())).is_some();
            assert!(
                is_covered,
                "seed {seed}: {:#?}\n{log:#?}\n{}{}",
                silent(&rig),
                rig.ok(&["outlook"]),
                rig.ok(&["agent", "list"])
            );
        }
    }
}
