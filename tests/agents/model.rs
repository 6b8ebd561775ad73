//! The scripted model: what it is to answer, and what it was sent.

use std::cell::RefCell;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::rig::{self, until};

pub struct Model {
    pub url: String,
    folder: PathBuf,
    rules: RefCell<Vec<Value>>,
    server: Child,
}

/// One request for a turn's next step.
#[derive(Debug, Deserialize)]
pub struct Request {
    /// The text that followed the model's latest message.
    pub text: String,
    /// The tool results that followed it.
    pub results: Vec<String>,
    pub body: Value,
}

impl Request {
    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.body.to_string().len()
    }

    /// Whether `words` are anywhere in it: the system prompt, the tools or the conversation.
    pub fn holds(&self, words: &str) -> bool {
        self.body.to_string().contains(words)
    }

    fn brings(&self, words: &str) -> bool {
        self.results.iter().chain([&self.text]).any(|new| new.contains(words))
    }
}

impl Model {
    pub fn start(folder: &Path) -> Self {
        fs::write(folder.join("rules.json"), "[]").unwrap();
        let mut server = Command::new(rig::installed("python3"))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/mock_model.py"))
            .args(["--rules", "rules.json", "--log", "requests.jsonl"])
            .current_dir(folder)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, folder: folder.into(), rules: RefCell::default(), server }
    }

    /// Adds a rule, as `mock_model.py --help` describes them. The newest that matches wins.
    pub fn script(&self, mut rule: Value) {
        // Uses are counted by a rule's content, and one that is given twice is to be used twice.
        rule["serial"] = self.rules.borrow().len().into();
        self.rules.borrow_mut().insert(0, rule);
        let fresh = self.folder.join("rules.new");
        fs::write(&fresh, json!(*self.rules.borrow()).to_string()).unwrap();
        fs::rename(fresh, self.folder.join("rules.json")).unwrap();
    }

    /// The first time that it is sent `words`, it does this.
    pub fn when(&self, words: &str, mut action: Value) {
        (action["when"], action["times"]) = (words.into(), 1.into());
        self.script(action);
    }

    /// The first time that a tool's result holds `words`, it does this.
    pub fn when_result(&self, words: &str, mut action: Value) {
        (action["when_result"], action["times"]) = (words.into(), 1.into());
        self.script(action);
    }

    /// When it is sent `words`, it thinks until [`Self::release`].
    pub fn hold(&self, words: &str) {
        self.when(words, json!({"until": words}));
    }

    pub fn release(&self, words: &str) {
        fs::write(self.folder.join(words), "").unwrap();
    }

    /// The requests in which `words` were new to it. Those for titles and the like are left out.
    pub fn sent(&self, words: &str) -> Vec<Request> {
        let log = fs::read(self.folder.join("requests.jsonl")).unwrap_or_default();
        let entries =
            log.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        let turns = entries.filter(|entry| entry["side"] == false);
        turns
            .map(|entry| Request::deserialize(entry).unwrap())
            .filter(|request| request.brings(words))
            .collect()
    }

    /// The tokens that it has reported for the requests that `counts`.
    pub fn tokens(&self, counts: impl Fn(&Value) -> bool) -> u64 {
        let log = fs::read_to_string(self.folder.join("requests.jsonl")).unwrap_or_default();
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(counts).filter_map(|entry| entry["tokens"].as_u64()).sum()
    }

    #[track_caller]
    pub fn wait_sent(&self, words: &str) -> Request {
        until(&format!("the model to be sent {words:?}"), || self.sent(words).into_iter().next())
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
