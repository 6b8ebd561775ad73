//! What passes between the person's terminal and a pane, in both directions.

use crate::rig::{Client, Color, Flags, Rgb, Rig, TermMode, until};

const KITTY: &str = r"\033[>1u";
const MODIFY_OTHER_KEYS: &str = r"\033[>4;2m";
const BRACKETS: &str = r"\033[?2004h";
const MOUSE: &str = r"\033[?1002h\033[?1006h";

/// A client with nothing on its screen but panes, once it shows `text`.
fn bare(rig: &Rig, text: &str) -> Client {
    let client = rig.attach(&["attach", "--no-hud"], 80, 24);
    client.wait_for(text);
    client
}

#[test]
fn each_pane_gets_a_key_in_its_own_encoding_whichever_the_terminal_speaks() {
    let rig = Rig::started();
    let panes = [
        ("kitty", KITTY, "\x1b[13;2u\x1b[97;5u\x1b[A"),
        ("xterm", MODIFY_OTHER_KEYS, "\x1b[27;2;13~\x1b[27;5;97~\x1b[A"),
        ("legacy", r"\033[?1h", "\r\x01\x1bOA"),
    ];
    for (name, setup, expected) in panes {
        let mut probe = rig.probe(name, setup);
        let client = rig.attach(&["attach", name], 80, 24);
        client.wait_for(&format!("{name} is ready"));
        assert!(client.modes().contains(TermMode::DISAMBIGUATE_ESC_CODES));
        for sent in ["\x1b[13;2u\x1b[97;5u\x1b[A", "\x1b[27;2;13~\x1b[27;5;97~\x1b[A"] {
            client.send(sent);
            probe.expect(expected);
        }
    }
}

#[test]
fn a_mouse_report_in_two_pieces_leaks_no_escape_and_a_lone_escape_arrives() {
    let rig = Rig::started();
    let mut probe = rig.probe("agent", "");
    let client = Client::spawn_legacy(&rig.command(&["attach", "--no-hud"]), 80, 24);
    client.wait_for("is ready");
    let report = "\x1b[<0;5;5m";
    for cut in 3..report.len() {
        client.send(&report[..cut]);
        // The server reads keys before requests, so by its answer it has the first piece.
        rig.status();
        client.send(format!("{}.", &report[cut..]));
        probe.expect(".");
    }
    client.keys("Escape");
    probe.expect("\x1b");
}

#[test]
fn a_paste_is_one_piece_and_bracketed_only_if_the_pane_asked() {
    let rig = Rig::started();
    let lines = (1..=12).map(|number| format!("line {number} \x02d\r")).collect::<String>();
    for (name, setup, expected) in
        [("asked", BRACKETS, format!("\x1b[200~{lines}\x1b[201~")), ("plain", "", lines.clone())]
    {
        let mut probe = rig.probe(name, setup);
        let client = rig.attach(&["attach", name], 80, 24);
        client.wait_for(&format!("{name} is ready"));
        client.paste(&lines);
        probe.expect(&expected);
    }
}

#[test]
fn input_that_a_pane_has_yet_to_take_outlasts_a_restart() {
    let rig = Rig::started();
    rig.run_script(
        "slow",
        "stty raw -echo; echo ready; until [ -e ~/go ]; do sleep 0.02; done; exec cat > ~/got",
    );
    rig.wait_pane("slow", "ready");
    let text: String = (0..20_000).map(|number| format!("{number},")).collect();
    rig.ok(&["send-keys", "--literal", "slow", "--", &text]);
    rig.ok(&["restart"]);
    rig.write(rig.user_home().join("go"), "");
    crate::rig::until("all of it", || (rig.read(rig.user_home().join("got")) == text).then_some(()));
}

#[test]
fn ten_megabytes_can_be_pasted() {
    let rig = Rig::started();
    let mut probe = rig.probe("editor", BRACKETS);
    let client = bare(&rig, "is ready");
    let text: String = (0..100_000).map(|number| format!("{number:>96} é\r")).collect();
    assert_eq!(text.len(), 10_000_000);
    client.paste(&text);
    client.send("x");
    probe.expect(&format!("\x1b[200~{text}\x1b[201~x"));
}

#[test]
fn focus_and_the_mouse_reach_only_a_pane_that_asked() {
    let rig = Rig::started();
    let mut deaf = rig.probe("deaf", "");
    let client = bare(&rig, "deaf is ready");
    client.send("\x1b[O\x1b[I");
    client.click((4, 2));
    client.send("x");
    deaf.expect("x");

    rig.ok(&["close", "deaf"]);
    let mut keen = rig.probe("keen", &format!(r"\033[?1004h{MOUSE}"));
    client.wait_for("keen is ready");
    client.send("\x1b[O\x1b[I");
    client.drag((4, 2), (6, 3));
    keen.expect("\x1b[O\x1b[I\x1b[<0;5;3M\x1b[<32;7;4M\x1b[<0;7;4m");
}

#[test]
fn lines_that_leave_a_scroll_region_are_in_scrollback() {
    let rig = Rig::started();
    rig.run_script("seq", r"printf '\033[1;10r\033[10;1H'; seq 50; printf '\033[r\033[20;1Hdone'");
    let history = rig.wait_pane("seq", "done");
    let numbers: Vec<u32> = history.lines().filter_map(|line| line.parse().ok()).collect();
    assert_eq!(numbers, (1..=50).collect::<Vec<_>>());
}

#[test]
fn borders_hold_where_the_terminal_disagrees_on_a_width() {
    let rig = Rig::started();
    // alacritty gives the first one cell, and the family six.
    let samples = ["➡\u{fe0f}", "🇳🇴", "👨\u{200d}👩\u{200d}👧", "👍🏽", "世界"];
    let lines: String =
        samples.iter().map(|sample| format!("a {sample} b\\n{}\\n", sample.repeat(30))).collect();
    rig.run_script("left", &format!("printf '{lines}end'; exec cat"));
    rig.ok(&["run", "--beside", "left", "--", "sh", "-c", "printf right; exec cat"]);
    let client = rig.attach(&["attach"], 100, 40);
    client.wait_for("end");
    let (col, top) = client.find("right");
    client.wait_until("straight borders", |screen| {
        let is_border = |col, row| "│┃".contains(screen.cell(col, row).c);
        (top..top + 30).all(|row| [0, col - 2, col - 1, 99].iter().all(|col| is_border(*col, row)))
    });
}

#[test]
fn the_background_colour_is_told_before_during_and_after_an_attach() {
    let rig = Rig::started();
    let ask = |name: &str| {
        let _probe = rig.probe(name, r"\033]11;?\007");
        until("the answer", || {
            Some(rig.read(rig.root().join(format!("{name}.input")))).filter(|got| got.len() > 20)
        })
    };
    assert!(ask("before").starts_with("\x1b]11;rgb:"));
    let client = bare(&rig, "is ready");
    // Keys and answers are read in order, so once this shows the colours are known.
    client.keys("C-b ?");
    client.wait_for("Esc back");
    let clients = "\x1b]11;rgb:1212/2323/3434\x07";
    assert_eq!(ask("during"), clients);
    rig.ok(&["detach"]);
    client.wait_exit();
    assert_eq!(ask("after"), clients);
}

#[test]
fn what_a_pane_copies_reaches_the_clipboard_and_the_paste_buffer() {
    let rig = Rig::started();
    let mut probe = rig.probe("target", "");
    let client = bare(&rig, "is ready");
    rig.run_script("copier", r"printf '\033]52;c;aGVsbG8=\007'");
    client.wait_until("the clipboard", |screen| screen.clipboard.as_deref() == Some("hello"));
    client.keys("C-b 1 C-b ]");
    probe.expect("hello");
}

#[test]
fn the_real_cursor_is_at_the_panes_cursor() {
    let rig = Rig::started();
    rig.run_script("first", "exec cat");
    rig.run_script("second", "printf 'name: '; exec cat");
    let client = rig.attach(&["attach", "second"], 120, 30);
    let (col, row) = client.find("name:");
    client.send("世界");
    client.wait_until("the cursor after the text", |screen| screen.cursor() == Some((col + 10, row)));
}

#[test]
fn a_pane_opened_while_detached_has_a_sensible_size() {
    let rig = Rig::started();
    rig.run_script("early", "stty size");
    rig.wait_pane("early", "40 120");
}

#[test]
fn panes_inherit_no_marker_of_what_fleet_was_started_in() {
    let mut rig = Rig::new();
    for name in [
        "TMUX",
        "TMUX_PANE",
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_SESSION",
        "CODEX_THREAD_ID",
        "KITTY_PID",
        "GIT_DIR",
    ] {
        rig.set_env(name, "marker");
    }
    rig.set_env("CLAUDE_CONFIG_DIR", "setting");
    rig.ok(&["start", "--bare"]);
    rig.run_script("env", "env; echo listed");
    let listed = rig.wait_pane("env", "listed");
    assert!(!listed.contains("marker") && listed.contains("CLAUDE_CONFIG_DIR=setting"), "{listed}");
}

#[test]
fn scrollback_stays_put_while_output_streams() {
    let rig = Rig::started();
    let script =
        "seq -f 'old %g.' 100; until [ -e go ]; do sleep 0.05; done; seq -f 'new %g.' 3000; exec cat";
    rig.run_script("log", script);
    let client = bare(&rig, "old 100.");
    client.keys("C-b PageUp");
    let place = client.find("old 65.");
    rig.write("go", "");
    rig.wait_pane("log", "new 3000.");
    let frames = client.raw().len();
    client.keys("C-b r");
    client.wait_until("a whole new frame", |screen| {
        String::from_utf8_lossy(&screen.raw[frames..]).contains("65.")
    });
    assert_eq!(client.find("old 65."), place);
    client.keys("q");
    client.wait_for("new 3000.");
}

#[test]
fn styles_and_links_reach_the_terminal() {
    let rig = Rig::started();
    let styled =
        r"\033[9mgone\033[0;1;3;38;2;1;2;3mloud\033[m \033]8;;https://example.com/a\007link\033]8;;\007";
    rig.run_script("styles", &format!("printf '{styled}'; exec cat"));
    let client = bare(&rig, "goneloud link");
    assert_eq!(client.cell(0, 0).flags, Flags::STRIKEOUT);
    let loud = client.cell(4, 0);
    assert_eq!((loud.flags, loud.fg), (Flags::BOLD_ITALIC, Color::Spec(Rgb { r: 1, g: 2, b: 3 })));
    assert_eq!(client.cell(9, 0).hyperlink().unwrap().uri(), "https://example.com/a");
    assert!(client.cell(8, 0).hyperlink().is_none());
}

#[test]
fn narrowing_and_widening_loses_no_text() {
    let rig = Rig::started();
    rig.run_script("text", "seq -f '%070g' 15; exec cat");
    let client = bare(&rig, "015");
    let before = client.text();
    client.resize(23, 8);
    until("the pane to narrow", || (rig.pane("text")["cols"] == 23).then_some(()));
    client.resize(80, 24);
    client.wait_until("the same screen", |screen| screen.text() == before);
}

#[test]
fn half_of_a_synchronised_update_is_never_shown() {
    let rig = Rig::started();
    // The answer to the query shows that fleet has read the first half by itself.
    let script = r"stty raw -echo; printf ready; head -c1 >/dev/null; printf '\033[?2026h\r\n@@@@\033[5n';
        head -c4 >/dev/null; printf '\r\033[Kwhole\033[?2026l'; exec cat";
    rig.run_script("app", script);
    let client = bare(&rig, "ready");
    client.send("x");
    client.wait_for("whole");
    assert!(!client.look(|screen| screen.received("@@@@")));
}
