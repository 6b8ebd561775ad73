//! Three real slurmd, which cannot see the project.

use serde_json::{Value, json};

use super::{Cluster, WORK, slowly};
use crate::rig::{Rig, isolated, until};
use crate::tasks::task;

const ACTIVE: &str = "squeue --noheader";

fn cluster(script: &str, prepare: impl FnOnce(&Rig) -> Value) -> Cluster {
    let mut rig = Rig::new();
    rig.set_env("MODEL_KEY", "stays-at-home");
    rig.start_slurm();
    let mut config = prepare(&rig);
    let node = &mut config["nodes"]["far"];
    (node["engine"], node["max_runs"]) = ("slurm".into(), 10.into());
    Cluster::new(rig, script, config)
}

#[test]
#[ignore = "needs Slurm"]
fn each_run_is_one_job_that_starts_once_through_killed_servers_and_is_released() {
    isolated(|| {
        let far = cluster(&format!("echo key=$MODEL_KEY; ls $(cat ~/project); {WORK}"), |_| json!({}));
        far.write("../home/project", far.project().to_str().unwrap());
        // The server dies after the first job has been taken, and before it has heard so.
        far.wrap("sbatch", r#"$real "$@"; if mkdir $root/once 2>/dev/null; then kill -9 $PPID; fi"#);
        far.wrap("squeue", r#"case $1 in --me) echo >>$root/queries; esac; exec $real "$@""#);
        let ids = ["a", "b", "c", "d"];
        ids.iter().for_each(|id| far.launch(id));
        let job = far.wait_at_work("a", 1);
        let waiting = far.wait("d", "Resources");
        assert_eq!((&waiting["state"], far.sh(ACTIVE).lines().count()), (&json!("queued"), 4));
        assert!(far.ok(&["task", "list"]).contains(&format!("far {job}")));
        assert!(far.refused(&["task", "launch", "d"]).contains("already queued"));
        let shown = far.capture("task-a");
        assert!(shown.contains("key=\n") && !shown.contains("README"), "{shown}");
        for (cols, rows) in [(80, 24), (120, 35), (200, 50)] {
            let client = far.attach(&["attach", "task-a"], cols, rows);
            client.wait_for("at work");
            client.keys("C-b : work Enter");
            client.wait_for("on far as");
            client.picture(&format!("slurm-{cols}"));
        }

        far.kill_server_process();
        far.wait_pane("task-a", "at work");
        far.ok(&["send-keys", "task-a", "typed", "Enter"]);
        far.wait_pane("task-a", "typed");
        ids.iter().for_each(|id| far.open(id));
        for id in ids {
            far.wait_merged(id);
            assert_eq!((far.starts(id), far.read(id)), (1, format!("{id}\n")));
        }
        far.wait_silence(ACTIVE);
        assert_eq!(far.sh("squeue --noheader --states=all --format=%T"), ["COMPLETED"; 4].join("\n"));
        until("the engine to be left alone", || (!far.state().join("engines/far").exists()).then_some(()));
        let queries = far.read("../queries");
        far.ok(&["restart"]);
        far.ok(&["kill-server"]);
        assert_eq!(far.read("../queries"), queries);
    });
}

#[test]
#[ignore = "needs Slurm"]
fn what_the_engine_lost_is_tried_again_from_its_commits_and_nothing_else_is() {
    isolated(|| {
        let far =
            cluster(
                &format!("[ $FLEET_TASK = wrong ] && {{ echo no good; exit 3; }}; {WORK}"),
                |_| json!({}),
            );
        ["lost", "late", "wrong"].iter().for_each(|id| far.launch(id));
        far.sh(&format!("scontrol update job {} EndTime=now+2", far.wait_at_work("late", 1)));
        assert_eq!(
            far.wait("wrong", r#""fail""#)["reason"],
            "its run ended with no hand-in (exit 3): no good"
        );

        let job = far.wait_at_work("lost", 1);
        until("its commit to come home", || {
            (!far.git(&["branch", "--list", "fleet/task-lost"]).is_empty()).then_some(())
        });
        far.sh(&format!("kill -9 $(cat ../slurm/$(squeue -hj {job} -o %N).pid)"));
        far.wait("lost", "was on a node that failed, so it is tried again");
        far.wait("late", "reached its time limit");
        for (nth, words) in
            [(2, "was preempted, so it is tried again"), (3, "3 of its jobs have now been lost")]
        {
            let job = far.wait_at_work("lost", nth);
            far.sh(&format!("sbatch -p urgent -o /dev/null -D / -w $(squeue -hj {job} -o %N) --wrap true"));
            far.wait("lost", words);
        }
        far.ok(&["task", "retry", "lost"]);
        far.sh(&format!("scancel {}", far.wait_at_work("lost", 4)));
        assert_eq!(far.wait("lost", "was cancelled from outside fleet")["state"], "fail");
        far.open("lost");
        far.ok(&["task", "retry", "lost"]);
        far.wait_merged("lost");
        assert!(far.read("lost").lines().count() > 1, "it began from nothing");
        assert_eq!(["lost", "late", "wrong"].map(|id| far.starts(id)), [5, 1, 1]);
    });
}

#[test]
#[ignore = "needs Slurm"]
fn a_cancel_and_a_stop_bring_the_work_home_and_leave_no_job() {
    isolated(|| {
        let far =
            cluster(&format!("echo draft >notes; git init -q cloned; touch cloned/x; {WORK}"), |_| json!({}));
        ["a", "b", "c", "d", "e"].iter().for_each(|id| far.launch(id));
        let jobs = ["a", "b", "c"].map(|id| far.wait_at_work(id, 1));
        far.wait("e", r#""job""#);
        far.ok(&["task", "cancel", "e"]);
        far.sh("scontrol update partition=main state=down");
        far.ok(&["task", "cancel", "a"]);
        far.wait_silence(&format!("{ACTIVE} -j {}", jobs[0]));
        let run = far.wait("a", "left uncommitted")["run"].as_str().unwrap().to_owned();
        assert_eq!(
            far.git(&["show", "fleet/task-a:a", &format!("refs/fleet/loose/{run}:notes")]),
            "a\ndraft"
        );
        far.wait_need("did not come home: cloned/");

        far.ok(&["kill-server"]);
        assert_eq!((far.sh(ACTIVE), far.git(&["show", "fleet/task-b:b"])), (String::new(), "b".to_owned()));
        far.sh("scontrol update partition=main state=up");
        far.open("d");
        far.ok(&["start", "--bare"]);
        far.wait_merged("d");
        assert_eq!(["d", "e"].map(|id| far.starts(id)), [1, 0]);
    });
}

#[test]
#[ignore = "needs Slurm"]
fn a_silent_scheduler_fails_nothing_and_a_job_whose_home_is_gone_ends_by_itself() {
    isolated(|| {
        let far = cluster(WORK, |_| json!({"nodes": {"far": {"abandon_after": "15s"}}}));
        far.launch("a");
        far.wait_at_work("a", 1);
        far.sh("kill -STOP $(cat ../slurm/controller.pid)");
        far.launch("b");
        slowly("the need", || far.ok(&["needs"]).contains("cannot be asked"));
        assert_eq!(["a", "b"].map(|id| task(&far, id)["state"].clone()), ["running", "queued"]);
        far.sh("kill -CONT $(cat ../slurm/controller.pid)");
        far.open("a");
        far.wait_merged("a");
        let job = far.wait_at_work("b", 1);
        assert!(!far.ok(&["needs"]).contains("cannot be asked"));

        let (status, run) = (far.status(), task(&far, "b")["run"].as_str().unwrap().to_owned());
        far.sh(&format!("kill -9 {} {}", status["keeper_pid"], status["pid"]));
        slowly("the job to end", || far.sh(ACTIVE).is_empty());
        far.git(&["fetch", &format!("../home/.local/state/fleet/abandoned/{run}.bundle"), "work"]);
        assert_eq!(far.git(&["show", "FETCH_HEAD:b"]), "b");
        far.open("b");
        far.ok(&["start", "--bare"]);
        assert!(far.wait_merged("b").to_string().contains(&format!("its job {job} on far ended by itself")));
    });
}

#[test]
#[ignore = "needs Slurm"]
fn the_worktree_is_set_up_with_its_submodules_and_without_secrets() {
    isolated(|| {
        let far = cluster(&format!("cat lib/part local.ini built .env; {WORK}"), |rig| {
            rig.sh("git init -q ../lib && cd ../lib && head -c 3000000 /dev/urandom >big && echo from-the-module >part && git add . && git commit -qm Lib");
            rig.write(".gitignore", ".env\nlocal.ini\nbuilt\n*.jks\n");
            rig.write("sign.jks", "opaque");
            rig.sh("git -c protocol.file.allow=always submodule -q add ../lib && git add . && git commit -qm Lib && rm -rf ../lib");
            // A job keeps each submodule in a bare repo.
            rig.git(&["config", "--global", "safe.bareRepository", "explicit"]);
            rig.write("local.ini", "from-the-copy\n");
            rig.write(".env", &format!("KEY=sk-ant-api03-{}\n", "aB3dE5gH7j".repeat(9)));
            json!({"worktree": {"copy": ["local.ini", ".env", "sign.jks"], "setup": "echo from-the-setup >built", "teardown": "touch ~/torn-down"}})
        });
        far.launch("a");
        far.wait_at_work("a", 1);
        let shown = far.history("task-a");
        for words in [
            "from-the-module",
            "from-the-copy",
            "from-the-setup",
            "not sent to this job: .env holds",
            "sign.jks is a key store",
        ] {
            assert!(shown.contains(words) && !shown.contains("sk-ant"), "{shown}");
        }
        far.open("a");
        far.wait_merged("a");
        until("the teardown", || far.user_home().join("torn-down").exists().then_some(()));
    });
}

#[test]
#[ignore = "needs Slurm"]
fn an_engine_needs_trust_and_is_checked_with_a_job() {
    isolated(|| {
        let far = cluster(WORK, |_| json!({}));
        let checked = far.ok(&["node", "check", "far"]);
        assert!(checked.contains("ran the test job 1") && checked.contains("git 2."), "{checked}");
        assert!(far.run(&["doctor"]).stdout.contains("far ran the test job 2"));
        far.wait_silence(ACTIVE);

        far.write(
            ".fleet/fleet.yaml",
            "runner: 'true'\nnodes: {far: {engine: slurm, max_runs: 2, args: [--partition, nowhere]}}",
        );
        far.launch("a");
        far.launch("b");
        far.wait_need("approve nodes.far.engine");
        assert!(far.refused(&["node", "check", "far"]).contains("not approved"));
        far.ok(&["trust"]);
        for id in ["a", "b"] {
            assert!(
                far.wait(id, "far refused its job")["reason"]
                    .as_str()
                    .unwrap()
                    .contains("invalid partition specified: nowhere")
            );
        }
        assert!(far.refused(&["node", "check", "far"]).contains("nowhere"));
    });
}
