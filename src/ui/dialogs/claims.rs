//! Taking a resource, and ending a claim on one.

use serde_json::json;

use super::confirm::Confirm;
use super::form::{Field, Form};
use crate::domain::Party;
use crate::domain::claims::Resource;
use crate::ui::intent::{Call, Step};

/// The form that claims a resource, which starts as `resource`.
pub fn take_claim(resource: &str) -> Step {
    let fields = vec![
        Field::new("resource", "Resource", "such as staging, or zone:src/api")
            .holding(resource)
            .required(true),
        Field::new("purpose", "Purpose", "shown to those who wait"),
        Field::new("ttl", "For", "until you release it; or a time such as 30m"),
    ];
    Step::open(Form::new("Claim", Call::new("claim", json!({})), fields).then(|result| {
        let resource = result["resource"].as_str()?;
        Some(Step::Say(match result["granted"] == true {
            true => format!("You hold {resource}"),
            false => format!("You are number {} in the queue for {resource}", result["position"]),
        }))
    }))
}

/// Ends a claim: at once if it is the operator's own.
pub fn release_claim(resource: &Resource, holder: &Party) -> Step {
    let call = Call::new("release", json!({"resource": resource, "holder": holder}));
    match holder.agent() {
        None => call.into(),
        Some(agent) => Step::open(Confirm {
            title: format!("End {}'s claim?", agent.short()),
            text: format!(
                "{resource} goes to whoever is next. {} is told, but is not stopped from using it.",
                agent.short()
            ),
            calls: vec![call],
        }),
    }
}
