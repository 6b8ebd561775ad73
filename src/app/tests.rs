//! What holds across features: which part may name which, and what is left under a name that no agent has.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use super::{FEATURES, catalog};
use crate::os::files::below;

/// The modules directly below `parent` that the code in `folder` names, tests apart.
fn named(folder: &str, parent: &str) -> BTreeSet<String> {
    let path = Regex::new(&format!(r"\b{parent}::(\{{[^;]*\}}|\w+)")).unwrap();
    let first_word = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let mut names = BTreeSet::new();
    for file in below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)) {
        if file.extension().is_some_and(|end| end == "rs")
            && !file.ends_with("tests.rs")
            && !file.parent().unwrap().ends_with("tests")
            && !file.ends_with("simulation.rs")
        {
            let text = std::fs::read_to_string(file).unwrap();
            for found in path.captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
                names.extend(first_word.captures_iter(&found[1]).map(|word| word[1].to_owned()));
            }
        }
    }
    names
}

#[test]
fn a_feature_names_only_those_below_it_and_the_kernel_names_none() {
    let order: Vec<&str> = ["kernel"].into_iter().chain(FEATURES.iter().map(|(name, _)| *name)).collect();
    assert!(named("app/merge", "app").contains("mail"));
    for (place, name) in order.iter().enumerate() {
        let uses = named(&format!("app/{name}"), "app");
        let above: Vec<_> = order[place + 1..].iter().filter(|other| uses.contains(**other)).collect();
        assert!(above.is_empty(), "{name} names {above:?}");
    }
}

#[test]
fn a_verbs_constants_name_only_arguments_that_it_has() {
    for verb in catalog() {
        let (schema, witnessed) = ((verb.schema)(), verb.witness.map_or(&[][..], |(_, names)| names));
        for name in [verb.architect_args, verb.plain_args, witnessed].concat() {
            assert!(schema["properties"].get(name).is_some(), "{} has no {name}", verb.name);
        }
    }
}

mod lost_names {
    use std::fs;

    use tempfile::TempDir;

    use crate::app::prelude::*;
    use crate::app::{Presence, Records, Work, call, checkouts, ownership};
    use crate::domain::{Ledger, Size};

    fn api() -> Prefix {
        "api".parse().unwrap()
    }

    /// A fleet whose one agent is `api`, and whose workers run only when told to.
    fn fleet() -> (Context, TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let [project, home, state] = ["shop", "home", "state"].map(|name| folder.path().join(name));
        fs::create_dir(&project).unwrap();
        let paths = FleetPaths { project, home, state, ..FleetPaths::default() };
        let presence = Presence::new(Timestamp::now(), 0, Size { cols: 80, rows: 24 }, Default::default());
        let mut cx = Context::new(paths, Records::new(Ledger::default(), Default::default()), presence);
        let agent = Agent::new(api(), "Its part".to_owned(), "shell".to_owned(), cx.now);
        cx.record(Fact::Agent(Agent { lifecycle: Lifecycle::Exited, isolated: true, ..agent }));
        (cx, folder)
    }

    /// The ways in which `api` stops naming an agent.
    fn losses() -> [Fact; 2] {
        [Fact::AgentRenamed { from: api(), to: "web".parse().unwrap() }, Fact::AgentRemoved { prefix: api() }]
    }

    /// The work that `begin` hands to workers.
    fn work_of(cx: &mut Context, begin: impl FnOnce(&mut Context)) -> Vec<Work> {
        cx.take_effects();
        begin(cx);
        let work = |effect: Effect| if let Effect::Work(work) = effect { Some(work) } else { None };
        cx.take_effects().into_iter().filter_map(work).collect()
    }

    fn finish(cx: &mut Context, all: Vec<Work>) {
        for work in all {
            assert!(work()(cx).is_ok());
        }
    }

    #[test]
    fn the_git_panel_keeps_nothing_of_an_agent_that_was_renamed_or_removed() {
        let look = |cx: &mut Context| {
            assert!(call::run(cx, &Caller::OPERATOR, "refresh_git_panel", json!({})).is_ok());
        };
        for loss in losses() {
            let (mut cx, _folder) = fleet();
            let is_shown = |cx: &Context| cx.state.checkouts.of(&api().party()).is_some();
            checkouts::mark_stale(&mut cx, Some(&api()));
            let first = work_of(&mut cx, look);
            finish(&mut cx, first);
            assert!(is_shown(&cx));

            checkouts::mark_stale(&mut cx, Some(&api()));
            let under_way = work_of(&mut cx, look);
            checkouts::mark_stale(&mut cx, Some(&api()));
            cx.record(loss);
            assert!(!is_shown(&cx));
            finish(&mut cx, under_way);
            assert!(!is_shown(&cx), "a look that was under way");
            while cx.state.checkouts.wants_a_look(&cx.timeline) {
                let next = work_of(&mut cx, look);
                finish(&mut cx, next);
            }
            assert!(!is_shown(&cx), "a look that was queued");
        }
    }

    #[test]
    fn a_check_leaves_no_need_under_the_name_of_an_agent_that_was_renamed_or_removed() {
        let check = |cx: &mut Context| ownership::after_tool(cx, &api(), true);
        for loss in losses() {
            let (mut cx, _folder) = fleet();
            let is_listed = |cx: &Context| cx.needs().iter().any(|need| need.id == "check:api-");
            // Git refuses this checkout, so every check fails.
            fs::write(cx.paths.project.join(".git"), "broken\n").unwrap();
            let first = work_of(&mut cx, check);
            finish(&mut cx, first);
            assert!(is_listed(&cx));

            let under_way = work_of(&mut cx, check);
            cx.record(loss);
            assert!(!is_listed(&cx));
            // The hook that waited for the check ends under the old name.
            ownership::take_notices(&mut cx, &api());
            finish(&mut cx, under_way);
            assert!(!is_listed(&cx), "a check that was under way");
        }
    }
}
