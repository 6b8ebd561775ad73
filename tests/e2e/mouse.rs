//! The mouse.

use crate::copy::wait_clipboard;
use crate::panes::{shells, wait_size};
use crate::rig::TermMode;

const WHEEL_UP: u8 = 64;
const WHEEL_DOWN: u8 = 65;

#[test]
fn a_click_focuses_and_a_drag_moves_a_border() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    client.click((90, 10));
    client.send(": clicked\r");
    rig.wait_pane("two", "clicked");
    client.drag((59, 10), (39, 12));
    wait_size(&rig, "one", 38, 20);
    wait_size(&rig, "two", 78, 20);
}

#[test]
fn a_drag_copies_from_one_pane_and_typing_goes_on_at_once() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    rig.type_line("two", "seq 9");
    client.send("printf 'al%s beta\\ngamma delta\\n' pha\r");
    client.wait_for("$ seq 9");
    let (col, row) = client.find("alpha beta");
    client.drag((col + 6, row), (col + 4, row + 1));
    client.send(": typed-on\r");
    wait_clipboard(&client, "beta\ngamma");
    rig.wait_pane("one", ": typed-on");
}

#[test]
fn a_double_click_copies_a_whole_path() {
    let (_rig, client) = shells(&["one"], 80, 24);
    client.send("echo \"see ($(echo src)/api/paging.rs:12) now\"\r");
    let (col, row) = client.find("src/api");
    // In one write, so that no pause can come between the clicks.
    client.send(format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", col + 6, row + 1).repeat(2));
    wait_clipboard(&client, "src/api/paging.rs:12");
}

#[test]
fn a_selection_held_past_the_edge_scrolls() {
    let (_rig, client) = shells(&["one"], 80, 12);
    client.send("seq -f row-%g 30\r");
    client.mouse(0, client.find("row-30"), true);
    client.mouse(32, (0, 0), true);
    client.wait_for("seq -f");
    client.mouse(0, (0, 0), false);
    client.wait_until("every row to be copied", |screen| {
        screen.clipboard.as_ref().is_some_and(|text| text.lines().count() == 31)
    });
}

#[test]
fn the_wheel_scrolls_back_and_returns_the_keys_at_the_bottom() {
    let (_rig, client) = shells(&["one"], 80, 24);
    client.send("seq -f row-%g 100\r");
    client.wait_for("row-100\n$");
    (0..5).for_each(|_| client.mouse(WHEEL_UP, (5, 5), true));
    client.wait_for("row-65");
    (0..5).for_each(|_| client.mouse(WHEEL_DOWN, (5, 5), true));
    client.send("echo ba''ck\r");
    client.wait_for("back");
}

#[test]
fn a_pane_that_asks_gets_the_mouse_in_its_own_coordinates() {
    let (rig, client) = shells(&["one", "two"], 120, 24);
    rig.type_line("two", r"stty raw -echo; printf '\033[?1003h\033[?1006hre''ady'; cat -v");
    client.wait_for("ready");
    client.wait_until("motion to be asked for", |screen| screen.modes().contains(TermMode::MOUSE_MOTION));
    client.click((63, 6));
    client.mouse(WHEEL_UP, (61, 2), true);
    rig.wait_pane("two", "^[[<0;3;5M^[[<0;3;5m^[[<64;1;1M");
}

#[test]
fn tabs_hints_rows_and_dialogs_can_be_clicked() {
    let (rig, client) = shells(&["one"], 200, 50);
    rig.spawn_shell("api");
    rig.call(
        "send_message",
        serde_json::json!({"to": "api", "subject": "Paging", "body": "The last page is empty"}),
    );
    client.wait_for("Recent");
    client.click(client.find("you → api"));
    client.wait_for("The last page is empty");
    client.click(client.find("close thread"));
    client.wait_for("Archived");
    client.click(client.find("Docs"));
    client.click(client.find("README.md"));
    client.wait_for("Sells things.");
    client.click((0, 0));
    client.wait_gone("Sells things.");
    client.send(": to-the-pane\r");
    rig.wait_pane("one", ": to-the-pane");
    client.click(client.find("detach"));
    assert_eq!(client.wait_exit(), 0);
}
