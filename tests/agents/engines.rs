//! Tasks done by the real `claude -p` inside jobs of real schedulers.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::rig::{Rig, isolated, within};
use crate::stage::Stage;

const RUNNER: &str = r#"claude -p "$(cat {prompt})" --mcp-config {mcp} --allowedTools mcp__fleet "Bash(git add:*)" "Bash(git commit:*)" --permission-mode acceptEdits"#;

#[track_caller]
fn wait(rig: &Rig, words: &str) -> Value {
    let read = || rig.json(&["task", "show", "valve"]);
    let found =
        within(Duration::from_secs(120), || Some(read()).filter(|task| task.to_string().contains(words)));
    found.unwrap_or_else(|| panic!("it never had {words}: {}", read()))
}

/// `lose` and `cancel` are shell lines that do so to the job `$JOB`.
fn goes_to_a_merge_through_every_mishap(stage: &Stage, node: Value, lose: &str, cancel: &str) {
    let Stage { rig, model, cli } = stage;
    let config = json!({"runner": RUNNER, "nodes": {"far": node}, "merge": {"test": "test -f notes.txt"}});
    rig.write(".fleet/fleet.yaml", &config.to_string());
    rig.run(&["node", "check", "far", "--install"]);
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    rig.ok(&[
        "task",
        "add",
        "valve",
        "# Note the valve\n\nAcceptance:\n- file notes.txt contains \"valve\"\n",
    ]);
    let thinking = |nth| {
        let has_asked =
            within(Duration::from_secs(120), || (model.sent("Note the valve").len() == nth).then_some(()));
        assert!(
            has_asked.is_some(),
            "run {nth} never asked its model: {}",
            rig.ok(&["task", "show", "valve"])
        );
        format!("JOB={}", wait(rig, r#""state":"running""#)["job"])
    };
    model.script(json!({"when": "Note the valve", "until": "never", "times": 2}));
    rig.ok(&["task", "launch", "valve"]);
    rig.sh(&format!("{}; {lose}", thinking(1)));
    wait(rig, "was on a node that failed");
    rig.sh(&format!("{}; {cancel}", thinking(2)));
    wait(rig, "was cancelled from outside fleet");

    let mut write = cli.write(Path::new("notes.txt"), "A valve");
    write["until"] = "restarted".into();
    model.when("Note the valve", write);
    model.when_result("File created", cli.run("git add notes.txt && git commit -m 'A valve is noted'"));
    model.when_result(
        "A valve is noted",
        cli.call("task_done", json!({"item": "valve", "note": "It is noted"})),
    );
    rig.ok(&["task", "retry", "valve"]);
    thinking(3);
    rig.kill_server_process();
    model.release("restarted");
    assert_eq!(wait(rig, r#""landed":true"#)["hand_in"]["note"], "It is noted");
    let starts = model.sent("Note the valve").into_iter().filter(|request| request.results.is_empty());
    assert_eq!((rig.read("notes.txt").as_str(), starts.count()), ("A valve", 3));
    crate::rig::until("its tokens", || {
        (rig.json(&["usage"])["total"]["tokens"].as_u64() > Some(0)).then_some(())
    });
}

#[test]
fn slurm() {
    isolated(|| {
        let mut stage = Stage::new(Cli::Claude, true);
        stage.rig.start_slurm();
        let lose = "kill -9 $(cat ../slurm/$(squeue -hj $JOB -o %N).pid)";
        goes_to_a_merge_through_every_mishap(
            &stage,
            json!({"engine": "slurm", "args": ["--export=ALL"]}),
            lose,
            "scancel $JOB",
        );
    });
}

#[test]
fn kubernetes() {
    isolated(|| {
        let mut stage = Stage::new(Cli::Claude, true);
        let variables =
            stage.rig.env().iter().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        let secret: Vec<_> =
            variables.filter(|it| it.starts_with("ANTHROPIC") || it.starts_with("CLAUDE")).collect();
        stage.rig.start_kubernetes(&secret);
        let lose = "kubectl taint node $(kubectl -nagents get pods -ljob-name=$JOB -ojsonpath={..nodeName}) dead=yes:NoExecute";
        let node = json!({"engine": "kubernetes", "namespace": "agents"});
        goes_to_a_merge_through_every_mishap(&stage, node, lose, "kubectl -nagents delete job $JOB");
    });
}
