//! Panes and windows, by their keys.

use serde_json::json;

use crate::rig::{Client, Rig, until};

/// A fleet with a shell for each name, and a client on it.
pub fn shells(names: &[&str], cols: u16, rows: u16) -> (Rig, Client) {
    let rig = Rig::started();
    for name in names {
        rig.ok(&["run", "--name", name]);
        rig.wait_pane(name, "$");
    }
    let client = rig.attach(&["attach"], cols, rows);
    client.wait_for("$");
    (rig, client)
}

#[track_caller]
pub fn wait_size(rig: &Rig, name: &str, cols: u16, rows: u16) {
    let has_it = || Some(rig.pane(name)).filter(|pane| pane["cols"] == cols && pane["rows"] == rows);
    until(&format!("{name} to be {cols}x{rows}"), has_it);
}

/// Shows that the keys go to `name`, by typing there.
#[track_caller]
fn assert_focus(rig: &Rig, client: &Client, name: &str, mark: &str) {
    client.send(format!(": {mark}\r"));
    rig.wait_pane(name, mark);
}

#[test]
fn splits_open_beside_the_focused_pane_in_its_folder_and_get_what_is_typed_ahead() {
    let (rig, client) = shells(&["one"], 100, 30);
    rig.write("sub/marker", "");
    client.send("cd sub && echo moved-$?\r");
    client.wait_for("moved-0");
    client.send("\x02%ls\r");
    assert!(client.find("marker").0 >= 51, "{}", client.text());
    client.send("\x02\"echo low$((1+1))\r");
    let (col, row) = client.find("low2");
    assert!(col >= 51 && row > 15, "{}", client.text());
    wait_size(&rig, "one", 48, 26);

    client.keys("C-b Left");
    assert_focus(&rig, &client, "one", "went-left");
    client.keys("C-b Right");
    assert_focus(&rig, &client, "sh2", "came-back");
    client.send("exit\r");
    wait_size(&rig, "sh", 48, 26);
    assert_focus(&rig, &client, "one", "last-used");
}

#[test]
fn borders_move_by_key_and_by_command_and_outlast_a_restart() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    wait_size(&rig, "one", 58, 20);
    client.keys("C-b M-Right C-b C-Left");
    wait_size(&rig, "one", 62, 20);
    rig.ok(&["pane", "resize", "two", "--cols", "12"]);
    wait_size(&rig, "one", 50, 20);
    assert!(rig.refused(&["pane", "resize", "two", "--rows", "3"]).contains("no pane above or below"));

    rig.ok(&["restart"]);
    assert_focus(&rig, &client, "one", "still-here");
    client.wait_for("still-here");
    assert_eq!(client.find("2 two").0, 54);
    client.keys("C-b E");
    wait_size(&rig, "one", 58, 20);
}

#[test]
fn zoom_fills_the_screen_and_leaves_the_other_panes_as_they_are() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    client.keys("C-b z");
    wait_size(&rig, "one", 120, 22);
    client.wait_for("zoom");
    assert_eq!(rig.pane("two")["cols"], 58);
    client.keys("C-b o");
    wait_size(&rig, "one", 58, 20);
}

#[test]
fn each_layout_shows_what_it_should() {
    let (rig, client) = shells(&["one", "two", "three"], 120, 30);
    for name in ["one", "two", "three"] {
        rig.type_line(name, &format!("echo in-$(echo {name})"));
        client.wait_for(&format!("in-{name}"));
    }
    rig.ok(&["layout", "tabs"]);
    client.wait_gone("in-two");
    client.keys("C-b n");
    client.wait_for("in-two");
    client.keys("C-b Space C-b Space");
    wait_size(&rig, "two", 72, 26);
    client.keys("C-b 3");
    wait_size(&rig, "three", 72, 26);
    client.wait_for("in-one");
}

#[test]
fn windows_are_made_named_and_switched_as_in_tmux() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    client.keys("C-b c C-b , logs Enter");
    client.wait_for("logs: ");
    client.wait_gone("Rename the window");
    client.keys("C-b p");
    assert_focus(&rig, &client, "one", "previous");
    client.keys("C-b l");
    assert_focus(&rig, &client, "sh", "last");
    client.keys("C-b 2 C-b . logs Enter");
    client.wait_for("2-3 logs");
    client.keys("C-b {");
    until("the swap", || rig.ok(&["window", "list"]).contains("logs  two, sh").then_some(()));
    client.keys("C-b !");
    until("a third window", || (rig.ok(&["window", "list"]).lines().count() == 3).then_some(()));
}

#[test]
fn a_refused_name_stays_in_its_form() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    client.keys("C-b T C-u two Enter");
    client.wait_for("there is already a pane named two");
    client.keys("fold Enter");
    client.wait_for("1 twofold");
    assert_eq!(rig.pane("twofold")["cols"], 58);
}

#[test]
fn closing_asks_first_and_enter_is_no_yes() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    client.keys("C-b x");
    client.wait_for("Close one?");
    client.keys("Enter");
    assert_focus(&rig, &client, "one", "spared");
    client.keys("C-b x y");
    client.wait_gone("spared");
    client.keys("C-b & y");
    client.wait_for("Open a shell");
    assert_eq!(rig.status()["panes"], json!([]));
}

#[test]
fn an_ended_pane_keeps_its_screen_and_runs_again() {
    let rig = Rig::started();
    rig.run_script("job", "echo x >> runs; echo run-$(grep -c x runs); exit 3");
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("exit 3");
    client.wait_for("run-1");
    client.keys("Enter");
    client.wait_for("job has ended");
    client.keys("C-b R");
    client.wait_for("run-2");
}

#[test]
fn the_prefix_twice_reaches_the_pane() {
    let (_rig, client) = shells(&["one"], 80, 24);
    client.send("echo re''ady; cat -v\r");
    client.wait_for("ready");
    client.keys("a C-b C-b z Enter");
    client.wait_for("a^Bz");
}

#[test]
fn a_pane_that_asked_hears_of_the_focus() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    client.send("printf '\\033[?1004h'; echo re''ady; stty raw -echo; cat -v\r");
    client.wait_for("ready");
    client.keys("C-b o C-b o");
    client.send("\x1b[O");
    rig.wait_pane("one", "^[[O^[[I^[[O");
}

#[test]
fn a_hidden_pane_s_bell_marks_its_tab_and_a_title_shows() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    rig.ok(&["layout", "tabs"]);
    wait_size(&rig, "two", 120, 22);
    rig.type_line("two", r"printf '\a\033]2;build%s\a' ing");
    client.wait_for("2 two !");
    client.keys("C-b 2");
    client.wait_gone("two !");
    client.wait_for("building");
}

#[test]
fn a_shell_opens_in_the_focused_agent_s_worktree() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    let client = rig.attach(&["attach"], 160, 40);
    client.wait_for("1 api");
    client.send("\x02Spwd\r");
    rig.wait_pane("sh", rig.agent("api")["worktree"].as_str().unwrap());
}

#[test]
fn another_fleet_is_listed_with_its_needs_and_can_be_gone_to() {
    let (rig, client) = shells(&["one"], 100, 24);
    let other = rig.root().join("blog");
    std::fs::create_dir(&other).unwrap();
    let there = |args: &[&str]| rig.ok(&[&["-C", other.to_str().unwrap()], args].concat());
    there(&["start", "--bare"]);
    there(&[
        "call",
        "spawn_agent",
        r#"{"prefix": "ed", "responsibility": "Posts", "harness": "shell", "worktree": false}"#,
    ]);
    there(&["--as", "ed", "call", "send_message", r#"{"to": "operator", "subject": "Hello", "body": "Hi"}"#]);
    client.keys("C-b s blog");
    client.wait_for("▲ 1");
    client.keys("Enter");
    client.wait_for("1 needs you");
    client.wait_for("1 ed");
}
