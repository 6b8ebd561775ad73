//! Who waits for whom, and which of those waits nothing will end.

use super::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum WaitKind {
    Question,
    Grant,
    Claim,
    /// A colleague's work, on which its own is built.
    HandIn,
    Review,
    /// The merge queue, or a forge.
    Merge,
    Task,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub agent: Party,
    pub on: Party,
    pub kind: WaitKind,
    /// The thread, resource, hand-in or task.
    pub about: String,
    pub since: Timestamp,
}

impl Wait {
    /// Such as `waits for db: question`.
    pub fn describe(&self) -> String {
        let whom = match &self.on {
            Party::Agent(agent) => agent.short(),
            Party::Operator => "you",
            Party::Fleet => "fleet",
        };
        format!("waits for {whom}: {}", self.kind)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// It is at work or about to be, or what holds it back is already before the operator.
    Moving,
    /// It does nothing until it is woken.
    Resting,
    /// It cannot be woken.
    Gone,
}

/// The cause of waits that nothing will end.
#[derive(Debug, PartialEq)]
pub enum Knot<'a> {
    /// Each waits on the agent of the next, and the last on that of the first. The oldest is first.
    Circle(Vec<&'a Wait>),
    Gone(&'a Wait),
    /// The agent that it waits on is at rest, and waits for nothing.
    Idle(&'a Wait),
}

/// The knots in `waits`. Waits that only lead to one are not named.
///
/// The operator and fleet always move: what waits on the one is a need, and the other has timeouts. So does a claim.
pub fn knots<'a>(waits: &'a [Wait], motion: impl Fn(&Prefix) -> Motion) -> Vec<Knot<'a>> {
    let motion = |party: &Party| party.agent().map_or(Motion::Moving, &motion);
    let mut alive: BTreeSet<&Party> =
        waits.iter().map(|wait| &wait.on).filter(|on| motion(on) == Motion::Moving).collect();
    let will_end =
        |wait: &Wait, alive: &BTreeSet<&Party>| wait.kind == WaitKind::Claim || alive.contains(&wait.on);
    while let Some(wait) = waits.iter().find(|wait| {
        !alive.contains(&wait.agent) && will_end(wait, &alive) && motion(&wait.agent) != Motion::Gone
    }) {
        alive.insert(&wait.agent);
    }
    let mut dead: Vec<_> = waits.iter().filter(|wait| !will_end(wait, &alive)).collect();
    dead.sort_by_key(|wait| wait.since);
    let next = |wait: &Wait| {
        dead.iter().copied().find(|other| other.agent == wait.on && motion(&wait.on) != Motion::Gone)
    };
    let (mut knots, mut named) = (Vec::new(), BTreeSet::new());
    for &wait in &dead {
        let path: Vec<_> = std::iter::successors(Some(wait), |wait| next(wait)).take(dead.len()).collect();
        match path.iter().position(|step| step.on == wait.agent && next(step) == Some(wait)) {
            _ if named.contains(&wait.on) => {}
            Some(last) => {
                named.extend(path[..=last].iter().map(|step| &step.on));
                knots.push(Knot::Circle(path[..=last].to_vec()));
            }
            None if next(wait).is_none() => {
                named.insert(&wait.on);
                knots.push(if motion(&wait.on) == Motion::Gone {
                    Knot::Gone(wait)
                } else {
                    Knot::Idle(wait)
                });
            }
            None => {}
        }
    }
    knots
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn name(number: usize) -> Party {
        format!("a{number}").parse().unwrap()
    }

    fn waits(edges: &[(usize, usize)]) -> Vec<Wait> {
        let wait = |&(agent, on): &(usize, usize)| Wait {
            agent: name(agent),
            on: name(on),
            kind: WaitKind::Question,
            about: String::new(),
            since: Timestamp::UNIX_EPOCH,
        };
        edges.iter().map(wait).collect()
    }

    #[test]
    fn a_chain_is_named_by_its_end_and_a_circle_once() {
        let all = waits(&[(0, 1), (1, 2), (3, 4), (4, 5), (5, 4)]);
        assert_eq!(
            knots(&all, |_| Motion::Resting),
            [Knot::Idle(&all[1]), Knot::Circle(vec![&all[3], &all[4]])]
        );
    }

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_wait_leads_to_one_who_moves_or_to_a_knot(
            edges in prop::collection::vec((0..6usize, 0..6usize), 0..9),
            motions in prop::collection::vec(prop::sample::select(vec![Motion::Moving, Motion::Resting, Motion::Resting, Motion::Gone]), 6),
        ) {
            let all = waits(&edges);
            let motion = |party: &Party| motions[(0..6).position(|number| name(number) == *party).unwrap()];
            let reach = |from: &Party| {
                let mut reached = vec![from.clone()];
                while let Some(wait) = all.iter().find(|wait| reached.contains(&wait.agent) && motion(&wait.agent) == Motion::Resting && !reached.contains(&wait.on)) {
                    reached.push(wait.on.clone());
                }
                reached
            };
            let moves = |party: &Party| reach(party).iter().any(|it| motion(it) == Motion::Moving);
            let found = knots(&all, |agent| motion(&agent.party()));
            let blamed: Vec<_> = found.iter().map(|knot| match knot { Knot::Circle(waits) => &waits[0].on, Knot::Gone(wait) | Knot::Idle(wait) => &wait.on }).collect();
            prop_assert!(!blamed.iter().any(|party| moves(party)));
            for wait in &all {
                prop_assert!(moves(&wait.on) || reach(&wait.on).iter().any(|party| blamed.contains(&party)));
            }
        }
    }
}
