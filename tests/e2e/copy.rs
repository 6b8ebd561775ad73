//! Scrollback and copy mode.

use crate::panes::shells;
use crate::rig::{Client, Flags, Rig};

#[track_caller]
pub fn wait_clipboard(client: &Client, text: &str) {
    client.wait_until(&format!("{text:?} in the clipboard"), |screen| {
        screen.clipboard.as_deref() == Some(text)
    });
}

#[test]
fn ten_thousand_lines_can_be_searched_copied_and_pasted() {
    let (_rig, client) = shells(&["one"], 80, 24);
    client.send("seq -f 'line %g end' 10000\r");
    client.wait_for("line 10000 end\n$");
    client.keys("C-b [ ? line Space 7 Space Enter");
    let (col, row) = client.find("line 7 end");
    client.wait_until("the match to be lit", |screen| {
        screen.cursor() == Some((col, row)) && screen.cell(col, row).flags.contains(Flags::INVERSE)
    });
    client.keys("w v $ y");
    wait_clipboard(&client, "7 end");
    client.keys("echo Space got- C-b ] Enter");
    client.wait_for("\ngot-7 end");
}

#[test]
fn a_wrapped_line_is_copied_as_one() {
    let (_rig, client) = shells(&["one"], 40, 20);
    client.send("printf 'start%0100d\\n' 7\r");
    client.wait_for("0007\n$");
    client.keys("C-b [ k V y");
    wait_clipboard(&client, &format!("start{:0100}", 7));
}

#[test]
fn the_view_stays_put_while_output_streams() {
    let (rig, client) = shells(&["one"], 80, 24);
    client.send("seq -f old-%g 100\r");
    client.wait_for("old-100\n$");
    client.keys("C-b PageUp");
    client.wait_gone("old-100");
    let before = client.find("old-70");
    rig.type_line("one", "seq -f new-%g 500");
    rig.wait_pane("one", "new-500");
    client.keys("/ missing Enter");
    client.wait_for("Not found: missing");
    assert_eq!(client.find("old-70"), before);
    client.keys("q");
    client.wait_for("new-500");
}

#[test]
fn the_scrollback_opens_in_the_editor() {
    let mut rig = Rig::new();
    rig.set_env("EDITOR", r#"sh -c 'echo "editing $(grep -c ^row "$0") rows"; read line'"#);
    rig.ok(&["start", "--bare"]);
    rig.run_script("one", "seq -f row%g 300; cat");
    let client = rig.attach(&["attach"], 100, 24);
    client.wait_for("row300");
    client.keys("C-b e");
    client.wait_for("editing 300 rows");
    client.keys("Enter");
    client.wait_gone("editing");
}

#[test]
fn a_read_only_client_scrolls_and_switches_but_changes_nothing() {
    let (rig, writer) = shells(&["one", "two"], 120, 24);
    writer.send("seq -f old-%g 100\r");
    writer.wait_for("old-100");
    let reader = rig.attach(&["attach", "--read-only"], 120, 24);
    reader.wait_for("read-only");
    reader.keys("C-b [ g");
    reader.wait_for("old-2 ");
    reader.keys("q intruder Enter C-b x y");
    reader.wait_for("this client is read-only");
    writer.send("echo fin''ished\r");
    assert!(!rig.wait_pane("one", "finished").contains("intruder"));
}

#[test]
fn keys_typed_during_a_long_search_act_on_what_it_finds() {
    let (_rig, client) = shells(&["one"], 80, 24);
    client.send("seq -f 'line %g end' 10000\r");
    client.wait_for("line 10000 end\n$");
    client.keys("C-b [ ? nowhere Enter");
    client.wait_for("Not found: nowhere");
    client.keys("? line Space 7 Space end Enter 0 v G y");
    let all: String = (7..=10000).map(|number| format!("line {number} end\n")).collect();
    wait_clipboard(&client, &format!("{all}$"));
}
