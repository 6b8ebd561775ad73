use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;
use crate::domain::Ledger;

fn name(text: &str) -> Resource {
    text.parse().unwrap()
}

/// A ledger, its journal, a clock, and what each claimant is doing.
#[derive(Default)]
struct Rig {
    ledger: Ledger,
    journal: Vec<String>,
    terms: Terms,
    now: Timestamp,
    doing: BTreeMap<Party, Claimant>,
}

impl Rig {
    fn new() -> Self {
        let terms = json!({"default": {"ttl": 60}, "GPU": {"capacity": 2}, "bare": null});
        Self { terms: serde_json::from_value(terms).unwrap(), ..Self::default() }
    }

    fn claimant(&self, claim: &Claim) -> Claimant {
        self.doing.get(&claim.by).copied().unwrap_or(Claimant::FreeSince(Timestamp::MIN))
    }

    fn record(&mut self, fact: Fact) {
        self.journal.push(serde_json::to_string(&fact).unwrap());
        self.ledger.apply(fact);
    }

    fn turn(&self) -> Option<Turn> {
        self.ledger.claims.next_turn(self.now, &self.terms, |claim| self.claimant(claim))
    }

    fn settle(&mut self) {
        while let Some(turn) = self.turn() {
            self.record(turn.fact());
        }
    }

    fn ask(&mut self, by: &str, resource: &str) {
        let (resource, by) = (name(resource), by.parse().unwrap());
        let claim = match self.ledger.claims.get(&resource, &by) {
            Some(known) if known.is_held() => known.leased(self.now),
            Some(known) => known.clone(),
            None => Claim {
                resource,
                by,
                launch: None,
                purpose: String::new(),
                ttl: None,
                asked: self.now,
                lease: None,
            },
        };
        self.record(Fact::Claim(claim));
    }

    fn release(&mut self, by: &str, resource: &str) {
        self.record(Fact::Unclaimed { resource: name(resource), by: by.parse().unwrap() });
    }

    fn set(&mut self, by: &str, doing: Claimant) {
        self.doing.insert(by.parse().unwrap(), doing);
    }

    fn wait(&mut self, seconds: u64) {
        self.now = Span::seconds(seconds).after(self.now);
    }

    /// Who holds something once all has settled.
    fn holders(&mut self) -> Vec<&str> {
        self.settle();
        self.ledger.claims.iter().filter(|claim| claim.is_held()).map(|claim| claim.by.short()).collect()
    }
}

#[test]
fn a_name_has_one_spelling() {
    for (written, meant) in [
        (" Staging/DB ", "staging/db"),
        ("ZONE: ./src//Api/", "zone:src/Api"),
        ("zone:src/db/../api/**", "zone:src/api"),
        ("zone:**", "zone:."),
        ("zone:engine:./src/", "zone:engine:src"),
        ("zone:/srv//data", "zone:/srv/data"),
    ] {
        assert_eq!(name(written).as_str(), meant);
    }
    for wrong in ["", " ", "a\nb", "zone:", "zone:../x", "zone:src/*.rs", &"x".repeat(301)] {
        assert!(wrong.parse::<Resource>().is_err(), "{wrong:?}");
    }
    assert_eq!(name("zone:/p/shop/src").within([std::path::Path::new("/p/shop")]), name("zone:src"));
}

#[test]
fn zones_overlap_by_whole_segments() {
    for (a, b, overlap) in [
        ("zone:src", "zone:src/api/x.rs", true),
        ("zone:src/api", "zone:src/api2", false),
        ("zone:.", "zone:docs", true),
        ("zone:.", "zone:engine:src", false),
        ("zone:engine:", "zone:engine:src", true),
        ("zone:src", "zone:engine:src", false),
        ("zone:src", "src", false),
        ("staging", "staging/db", false),
    ] {
        assert_eq!((name(a).overlaps(&name(b)), name(b).overlaps(&name(a))), (overlap, overlap), "{a} {b}");
    }
}

#[test]
fn a_lease_runs_only_while_its_holder_could_renew_it() {
    let mut rig = Rig::new();
    rig.ask("a", "staging");
    rig.ask("b", "staging");
    rig.set("a", Claimant::Busy);
    rig.settle();
    rig.wait(900);
    assert_eq!(rig.holders(), ["a"]);
    rig.set("a", Claimant::FreeSince(rig.now));
    rig.wait(59);
    assert_eq!(rig.holders(), ["a"]);
    rig.wait(1);
    assert_eq!(rig.holders(), ["b"]);
}

#[test]
fn the_operators_lease_does_not_lapse_and_needs_no_timer() {
    let mut rig = Rig::new();
    rig.ask("operator", "staging");
    rig.settle();
    rig.wait(86400);
    assert_eq!(rig.holders(), ["operator"]);
    assert_eq!(rig.ledger.claims.deadline(rig.now, &rig.terms, |claim| rig.claimant(claim)), None);
}

#[test]
fn small_zones_cannot_starve_a_large_one() {
    let mut rig = Rig::new();
    for (by, zone) in [("a", "zone:src/api"), ("b", "zone:src"), ("c", "zone:src/db"), ("d", "zone:docs")] {
        rig.ask(by, zone);
    }
    assert_eq!(rig.holders(), ["a", "d"]);
    rig.release("a", "zone:src/api");
    assert_eq!(rig.holders(), ["b", "d"]);
    rig.ask("b", "zone:src/db/pool.rs");
    assert_eq!(rig.holders(), ["b", "d", "b"], "a part of one's own zone is granted at once");
}

const PARTIES: [&str; 5] = ["a", "b", "c", "d", "operator"];
const RESOURCES: [&str; 6] = ["staging", "gpu", "zone:.", "zone:src", "zone:src/api", "zone:src/db"];

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_name_is_read_back_as_it_was_stored(text in "(zone:)?[a-cA./:* İ]{0,12}") {
        if let Ok(resource) = text.parse::<Resource>() {
            prop_assert_eq!(resource.as_str().parse(), Ok(resource));
        }
    }

    #[test]
    fn turns_are_exclusive_fair_and_replayable(steps in vec((0..10, 0..5_usize, 0..6_usize, 0..50_u64), 0..80)) {
        let mut rig = Rig::new();
        for (kind, party, resource, seconds) in steps {
            let (by, resource) = (PARTIES[party], RESOURCES[resource]);
            match kind {
                0..5 => rig.ask(by, resource),
                5 => rig.release(by, resource),
                6 => rig.set(by, if seconds < 10 { Claimant::Gone } else { Claimant::Busy }),
                7 => rig.set(by, Claimant::FreeSince(rig.now)),
                _ => rig.wait(seconds),
            }
            while let Some(turn) = rig.turn() {
                let claims = &rig.ledger.claims;
                match &turn {
                    Turn::Lapsed(claim) => {
                        prop_assert_ne!(rig.claimant(claim), Claimant::Busy);
                        prop_assert!(Span::between(claim.lease.unwrap().renewed, rig.now) >= Span::seconds(60));
                    }
                    Turn::Granted(claim) => {
                        let is_own = claims.iter().any(|own| own.by == claim.by && own.is_held() && own.resource.covers(&claim.resource));
                        let mut earlier = claims.iter().take_while(|other| !other.is(&claim.resource, &claim.by));
                        let passed = earlier.any(|other| !other.is_held() && other.by != claim.by && other.resource.overlaps(&claim.resource));
                        prop_assert!(is_own || !passed, "{claim:?} jumped the queue");
                    }
                    Turn::Abandoned(claim) => prop_assert_eq!(rig.claimant(claim), Claimant::Gone),
                }
                rig.record(turn.fact());
            }
            let held = rig.ledger.claims.iter().filter(|claim| claim.is_held());
            for claim in held.clone() {
                let rivals = held.clone().filter(|other| other.by != claim.by && other.resource.overlaps(&claim.resource));
                prop_assert!(rivals.count() <= usize::from(claim.resource == name("gpu")), "{claim:?} is shared");
            }
            let deadline = rig.ledger.claims.deadline(rig.now, &rig.terms, |claim| rig.claimant(claim));
            prop_assert!(deadline.is_none_or(|due| due > rig.now), "the server would spin");
        }

        let mut replayed = Ledger::default();
        rig.journal.iter().for_each(|line| replayed.apply(serde_json::from_str(line).unwrap()));
        prop_assert!(replayed.claims.iter().eq(rig.ledger.claims.iter()));

        // If holders let go, everyone who waits has a turn.
        while rig.ledger.claims.iter().next().is_some() {
            let held = rig.ledger.claims.iter().find(|claim| claim.is_held()).map(Claim::end);
            prop_assert!(held.is_some(), "claims wait while nothing is held");
            rig.record(held.unwrap());
            rig.settle();
        }
    }
}
