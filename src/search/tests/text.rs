//! Searching by words.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;

use crate::domain::bus::{Message, Thread};
use crate::home::volume;
use crate::search::Database;
use crate::search::document::Document;
use crate::search::fulltext::search;

fn index(files: &[(&str, &str)]) -> Connection {
    let database = Database { file: ":memory:".into(), ..Database::default() };
    let documents: Vec<_> = files.iter().map(|(path, text)| Arc::new(Document::new(path, text))).collect();
    let mut connection = database.connect().unwrap();
    database.update(&mut connection, &documents, || false).unwrap();
    connection
}

fn found(index: &Connection, query: &str) -> Vec<String> {
    search(index, query, 10).unwrap().into_iter().map(|hit| hit.path).collect()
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
    assert_eq!(found(&index, "connection pool"), ["c.md", "b.md", "a.md", "d.md"]);
    assert_eq!(found(&index, "why only pool")[0], "d.md", "with no full match, the nearest");
}

#[test]
fn a_hit_shows_its_line_harmlessly() {
    let text = format!("# A\x1b[2J title\n\n{}the\x07needle {}", "é ".repeat(300), "x ".repeat(300));
    let hit = search(&index(&[("a.md", &text)]), "needle", 1).unwrap().remove(0);
    assert_eq!((hit.line, hit.title.as_str()), (3, "A [2J title"));
    assert!(hit.snippet.starts_with("...") && hit.snippet.contains("é the needle x"), "{}", hit.snippet);
    assert!(hit.snippet.chars().count() < 210);
}

#[test]
fn endings_names_versions_phrases_and_slips_are_understood() {
    let index = index(&[
        ("retry.md", "We retried failing connections."),
        ("camel.md", "Set parseHTTPHeaders to false."),
        ("snake.md", "Raise max_page_size first."),
        ("new.md", "Fixed in v2.10.1, the pool is big."),
        ("old.md", "Broken since 2.1.10, with a big pool."),
        ("ru.md", "Новые миграции применяются автоматически"),
    ]);
    for (queries, path) in [
        (&["retry", "connection fails", "conection", "connec"][..], "retry.md"),
        (&["http header", "parse_http_headers", "parsehttpheaders"], "camel.md"),
        (&["page sizes", "maxPageSize", "MAX_PAGE_SIZE"], "snake.md"),
        (&["2.10.1", "v2.10", "\"pool is big\""], "new.md"),
        (&["2.1.10", "2.1", "“big pool”", "fixed \"big pool\""], "old.md"),
        (&["новая миграция", "применять"], "ru.md"),
    ] {
        queries.iter().for_each(|query| assert_eq!(found(&index, query), [path], "{query}"));
    }
    assert_eq!(found(&index, "2.10.2"), [""; 0]);
}

#[test]
fn a_long_file_with_every_word_does_not_hide_the_page_about_them() {
    let entry =
        |word| format!("## A release\n{}The {word} was mended.\n\n", "Something else changed.\n".repeat(20));
    let changelog = ["upload", "limit", "size", "people"].map(entry).concat();
    let index =
        index(&[("CHANGES.md", &changelog), ("files.md", "# Uploads\nLimit their size in the settings.")]);
    assert_eq!(found(&index, "how do I limit the size of what people upload?"), ["files.md", "CHANGES.md"]);
}

#[test]
fn decisions_and_lessons_rank_above_chatter() {
    let mail = |from, id, subject| {
        (
            format!("home:channel/inbox/a.{id}.md"),
            format!("From: {from}\nThread: {id}\n\n# {subject}\nKeep money in cents\n"),
        )
    };
    let files = [
        mail("fleet", "m1", "A note"),
        mail("api-", "m2", "A note"),
        mail("api-", "m3", "Decision: note"),
        ("home:channel/saved-context/db.md".to_owned(), "## Lessons\nKeep money in cents\n".to_owned()),
    ];
    let found =
        found(&index(&files.each_ref().map(|(path, text)| (path.as_str(), text.as_str()))), "money cents");
    assert_eq!(found[2..], [files[1].0.clone(), files[0].0.clone()]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_query_gives_places_that_exist(
        text in "[aAbB/ #\n\\\\_.1éÉßİıſKЯя語½\u{301}😀]{0,30}",
        query in "([aAbBks \\\\\"*(:^_.1éÉßİıſKЯя語½\u{301}]|OR|NEAR){0,6}",
    ) {
        for hit in search(&index(&[("Ab/é.md", &text)]), &query, 10).unwrap() {
            prop_assert!(hit.line <= text.lines().count().max(1));
            prop_assert!(hit.indices.iter().all(|index| (*index as usize) < hit.snippet.chars().count()));
        }
    }

    #[test]
    fn a_volume_gives_back_whatever_was_said(bodies in prop::collection::vec("([>\n\r# é]|<!-- message |ENVELOPE){0,8}", 1..4)) {
        let envelope = r#"{"id":"m1","thread":"m1","from":"a","to":"b","recipients":[],"priority":"low","date":"2026-01-01T00:00:00Z","verified":true,"states":[],"closed":true}"#;
        let message = |body: &String| Message {
            subject: "Hi".to_owned(),
            body: body.replace("ENVELOPE", &format!("<!-- message {envelope} -->")),
            ..serde_json::from_str(envelope).unwrap()
        };
        let thread = Thread::of(bodies.iter().map(|body| (message(body), Vec::new())), true).unwrap();
        let text = volume::render(&thread);
        prop_assert_eq!(volume::parse(&text), [(0..text.len(), thread)]);
    }
}
