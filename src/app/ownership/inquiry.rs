//! Verbs that the gate alone can answer, and that therefore work with no server, as in CI.

use serde_json::Value;

use crate::app::{Caller, Context, Outcome, Step, ownership};
use crate::domain::{Party, Refusal};
use crate::gate::Gate;
use crate::home::paths::FleetPaths;

pub trait Inquiry: Send + 'static {
    /// Blocks.
    fn answer(self, gate: &Gate, asker: &Party) -> Result<Value, Refusal>;
}

pub fn run(inquiry: impl Inquiry, caller: &Caller, cx: &mut Context) -> Step {
    let (gate, asker) = (ownership::gate(cx), caller.party.clone());
    Ok(Outcome::work(move || inquiry.answer(&gate, &asker), |result, _| Outcome::done(result?)))
}

pub fn offline(inquiry: impl Inquiry, paths: &FleetPaths, asker: &Party) -> Result<Value, Refusal> {
    inquiry.answer(&Gate::from_files(paths)?, asker)
}
