//! A project with one CLI installed, its model, and the agent `api-` that most tests are about.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::model::Model;
use crate::rig::{Rig, until};

pub const RESPONSIBILITY: &str = "Looks after the paging of orders";

/// Codex and Gemini CLI take an Enter that closely follows a paste for part of the paste.
pub const BEFORE_ENTER: Duration = Duration::from_millis(400);

pub struct Stage {
    pub cli: Cli,
    pub model: Model,
    pub rig: Rig,
}

impl Stage {
    /// With a home, and no fleet running yet.
    pub fn new(cli: Cli, trusted: bool) -> Self {
        let mut rig = Rig::new();
        let model = Model::start(rig.root());
        cli.install(&mut rig, &model.url, trusted);
        rig.ok(&["init"]);
        let stage = Self { cli, model, rig };
        stage.configure(cli.args());
        stage
    }

    /// With `api-` running and idle.
    pub fn idle(cli: Cli) -> Self {
        let stage = Self::new(cli, true);
        stage.spawn();
        stage.wait_state("idle");
        stage
    }

    /// Gives every agent these flags.
    pub fn configure(&self, args: &[&str]) {
        let config = json!({"agents": {"default": {"harness": self.cli.name(), "args": args}}, "merge": {"review": "none"}});
        self.rig.write(".fleet/fleet.yaml", &config.to_string());
        self.rig.ok(&["trust"]);
    }

    /// Starts the fleet and `api-`.
    pub fn spawn(&self) {
        self.rig.ok(&["start", "--bare"]);
        self.rig.call("spawn_agent", json!({"prefix": "api", "responsibility": RESPONSIBILITY}));
        if self.cli == Cli::Gemini {
            assert!(!self.rig.user_home().join(".gemini/extensions").exists(), "it must ask first");
            self.rig.ok(&["trust"]);
        }
    }

    pub fn agent(&self) -> Value {
        self.rig.agent("api")
    }

    /// A file in the agent's worktree.
    pub fn file(&self, name: &str) -> PathBuf {
        PathBuf::from(self.agent()["worktree"].as_str().unwrap()).join(name)
    }

    fn explanation(&self) -> Value {
        serde_json::from_str(&self.rig.run(&["--json", "agent", "explain", "api"]).stdout).unwrap_or_default()
    }

    /// The activity and its detail, such as `blocked permission`.
    pub fn state(&self) -> String {
        let now = self.explanation();
        ["activity", "detail"].iter().filter_map(|key| now[key].as_str()).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn wait_state(&self, state: &str) {
        until(&format!("the state {state:?}"), || (self.state() == state).then_some(()));
    }

    #[track_caller]
    pub fn wait_box(&self, shown: &str) {
        until(&format!("the input box to be {shown}"), || {
            (self.explanation()["input_box"] == shown).then_some(())
        });
    }

    #[track_caller]
    pub fn wait_screen(&self, text: &str) {
        until(&format!("{text:?} on the screen"), || self.rig.capture("api").contains(text).then_some(()));
    }

    /// Waits until the dialog of [`Cli::run`] is drawn, which can be a second after the state says so.
    #[track_caller]
    pub fn wait_permission(&self) {
        self.wait_state("blocked permission");
        self.wait_screen(if matches!(self.cli, Cli::Gemini | Cli::OpenCode) {
            "Allow once"
        } else {
            "1. Yes"
        });
    }

    /// Presses a key in a dialog until it takes: a CLI ignores keys just after it has drawn one.
    #[track_caller]
    pub fn answer(&self, key: &str) {
        until("the dialog to take a key", || {
            thread::sleep(BEFORE_ENTER);
            self.keys(&[key]);
            (0..30).find(|_| {
                thread::sleep(Duration::from_millis(100));
                !self.state().starts_with("blocked")
            })
        });
    }

    pub fn keys(&self, keys: &[&str]) {
        self.rig.ok(&[&["send-keys", "api"], keys].concat());
    }

    /// Leaves `text` in the input box, as the operator.
    #[track_caller]
    pub fn draft(&self, text: &str) {
        self.wait_box("empty");
        self.rig.ok(&["send-keys", "--literal", "api", "--", &format!("\x1b[200~{text}\x1b[201~")]);
        self.wait_box("draft");
    }

    /// Submits a prompt, as the operator.
    #[track_caller]
    pub fn say(&self, text: &str) {
        self.draft(text);
        thread::sleep(BEFORE_ENTER);
        self.submit(|| self.keys(&["Enter"]));
    }

    /// Presses Enter until the draft has gone. On a busy machine, Gemini CLI may take one for a new line.
    #[track_caller]
    pub fn submit(&self, press_enter: impl Fn()) {
        until("the draft to be submitted", || {
            press_enter();
            (0..50).find(|_| {
                thread::sleep(Duration::from_millis(100));
                self.explanation()["input_box"] != "draft"
            })
        });
    }

    /// Mails the agent, as the operator, and returns the thread.
    pub fn mail(&self, priority: &str, body: &str) -> Value {
        let args = json!({"to": "api", "subject": "A request", "body": body, "priority": priority});
        self.rig.call("send_message", args)["thread"].clone()
    }

    pub fn messages(&self, thread: &Value) -> Value {
        self.rig.call("read_thread", json!({"thread": thread}))["messages"].clone()
    }

    /// Waits for the thread's first reply, and returns its body.
    #[track_caller]
    pub fn wait_reply(&self, thread: &Value) -> String {
        until("a reply", || self.messages(thread)[1]["body"].as_str().map(str::to_owned))
    }

    /// When mail with `words` comes, the model replies to it.
    pub fn reply_to(&self, words: &str, body: &str) {
        let mut reply = self.cli.call("reply_to_thread", json!({"thread": "<found>", "body": body}));
        reply["capture"] = r"reply_to_thread, thread ([\w-]+)".into();
        self.model.when(words, reply);
    }

    /// Mails the agent, and sees the mail reach its model and the reply come back.
    #[track_caller]
    pub fn exchange(&self, words: &str) {
        self.reply_to(words, "Will do");
        assert_eq!(self.wait_reply(&self.mail("normal", words)), "Will do");
    }

    /// Waits until something that needs the operator has `words` in its title.
    #[track_caller]
    pub fn wait_need(&self, words: &str) -> Value {
        let fits = |need: &&Value| need["title"].as_str().unwrap().contains(words);
        until(&format!("a need with {words:?}"), || {
            self.rig.json(&["needs"])["needs"].as_array().unwrap().iter().find(fits).cloned()
        })
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if thread::panicking() {
            for command in [&["capture", "api"][..], &["agent", "explain", "api"], &["timeline"], &["needs"]]
            {
                let output = self.rig.run(command);
                eprintln!("--- fleet {}\n{}{}", command.join(" "), output.stdout, output.stderr);
            }
            for request in self.model.sent("") {
                let text =
                    &request.text[request.text.floor_char_boundary(request.text.len().saturating_sub(300))..];
                eprintln!("--- the model was sent …{text:?} {:?}", request.results);
            }
        }
    }
}
