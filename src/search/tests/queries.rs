use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::search::catalog::Catalog;
use crate::search::document::Document;
use crate::search::fuzzy::{MATCHER, Term};
use crate::search::sketch::Sketch;
use crate::search::{Index, rank};

fn index(files: &[(&str, &str)]) -> Index {
    Index::new(files.iter().map(|(path, text)| Arc::new(Document::new(path, text))).collect(), 1)
}

fn found(index: &Index, query: &str) -> Vec<String> {
    index.search(query, 10).into_iter().map(|hit| hit.path).collect()
}

fn marked(text: &str, indices: &[u32]) -> String {
    indices.iter().map(|index| text.chars().nth(*index as usize).unwrap()).collect()
}

#[test]
fn paths_and_headings_match_fuzzily() {
    let index = index(&[
        ("home:spéc.md", "---\ntitle: x\n---\n# Shop\n```\n# not paging\n```\n## `Paging` rules\n"),
        ("docs/paging.md", "text"),
        ("notes.txt", "# paging"),
    ]);
    let labels = |query| index.fuzzy(query, 10).into_iter().map(|found| found.label).collect::<Vec<_>>();
    assert_eq!(labels(""), ["docs/paging.md", "home:spéc.md", "notes.txt"]);
    assert_eq!(labels("PAGNG").len(), 2);
    assert_eq!(labels("spec"), ["home:spéc.md"]);
    let [both] = &index.fuzzy("rules spec", 10)[..] else { panic!("not one match") };
    assert_eq!((both.heading.as_deref(), both.line), (Some("Paging rules"), 8));
    assert_eq!(marked(&both.label, &both.indices), "spécrules");
    assert_eq!((index.fuzzy("", 2).len(), index.fuzzy("s", 0).len()), (2, 0));
}

#[test]
fn a_picker_gets_the_best_first_and_all_for_no_query() {
    let items = ["deploy-", "db-admin", "db-", "e\u{301} db"];
    assert_eq!(rank("db", &items), [(2, vec![0, 1]), (3, vec![3, 4]), (1, vec![0, 1])]);
    assert_eq!(rank(" ", &items).iter().map(|found| found.0).collect::<Vec<_>>(), [0, 1, 2, 3]);
}

#[test]
fn words_are_found_in_any_case_accent_and_script() {
    let index = index(&[
        ("fr.md", "Le Café de la Straße, à Łódź"),
        ("nfd.md", "re\u{301}sume\u{301}"),
        ("ru.md", "Приёмка задачи"),
        ("ja.md", "東京都のdatabase接続"),
        ("ko.md", "데이터베이스를 연결"),
    ]);
    for (queries, path) in [
        ("cafe CAFÉ strasse lodz", "fr.md"),
        ("résumé resumes", "nfd.md"),
        ("приемка ЗАДАЧ", "ru.md"),
        ("京都 東京都 続 database", "ja.md"),
        ("데이터베이스", "ko.md"),
    ] {
        queries.split(' ').for_each(|query| assert_eq!(found(&index, query), [path], "{query}"));
    }
    for query in ["", "\"*(", "京東", "ca"] {
        assert_eq!(found(&index, query), [""; 0], "{query}");
    }
}

#[test]
fn titles_and_words_that_stand_together_rank_higher() {
    let index = index(&[
        ("a.md", "# Notes\nthe pool\nis a connection"),
        ("b.md", "# Notes\nthe is\na connection pool"),
        ("c.md", "# Connection pool\nthe notes is a"),
        ("d.md", "# Notes\nonly a pool"),
    ]);
    assert_eq!(found(&index, "connection pool"), ["c.md", "b.md", "a.md"]);
    assert_eq!(found(&index, "why only pool")[0], "d.md", "with no full match, the nearest");
}

#[test]
fn a_hit_shows_its_line_harmlessly() {
    let text = format!("# A\x1b[2J title\n\n{}the\x07needle {}", "é ".repeat(300), "x ".repeat(300));
    let hit = index(&[("a.md", &text)]).search("needle", 1).remove(0);
    assert_eq!((hit.line, hit.title.as_str()), (3, "A [2J title"));
    assert!(hit.snippet.starts_with("...") && hit.snippet.contains("é the needle x"), "{}", hit.snippet);
    assert!(hit.snippet.chars().count() < 210);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_limit_only_cuts_the_full_ranking_short(
        files in prop::collection::vec(("[abé/]{1,6}\\.md", "(# [abB é-]{1,8}\n){0,4}"), 1..12),
        query in "[ab]{1,3}( [abé]{1,2})?",
        limit in 0..6usize,
        parts in 1..4usize,
    ) {
        let documents: Vec<_> = files.iter().map(|(path, text)| Arc::new(Document::new(path, text))).collect();
        let mut all = Catalog::in_parts(&documents, 1).find(&documents, &query, usize::MAX);
        all.truncate(limit);
        prop_assert_eq!(Catalog::in_parts(&documents, parts).find(&documents, &query, limit), all);
    }

    #[test]
    fn no_text_scores_more_than_its_sketch_allows(
        texts in prop::collection::vec("[aabbcAB12 /._-]{1,14}", 20),
        word in "[aabbcB1/.-]{1,5}",
    ) {
        let term = Term::all(&word).remove(0);
        for text in &texts {
            let score = MATCHER.with_borrow_mut(|matcher| term.locate(text, matcher)).map(|found| found.1);
            prop_assert!(score <= term.hope(&Sketch::of(text)), "{text:?} scores {score:?}");
        }
    }

    #[test]
    fn any_query_gives_places_that_exist(
        text in "[aAbB/ #\n\\\\éÉßİıſKЯя語\u{301}😀]{0,30}",
        query in "[aAbBks \\\\éÉßİıſKЯя語\u{301}]{0,4}",
    ) {
        let index = index(&[("Ab/é.md", &text)]);
        let fuzzy = index.fuzzy(&query, 10).into_iter().map(|found| (found.label, found.indices));
        let ranked = rank(&query, &[&text]).into_iter().map(|(_, indices)| (text.clone(), indices));
        for (label, indices) in fuzzy.chain(ranked) {
            prop_assert!(indices.iter().all(|index| (*index as usize) < label.chars().count()));
        }
        for hit in index.search(&query, 10) {
            prop_assert!(hit.line <= text.lines().count().max(1));
        }
    }
}

#[test]
fn a_message_is_listed_once_and_by_its_subject() {
    let path = "home:channel/inbox/db-index-orders.mj8nq8qva5c.md";
    let index = index(&[(path, "From: api-\nTo: db-\n\n# Index orders\nPlease.\n")]);
    assert!(index.fuzzy("", 10).is_empty(), "only a search finds it");
    for query in ["index", "orders"] {
        let found: Vec<_> =
            index.fuzzy(query, 10).into_iter().map(|found| (found.path, found.label)).collect();
        assert_eq!(found, [(path.to_owned(), "mail # Index orders".to_owned())]);
    }
}
