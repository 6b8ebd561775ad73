//! The map, and the first ownership map that `fleet init` proposes.

use serde_json::{Value, json};

use crate::mail::{fleet_of, needs};
use crate::rig::{Client, Rig, until};

const DIAGRAM: &str = ".fleet/architecture.md";
const MARKET: &str = include_str!("../fixtures/market.md");
const SHOP: &str = r#"# Architecture
```mermaid
C4Container
  Container(api, "Gateway")
  ContainerDb(store, "Orders", $link="src/db")
  Container(old, "Legacy", $link="src/old")
  Rel(api, store, "saves")
  Rel(store, old, "mirrors")
```
"#;

fn touch(rig: &Rig, files: &[&str]) {
    files.iter().for_each(|file| rig.write(file, ""));
}

fn shop() -> Rig {
    let rig = fleet_of(&["api", "db"]);
    touch(&rig, &["src/api/a.rs", "src/db/a.rs", "src/jobs/a.rs", "src/jobs/b.rs"]);
    rig.write(".fleet/ownership.yaml", "owners: {api: [src/api/], db: [src/db/]}");
    rig.write(DIAGRAM, SHOP);
    rig
}

fn open_diagram(rig: &Rig, cols: u16, rows: u16) -> Client {
    let client = rig.attach(&[], cols, rows);
    client.keys("C-b M");
    client.wait_for("Show the diagram");
    client.keys("Enter");
    client.wait_for("go to owner");
    client
}

fn market_labels() -> Vec<&'static str> {
    let boxes = MARKET.lines().filter(|line| !line.contains("Rel(") && !line.contains("Boundary"));
    boxes.filter_map(|line| line.split('"').nth(1)).collect()
}

#[test]
fn the_command_prints_coloured_mermaid_with_flags_and_leaves_the_file_alone() {
    let rig = shop();
    let (printed, color) = (rig.ok(&["map"]), rig.agent("db")["color"].clone());
    assert!(printed.starts_with("C4Container\n"), "{printed}");
    for wanted in [
        &format!("UpdateElementStyle(\"store\", $bgColor={color}"),
        "UpdateElementStyle(\"old\", $bgColor=\"#9a9a9a\"",
        "%% code is gone: old (src/old)",
        "%% in no component: src/jobs/ (2 files)",
    ] {
        assert!(printed.contains(wanted), "{wanted} is not in {printed}");
    }
    std::fs::remove_file(rig.project().join("src/db/a.rs")).unwrap();
    assert_eq!(
        rig.call_as("api", "read_map", json!({}))["gone"][0],
        json!({"id": "store", "paths": ["src/db"]})
    );
    assert_eq!(rig.read(DIAGRAM), SHOP);

    let with_server = rig.ok(&["map"]);
    rig.ok(&["kill-server"]);
    assert_eq!(rig.ok(&["map"]), with_server);
    rig.write(DIAGRAM, &SHOP.replace("Rel(api", "Rel(apo"));
    assert!(rig.refused(&["map"]).contains("architecture.md line 7"));
    assert_eq!(rig.run(&["doctor"]).code, 1);
}

#[test]
fn a_broken_diagram_keeps_the_last_good_one_and_says_where() {
    let rig = shop();
    let client = open_diagram(&rig, 120, 30);
    client.wait_for("Gateway");
    // As a slow save does.
    rig.write(DIAGRAM, "");
    client.wait_for("No diagram yet");
    rig.write(DIAGRAM, &SHOP.replace("Rel(api, store", "Rel(api, stor"));
    client.wait_for("architecture.md line 7");
    client.wait_for("Gateway");
    assert_eq!(needs(&rig)[0]["detail"], "did you mean store?");
    assert!(rig.ok(&["map"]).contains("%% last good diagram; architecture.md line 7"));
    rig.write(DIAGRAM, &SHOP.replace("Gateway", "Front door"));
    client.wait_for("Front door");
    until("the fault to clear", || needs(&rig).is_empty().then_some(()));
}

#[test]
fn boxes_follow_the_ownership_map_and_enter_goes_to_the_owner() {
    let rig = shop();
    let client = open_diagram(&rig, 120, 30);
    client.wait_for("In no component: src/jobs/");
    client.wait_for("Code is gone: Legacy");
    client.wait_for("unowned");
    rig.write(".fleet/ownership.yaml", "owners: {api: [src/api/], db: [src/db/, src/old/]}");
    client.wait_gone("unowned");
    client.keys("Right");
    client.wait_for("→ Legacy mirrors");
    client.keys("Enter");
    client.wait_gone("go to owner");
    client.send(": came-by-the-map\r");
    rig.wait_pane("db", "came-by-the-map");
}

#[test]
fn twenty_five_components_fit_a_large_screen_and_a_click_selects_one() {
    let rig = fleet_of(&["api"]);
    rig.write(DIAGRAM, MARKET);
    let client = open_diagram(&rig, 200, 50);
    assert_eq!(market_labels().len(), 25);
    market_labels().into_iter().for_each(|label| client.wait_for(label));
    client.click(client.look(|screen| {
        (3..50)
            .find_map(|row| Some((screen.row(row).split_once("Gateway")?.0.chars().count() as u16, row)))
            .unwrap()
    }));
    client.wait_for("→ Catalog lists goods");
}

#[test]
fn a_small_ascii_screen_scrolls_to_every_component() {
    let mut rig = fleet_of(&["api"]);
    rig.write(DIAGRAM, MARKET);
    rig.set_env("LANG", "C");
    rig.set_env("LC_ALL", "C");
    let client = open_diagram(&rig, 80, 24);
    let mut unseen = market_labels();
    while !unseen.is_empty() {
        // The chosen box has a border of #, and its label heads the details.
        let place = client.wait_some("the next box", |screen| {
            let is_chosen = |label: &&str| {
                screen.contains(&format!("| {label}  "))
                    && screen.row(19).starts_with(&format!("| {label}  "))
            };
            unseen.iter().position(is_chosen).filter(|_| screen.contains("######"))
        });
        unseen.remove(place);
        assert!(client.text().is_ascii());
        client.keys("Tab");
    }
}

/// Who owns each path, by the map that `fleet init` proposes.
fn first_owners(rig: &Rig, paths: &[&str]) -> Vec<String> {
    rig.ok(&["init"]);
    rig.ok(&["start", "--bare"]);
    let owner = |path: &&str| rig.call("owner_of", json!({"path": path}))["owner"].clone();
    let map: Value = serde_yaml::from_str(&rig.read(".fleet/ownership.yaml")).unwrap();
    for name in map["owners"].as_object().into_iter().flat_map(|owners| owners.keys()) {
        rig.call(
            "spawn_agent",
            json!({"prefix": name, "responsibility": "x", "harness": "shell", "worktree": false}),
        );
    }
    paths.iter().map(owner).map(|owner| owner.as_str().unwrap_or("shared").to_owned()).collect()
}

#[test]
fn a_first_map_comes_from_the_folders_whatever_their_names() {
    let rig = Rig::new();
    let files = [
        ("src/api/a.rs", "api-"),
        ("src/api/tests/a.rs", "shared"),
        ("src/api/Cargo.lock", "shared"),
        ("src/main.rs", "shared"),
        ("src/all/a.rs", "all-code-"),
        ("src/[id] \"é\"/a.rs", "id-e-"),
        ("#a: {b}/a.rs", "a-b-"),
        ("lib/com/shop/cart/A.java", "cart-"),
        ("lib/com/shop/api/A.java", "api-"),
        ("src/a\nb/a.rs", "a-b-"),
        ("文档/a.md", "part-6-"),
        ("ignored/a.rs", "shared"),
    ];
    touch(&rig, &files.map(|(file, _)| file));
    rig.write(".gitignore", "ignored/\n");
    assert_eq!(first_owners(&rig, &files.map(|(file, _)| file)), files.map(|(_, owner)| owner));
}

#[test]
fn a_first_map_from_codeowners_lets_the_last_match_win() {
    let rig = Rig::new();
    rig.write("docs/CODEOWNERS", "* @ignored");
    rig.write(
        ".github/CODEOWNERS",
        "* @shop/core # all\r\n/src/api/v1/ @gone\r\n/src/api/ @shop/API @bob\r\n*.sql dba@example.com\r\n/src/api/gen/\r\n",
    );
    let files = ["README.md", "src/api/v1/a.rs", "src/api/q.sql", "q.sql", "src/api/gen/a.rs"];
    assert_eq!(first_owners(&rig, &files), ["core-", "api-", "dba-", "dba-", "shared"]);
}

#[test]
fn a_first_map_from_codeowners_tells_the_parts_apart() {
    let rig = Rig::new();
    let lines = [
        "*",
        "/db/ @dana",
        "/docs/api/ @ann",
        "/docs/* @wes",
        "/packages/api/ @ann",
        "/packages/*/docs/ @wes",
    ];
    let line = |line: &str| {
        line.split_once(' ')
            .map_or(format!("{line} @shop/core"), |(path, who)| format!("{path} @shop/core {who}"))
    };
    rig.write("CODEOWNERS", &lines.map(line).join("\n"));
    let files = [
        "a.md",
        "db/a.sql",
        "docs/api/a.md",
        "docs/a.md",
        "packages/api/a.js",
        "packages/api/docs/a.md",
        "docs/old/a.md",
    ];
    touch(&rig, &files);
    assert_eq!(first_owners(&rig, &files), ["core-", "dana-", "ann-", "wes-", "ann-", "wes-", "core-"]);
}

#[test]
fn a_first_map_follows_packages_and_crates() {
    let rig = Rig::new();
    let files = ["src/shop/__init__.py", "src/shop/json/a.py", "src/shop/web/a.py", "a, b/c.md"];
    touch(&rig, &files);
    assert_eq!(first_owners(&rig, &files), ["shop-", "json-", "web-", "a-b-"]);
    let rig = Rig::new();
    touch(&rig, &["src/lib.rs"]);
    rig.write("Cargo.toml", "[package]\nname = \"till\"\n");
    assert_eq!(first_owners(&rig, &["src/lib.rs"]), ["till-"]);
}

#[test]
fn no_first_map_is_proposed_over_one_that_exists() {
    let rig = Rig::new();
    rig.write("ownership.yaml", "owners: {}");
    rig.ok(&["init"]);
    assert!(!rig.home().join("ownership.yaml").exists());
    std::fs::remove_file(rig.project().join("ownership.yaml")).unwrap();
    assert_eq!(rig.json(&["init"])["created"], json!(["ownership.yaml"]));
    rig.ok(&["doctor"]);
    rig.write(".fleet/ownership.yaml", "# mine");
    rig.ok(&["init"]);
    assert_eq!(rig.read(".fleet/ownership.yaml"), "# mine");
}
