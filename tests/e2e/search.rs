//! Full-text search, from the command line and on the screen.

use serde_json::{Value, json};

use crate::landing::{trust_all, untrusted};
use crate::repos::sibling;
use crate::rig::{Rig, until};

/// Waits until the index has `count` hits.
#[track_caller]
fn hits(rig: &Rig, query: &str, count: usize) -> Vec<Value> {
    until(&format!("{count} hits for {query}"), || {
        let found = rig.call("search_docs", json!({"query": query}));
        found["hits"].as_array().filter(|hits| hits.len() == count).cloned()
    })
}

#[test]
fn all_that_the_fleet_writes_is_found_and_nothing_private() {
    let rig = untrusted(json!({}));
    let engine = sibling(&rig, "engine");
    rig.write(".fleet/fleet.yaml", "repos: {engine: {path: ../engine}}");
    trust_all(&rig);
    rig.spawn_shell("api");
    rig.write(".fleet/private/keys.md", "# Keys\nquokka\n");
    rig.write("docs/zoo.md", "# Zoo\n\nA quokka in the Café. Ёжик в тумане. 数据库连接池很小。\n");
    rig.write(engine.join("quokka.md"), "# Quokka\nAll about the quokka.\n");
    rig.write(".fleet/tasks/feed.md", "# Feed\nFeed the quokka.\n");
    rig.call("report_issue", json!({"title": "Hungry", "detail": "The quokka is."}));
    rig.call("add_goal", json!({"title": "Keep pets", "steps": ["Get a quokka"]}));
    rig.call_as("api", "save_context", json!({"text": "Next: count each quokka."}));
    let sent = rig.call("send_message", json!({"to": "api", "subject": "Pets", "body": "A quokka?"}));
    let reply = json!({"thread": sent["thread"], "body": "One quokka, and a wombat.", "close": true});
    rig.call_as("api", "reply_to_thread", reply);

    hits(&rig, "wombat", 1);
    let found = hits(&rig, "quokka", 7);
    assert_eq!(found[0]["path"], "engine:quokka.md", "the document about it comes first");
    for start in ["docs/", "home:tasks/", "home:issues/", "home:goals/", "home:channel/saved-context/"] {
        assert!(
            found.iter().any(|hit| hit["path"].as_str().unwrap().starts_with(start)),
            "{start}: {found:#?}"
        );
    }
    assert!(found.iter().any(|hit| hit["thread"] == sent["thread"] && hit["title"] == "Pets"));
    for query in ["CAFE", "ежик", "连接池"] {
        let hit = &hits(&rig, query, 1)[0];
        assert_eq!((&hit["path"], &hit["line"]), (&json!("docs/zoo.md"), &json!(3)));
    }
    let by_header = rig.call("search_docs", json!({"query": "priority normal"}));
    assert!(by_header["hits"].as_array().unwrap().iter().all(|hit| hit["thread"].is_null()));
    let shown = rig.ok(&["search", "quokka", "wombat"]);
    assert!(shown.starts_with(&format!("thread {}  Pets", sent["thread"].as_str().unwrap())), "{shown}");
}

#[test]
fn a_hit_on_the_screen_opens_at_its_line() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    let filler = "Nothing here.\n\n".repeat(60);
    rig.write("zoo.md", &format!("# Zoo\n\n{filler}The quokka smiles.\n\nAnd then it sleeps.\n\n{filler}"));
    hits(&rig, "quokka", 1);
    let client = rig.attach(&["attach", "api"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b / quokka");
    client.wait_for("Zoo  zoo.md:123");
    println!("{}", client.text());
    client.keys("Tab");
    client.wait_for("Nothing matches.");
    client.keys("Tab Enter");
    client.wait_gone("Search documents");
    client.wait_for("And then it sleeps.");
}
