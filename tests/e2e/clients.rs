//! Several terminals on one fleet, and what each is left with when it goes.

use crate::rig::{Client, Rig, Signal, TermMode, process, until};

fn size(rig: &Rig, pane: &str) -> (u64, u64) {
    let pane = rig.pane(pane);
    (pane["cols"].as_u64().unwrap(), pane["rows"].as_u64().unwrap())
}

#[test]
fn each_client_has_its_own_focus_and_layout() {
    let rig = Rig::started();
    let (mut one, mut two) = (rig.probe("one", ""), rig.probe("two", ""));
    let (first, second) = (rig.attach(&["attach", "one"], 120, 30), rig.attach(&["attach", "two"], 120, 30));
    first.wait_for("two is ready");
    second.wait_for("one is ready");
    second.keys("C-b z");
    second.wait_gone("one is ready");
    first.send("a");
    second.send("b");
    one.expect("a");
    two.expect("b");
    assert!(first.text().contains("one is ready") && first.text().contains("two is ready"));
}

#[test]
fn a_phone_resizes_nothing_until_it_types() {
    let rig = Rig::started();
    let (mut one, _two) = (rig.probe("one", ""), rig.probe("two", ""));
    let desk = rig.attach(&["attach", "one"], 160, 40);
    desk.wait_for("two is ready");
    let sizes = [size(&rig, "one"), size(&rig, "two")];

    let phone = rig.attach(&["attach"], 40, 20);
    phone.keys("C-b 2 C-b z");
    phone.wait_for("two is ready");
    phone.keys("C-b w");
    phone.wait_for("Esc");
    phone.keys("one Enter");
    phone.wait_for("one is ready");
    assert_eq!([size(&rig, "one"), size(&rig, "two")], sizes);

    phone.send("p");
    one.expect("p");
    assert!(size(&rig, "one").0 <= 40);
    phone.hang_up();
    until("the desk's sizes", || ([size(&rig, "one"), size(&rig, "two")] == sizes).then_some(()));
}

#[test]
fn a_read_only_client_changes_nothing() {
    let rig = Rig::started();
    let mut probe = rig.probe("pane", r"\033[?1004h\033[?1000h");
    let before = rig.status()["panes"].clone();
    let client = rig.attach(&["attach", "--read-only"], 60, 20);
    client.wait_for("is ready");
    client.click((5, 5));
    client.paste("pasted");
    client.keys("typed Enter C-b c C-b % C-b x y Escape C-b d");
    assert_eq!(client.wait_exit(), 0);
    assert_eq!(rig.status()["panes"], before);
    rig.ok(&["send-keys", "pane", "."]);
    probe.expect(".");
}

#[test]
fn a_fleet_is_not_shown_inside_itself() {
    let rig = Rig::started();
    for (name, script) in [("plain", "fleet"), ("unmarked", "unset FLEET_PANE; fleet attach")] {
        rig.run_script(name, &format!("echo above; {script}; echo code $?"));
        let shown = rig.wait_pane(name, "code 1");
        assert!(shown.starts_with("above\nerror:") && shown.contains("inside itself"), "{shown}");
    }
}

#[test]
fn a_terminal_that_stops_reading_holds_up_nobody() {
    let rig = Rig::started();
    rig.run_script("flood", "read go; seq -f '%0100g' 20000; echo finished; exec cat");
    let (stuck, lively) = (rig.attach(&["attach"], 200, 50), rig.attach(&["attach"], 200, 50));
    stuck.wait_for("flood");
    stuck.stall(true);
    lively.wait_for("flood");
    lively.keys("Enter");
    lively.wait_for("finished");
    stuck.stall(false);
    stuck.wait_for("finished");
}

#[test]
fn a_hang_up_ends_the_client_and_nothing_else() {
    let rig = Rig::new();
    let client = rig.attach(&[], 80, 24);
    client.wait_for("demo");
    let mut probe = rig.probe("pane", "");
    client.hang_up();
    client.wait_exit();
    until("the client to go", || (rig.status()["clients"] == 0).then_some(()));
    rig.ok(&["send-keys", "pane", "."]);
    probe.expect(".");
}

/// Runs a client between two lines of a shell, has it leave, and checks that the shell has its terminal back.
#[track_caller]
fn leaves_no_trace(rig: &Rig, args: &str, leave: impl FnOnce(&Client, u32)) {
    // The inner shell becomes the client, and so gives its process id. `cat -v` shows any answer that it is left.
    let script = format!(
        "ulimit -c 0; echo before; sh -c 'echo $$ > pid; exec fleet {args}'; echo after; exec cat -v"
    );
    let client = Client::spawn(&rig.program("sh", &["-c", &script]), 80, 24);
    client.wait_until("a start", |screen| screen.contains("is ready") || screen.contains("after"));
    leave(&client, rig.read("pid").trim().parse().unwrap());
    client.wait_until("the shell's screen", |screen| screen.row(0) == "before" && screen.contains("after"));
    client.wait_until("the usual modes", |screen| screen.modes() == TermMode::default());
    let settings =
        |termios: &rustix::termios::Termios| (termios.input_modes, termios.output_modes, termios.local_modes);
    assert_eq!(settings(&client.termios()), settings(&client.termios_at_start));
    client.keys("mine Enter");
    client.wait_for("after\nmine\nmine\n");
}

/// Has a client leave while its terminal owes an answer, which comes only once the screen has been given back.
fn with_an_answer_owed(rig: &Rig, client: &Client, leave: impl FnOnce()) {
    client.hold_answers(true);
    let count = |text: &str| String::from_utf8_lossy(&client.raw()).matches(text).count();
    let asked = count("\x1b]11;?");
    rig.ok(&["restart"]);
    until("the next server to ask for the colours", || (count("\x1b]11;?") > asked).then_some(()));
    leave();
    client.wait_until("the shell's screen", |screen| screen.row(0) == "before");
    client.hold_answers(false);
}

/// A fleet whose pane has set every mode that it can.
fn rig_with_modes() -> Rig {
    let rig = Rig::started();
    rig.probe("pane", r"\033[?1049h\033[?1003h\033[?1006h\033[?2004h\033[?1h\033[>1u\033[?25l\033[5 q");
    rig
}

#[test]
fn the_terminal_is_restored_on_every_exit() {
    let rig = rig_with_modes();
    leaves_no_trace(&rig, "attach", |client, _| client.keys("C-b d"));
    leaves_no_trace(&rig, "attach", |_, _| drop(rig.ok(&["detach"])));
    leaves_no_trace(&rig, "attach nothing", |client, _| {
        client.wait_for("no pane");
        assert!(!client.raw().contains(&0x1b), "a refused client sends no sequence");
    });
    leaves_no_trace(&rig, "attach", |client, _| {
        rig.ok(&["restart"]);
        until("the client's return", || (rig.status()["clients"] == 1).then_some(()));
        client.keys("C-b d");
    });
    leaves_no_trace(&rig, "attach", |_, _| drop(rig.ok(&["kill-server"])));
}

#[test]
#[cfg(debug_assertions)]
fn the_terminal_is_restored_when_the_client_panics() {
    let mut rig = rig_with_modes();
    rig.set_env("FLEET_TRIPWIRE", "resized");
    leaves_no_trace(&rig, "attach", |client, pid| {
        process::kill(pid, Signal::WINCH);
        client.wait_until("the panic", |screen| screen.received("tripped"));
    });
    leaves_no_trace(&rig, "attach", |client, pid| {
        with_an_answer_owed(&rig, client, || process::kill(pid, Signal::WINCH));
    });
}

#[test]
fn no_late_answer_reaches_the_shell_when_the_fleet_dies() {
    let rig = rig_with_modes();
    leaves_no_trace(&rig, "attach", |client, _| {
        with_an_answer_owed(&rig, client, || {
            let pids = ["pid", "keeper_pid"].map(|key| process::id(&rig.status()[key]));
            for signal in [Signal::STOP, Signal::KILL] {
                pids.into_iter().for_each(|pid| process::kill(pid, signal));
            }
        });
    });
}

#[test]
fn no_late_answer_reaches_the_shell_after_a_detach_on_a_slow_link() {
    let rig = rig_with_modes();
    for command in ["detach", "kill-server"] {
        leaves_no_trace(&rig, "attach", |client, _| {
            let pings = || String::from_utf8_lossy(&client.raw()).matches("\x1b[5n").count();
            until("a first ping", || (pings() > 0).then_some(()));
            client.hold_answers(true);
            let answered = pings();
            client.keys("C-b ?");
            client.wait_for("Esc back");
            until("a ping that is not answered", || (pings() > answered).then_some(()));
            std::thread::scope(|scope| {
                scope.spawn(|| rig.ok(&[command]));
                client.wait_until("the shell's screen", |screen| screen.row(0) == "before");
                client.hold_answers(false);
            });
        });
    }
}

#[test]
fn the_terminal_is_restored_on_every_signal() {
    let rig = rig_with_modes();
    for signal in
        [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT, Signal::USR1, Signal::USR2, Signal::ALARM]
    {
        leaves_no_trace(&rig, "attach", |_, pid| process::kill(pid, signal));
    }
}

#[test]
fn the_terminal_is_restored_when_the_server_hangs_or_the_whole_fleet_dies() {
    let rig = rig_with_modes();
    let status = rig.status();
    let [server, keeper] = ["pid", "keeper_pid"].map(|key| process::id(&status[key]));
    leaves_no_trace(&rig, "attach", |client, pid| {
        process::kill(server, Signal::STOP);
        until("the server to stop", || process::field(server, "State")?.starts_with('T').then_some(()));
        client.keys("for-the-pane Enter");
        process::kill(pid, Signal::TERM);
    });
    process::kill(server, Signal::CONT);
    leaves_no_trace(&rig, "attach", |client, _| {
        for signal in [Signal::STOP, Signal::KILL] {
            [server, keeper].into_iter().for_each(|pid| process::kill(pid, signal));
        }
        client.wait_for("no fleet is running");
    });
}

#[test]
fn the_server_restores_the_terminal_of_a_client_that_is_killed() {
    let rig = rig_with_modes();
    let script = "sh -c 'echo $$ > pid; exec fleet attach'; exec sleep 600";
    let client = Client::spawn(&rig.program("sh", &["-c", script]), 80, 24);
    client.wait_for("is ready");
    process::kill(rig.read("pid").trim().parse().unwrap(), Signal::KILL);
    client.wait_until("the usual modes", |screen| screen.modes() == TermMode::default());
    until("the usual line settings", || {
        (client.termios().local_modes == client.termios_at_start.local_modes).then_some(())
    });
}

#[test]
fn a_client_cannot_be_suspended_while_the_server_reads_its_keys() {
    let rig = rig_with_modes();
    let client = Client::spawn(&rig.program("sh", &["-i"]), 80, 24);
    client.send("sh -c 'echo $$ > pid; exec fleet attach'; echo code $?\r");
    client.wait_for("is ready");
    process::kill(rig.read("pid").trim().parse().unwrap(), Signal::TSTP);
    client.keys("C-b d");
    client.wait_for("code 0");
}
