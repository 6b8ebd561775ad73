//! The numbers by which people switch to panes. An agent keeps its number and its place while it has no pane.

use super::{PaneId, Window, Windows};
use crate::domain::prelude::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Seat {
    number: usize,
    /// While it has no pane: its last one, and that one's window as it then was.
    left: Option<(PaneId, Window)>,
}

impl Windows {
    pub fn number(&self, pane: PaneId) -> Option<usize> {
        self.numbers.get(&pane).copied()
    }

    pub fn number_of_agent(&self, agent: &Prefix) -> Option<usize> {
        self.seats.get(agent).map(|seat| seat.number)
    }

    pub fn pane_numbered(&self, number: usize) -> Option<PaneId> {
        self.numbers.iter().find(|(_, own)| **own == number).map(|(pane, _)| *pane)
    }

    pub fn agent_numbered(&self, number: usize) -> Option<&Prefix> {
        self.seats.iter().find(|(_, seat)| seat.number == number).map(|(agent, _)| agent)
    }

    pub fn highest_number(&self) -> usize {
        self.seats.values().map(|seat| seat.number).chain(self.numbers.values().copied()).max().unwrap_or(0)
    }

    /// Gives each pane that has none the lowest number that is free.
    pub fn number_all(&mut self) {
        let bare: Vec<_> = self.panes().filter(|pane| !self.numbers.contains_key(pane)).collect();
        let held = self.seats.values().map(|seat| seat.number).chain(self.numbers.values().copied());
        let taken: BTreeSet<_> = held.collect();
        self.numbers.extend(bare.into_iter().zip((1..).filter(|number| !taken.contains(number))));
    }

    /// Notes that `pane` is an agent's. If the agent has had one before, this gets its number and its place.
    pub fn seat(&mut self, agent: &Prefix, pane: PaneId) {
        let Some(number) = self.number(pane) else { return };
        let seat = self.seats.entry(agent.clone()).or_insert(Seat { number, left: None });
        let (number, left) = (seat.number, seat.left.take());
        self.numbers.insert(pane, number);
        let Some((old, mut was)) = left else { return };
        self.take_out(pane);
        let mut without = was.clone();
        without.remove(old);
        was.replace(&|other| if other == old { pane } else { other });
        let (place, numbers) = (self.place_named(&was.name), &self.numbers);
        let follows = |other: PaneId| numbers.get(&other) > Some(&number);
        match place.map(|place| &mut self.windows[place]) {
            Some(window) if *window == without => *window = was,
            Some(window) => window.insert(pane, follows),
            None => {
                let place = self.windows.iter().position(|window| follows(window.panes[0]));
                self.windows.insert(place.unwrap_or(self.windows.len()), Window::new(was.name, pane));
            }
        }
    }

    /// Frees a pane's number, unless it is an agent's.
    pub(super) fn unseat(&mut self, pane: PaneId) {
        let (number, window) = (self.numbers.remove(&pane), self.window_of(pane).cloned());
        if let Some(seat) = self.seats.values_mut().find(|seat| Some(seat.number) == number) {
            seat.left = window.map(|window| (pane, window));
        }
    }

    /// Keeps the seats of the agents for which `name_now` gives a name, under that name.
    pub fn follow_agents(&mut self, name_now: impl Fn(&Prefix) -> Option<Prefix>) {
        let seats = std::mem::take(&mut self.seats).into_iter();
        self.seats = seats.filter_map(|(agent, seat)| Some((name_now(&agent)?, seat))).collect();
    }
}
