//! `fleet phone`, at 40x20, with two fleets and no key but letters, digits, Enter and Backspace.

use serde_json::{Value, json};

use crate::landing::Worker;
use crate::rig::{Client, Output, Rig, Signal, until};

/// The shop with a scripted `api`, and a second fleet, `blog`, with a shell `web`.
fn two_fleets() -> (Rig, String) {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    let blog = rig.root().join("blog").to_str().unwrap().to_owned();
    rig.git(&["clone", "-q", ".", &blog]);
    rig.ok(&["-C", &blog, "start"]);
    rig.ok(&["-C", &blog, "agent", "spawn", "web", "The pages", "--harness", "shell"]);
    (rig, blog)
}

fn size(pane: &Value) -> [u64; 2] {
    ["cols", "rows"].map(|key| pane[key].as_u64().unwrap())
}

fn phone(rig: &Rig) -> Client {
    Client::spawn_legacy(rig.command(&["phone"]).current_dir(rig.user_home()), 40, 20)
}

/// Opens the need whose row holds `title`, and waits until its keys hold `hint`.
fn open(phone: &Client, title: &str, hint: &str) {
    let number = phone.wait_some(title, |screen| {
        let (_, row) = screen.find(title).filter(|_| screen.contains("q quit"))?;
        screen.row(row).chars().find(char::is_ascii_digit)
    });
    phone.send(number.to_string());
    phone.wait_for(hint);
}

#[test]
fn needs_of_two_fleets_are_answered_and_no_pane_is_resized() {
    let (rig, blog) = two_fleets();
    let sizes = || [size(&rig.pane("api")), size(&rig.json(&["-C", &blog, "status"])["panes"][0])];
    let before = sizes();
    let ask = |question| {
        rig.json(&["-C", &blog, "--as", "web", "ask", question, "--option", "Serif", "--option", "Sans"])
    };
    let answer = |asked: &Value| {
        let thread = rig.json(&["-C", &blog, "mail", "show", asked["thread"].as_str().unwrap()]);
        thread["messages"][1]["body"].clone()
    };
    let (font, title) = (ask("Which font?"), ask("Which title?"));
    let phone = phone(&rig);
    phone.wait_for("2 need you");
    rig.type_line("api", "@ask make deploy");
    rig.wait_need("asks permission");
    phone.wait_for("3 need you");

    open(&phone, "Which font?", "answer in words");
    assert_eq!(sizes(), before);
    phone.send("2");
    phone.wait_for("2 need you");
    assert_eq!(answer(&font), "Sans");

    open(&phone, "Which title?", "answer in words");
    phone.send("\r");
    phone.wait_for("Bksp cancel");
    phone.send("\x7f");
    phone.wait_for("r reply");
    phone.send("rquiet days\r");
    until("the answer", || (answer(&title) == "quiet days").then_some(()));
    phone.wait_for("r reply");
    phone.send("q");

    open(&phone, "asks permission", "y allow");
    phone.send("y");
    rig.wait_pane("api", "allowed: make deploy");
    phone.wait_for("all clear");
    assert_eq!(sizes(), before);
    phone.send("q");
    assert_eq!(phone.wait_exit(), 0);
}

#[test]
fn a_dialog_in_a_pane_is_answered_by_its_own_keys() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    let desk = rig.attach(&["attach"], 100, 30);
    desk.wait_for("api");
    rig.type_line("api", "@ask make deploy");
    rig.wait_need("asks permission");
    let (before, phone) = (size(&rig.pane("api")), phone(&rig));
    open(&phone, "asks permission", "go to the pane");
    phone.send("\r");

    phone.wait_for("x Esc");
    phone.send("n");
    phone.wait_for("denied: make deploy");
    assert_eq!(size(&rig.pane("api")), before);
    phone.send("q");
    phone.wait_for("all clear");
    phone.kill(Signal::TERM);
    assert_eq!(phone.wait_exit(), 0);
    assert!(phone.termios().local_modes.contains(rustix::termios::LocalModes::ICANON));
}

#[test]
fn a_review_is_read_and_approved_through_a_restart_and_a_job_is_dropped() {
    let rig = Rig::new();
    for name in ["one", "two"] {
        rig.ok(&["do", name, "--harness", "shell"]);
        let worker = Worker::of(&rig, name);
        worker.commit(&format!("{name}.txt"), "A valve\n");
        worker.land();
    }
    let phone = phone(&rig);
    open(&phone, "one asks", "read the diff");
    rig.kill_server_process();
    until("the phone to come back", || (rig.status()["clients"] == 1).then_some(()));
    phone.send("\r");
    phone.wait_for("A valve");
    phone.send("p");
    phone.wait_for("needs the whole screen");
    assert_eq!(rig.status()["panes"].as_array().unwrap().len(), 2);
    phone.send("y");
    phone.wait_for("1 needs you");
    until("the work to land", || rig.project().join("one.txt").exists().then_some(()));

    open(&phone, "two asks", "X drop the job");
    phone.send("X");
    phone.wait_for("Drop two?");
    phone.send("y");
    phone.wait_for("all clear");
    assert_eq!(rig.git(&["show", "fleet/two:two.txt"]), "A valve");
}

#[test]
fn with_no_terminal_it_prints_the_list() {
    assert_eq!(Rig::new().ok(&["phone"]).trim(), "No fleet is running.");
    let (rig, blog) = two_fleets();
    rig.ok(&["-C", &blog, "--as", "web", "ask", "Which font?"]);
    let printed = Output::of(rig.command(&["phone"]).current_dir("/")).stdout;
    assert!(printed.starts_with("== blog\nweb: Which font?"), "{printed}");
    assert!(printed.contains(&format!("$ fleet -C {blog} mail reply ")), "{printed}");
    assert!(printed.ends_with("== shop\nNothing needs you.\n"), "{printed}");
    assert_eq!(rig.json(&["phone"])["fleets"][0]["needs"], rig.json(&["-C", &blog, "needs"])["needs"]);
    assert_eq!(rig.json(&["phone"])["fleets"][1]["needs"], json!([]));
    assert!(rig.refused(&["--as", "api", "phone"]).contains("operator"));
}

#[test]
fn a_budget_a_command_and_a_task_are_settled() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    rig.write(".fleet/fleet.yaml", "budget: {agent: 1k tokens}\nagents: {web: {env: {MODE: quick}}}\n");
    rig.ok(&["start", "--bare"]);
    rig.spawn_scripted("api");
    rig.spawn_shell("db");
    let phone = phone(&rig);

    rig.type_line("api", "@spend 1100");
    open(&phone, "has spent", "y allow more");
    phone.send("y");
    until("the hold to end", || rig.agent("api")["held"].is_null().then_some(()));
    phone.wait_for("all clear");

    assert_eq!(rig.spawn_shell("web")["waiting_for"], "trust");
    open(&phone, "web waits", "y trust");
    phone.send("y");
    until("web to start", || (rig.agent("web")["lifecycle"] == "live").then_some(()));
    phone.wait_for("all clear");

    rig.ok(&["task", "add", "notes", "# Notes\n\nAcceptance:\n- file README.md\n- It reads well\n"]);
    rig.call("mail_task", json!({"id": "notes", "to": "db"}));
    rig.call_as("db", "task_done", json!({"item": "notes", "note": "Written"}));
    open(&phone, "Task notes", "y accept");
    phone.send("y");
    until("the verdict", || (rig.json(&["task", "show", "notes"])["state"] == "ok").then_some(()));
}
