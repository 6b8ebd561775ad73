//! `fleet attach --ssh`, through a real sshd.

use std::fs;

use crate::rig::{Client, Machine, Rig, Signal, TermMode, until};

/// A rig, and a machine named `box` whose fleet is running.
fn pair() -> (Rig, Machine) {
    let rig = Rig::new();
    let far = rig.machine("box");
    far.rig.ok(&["start", "--bare"]);
    (rig, far)
}

fn attach(rig: &Rig, far: &Machine, more: &[&str]) -> Client {
    let address = format!("box:{}", far.rig.project().display());
    rig.attach(&[&["attach", "--ssh", &address], more].concat(), 120, 30)
}

#[track_caller]
fn assert_restored(client: &Client) {
    let taken = TermMode::ALT_SCREEN | TermMode::BRACKETED_PASTE | TermMode::MOUSE_MODE;
    client.wait_until("the screen to be given back", |screen| !screen.modes().intersects(taken));
    let cooked = rustix::termios::LocalModes::ECHO | rustix::termios::LocalModes::ICANON;
    assert!(client.termios().local_modes.contains(cooked));
}

#[test]
#[ignore = "needs sshd"]
fn a_remote_client_comes_back_to_its_own_view_and_drops_what_was_typed_blind() {
    let (rig, mut far) = pair();
    far.rig.probe("other", "");
    let mut probe = far.rig.probe("agent", r"\033[?2004h");
    far.rig.ok(&["layout", "tabs"]);
    let client = attach(&rig, &far, &["agent"]);
    client.wait_for("agent is ready");
    let local = far.rig.attach(&["attach", "other"], 80, 24);
    local.wait_for("other is ready");
    let lines = "line\r~.\r".repeat(500);
    client.paste(&lines);
    probe.expect(&format!("\x1b[200~{lines}\x1b[201~"));

    far.unplug();
    client.wait_for("the link to box is down");
    client.send("blind\r");
    client.wait_for("Connection refused");
    far.plug();
    client.wait_for("agent is ready");
    client.send("x");
    probe.expect("x");
    let before = far.rig.pane("agent")["cols"].as_u64().unwrap();
    client.resize(150, 40);
    until("the pane to widen", || (far.rig.pane("agent")["cols"].as_u64()? > before).then_some(()));
    client.keys("C-b d");
    assert_eq!(client.wait_exit(), 0);
    assert_restored(&client);
}

#[test]
#[ignore = "needs sshd"]
fn a_link_that_falls_silent_is_replaced_and_leaves_no_client_behind() {
    let (rig, far) = pair();
    let mut probe = far.rig.probe("agent", "");
    let client = attach(&rig, &far, &[]);
    client.wait_for("agent is ready");
    far.freeze();
    client.wait_until("the notice", |screen| screen.received("the link to box is down"));
    client.wait_for("agent is ready");
    client.send("x");
    probe.expect("x");
    until("the stale client to go", || (far.rig.status()["clients"] == 1).then_some(()));
    client.kill(Signal::TERM);
    assert_eq!(client.wait_exit(), 0);
    assert_restored(&client);
}

#[test]
#[ignore = "needs sshd"]
fn a_remote_client_can_be_left_while_its_link_is_down() {
    let (rig, mut far) = pair();
    far.rig.probe("agent", "");
    let client = attach(&rig, &far, &[]);
    client.wait_for("agent is ready");
    far.unplug();
    client.wait_for("Ctrl-C leaves");
    client.send("\x03");
    assert_eq!(client.wait_exit(), 0);
    assert_restored(&client);
}

#[test]
#[ignore = "needs sshd"]
fn a_folder_stays_text_and_a_host_that_is_down_or_has_no_fleet_is_named() {
    let rig = Rig::new();
    let mut far = rig.machine("box");
    let odd = far.rig.root().join("it's $(a) \"b\"; c");
    fs::create_dir(&odd).unwrap();
    let fails_with = |text: &str| {
        let client = rig.attach(&["attach", "--ssh", &format!("box:{}", odd.display())], 200, 30);
        client.wait_for(text);
        assert_eq!(client.wait_exit(), 1);
        assert_restored(&client);
    };
    fails_with(&format!("no fleet is running in {}", odd.display()));
    fs::remove_file(far.rig.bin().join("fleet")).unwrap();
    fails_with("box has no `fleet`");
    far.unplug();
    fails_with("cannot reach box: ssh: connect to host");
    let wrong = rig.run(&["attach", "--ssh=-v:shop"]);
    assert!(wrong.code == 2 && wrong.stderr.contains("is not a host"), "{wrong:?}");
}

#[test]
#[ignore = "needs sshd"]
fn a_banner_shows_and_a_refusal_ends_the_retries() {
    let (rig, mut far) = pair();
    far.rig.probe("agent", "");
    far.unplug();
    far.rig.write("../banner", "Mind the gap\n");
    let banner = format!("Banner {}/banner\n", far.rig.root().display());
    far.rig.write("../sshd_config", &(far.rig.read("../sshd_config") + &banner));
    far.plug();
    let client = attach(&rig, &far, &[]);
    client.wait_for("agent is ready");
    client.wait_until("the banner", |screen| screen.received("Mind the gap"));
    far.unplug();
    far.rig.write("../user.pub", "");
    far.plug();
    assert_eq!(client.wait_exit(), 1);
    client.wait_for("Permission denied");
    assert_restored(&client);
}
