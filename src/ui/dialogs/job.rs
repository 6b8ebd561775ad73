//! Starting a job of `fleet do`, and dropping one.

use super::form::Values;
use super::{Confirm, Field, Form};
use crate::app::agents::{DoJob, DropJob};
use crate::ui::prelude::*;

pub fn start() -> Step {
    let prompt = Field::new("Do", "such as: fix the flaky test").required(true).tall();
    let job = |form: &mut Values| Ok(DoJob { prompt: form.take()?, name: None, harness: None, model: None });
    Form::new("One small job", vec![prompt], job).followed()
}

/// None unless `agent` is a job.
pub fn give_up(agent: Option<&Prefix>, world: &World) -> Option<Step> {
    let job = world.roster.get(agent?).filter(|agent| agent.job)?;
    let branch = job.branch.as_ref().map_or("its branch".to_owned(), |branch| format!("the branch {branch}"));
    Some(Step::open(Confirm {
        title: format!("Drop {}?", job.prefix.short()),
        text: format!("It ends now, and nothing is merged. Whatever it has changed is kept on {branch}."),
        calls: vec![Call::of(DropJob { prefix: job.prefix.clone() })],
    }))
}
