//! Taking a resource, and ending a claim on one.

use super::confirm::Confirm;
use super::form::{Field, Form};
use crate::app::claims::{Release, TakeClaim};
use crate::domain::claims::Resource;
use crate::ui::prelude::*;

/// The form that claims a resource, which starts as `resource`.
pub fn take_claim(resource: &str) -> Step {
    let fields = vec![
        Field::new("Resource", "such as staging, or zone:src/api").holding(resource).required(true),
        Field::new("Purpose", "shown to those who wait"),
        Field::new("For", "until you release it; or a time such as 30m"),
    ];
    let form = Form::new("Claim", fields, |form| {
        Ok(TakeClaim { resource: form.take()?, purpose: form.take()?, ttl: form.take()? })
    });
    form.saying(|claim| match claim.granted {
        true => format!("You hold {}", claim.resource),
        false => format!("You are number {} in the queue for {}", claim.position, claim.resource),
    })
}

/// Ends a claim: at once if it is the operator's own.
pub fn release_claim(resource: &Resource, holder: &Party) -> Step {
    let call = Call::of(Release { resource: resource.clone(), holder: Some(holder.clone()) });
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
