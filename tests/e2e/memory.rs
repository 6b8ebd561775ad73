//! Memory stays true: lessons, marks on what has gone, news of changes, and the brief.

use serde_json::json;

use crate::landing::Worker;
use crate::mcp::Session;
use crate::rig::{Rig, until};
use crate::sleep::{exchange, wait_lifecycle};
use crate::wake::{assert_holds, climb, commit};

const PAGING: &str = "from db import pool\n\ndef page_size(limit):\n    return min(limit, 20) + pool.spare()\n\ndef old_cursor():\n    raise KeyError('none')\n\nclass Pager:\n    width = 3\n";
const ARCHITECTURE: &str = "# Shop\n\n## Decisions\n- Money is in cents.\n- `api/paging.py` never counts rows.\n- The web is plain HTML.\n\n```mermaid\nC4Container\n  Container(api, \"Orders\", \"Python\", \"Lists orders\")\n  Container(db, \"Store\")\n  Container(web, \"Web\")\n  Rel(api, db, \"reads\")\n  Rel(web, api, \"calls\")\n```\n";

fn shop() -> Rig {
    let rig = Rig::new();
    for (path, text) in [
        ("api/paging.py", PAGING),
        ("api/util/dates.py", "DAY = 1\n"),
        ("api/gone.py", "X = 1\n"),
        ("api/schema.sql", ""),
        ("db/pool.py", "def spare():\n    return 0\n"),
        ("db/other.py", ""),
        ("web/a.py", ""),
    ] {
        rig.write(path, text);
    }
    rig.write("ownership.yaml", "owners: {api-: [api/], db-: [db/, api/schema.sql], web-: [web/]}\n");
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Lay out the shop"]);
    rig.write(".fleet/architecture.md", ARCHITECTURE);
    rig.ok(&["start", "--bare"]);
    rig.skip_review();
    rig
}

fn save(rig: &Rig, text: &str) -> String {
    rig.ok(&["--as", "api", "agent", "save", text])
}

/// The text of one step of a whole climb.
fn step(rig: &Rig, id: &str) -> String {
    climb(rig, "api")
        .iter()
        .filter(|step| step["step"] == id)
        .map(|step| step["text"].as_str().unwrap())
        .collect()
}

#[test]
fn lessons_outlast_saves_that_leave_them_out_even_at_once() {
    let rig = shop();
    let head = Worker::spawn(&rig, "api").git(&["rev-parse", "--short=9", "HEAD"]);
    std::thread::scope(|scope| {
        for number in 0..8 {
            let rig = &rig;
            scope.spawn(move || save(rig, &format!("## Next\nPlan {number}\n## Lessons\n- Lesson {number}")));
        }
    });
    rig.ok(&["--as", "api", "agent", "save", "## Next\nThe last plan", "--drop", "lesson 3"]);
    let given =
        until("the save", || Some(step(&rig, "context")).filter(|given| given.contains("The last plan")));
    assert_eq!(given.matches(&format!(", {head}) Lesson ")).count(), 7, "{given}");
    assert!(given.starts_with("Saved 20") && !given.contains("Plan ") && !given.contains("Lesson 3"));

    let many: String =
        (0..400).map(|number| format!("- Lesson number {number} is a good many bytes long\n")).collect();
    assert!(save(&rig, &format!("## Lessons\n{many}")).contains("Condense them"));
    assert_holds(&step(&rig, "context"), &["Condense them", "so first read", "number 399"]);
}

#[test]
fn notes_are_marked_where_the_code_has_moved_on() {
    let rig = shop();
    rig.spawn_shell("api");
    save(
        &rig,
        "See api/paging.py: `page_size`, old_cursor(), `Pager`, `spare`, `os.getcwd`, api/util/, gone.py and api/planned.py.",
    );
    rig.git(&["mv", "api/paging.py", "api/pages.py"]);
    rig.git(&["mv", "api/util", "api/common"]);
    rig.git(&["commit", "-qm", "Move things"]);
    commit(&rig, "api/pages.py", &PAGING.replace("page_size", "size"), "Shorten a name");
    let text = PAGING
        .replace("page_size", "page_length")
        .replace("def old_cursor():\n    raise KeyError('none')", "# old_cursor is no more");
    rig.git(&["mv", "api/pages.py", "api/listing.py"]);
    rig.git(&["rm", "-q", "api/gone.py"]);
    rig.git(&["commit", "-qm", "Tidy"]);
    commit(&rig, "api/listing.py", &text, "Drop the cursor");
    let (given, last) = (step(&rig, "context"), rig.git(&["rev-parse", "--short=9", "HEAD"]));
    assert_holds(
        &given,
        &[
            "api/paging.py [fleet: renamed to api/listing.py by",
            "`page_size` [fleet: renamed to page_length by",
            &format!("old_cursor() [fleet: removed by {last} \"Drop the cursor\"]"),
            "api/util/ [fleet: renamed to api/common by",
            "gone.py [fleet: deleted by",
            "`Pager`, `spare`, `os.getcwd`, api",
            "and api/planned.py.",
        ],
    );
}

#[test]
fn a_resumed_conversation_is_shown_the_lines_of_its_notes_that_have_gone_stale() {
    let rig = shop();
    rig.spawn_scripted("api");
    exchange(&rig, "api");
    save(&rig, "Keep api/gone.py\nAll is well in api/paging.py");
    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    wait_lifecycle(&rig, "api", "dehydrated");
    rig.git(&["rm", "-q", "api/gone.py"]);
    rig.git(&["commit", "-qm", "Tidy"]);
    rig.ok(&["agent", "rehydrate", "api", "--fresh=false"]);
    let shown = until("the mark", || {
        Some(rig.run(&["capture", "api"]).stdout)
            .filter(|text| text.contains("Keep api/gone.py [fleet: deleted"))
    });
    assert!(shown.contains("You have been away") && !shown.contains("All is well"), "{shown}");
}

#[test]
fn a_manual_changes_step_keeps_its_news_until_it_is_asked_for() {
    let rig = shop();
    rig.write(".fleet/wake/ladder.yaml", "- {id: changes, kind: changes, manual: true}");
    let _api = Worker::spawn(&rig, "api");
    commit(&rig, "api/util/dates.py", "DAY = 1\nWEEK = 7\n", "Add the week");
    climb(&rig, "api");
    let given = rig.call_as("api", "wake_next", json!({"step": "changes"}));
    assert_holds(given["text"].as_str().unwrap(), &["Add the week"]);
}

#[test]
fn changes_count_from_what_was_last_shown_and_leave_out_its_own() {
    let rig = shop();
    let api = Worker::spawn(&rig, "api");
    commit(&rig, "api/util/dates.py", "DAY = 1\nWEEK = 7\n", "Add the week");
    rig.call_as("api", "take_work", json!({}));
    api.commit("api/util/dates.py", "DAY = 1\nWEEK = 7\nOWN_LINE = 0\n");
    api.land();
    rig.git(&["mv", "api/gone.py", "api/here.py"]);
    commit(&rig, "db/pool.py", "def spare():\n    return 5\n", "Keep five spare");
    commit(&rig, "db/other.py", "UNUSED = 1\n", "Change what nobody imports");
    rig.write(".fleet/spec.md", "Orders are never deleted.\n");
    save(&rig, "This save comes after them all");
    let given = step(&rig, "changes");
    assert_holds(
        &given,
        &[
            "Add the week",
            "+WEEK = 7",
            "api/gone.py renamed to api/here.py",
            "in what you import",
            "+    return 5",
            "spec.md has changed",
        ],
    );
    assert!(!given.contains("OWN_LINE") && !given.contains("nobody imports"), "{given}");
    assert_eq!(step(&rig, "changes"), "");
    assert_eq!(rig.call_as("api", "wake_next", json!({"step": "spec"}))["text"], "Orders are never deleted.");
}

#[test]
fn a_live_agent_hears_at_its_next_turn_and_once() {
    let rig = shop();
    rig.spawn_scripted("api");
    commit(&rig, "api/gone.py", "X = 2\n", "Double it");
    rig.ok(&["mail", "send", "api", "Decision: pages hold twenty", "For phones", "--priority", "info"]);
    (0..2).for_each(|_| exchange(&rig, "api"));
    let seen = rig.history("api");
    assert_holds(&seen, &["Since your last turn", "Double it", "Decided meanwhile:\n> pages hold twenty"]);
    assert_eq!(seen.matches("Since your last turn").count(), 1);
}

#[test]
fn a_specialist_is_briefed_and_is_shown_once_what_names_a_file_that_it_edits() {
    let rig = shop();
    rig.spawn_scripted("api");
    let brief = rig.wait_pane("api", "you are up to date");
    assert_holds(
        &brief,
        &[
            "another's: api/schema.sql (db)",
            "Your box is api: Orders: Lists orders. It may use db (db), and is used by web (web).",
            "- Money is in cents.",
            "never counts rows",
        ],
    );
    assert!(!brief.contains("plain HTML"), "{brief}");

    save(&rig, "## Lessons\n- paging.py is off by one\n- Nothing to do with it");
    rig.ok(&["mail", "send", "api", "Edit", "@write api/gone.py X\n@write api/paging.py a\n@write api/paging.py b\n@say finished-all\n@reply Done"]);
    until("the reply", || rig.ok(&["needs"]).contains("Re: Edit").then_some(()));
    let seen = rig.history("api");
    assert_holds(
        &seen,
        &[
            "What is known of api/paging.py",
            "paging.py is off by one",
            "It was decided: `api/paging.py` never counts rows.",
        ],
    );
    assert!(seen.matches("What is known").count() == 1 && !seen.contains("Nothing to do with it"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_new_fleet_costs_a_specialist_under_7_kb_and_every_tool_can_be_called() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    let mut session = Session::of(&rig, "api");
    let tools = session.ask("tools/list", json!({}))["result"]["tools"].to_string();
    let argv = rig.read(format!("/proc/{}/cmdline", rig.agent("api")["pid"]));
    let prompt = argv.split('\0').find(|word| word.starts_with("You are")).unwrap();
    assert!(
        prompt.contains("specialist") && !prompt.contains("the architect") && !prompt.contains("claim"),
        "{prompt}"
    );
    assert!(tools.len() + prompt.len() <= 7000, "{} and {}: {tools}", tools.len(), prompt.len());
    assert!(!tools.contains(r#""name":"claim""#));

    assert_eq!(
        session.tool("more_tools", json!({"tool": "claim"}))["structuredContent"]["inputSchema"]["required"],
        json!(["resource"])
    );
    assert_eq!(session.tool("list_goals", json!({}))["isError"], false);
    let listed = session.tool("list_fleet", json!({}))["structuredContent"]["agents"][0].take();
    assert!(
        listed["responsibility"].is_string() && listed.get("pid").is_none() && listed.get("held").is_none(),
        "{listed}"
    );
    rig.ok(&["claim", "staging"]);
    assert_eq!(session.read()["method"], "notifications/tools/list_changed");
    assert!(session.ask("tools/list", json!({})).to_string().contains(r#""name":"claim""#));
    let claimed = session.tool("more_tools", json!({"tool": "claim", "args": {"resource": "mirror"}}));
    assert_eq!(claimed["structuredContent"]["granted"], true);
}

#[test]
fn a_symbol_that_has_left_the_file_named_beside_it_is_marked() {
    let rig = shop();
    rig.spawn_shell("api");
    save(&rig, "`Pager` is in api/paging.py\nCall `page_size` often");
    rig.write("api/paging.py", "");
    rig.git(&["add", "-u"]);
    commit(&rig, "db/pool.py", PAGING, "Page in the store");
    assert_holds(
        &step(&rig, "context"),
        &["`Pager` [fleet: moved to db/pool.py by", "Call `page_size` often"],
    );
}
