//! Runs as jobs of a real scheduler.

mod kubernetes;
mod slurm;

use serde_json::{Value, json};

use crate::landing_checkout::script;
use crate::rig::{Rig, until, within};

/// A scheduler looks at time limits and silent nodes twice a minute.
const SLOW: std::time::Duration = std::time::Duration::from_secs(100);

#[track_caller]
fn slowly(what: &str, mut holds: impl FnMut() -> bool) {
    assert!(within(SLOW, || holds().then_some(())).is_some(), "gave up waiting for {what}");
}

/// A fleet whose only node is the engine `far`. The helper `hold NAME` waits until the test has opened that gate.
struct Cluster(Rig);

impl std::ops::Deref for Cluster {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.0
    }
}

/// Commits a file, says so, and ends once it may.
const WORK: &str = r#"echo "$FLEET_TASK" >>"$FLEET_TASK"; git add "$FLEET_TASK"; git commit -qm Work; echo at work; hold $FLEET_TASK; git rev-parse HEAD"#;

impl Cluster {
    fn new(rig: Rig, script: &str, mut config: Value) -> Self {
        let root = rig.root().display();
        config["runner"] = format!("hold() {{ until [ -e {root}/gate-$1 ]; do sleep 0.1; done; }}; echo $FLEET_TASK >>{root}/starts; {script}").into();
        config["merge"] = json!({"review": "none"});
        rig.ok(&["init"]);
        rig.write(".fleet/fleet.yaml", &config.to_string());
        rig.ok(&["trust"]);
        rig.ok(&["start", "--bare"]);
        Self(rig)
    }

    fn launch(&self, id: &str) {
        self.call(
            "add_task",
            json!({"id": id, "spec": format!("Do it.\n\nAcceptance:\n- commit\n- run grep {id} {id}\n")}),
        );
        self.call("launch_task", json!({"id": id}));
    }

    fn open(&self, gate: &str) {
        self.write(format!("../gate-{gate}"), "");
    }

    fn starts(&self, id: &str) -> usize {
        self.read("../starts").lines().filter(|line| *line == id).count()
    }

    /// Waits until the task, as JSON, has these words.
    #[track_caller]
    fn wait(&self, id: &str, words: &str) -> Value {
        let mut last = Value::Null;
        let found = within(SLOW, || {
            last = self.call("read_task", json!({"id": id}));
            last.to_string().contains(words).then(|| last.clone())
        });
        found.unwrap_or_else(|| panic!("{id} never had {words}: {last}\n{}", self.ok(&["needs"])))
    }

    #[track_caller]
    fn wait_merged(&self, id: &str) -> Value {
        self.wait(id, r#""landed":true"#)
    }

    /// Waits until its run has started for the `nth` time and has committed. Returns its job.
    #[track_caller]
    fn wait_at_work(&self, id: &str, nth: usize) -> String {
        slowly(&format!("start {nth} of {id}"), || self.starts(id) == nth);
        let job = self.wait(id, r#""state":"running""#)["job"].as_str().unwrap().to_owned();
        self.wait_pane(&format!("task-{id}"), "at work");
        job
    }

    #[track_caller]
    fn wait_silence(&self, line: &str) {
        until(&format!("`{line}` to print nothing"), || self.sh(line).is_empty().then_some(()));
    }

    /// Puts a script before one of the engine's tools, which is `$real` there.
    fn wrap(&self, tool: &str, text: &str) {
        let real = crate::rig::installed(tool);
        let text = format!("real={} root={}\n{text}", real.display(), self.root().display());
        script(&self.0, self.bin().join(tool), &text);
    }
}
