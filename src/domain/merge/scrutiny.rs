//! Who besides the operator has a say in a hand-in, and what they have said.

use crate::domain::architecture::Drift;
use crate::domain::bus::MessageId;
use crate::domain::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scrutiny {
    pub drift: Drift,
    /// The keys of the findings that have been accepted.
    pub accepted: BTreeSet<String>,
    /// When the architect was asked to decide on the others.
    pub asked: Option<Timestamp>,
    pub loans: Vec<Loan>,
    /// It is in review, and waits for agents and not for the operator.
    pub is_with_agents: bool,
}

/// The files of one owner that a hand-in changes under one grant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loan {
    pub grant: String,
    pub owner: Prefix,
    /// The mail that gave the owner the diff.
    pub notice: Option<MessageId>,
    /// The owner has had its chance to object.
    pub is_settled: bool,
    /// The diff for the owner, kept only until it is sent.
    #[serde(skip)]
    pub diff: String,
}

impl Scrutiny {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// How many things somebody has yet to decide on.
    pub fn undecided(&self) -> usize {
        self.drift.holds().filter(|key| !self.accepted.contains(key)).count()
    }

    pub fn accept(&mut self) {
        self.accepted.extend(self.drift.holds());
        self.asked = None;
    }

    /// Takes in what a check has found. What was said after an earlier one stands.
    pub fn renew(&mut self, mut drift: Drift, mut loans: Vec<Loan>) {
        // An import is no longer found once its arrow is drawn, but it stays on the record.
        let is_gone =
            |key: &String| self.accepted.contains(key) && drift.findings.iter().all(|new| new.key() != *key);
        let settled: Vec<_> = self.drift.findings.iter().filter(|old| is_gone(&old.key())).cloned().collect();
        drift.findings.extend(settled);
        for loan in &mut loans {
            if let Some(old) =
                self.loans.iter().find(|old| (&old.grant, &old.owner) == (&loan.grant, &loan.owner))
            {
                *loan = old.clone();
            }
        }
        (self.drift, self.loans) = (drift, loans);
    }
}
