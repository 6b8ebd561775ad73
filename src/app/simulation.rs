//! A seeded simulation of the bus: the real verbs, store and journal, with crashes and hooks that get lost.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::mpsc;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::app::{CallState, Caller, Context, Presence, Records, delivery, mail};
use crate::domain::bus::MessageId;
use crate::domain::{Party, Size};
use crate::home::paths::FleetPaths;
use crate::storage::store::{Store, Stored};
use crate::storage::{init, journal};

const AGENTS: [&str; 3] = ["a-", "b-", "c-"];

/// Small, so that a queue takes several hooks to empty.
const HOOK_LIMIT: usize = 900;

/// How far a hook, or a call of `check_inbox`, gets.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    LostBeforeTheModel,
    LostBeforeConfirming,
    Confirmed,
}

#[derive(Clone, Debug)]
enum Happening {
    Send {
        from: usize,
        to: &'static str,
        priority: &'static str,
    },
    Take {
        agent: usize,
        by_hook: bool,
        fate: Fate,
    },
    /// What was recorded reaches the log, and its calls are answered.
    Flush,
    /// The power fails: of what the home gained since the last start, this many bytes of each segment are left.
    Crash {
        kept: usize,
    },
}

fn happenings() -> impl Strategy<Value = Vec<Happening>> {
    use prop::sample::select;
    let send = (
        0..3usize,
        select(vec!["a-", "b-", "c-", "all"]),
        select(vec!["urgent", "normal", "normal", "low", "info"]),
    );
    let fate = select(vec![Fate::LostBeforeTheModel, Fate::LostBeforeConfirming, Fate::Confirmed]);
    let one = prop_oneof![
        8 => send.prop_map(|(from, to, priority)| Happening::Send { from, to, priority }),
        6 => (0..3usize, any::<bool>(), fate).prop_map(|(agent, by_hook, fate)| Happening::Take { agent, by_hook, fate }),
        4 => Just(Happening::Flush),
        1 => (0..2000usize).prop_map(|kept| Happening::Crash { kept }),
    ];
    prop::collection::vec(one, 60..120)
}

/// Messages by sender, recipient and priority.
type Lanes = BTreeMap<(String, String, String), Vec<MessageId>>;

struct Server {
    cx: Context,
    store: Store,
    reports: mpsc::Receiver<Stored>,
    /// The log, as it was when last it was synced; and how long each file of the journal was at the start.
    log: Vec<u8>,
    lengths: BTreeMap<PathBuf, usize>,
}

impl Server {
    fn start(paths: &FleetPaths) -> Self {
        let (sender, reports) = mpsc::channel();
        let log = fs::read(paths.state.join("writes.jsonl")).unwrap_or_default();
        let length = |file: &PathBuf| fs::read(paths.home.join(file)).unwrap().len();
        let lengths =
            journal::all(&paths.home).into_iter().map(|file| (file.clone(), length(&file))).collect();
        let (store, _) = Store::open(paths, move |report| drop(sender.send(report)));
        let journal::Opened { ledger, pen, faults } = journal::open(paths, &[]).unwrap();
        assert_eq!(faults, []);
        let size = Size { cols: 80, rows: 24 };
        let presence = Presence::new(Timestamp::now(), 0, size, Default::default());
        let cx = Context::new(paths.clone(), Records::new(ledger, pen), presence);
        Self { cx, store, reports, log, lengths }
    }

    fn call(&mut self, agent: &str, verb: &str, args: Value) -> crate::wire::Answer {
        self.cx.now = Timestamp::now();
        let caller = Caller { party: agent.parse().unwrap(), ..Caller::OPERATOR };
        match super::call::run(&mut self.cx, &caller, verb, args).unwrap() {
            CallState::Done(answer) => answer,
            _ => unreachable!("mail is answered at once"),
        }
    }

    fn flush(&mut self) {
        let Some(batch) = self.cx.records.take_batch() else { return };
        self.log.extend(crate::os::channel::line(&batch).unwrap());
        self.store.submit(batch);
        self.reports.iter().find(|report| report.tried == self.store.submitted()).unwrap().logged.unwrap();
    }

    /// Leaves the disk as a power cut may: with the log whole, the journal torn and new files empty.
    fn crash(self, kept: usize) {
        let paths = &self.cx.paths;
        self.store.finish();
        fs::write(paths.state.join("writes.jsonl"), &self.log).unwrap();
        for file in journal::all(&paths.home) {
            let (bytes, synced) =
                (fs::read(paths.home.join(&file)).unwrap(), self.lengths.get(&file).unwrap_or(&0));
            fs::write(paths.home.join(&file), &bytes[..bytes.len().min(synced + kept)]).unwrap();
        }
        for file in fs::read_dir(paths.home.join("channel/inbox")).unwrap().flatten().step_by(2) {
            fs::write(file.path(), "").unwrap();
        }
    }

    /// Gives an agent its mail, and says whether there was any.
    fn take(&mut self, agent: &str, by_hook: bool, fate: Fate, seen: &mut Lanes) -> bool {
        let party: Party = agent.parse().unwrap();
        let ids = match by_hook {
            true => delivery::parcel(&self.cx, &party, HOOK_LIMIT).ids,
            false => self.call(agent, "check_inbox", json!({})).receipt,
        };
        for id in ids.iter().filter(|_| fate != Fate::LostBeforeTheModel) {
            let message = &self.cx.records.bus.post(id).unwrap().message;
            assert_eq!(message.body, "Text");
            let lane = seen
                .entry((message.from.as_str().to_owned(), agent.into(), message.priority.to_string()))
                .or_default();
            // A repeat carries the same id, by which the model knows it.
            lane.extend((!lane.contains(id)).then(|| id.clone()));
        }
        if fate == Fate::Confirmed {
            mail::confirm(&mut self.cx, &party, &ids);
        }
        !ids.is_empty()
    }
}

fn site_with_agents(folder: &std::path::Path) -> FleetPaths {
    let (home, state) = (folder.join("home"), folder.join("state"));
    let paths = FleetPaths { project: folder.to_owned(), home, state, ..FleetPaths::default() };
    init::ensure(&paths).unwrap();

    fs::write(paths.home.join("fleet.yaml"), "limits: {rounds: 0, calls: 0}").unwrap();
    let record = |prefix| {
        let time = "2026-01-01T00:00:00Z";
        let agent = json!({
            "v": 1, "at": time, "fact": "agent", "prefix": prefix, "responsibility": "", "lifecycle": "live",
            "harness": "shell", "isolated": false, "color": 0, "created": time,
        });
        format!("{agent}\n")
    };
    fs::write(paths.home.join("state/box.jsonl"), AGENTS.map(record).concat()).unwrap();
    paths
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_that_was_acknowledged_is_lost_or_reordered(happenings in happenings()) {
        let folder = tempfile::tempdir().unwrap();
        let paths = site_with_agents(folder.path());
        let mut server = Server::start(&paths);
        let (mut acknowledged, mut unanswered, mut seen) = (Lanes::new(), Vec::new(), Lanes::new());
        for happening in happenings.into_iter().chain([Happening::Flush, Happening::Crash { kept: 0 }]) {
            match happening {
                Happening::Send { from, to, priority } => {
                    let args = json!({"to": to, "subject": "Hi", "body": "Text", "priority": priority});
                    let id = MessageId::parse(server.call(AGENTS[from], "send_message", args).result["id"].as_str().unwrap());
                    for recipient in AGENTS.into_iter().filter(|name| *name == to || (to == "all" && *name != AGENTS[from])) {
                        unanswered.push(((AGENTS[from].into(), recipient.into(), priority.into()), id.clone().unwrap()));
                    }
                }
                Happening::Take { agent, by_hook, fate } => drop(server.take(AGENTS[agent], by_hook, fate, &mut seen)),
                Happening::Flush => {
                    server.flush();
                    unanswered.drain(..).for_each(|(lane, id)| acknowledged.entry(lane).or_default().push(id));
                }
                Happening::Crash { kept } => {
                    // Their senders were told nothing, and so were promised nothing.
                    for (lane, id) in unanswered.drain(..) {
                        seen.entry(lane).or_default().retain(|other| *other != id);
                    }
                    server.crash(kept);
                    server = Server::start(&paths);
                }
            }
        }
        for agent in AGENTS {
            while server.take(agent, true, Fate::Confirmed, &mut seen) || server.take(agent, false, Fate::Confirmed, &mut seen) {}
        }
        server.store.finish();
        seen.retain(|_, lane| !lane.is_empty());
        prop_assert_eq!(seen, acknowledged);
    }
}
