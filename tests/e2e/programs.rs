//! Real full-screen programs look and work in a pane as they do outside.

use crate::rig::{Client, Rig, Screen, installed, until};

/// The text, the cursor, and the style of every cell that holds a character.
fn looks(screen: &Screen) -> String {
    let (cols, rows) = screen.size();
    let cells = (0..rows).flat_map(|row| (0..cols).map(move |col| screen.cell(col, row)));
    let styles: Vec<_> = cells.filter(|cell| !cell.c.is_whitespace()).map(|cell| cell.flags).collect();
    format!("{}{:?}\n{styles:?}", screen.text().replace('\t', " "), screen.cursor())
}

/// Runs a program on a terminal and in a pane. After each step's keys both show its text, and look the same.
fn compare(program: &str, args: &[&str], steps: &[(&str, &str)]) {
    let (rig, program) = (Rig::started(), installed(program));
    rig.write_user_config("prefix: C-]");
    let lines: String = (1..=200).map(|number| format!("fn item_{number}() {{ \"é世界\" }}\n")).collect();
    rig.write("code.rs", &lines);
    let outside = Client::spawn(&rig.program(&program, args), 80, 24);
    rig.ok(&[&["run", "--size", "80x24", "--", program.to_str().unwrap()], args].concat());
    let inside = rig.attach(&["attach", "--no-hud"], 80, 24);
    for (keys, text) in steps {
        for client in [&outside, &inside] {
            client.keys(keys);
            client.wait_for(text);
        }
        // Either may be the last to change, so neither's output can be waited on.
        let what = format!("the pane,\n{}to look like\n{}", inside.text(), outside.text());
        until(&what, || (inside.look(looks) == outside.look(looks)).then_some(()));
    }
}

#[test]
#[ignore = "needs vim"]
fn vim_looks_as_outside() {
    let steps = [
        ("", "item_23"),
        ("C-f C-f C-e", "item_60"),
        (":vsplit Enter G", "item_200"),
        ("O typed Space here Escape :set Space number Enter", "200 typed here"),
    ];
    // Whether vim draws its first ruler depends on when the terminal's answers arrive.
    compare("vim", &["--clean", "-n", "-c", "set noruler", "code.rs"], &steps);
}

#[test]
#[ignore = "needs less"]
fn less_looks_as_outside() {
    compare("less", &["code.rs"], &[("", "item_23"), ("/item_150 Enter", "item_170"), ("Up Up", "item_148")]);
}

#[test]
#[ignore = "needs nano"]
fn nano_looks_as_outside() {
    let steps = [
        ("", "item_10"),
        ("PageDown PageDown", "item_40"),
        ("typed Enter", "typed"),
        ("C-x", "Save modified"),
    ];
    compare("nano", &["--ignorercfiles", "code.rs"], &steps);
}

#[test]
#[ignore = "needs htop"]
fn htop_takes_keys_and_the_mouse() {
    let rig = Rig::started();
    rig.ok(&["run", "--name", "htop", "--", installed("htop").to_str().unwrap()]);
    let client = rig.attach(&["attach", "--no-hud"], 100, 30);
    client.click(client.find("F1Help"));
    client.wait_for("show this help screen");
    client.keys("Space");
    client.wait_for("F10Quit");
    client.keys("q");
    rig.wait_state("htop", "exited");
}

#[test]
#[ignore = "needs tmux"]
fn tmux_looks_as_outside() {
    let script = format!(
        "exec {} -S \"$TMPDIR/tmux.$$\" -f /dev/null new sh ';' set status off",
        installed("tmux").display()
    );
    let steps = [("", "$"), ("seq Space 100 Enter", "100"), ("C-b %", "│"), ("C-b \"", "├")];
    compare("sh", &["-c", &script], &steps);
}

#[test]
#[ignore = "needs tmux"]
fn fleet_works_inside_tmux() {
    let rig = Rig::started();
    rig.write_user_config("prefix: C-a");
    let mut probe = rig.probe("agent", r"\033[?2004h");
    let socket = rig.root().join("tmux");
    let args =
        ["-S", socket.to_str().unwrap(), "-f", "/dev/null", "new", "fleet attach; echo back; exec cat"];
    let client = Client::spawn_legacy(&rig.program(installed("tmux"), &args), 100, 30);
    client.wait_for("agent is ready");
    client.keys("é Up");
    probe.expect("é\x1b[A");
    let lines = "line\r".repeat(12);
    client.paste(&lines);
    probe.expect(&format!("\x1b[200~{lines}\x1b[201~"));
    client.resize(70, 20);
    until("the pane to follow", || (rig.pane("agent")["cols"] == 70).then_some(()));
    client.keys("C-a d");
    client.wait_for("detached from shop");
}
