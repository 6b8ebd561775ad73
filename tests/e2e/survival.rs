//! Crashes, upgrades and reboots. `docs/reference/survival.md` has the table that these check.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::rig::{Client, FLEET, Output, Rig, Signal, process, until};

/// The name, process and size of each pane, all of which must be running.
#[track_caller]
fn running(rig: &Rig) -> Vec<Value> {
    let describe = |pane: &Value| {
        assert!(pane["exited"] == false && process::is_alive(process::id(&pane["pid"])), "{pane}");
        json!([pane["name"], pane["pid"], pane["cols"], pane["rows"]])
    };
    rig.status()["panes"].as_array().unwrap().iter().map(describe).collect()
}

fn wait_clients(rig: &Rig, count: usize) {
    until("the clients to come back", || (rig.status()["clients"] == count).then_some(()));
}

/// Waits until the snapshot on disk of some pane holds `text`, and the stored layout has that pane.
fn wait_saved(rig: &Rig, text: &str) {
    let holds = |folder: fs::DirEntry| {
        let record = format!(r#"{{"id":{},"#, folder.file_name().display());
        rig.read(folder.path().join("screen.json")).contains(text)
            && rig.read(rig.state().join("session.json")).contains(&record)
    };
    until("the screen to be saved", || {
        fs::read_dir(rig.state().join("screens")).ok()?.flatten().any(holds).then_some(())
    });
}

#[test]
fn twenty_kills_of_the_server_end_none_of_sixteen_busy_panes() {
    let rig = Rig::started();
    for number in 0..16 {
        let busy = "until [ -e stop ]; do seq 300; sleep 0.1; done; echo stopped; exec cat";
        rig.run_script(&format!("busy{number}"), busy);
    }
    let client = rig.attach(&["attach", "busy0"], 200, 50);
    client.wait_for("busy15");
    let before = running(&rig);
    for round in 0..20 {
        rig.kill_server_process();
        // Every other kill lands while the client is still on its way back.
        if round % 2 == 1 {
            wait_clients(&rig, 1);
        }
    }
    assert_eq!(running(&rig), before);
    rig.write("stop", "");
    client.wait_until("every pane to finish", |screen| screen.text().matches("stopped").count() == 16);
    client.keys("still-here");
    client.wait_for("still-here");
}

#[test]
fn a_crash_keeps_screens_scrollback_and_what_happens_meanwhile() {
    let rig = Rig::started();
    let script = "seq 500; echo early; until [ -e go ]; do sleep 0.02; done; echo meanwhile; exit 7";
    rig.run_script("job", script);
    wait_saved(&rig, "early");
    let (server, job) = (process::id(&rig.status()["pid"]), process::id(&rig.pane("job")["pid"]));
    process::kill(server, Signal::STOP);
    rig.write("go", "");
    until("the job to end", || (!process::is_alive(job)).then_some(()));
    process::kill(server, Signal::KILL);
    let expected: String = (1..=500).map(|number| format!("{number}\n")).collect();
    assert_eq!(rig.wait_pane("job", "meanwhile"), expected + "early\nmeanwhile\n");
    assert_eq!(rig.pane("job")["exit_code"], 7);
}

#[test]
fn an_idle_agent_whose_screen_a_crash_lost_redraws_and_takes_mail() {
    let rig = Rig::started();
    rig.spawn_scripted("db");
    let before = running(&rig);
    // Each server ends while the one before it has the terminal narrowed.
    (0..3).for_each(|_| rig.kill_server_unsaved());
    rig.ok(&["restart"]);
    rig.ok(&["mail", "send", "db", "Index", "It scans orders."]);
    rig.wait_pane("db", "It scans orders.");
    assert_eq!(running(&rig), before);
    let width = before[0][2].as_u64().unwrap() as usize;
    // Its rule stops one column short.
    let is_rule = |line: &str| line.starts_with("─ scripted") && line.chars().count() == width - 1;
    until("its whole width", || rig.capture("db").lines().any(is_rule).then_some(()));
}

#[test]
fn a_restart_sends_no_pane_a_byte_and_keeps_each_clients_view() {
    let rig = Rig::started();
    let modes = r"\033[?1049h\033[?1004h\033[?2004h\033[>1u";
    let (_other, mut probe) = (rig.probe("other", ""), rig.probe("agent", modes));
    let (client, zoomed) =
        (rig.attach(&["attach", "agent"], 120, 30), rig.attach(&["attach", "--read-only", "other"], 90, 20));
    zoomed.wait_for("agent is ready");
    zoomed.keys("C-b z");
    zoomed.wait_gone("agent is ready");
    client.wait_for("other is ready");
    // The branch is looked up apart, and may come late.
    [&client, &zoomed].iter().for_each(|client| client.wait_for("shop · main"));
    client.send("\x1b[O");
    until("the focus to be lost", || {
        rig.read(rig.root().join("agent.input")).ends_with("\x1b[O").then_some(())
    });
    probe.expect(&rig.read(rig.root().join("agent.input")));
    let (before, screens) = (running(&rig), [client.text(), zoomed.text()]);

    rig.ok(&["restart"]);
    wait_clients(&rig, 2);
    client.keys("S-Enter");
    client.paste("text");
    probe.expect("\x1b[13;2u\x1b[200~text\x1b[201~");
    assert_eq!(running(&rig), before);
    client.wait_until("the same screen", |screen| screen.text() == screens[0]);
    zoomed.wait_until("the same screen", |screen| screen.text() == screens[1]);
}

#[test]
fn a_dialog_outlasts_a_restart_and_a_crash_and_the_agent_works_on() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    let client = rig.attach(&["attach"], 100, 30);
    rig.type_line("api", "@ask make release");
    client.wait_for("Allow? (y/n)");
    rig.call("send_message", json!({"to": "api", "subject": "Later", "body": "@reply after the dialog"}));
    rig.ok(&["restart"]);
    assert_eq!(rig.agent("api")["activity"], "blocked");
    rig.kill_server_process();
    wait_clients(&rig, 1);
    rig.wait_need("make release");
    client.keys("C-b a");
    client.wait_for("y allow");
    let history = rig.history("api");
    assert!(history.trim_end().ends_with("Allow? (y/n)") && !history.contains("stray input"), "{history}");

    client.keys("y");
    rig.wait_pane("api", "● after the dialog");
    rig.wait_state("api", "idle");
    client.keys("@say Space one S-Enter @hold Space never Enter");
    rig.wait_pane("api", "● one\n  holding for never");
    assert_eq!(rig.agent("api")["activity"], "working");
    assert_eq!(rig.history("api").matches("[fleet] Mail").count(), 1);
}

/// A fleet that runs from a copy of the binary, which a test may replace.
struct Installed {
    rig: Rig,
    binary: PathBuf,
}

impl Installed {
    fn start() -> Self {
        let rig = Rig::new();
        let installed = Self { binary: rig.root().join("fleet"), rig };
        installed.install(FLEET);
        assert_eq!(installed.run(&["start", "--bare"]).code, 0);
        installed
    }

    /// By another process, since a file that a thread of this one has open for writing cannot be run.
    fn install(&self, from: &str) {
        let script = r#"cp "$0" "$1.new" && chmod +x "$1.new" && mv "$1.new" "$1""#;
        let copied =
            Output::of(&mut self.rig.program("sh", &["-c", script, from, self.binary.to_str().unwrap()]));
        assert_eq!(copied.code, 0, "{}", copied.stderr);
    }

    fn run(&self, args: &[&str]) -> Output {
        Output::of(&mut self.rig.program(&self.binary, args))
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_restart_runs_the_new_binary_and_loses_no_output() {
    let installed = Installed::start();
    let rig = &installed.rig;
    rig.run_script(
        "count",
        "i=0; until [ -e stop ]; do i=$((i+1)); echo $i; sleep 0.01; done; echo end; exec cat",
    );
    let before = running(rig);
    for _ in 0..3 {
        installed.install(FLEET);
        assert_eq!(installed.run(&["restart"]).code, 0);
        let program = fs::metadata(format!("/proc/{}/exe", rig.status()["pid"])).unwrap();
        assert_eq!(program.ino(), installed.binary.metadata().unwrap().ino());
    }
    rig.write("stop", "");
    let history = rig.wait_pane("count", "end");
    let numbers: Vec<usize> = history.lines().filter_map(|line| line.parse().ok()).collect();
    assert_eq!(numbers, (1..history.lines().count()).collect::<Vec<_>>());
    assert_eq!(running(rig), before);
}

#[test]
fn a_binary_that_does_not_run_costs_no_pane() {
    let installed = Installed::start();
    let rig = &installed.rig;
    let mut probe = rig.probe("pane", "");
    rig.write("broken", "#!/bin/sh\nexit 3\n");
    installed.install("broken");
    let client = rig.attach(&["attach"], 200, 24);
    client.wait_for("is ready");
    let (before, server) = (running(rig), rig.status()["pid"].clone());
    assert!(rig.refused(&["call", "restart"]).contains("cannot take over"));
    assert_eq!(rig.status()["pid"], server);

    process::kill(process::id(&server), Signal::KILL);
    assert_eq!(client.wait_exit(), 1);
    client.wait_for("the panes are still running");
    installed.install(FLEET);
    assert_eq!(installed.run(&["restart"]).code, 0);
    assert_eq!(running(rig), before);
    rig.ok(&["send-keys", "pane", "."]);
    probe.expect(".");
}

#[test]
fn killing_the_keeper_and_then_the_server_ends_no_pane() {
    let rig = Rig::started();
    rig.run_script("shell", "read line; echo \"got $line\"");
    rig.run_script("stays", "exec cat");
    let before = running(&rig);
    for signal in [Signal::KILL, Signal::TERM, Signal::KILL] {
        let keeper = rig.status()["keeper_pid"].clone();
        process::kill(process::id(&keeper), signal);
        until("a new keeper", || (rig.status()["keeper_pid"] != keeper).then_some(()));
        rig.kill_server_process();
        assert_eq!(running(&rig), before);
    }
    rig.type_line("shell", "this");
    rig.wait_pane("shell", "got this");
    rig.wait_state("shell", "exited");
    rig.run_script("new", "exit 4");
    rig.wait_state("new", "exited");
    assert_eq!(rig.pane("new")["exit_code"], 4);
    rig.ok(&["kill-server"]);
    until("the adopted pane to end", || (!process::is_alive(process::id(&before[1][1]))).then_some(()));
}

/// Crashes one server after another until the keeper starts no more.
fn crash_until_halted(rig: &Rig) -> String {
    until("the keeper to give up", || {
        let status = rig.run(&["status", "--json"]);
        let Ok(status) = serde_json::from_str::<Value>(&status.stdout) else { return Some(status.stderr) };
        // It ends a process as a crash does, but leaves no core file.
        process::kill(process::id(&status["pid"]), Signal::USR2);
        None
    })
}

#[test]
fn after_three_quick_crashes_the_panes_wait_for_a_restart_or_a_stop() {
    let rig = Rig::started();
    let mut probe = rig.probe("pane", "");
    let before = running(&rig);
    let refusal = crash_until_halted(&rig);
    assert!(refusal.contains("3 times") && refusal.contains("fleet restart"), "{refusal}");
    assert!(rig.refused(&["start"]).contains("fleet restart"));
    rig.ok(&["restart"]);
    assert_eq!(running(&rig), before);
    rig.ok(&["send-keys", "pane", "."]);
    probe.expect(".");

    crash_until_halted(&rig);
    rig.ok(&["kill-server"]);
    assert!(!process::is_alive(process::id(&before[0][1])));
}

/// Ends a fleet by `shut_down`, and checks that `fleet` and one key bring it all back.
fn comes_back_after(shut_down: impl FnOnce(&Rig)) {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    rig.type_line("api", "@say remember this");
    rig.wait_pane("api", "● remember this");
    rig.ok(&[
        "run",
        "--name",
        "log",
        "--window",
        "logs",
        "--",
        "sh",
        "-c",
        "echo run >> runs; seq 300; echo last words; exec cat",
    ]);
    wait_saved(&rig, "last words");
    wait_saved(&rig, "● remember this");
    let agent = rig.agent("api");
    shut_down(&rig);
    fs::remove_dir_all(rig.root().join("run")).unwrap();

    let client: Client = rig.attach(&[], 120, 40);
    client.wait_for("that a shutdown ended");
    assert!(rig.history("log").starts_with("1\n2\n") && rig.history("api").contains("● remember this"));
    assert_eq!((rig.pane("log")["window"].as_str(), rig.read("runs").as_str()), (Some("logs"), "run\n"));
    client.keys("y");
    rig.wait_pane("api", &format!("resumed {}", agent["conversation"].as_str().unwrap()));
    rig.wait_state("api", "idle");
    assert_eq!(rig.agent("api")["worktree"], agent["worktree"]);
    until("the plain pane to run again", || (rig.read("runs") == "run\nrun\n").then_some(()));
    assert!(rig.history("api").contains("● remember this"));
}

#[test]
fn a_fleet_comes_back_after_a_power_cut() {
    comes_back_after(Rig::kill_everything);
}

#[test]
fn a_fleet_comes_back_after_a_shutdown_that_ends_the_panes_first() {
    comes_back_after(|rig| {
        let status = rig.status();
        for name in ["api", "log"] {
            process::kill(process::id(&rig.pane(name)["pid"]), Signal::TERM);
            rig.wait_state(name, "exited");
        }
        let own = ["keeper_pid", "pid"].map(|key| process::id(&status[key]));
        own.iter().for_each(|pid| process::kill(*pid, Signal::TERM));
        until("the fleet to end", || (!own.iter().any(|pid| process::is_alive(*pid))).then_some(()));
    });
}

#[test]
fn a_stopped_fleet_offers_its_agents_again_but_not_its_plain_panes() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    rig.run_script("plain", "exec cat");
    rig.ok(&["kill-server"]);
    let client = rig.attach(&[], 120, 40);
    client.wait_for("Resume the pane that a shutdown ended");
    client.keys("y");
    until("the agent to run", || (rig.agent("api")["activity"] == "idle").then_some(()));
    assert_eq!(running(&rig).len(), 1);
}

#[test]
fn hostile_output_harms_no_other_pane() {
    let rig = Rig::started();
    let (mut probe, server) = (rig.probe("calm", ""), rig.status()["pid"].clone());
    let client = rig.attach(&["attach", "calm"], 120, 30);
    // The binary's own bytes serve as noise.
    let noise = format!(
        r"stty -echo; head -c 500000 {FLEET}; printf '\033c\033[50;200H⚠️\033[49;200Hx\033[65535b\033cover'"
    );
    rig.ok(&["run", "--name", "wild", "--size", "200x50", "--", "sh", "-c", &noise]);
    rig.wait_pane("wild", "over");
    client.wait_for("calm is ready");
    client.keys("C-b 1 x");
    probe.expect("x");
    assert_eq!(rig.status()["pid"], server);
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_a_step_or_in_a_worker_costs_only_that() {
    let with = |word: &str| {
        let mut rig = Rig::new();
        rig.set_env("FLEET_TRIPWIRE", word);
        rig.ok(&["start"]);
        rig
    };
    let rig = with("step:claims");
    let server = rig.status()["pid"].clone();
    rig.wait_need("hit a bug");
    rig.spawn_scripted("api");
    rig.call("send_message", json!({"to": "api", "subject": "Hello", "body": "@reply still-here"}));
    rig.wait_pane("api", "still-here");
    assert_eq!(rig.status()["pid"], server);

    // The second would wait for ever behind the first, if that were still under way.
    let rig = with("app::launch");
    assert!(rig.refused(&["agent", "spawn", "api", "Paging", "--harness", "shell"]).contains("hit a bug"));
    assert!(rig.refused(&["agent", "restart", "api"]).contains("hit a bug"));
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_one_panes_output_or_in_one_request_stays_there() {
    let mut rig = Rig::new();
    rig.set_env("FLEET_TRIPWIRE", "outlook");
    rig.ok(&["start", "--bare"]);
    rig.run_script("calm", "exec cat");
    rig.run_script("wild", "echo before; read go; echo outlook; read go; echo after; exec cat");
    let client = rig.attach(&["attach", "--no-hud"], 120, 30);
    client.wait_for("before");
    let (server, panes) = (rig.status()["pid"].clone(), running(&rig));

    rig.type_line("wild", "");
    until("the panic", || rig.read(rig.state().join("server.log")).contains("tripped").then_some(()));
    assert!(rig.refused(&["outlook"]).contains("hit a bug"));

    rig.type_line("wild", "");
    rig.type_line("calm", "still here");
    client.wait_until("both panes", |screen| {
        ["before", "after", "still here"].iter().all(|text| screen.contains(text))
    });
    assert_eq!((rig.status()["pid"].clone(), running(&rig)), (server, panes));
}
