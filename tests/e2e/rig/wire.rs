//! The server's socket, for tests that make more calls than they could start processes for.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::{PATIENCE, Rig};

pub struct Wire(BufReader<UnixStream>);

impl Rig {
    pub fn wire(&self) -> Wire {
        let stream = UnixStream::connect(self.status()["socket"].as_str().unwrap()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Wire(BufReader::new(stream))
    }
}

impl Wire {
    /// The result of any line, or the two lines of its refusal.
    pub fn ask(&mut self, line: &str) -> Result<Value, String> {
        // The server may refuse a line before all of it is sent.
        let _ = self.0.get_mut().write_all(format!("{line}\n").as_bytes());
        let mut answer = String::new();
        self.0.read_line(&mut answer).unwrap();
        let answer: Value = serde_json::from_str(&answer).unwrap();
        let text = |key| answer["refused"]["refusal"][key].as_str().unwrap_or_default();
        let refusal = || format!("{}\n{}", text("message"), text("hint"));
        answer.get("done").map(|done| done["answer"]["result"].clone()).ok_or_else(refusal)
    }

    /// Makes many calls without waiting for each answer. None may be refused.
    pub fn burst(&mut self, caller: &str, verb: &str, all: &[Value]) {
        for some in all.chunks(50) {
            for args in some {
                let id = uuid::Uuid::new_v4().to_string();
                let request = json!({"id": id, "identity": {"acting_as": caller}, "op": {"call": {"verb": verb, "args": args}}});
                writeln!(self.0.get_mut(), "{request}").unwrap();
            }
            for line in (&mut self.0).lines().take(some.len()) {
                let answer: Value = serde_json::from_str(&line.unwrap()).unwrap();
                assert!(answer.get("done").is_some(), "{answer}");
            }
        }
    }

    pub fn call(&mut self, caller: &str, verb: &str, args: Value) -> Result<Value, String> {
        let op = json!({"call": {"verb": verb, "args": args}});
        self.ask(&json!({"id": "", "identity": {"acting_as": caller}, "op": op}).to_string())
    }
}
