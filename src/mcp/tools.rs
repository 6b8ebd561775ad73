//! The tools that each kind of session is offered. Every byte of them is paid for at every turn.

use crate::app::{self, Access, Rank, Spec};
use crate::domain::prelude::*;

/// Arguments whose name tells a model enough, in any tool.
const PLAIN: &str = "all assignee body detail id item launch_prompt limit line model note options owner prefix \
                     project purpose query question responsibility slug subject text thread title";

pub fn offered_to(rank: Rank) -> Vec<Value> {
    let offered = app::catalog().filter(|verb| matches!(verb.access, Access::Tool(lowest) if lowest <= rank));
    offered.map(|verb| describe(verb, rank)).collect()
}

fn describe(verb: &Spec, rank: Rank) -> Value {
    let mut schema = (verb.schema)();
    let description = schema.as_object_mut().and_then(|schema| schema.shift_remove("description"));
    if let Some(arguments) = schema["properties"].as_object_mut() {
        let is_plain =
            |name: &str| PLAIN.split_whitespace().any(|it| it == name) || verb.plain_args.contains(&name);
        arguments.retain(|name, _| rank == Rank::Architect || !verb.architect_args.contains(&name.as_str()));
        for (_, argument) in arguments.iter_mut().filter(|(name, _)| is_plain(name)) {
            argument.as_object_mut().and_then(|argument| argument.shift_remove("description"));
        }
    }
    json!({"name": verb.name, "description": description, "inputSchema": schema})
}
