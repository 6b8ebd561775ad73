//! Attaching through a real sshd, which listens on loopback with a config and keys of its own.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use crate::rig::{Client, Output, Rig, Signal, installed, until};

/// A process that ends with the test.
struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Host {
    _sshd: Daemon,
    port: u16,
    rig: Rig,
}

impl Host {
    fn start() -> Self {
        let rig = Rig::new();
        let root = rig.root().display().to_string();
        for key in ["host", "first", "second"] {
            let args = [
                "-q",
                "-t",
                "ed25519",
                "-N",
                "",
                "-C",
                &format!("the-{key}-key"),
                "-f",
                &format!("{root}/{key}"),
            ];
            assert_eq!(Output::of(&mut rig.program(installed("ssh-keygen"), &args)).code, 0);
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let variables =
            rig.env().iter().map(|(name, value)| format!("\"{}={}\"", name.display(), value.display()));
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/first.pub {root}/second.pub\n\
             PidFile none\nStrictModes no\nPermitUserRC no\nPasswordAuthentication no\nSetEnv {}\n",
            variables.collect::<Vec<_>>().join(" ")
        );
        rig.write("../sshd_config", &config);
        rig.write("../known_hosts", &format!("[127.0.0.1]:{port} {}", rig.read("../host.pub")));
        let args = ["-D", "-f", &format!("{root}/sshd_config"), "-E", &format!("{root}/sshd.log")];
        let mut sshd = Daemon(rig.program(installed("sshd"), &args).spawn().unwrap());
        until("sshd to listen", || {
            assert!(sshd.0.try_wait().unwrap().is_none(), "sshd ended: {}", rig.read("../sshd.log"));
            rig.read("../sshd.log")
                .contains("listening")
                .then(|| TcpStream::connect(("127.0.0.1", port)).ok())?
        });
        Self { _sshd: sshd, port, rig }
    }

    /// Logs in with `key`, forwarding an ssh agent that holds only it, and runs `fleet`.
    fn login(&self, key: &str) -> (Client, Daemon) {
        let root = self.rig.root().display();
        let socket = format!("{root}/{key}.agent");
        let agent =
            self.rig.program(installed("ssh-agent"), &["-D", "-a", &socket]).stdout(Stdio::null()).spawn();
        let agent = Daemon(agent.unwrap());
        let mut add = self.rig.program(installed("ssh-add"), &[&format!("{root}/{key}")]);
        until("the ssh agent", || (Output::of(add.env("SSH_AUTH_SOCK", &socket)).code == 0).then_some(()));
        let (port, known) = (self.port.to_string(), format!("UserKnownHostsFile={root}/known_hosts"));
        let options = [
            "-F",
            "none",
            "-tA",
            "-p",
            &port,
            "-o",
            &known,
            "-o",
            "BatchMode=yes",
            "-o",
            "IdentityFile=none",
        ];
        let mut ssh = self.rig.program(installed("ssh"), &options);
        ssh.args(["127.0.0.1", &format!("cd {root}/shop && exec fleet")]).env("SSH_AUTH_SOCK", socket);
        (Client::spawn(&ssh, 100, 30), agent)
    }
}

#[test]
#[ignore = "needs sshd"]
fn a_dropped_connection_loses_nothing_and_old_panes_get_the_new_ssh_agent() {
    let host = Host::start();
    let rig = &host.rig;
    let (first, _first_agent) = host.login("first");
    first.wait_for("demo");
    rig.spawn_scripted("api");
    first.wait_for("Carry on from here");
    rig.ok(&["run", "--name", "shell"]);
    rig.ok(&["focus", "shell"]);
    first.wait_for("▌2 shell");
    let list = "ssh-add -l | cut -d' ' -f3\r";
    first.send(list);
    first.wait_for("the-first-key");
    let pids =
        || [rig.status()["pid"].clone(), rig.pane("api")["pid"].clone(), rig.pane("shell")["pid"].clone()];
    let before = pids();

    first.kill(Signal::KILL);
    until("the client to go", || (rig.status()["clients"] == 0).then_some(()));
    let screens = [rig.capture("api"), rig.capture("shell")];
    let (second, _second_agent) = host.login("second");
    second.wait_for("▌2 shell");
    for (keys, screen) in ["C-b 1", "C-b 2"].iter().zip(&screens) {
        second.keys(keys);
        screen.lines().for_each(|line| second.wait_for(line));
    }
    assert_eq!((pids(), [rig.capture("api"), rig.capture("shell")]), (before, screens));
    second.send(list);
    second.wait_for("the-second-key");
    second.keys("C-b d");
    assert_eq!(second.wait_exit(), 0);
}

#[test]
#[ignore = "needs sshd"]
fn keys_pastes_and_copies_cross_ssh() {
    let host = Host::start();
    host.rig.ok(&["start", "--bare"]);
    let mut probe = host.rig.probe("agent", r"\033[?2004h\033[>1u");
    let (client, _agent) = host.login("first");
    client.wait_for("agent is ready");
    let lines = "line\r".repeat(12);
    client.keys("S-Enter");
    client.paste(&lines);
    probe.expect(&format!("\x1b[13;2u\x1b[200~{lines}\x1b[201~"));
    client.keys("C-b [ 0 v e y");
    client.wait_until("the clipboard", |screen| screen.clipboard.as_deref() == Some("agent"));
    client.keys("C-b ]");
    probe.expect("\x1b[200~agent\x1b[201~");
}
