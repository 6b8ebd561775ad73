//! What many tests ask of a fleet.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Output, PATIENCE, Rig, Signal, process, until, within};

impl Rig {
    #[track_caller]
    pub fn call(&self, verb: &str, args: Value) -> Value {
        self.json(&["call", verb, &args.to_string()])
    }

    #[track_caller]
    pub fn call_as(&self, name: &str, verb: &str, args: Value) -> Value {
        self.json(&["--as", name, "call", verb, &args.to_string()])
    }

    /// What a shell line, which must succeed, prints.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let output = Output::of(&mut self.program("sh", &["-c", line]));
        assert_eq!(output.code, 0, "{line} failed:\n{}", output.stderr);
        output.stdout.trim_end().to_owned()
    }

    /// The journal's latest segment, from the home.
    #[track_caller]
    pub fn segment(&self) -> String {
        self.git(&["-C", ".fleet", "ls-files", "-co", "state/*/*.jsonl"]).lines().max().unwrap().to_owned()
    }

    /// Has hand-ins land with no review.
    pub fn skip_review(&self) {
        self.write(".fleet/fleet.yaml", "merge: {review: none}");
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json(&["status"])
    }

    /// A pane as `status` gives it, by its name or its agent's.
    #[track_caller]
    pub fn pane(&self, name: &str) -> Value {
        named(&self.status()["panes"], "name", name)
    }

    /// An agent as `list_fleet` gives it.
    #[track_caller]
    pub fn agent(&self, name: &str) -> Value {
        named(&self.call("list_fleet", json!({}))["agents"], "prefix", name)
    }

    /// The text on a pane's screen.
    #[track_caller]
    pub fn capture(&self, name: &str) -> String {
        self.ok(&["capture", name])
    }

    /// A pane's scrollback and screen, with wrapped lines joined.
    #[track_caller]
    pub fn history(&self, name: &str) -> String {
        self.ok(&["capture", name, "--history"])
    }

    /// Waits until `text` is in a pane's `history`, and returns that.
    #[track_caller]
    pub fn wait_pane(&self, name: &str, text: &str) -> String {
        let look = || self.run(&["capture", name, "--history"]);
        match within(PATIENCE, || Some(look().stdout).filter(|seen| seen.contains(text))) {
            Some(seen) => seen,
            None => panic!("gave up waiting for {text:?} in {name}:\n{}{}", look().stdout, look().stderr),
        }
    }

    /// Waits until an agent or a pane is `idle`, `working`, `blocked` or `exited`.
    #[track_caller]
    pub fn wait_state(&self, name: &str, state: &str) {
        let waited =
            self.run(&["wait", name, "--until", state, "--timeout", &PATIENCE.as_secs().to_string()]);
        assert_eq!(waited.code, 0, "{}{}", waited.stderr, self.run(&["capture", name]).stdout);
    }

    /// Waits until a need whose title holds `title` can be settled from the queue, and returns it.
    #[track_caller]
    pub fn wait_need(&self, title: &str) -> Value {
        let is_it =
            |need: &&Value| need["title"].as_str().unwrap().contains(title) && need["answerable"] != false;
        until(&format!("the need {title:?}"), || {
            self.json(&["needs"])["needs"].as_array()?.iter().find(is_it).cloned()
        })
    }

    /// Types a line in a pane, and Enter.
    #[track_caller]
    pub fn type_line(&self, name: &str, line: &str) {
        self.ok(&["send-keys", "--literal", name, "--", line, "\r"]);
    }

    /// Runs a shell script in a new pane.
    #[track_caller]
    pub fn run_script(&self, name: &str, script: &str) {
        self.ok(&["run", "--name", name, "--", "sh", "-c", script]);
    }

    /// Starts a scripted agent, which obeys the directives in `config/demo/README.md`, and waits until it is idle.
    #[track_caller]
    pub fn spawn_scripted(&self, name: &str) -> Value {
        self.spawn(name, "scripted");
        self.wait_state(name, "idle");
        self.agent(name)
    }

    /// Starts an agent that is a plain shell.
    #[track_caller]
    pub fn spawn_shell(&self, name: &str) -> Value {
        self.spawn(name, "shell")
    }

    #[track_caller]
    fn spawn(&self, name: &str, harness: &str) -> Value {
        self.call(
            "spawn_agent",
            json!({"prefix": name, "responsibility": "Its part of the shop", "harness": harness}),
        )
    }

    /// `kill -9` of the server. Returns once a new one answers.
    #[track_caller]
    pub fn kill_server_process(&self) {
        let old = self.status()["pid"].clone();
        process::kill(process::id(&old), Signal::KILL);
        until("a new server", || (self.status()["pid"] != old).then_some(()));
    }

    /// The same, as if the server had yet to save any screen.
    #[track_caller]
    pub fn kill_server_unsaved(&self) {
        let (old, screens) = (self.status()["pid"].clone(), self.state().join("screens"));
        process::kill(process::id(&old), Signal::STOP);
        until("the screens to go", || {
            (!screens.exists() || std::fs::remove_dir_all(&screens).is_ok()).then_some(())
        });
        process::kill(process::id(&old), Signal::KILL);
        until("a new server", || (self.status()["pid"] != old).then_some(()));
    }

    /// The same, as if the server had saved no session and no screen since `unsaved` began.
    #[track_caller]
    pub fn kill_server_after(&self, unsaved: impl FnOnce()) {
        let (old, kept) = (self.status()["pid"].clone(), tempfile::tempdir().unwrap());
        let stop_and_copy = |from: &Path, to: &Path| {
            process::kill(process::id(&old), Signal::STOP);
            until("the copy", || {
                let _ = std::fs::remove_dir_all(to.join("screens"));
                let mut copy = Command::new("cp");
                copy.current_dir(from).args(["-R", "session.json", "screens"]).arg(to);
                copy.status().unwrap().success().then_some(())
            });
        };
        stop_and_copy(&self.state(), kept.path());
        process::kill(process::id(&old), Signal::CONT);
        unsaved();
        stop_and_copy(kept.path(), &self.state());
        process::kill(process::id(&old), Signal::KILL);
        until("a new server", || (self.status()["pid"] != old).then_some(()));
    }

    /// Ends at once every process that this rig started, as a power cut would.
    pub fn kill_everything(&self) {
        within(Duration::from_secs(10), || {
            let mut own = process::with_home(&self.user_home());
            // Children first: the hang-up at a parent's end would set them going again.
            own.sort_by_cached_key(|pid| std::cmp::Reverse(process::depth(*pid)));
            // Stopped first, so that none reacts to another's end.
            for signal in [Signal::STOP, Signal::KILL] {
                own.iter().for_each(|pid| process::kill(*pid, signal));
            }
            // One that is on its way out shows no environment, and still holds its locks.
            within(Duration::from_secs(10), || own.iter().all(|pid| process::has_let_go(*pid)).then_some(()));
            own.is_empty().then_some(())
        });
    }
}

#[track_caller]
fn named(list: &Value, key: &str, name: &str) -> Value {
    let is_it = |item: &&Value| {
        item[key].as_str().is_some_and(|own| own.trim_end_matches('-') == name.trim_end_matches('-'))
    };
    match list.as_array().into_iter().flatten().find(is_it) {
        Some(item) => item.clone(),
        None => panic!("no {name} in {list:#}"),
    }
}
