//! One pane.

use std::collections::VecDeque;

use super::AgentProcess;
use crate::domain::activity::Condition;
use crate::domain::prelude::*;
use crate::domain::windows::PaneId;
use crate::domain::{RunId, Size};
use crate::os::process::Exit;
use crate::term::emulator::Terminal;

/// The most input that may wait for a program that is not reading.
const INPUT_LIMIT: usize = 256 << 20;

/// The same for what fleet writes by itself, such as answers to a program that only ever asks.
const REPORT_LIMIT: usize = 64 << 10;

/// All of a pane but its screen, as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PaneRecord {
    pub id: PaneId,
    pub name: String,
    pub agent: Option<Prefix>,
    /// The id of the headless run that it holds.
    #[serde(default)]
    pub run: Option<RunId>,
    /// Empty for a shell, and for an agent, whose record says how it is launched.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub pinned: Option<Size>,
    /// It closes by itself when its program succeeds.
    pub transient: bool,
    pub exit: Option<Exit>,
    #[serde(rename = "occupant")]
    pub cli: Option<AgentProcess>,
}

impl PaneRecord {
    pub fn new(id: PaneId, name: String, folder: PathBuf) -> Self {
        let (command, transient) = (Vec::new(), false);
        Self {
            id,
            name,
            agent: None,
            run: None,
            command,
            folder,
            pinned: None,
            transient,
            exit: None,
            cli: None,
        }
    }
}

enum Process {
    Starting,
    Running(u32),
    Ended(Exit),
}

pub struct Pane {
    pub id: PaneId,
    pub name: String,
    pub agent: Option<Prefix>,
    pub run: Option<RunId>,
    pub terminal: Terminal,
    pub pinned: Option<Size>,
    /// The agent CLI that runs here, whether fleet or a person started it.
    pub cli: Option<AgentProcess>,
    /// What its shell runs in the foreground, as of a second after its last output.
    pub program: Option<String>,
    command: Vec<String>,
    folder: PathBuf,
    transient: bool,
    process: Process,
    /// The one queue to the PTY.
    input: VecDeque<u8>,
    last_key: Option<Timestamp>,
}

impl Pane {
    pub fn new(record: PaneRecord, terminal: Terminal) -> Self {
        let PaneRecord { id, name, agent, run, command, folder, pinned, transient, exit, cli } = record;
        let (process, input) = (exit.map_or(Process::Starting, Process::Ended), VecDeque::new());
        Self {
            id,
            name,
            agent,
            run,
            terminal,
            pinned,
            cli,
            command,
            folder,
            transient,
            process,
            input,
            last_key: None,
            program: None,
        }
    }

    pub fn record(&self) -> PaneRecord {
        PaneRecord {
            id: self.id,
            name: self.name.clone(),
            agent: self.agent.clone(),
            run: self.run.clone(),
            command: self.command.clone(),
            folder: self.folder.clone(),
            pinned: self.pinned,
            transient: self.transient,
            exit: self.exit(),
            cli: self.cli.clone(),
        }
    }

    pub fn pid(&self) -> Option<u32> {
        if let Process::Running(pid) = self.process { Some(pid) } else { None }
    }

    pub fn exit(&self) -> Option<Exit> {
        if let Process::Ended(exit) = self.process { Some(exit) } else { None }
    }

    pub fn condition(&self) -> Option<&Condition> {
        self.cli.as_ref().map(|cli| &cli.condition)
    }

    /// Where its program was started.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn command(&self) -> &[String] {
        &self.command
    }

    pub fn set_transient(&mut self, transient: bool) {
        self.transient = transient;
    }

    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// Readies it for a new process. What the last one printed becomes history.
    pub fn restart(&mut self, command: Vec<String>, folder: PathBuf) {
        self.terminal.restart();
        self.input.clear();
        (self.command, self.folder, self.process, self.cli) = (command, folder, Process::Starting, None);
    }

    pub fn started(&mut self, pid: u32) {
        self.process = Process::Running(pid);
    }

    pub fn ended(&mut self, exit: Exit) {
        (self.process, self.cli, self.input) = (Process::Ended(exit), None, VecDeque::new());
    }

    /// Queues what the operator typed, and says whether there was room.
    pub fn type_in(&mut self, bytes: &[u8], now: Timestamp) -> bool {
        /// Ctrl-Z, plain and in the two protocols for modified keys.
        const SUSPEND: [&[u8]; 3] = [b"\x1a", b"\x1b[122;5u", b"\x1b[27;5;122~"];
        if SUSPEND.contains(&bytes) && self.cli.as_ref().is_some_and(|cli| cli.has_no_shell) {
            return true;
        }
        self.last_key = Some(now);
        self.queue(bytes, INPUT_LIMIT)
    }

    /// Queues what fleet has to say to the program.
    pub fn report(&mut self, bytes: &[u8]) {
        self.queue(bytes, REPORT_LIMIT);
    }

    fn queue(&mut self, bytes: &[u8], limit: usize) -> bool {
        let accepted = self.exit().is_none() && self.input.len() < limit;
        if accepted {
            self.input.extend(bytes);
        }
        accepted
    }

    pub fn last_key(&self) -> Option<Timestamp> {
        self.last_key
    }

    /// The start of what waits to be written to the PTY.
    pub fn input(&self) -> &[u8] {
        self.input.as_slices().0
    }

    /// All that waits, which is then no longer written.
    pub fn take_input(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.input).into()
    }

    pub fn consume_input(&mut self, count: usize) {
        self.input.drain(..count.min(self.input.len()));
        if self.input.is_empty() {
            self.input.shrink_to(4096);
        }
    }
}
