//! A seeded simulation of three homes that work, and sync through a real git remote in any order, with crashes.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::offline;
use super::sync::SyncHome;
use crate::app::prelude::{Agent, Caller, Context, Fact, FleetPaths, Lifecycle, Verb};
use crate::app::{CallState, call, erase};
use crate::domain::memory::{self, Memory};
use crate::domain::prelude::{BTreeMap, BTreeSet, Party, Path, Value, json};
use crate::home::volume;
use crate::os::files;
use crate::storage::init;
use crate::{git, team};

const PEOPLE: [&str; 3] = ["ann", "bob", "cy"];

/// Where a sync is cut short.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Crash {
    Never,
    AfterThePush,
    BeforeConcluding,
    /// The state folder's record of the team is lost beforehand.
    Forgetting,
}

fn home_of(root: &Path, person: &str) -> FleetPaths {
    let project = root.join(person);
    fs::create_dir(&project).unwrap();
    for line in [
        "init -q".to_owned(),
        format!("config user.name {person}"),
        format!("config user.email {person}@example.com"),
    ] {
        git::run(&project, line.split(' ')).unwrap();
    }
    let paths = FleetPaths {
        home: project.join(".fleet"),
        state: root.join(format!("{person}-state")),
        project,
        ..FleetPaths::default()
    };
    init::ensure(&paths).unwrap();
    let paths = paths.record().unwrap();
    session(&paths, |cx| {
        for name in ["api", person] {
            let agent = Agent::new(name.parse().unwrap(), "A part".to_owned(), "shell".to_owned(), cx.now);
            cx.record(Fact::Agent(Agent { lifecycle: Lifecycle::Dehydrated, ..agent }));
        }
    });
    paths
}

fn session<T>(paths: &FleetPaths, work: impl FnOnce(&mut Context) -> T) -> T {
    let (mut cx, mut store) = offline::open(paths).unwrap();
    let outcome = work(&mut cx);
    cx.records.take_batch().into_iter().for_each(|batch| store.submit(batch));
    store.finish();
    outcome
}

fn finish(cx: &mut Context, mut state: CallState) -> Value {
    loop {
        state = match state {
            CallState::Done(answer) => return answer.result,
            CallState::Work(work) => work()(cx).unwrap(),
            CallState::Wait(_) => unreachable!("nothing here waits"),
        };
    }
}

fn ask(cx: &mut Context, agent: &str, verb: &str, args: Value) -> Value {
    let state =
        call::run(cx, &Caller { party: agent.parse().unwrap(), ..Caller::OPERATOR }, verb, args).unwrap();
    finish(cx, state)
}

fn sync(paths: &FleetPaths, remote: &Path, crash: Crash) {
    let call = SyncHome { remote: Some(remote.display().to_string()), dry_run: false };
    match crash {
        Crash::Never | Crash::Forgetting => {
            if crash == Crash::Forgetting {
                let _ = fs::remove_dir_all(paths.state.join("team"));
            }
            offline::sync(call, paths, &Party::Operator).unwrap();
        }
        _ => session(paths, |cx| match erase(call.run(&Caller::OPERATOR, cx)).unwrap() {
            CallState::Work(exchange) if crash == Crash::AfterThePush => drop(exchange()),
            state => drop(finish(cx, state)),
        }),
    }
}

/// All that a home has of what is shared, each by a name.
fn shared(paths: &FleetPaths) -> BTreeMap<String, BTreeSet<String>> {
    let read = |file: &Path| fs::read_to_string(file).unwrap_or_default();
    let (memory, spec) =
        (read(&paths.home.join(memory::document(&"api".parse().unwrap()))), paths.home.join("spec.md"));
    let lessons = Memory::parse(&memory)
        .items()
        .map(|item| item.rsplit(") ").next().unwrap().trim().to_owned())
        .collect();
    let issues = files::children(&paths.home.join("issues")).iter().map(|file| read(file)).collect();
    let theirs =
        files::below(&paths.home.join(volume::TEAM)).into_iter().flat_map(|file| volume::parse(&read(&file)));
    let (agents, threads) = session(paths, |cx| {
        let subjects = cx
            .records
            .bus
            .threads()
            .cloned()
            .chain(theirs.map(|(_, thread)| thread))
            .map(|it| it.first().subject.clone());
        (cx.records.roster.iter().map(|agent| agent.prefix.to_string()).collect(), subjects.collect())
    });
    let all = [
        ("lessons", lessons),
        ("issues", issues),
        ("agents", agents),
        ("threads", threads),
        ("spec", [read(&spec)].into()),
    ];
    all.into_iter().map(|(name, texts)| (name.to_owned(), texts)).collect()
}

/// As an operator would: every line of both texts stays.
fn settle_conflicts(paths: &FleetPaths) {
    for path in team::conflicts(&paths.home) {
        let [own, theirs] = [path.clone(), team::theirs(&path)].map(|name| paths.home.join(name));
        let both = fs::read_to_string(&own).unwrap() + &fs::read_to_string(&theirs).unwrap();
        fs::write(own, both.split_inclusive('\n').collect::<BTreeSet<_>>().into_iter().collect::<String>())
            .unwrap();
        fs::remove_file(theirs).unwrap();
    }
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(21), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn three_homes_end_the_same_and_nothing_is_lost(steps in prop::collection::vec((0..3usize, 0..12usize), 30..45)) {
        let folder = tempfile::tempdir().unwrap();
        let (homes, remote) = (PEOPLE.map(|person| home_of(folder.path(), person)), folder.path().join("remote.git"));
        git::run(folder.path(), ["init", "-q", "--bare", "remote.git"]).unwrap();
        let mut written = Vec::new();
        for (number, (who, what)) in steps.into_iter().enumerate() {
            let (paths, mark) = (&homes[who], format!("mark{number}x"));
            let append = |name: &str, start: &str| {
                let before = fs::read_to_string(paths.home.join(name)).ok().filter(|text| text.contains("mark"));
                files::store(&paths.home.join(name), format!("{}{mark}\n", before.as_deref().unwrap_or(start)).as_bytes()).unwrap();
            };
            match what {
                0 | 1 => drop(session(paths, |cx| ask(cx, "api", "save_context", json!({"text": format!("Private notes\n## Lessons\n- {mark}")})))),
                2 => session(paths, |cx| {
                    let sent = ask(cx, "api", "send_message", json!({"to": PEOPLE[who], "subject": mark, "body": "Why?"}));
                    ask(cx, PEOPLE[who], "reply_to_thread", json!({"thread": sent["thread"], "body": "So.", "close": true}));
                }),
                3 => append("spec.md", ""),
                4 => append("issues/slow.md", &format!("Owner: {}\n\n# Slow\n", PEOPLE[who])),
                5 => settle_conflicts(paths),
                _ => sync(paths, &remote, [Crash::AfterThePush, Crash::AfterThePush, Crash::BeforeConcluding, Crash::Forgetting, Crash::Never, Crash::Never][what - 6]),
            }
            written.extend((what < 5).then_some(mark));
        }
        for paths in homes.iter().cycle().take(9) {
            sync(paths, &remote, Crash::Never);
            while !team::conflicts(&paths.home).is_empty() {
                settle_conflicts(paths);
                sync(paths, &remote, Crash::Never);
            }
        }
        let [ann, bob, cy] = homes.each_ref().map(shared);
        prop_assert_eq!(&ann, &bob);
        prop_assert_eq!(&ann, &cy);
        prop_assert_eq!(ann["agents"].len(), 4);
        let all = format!("{ann:?}");
        prop_assert!(written.iter().all(|mark| all.contains(mark)), "{written:?} in {all}");
        let history = git::run(&remote, ["--git-dir=.", "log", "-p", team::BRANCH]).unwrap();
        prop_assert!(!history.contains("Private notes"));
    }
}
