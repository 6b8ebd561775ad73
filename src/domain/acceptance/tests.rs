use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const BLOCK: [&str; 7] = [
    "file work/report.md contains \"p99\"",
    "commit",
    "url http://127.0.0.1:8080/health contains \"ok\"",
    "number coverage >= 80",
    "letter >= 200",
    "run cargo test",
    "The tone suits a newcomer",
];

fn checks(spec: &str) -> Vec<Check> {
    parse(spec).unwrap().items.into_iter().map(|item| item.check).collect()
}

fn one(text: &str) -> Check {
    item::parse(text).unwrap_or_else(|refusal| panic!("{text}: {refusal}"))
}

fn bound(text: &str) -> Bound {
    Bound::find(text).unwrap().1
}

fn expected() -> Vec<Check> {
    let address = Address::try_from("http://127.0.0.1:8080/health".to_owned()).unwrap();
    vec![
        Check::File { path: "work/report.md".into(), contains: Some("p99".into()) },
        Check::Commit,
        Check::Url { address, contains: Some("ok".into()) },
        Check::Number { label: Some("coverage".into()), bound: bound(">= 80"), from: None },
        Check::Letter { bound: bound(">= 200") },
        Check::Run { command: "cargo test".into() },
        Check::Judge,
    ]
}

#[test]
fn an_item_means_the_same_however_it_is_typed() {
    let spellings: [&[&str]; 6] = [
        &[
            "File `work/report.md` Contains “p99”.",
            "**file:** \"work/report.md\" contains p99",
            "`file work/report.md contains 'p99'`",
            "файл work/report.md содержит «p99»",
        ],
        &["Commit.", "`commit`", "commit exists", "коммит"],
        &["URL: <http://127.0.0.1:8080/health> contains `ok`"],
        &["number: coverage ≥ 80%", "number coverage>=80,0 %", "Number \"coverage\" at least 80."],
        &["letter>=200", "письмо ≥ 200 знаков", "letter >= 200 characters"],
        &["Run `cargo test`.", "run: cargo test", "run “cargo test”", "run `cargo test` passes"],
    ];
    for (texts, check) in spellings.iter().zip(expected()) {
        texts.iter().for_each(|text| assert_eq!(one(text), check, "{text}"));
    }
}

#[test]
fn a_command_is_kept_to_the_letter() {
    for command in
        ["test \"$(cat a)\" = `cat b`", "\"./my tool\" \"a\"", "grep -r x .", "[ 1 -lt 2 ] && echo *"]
    {
        assert_eq!(one(&format!("run {command}")), Check::Run { command: command.into() });
    }
    let spec =
        "Acceptance:\n- number >= 1 from echo from >= 2\n- run a\n- run a\n- url HTTP://Example.test:81/é";
    let checks = parse(spec).unwrap();
    assert_eq!(
        (checks.commands(), checks.hosts()),
        (vec!["echo from >= 2", "a"], vec!["example.test".into()])
    );
}

#[test]
fn a_near_miss_is_refused_with_its_line_and_the_right_form() {
    for (text, advice) in [
        ("file", "file PATH"),
        ("file report.md contain \"p99\"", "file PATH"),
        ("file report.md contains \"p99", "closing quote"),
        ("file report.md contains \"a\" and \"b\"", "one text"),
        ("file my report.md", "quotes around"),
        ("flie report.md", "did you mean `file`"),
        ("report.md contains \"p99\"", "begin with `file`"),
        ("The file out/a.csv exists", "begin with `file`"),
        ("comit", "did you mean `commit`"),
        ("commit 1a2b3c4", "`commit` alone"),
        ("url example.test/health", "url https://"),
        ("url http://me:secret@example.test/", "password"),
        ("url http://example.test:99999/", "port"),
        ("http://example.test/ is up", "begin with `url`"),
        ("number coverage 80", "no comparison"),
        ("number coverage >= high", "a number must follow"),
        ("number rows >= 1,000", "may mean 1 or 1000"),
        ("number x >= 1 and y >= 2", "only a unit"),
        ("number >= 80 from", "command is missing"),
        ("coverage >= 80", "begin with `number`"),
        ("letter >= 200 words", "characters"),
        ("run", "command is missing"),
        ("rnu cargo test", "did you mean `run`"),
        ("`make check` passes", "begin with `run`"),
        ("cargo test", "begin with `run`"),
    ] {
        let report = parse(&format!("Do it.\nAcceptance:\n- commit\n- {text}")).expect_err(text).report();
        assert!(report.contains("line 4") && report.contains(advice), "{report}");
    }
}

#[test]
fn a_sentence_is_left_to_a_judge() {
    for text in [
        "File names are easy to guess",
        "Commit messages say why",
        "Number of steps is small",
        "Fine on a phone",
        "Runs smoothly",
        "Better than before",
        "README.md contains a friendly introduction",
        "`parse` has a clear name",
        "judge: coverage >= 80 where it matters",
    ] {
        assert_eq!(one(text), Check::Judge, "{text}");
    }
}

#[test]
fn a_block_that_is_missing_doubled_or_all_prose_is_refused() {
    for (spec, cause) in [
        ("Do it.", "no acceptance block"),
        ("Acceptance:\n", "nothing that a machine can check"),
        ("Acceptance:\n- It is lovely", "- run cargo test"),
        ("Acceptance:\n- commit\n\nAcceptance:\n- run a", "lines 1 and 4"),
        ("Acceptance:\n- commit\nrun a", "outside the list"),
        ("Acceptance:\n- commit\n## Docs\n- file a.md", "the heading on line 3"),
    ] {
        assert!(parse(spec).unwrap_err().report().contains(cause), "{spec}");
    }
}

#[test]
fn the_block_is_told_from_what_surrounds_it() {
    let run = |command: &str| Check::Run { command: command.into() };
    let spec = "Like this:\n```\nAcceptance:\n- run example\n```\n## Acceptance\nAll of these:\n\
        - run a\n  --wrapped\n### More\n  * run b\n\nThanks!\n## Notes\n- run c";
    assert_eq!(checks(spec), [run("a --wrapped"), run("b")]);
    assert_eq!(checks("Acceptance: run a"), [run("a")]);
    assert_eq!(checks("Acceptance:\n```\nrun a\ncommit\n```"), [run("a"), Check::Commit]);
}

#[test]
fn a_number_is_read_as_its_writer_meant_it() {
    for (text, label, value) in [
        ("Coverage: 85,5 %", "coverage", Some(85.5)),
        ("**coverage** is now 85.5%.", "coverage", Some(85.5)),
        ("coverage went from 60% to 85%", "coverage", Some(85.0)),
        ("coverage 60\nthen coverage = 70\ncoverage is good", "coverage", Some(70.0)),
        ("ran 42 tests in 3 s", "tests", Some(42.0)),
        ("p50 3ms, p99 12ms", "p99", Some(12.0)),
        ("{\"line_rate\":0.9,\"n\":4}", "line rate", Some(0.9)),
        ("Покрытие — 1\u{a0}234,5", "покрытие", Some(1234.5)),
        ("rows: 1,234,567", "rows", Some(1_234_567.0)),
        ("delta −3", "delta", Some(-3.0)),
        ("coverage is fine. I changed 99 files", "coverage", None),
        ("coverage in 9b849fa, v1.2.3 of 2026-01-05", "coverage", None),
        ("discoverage 99", "coverage", None),
        ("coverage 70 (the spec wants coverage >= 80)", "coverage", Some(70.0)),
        ("- number coverage >= 80", "coverage", None),
    ] {
        assert_eq!(Reading::find(text, Some(label)).map(|reading| reading.value), value, "{text}");
    }
    let doubtful = Reading::find("took 1,200 ms", None).unwrap();
    assert_eq!(
        [">= 1", "<= 500", "> 5000"].map(|text| doubtful.meets(bound(text))),
        [Some(true), None, Some(false)]
    );
}

#[test]
fn a_redirect_is_resolved_against_the_address() {
    let address = Address::try_from("http://a.test:81/x/y?q".to_owned()).unwrap();
    for (location, target) in [
        ("z", "http://a.test:81/x/z"),
        ("/z?to=http://b", "http://a.test:81/z?to=http://b"),
        ("//b.test/z", "http://b.test/z"),
        ("https://b.test/", "https://b.test/"),
    ] {
        assert_eq!(address.follow(location).unwrap().to_string(), target);
    }
    assert!(address.follow("file:///tmp/x").is_err() && address.follow("http://a.test@b.test/").is_err());
}

#[test]
fn a_failure_outweighs_what_is_left_to_judge() {
    let verdict = |all: &[Option<bool>]| {
        let finding =
            |&passed| Finding { text: "x".into(), passed, evidence: "y".into(), as_reported: false };
        Report::new(all.iter().map(finding).collect()).verdict
    };
    assert_eq!(verdict(&[Some(true)]), Verdict::Ok);
    assert_eq!(verdict(&[Some(true), None]), Verdict::Judge);
    assert_eq!(verdict(&[None, Some(false)]), Verdict::Fail);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn a_block_means_the_same_in_any_dress(
        title in r"(#{1,3} )?(\*\*)?(Acceptance|ACCEPTANCE|acceptance criteria|Приёмка|приемка)(:|:\*\*|\*\*:|\*\*)",
        bullet in r" {0,3}([-*+•]|[1-9][.)]) {1,2}(\[[ x]\] )?",
        end in r" ?(\n|\r\n){1,2}",
    ) {
        let items: String = BLOCK.iter().map(|item| format!("{bullet}{item}{end}")).collect();
        prop_assert_eq!(checks(&format!("# Task{end}- a step{end}{title}{end}{items}")), expected());
    }

    #[test]
    fn any_item_is_refused_or_survives_the_journal(
        text in r#"(file|url|number|letter|run|commit|)( |http://|contains| from |>=|["`“”«*:,.%é/-]|[0-9]{1,4}|\PC){0,12}"#,
    ) {
        if let Ok(checks) = parse(&format!("Acceptance:\n- commit\n- {text}")) {
            let stored = serde_json::to_string(&checks).unwrap();
            prop_assert_eq!(serde_json::from_str::<Checks>(&stored).unwrap(), checks);
        }
    }

    #[test]
    fn any_reading_is_finite(text in r"(n| |to|[-−.,:%e_\u{a0}é]|[0-9]{1,4}){0,16}", label in "n|1|é|%") {
        for label in [None, Some(label.as_str())] {
            prop_assert!(Reading::find(&text, label).is_none_or(|reading| reading.value.is_finite()));
        }
    }

    #[test]
    fn a_comma_is_as_good_as_a_point(whole in 0..100_000, cents in 0..100, unit in "( ?%| ms|)") {
        let text = format!("score: {whole},{cents:02}{unit}.");
        let reading = Reading::find(&text, Some("score")).unwrap();
        prop_assert_eq!(reading.meets(bound(&format!("= {whole}.{cents:02}"))), Some(true));
    }
}
