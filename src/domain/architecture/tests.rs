use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::domain::ownership::Entry;

pub(super) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

const SHOP: &str = r#"# Architecture
```mermaid
flowchart LR
  a --> b
```
```mermaid
%%{init: {"theme": "dark"}}%%
C4Container
  title The shop
  Person_Ext(user, "Customer", "Buys, (often)")
  Enterprise_Boundary(firm, "Firm") {
    System_Boundary(shop, "Shop")
    {
      Container(api, "API", "Java/Spring", "Takes<br/>orders") %% by its agent
      Container(api_docs, Docs)
      ContainerDb(store, $label="Orders", $link="src/db, migrations/")
      ComponentQueue(src/jobs, "Jobs")
    }
    Component(web, "Web", "src/web/")
  }
  SystemDb_Ext(bank, "Bank", $link="https://example.com/bank")
  Rel_D(user, api, "orders", "HTTPS")
  BiRel(api, store, "reads")
  Rel_Back(bank, API-,
    "charges")
  UpdateRelStyle(user, api, $offsetY="-40")
```
"#;

fn map(owners: &[(&str, &str)]) -> Map {
    let entry = |(owner, pattern): &(&str, &str)| Entry {
        owner: owner.parse().unwrap(),
        pattern: pattern.parse().unwrap(),
        place: String::new(),
    };
    Map::new(owners.iter().map(entry).collect(), vec!["tests/**".parse().unwrap()], Vec::new())
}

fn shop() -> (Architecture, Map) {
    let owners = [
        ("api", "src/api/**"),
        ("api-docs", "docs/"),
        ("db", "src/db/"),
        ("web", "src/api/web/"),
        ("ui", "src/web/*.ts"),
    ];
    (Architecture::parse(SHOP).unwrap(), map(&owners))
}

fn paths(texts: &[&str]) -> Vec<RepoPath> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

fn ids<'a>(components: &[&'a Component]) -> Vec<&'a str> {
    components.iter().map(|component| component.id.as_str()).collect()
}

#[test]
fn every_form_of_statement_is_read() {
    let (shop, _) = shop();
    let [user, api, docs, store, jobs, web, bank] = &shop.components[..] else { panic!("{shop:?}") };
    assert_eq!(
        [&shop.title, &user.description, &api.description, &docs.label],
        ["The shop", "Buys, (often)", "Takes orders", "Docs"]
    );
    assert_eq!([user, store, jobs].map(|one| one.shape), [Shape::Person, Shape::Database, Shape::Queue]);
    assert_eq!([api, web, bank].map(|one| one.within.join("/")), ["Firm/Shop", "Firm", ""]);
    let named = [api, store, jobs, web, bank].map(|one| one.paths().collect::<Vec<_>>().join(" "));
    assert_eq!(named, ["", "src/db migrations", "src/jobs", "src/web", ""]);
    let ends: Vec<_> = shop.relations.iter().map(|one| (one.from, one.to, one.is_mutual)).collect();
    assert_eq!(ends, [(0, 1, false), (1, 3, true), (1, 6, false)]);
    assert_eq!(Architecture::diff(&shop, &Architecture::parse(&shop.source).unwrap()), Diff::default());
}

#[test]
fn a_document_with_no_diagram_is_empty() {
    for text in
        ["", "C4 is a notation.", "```\ngraph TD\n```", include_str!("../../../config/home/architecture.md")]
    {
        assert!(Architecture::parse(text).unwrap().components.is_empty());
    }
    let example = include_str!("../../../config/home/architecture.md").replace("<!--", "");
    assert_eq!(Architecture::parse(&example).unwrap().components.len(), 4);
}

#[test]
fn a_fault_gives_its_line_and_a_remedy() {
    for (from, to, message, hint) in [
        ("Container(api_docs", "Contaner(api_docs", "line 15: Contaner is no", "did you mean Container?"),
        ("BiRel(api, store", "BiRel(api, stor", "line 23: nothing in the diagram", "did you mean store?"),
        ("api_docs, Docs)", "api, Docs)", "line 15: the id \"api\" is used twice", "another id"),
        ("api_docs, Docs)", "api_docs, \"Docs)", "line 15: Container( lacks", "both ends"),
        ("\n  }\n", "\n", "line 11: the boundary \"Firm\" is never closed", "add a }"),
        ("  title The shop", "  a --> b", "line 9: \"a --> b\" is no", "Rel(from"),
        ("src/db, migrations/", "src/[db", "line 16: \"src/[db\" is no path", "$link"),
    ] {
        let fault = Architecture::parse(&SHOP.replace(from, to)).unwrap_err();
        assert!(fault.message.starts_with(message) && fault.hint.contains(hint), "{fault:?}");
    }
}

#[test]
fn owners_come_from_the_map_and_a_named_path_beats_the_id() {
    let (shop, map) = shop();
    let owners: Vec<_> =
        shop.components.iter().map(|one| one.owner(&map).map(String::from).unwrap_or_default()).collect();
    assert_eq!(owners, ["", "api-", "api-docs-", "db-", "", "", ""]);
    let touched = shop
        .touched_by(&paths(&["migrations/1.sql", "src/jobs2/a.rs", "src/api/web/a.rs", "docs/a.md"]), &map);
    assert_eq!(ids(&touched), ["api_docs", "store"]);
    assert_eq!(ids(&shop.neighbours(&touched)), ["api"]);
}

#[test]
fn a_survey_finds_code_with_no_box_and_boxes_with_no_code() {
    let (shop, map) = shop();
    let files = [
        "src/api/a.rs",
        "src/db/a.rs",
        "src/web/a.ts",
        "src/new/a.rs",
        "src/new/x/b.rs",
        "src/main.rs",
        "tests/a.rs",
        "README.md",
    ];
    let chart = Chart::survey(shop, &map, &paths(&files));
    let gaps: Vec<_> = chart.gaps.iter().map(|gap| (gap.path.as_str(), gap.files)).collect();
    assert_eq!(gaps, [("src/new/", 2), ("src/main.rs", 1)]);
    let gone: Vec<_> = chart.standings.iter().flat_map(|standing| &standing.gone).collect();
    assert_eq!(gone, ["docs/", "migrations", "src/jobs"]);
    assert_eq!(chart.standings[5].owner, "ui".parse().ok());
}

#[test]
fn a_changed_relation_changes_both_its_ends() {
    let after = SHOP.replace("BiRel(api, store", "Rel(api, store").replace("(api_docs,", "(manual,");
    let diff = Architecture::diff(&shop().0, &Architecture::parse(&after).unwrap());
    assert_eq!(
        [diff.added, diff.removed, diff.changed].map(|ids| ids.join(" ")),
        ["manual", "api_docs", "api store"]
    );
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_damage_to_a_diagram_causes_a_panic(
        edits in prop::collection::vec((0..SHOP.len(), 0..12_usize, "[\"'“”(){},$=%\n\\\\`/*:é世 -]{0,3}|\\PC{0,3}"), 1..4),
    ) {
        let mut text = SHOP.to_owned();
        for (at, length, new) in edits {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), &new);
        }
        match Architecture::parse(&text) {
            Ok(diagram) => {
                let boxes = diagram.components.len();
                let chart = Chart::survey(diagram, &map(&[("api", "src/**")]), &paths(&["src/a.rs"]));
                prop_assert_eq!(chart.layers.reading_order().count(), boxes);
            }
            Err(fault) => prop_assert!(fault.message.starts_with("line ")),
        }
    }
}

const FLOWCHART: &str = r#"```mermaid
flowchart LR
  %% a comment
  user((Customer)) -- "orders, often" --> api["API<br/>src/api/"]:::hot & web
  subgraph back [The back end]
    direction TB
    db[(Orders)]; jobs@{ shape: rect, label: "Jobs" }
  end
  api ==>|reads| db <--> jobs
  web-.->back
  api ~~~ jobs
  click db "src/db" "Its code"
  classDef hot fill:#f00
```"#;

#[test]
fn a_flowchart_is_a_diagram_too() {
    let diagram = Architecture::parse(FLOWCHART).unwrap();
    let boxes = diagram
        .components
        .iter()
        .map(|it| format!("{} {} {:?} {:?}", it.id, it.label, it.within, Vec::from_iter(it.paths())));
    let expected = [
        "user Customer [] []",
        r#"api API [] ["src/api"]"#,
        "web web [] []",
        "back The back end [] []",
        r#"db Orders ["The back end"] ["src/db"]"#,
        r#"jobs Jobs ["The back end"] []"#,
    ];
    assert_eq!(boxes.collect::<Vec<_>>(), expected);
    let arrows = diagram.relations.iter().map(|it| (it.from, it.to, it.label.as_str(), it.is_mutual));
    let expected = [
        (0, 1, "orders, often", false),
        (0, 2, "orders, often", false),
        (1, 4, "reads", false),
        (4, 5, "", true),
        (2, 3, "", false),
    ];
    assert_eq!(arrows.collect::<Vec<_>>(), expected);
    let map = Map::default();
    let boxes = Boxes::new(&diagram, &map);
    assert!(boxes.is_drawn((2, 4)) && boxes.is_drawn((5, 4)) && !boxes.is_drawn((4, 1)));

    for (wrong, said) in
        [("  end\n", "line 5: the subgraph"), (")]", "line 7: a label is never closed"), ("==>", "line 9: ")]
    {
        let fault = Architecture::parse(&FLOWCHART.replacen(wrong, "", 1)).unwrap_err();
        assert!(fault.message.starts_with(said), "{fault}");
    }
}

#[test]
fn an_arrow_is_added_once_and_nothing_else_changes() {
    for (text, from, to) in [(SHOP, "web", "store"), (FLOWCHART, "db", "api")] {
        let (arrows, diagram) = ([(from.to_owned(), to.to_owned())], Architecture::parse(text).unwrap());
        let drawn = diagram.with_arrows(text, &arrows, r#"a "quoted" | reason\"#).unwrap();
        let rest: Vec<_> = drawn.lines().filter(|line| !line.contains("quoted")).collect();
        assert_eq!(rest, Vec::from_iter(text.lines()));
        let again = Architecture::parse(&drawn).unwrap();
        assert_eq!(again.relations.len(), diagram.relations.len() + 1);
        assert_eq!(again.with_arrows(&drawn, &arrows, "twice").unwrap(), drawn);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

#[test] fn a_damaged_flowchart_is_read_or_refused(at in 0..FLOWCHART.len(), cut in 0..6usize, put in "[-=.<>ox|&;\\[\\](){}@\"é \n]{0,4}") {
        let text = [&FLOWCHART[..at], &put, &FLOWCHART[(at + cut).min(FLOWCHART.len())..]].concat();
        match Architecture::parse(&text) {
            Ok(diagram) => prop_assert!(diagram.relations.iter().all(|it| it.from.max(it.to) < diagram.components.len())),
            Err(fault) => prop_assert!(fault.message.starts_with("line "), "{fault}"),
        }
    }

    #[test]
    fn a_draft_has_a_box_for_every_file_and_an_arrow_for_every_import(
        names in prop::collection::btree_set("(e:)?((a|b|src|[c-z]|x y|\\[id\\])/){0,3}[a-c]\\.(py|go)", 1..80),
        ends in prop::collection::vec((0..80usize, 0..80usize), 0..60),
    ) {
        let files: Vec<RepoPath> = names.iter().map(|name| name.parse().unwrap()).collect();
        let import = |(from, to): &(usize, usize)| {
            let [from, to] = [from, to].map(|end| files[end % files.len()].clone());
            Import { from, to, line: 1, is_type_only: false, is_test: false, is_declaration: false, is_guess: false }
        };
        let imports: Vec<_> = ends.iter().map(import).collect();
        let (text, map) = (draft("Shop", &files, &imports).unwrap(), Map::default());
        let mut chart = Chart::survey(Architecture::parse(&text).unwrap(), &map, &files);
        chart.compare(&map, &imports, Vec::new(), |_, _| Vec::new());
        prop_assert!(chart.gaps.is_empty() && chart.undrawn.is_empty() && chart.unused.is_empty(), "{text}\n{:?}", chart.gaps);
        prop_assert!(chart.standings.iter().all(|it| it.gone.is_empty()), "{text}");
    }
}
