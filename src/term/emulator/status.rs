//! What a program says of its own state, with OSC 7501.

use serde::{Deserialize, Serialize};

use super::reports::{decode_base64, printable};

/// The most records kept beside the root one; the one that is longest unchanged goes first.
const MAX_RECORDS: usize = 64;

/// One status record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramStatus {
    /// Such as `idle`, `working`, `blocked`, `done` or `error`.
    pub state: String,
    pub app: Option<String>,
    /// What a blocked program waits for, such as `permission` or `question`.
    pub kind: Option<String>,
    pub message: Option<String>,
    /// Names a part of the program, such as a subagent. The root record has none.
    pub id: Option<String>,
}

/// A program's records, in the order of their last change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statuses(Vec<ProgramStatus>);

impl Statuses {
    /// The root record, unless a part of the program is blocked.
    pub fn current(&self) -> Option<&ProgramStatus> {
        let blocked = self.0.iter().rfind(|record| record.id.is_some() && record.state == "blocked");
        blocked.or_else(|| self.0.iter().find(|record| record.id.is_none()))
    }

    /// Takes in a report such as `state=blocked:app=codex:id=startup/trust`.
    pub fn report(&mut self, body: &str) {
        let mut record = ProgramStatus::default();
        for (key, value) in body.split(':').filter_map(|pair| pair.split_once('=')) {
            let text = Some(printable(value)).filter(|text| !text.is_empty());
            match key {
                "state" => record.state = text.unwrap_or_default(),
                "app" => record.app = text,
                "kind" => record.kind = text,
                "id" => record.id = text,
                "msg" => record.message = decode_base64(value).map(|message| printable(&message)),
                _ => {}
            }
        }
        match (record.state.as_str(), &record.id) {
            ("", _) => {}
            ("clear", None) => self.0.clear(),
            ("clear", Some(id)) => {
                self.0.retain(|old| !old.id.as_ref().is_some_and(|old| is_within(old, id)))
            }
            _ => {
                self.0.retain(|old| old.id != record.id);
                self.0.push(record);
                if self.0.len() > MAX_RECORDS + 1 {
                    self.0.remove(usize::from(self.0[0].id.is_none()));
                }
            }
        }
    }
}

/// Ids are paths: `build/test` is a part of `build`.
fn is_within(id: &str, parent: &str) -> bool {
    id.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
