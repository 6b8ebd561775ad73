//! Running a program on another machine, with the user's own OpenSSH or a command of theirs.

use std::process::Command;

use crate::domain::nodes::NodeSettings;
use crate::domain::prelude::*;

/// The code with which ssh reports its own failure, and not the program's.
pub const FAILED: i32 = 255;

/// The code with which a shell reports a program that it cannot find.
pub const NOT_FOUND: i32 = 127;

/// Runs its arguments. A shell that ssh starts reads no profile, so it may not know where users install things.
const LAUNCH: &str = r#"PATH="$HOME/.local/bin:$PATH:$HOME/.cargo/bin"; exec env "$@""#;

/// What fleet needs of a connection, whatever the user's config says.
const OPTIONS: [&str; 5] = [
    "ConnectTimeout=10",
    // A link that has died without a word is noticed within a quarter of a minute.
    "ServerAliveInterval=4",
    "ServerAliveCountMax=3",
    // A master that is already up is used. One started here would outlive its link.
    "ControlMaster=no",
    "RemoteCommand=none",
];

/// Whether someone sits at the connection.
#[derive(Clone, Copy)]
pub enum SshProcess {
    Terminal,
    /// Bytes pass unchanged, and what would need an answer fails.
    Unattended,
}

/// What runs `program` on a node, with no terminal and no prompt. The caller sees to it that the node is trusted.
pub fn on_node(node: &NodeSettings, program: &[String]) -> Result<Command> {
    match (&node.ssh, node.command.split_first()) {
        (Some(host), _) => command(host, SshProcess::Unattended, program),
        (None, Some((first, rest))) => {
            let mut command = Command::new(first);
            command.args(rest).args(launch(program));
            Ok(command)
        }
        (None, None) => Err(refusal!("that node has no address", "give it `ssh` or `command` in fleet.yaml")),
    }
}

/// The words that run `program`, which may begin with `NAME=value` words, on any Unix.
pub fn launch(program: &[String]) -> Vec<String> {
    ["sh", "-c", LAUNCH, "sh"].map(String::from).into_iter().chain(program.iter().cloned()).collect()
}

/// ssh, set to run `program` on `host`.
pub fn command(host: &str, session: SshProcess, program: &[String]) -> Result<Command> {
    check_host(host)?;
    let words = launch(program);
    let line = shlex::try_join(words.iter().map(String::as_str))
        .map_err(|error| refusal!(error, "leave that character out"))?;
    let mut ssh = Command::new("ssh");
    // With an escape character, a pasted line that begins with `~.` would end the connection.
    ssh.args(["-e", "none"]).args(OPTIONS.iter().flat_map(|option| ["-o", option]));
    match session {
        SshProcess::Terminal => ssh.arg("-tt"),
        // A jump host's ssh is not given these options, and would ask in a window.
        SshProcess::Unattended => ssh
            .args(["-T", "-o", "BatchMode=yes", "-o", "ClearAllForwardings=yes"])
            .env("SSH_ASKPASS_REQUIRE", "never"),
    };
    ssh.args(["--", host, &line]);
    Ok(ssh)
}

/// Refuses what ssh could take for an option, or hand to the shell of a `ProxyCommand`.
pub fn check_host(host: &str) -> Result<()> {
    let is_plain = |c: char| c.is_alphanumeric() || "@.-_:%+".contains(c);
    if host.chars().all(is_plain) && host.split('@').all(|part| !part.is_empty() && !part.starts_with('-')) {
        return Ok(());
    }
    Err(refusal!(
        "{host:?} is not a host",
        "write HOST or USER@HOST; ports, keys and jump hosts go in ~/.ssh/config"
    ))
}

/// The last thing that a command complained of, fit to be shown.
pub fn last_words(errors: &[u8]) -> Option<String> {
    let errors = String::from_utf8_lossy(errors);
    let line = errors.lines().map(str::trim).rfind(|line| !line.is_empty())?;
    Some(line.chars().filter(|c| !c.is_control()).take(300).collect())
}
