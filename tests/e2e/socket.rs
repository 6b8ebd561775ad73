//! Finding the one server of a fleet, whatever has happened to its socket.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::rig::{FLEET, Output, Rig, Signal, installed, process, until};

fn socket(rig: &Rig) -> PathBuf {
    rig.status()["socket"].as_str().unwrap().into()
}

#[test]
fn twenty_starts_at_once_make_one_fleet() {
    let rig = Rig::new();
    let start = || {
        let started = rig.run(&["start", "--json"]);
        assert_eq!(started.code, 0, "{}", started.stderr);
        serde_json::from_str::<Value>(&started.stdout).unwrap()["pid"].clone()
    };
    let pids: Vec<_> = thread::scope(|scope| {
        let starts: Vec<_> = (0..20).map(|_| scope.spawn(start)).collect();
        starts.into_iter().map(|start| start.join().unwrap()).collect()
    });
    assert_eq!(pids, vec![rig.status()["pid"].clone(); 20]);
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
    assert_eq!(rig.read(".git/info/exclude").matches("/.fleet/").count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_that_refuses_connections_is_not_taken_for_dead() {
    let rig = Rig::started();
    let (socket, server) = (socket(&rig), process::id(&rig.status()["pid"]));
    process::kill(server, Signal::STOP);
    let refusing = rig.root().join("refusing");
    drop(UnixListener::bind(&refusing).unwrap());
    fs::rename(refusing, socket).unwrap();
    let start = rig.command(&["start", "--bare", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let pauses = || process::field(start.id(), "voluntary_ctxt_switches")?.parse::<u32>().ok();
    until("many attempts", || pauses().filter(|pauses| *pauses > 20));
    process::kill(server, Signal::CONT);
    let started: Value = serde_json::from_slice(&start.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(started["pid"], server);
}

#[test]
fn a_socket_that_a_cleaner_takes_is_made_again() {
    let rig = Rig::started();
    let (socket, server) = (socket(&rig), rig.status()["pid"].clone());
    for _ in 0..2 {
        fs::remove_file(&socket).unwrap();
        assert_eq!(rig.status()["pid"], server);
        fs::remove_dir_all(socket.parent().unwrap()).unwrap();
        assert_eq!(rig.status()["pid"], server);
    }
    assert_eq!(socket.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_logout_leaves_the_same_fleet_with_its_hooks_working() {
    let mut rig = Rig::new();
    let login = rig.root().join("login");
    fs::create_dir(&login).unwrap();
    rig.set_env("XDG_RUNTIME_DIR", &login);
    let client = rig.attach(&[], 80, 24);
    client.wait_for("demo");
    let agent = rig.spawn_scripted("api");
    client.hang_up();
    client.wait_exit();
    fs::remove_dir(&login).unwrap();
    rig.unset_env("XDG_RUNTIME_DIR");
    rig.call("send_message", json!({"to": "api", "subject": "Hello", "body": "@reply still here"}));
    rig.attach(&[], 80, 24).wait_for("● still here");
    assert_eq!(rig.agent("api")["pid"], agent["pid"]);
}

#[test]
fn a_socket_that_may_not_be_opened_is_reported_and_no_second_server_starts() {
    let rig = Rig::started();
    let (socket, server) = (socket(&rig), rig.status()["pid"].clone());
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o000)).unwrap();
    let refused = match rustix::process::geteuid().is_root() {
        // Root is refused nothing until it gives up that power.
        true => {
            let args = ["--bounding-set=-dac_override", "--inh-caps=-dac_override", FLEET, "start"];
            Output::of(&mut rig.program(installed("setpriv"), &args))
        }
        false => rig.run(&["start"]),
    };
    assert!(refused.code == 1 && refused.stderr.contains("sandbox"), "{refused:?}");
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!(rig.status()["pid"], server);
}

#[test]
fn a_request_from_a_later_version_is_told_to_restart_and_harms_nothing() {
    let rig = Rig::started();
    let server = rig.status()["pid"].clone();
    let stream = UnixStream::connect(socket(&rig)).unwrap();
    let mut answers = BufReader::new(&stream).lines();
    let later = [json!({"teleport": {}}), json!({"call": {"verb": "teleport", "args": {}}})];
    for (id, op) in later.iter().enumerate() {
        writeln!(&stream, "{}", json!({"id": id.to_string(), "identity": {}, "op": op})).unwrap();
        let answer = answers.next().unwrap().unwrap();
        assert!(answer.contains("fleet restart"), "{op} got {answer}");
    }
    assert_eq!(rig.status()["pid"], server);
}

#[test]
fn an_option_that_an_old_server_lacks_matters_only_when_it_is_given() {
    let rig = Rig::started();
    let (real, folder) = (socket(&rig), rig.root().join("old"));
    fs::create_dir(&folder).unwrap();
    let listener = UnixListener::bind(folder.join(real.file_name().unwrap())).unwrap();
    // Passes each request on with `limit` renamed, so that the server has never heard of it.
    thread::spawn(move || {
        for caller in listener.incoming().take(2).flatten() {
            let line = |stream| BufReader::new(stream).lines().next().unwrap().unwrap();
            let server = UnixStream::connect(&real).unwrap();
            writeln!(&server, "{}", line(&caller).replace("limit", "later")).unwrap();
            writeln!(&caller, "{}", line(&server)).unwrap();
        }
    });
    let run = |args: &[&str]| Output::of(rig.command(args).env("FLEET_RUNTIME_DIR", &folder));
    assert_eq!(run(&["timeline"]).code, 0);
    let refused = run(&["timeline", "--limit", "5"]);
    assert!(refused.stderr.contains("run `fleet restart`"), "{refused:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn fifty_idle_panes_wake_nothing() {
    /// Any timer that repeats faster than this keeps the test from ever seeing a quiet spell.
    const QUIET: Duration = Duration::from_secs(3);
    let rig = Rig::started();
    for number in 0..50 {
        rig.run_script(&format!("idle{number}"), "echo idle; exec cat");
    }
    let client = rig.attach(&["attach"], 200, 50);
    client.wait_for("idle");
    let status = rig.status();
    let pids = [process::id(&status["pid"]), process::id(&status["keeper_pid"]), client.pid()];
    let activity = || -> Vec<_> {
        let threads =
            pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten());
        let threads = threads.filter_map(|thread| thread.file_name().to_str()?.parse().ok());
        let fields = ["State", "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"];
        threads.map(|thread| fields.map(|name| process::field(thread, name))).collect()
    };
    let (mut last, mut since) = (activity(), Instant::now());
    until("a spell in which no thread runs", || {
        let now = activity();
        if now != last {
            (last, since) = (now, Instant::now());
        }
        (since.elapsed() > QUIET).then_some(())
    });
}
