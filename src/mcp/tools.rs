//! The tools that each kind of session is offered. Every byte of them is paid for at every turn.

use std::collections::BTreeSet;

use crate::app::{self, Access, Mutation, Rank, Spec, Topic};
use crate::domain::prelude::*;

/// Arguments whose name tells a model enough, in any tool.
const PLAIN: &str = "all assignee body detail id item launch_prompt limit line model note options owner prefix \
                     project purpose query question responsibility slug subject text thread title";

/// The tool by which a model reaches those that are not listed. No CLI lets it call one by its own name.
pub const MORE: &str = "more_tools";

/// What one session is offered.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub rank: Rank,
    /// What its fleet makes use of.
    pub topics: BTreeSet<Topic>,
}

impl Offer {
    /// Its tools: those that are listed, and the rest.
    fn tools(&self) -> (Vec<&'static Spec>, Vec<&'static Spec>) {
        let allowed =
            app::catalog().filter(|verb| matches!(verb.access, Access::Tool(lowest) if lowest <= self.rank));
        allowed.partition(|verb| {
            self.rank == Rank::Architect || verb.topic.is_none_or(|topic| self.topics.contains(&topic))
        })
    }

    pub fn list(&self) -> Vec<Value> {
        let (listed, rest) = self.tools();
        let names: Vec<_> = rest.iter().map(|verb| verb.name).collect();
        let more = (!names.is_empty()).then(|| json!({
            "name": MORE,
            "description": format!("Call one of these, or with no `args` read how: {}.", names.join(" ")),
            "inputSchema": {"type": "object", "properties": {"tool": {"type": "string"}, "args": {"type": "object"}}, "required": ["tool"]},
            "annotations": annotations(Mutation::Changes),
        }));
        listed.into_iter().map(|verb| describe(verb, self.rank)).chain(more).collect()
    }
}

/// Takes out of a result the `unwanted` keys, and what is empty. That a hand-in has no findings is worth saying.
pub fn trim(result: &mut Value, unwanted: &[&str], is_top: bool) {
    match result {
        Value::Array(items) => items.iter_mut().for_each(|item| trim(item, unwanted, false)),
        Value::Object(fields) => fields.retain(|key, value| {
            trim(value, unwanted, false);
            let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
            !unwanted.contains(&key.as_str()) && (!is_empty || (is_top && key == "findings"))
        }),
        _ => {}
    }
}

pub fn describe(verb: &Spec, rank: Rank) -> Value {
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
    json!({"name": verb.name, "description": description, "inputSchema": schema, "annotations": annotations(verb.mutation)})
}

/// The one hint from which the others follow.
fn annotations(mutation: Mutation) -> Value {
    match mutation {
        Mutation::None => json!({"readOnlyHint": true}),
        Mutation::Adds => json!({"destructiveHint": false}),
        Mutation::Changes => json!({"readOnlyHint": false}),
    }
}
