//! `fleet node list`, `check` and `install`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::rig::{Machine, Rig};

/// A rig with no server, and a trusted node named `box` that has no `fleet`.
fn pair() -> (Rig, Machine) {
    let rig = Rig::new();
    let far = rig.machine("box");
    fs::remove_file(far.rig.bin().join("fleet")).unwrap();
    rig.write(".fleet/fleet.yaml", "nodes: {box: {ssh: box, max_runs: 2}}");
    rig.ok(&["trust"]);
    (rig, far)
}

#[test]
#[ignore = "needs sshd"]
fn a_node_with_no_fleet_is_told_of_and_given_this_binary() {
    let (rig, far) = pair();
    let checked = rig.run(&["node", "check", "box"]);
    assert!(checked.code == 1 && checked.stdout.contains("box has no `fleet`"), "{checked:?}");
    assert!(checked.stdout.contains("fleet node install box") && checked.stdout.contains("ok     git 2."));

    let installed = rig.json(&["node", "check", "box", "--install"]);
    assert_eq!(installed["fleet"]["path"], far.rig.user_home().join(".local/bin/fleet").to_str().unwrap());
    assert_eq!(installed["fleet"]["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(rig.json(&["node", "check", "box", "--install"])["installed"], false);

    rig.ok(&["start", "--bare"]);
    let client = rig.attach(&["attach"], 100, 30);
    client.wait_for("shop");
    client.keys("C-b :");
    client.send("node install\r");
    client.wait_for("fleet node install");
    client.send("box\r");
    client.wait_for("is now at");
}

#[test]
#[ignore = "needs sshd"]
fn a_node_of_another_platform_is_not_given_this_binary() {
    let (rig, far) = pair();
    let uname = far.rig.bin().join("uname");
    let _ = fs::remove_file(&uname);
    far.rig.write(&uname, "#!/bin/sh\nif [ $1 = -s ]; then echo NetBSD; else echo sparc64; fi\n");
    fs::set_permissions(uname, fs::Permissions::from_mode(0o755)).unwrap();
    let refusal = rig.refused(&["node", "install", "box"]);
    assert!(refusal.contains("box is netbsd sparc64") && refusal.contains("cargo install"), "{refusal}");
    assert!(!far.rig.user_home().join(".local").exists());
}

#[test]
#[ignore = "needs sshd"]
fn a_node_that_would_ask_something_or_is_down_says_what_to_do() {
    let (rig, mut far) = pair();
    let says = |cause: &str, hint: &str| {
        let client = rig.attach(&["node", "check", "box"], 200, 30);
        client.wait_for(cause);
        client.wait_for(hint);
        assert_eq!(client.wait_exit(), 1);
    };
    far.rig.write("../user.pub", "");
    says("Permission denied", "ssh-copy-id box");
    far.rig.write("../known_hosts", "");
    says("Host key verification failed", "run `ssh box` once");
    far.unplug();
    says("cannot reach box: ssh: connect to host", "`ssh box true`");
}

#[test]
fn a_nodes_command_runs_only_once_it_is_trusted_and_only_for_the_operator() {
    let rig = Rig::new();
    let node = |mark: &str| format!("nodes: {{pod: {{command: [sh, -c, 'touch {mark}; exec \"$@\"', sh]}}}}");
    rig.write(".fleet/fleet.yaml", &node("ran"));
    assert!(rig.refused(&["node", "install", "pod"]).contains("fleet trust"));
    assert!(rig.ok(&["doctor"]).contains("nodes.pod.command is not approved"));
    assert_eq!(rig.json(&["node", "list"])["nodes"][0]["state"], "untrusted");
    rig.ok(&["trust"]);
    assert!(rig.refused(&["--as", "api", "node", "check", "pod"]).contains("operator"));
    assert!(!rig.project().join("ran").exists());
    assert_eq!(rig.json(&["node", "check", "pod"])["ok"], true);
    assert!(rig.project().join("ran").exists());
    assert!(rig.refused(&["node", "check", "pud"]).contains("did you mean pod?"));

    rig.write(".fleet/fleet.yaml", &node("other"));
    rig.ok(&["start", "--bare"]);
    assert!(rig.refused(&["node", "check", "pod"]).contains("fleet trust"));
    assert!(!rig.project().join("other").exists());
}

#[test]
fn doctor_finds_a_node_that_could_never_be_reached() {
    let rig = Rig::new();
    for (nodes, fault) in [
        ("a: {max_runs: 2}", "a has no address"),
        ("a: {ssh: b, command: [c]}", "a has both"),
        ("local: {ssh: b}", "local is this machine"),
        ("../a: {ssh: b}", "cannot name a node"),
        ("a: {ssh: -v}", "is not a host"),
        ("a: {command: [no-such-program]}", "`no-such-program`, which is not installed"),
    ] {
        rig.write(".fleet/fleet.yaml", &format!("nodes: {{{nodes}}}"));
        let found = rig.run(&["doctor"]);
        assert!(found.code == 1 && found.stdout.contains(fault), "{nodes}: {found:?}");
    }
}
