//! An agent's change of name, as each part of the ledger applies it.

use super::{Address, Party, Prefix};

#[derive(Clone, Debug)]
pub struct Renaming {
    pub from: Prefix,
    pub to: Prefix,
}

impl Renaming {
    pub fn prefix(&self, name: &mut Prefix) {
        if *name == self.from {
            name.clone_from(&self.to);
        }
    }

    pub fn party(&self, party: &mut Party) {
        if let Party::Agent(name) = party {
            self.prefix(name);
        }
    }

    pub fn address(&self, address: &mut Address) {
        if let Address::One(party) = address {
            self.party(party);
        }
    }

    /// `collection` with `change` made to each of its items, for one that is sorted or hashed by a name.
    pub fn rekey<C, T>(collection: &mut C, change: impl Fn(&mut T))
    where
        C: Default + IntoIterator<Item = T> + FromIterator<T>,
    {
        let changed = |mut item| {
            change(&mut item);
            item
        };
        *collection = std::mem::take(collection).into_iter().map(changed).collect();
    }
}
