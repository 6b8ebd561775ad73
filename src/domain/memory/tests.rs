use super::*;

fn save(old: &str, text: &str, drop: &[&str], condense: bool) -> Result<String, String> {
    let drop: Vec<_> = drop.iter().map(|words| words.to_string()).collect();
    let revision = Revision {
        text,
        drop: &drop,
        condense,
        stamp: "2026-02-02, bbbbbbb".into(),
        old_stamp: Some("2026-01-01".into()),
    };
    Memory::parse(old).revised(&revision).map(|memory| memory.to_string()).map_err(|refusal| refusal.message)
}

const OLD: &str =
    "## Next\nOld plans\n\n## Guardrails\n- (2025-05-05, aaaaaaa) Keep cents\n\n## Lessons\nRun make test\n";

#[test]
fn a_save_replaces_the_notes_and_keeps_the_rest_with_its_dates() {
    let kept =
        "## Guardrails\n- (2025-05-05, aaaaaaa) Keep cents\n\n## Lessons\n- (2026-01-01) Run make test\n";
    for text in [
        "New plans",
        "New plans\n# Lessons\n* run `make test`.\n## Guardrails\nNone",
        "New plans\nLessons: Run make test [fleet: gone]",
    ] {
        assert_eq!(save(OLD, text, &[], false).unwrap(), format!("New plans\n\n{kept}"), "{text}");
    }
}

#[test]
fn lessons_are_read_however_they_are_headed() {
    for text in [
        "## Lessons learned\n- One\n  more\n- Two\n## Next\nGo",
        "**Lessons**\n1. One\nmore\n2. Two\n\n**Next**\nGo",
        "Lessons: One\nmore\n\nTwo\nNext: Go",
        "### LESSONS:\r\n\r\nOne\r\nmore\r\n\r\nTwo\r\n# Next\r\nGo\r\n",
    ] {
        let memory = Memory::parse(text);
        assert_eq!(memory.items().collect::<String>(), "- One\n  more\n- Two\n", "{text}");
        assert!(memory.to_string().contains("Go"));
    }
    let fenced = save("", "## Lessons\nRun this:\n```sh\n# Next\n\n- make\n```\n", &[], false).unwrap();
    assert!(fenced.ends_with("Run this:\n  ```sh\n  # Next\n  \n  - make\n  ```\n"), "{fenced}");
    assert_eq!(save(&fenced, "", &[], false).unwrap(), fenced);
}

#[test]
fn an_item_goes_only_on_purpose() {
    assert!(!save(OLD, "x", &["make test"], false).unwrap().contains("Lessons"));
    assert!(save(OLD, "x", &["cargo"], false).unwrap_err().starts_with("0 of your"));
    assert!(save(OLD, "x", &["e"], false).unwrap_err().starts_with("2 of your"));
    let condensed = save(OLD, "## Lessons\nShort", &[], true).unwrap();
    assert!(
        condensed.contains("Keep cents")
            && condensed.ends_with("## Lessons\n- (2026-02-02, bbbbbbb) Short\n")
    );
}

#[test]
fn what_outgrows_its_step_is_left_out_whole_and_named() {
    let lessons: String = (0..100).map(|n| format!("- Lesson {n} is about forty bytes long END\n")).collect();
    let memory = Memory::parse(&format!("Plans\n## Guardrails\nKeep cents\n## Lessons\n{lessons}"));
    let given = memory.clone().fitted(2000, "the/file");
    assert!(given.len() <= 2000 && given.contains("Condense") && given.contains("first read the/file"));
    let shown = given.matches("- Lesson").count();
    assert!(
        given.contains("Keep cents") && given.contains("Lesson 99") && given.matches("END").count() == shown
    );
    assert!(given.contains(&format!("Left out here: {} items", 100 - shown)));
    assert_eq!(memory.request_to_condense(16_000), None);
    let long_notes =
        Memory::parse(&format!("{}\n## Lessons\nThe last", "plans ".repeat(900))).fitted(2000, "f");
    assert!(long_notes.len() <= 2000 && long_notes.ends_with("- The last\n"));
}

#[test]
fn paths_and_symbols_are_told_from_prose() {
    let text = "Done. The Paginator in src/a.py:12 calls `run`, db.open_pool() and toCents; see https://x.org/y, b.md and web/.";
    let name = |mention: &Mention| match mention {
        Mention::Path(path) => format!("/{path}"),
        Mention::Symbol(name) => name.clone(),
    };
    let names: Vec<_> = mentions(text).iter().map(name).collect();
    assert_eq!(names, ["/b.md", "/src/a.py", "/web", "Paginator", "open_pool", "run", "toCents"]);
    let fates =
        [(Mention::Path("src/a.py".into()), "gone".into()), (Mention::Symbol("run".into()), "now go".into())]
            .into();
    assert!(mark(text, &fates).contains("src/a.py:12 [fleet: gone] calls `run` [fleet: now go], db"));
    assert!(
        names_file(text, "web/page.ts") && names_file(text, "docs/b.md") && !names_file(text, "src/data.py")
    );
}
