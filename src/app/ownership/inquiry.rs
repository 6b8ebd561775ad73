//! Verbs that the gate alone can answer, and that therefore work with no server, as in CI.

use crate::app::prelude::*;
use crate::gate::Gate;

pub trait Inquiry: Verb + Send + 'static {
    /// Blocks.
    fn answer(self, gate: &Gate, asker: &Party) -> Result<Self::Output>;

    fn inquire(self, caller: &Caller, cx: &mut Context) -> Step<Self::Output> {
        let (gate, asker) = (super::gate(cx), caller.party.clone());
        Outcome::compute(move || self.answer(&gate, &asker))
    }

    fn offline(self, paths: &FleetPaths, asker: &Party) -> Result<Self::Output> {
        self.answer(&Gate::from_files(paths)?, asker)
    }
}
