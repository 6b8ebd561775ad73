use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::domain::bus::{Message, MessageId};

const NAMES: [&str; 4] = ["api-", "db-", "web-", "store-"];

fn site(folder: &Path, state: &str) -> FleetPaths {
    fs::create_dir_all(folder.join(state)).unwrap();
    FleetPaths { home: folder.join("home"), state: folder.join(state), ..FleetPaths::default() }
}

fn write(paths: &FleetPaths, pen: &mut Pen, fact: &Fact) {
    let line = pen.line(fact, Timestamp::now()).unwrap();
    files::append_lines(&paths.home.join(place_of(&line)), format!("{line}\n").as_bytes()).unwrap();
}

fn fact(value: Value) -> Fact {
    serde_json::from_value(value).unwrap()
}

fn agent(name: &str, lifecycle: &str) -> Fact {
    fact(json!({
        "fact": "agent", "prefix": name, "responsibility": "", "lifecycle": lifecycle, "harness": "shell",
        "isolated": false, "color": 0, "created": Timestamp::UNIX_EPOCH,
    }))
}

/// Something that could happen next, chosen by three numbers.
fn happening(
    ledger: &Ledger,
    filed: &mut Vec<crate::domain::bus::Thread>,
    [kind, one, other]: [usize; 3],
) -> Option<Fact> {
    let (from, to) = (NAMES[one % 4], NAMES[other % 4]);
    let thread = ledger.bus.threads().nth(one % ledger.bus.threads().len().max(1));
    let ids: Vec<&MessageId> =
        thread.iter().flat_map(|it| it.messages()).map(|it: &Message| &it.id).collect();
    let id = MessageId::of(&[&ledger.bus.serial().to_string()]);
    let sent = |thread: &MessageId| {
        let priority = ["urgent", "normal", "low", "info"][other / 4 % 4];
        json!({
            "fact": "sent", "id": id, "thread": thread, "from": from, "to": to, "recipients": [to], "priority": priority,
            "date": Timestamp::now(), "verified": true, "closing": other % 3 == 0,
        })
    };
    Some(match kind % 13 {
        0..3 => fact(sent(&id)),
        3 => fact(sent(thread?.id())),
        4 | 5 => fact(json!({"fact": "delivered", "to": thread?.first().recipients.first()?, "ids": ids})),
        6 => fact(json!({"fact": "closed", "thread": thread?.id(), "by": from})),
        7 => fact(
            json!({"fact": "readdressed", "ids": ids, "from": thread?.first().recipients.first()?, "to": to}),
        ),
        8 => {
            let fit = ledger.bus.fit_to_file(other % 3);
            filed.extend(fit.iter().copied().cloned());
            Fact::Filed { threads: fit.iter().map(|it| it.id().clone()).collect() }
        }
        9 => Fact::Recalled { thread: filed.pop()? },
        10 => fact(json!({"fact": "agent_renamed", "from": from, "to": to})),
        11 if other % 2 == 0 => fact(json!({"fact": "agent_removed", "prefix": from})),
        11 => agent(from, "live"),
        _ => fact(json!({"fact": "reminded", "ids": ids})),
    })
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_snapshot_and_the_tail_equal_a_full_replay(steps in prop::collection::vec(any::<[u8; 4]>(), 40..120)) {
        let folder = tempfile::tempdir().unwrap();
        let paths = site(folder.path(), "state");
        // It has tasks, hand-ins, claims, grants, sessions and wakes.
        let old = fs::read("tests/fixtures/format-1/home/state/box.jsonl").unwrap();
        files::store(&paths.home.join("state/box.jsonl"), &old).unwrap();
        let (mut pen, mut ledger, mut filed) = (open(&paths, &[]).unwrap().pen, load(&paths).unwrap(), Vec::new());
        for [kind, one, other, then] in steps {
            if let Some(fact) = happening(&ledger, &mut filed, [kind, one, other].map(usize::from)) {
                write(&paths, &mut pen, &fact);
                ledger.apply(fact);
            }
            match then % 12 {
                0 | 1 => {
                    snapshot::renew(&paths).unwrap();
                    prop_assert!(snapshot::watermark(&Streams::list(&paths, &[])).is_some());
                }
                2 => pen = open(&paths, &[]).unwrap().pen,
                _ => {}
            }
        }
        let resumed = json!(load(&paths).unwrap());
        let _ = fs::remove_file(paths.state.join("snapshot.jsonl"));
        prop_assert_eq!(&resumed, &json!(load(&paths).unwrap()));
        prop_assert_eq!(resumed, json!(ledger));
    }
}

#[test]
fn a_snapshot_is_void_once_what_it_covers_has_been_edited() {
    let folder = tempfile::tempdir().unwrap();
    let paths = site(folder.path(), "state");
    let mut pen = open(&paths, &[]).unwrap().pen;
    (0..20).for_each(|number| write(&paths, &mut pen, &agent(&format!("a{number}"), "live")));
    for (segment, name) in all(&paths.home).into_iter().zip(["a3-", "a18-"]) {
        snapshot::renew(&paths).unwrap();
        let (file, new) = (paths.home.join(segment), format!("longer-{name}"));
        fs::write(&file, fs::read_to_string(&file).unwrap().replace(name, &new)).unwrap();
        assert!(load(&paths).unwrap().roster.get(&new.parse().unwrap()).is_some(), "{name}");
    }
}

#[test]
fn a_second_writer_inherits_what_was_there_and_then_neither_hears_of_the_others_agents() {
    let folder = tempfile::tempdir().unwrap();
    let [desk, laptop] = ["desk", "laptop"].map(|name| site(folder.path(), name));
    let lifecycle =
        |paths| load(paths).unwrap().roster.iter().map(|it| json!(it.lifecycle)).collect::<Value>();
    let mut at_desk = open(&desk, &[]).unwrap().pen;
    write(&desk, &mut at_desk, &agent("api", "live"));
    write(&laptop, &mut open(&laptop, &[]).unwrap().pen, &agent("api", "exited"));
    write(&desk, &mut at_desk, &agent("db", "live"));
    assert_eq!([lifecycle(&desk), lifecycle(&laptop)], [json!(["live", "live"]), json!(["exited"])]);
}
