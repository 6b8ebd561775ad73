//! The wake ladder.

use serde_json::{Value, json};

use crate::rig::{Rig, until};

/// A fleet with this ladder, and the shell agent `api-`.
fn fleet_with(steps: &str) -> Rig {
    let rig = Rig::new();
    rig.write(".fleet/wake/ladder.yaml", steps);
    rig.ok(&["start", "--bare"]);
    rig.spawn_shell("api");
    rig
}

fn next(rig: &Rig, agent: &str) -> Value {
    rig.json(&["--as", agent, "wake", "next"])
}

/// The steps up to the closing line.
#[track_caller]
pub fn climb(rig: &Rig, agent: &str) -> Vec<Value> {
    let steps: Vec<_> = (0..30).map(|_| next(rig, agent)).take_while(|step| step["done"] == false).collect();
    assert!(steps.len() < 30, "there was no closing line: {steps:#?}");
    steps
}

fn ids(steps: &[Value]) -> Vec<&str> {
    steps.iter().map(|step| step["step"].as_str().unwrap()).collect()
}

fn text(step: &Value) -> &str {
    step["text"].as_str().unwrap()
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

pub fn commit(rig: &Rig, path: &str, content: &str, subject: &str) {
    rig.write(path, content);
    rig.git(&["add", path]);
    rig.git(&["commit", "-qm", subject]);
}

/// `api-`, scripted, owning `src/api/` and with this memory.
fn specialist(memory: &str) -> Rig {
    let rig = Rig::new();
    commit(&rig, "src/api/page.rs", "const SIZE: u32 = 20;\n", "Page the list");
    let rules = "rules: [{in: 'src/api/**', forbid: unwrap, why: It must not panic.}, {in: 'src/db/**', forbid: x, why: Foreign.}]";
    rig.write(".fleet/ownership.yaml", &format!("owners: {{api-: ['src/api/**']}}\n{rules}\n"));
    rig.write(".fleet/channel/saved-context/api.md", memory);
    rig.ok(&["start", "--bare"]);
    rig.spawn_scripted("api");
    rig
}

/// What `api-`'s hook prints when its CLI sends this.
fn hook(rig: &Rig, mut payload: Value) -> String {
    let journal = || rig.read(rig.home().join(rig.segment()));
    let launch = until("its launch", || Some(journal().rsplit_once("\"launch\":\"")?.1[..16].to_owned()));
    payload["session_id"] = "one".into();
    let mut command = rig.program("sh", &["-c", "printf %s \"$PAYLOAD\" | exec fleet hook scripted"]);
    command.env("FLEET_AGENT", format!("api-:{launch}")).env("PAYLOAD", payload.to_string());
    crate::rig::Output::of(&mut command).stdout
}

#[test]
fn a_fresh_conversation_is_handed_the_default_ladder_with_no_call() {
    let rig = specialist("Pages hold twenty items.");
    let seen = rig.wait_pane("api", "you are up to date");
    let mirror = rig.ok(&["wake", "mirror", "api"]);
    assert_holds(
        &mirror,
        &["You are api", "Pages hold twenty items.", "You own src/api/**", "It must not panic."],
    );
    assert!(seen.contains(mirror.trim()), "{mirror}\n{seen}");
    assert!(mirror.len() < 600 && !mirror.contains("<!--") && !mirror.contains("Foreign"), "{mirror}");
    assert!(rig.home().join("wake/cards/api.md").exists());
}

#[test]
fn what_does_not_fit_the_hook_is_left_for_wake_next() {
    let rig = specialist(&"A lesson.\n".repeat(1200));
    assert!(!rig.wait_pane("api", "call wake_next until it says done").contains("A lesson."));
    assert_eq!(ids(&climb(&rig, "api")), ["context", "owns"]);
}

#[test]
fn a_resumed_conversation_gets_only_what_changed() {
    let rig = specialist("Pages hold twenty items.");
    rig.spawn_shell("db");
    rig.call("send_message", json!({"to": "api", "subject": "Hello", "body": "@say resumable"}));
    until("a conversation", || rig.agent("api")["conversation"].as_str().map(drop));
    rig.wait_state("api", "idle");
    rig.type_line("api", "@exit 0");
    rig.wait_state("api", "exited");

    commit(&rig, "src/api/page.rs", "const SIZE: u32 = 50;\n", "Grow the pages");
    commit(&rig, "src/db/pool.rs", "pool\n", "Add a pool");
    for (subject, body) in [("Cursors", "Does src/api/page.rs keep offsets?"), ("Backups", "Nightly?")] {
        let asked =
            rig.call_as("db", "send_message", json!({"to": "operator", "subject": subject, "body": body}));
        rig.call("reply_to_thread", json!({"thread": asked["thread"], "body": "No, never.", "close": true}));
    }
    rig.ok(&["agent", "restart", "api"]);
    rig.wait_pane("api", "You have been away");
    let mirror = rig.ok(&["wake", "mirror", "api"]);
    assert_holds(
        &mirror,
        &["Operator: Grow the pages (src/api/page.rs)", "+const SIZE: u32 = 50;", "Cursors", "No, never."],
    );
    assert!(["twenty", "pool", "Backups"].iter().all(|stale| !mirror.contains(stale)), "{mirror}");
}

#[test]
fn after_a_compaction_it_is_given_its_identity_and_memory_again() {
    let rig = specialist("Pages hold twenty items.");
    rig.write(".fleet/ACTIVE-TASK.md", "Ship the shop.");
    assert_holds(
        &hook(&rig, json!({"hook_event_name": "SessionStart", "source": "clear"})),
        &["Ship the shop."],
    );
    let prompt = || hook(&rig, json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go on"}));

    hook(&rig, json!({"hook_event_name": "PreCompact"}));
    let told = hook(&rig, json!({"hook_event_name": "SessionStart", "source": "compact"}));
    assert_holds(&told, &["You are still api", "Its part of the shop", "twenty items"]);
    assert!(!told.contains("Ship the shop.") && prompt().is_empty(), "{told}");

    // A CLI that starts no session after it is told at the next prompt, once.
    hook(&rig, json!({"hook_event_name": "PreCompact"}));
    assert_holds(&prompt(), &["You are still api", "twenty items"]);
    assert_eq!(prompt(), "");
}

#[test]
fn steps_come_one_at_a_time_by_their_flags_and_within_their_limit() {
    let rig = fleet_with(
        "- {id: long, kind: file, src: long.md, max: 101}\n- {id: idle, kind: file, src: README.md, on: false}\n\
         - {id: extra, kind: file, src: README.md, manual: true}\n- {id: lead, kind: file, src: README.md, coord_only: true}\n\
         - {id: gone, kind: file, src: gone.md}\n- {id: mail, kind: mail}",
    );
    rig.write(".fleet/long.md", &"ж".repeat(500));
    let steps = climb(&rig, "api");
    assert_eq!(ids(&steps), ["long", "gone"]);
    assert!(
        text(&steps[0]).len() <= 101 && text(&steps[0]).ends_with("ж\n[cut from 1000 bytes]"),
        "{steps:?}"
    );
    assert_holds(text(&steps[1]), &["gone.md does not exist"]);
    assert_holds(&rig.ok(&["--as", "api", "wake", "step", "extra"]), &["Sells things."]);
    assert_holds(&rig.refused(&["--as", "api", "wake", "step", "lead"]), &["architect only"]);
    assert_holds(&rig.refused(&["--as", "api", "wake", "step", "extar"]), &["did you mean extra?"]);
    assert_holds(&rig.refused(&["wake", "next"]), &["--as NAME"]);
    rig.spawn_shell("overview");
    assert_eq!(ids(&climb(&rig, "overview")), ["long", "lead", "gone"]);
}

#[test]
fn a_kit_ladder_gives_the_project_its_goal_mail_and_tasks() {
    let kinds = ["project", "goal", "goal-full", "mail", "dispatch"];
    let rig = fleet_with(
        &json!({"steps": kinds.map(|kind| json!({"id": kind, "kind": kind, "max": 900}))}).to_string(),
    );
    rig.write(".fleet/MAP.md", "касса | docs/plan.md\n");
    rig.write("docs/plan.md", "# Касса\nПринимать оплату.\n\nПодробности.\n");
    rig.write(".fleet/tasks/one.md", "# Add refunds\n");
    rig.write(".fleet/tasks/two.md", "Status: done\n# Add receipts\n");
    rig.call("send_message", json!({"to": "api", "subject": "Paging", "body": "It is off by one."}));
    assert_holds(&rig.refused(&["--as", "api", "wake", "next", "каса"]), &["did you mean касса?"]);
    assert_holds(&rig.ok(&["--as", "api", "wake", "next", "касса"]), &["docs/plan.md"]);
    let steps = climb(&rig, "api");
    let [goal, full, mail, tasks] = [0, 1, 2, 3].map(|place| text(&steps[place]));
    assert!(
        goal.contains("Принимать") && !goal.contains("Подробности") && full.contains("Подробности"),
        "{steps:?}"
    );
    assert!(tasks.contains("Add refunds") && !tasks.contains("receipts"), "{tasks}");
    assert_holds(mail, &["Paging", "off by one"]);
    assert_holds(&rig.ok(&["--as", "api", "mail", "inbox"]), &["off by one"]);
}

const TWO_FILES: &str = "- {id: one, kind: file, src: README.md}\n- {id: two, kind: file, src: spec.md}\n";

#[test]
fn the_place_the_trace_and_a_step_turned_off_survive_a_crash() {
    let rig = fleet_with(&format!("{TWO_FILES}- {{id: three, kind: file, src: README.md}}"));
    rig.write(".fleet/spec.md", "The spec.");
    assert_eq!(next(&rig, "api")["step"], "one");
    rig.ok(&["wake", "off", "two", "it derails the model"]);
    rig.kill_server_process();
    assert_eq!(rig.json(&["wake", "last", "api"])["step"], "one");
    assert_eq!(rig.ok(&["wake", "mirror", "api"]), "## one\n# Shop\nSells things.\n");
    assert_eq!(next(&rig, "api")["step"], "three");
    assert_holds(&rig.ok(&["--as", "api", "wake", "trace"]), &["two    skipped  off: it derails the model"]);
    assert_holds(&rig.refused(&["--as", "api", "wake", "on", "two"]), &["operator"]);

    rig.ok(&["wake", "on", "two"]);
    rig.ok(&["agent", "restart", "api"]);
    rig.ok(&["--as", "api", "wake", "off", "one", "I know it"]);
    assert_eq!(ids(&climb(&rig, "api")), ["two", "three"]);
    assert_eq!(rig.json(&["wake", "last", "api"])["broke_after"], "three");
    rig.spawn_shell("db");
    assert_eq!(next(&rig, "db")["step"], "one");
    rig.refused(&["--as", "db", "wake", "mirror", "api"]);
}

#[test]
fn calls_made_at_once_each_get_another_step() {
    let rig = fleet_with(
        &(0..6).map(|id| format!("- {{id: {id}, kind: file, src: README.md}}\n")).collect::<String>(),
    );
    let steps = std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| next(&rig, "api"))).map(|call| call.join().unwrap())
    });
    let mut ids = ids(&steps);
    ids.sort();
    assert_eq!(ids, ["0", "1", "2", "3", "4", "5"]);
}

#[test]
fn commands_and_paths_that_leave_the_project_wait_for_trust() {
    let rig = fleet_with(
        "- {id: ran, kind: cmd, cmd: 'touch ran; echo hello $WAKE_AGENT'}\n- {id: up, kind: file, src: ../../home/note.md}\n\
         - {id: context, kind: context}\n- {id: slow, kind: cmd, cmd: 'sleep 600', timeout: 0.1}\n- {id: bad, kind: cmd, cmd: 'exit 3'}",
    );
    rig.write("../home/note.md", "A note outside.");
    rig.write("../home/linked.md", "A linked memory.");
    std::fs::create_dir_all(rig.home().join("channel/saved-context")).unwrap();
    std::os::unix::fs::symlink(
        rig.user_home().join("linked.md"),
        rig.home().join("channel/saved-context/api.md"),
    )
    .unwrap();
    let steps = climb(&rig, "api");
    assert!(
        steps.len() == 5
            && steps.iter().all(|step| step["withheld"] == true && text(step).contains("fleet trust")),
        "{steps:?}"
    );
    assert!(!rig.project().join("ran").exists());
    rig.wait_need("ladder.ran.cmd");

    rig.ok(&["trust"]);
    assert_holds(&rig.ok(&["--as", "api", "mail", "inbox"]), &["for each of: ran"]);
    let steps = climb(&rig, "api");
    for (step, wanted) in
        steps.iter().zip(["hello api-", "A note outside.", "A linked memory.", "timed out", "exit code 3"])
    {
        assert_holds(text(step), &[wanted]);
    }
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
    rig.write(".fleet/wake/ladder.yaml", "- {id: ran, kind: cmd, cmd: echo changed}");
    assert_eq!(next(&rig, "api")["withheld"], true);
}

#[test]
fn a_step_that_a_check_rejects_is_withheld_visibly() {
    let rig = fleet_with(
        "- {id: rude, kind: file, src: rude.md, lint: true}\n- {id: dense, kind: file, src: dense.md, lint: true}\n\
         - {id: fine, kind: file, src: README.md, lint: true}\n- {id: unchecked, kind: file, src: rude.md}",
    );
    rig.write(".fleet/rude.md", "POISON");
    rig.write(".fleet/dense.md", &"word ".repeat(99));
    rig.write(
        ".fleet/fleet.yaml",
        "wake: {lint_cmd: '! grep POISON', density_cmd: 'test $(wc -w < {file}) -lt 50'}",
    );
    assert_holds(text(&climb(&rig, "api")[2]), &["wake.lint_cmd waits"]);
    rig.ok(&["trust"]);
    let steps = climb(&rig, "api");
    let texts: Vec<_> = steps.iter().map(text).collect();
    assert_eq!(
        texts,
        [
            "[withheld: lint_cmd rejected it]",
            "[withheld: density_cmd rejected it]",
            "# Shop\nSells things.",
            "POISON"
        ]
    );
    assert_holds(rig.wait_need("rude was withheld")["detail"].as_str().unwrap(), &["POISON"]);
}

#[test]
fn a_broken_ladder_leaves_the_last_good_one_in_force() {
    let rig = fleet_with(TWO_FILES);
    climb(&rig, "api");
    // Some editors move the file away before they write it.
    std::fs::remove_file(rig.home().join("wake/ladder.yaml")).unwrap();
    rig.run(&["doctor"]);
    rig.write(".fleet/wake/ladder.yaml", "steps:\n- {id: a, kind: mail}\n- {id: b, kind: flie}\n");
    rig.wait_need("ladder.yaml line 3");
    rig.kill_server_process();
    let step = next(&rig, "api");
    assert!(step["step"] == "one" && step["fault"].as_str().unwrap().contains("line 3"), "{step}");
    assert_holds(&rig.run(&["doctor"]).stdout, &["ladder.yaml line 3"]);
    rig.write(".fleet/wake/ladder.yaml", TWO_FILES);
    until("the need to go", || (rig.json(&["needs"])["needs"] == json!([])).then_some(()));
}

#[test]
fn the_step_after_a_long_memory_that_was_withheld_is_traced_as_given_whole() {
    let rig = Rig::new();
    rig.write(
        ".fleet/wake/ladder.yaml",
        "- {id: notes, kind: context, max: 300, lint: true}\n- {id: fine, kind: file, src: README.md}",
    );
    rig.write(".fleet/channel/saved-context/api.md", &"A note.\n".repeat(100));
    rig.write(".fleet/fleet.yaml", "wake: {lint_cmd: 'false'}");
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    // Its hook takes both steps in one call.
    rig.spawn_scripted("api");
    let trace = until("the last step", || {
        Some(rig.run(&["--as", "api", "wake", "trace"]).stdout).filter(|trace| trace.contains("\nfine "))
    });
    let words = trace.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_holds(&words, &["notes withheld lint_cmd rejected it", "fine given"]);
}

#[test]
fn trust_holds_on_both_sides_of_an_approval_torn_within_a_character() {
    let rig = Rig::new();
    rig.write(".fleet/fleet.yaml", "wake: {lint_cmd: 'true'}");
    rig.ok(&["trust"]);
    let file = rig.state().join("approvals.jsonl");
    let mut bytes = std::fs::read(&file).unwrap();
    bytes.extend_from_slice(b"{\"source\":\"\xd0");
    std::fs::write(&file, bytes).unwrap();
    let approved = || {
        let listed = rig.json(&["trust", "--list"]);
        listed["commands"].as_array().unwrap().iter().filter(|command| command["approved"] == true).count()
    };
    rig.write(".fleet/fleet.yaml", "wake: {lint_cmd: 'true', density_cmd: 'true'}");
    assert_eq!(approved(), 1);
    rig.ok(&["trust"]);
    assert_eq!(approved(), 2);
}
