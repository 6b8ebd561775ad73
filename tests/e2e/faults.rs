//! A machine that misbehaves. Each fault gets a clear message, and loses nothing that was acknowledged.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::home::wait_committed;
use crate::landing::{Worker, shop_with};
use crate::mail::{fleet_of, inbox, needs, send};
use crate::rig::{Output, PATIENCE, Rig, isolated, process, until, within};

fn subjects(rig: &Rig, name: &str) -> Vec<String> {
    inbox(rig, name).iter().map(|mail| mail["subject"].as_str().unwrap().to_owned()).collect()
}

fn wait_no_need(rig: &Rig) {
    within(PATIENCE, || needs(rig).is_empty().then_some(()));
    assert_eq!(needs(rig), Vec::<Value>::new());
}

#[track_caller]
fn mount(rig: &Rig, args: &[&str]) {
    let mounted = Output::of(&mut rig.program("mount", args));
    assert_eq!(mounted.code, 0, "{}", mounted.stderr);
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_full_disk_is_said_and_what_was_acknowledged_outlasts_a_crash_on_it() {
    isolated(|| {
        let mut rig = Rig::new();
        let disk = rig.root().join("state");
        fs::create_dir(&disk).unwrap();
        mount(&rig, &["-t", "tmpfs", "-o", "size=8m", "disk", disk.to_str().unwrap()]);
        rig.set_env("FLEET_HOME", disk.join("home"));
        rig.ok(&["start"]);
        rig.spawn_shell("api");
        send(&rig, "operator", "api", "Before");
        assert!(fs::write(disk.join("filler"), vec![0; 8 << 20]).is_err());

        let mut acknowledged = vec!["Before".to_owned()];
        let refusal = until("the last block to fill", || {
            let subject = acknowledged.len().to_string();
            let sent = rig.run(&["mail", "send", "api", &subject, &"word ".repeat(2000)]);
            acknowledged.extend((sent.code == 0).then_some(subject));
            (sent.code != 0).then_some(sent.stderr)
        });
        assert!(refusal.contains("No space left") && refusal.contains("free some space"), "{refusal}");
        rig.wait_need("No space left");
        rig.kill_server_process();
        rig.type_line("api", "echo still $((6 * 7))");
        rig.wait_pane("api", "still 42");

        fs::remove_file(disk.join("filler")).unwrap();
        send(&rig, "operator", "api", "After");
        wait_no_need(&rig);
        rig.ok(&["restart"]);
        let mut got = Vec::new();
        until("the last message", || {
            got.extend(subjects(&rig, "api"));
            got.contains(&"After".to_owned()).then_some(())
        });
        assert!(got.starts_with(&acknowledged), "{got:?}");
    });
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_read_only_home_catches_up_when_it_can_be_written() {
    isolated(|| {
        let rig = fleet_of(&["api"]);
        let home = rig.home().display().to_string();
        mount(&rig, &["--bind", "-o", "ro", &home, &home]);
        send(&rig, "operator", "api", "Kept");
        assert!(rig.wait_need("Read-only")["detail"].to_string().contains("permissions"));
        rig.ok(&["kill-server"]);
        rig.ok(&["start"]);
        assert_eq!(rig.agent("api")["queued"], 1);

        mount(&rig, &["-o", "remount,bind,rw", &home]);
        wait_committed(&rig, "# Kept");
        wait_no_need(&rig);
    });
}

#[test]
fn a_lock_in_the_home_is_removed_only_if_fleets_own_commit_left_it() {
    let rig = fleet_of(&["api"]);
    rig.ok(&["kill-server"]);
    rig.write(".fleet/.git/index.lock", "");
    rig.ok(&["start"]);
    send(&rig, "operator", "api", "First");
    assert!(rig.wait_need("cannot commit")["detail"].to_string().contains(".lock"));
    fs::remove_file(rig.home().join(".git/index.lock")).unwrap();
    wait_committed(&rig, "# First");

    rig.ok(&["kill-server"]);
    for path in [rig.state().join("committing"), rig.home().join(".git/refs/heads/main.lock")] {
        rig.write(path, "");
    }
    rig.ok(&["start"]);
    send(&rig, "operator", "api", "Second");
    wait_committed(&rig, "# Second");
}

#[test]
fn a_corrupt_index_in_the_home_is_made_anew() {
    let rig = fleet_of(&["api"]);
    for (subject, garbage) in [("First", "DIRC"), ("Second", &"garbage ".repeat(50))] {
        rig.ok(&["kill-server"]);
        rig.write(".fleet/.git/index", garbage);
        rig.ok(&["start"]);
        send(&rig, "operator", "api", subject);
        wait_committed(&rig, &format!("# {subject}"));
    }
    until("the news", || rig.ok(&["timeline"]).contains("was damaged").then_some(()));
}

#[test]
fn a_lock_or_a_corrupt_index_in_a_checkout_holds_work_up_and_loses_none() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    let index = api.git(&["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    api.write("src/api/new.rs", "// New\n");
    let assert_refused = |words: &str| {
        let outcome = api.wrap_up(json!({"message": "Add it", "wait": true}));
        assert!(outcome["outcome"] == "refused" && outcome.to_string().contains(words), "{outcome}");
    };

    rig.write(format!("{index}.lock"), "");
    assert_refused("index.lock");
    fs::rename(format!("{index}.lock"), &index).unwrap();
    assert_refused("git reset");
    fs::remove_file(&index).unwrap();
    api.git(&["reset", "-q"]);

    rig.write(".git/index.lock", "");
    let handed = api.wrap_up(json!({"message": "Add it"}));
    until("the lock to be named", || rig.ok(&["needs"]).contains("index.lock").then_some(()));
    fs::remove_file(rig.project().join(".git/index.lock")).unwrap();
    rig.run(&["merge", "retry", handed["id"].as_str().unwrap()]);
    until("the work to land", || (rig.read("src/api/new.rs") == "// New\n").then_some(()));
}

#[test]
#[ignore = "needs libfaketime"]
fn a_clock_that_jumps_stalls_no_mail() {
    let mut rig = Rig::new();
    let (offset, mut folders) = (rig.root().join("offset"), fs::read_dir("/usr/lib").unwrap().flatten());
    let library =
        folders.find_map(|folder| folder.path().join("faketime/libfaketimeMT.so.1").canonicalize().ok());
    let mut start = rig.command(&["start"]);
    start
        .env("LD_PRELOAD", library.expect("this test needs libfaketime"))
        .env("FAKETIME_TIMESTAMP_FILE", &offset);
    start.envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1"), ("NO_FAKE_STAT", "1")]);
    let set_clock = |rig: &Rig, to: &str| {
        rig.write(offset.with_extension("new"), to);
        fs::rename(offset.with_extension("new"), &offset).unwrap();
    };
    set_clock(&rig, "+0");
    assert_eq!(Output::of(&mut start).code, 0);
    rig.set_env("TZ", "UTC");
    rig.write(".fleet/fleet.yaml", "agents: {default: {sleep_after: never}}");
    rig.spawn_scripted("api");

    for (jump, told) in [("-1d", "was set back"), ("+732h", "jumped 31d ahead")] {
        // After a key, fleet waits two seconds before it types.
        rig.type_line("api", &format!("@say before {jump}"));
        rig.wait_pane("api", &format!("● before {jump}"));
        set_clock(&rig, jump);
        rig.call(
            "send_message",
            json!({"to": "api", "subject": "Now", "body": format!("@say after {jump}")}),
        );
        rig.wait_pane("api", &format!("● after {jump}"));
        let timeline = rig.ok(&["timeline"]);
        assert!(timeline.contains(told), "{timeline}");
    }
    assert!(!rig.ok(&["needs"]).contains("clock"));
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_descriptor_left_a_caller_is_told_and_the_panes_run_on() {
    use rustix::process::Resource;
    let rig = fleet_of(&["api"]);
    let (mut probe, mut wire) = (rig.probe("pane", ""), rig.wire());
    let server = process::id(&rig.status()["pid"]);
    let open = fs::read_dir(format!("/proc/{server}/fd")).unwrap().count() as u64;
    let usual = process::limit(server, Resource::Nofile, open + 20);
    let socket = rig.status()["socket"].as_str().unwrap().to_owned();
    let mut hogs = Vec::new();
    let refusal = until("the descriptors to run out", || {
        hogs.extend((0..10).map(|_| std::os::unix::net::UnixStream::connect(&socket).unwrap()));
        Some(rig.run(&["status"]).stderr).filter(|said| !said.is_empty())
    });
    assert!(refusal.contains("no file descriptor left"), "{refusal}");
    let sent = wire.call("operator", "send_message", json!({"to": "api", "subject": "During", "body": ""}));
    assert!(sent.as_ref().err().is_none_or(|said| said.contains("open files")), "{sent:?}");
    wire.call("operator", "send_keys", json!({"name": "pane", "keys": ["."]})).unwrap();
    probe.expect(".");

    process::limit(server, Resource::Nofile, usual);
    wait_committed(&rig, "# During");
    assert_eq!(
        (subjects(&rig, "api"), process::id(&rig.status()["pid"])),
        (vec!["During".to_owned()], server)
    );
}

/// Sends numbered messages over MCP, one at a time, as an agent does.
fn send_over_mcp(rig: &Rig, name: &str, count: usize, sent: &AtomicUsize) {
    let mut relay =
        rig.command(&["--as", name, "mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(relay.stdout.take().unwrap()).lines();
    for number in 0..count {
        let arguments = json!({"to": "sink", "subject": number.to_string(), "body": "Text"});
        let params = json!({"name": "send_message", "arguments": arguments});
        let call = json!({"id": number, "method": "tools/call", "params": params});
        relay.stdin.as_ref().unwrap().write_all(format!("{call}\n").as_bytes()).unwrap();
        let answer = answers.next().unwrap().unwrap();
        assert!(answer.contains(r#""isError":false"#), "{answer}");
        sent.fetch_add(1, Ordering::Relaxed);
    }
    relay.wait().unwrap();
}

#[test]
fn ten_thousand_messages_from_twenty_senders_arrive_once_while_the_server_is_killed() {
    const EACH: usize = 500;
    let (rig, sent) = (&Rig::started(), &AtomicUsize::new(0));
    rig.write(".fleet/fleet.yaml", "limits: {agents: 30}");
    let senders: Vec<_> = (0..20).map(|number| format!("sender{number}")).collect();
    for name in senders.iter().map(String::as_str).chain(["sink"]) {
        rig.call(
            "spawn_agent",
            json!({"prefix": name, "responsibility": "Mail", "harness": "shell", "worktree": false}),
        );
    }
    thread::scope(|scope| {
        let running: Vec<_> =
            senders.iter().map(|name| scope.spawn(move || send_over_mcp(rig, name, EACH, sent))).collect();
        for due in (1..10).map(|kill| kill * 1000) {
            let has_stopped = || running.iter().all(|sender| sender.is_finished());
            until("more mail", || (sent.load(Ordering::Relaxed) >= due || has_stopped()).then_some(()));
            rig.kill_server_process();
        }
    });
    let mut got: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    let batches =
        std::iter::repeat_with(|| inbox(rig, "sink")).take_while(|batch: &Vec<Value>| !batch.is_empty());
    for mail in batches.flatten() {
        got.entry(mail["from"].to_string())
            .or_default()
            .push(mail["subject"].as_str().unwrap().parse().unwrap());
    }
    assert!(got.len() == 20 && got.values().all(|numbers| numbers.iter().copied().eq(0..EACH)));
}
