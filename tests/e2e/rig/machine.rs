//! Another machine: a rig of its own behind a real sshd, which listens on loopback with its own config and keys.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Child;

use super::{Output, Rig, Signal, installed, process, until};

pub struct Machine {
    pub rig: Rig,
    port: u16,
    sshd: Option<Child>,
}

impl Rig {
    /// Starts a machine that this rig's `ssh` knows as `name`.
    pub fn machine(&self, name: &str) -> Machine {
        let rig = Rig::new();
        let root = rig.root().display().to_string();
        for key in ["host", "user"] {
            let args = ["-q", "-t", "ed25519", "-N", "", "-f", &format!("{root}/{key}")];
            assert_eq!(Output::of(&mut rig.program(installed("ssh-keygen"), &args)).code, 0);
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let variables = rig.env().iter().filter(|(name, _)| *name != "COLORTERM");
        let variables = variables.map(|(name, value)| format!("\"{}={}\"", name.display(), value.display()));
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\n\
             PidFile none\nStrictModes no\nPermitUserRC no\nPasswordAuthentication no\nSetEnv {}\n",
            variables.collect::<Vec<_>>().join(" ")
        );
        rig.write("../sshd_config", &config);
        rig.write("../known_hosts", &format!("[127.0.0.1]:{port} {}", rig.read("../host.pub")));

        let entry = format!(
            "Host {name}\nHostName 127.0.0.1\nPort {port}\nIdentityFile {root}/user\nIdentitiesOnly yes\n\
             UserKnownHostsFile {root}/known_hosts\n"
        );
        self.write("../ssh_config", &(self.read("../ssh_config") + &entry));
        // ssh finds the user's config by the password file, and not by `$HOME`.
        let (ssh, wrapper) = (installed("ssh"), self.bin().join("ssh"));
        let _ = fs::remove_file(&wrapper);
        let config = self.root().join("ssh_config");
        self.write(&wrapper, &format!("#!/bin/sh\nexec {} -F {} \"$@\"\n", ssh.display(), config.display()));
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();

        let mut machine = Machine { rig, port, sshd: None };
        machine.plug();
        machine
    }
}

impl Machine {
    /// Starts its sshd.
    pub fn plug(&mut self) {
        let root = self.rig.root().display();
        self.rig.write("../sshd.log", "");
        let args = ["-D", "-f", &format!("{root}/sshd_config"), "-E", &format!("{root}/sshd.log")];
        let sshd = self.sshd.insert(self.rig.program(installed("sshd"), &args).spawn().unwrap());
        until("sshd to listen", || {
            let log = self.rig.read("../sshd.log");
            assert!(sshd.try_wait().unwrap().is_none(), "sshd ended: {log}");
            log.contains(&format!("listening on 127.0.0.1 port {}", self.port)).then_some(())
        });
    }

    /// Ends its sshd and every connection. What the connections started is left to notice.
    pub fn unplug(&mut self) {
        let Some(mut sshd) = self.sshd.take() else { return };
        process::kill(sshd.id(), Signal::STOP);
        self.connections(sshd.id()).into_iter().for_each(|pid| process::kill(pid, Signal::KILL));
        let _ = sshd.kill();
        let _ = sshd.wait();
    }

    /// Stops the processes that serve its present connections, which then fall silent without closing.
    pub fn freeze(&self) -> Vec<u32> {
        let frozen = self.connections(self.sshd.as_ref().unwrap().id());
        frozen.iter().for_each(|pid| process::kill(*pid, Signal::STOP));
        frozen
    }

    /// The sshd processes below `parent`.
    fn connections(&self, parent: u32) -> Vec<u32> {
        let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children"));
        let is_sshd = |pid: &u32| process::field(*pid, "Name").is_some_and(|name| name.contains("sshd"));
        let children = children.unwrap_or_default();
        let children = children.split_whitespace().flat_map(str::parse).filter(is_sshd);
        children.flat_map(|pid| [vec![pid], self.connections(pid)].concat()).collect()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.unplug();
    }
}
