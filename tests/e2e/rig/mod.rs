//! A scratch machine for one test: its own home, sockets, state and git project.

// Two test programs share the rig, and neither uses all of it.
#![allow(dead_code, unused_imports)]

mod client;
mod cluster;
mod isolation;
mod keys;
mod machine;
mod probe;
pub mod process;
mod screen;
mod shortcuts;
mod wire;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub use alacritty_terminal::term::TermMode;
pub use alacritty_terminal::term::cell::Flags;
pub use alacritty_terminal::vte::ansi::{Color, NamedColor, Rgb};
pub use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

pub use self::client::Client;
pub use self::isolation::isolated;
pub use self::machine::Machine;
pub use self::probe::Probe;
pub use self::screen::Screen;
pub use self::wire::Wire;

/// The binary under test.
pub const FLEET: &str = env!("CARGO_BIN_EXE_fleet");

/// How long anything may take on a loaded machine. Only a failing test waits this long.
pub const PATIENCE: Duration =
    Duration::from_secs(if option_env!("FLEET_TEST_IMPATIENT").is_some() { 20 } else { 60 });

/// Folders of the system's programs, in which package managers do not put agent CLIs by default.
const SYSTEM_PATH: [&str; 4] = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
const AGENT_CLIS: [&str; 7] = ["claude", "codex", "gemini", "opencode", "pi", "copilot", "qwen"];

/// Waits until `attempt` gives something.
#[track_caller]
pub fn until<T>(what: &str, attempt: impl FnMut() -> Option<T>) -> T {
    match within(PATIENCE, attempt) {
        Some(value) => value,
        None => panic!("gave up waiting for {what}"),
    }
}

pub fn within<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let (start, mut pause) = (Instant::now(), Duration::from_millis(2));
    loop {
        let outcome = attempt();
        if outcome.is_some() || start.elapsed() > patience {
            return outcome;
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
    }
}

/// Where a program is on the PATH of whoever runs the tests.
#[track_caller]
pub fn installed(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(SYSTEM_PATH.map(PathBuf::from));
    let found = folders.map(|folder| folder.join(program)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("this test needs {program}"))
}

/// How a command ended. Death by a signal is 128 and its number.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")).into()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: process::code(output.status),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub struct Rig {
    root: PathBuf,
    /// Where the project, the user's home and the state folders are.
    base: PathBuf,
    project: PathBuf,
    env: BTreeMap<OsString, OsString>,
    _folder: TempDir,
}

impl Rig {
    /// A project named `shop` with one commit on `main`, and no fleet yet.
    pub fn new() -> Self {
        Self::below("")
    }

    /// The same, with the project, the user's home and the state folders below `path`.
    pub fn below(path: &str) -> Self {
        // Not under TMPDIR, which can be too long for a socket's path.
        let folder = tempfile::Builder::new().prefix("fl").tempdir_in("/tmp").unwrap();
        let root = folder.path().canonicalize().unwrap();
        let mut rig = Self {
            base: root.join(path),
            project: root.join(path).join("shop"),
            root,
            env: BTreeMap::new(),
            _folder: folder,
        };
        for folder in [rig.user_home(), rig.project(), rig.bin(), rig.root.join("tmp")] {
            fs::create_dir_all(folder).unwrap();
        }
        let folders = [
            ("HOME", rig.user_home()),
            ("XDG_CONFIG_HOME", rig.user_home().join(".config")),
            ("FLEET_RUNTIME_DIR", rig.root.join("run")),
            ("FLEET_STATE_DIR", rig.base.join("state")),
            ("TMPDIR", rig.root.join("tmp")),
        ];
        for (name, folder) in folders {
            rig.set_env(name, folder);
        }
        rig.set_env("PATH", rig.path_without_agents());
        let values = [
            ("SHELL", "/bin/sh"),
            ("PS1", "$ "),
            ("LANG", "C.UTF-8"),
            ("TERM", "xterm-256color"),
            ("COLORTERM", "truecolor"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ];
        for (name, value) in values {
            rig.set_env(name, value);
        }
        let identity =
            "[user]\nname = Operator\nemail = operator@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(rig.user_home().join(".gitconfig"), identity).unwrap();
        rig.write("README.md", "# Shop\nSells things.\n");
        rig.git(&["init", "-q"]);
        rig.git(&["add", "."]);
        rig.git(&["commit", "-qm", "Open the shop"]);
        rig
    }

    /// The same, with its fleet running and empty.
    pub fn started() -> Self {
        let rig = Self::new();
        rig.ok(&["start", "--bare"]);
        rig
    }

    /// `bin()`, which holds `fleet` and `git`, and then the system's programs but for agent CLIs.
    fn path_without_agents(&self) -> OsString {
        let link = |file: &Path| std::os::unix::fs::symlink(file, self.bin().join(file.file_name().unwrap()));
        link(Path::new(FLEET)).unwrap();
        link(&installed("git")).unwrap();
        let has_agent = |folder: &PathBuf| AGENT_CLIS.iter().any(|cli| folder.join(cli).exists());
        let (mixed, clean): (Vec<_>, Vec<_>) =
            SYSTEM_PATH.map(PathBuf::from).into_iter().partition(has_agent);
        for entry in mixed.iter().flat_map(|folder| fs::read_dir(folder).unwrap().flatten()) {
            if !AGENT_CLIS.iter().any(|cli| entry.file_name() == *cli) {
                // The first of a name wins, as on a PATH.
                let _ = link(&entry.path());
            }
        }
        env::join_paths([self.bin()].into_iter().chain(clean)).unwrap()
    }

    /// The folder that holds all the others.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn project(&self) -> PathBuf {
        self.project.clone()
    }

    /// Takes the folder of this name, beside the project's, as the project from now on.
    pub fn set_project(&mut self, name: &str) {
        self.project = self.base.join(name);
    }

    /// The fleet's home, `.fleet/`.
    pub fn home(&self) -> PathBuf {
        self.project().join(".fleet")
    }

    /// `$HOME`.
    pub fn user_home(&self) -> PathBuf {
        self.base.join("home")
    }

    /// The first folder on the PATH.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// The state folder of the project's fleet, which must have been started once.
    #[track_caller]
    pub fn state(&self) -> PathBuf {
        let own = self.sites().into_iter().find(|(_, project)| *project == self.project());
        own.expect("the project's fleet has never been started").0
    }

    /// The state folder and the project of every fleet that was started here.
    fn sites(&self) -> Vec<(PathBuf, PathBuf)> {
        let read = |state: PathBuf| {
            let site: Value = serde_json::from_slice(&fs::read(state.join("site.json")).ok()?).ok()?;
            Some((state, site["project"].as_str()?.into()))
        };
        let folders = fs::read_dir(self.base.join("state")).into_iter().flatten().flatten();
        folders.filter_map(|folder| read(folder.path())).collect()
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.into(), value.as_ref().into());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.env.remove(OsStr::new(name));
    }

    pub fn env(&self) -> &BTreeMap<OsString, OsString> {
        &self.env
    }

    /// Any program, in the project and with only the rig's environment.
    pub fn program(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.env).current_dir(self.project()).stdin(Stdio::null());
        command
    }

    /// `fleet ARGS`, not yet run.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(FLEET, args)
    }

    pub fn run(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        let mut command = self.command(args);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        thread::spawn(move || stdin.write_all(&input));
        child.wait_with_output().unwrap().into()
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!(output.code, 0, "fleet {args:?} failed:\n{}{}", output.stdout, output.stderr);
        output.stdout
    }

    /// The error of a command that must be refused.
    #[track_caller]
    pub fn refused(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!(output.code, 1, "fleet {args:?} was not refused:\n{}{}", output.stdout, output.stderr);
        output.stderr
    }

    /// The result of `fleet --json ARGS`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let text = self.ok(&[&["--json"], args].concat());
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("fleet {args:?} printed {text:?}: {error}"))
    }

    /// Writes a file, by its path from the project, and makes its folders.
    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.project().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// A file's text, by its path from the project; empty if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.project().join(path)).unwrap_or_default()).into_owned()
    }

    /// Writes the user's file of keys and theme.
    pub fn write_user_config(&self, yaml: &str) {
        self.write(self.user_home().join(".config/fleet/config.yaml"), yaml);
    }

    /// What a git command, which must succeed, prints in the project.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = Output::of(&mut self.program("git", args));
        assert_eq!(output.code, 0, "git {args:?} failed:\n{}", output.stderr);
        output.stdout.trim_end().to_owned()
    }

    /// `fleet ARGS` on a terminal of its own: `&[]` or `&["attach"]` for a client.
    pub fn attach(&self, args: &[&str], cols: u16, rows: u16) -> Client {
        Client::spawn(&self.command(args), cols, rows)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let mut blocked = Vec::new();
        for (state, project) in self.sites() {
            let log = std::fs::read_to_string(state.join("server.log")).unwrap_or_default();
            blocked.extend(log.lines().filter(|line| line.contains("I/O on the loop")).map(str::to_owned));
            if thread::panicking() {
                eprintln!("--- the log of {}\n{}", project.display(), self.read(state.join("server.log")));
                let timeline = self.read(state.join("timeline.jsonl"));
                eprintln!("--- its latest events, the last first");
                timeline.lines().rev().take(20).for_each(|event| eprintln!("{event}"));
            }
            let mut stop = self.command(&["kill-server"]);
            stop.env("FLEET_PROJECT", project)
                .current_dir(&self.root)
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            if let Ok(mut child) = stop.spawn() {
                // A server that a test has wedged must not hang the clean-up.
                within(Duration::from_secs(10), || child.try_wait().ok().flatten());
                let _ = child.kill();
                let _ = child.wait();
            }
        }
        self.kill_everything();
        assert!(blocked.is_empty() || thread::panicking(), "see src/os/blocking.rs:\n{}", blocked.join("\n"));
    }
}
