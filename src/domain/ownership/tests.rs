use std::sync::Arc;

use super::*;

fn path(text: &str) -> RepoPath {
    text.parse().unwrap()
}

fn map(owners: &[(&str, &str)]) -> Map {
    let entry = |(owner, pattern): &(&str, &str)| Entry {
        owner: owner.parse().unwrap(),
        pattern: pattern.parse().unwrap(),
        place: "here".into(),
    };
    let rule = Rule::new(
        vec!["src/**".parse().unwrap()],
        vec!["src/os/".parse().unwrap()],
        Some("spawn".into()),
        "No.".into(),
        "here".into(),
    );
    Map::new(owners.iter().map(entry).collect(), vec!["*.lock".parse().unwrap()], vec![rule.unwrap()])
}

fn policy() -> Policy {
    Policy {
        map: Arc::new(map(&[
            ("api", "src/api/**"),
            ("db", "src/db/**"),
            ("db", "src/api/sql/"),
            ("web", "web/"),
        ])),
        coordinator: Prefix::overview(),
        spawned: Some(["api", "db", "ops"].map(|name| name.parse().unwrap()).into()),
        grants: Vec::new(),
    }
}

fn kinds(judge: &Policy, author: &str, changes: &[Change]) -> Vec<BreachKind> {
    judge.check(&author.parse().unwrap(), changes).iter().map(|breach| breach.kind).collect()
}

#[test]
fn patterns_match_as_in_gitignore() {
    for (pattern, text, expected) in [
        ("src/api/**", "src/api/a/b.rs", true),
        ("src/api/**", "src/apiary/b.rs", false),
        ("src/api", "src/api/b.rs", true),
        ("src/api", "lib/src/api/b.rs", false),
        ("./src/*.rs", "src/a.rs", true),
        ("src/*.rs", "src/a/b.rs", false),
        ("migrations/", "db/migrations/1.sql", true),
        ("migrations/", "migrations", false),
        ("/Makefile", "sub/Makefile", false),
        ("*.lock", "a/Cargo.lock", true),
        ("**/sql/*.sql", "a/b/sql/x.sql", true),
        ("engine:src/**", "engine:src/lib.rs", true),
        ("engine:src/**", "src/lib.rs", false),
        ("src/**", "engine:src/lib.rs", false),
        ("*", "", false),
    ] {
        assert_eq!(pattern.parse::<Pattern>().unwrap().matches(&path(text)), expected, "{pattern} {text}");
    }
    for wrong in ["", "!src", "#x", "../x", "src/[a"] {
        assert!(wrong.parse::<Pattern>().is_err(), "{wrong}");
    }
}

#[test]
fn an_exact_pattern_matches_its_odd_name_alone() {
    for name in ["pages/[id].tsx", "a b/{x}*.rs ", "!top", "#top"] {
        let exact: Pattern = Pattern::exactly(&path(name)).to_string().into();
        assert!(exact.matches(&path(name)), "{exact}");
        assert!(
            !exact.matches(&path("pages/i.tsx")) && !exact.matches(&path(&format!("deep/{name}"))),
            "{exact}"
        );
    }
}

#[test]
fn the_most_specific_pattern_wins_and_a_tie_goes_by_the_alphabet() {
    let map = map(&[
        ("z", "src/**"),
        ("y", "src/api/**"),
        ("x", "**/*.generated.sql"),
        ("w", "src/api/*.sql"),
        ("b", "doc/"),
        ("a", "doc/"),
    ]);
    for (text, owner) in [
        ("src/a.rs", "z-"),
        ("src/api/a.rs", "y-"),
        ("src/api/a.generated.sql", "w-"),
        ("src/a.generated.sql", "z-"),
        ("doc/a", "a-"),
    ] {
        assert_eq!(map.owner_of(&path(text)).unwrap().0.as_str(), owner, "{text}");
    }
    assert_eq!(map.owner_of(&path("src/api/Cargo.lock")), None);
}

#[test]
fn only_another_spawned_agents_path_is_foreign() {
    let touch = |author, text| kinds(&policy(), author, &[Change::of(path(text))]);
    assert_eq!(touch("api", "src/api/../db/pool.rs"), [BreachKind::Foreign]);
    assert_eq!(touch("api", "ownership.yaml"), [BreachKind::Protected]);
    for (author, text) in
        [("api", "src/api/a.rs"), ("api", "README.md"), ("api", "web/a.js"), ("api", "src/db/x.lock")]
    {
        assert_eq!(touch(author, text), [], "{text}");
    }
    for author in ["overview", "operator"] {
        assert_eq!([touch(author, "src/db/pool.rs"), touch(author, "ownership.yaml")], [[], []]);
    }
}

#[test]
fn a_grant_lends_no_more_than_its_giver_owns() {
    let grant = |from: &str| Grant {
        id: String::new(),
        from: from.parse().unwrap(),
        to: "ops".parse().unwrap(),
        paths: vec!["**".parse().unwrap()],
        since: jiff::Timestamp::UNIX_EPOCH,
        conditions: None,
    };
    let changes = ["src/api/a.rs", "src/api/sql/q.sql", "ownership.yaml"].map(|text| Change::of(path(text)));
    let with = |from| kinds(&Policy { grants: vec![grant(from)], ..policy() }, "ops", &changes);
    assert_eq!(with("api"), [BreachKind::Foreign, BreachKind::Protected]);
    assert_eq!(with("operator"), [BreachKind::Protected]);
}

#[test]
fn a_rule_holds_for_everyone_and_only_for_new_lines() {
    let count = |changes: &[(&str, &str, &str)]| {
        let changes: Vec<_> =
            changes.iter().map(|(text, old, new)| Change::between(path(text), old, new)).collect();
        kinds(&policy(), "operator", &changes).len()
    };
    assert_eq!(count(&[("src/a.lock", "", "spawn()")]), 1);
    assert_eq!(count(&[("src/a.rs", "spawn()", "spawn()\nspawn()")]), 1);
    assert_eq!(count(&[("src/a.rs", "spawn()\nx", "y\n    spawn()")]), 0);
    assert_eq!(count(&[("src/a.rs", "spawn()", ""), ("src/b.rs", "", "spawn()")]), 0);
    assert_eq!(count(&[("src/os/a.rs", "spawn()", ""), ("src/b.rs", "", "spawn()")]), 1);
    assert_eq!(count(&[("src/os/a.rs", "", "spawn()"), ("doc/a", "", "spawn()")]), 0);
}
