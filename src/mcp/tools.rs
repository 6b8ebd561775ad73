//! The tools that each kind of session is offered. Every byte of them is paid for at every turn.

use serde_json::{Value, json};

use crate::app::{self, Access, Spec};
use crate::domain::jobs;

/// Whose session it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    /// It has no identity.
    Nothing,
    /// It is an agent of `fleet do`.
    Job,
    Specialist,
    /// The architect, or the operator.
    All,
}

/// Tools, and arguments as `tool.argument`, that a specialist may not use or has no need of.
const NOT_FOR_SPECIALISTS: [&str; 8] = [
    "assign_issue",
    "pick_up",
    "read_map",
    "architecture_impact.before",
    "architecture_impact.after",
    "dehydrate_agent.force",
    "spawn_agent.harness",
    "spawn_agent.owns",
];

/// Arguments whose name tells a model enough: in every tool, or as `tool.argument`.
const PLAIN: &str = "all assignee body detail id item launch_prompt limit line model note options owner prefix \
    project purpose query question responsibility slug subject text thread title architecture_impact.paths \
    grant_access.to heartbeat.resource release.resource wake_next.step who_touched.path";

impl Offer {
    fn includes(self, verb: &Spec) -> bool {
        verb.access == Access::Tool
            && match self {
                Self::Nothing => false,
                Self::Job => jobs::TOOLS.contains(&verb.name),
                Self::Specialist => !NOT_FOR_SPECIALISTS.contains(&verb.name),
                Self::All => true,
            }
    }

    fn describe(self, verb: &Spec) -> Value {
        let mut schema = verb.schema();
        let description = schema.as_object_mut().and_then(|schema| schema.shift_remove("description"));
        if let Some(arguments) = schema["properties"].as_object_mut() {
            let in_full = |name: &str| format!("{}.{name}", verb.name);
            let is_withheld = |name: &str| NOT_FOR_SPECIALISTS.contains(&in_full(name).as_str());
            let is_plain =
                |name: &str| PLAIN.split_whitespace().any(|each| each == name || each == in_full(name));
            arguments.retain(|name, _| self == Self::All || !is_withheld(name));
            for (_, argument) in arguments.iter_mut().filter(|(name, _)| is_plain(name)) {
                argument.as_object_mut().and_then(|argument| argument.shift_remove("description"));
            }
        }
        json!({"name": verb.name, "description": description, "inputSchema": schema})
    }

    pub fn tools(self) -> Vec<Value> {
        app::catalog().iter().filter(|verb| self.includes(verb)).map(|verb| self.describe(verb)).collect()
    }
}
