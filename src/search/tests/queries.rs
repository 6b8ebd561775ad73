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
