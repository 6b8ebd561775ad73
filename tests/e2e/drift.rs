//! The diagram held against the code: findings, and the three moments at which they are told.

use serde_json::{Value, json};

use crate::gate::Cli;
use crate::rig::Rig;

pub const DIAGRAM: &str = "# Architecture
```mermaid
C4Container
  Container(api, \"API\")
  Container(db, \"Store\")
  Container(web, \"Web\", $link=\"shop/web\")
  Rel(api, db, \"reads\")
  Rel(web, api, \"calls\")
```
Requests go one way.
";
const MAP: &str = "owners:\n  api-: [\"shop/api/**\"]\n  db-: [\"shop/db/**\"]\nexempt: [\"tests/**\"]\n";
const TESTS: &str = "def test_paging():\n    assert pages(41) == 3\n\n\ndef test_money():\n    total = cents('1.50')\n    check(total, 150)\n";
pub const UPWARD: &str = "import os\nfrom ..api import orders\n";

pub fn commit_all(rig: &Rig) {
    rig.git(&["add", "--all"]);
    rig.git(&["commit", "-qm", "Change the shop"]);
}

/// A Python project with a diagram, and no fleet. `web` already imports `db`, with no arrow.
pub fn drawn_shop() -> Rig {
    let rig = Rig::new();
    let files = [
        ("ownership.yaml", MAP),
        ("pyproject.toml", "[project]\nname = \"shop\"\ndependencies = [\n  \"flask\",\n]\n"),
        ("shop/__init__.py", ""),
        ("shop/api/orders.py", "from shop.db import pool\n"),
        ("shop/db/pool.py", "import os\n"),
        ("shop/db/sql.py", ""),
        ("shop/web/page.py", "\"\"\"A page.\"\"\"\nimport shop.db.pool\n\nTITLE = 'Orders'\n"),
        ("tests/test_shop.py", TESTS),
    ];
    files.iter().for_each(|(path, text)| rig.write(path, text));
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Lay out the shop"]);
    rig.ok(&["init"]);
    rig.write(".fleet/architecture.md", DIAGRAM);
    rig
}

pub fn places(findings: &Value) -> Vec<String> {
    let place = |it: &Value| {
        format!("{} {}:{}", it["kind"].as_str().unwrap(), it["path"].as_str().unwrap(), it["line"])
    };
    findings.as_array().unwrap().iter().map(place).collect()
}

fn impact(rig: &Rig, args: &[&str]) -> (i32, Value) {
    let output = rig.run(&[&["impact", "--json"], args].concat());
    (output.code, serde_json::from_str(&output.stdout).expect(&output.stderr))
}

#[test]
fn impact_gives_each_kind_of_finding_with_no_server_before_and_after_the_commit() {
    let rig = drawn_shop();
    rig.write("shop/db/pool.py", UPWARD);
    rig.write("shop/cache/lru.py", "SIZE = 1\n");
    rig.write(
        "pyproject.toml",
        &rig.read("pyproject.toml").replace("\"flask\",", "\"flask>=3\",\n  \"redis\","),
    );
    rig.write("tests/test_shop.py", "@pytest.mark.skip\ndef test_paging():\n    assert pages(41) == 3\n");
    let expected = [
        "import shop/db/pool.py:2",
        "cycle shop/db/pool.py:2",
        "test tests/test_shop.py:1",
        "test tests/test_shop.py:5",
        "dependency pyproject.toml:5",
        "unowned shop/cache/lru.py:1",
    ];
    let (code, loose) = impact(&rig, &[]);
    assert_eq!((code, places(&loose["findings"])), (1, expected.map(String::from).to_vec()));
    assert_eq!(
        loose["findings"][1]["text"],
        "imports shop/api/orders.py, which closes the circle db → api → db"
    );
    commit_all(&rig);
    assert_eq!(impact(&rig, &["--rev", "HEAD~..HEAD"]).1["findings"], loose["findings"]);

    // Once the target has them, they are held against nobody; and the other kinds do not fail the command.
    rig.write("shop/db/pool.py", &format!("# More\n{UPWARD}"));
    rig.git(&["rm", "-q", "tests/test_shop.py"]);
    rig.write("shop/cache/more.py", "");
    let (code, later) = impact(&rig, &[]);
    assert_eq!((code, places(&later["findings"])), (0, vec!["unowned shop/cache/more.py:1".to_owned()]));
    let (code, all) = impact(&rig, &["--all"]);
    assert_eq!(
        (code, &places(&all["findings"])[..2]),
        (1, &["import shop/db/pool.py:3", "import shop/web/page.py:2"].map(String::from)[..])
    );
}

#[test]
fn moves_comments_strings_and_test_code_are_no_findings() {
    let rig = drawn_shop();
    rig.git(&["mv", "shop/web/page.py", "shop/web/front.py"]);
    rig.git(&["mv", "shop/db/pool.py", "shop/db/pools.py"]);
    rig.write("shop/web/front.py", &rig.read("shop/web/front.py").replace("pool", "pools"));
    rig.write("shop/api/orders.py", "from shop.db import pools, sql\n");
    rig.write("shop/db/sql.py", "# from shop.api import orders\nTEXT = '''\nimport shop.web.front\n'''\n");
    rig.write("shop/db/test_sql.py", "import shop.api.orders\n");
    let (paging, money) = TESTS.split_once("\n\n\n").unwrap();
    rig.write("tests/test_shop.py", &paging.replace("test_paging", "test_the_last_page"));
    rig.write("tests/test_money.py", money);
    let (code, report) = impact(&rig, &[]);
    assert_eq!((code, &report["findings"]), (0, &json!([])));

    // An old import excuses no new one.
    rig.write("shop/web/front.py", "if TYPE_CHECKING:\n    import shop.db.sql\n\"\"\"A page.\"\"\"\nimport shop.db.pools\nTITLE = 'Orders'\n");
    let (code, report) = impact(&rig, &[]);
    assert_eq!((code, places(&report["findings"])), (1, vec!["import shop/web/front.py:2".to_owned()]));
    assert_eq!(report["findings"][0]["type_only"], true);
}

#[test]
fn a_circle_of_drawn_arrows_is_found_as_the_target_moves_unless_it_is_drawn_as_mutual() {
    let rig = drawn_shop();
    rig.write(
        ".fleet/architecture.md",
        &DIAGRAM.replace("  Rel(web", "  Rel(api, web, \"links\")\n  Rel(web"),
    );
    rig.write("shop/api/links.py", "import shop.web.page\n");
    assert_eq!(impact(&rig, &[]).1["findings"], json!([]));
    rig.write("shop/web/forms.py", "import shop.api.orders\n");
    rig.git(&["add", "shop/web"]);
    rig.git(&["commit", "-qm", "Call the API"]);
    assert_eq!(places(&impact(&rig, &[]).1["findings"]), ["cycle shop/api/links.py:1"]);
    rig.write(".fleet/architecture.md", &DIAGRAM.replace("Rel(web", "BiRel(web"));
    assert_eq!(impact(&rig, &[]).0, 0);
}

#[test]
fn what_cannot_be_read_is_said_and_a_broken_diagram_passes_nothing() {
    let rig = drawn_shop();
    rig.write("shop/db/pool.py", "def broken(:\n");
    rig.write("shop/db/Native.kt", "import shop.api\n");
    let (code, report) = impact(&rig, &[]);
    assert_eq!((code, report["unread"].as_array().unwrap().len()), (0, 2));
    assert!(rig.ok(&["impact"]).contains("not read: shop/db/pool.py (line 1 cannot be parsed"));
    rig.write(".fleet/architecture.md", &DIAGRAM.replace("Rel(api, db", "Rel(api, dv"));
    let failed = rig.run(&["impact"]);
    assert!(failed.code == 1 && failed.stderr.contains("architecture.md line 7"), "{}", failed.stderr);
}

#[test]
fn the_map_has_the_imports_the_undrawn_and_the_unused_and_a_draft_has_none() {
    let rig = drawn_shop();
    let imports = json!([
        {"from": "shop/api/orders.py", "to": "shop/db/pool.py", "line": 1},
        {"from": "shop/web/page.py", "to": "shop/db/pool.py", "line": 2},
    ]);
    assert_eq!(rig.json(&["map", "--imports"])["imports"], imports);
    // An agent that is only proposed gives its box its code.
    rig.write("ownership.yaml", "owners:\n  api-: [\"shop/api/**\"]\n");
    rig.write(
        ".fleet/proposed-agents.yaml",
        "agents: [{name: db, responsibility: Data, paths: [\"shop/db/**\"], harness: shell}]",
    );
    let undrawn = json!([{"from": "web", "to": "db", "count": 1, "example": "shop/web/page.py:2"}]);
    assert_eq!(rig.json(&["map"])["undrawn"], undrawn);
    rig.ok(&["start"]);
    let map = rig.json(&["map"]);
    assert_eq!((&map["undrawn"], &map["unused"][0]["from"]), (&undrawn, &json!("web")));
    assert_eq!(rig.json(&["map", "--imports"])["imports"], imports);

    let client = rig.attach(&[], 80, 24);
    client.wait_for("fleet");
    client.keys("C-b M");
    client.wait_for("Web → Store");
    client.keys("Down Enter");
    client.wait_for("2 ▌ import shop.db.pool");

    rig.write(".fleet/architecture.md", &rig.ok(&["map", "--draft"]));
    let map = rig.json(&["map"]);
    assert_eq!(map["relations"].as_array().unwrap().len(), 2);
    assert_eq!([&map["undrawn"], &map["unused"], &map["uncovered"]], [&json!([]); 3]);
}

#[test]
fn a_flowchart_in_the_repo_serves_where_there_is_no_home() {
    let rig = drawn_shop();
    std::fs::remove_dir_all(rig.home()).unwrap();
    rig.write(
        "docs/architecture.md",
        "```mermaid\ngraph TD\n  web[shop/web/] --> api[shop/api/] --> db[(shop/db/)]\n```\n",
    );
    commit_all(&rig);
    rig.write("shop/db/pool.py", UPWARD);
    assert_eq!(
        places(&impact(&rig, &[]).1["findings"]),
        ["import shop/db/pool.py:2", "cycle shop/db/pool.py:2"]
    );
}

#[test]
fn a_project_may_be_one_folder_of_a_repo() {
    let rig = Rig::below("services/shop");
    rig.write("architecture.md", "graph TD\n  a[src/a/] --> b[src/b/]\n");
    rig.write("src/a/index.ts", "");
    commit_all(&rig);
    rig.write("src/b/index.ts", "import '../a';\n");
    commit_all(&rig);
    let found = rig.run(&["-C", ".", "impact", "--json", "--rev", "HEAD~2..HEAD"]).stdout;
    assert_eq!(
        places(&serde_json::from_str::<Value>(&found).unwrap()["findings"]),
        ["import src/b/index.ts:1"]
    );
}

#[test]
fn an_import_from_another_repo_of_the_workspace_is_held_to_the_diagram() {
    let rig = drawn_shop();
    rig.write("../engine/src/engine/core.py", "");
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Begin"]] {
        rig.git(&[&["-C", "../engine"], args].concat());
    }
    rig.write(".fleet/fleet.yaml", "repos: {engine: {path: ../engine}}");
    rig.write(
        ".fleet/architecture.md",
        &DIAGRAM.replace("  Rel(api", "  Container(engine, \"Engine\", $link=\"engine:src\")\n  Rel(api"),
    );
    rig.ok(&["start"]);
    crate::landing::trust_all(&rig);
    rig.write("shop/db/pool.py", "from engine import core\n");
    let text = "imports engine:src/engine/core.py, and the diagram has no arrow from db to engine";
    assert_eq!(impact(&rig, &[]).1["findings"][0]["text"], text);
}

#[test]
fn the_agent_hears_of_a_finding_at_the_edit_once_and_whom_to_ask() {
    let rig = drawn_shop();
    rig.ok(&["start"]);
    rig.spawn_shell("overview");
    rig.spawn_scripted("db");
    rig.type_line("db", "@write shop/db/sql.py from shop.web import page");
    let told = crate::rig::until("the finding", || {
        Some(rig.history("db").replace('\n', "")).filter(|it| it.contains("no arrow from db to web"))
    });
    assert!(told.contains("ask overview with send_message"), "{told}");
    rig.wait_state("db", "idle");
    rig.type_line("db", "@write shop/db/more.py from shop.api import orders");
    crate::rig::until("the next", || {
        rig.history("db").replace('\n', "").contains("no arrow from db to api").then_some(())
    });
    assert_eq!(rig.history("db").replace('\n', "").matches("no arrow from db to web").count(), 1);
}

#[test]
fn rules_on_syntax_are_not_fooled_by_layout_comments_or_other_spellings() {
    let rig = drawn_shop();
    let rules = "rules:\n  - {in: \"shop/db/**\", forbid_import: [requests, shop/web], why: The store calls nobody.}\n  \
        - {in: \"shop/**\", forbid_code: \"time.sleep($A)\", why: Use the scheduler.}\n";
    rig.write("ownership.yaml", &format!("{MAP}{rules}"));
    rig.write("shop/db/old.py", "import requests\ntime.sleep(1)\n");
    commit_all(&rig);
    rig.ok(&["start"]);
    rig.spawn_shell("db");
    let db = Cli::of(&rig, "db");
    for (text, why) in [
        ("def f():\n    from requests.auth import (\n  A)\n", "calls nobody"),
        ("from .. import \\\n  web\nfrom ..web import page\n", "calls nobody"),
        ("time . sleep(\n  2)\n", "the scheduler"),
    ] {
        assert!(db.write("shop/db/new.py", text).contains(why), "{text}");
        rig.write("shop/db/new.py", text);
        let (code, report) = impact(&rig, &[]);
        assert!(code == 1 && report["violations"][0]["why"].as_str().unwrap().contains(why), "{report:#}");
    }
    assert_eq!(db.write("shop/db/new.py", "# import requests\nimport requests_mock\n'time.sleep(1)'\n"), "");
    assert_eq!(db.write("shop/db/old.py", "import os, requests\ntime.sleep(\n    1,\n)\n"), "");
    assert!(rig.ok(&["owner", "shop/db/new.py"]).contains("no import of requests or shop/web"));

    rig.write("ownership.yaml", &format!("{MAP}{}", rules.replace("sleep($A)", "sleep($A")));
    rig.wait_need("ownership.yaml line 7");
}

#[test]
fn an_import_that_was_in_doubt_excuses_no_sure_one() {
    let rig = drawn_shop();
    let store = |body: &str| {
        format!(
            "package shop.db;\nimport shop.api.Orders;\n/** For {{@link Orders}}. */\nclass Store {{ {body} }}\n"
        )
    };
    rig.write("shop/api/Orders.java", "package shop.api;\nclass Orders {}\n");
    rig.write("shop/db/Store.java", &store(""));
    let (code, report) = impact(&rig, &[]);
    assert_eq!((code, &report["findings"][0]["doubt"]), (0, &json!(true)));
    commit_all(&rig);
    rig.write("shop/db/Store.java", &store("Orders orders;"));
    let (code, report) = impact(&rig, &[]);
    assert_eq!(code, 1);
    assert!(places(&report["findings"]).contains(&"import shop/db/Store.java:2".to_owned()), "{report}");
}
